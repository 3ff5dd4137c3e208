//! Hides the copies of secrets by their text, in values from files whose flows are not followed.

use tflive_engine::{Marks, Value};
use tflive_syntax::Name;

/// Hides whatever in a value spells out a hidden part of any of the others.
pub(crate) fn without_copies(value: &Value, others: impl Iterator<Item = Value>) -> Value {
    let mut secrets = Vec::new();
    others.for_each(|other| gather_hidden(&other, false, &mut secrets));
    without(value, &secrets)
}

fn gather_hidden(value: &Value, is_hidden: bool, found: &mut Vec<Name>) {
    let is_hidden = is_hidden || !value.marks().is_empty();
    let text = value.as_name().cloned().or_else(|| value.as_number().map(|it| it.to_string().into()));
    found.extend(text.filter(|text| is_hidden && !text.is_empty()));
    let members = value
        .items()
        .unwrap_or_default()
        .iter()
        .chain(value.entries().unwrap_or_default().iter().map(|(_, it)| it));
    members.for_each(|member| gather_hidden(member, is_hidden, found));
}

/// A string that holds a secret, or is a part of one, is hidden. So is what an unknown stands for.
fn without(value: &Value, secrets: &[Name]) -> Value {
    const SHORTEST_PART: usize = 4;
    let tells = |text: &str| {
        secrets.iter().any(|secret| {
            text.contains(secret.as_str()) || text.len() >= SHORTEST_PART && secret.contains(text)
        })
    };
    match value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string)) {
        _ if secrets.is_empty() => value.clone(),
        Some(text) if tells(&text) => value.clone().with_marks(Marks::SENSITIVE),
        _ if !value.is_known() => value.with_hidden_terms(),
        _ => value.map_members(|member| without(member, secrets)),
    }
}
