//! `yamldecode` and `yamlencode`.

mod emit;
mod read;
mod scalar;
mod scalars;

pub use self::scalars::{Scalar, scalars};

use super::{ANY, STRING};
use crate::functions::{Builtin, Param};
use crate::limits::MAX_STRING_BYTES;
use crate::{Limit, Type, Value};

pub(in crate::functions) const ALL: &[Builtin] = &[
    Builtin::new(
        "yamldecode",
        "Reads a value from one YAML document.",
        &[Param::string("yaml")],
        ANY,
        read::document,
    )
    .nullable()
    .differs_next(),
    Builtin::new(
        "yamlencode",
        "Writes a value as YAML.",
        &[Param::any("value").allow_null().allow_dynamic()],
        STRING,
        |call| {
            if !call.args[0].is_wholly_known() {
                return Ok(Value::unknown(Type::String));
            }
            Ok(Value::string(emit::document(&call.args[0], MAX_STRING_BYTES).ok_or(Limit::StringLength)?))
        },
    )
    .nullable(),
];
