//! What a prompt for expressions needs, besides evaluating them.

use crate::{Error, Snapshot};

/// Whether the text of an expression stops inside brackets, a comment or a heredoc, so that more lines may
/// complete it.
///
/// ```
/// assert!(tflive::is_incomplete("[for zone in var.zones :"));
/// assert!(!tflive::is_incomplete("\"[\""));
/// ```
pub fn is_incomplete(expression: &str) -> bool {
    tflive_syntax::is_incomplete(expression)
}

impl Snapshot {
    /// What an expression may name in a scope, as for [`evaluate`](Self::evaluate), sorted: `var.zone`,
    /// `aws_vpc.main`, `each.key` and so on. A function's name ends in `(`.
    ///
    /// # Errors
    /// If the scope is wrong, or the snapshot is cancelled.
    pub fn names(&self, scope: &str) -> Result<Vec<String>, Error> {
        self.read(|view| view.names_in(scope))?.map_err(Error::refused)
    }
}
