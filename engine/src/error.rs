//! Why an evaluation gave no value.

use tflive_syntax::ExprId;

use crate::Limit;

/// A mistake at one node. Its text never holds a sensitive value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    pub code: &'static str,
    pub summary: String,
    pub detail: String,
    pub at: ExprId,
}

impl Error {
    pub fn new(code: &'static str, at: ExprId, summary: impl Into<String>) -> Error {
        Error { code, summary: summary.into(), detail: String::new(), at }
    }

    pub fn limit(at: ExprId, limit: Limit) -> Error {
        Error::new(code::LIMIT, at, limit.to_string())
    }

    pub fn with_detail(self, detail: impl Into<String>) -> Error {
        Error { detail: detail.into(), ..self }
    }

    pub fn suggesting(self, name: Option<&str>) -> Error {
        match name {
            Some(name) => self.with_detail(format!("Did you mean `{}`?", name.escape_debug())),
            None => self,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// Mistakes found here. One expression can hold several independent ones.
    Errors(Vec<Error>),
    /// Something it read had failed, and was reported there. Neither `try` nor an untaken branch catches it.
    Failed,
    /// It read a member of a cycle. Evaluation stops at once, with no further call to the host.
    Poison,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Halt {
        Halt::Errors(vec![error])
    }
}

/// The codes of the engine's errors.
pub mod code {
    pub const AMBIGUOUS_KEY: &str = "ambiguous-key";
    pub const ARGUMENT_COUNT: &str = "argument-count";
    pub const DUPLICATE_KEY: &str = "duplicate-key";
    pub const FUNCTION_FAILED: &str = "function-failed";
    pub const INVALID_ARGUMENT: &str = "invalid-argument";
    pub const INVALID_INDEX: &str = "invalid-index";
    pub const INVALID_OPERATION: &str = "invalid-operation";
    pub const INVALID_TYPE: &str = "invalid-type";
    pub const LIMIT: &str = "limit";
    pub const MISSING_KEY: &str = "missing-key";
    pub const NOT_CONSTANT: &str = "not-constant";
    pub const NULL_VALUE: &str = "null-value";
    pub const TYPE_MISMATCH: &str = "type-mismatch";
    pub const UNDECLARED_FUNCTION: &str = "undeclared-function";
    pub const UNDECLARED_SYMBOL: &str = "undeclared-symbol";
    pub const UNSUPPORTED_ATTRIBUTE: &str = "unsupported-attribute";
}
