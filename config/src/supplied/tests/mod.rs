mod mocks;
mod schema;
mod settings;
mod state;
mod variables;

use std::path::{Path, PathBuf};

use tflive_engine::{Marks, Style, Value, render};

use super::{Settings, Supplied};
use crate::files::Overlay;

const ROOT: &str = "/project";

fn path(name: &str) -> PathBuf {
    Path::new(ROOT).join(name)
}

fn files(texts: &[(&str, &str)]) -> Overlay {
    let mut files = Overlay::default();
    texts.iter().for_each(|(name, text)| files.write(path(name), text.as_bytes().to_vec()));
    files
}

fn load(texts: &[(&str, &str)], settings: &Settings) -> Supplied {
    Supplied::load(ROOT.as_ref(), settings, &files(texts))
}

fn environment(pairs: &[(&str, &str)]) -> Settings {
    let environment = pairs.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
    Settings { environment, ..Settings::default() }
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

fn value(text: &str) -> Value {
    let parsed = tflive_syntax::parse_expression(text).unwrap();
    tflive_engine::evaluate_constant(&parsed.expression, parsed.expression.root()).unwrap()
}

/// A value on one line: `?` is unknown, `!` precedes what is sensitive, and a set is `<...>`.
fn shown(value: &Value) -> String {
    let mark = if value.marks().contains(Marks::SENSITIVE) { "!" } else { "" };
    let text = if let Some(items) = value.items() {
        let items = items.iter().map(shown).collect::<Vec<_>>().join(" ");
        if matches!(value.unmarked(), Value::Set(..)) { format!("<{items}>") } else { format!("[{items}]") }
    } else if let Some(entries) = value.entries() {
        let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}={}", shown(value))).collect();
        format!("{{{}}}", entries.join(" "))
    } else if value.is_null() {
        "null".to_owned()
    } else if value.is_known() {
        render(value.unmarked(), Style::default())
    } else {
        "?".to_owned()
    };
    format!("{mark}{text}")
}

/// Each finding's level, code and the text at its place.
fn findings(supplied: &Supplied) -> Vec<String> {
    let findings = supplied.findings().into_iter().map(|finding| {
        let place = finding.place.unwrap();
        format!("{:?} {} {}", finding.level, finding.code, &place.text[place.range])
    });
    findings.collect()
}
