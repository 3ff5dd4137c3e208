//! A git commit as a file system, at the paths where its checkout lies.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tflive_config::files::{Disk, FileKind, FileSystem, Overlay};
use tflive_config::git;
use tflive_config::supplied::SETTINGS_FILE;
use tflive_engine::forward_slashes;

use crate::{Error, ErrorKind, Options, Project};

/// Past this many symbolic links on the way to one path, they are taken to loop.
const MAX_LINKS: usize = 40;
/// How the text starts that Git LFS stores in place of a file.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

impl Project {
    /// Evaluates this project's folder as a git commit has it. The `git` program must be installed, and the
    /// checkout is left untouched.
    ///
    /// Paths stay the same, and so does `path.cwd`. What belongs to the machine rather than to a commit is read
    /// from the disk: files that git ignores or that lie outside the repository, and, where the commit lacks
    /// them, `.terraform`, `.tflive.hcl` and the files that this project's settings name.
    ///
    /// # Errors
    /// If the folder is in no repository, the revision names no commit, or an input cannot be read.
    pub fn at_commit(&self, revision: &str, options: Options) -> Result<Self, Error> {
        let mut commit = Commit::open(self.root(), revision)?;
        let named = self.snapshot().read(|view| view.supplied.named())?;
        // Where a link leads, and the link itself.
        let real = |path: &PathBuf| {
            Some([Disk.resolve(path)?, Disk.resolve(path.parent()?)?.join(path.file_name()?)])
        };
        let named: Vec<_> = named.iter().filter_map(real).flatten().collect();
        commit.newer.retain(|path| !named.iter().any(|kept| path.starts_with(kept)));
        Self::over(self.root(), Overlay::over(Arc::new(commit)), &options)
    }
}

/// Its paths have no links in them.
#[derive(Default)]
pub(crate) struct Commit {
    /// The files at which the working tree may differ.
    pub changed: Vec<PathBuf>,
    entries: BTreeMap<PathBuf, Entry>,
    /// The files of the working tree that git does not ignore. They do not exist unless the commit has them.
    newer: HashSet<PathBuf>,
}

enum Entry {
    Folder,
    /// `is_checked_out` if the working tree has the same contents.
    File {
        blob: Blob,
        is_checked_out: bool,
    },
    Link {
        blob: Blob,
        target: OnceLock<Option<PathBuf>>,
    },
    /// A submodule whose commit cannot be read, and why.
    Unavailable(String),
}

struct Blob {
    repository: Arc<Path>,
    hash: String,
}

impl Blob {
    /// Its contents as a checkout would write them at a path, so that line endings are no change.
    fn read(&self, path: &Path) -> io::Result<Arc<Vec<u8>>> {
        let name = forward_slashes(path.strip_prefix(&self.repository).unwrap_or(path));
        // Git takes a file that was only touched for changed. Its filter, as of Git LFS, may not give it back.
        if git::line(&self.repository, &["hash-object", "--", &name]).is_ok_and(|hash| hash == self.hash) {
            return Disk.read(path);
        }
        let contents =
            git::run(&self.repository, &["cat-file", "--filters", &format!("--path={name}"), &self.hash])?;
        if contents.starts_with(LFS_POINTER) {
            return Err(io::Error::new(io::ErrorKind::WouldBlock, "Git LFS would have to download it"));
        }
        Ok(contents.into())
    }
}

impl Commit {
    pub fn open(folder: &Path, revision: &str) -> Result<Self, Error> {
        let top = git::top(folder).map_err(Error::io)?;
        let hash = git::commit(&top, revision).ok_or_else(|| {
            Error::new(ErrorKind::InvalidRequest, format!("`{revision}` is not a commit of this repository"))
        })?;
        let mut commit = Self::default();
        commit.add_tree(top.into(), &hash).map_err(Error::io)?;
        // These belong to the machine wherever the commit lacks them.
        commit.newer.retain(|path| {
            !path
                .iter()
                .any(|name| name == SETTINGS_FILE || name == ".terraform" || name == ".terragrunt-cache")
        });
        commit
            .changed
            .extend(commit.newer.iter().filter(|path| !commit.entries.contains_key(*path)).cloned());
        Ok(commit)
    }

    fn add_tree(&mut self, top: Arc<Path>, commit: &str) -> io::Result<()> {
        let paths = |arguments: &[&str]| -> io::Result<HashSet<PathBuf>> {
            Ok(git::records(&top, arguments)?.iter().map(|path| top.join(path)).collect())
        };
        let changed = paths(&["diff-index", "-z", "--name-only", "--no-renames", commit, "--"])?;
        self.changed.extend(changed.iter().cloned());
        self.newer.extend(paths(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?);
        for record in git::records(&top, &["ls-tree", "-z", "-r", "-t", commit])? {
            let Some((description, name)) = record.split_once('\t') else { continue };
            let [mode, _, hash] = description.split(' ').collect::<Vec<_>>()[..] else { continue };
            let (path, blob) = (top.join(name), Blob { repository: top.clone(), hash: hash.to_owned() });
            let entry = match mode {
                "120000" => Entry::Link { blob, target: OnceLock::new() },
                "160000" if path.join(".git").exists() => match self.add_tree(path.as_path().into(), hash) {
                    Ok(()) => Entry::Folder,
                    Err(error) => Entry::Unavailable(error.to_string()),
                },
                "040000" | "160000" => Entry::Folder,
                _ => Entry::File { blob, is_checked_out: !changed.contains(&path) },
            };
            self.entries.insert(path, entry);
        }
        Ok(())
    }

    fn link_at(&self, real: &Path) -> Option<PathBuf> {
        match self.entries.get(real) {
            Some(Entry::Link { blob, target }) => {
                let read = || git::line(&blob.repository, &["cat-file", "blob", &blob.hash]).ok();
                target.get_or_init(|| read().map(PathBuf::from)).clone()
            }
            None if !self.newer.contains(real) => std::fs::read_link(real).ok(),
            _ => None,
        }
    }

    /// The path with the commit's links followed, rather than the checkout's.
    fn resolved(&self, path: &Path) -> io::Result<PathBuf> {
        let (mut real, mut rest, mut links) = (PathBuf::new(), path.to_owned(), 0);
        loop {
            let mut components = rest.components();
            let Some(component) = components.next() else { return Ok(real) };
            let mut after = components.as_path().to_owned();
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                _ => real.push(component),
            }
            match (self.link_at(&real), self.entries.get(&real)) {
                (Some(_), _) if links == MAX_LINKS => return Err(io::Error::other("its links form a loop")),
                (Some(target), _) => {
                    (links, after) = (links + 1, target.join(after));
                    real.pop();
                }
                (_, Some(Entry::Unavailable(cause))) => return Err(io::Error::other(cause.as_str())),
                (_, None) if self.newer.contains(&real) => return Err(io::ErrorKind::NotFound.into()),
                _ => {}
            }
            rest = after;
        }
    }
}

impl FileSystem for Commit {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.kind(path).and(self.resolved(path).ok())
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        let real = self.resolved(path).ok()?;
        match self.entries.get(&real) {
            Some(Entry::File { .. }) => Some(FileKind::File),
            Some(_) => Some(FileKind::Folder),
            None => Disk.kind(&real),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<Vec<u8>>> {
        let real = self.resolved(path)?;
        match self.entries.get(&real) {
            // A sparse checkout leaves files out.
            Some(Entry::File { blob, is_checked_out }) if !is_checked_out || !real.exists() => {
                blob.read(&real)
            }
            Some(Entry::Folder) => Err(io::ErrorKind::IsADirectory.into()),
            _ => Disk.read(&real),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, FileKind>> {
        let real = self.resolved(folder)?;
        let mut listing = match self.entries.get(&real) {
            Some(Entry::Folder) => Disk.list(&real).unwrap_or_default(),
            Some(_) => return Err(io::ErrorKind::NotADirectory.into()),
            None => Disk.list(&real)?,
        };
        listing.retain(|name, _| !self.newer.contains(&real.join(name)));
        let after = self.entries.range::<Path, _>((Bound::Excluded(real.as_path()), Bound::Unbounded));
        for (path, _) in after.take_while(|(path, _)| path.starts_with(&real)) {
            if let Some(name) = path.file_name().filter(|_| path.parent() == Some(&real)) {
                listing.insert(name.to_owned(), self.kind(path).unwrap_or(FileKind::Other));
            }
        }
        Ok(listing)
    }
}
