//! What a file watcher needs to know.

use std::path::{Path, PathBuf};

use tflive_config::is_configuration;
use tflive_config::supplied::is_variables_file;
use tflive_config::terragrunt::UNIT_FILE;

use crate::project::repository::Footprint;
use crate::{Error, Snapshot};

impl Snapshot {
    /// The absolute paths of the files and folders that evaluation has looked at or for, sorted. Some may
    /// not exist. For the entries of a folder among them, ask [`would_read`](Self::would_read).
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn watched(&self) -> Result<Vec<PathBuf>, Error> {
        let mut paths = self.read(|view| view.watched())?;
        if let Some(unit) = &self.setting.unit {
            paths = paths
                .iter()
                .flat_map(|path| unit.folder.sources_of(path))
                .chain(unit.watched.iter().cloned())
                .collect();
        }
        paths.extend(self.setting.linked.iter().flat_map(|outputs| outputs.footprint.paths.iter().cloned()));
        Ok(paths.into_iter().collect())
    }

    /// Whether a change to this entry of a [`watched`](Self::watched) folder matters: it is named like a
    /// configuration, variables or mock file, or it has come or gone where `fileset` looks.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn would_read(&self, path: &Path) -> Result<bool, Error> {
        let (unit, linked) = (&self.setting.unit, &self.setting.linked);
        let is_read_elsewhere = linked.iter().any(|outputs| outputs.footprint.holds(path))
            || unit
                .as_ref()
                .is_some_and(|unit| path.parent().is_some_and(|folder| unit.watched.contains(folder)));
        let is_input = is_configuration(path) || is_variables_file(path) || path.ends_with(UNIT_FILE);
        Ok(is_read_elsewhere && is_input
            || self.read(|view| self.setting.copies_of(path).iter().any(|copy| view.would_read(copy)))?)
    }

    /// Empty if the snapshot is cancelled.
    pub(crate) fn footprint(&self) -> Footprint {
        self.footprint_after(&Footprint::default(), &[])
    }

    pub(crate) fn footprint_after(&self, earlier: &Footprint, changed: &[PathBuf]) -> Footprint {
        let files = self
            .reader
            .glance(|view| Vec::from_iter(view.config.local_files().map(|(path, _)| self.real_path(path))));
        earlier.after(changed, self.watched().into_iter().chain(files).flatten(), &self.setting.seat.files)
    }

    /// The file that a path of the evaluation stands for, which differs in a Terragrunt unit.
    pub(crate) fn real_path(&self, path: &Path) -> PathBuf {
        self.setting
            .unit
            .as_ref()
            .and_then(|unit| unit.folder.source_of(path))
            .unwrap_or_else(|| path.to_owned())
    }
}
