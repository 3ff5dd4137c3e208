//! The limit on a whole project's work and memory.
//!
//! Each node is charged for its latest execution, so the total of a fresh evaluation does not depend on
//! order or threads, and edits can only leave it higher than that. When it passes the limit, evaluation
//! unwinds. If a fresh one does too, the project is evaluated under a `Ration`, which is local to each block.

use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU32};

/// The steps that a project may take. What it keeps in memory counts too, at about ten bytes a step.
pub const MAX_PROJECT_STEPS: usize = 120_000_000;

pub(crate) const STEPS_PER_NODE: usize = 25;
/// For one declaration in one module instance.
pub(crate) const STEPS_PER_UNIT: usize = 60;

/// A thread adds up all the counters each time its own passes a multiple of two to this power.
const CHECK_BITS: u32 = 16;

#[derive(Default)]
pub(crate) struct Meter {
    /// One for each thread, each on a cache line of its own.
    counters: [Counter; 8],
    is_enforced: AtomicBool,
    has_run_out: AtomicBool,
}

#[derive(Default)]
#[repr(align(64))]
struct Counter(AtomicIsize);

impl Meter {
    /// Gives nothing if the project passes the limit, and the database is then of no further use.
    pub fn enforcing<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.is_enforced.store(true, Relaxed);
        let result = catch_unwind(AssertUnwindSafe(|| {
            let result = work();
            self.foresee(0);
            result
        }));
        self.is_enforced.store(false, Relaxed);
        match result {
            Ok(result) => Some(result),
            Err(_) if self.has_run_out.load(Relaxed) => None,
            Err(panic) => resume_unwind(panic),
        }
    }

    pub fn charge(&self, steps: usize) {
        let before = self.counter().fetch_add(steps as isize, Relaxed);
        if before >> CHECK_BITS != (before + steps as isize) >> CHECK_BITS {
            self.foresee(0);
        }
    }

    pub fn refund(&self, steps: usize) {
        self.counter().fetch_sub(steps as isize, Relaxed);
    }

    /// Stops now if steps that are sure to be charged would pass the limit.
    pub fn foresee(&self, steps: usize) {
        let total: isize = self.counters.iter().map(|counter| counter.0.load(Relaxed)).sum();
        if total + steps as isize > MAX_PROJECT_STEPS as isize && self.is_enforced.load(Relaxed) {
            self.has_run_out.store(true, Relaxed);
            resume_unwind(Box::new(()));
        }
    }

    fn counter(&self) -> &AtomicIsize {
        &self.counters[rayon::current_thread_index().unwrap_or(0) % self.counters.len()].0
    }
}

/// What a node was last charged. It is no part of the node's identity, so all are equal.
#[derive(Debug, Default)]
pub(crate) struct Tally(AtomicU32);

impl Tally {
    pub fn replace(&self, steps: usize) -> usize {
        self.0.swap(steps.try_into().unwrap_or(u32::MAX), Relaxed) as usize
    }
}

impl Clone for Tally {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

impl PartialEq for Tally {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Tally {}

impl Hash for Tally {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// The equal share that each argument, local and output of each module gets in a project past the limit.
#[derive(Clone, Copy)]
pub(crate) struct Ration {
    pub instances: usize,
    /// For all of its instances together.
    pub steps: usize,
}

impl Ration {
    /// The shares add up to well under the limit, since the time for finding it passed is spent already.
    pub fn among(parts: usize) -> Self {
        let steps = MAX_PROJECT_STEPS / 4 / parts.max(1);
        Self { instances: (steps / (STEPS_PER_NODE + STEPS_PER_UNIT)).max(1), steps }
    }
}
