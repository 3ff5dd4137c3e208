//! Functions that pick among values or sum up conditions.

use smallvec::SmallVec;

use super::{Builtin, Call, CallError, Kind, LIST_OR_TUPLE, Outcome, Param, Returns, STRINGS, expected};
use crate::{Type, Value, convert, unify};

const CONDITIONS: &[Param] = &[Param::new("list", Kind::List(&Kind::Bool))];
const CANDIDATES: Param = Param::any("values").allow_null().allow_unknown().allow_dynamic();

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "alltrue",
        "Tells whether every element is true.",
        CONDITIONS,
        Returns::Fixed(Kind::Bool),
        alltrue,
    ),
    Builtin::new(
        "anytrue",
        "Tells whether at least one element is true.",
        CONDITIONS,
        Returns::Fixed(Kind::Bool),
        anytrue,
    ),
    Builtin::new(
        "coalesce",
        "Gives the first argument that is neither null nor an empty string.",
        &[],
        Returns::Fixed(Kind::Any),
        coalesce,
    )
    .variadic(CANDIDATES.allow_open()),
    Builtin::new(
        "coalescelist",
        "Gives the first list that is not empty.",
        &[],
        Returns::Fixed(Kind::Any),
        coalescelist,
    )
    .variadic(CANDIDATES)
    .constant_time(),
    Builtin::new(
        "compact",
        "Drops the nulls and empty strings from a list.",
        &[Param::new("list", STRINGS)],
        Returns::Fixed(STRINGS),
        compact,
    ),
];

/// Unlike `anytrue`, it does not look past an unknown.
fn alltrue(call: &mut Call) -> Outcome {
    Ok(match call.items(0)?.iter().find(|item| item.as_bool() != Some(true)) {
        None => true.into(),
        Some(item) if item.is_known() => false.into(),
        Some(_) => Value::unknown(Type::Bool),
    })
}

fn anytrue(call: &mut Call) -> Outcome {
    let found = call.items(0)?.iter().any(|item| item.as_bool() == Some(true));
    Ok(if !found && call.args[0].has_unknown() { Value::unknown(Type::Bool) } else { found.into() })
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("")
}

fn coalesce(call: &mut Call) -> Outcome {
    let args = call.args;
    let nothing = || CallError::failed("there is no argument other than null and empty strings");
    let has_open = args.iter().any(Value::has_open);

    // Usually no type has to be built, since nothing needs converting.
    if let Some(first) = args.iter().find(|argument| !is_blank(argument))
        && first.is_known()
        && (args.iter()).all(|other| {
            std::ptr::eq(other, first) || other.has_type_of(first) || other.has_type(&Type::Dynamic)
        })
    {
        return Ok(first.clone());
    }

    let types: SmallVec<[Type; 4]> = args.iter().map(Value::ty).collect();
    let ty = match unify(&types) {
        Some(ty) => ty,
        None if args.is_empty() => return Err(nothing()),
        None if has_open => return Ok(Value::unwritten()),
        None => return Err(CallError::failed("the arguments have no type in common")),
    };
    for argument in args {
        match convert(argument, &ty) {
            Ok(value) if !value.is_known() => return Ok(Value::unknown(ty)),
            Ok(value) if value.is_null() || (ty == Type::String && is_blank(&value)) => {}

            Ok(value) => return Ok(value),
            Err(_) if has_open => return Ok(Value::unwritten()),
            // Terraform passes over what does not convert.
            Err(_) => {}
        }
    }
    Err(nothing())
}

fn coalescelist(call: &mut Call) -> Outcome {
    let args = call.args;
    let is_list = |argument: &Value| match argument {
        Value::Null(ty) => matches!(ty, Type::List(_) | Type::Tuple(_)),
        _ => matches!(argument, Value::List(_) | Value::Tuple(_)),
    };
    // Nothing after an unknown is checked.
    let known = args.iter().take_while(|argument| argument.is_known()).count();
    if let Some(index) = args[..known].iter().position(|argument| !is_list(argument)) {
        return Err(expected(LIST_OR_TUPLE, args, index));
    }
    match args[..known].iter().find(|list| list.items().is_some_and(|items| !items.is_empty())) {
        Some(list) => Ok(list.clone()),
        None if known < args.len() => Ok(Value::dynamic()),
        None => Err(CallError::failed("there is no argument other than null and empty lists")),
    }
}

fn compact(call: &mut Call) -> Outcome {
    if call.args[0].has_unknown() {
        return Ok(Value::unknown(STRINGS.ty()));
    }
    Ok(Value::list(Type::String, call.items(0)?.iter().filter(|item| !is_blank(item)).cloned()))
}
