//! Edits that an editor is asked to make.

use std::collections::BTreeMap;

use tflive_config::finding::Place;

use crate::location::Locator;
use crate::{Edit, Location, Snapshot};

/// New text for a range of a file. The file may not exist yet.
#[derive(Clone)]
#[non_exhaustive]
pub struct Replacement {
    /// What is replaced.
    pub location: Location,
    /// It has the line endings of its file.
    pub text: String,
}

/// A fix or a refactoring.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CodeAction {
    /// What it does, in a few words.
    pub title: String,
    /// What sort of action it is.
    pub kind: CodeActionKind,
    /// They do not overlap.
    pub replacements: Vec<Replacement>,
    /// The local that a refactoring adds or removes.
    pub(super) local: Option<String>,
}

/// The sorts of [`CodeAction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CodeActionKind {
    /// It mends a mistake, or supplies what is missing.
    Fix,
    /// It moves an expression into a new local.
    Extract,
    /// It puts a local's expression in the place of each use.
    Inline,
}

impl CodeAction {
    pub(super) fn new(
        snapshot: &Snapshot,
        title: String,
        edits: impl IntoIterator<Item = (Place, String)>,
    ) -> Self {
        let mut locator = Locator::new(snapshot);
        let replacements =
            edits.into_iter().map(|(place, text)| Replacement::new(locator.locate(&place), &text));
        Self { title, kind: CodeActionKind::Fix, replacements: replacements.collect(), local: None }
    }
}

impl Replacement {
    pub(super) fn new(location: Location, text: &str) -> Self {
        let line_end = if location.source().contains("\r\n") { "\r\n" } else { "\n" };
        Self { text: text.replace("\r\n", "\n").replace('\n', line_end), location }
    }

    /// The edit that makes all of them.
    pub fn edit(all: &[Self]) -> Edit {
        let mut files = BTreeMap::<_, Vec<&Self>>::new();
        all.iter().for_each(|it| files.entry(it.location.path()).or_default().push(it));
        files.into_iter().fold(Edit::new(), |edit, (path, mut own)| {
            own.sort_by_key(|it| (it.location.range().start, it.location.range().end));
            let mut text = own[0].location.source().to_owned();
            own.iter().rev().for_each(|it| text.replace_range(it.location.range(), &it.text));
            edit.write(path, text)
        })
    }
}

/// An edit that adds a block, which comes with an empty line before it, to the end of a file.
pub(super) fn appended(file: Place, block: &str) -> (Place, String) {
    let text = match file.text.chars().last() {
        None => block.trim_start().to_owned(),
        Some('\n') => block.to_owned(),
        Some(_) => format!("\n{block}"),
    };
    (Place { range: file.text.len()..file.text.len(), ..file }, text)
}

pub(super) fn is_json(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|it| it == "json")
}
