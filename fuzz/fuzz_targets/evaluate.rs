//! Any project in memory evaluates and prints, and after edits it equals a fresh evaluation.
//!
//! The input is split into files at lines of the form `# file: NAME`, and what comes first is
//! `main.tf`. A name that comes again is an edit.

#![no_main]

use std::collections::BTreeMap;
use std::io;

use tflive::{Edit, Filter, Options, Project, Snapshot};

/// What the recorded expressions refer to.
const PRELUDE: &str = include_str!("../../snapshots/cases/expressions/prelude.tf");

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut files = BTreeMap::new();
    if text.starts_with("# prelude") {
        files.insert("prelude.tf", PRELUDE);
    }
    let mut edits = Vec::new();
    for section in sections(text) {
        match files.contains_key(section.0) {
            true => edits.push(section),
            false => drop(files.insert(section.0, section.1)),
        }
    }
    let open = |files: &BTreeMap<&str, &str>| Project::in_memory(files.clone(), Options::new().threads(1));
    let Ok(mut project) = open(&files) else { return };
    print(&project.snapshot());
    for (name, contents) in edits {
        files.insert(name, contents);
        project.apply(Edit::new().write(name, contents)).expect("a write is accepted");
        if let Ok(fresh) = open(&files) {
            assert_eq!(plan(&project.snapshot()), plan(&fresh.snapshot()));
        }
    }
});

fn sections(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut parts = text.split("# file: ");
    let first = parts.next().map(|contents| ("main.tf", contents));
    // Two spellings of one path would be one file to the project and two here.
    let is_plain = |name: &str| name.split('/').all(|part| !matches!(part, "" | "." | ".."));
    let rest = parts.filter_map(|section| section.split_once('\n'));
    first.into_iter().chain(rest.filter(move |(name, _)| is_plain(name)))
}

fn print(snapshot: &Snapshot) {
    for entry in snapshot.entries(&Filter::all()).iter().take(100) {
        let shown = entry.value().map(|value| value.abridged(200)).unwrap_or_default();
        assert!(!shown.contains(char::is_control), "{shown:?}");
        drop(snapshot.value_at(&entry.address()));
    }
    snapshot.needs().expect("nothing cancels it");
    snapshot.write_plan_json(&Filter::all(), io::sink()).expect("nothing cancels it");
}

fn plan(snapshot: &Snapshot) -> String {
    let mut json = Vec::new();
    snapshot.write_plan_json(&Filter::all(), &mut json).expect("nothing cancels it");
    String::from_utf8(json).expect("JSON is UTF-8")
}
