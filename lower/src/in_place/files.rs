//! Compares the generated files with the disk, and brings it up to date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tflive_config::extended_file;
use tflive_config::files::{FileKind, FileSystem, Overlay, relative};
use tflive_config::supplied::State;

use super::header::Header;
use crate::disk::{Obstacle, Transaction, checksum, failure, no_obstacles};
use crate::folder::ignored_by_git;

/// What the `.tf` files beside the `.tfx` files should be.
pub struct GeneratedFiles {
    pub(super) root: Arc<Path>,
    pub(super) disk: Overlay,
    pub texts: BTreeMap<PathBuf, String>,
    /// The generated files whose source is gone.
    pub(super) orphans: Vec<Arc<Path>>,
}

impl GeneratedFiles {
    /// The files once all is written, without the sources that Terraform passes by.
    pub(super) fn as_terraform_sees(&self) -> Overlay {
        let mut files = self.disk.clone();
        for (path, text) in &self.texts {
            files.hide(extended_file(path));
            files.write(path.clone(), text.as_bytes().to_vec());
        }
        files
    }

    /// The files that are missing, differ or are left over.
    pub fn stale(&self) -> impl Iterator<Item = &Path> {
        let is_current = |path: &Path, text: &str| {
            self.disk.read(path).is_ok_and(|old| checksum(&old) == checksum(text.as_bytes()))
        };
        let differing = self.texts.iter().filter(move |(path, text)| !is_current(path, text));
        differing.map(|(path, _)| path.as_path()).chain(self.orphans.iter().map(|path| &**path))
    }

    /// A file's path from the root module.
    pub fn name(&self, path: &Path) -> String {
        relative(&self.root, path)
    }

    /// Gives the files that it added, changed or removed. Roots that share a module may do this at once, since
    /// each file is replaced in one step and carries its own checksum.
    pub fn write(&self, force: bool) -> io::Result<Vec<&Path>> {
        let stale: Vec<_> = self.stale().collect();
        let in_the_way = |path: &&Path| Some((self.name(path), obstacle(&self.disk, path, force)?));
        let mut obstacles: Vec<_> = stale.iter().filter_map(in_the_way).collect();
        obstacles.extend(self.exposed(&stale)?.into_iter().map(|path| (self.name(path), Obstacle::Exposed)));
        no_obstacles(&self.root, &obstacles)?;

        let mut transaction = Transaction::default();
        for path in &stale {
            let (folder, name) =
                (path.parent().unwrap_or(path), Path::new(path.file_name().unwrap_or_default()));
            let permissions = fs::metadata(extended_file(path)).map(|source| source.permissions());
            match self.texts.get(*path) {
                Some(text) => transaction.write(folder, name, text.as_bytes(), permissions.ok()),
                None => transaction.remove(folder, name),
            }
            .map_err(|error| failure("write", path, error))?;
        }
        transaction.commit().map_err(|error| failure("write to", &self.root, error))?;
        Ok(stale)
    }

    /// The files to write that git would take although it ignores their sources.
    fn exposed<'a>(&self, stale: &[&'a Path]) -> io::Result<Vec<&'a Path>> {
        let mut new: Vec<_> = stale.iter().copied().filter(|path| self.texts.contains_key(*path)).collect();
        let pairs = new.iter().flat_map(|path| [path.to_path_buf(), extended_file(path)]);
        let ignored = ignored_by_git(pairs)?;
        new.retain(|path| ignored.contains(&extended_file(path)) && !ignored.contains(*path));
        Ok(new)
    }
}

fn obstacle(disk: &Overlay, path: &Path, force: bool) -> Option<Obstacle> {
    if disk.kind(path)? != FileKind::File {
        return Some(Obstacle::Blocked);
    }
    let contents = disk.read(path).unwrap_or_default();
    match Header::of(&String::from_utf8_lossy(&contents)) {
        _ if State::is_stored_in(&contents) => Some(Obstacle::State),
        _ if force => None,
        Some(header) if !path.is_symlink() => header.is_edited.then_some(Obstacle::Edited),
        _ => Some(Obstacle::Foreign),
    }
}
