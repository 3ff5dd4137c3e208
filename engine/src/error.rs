//! Why an evaluation gave no value.

use tflive_syntax::{Code, Diagnostic, ExprId};

use crate::Limit;

/// A mistake at one node of an expression.
pub type Error = Diagnostic<ExprId>;

impl Limit {
    pub fn error_at(self, node: ExprId) -> Error {
        Error::new(Code::Limit, node, self.to_string())
    }
}

/// Why an expression has no value.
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
