//! The limits on a whole project's work and memory.
//!
//! Each node is charged for its latest execution, so the total of a fresh evaluation does not depend on
//! order or threads, and edits can only leave it higher than that. When it passes the limit, evaluation
//! unwinds. If a fresh one does too, the project is evaluated under a `StepBudget`, which is local to each block.
//!
//! Long cycles end an evaluation in the same way, since salsa's time and memory grow with their square.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::{Fallback, SharedCount};

/// The steps that a project may take. What it keeps in memory counts too, at about ten bytes a step.
pub const MAX_PROJECT_STEPS: usize = 120_000_000;

/// A factory makes whole module instances from each of its data files.
const STEPS_PER_FILE: usize = 150_000;
const MAX_COUNTED_FILES: usize = 2_000;
pub(crate) const STEPS_PER_NODE: usize = 25;
/// For one declaration in one module instance.
pub(crate) const STEPS_PER_UNIT: usize = 60;

/// The dependencies that salsa may copy among the members of cycles. A ring of 1,000 takes half of them.
const MAX_CYCLE_WORK: usize = 2_000_000;

/// A thread adds up all the counters each time its own passes a multiple of two to this power.
const CHECK_BITS: u32 = 16;

/// Why an evaluation was given up.
#[derive(Clone, Copy)]
pub(crate) enum Overrun {
    Steps,
    Cycles,
}

/// Adds up the work of one database, and ends an evaluation that does too much.
#[derive(Default)]
pub(crate) struct Meter {
    steps: SharedCount,
    cycle_work: AtomicUsize,
    files: AtomicUsize,
    pub(super) fallback: Fallback,
    is_enforced: AtomicBool,
    overrun: OnceLock<Overrun>,
}

impl Meter {
    pub fn new(fallback: Fallback) -> Self {
        Self { fallback, ..Self::default() }
    }

    /// After an overrun, the database is of no further use.
    pub fn enforcing<T>(&self, work: impl FnOnce() -> T) -> Result<T, Overrun> {
        self.cycle_work.store(0, Relaxed);
        self.is_enforced.store(true, Relaxed);
        let result = catch_unwind(AssertUnwindSafe(|| {
            let result = work();
            self.foresee(0);
            result
        }));
        self.is_enforced.store(false, Relaxed);
        result.map_err(|panic| self.overrun.get().copied().unwrap_or_else(|| resume_unwind(panic)))
    }

    pub fn charge(&self, steps: usize) {
        let before = self.steps.add(steps as isize);
        if before >> CHECK_BITS != (before + steps as isize) >> CHECK_BITS {
            self.foresee(0);
        }
    }

    /// Raises the limit for one more file that a function has read.
    pub fn allow_for_file(&self) {
        self.files.fetch_add(1, Relaxed);
    }

    pub fn refund(&self, steps: usize) {
        if steps > 0 {
            self.steps.add(-(steps as isize));
        }
    }

    /// Stops now if steps that are sure to be charged would pass the limit.
    pub fn foresee(&self, steps: usize) {
        let limit = MAX_PROJECT_STEPS + STEPS_PER_FILE * self.files.load(Relaxed).min(MAX_COUNTED_FILES);
        if self.steps.total() + steps as isize > limit as isize && self.fallback.step_budget.is_none() {
            self.give_up(Overrun::Steps);
        }
    }

    /// Counts the dependencies that salsa copies to a member of a cycle: all reads from there to where the cycle closes.
    pub fn charge_trail(&self, reads: usize) {
        if !self.fallback.cuts_cycles && self.cycle_work.fetch_add(reads, Relaxed) > MAX_CYCLE_WORK {
            self.give_up(Overrun::Cycles);
        }
    }

    fn give_up(&self, overrun: Overrun) {
        if self.is_enforced.load(Relaxed) {
            self.overrun.get_or_init(|| overrun);
            resume_unwind(Box::new(()));
        }
    }
}

/// What a node was last charged.
#[derive(Debug, Default)]
pub(crate) struct Tally(AtomicU32);

impl Tally {
    pub fn get(&self) -> usize {
        self.0.load(Relaxed) as usize
    }

    pub fn set(&self, steps: usize) {
        self.0.store(steps.try_into().unwrap_or(u32::MAX), Relaxed);
    }
}
