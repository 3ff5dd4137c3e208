//! `merge`.

use std::convert::Infallible;

use tflive_syntax::Name;

use super::{Builtin, Call, CallError, MAP_OR_OBJECT, Outcome, Param, Returns, check_weight, expected};
use crate::memo::{LARGE, Task};
use crate::{Entries, Marks, Memo, Type, Value};

pub(super) const ALL: &[Builtin] = &[Builtin::new(
    "merge",
    "Joins maps or objects into one; of equal keys, the last wins.",
    &[],
    Returns::WhenUnknown(merge_type),
    merge,
)
.variadic(Param::any("maps").allow_null().allow_dynamic().allow_marked().allow_open())
.differs_next()];

/// Checks the kinds of the arguments, and tells whether their types decide that of the result.
///
/// Terraform stops checking at the first argument of undecided type, such as a bare `null`.
fn check_kinds(args: &[Value]) -> Outcome<bool> {
    for (index, argument) in args.iter().enumerate() {
        match argument.unmarked() {
            Value::Map(_) | Value::Object(_) => {}
            other => match other.ty() {
                Type::Map(_) | Type::Object(_) => {}
                Type::Dynamic => return Ok(false),
                _ if other.may_be_block() => return Ok(false),
                _ => return Err(expected(MAP_OR_OBJECT, args, index)),
            },
        }
    }
    Ok(true)
}

fn all_of_one_type(args: &[Value]) -> bool {
    args.windows(2).all(|pair| pair[0].has_type_of(&pair[1]))
}

fn merge_type(args: &[Value]) -> Outcome<Type> {
    if !check_kinds(args)? {
        return Ok(Type::Dynamic);
    }
    if all_of_one_type(args) {
        return Ok(args[0].ty());
    }
    let mut attributes = Vec::new();
    for argument in args.iter().filter(|argument| !argument.is_null()) {
        match (argument.ty(), argument.entries()) {
            (Type::Object(more), _) => attributes.extend_from_slice(&more),
            (Type::Map(element), Some(entries)) => {
                attributes.extend(entries.iter().map(|(key, _)| (key.clone(), (*element).clone())));
            }
            _ => return Ok(Type::Dynamic),
        }
        check_weight(attributes.len())?;
    }
    Ok(Type::object(attributes))
}

/// The element type, if all arguments are maps that share it.
fn common_element(args: &[Value]) -> Option<&Type> {
    let element = match args.first()?.unmarked() {
        Value::Map(entries) => entries.element(),
        Value::Null(Type::Map(element)) => element,
        _ => return None,
    };
    all_of_one_type(args).then_some(element)
}

fn merge(call: &mut Call) -> Outcome {
    let args = call.args;
    check_kinds(args)?;
    let given = || args.iter().enumerate().filter(|(_, argument)| !argument.is_null());
    if given().next().is_none()
        && !call.is_next_release(crate::Dialect::Terraform)
        && let Some(Value::Null(Type::Object(attributes))) = args.first().map(Value::unmarked)
        && !attributes.is_empty()
        && all_of_one_type(args)
    {
        return Err(CallError::failed("every argument is null, yet their type requires attributes"));
    }
    let marks = given().fold(Marks::NONE, |marks, (_, argument)| marks | argument.marks());
    let element = common_element(args);

    // Merging with nothing is common, and needs no copy.
    let mut filled = given().map(|(_, argument)| argument.unmarked()).filter(|map| map.length_range().1 > 0);
    if let (Some(only), None) = (filled.next(), filled.next())
        && (element.is_some() || matches!(only, Value::Object(_) | Value::Open(_)))
    {
        return Ok(only.clone().with_marks(marks));
    }

    let length = args.iter().filter_map(Value::entries).map(Entries::len).sum();
    check_weight(length)?;
    if length > LARGE
        && let Some(extended) = call.host.memo().and_then(|memo| over_shared_base(args, element, memo))
    {
        return Ok(extended.with_marks(marks));
    }
    let mut entries: Vec<(Name, Value)> = Vec::with_capacity(length);
    let mut hidden = None;
    for (index, argument) in given() {
        if argument.is_open() {
            hidden = Some(entries.len());
        }
        match argument.entries() {
            Some(more) => entries.extend(more.iter().cloned()),
            None if argument.may_be_block() => return Ok(Value::unwritten().with_marks(marks)),
            None => entries
                .extend(unchecked_entries(argument).ok_or_else(|| expected(MAP_OR_OBJECT, args, index))?),
        }
    }
    let merged = match (hidden, element) {
        // An open object may have any key, and so may override whatever came before it.
        (Some(hidden), _) => {
            for (_, value) in &mut entries[..hidden] {
                *value = Value::unwritten().with_marks(value.deep_marks());
            }
            Value::open(entries)
        }
        (None, element) => Value::mapping(element.cloned(), entries),
    };
    Ok(merged.with_marks(marks))
}

/// Joins the large arguments once for all who pass them, and adds the members of the small ones without a copy.
fn over_shared_base(args: &[Value], element: Option<&Type>, memo: &Memo) -> Option<Value> {
    static BASE: u8 = 0;
    let (mut large, mut added) = (Vec::new(), Vec::<(Name, Value)>::new());
    for argument in args.iter().map(Value::unmarked).filter(|argument| !argument.is_null()) {
        let (Value::Map(entries) | Value::Object(entries)) = argument else { return None };
        let (base, own) = match argument.layers() {
            Some(layers) => layers,
            None if entries.len() >= LARGE => (argument.clone(), &[][..]),
            None => {
                added.extend(entries.iter().cloned());
                continue;
            }
        };
        added.retain(|(key, _)| base.get(key).is_none());
        added.extend_from_slice(own);
        large.push(base);
    }
    let base = match (&large[..], element) {
        ([], _) => return None,
        ([only @ Value::Map(_)], Some(_)) | ([only @ Value::Object(_)], None) => only.clone(),
        _ => {
            let task =
                Task::new(&BASE, <_>::default(), large.iter().cloned().chain([element.is_some().into()]));
            let entries = large.iter().filter_map(Value::entries).flatten().cloned();
            let Ok(joined) =
                memo.once(task, None, || Ok::<_, Infallible>(Value::mapping(element.cloned(), entries)));
            joined
        }
    };
    base.extended(added)
}

/// What Terraform makes of a sequence that escaped the check: it passes if its keys are all strings.
fn unchecked_entries(argument: &Value) -> Option<Vec<(Name, Value)>> {
    match argument.unmarked() {
        Value::Set(items) => items.iter().map(|item| Some((item.as_name()?.clone(), item.clone()))).collect(),
        other => other.items()?.is_empty().then(Vec::new),
    }
}
