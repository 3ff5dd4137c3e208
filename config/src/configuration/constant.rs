//! Evaluates an expression before any instance exists: a module's source, or a part that lowering writes out.
//!
//! The caller says what each name is worth. Functions and files are dealt with here.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_engine::{Dialect, FileError, FileKind, Halt, Host, Step, Value};
use tflive_syntax::{ExprId, Name};

use super::Context;
use crate::files::FileSystem;

/// One expression's evaluation, with `resolve` answering for its references.
pub struct ConstantHost<'a, Resolve> {
    files: &'a dyn FileSystem,
    root: &'a Path,
    shown_root: &'a Path,
    home: Option<&'a Path>,
    dialect: Dialect,
    resolve: Resolve,
    /// What `nameof(self)` gives.
    pub block_name: Option<Name>,
    pub paths_read: Vec<PathBuf>,
    /// What gives the time and UUIDs, and something that tells this expression from others.
    pub trial: Option<(&'a crate::supplied::Trial, usize)>,
}

impl<'a, Resolve: FnMut(&Name, ExprId, &[Step]) -> Result<Value, Halt>> ConstantHost<'a, Resolve> {
    pub fn new(context: &'a Context<'a>, resolve: Resolve) -> Self {
        let Context { files, root, shown_root, home, dialect, .. } = *context;
        Self { shown_root, home, dialect, ..Self::in_folder(root, files, resolve) }
    }

    /// For an expression outside any configuration.
    pub fn in_folder(root: &'a Path, files: &'a dyn FileSystem, resolve: Resolve) -> Self {
        Self {
            files,
            root,
            shown_root: root,
            home: None,
            dialect: Dialect::default(),
            resolve,
            block_name: None,
            paths_read: Vec::new(),
            trial: None,
        }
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

    fn invented_result(&mut self, name: &str) -> Option<Value> {
        let (trial, call) = self.trial.as_mut()?;
        *call += 1;
        trial.result_of(name, call)
    }

    fn block_name(&mut self) -> Option<Name> {
        self.block_name.clone()
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn working_folder(&self) -> &Path {
        self.root
    }

    fn shown_folder(&self) -> &Path {
        self.shown_root
    }

    fn home_folder(&self) -> Option<&Path> {
        self.home
    }

    fn read_file(&mut self, path: &Path) -> Result<Arc<Vec<u8>>, FileError> {
        self.paths_read.push(path.to_owned());
        Ok(self.files.read(path)?)
    }

    fn file_kind(&mut self, path: &Path) -> Option<FileKind> {
        self.paths_read.push(path.to_owned());
        self.files.kind(path)
    }

    fn list_folder(&mut self, path: &Path) -> Result<Arc<[(String, FileKind)]>, FileError> {
        self.paths_read.push(path.to_owned());
        Ok(self.files.list_names(path)?)
    }
}
