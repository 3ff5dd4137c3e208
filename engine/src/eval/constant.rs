//! Expressions with no references and no calls.

use tflive_syntax::{ExprId, Expression, Name};

use crate::{Error, Halt, Host, Step, Value, code, evaluate};

/// The errors are empty if the expression holds text that did not parse, which is reported with its file.
pub fn evaluate_constant(expression: &Expression, id: ExprId) -> Result<Value, Vec<Error>> {
    evaluate(expression, id, &mut Nothing).map_err(|halt| match halt {
        Halt::Errors(errors) => errors,
        Halt::Failed | Halt::Poison => Vec::new(),
    })
}

struct Nothing;

impl Host for Nothing {
    fn reference(&mut self, root: &Name, at: ExprId, _: &[Step]) -> Result<Value, Halt> {
        Err(Error::new(
            code::NOT_CONSTANT,
            at,
            format!("a constant is needed here, so `{root}` cannot be used"),
        )
        .into())
    }

    fn allows_functions(&self) -> bool {
        false
    }
}
