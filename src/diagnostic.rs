//! Errors, warnings and notices.

use serde::ser::{Serialize, SerializeMap, Serializer};
use tflive_config::finding::{Finding, Level};

use crate::location::Locator;
use crate::{Location, Snapshot};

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

impl Diagnostic {
    pub(crate) fn all(snapshot: &Snapshot, findings: &[Finding]) -> Vec<Self> {
        let mut locator = Locator::new(snapshot);
        let diagnostic = |finding: &Finding| Self {
            severity: match finding.level {
                Level::Error => Severity::Error,
                Level::Warning => Severity::Warning,
                Level::Notice | Level::Strict | Level::Extension => Severity::Info,
            },
            code: finding.code.as_str(),
            summary: finding.summary.clone(),
            detail: finding.detail.clone(),
            location: finding.place.as_ref().map(|place| locator.locate(place)),
            related: finding.related.iter().map(|(at, note)| (locator.locate(at), note.clone())).collect(),
        };
        findings.iter().map(diagnostic).collect()
    }

    /// The same, with the names of files starting from another folder than the root module's.
    #[must_use]
    pub fn seen_from(&self, folder: &std::path::Path) -> Self {
        let related =
            self.related.iter().map(|(location, note)| (location.seen_from(folder), note.clone())).collect();
        Self {
            location: self.location.as_ref().map(|location| location.seen_from(folder)),
            related,
            ..self.clone()
        }
    }

    /// The same with other locations, unless `moved` has none for one of them.
    pub(crate) fn relocated(&self, mut moved: impl FnMut(&Location) -> Option<Location>) -> Option<Self> {
        let related = self
            .related
            .iter()
            .map(|(location, note)| Some((moved(location)?, note.clone())))
            .collect::<Option<_>>()?;
        let location = self.location.as_ref().map_or(Some(None), |location| moved(location).map(Some))?;
        Some(Self { location, related, ..self.clone() })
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

    /// The summary without the strings that it quotes, any of which may be the value of a variable.
    pub fn summary_without_values(&self) -> String {
        tflive_queries::without_quotations(&self.summary)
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
