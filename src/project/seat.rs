//! Where a project stands: its folder, its files, its options and the repository around it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_config::files::Overlay;
use tflive_config::supplied::Settings;
use tflive_config::terragrunt::{Applied, Request, Unit, is_unit};
use tflive_engine::Value;
use tflive_queries::Purpose;

use crate::Options;
use crate::project::repository::{Key, Outputs, Repository, Visit};

#[derive(Clone)]
pub(crate) struct Seat {
    /// Of a Terragrunt unit, its own folder and not the one that Terraform would run in.
    pub folder: PathBuf,
    pub files: Overlay,
    pub options: Options,
    pub repository: Arc<Repository>,
    pub purpose: Purpose,
    /// It is evaluated for another root, which reads its state.
    pub is_applied: bool,
}

/// A seat with what one revision has made of it.
pub(crate) struct Setting {
    pub seat: Seat,
    pub unit: Option<Arc<Unit>>,
    /// Those of the other roots that it reads.
    pub linked: Vec<Arc<Outputs>>,
}

impl Seat {
    pub fn alone(folder: &Path, files: Overlay, options: Options, purpose: Purpose) -> Self {
        Self {
            folder: folder.to_owned(),
            files,
            options,
            repository: Arc::default(),
            purpose,
            is_applied: false,
        }
    }

    pub fn key(&self) -> Key {
        (self.folder.clone(), self.options.chosen().map(str::to_owned))
    }

    /// That of a root whose state this one reads.
    pub fn of_other(&self, (folder, environment): &Key, purpose: Purpose) -> Self {
        let options = self.options.for_other_root(&self.folder, environment.clone());
        Self { folder: folder.clone(), options, purpose, is_applied: true, ..self.clone() }
    }

    /// Evaluates Terragrunt's files, if there are any.
    pub fn settle(self, visit: &mut Visit) -> Setting {
        if !is_unit(&self.folder, &self.files) {
            return Setting { seat: self, unit: None, linked: Vec::new() };
        }
        let (visit, linked) = (RefCell::new(visit), RefCell::new(Vec::new()));
        let applied = |unit: &Path| {
            let outputs = visit.borrow_mut().outputs((unit.to_owned(), None), &self);
            linked.borrow_mut().push(outputs.clone());
            match (&outputs.values, outputs.cycle.iter().any(|(unit, _)| *unit == self.folder)) {
                (_, true) => Applied::Cycle(outputs.cycle.iter().map(|(unit, _)| unit.clone()).collect()),
                (Some(values), _) => {
                    Applied::Outputs(Value::object(values.iter().map(|it| (it.0.clone(), it.1.clone()))))
                }
                (None, _) => Applied::Unknown,
            }
        };
        let (environment, command) = (
            &self.options.settings_for(&self.folder).environment,
            if self.is_applied { "apply" } else { "plan" },
        );
        let unit = Unit::evaluate(&Request {
            folder: &self.folder,
            files: &self.files,
            environment,
            command,
            applied: &applied,
        });
        Setting { seat: self, unit: Some(Arc::new(unit)), linked: linked.take() }
    }
}

impl Setting {
    /// The folder that Terraform runs in.
    pub fn root(&self) -> &Path {
        self.unit.as_ref().map_or(&self.seat.folder, |unit| unit.folder.root())
    }

    pub fn files(&self) -> Overlay {
        self.unit
            .as_ref()
            .map_or_else(|| self.seat.files.clone(), |unit| Overlay::over(Arc::new(unit.folder.clone())))
    }

    pub fn settings(&self) -> Settings {
        Settings {
            unit: self.unit.as_ref().map(|unit| unit.variables.clone()),
            ..self.seat.options.settings_for(&self.seat.folder)
        }
    }

    pub fn lacks_module(&self) -> bool {
        self.unit.as_ref().is_some_and(|unit| !unit.folder.has_module())
    }

    /// The paths under which Terraform sees a real file or folder.
    pub fn copies_of(&self, real: &Path) -> Vec<PathBuf> {
        self.unit.as_ref().map_or_else(|| vec![real.to_owned()], |unit| unit.folder.copies_of(real))
    }
}
