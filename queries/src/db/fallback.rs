//! The ways of evaluating a project that has overrun the meter.

use super::{MAX_PROJECT_STEPS, STEPS_PER_NODE, STEPS_PER_UNIT};

/// How a project is evaluated that is too much for the usual way. Each of its edits then starts afresh.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Fallback {
    /// Present when the project is past the limit on its total.
    pub step_budget: Option<StepBudget>,
    /// The evaluator finds cycles before salsa does, which it can only on one thread and in a new database.
    pub cuts_cycles: bool,
}

/// The equal share that each argument, local and output of each module gets in a project past the limit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct StepBudget {
    pub instances: usize,
    /// For all of its instances together.
    pub steps: usize,
}

impl StepBudget {
    /// The shares add up to a quarter of the limit, since the first attempt has already used all of it.
    pub fn among(parts: usize) -> Self {
        let steps = MAX_PROJECT_STEPS / 4 / parts.max(1);
        Self { instances: (steps / (STEPS_PER_NODE + STEPS_PER_UNIT)).max(1), steps }
    }
}
