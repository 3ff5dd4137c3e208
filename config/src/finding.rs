//! A diagnostic with its place, before lines and columns are worked out.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub use tflive_syntax::Level;
use tflive_syntax::{Code, Diagnostic};

use crate::files::Unreadable;

/// A range of a file's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// Absolute, with no `.` or `..` in it.
    pub path: Arc<Path>,
    pub text: Arc<str>,
    pub range: Range<usize>,
}

impl Place {
    /// For a file that has no text, since it cannot be read.
    pub fn start_of(path: &Path) -> Self {
        Self { path: path.into(), text: "".into(), range: 0..0 }
    }
}

/// It has no place if it concerns no file.
pub type Finding = Diagnostic<Option<Place>, Place>;

impl Unreadable {
    pub(crate) fn finding(&self, file: &str) -> Finding {
        if self.is_unknown {
            let summary = format!(
                "the text of `{}` is unknown, and it could declare or override anything",
                file.escape_debug()
            );
            return Finding::error(Code::UnknownFile, summary).level(Level::Warning);
        }
        let code = if self.is_limit { Code::Limit } else { Code::UnreadableFile };
        Finding::error(code, format!("cannot read `{}`: {}", file.escape_debug(), self.cause))
    }
}
