//! What the projects of one repository know of each other: whose state is where, and the outputs of each root.

mod footprint;
mod links;
mod outputs;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tflive_config::files::{Overlay, repository_top};
use tflive_config::repository::{StateName, Survey};
use tflive_config::supplied::{SETTINGS_FILE, SettingsFile, environments, is_variables_file};
use tflive_engine::Value;

pub(crate) use self::footprint::Footprint;
pub(crate) use self::links::StateReaders;
pub(crate) use self::outputs::{Outputs, Visit};

/// A root's folder, and one of its environments.
pub(crate) type Key = (PathBuf, Option<String>);

/// Every edit must be told to it. What it lacks is worked out when first needed.
#[derive(Default)]
pub(crate) struct Repository {
    known: Mutex<Known>,
}

#[derive(Clone, Default)]
struct Known {
    /// By the folder at the top.
    surveys: HashMap<PathBuf, Arc<Survey>>,
    owners: HashMap<PathBuf, Arc<HashMap<StateName, Vec<Key>>>>,
    outputs: HashMap<Key, Arc<Outputs>>,
}

impl Repository {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock()
    }

    pub fn survey(&self, top: &Path, files: &Overlay) -> Arc<Survey> {
        self.known().surveys.entry(top.to_owned()).or_insert_with(|| Arc::new(Survey::of(top, files))).clone()
    }

    /// Says whether the roots or their environments may have changed.
    pub fn notice(&self, paths: &[PathBuf], files: &Overlay) -> bool {
        let known = &mut *self.known();
        known.outputs.retain(|_, outputs| !paths.iter().any(|path| outputs.footprint.holds(path)));
        let mut has_changed =
            paths.iter().any(|path| path.ends_with(SETTINGS_FILE) || is_variables_file(path));
        for survey in known.surveys.values_mut() {
            has_changed |= Arc::make_mut(survey).refresh(paths, files);
        }
        if has_changed {
            known.owners.clear();
            known.outputs.clear();
        }
        has_changed
    }

    pub fn fork(&self) -> Self {
        Self { known: Mutex::new(self.known().clone()) }
    }

    pub fn forget_outputs(&self) {
        self.known().outputs.clear();
    }

    /// The one root and environment that has a state. `top` stands in where `reader` is in no repository.
    fn owner(&self, state: &StateName, reader: &Path, top: Option<&Path>, files: &Overlay) -> Option<Key> {
        let top = repository_top(files, reader).or(top)?;
        let survey = self.survey(top, files);
        let owners = self
            .known()
            .owners
            .entry(top.to_owned())
            .or_insert_with(|| Arc::new(owners(&survey, top, files)))
            .clone();
        if let [only] = &owners.get(state)?[..] { Some(only.clone()) } else { None }
    }
}

fn owners(survey: &Survey, top: &Path, files: &Overlay) -> HashMap<StateName, Vec<Key>> {
    let mut owners = HashMap::<_, Vec<_>>::new();
    for root in survey.roots().into_iter().filter(|root| !survey.is_unit(root)) {
        let (kind, written) = survey.backend(root).unwrap_or(("local".into(), Value::object([])));
        let names = environments(root, Some(top), files);
        for environment in names.iter().cloned().map(Some).chain(names.is_empty().then_some(None)) {
            let stored = SettingsFile::read(root, Some(top), environment.as_deref(), files);
            let settings = Value::object(
                written.entries().unwrap_or_default().iter().cloned().chain(stored.backend_config),
            );
            if let Some(state) =
                StateName::of(&kind, &settings, stored.workspace.as_deref().unwrap_or("default"), root)
            {
                owners.entry(state).or_default().push((root.to_owned(), environment));
            }
        }
    }
    owners
}
