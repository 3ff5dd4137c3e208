//! The folder that Terraform would run in: the module, the unit's files over it, and generated files over both.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobMatcher;

use crate::files::{FileKind, FileSystem, Overlay, glob, normalized};
use crate::finding::Place;
use crate::supplied::LOCK_FILE;

const SOURCE_MANIFEST: &str = ".terragrunt-source-manifest";
const MODULE_MANIFEST: &str = ".terragrunt-module-manifest";
/// These come and go in the root module and at the top of the copy.
const TRANSIENT: [&str; 2] = [".terragrunt-source-version", "terraform.tfstate"];

#[derive(Clone, PartialEq)]
pub(super) enum Module {
    /// The folder that is copied.
    Local(PathBuf),
    /// An earlier run of Terragrunt has left it in the cache.
    Downloaded,
    Absent,
}

#[derive(Clone)]
pub(super) struct CopyFilter {
    included: Vec<GlobMatcher>,
    excluded: Vec<GlobMatcher>,
}

impl CopyFilter {
    pub fn new(included: &[&str], excluded: &[&str]) -> Self {
        let [included, excluded] =
            [included, excluded].map(|patterns| patterns.iter().copied().filter_map(glob).collect());
        Self { included, excluded }
    }

    fn passes(&self, inner: &Path) -> bool {
        let matches = |patterns: &[GlobMatcher]| {
            inner
                .ancestors()
                .any(|part| !part.as_os_str().is_empty() && patterns.iter().any(|it| it.is_match(part)))
        };
        let is_hidden =
            inner.iter().any(|name| name.as_encoded_bytes().starts_with(b".") && name != LOCK_FILE);
        let leads_to_included =
            || self.included.iter().any(|it| Path::new(it.glob().glob()).starts_with(inner));
        !matches(&self.excluded) && (!is_hidden || matches(&self.included) || leads_to_included())
    }

    fn patterns(&self) -> [Vec<&str>; 2] {
        [&self.included, &self.excluded].map(|all| all.iter().map(|it| it.glob().glob()).collect())
    }
}

/// A file that a block writes or removes.
#[derive(Clone, PartialEq)]
pub(super) enum Generated {
    Text(Arc<Vec<u8>>),
    Unknown,
    Removed,
}

/// Paths outside the copy lead to the real files.
#[derive(Clone)]
pub struct WorkingFolder {
    below: Overlay,
    unit: PathBuf,
    module: Module,
    /// The copy, and the root module within it.
    top: PathBuf,
    root: PathBuf,
    filter: CopyFilter,
    pub(super) generated: BTreeMap<PathBuf, (Generated, Place)>,
}

impl WorkingFolder {
    pub(super) fn new(
        below: Overlay,
        unit: &Path,
        module: Module,
        (top, inner): (&Path, &str),
        filter: CopyFilter,
    ) -> Self {
        Self {
            below,
            unit: unit.to_owned(),
            module,
            top: top.to_owned(),
            root: normalized(&top.join(inner)),
            filter,
            generated: BTreeMap::new(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn has_module(&self) -> bool {
        self.module != Module::Absent
    }

    /// Where each layer would have a path of the copy, the uppermost first, with the manifest of that layer.
    fn layers<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (PathBuf, &'static str)> + 'a {
        let copied = |from: &Path, to: &Path| {
            Some(
                from.iter()
                    .chain(path.strip_prefix(to).ok().filter(|inner| self.filter.passes(inner))?)
                    .collect(),
            )
        };
        let (own, module) = match &self.module {
            _ if !path.starts_with(&self.top) || path.starts_with(self.root.join(".terraform")) => {
                (None, Some(path.to_owned()))
            }
            Module::Absent => (None, None),
            Module::Local(source) => (copied(&self.unit, &self.root), copied(source, &self.top)),
            Module::Downloaded => {
                (copied(&self.unit, &self.root), (!self.was_laid_over(path)).then(|| path.to_owned()))
            }
        };
        own.map(|it| (it, MODULE_MANIFEST)).into_iter().chain(module.map(|it| (it, SOURCE_MANIFEST)))
    }

    /// Whether an earlier run copied this file from the unit into a downloaded module.
    fn was_laid_over(&self, path: &Path) -> bool {
        let manifest = self.below.read(&path.with_file_name(MODULE_MANIFEST)).unwrap_or_default();
        // Each path in it is followed by a byte that no name has.
        let wanted = [path.as_os_str().as_encoded_bytes(), b"\0"].concat();
        manifest.windows(wanted.len()).any(|window| window == wanted)
    }

    /// The real files that a path of the copy may come from.
    pub fn sources_of(&self, path: &Path) -> Vec<PathBuf> {
        self.layers(path).map(|(real, _)| real).collect()
    }

    /// The real file that a path of the copy comes from.
    pub fn source_of(&self, path: &Path) -> Option<PathBuf> {
        self.layers(path).map(|(real, _)| real).find(|real| self.below.kind(real).is_some())
    }

    /// The block that generates a file.
    pub fn generator_of(&self, path: &Path) -> Option<&Place> {
        self.generated.get(path).map(|(_, place)| place)
    }

    /// The paths of the copy that a real file or folder may reach, and the path itself.
    pub fn copies_of(&self, real: &Path) -> Vec<PathBuf> {
        let source = if let Module::Local(source) = &self.module { Some((source, &self.top)) } else { None };
        let copy = |(from, to): (&PathBuf, &PathBuf)| match real.strip_prefix(from) {
            Ok(inner) => Some(to.iter().chain(inner).collect()),
            Err(_) => from.starts_with(real).then(|| to.clone()),
        };
        [(&self.unit, &self.root)]
            .into_iter()
            .chain(source)
            .filter_map(copy)
            .chain([real.to_owned()])
            .collect()
    }

    /// The paths at which it differs from an earlier one, real files aside.
    pub fn differences(&self, earlier: &Self) -> Vec<PathBuf> {
        let text = |folder: &Self, path| folder.generated.get(path).map(|(text, _)| text.clone());
        let files = self
            .generated
            .keys()
            .chain(earlier.generated.keys())
            .filter(|path| text(self, *path) != text(earlier, *path));
        let is_rearranged =
            self.module != earlier.module || self.filter.patterns() != earlier.filter.patterns();
        files.chain(is_rearranged.then_some(&self.top)).cloned().collect()
    }

    fn is_manifest(&self, path: &Path) -> bool {
        let is_named = path.starts_with(&self.top)
            && (path.ends_with(SOURCE_MANIFEST) || path.ends_with(MODULE_MANIFEST));
        is_named
            && path
                .parent()
                .and_then(|folder| self.list(folder).ok())
                .is_some_and(|all| all.keys().any(|name| path.ends_with(name)))
    }
}

impl FileSystem for WorkingFolder {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        let holds_generated = || {
            self.generated.iter().any(|(own, (text, _))| own.starts_with(path) && *text != Generated::Removed)
        };
        match self.generated.get(path) {
            Some((text, _)) => (*text != Generated::Removed).then_some(FileKind::File),
            None if self.root.starts_with(path) || holds_generated() => Some(FileKind::Folder),
            None if self.is_manifest(path) => Some(FileKind::File),
            None => self.layers(path).find_map(|(real, _)| self.below.kind(&real)),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<Vec<u8>>> {
        match self.generated.get(path).map(|(text, _)| text) {
            Some(Generated::Text(text)) => Ok(text.clone()),
            Some(Generated::Removed) => Err(ErrorKind::NotFound.into()),
            Some(Generated::Unknown) => Err(ErrorKind::WouldBlock.into()),
            None if self.is_manifest(path) => Err(ErrorKind::WouldBlock.into()),
            None => self.below.read(&self.source_of(path).ok_or(ErrorKind::NotFound)?),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, FileKind>> {
        if !folder.starts_with(&self.top) || folder.starts_with(self.root.join(".terraform")) {
            return self.below.list(folder);
        }
        let mut entries = BTreeMap::new();
        for (real, manifest) in Vec::from_iter(self.layers(folder)).into_iter().rev() {
            let Ok(listing) = self.below.list(&real) else { continue };
            let is_copied =
                |name: &OsString| self.layers(&folder.join(name)).any(|(own, _)| own == real.join(name));
            entries.extend(listing.into_iter().filter(|(name, _)| is_copied(name)));
            entries.extend((real != folder).then(|| (manifest.into(), FileKind::File)));
        }
        if folder == self.root || folder == self.top {
            entries.extend(TRANSIENT.map(|name| (name.into(), FileKind::Uncertain)));
        }
        for (path, (text, _)) in &self.generated {
            let Some(name) = path.strip_prefix(folder).ok().and_then(|inner| inner.iter().next()) else {
                continue;
            };
            match (text, path.parent() == Some(folder)) {
                (Generated::Removed, true) => entries.remove(name),
                (Generated::Removed, false) => None,
                (_, is_file) => {
                    entries.insert(name.to_owned(), if is_file { FileKind::File } else { FileKind::Folder })
                }
            };
        }
        if entries.is_empty() && self.kind(folder).is_none() {
            Err(ErrorKind::NotFound.into())
        } else {
            Ok(entries)
        }
    }
}
