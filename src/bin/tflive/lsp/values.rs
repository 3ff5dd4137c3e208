//! The requests that show values: hover, inlay hints and code lenses.

use gen_lsp_types::{Position, Range};
use serde_json::{Value as Json, json};
use tflive::Value;
use tflive::editor::{Hint, Hover, Lens};
use tflive::testing::{RunReport, Status};

use super::failure::Answer;
use super::markdown;
use super::picks::{MAX_CHOICES, PICK};
use super::sight::Sight;
use crate::render::counted;

const HINT_WIDTH: usize = 60;
const ROW_WIDTH: usize = 80;
const MAX_ROWS: usize = 16;

/// A value that is longer than this on one line is shown only in part.
const MAX_VALUE_WIDTH: usize = 2_000;
const MAX_VALUE_LINES: usize = 60;

impl Sight {
    pub fn hover(&self, position: Position) -> Answer {
        let offset = self.text.offset(position);
        let mut asserted =
            self.runs.iter().flat_map(RunReport::values).filter(|(at, _)| at.range().contains(&offset));
        if let Some((location, value)) = asserted.next() {
            return Ok(self.hover_of(Some(value.clone()), &[], &location.range()));
        }
        let mut merged = self.input.as_ref().and_then(|input| input.hover(offset));
        for (root, document) in &self.documents {
            let Some(mut hover) = document.hover(offset)? else { continue };
            hover.rows.iter_mut().for_each(|row| row.instance = self.label(root, &row.instance));
            let Some(all) = &mut merged else {
                merged = Some(hover);
                continue;
            };
            all.rows.extend(hover.rows);
            all.is_abridged |= hover.is_abridged || all.rows.len() > MAX_ROWS;
            all.rows.truncate(MAX_ROWS);
            for (known, mut more) in [(&mut all.types, hover.types), (&mut all.causes, hover.causes)] {
                more.retain(|text| !known.contains(text));
                known.extend(more);
            }
        }
        let Some(hover) = merged else { return Ok(Json::Null) };
        let types =
            Some(format!("Type: `{}`", hover.types.join("` or `"))).filter(|_| !hover.types.is_empty());
        let notes = Vec::from_iter(types.iter().chain(&hover.causes).chain(&hover.description).cloned());
        Ok(self.hover_of(table(&hover), &notes, &hover.range))
    }

    fn hover_of(&self, code: Option<String>, notes: &[String], range: &std::ops::Range<usize>) -> Json {
        let (kind, paragraphs): (_, Vec<_>) =
            match self.client.lists("/textDocument/hover/contentFormat", "markdown") {
                true => (
                    "markdown",
                    code.iter()
                        .map(|it| markdown::code_block(it))
                        .chain(notes.iter().map(|it| markdown::sentence(it)))
                        .collect(),
                ),
                false => ("plaintext", code.iter().chain(notes).cloned().collect()),
            };
        json!({ "contents": { "kind": kind, "value": paragraphs.join("\n\n") }, "range": self.text.range(range) })
    }

    pub fn hints(&self, range: Range) -> Answer {
        let hint = |hint: &Hint| {
            let width = HINT_WIDTH / hint.values.len();
            let values = hint.values.iter().map(|value| value.abridged(width));
            let values: Vec<_> = values.chain(hint.is_abridged.then(|| "…".to_owned())).collect();
            let label = format!("= {}", values.join(" | "));
            json!({ "position": self.text.position(hint.offset), "label": label, "paddingLeft": true })
        };
        let hints = match (self.shown(), &self.input) {
            (Some(document), _) => document.hints(self.text.offsets(range))?,
            (_, Some(input)) => input.hints(self.text.offsets(range)),
            _ => Vec::new(),
        };
        Ok(hints.iter().map(hint).collect())
    }

    pub fn lenses(&self) -> Answer {
        let lens = |range: &std::ops::Range<usize>, title: String, subject: Json| {
            let command = json!({ "title": title, "command": PICK, "arguments": [subject] });
            json!({ "range": self.text.range(range), "command": command })
        };
        let (uri, callers) = (&self.uri, self.callers()?);
        let of_environment = self.environment.as_ref().map(|name| {
            lens(
                &(0..0),
                format!("environment: {}", name.replace(char::is_control, " ")),
                json!({ "uri": uri, "environment": true }),
            )
        });
        let of_callers = callers.first().map(|(shown, _)| {
            let at_least = if callers.len() >= MAX_CHOICES { "at least " } else { "" };
            let others = (!self.other_roots.is_empty())
                .then(|| format!(" and {}", counted(self.other_roots.len(), "more root")));
            let title = format!(
                "{at_least}{}{}, showing {shown}",
                counted(callers.len(), "caller"),
                others.unwrap_or_default()
            );
            lens(&(0..0), title, json!({ "uri": uri }))
        });
        let blocks = self.shown().map(|document| document.lenses()).transpose()?.unwrap_or_default();
        let of_blocks = blocks
            .iter()
            .map(|block| lens(&block.range, title(block), json!({ "uri": uri, "block": block.block })));
        let of_runs = self.runs.iter().map(|run| {
json!({ "range": self.text.range(&run.location().range()), "command": { "title": verdict(run.status()), "command": "" } })
});
        Ok(of_environment.into_iter().chain(of_callers).chain(of_blocks).chain(of_runs).collect())
    }
}

fn verdict(status: Status) -> &'static str {
    match status {
        Status::Pass => "passes",
        Status::Fail => "fails",
        Status::Error => "ends in an error",
        Status::Undecided => "undecided",
        _ => "skipped",
    }
}

fn title(lens: &Lens) -> String {
    match lens.count {
        None => "unknown instances".to_owned(),
        Some(0) => "no instances".to_owned(),
        Some(count) => format!("{}, showing {}", counted(count, "instance"), &lens.shown[lens.block.len()..]),
    }
}

/// One value in full, or several with a line each. `None` if there is no value at all.
fn table(hover: &Hover) -> Option<String> {
    let first = hover.rows.iter().find_map(|row| row.values.first())?;
    let is_alone = hover.rows.len() == 1;
    if !hover.is_abridged && hover.rows.iter().all(|row| row.values == std::slice::from_ref(first)) {
        let note =
            if is_alone { String::new() } else { format!("# in all {} instances\n", hover.rows.len()) };
        return Some(note + &in_full(first));
    }
    let mut lines: Vec<(String, String)> = Vec::new();
    for row in &hover.rows {
        let instance = if is_alone { "" } else { &row.instance };
        let turns = if is_alone { usize::MAX } else { 3 };
        match &row.values[..] {
            [] => lines.push((instance.to_owned(), "(no value)".to_owned())),
            [value] => lines.push((instance.to_owned(), value.abridged(ROW_WIDTH))),
            values => {
                let turn = |(value, number): (&Value, usize)| {
                    let label = format!("{instance} iteration {number}");
                    (label.trim_start().to_owned(), value.abridged(ROW_WIDTH))
                };
                lines.extend(values.iter().zip(1..).take(turns).map(turn));
                if row.is_abridged || values.len() > turns {
                    lines.push((format!("{instance} later ones").trim_start().to_owned(), "…".to_owned()));
                }
            }
        }
    }
    let width = lines.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0).min(ROW_WIDTH);
    let lines = lines.iter().map(|(label, value)| format!("{label:width$} = {value}"));
    let more = hover.is_abridged.then(|| "# and more instances".to_owned());
    Some(lines.chain(more).collect::<Vec<_>>().join("\n"))
}

fn in_full(value: &Value) -> String {
    let line = value.abridged(MAX_VALUE_WIDTH);
    if line.len() >= MAX_VALUE_WIDTH || line.len() <= HINT_WIDTH && value.as_str().is_none() {
        return line;
    }
    let text = value.to_string();
    let mut lines: Vec<_> = text.lines().collect();
    if lines.len() > MAX_VALUE_LINES {
        lines.splice(MAX_VALUE_LINES.., ["…"]);
    }
    lines.join("\n")
}
