//! Diagnostics for a CI system: SARIF, and GitHub's workflow commands.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};
use tflive::{Diagnostic, Position, Severity};

use super::inert;

const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A diagnostic without its project.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Annotation {
    pub severity: Severity,
    pub code: String,
    pub summary: String,
    pub detail: String,
    /// The file from the top of the repository, and the start and end within it.
    pub place: Option<(String, Position, Position)>,
}

impl Annotation {
    pub fn of(diagnostic: &Diagnostic, top: &Path) -> Self {
        let place =
            diagnostic.seen_from(top).location().map(|it| (it.filename().to_owned(), it.start(), it.end()));
        let [code, summary, detail] =
            [diagnostic.code(), diagnostic.summary(), diagnostic.detail()].map(str::to_owned);
        Self { severity: diagnostic.severity(), code, summary, detail, place }
    }

    fn message(&self) -> String {
        format!("{}\n{}", self.summary, self.detail).trim_end().to_owned()
    }

    fn level(&self, of_notice: &'static str) -> &'static str {
        match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            _ => of_notice,
        }
    }

    pub fn workflow_command(&self) -> String {
        let escaped = |text: &str| inert(text).replace('%', "%25").replace('\n', "%0A");
        let place = self.place.as_ref().map(|(file, start, end)| {
            let file = escaped(file).replace(':', "%3A").replace(',', "%2C");
            let columns =
                (start.line == end.line).then(|| format!("col={},endColumn={},", start.column, end.column));
            format!("file={file},line={},endLine={},{}", start.line, end.line, columns.unwrap_or_default())
        });
        format!(
            "::{} {}title={}::{}",
            self.level("notice"),
            place.unwrap_or_default(),
            self.code,
            escaped(&self.message())
        )
    }

    fn sarif_result(&self) -> Json {
        let location = |(file, start, end): &(String, Position, Position)| {
            let region = json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column });
            let uri = utf8_percent_encode(file, ESCAPED_IN_URI).to_string();
            json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region } })
        };
        // SARIF reads brackets as the start of a link.
        let text = self.message().replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        json!({ "ruleId": self.code, "level": self.level("note"), "message": { "text": text }, "locations": Vec::from_iter(self.place.iter().map(location)) })
    }
}

pub fn sarif(annotations: &[Annotation]) -> Json {
    let codes = std::collections::BTreeSet::from_iter(annotations.iter().map(|it| &it.code));
    let rules = Vec::from_iter(codes.into_iter().map(|code| json!({ "id": code })));
    let driver = json!({ "name": "tflive", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let results = Vec::from_iter(annotations.iter().map(Annotation::sarif_result));
    json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results }] })
}
