//! A batch of changes to a project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_config::files::{FileSystem, Overlay, normalized, real_path};

use crate::{Error, Options};

/// Changes that [`Project::apply`](crate::Project::apply) makes together, in order, as one revision.
///
/// They lie over the disk, which is never written. A relative path starts from the root module.
#[derive(Clone, Default)]
#[must_use]
pub struct Edit {
    steps: Vec<Step>,
    pub(crate) options: Option<Options>,
}

#[derive(Clone)]
enum Step {
    Write(PathBuf, Arc<Vec<u8>>),
    Delete(PathBuf),
    Rename(PathBuf, PathBuf),
    Revert(PathBuf),
    Refresh(PathBuf),
}

impl Edit {
    /// An edit that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates a file or replaces its contents, as an editor's unsaved buffer does.
    pub fn write(self, path: impl Into<PathBuf>, contents: impl AsRef<[u8]>) -> Self {
        self.then(Step::Write(path.into(), Arc::new(contents.as_ref().into())))
    }

    /// Treats a file as deleted.
    pub fn delete(self, path: impl Into<PathBuf>) -> Self {
        self.then(Step::Delete(path.into()))
    }

    /// Treats a file as moved.
    pub fn rename(self, from: impl Into<PathBuf>, to: impl Into<PathBuf>) -> Self {
        self.then(Step::Rename(from.into(), to.into()))
    }

    /// Undoes earlier writes and deletions of a file, so that the one on disk counts again.
    pub fn revert(self, path: impl Into<PathBuf>) -> Self {
        self.then(Step::Revert(path.into()))
    }

    /// Says that a file, or anything in a folder, may have changed on disk.
    pub fn refresh(self, path: impl Into<PathBuf>) -> Self {
        self.then(Step::Refresh(path.into()))
    }

    /// Replaces all options, such as variables and mocks.
    pub fn options(self, options: Options) -> Self {
        Self { options: Some(options), ..self }
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Returns the paths that may have changed.
    pub(crate) fn lay_over(&self, root: &Path, files: &mut Overlay) -> Result<Vec<PathBuf>, Error> {
        self.lay(root, files, Path::to_owned)
    }

    /// The same, with each file kept under its real path. Both names are returned.
    pub(crate) fn lay_over_real_paths(
        &self,
        root: &Path,
        files: &mut Overlay,
    ) -> Result<Vec<PathBuf>, Error> {
        let before = files.clone();
        self.lay(root, files, |path| real_path(&before, path))
    }

    fn lay(
        &self,
        root: &Path,
        files: &mut Overlay,
        rename: impl Fn(&Path) -> PathBuf,
    ) -> Result<Vec<PathBuf>, Error> {
        let mut paths = Vec::new();
        let mut touch = |path: &Path| {
            let named = normalized(&root.join(path));
            let path = rename(&named);
            paths.extend((named != path).then_some(named).into_iter().chain([path.clone()]));
            path
        };
        for step in &self.steps {
            match step {
                Step::Write(path, contents) => files.write(touch(path), contents.clone()),
                Step::Delete(path) => files.hide(touch(path)),
                Step::Rename(from, to) => {
                    let from = touch(from);
                    let contents = files
                        .read(&from)
                        .map_err(|error| Error::io(format!("cannot rename {}: {error}", from.display())))?;
                    files.hide(from);
                    files.write(touch(to), contents);
                }
                Step::Revert(path) => files.forget(&touch(path)),
                Step::Refresh(path) => drop(touch(path)),
            }
        }
        Ok(paths)
    }
}
