//! Entries and values in Terraform's notation.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use tflive::{Entry, EntryKind, Members, Value};

use super::{BOLD, ERROR, FAINT, inert};
use crate::arguments::Common;

const STRING: Style = AnsiColor::Green.on_default();
const WITHHELD: Style = AnsiColor::Yellow.on_default();

/// Prints each entry with the members that go with it. A blank line stands around each instance, and between
/// entries of different kinds.
pub fn entries(
    out: &mut impl Write,
    common: &Common,
    entries: &[Entry],
    members: Vec<Members>,
) -> io::Result<()> {
    let mut previous = None;
    for (entry, members) in entries.iter().zip(members) {
        let is_instance = !matches!(entry.kind(), EntryKind::Variable | EntryKind::Local | EntryKind::Output);
        if previous.replace(entry.kind()).is_some_and(|previous| is_instance || previous != entry.kind()) {
            writeln!(out)?;
        }
        if is_instance {
            instance(out, common, entry, members)?;
        } else {
            assignment(out, "", &entry.address(), entry.value().map(|value| common.shown(value)).as_ref())?;
        }
    }
    Ok(())
}

fn instance(out: &mut impl Write, common: &Common, entry: &Entry, mut members: Members) -> io::Result<()> {
    write!(out, "{BOLD}{}{BOLD:#} {{", inert(&entry.address()))?;
    if entry.is_placeholder() {
        write!(out, " {FAINT}# a placeholder: the number of instances is unknown{FAINT:#}")?;
    }
    writeln!(out)?;
    // A schema brings dozens of attributes that are not set.
    members.retain(|(name, value)| name.starts_with("local.") || !value.as_ref().is_some_and(Value::is_null));
    let width = members.iter().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
    for (name, value) in members {
        assignment(out, "  ", &format!("{name:width$}"), value.map(|value| common.shown(value)).as_ref())?;
    }
    writeln!(out, "}}")
}

/// A line for each entry, since the values that lead up to a limit may have millions of parts.
pub fn abridged_entries(out: &mut impl Write, common: &Common, entries: &[Entry]) -> io::Result<()> {
    const WIDTH: usize = 200;
    entries.iter().try_for_each(|entry| match entry.value() {
        Some(value) => {
            let text = highlighted(&common.shown(value).abridged(WIDTH));
            writeln!(out, "{BOLD}{}{BOLD:#} = {text}", inert(&entry.address()))
        }
        None => assignment(out, "", &entry.address(), None),
    })
}

/// With no value, it failed.
pub fn assignment(out: &mut impl Write, indent: &str, name: &str, value: Option<&Value>) -> io::Result<()> {
    let style = if indent.is_empty() { BOLD } else { Style::new() };
    write!(out, "{indent}{style}{}{style:#} = ", inert(name))?;
    match value {
        Some(value) => {
            writeln!(
                out,
                "{}",
                highlighted(without_echo(name, &value.to_string())).replace('\n', &format!("\n{indent}"))
            )
        }
        None => writeln!(out, "{ERROR}(failed){ERROR:#}"),
    }
}

/// An unknown that stands for the very address that it is shown at need not say so.
pub fn without_echo<'a>(address: &str, text: &'a str) -> &'a str {
    let name = text.strip_prefix("(unknown: ").and_then(|rest| rest.strip_suffix(')'));
    if name == Some(address) { "(unknown)" } else { text }
}

/// Colours the strings of a rendered value, and the words that stand for what it does not show.
pub fn highlighted(mut text: &str) -> String {
    let mut coloured = String::with_capacity(text.len());
    while let Some(start) = text.find(['"', '(']) {
        let (plain, rest) = text.split_at(start);
        let withheld = ["(unknown)", "(unknown:", "(sensitive value)", "(ephemeral value)"]
            .into_iter()
            .find(|word| rest.starts_with(word));
        let (length, style) = match withheld {
            Some(word) => (word.len(), WITHHELD),
            None if rest.starts_with('"') => (string_length(rest), STRING),
            None => (1, Style::new()),
        };
        coloured.push_str(&format!("{plain}{style}{}{style:#}", &rest[..length]));
        text = &rest[length..];
    }
    coloured + text
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let closes = |byte: u8| {
        !std::mem::replace(&mut is_escaped, false) && {
            is_escaped = byte == b'\\';
            byte == b'"'
        }
    };
    text.bytes().skip(1).position(closes).map_or(text.len(), |end| end + 2)
}
