//! Functions that convert between types.

use super::{ANY_LIST, Builtin, Call, CallError, Kind, Outcome, Param, Returns};
use crate::convert::conversion_work;
use crate::{Dialect, Type, Value, convert};

const VALUE: Param = Param::any("value").allow_null().allow_unknown().allow_dynamic().allow_marked();

const fn conversion(name: &'static str, doc: &'static str, body: fn(&mut Call) -> Outcome) -> Builtin {
    Builtin::new(name, doc, &[VALUE], Returns::Fixed(Kind::Any), body).nullable()
}

pub(super) const ALL: &[Builtin] = &[
    conversion("tobool", "Converts a value to a bool.", |call| converted(call, Type::Bool)),
    conversion("tolist", "Converts a value to a list.", |call| converted(call, ANY_LIST.ty())),
    conversion("tomap", "Converts a value to a map.", |call| converted(call, Type::map(Type::Dynamic))),
    conversion("tonumber", "Converts a value to a number.", |call| converted(call, Type::Number)),
    conversion("toset", "Converts a value to a set.", |call| converted(call, Type::set(Type::Dynamic))),
    conversion("tostring", "Converts a value to a string.", |call| converted(call, Type::String)),
];

/// Functions of Terraform 0.11 whose calls fail with advice. Unlike an undeclared function, `try` catches that.
pub(in crate::functions) static REMOVED: &[Builtin] = &[
    Builtin::new("list", "Removed; write `tolist([...])`.", &[], Returns::Fixed(Kind::Any), |_| {
        Err(CallError::failed("it is no longer part of the language; write `tolist([...])`"))
    })
    .variadic(Param::any("values").allow_null().allow_unknown().allow_dynamic()),
    Builtin::new("map", "Removed; write `tomap({...})`.", &[], Returns::Fixed(Kind::Any), |_| {
        Err(CallError::failed("it is no longer part of the language; write `tomap({...})`"))
    })
    .variadic(Param::any("values").allow_null().allow_unknown().allow_dynamic()),
];

fn converted(call: &mut Call, ty: Type) -> Outcome {
    let value = &call.args[0];
    call.spend(conversion_work(value, &ty))?;
    match convert(value, &ty) {
        Ok(result) if value.is_known() => Ok(result),
        // Nothing that was known of an unknown survives, not even its element type.
        Ok(_) if call.dialect() == Dialect::OpenTofu => Ok(Value::unknown(ty)),
        Ok(_) => Ok(Value::unknown(ty).with_marks(value.marks())),
        Err(_) if matches!(ty, Type::Map(_)) && value.may_be_block() => {
            Ok(Value::unknown(ty).with_marks(value.deep_marks()))
        }
        Err(error) => Err(CallError::conversion(0, error)),
    }
}
