//! Functions on text, encodings and files.

use super::{Builtin, Kind, Param, Returns};
use crate::Value;

pub(super) static ALL: &[&[Builtin]] = &[&[TRIMSPACE]];

const TRIMSPACE: Builtin = Builtin::new(
    "trimspace",
    "Removes the white space at both ends of a string.",
    &[Param::string("string")],
    Returns::Fixed(Kind::String),
    |call| Ok(Value::string(call.string(0)?.trim())),
);
