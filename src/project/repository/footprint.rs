//! The files and folders that an evaluation has looked at.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use tflive_config::files::{FileSystem, real_path};

/// Each is there under its real path too.
#[derive(Clone, Default)]
pub(crate) struct Footprint {
    pub paths: BTreeSet<PathBuf>,
    /// The real path of each that is reached through a link, and its name.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Footprint {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>, files: &dyn FileSystem) -> Self {
        Self::default().after(&[], paths, files)
    }

    /// The footprint of the next revision. Only the paths that are new, or may lead through a changed one, are followed.
    pub fn after(
        &self,
        changed: &[PathBuf],
        paths: impl IntoIterator<Item = PathBuf>,
        files: &dyn FileSystem,
    ) -> Self {
        let mut paths = BTreeSet::from_iter(paths);
        let is_direct = |path: &&PathBuf| {
            self.paths.contains(*path)
                && self.links.iter().all(|(_, name)| name != *path)
                && changed.iter().all(|changed| !path.starts_with(changed))
        };
        let followed =
            paths.iter().filter(|path| !is_direct(path)).map(|path| (real_path(files, path), path.clone()));
        let links: Vec<_> = followed.filter(|(real, path)| real != path).collect();
        paths.extend(links.iter().map(|(real, _)| real.clone()));
        Self { paths, links }
    }

    /// Whether a change at a path may matter: it is one of them, holds one, or is an entry of one.
    pub fn holds(&self, changed: &Path) -> bool {
        let next = self.paths.range::<Path, _>((Bound::Included(changed), Bound::Unbounded)).next();
        next.is_some_and(|path| path.starts_with(changed))
            || changed.parent().is_some_and(|folder| self.paths.contains(folder))
    }

    /// The other names under which a real path has been, or would be, read.
    pub fn names_of<'a>(&'a self, real: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        self.links.iter().filter_map(move |(target, name)| match real.strip_prefix(target) {
            Ok(inner) => Some(name.iter().chain(inner).collect()),
            Err(_) => target.starts_with(real).then(|| name.clone()),
        })
    }
}
