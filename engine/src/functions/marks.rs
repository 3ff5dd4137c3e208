//! Functions on sensitive and ephemeral values.

use super::{Builtin, Call, Kind, Outcome, Param, Returns};
use crate::limits::CHEAP_STEPS;
use crate::{Dialect, Marks, Type, Value};

const fn builtin(name: &'static str, doc: &'static str, body: fn(&mut Call) -> Outcome) -> Builtin {
    const ANYTHING: &[Param] =
        &[Param::any("value").allow_null().allow_unknown().allow_dynamic().allow_marked().allow_open()];
    Builtin::new(name, doc, ANYTHING, Returns::Fixed(Kind::Any), body).nullable().constant_time()
}

pub(super) const ALL: &[Builtin] = &[
    builtin("ephemeralasnull", "Replaces the ephemeral parts of a value by null.", ephemeralasnull),
    builtin("issensitive", "Tells whether a value as a whole is sensitive.", issensitive),
    builtin("nonsensitive", "Declares that a value as a whole is no longer sensitive.", |call| {
        let value = &call.args[0];
        Ok(value.unmarked().clone().with_marks(value.marks().without(Marks::SENSITIVE | Marks::CONCEALED)))
    }),
    builtin("sensitive", "Marks a value as sensitive, which hides it in output.", |call| {
        Ok(call.args[0].clone().with_marks(Marks::SENSITIVE))
    }),
];

fn ephemeralasnull(call: &mut Call) -> Outcome {
    let value = &call.args[0];
    if value.deep_marks().contains(Marks::EPHEMERAL) {
        call.spend(value.weight() / CHEAP_STEPS)?;
    }
    if !value.is_known() && call.dialect() == Dialect::OpenTofu {
        return Ok(Value::unknown(value.ty()).with_marks(value.marks().without(Marks::EPHEMERAL)));
    }
    Ok(without_ephemeral(value))
}

fn without_ephemeral(value: &Value) -> Value {
    if value.marks().contains(Marks::EPHEMERAL) {
        // An unknown may yet turn out not to be ephemeral.
        let blank = if value.is_known() { Value::Null(value.ty()) } else { Value::unknown(value.ty()) };
        blank.with_marks(value.marks().without(Marks::EPHEMERAL))
    } else if value.deep_marks().contains(Marks::EPHEMERAL) {
        value.map_members(without_ephemeral)
    } else {
        value.clone()
    }
}

fn issensitive(call: &mut Call) -> Outcome {
    let value = &call.args[0];
    let sensitive = value.marks().contains(Marks::SENSITIVE);
    // An unknown may yet turn out to be sensitive.
    Ok(match call.dialect() {
        _ if value.is_known() => sensitive.into(),
        Dialect::Terraform if sensitive => true.into(),
        Dialect::Terraform => Value::unknown(Type::Bool),
        Dialect::OpenTofu => Value::unknown(Type::Bool).not_null(),
    })
}
