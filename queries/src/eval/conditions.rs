//! Validations, preconditions, postconditions and the assertions of `check` blocks.

use tflive_config::finding::Level;
use tflive_config::{Condition, ConditionKind, Formula};
use tflive_engine::{Halt, Type, Value, convert};
use tflive_syntax::Code;

use super::evaluator::all;
use super::{Evaluator, NodeProblem};

impl Evaluator<'_> {
    /// A tuple of each condition's result.
    pub(super) fn conditions(&mut self, conditions: &[Condition]) -> Result<Value, Halt> {
        all(conditions.iter().map(|condition| self.condition(condition))).map(Value::tuple)
    }

    /// A setting of `lifecycle` that is an expression.
    pub(super) fn switch(&mut self, formula: &Formula) -> Result<Value, Halt> {
        match convert(&self.formula(formula)?, &Type::Bool) {
            Ok(value) if !value.is_null() => Ok(value),
            _ => self.fail(self.problem(formula.site, Code::InvalidCondition, "this must be true or false")),
        }
    }

    fn condition(&mut self, rule: &Condition) -> Result<Value, Halt> {
        self.self_is_created = rule.kind == ConditionKind::Postcondition;
        let values = all([&rule.condition, &rule.message].into_iter().map(|formula| self.formula(formula)))?;
        let [holds, message] = <[Value; 2]>::try_from(values).expect("two formulas give two values");
        let Some(holds) = convert(&holds, &Type::Bool).ok().filter(|holds| !holds.is_null()) else {
            let summary = "a condition must be true or false";
            return self.fail(self.problem(rule.condition.site, Code::InvalidCondition, summary));
        };
        // A check only knows that the block might have an instance, but a variable is always set.
        let is_judged = !self.is_checking() || rule.kind == ConditionKind::Validation;
        if is_judged && holds.as_bool() == Some(false) {
            let problem = self.failure(rule).detail(explanation(&message));
            self.report(problem);
        }
        Ok(holds)
    }

    fn failure(&mut self, rule: &Condition) -> NodeProblem {
        let symbol = self.symbol;
        let at_rule = |code, summary: String| self.problem(rule.condition.site, code, summary);
        match rule.kind {
            ConditionKind::Validation => {
                let summary = format!("the value of `{symbol}` fails its validation");
                NodeProblem::new(Code::FailedValidation, self.assignment_spot(), summary)
                    .related(self.spot(rule.condition.site, None), "this condition does not hold")
            }
            ConditionKind::Precondition => {
                at_rule(Code::FailedPrecondition, format!("a precondition of `{symbol}` fails"))
            }
            ConditionKind::Postcondition => {
                at_rule(Code::FailedPostcondition, format!("a postcondition of `{symbol}` fails"))
            }
            ConditionKind::Assertion => {
                at_rule(Code::FailedCheck, format!("an assertion of `{symbol}` fails")).level(Level::Warning)
            }
        }
    }
}

fn explanation(message: &Value) -> String {
    if message.has_marks() {
        return "Its message is hidden, because it holds a sensitive value.".to_owned();
    }
    let text = convert(message, &Type::String).ok();
    text.as_ref().and_then(Value::as_str).unwrap_or_default().trim().to_owned()
}
