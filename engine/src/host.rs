//! All that the interpreter knows of the world outside one expression.

use std::path::Path;
use std::sync::Arc;

use tflive_syntax::{Dialect, ExprId, Expression, Name, Release};

use crate::{Halt, Memo, Value};

/// One step of a reference, with its key already evaluated.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub at: ExprId,
    pub kind: StepKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StepKind {
    Attribute(Name),
    Index(Value),
    /// The steps to take from each element.
    Splat(Vec<Step>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FileError {
    NotFound,
    /// Its contents are unknown: something writes it during the plan, or they would have to be downloaded.
    NotAtHand,
    Other(String),
}

impl From<std::io::Error> for FileError {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => Self::NotFound,
            std::io::ErrorKind::WouldBlock => Self::NotAtHand,
            _ => Self::Other(error.to_string()),
        }
    }
}

/// What is at a path, after following symbolic links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileKind {
    File,
    Folder,
    /// A device, pipe or socket, or a link that leads nowhere.
    Other,
    /// It may or may not be there, so a listing that would have it is unknown.
    Uncertain,
}

pub trait Host {
    /// Any symbol that no `for` binds, with the whole chain of steps written after it.
    /// The host narrows as far as it can and applies the rest with [`traverse`](crate::traverse).
    fn reference(&mut self, root: &Name, at: ExprId, steps: &[Step]) -> Result<Value, Halt>;

    /// When true, `lookup(REF, key, default)` with a known key asks for `REF[key]` rather than for `REF`,
    /// and gives the default if that last step finds no such member.
    fn looks_up_by_member(&mut self, _root: &Name) -> bool {
        false
    }

    /// False where Terraform allows no calls.
    fn allows_functions(&self) -> bool {
        true
    }

    /// Whether `provider::NAME::` functions can exist. A call to one that does is no error.
    fn requires_provider(&mut self, _name: &str) -> bool {
        true
    }

    /// Whether a local name stands for Terraform's own provider.
    fn is_built_in_provider(&mut self, name: &str) -> bool {
        name == "terraform"
    }

    /// The result of `provider::NAME::FUNCTION` for known and unmarked arguments, if the host can compute it.
    fn call_provider(&mut self, _provider: &str, _function: &str, _arguments: &[Value]) -> Option<Value> {
        None
    }

    /// Whether the host has a function of its own with this name. Templates see none of them.
    fn has_function(&self, _name: &str) -> bool {
        false
    }

    /// Calls such a function with known and unmarked arguments. `is_caught` if an error would not be reported.
    fn call_function(
        &mut self,
        _name: &str,
        _at: ExprId,
        _arguments: &[Value],
        _is_caught: bool,
    ) -> Result<Value, Halt> {
        Err(Halt::Failed)
    }

    /// The value of `nameof(self)`, where there is one.
    fn block_name(&mut self) -> Option<Name> {
        None
    }

    fn dialect(&self) -> Dialect {
        Dialect::default()
    }

    fn release(&self) -> Release {
        Release::default()
    }

    /// Whether the expression is written in JSON, where an object cannot repeat a key.
    fn is_json(&self) -> bool {
        false
    }

    /// The root module's absolute path, against which file functions resolve.
    fn working_folder(&self) -> &Path {
        Path::new("/")
    }

    /// The same folder as the user's shell names it, which may be through a link.
    fn shown_folder(&self) -> &Path {
        self.working_folder()
    }

    fn home_folder(&self) -> Option<&Path> {
        None
    }

    /// Paths given to the host are absolute and cleaned. By default there are no files.
    fn read_file(&mut self, _path: &Path) -> Result<Arc<Vec<u8>>, FileError> {
        Err(FileError::NotFound)
    }

    fn file_kind(&mut self, _path: &Path) -> Option<FileKind> {
        None
    }

    fn list_folder(&mut self, _path: &Path) -> Result<Arc<[(String, FileKind)]>, FileError> {
        Err(FileError::NotFound)
    }

    /// A function gave an unknown although its arguments may be known, as `uuid` does.
    fn deferred_call(&mut self, _name: &Name) {}

    /// What such a function gives, if the host plays a whole run.
    fn invented_result(&mut self, _name: &str) -> Option<Value> {
        None
    }

    /// A conditional has chosen the branch at this node.
    fn took_branch(&mut self, _expression: &Expression, _branch: ExprId) {}

    /// Told of the steps taken, now and then and at the end. The host may unwind a cancelled evaluation
    /// here, or return false to stop it at the work limit.
    fn spend(&mut self, _steps: usize) -> bool {
        true
    }

    /// Whether unknowns are to say what they stand for.
    fn wants_terms(&self) -> bool {
        false
    }

    /// While this is on, references are read only to say what an unknown stands for, so they must cause no
    /// problem and no cycle. Gives the earlier setting.
    fn look_aside(&mut self, _is_on: bool) -> bool {
        false
    }

    /// Where the results of operations on large values are kept. It must be emptied when the release or one of the
    /// folders changes.
    fn memo(&self) -> Option<&Memo> {
        None
    }

    /// A name for the value being evaluated, if its loops are to keep their turns for the next time.
    fn memo_owner(&self) -> Option<u64> {
        None
    }

    /// The node whose every value is passed to [`observe`](Host::observe).
    fn observed(&self) -> Option<ExprId> {
        None
    }

    fn observe(&mut self, _value: &Value) {}
}
