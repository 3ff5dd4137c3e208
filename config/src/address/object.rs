//! The address of a resource or a module call from the root, as data.

use std::fmt;

use super::{Address, InstanceKey, ModuleAddress, Symbol};

/// Module calls, and perhaps a resource after them, each with its instance key.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectPath(pub Vec<(Symbol, InstanceKey)>);

impl ObjectPath {
    pub fn of(module: &ModuleAddress, symbol: &Symbol, key: &InstanceKey) -> Self {
        let calls = module.calls().iter().map(|(call, key)| (Symbol::Module(call.clone()), key.clone()));
        Self(calls.chain([(symbol.clone(), key.clone())]).collect())
    }

    pub fn parse(address: &str) -> Option<Self> {
        Address::parse(address)?.path()
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> + Clone {
        self.0.iter().map(|(symbol, _)| symbol)
    }

    /// The key of its last step.
    pub fn key(&self) -> &InstanceKey {
        self.0.last().map_or(&InstanceKey::None, |(_, key)| key)
    }

    pub fn with_key(mut self, key: InstanceKey) -> Self {
        if let Some((_, own)) = self.0.last_mut() {
            *own = key;
        }
        self
    }
}

impl fmt::Display for ObjectPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut steps = self.0.iter().enumerate();
        steps.try_for_each(|(depth, (symbol, key))| {
            write!(f, "{}{symbol}{key}", if depth == 0 { "" } else { "." })
        })
    }
}
