//! What the user asked for.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_engine::{Dialect, Value};
use tflive_syntax::Name;

use super::reader::InputReader;
use super::settings_file::{Request, SettingsFile};
use super::{Link, SharedWork, Subject, Trial, UnitInputs};
use crate::files::FileSystem;

/// The name of the settings file in the root module.
pub const SETTINGS_FILE: &str = ".tflive.hcl";

/// What the user asked for. Paths are absolute and normalized.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Settings {
    pub assignments: Vec<Assignment>,
    pub workspace: Option<String>,
    pub mocks: Vec<PathBuf>,
    pub mock_providers: Option<bool>,
    pub state: Option<PathBuf>,
    pub schemas: Vec<PathBuf>,
    pub dialect: Option<Dialect>,
    pub strict: Option<bool>,
    /// The process's own is never read here.
    pub environment: BTreeMap<String, String>,
    /// By the addresses of instances.
    pub kept: Arc<BTreeMap<String, Kept>>,
    /// The name of one of the root's environments.
    pub chosen: Option<String>,
    /// Outside a repository, the outermost folder whose settings file counts.
    pub top: Option<PathBuf>,
    /// What other roots give to data sources, by the addresses of those.
    pub links: Arc<BTreeMap<String, Link>>,
    /// Present if the root module is the working folder of a Terragrunt unit.
    pub unit: Option<Arc<UnitInputs>>,
    pub shared: SharedWork,
    /// Present in a test.
    pub trial: Option<Arc<Trial>>,
    pub subject: Option<Subject>,
}

/// What an instance keeps from an earlier revision that is taken to have been applied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kept {
    /// The arguments whose changes it ignores.
    pub arguments: BTreeMap<Name, Value>,
    /// What mocks, state or an import gave it: an object, or null for nothing.
    pub results: Option<Value>,
}

/// A `--var` or a `--var-file`.
#[derive(Clone, PartialEq, Eq)]
pub enum Assignment {
    Value(String, String),
    File(PathBuf),
    /// By a test file.
    Evaluated(Name, Value, crate::finding::Place),
}

/// The stored settings that change no value. Each front end decides whether to honour them: a file in a
/// repository must not be able to reveal secrets in an editor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preferences {
    pub threads: Option<NonZeroUsize>,
    pub color: Option<Color>,
    pub show_sensitive: Option<bool>,
}

impl Preferences {
    /// They are needed before anything else is loaded.
    pub fn read(root: &Path, files: &dyn FileSystem) -> Self {
        SettingsFile::load(&Request::plain(root, None), &mut InputReader::new(root, &[], files)).preferences
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    Auto,
    Always,
    Never,
}
