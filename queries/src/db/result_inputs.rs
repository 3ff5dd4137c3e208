//! Inputs for what mocks and state supply: one for each address that has been asked about.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use salsa::Setter;
use tflive_config::supplied::{ResultKey, SuppliedResult, SuppliedResults};

use super::{Database, Db};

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
    /// Takes other mocks or another state, and returns the inputs that changed.
    pub(super) fn refresh_results(&mut self, results: &Arc<SuppliedResults>) -> Vec<ResultInput> {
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
