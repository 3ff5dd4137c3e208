//! A diagnostic with its place, before lines and columns are worked out.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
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

/// By file and place, and each once.
pub fn sorted(findings: Vec<Finding>) -> Vec<Finding> {
    let mut sorted = Vec::with_capacity(findings.len());
    for mut in_file in by_file(findings).into_values() {
        in_file.sort_by(|a, b| order(a).cmp(&order(b)).then_with(|| related(a).cmp(related(b))));
        in_file.dedup_by(|a, b| order(a) == order(b) && related(a).eq(related(b)));
        sorted.append(&mut in_file);
    }
    sorted
}

fn by_file(findings: Vec<Finding>) -> BTreeMap<Option<Arc<Path>>, Vec<Finding>> {
    // Comparing paths is slow, and the findings of one file nearly always share one allocation of its path.
    let mut by_allocation: FxHashMap<_, Vec<Finding>> = FxHashMap::default();
    for finding in findings {
        let allocation = finding.place.as_ref().map(|place| Arc::as_ptr(&place.path).addr());
        by_allocation.entry(allocation).or_default().push(finding);
    }
    let mut by_file: BTreeMap<_, Vec<Finding>> = BTreeMap::new();
    for mut group in by_allocation.into_values() {
        let path = group[0].place.as_ref().map(|place| place.path.clone());
        by_file.entry(path).or_default().append(&mut group);
    }
    by_file
}

fn order(finding: &Finding) -> impl Ord {
    let range = finding.place.as_ref().map(|place| (place.range.start, place.range.end));
    (range, finding.level, finding.code, &finding.summary, &finding.detail)
}

fn related(finding: &Finding) -> impl Iterator<Item = usize> {
    finding.related.iter().map(|(place, _)| place.range.start)
}
