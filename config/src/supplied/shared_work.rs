//! Parses and schemas that the roots of one workspace have in common.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tflive_providers::Schemas;
use tflive_syntax::File;

/// The default shares nothing. It changes no result, so any two are equal.
#[derive(Clone, Default)]
pub struct SharedWork(Option<Arc<Tables>>);

#[derive(Default)]
struct Tables {
    /// The text that each file had when it was last opened.
    parses: Mutex<FxHashMap<PathBuf, File>>,
    /// By a hash of all that they are made from.
    schemas: Mutex<FxHashMap<u64, Arc<Schemas>>>,
}

/// Once there are this many, those that no root uses are dropped.
const IDLE_SCHEMAS: usize = 16;

impl PartialEq for SharedWork {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for SharedWork {}

impl SharedWork {
    pub fn new() -> Self {
        Self(Some(Arc::default()))
    }

    pub(crate) fn parse(&self, path: &Path, text: &str, parse: impl FnOnce(Arc<str>) -> File) -> File {
        let Some(tables) = &self.0 else { return parse(text.into()) };
        let known = tables.parses.lock().get(path).filter(|file| *file.text == *text).cloned();
        known.unwrap_or_else(|| {
            let file = parse(text.into());
            tables.parses.lock().insert(path.to_owned(), file.clone());
            file
        })
    }

    /// `load` also says whether all went well, since a mistake has to be reported to each root.
    pub(super) fn schemas(
        &self,
        key: impl FnOnce() -> u64,
        load: impl FnOnce() -> (Schemas, bool),
    ) -> Arc<Schemas> {
        let Some(tables) = &self.0 else { return Arc::new(load().0) };
        let key = key();
        if let Some(known) = tables.schemas.lock().get(&key) {
            return known.clone();
        }
        let (schemas, is_sound) = load();
        let mut all = tables.schemas.lock();
        if all.len() >= IDLE_SCHEMAS {
            all.retain(|_, schemas| Arc::strong_count(schemas) > 1);
        }
        if is_sound { all.entry(key).or_insert(Arc::new(schemas)).clone() } else { Arc::new(schemas) }
    }
}
