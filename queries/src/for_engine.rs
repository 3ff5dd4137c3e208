//! A file system in the terms that the engine's file functions use.

use std::io;
use std::path::Path;
use std::sync::Arc;

use tflive_engine::{FileError, FileKind};

use crate::files::{EntryKind, FileSystem};

pub(crate) fn contents(files: &dyn FileSystem, path: &Path) -> Result<Arc<Vec<u8>>, FileError> {
    files.read(path).map_err(file_error)
}

pub(crate) fn kind(files: &dyn FileSystem, path: &Path) -> Option<FileKind> {
    files.kind(path).map(file_kind)
}

pub(crate) fn listing(files: &dyn FileSystem, path: &Path) -> Result<Arc<[(String, FileKind)]>, FileError> {
    let entries = files.list(path).map_err(file_error)?.into_iter();
    Ok(entries.map(|(name, kind)| (name.to_string_lossy().into(), file_kind(kind))).collect())
}

fn file_error(error: io::Error) -> FileError {
    match error.kind() {
        io::ErrorKind::NotFound => FileError::NotFound,
        _ => FileError::Other(error.to_string()),
    }
}

fn file_kind(kind: EntryKind) -> FileKind {
    match kind {
        EntryKind::File => FileKind::File,
        EntryKind::Folder => FileKind::Folder,
        EntryKind::Other => FileKind::Other,
    }
}
