//! Terraform values, types, built-in functions and the expression interpreter.

mod convert;
mod error;
mod eval;
mod functions;
mod host;
mod json;
pub mod limits;
mod memo;
mod number;
mod render;
#[cfg(test)]
mod tests;
mod text;
mod traverse;
mod types;
mod value;

pub use convert::{Constraint, ConvertError, convert, unify};
pub use error::{Error, Halt};
pub use eval::{evaluate, evaluate_constant, evaluate_key, evaluate_steps};
pub use functions::{
    Builtin, Kind, Param, Scalar, absolute_path, forward_slashes, function, functions, scalars,
};
pub use host::{FileError, FileKind, Host, Step, StepKind};
pub use json::{JsonError, from_json, json_cause};
pub use limits::Limit;
pub use memo::{LARGE, Memo};
pub use number::{Decimal, IBig, Number, NumberError};
pub use render::{Style, render};
pub use text::quote;
pub use tflive_syntax::{Dialect, Release, closest};
pub use traverse::traverse;
pub use types::{Parts, Type};
pub use value::{
    Entries, Items, Marks, Members, Operation, Term, Unknown, Value, find, normalized, with_stack,
};
