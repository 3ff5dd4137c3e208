//! Terragrunt units, as one more source of a root module's files and variables. Nothing is run, fetched or written.
//!
//! `file` evaluates one file with the `functions`, `merge` lays it over its includes, and `source`, `generate` and
//! `arguments` turn the result into the `folder` that Terraform would see.

mod arguments;
mod dependency;
mod file;
mod folder;
mod functions;
mod generate;
mod merge;
mod scope;
mod source;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_engine::Value;
use tflive_syntax::{Code, Name};

pub use self::folder::WorkingFolder;
pub use self::source::named_files;
use crate::files::{FileKind, FileSystem, Overlay};
use crate::finding::{Finding, Level, Place};
pub use crate::supplied::UNIT_FILE;
use crate::supplied::UnitInputs;

/// What the state of another unit would hold, were it applied as it is written.
pub enum Applied {
    /// An object, without those that are null.
    Outputs(Value),
    Unknown,
    /// The units on the way round, from the one that was asked for.
    Cycle(Vec<PathBuf>),
}

/// What a unit is evaluated with.
pub struct Request<'a> {
    pub folder: &'a Path,
    pub files: &'a Overlay,
    pub environment: &'a BTreeMap<String, String>,
    /// `plan`, or `apply` for a dependency.
    pub command: &'a str,
    pub applied: &'a dyn Fn(&Path) -> Applied,
}

/// A name in a Terragrunt file, with its value.
#[derive(Clone)]
pub struct Binding {
    /// Such as `inputs.name`, `local.name` or `dependency.net.outputs`.
    pub address: String,
    pub name: Place,
    /// Where its expression ends.
    pub end: usize,
    pub value: Value,
    /// Where its expression refers to others, by the start of their addresses.
    pub reads: Vec<(String, Place)>,
    /// The unit that a dependency leads to.
    pub unit: Option<PathBuf>,
}

/// All that Terragrunt would hand to Terraform.
pub struct Unit {
    pub folder: WorkingFolder,
    pub variables: Arc<UnitInputs>,
    /// As they are written, null ones too.
    pub inputs: Vec<(Name, Value, Place)>,
    /// As it is written, and hidden if it has a password.
    pub source: Value,
    pub bindings: Vec<Binding>,
    pub findings: Vec<Finding>,
    /// The files that Terragrunt itself reads or looks for.
    pub watched: BTreeSet<PathBuf>,
}

/// The evaluation of one unit.
struct Run<'a> {
    request: &'a Request<'a>,
    findings: RefCell<Vec<Finding>>,
    bindings: RefCell<Vec<Binding>>,
    watched: RefCell<BTreeSet<PathBuf>>,
    /// The files being read, outermost first.
    open: RefCell<Vec<PathBuf>>,
    /// What `read_terragrunt_config` has given for each file.
    read: RefCell<BTreeMap<PathBuf, Value>>,
}

pub fn is_unit(folder: &Path, files: &dyn FileSystem) -> bool {
    files.kind(&folder.join(UNIT_FILE)) == Some(FileKind::File)
}

impl Unit {
    pub fn evaluate(request: &Request) -> Self {
        let run = Run::new(request);
        let config = run.config(&request.folder.join(UNIT_FILE));
        let mut folder = run.working_folder(&config);
        let variables = Arc::new(run.variables(&config, &mut folder));
        if folder.has_module() {
            run.generate(&config, &mut folder);
        }
        for (name, hook, place) in &config.hooks {
            let commands = hook.get("commands").and_then(Value::items).unwrap_or_default();
            if commands.iter().any(|it| {
                matches!(it.as_str(), Some("plan" | "init" | "init-from-module" | "terragrunt-read-config"))
            }) {
                let summary = format!("the hook `{name}` is not run, so the files are evaluated as they are");
                run.report(Finding::error(Code::HookNotRun, summary).level(Level::Warning).at(place.clone()));
            }
        }
        let source = config.terraform("source").cloned().unwrap_or(Value::null());
        let has_password = source.as_str().is_none_or(|text| {
            text.split_once("://").is_some_and(|(_, rest)| {
                rest.split('@').next().is_some_and(|user| rest.contains('@') && user.contains(':'))
            })
        });
        let source = if has_password && source.is_known() && !source.is_null() {
            source.with_marks(tflive_engine::Marks::CONCEALED)
        } else {
            source.with_hidden_terms()
        };
        Self {
            folder,
            variables,
            source,
            inputs: config.inputs(),
            bindings: run.bindings.take(),
            findings: run.findings.take(),
            watched: run.watched.take(),
        }
    }
}

impl<'a> Run<'a> {
    fn new(request: &'a Request<'a>) -> Self {
        let (findings, bindings, watched, open, read) = <_>::default();
        Self { request, findings, bindings, watched, open, read }
    }

    fn report(&self, finding: Finding) {
        self.findings.borrow_mut().push(finding);
    }

    fn mistake(&self, summary: impl Into<String>, place: &Place) {
        self.report(Finding::error(Code::InvalidUnit, summary).at(place.clone()));
    }

    /// The file system, once it is noted that this path matters.
    fn files_at(&self, path: &Path) -> &Overlay {
        self.watched.borrow_mut().insert(path.to_owned());
        self.request.files
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        self.files_at(path).kind(path)
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.request.environment.get(name).map(String::as_str).filter(|text| !text.is_empty())
    }
}
