//! Keeps a summary of every unit, and works out which to ask again after an edit.
//!
//! Salsa has no reverse edges: finding what changed by asking for everything would verify every memo.
//! So a reverse index names the readers of each unit, and they are asked only if its values changed.

mod check;
mod collector;
mod instances;
mod readers;
mod results;
mod setback;
pub(crate) mod small_set;
mod summarize;
mod worklist;

use std::collections::hash_map::Entry;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflive_config::{Configuration, FolderId, ModuleId, ModuleSource};

pub use self::instances::{InstanceValues, Instances};
pub(crate) use self::readers::{Dependency, Readers};
pub use self::results::{BlockSummaries, BlockSummary};
use self::setback::{Journal, Setback};
use self::summarize::{Summarized, cost, summarize_all};
use self::worklist::Worklist;
use crate::db::{Database, Db, Loaded, Phase, Scope, ScopeKey, Slot, Touched, Unit};

/// Fewer units than this are asked on one thread.
const PARALLEL_UNITS: usize = 8;
const TASKS_PER_THREAD: usize = 24;
const MAX_UNITS_PER_TASK: usize = 256;

/// The summary of every unit, with the reverse index that names its readers.
#[derive(Default)]
pub(crate) struct SummaryStore {
    pub results: BlockSummaries,
    /// The units with problems or poison.
    pub troubled: FxHashSet<Unit>,
    pub readers: Arc<Readers>,
    scopes: FxHashSet<Scope>,
    scopes_by_folder: FxHashMap<FolderId, FxHashSet<Scope>>,
    /// The scopes that no call makes: the root, and each other folder in the check phase.
    roots: FxHashSet<Scope>,
    /// Rough counts of the instances in use, and of the keys that edits have left behind.
    live: usize,
    dead: usize,
    /// For the units with many instances: what only their `count` or `for_each` depends on.
    key_sources: FxHashMap<Unit, FxHashSet<Dependency>>,
    /// Present during an edit.
    journal: Option<Journal>,
    setback: Option<Setback>,
}

impl SummaryStore {
    pub fn load(db: &Database, sources: Loaded) -> Self {
        let (mut store, mut worklist) = (Self::default(), Worklist::default());
        store.set_roots(db, sources, &mut worklist);
        store.drain(db, worklist);
        store
    }

    pub fn update(&mut self, db: &Database, sources: Loaded, touched: &Touched) {
        self.with_setbacks(db, touched, |store, touched| store.ask_touched(db, sources, touched));
    }

    fn ask_touched(&mut self, db: &Database, sources: Loaded, touched: &Touched) {
        let mut worklist = Worklist::default();
        if touched.modules || touched.environment {
            self.set_roots(db, sources, &mut worklist);
        }
        if touched.environment {
            worklist.extend(self.scopes.iter().flat_map(|scope| units_in(db, *scope)));
        }
        for slot in touched.slots() {
            worklist.extend(self.units_of(db, slot));
            worklist.extend(self.readers_of(Dependency::Text(slot)));
            worklist.foresee(db);
        }
        for (slot, _) in &touched.with_new_interface {
            let units = self
                .units_of(db, *slot)
                .flat_map(|unit| Dependency::all_on(unit, self.results.get(unit).map(Arc::as_ref)));
            worklist.extend(self.readers_of(Dependency::Interface(*slot)));
            worklist.extend(units.flat_map(|unit| self.readers_of(unit)));
        }
        let listings = touched.listings.iter().copied().map(Dependency::FolderInterface);
        let files = touched.files.iter().copied().map(Dependency::File);
        let results = touched.results.iter().copied().map(Dependency::Result);
        listings.chain(files).chain(results).for_each(|input| self.wake(input, &mut worklist));
        let (nodes, live) = (db.tables().nodes.count(), self.live);
        self.drain(db, worklist);
        if db.tables().nodes.count() > nodes {
            self.dead += touched.slots().count();
        } else {
            // An edit that makes no node has replaced none, and any instances that it adds were there before.
            self.dead = self.dead.saturating_sub(self.live.saturating_sub(live));
        }
    }

    /// The root module in the plan phase.
    pub fn root(&self, db: &dyn Db) -> Option<Scope> {
        self.scopes_by_folder
            .get(&Configuration::ROOT_FOLDER)?
            .iter()
            .copied()
            .find(|scope| scope.key(db).phase == Phase::Plan)
    }

    /// Whether a new database would free more memory than it is worth keeping the memos for.
    pub fn is_wasteful(&self) -> bool {
        let (live, dormant) = self.setback.as_ref().map_or((0, 0), |setback| (setback.live, setback.dormant));
        self.dead.saturating_sub(dormant) > self.live.max(live) / 4 + 1000
    }

    fn units_of(&self, db: &dyn Db, slot: Slot) -> impl Iterator<Item = Unit> {
        let scopes = self.scopes_by_folder.get(&slot.folder(db)).into_iter().flatten();
        scopes.map(move |&scope| Unit { scope, slot })
    }

    fn set_roots(&mut self, db: &dyn Db, sources: Loaded, worklist: &mut Worklist) {
        // Any module that uses a folder can stand for it; the choice only has to be repeatable.
        let mut chosen: FxHashMap<FolderId, (Vec<_>, ModuleId, _)> = FxHashMap::default();
        for (id, module) in sources.config.modules() {
            let ModuleSource::Folder { folder, path, .. } = &module.source else { continue };
            let calls = sources.config.calls_to(id);
            if chosen.get(folder).is_none_or(|(first, ..)| calls < *first) {
                chosen.insert(*folder, (calls, id, path.clone()));
            }
        }
        let roots = chosen.into_iter().flat_map(|(folder, (_, module, path))| {
            // The check phase would double the root module's cost, and finds few mistakes that the plan phase misses.
            let phases: &[_] = match module {
                Configuration::ROOT if sources.supplied.validates() => &[Phase::Plan, Phase::Check],
                Configuration::ROOT => &[Phase::Plan],
                _ => &[Phase::Check],
            };
            phases.iter().map(move |&phase| {
                Scope::new(db, ScopeKey { module, folder, path: path.clone(), phase, caller: None })
            })
        });
        let old = std::mem::replace(&mut self.roots, roots.collect());
        let (old, new): (Vec<_>, Vec<_>) = (old.into_iter().collect(), self.roots.iter().copied().collect());
        self.replace_scopes(db, &old, &new, worklist);
    }

    fn drain(&mut self, db: &Database, mut worklist: Worklist) {
        while !worklist.waiting.is_empty() {
            let mut wave = std::mem::take(&mut worklist.waiting);
            wave.retain(|unit| self.scopes.contains(&unit.scope));
            let partial =
                worklist.partial.iter().filter_map(|unit| Some((*unit, self.results.get(*unit)?.clone())));
            let partial: FxHashMap<_, _> = partial.collect();
            // One thread stores what all have summarized, while the others go on evaluating.
            let (shared, finished) = (Mutex::new((&mut *self, &mut worklist)), Mutex::new(Vec::new()));
            let ask = |db: &Database, units: &[Unit]| {
                let mut summaries = summarize_all(db, units, &partial);
                finished.lock().append(&mut summaries);
                if let Some((store, worklist)) = shared.try_lock().as_deref_mut() {
                    std::mem::swap(&mut summaries, &mut finished.lock());
                    store.replace_all(db, summaries, worklist);
                }
            };
            if wave.len() < PARALLEL_UNITS || db.tables().fallback().cuts_cycles {
                ask(db, &wave);
            } else {
                let tasks = tasks_of(&wave).par_bridge();
                tasks.for_each_with(db.clone(), |db, units| ask(db, units));
            }
            self.replace_all(db, finished.into_inner(), &mut worklist);
        }
    }

    fn replace_all(&mut self, db: &dyn Db, summaries: Vec<Summarized>, worklist: &mut Worklist) {
        for (unit, summary) in summaries {
            // Another member of the wave may have removed its module instance.
            if self.scopes.contains(&unit.scope) {
                self.replace(db, unit, summary, worklist);
            }
        }
    }

    fn replace(&mut self, db: &dyn Db, unit: Unit, new: Option<Arc<BlockSummary>>, worklist: &mut Worklist) {
        let old = match &new {
            Some(new) => self.results.insert(new.clone()),
            None if self.results.get(unit).is_none() => return,
            None => self.results.remove(unit),
        };
        let (old, new) = (old.as_deref(), new.as_deref());
        db.tables().meter.refund(old.map_or(0, |old| cost(old.instances.len(), old.parts.len())));
        self.reindex(unit, old, new);
        // If the unit was added or removed, an interface or a call has changed, which has queued its readers already.
        if let Some((old, new)) = old.zip(new) {
            self.wake_readers(db, old, new, worklist);
        }
        if let Some(journal) = &mut self.journal {
            journal.units.push(unit);
            journal.displaced += old.map_or(0, |old| old.instances.len());
            if old.zip(new).is_some_and(|(old, new)| new.is_opaque && new.has_failed() && !old.has_failed()) {
                journal.failed.push(unit);
            }
        }
        let [old, new] = [old, new].map(|summary| summary.map_or(&[][..], |summary| summary.children()));
        self.replace_scopes(db, old, new, worklist);
    }

    fn reindex(&mut self, unit: Unit, old: Option<&BlockSummary>, new: Option<&BlockSummary>) {
        let [old_sources, new_sources] =
            [old, new].map(|summary| summary.map_or(&[][..], |summary| &summary.sources));
        if old_sources != new_sources {
            let index = Arc::get_mut(&mut self.readers).expect("no view outlives its revision");
            for source in old_sources {
                if let Entry::Occupied(mut readers) = index.entry(*source) {
                    readers.get_mut().remove(unit);
                    if readers.get().is_empty() {
                        readers.remove();
                    }
                }
            }
            for source in new_sources {
                index.entry(*source).or_default().insert(unit);
            }
        }
        match new.filter(|summary| summary.key_sources > 0) {
            Some(new) => drop(self.key_sources.insert(
                unit,
                new_sources[new_sources.len() - new.key_sources as usize..].iter().copied().collect(),
            )),
            None if old.is_some_and(|old| old.key_sources > 0) => drop(self.key_sources.remove(&unit)),
            None => {}
        }
        if new.is_some_and(|summary| !summary.troubled().is_empty()) {
            self.troubled.insert(unit);
        } else if old.is_some() {
            self.troubled.remove(&unit);
        }
        let [before, after] = [old, new].map(|summary| summary.map_or(0, |summary| summary.instances.len()));
        self.dead += old.zip(new).map_or(before, |(old, new)| {
            let (old, new) = (&old.instances, &new.instances);
            let is_gone = |at: &usize| {
                !(*at < after && new[*at].key == old[*at].key) && new.position(&old[*at].key).is_none()
            };
            old.unshared(Some(new)).filter(is_gone).count()
        });
        self.live = self.live + after - before;
    }

    /// Returns whether that changed anything.
    fn set_scope(&mut self, db: &dyn Db, scope: Scope, is_present: bool) -> bool {
        if self.scopes.contains(&scope) == is_present {
            return false;
        }
        for set in [&mut self.scopes, self.scopes_by_folder.entry(scope.key(db).folder).or_default()] {
            _ = if is_present { set.insert(scope) } else { set.remove(&scope) };
        }
        if let Some(journal) = &mut self.journal {
            journal.scopes.push((scope, !is_present));
        }
        true
    }

    fn replace_scopes(&mut self, db: &dyn Db, old: &[Scope], new: &[Scope], worklist: &mut Worklist) {
        if old == new {
            return;
        }
        let kept: FxHashSet<_> = new.iter().collect();
        for &scope in old.iter().filter(|scope| !kept.contains(scope)) {
            self.set_scope(db, scope, false);
            for slot in db.slots(scope.key(db).folder) {
                self.replace(db, Unit { scope, slot: *slot }, None, worklist);
            }
        }
        for &scope in new {
            if self.set_scope(db, scope, true) {
                // A new module instance's blocks skip the `seen` set to save memory. Evaluating one twice is harmless.
                worklist.waiting.extend(units_in(db, scope));
                worklist.foresee(db);
            }
        }
    }
}

/// Splits units into tasks, alternating between module instances, since threads in the same instance wait for each
/// other's nodes. Each instance keeps its order, or a thread that began halfway along a chain would recurse to its start.
fn tasks_of(wave: &[Unit]) -> impl Iterator<Item = &[Unit]> {
    let length = wave.len() / (TASKS_PER_THREAD * rayon::current_num_threads());
    let tasks: Vec<_> = wave.chunks(length.clamp(1, MAX_UNITS_PER_TASK)).collect();
    let by_scope = tasks.chunk_by(|a, b| a[0].scope == b[0].scope);
    let mut turns: Vec<_> = by_scope.flat_map(|tasks| tasks.iter().copied().enumerate()).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().map(|(_, task)| task)
}

fn units_in(db: &dyn Db, scope: Scope) -> impl Iterator<Item = Unit> {
    db.slots(scope.key(db).folder).iter().map(move |&slot| Unit { scope, slot })
}
