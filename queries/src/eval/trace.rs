//! Evaluates one subexpression where it stands, and keeps the values that it takes.

use tflive_config::{Dynamic, Formula, Nested};
use tflive_engine::{Halt, Marks, Value};
use tflive_syntax::ExprId;

use super::Evaluator;
use super::blocks::{Iteration, elements_of};

/// Once this many values are seen, no further turn of a `dynamic` block is taken.
const ENOUGH_VALUES: usize = 64;

/// Nor after this many turns, which may each have given none.
const ENOUGH_TURNS: usize = 1_000;

impl<'db> Evaluator<'db> {
    /// Evaluates `start` as if the formula stood at `place`, and gives each value of `observed` on the way.
    /// The rest of the part is left alone, so a mistake or a cycle there hides nothing.
    pub(crate) fn trace(
        &mut self,
        place: Option<&Nested<'db>>,
        formula: &Formula,
        start: ExprId,
        observed: ExprId,
    ) -> (Vec<Value>, Result<(), Halt>) {
        self.observed = Some((formula.site, observed, Vec::new()));
        self.part = place.map(|place| &place.part.name);
        self.self_is_created = place.is_some_and(|place| place.region.is_after_creation());
        let dynamics = place.map_or(&[][..], |place| &place.dynamics);
        let outcome = self.in_each_turn(dynamics, &|this| {
            if let Some(turn) = this.iterations.last_mut() {
                turn.defining = place.and_then(|place| place.defines);
            }
            this.subexpression(formula, start).map(drop)
        });
        (self.observed.take().map(|(.., values)| values).unwrap_or_default(), outcome)
    }

    fn in_each_turn(
        &mut self,
        dynamics: &[&'db Dynamic],
        run: &dyn Fn(&mut Self) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        let [dynamic, inner @ ..] = dynamics else { return run(self) };
        let collection = self.formula(&dynamic.for_each)?;
        let marks = collection.marks();
        // With no turns, one with an unknown element still shows whatever does not depend on it.
        let elements =
            elements_of(&collection).filter(|elements| !elements.is_empty() && marks == Marks::NONE);
        let mut outcome = Ok(());
        for element in elements.unwrap_or_else(|| vec![(Value::dynamic(), Value::dynamic())]) {
            let seen = self.observed.as_ref().map_or(0, |(.., values)| values.len());
            if seen >= ENOUGH_VALUES || self.dynamic_blocks >= ENOUGH_TURNS {
                break;
            }
            self.dynamic_blocks += 1;
            let level = self.iterations.len();
            self.iterations.push(Iteration::new(dynamic, element, marks));
            if !inner.is_empty() {
                // A local must not see a deeper turn. If it fails, so will its readers.
                (0..dynamic.locals.len()).for_each(|index| _ = self.force(level, index));
            }
            outcome = outcome.and(self.in_each_turn(inner, run));
            self.iterations.pop();
        }
        outcome
    }
}
