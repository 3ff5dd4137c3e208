//! Inputs for what mocks and state supply: one for each address that has been asked about.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use salsa::Setter;
use tflive_config::supplied::{ResultKey, SuppliedResult};

use super::{Database, Db, Loaded};

#[salsa::input(debug)]
pub(crate) struct ResultInput {
    pub value: SuppliedResult,
}

pub(super) type Table = FxHashMap<ResultKey, ResultInput>;

impl dyn Db + '_ {
    pub fn result_input(&self, key: ResultKey) -> ResultInput {
        let tables = self.tables();
        *tables.result_inputs.lock().entry(key).or_insert_with_key(|key| {
            ResultInput::builder(tables.results.get(key)).durability(tables.durability()).new(self)
        })
    }
}

impl Database {
    /// Takes other mocks, another state or other moves, and returns the inputs that changed.
    pub(super) fn refresh_results(&mut self, sources: Loaded) -> Vec<ResultInput> {
        let (supplied, moves) = (&sources.supplied.results, sources.config.moves());
        let (old_supplied, old_moves) = &self.tables.result_sources;
        if Arc::ptr_eq(old_supplied, supplied) && Arc::ptr_eq(old_moves, moves) {
            return Vec::new();
        }
        let results = supplied.after(moves);
        self.tables_mut().result_sources = (supplied.clone(), moves.clone());
        self.tables_mut().results = results.clone();
        let table = self.tables.result_inputs.lock();
        let answers = table.iter().map(|(key, input)| (*input, results.get(key)));
        let changed: Vec<_> = answers.filter(|(input, new)| input.value(self) != new).collect();
        drop(table);
        for (input, new) in &changed {
            input.set_value(self).to(new.clone());
        }
        changed.into_iter().map(|(input, _)| input).collect()
    }
}
