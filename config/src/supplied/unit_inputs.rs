//! What a Terragrunt unit passes to Terraform, and how an input becomes the value of a variable.

use std::path::PathBuf;

use tflive_engine::{Marks, Type, Value};
use tflive_syntax::Name;

use super::Assignment;
use crate::finding::Place;

/// The file that makes a folder a Terragrunt unit.
pub const UNIT_FILE: &str = "terragrunt.hcl";

/// The sources of variables that a unit adds, lowest first.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct UnitInputs {
    /// The unit's own folder.
    pub folder: PathBuf,
    /// Present if the inputs are unknown as a whole.
    pub unknown_rest: Option<Value>,
    /// None is null.
    pub inputs: Vec<(Name, Value, Place)>,
    /// The `TF_VAR_` entries of `env_vars`.
    pub environment: Vec<(Name, Value, Place)>,
    /// Those of `extra_arguments`. `None` is an unknown one.
    pub extra: Vec<Option<Assignment>>,
}

/// A wholly known value as Go writes JSON. With `escapes`, a string cannot start an interpolation.
pub(crate) fn json_text(value: &Value, escapes: bool) -> String {
    let quoted = |text: &str| {
        let text = serde_json::Value::from(text).to_string();
        ['<', '>', '&', '\u{2028}', '\u{2029}']
            .into_iter()
            .fold(text, |text, it| text.replace(it, &format!("\\u{:04x}", u32::from(it))))
    };
    match (value.unmarked(), value.items(), value.entries()) {
        (Value::String(text), ..) if escapes => quoted(&text.replace("$${", "${").replace("${", "$${")),
        (Value::String(text), ..) => quoted(text),
        (Value::Number(number), ..) => number.to_string(),
        (Value::Bool(flag), ..) => flag.to_string(),
        (_, Some(items), _) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|it| json_text(it, escapes))).join(","))
        }
        (.., Some(entries)) => {
            let entries =
                entries.iter().map(|(key, it)| format!("{}:{}", quoted(key), json_text(it, escapes)));
            format!("{{{}}}", Vec::from_iter(entries).join(","))
        }
        _ => "null".to_owned(),
    }
}

/// What a variable receives. Unless `is_literal`, its type makes Terraform `parse` the text.
pub(super) fn received<E>(
    input: &Value,
    is_literal: bool,
    parse: impl FnOnce(&str) -> Result<Value, E>,
) -> Result<Value, E> {
    let marks = if input.has_marks() { Marks::CONCEALED } else { Marks::NONE };
    let text = || input.as_str().map_or_else(|| json_text(input, true), str::to_owned);
    Ok(match (input.is_wholly_known(), is_literal) {
        (true, true) => Value::string(text()).with_marks(marks),
        (true, false) => concealed_like(&parse(&text())?, input),
        (false, true) => Value::unknown(Type::String).same_as(input.unmarked()).with_marks(marks),
        (false, false) => through_json(input).concealed(),
    })
}

/// Hides the members that were sensitive before they became text.
fn concealed_like(value: &Value, before: &Value) -> Value {
    match (value.entries(), before.marks().is_empty()) {
        _ if !before.has_marks() => value.clone(),
        (Some(entries), true) => Value::object(
            entries
                .iter()
                .map(|(key, it)| (key.clone(), concealed_like(it, before.get(key).unwrap_or(before)))),
        ),
        _ => value.clone().with_marks(Marks::CONCEALED),
    }
}

/// A partly known value, without the types that JSON cannot tell.
fn through_json(value: &Value) -> Value {
    match (value.unmarked(), value.items(), value.entries()) {
        (plain @ (Value::Unknown(_) | Value::Open(_)), ..) => Value::dynamic().same_as(plain),
        (plain @ Value::Set(_), ..) if plain.has_unknown() => Value::dynamic().same_as(plain),
        (plain @ Value::String(text), ..) if text.contains("%{") || text.contains("$${") => {
            Value::dynamic().following(plain)
        }
        (Value::Null(_), ..) => Value::null(),
        (_, Some(items), _) => Value::tuple(items.iter().map(through_json)),
        (.., Some(entries)) => Value::object(entries.iter().map(|(key, it)| (key.clone(), through_json(it)))),
        (plain, ..) => plain.clone(),
    }
    .with_marks(value.marks())
}
