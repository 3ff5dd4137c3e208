//! Values as JSON text. It is written directly, since a plan can run to hundreds of megabytes.

use std::fmt::Write;

use tflive_engine::{Marks, Value};
use tflive_syntax::Name;

pub(crate) fn string(out: &mut String, text: &str) {
    out.push('"');
    escaped(out, text);
    out.push('"');
}

/// The inside of a string.
#[inline]
pub(crate) fn escaped(out: &mut String, text: &str) {
    static IS_PLAIN: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], b' ');
        while byte <= b'~' {
            table[byte as usize] = !matches!(byte, b'"' | b'\\');
            byte += 1;
        }
        table
    };
    if text.bytes().all(|byte| IS_PLAIN[usize::from(byte)]) {
        out.push_str(text)
    } else {
        escape_each(out, text)
    }
}

#[inline(never)]
fn escape_each(out: &mut String, text: &str) {
    for letter in text.chars() {
        match letter {
            '"' | '\\' => out.extend(['\\', letter]),
            '\n' => out.push_str("\\n"),
            // Delete and the C1 controls are valid in JSON, but a terminal would act on them.
            _ if letter.is_control() => drop(write!(out, "\\u{:04x}", u32::from(letter))),
            _ => out.push(letter),
        }
    }
}

pub(crate) fn array<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T),
) {
    out.push('[');
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push(']');
}

pub(crate) fn object<'a, T>(
    out: &mut String,
    members: impl IntoIterator<Item = (&'a str, T)>,
    mut write: impl FnMut(&mut String, T),
) {
    out.push('{');
    for (position, (key, member)) in members.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        string(out, key);
        out.push(':');
        write(out, member);
    }
    out.push('}');
}

fn boolean(out: &mut String, value: bool) {
    out.push_str(if value { "true" } else { "false" });
}

fn scalar(out: &mut String, value: &Value) {
    match value {
        Value::Bool(value) => boolean(out, *value),
        Value::String(text) => string(out, text),
        Value::Number(number) if !number.is_infinite() => out.push_str(&number.to_json_text()),
        _ => out.push_str("null"),
    }
}

/// The members of a map or object. In an open object, the provider may yet replace a null.
#[derive(Clone, Copy)]
pub(crate) struct Members<'a> {
    pub entries: &'a [(Name, Value)],
    pub is_open: bool,
}

impl<'a> Members<'a> {
    fn of(value: &'a Value) -> Option<Self> {
        Some(Self { entries: value.entries()?, is_open: value.is_open() })
    }

    fn is_unknown(self, member: &Value) -> bool {
        !member.is_known() || self.is_open && member.is_null()
    }

    fn those(self, keep: impl Fn(&Value) -> bool) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.entries
            .iter()
            .filter(move |(_, member)| keep(member))
            .map(|(key, member)| (key.as_str(), member))
    }

    pub fn after(self, out: &mut String) {
        object(out, self.those(|member| !self.is_unknown(member)), after);
    }

    pub fn unknown(self, out: &mut String) {
        let members = self.those(|member| self.is_unknown(member) || is_collection(member));
        object(
            out,
            members,
            |out, member| if member.is_null() { out.push_str("true") } else { unknown(out, member) },
        );
    }

    pub fn sensitive(self, out: &mut String) {
        object(out, self.those(|member| is_sensitive(member) || is_collection(member)), sensitive);
    }
}

fn is_collection(value: &Value) -> bool {
    use Value::*;
    matches!(value.unmarked(), List(_) | Set(_) | Tuple(_) | Map(_) | Object(_) | Open(_))
}

fn is_sensitive(value: &Value) -> bool {
    value.marks().contains(Marks::SENSITIVE)
}

/// The known parts, with sensitive ones in clear. An ephemeral value is never part of a plan.
pub(crate) fn after(out: &mut String, value: &Value) {
    if let Value::String(text) = value {
        return string(out, text);
    }
    match (value.items(), Members::of(value)) {
        _ if value.marks().contains(Marks::EPHEMERAL) => out.push_str("null"),
        (Some(items), _) => array(out, items, after),
        (_, Some(members)) => members.after(out),
        _ => scalar(out, value.unmarked()),
    }
}

pub(crate) fn unknown(out: &mut String, value: &Value) {
    match (value.items(), Members::of(value)) {
        _ if value.marks().contains(Marks::EPHEMERAL) => out.push_str("false"),
        (Some(items), _) => array(out, items, unknown),
        (_, Some(members)) => members.unknown(out),
        _ => boolean(out, !value.is_known()),
    }
}

pub(crate) fn sensitive(out: &mut String, value: &Value) {
    match (value.items(), Members::of(value)) {
        (Some(items), _) if value.marks().is_empty() => array(out, items, sensitive),
        (_, Some(members)) if value.marks().is_empty() => members.sensitive(out),
        _ => boolean(out, is_sensitive(value)),
    }
}

/// The three fields of a value, without braces. One that failed is unknown.
pub(crate) fn with_masks(out: &mut String, value: Option<&Value>) {
    let failed = Value::dynamic();
    let value = value.unwrap_or(&failed);
    out.push_str("\"after\":");
    after(out, value);
    out.push_str(",\"after_unknown\":");
    unknown(out, value);
    out.push_str(",\"after_sensitive\":");
    sensitive(out, value);
}

/// One text with no masks, which hides what is marked.
pub(crate) fn shown(out: &mut String, value: &Value) {
    match (value.items(), Members::of(value)) {
        _ if !value.marks().is_empty() => string(out, "(sensitive)"),
        _ if !value.is_known() => string(out, "(unknown)"),
        (Some(items), _) => array(out, items, shown),
        (_, Some(members)) => object(out, members.those(|_| true), shown),
        _ => scalar(out, value),
    }
}
