//! The reverse index, and which readers a changed summary concerns.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use tflive_config::{FolderId, PartName, Symbol};
use tflive_engine::{Entries, Value};
use tflive_syntax::Name;

use super::small_set::SmallSet;
use super::worklist::Worklist;
use super::{BlockSummary, InstanceValues, SummaryStore};
use crate::db::{Db, FileInput, ResultInput, Scope, Slot, Unit};

/// A view shares it until the next edit.
pub(crate) type Readers = FxHashMap<Dependency, SmallSet<Unit, 2>>;

/// Something that a unit depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dependency {
    /// Its values and its interface.
    Unit(Unit),
    /// Which instances it has, and its interface.
    Keys(Unit),
    /// Some members of a local or variable that is a large map, and its interface.
    Members(Unit),
    /// One of those, by a hash of its key.
    Member(Unit, u16),
    /// The arguments that a module instance is called with, and the interface of the call.
    Arguments(Scope),
    Interface(Slot),
    /// Its interface and its expressions, for a declaration that is evaluated where it has no summary.
    Text(Slot),
    FolderInterface(FolderId),
    File(FileInput),
    Result(ResultInput),
}

impl Dependency {
    /// Every way of depending on a unit.
    pub fn all_on(unit: Unit, summary: Option<&BlockSummary>) -> impl Iterator<Item = Self> {
        let children = summary.into_iter().flat_map(BlockSummary::children);
        children.copied().map(Self::Arguments).chain([
            Self::Unit(unit),
            Self::Keys(unit),
            Self::Members(unit),
        ])
    }

    pub(super) fn on_member(unit: Unit, key: &Name) -> Self {
        Self::Member(unit, (FxBuildHasher.hash_one(key) >> 16) as u16)
    }
}

/// The keys at which the last two maps differed. The instances of a module often hold the same two.
#[derive(Default)]
pub(super) struct ChangedKeys(Option<([Entries; 2], Vec<Name>)>);

impl ChangedKeys {
    /// `None` unless both are plain maps, or both plain objects.
    fn between(&mut self, old: &BlockSummary, new: &BlockSummary) -> Option<&[Name]> {
        let [old, new] = [old, new].map(|it| it.part(it.instances.first()?, &PartName::Value)?);
        let ((Value::Map(old), Value::Map(new)) | (Value::Object(old), Value::Object(new))) = (old?, new?)
        else {
            return None;
        };
        self.0.take_if(|(known, _)| {
            known.each_ref().map(Entries::allocation) != [old, new].map(Entries::allocation)
        });
        Some(&self.0.get_or_insert_with(|| ([old.clone(), new.clone()], old.differences(new))).1)
    }
}

impl SummaryStore {
    pub(super) fn readers_of(&self, source: Dependency) -> impl Iterator<Item = Unit> {
        self.readers.get(&source).into_iter().flat_map(SmallSet::iter)
    }

    pub(super) fn wake(&self, source: Dependency, worklist: &mut Worklist) {
        self.wake_those(source, worklist, |_| true);
    }

    fn wake_those(&self, source: Dependency, worklist: &mut Worklist, is_concerned: impl Fn(Unit) -> bool) {
        for reader in self.readers_of(source).filter(|reader| is_concerned(*reader)) {
            match self.key_sources.get(&reader).is_some_and(|sources| sources.contains(&source)) {
                true => worklist.add_partial(reader),
                false => worklist.add(reader),
            }
        }
    }

    pub(super) fn wake_readers(
        &self,
        db: &dyn Db,
        old: &BlockSummary,
        new: &BlockSummary,
        worklist: &mut Worklist,
    ) {
        let is_opaque = old.is_opaque || new.is_opaque;
        if !is_opaque && old.has_same_values(new) {
            return;
        }
        self.wake(Dependency::Unit(new.unit), worklist);
        if matches!(new.symbol, Symbol::Local(_) | Symbol::Variable(_)) {
            return self.wake_readers_of_members(old, new, worklist);
        }
        if self.readers.contains_key(&Dependency::Keys(new.unit)) && (is_opaque || !old.has_same_keys(new)) {
            self.wake(Dependency::Keys(new.unit), worklist);
        }
        let called =
            new.instances.unshared(Some(&old.instances)).filter_map(|at| Some((at, new.children().get(at)?)));
        for (position, child) in called.take(new.children().len()) {
            let (instance, source) = (&new.instances[position], Dependency::Arguments(*child));
            let is_in_place = position < old.instances.len() && old.instances[position].key == instance.key;
            let before = if is_in_place { Some(position) } else { old.instances.position(&instance.key) };
            match before.filter(|_| !is_opaque).map(|before| &old.instances[before]) {
                Some(before) if before == instance => {}
                Some(before) => self.wake_those(source, worklist, |reader| {
                    takes_changed_argument(reader.slot.symbol(db), (old, before), (new, instance))
                }),
                None => self.wake(source, worklist),
            }
        }
    }

    fn wake_readers_of_members(&self, old: &BlockSummary, new: &BlockSummary, worklist: &mut Worklist) {
        if !self.readers.contains_key(&Dependency::Members(new.unit)) {
            return;
        }
        let mut changed_keys = std::mem::take(&mut worklist.changed_keys);
        match changed_keys.between(old, new).filter(|_| !old.is_opaque && !new.is_opaque) {
            Some(keys) => {
                keys.iter().for_each(|key| self.wake(Dependency::on_member(new.unit, key), worklist))
            }
            None => self.wake(Dependency::Members(new.unit), worklist),
        }
        worklist.changed_keys = changed_keys;
    }
}

/// A variable reads only the argument of its own name.
fn takes_changed_argument(
    reader: &Symbol,
    (old, before): (&BlockSummary, &InstanceValues),
    (new, after): (&BlockSummary, &InstanceValues),
) -> bool {
    let Symbol::Variable(name) = reader else { return true };
    let argument = PartName::Argument(name.clone());
    old.part(before, &argument) != new.part(after, &argument)
}
