//! How a project is evaluated.

use std::path::{Path, PathBuf};

use tflive_config::files::normalized;
use tflive_config::supplied::{Assignment, Settings, SharedWork};

/// Whose version of the language to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// Terraform 1.15.
    #[default]
    Terraform,
    /// OpenTofu 1.11.
    OpenTofu,
}

/// Settings that lie over those of the root module's `.tflive.hcl`.
///
/// A relative path starts from the root module.
#[derive(Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    settings: Settings,
    pub(crate) threads: usize,
}

impl Options {
    /// No settings, and no environment variables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a root variable, as Terraform's `-var` does. Later variables and variable files win.
    pub fn var(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.assignments.push(Assignment::Value(name.into(), value.into()));
        self
    }

    /// Adds a `.tfvars` or `.tfvars.json` file.
    pub fn var_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.assignments.push(Assignment::File(path.into()));
        self
    }

    /// Chooses one of the root's [environments](crate::Root::environments), as `--env` does.
    pub fn env(mut self, name: impl Into<String>) -> Self {
        self.settings.chosen = Some(name.into());
        self
    }

    /// The value of `terraform.workspace`.
    pub fn workspace(mut self, name: impl Into<String>) -> Self {
        self.settings.workspace = Some(name.into());
        self
    }

    /// Adds a `*.tfmock.hcl` file with results for data sources and computed attributes.
    pub fn mocks(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.mocks.push(path.into());
        self
    }

    /// Takes such results from a state file, or from `terraform show -json` of a state or plan.
    pub fn state(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.state = Some(path.into());
        self
    }

    /// Adds the output of `terraform providers schema -json`.
    pub fn schema(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.schemas.push(path.into());
        self
    }

    /// Whether to evaluate as `terraform test` plans with every provider mocked. Schemas then apply, but no
    /// default, no normalising and no local data source.
    pub fn mock_providers(mut self, mocked: bool) -> Self {
        self.settings.mock_providers = Some(mocked);
        self
    }

    /// Whose version of the language to follow.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.settings.dialect = Some(match dialect {
            Dialect::Terraform => tflive_engine::Dialect::Terraform,
            Dialect::OpenTofu => tflive_engine::Dialect::OpenTofu,
        });
        self
    }

    /// Whether all that Terraform would reject is an error, the language extensions included.
    pub fn strict(mut self, strict: bool) -> Self {
        self.settings.strict = Some(strict);
        self
    }

    /// Environment variables, of which `TF_VAR_*`, `TF_CLI_ARGS`, `TF_CLI_ARGS_plan`, `TF_WORKSPACE`, `TF_DATA_DIR`,
    /// `PWD`, `HOME` and `USERPROFILE` count, and `XDG_CACHE_HOME` and `LOCALAPPDATA`, which lead to cached schemas.
    /// A Terragrunt unit sees them all. The library never reads those of the process.
    pub fn environment<K: Into<String>, V: Into<String>>(
        mut self,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        self.settings
            .environment
            .extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// The number of threads, which is fixed when a project opens. Zero, the default, leaves it to
    /// `.tflive.hcl`, or else the number of cores.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    pub(crate) fn chosen(&self) -> Option<&str> {
        self.settings.chosen.as_deref()
    }

    pub(crate) fn top(&self) -> Option<&Path> {
        self.settings.top.as_deref()
    }

    pub(crate) fn in_workspace(&self, top: &Path, chosen: Option<String>, shared: &SharedWork) -> Self {
        let settings =
            Settings { top: Some(top.to_owned()), chosen, shared: shared.clone(), ..self.settings.clone() };
        Self { settings, threads: self.threads }
    }

    /// Without what is meant for the run in `own` alone, such as its variables and its state.
    pub(crate) fn for_other_root(&self, own: &Path, chosen: Option<String>) -> Self {
        let Settings { schemas, dialect, top, shared, mut environment, .. } = self.settings_for(own);
        environment.retain(|name, _| !name.starts_with("TF_") && name != "TG_SOURCE");
        Self {
            settings: Settings { schemas, dialect, top, shared, environment, chosen, ..Settings::default() },
            threads: self.threads,
        }
    }

    pub(crate) fn settings_for(&self, root: &Path) -> Settings {
        let mut settings = self.settings.clone();
        let var_files = settings.assignments.iter_mut().filter_map(|assignment| match assignment {
            Assignment::File(path) => Some(path),
            _ => None,
        });
        for path in
            var_files.chain(&mut settings.mocks).chain(&mut settings.state).chain(&mut settings.schemas)
        {
            *path = normalized(&root.join(&*path));
        }
        settings
    }
}
