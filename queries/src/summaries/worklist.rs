//! The units waiting to be asked.

use rustc_hash::FxHashSet;

use super::readers::ChangedKeys;
use crate::db::{Db, MAX_PROJECT_STEPS, STEPS_PER_UNIT, Unit};

/// All inputs are set beforehand, so no unit needs asking twice, unless it was first asked only in part.
#[derive(Default)]
pub(super) struct Worklist {
    pub waiting: Vec<Unit>,
    seen: FxHashSet<Unit>,
    /// Those of which nothing but `count` or `for_each` is known to have changed.
    pub partial: FxHashSet<Unit>,
    pub changed_keys: ChangedKeys,
}

impl Worklist {
    pub fn add(&mut self, unit: Unit) {
        if self.seen.insert(unit) || self.partial.remove(&unit) {
            self.waiting.push(unit);
        }
    }

    pub fn add_partial(&mut self, unit: Unit) {
        if self.seen.insert(unit) {
            self.partial.insert(unit);
            self.waiting.push(unit);
        }
    }

    /// Keeps the list itself from outgrowing memory.
    pub fn foresee(&self, db: &dyn Db) {
        if self.waiting.len() > MAX_PROJECT_STEPS / STEPS_PER_UNIT {
            db.tables().meter.foresee(self.waiting.len() * STEPS_PER_UNIT);
        }
    }
}

impl Extend<Unit> for Worklist {
    fn extend<I: IntoIterator<Item = Unit>>(&mut self, units: I) {
        units.into_iter().for_each(|unit| self.add(unit));
    }
}
