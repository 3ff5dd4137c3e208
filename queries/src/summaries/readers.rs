//! The reverse index, and which readers a changed summary concerns.

use rustc_hash::FxHashMap;
use tflive_config::address::Key;
use tflive_config::{FolderId, PartName, Symbol};
use tflive_engine::Value;

use super::small_set::SmallSet;
use super::worklist::Worklist;
use super::{BlockSummary, InstanceValues, SummaryStore};
use crate::db::{Db, FileInput, Node, ResultInput, Scope, Slot, Unit};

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
    /// One of those. It only stands beside them in a summary, and is not in the index.
    Member(Node),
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

    pub(super) fn is_indexed(self) -> bool {
        !matches!(self, Self::Member(_))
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
            let is_concerned = |reader| is_opaque || self.reads_changed_member(db, reader, old, new);
            return self.wake_those(Dependency::Members(new.unit), worklist, is_concerned);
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

    fn reads_changed_member(
        &self,
        db: &dyn Db,
        reader: Unit,
        old: &BlockSummary,
        new: &BlockSummary,
    ) -> bool {
        let [before, after] = [old, new].map(|it| it.part(it.instances.first()?, &PartName::Value)?);
        let ((Some(Value::Map(before)), Some(Value::Map(after)))
        | (Some(Value::Object(before)), Some(Value::Object(after)))) = (before, after)
        else {
            return true;
        };
        let differences = before.replaced_in(after);
        let differs = |name| match &differences {
            Some(keys) => keys.binary_search(&name).is_ok(),
            None => before.get(name).is_none_or(|it| after.get(name) != Some(it)),
        };
        let is_changed = |source: &Dependency| {
            let Dependency::Member(node) = source else { return false };
            match (node.key(db).instance.unit() == new.unit, node.key(db).path()) {
                (true, [Key::Name(name), ..]) => differs(name),
                (is_own, _) => is_own,
            }
        };
        self.results.get(reader).is_none_or(|summary| summary.sources.iter().any(is_changed))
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
