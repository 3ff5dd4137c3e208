//! Says which earlier instance is which later one, following `moved` blocks as Terraform does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tflive_config::address::{InstanceKey, ObjectPath};
use tflive_config::{Moves, PartName, Symbol};
use tflive_queries::{BlockSummary, InstanceValues, Secrets};

use super::pairs::{Pairs, aligned};
use crate::Snapshot;

/// One instance of a declaration in one revision.
#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    pub summary: &'a Arc<BlockSummary>,
    pub index: usize,
    pub secrets: &'a Secrets,
}

impl<'a> Object<'a> {
    pub fn all_of(summary: &'a Arc<BlockSummary>, secrets: &'a Secrets) -> impl Iterator<Item = Self> {
        (0..summary.instances.len()).map(move |index| Self { summary, index, secrets })
    }

    pub fn instance(self) -> &'a InstanceValues {
        &self.summary.instances[self.index]
    }

    pub fn address(self) -> String {
        self.summary.address(self.instance())
    }

    pub fn path(self) -> ObjectPath {
        ObjectPath::of(&self.summary.module, &self.summary.symbol, &self.instance().key)
    }

    /// Whether the edit has not visited this instance, and it reads no result.
    fn is_untouched(self, later: Self, reads_new_result: bool) -> bool {
        let (own, other) = (self.instance(), later.instance());
        Arc::ptr_eq(&own.values, &other.values)
            && !later.is_placeholder()
            && !later.summary.has_triggers()
            && (!reads_new_result || own.values.iter().flatten().all(|value| value.is_wholly_known()))
    }

    pub fn is_placeholder(self) -> bool {
        self.summary.is_placeholder(self.instance())
    }
}

/// An earlier instance with the later one that it becomes. It has at least one of them.
pub(super) struct Match<'a> {
    pub old: Option<Object<'a>>,
    pub new: Option<Object<'a>>,
    /// The addresses that it moves from and to.
    pub movement: Option<Box<[ObjectPath; 2]>>,
    pub obstacle: Option<Obstacle>,
}

/// Why the two sides of a match cannot be compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    /// Its block has a placeholder on one side and instances on the other. The match stands for them all.
    UnknownInstances,
    /// The side that it lacks is inside a module that is not installed.
    UninstalledModule,
}

impl<'a> Match<'a> {
    fn new(old: Option<Object<'a>>, new: Option<Object<'a>>, from: ObjectPath, to: ObjectPath) -> Self {
        Self { old, new, movement: (from != to).then(|| Box::new([from, to])), obstacle: None }
    }

    /// The later side if it has one.
    pub fn latest(&self) -> Object<'a> {
        self.new.or(self.old).expect("a match has a side")
    }

    /// Where it ends up.
    pub fn path(&self) -> ObjectPath {
        self.movement.as_ref().map_or_else(|| self.latest().path(), |movement| movement[1].clone())
    }

    pub fn address(&self) -> String {
        self.movement.as_ref().map_or_else(|| self.latest().address(), |movement| movement[1].to_string())
    }
}

type Objects<'a> = BTreeMap<ObjectPath, Object<'a>>;

/// Module by module.
pub(super) fn matches<'a>(pairs: &'a Pairs, earlier: &'a Snapshot, later: &'a Snapshot) -> Vec<Match<'a>> {
    let (mut matches, mut gone, mut come) = (Vec::new(), Objects::new(), Objects::new());
    for pair in pairs.values() {
        let both = pair.old.as_ref().zip(pair.new.as_ref());
        let is_same_call = both.is_some_and(|(old, new)| is_same_call(old, new));
        let may_skip =
            !pair.reads_new_result && both.is_some_and(|(_, new)| new.is_real() && !new.has_triggers());
        let [old, new] = [(&pair.old, &pair.new, &pair.old_secrets), (&pair.new, &pair.old, &later.secrets)]
            .map(|(summary, other, secrets)| {
                summary.iter().filter(|summary| is_compared(summary)).flat_map(move |summary| {
                    let shared = other.as_ref().filter(|_| may_skip).map(|other| &other.instances);
                    let object =
                        move |index| (&summary.instances[index].key, Object { summary, index, secrets });
                    summary.instances.unshared(shared).map(object)
                })
            });
        for (_, old, new) in aligned(old, new) {
            match (old, new) {
                (Some(old), None) => drop(gone.insert(old.path(), old)),
                (None, Some(new)) => drop(come.insert(new.path(), new)),
                (Some(old), Some(new)) if is_same_call || old.is_untouched(new, pair.reads_new_result) => {}
                _ => matches.push(Match { old, new, movement: None, obstacle: None }),
            }
        }
    }
    if gone.is_empty() && come.is_empty() {
        return matches;
    }

    let moves = &*later.moves;
    let gone = moved_by_count(moved(gone, &come, earlier, moves), pairs, moves);
    let hidden = Hidden::find(&gone, &come, [earlier, later], pairs, moves);
    let mut reported = BTreeSet::new();
    for (path, old, new) in aligned(gone.iter(), come.iter()) {
        let (old, new) = (old.copied(), new.copied());
        let found = Match::new(old, new, old.map_or(path.clone(), Object::path), path.clone());
        matches.extend(hidden.judge(found, path, [&gone, &come], &mut reported));
    }
    matches.sort_by_cached_key(|found| {
        let summary = found.latest().summary;
        (&summary.module, &summary.symbol, &found.latest().instance().key)
    });
    matches
}

/// Whether two module calls differ at most in their arguments, which show inside the module.
fn is_same_call(old: &BlockSummary, new: &BlockSummary) -> bool {
    let is_plain = |call: &BlockSummary| {
        call.package.is_some()
            && !call.is_uninstalled
            && call.is_real()
            && !call.parts.contains(&PartName::Providers)
    };
    is_plain(old) && is_plain(new) && (&old.package, &old.outline) == (&new.package, &new.outline)
}

/// A child module's variables and outputs only pass values on. But nothing can read the outputs of a placeholder.
fn is_compared(summary: &BlockSummary) -> bool {
    match summary.symbol {
        Symbol::Variable(_) => summary.module.is_root(),
        Symbol::Output(_) => {
            summary.module.is_root() || summary.instances.iter().any(|it| summary.is_placeholder(it))
        }
        Symbol::Local(_) | Symbol::Resource { .. } | Symbol::Module(_) | Symbol::Provider(_) => true,
        Symbol::Check(_) | Symbol::Unnamed(..) => false,
    }
}

/// The instances that have no counterpart, at the addresses that `moved` blocks give them.
fn moved<'a>(gone: Objects<'a>, come: &Objects, earlier: &Snapshot, moves: &Moves) -> Objects<'a> {
    if moves.is_empty() || gone.is_empty() {
        return gone;
    }
    // The instances that stay may occupy a target.
    let staying = earlier.results.iter().filter(|summary| summary.symbol.is_managed());
    let staying =
        staying.flat_map(|summary| Object::all_of(summary, &earlier.secrets)).map(|it| (it.path(), None));
    let mut all: BTreeMap<_, _> =
        staying.chain(gone.into_iter().map(|(path, it)| (path, Some(it)))).collect();
    moves.apply(&mut all);
    let placed = all.into_iter().filter_map(|(path, object)| {
        let object = object?;
        // A block that names one key does not move all that a placeholder stands for.
        let is_narrowed = object.instance().key == InstanceKey::Placeholder && !come.contains_key(&path);
        Some((if is_narrowed { path.with_key(InstanceKey::Placeholder) } else { path }, object))
    });
    placed.collect()
}

/// Adding `count` moves the only instance to `[0]`, and dropping it moves that back.
fn moved_by_count<'a>(mut gone: Objects<'a>, pairs: &Pairs, moves: &Moves) -> Objects<'a> {
    let resources = pairs.values().filter_map(|pair| pair.new.as_ref());
    for block in resources.filter(|block| matches!(block.symbol, Symbol::Resource { .. })) {
        let (from, to) = match block.repeats_by {
            _ if gone.is_empty() => break,
            Some(PartName::Count) => (InstanceKey::None, InstanceKey::Index(0)),
            Some(PartName::ForEach) => continue,
            _ => (InstanceKey::Index(0), InstanceKey::None),
        };
        let [from, to] = [from, to].map(|key| ObjectPath::of(&block.module, &block.symbol, &key));
        if gone.contains_key(&from) && !gone.contains_key(&to) && !moves.name_resource(&from) {
            let object = gone.remove(&from);
            gone.extend(object.map(|object| (to, object)));
        }
    }
    gone
}

/// The places whose instances are known on one side only.
struct Hidden<'a> {
    moves: &'a Moves,
    /// The blocks that have a placeholder on one side and instances on the other.
    blocks: BTreeSet<ObjectPath>,
    /// The instances of modules that are not installed, on each side.
    uninstalled: [BTreeSet<ObjectPath>; 2],
    /// Where the earlier ones have moved to.
    moved_uninstalled: BTreeSet<ObjectPath>,
}

fn block_of(path: &ObjectPath) -> ObjectPath {
    path.clone().with_key(InstanceKey::None)
}

/// The module instances around an object, outermost first.
fn callers(path: &ObjectPath) -> impl Iterator<Item = ObjectPath> {
    (1..path.0.len()).map(|length| ObjectPath(path.0[..length].to_vec()))
}

impl<'a> Hidden<'a> {
    fn find(
        gone: &Objects,
        come: &Objects,
        snapshots: [&Snapshot; 2],
        pairs: &Pairs,
        moves: &'a Moves,
    ) -> Self {
        let [old, new] = [gone, come].map(|objects| {
            BTreeMap::from_iter(
                objects.keys().map(|path| (block_of(path), *path.key() == InstanceKey::Placeholder)),
            )
        });
        let blocks = old.into_iter().filter(|(block, was)| new.get(block).is_some_and(|is| is != was));
        let uninstalled = [0, 1].map(|side| {
            // With no move, an instance can only come or go in a module whose call has changed.
            let all = (!moves.is_empty()).then(|| snapshots[side].results.iter()).into_iter().flatten();
            let changed = pairs.values().filter_map(|pair| [&pair.old, &pair.new][side].as_ref());
            let calls = all.chain(changed).filter(|summary| summary.is_uninstalled);
            calls.flat_map(|call| Object::all_of(call, &snapshots[side].secrets)).map(Object::path).collect()
        });
        let moved = gone.iter().filter(|(_, object)| object.summary.is_uninstalled);
        Self {
            moves,
            blocks: blocks.map(|(block, _)| block).collect(),
            uninstalled,
            moved_uninstalled: moved.map(|(path, _)| path.clone()).collect(),
        }
    }

    fn is_uninstalled(&self, side: usize, path: &ObjectPath) -> bool {
        callers(path).any(|call| self.uninstalled[side].contains(&call))
    }

    /// Drops or marks a match whose missing side may well exist.
    fn judge<'b>(
        &self,
        found: Match<'b>,
        path: &ObjectPath,
        sides: [&Objects<'b>; 2],
        reported: &mut BTreeSet<ObjectPath>,
    ) -> Option<Match<'b>> {
        if callers(path).any(|call| self.blocks.contains(&block_of(&call))) {
            return None;
        }
        let block = block_of(path);
        if self.blocks.contains(&block) {
            let [old, new] = sides.map(|objects| objects.range(&block..).next().map(|(_, object)| *object));
            let whole = Match::new(old, new, block_of(&old?.path()), block.clone());
            return reported
                .insert(block)
                .then_some(Match { obstacle: Some(Obstacle::UnknownInstances), ..whole });
        }
        let unseen = |found: Match<'b>| {
            let is_told = found.movement.is_some() && found.latest().summary.symbol.is_managed();
            is_told.then_some(Match { obstacle: Some(Obstacle::UninstalledModule), ..found })
        };
        match (found.old, found.new) {
            (Some(_), None) if self.is_uninstalled(1, path) => unseen(found),
            (None, Some(_)) if callers(path).any(|call| self.moved_uninstalled.contains(&call)) => None,
            (None, Some(_)) if self.is_uninstalled(0, path) => None,
            (None, new @ Some(_)) => match self.moves.source_of(path) {
                source if self.is_uninstalled(0, &source) => {
                    unseen(Match::new(None, new, source, path.clone()))
                }
                _ => Some(found),
            },
            _ => Some(found),
        }
    }
}
