//! Evaluates an expression before any instance exists: a module's source, or a part that lowering writes out.
//!
//! The caller says what each name is worth. Functions and files are dealt with here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_engine::{Dialect, FileError, FileKind, Halt, Host, Step, Value};
use tflive_syntax::{ExprId, Name};

use super::Context;

/// One expression's evaluation, with `resolve` answering for its references.
pub struct ConstantHost<'a, Resolve> {
    context: &'a Context<'a>,
    resolve: Resolve,
    /// What `nameof(self)` gives.
    pub block_name: Option<Name>,
    pub paths_read: Vec<PathBuf>,
}

impl<'a, Resolve: FnMut(&Name, ExprId, &[Step]) -> Result<Value, Halt>> ConstantHost<'a, Resolve> {
    pub fn new(context: &'a Context<'a>, resolve: Resolve) -> Self {
        Self { context, resolve, block_name: None, paths_read: Vec::new() }
    }
}

/// The value of `path.NAME` in a module whose `path.module` is given.
pub fn path_value(name: &str, module: &str, root: &Path) -> Option<Value> {
    match name {
        "module" => Some(Value::string(module)),
        "root" => Some(Value::string(".")),
        "cwd" => Some(Value::string(tflive_engine::forward_slashes(root))),
        _ => None,
    }
}

impl<Resolve: FnMut(&Name, ExprId, &[Step]) -> Result<Value, Halt>> Host for ConstantHost<'_, Resolve> {
    fn reference(&mut self, root: &Name, at: ExprId, steps: &[Step]) -> Result<Value, Halt> {
        (self.resolve)(root, at, steps)
    }

    fn block_name(&mut self) -> Option<Name> {
        self.block_name.clone()
    }

    fn dialect(&self) -> Dialect {
        self.context.dialect
    }

    fn working_folder(&self) -> &Path {
        self.context.root
    }

    fn shown_folder(&self) -> &Path {
        self.context.shown_root
    }

    fn home_folder(&self) -> Option<&Path> {
        self.context.home
    }

    fn read_file(&mut self, path: &Path) -> Result<Arc<Vec<u8>>, FileError> {
        self.paths_read.push(path.to_owned());
        Ok(self.context.files.read(path)?)
    }

    fn file_kind(&mut self, path: &Path) -> Option<FileKind> {
        self.paths_read.push(path.to_owned());
        self.context.files.kind(path)
    }

    fn list_folder(&mut self, path: &Path) -> Result<Arc<[(String, FileKind)]>, FileError> {
        self.paths_read.push(path.to_owned());
        Ok(self.context.files.list_names(path)?)
    }
}
