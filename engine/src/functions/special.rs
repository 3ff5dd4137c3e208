//! Functions whose arguments the interpreter evaluates in its own way. The bodies finish the job.

use super::{Builtin, CallError, Kind, Param, Returns};
use crate::{Dialect, Type, Value};

const fn expression(name: &'static str) -> Param {
    Param::any(name).allow_null().allow_unknown().allow_dynamic().allow_marked().allow_open()
}

// An expression with an unknown result could still fail later, so neither `try` nor `can` is sure of it.
pub(super) static ALL: &[Builtin] = &[
    Builtin::new(
        "try",
        "Gives the value of the first expression that has no error.",
        &[expression("expression")],
        Returns::Fixed(Kind::Any),
        |call| Ok(if call.args[0].is_wholly_known() { call.args[0].clone() } else { Value::dynamic() }),
    )
    .variadic(expression("fallbacks"))
    .nullable()
    .constant_time(),
    Builtin::new(
        "can",
        "Tells whether an expression has no error.",
        &[expression("expression")],
        Returns::Fixed(Kind::Bool),
        |call| Ok(if call.args[0].is_wholly_known() { true.into() } else { Value::unknown(Type::Bool) }),
    )
    .nullable()
    .constant_time(),
    Builtin::new(
        "convert",
        "Converts a value to a type, written as in a variable.",
        &[expression("value"), expression("type")],
        Returns::Fixed(Kind::Any),
        // The interpreter makes every call itself, but one whose arguments come from `...`.
        |_| Err(CallError::argument(1, "expected a type, found a value")),
    )
    .only(Dialect::Terraform),
    Builtin::new(
        "nameof",
        "Gives the name of the block around it. An extension of tflive.",
        &[expression("self")],
        Returns::Fixed(Kind::String),
        |call| {
            let name = call.host.block_name();
            name.map(Value::string)
                .ok_or_else(|| CallError::failed("it is not inside a resource, data source or module call"))
        },
    ),
];
