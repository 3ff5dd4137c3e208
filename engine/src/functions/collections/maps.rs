//! Functions that read maps and objects, or build them from lists.

use tflive_syntax::Name;

use super::{
    Builtin, Call, CallError, Kind, LIST_OR_TUPLE, MAP_OR_OBJECT, Outcome, Param, Returns, STRINGS, expected,
    ordered,
};
use crate::limits::CHEAP_STEPS;
use crate::{Dialect, Marks, Type, Value, closest, convert, quote};

const MAP: Param = Param::any("map").allow_marked();
const LISTS_BY_KEY: Kind = Kind::Map(&STRINGS);

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "keys",
        "Lists the keys of a map in sorted order.",
        &[MAP.allow_unknown()],
        Returns::Fixed(Kind::Any),
        keys,
    ),
    Builtin::new(
        "lookup",
        "Gives the value that a map has for a key, or else a default.",
        &[MAP.allow_unknown().allow_open(), Param::string("key").allow_unknown().allow_marked()],
        Returns::Fixed(Kind::Any),
        lookup,
    )
    .variadic(Param::any("default").allow_null().allow_unknown().allow_dynamic().allow_marked().allow_open())
    .nullable()
    .constant_time(),
    Builtin::new(
        "transpose",
        "Turns a map of lists of strings inside out: each string maps to the keys that list it.",
        &[Param::new("map", LISTS_BY_KEY)],
        Returns::Fixed(LISTS_BY_KEY),
        transpose,
    ),
    Builtin::new(
        "values",
        "Lists the values of a map in the order of their keys.",
        &[MAP],
        Returns::WhenUnknown(values_type),
        values,
    ),
    Builtin::new(
        "zipmap",
        "Builds a map from a list of keys and a list of values.",
        &[Param::new("keys", STRINGS).allow_marked(), Param::any("values").allow_marked()],
        Returns::WhenUnknown(zipmap_type),
        zipmap,
    ),
];

/// For a first argument that is neither a map nor an object.
fn not_a_map(args: &[Value]) -> Outcome {
    if args[0].may_be_block() { Ok(Value::unwritten()) } else { Err(expected(MAP_OR_OBJECT, args, 0)) }
}

fn names<'a, T: 'a>(entries: impl IntoIterator<Item = &'a (Name, T)>) -> impl Iterator<Item = Value> {
    entries.into_iter().map(|(name, _)| Value::String(name.clone()))
}

fn keys(call: &mut Call) -> Outcome {
    let keys = match call.args[0].unmarked() {
        Value::Map(entries) => Value::list(Type::String, names(entries)),
        Value::Object(entries) => Value::tuple(names(entries)),
        other => match other.ty() {
            Type::Map(_) => Value::unknown(STRINGS.ty()),
            Type::Object(attributes) => Value::tuple(names(&*attributes)),
            _ => not_a_map(call.args)?,
        },
    };
    Ok(keys.with_marks(call.args[0].marks()))
}

fn values_type(args: &[Value]) -> Outcome<Type> {
    match args[0].ty() {
        Type::Map(element) => Ok(Type::List(element)),
        Type::Object(attributes) => Ok(Type::tuple(attributes.iter().map(|(_, ty)| ty.clone()))),
        _ => Err(expected(MAP_OR_OBJECT, args, 0)),
    }
}

fn values(call: &mut Call) -> Outcome {
    let value = |(_, value): &(Name, Value)| value.clone();
    let values = match call.args[0].unmarked() {
        Value::Map(entries) => Value::list(entries.element().clone(), entries.iter().map(value)),
        Value::Object(entries) => Value::tuple(entries.iter().map(value)),
        _ => not_a_map(call.args)?,
    };
    Ok(values.with_marks(call.args[0].marks()))
}

fn lookup(call: &mut Call) -> Outcome {
    let args = call.args;
    let (map, key, default) = (&args[0], &args[1], args.get(2));
    if args.len() > 3 {
        return Err(CallError::argument(3, "there can be only one default"));
    }
    let marks = map.marks() | key.marks();
    let found = match (map.unmarked(), key.as_str()) {
        (Value::Object(entries), Some(key)) => {
            map.get(key).or(default).cloned().ok_or_else(|| no_such_key(key, entries))?
        }
        (Value::Map(entries), Some(key)) => {
            let default = default.map(|default| as_element(default, entries.element())).transpose()?;
            map.get(key).cloned().or(default).ok_or_else(|| no_such_key(key, entries))?
        }
        (Value::Open(_), Some(key)) => match map.get(key) {
            Some(member) if !member.is_null() => member.clone(),
            unset => Value::unwritten().with_marks(unset.map_or(Marks::NONE, Value::marks)),
        },
        _ => {
            let unknown = Value::unknown(lookup_type(args)?);
            if call.dialect() == Dialect::OpenTofu {
                return Ok(unknown);
            }
            unknown
        }
    };
    Ok(found.with_marks(marks))
}

/// A default must suit a map's elements even when it is not used.
fn as_element(default: &Value, element: &Type) -> Outcome {
    convert(default, element).map_err(|error| CallError::conversion(2, error))
}

fn lookup_type(args: &[Value]) -> Outcome<Type> {
    let default = args.get(2);
    // The type of a known object would be built for nothing, since the key is unknown.
    if matches!(args[0].unmarked(), Value::Object(_) | Value::Open(_)) {
        return Ok(Type::Dynamic);
    }
    let ty = args[0].ty();
    match (&ty, args[1].as_str()) {
        (Type::Map(element), _) => {
            default.map(|default| as_element(default, element)).transpose()?;
            Ok((**element).clone())
        }
        (Type::Object(attributes), Some(key)) => (ty.attribute(key).cloned())
            .or_else(|| default.map(Value::ty))
            .ok_or_else(|| no_such_key(key, &**attributes)),
        (Type::Object(_), None) => Ok(Type::Dynamic),
        _ => not_a_map(args).map(|unknown| unknown.ty()),
    }
}

fn no_such_key<'a, T: 'a>(key: &str, entries: impl IntoIterator<Item = &'a (Name, T)>) -> CallError {
    let near = closest(key, entries.into_iter().map(|(name, _)| name.as_str()));
    let hint = near.map(|near| format!(" (did you mean {}?)", quote(near))).unwrap_or_default();
    CallError::argument(1, format!("there is no key {}{hint}, and no default", quote(key)))
}

fn transpose(call: &mut Call) -> Outcome {
    if call.args[0].has_unknown() {
        return Ok(Value::unknown(LISTS_BY_KEY.ty()));
    }
    call.spend(call.args[0].weight() / CHEAP_STEPS)?;
    let mut pairs = Vec::new();
    for (key, list) in call.entries(0)? {
        let has_null =
            || CallError::argument(0, format!("the list for {} is null or holds null", quote(key)));
        for item in list.items().ok_or_else(has_null)? {
            pairs.push((item.as_name().ok_or_else(has_null)?, key));
        }
    }
    pairs.sort_unstable();
    let lists = pairs.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let keys = group.iter().map(|&(_, key)| Value::String(key.clone()));
        (group[0].0.clone(), Value::list(Type::String, keys))
    });
    Ok(Value::map(STRINGS.ty(), lists))
}

/// Pairs wholly known keys with values or their types.
fn zipped<T: Clone>(keys: &Value, values: &[T]) -> Outcome<Vec<(Name, T)>> {
    let keys = keys.items().unwrap_or_default();
    if keys.len() != values.len() {
        let message = format!("expected one value for each of {} keys, found {}", keys.len(), values.len());
        return Err(CallError::argument(1, message));
    }
    let pair = |(index, (key, value)): (usize, (&Value, &T))| match key.as_name() {
        Some(key) => Ok((key.clone(), value.clone())),
        None => Err(CallError::argument(0, format!("the key at index {index} is null"))),
    };
    keys.iter().zip(values).enumerate().map(pair).collect()
}

fn zipmap_type(args: &[Value]) -> Outcome<Type> {
    match args[1].ty() {
        Type::List(element) => Ok(Type::Map(element)),
        Type::Tuple(_) if args[0].has_unknown() => Ok(Type::Dynamic),
        Type::Tuple(elements) => zipped(&args[0], &elements).map(Type::object),
        _ => Err(expected(LIST_OR_TUPLE, args, 1)),
    }
}

fn zipmap(call: &mut Call) -> Outcome {
    let (keys, values) = (&call.args[0], &call.args[1]);
    if keys.has_unknown() {
        return Ok(Value::unknown(zipmap_type(call.args)?).with_marks(keys.marks() | values.marks()));
    }
    let entries = zipped(keys, ordered(call.args, 1)?)?;
    let map = match values.unmarked() {
        Value::List(items) => Value::map(items.element().clone(), entries),
        _ => Value::object(entries),
    };
    Ok(map.with_marks(keys.deep_marks() | values.marks()))
}
