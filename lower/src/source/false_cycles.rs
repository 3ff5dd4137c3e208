//! Which declarations are in a false cycle.

use std::collections::HashMap;

use tflive_config::{Configuration, FolderId, ModuleId, Symbol};

use super::Unit;

/// The cycles that only Terraform sees, in the configuration as the user wrote it.
pub struct FalseCycles(HashMap<(FolderId, Symbol), Vec<(ModuleId, usize)>>);

impl FalseCycles {
    pub fn of(config: &Configuration) -> Self {
        let mut memberships: HashMap<_, Vec<_>> = HashMap::new();
        for (number, cycle) in config.graph_cycles().into_iter().enumerate() {
            for (module, symbol) in cycle.members {
                if let Some(folder) = config.module(module).and_then(|module| module.folder()) {
                    memberships.entry((folder, symbol)).or_default().push((module, number));
                }
            }
        }
        Self(memberships)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn memberships(&self, folder: FolderId, symbol: &Symbol) -> &[(ModuleId, usize)] {
        self.0.get(&(folder, symbol.clone())).map_or(&[], Vec::as_slice)
    }

    pub fn hold(&self, folder: FolderId, symbol: &Symbol) -> bool {
        !self.memberships(folder, symbol).is_empty()
    }

    pub fn hold_in(&self, module: ModuleId, unit: &Unit) -> bool {
        self.memberships(unit.folder, unit.symbol()).iter().any(|(holder, _)| *holder == module)
    }

    /// Whether two declarations of a folder are in one graph cycle, for any of its callers.
    pub fn tie(&self, folder: FolderId, first: &Symbol, second: &Symbol) -> bool {
        let others = self.memberships(folder, second);
        self.memberships(folder, first).iter().any(|membership| others.contains(membership))
    }
}
