//! The notices that a `.tf` file uses an extension, kept by file.
//!
//! They are the only diagnostics that a correct project can have by the thousand, so an edit makes only those of the
//! files that it concerns.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::folder::{Delta, Folder};
use super::problem::Problem;
use super::{Configuration, is_extended};
use crate::finding::{Finding, Level, sorted};

/// Those of each file that has any, sorted by place. An unchanged file keeps its allocation.
pub type Notices = BTreeMap<Arc<Path>, Arc<[Finding]>>;

pub(super) fn is_notice(problem: &Problem) -> bool {
    problem.level == Level::Extension && problem.related.is_empty() && problem.place.lacking.is_none()
}

impl Folder {
    pub(super) fn refresh_notices(&mut self, delta: &Delta) {
        let is_stale = |path: &Path| delta.is_new || delta.changes_statements || delta.files.contains(path);
        self.notices.retain(|path, _| !is_stale(path));
        if !self.problems().any(is_notice) {
            return;
        }
        let files = self.sources.files().filter(|(path, _)| is_stale(path) && !is_extended(path));
        let chunks: FxHashSet<_> =
            files.flat_map(|(_, file)| &file.chunks).map(|placed| placed.chunk.id).collect();
        let problems = self.problems().filter(|it| chunks.contains(&it.place.span.chunk) && is_notice(it));
        let place = |problem: &Problem| problem.placed(self.sources.place(problem.place.span), |_| None);
        let path = |finding: &Finding| finding.place.as_ref().map(|place| place.path.clone());
        for in_file in sorted(problems.map(place).collect()).chunk_by(|a, b| path(a) == path(b)) {
            self.notices.extend(path(&in_file[0]).map(|path| (path, in_file.into())));
        }
    }
}

impl Configuration {
    /// What [`findings`](Self::findings) has beyond [`other_findings`](Self::other_findings), outside `.tfx` files.
    pub fn notices(&self) -> Notices {
        self.folders.loaded.values().flat_map(|folder| folder.notices.clone()).collect()
    }
}
