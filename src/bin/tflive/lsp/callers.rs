//! Finds the root modules that call a folder, from the `source` arguments in the workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tflive::editor::{called_folders, is_configuration};
use walkdir::{DirEntry, WalkDir};

/// A workspace may be a home folder. Past this many files and folders, callers are not looked for.
const MAX_ENTRIES: usize = 200_000;

fn is_skipped(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "node_modules"
}

#[derive(Default)]
pub struct Callers {
    /// The folders that each file calls.
    calls: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// Files and folders to read before the next question, so that a keystroke parses nothing here.
    stale: BTreeSet<PathBuf>,
}

impl Callers {
    /// Takes note that a file, or anything in a folder, may have changed.
    pub fn touch(&mut self, path: &Path, workspace: &[PathBuf]) {
        let is_inside =
            |folder: &PathBuf| path.strip_prefix(folder).is_ok_and(|rest| !rest.iter().any(is_skipped));
        if workspace.iter().any(is_inside) {
            self.stale.insert(path.to_owned());
        }
    }

    pub fn is_stale(&self) -> bool {
        !self.stale.is_empty()
    }

    /// `buffer` gives the text of a file that is open.
    pub fn update<'b>(&mut self, buffer: impl Fn(&Path) -> Option<&'b str>) {
        for path in std::mem::take(&mut self.stale) {
            self.calls.retain(|file, _| !file.starts_with(&path));
            let is_wanted = |entry: &DirEntry| entry.depth() == 0 || !is_skipped(entry.file_name());
            let entries = WalkDir::new(&path).into_iter().filter_entry(is_wanted).take(MAX_ENTRIES).flatten();
            let below = entries.filter(|entry| entry.depth() > 0).map(DirEntry::into_path);
            for file in below.chain([path.clone()]).filter(|file| is_configuration(file)) {
                let on_disk = || file.is_file().then(|| std::fs::read_to_string(&file).ok())?;
                let text = buffer(&file).map(str::to_owned).or_else(on_disk);
                let called = called_folders(&file, &text.unwrap_or_default());
                if !called.is_empty() {
                    self.calls.insert(file, called);
                }
            }
        }
    }

    /// The folders that nothing calls and that lead to this one, sorted.
    pub fn roots_of(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let (mut roots, mut seen, mut waiting) = (BTreeSet::new(), BTreeSet::from([folder]), vec![folder]);
        while let Some(next) = waiting.pop() {
            let files = self.calls.iter().filter(|(_, called)| called.iter().any(|known| known == next));
            let callers: Vec<_> = files.filter_map(|(file, _)| file.parent()).collect();
            if callers.is_empty() && next != folder {
                roots.insert(next.to_owned());
            }
            waiting.extend(callers.into_iter().filter(|caller| seen.insert(caller)));
        }
        roots
    }
}
