//! Values from outside the configuration: variables, settings, provider schemas, mocks and state.
//!
//! Invariant: no message made here quotes a value, since any of them may be a secret.

mod environments;
mod lock;
mod mocks;
mod reader;
mod results;
mod schemas;
mod settings;
mod settings_file;
mod shared_work;
mod source;
mod state;
mod surroundings;
#[cfg(test)]
mod tests;
mod trial;
mod unit_inputs;
mod variables;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_engine::Dialect;
use tflive_providers::Schemas;
use tflive_syntax::Name;

pub use self::environments::is_variables_file;
pub use self::lock::{LOCK_FILE, LockedProvider};
pub use self::mocks::{Mock, MockGroup, Mocks};
pub use self::reader::InputError;
pub(crate) use self::reader::InputReader;
use self::reader::Loaded;
pub use self::results::{GivenBy, Link, ResultKey, SuppliedResult, SuppliedResults};
pub use self::settings::{Assignment, Color, Kept, Preferences, SETTINGS_FILE, Settings};
use self::settings_file::Stored;
pub use self::settings_file::{SETTING_NAMES, SettingsFile, environments, root_patterns};
pub use self::shared_work::SharedWork;
pub use self::source::InputFile;
pub(crate) use self::source::suggestion;
pub use self::state::State;
pub(crate) use self::surroundings::assignments_in;
pub use self::trial::{Subject, Trial};
pub(crate) use self::unit_inputs::json_text;
pub use self::unit_inputs::{UNIT_FILE, UnitInputs};
pub use self::variables::{AssignedBy, Variables};
use crate::files::{FileSystem, normalized};
use crate::finding::Finding;

/// Everything loaded, with `.tflive.hcl` laid under the given settings.
#[derive(Clone)]
pub struct Supplied {
    pub dialect: Dialect,
    pub strict: bool,
    pub workspace: Name,
    pub data_folder: PathBuf,
    /// The value of `path.cwd`.
    pub shown_root: PathBuf,
    pub home: Option<PathBuf>,
    pub variables: Arc<Variables>,
    pub schemas: Arc<Schemas>,
    pub results: Arc<SuppliedResults>,
    parts: Arc<Parts>,
}

/// Each input with the request that it was loaded for, so that it can be loaded again alone.
struct Parts {
    root: PathBuf,
    settings: Settings,
    file: Loaded<settings_file::Request, SettingsFile>,
    dialect: Loaded<Option<Dialect>, Dialect>,
    selected_workspace: Loaded<PathBuf, Option<Name>>,
    variables: Loaded<variables::Request, Variables>,
    schemas: Loaded<schemas::Request, Arc<Schemas>>,
    mocks: Loaded<(Vec<PathBuf>, Dialect), Mocks>,
    state: Loaded<Option<PathBuf>, Option<State>>,
}

impl Supplied {
    /// An input that cannot be read is left out and listed in `errors`, so that a watcher carries on.
    pub fn load(root: &Path, settings: &Settings, files: &dyn FileSystem) -> Self {
        Self::assemble(None, settings, InputReader::new(root, &[], files))
    }

    /// Loads again only what `paths` (files or folders) or other settings touch. The `Arc`s of the
    /// rest stay the same.
    pub fn update(&mut self, root: &Path, settings: &Settings, paths: &[PathBuf], files: &dyn FileSystem) {
        let parts = &self.parts;
        let same_root = parts.root == root;
        if same_root && parts.settings == *settings && !parts.logs().any(|log| log.is_touched(paths)) {
            return;
        }
        *self = Self::assemble(same_root.then_some(self), settings, InputReader::new(root, paths, files));
    }

    fn assemble(previous: Option<&Self>, settings: &Settings, reader: InputReader) -> Self {
        let (root, old) = (reader.root, previous.map(|previous| &*previous.parts));
        let environment = |name: &str| settings.environment.get(name).filter(|text| !text.is_empty());

        let home = settings.unit.as_ref().map_or(root, |unit| &unit.folder).to_owned();
        let request =
            settings_file::Request { root: home, top: settings.top.clone(), chosen: settings.chosen.clone() };
        let file = reader.refresh(old.map(|old| &old.file), request, SettingsFile::load);
        let stored = file.value.clone();
        let found_dialect = reader.refresh(
            old.map(|old| &old.dialect),
            settings.dialect.or(stored.dialect),
            surroundings::dialect,
        );
        let dialect = *found_dialect.value;
        let data_folder =
            normalized(&root.join(environment("TF_DATA_DIR").map_or(".terraform", |text| text)));

        let selected_workspace =
            reader.refresh(old.map(|old| &old.selected_workspace), data_folder.clone(), |folder, reader| {
                let text = reader.optional_text(&folder.join("environment"))?;
                Some(Name::new(text.trim())).filter(|name| !name.is_empty())
            });
        let named = settings.workspace.as_ref().or(environment("TF_WORKSPACE")).or(stored.workspace.as_ref());
        let workspace = named.map(Name::new).or(Option::clone(&selected_workspace.value));

        let request = variables::Request::new(settings, &stored);
        let variables = reader.refresh(old.map(|old| &old.variables), request, Variables::load);
        let request = schemas::Request::new(settings, &stored);
        let schemas = reader.refresh(old.map(|old| &old.schemas), request, |request, reader| {
            schemas::load(request, &settings.shared, reader)
        });
        let request = ([&stored.mocks[..], &settings.mocks].concat(), dialect);
        let mocks = reader.refresh(old.map(|old| &old.mocks), request, |(paths, dialect), reader| {
            Mocks::load(paths, *dialect, reader)
        });
        let request = settings.state.clone().or(stored.state.clone());
        let state = reader.refresh(old.map(|old| &old.state), request, |path, reader| {
            reader.decode(path.as_ref()?, |bytes| State::from_bytes(&bytes))
        });

        let results = match previous {
            Some(previous)
                if previous.parts.mocks.is(&mocks)
                    && previous.parts.state.is(&state)
                    && (&previous.parts.settings.links, &previous.parts.settings.trial)
                        == (&settings.links, &settings.trial) =>
            {
                previous.results.clone()
            }
            _ => Arc::new(SuppliedResults::new(
                mocks.value.clone(),
                state.value.clone(),
                state.request.as_deref(),
                settings.links.clone(),
                settings.trial.clone(),
            )),
        };
        Self {
            dialect,
            strict: settings.strict.or(stored.strict).unwrap_or_default(),
            workspace: workspace.unwrap_or(Name::new_static("default")),
            data_folder,
            shown_root: surroundings::shown_root(root, environment("PWD"), reader.files),
            home: environment("HOME").or(environment("USERPROFILE")).map(PathBuf::from),
            variables: variables.value.clone(),
            schemas: Arc::clone(&schemas.value),
            results,
            parts: Arc::new(Parts {
                root: root.to_owned(),
                settings: settings.clone(),
                file,
                dialect: found_dialect,
                selected_workspace,
                variables,
                schemas,
                mocks,
                state,
            }),
        }
    }

    pub fn root(&self) -> &Path {
        &self.parts.root
    }

    pub fn settings(&self) -> &Settings {
        &self.parts.settings
    }

    /// Whether the root module is validated as a whole, and what Terraform rejects in plain files is an error.
    pub fn validates(&self) -> bool {
        self.strict || self.settings().trial.is_some()
    }

    /// The folder in which `tflive init` keeps schemas, if the environment names a cache.
    pub fn schema_cache(&self) -> Option<&Path> {
        self.parts.schemas.request.cache.as_deref()
    }

    /// The inputs that could not be read.
    pub fn errors(&self) -> Vec<InputError> {
        self.parts.logs().flat_map(|log| log.errors.iter().cloned()).collect()
    }

    /// Mistakes in `.tflive.hcl`, variable files and mocks.
    pub fn findings(&self) -> Vec<Finding> {
        self.parts.logs().flat_map(|log| log.findings.iter().cloned()).collect()
    }

    /// The settings file, the data folder, and the files and folders that settings name.
    pub fn named(&self) -> Vec<PathBuf> {
        let Parts { root, settings, file, schemas, mocks, state, .. } = &*self.parts;
        let var_files = settings.assignments.iter().filter_map(|assignment| match assignment {
            Assignment::File(path) => Some(path),
            _ => None,
        });

        let named =
            var_files.chain(file.value.var_files()).chain(&schemas.request.files).chain(&mocks.request.0);
        named
            .chain(&state.request)
            .cloned()
            .chain(root.ancestors().map(|folder| folder.join(SETTINGS_FILE)))
            .chain([self.data_folder.clone()])
            .collect()
    }

    /// The files and folders of mocks.
    pub fn mock_paths(&self) -> &[PathBuf] {
        &self.parts.mocks.request.0
    }

    pub fn would_read(&self, path: &Path) -> bool {
        self.parts.logs().any(|log| log.is_touched(&[path.to_owned()]))
    }

    /// The files that were read or looked for, and the folders that were listed, in order.
    pub fn watched(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.parts.logs().flat_map(|log| log.paths().cloned()).collect();
        paths.sort();
        paths.dedup();
        paths
    }
}

impl Parts {
    fn logs(&self) -> impl Iterator<Item = &reader::Log> {
        let Self { file, dialect, selected_workspace, variables, schemas, mocks, state, .. } = self;
        [
            &*file.log,
            &dialect.log,
            &selected_workspace.log,
            &variables.log,
            &schemas.log,
            &mocks.log,
            &state.log,
        ]
        .into_iter()
    }
}
