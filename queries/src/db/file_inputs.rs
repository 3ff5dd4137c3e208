//! Inputs for what file functions see: contents, existence and listings, made on first use.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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

pub(super) type Table = BTreeMap<PathBuf, [Option<FileInput>; 3]>;

impl dyn Db + '_ {
    pub fn file_input(&self, path: &Path, aspect: Aspect) -> FileInput {
        let tables = self.tables();
        let mut table = tables.file_inputs.lock();
        *table.entry(path.to_owned()).or_default()[aspect as usize].get_or_insert_with(|| {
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
        let input = tables.file_inputs.lock().get(folder).and_then(|inputs| inputs[Aspect::Listing as usize]);
        let Some(FileFact::Listing(Ok(entries))) = input.map(|input| input.fact(self)) else { return false };
        let listed = entries.iter().find(|(known, _)| *known == name.to_string_lossy());
        listed.map(|(_, kind)| *kind) != tables.files.kind(path)
    }
}

impl Tables {
    pub fn paths_read(&self) -> Vec<PathBuf> {
        self.file_inputs.lock().keys().cloned().collect()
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
            let after = table.range::<Path, _>((Bound::Excluded(path.as_path()), Bound::Unbounded));
            let inside = after.take_while(|(known, _)| known.starts_with(path));
            let around = path.ancestors().filter_map(|folder| table.get_key_value(folder));
            suspects.extend(inside.chain(around).map(|(known, inputs)| (known.clone(), *inputs)));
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
