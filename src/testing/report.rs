//! The verdicts of a suite of tests.

use std::time::Duration;

use crate::{Diagnostic, Location, Severity};

/// A verdict. The worst sorts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Status {
    /// Something that it waits for has ended in an error.
    Skip,
    /// It passes, if the providers accept the arguments.
    Pass,
    /// It depends on something that only a real provider can tell.
    Undecided,
    /// An assertion is false, or an expected failure did not come.
    Fail,
    /// It could not be planned, applied or judged.
    Error,
}

/// The verdicts of all files.
#[derive(Clone, Debug)]
pub struct TestReport {
    pub(super) files: Vec<FileReport>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

/// The verdicts of one file's runs.
#[derive(Clone, Debug)]
pub struct FileReport {
    pub(super) name: String,
    pub(super) runs: Vec<RunReport>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

/// The verdict of one `run` block.
#[derive(Clone, Debug)]
pub struct RunReport {
    pub(super) name: String,
    pub(super) location: Location,
    pub(super) status: Status,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) elapsed: Option<Duration>,
    /// Each part of an assertion, with its value as text.
    pub(super) values: Vec<(Location, String)>,
}

fn worst(statuses: impl Iterator<Item = Status>, diagnostics: &[Diagnostic]) -> Status {
    let own = diagnostics.iter().any(|it| it.severity() == Severity::Error).then_some(Status::Error);
    statuses.chain(own).max().unwrap_or(Status::Pass)
}

impl TestReport {
    /// The worst of all.
    pub fn status(&self) -> Status {
        worst(self.files.iter().map(FileReport::status), &self.diagnostics)
    }

    /// In the order in which they ran. There are none if a file or the module is malformed.
    pub fn files(&self) -> &[FileReport] {
        &self.files
    }

    /// What is malformed.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl FileReport {
    /// Its path from the root module.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The worst of its runs and its own diagnostics.
    pub fn status(&self) -> Status {
        worst(self.runs.iter().map(RunReport::status), &self.diagnostics)
    }

    /// Those that have a verdict.
    pub fn runs(&self) -> &[RunReport] {
        &self.runs
    }

    /// Those that belong to no run.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl RunReport {
    /// Its label.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The header of its block.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Its verdict.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Why it does not pass.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// How long it took. `None` if it was skipped, or no edit has reached it since it last ran.
    pub fn elapsed(&self) -> Option<Duration> {
        self.elapsed
    }

    /// The references in its assertions, each with its value as text, in which secrets are hidden.
    pub fn values(&self) -> &[(Location, String)] {
        &self.values
    }
}
