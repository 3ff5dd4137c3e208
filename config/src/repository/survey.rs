//! The folders of configuration under one folder, kept up to date by what changes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tflive_engine::{Value, forward_slashes};
use tflive_syntax::Name;

use super::facts::Facts;
use crate::files::{FileKind, FileSystem, Overlay, real_path};
use crate::supplied::SETTINGS_FILE;
use crate::terragrunt::{UNIT_FILE, named_files};
use crate::{git, is_configuration};

/// It may be asked about a home folder. Past this many folders, no more are entered.
const MAX_FOLDERS: usize = 50_000;

/// Hidden folders, linked ones and those that git ignores are left out.
#[derive(Clone)]
pub struct Survey {
    top: PathBuf,
    /// Each with its real path.
    files: BTreeMap<PathBuf, (PathBuf, Facts)>,
    /// For each `terragrunt.hcl`, the folders and files that it seems to name.
    units: BTreeMap<PathBuf, Vec<PathBuf>>,
    pub settings_files: BTreeSet<PathBuf>,
    pub folders: BTreeSet<PathBuf>,
}

fn is_skipped(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "node_modules"
}

impl Survey {
    pub fn of(top: &Path, files: &Overlay) -> Self {
        let (found, units, settings_files, folders) = <_>::default();
        let mut survey = Self { top: top.to_owned(), files: found, units, settings_files, folders };
        survey.walk(top, files);
        survey
    }

    /// Looks again at files and folders that may have changed, and says whether it found anything new.
    pub fn refresh(&mut self, paths: &[PathBuf], files: &Overlay) -> bool {
        let mut has_changed = false;
        for path in paths {
            if self.top.starts_with(path) {
                (*self, has_changed) = (Self::of(&self.top, files), true);
                continue;
            }
            let links = self.files.iter().filter(|(link, (real, _))| real == path && *link != path);
            for link in Vec::from_iter(links.map(|(link, _)| link.clone())) {
                has_changed |= self.reread(&link, files);
            }
            // A file may come with new folders around it.
            let is_entry = |entry: &&Path| entry.parent().is_some_and(|parent| self.folders.contains(parent));
            let Some(entry) = path.ancestors().find(is_entry) else { continue };
            if files.kind(entry) == Some(FileKind::Folder) || self.folders.contains(entry) {
                self.files.retain(|known, _| !known.starts_with(entry));
                self.units.retain(|known, _| !known.starts_with(entry));
                [&mut self.settings_files, &mut self.folders]
                    .into_iter()
                    .for_each(|set| set.retain(|known| !known.starts_with(entry)));
                self.entered(vec![entry.to_owned()], files)
                    .iter()
                    .for_each(|folder| self.walk(folder, files));
                has_changed = true;
            } else {
                has_changed |= self.reread(entry, files);
            }
            // Its last file may have taken a folder with it.
            self.folders.retain(|folder| !entry.starts_with(folder) || files.kind(folder).is_some());
        }
        has_changed
    }

    fn reread(&mut self, path: &Path, files: &Overlay) -> bool {
        let before = (self.files.remove(path), self.units.remove(path), self.settings_files.remove(path));
        self.add(Vec::from_iter(files.kind(path).map(|_| path.to_owned())), files);
        before
            != (
                self.files.get(path).cloned(),
                self.units.get(path).cloned(),
                self.settings_files.contains(path),
            )
    }

    fn walk(&mut self, start: &Path, files: &Overlay) {
        let (mut level, mut found) = (vec![start.to_owned()], Vec::new());
        while !level.is_empty() && self.folders.len() < MAX_FOLDERS {
            let mut inner = Vec::new();
            for folder in level {
                for (name, kind) in files.list(&folder).unwrap_or_default() {
                    (if kind == FileKind::Folder { &mut inner } else { &mut found }).push(folder.join(name));
                }
                self.folders.insert(folder);
            }
            level = self.entered(inner, files);
        }
        self.add(found, files);
    }

    fn entered(&self, mut folders: Vec<PathBuf>, files: &Overlay) -> Vec<PathBuf> {
        let real_top = real_path(files, &self.top);
        let real = |folder: &Path| real_top.join(folder.strip_prefix(&self.top).unwrap_or(folder));
        folders.retain(|it| {
            !it.file_name().is_some_and(is_skipped)
                && files.kind(it) == Some(FileKind::Folder)
                && real_path(files, it) == real(it)
        });
        let Some(tree) = git::enclosing_tree(&real_top).filter(|_| !folders.is_empty()) else {
            return folders;
        };
        let name = |folder: &Path| forward_slashes(real(folder).strip_prefix(tree).unwrap_or(folder)) + "/";
        let names: Vec<_> = folders.iter().map(|folder| name(folder)).collect();
        let ignored =
            git::ignored(tree, &Vec::from_iter(names.iter().map(String::as_str))).unwrap_or_default();
        let ignored: HashSet<_> = ignored.into_iter().collect();
        folders.retain(|folder| !ignored.contains(&name(folder)));
        folders
    }

    fn add(&mut self, paths: Vec<PathBuf>, files: &Overlay) {
        let text = |path: &Path| String::from_utf8_lossy(&files.read(path).unwrap_or_default()).into_owned();
        let named = |name: &'static str| paths.iter().filter(move |path| path.ends_with(name));
        self.settings_files.extend(named(SETTINGS_FILE).cloned());
        self.units.extend(named(UNIT_FILE).map(|path| (path.clone(), named_files(path, files))));
        self.files.par_extend(paths.par_iter().filter(|path| is_configuration(path)).map(|path| {
            let mut facts = Facts::of(path, &text(path));
            facts.calls.iter_mut().for_each(|called| *called = within(&self.top, called, files));
            (path.clone(), (real_path(files, path), facts))
        }));
    }

    fn files_in<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a (PathBuf, Facts))> {
        let below = self.files.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        below
            .take_while(move |(path, _)| path.starts_with(folder))
            .filter(move |(path, _)| path.parent() == Some(folder))
    }

    pub fn has_configuration(&self, folder: &Path) -> bool {
        self.files_in(folder).next().is_some()
    }

    pub fn is_unit(&self, folder: &Path) -> bool {
        self.units.contains_key(&folder.join(UNIT_FILE))
    }

    /// Sorted.
    pub fn roots(&self) -> BTreeSet<&Path> {
        let calls = self
            .files
            .iter()
            .flat_map(|(file, (_, facts))| facts.calls.iter().filter(|it| file.parent() != Some(it)));
        let called: HashSet<_> = calls.map(PathBuf::as_path).collect();
        // A file that other folders link to does not make its own a root.
        let links = self.files.iter().filter(|(name, (real, _))| name.parent() != real.parent());
        let lent: HashSet<_> = links.map(|(_, (real, _))| real.as_path()).collect();
        let named: HashSet<_> = self.units.values().flatten().map(PathBuf::as_path).collect();
        // The file that units include is not a unit itself.
        let units =
            self.units.keys().filter(|file| !named.contains(file.as_path())).filter_map(|file| file.parent());
        let plain = self.files.iter().filter_map(|(file, (_, facts))| {
            let is_root = |folder: &&Path| {
                facts.backend.is_some() || !called.contains(folder) && !lent.contains(file.as_path())
            };
            file.parent().filter(is_root).filter(|folder| !named.contains(folder) && !self.is_unit(folder))
        });
        plain.chain(units).collect()
    }

    /// The type and the settings of a folder's backend. An override file's wins.
    pub fn backend(&self, folder: &Path) -> Option<(Name, Value)> {
        let backends =
            self.files_in(folder).filter_map(|(path, (_, facts))| Some((path, facts.backend.clone()?)));
        let overrides =
            |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("override."));
        backends.max_by_key(|(path, _)| overrides(path)).map(|(_, backend)| backend)
    }

    /// A root's folder, and those that it calls at any depth.
    pub fn modules_of<'a>(&'a self, root: &'a Path) -> BTreeSet<&'a Path> {
        let sources = self.units.get(&root.join(UNIT_FILE)).into_iter().flatten().map(PathBuf::as_path);
        let mut waiting: Vec<_> = sources.chain([root]).collect();
        let mut seen = BTreeSet::from_iter(waiting.iter().copied());
        while let Some(folder) = waiting.pop() {
            let calls = self.files_in(folder).flat_map(|(_, (_, facts))| &facts.calls);
            waiting.extend(calls.map(PathBuf::as_path).filter(|called| seen.insert(called)));
        }
        seen
    }

    /// The names that a configuration file has, given its real path.
    pub fn names_of<'a>(&'a self, real: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.files.iter().filter(move |(_, (own, _))| own == real).map(|(name, _)| name.as_path())
    }

    /// Whether the files of a root's modules may have to do with a change, which is given by its real path. Variables
    /// files and settings are not considered.
    pub fn may_read(&self, root: &Path, changed: &Path) -> bool {
        let is_module_file = is_configuration(changed);
        self.is_unit(root)
            || self.modules_of(root).into_iter().any(|folder| {
                let uses = |(_, (real, facts)): (_, &(PathBuf, Facts))| {
                    real == changed || facts.calls_anything || facts.may_read_files && !is_module_file
                };
                !self.folders.contains(folder)
                    || folder.starts_with(changed)
                    || is_module_file && changed.parent() == Some(folder)
                    || self.files_in(folder).any(uses)
            })
    }

    pub fn may_read_states(&self, root: &Path) -> bool {
        self.modules_of(root)
            .into_iter()
            .any(|folder| self.files_in(folder).any(|(_, (_, facts))| facts.may_read_states))
    }
}

/// The name that a folder has in a survey, however a link has led to it.
fn within(top: &Path, folder: &Path, files: &Overlay) -> PathBuf {
    let real = real_path(files, folder);
    real.strip_prefix(real_path(files, top)).map_or(real.clone(), |inner| top.iter().chain(inner).collect())
}
