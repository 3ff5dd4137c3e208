//! What one node costs, and what it may cost.

use tflive_config::address::InstanceKey;
use tflive_engine::Halt;
use tflive_engine::limits::MAX_WORK;
use tflive_syntax::Code;

use super::expansion::length_of;
use super::{Evaluator, Found, NodeProblem, value};
use crate::db::{Kind, MAX_PROJECT_STEPS, STEPS_PER_NODE};

/// A step of the engine builds at most this many parts of a value. Any more are shared with other nodes.
const PARTS_BUILT_PER_STEP: usize = 4;
const STEPS_PER_PART_BUILT: usize = 4;
/// Even a shared part has to be compared and printed.
const SHARED_PARTS_PER_STEP: usize = 8;
/// Under a step budget, every node may still take this many steps.
const LEAST_ALLOWANCE: usize = 50;
/// A node tells the meter of its steps at its end, and whenever this many have gathered.
const STEPS_PER_READING: usize = 4096;

impl Evaluator<'_> {
    /// Returns whether the node may go on.
    pub(super) fn charge(&mut self, steps: usize) -> bool {
        self.spent += steps;
        if self.spent - self.metered >= STEPS_PER_READING {
            self.db.tables().meter.charge(self.spent - std::mem::replace(&mut self.metered, self.spent));
        }
        self.spent <= self.step_budget().unwrap_or(MAX_WORK)
    }

    /// Charges for the node itself and its result. Returns all that it has been charged.
    pub(super) fn settle(&mut self, kind: Kind, found: &mut Result<Found, Halt>) -> usize {
        let weight = match (&found, kind) {
            (Ok(found), Kind::Part(_) | Kind::Written(_) | Kind::Variable) => found.value.weight(),
            _ => 0,
        };
        let built = weight.min(self.spent * PARTS_BUILT_PER_STEP);
        self.charge(built * STEPS_PER_PART_BUILT + weight / SHARED_PARTS_PER_STEP);
        if self.step_budget().is_some_and(|steps| self.spent > steps) {
            if !matches!(found, Err(Halt::Poison)) {
                *found = Err(Halt::Failed);
            }
            self.notes.problems.retain(|problem| problem.code != Code::Limit);
            self.report(self.past_its_share("work"));
        }
        let fixed = STEPS_PER_NODE * (1 + self.notes.problems.len()) + self.reads.count();
        self.db.tables().meter.charge(self.spent - self.metered + fixed);
        if matches!(found, Err(Halt::Poison)) {
            self.notes.trail += self.reads.count();
            self.db.tables().meter.charge_trail(self.notes.trail);
        }
        self.spent + fixed
    }

    pub(super) fn past_its_share(&self, of: &str) -> NodeProblem {
        let summary = format!("the project exceeds the total limit of {MAX_PROJECT_STEPS} steps");
        let detail = format!("`{}` has more than an equal share of {of}, so it is left out.", self.symbol);
        NodeProblem::new(Code::Limit, self.spot(<_>::default(), None), summary).detail(detail)
    }

    /// The steps that this node may take, in a project past the limit.
    fn step_budget(&self) -> Option<usize> {
        let (db, step_budget) = (self.db, self.db.tables().fallback().step_budget?);
        let instances = std::iter::successors(Some(self.instance), |call| call.scope.key(db).caller.as_ref());
        // An instance has a key only once its block's instances are known, so this closes no cycle.
        let lengths = instances
            .filter(|instance| matches!(instance.key, InstanceKey::Index(_) | InstanceKey::Key(_)))
            .filter_map(|instance| value(db, instance.unit().shared().node(db, Kind::Expansion)).value())
            .map(length_of);
        Some((step_budget.steps / lengths.fold(1, usize::saturating_mul).max(1)).max(LEAST_ALLOWANCE))
    }
}
