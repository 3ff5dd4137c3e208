//! The keys of queries.
//!
//! Invariant: keys and nodes are never reclaimed, because the reverse index holds them across revisions in
//! which salsa does not touch them. The session starts a new database when dead keys pile up.

use std::sync::Arc;

use tflive_config::address::{InstanceKey, Key, ModuleAddress};
use tflive_config::{FolderId, ModuleId, PartName, Symbol};
use tflive_syntax::Name;

use super::{Db, Def, Node, Slot};

/// Why a module instance is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Phase {
    Plan,
    /// Inside a placeholder, which may stand for no instance at all, so its errors prove nothing.
    Speculative,
    /// As Terraform validates: once for each folder, with variables, resources, `count` and `each` unknown.
    Check,
}

/// A module instance.
#[salsa::interned(unsafe(no_lifetime), revisions = usize::MAX, debug)]
pub(crate) struct Scope {
    pub key: ScopeKey,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScopeKey {
    pub module: ModuleId,
    pub folder: FolderId,
    /// The value of `path.module`.
    pub path: Name,
    pub phase: Phase,
    pub caller: Option<Instance>,
}

impl Scope {
    pub fn address(self, db: &dyn Db) -> ModuleAddress {
        match &self.key(db).caller {
            None => ModuleAddress::default(),
            Some(call) => call.scope.address(db).child(call.slot.symbol(db).name().clone(), call.key.clone()),
        }
    }

    /// The same module in the check phase.
    pub fn checked(self, db: &dyn Db) -> Self {
        Self::new(db, ScopeKey { phase: Phase::Check, caller: None, ..self.key(db).clone() })
    }

    pub fn unit(self, db: &dyn Db, symbol: &Symbol) -> Unit {
        Unit { scope: self, slot: db.slot(self.key(db).folder, symbol) }
    }
}

/// One declaration in one module instance: what the reverse index names, and what is asked again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Unit {
    pub scope: Scope,
    pub slot: Slot,
}

impl Unit {
    pub fn instance(self, key: InstanceKey) -> Instance {
        Instance { scope: self.scope, slot: self.slot, key }
    }

    /// The instance that owns whatever does not depend on `count` or `each`.
    pub fn shared(self) -> Instance {
        self.instance(InstanceKey::None)
    }
}

/// One instance of a unit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instance {
    pub scope: Scope,
    pub slot: Slot,
    pub key: InstanceKey,
}

impl Instance {
    pub fn unit(&self) -> Unit {
        Unit { scope: self.scope, slot: self.slot }
    }

    pub fn node(&self, db: &dyn Db, kind: Kind) -> Node {
        db.tables().nodes.get(db, self, kind, &[])
    }

    pub fn address(&self, db: &dyn Db) -> String {
        self.scope.address(db).instance(self.slot.symbol(db), &self.key)
    }
}

/// What a node stands for.
#[derive(Clone, Debug)]
pub(crate) struct NodeKey {
    pub instance: Instance,
    pub kind: Kind,
    /// Present when the node is a member of the value, made on demand.
    pub path: Option<Arc<[Key]>>,
}

/// Which value of an instance a node holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// A local, argument, output or any other part, as other blocks see it.
    Part(Def),
    /// A resource's argument as written, before a schema or the provider has had its say.
    Written(Def),
    Variable,
    /// Which instances a block has: a tuple or object of unknowns, or a bool for `enabled`.
    Expansion,
    EachValue,
    /// An attribute that the block does not set. The path is its name.
    Unwritten,
    /// What mocks, state or a local read give an instance: an object, null for nothing, unknown for a deferred read.
    Given,
    /// The arguments of a resource's `provider` block that its type may read, for all its instances.
    Settings,
    /// Reads all that an instance needs before it can be created.
    Exists,
    /// One instance of a resource or module call, as an object.
    Object,
    /// All instances of a resource or module call.
    Whole,
}

impl NodeKey {
    pub fn path(&self) -> &[Key] {
        self.path.as_deref().unwrap_or_default()
    }

    pub fn member(&self, db: &dyn Db, path: &[Key]) -> Node {
        db.tables().nodes.get(db, &self.instance, self.kind, path)
    }

    pub fn part<'db>(&self, db: &'db dyn Db) -> Option<&'db PartName> {
        match self.kind {
            Kind::Part(def) | Kind::Written(def) => Some(def.name(db)),
            _ => None,
        }
    }

    /// The address that users know it by.
    pub fn address(&self, db: &dyn Db) -> String {
        let suffix = match (self.kind, self.part(db)) {
            (_, Some(PartName::Argument(name) | PartName::Meta(name))) => format!(".{name}"),
            (_, Some(PartName::Local(name))) => format!(".local.{name}"),
            (_, Some(PartName::Count)) => ".count".into(),
            (_, Some(PartName::ForEach)) => ".for_each".into(),
            (_, Some(PartName::Enabled)) => ".lifecycle.enabled".into(),
            (_, Some(PartName::Connection)) => ".connection".into(),
            (_, Some(PartName::Provisioners)) => ".provisioner".into(),
            (_, Some(PartName::Providers)) => ".providers".into(),
            (_, Some(PartName::Conditions)) => " (its conditions)".into(),
            (Kind::Expansion, _) => " (its instances)".into(),
            (Kind::EachValue, _) => ".each.value".into(),
            (Kind::Given, _) => " (its result)".into(),
            (Kind::Settings, _) => " (its provider)".into(),
            (Kind::Exists, _) => " (its creation)".into(),
            _ => String::new(),
        };
        let path: String = self.path().iter().map(Key::to_string).collect();
        format!("{}{suffix}{path}", self.instance.address(db))
    }
}
