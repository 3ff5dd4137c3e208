//! Compares a workspace with a commit of it.

use std::sync::Arc;

use tflive_config::files::Overlay;
use tflive_config::supplied::SETTINGS_FILE;
use tflive_queries::Purpose;

use super::{Target, Workspace};
use crate::commit::Commit;

use crate::{Changes, Error, Project, Snapshot};

impl Workspace {
    /// The same folder as a git commit has it, in the manner of [`Project::at_commit`].
    ///
    /// # Errors
    /// If the folder is in no repository, or the revision names no commit.
    pub fn at_commit(&self, revision: &str) -> Result<Self, Error> {
        let mut commit = Commit::open(&self.folder, revision)?;
        let changed = std::mem::take(&mut commit.changed);
        let files = Overlay::over(Arc::new(commit));
        Ok(Self {
            changed,
            ..Self::over(self.folder.clone(), files, self.options.clone(), self.shared.clone())
        })
    }

    /// Whether the files that have changed since a [commit](Self::at_commit) can reach a target. It evaluates nothing.
    pub fn may_differ(&self, commit: &Self, target: &Target) -> bool {
        let reaches = |side: &Self| {
            let (survey, supplied) = (side.survey(), side.supplied_footprint(target));
            let is_read = |path: &std::path::PathBuf| {
                survey.may_read(target.path(), path) || supplied.holds(path) || path.ends_with(SETTINGS_FILE)
            };
            commit.changed.iter().any(is_read)
                || survey.may_read_states(target.path()) && !commit.changed.is_empty()
        };
        self.has(target) != commit.has(target) || reaches(self) || reaches(commit)
    }

    fn has(&self, target: &Target) -> bool {
        self.roots().iter().any(|root| root.targets().contains(target))
    }

    /// What Terraform would plan for a target had `base` been applied, and its snapshot. A target that its side lacks
    /// has nothing in it.
    ///
    /// # Errors
    /// If a folder has gone since the roots were found.
    pub fn changes(&self, target: &Target, base: (&Self, &Target)) -> Result<(Changes, Snapshot), Error> {
        let [earlier, later] = [base, (self, target)].map(|(side, target)| match side.has(target) {
            true => Project::at(side.seat(target, Purpose::OneShot)),
            false => side.empty(target.path()),
        });
        let later = later?;
        Ok((later.changes_from(&earlier?.snapshot())?, later.snapshot()))
    }
}
