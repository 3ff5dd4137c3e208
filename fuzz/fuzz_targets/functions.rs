//! Any built-in function, given any arguments, returns a value that prints or an error.
//!
//! The input is the function's name and its arguments, with a NUL between them. An argument is a string,
//! or after `=` a constant expression. So the parsers inside functions get raw text, which `evaluate`
//! could reach only through quotes and escapes.

#![no_main]

use tflive_engine::{Halt, Host, Step, Style, Value, evaluate, evaluate_constant, render};
use tflive_syntax::{ExprId, Name, is_identifier, parse_expression};

/// Far below the real limit, so that the fuzzer spends its time on new inputs.
const MOST_STEPS: usize = 100_000;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut parts = text.split('\0');
    let Some(name) = parts.next().filter(|name| name.split("::").all(is_identifier)) else { return };
    let Some(arguments) = parts.map(argument).collect::<Option<Vec<_>>>() else { return };
    let Ok(call) = parse_expression(&format!("{name}(arguments...)")) else { return };
    let mut host = Caller { arguments: Value::tuple(arguments), steps: 0 };
    if let Ok(value) = evaluate(&call.expression, call.expression.root(), &mut host) {
        assert!(!render(&value, Style::default()).contains('\u{1b}'));
    }
});

fn argument(text: &str) -> Option<Value> {
    let Some(source) = text.strip_prefix('=') else { return Some(Value::string(text)) };
    let expression = parse_expression(source).ok()?.expression;
    evaluate_constant(&expression, expression.root()).ok()
}

struct Caller {
    arguments: Value,
    steps: usize,
}

impl Host for Caller {
    fn reference(&mut self, _: &Name, _: ExprId, _: &[Step]) -> Result<Value, Halt> {
        Ok(self.arguments.clone())
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        self.steps <= MOST_STEPS
    }
}
