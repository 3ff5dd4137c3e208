//! Errors, warnings and notices, with lines and columns.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};
use tflive_queries::files::relative;
use tflive_queries::finding::{Finding, Level, Place};

/// How much a [`Diagnostic`] matters. The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The configuration is wrong.
    Error,
    /// It is valid, but probably not as intended.
    Warning,
    /// A notice: something is unknown for want of an input, or is not plain Terraform.
    Info,
}

/// Something to tell the author of a configuration. It serializes as `terraform validate -json` does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    severity: Severity,
    code: &'static str,
    summary: String,
    detail: String,
    location: Option<Location>,
    related: Vec<(Location, String)>,
}

/// A range of a file, with the text that the file had then.
#[derive(Clone, PartialEq, Eq)]
pub struct Location {
    pub(crate) place: Place,
    filename: Arc<str>,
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

impl Diagnostic {
    pub(crate) fn all(root: &Path, findings: &[Finding]) -> Vec<Self> {
        let mut locator = Locator::new(root);
        let diagnostic = |finding: &Finding| Self {
            severity: match finding.level {
                Level::Error => Severity::Error,
                Level::Warning => Severity::Warning,
                Level::Notice | Level::Extension => Severity::Info,
            },
            code: finding.code,
            summary: finding.summary.clone(),
            detail: finding.detail.clone(),
            location: finding.place.as_ref().map(|place| locator.locate(place)),
            related: finding
                .related
                .iter()
                .map(|(place, note)| (locator.locate(place), note.clone()))
                .collect(),
        };
        findings.iter().map(diagnostic).collect()
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The kind of diagnostic, such as `cycle`. Unlike the wording, it never changes.
    pub fn code(&self) -> &str {
        self.code
    }

    /// One line.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// An explanation, which may be empty or have several lines.
    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// Where it is, unless it concerns no file.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// Other places that matter, such as the steps of a cycle, each with what happens there.
    pub fn related(&self) -> impl ExactSizeIterator<Item = (&Location, &str)> {
        self.related.iter().map(|(location, note)| (location, note.as_str()))
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Related<'a> {
            message: &'a str,
            range: &'a Location,
        }
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("severity", &self.severity)?;
        map.serialize_entry("code", self.code)?;
        map.serialize_entry("summary", &self.summary)?;
        map.serialize_entry("detail", &self.detail)?;
        if let Some(location) = &self.location {
            map.serialize_entry("range", location)?;
        }
        if !self.related.is_empty() {
            let related: Vec<_> = self.related().map(|(range, message)| Related { message, range }).collect();
            map.serialize_entry("related", &related)?;
        }
        map.end()
    }
}

impl Location {
    /// The file's absolute path.
    pub fn path(&self) -> &Path {
        &self.place.path
    }

    /// The file's path from the root module, with forward slashes.
    pub fn filename(&self) -> &str {
        &self.filename
    }

    /// The whole text of the file. It may hold secrets.
    pub fn source(&self) -> &str {
        &self.place.text
    }

    /// Whether its lines should be kept from view, since they may hold a sensitive value.
    pub fn may_show_secret(&self) -> bool {
        self.filename.contains(".tfvars")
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
        write!(f, "{}:{}:{}", self.filename, self.start.line, self.start.column)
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

/// Turns the places of one revision into locations, indexing the lines of each file once.
pub(crate) struct Locator<'a> {
    root: &'a Path,
    files: HashMap<Arc<Path>, (Arc<str>, Vec<usize>)>,
}

impl<'a> Locator<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, files: HashMap::new() }
    }

    pub fn locate(&mut self, place: &Place) -> Location {
        let text = &*place.text;
        let (filename, line_starts) = self.files.entry(place.path.clone()).or_insert_with(|| {
            let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
            (relative(self.root, &place.path).into(), starts.collect())
        });
        let position = |byte: usize| {
            let byte = text.floor_char_boundary(byte);
            let line = line_starts.partition_point(|start| *start <= byte);
            let before = text.get(line_starts[line - 1]..byte).unwrap_or_default();
            Position { line, column: before.trim_start_matches('\u{feff}').chars().count() + 1, byte }
        };
        let (start, end) = (position(place.range.start), position(place.range.end));
        Location { place: place.clone(), filename: filename.clone(), start, end }
    }
}
