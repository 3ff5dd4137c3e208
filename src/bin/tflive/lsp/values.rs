//! The requests that show values: hover, inlay hints and code lenses.

use serde_json::{Value as Json, json};
use tflive::Value;
use tflive::editor::{Hint, Hover, Lens};

use super::picks::{MAX_CHOICES, PICK};
use super::protocol::{Answer, AtPosition, InDocument, InRange};
use super::{Server, markdown};
use crate::render::counted;

const HINT_WIDTH: usize = 60;
const ROW_WIDTH: usize = 80;
const MAX_ROWS: usize = 16;

/// A value that is longer than this on one line is shown only in part.
const MAX_VALUE_WIDTH: usize = 2_000;
const MAX_VALUE_LINES: usize = 60;

impl Server {
    pub(super) fn hover(&mut self, params: AtPosition) -> Answer {
        let Some(target) = self.target(&params.text_document.uri)? else { return Ok(Json::Null) };
        let mut merged: Option<Hover> = None;
        for (root, document) in &target.documents {
            let Some(mut hover) = document.hover(target.text.offset(params.position))? else { continue };
            hover.rows.iter_mut().for_each(|row| row.instance = self.label(&target, root, &row.instance));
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
        let notes = types.iter().chain(&hover.causes).chain(&hover.description);
        let (kind, paragraphs): (_, Vec<_>) =
            match self.client.lists("/textDocument/hover/contentFormat", "markdown") {
                true => {
                    let code = table(&hover).map(|table| markdown::code_block(&table));
                    ("markdown", code.into_iter().chain(notes.map(|note| markdown::sentence(note))).collect())
                }
                false => ("plaintext", table(&hover).into_iter().chain(notes.cloned()).collect()),
            };
        let contents = json!({ "kind": kind, "value": paragraphs.join("\n\n") });
        Ok(json!({ "contents": contents, "range": target.text.range(&hover.range) }))
    }

    pub(super) fn hints(&mut self, params: InRange) -> Answer {
        let Some(target) = self.target(&params.text_document.uri)? else { return Ok(Json::Null) };
        let hint = |hint: &Hint| {
            let width = HINT_WIDTH / hint.values.len();
            let values = hint.values.iter().map(|value| value.abridged(width));
            let values: Vec<_> = values.chain(hint.is_abridged.then(|| "…".to_owned())).collect();
            let label = format!("= {}", values.join(" | "));
            json!({ "position": target.text.position(hint.offset), "label": label, "paddingLeft": true })
        };
        Ok(target.shown().hints(target.text.offsets(params.range))?.iter().map(hint).collect())
    }

    pub(super) fn lenses(&mut self, params: InDocument) -> Answer {
        let uri = &params.text_document.uri;
        let Some(target) = self.target(uri)? else { return Ok(Json::Null) };
        let lens = |range, title: String, subject: Json| {
            let command = json!({ "title": title, "command": PICK, "arguments": [subject] });
            json!({ "range": target.text.range(range), "command": command })
        };
        let callers = self.choices(&target, None)?;
        let of_file = callers.first().map(|shown| {
            let at_least = if callers.len() >= MAX_CHOICES { "at least " } else { "" };
            let title = format!("{at_least}{}, showing {}", counted(callers.len(), "caller"), shown.label);
            lens(&(0..0), title, json!({ "uri": uri }))
        });
        let blocks = target.shown().lenses()?;
        let of_blocks = blocks
            .iter()
            .map(|block| lens(&block.range, title(block), json!({ "uri": uri, "block": block.block })));
        Ok(of_file.into_iter().chain(of_blocks).collect())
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
