//! Ranges of files, with lines and columns.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::ser::{Serialize, SerializeMap, Serializer};
use tflive_config::files::relative;
use tflive_config::finding::Place;
use tflive_queries::RevisionReader;

use crate::Snapshot;

/// A range of a file, with the text that the file had then.
#[derive(Clone)]
pub struct Location {
    pub(crate) place: Place,
    source: Arc<Source>,
    start: Position,
    end: Position,
}

/// A point in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[non_exhaustive]
pub struct Position {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    /// Counted from 0.
    pub byte: usize,
}

/// What the locations in one file share.
#[derive(Clone)]
struct Source {
    path: PathBuf,
    filename: String,
    /// It is a file that Terragrunt reads, whose strings may end up anywhere.
    is_of_unit: bool,
    line_starts: Vec<usize>,
    reader: RevisionReader,
    /// For each line, whether it may hold a secret. Worked out when first asked for.
    secret_lines: OnceLock<Option<Vec<bool>>>,
}

impl Source {
    /// Counted from 1.
    fn line_of(&self, byte: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= byte)
    }

    fn find_secret_lines(&self, place: &Place) -> Option<Vec<bool>> {
        if self.is_of_unit {
            let names_a_place = |line: &str| {
                matches!(
                    line.split([' ', '=']).next(),
                    Some("source" | "path" | "config_path" | "include" | "dependency" | "generate")
                )
            };
            return Some(
                place
                    .text
                    .split('\n')
                    .map(|line| line.contains('"') && !names_a_place(line.trim_start()))
                    .collect(),
            );
        }
        let mut lines = vec![false; self.line_starts.len()];
        for range in self.reader.read(|view| view.secrets_in(&place.path, &place.text)).ok()? {
            let last = range.end.saturating_sub(1).max(range.start);
            lines[self.line_of(range.start) - 1..self.line_of(last)].fill(true);
        }
        Some(lines)
    }
}

impl Location {
    /// The file's absolute path.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The file's path from the root module, with forward slashes.
    pub fn filename(&self) -> &str {
        &self.source.filename
    }

    /// The whole text of the file. It may hold secrets.
    pub fn source(&self) -> &str {
        &self.place.text
    }

    /// Whether its lines should be kept from view, since they may hold a sensitive value.
    ///
    /// It speaks only for the lines from its start to its end. Ask before the project is edited: after
    /// that, the answer may be true for any line.
    pub fn may_show_secret(&self) -> bool {
        let lines = self.source.secret_lines.get_or_init(|| self.source.find_secret_lines(&self.place));
        let own = lines.as_ref().and_then(|lines| lines.get(self.start.line - 1..self.end.line));
        own.is_none_or(|own| own.contains(&true))
    }

    pub(crate) fn seen_from(&self, folder: &Path) -> Self {
        self.may_show_secret();
        let source = Source { filename: relative(folder, self.path()), ..Source::clone(&self.source) };
        Self { source: Arc::new(source), ..self.clone() }
    }

    /// The same range under the name that another location has for this file.
    pub(crate) fn in_file_of(&self, other: &Self) -> Self {
        Self { source: other.source.clone(), ..self.clone() }
    }

    /// The bytes of [`source`](Self::source) that it covers.
    pub fn range(&self) -> Range<usize> {
        self.start.byte..self.end.byte
    }

    /// Its first character.
    pub fn start(&self) -> Position {
        self.start
    }

    /// Just past its last character.
    pub fn end(&self) -> Position {
        self.end
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.filename(), self.start.line, self.start.column)
    }
}

impl std::fmt::Debug for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self}-{}:{}", self.end.line, self.end.column)
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("filename", self.filename())?;
        map.serialize_entry("start", &self.start)?;
        map.serialize_entry("end", &self.end)?;
        map.end()
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        let (own, others) = (&self.place, &other.place);
        (&own.range, self.path(), self.filename()) == (&others.range, other.path(), other.filename())
            && (Arc::ptr_eq(&own.text, &others.text) || own.text == others.text)
    }
}

impl Eq for Location {}

/// Turns the places of one revision into locations, indexing the lines of each file once.
pub(crate) struct Locator<'a> {
    snapshot: &'a Snapshot,
    /// Each with the position last found in it. Counting from there keeps a long line from being read many times.
    files: HashMap<Arc<Path>, (Arc<Source>, Position)>,
}

impl<'a> Locator<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, files: HashMap::new() }
    }

    pub fn locate(&mut self, place: &Place) -> Location {
        let (snapshot, unit) = (self.snapshot, self.snapshot.setting.unit.as_ref());
        let place = unit.and_then(|unit| unit.folder.generator_of(&place.path)).unwrap_or(place);
        let text = &*place.text;
        let (source, last) = self.files.entry(place.path.clone()).or_insert_with(|| {
            let path = snapshot.real_path(&place.path);
            let source = Source {
                filename: relative(&snapshot.setting.seat.folder, &path),
                is_of_unit: unit.is_some_and(|unit| unit.watched.contains(&*place.path)),
                path,
                line_starts: [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect(),
                reader: self.snapshot.reader.clone(),
                secret_lines: OnceLock::new(),
            };
            (Arc::new(source), Position { line: 1, column: 1, byte: 0 })
        });
        let letters = |from: usize, to: usize| {
            let between = text.get(from..to).unwrap_or_default();
            between.chars().count() - usize::from(from == 0 && between.starts_with('\u{feff}'))
        };
        let mut position = |byte: usize| {
            let byte = text.floor_char_boundary(byte);
            let line = source.line_of(byte);
            let column = match line == last.line {
                true => last.column + letters(last.byte, byte) - letters(byte, last.byte),
                false => 1 + letters(source.line_starts[line - 1], byte),
            };
            *last = Position { line, column, byte };
            *last
        };
        let (start, end) = (position(place.range.start), position(place.range.end));
        Location { place: place.clone(), source: source.clone(), start, end }
    }
}
