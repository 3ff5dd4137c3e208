//! Functions on collections, types, marks and numbers.

use super::{Builtin, Kind, Param, Returns};

pub(super) static ALL: &[&[Builtin]] = &[&[ABS]];

const ABS: Builtin = Builtin::new(
    "abs",
    "Gives the absolute value of a number.",
    &[Param::number("number").allow_dynamic()],
    Returns::Fixed(Kind::Number),
    |call| Ok(call.number(0)?.abs().into()),
);
