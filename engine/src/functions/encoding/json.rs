//! `jsonencode` and `jsondecode`.

use std::fmt::Write;

use serde_json::value::RawValue;

use super::STRING;
use crate::functions::{Builtin, Call, CallError, Outcome, Param, Returns};
use crate::json::from_json_within;
use crate::{JsonError, Limit, Type, Value, normalized};

pub(in crate::functions) const ALL: &[Builtin] = &[
    Builtin::new(
        "jsondecode",
        "Reads a value from JSON.",
        &[Param::string("json")],
        Returns::WhenUnknown(type_by_prefix),
        decode,
    )
    .nullable(),
    Builtin::new(
        "jsonencode",
        "Writes a value as JSON.",
        &[Param::any("value").allow_null().allow_unknown().allow_dynamic()],
        STRING,
        |call| match &call.args[0] {
            value if value.is_wholly_known() => encode(value).map(Value::string),
            value => Ok(unknown_encoding(value)),
        },
    ),
];

fn decode(call: &mut Call) -> Outcome {
    let text = call.string(0)?;
    let mut read = |text| from_json_within(text, &mut |steps| call.spend(steps));
    let value = read(text).or_else(|error| before_stray_bracket(text).map_or(Err(error), read));
    let value = value.map_err(|error| match error {
        JsonError::Limit(limit) => limit.into(),
        JsonError::Syntax(_) => CallError::argument(0, error),
    })?;
    if text.contains("\\u") && has_unnormalized_key(text) {
        return Err(CallError::argument(0, "the escapes in a key must spell it in Unicode's normal form C"));
    }
    Ok(value)
}

/// The first JSON value in `text`, and what follows it and any white space.
fn first_value(text: &str) -> Option<(&str, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let value = values.next()?.ok()?.get();
    Some((value, text[values.byte_offset()..].trim_ascii_start()))
}

/// Terraform stops reading at a closing bracket after the value.
fn before_stray_bracket(text: &str) -> Option<&str> {
    first_value(text).filter(|(_, rest)| rest.starts_with([']', '}'])).map(|(value, _)| value)
}

fn has_unnormalized_key(mut text: &str) -> bool {
    while let Some((string, rest)) = text.find('"').and_then(|start| first_value(&text[start..])) {
        if rest.starts_with(':')
            && serde_json::from_str::<String>(string).is_ok_and(|key| normalized(&key) != key)
        {
            return true;
        }
        text = rest;
    }
    false
}

fn type_by_prefix(args: &[Value]) -> Outcome<Type> {
    match args[0].known_prefix().trim_start().chars().next() {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => Err(CallError::argument(0, "no JSON value starts as it does")),
    }
}

/// What is known of the JSON or HCL for a value that is not wholly known.
pub(in crate::functions) fn unknown_encoding(value: &Value) -> Value {
    let opening = match value {
        _ if !value.is_never_null() => "",
        Value::Unknown(unknown) => match unknown.ty() {
            Type::String => "\"",
            Type::List(_) | Type::Set(_) | Type::Tuple(_) => "[",
            Type::Map(_) | Type::Object(_) => "{",
            _ => "",
        },
        _ if value.items().is_some() => "[",
        _ => "{",
    };
    Value::unknown(Type::String).with_prefix(opening)
}

/// The value is wholly known and unmarked.
pub(in crate::functions) fn encode(value: &Value) -> Outcome<String> {
    let mut out = String::with_capacity(value.weight().min(4096) * 16);
    write_value(value, &mut out)?;
    Ok(out)
}

fn write_value(value: &Value, out: &mut String) -> Outcome<()> {
    match value {
        Value::String(text) => write_string(text, out)?,
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) if number.is_infinite() => {
            return Err(CallError::failed("JSON has no infinity"));
        }
        Value::Number(number) => _ = write!(out, "{number}"),
        Value::List(items) | Value::Set(items) | Value::Tuple(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then_some(','));
                write_value(item, out)?;
            }
            out.push(']');
        }
        Value::Map(entries) | Value::Object(entries) => {
            out.push('{');
            for (index, (key, member)) in entries.iter().enumerate() {
                out.extend((index > 0).then_some(','));
                write_string(key, out)?;
                out.push(':');
                write_value(member, out)?;
            }
            out.push('}');
        }
        _ => out.push_str("null"),
    }
    Ok(Limit::check_string_length(out.len())?)
}

/// Also escapes what is special in HTML and JavaScript, as Terraform does.
fn write_string(text: &str, out: &mut String) -> Result<(), Limit> {
    out.push('"');
    let mut written = 0;
    for (at, c) in text.char_indices() {
        if !matches!(c, ..' ' | '"' | '\\' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}') {
            continue;
        }
        out.push_str(&text[written..at]);
        written = at + c.len_utf8();
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            '\x08' => out.push_str("\\b"),
            '\x0c' => out.push_str("\\f"),
            _ => _ = write!(out, "\\u{:04x}", u32::from(c)),
        }
        Limit::check_string_length(out.len())?;
    }
    out.extend([&text[written..], "\""]);
    Ok(())
}
