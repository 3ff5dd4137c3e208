//! Expressions with no references and no calls.

use std::cell::LazyCell;

use tflive_syntax::{Code, ExprId, Expression, Name};

use crate::limits::{BYTES_PER_WEIGHT, CONSTANT_STEPS_PER_PART};
use crate::{Error, Halt, Host, Limit, Step, Value, evaluate};

/// The errors are empty if the expression holds text that did not parse, which is reported with its file.
pub fn evaluate_constant(expression: &Expression, id: ExprId) -> Result<Value, Vec<Error>> {
    let allowance = LazyCell::new(|| {
        let parts =
            expression.nodes().map(|(_, node)| 1 + node.as_str().map_or(0, str::len) / BYTES_PER_WEIGHT);
        parts.sum::<usize>() * CONSTANT_STEPS_PER_PART
    });
    let mut host =
        Nothing { spent: 0, allows: |steps| steps <= CONSTANT_STEPS_PER_PART || steps <= *allowance };
    match evaluate(expression, id, &mut host) {
        _ if !(host.allows)(host.spent) => Err(vec![Limit::ConstantWork.error_at(id)]),
        Ok(value) => Ok(value),
        Err(Halt::Errors(errors)) => Err(errors),
        Err(Halt::Failed | Halt::Poison) => Err(Vec::new()),
    }
}

struct Nothing<F> {
    spent: usize,
    allows: F,
}

impl<F: Fn(usize) -> bool> Host for Nothing<F> {
    fn reference(&mut self, root: &Name, at: ExprId, _: &[Step]) -> Result<Value, Halt> {
        let summary = format!("a constant is needed here, so `{root}` cannot be used");
        Err(Error::new(Code::NotConstant, at, summary).into())
    }

    fn allows_functions(&self) -> bool {
        false
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.spent += steps;
        (self.allows)(self.spent)
    }
}
