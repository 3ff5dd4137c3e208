//! Shows a long value by what differs inside it.

use tflive::Value;

use super::inert;

/// How many equal lines stand around those that differ.
const CONTEXT_LINES: usize = 2;
/// How many equal characters stand around those that differ within a long line.
const CONTEXT_CHARACTERS: usize = 30;
const LONG_LINE: usize = 100;

/// Each line has a sign: `+`, `-`, or a space for context. The first result names a format that was decoded.
pub fn lines(before: Option<&Value>, after: Option<&Value>) -> (Option<&'static str>, Vec<(char, String)>) {
    let strings = before.and_then(Value::as_str).zip(after.and_then(Value::as_str));
    let decoded =
        strings.and_then(|(old, new)| pretty_json(old).zip(pretty_json(new))).filter(|(old, new)| old != new);
    let has_lines = |(old, new): &(&str, &str)| {
        (old.contains('\n') || new.contains('\n')) && old.trim_end() != new.trim_end()
    };
    match (decoded, strings.filter(has_lines)) {
        (Some((old, new)), _) => (Some("as JSON"), by_line(&old, &new)),
        (None, Some((old, new))) => (None, by_line(old, new)),
        (None, None) => {
            // A partly known document is written on one line, with its line breaks escaped.
            let [old, new] = [before, after].map(|value| written(value).replace("\\n", "\\n\n"));
            (None, by_line(&old, &new))
        }
    }
}

pub fn written(value: Option<&Value>) -> String {
    value.map_or("(failed)".to_owned(), Value::to_string)
}

fn pretty_json(text: &str) -> Option<String> {
    let value: serde_json::Value = serde_json::from_str(text).ok()?;
    (value.is_object() || value.is_array()).then(|| format!("{value:#}"))
}

fn by_line(old: &str, new: &str) -> Vec<(char, String)> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.trim_end_matches('\n').split('\n')));
    let (operations, mut lines) =
        (similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new), Vec::new());
    for (position, group) in similar::group_diff_ops(operations, CONTEXT_LINES).iter().enumerate() {
        lines.extend((position > 0).then(|| (' ', "...".to_owned())));
        for operation in group {
            match (operation.tag(), &old[operation.old_range()], &new[operation.new_range()]) {
                (similar::DiffTag::Equal, same, _) => {
                    lines.extend(same.iter().map(|line| (' ', start_of(line))))
                }
                (_, [gone], [come]) => lines.extend(['-', '+'].into_iter().zip(narrowed(gone, come))),
                (_, gone, come) => {
                    lines.extend(gone.iter().map(|line| ('-', (*line).to_owned())));
                    lines.extend(come.iter().map(|line| ('+', (*line).to_owned())));
                }
            }
        }
    }
    lines.into_iter().map(|(sign, line)| (sign, inert(&line))).collect()
}

fn start_of(line: &str) -> String {
    line.char_indices().nth(LONG_LINE).map_or(line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
}

/// Leaves out the start and the end that two long lines share.
fn narrowed(old: &str, new: &str) -> [String; 2] {
    let [old, new] = [old, new].map(|line| Vec::from_iter(line.chars()));
    let shared_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let ends = old[shared_start..].iter().rev().zip(new[shared_start..].iter().rev());
    let shared_end = ends.take_while(|(a, b)| a == b).count();
    let is_long = old.len().max(new.len()) > LONG_LINE;
    let [start, end] = [shared_start, shared_end]
        .map(|shared| if is_long { shared.saturating_sub(CONTEXT_CHARACTERS) } else { 0 });
    let dots = |cut: usize| if cut > 0 { "…" } else { "" };
    [old, new].map(|line| {
        format!("{}{}{}", dots(start), String::from_iter(&line[start..line.len() - end]), dots(end))
    })
}
