//! Changes as a comment on a pull request. Users' text stands only inside fences, where it stays text.
//!
//! Variables and locals are only named: they may come from the environment, or from a file outside the repository.

use tflive::{Change, Changes, Diagnostic};

use super::changes::{group_lines, groups, one_line, suggestions, totals};
use super::counted;
use crate::arguments::Common;

/// The room for values and for diagnostics. GitHub refuses a comment of more than 65,536 characters.
const VALUE_BYTES: usize = 50_000;
const DIAGNOSTIC_BYTES: usize = 10_000;
/// A longer line is cut, so that one large value leaves room for the others.
const LINE_CHARACTERS: usize = 500;

pub fn changes(common: &Common, changes: &Changes, old_errors: &[Diagnostic]) -> String {
    let mut text = format!("### tflive: {}\n", totals(changes));
    let withheld = |change| Change::variable_or_local(change).filter(|_| !common.show_sensitive);
    let values = groups(changes).into_iter().flat_map(|group| group_lines(common, group, withheld));
    let values = values.chain(suggestions(changes));
    text += &fenced(values, VALUE_BYTES);
    let line = |diagnostic: &Diagnostic| match common.show_sensitive {
        true => one_line(diagnostic, diagnostic.summary()),
        false => one_line(diagnostic, &diagnostic.summary_without_values()),
    };
    let signed = [('+', changes.appeared()), ('-', changes.resolved()), (' ', old_errors)];
    let diagnostics = signed.into_iter().flat_map(|(sign, all)| all.iter().map(move |one| (sign, line(one))));
    let diagnostics = fenced(diagnostics, DIAGNOSTIC_BYTES);
    if !diagnostics.is_empty() {
        text += &format!("\nDiagnostics that came (+) and went (-):\n{diagnostics}");
    }
    text
}

/// For several roots. A line with the sign `@` heads those of some roots.
pub fn of_many(
    verdict: &str,
    totals: impl Iterator<Item = String>,
    lines: impl Iterator<Item = (char, String)>,
) -> String {
    format!(
        "### tflive: {verdict}\n{}{}",
        fenced(totals.map(|line| (' ', line)), DIAGNOSTIC_BYTES),
        fenced(lines, VALUE_BYTES)
    )
}

fn fenced(mut lines: impl Iterator<Item = (char, String)>, room: usize) -> String {
    let mut body = String::new();
    while body.len() < room
        && let Some((sign, line)) = lines.next()
    {
        // A `diff` fence colours `!`, but not `~`.
        let sign = match sign {
            '~' | '>' => "!".to_owned(),
            '@' => "@@".to_owned(),
            other => other.to_string(),
        };
        body += &match line.char_indices().nth(LINE_CHARACTERS) {
            Some((end, _)) => format!("{sign} {}…\n", &line[..end]),
            None => format!("{sign} {line}\n"),
        };
    }
    if body.is_empty() {
        return body;
    }
    let longest_run = body.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    let rest = match lines.count() {
        0 => String::new(),
        rest => format!("\n{} left out; `tflive diff` shows all.\n", counted(rest, "line")),
    };
    format!("\n{fence}diff\n{body}{fence}\n{rest}")
}
