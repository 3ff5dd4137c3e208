//! Why a request has no answer.

use lsp_server::ErrorCode;

use serde_json::Value as Json;

pub type Answer = Result<Json, Failure>;

pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl From<tflive::Error> for Failure {
    fn from(error: tflive::Error) -> Self {
        let is_outdated = error.kind() == tflive::ErrorKind::Cancelled;
        Self::new(
            if is_outdated { ErrorCode::ContentModified } else { ErrorCode::RequestFailed },
            error.to_string(),
        )
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::new(ErrorCode::InvalidParams, error.to_string())
    }
}

/// Turns a panic into a failure.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Failure::new(ErrorCode::InternalError, "tflive met a bug of its own; its log has the details"))
    })
}
