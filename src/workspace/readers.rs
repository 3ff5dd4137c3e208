//! Which roots and environments have to do with a file. Nothing here evaluates.

use std::path::Path;

use tflive_config::supplied::{Assignment, SettingsFile, Supplied};
use tflive_queries::Purpose;

use super::{Root, Target, Workspace};
use crate::project::repository::Footprint;

impl Workspace {
    /// The roots that have a file among those of their modules, under any of its names.
    pub fn roots_with(&self, file: &Path) -> Vec<&Root> {
        let mut roots = Vec::from_iter(self.holders(file).into_iter().map(|(root, _)| root));
        roots.dedup();
        roots
    }

    /// The same, each with the folder in which it has the file.
    pub(crate) fn holders(&self, file: &Path) -> Vec<(&Root, std::path::PathBuf)> {
        let (survey, real) = (self.survey(), self.real_path(file));
        let folders: Vec<_> =
            survey.names_of(&real).chain([real.as_path()]).filter_map(Path::parent).collect();
        let mut holders = Vec::new();
        for root in self.roots() {
            let own = survey.modules_of(root.path()).into_iter().filter(|module| folders.contains(module));
            holders.extend(own.map(|folder| (root, folder.to_owned())));
        }
        holders
    }

    /// The targets that read a file of variables, mocks or settings, and the units that may read it. Those of the roots
    /// around the file come first.
    pub fn targets_reading(&self, file: &Path) -> impl Iterator<Item = Target> {
        let (survey, real) = (self.survey(), self.real_path(file));
        let mut roots = Vec::from_iter(self.roots());
        roots.sort_by_key(|root| std::cmp::Reverse(real.starts_with(root.path()).then(|| root.name().len())));
        let targets =
            roots.into_iter().flat_map(|root| root.targets().into_iter().map(move |target| (root, target)));
        let reads = move |(root, target): &(&Root, Target)| match root.is_unit {
            true => {
                real.parent().is_some_and(|folder| root.path().starts_with(folder))
                    || survey.modules_of(root.path()).contains(real.as_path())
            }
            false => self.supplied_footprint(target).paths.contains(&real),
        };
        targets.filter(reads).map(|(_, target)| target)
    }

    /// What a target's settings, variables, mocks and state are read from.
    pub(super) fn supplied_footprint(&self, target: &Target) -> Footprint {
        let settings = self.seat(target, Purpose::OneShot).options.settings_for(target.path());
        Footprint::of(Supplied::load(target.path(), &settings, &self.files).watched(), &self.files)
    }

    /// The roots that may read the outputs of others.
    pub(crate) fn output_readers(&self) -> impl Iterator<Item = &Root> {
        let survey = self.survey();
        self.roots().iter().filter(move |root| root.is_unit || survey.may_read_states(root.path()))
    }

    /// A root in the given environment if it has that, and else in its first. Where the user names variables files and
    /// states no environments, those files are the choice, and it is in none.
    pub fn target(&self, root: &Root, environment: Option<&str>) -> Target {
        let first = || {
            let stored = SettingsFile::read(root.path(), Some(&self.folder), None, &self.files);
            let given = self.options.settings_for(root.path()).assignments;
            let has_files = stored.var_files().next().is_some()
                || given.iter().any(|it| matches!(it, Assignment::File(_)));
            root.environments.first().filter(|_| stored.states_environments() || !has_files)
        };
        let chosen = root.environments.iter().find(|name| Some(name.as_str()) == environment).or_else(first);
        Target { environment: chosen.cloned(), ..root.plain() }
    }
}
