//! Loading, and doing again only the work that a change calls for.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::check::check;
use super::folder::{BATCH, Delta, Folder};
use super::graph::Rewired;
use super::names::NameIndex;
use super::role::Role;
use super::tree::Tree;
use super::{Changes, Configuration, Context, FolderId, Folders, Foundations, Moves, Symbol};
use crate::files::FileKind;

pub(super) type Deltas = FxHashMap<FolderId, Delta>;

impl Configuration {
    /// `root` is absolute and normalized.
    pub fn load(root: &Path, context: &Context) -> Self {
        let mut folders = Folders::default();
        folders.id(context.subject.map_or(root, |subject| &subject.folder));
        let mut loaded = Self {
            dialect: context.dialect,
            folders,
            tree: Tree::default(),
            analyses: Default::default(),
            ruled_out: Vec::new(),
            moves: Arc::default(),
            foundations: Arc::default(),
            requires_next_release: false,
        };
        loaded.settle(&mut Deltas::default(), true, context);
        loaded
    }

    /// `paths` are files or folders that may have been written, created or removed.
    pub fn update(&mut self, paths: &[PathBuf], context: &Context) -> Changes {
        let mut whole = FxHashSet::default();
        let mut files: BTreeMap<FolderId, Vec<&PathBuf>> = BTreeMap::new();
        for path in paths {
            let from = self.folders.ids.range::<Path, _>((Bound::Included(path.as_path()), Bound::Unbounded));
            whole.extend(from.take_while(|(folder, _)| folder.starts_with(path)).map(|(_, id)| *id));
            for (depth, ancestor) in path.ancestors().skip(1).enumerate() {
                let Some(&id) = self.folders.ids.get(ancestor) else { continue };
                let Some(folder) = self.folders.loaded.get(&id) else { continue };
                // A folder comes and goes with the files in it.
                if folder.failure.is_some() || context.files.kind(ancestor) != Some(FileKind::Folder) {
                    whole.insert(id);
                } else if depth == 0 && Role::of(path, context.dialect).is_some() {
                    files.entry(id).or_default().push(path);
                }
            }
        }
        let mut deltas = Deltas::default();
        for &id in &whole {
            if let Some(folder) = self.folders.loaded.get_mut(&id) {
                folder.rescan(|_| true, context, deltas.entry(id).or_default());
            }
        }
        for (id, mut paths) in files.into_iter().filter(|(id, _)| !whole.contains(id)) {
            paths.sort();
            paths.dedup();
            self.folder_mut(id).reread(&paths, context, deltas.entry(id).or_default());
        }
        let tree_is_stale = self.tree.notice(paths);
        self.report(deltas, tree_is_stale, context)
    }

    /// To be called when what a module's source may use has changed: variables, the workspace or the home folder.
    /// Another dialect or other schemas need a new configuration.
    pub fn resolve_again(&mut self, context: &Context) -> Changes {
        self.report(Deltas::default(), true, context)
    }

    fn folder_mut(&mut self, id: FolderId) -> &mut Folder {
        self.folders.loaded.get_mut(&id).expect("the folder is loaded")
    }

    fn report(&mut self, mut deltas: Deltas, tree_is_stale: bool, context: &Context) -> Changes {
        let mut changes = self.settle(&mut deltas, tree_is_stale, context);
        for (id, mut delta) in deltas {
            changes.requirements.extend((delta.is_new || delta.changes_requirements).then_some(id));
            if delta.is_new {
                delta.symbols.extend(self.declarations(id).map(|declaration| declaration.symbol.clone()));
            }
            changes.declarations.extend(delta.symbols.into_iter().map(|symbol| (id, symbol)));
        }
        changes.declarations.sort_unstable();
        changes.declarations.dedup();
        changes
    }

    /// Brings the tree, the checks and the graph in line with the declarations.
    fn settle(&mut self, deltas: &mut Deltas, tree_is_stale: bool, context: &Context) -> Changes {
        let mut changes = Changes::default();
        let mut graph_is_stale = deltas.values().any(|delta| delta.changes_structure);
        let was_consulted = |(id, delta): (&FolderId, &Delta)| self.tree.has_consulted(*id, &delta.symbols);
        if tree_is_stale || graph_is_stale || deltas.iter().any(was_consulted) {
            changes.modules = self.tree.resolve(&mut self.folders, deltas, context);
            graph_is_stale |= !changes.modules.is_empty();
            self.reshape_calls(deltas);
        }
        let mut rewired = self.check(deltas, context);
        let has_new_folder = deltas.values().any(|delta| delta.is_new);
        graph_is_stale |= has_new_folder || !rewired.is_empty();
        for (id, delta) in &*deltas {
            self.folders.loaded.get_mut(id).into_iter().for_each(|folder| folder.refresh_notices(delta));
        }
        if tree_is_stale
            || !changes.modules.is_empty()
            || deltas.values().any(|delta| delta.changes_requirements)
        {
            self.ruled_out = self.find_ruled_out();
        }
        if !changes.modules.is_empty() || deltas.values().any(|delta| delta.changes_statements) {
            (self.moves, self.foundations) = (Moves::of(self), Foundations::of(self));
            self.requires_next_release =
                self.folders.loaded.values().any(|folder| folder.statements.requires_next_release);
        }
        if graph_is_stale {
            for (id, delta) in &*deltas {
                rewired.entry(*id).or_default().extend(delta.symbols.iter().cloned());
            }
            let keeps_modules = changes.modules.is_empty() && !has_new_folder;
            changes.graph_facts = self.analyse_graph(keeps_modules.then_some(&rewired));
        }
        changes
    }

    /// Marks the module calls that lead to other folders than before, or to one with another interface.
    fn reshape_calls(&mut self, deltas: &mut Deltas) {
        let is_altered = |(id, delta): (&FolderId, &Delta)| delta.changes_interface.then_some(*id);
        let altered: FxHashSet<_> = deltas.iter().filter_map(is_altered).collect();
        let mut children = self.tree.children_by_folder();
        for (id, folder) in &mut self.folders.loaded {
            let old = std::mem::replace(&mut folder.children, children.remove(id).unwrap_or_default());
            for (slot, call) in folder.names.listed(&folder.names.listing().calls) {
                let Symbol::Module(name) = &call.symbol else { continue };
                let new = folder.children.get(name);
                if old.get(name) != new || new.into_iter().flatten().any(|child| altered.contains(child)) {
                    deltas.entry(*id).or_default().reshaped.insert(slot);
                }
            }
        }
    }

    /// Checks what the deltas can affect, and gives the declarations whose links changed in folders that were in use.
    fn check(&mut self, deltas: &mut Deltas, context: &Context) -> Rewired {
        let mut work: Vec<(FolderId, NameIndex)> = Vec::new();
        for (id, delta) in &mut *deltas {
            let Some(folder) = self.folders.loaded.get(id) else { continue };
            let mut slots = std::mem::take(&mut delta.unchecked);
            if !delta.is_new && !delta.reshaped.is_empty() {
                // A new name can only cure a problem, or change what is suggested for it.
                slots.extend(delta.reshaped.iter().chain(folder.verdicts.keys()));
                let entries = (0..).zip(folder.names.entries());
                let affected = entries
                    .filter(|(_, entry)| entry.links.iter().any(|link| delta.reshaped.contains(&link.to)));
                slots.extend(affected.map(|(slot, _): (NameIndex, _)| slot));
            }
            // A name may now stand for another provider, with other schemas.
            if delta.changes_requirements {
                slots.extend(folder.names.declarations().map(|(slot, _)| slot));
            }
            slots.sort_unstable();
            slots.dedup();
            let occurrences =
                slots.iter().filter(|_| !delta.is_new).flat_map(|slot| &folder.names[*slot].occurrences);
            delta
                .files
                .extend(occurrences.filter_map(|it| Some(folder.sources.position(it.header())?.0.clone())));
            work.extend(slots.into_iter().map(|slot| (*id, slot)));
        }
        let run = |&(id, slot): &(FolderId, NameIndex)| check(&self.folders, id, slot, context);
        let verdicts: Vec<_> = work.par_iter().with_min_len(BATCH).map(run).collect();
        let mut rewired = Rewired::default();
        for ((id, slot), verdict) in work.into_iter().zip(verdicts) {
            let folder = self.folder_mut(id);
            if folder.names[slot].links != verdict.links && !deltas[&id].is_new {
                rewired.entry(id).or_default().push(folder.names[slot].symbol.clone());
            }
            folder.names[slot].links = verdict.links;
            match verdict.problems {
                Some(problems) => folder.verdicts.insert(slot, problems),
                None => folder.verdicts.remove(&slot),
            };
        }
        rewired
    }
}
