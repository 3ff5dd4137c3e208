//! The layout of `terraform fmt`: indentation, and the columns of equals signs and comments.
//!
//! The spaces between other tokens stay as they are, since new text is written with the right ones.

use std::ops::Range;

use tflive_syntax::{Token, TokenKind, tokens};

/// One line, together with any heredoc, string or comment that runs on from it.
#[derive(Default)]
struct Line {
    range: Range<usize>,
    /// Brackets opened, less those closed.
    balance: isize,
    /// Its first `=`, and the balance before that.
    equals: Option<(usize, isize)>,
    comment: Option<usize>,
}

/// A line in the three columns that are aligned.
struct Cells<'a> {
    lead: String,
    value: Option<&'a str>,
    comment: Option<&'a str>,
}

/// The line break that a text's first line ends with.
pub fn line_break(text: &str) -> &'static str {
    if text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
}

pub fn formatted(text: &str) -> String {
    formatted_where(text, |_| true)
}

/// Formats only some lines.
pub fn formatted_where(text: &str, is_wanted: impl Fn(&Range<usize>) -> bool) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (line, tidy) in reformatted_lines(text).into_iter().filter(|(line, _)| is_wanted(line)) {
        result += &text[copied..line.start];
        result += &tidy;
        copied = line.end;
    }
    result + &text[copied..]
}

/// The lines that formatting changes, without their line breaks, each with its new text.
pub fn reformatted_lines(text: &str) -> Vec<(Range<usize>, String)> {
    let (lines, mut open) = (lines(text), Vec::new());
    let mut rows: Vec<_> =
        lines.iter().map(|line| cells(text, line, depth(&mut open, line.balance))).collect();
    align(&mut rows, |row| row.value.take().map(|value| format!("= {value}")));
    align(&mut rows, |row| row.comment.take().map(str::to_owned));
    let pairs = lines.into_iter().zip(rows).map(|(line, row)| (line.range, row.lead));
    pairs.filter(|(range, new)| text[range.clone()] != *new).collect()
}

/// Brackets that open on one line make one level together.
fn depth(open: &mut Vec<isize>, balance: isize) -> usize {
    if balance > 0 {
        open.push(balance);
        return open.len() - 1;
    }
    let mut closing = -balance;
    while closing > 0
        && let Some(level) = open.pop()
    {
        open.extend((level > closing).then_some(level - closing));
        closing -= level;
    }
    open.len()
}

fn cells<'a>(text: &'a str, line: &Line, depth: usize) -> Cells<'a> {
    let Range { start, end } = line.range;
    let comment = line.comment.filter(|&at| !text[start..at].trim().is_empty());
    let code_end = comment.unwrap_or(end);
    // A value that goes on to the next line is not aligned.
    let equals = line.equals.filter(|(_, before)| *before == line.balance).map(|(at, _)| at);
    let lead = text[start..equals.unwrap_or(code_end)].trim_start();
    let mut lead = if line.comment == comment { lead.trim_end() } else { lead }.to_owned();
    if let (None, Some((at, _))) = (equals, line.equals) {
        lead = format!("{} = {}", text[start..at].trim(), text[at + 1..code_end].trim());
    }
    if !lead.is_empty() {
        lead.insert_str(0, &"  ".repeat(depth));
    }
    Cells {
        lead,
        value: equals.map(|at| text[at + 1..code_end].trim()),
        comment: comment.map(|at| &text[at..end]),
    }
}

/// Adds a cell to each row that has one, in the same column as on the rows next to it.
fn align<'a>(rows: &mut [Cells<'a>], take: impl Fn(&mut Cells<'a>) -> Option<String>) {
    let mut taken: Vec<_> = rows.iter_mut().map(|row| (take(row), &mut row.lead)).collect();
    for group in taken.chunk_by_mut(|a, b| a.0.is_some() && b.0.is_some()) {
        let width = group.iter().map(|(_, lead)| lead.chars().count()).max().unwrap_or(0);
        for (cell, lead) in group {
            if let Some(cell) = cell {
                **lead = format!("{lead}{} {cell}", " ".repeat(width - lead.chars().count()));
            }
        }
    }
}

fn lines(text: &str) -> Vec<Line> {
    let first = text.len() - text.trim_start_matches('\u{feff}').len();
    let (mut lines, mut line) = (Vec::new(), Line { range: first..text.len(), ..Line::default() });
    for Token { kind, text: sign, range, .. } in tokens(text).filter(|token| !token.in_template) {
        match (kind, sign) {
            (TokenKind::Newline, _) => {
                line.range.end = range.start;
                let next = Line { range: range.end..text.len(), ..Line::default() };
                lines.push(std::mem::replace(&mut line, next));
            }
            (TokenKind::Comment, _) if !sign.starts_with("/*") => line.comment = Some(range.start),
            (TokenKind::Sign, "(" | "[" | "{") => line.balance += 1,
            (TokenKind::Sign, ")" | "]" | "}") => line.balance -= 1,
            (TokenKind::Sign, "=") => _ = line.equals.get_or_insert((range.start, line.balance)),
            _ => {}
        }
    }
    lines.extend(Some(line).filter(|last| !last.range.is_empty()));
    lines
}
