//! One end of a move, which stands for an object in every instance of the module that writes it.

use std::collections::BTreeMap;

use crate::address::{InstanceKey, ObjectPath, Symbol};

/// An address from the root, in which a placeholder stands for any key.
pub struct Pattern {
    pub path: ObjectPath,
    /// It names a resource or module call with all its instances, so its last key is a placeholder too.
    pub is_whole: bool,
}

fn keys_meet(a: &InstanceKey, b: &InstanceKey) -> bool {
    a == b || *a == InstanceKey::Placeholder || *b == InstanceKey::Placeholder
}

impl Pattern {
    pub(super) fn new(calls: &[Symbol], written: &ObjectPath, is_whole: bool) -> Self {
        let calls = calls.iter().map(|call| (call.clone(), InstanceKey::Placeholder));
        let path = ObjectPath(calls.chain(written.0.iter().cloned()).collect());
        Self { path: if is_whole { path.with_key(InstanceKey::Placeholder) } else { path }, is_whole }
    }

    pub(super) fn length(&self) -> usize {
        self.path.0.len()
    }

    /// Whether the other path is at this one or under it.
    pub(super) fn leads_to(&self, other: &ObjectPath) -> bool {
        self.length() <= other.0.len()
            && self
                .path
                .0
                .iter()
                .zip(&other.0)
                .all(|(own, other)| own.0 == other.0 && keys_meet(&own.1, &other.1))
    }

    pub(super) fn names_resource(&self, instance: &ObjectPath) -> bool {
        self.length() == instance.0.len()
            && self.leads_to(&instance.clone().with_key(InstanceKey::Placeholder))
    }

    pub(super) fn matches_in<'a, T>(
        &'a self,
        instances: &'a BTreeMap<ObjectPath, T>,
    ) -> impl Iterator<Item = &'a ObjectPath> {
        // All matches are neighbours up to the first placeholder.
        let fixed = self.path.0.iter().take_while(|(_, key)| *key != InstanceKey::Placeholder).count();
        let mut start = self.path.0[..fixed].to_vec();
        start.extend(self.path.0.get(fixed).map(|(symbol, _)| (symbol.clone(), InstanceKey::None)));
        let is_near = move |path: &&ObjectPath| {
            path.0.starts_with(&self.path.0[..fixed])
                && self
                    .path
                    .0
                    .get(fixed)
                    .is_none_or(|own| path.0.get(fixed).is_some_and(|other| own.0 == other.0))
        };
        let after = instances.range(ObjectPath(start)..).map(|(path, _)| path);
        after.take_while(is_near).filter(|path| self.leads_to(path))
    }

    /// Where a matching instance goes. Both patterns start with `depth` calls that stand for any instance.
    pub(super) fn carry(&self, instance: &ObjectPath, to: &Self, depth: usize) -> ObjectPath {
        let moved = ObjectPath([&instance.0[..depth], &to.path.0[depth..]].concat());
        let mut moved =
            if self.is_whole { moved.with_key(instance.0[self.length() - 1].1.clone()) } else { moved };
        moved.0.extend_from_slice(&instance.0[self.length()..]);
        moved
    }

    /// What moves as one, of a matching instance: a module instance, a whole resource or the instance itself.
    pub(super) fn object_of(&self, instance: &ObjectPath) -> ObjectPath {
        let object = ObjectPath(instance.0[..self.length()].to_vec());
        if self.is_whole && !self.is_module() { object.with_key(InstanceKey::None) } else { object }
    }

    fn is_module(&self) -> bool {
        matches!(self.path.0.last(), Some((Symbol::Module(_), _)))
    }

    /// Whether a move from this end carries on one that has led to the other.
    pub(super) fn chains_from(&self, other: &Self) -> bool {
        self.length() == other.length()
            && other.leads_to(&self.path)
            && (self.is_module() || self.is_whole == other.is_whole)
    }

    pub(super) fn is_within(&self, other: &Self) -> bool {
        other.leads_to(&self.path) && (self.length() > other.length() || other.is_whole && !self.is_whole)
    }

    /// Whether both name instances of one module call.
    pub(super) fn is_same_call(&self, other: &Self) -> bool {
        self.is_module() && self.path.symbols().eq(other.path.symbols())
    }
}
