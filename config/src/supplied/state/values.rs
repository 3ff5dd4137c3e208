//! Turns recorded JSON into values: unwraps dynamic types, and applies masks and sensitive paths.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use tflive_engine::{JsonError, Marks, Type, Value, convert, from_json};
use tflive_providers::{BlockSchema, Nesting};
use tflive_syntax::Name;

use crate::files::Unreadable;

pub(super) fn read(json: &RawValue) -> Result<Value, Unreadable> {
    from_json(json.get()).map_err(|error| match error {
        JsonError::Limit(limit) => {
            Unreadable { cause: format!("it is past a limit: {limit}"), is_limit: true, is_unknown: false }
        }
        JsonError::Syntax(_) => format!("it holds a value that cannot be used: {error}").into(),
    })
}

pub(super) fn attributes(json: &RawValue) -> Result<Value, Unreadable> {
    let value = read(json)?;
    if value.entries().is_none() {
        return Err("the attributes of an instance are not an object".to_owned().into());
    }
    Ok(value)
}

/// Replaces each member of a collection, given with its key or position, and keeps the collection's kind.
fn map_members(value: &Value, mut each: impl FnMut(Value, &Value) -> Value) -> Value {
    let ty = value.ty();
    let element = || ty.element().cloned().unwrap_or(Type::Dynamic);
    let mapped = if let Some(items) = value.items() {
        let items = items.iter().enumerate().map(|(position, item)| each(position.into(), item));
        match ty {
            Type::List(_) => Value::list(element(), items),
            Type::Set(_) => Value::set(element(), items),
            _ => Value::tuple(items),
        }
    } else if let Some(entries) = value.entries() {
        let entries =
            entries.iter().map(|(key, member)| (key.clone(), each(Value::String(key.clone()), member)));
        if matches!(ty, Type::Map(_)) { Value::map(element(), entries) } else { Value::object(entries) }
    } else {
        return value.clone();
    };
    mapped.with_marks(value.marks())
}

fn member<'a>(value: &'a Value, key: &Value) -> Option<&'a Value> {
    match key.as_str() {
        Some(name) => value.get(name),
        None => value.items()?.get(usize::try_from(key.as_i64()?).ok()?),
    }
}

/// Removes the `{"value", "type"}` wrappers around the values whose type the schema leaves open.
pub(super) fn unwrapped(attributes: &Value, schema: Option<&BlockSchema>) -> Value {
    map_members(attributes, |name, value| {
        let Some(field) = schema.zip(name.as_str()).and_then(|(schema, name)| schema.field(name)) else {
            return unwrap(value).unwrap_or_else(|| unwrap_evident(value));
        };
        let Some(nested) = field.nested().filter(|nested| nested.block.ty.has_dynamic()) else {
            return unwrap_typed(value, &field.ty());
        };
        match nested.nesting {
            Nesting::Single | Nesting::Group => unwrapped(value, Some(&nested.block)),
            _ => unwrap(value)
                .unwrap_or_else(|| map_members(value, |_, one| unwrapped(one, Some(&nested.block)))),
        }
    })
}

fn unwrap_typed(value: &Value, ty: &Type) -> Value {
    match ty {
        Type::Dynamic => unwrap(value).unwrap_or_else(|| value.clone()),
        _ if !ty.has_dynamic() => value.clone(),
        _ => map_members(value, |key, member| {
            let own = ty.element().or_else(|| ty.attribute(key.as_str()?));
            own.map_or_else(|| member.clone(), |ty| unwrap_typed(member, ty))
        }),
    }
}

/// Without a schema, `{"type": "string", "value": "x"}` deep inside an attribute is more likely a nested
/// block than a wrapper. Only the notation of a compound type leaves no doubt.
fn unwrap_evident(value: &Value) -> Value {
    let evident = value.get("type").and_then(Value::items).and_then(|_| unwrap(value));
    evident.unwrap_or_else(|| map_members(value, |_, member| unwrap_evident(member)))
}

fn unwrap(wrapper: &Value) -> Option<Value> {
    wrapper.entries().filter(|entries| entries.len() == 2)?;
    convert(wrapper.get("value")?, &Type::from_json(&type_notation(wrapper.get("type")?))?).ok()
}

fn type_notation(value: &Value) -> serde_json::Value {
    match (value.items(), value.entries()) {
        (Some(items), _) => items.iter().map(type_notation).collect(),
        (_, Some(entries)) => entries.iter().map(|(name, ty)| (name.as_str(), type_notation(ty))).collect(),
        _ => value.as_str().into(),
    }
}

/// Marks what the paths lead to. A path that leads nowhere marks the last collection on its way, unless
/// it names an attribute or key that is absent.
pub(super) fn marked_at(value: &Value, paths: &[&[Value]]) -> Value {
    if paths.is_empty() {
        return value.clone();
    }
    // Equal numbers may differ in precision, so they are not compared as values.
    let identity = |key: &Value| (key.as_name().cloned(), key.as_i64());
    let mut below: BTreeMap<_, Vec<&[Value]>> = BTreeMap::new();
    for path in paths {
        match path.split_first() {
            Some((key, rest)) if member(value, key).is_some() => {
                below.entry(identity(key)).or_default().push(rest)
            }
            Some((key, _)) if key.as_str().is_some() && value.entries().is_some() => {}
            _ => return value.clone().with_marks(Marks::SENSITIVE),
        }
    }
    map_members(value, |key, member| marked_at(member, below.get(&identity(&key)).map_or(&[], Vec::as_slice)))
}

/// Moves the marks of a whole instance onto its attributes, which are read one by one.
pub(super) fn marks_on_attributes(attributes: Value) -> Value {
    match attributes.marks() {
        marks if marks.is_empty() => attributes,
        marks => map_members(attributes.unmarked(), |_, member| member.clone().with_marks(marks)),
    }
}

/// `mask` has the shape of the attributes, with `true` where they are sensitive.
pub(super) fn with_sensitive(attributes: &Value, mask: &Value) -> Value {
    fn apply(value: &Value, mask: &Value) -> Value {
        match mask.as_bool() {
            Some(true) => value.clone().with_marks(Marks::SENSITIVE),
            Some(false) => value.clone(),
            None => map_members(value, |key, own| {
                member(mask, &key).map_or_else(|| own.clone(), |mask| apply(own, mask))
            }),
        }
    }
    marks_on_attributes(apply(attributes, mask))
}

/// A plan leaves an unknown out of a map and writes it as null in a list, which would pass for known
/// values. An attribute that is unknown as a whole stays absent.
pub(super) fn with_unknown(attributes: &Value, mask: &Value) -> Value {
    let is_unknown = |name: &Name| mask.get(name).unwrap_or(mask).as_bool() == Some(true);
    let known = attributes.entries().unwrap_or_default().iter().filter(|(name, _)| !is_unknown(name));
    Value::object(known.map(|(name, value)| (name.clone(), restore_unknown(value, mask.get(name)))))
}

fn restore_unknown(value: &Value, mask: Option<&Value>) -> Value {
    let Some(mask) = mask.filter(|mask| mask.as_bool() != Some(false)) else { return value.clone() };
    if mask.as_bool() == Some(true) {
        return Value::dynamic().with_marks(value.marks());
    }
    let restored = map_members(value, |key, own| restore_unknown(own, member(mask, &key)));
    let Some((present, masks)) = restored.entries().zip(mask.entries()) else { return restored };
    let absent =
        masks.iter().filter(|(key, mask)| mask.as_bool() == Some(true) && restored.get(key).is_none());
    let entries = present.iter().cloned().chain(absent.map(|(key, _)| (key.clone(), Value::dynamic())));
    Value::object(entries).with_marks(value.marks())
}
