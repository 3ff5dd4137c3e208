//! The difference between two revisions as text: grouped by instance, with what is destroyed first.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use tflive::{Action, Certainty, Change, Changes, Diagnostic, Severity, Totals, Value};

use super::inner_diff::{self, written};
use super::{FAINT, counted, diagnostics, inert};
use crate::arguments::Common;

const ADDED: Style = AnsiColor::Green.on_default();
const REMOVED: Style = AnsiColor::Red.on_default();
const CHANGED: Style = AnsiColor::Yellow.on_default();

/// An update that fits in this many characters takes one line.
const LINE_WIDTH: usize = 120;

/// A line of text with its sign: `+`, `-`, `~`, `>` for a move, or a space.
pub type Line = (char, String);

/// The first `limit` changes go to `out`, and the diagnostics that came and went to standard error.
pub fn print(out: &mut impl Write, common: &Common, changes: &Changes, limit: usize) -> io::Result<()> {
    let mut room = limit;
    let shown = groups(changes).into_iter().map_while(|group| {
        let taken = &group[..group.len().min(room)];
        room -= taken.len();
        (!taken.is_empty()).then(|| group_lines(common, taken, |_| None))
    });
    print_lines(out, shown.flatten())?;
    if let rest @ 1.. = changes.values().len().saturating_sub(limit) {
        writeln!(out, "{FAINT}... and {rest} more, which --json shows{FAINT:#}")?;
    }
    suggestions(changes).take(limit).try_for_each(|(_, line)| writeln!(out, "{line}"))?;
    out.flush()?;
    for diagnostic in changes.resolved() {
        let line = one_line(diagnostic, diagnostic.summary());
        writeln!(anstream::stderr(), "{ADDED}resolved{ADDED:#} {line}")?;
    }
    diagnostics::print(common, changes.appeared())
}

pub fn print_lines(out: &mut impl Write, lines: impl IntoIterator<Item = Line>) -> io::Result<()> {
    for (sign, text) in lines {
        let style = match sign {
            '+' => ADDED,
            '-' => REMOVED,
            '~' | '>' => CHANGED,
            _ => FAINT,
        };
        writeln!(out, "{style}{sign} {text}{style:#}")?;
    }
    Ok(())
}

pub fn suggestions(changes: &Changes) -> impl Iterator<Item = Line> {
    let moves = changes.suggested_moves();
    let heading = "These look renamed. `tflive diff --write-moves` adds `moved` blocks, so that they are not destroyed:";
    let pairs = moves.iter().map(|one| inert(&format!("  {} -> {}", one.from, one.to)));
    (!moves.is_empty()).then(|| heading.to_owned()).into_iter().chain(pairs).map(|line| (' ', line))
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
    let totals @ Totals { add, change, moves, replace, destroy, .. } = changes.totals();
    let mut parts = match changes.values().len() {
        0 if changes.is_partial() => return "values held back by errors".to_owned(),
        0 => return "no values changed".to_owned(),
        count if totals == Totals::default() => {
            vec![format!("{} changed", counted(count, "value")), "no instance affected".to_owned()]
        }
        _ => vec![format!(
            "{add} to add, {change} to change, {moves} to move, {replace} to replace, {destroy} to destroy"
        )],
    };
    let further = [
        (totals.import, "to import"),
        (totals.forget, "to forget"),
        (totals.may_replace, "may be replaced"),
        (totals.not_compared, "cannot be compared"),
    ];
    parts.extend(
        further.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")),
    );
    parts.extend(changes.is_partial().then(|| "others held back by errors".to_owned()));
    parts.join(", ")
}

/// The changes of each instance or block, those that destroy something first, and data, variables and locals last.
pub fn groups(changes: &Changes) -> Vec<&[Change]> {
    let rank = |change: &Change| match (change.destruction(), change.action()) {
        (Some(Certainty::Certain), Action::Delete) if change.is_instance() => 0,
        (Some(Certainty::Certain), _) => 1,
        (Some(Certainty::Possible), _) => 2,
        _ if change.variable_or_local() == Some(change.owner()) => 5,
        _ if change.owner().starts_with("data.") || change.owner().contains(".data.") => 4,
        _ => 3,
    };
    let mut groups: Vec<_> = changes.values().chunk_by(|a, b| a.owner() == b.owner()).collect();
    groups.sort_by_cached_key(|group| group.iter().map(rank).min());
    groups
}

/// `withheld` gives the address that stands in for a change whose value must not be shown.
pub fn group_lines<'a>(
    common: &Common,
    group: &'a [Change],
    withheld: impl Fn(&'a Change) -> Option<&'a str>,
) -> Vec<Line> {
    let owner = group[0].owner();
    let (whole, members): (Vec<_>, Vec<_>) = group.iter().partition(|change| change.is_instance());
    let runs: Vec<_> =
        members.chunk_by(|a, b| withheld(a).is_some_and(|own| withheld(b) == Some(own))).collect();
    let remarks = remarks(group);
    let has_heading =
        !whole.is_empty() || runs.len() > 1 || !remarks.is_empty() && group[0].address() != owner;
    let remarks =
        if remarks.is_empty() { String::new() } else { format!("  # {}", inert(&remarks.join("; "))) };

    let mut lines = match whole.first() {
        _ if !has_heading => Vec::new(),
        Some(created) if created.action() == Action::Create => {
            let attributes =
                attributes(created.written_after().map(|value| common.shown(value.clone())).as_ref());
            signed('+', &format!("{} {{{remarks}\n{attributes}}}", inert(owner)))
        }
        _ => vec![(heading_sign(group), format!("{}{remarks}", inert(owner)))],
    };
    for run in runs {
        let name = |address: &str| {
            inert(if has_heading { address[owner.len()..].trim_start_matches('.') } else { address })
        };
        let mut own = match withheld(run[0]) {
            Some(address) => vec![(sign_of(address, run[0]), format!("{} (value not shown)", name(address)))],
            None => value_lines(common, run[0], name(run[0].address())),
        };
        match run[0].replacement() {
            _ if !has_heading => own[0].1 += &remarks,
            Some(Certainty::Certain) => own[0].1 += "  # forces replacement",
            Some(Certainty::Possible) => own[0].1 += "  # may force replacement",
            None => {}
        }
        lines.extend(
            own.into_iter().map(|(sign, text)| (sign, if has_heading { format!("  {text}") } else { text })),
        );
    }
    lines
}

fn heading_sign(group: &[Change]) -> char {
    match group {
        [only] if only.is_instance() && matches!(only.action(), Action::Delete | Action::Forget) => '-',
        [only] if only.action() == Action::Move => '>',
        _ => '~',
    }
}

/// What happens to the instance as a whole.
fn remarks(group: &[Change]) -> Vec<String> {
    let moved = group.iter().find_map(Change::previous_address).map(|from| format!("moved from {from}"));
    let first = &group[0];
    let fate = match (group.iter().filter_map(Change::replacement).max(), first.action()) {
        (Some(Certainty::Certain), _) => Some("replaced"),
        (Some(Certainty::Possible), _) => Some("may be replaced"),
        (None, Action::Delete) if first.destruction().is_some() => Some("destroyed"),
        (None, Action::Forget) => Some("forgotten, and not destroyed"),
        _ => first.is_import().then_some("imported"),
    };
    moved
        .into_iter()
        .chain(fate.into_iter().chain(group.iter().filter_map(Change::note)).map(str::to_owned))
        .collect()
}

/// What happened to the variable or local at an address, given a change at or within it.
fn sign_of(address: &str, change: &Change) -> char {
    match change.action() {
        Action::Create if change.address() == address => '+',
        Action::Delete if change.address() == address => '-',
        _ => '~',
    }
}

fn signed(sign: char, text: &str) -> Vec<Line> {
    text.lines().map(|line| (sign, line.to_owned())).collect()
}

fn attributes(instance: Option<&Value>) -> String {
    let set = instance.and_then(Value::entries).into_iter().flatten().filter(|(_, value)| !value.is_null());
    set.map(|(name, value)| format!("  {} = {}\n", inert(name), value.to_string().replace('\n', "\n  ")))
        .collect()
}

fn value_lines(common: &Common, change: &Change, name: String) -> Vec<Line> {
    let [before, after] =
        [change.before(), change.after()].map(|value| value.map(|value| common.shown(value.clone())));
    let (old, new) = (written(before.as_ref()), written(after.as_ref()));
    let short = format!("{name} = {old} -> {new}");
    match (change.action(), &after) {
        (Action::Create, _) => signed('+', &format!("{name} = {new}")),
        (Action::Delete, _) => signed('-', &format!("{name} = {old}")),
        (_, Some(after)) if old == new && !after.is_wholly_known() && !after.is_sensitive() => {
            vec![('~', format!("{name} = {} -> a new value", after.abridged(LINE_WIDTH / 2)))]
        }
        _ if old == new && short.contains('\n') => signed('~', &format!("{name} = {new} -> a new value")),
        _ if old == new => vec![('~', short)],
        _ if !short.contains('\n') && short.chars().count() <= LINE_WIDTH => vec![('~', short)],
        _ => {
            let (format, inner) = inner_diff::lines(before.as_ref(), after.as_ref());
            let heading = ('~', format.map_or(name.clone(), |format| format!("{name} ({format})")));
            [heading]
                .into_iter()
                .chain(inner.into_iter().map(|(sign, line)| (sign, format!("  {line}"))))
                .collect()
        }
    }
}
