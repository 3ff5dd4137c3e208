//! Reads inputs, and logs what was read and what was wrong with it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::files::{FileKind, FileSystem, Unreadable, relative, source_text};
use crate::finding::{Finding, Place};

/// An input that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError {
    /// Empty if no one file is to blame.
    pub path: PathBuf,
    /// The cause. It never quotes the file.
    pub message: String,
}

impl fmt::Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.path.as_os_str().is_empty() {
            true => formatter.write_str(&self.message),
            false => write!(formatter, "cannot read `{}`: {}", self.path.display(), self.message),
        }
    }
}

impl std::error::Error for InputError {}

/// The endings of the names that matter in a listed folder.
type Suffixes = &'static [&'static str];

/// What loading one input has read and found.
#[derive(Default)]
pub(super) struct Log {
    pub errors: Vec<InputError>,
    pub findings: Vec<Finding>,
    files: Vec<PathBuf>,
    folders: Vec<(PathBuf, Suffixes)>,
}

impl Log {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(self.folders.iter().map(|(folder, _)| folder))
    }

    pub fn is_touched(&self, changed: &[PathBuf]) -> bool {
        changed.iter().any(|path| {
            let is_listed = |(folder, suffixes): &(PathBuf, Suffixes)| {
                has_suffix(path, suffixes) && path.parent() == Some(folder)
            };
            self.paths().any(|read| read.starts_with(path)) || self.folders.iter().any(is_listed)
        })
    }
}

pub(super) fn has_suffix(path: &Path, suffixes: &[&str]) -> bool {
    suffixes.iter().any(|suffix| path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()))
}

/// An input, with what is needed to tell whether it must be loaded again.
pub(super) struct Loaded<Request, T> {
    pub request: Request,
    pub value: Arc<T>,
    pub log: Arc<Log>,
}

impl<Request, T> Loaded<Request, T> {
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.value, &other.value)
    }
}

/// Reads files on behalf of one input, and keeps its log.
pub(crate) struct InputReader<'a> {
    pub root: &'a Path,
    changed: &'a [PathBuf],
    pub files: &'a dyn FileSystem,
    log: Log,
}

impl<'a> InputReader<'a> {
    pub fn new(root: &'a Path, changed: &'a [PathBuf], files: &'a dyn FileSystem) -> Self {
        Self { root, changed, files, log: Log::default() }
    }

    /// Keeps `old` if it answers the same request and none of its files changed.
    pub(super) fn refresh<Request: PartialEq, T>(
        &self,
        old: Option<&Loaded<Request, T>>,
        request: Request,
        load: impl FnOnce(&Request, &mut InputReader) -> T,
    ) -> Loaded<Request, T> {
        if let Some(old) = old.filter(|old| old.request == request && !old.log.is_touched(self.changed)) {
            return Loaded { request, value: old.value.clone(), log: old.log.clone() };
        }
        let mut reader = InputReader::new(self.root, self.changed, self.files);
        let value = Arc::new(load(&request, &mut reader));
        Loaded { request, value, log: Arc::new(reader.log) }
    }

    pub fn report(&mut self, finding: Finding) {
        self.log.findings.push(finding);
    }

    /// For a request that cannot be met.
    pub fn refuse(&mut self, message: String) {
        self.log.errors.push(InputError { path: PathBuf::new(), message });
    }

    /// All that has been found wrong, and what was read.
    pub fn finish(self) -> (Vec<Finding>, Vec<PathBuf>) {
        let paths = self.log.paths().cloned().collect();
        let errors = self
            .log
            .errors
            .iter()
            .map(|error| Finding::error(tflive_syntax::Code::UnreadableInput, error.to_string()));
        (errors.chain(self.log.findings.iter().cloned()).collect(), paths)
    }

    pub fn is_clean(&self) -> bool {
        self.log.errors.is_empty() && self.log.findings.is_empty()
    }

    pub fn kind(&mut self, path: &Path) -> Option<FileKind> {
        self.log.files.push(path.to_owned());
        self.files.kind(path)
    }

    /// Reads a file that must exist. `decode` fails with the cause.
    pub fn decode<T>(
        &mut self,
        path: &Path,
        decode: impl FnOnce(Arc<Vec<u8>>) -> Result<T, Unreadable>,
    ) -> Option<T> {
        self.log.files.push(path.to_owned());
        let decoded = self.files.read(path).map_err(Unreadable::from).and_then(decode);
        let refuse = |why: Unreadable| match why.is_limit {
            true => self.report(why.finding(&relative(self.root, path)).at(Place::start_of(path))),
            false => self.log.errors.push(InputError { path: path.to_owned(), message: why.cause }),
        };
        decoded.map_err(refuse).ok()
    }

    /// `None` if nothing is there, and otherwise the contents or why they cannot be read.
    pub fn optional_bytes(&mut self, path: &Path) -> Option<Result<Arc<Vec<u8>>, String>> {
        self.kind(path)?;
        Some(self.files.read(path).map_err(|error| error.to_string()))
    }

    /// The text of a file that another input reads too, and reports the faults of.
    pub fn quiet_text(&mut self, path: &Path) -> Option<Arc<str>> {
        source_text(&self.optional_bytes(path)?.ok()?).ok().map(Arc::from)
    }

    pub fn text(&mut self, path: &Path) -> Option<Arc<str>> {
        self.decode(path, |bytes| source_text(&bytes).map(Arc::from))
    }

    pub fn optional_text(&mut self, path: &Path) -> Option<Arc<str>> {
        self.kind(path).filter(|&kind| kind == FileKind::File)?;
        self.text(path)
    }

    /// The files in a folder whose names have one of the endings, in order.
    pub fn list(&mut self, folder: &Path, suffixes: Suffixes) -> Vec<PathBuf> {
        self.log.folders.push((folder.to_owned(), suffixes));
        let entries = self.files.list(folder).unwrap_or_else(|error| {
            // A missing root module is reported by whoever loads the configuration.
            if folder != self.root {
                self.log.errors.push(InputError { path: folder.to_owned(), message: error.to_string() });
            }
            Default::default()
        });
        let wanted = entries
            .iter()
            .filter(|&(name, &kind)| kind == FileKind::File && has_suffix(name.as_ref(), suffixes));
        wanted.map(|(name, _)| folder.join(name)).collect()
    }
}
