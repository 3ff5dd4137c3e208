//! Keeps what a mistake has displaced, so that mending it costs only what differs from before.
//!
//! A half-typed line can take away most of a project. Once it is mended, the store goes back to its last state before
//! the mistake, and takes all edits since as one.

use rustc_hash::FxHashSet;

use super::summarize::{cost, summarize};
use super::{BlockSummaries, SummaryStore};
use crate::db::{Database, Db, Scope, Touched, Unit};

/// How many of the units that a mistake has reached are asked whether it is mended.
const WITNESSES: usize = 8;
/// A mistake that displaces fewer instances than this is not worth remembering.
const LEAST_DISPLACED: usize = 16;

/// What is needed to undo changes to a store.
#[derive(Default)]
pub(super) struct Journal {
    pub units: Vec<Unit>,
    /// How many instances their earlier summaries had.
    pub displaced: usize,
    /// Each with whether it was in the store before.
    pub scopes: Vec<(Scope, bool)>,
    /// The units that came to fail.
    pub failed: Vec<Unit>,
}

impl Journal {
    /// The failed units that were edited, or else the first to fail.
    fn witnesses(&self, touched: &Touched) -> Vec<Unit> {
        let slots: FxHashSet<_> = touched.slots().collect();
        let is_edited = |unit: &Unit| slots.contains(&unit.slot);
        let has_edited = self.failed.iter().any(is_edited);
        self.failed.iter().copied().filter(|unit| !has_edited || is_edited(unit)).take(WITNESSES).collect()
    }
}

/// A store as it was before an edit, and all that has happened since.
pub(super) struct Setback {
    results: BlockSummaries,
    roots: FxHashSet<Scope>,
    pub live: usize,
    dead: usize,
    /// The keys that the mistake has left behind, and that will come into use again.
    pub dormant: usize,
    journal: Journal,
    touched: Touched,
    witnesses: Vec<Unit>,
}

impl SummaryStore {
    /// Runs `update` for an edit, or for all edits since a mistake that this one mends.
    pub(super) fn with_setbacks(
        &mut self,
        db: &Database,
        touched: &Touched,
        update: impl FnOnce(&mut Self, &Touched),
    ) {
        let is_mended = |setback: &mut Setback| !touched.is_empty() && setback.is_mended(db);
        let merged = self.setback.take_if(is_mended).map(|mut setback| {
            setback.touched.absorb(touched);
            setback.touched.cancel_out(db);
            self.undo(db, setback)
        });
        let touched = merged.as_ref().unwrap_or(touched);
        let (results, roots, live, dead) = (self.results.clone(), self.roots.clone(), self.live, self.dead);
        self.journal = Some(Journal::default());
        update(self, touched);
        let journal = self.journal.take().unwrap_or_default();
        match &mut self.setback {
            Some(setback) => {
                setback.touched.absorb(touched);
                setback.journal.units.extend(journal.units);
                setback.journal.scopes.extend(journal.scopes);
            }
            None if !journal.failed.is_empty() && journal.displaced >= LEAST_DISPLACED => {
                let (dormant, touched) = (self.dead.saturating_sub(dead), touched.clone());
                let witnesses = journal.witnesses(&touched);
                self.setback =
                    Some(Setback { results, roots, live, dead, dormant, journal, touched, witnesses });
            }
            None => {}
        }
        // Undoing so much would take longer than evaluating.
        self.setback
            .take_if(|setback| setback.journal.units.len() > 4 * setback.results.len().max(setback.live));
    }

    fn undo(&mut self, db: &dyn Db, setback: Setback) -> Touched {
        let Setback { results, roots, live, dead, journal, touched, .. } = setback;
        let (later, mut seen) = (std::mem::replace(&mut self.results, results.clone()), FxHashSet::default());
        for unit in journal.units.into_iter().filter(|unit| seen.insert(*unit)) {
            let [now, before] = [&later, &results].map(|all| all.get(unit).map(|summary| &**summary));
            db.tables().meter.refund(now.map_or(0, |it| cost(it.instances.len(), it.parts.len())));
            db.tables().meter.charge(before.map_or(0, |it| cost(it.instances.len(), it.parts.len())));
            self.reindex(unit, now, before);
        }
        for (scope, was_present) in journal.scopes.into_iter().rev() {
            self.set_scope(db, scope, was_present);
        }
        (self.roots, self.live, self.dead) = (roots, live, dead);
        touched
    }
}

impl Setback {
    fn is_mended(&self, database: &Database) -> bool {
        let db: &dyn Db = database;
        self.witnesses.iter().all(|unit| {
            summarize(database, *unit, &unit.scope.address(db), None).is_none_or(|summary| {
                db.tables().meter.refund(cost(summary.instances.len(), summary.parts.len()));
                !summary.has_failed()
            })
        })
    }
}
