//! The signature of the call that is being typed.

use tflive_engine::function;

use super::Document;
use super::typing::{GroupKind, Typing};
use crate::Error;

/// A built-in function, as a call to it needs it shown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// Such as `join(separator string, lists ...list(string))`.
    pub label: String,
    /// What it does, in a sentence.
    pub description: String,
    /// The piece of the label for each parameter.
    pub parameters: Vec<String>,
    /// The position of the parameter at the cursor, unless there are too many arguments.
    pub active: Option<usize>,
}

impl Document {
    /// The innermost call of a built-in function that is open at an offset. It need not be finished.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn signature(&self, offset: usize) -> Result<Option<Signature>, Error> {
        self.read(|page| {
            let (builtin, argument) =
                Typing::at(page.file, offset)?.groups.iter().rev().find_map(|group| match group.kind {
                    GroupKind::Parentheses(name) => {
                        Some((function(name, page.view.supplied.dialect)?, group.commas))
                    }
                    _ => None,
                })?;
            let fixed = builtin.params.iter().map(|param| format!("{} {}", param.name, param.kind.ty()));
            let variadic = builtin.variadic.map(|param| format!("{} ...{}", param.name, param.kind.ty()));
            Some(Signature {
                label: builtin.to_string(),
                description: builtin.doc.to_owned(),
                parameters: fixed.chain(variadic).collect(),
                active: builtin.param(argument).map(|_| argument.min(builtin.params.len())),
            })
        })
    }
}
