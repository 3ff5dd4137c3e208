//! Inputs for what file functions see: contents, existence and listings, made on first use.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use salsa::Setter;
use tflive_config::files::{FileSystem, Overlay};
use tflive_engine::{FileError, FileKind};

use super::{Database, Db, Tables};

/// What a function asks about a path.
#[derive(Clone, Copy)]
pub(crate) enum Aspect {
    Contents,
    Kind,
    Listing,
}

const ASPECTS: [Aspect; 3] = [Aspect::Contents, Aspect::Kind, Aspect::Listing];

/// The answer for one aspect.
#[derive(Debug, PartialEq)]
pub(crate) enum FileFact {
    Contents(Result<Arc<Vec<u8>>, FileError>),
    Kind(Option<FileKind>),
    Listing(Result<Arc<[(String, FileKind)]>, FileError>),
}

/// One aspect of one path.
#[salsa::input(debug)]
pub(crate) struct FileInput {
    pub path: PathBuf,
    pub fact: FileFact,
}

/// The inputs of each path, by aspect.
#[derive(Default)]
pub(super) struct Table {
    /// Comparing paths in order is slow, and a loop over a folder looks up each of its files on every edit.
    by_path: FxHashMap<PathBuf, [Option<FileInput>; 3]>,
    sorted: BTreeSet<PathBuf>,
}

impl dyn Db + '_ {
    pub fn file_input(&self, path: &Path, aspect: Aspect) -> FileInput {
        let tables = self.tables();
        let mut table = tables.file_inputs.lock();
        if let Some(known) = table.by_path.get(path).and_then(|inputs| inputs[aspect as usize]) {
            return known;
        }
        table.sorted.insert(path.to_owned());
        *table.by_path.entry(path.into()).or_default()[aspect as usize].insert({
            let fact = look(&tables.files, path, aspect);
            if matches!(fact, FileFact::Contents(Ok(_))) {
                tables.meter.allow_for_file();
            }
            let input = FileInput::builder(path.to_owned(), fact);
            input.durability(tables.durability()).new(self)
        })
    }

    /// Whether the listing of a path's folder was read, and no longer tells the truth about it.
    pub fn is_listed_wrongly(&self, path: &Path) -> bool {
        let (tables, Some((folder, name))) = (self.tables(), path.parent().zip(path.file_name())) else {
            return false;
        };
        let input =
            tables.file_inputs.lock().by_path.get(folder).and_then(|inputs| inputs[Aspect::Listing as usize]);
        let Some(FileFact::Listing(Ok(entries))) = input.map(|input| input.fact(self)) else { return false };
        let listed = entries.iter().find(|(known, _)| *known == name.to_string_lossy());
        listed.map(|(_, kind)| *kind) != tables.files.kind(path)
    }
}

impl Tables {
    pub fn paths_read(&self) -> Vec<PathBuf> {
        self.file_inputs.lock().sorted.iter().cloned().collect()
    }
}

impl Database {
    /// Looks again at whatever lies at, in or around the paths, and returns the inputs that changed.
    pub fn refresh_files(&mut self, files: &Overlay, paths: &[PathBuf]) -> Vec<FileInput> {
        let tables = self.tables_mut();
        tables.files = files.clone();
        let table = &*tables.file_inputs.get_mut();
        let mut suspects = BTreeMap::new();
        for path in paths {
            let after = table.sorted.range::<Path, _>((Bound::Excluded(path.as_path()), Bound::Unbounded));
            let inside = after.take_while(|known| known.starts_with(path)).map(PathBuf::as_path);
            let known = inside.chain(path.ancestors()).filter_map(|path| table.by_path.get_key_value(path));
            suspects.extend(known.map(|(known, inputs)| (known.clone(), *inputs)));
        }
        let mut changed = Vec::new();
        for (path, inputs) in suspects {
            for (aspect, input) in ASPECTS.into_iter().zip(inputs) {
                let Some(input) = input else { continue };
                let fact = look(files, &path, aspect);
                if *input.fact(self) != fact {
                    input.set_fact(self).to(fact);
                    changed.push(input);
                }
            }
        }
        changed
    }
}

fn look(files: &Overlay, path: &Path, aspect: Aspect) -> FileFact {
    match aspect {
        Aspect::Contents => FileFact::Contents(files.read(path).map_err(FileError::from)),
        Aspect::Kind => FileFact::Kind(files.kind(path)),
        Aspect::Listing => FileFact::Listing(files.list_names(path).map_err(FileError::from)),
    }
}
