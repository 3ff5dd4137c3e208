//! Why a request to the library has no answer. Mistakes in a configuration are diagnostics instead.

use std::fmt::{self, Display};

use tflive_queries::{Cancelled, NoAnswer};

/// A request that could not be carried out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The sorts of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or folder cannot be read or written.
    Io,
    /// An address or expression is malformed, or names something that does not exist.
    InvalidRequest,
    /// The value depends on an error or a cycle, which the diagnostics describe.
    Failed,
    /// The project has been edited since the snapshot was taken. Take a new one and ask again.
    Cancelled,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn io(error: impl Display) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }

    pub(crate) fn cancelled(_: Cancelled) -> Self {
        Self::new(ErrorKind::Cancelled, "the project has been edited since this snapshot was taken")
    }

    pub(crate) fn refused(refusal: NoAnswer) -> Self {
        match refusal {
            NoAnswer::Invalid(reason) => Self::new(ErrorKind::InvalidRequest, reason),
            NoAnswer::Failed => Self::new(ErrorKind::Failed, "it depends on a value that has an error"),
            NoAnswer::Cycle => Self::new(ErrorKind::Failed, "it depends on a cycle"),
        }
    }

    /// What sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
