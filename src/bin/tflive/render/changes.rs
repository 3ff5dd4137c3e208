//! The difference between two revisions, as text and as JSON.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use tflive::{Action, Change, Changes, Diagnostic, Severity, Value};

use super::{FAINT, counted, diagnostics, inert};
use crate::arguments::Common;

const ADDED: Style = AnsiColor::Green.on_default();
const REMOVED: Style = AnsiColor::Red.on_default();
const CHANGED: Style = AnsiColor::Yellow.on_default();

/// An update that fits in this many characters takes one line.
const LINE_WIDTH: usize = 100;
/// How many equal lines stand around those that differ in a long value.
const CONTEXT_LINES: usize = 2;

/// The first `limit` changes go to `out`, and the diagnostics that came and went to standard error.
pub fn print(out: &mut impl Write, common: &Common, changes: &Changes, limit: usize) -> io::Result<()> {
    for (sign, text) in changes.values().iter().take(limit).flat_map(|change| lines(common, change)) {
        let style = match sign {
            '+' => ADDED,
            '-' => REMOVED,
            '~' => CHANGED,
            _ => FAINT,
        };
        writeln!(out, "{style}{sign} {text}{style:#}")?;
    }
    if let rest @ 1.. = changes.values().len().saturating_sub(limit) {
        writeln!(out, "{FAINT}... and {rest} more, which --json shows{FAINT:#}")?;
    }
    out.flush()?;
    for diagnostic in changes.resolved() {
        let line = one_line(diagnostic, diagnostic.summary());
        writeln!(anstream::stderr(), "{ADDED}resolved{ADDED:#} {line}")?;
    }
    diagnostics::print(common, changes.appeared())
}

pub fn one_line(diagnostic: &Diagnostic, summary: &str) -> String {
    let severity = match diagnostic.severity() {
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "notice",
    };
    let place = diagnostic.location().map(|location| format!(" ({location})")).unwrap_or_default();
    inert(&format!("{severity}[{}]: {summary}{place}", diagnostic.code())).replace('\n', " ")
}

pub fn totals(changes: &Changes) -> String {
    let count = |wanted: &dyn Fn(&Change) -> bool| changes.values().iter().filter(|one| wanted(one)).count();
    let instances = |action| count(&|change| change.is_instance() && change.action() == action);
    let counts = [
        (instances(Action::Create), "instance", "added"),
        (instances(Action::Delete), "instance", "removed"),
        (count(&|change| !change.is_instance()), "value", "changed"),
    ];
    let mut parts: Vec<_> = (counts.into_iter().filter(|(number, ..)| *number > 0))
        .map(|(number, noun, verb)| format!("{} {verb}", counted(number, noun)))
        .collect();
    match (parts.is_empty(), changes.is_partial()) {
        (true, false) => parts.push("no values changed".to_owned()),
        (true, true) => parts.push("values held back by errors".to_owned()),
        (false, true) => parts.push("others held back by errors".to_owned()),
        (false, false) => {}
    }
    parts.join(", ")
}

/// Each line has a sign: `+`, `-`, `~`, or a space for context.
pub fn lines(common: &Common, change: &Change) -> Vec<(char, String)> {
    let address = inert(change.address());
    let [before, after] =
        [change.before(), change.written_after()].map(|value| value.map(|value| common.shown(value.clone())));
    let signed = |sign, text: String| text.lines().map(|line| (sign, line.to_owned())).collect();
    match (change.action(), change.is_instance()) {
        (Action::Create, true) => signed('+', format!("{address} {{\n{}}}", attributes(after.as_ref()))),
        (Action::Delete, true) => signed('-', address),
        (Action::Create, false) => signed('+', format!("{address} = {}", written(after.as_ref()))),
        (Action::Delete, false) => signed('-', format!("{address} = {}", written(before.as_ref()))),
        _ => update(address, &written(before.as_ref()), &written(after.as_ref())),
    }
}

fn written(value: Option<&Value>) -> String {
    value.map_or("(failed)".to_owned(), Value::to_string)
}

fn attributes(instance: Option<&Value>) -> String {
    let set = instance.and_then(Value::entries).into_iter().flatten().filter(|(_, value)| !value.is_null());
    set.map(|(name, value)| format!("  {} = {}\n", inert(name), value.to_string().replace('\n', "\n  ")))
        .collect()
}

fn update(address: String, before: &str, after: &str) -> Vec<(char, String)> {
    let short = format!("{address} = {before} -> {after}");
    if !short.contains('\n') && short.chars().count() <= LINE_WIDTH {
        return vec![('~', short)];
    }
    let mut lines = vec![('~', address)];
    let (before, after) = (format!("{before}\n"), format!("{after}\n"));
    let diff = similar::TextDiff::from_lines(&before, &after);
    for (position, group) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
        lines.extend((position > 0).then(|| (' ', "  ...".to_owned())));
        lines.extend(group.iter().flat_map(|operation| diff.iter_changes(operation)).map(|line| {
            let sign = match line.tag() {
                similar::ChangeTag::Delete => '-',
                similar::ChangeTag::Insert => '+',
                similar::ChangeTag::Equal => ' ',
            };
            (sign, format!("  {}", line.value().trim_end_matches('\n')))
        }));
    }
    lines
}

/// The members `diagnostics`, with the current errors and warnings, and `changes`.
pub fn json_fields(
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
        let side = |value: Option<&Value>, absent_in| match value {
            Some(value) => common.shown(value.clone()).to_json(),
            None if change.action() == absent_in => "null".to_owned(),
            None => "\"(failed)\"".to_owned(),
        };
        write!(
            out,
            "{}{{\"address\":{},\"action\":{},\"before\":{},\"after\":{}}}",
            if position > 0 { "," } else { "" },
            serde_json::to_string(change.address())?,
            serde_json::to_string(&change.action())?,
            side(change.before(), Action::Create),
            side(change.after(), Action::Delete),
        )?;
    }
    out.write_all(b"]")
}
