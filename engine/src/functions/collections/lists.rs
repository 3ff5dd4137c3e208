//! Functions that measure, cut and reorder one sequence.

use std::ops::{Bound, Range};

use super::{
    ANY_LIST, Builtin, Call, CallError, Kind, LIST_OR_TUPLE, Outcome, Param, Returns, SEQUENCE, STRINGS,
    expected, has_known_length, ordered, whole_number,
};
use crate::functions::graphemes;
use crate::{Type, Value};

const LIST: Param = Param::any("list").allow_marked();

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "chunklist",
        "Splits a list into lists of a given size.",
        &[Param::new("list", ANY_LIST).allow_marked(), Param::number("size").allow_marked()],
        Returns::WhenUnknown(|args| Ok(Type::list(args[0].ty()))),
        chunklist,
    ),
    Builtin::new(
        "element",
        "Gives the element at an index, wrapping around at both ends.",
        &[LIST, Param::number("index")],
        Returns::WhenUnknown(element_type),
        element,
    )
    .nullable()
    .constant_time(),
    Builtin::new(
        "length",
        "Counts the members of a collection or the characters of a string.",
        &[Param::any("value").allow_unknown().allow_dynamic().allow_marked().allow_open()],
        Returns::Fixed(Kind::Number),
        length,
    )
    .constant_time(),
    Builtin::new(
        "one",
        "Gives the only element of a list or set, or null if it is empty.",
        &[Param::any("list")],
        Returns::WhenUnknown(one_type),
        one,
    )
    .nullable()
    .constant_time(),
    Builtin::new(
        "reverse",
        "Gives the elements of a list in the opposite order.",
        &[LIST],
        Returns::WhenUnknown(reverse_type),
        reverse,
    ),
    Builtin::new(
        "slice",
        "Gives the elements from a start index up to, but without, an end index.",
        &[LIST, Param::number("start"), Param::number("end")],
        Returns::WhenUnknown(slice_type),
        slice,
    ),
    Builtin::new(
        "sort",
        "Sorts strings by their code points.",
        &[Param::new("list", STRINGS).allow_unknown()],
        Returns::Fixed(STRINGS),
        sort,
    ),
];

/// A tuple if `source` is one and otherwise a list, with the marks of `source`.
fn sequence_like(source: &Value, items: impl IntoIterator<Item = Value>) -> Value {
    match source.unmarked() {
        Value::List(own) | Value::Set(own) => Value::list(own.element().clone(), items),
        _ => Value::tuple(items),
    }
    .with_marks(source.marks())
}

fn chunklist(call: &mut Call) -> Outcome {
    let list = call.args[0].unmarked();
    let size = match call.integer(1)? {
        ..0 => return Err(CallError::argument(1, "the size must not be negative")),
        0 => usize::MAX,
        size => size.try_into().unwrap_or(usize::MAX),
    };
    let chunks = call.items(0)?.chunks(size).map(|chunk| sequence_like(list, chunk.iter().cloned()));
    Ok(Value::list(list.ty(), chunks).with_marks(call.args[0].marks() | call.args[1].marks()))
}

fn wrapped<T>(items: &[T], index: i64) -> Outcome<&T> {
    if items.is_empty() {
        return Err(CallError::argument(0, "the list is empty"));
    }
    Ok(&items[index.rem_euclid(items.len() as i64) as usize])
}

fn element_type(args: &[Value]) -> Outcome<Type> {
    match args[0].ty() {
        Type::List(element) => Ok((*element).clone()),
        Type::Tuple(elements) => {
            whole_number(args, 1)?.map_or(Ok(Type::Dynamic), |index| wrapped(&elements, index).cloned())
        }
        _ => Err(expected(LIST_OR_TUPLE, args, 0)),
    }
}

fn element(call: &mut Call) -> Outcome {
    Ok(wrapped(ordered(call.args, 0)?, call.integer(1)?)?.clone().with_marks(call.args[0].marks()))
}

fn length(call: &mut Call) -> Outcome {
    let value = &call.args[0];
    let length = match value.unmarked() {
        Value::String(text) => {
            call.spend(graphemes::work(text))?;
            graphemes::count(text).into()
        }
        _ if value.has_type(&Type::String) => Value::unknown(Type::Number)
            .with_range(Bound::Included(graphemes::count(value.known_prefix()).into()), Bound::Unbounded),
        _ if value.has_type(&Type::Dynamic) => Value::unknown(Type::Number),
        _ if value.has_type(&Type::Number) || value.has_type(&Type::Bool) => {
            return Err(expected("a string or a collection", call.args, 0));
        }
        _ => value.length(),
    };
    Ok(length.with_marks(value.marks()))
}

fn more_than_one(length: usize) -> CallError {
    CallError::argument(0, format!("expected at most one element, found {length}"))
}

fn one_type(args: &[Value]) -> Outcome<Type> {
    match args[0].ty() {
        Type::List(element) | Type::Set(element) => Ok((*element).clone()),
        Type::Tuple(elements) if elements.len() > 1 => Err(more_than_one(elements.len())),
        Type::Tuple(elements) => Ok(elements.first().cloned().unwrap_or(Type::Dynamic)),
        _ => Err(expected(SEQUENCE, args, 0)),
    }
}

fn one(call: &mut Call) -> Outcome {
    match call.items(0)? {
        [only] => Ok(only.clone()),
        [] => one_type(call.args).map(Value::Null),
        items if has_known_length(&call.args[0]) => Err(more_than_one(items.len())),
        _ => one_type(call.args).map(Value::unknown),
    }
}

fn reverse_type(args: &[Value]) -> Outcome<Type> {
    match args[0].ty() {
        Type::List(element) | Type::Set(element) => Ok(Type::List(element)),
        Type::Tuple(elements) => Ok(Type::tuple(elements.iter().rev().cloned())),
        _ => Err(expected(SEQUENCE, args, 0)),
    }
}

fn reverse(call: &mut Call) -> Outcome {
    Ok(sequence_like(&call.args[0], call.items(0)?.iter().rev().cloned()))
}

/// Checks the indexes that are known, and gives the range if both are.
fn slice_range(args: &[Value]) -> Outcome<Option<Range<usize>>> {
    let list = &args[0];
    let sized = list.is_known() || matches!(list.ty(), Type::Tuple(_));
    let length = if sized { list.length_range().1 } else { usize::MAX };
    let position = |index| match whole_number(args, index)?.map(usize::try_from).transpose() {
        Err(_) => Err(CallError::argument(index, "the index must not be negative")),
        Ok(Some(position)) if position > length => {
            Err(CallError::argument(index, format!("index {position} is beyond the length {length}")))
        }
        Ok(position) => Ok(position),
    };
    match position(1)?.zip(position(2)?) {
        Some((start, end)) if start > end => Err(CallError::argument(1, "the start is after the end")),
        bounds => Ok(bounds.map(|(start, end)| start..end)),
    }
}

fn slice_type(args: &[Value]) -> Outcome<Type> {
    match args[0].ty() {
        list @ Type::List(_) => slice_range(args).map(|_| list),
        Type::Tuple(elements) => {
            Ok(slice_range(args)?.map_or(Type::Dynamic, |range| Type::tuple(elements[range].iter().cloned())))
        }
        _ => Err(expected(LIST_OR_TUPLE, args, 0)),
    }
}

fn slice(call: &mut Call) -> Outcome {
    let items = ordered(call.args, 0)?;
    let range = slice_range(call.args)?.unwrap_or_default();
    Ok(sequence_like(&call.args[0], items[range].iter().cloned()))
}

fn sort(call: &mut Call) -> Outcome {
    let list = &call.args[0];
    if list.has_unknown() {
        let (min, max) = list.length_range();
        return Ok(Value::unknown(STRINGS.ty()).with_length(min, max));
    }
    let mut items = call.items(0)?.to_vec();
    if let Some(index) = items.iter().position(Value::is_null) {
        return Err(CallError::argument(0, format!("the element at index {index} is null")));
    }
    items.sort_unstable_by(|a, b| a.as_str().cmp(&b.as_str()));
    Ok(Value::list(Type::String, items))
}
