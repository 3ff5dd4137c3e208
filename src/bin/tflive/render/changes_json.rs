//! The difference between two revisions as JSON.

use std::io::{self, Write};

use serde_json::value::RawValue;
use tflive::{Action, Certainty, Change, Changes, Diagnostic, Severity, Value};

use crate::arguments::Common;

#[derive(serde::Serialize)]
struct Entry<'a> {
    address: &'a str,
    action: Action,
    before: Box<RawValue>,
    after: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    before_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_address: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replacement: Option<Certainty>,
    #[serde(skip_serializing_if = "Option::is_none")]
    destruction: Option<Certainty>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    importing: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
}

fn entry<'a>(common: &Common, change: &'a Change) -> serde_json::Result<Entry<'a>> {
    let [before, after, written] = [change.before(), change.after(), change.written_after()]
        .map(|value| value.map(|value| common.shown(value.clone())));
    let side = |value: &Option<Value>, absent_in| {
        RawValue::from_string(match value {
            Some(value) => value.to_json(),
            None if change.action() == absent_in || change.is_instance() => "null".to_owned(),
            None => "\"(failed)\"".to_owned(),
        })
    };
    Ok(Entry {
        address: change.address(),
        action: change.action(),
        before: side(&before, Action::Create)?,
        after: side(&after, Action::Delete)?,
        before_text: before.filter(|_| !change.is_instance()).and_then(|value| value.describe_unknowns()),
        after_text: written.and_then(|value| value.describe_unknowns()),
        previous_address: change.previous_address(),
        replacement: change.replacement(),
        destruction: change.destruction(),
        importing: change.is_import(),
        note: change.note(),
    })
}

/// The members of a report, without its braces. `current` are the diagnostics of the later revision.
pub fn fields(
    out: &mut impl Write,
    common: &Common,
    changes: Option<&Changes>,
    current: &[Diagnostic],
) -> io::Result<()> {
    let serious: Vec<_> = current.iter().filter(|known| known.severity() <= Severity::Warning).collect();
    out.write_all(b"\"diagnostics\":")?;
    serde_json::to_writer(&mut *out, &serious)?;
    write!(out, ",\"partial\":{},\"changes\":[", changes.is_some_and(Changes::is_partial))?;
    for (position, change) in changes.map_or(&[][..], Changes::values).iter().enumerate() {
        out.write_all(if position > 0 { b"," } else { b"" })?;
        serde_json::to_writer(&mut *out, &entry(common, change)?)?;
    }
    out.write_all(b"],\"suggested_moves\":")?;
    serde_json::to_writer(&mut *out, changes.map_or(&[][..], Changes::suggested_moves))?;
    out.write_all(b",\"totals\":")?;
    Ok(serde_json::to_writer(out, &changes.map(Changes::totals).unwrap_or_default())?)
}
