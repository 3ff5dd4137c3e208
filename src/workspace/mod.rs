//! All roots under one folder, each in each of its environments.

mod history;
mod loaded;
mod readers;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tflive_config::files::{Disk, FileKind, FileSystem, Overlay, glob, real_path, relative};
use tflive_config::finding::{Finding, Level};
use tflive_config::repository::Survey;
use tflive_config::supplied::{SharedWork, environments, root_patterns};
use tflive_queries::Purpose;
use tflive_syntax::Code;

use self::loaded::Loaded;
use crate::project::repository::Repository;
use crate::project::{Seat, absolute};
use crate::{Diagnostic, Error, ErrorKind, Options, Project, Snapshot};

/// The roots under a folder. They share files, parses, schemas and threads, and read each other's outputs.
///
/// ```
/// use tflive::{Options, Workspace};
///
/// let workspace = Workspace::open("examples", Options::new())?;
/// for target in workspace.targets(None)? {
///     assert_eq!(target.name(), "network");
///     assert_eq!(workspace.evaluate(&target)?.instance_count(), 3);
/// }
/// # Ok::<(), tflive::Error>(())
/// ```
pub struct Workspace {
    folder: PathBuf,
    files: Overlay,
    options: Options,
    repository: Arc<Repository>,
    shared: SharedWork,
    roots: OnceLock<Vec<Root>>,
    loaded: Loaded,
    arrangement: u64,
    /// Of a commit: the files at which the working tree may differ.
    changed: Vec<PathBuf>,
}

/// A folder that Terraform or Terragrunt runs in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    target: Target,
    is_unit: bool,
    environments: Vec<String>,
}

/// A root in one of its environments, or in none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    name: String,
    environment: Option<String>,
    path: PathBuf,
}

impl Workspace {
    /// Nothing is evaluated yet. The options hold for every root, but for [`Options::env`].
    ///
    /// # Errors
    /// If there is no such folder.
    pub fn open(folder: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        let path = real_path(&Disk, &absolute(folder.as_ref())?);
        match Disk.kind(&path) {
            Some(FileKind::Folder) => {
                Ok(Self::over(path, Overlay::over(Arc::new(Disk)), options, SharedWork::new()))
            }
            _ => Err(Error::io(format!("cannot read `{}`: it is not a folder", folder.as_ref().display()))),
        }
    }

    fn over(folder: PathBuf, files: Overlay, options: Options, shared: SharedWork) -> Self {
        let (repository, roots, loaded, arrangement, changed) = <_>::default();
        Self { folder, files, options, repository, shared, roots, loaded, arrangement, changed }
    }

    /// The same files and options with no project kept. Neither follows the edits of the other.
    pub(crate) fn fork(&self) -> Self {
        let fresh =
            Self::over(self.folder.clone(), self.files.clone(), self.options.clone(), self.shared.clone());
        Self { repository: Arc::new(self.repository.fork()), roots: self.roots.clone(), ..fresh }
    }

    /// Absolute, with its links followed.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn survey(&self) -> Arc<Survey> {
        self.repository.survey(&self.folder, &self.files)
    }

    /// The folders of configuration that no other calls or that have a backend, and the Terragrunt units, sorted.
    /// Hidden folders, linked ones and those that git ignores are left out.
    pub fn roots(&self) -> &[Root] {
        self.roots.get_or_init(|| {
            let mut roots = Vec::from_iter(self.survey().roots().into_iter().map(|path| self.root_at(path)));
            roots.sort_by(|a, b| a.target.cmp(&b.target));
            roots
        })
    }

    /// Any folder, taken as a root.
    pub fn root_at(&self, folder: &Path) -> Root {
        let path = real_path(&self.files, &self.folder.join(folder)).iter().collect::<PathBuf>();
        Root {
            is_unit: tflive_config::terragrunt::is_unit(&path, &self.files),
            environments: environments(&path, Some(&self.folder), &self.files),
            target: Target { name: relative(&self.folder, &path), environment: None, path },
        }
    }

    /// Every root in each of its environments, or only the roots that have the given one.
    ///
    /// # Errors
    /// If no root has it.
    pub fn targets(&self, environment: Option<&str>) -> Result<Vec<Target>, Error> {
        let all = || self.roots().iter().flat_map(Root::targets);
        let targets: Vec<_> =
            all().filter(|it| environment.is_none() || it.environment() == environment).collect();
        let Some(name) = environment.filter(|_| targets.is_empty()) else { return Ok(targets) };
        let names = Vec::from_iter(std::collections::BTreeSet::from_iter(
            all().filter_map(|target| target.environment),
        ));
        let choice = if names.is_empty() {
            "nor any other".to_owned()
        } else {
            format!("choose one of {}", names.join(", "))
        };
        Err(Error::new(
            ErrorKind::InvalidRequest,
            format!("no root has an environment named `{name}`; {choice}"),
        ))
    }

    /// What is wrong with the settings as a whole: the patterns of `root` blocks that match no root.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut findings = Vec::new();
        for file in &self.survey().settings_files {
            let ways: Vec<_> = self
                .roots()
                .iter()
                .map(|root| relative(file.parent().unwrap_or(file), root.path()))
                .collect();
            for (pattern, place) in root_patterns(file, &self.files) {
                if glob(&pattern)
                    .is_some_and(|glob| !ways.iter().any(|way| !way.starts_with("..") && glob.is_match(way)))
                {
                    let finding = Finding::error(Code::UnmatchedPattern, "this pattern matches no root")
                        .level(Level::Warning);
                    findings.push(
                        finding
                            .detail("It starts at the folder of this file. `tflive roots` lists the roots.")
                            .at(place),
                    );
                }
            }
        }
        self.empty(&self.folder)
            .map(|project| Diagnostic::all(&project.snapshot(), &findings))
            .unwrap_or_default()
    }

    /// Evaluates a target and keeps nothing of it. Several threads may do so at once. An input that cannot be read
    /// is a diagnostic.
    ///
    /// # Errors
    /// If its folder is gone.
    pub fn evaluate(&self, target: &Target) -> Result<Snapshot, Error> {
        Ok(Project::at(self.seat(target, Purpose::OneShot))?.snapshot())
    }

    /// The tests of any folder, with the workspace's files as they are now.
    ///
    /// # Errors
    /// If there is no such folder.
    pub fn tests(&self, target: &Target) -> Result<crate::testing::Tests, Error> {
        crate::testing::Tests::at(self.seat(target, Purpose::Editing))
    }

    /// Every folder of configuration, root or not, sorted.
    pub fn modules(&self) -> Vec<Root> {
        let survey = self.survey();
        survey
            .folders
            .iter()
            .filter(|folder| survey.has_configuration(folder))
            .map(|folder| self.root_at(folder))
            .collect()
    }

    fn seat(&self, target: &Target, purpose: Purpose) -> Seat {
        let options = self.options.in_workspace(&self.folder, target.environment.clone(), &self.shared);
        Seat {
            repository: self.repository.clone(),
            ..Seat::alone(&target.path, self.files.clone(), options, purpose)
        }
    }

    /// A project with no files.
    fn empty(&self, folder: &Path) -> Result<Project, Error> {
        Project::over(folder, Overlay::only(folder.to_owned()), &Options::new().threads(self.options.threads))
    }
}

impl Root {
    /// Its path from the workspace's folder, with forward slashes.
    pub fn name(&self) -> &str {
        &self.target.name
    }

    /// Its absolute path.
    pub fn path(&self) -> &Path {
        &self.target.path
    }

    /// Whether it is a Terragrunt unit.
    pub fn is_unit(&self) -> bool {
        self.is_unit
    }

    /// Those that its settings state, or else one for each variables file that Terraform does not load. Sorted.
    pub fn environments(&self) -> &[String] {
        &self.environments
    }

    /// In no environment.
    pub fn plain(&self) -> Target {
        self.target.clone()
    }

    /// One for each environment, or one with none.
    pub fn targets(&self) -> Vec<Target> {
        let names =
            self.environments.iter().cloned().map(Some).chain(self.environments.is_empty().then_some(None));
        names.map(|environment| Target { environment, ..self.target.clone() }).collect()
    }
}

impl Target {
    /// The root's path from the workspace's folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The root's absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name of its environment.
    pub fn environment(&self) -> Option<&str> {
        self.environment.as_deref()
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)?;
        self.environment.as_ref().map_or(Ok(()), |name| write!(f, " ({name})"))
    }
}
