//! Finds the input for a name in one folder.

use rustc_hash::FxHashMap;
use tflive_config::Symbol;
use tflive_syntax::Name;

use super::Slot;

/// Every name that the folder has ever declared. Most references are to variables and locals, so those are
/// found by their bare names.
#[derive(Default)]
pub(super) struct Slots {
    pub variables: FxHashMap<Name, Slot>,
    pub locals: FxHashMap<Name, Slot>,
    others: FxHashMap<Symbol, Slot>,
    /// In the order in which they are best evaluated.
    pub ordered: Vec<Slot>,
}

impl Slots {
    pub fn get(&self, symbol: &Symbol) -> Option<Slot> {
        match symbol {
            Symbol::Variable(name) => self.variables.get(name),
            Symbol::Local(name) => self.locals.get(name),
            _ => self.others.get(symbol),
        }
        .copied()
    }

    pub fn insert(&mut self, symbol: &Symbol, slot: Slot) {
        let old = match symbol {
            Symbol::Variable(name) => self.variables.insert(name.clone(), slot),
            Symbol::Local(name) => self.locals.insert(name.clone(), slot),
            _ => self.others.insert(symbol.clone(), slot),
        };
        if old.is_none() {
            self.ordered.push(slot);
        }
    }

    pub fn of(named: &[(&Symbol, Slot)]) -> Self {
        let count = |is_kind: fn(&Symbol) -> bool| named.iter().filter(|(symbol, _)| is_kind(symbol)).count();
        let variables = count(|symbol| matches!(symbol, Symbol::Variable(_)));
        let locals = count(|symbol| matches!(symbol, Symbol::Local(_)));
        let mut slots = Self::default();
        slots.variables.reserve(variables);
        slots.locals.reserve(locals);
        slots.others.reserve(named.len() - variables - locals);
        slots.ordered.reserve(named.len());
        named.iter().for_each(|(symbol, slot)| slots.insert(symbol, *slot));
        slots
    }
}
