//! What a file watcher needs to know.

use std::path::{Path, PathBuf};

use crate::{Error, Snapshot};

impl Snapshot {
    /// The absolute paths of the files and folders that evaluation has looked at or for, sorted. Some may
    /// not exist. For the entries of a folder among them, ask [`would_read`](Self::would_read).
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn watched(&self) -> Result<Vec<PathBuf>, Error> {
        self.read(|view| view.watched().into_iter().collect())
    }

    /// Whether a change to this entry of a [`watched`](Self::watched) folder matters: it is named like a
    /// configuration, variables or mock file, or it has come or gone where `fileset` looks.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn would_read(&self, path: &Path) -> Result<bool, Error> {
        self.read(|view| view.would_read(path))
    }
}
