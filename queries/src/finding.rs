//! A diagnostic with its place, before lines and columns are worked out.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::files::Unreadable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Error,
    Warning,
    Notice,
    /// A use of a language extension: a notice, or an error in strict mode.
    Extension,
}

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub level: Level,
    /// Stable and kebab-case, as listed in `docs/diagnostics.md`.
    pub code: &'static str,
    /// One lower-case line with no full stop.
    pub summary: String,
    /// Whole sentences, or empty.
    pub detail: String,
    pub place: Option<Place>,
    /// Other places that matter, each with what happens there.
    pub related: Vec<(Place, String)>,
}

impl Finding {
    pub fn new(level: Level, code: &'static str, summary: impl Into<String>) -> Self {
        Self { level, code, summary: summary.into(), detail: String::new(), place: None, related: Vec::new() }
    }

    pub fn error(code: &'static str, summary: impl Into<String>) -> Self {
        Self::new(Level::Error, code, summary)
    }

    pub(crate) fn unreadable(file: &str, Unreadable { cause, is_limit }: &Unreadable) -> Self {
        let code = if *is_limit { "limit" } else { "unreadable-file" };
        Self::error(code, format!("cannot read `{}`: {cause}", file.escape_debug()))
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = detail.into();
        self
    }

    pub fn at(mut self, place: impl Into<Option<Place>>) -> Self {
        self.place = place.into();
        self
    }
}
