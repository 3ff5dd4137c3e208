//! Asks for nodes on behalf of one unit, and notes what they depend on outside it.

use smallvec::SmallVec;
use tflive_config::address::{InstanceKey, Key};
use tflive_config::{Mode, PartName, Symbol};
use tflive_engine::{LARGE, Value};
use tflive_syntax::Name;

use super::Dependency;
use crate::db::{Db, Instance, Kind, Node, NodeKey, Phase, Purpose, Unit};
use crate::eval::{Read, ReadTarget, UnknownCause, value};
use crate::summaries::small_set::SmallSet;

/// Gathers, while one unit's nodes are asked for, their problems and what they read of other units.
pub(super) struct DependencyCollector {
    pub unit: Unit,
    pub sources: SmallSet<Dependency, 8>,
    purpose: Purpose,
    noted: SmallSet<Node, 16>,
    pub troubled: Vec<Node>,
    pub unread: SmallSet<Node, 2>,
    pub has_failure: bool,
}

impl DependencyCollector {
    pub fn new(db: &dyn Db, unit: Unit) -> Self {
        Self {
            unit,
            sources: SmallSet::default(),
            purpose: db.tables().purpose,
            noted: SmallSet::default(),
            troubled: Vec::new(),
            unread: SmallSet::default(),
            has_failure: false,
        }
    }

    /// Takes over all but the sources.
    pub fn absorb_notes(&mut self, other: Self) {
        self.troubled.extend(other.troubled);
        self.unread.extend(other.unread.iter());
        self.has_failure |= other.has_failure;
    }

    pub fn ask(&mut self, db: &dyn Db, node: Node) -> Option<Value> {
        let evaluated = value(db, node);
        self.has_failure |= evaluated.outcome.is_err();
        if evaluated.is_poisoned() || evaluated.has_problems() {
            self.troubled.push(node);
        }
        // A one-shot evaluation needs no reverse index, so it follows reads only to find problems and unread data.
        if self.purpose == Purpose::Editing || evaluated.leads_to_trouble() {
            self.follow(db, &evaluated.reads);
        }
        evaluated.value().cloned()
    }

    fn follow<'db>(&mut self, db: &'db dyn Db, mut reads: &'db [Read]) {
        let mut pending = SmallVec::<[Node; 8]>::new();
        loop {
            for read in reads {
                pending.extend(self.note(db, read.target));
            }
            let Some(next) = pending.pop() else { break };
            let followed = value(db, next);
            // A scoped local that `count` reads has a node outside every instance.
            if next.key(db).instance.unit() == self.unit && followed.has_problems() {
                self.troubled.push(next);
            }
            reads = &followed.reads;
        }
    }

    /// Returns the node that was read, if its own reads have to be noted as well.
    fn note(&mut self, db: &dyn Db, target: ReadTarget) -> Option<Node> {
        let node = match target {
            ReadTarget::Node(node) if self.noted.insert(node) => node,
            ReadTarget::Node(_) => return None,
            ReadTarget::Interface(unit) => return self.depend_on(Dependency::Interface(unit.slot)),
            ReadTarget::FolderInterface(folder) => {
                return self.depend_on(Dependency::FolderInterface(folder));
            }
            ReadTarget::Result(result) => return self.depend_on(Dependency::Result(result)),
            ReadTarget::File(file) => return self.depend_on(Dependency::File(file)),
        };
        let key = node.key(db);
        let owner = key.instance.unit();
        let has_no_owner = owner.scope != self.unit.scope && owner.scope.key(db).phase == Phase::Check;
        if has_no_owner {
            self.depend_on(Dependency::Text(owner.slot));
        } else if owner != self.unit && key.kind == Kind::Expansion {
            // The type of a call's instances comes from its module's listing.
            for read in &value(db, node).reads {
                if let ReadTarget::FolderInterface(_) = read.target {
                    self.note(db, read.target);
                }
            }
            return self.depend_on(Dependency::Keys(owner));
        } else if owner != self.unit
            && self.purpose == Purpose::Editing
            && let Some(name) = key_in_large_map(db, key)
        {
            self.depend_on(Dependency::Members(owner));
            self.depend_on(Dependency::on_member(owner, name));
        } else if owner != self.unit {
            self.depend_on(self.narrowest_dependency(db, key));
        }
        if matches!(key.kind, Kind::Unwritten | Kind::Object)
            && matches!(owner.slot.symbol(db), Symbol::Resource { mode: Mode::Data, .. })
            && value(db, node).unknown_causes().contains(&UnknownCause::UnreadData)
        {
            self.unread.insert(node);
        }
        (has_no_owner || !is_covered(db, key)).then_some(node)
    }

    /// For a node of another unit.
    fn narrowest_dependency(&self, db: &dyn Db, key: &NodeKey) -> Dependency {
        let owner = key.instance.unit();
        let is_own_call = |call: &Instance| {
            call.unit() == owner && (key.instance.key == call.key || key.instance.key == InstanceKey::None)
        };
        match key.kind {
            _ if !matches!(owner.slot.symbol(db), Symbol::Module(_)) => Dependency::Unit(owner),
            // Their reads are followed to the outputs.
            Kind::Whole | Kind::Object => Dependency::Keys(owner),
            _ if matches!(key.part(db), Some(PartName::Argument(_)))
                && self.unit.scope.key(db).caller.as_ref().is_some_and(is_own_call) =>
            {
                Dependency::Arguments(self.unit.scope)
            }
            _ => Dependency::Unit(owner),
        }
    }

    pub fn depend_on(&mut self, source: Dependency) -> Option<Node> {
        if self.purpose == Purpose::Editing {
            self.sources.insert(source);
        }
        None
    }
}

/// The key of a node that lies within one member of a local or variable, if that has many.
fn key_in_large_map<'a>(db: &dyn Db, key: &'a NodeKey) -> Option<&'a Name> {
    let ([Key::Name(name), ..], Symbol::Local(_) | Symbol::Variable(_)) =
        (key.path(), key.instance.slot.symbol(db))
    else {
        return None;
    };
    let entries = value(db, key.member(db, &[])).value()?.entries()?;
    (entries.len() >= LARGE && entries.get(name).is_some()).then_some(name)
}

/// Whether the summary of a node's own unit changes whenever the node does.
fn is_covered(db: &dyn Db, key: &NodeKey) -> bool {
    let Instance { slot, key: instance_key, .. } = &key.instance;
    let whole_has_value = || value(db, key.member(db, &[])).outcome.is_ok();
    match (key.kind, key.path()) {
        // These are made of the child's outputs, or have their types.
        (Kind::Whole | Kind::Object | Kind::Expansion, _) if matches!(slot.symbol(db), Symbol::Module(_)) => {
            false
        }
        (Kind::Whole, [_, ..]) => false,
        (Kind::Part(def), _)
            if *instance_key == InstanceKey::None && matches!(def.name(db), PartName::Local(_)) =>
        {
            false
        }
        // If the whole value failed, it has not read what this member needs, so the member's reads count.
        (Kind::Part(_) | Kind::Written(_) | Kind::Variable, [_, ..]) => whole_has_value(),
        _ => true,
    }
}
