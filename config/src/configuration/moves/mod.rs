//! The `moved` and `removed` blocks of the whole tree, with their addresses taken from the root.

mod order;
mod pattern;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tflive_syntax::{Code, Span};

pub use self::pattern::Pattern;
use super::{Configuration, FolderId, ModuleId, Symbol};
use crate::address::{InstanceKey, ObjectPath};
use crate::finding::Finding;

/// A `moved` block, with addresses from its own module.
#[derive(Clone)]
pub(super) struct Move {
    pub from: ObjectPath,
    pub to: ObjectPath,
    pub span: Span,
}

/// A `removed` block, with an address from its own module.
#[derive(Clone)]
pub(super) struct Removal {
    pub from: ObjectPath,
    pub destroys: bool,
    pub span: Span,
}

/// A `moved` block in one module of the tree.
pub struct PlacedMove {
    pub from: Pattern,
    pub to: Pattern,
    pub folder: FolderId,
    pub span: Span,
    /// The number of calls that lead to its module.
    pub depth: usize,
}

/// Says where the objects of an earlier state or configuration belong now.
#[derive(Default)]
pub struct Moves {
    /// In the order in which they apply.
    moves: Vec<PlacedMove>,
    /// Positions in `moves` of those that each need another to be made first.
    cycles: Vec<Vec<usize>>,
    removals: Vec<(ModuleId, Vec<Symbol>, Removal)>,
}

impl Moves {
    pub(super) fn of(config: &Configuration) -> Arc<Self> {
        let (mut moves, mut removals) = (Vec::new(), Vec::new());
        for (id, folder) in config.modules().filter_map(|(id, module)| Some((id, module.folder()?))) {
            let statements = &config.folders[folder].statements;
            if statements.moves.is_empty() && statements.removals.is_empty() {
                continue;
            }
            let calls: Vec<_> =
                config.tree.path(id).into_iter().map(|call| Symbol::Module(call.into())).collect();
            moves.extend(statements.moves.iter().map(|Move { from, to, span }| {
                let is_whole = *from.key() == InstanceKey::None && *to.key() == InstanceKey::None;
                let [from, to] = [from, to].map(|path| Pattern::new(&calls, path, is_whole));
                PlacedMove { from, to, folder, span: *span, depth: calls.len() }
            }));
            removals.extend(statements.removals.iter().map(|removal| {
                (id, calls.iter().chain(removal.from.symbols()).cloned().collect(), removal.clone())
            }));
        }
        let (moves, cycles) = order::sorted(moves);
        Arc::new(Self { moves, cycles, removals })
    }

    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    pub fn all(&self) -> &[PlacedMove] {
        &self.moves
    }

    /// Moves instances as Terraform does before it plans. One stays where its target is taken.
    pub fn apply<T>(&self, instances: &mut BTreeMap<ObjectPath, T>) {
        for PlacedMove { from, to, depth, .. } in &self.moves {
            let targets = from.matches_in(instances).map(|path| (path.clone(), from.carry(path, to, *depth)));
            let mut free: Vec<_> = targets.collect();
            let taken: BTreeSet<_> = to.matches_in(instances).map(|path| to.object_of(path)).collect();
            free.retain(|(_, target)| !taken.contains(&to.object_of(target)));
            for (path, target) in free {
                let instance = instances.remove(&path).expect("it has just been found");
                instances.insert(target, instance);
            }
        }
    }

    /// Where an instance would have been, if the moves that lead to it were all made.
    pub fn source_of(&self, instance: &ObjectPath) -> ObjectPath {
        self.moves.iter().rfold(instance.clone(), |path, PlacedMove { from, to, depth, .. }| {
            if to.leads_to(&path) { to.carry(&path, from, *depth) } else { path }
        })
    }

    /// Whether a block names the resource, in which case gaining or losing `count` moves nothing by itself.
    pub fn name_resource(&self, instance: &ObjectPath) -> bool {
        self.moves.iter().any(|one| one.from.names_resource(instance) || one.to.names_resource(instance))
    }

    /// Whether a `removed` block keeps an instance from being destroyed. The narrowest counts.
    pub fn forget(&self, instance: &ObjectPath) -> bool {
        let covering =
            self.removals.iter().filter(|(_, path, _)| instance.symbols().take(path.len()).eq(path));
        covering.max_by_key(|(_, path, _)| path.len()).is_some_and(|(.., removal)| !removal.destroys)
    }

    /// The mistakes that take more than one folder to see, and no instances.
    pub(super) fn findings(&self, config: &Configuration) -> Vec<Finding> {
        let place = |position: &usize| config.place(self.moves[*position].folder, self.moves[*position].span);
        let cycles = self.cycles.iter().map(|cycle| {
            let mut places: Vec<_> = cycle.iter().filter_map(place).collect();
            places.sort_by_key(|place| (place.path.clone(), place.range.start));
            let mut places = places.into_iter();
            let finding =
                Finding::error(Code::InvalidMove, "these moves form a cycle, so none can come first");
            let finding = finding.at(places.next());
            places.fold(finding, |finding, place| finding.related(place, "another move of the cycle"))
        });
        let removals = self.removals.iter().filter_map(|(module, _, removal)| {
            let (holder, declared) = config.find(*module, &removal.from)?;
            let summary = format!("`{}` is removed but still declared", removal.from);
            let finding = Finding::error(Code::InvalidRemoval, summary);
            let finding = finding.at(config.place(config.tree.folder(holder)?, declared.header));
            Some(finding.related(config.place(config.tree.folder(*module)?, removal.span)?, "removed here"))
        });
        cycles.chain(removals).collect()
    }
}
