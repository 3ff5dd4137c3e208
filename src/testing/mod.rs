//! Terraform's native tests, with no provider.
//!
//! `file` orders the runs of one file, `variables` evaluates what they set, `run` plans and applies one of them,
//! `outcome` judges that, and `assertions` judges the rest.

mod assertions;
mod coverage;
mod file;
mod outcome;
mod report;
mod run;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use tflive_config::files::{Disk, FileKind, FileSystem, Overlay, normalized, relative};
use tflive_config::finding::{Finding, Level};
use tflive_config::supplied::{Settings, SharedWork, Trial};
use tflive_config::test_file::TestFiles;
pub use tflive_config::test_file::is_test_file;
use tflive_queries::{Purpose, Session};
use tflive_syntax::{Code, Name};

use self::coverage::Coverage;
pub use self::coverage::{Reach, ReachKind};
use self::file::FileRunner;
pub use self::report::{FileReport, RunReport, Status, TestReport};
use self::run::Remembered;
use crate::project::{Seat, Setting, absolute};
use crate::{Diagnostic, Edit, Error, Options, Snapshot};

/// Terraform cannot even load a module with such an error, so no run gets a verdict.
const MALFORMED: [Code; 14] = [
    Code::ConflictingArguments,
    Code::DuplicateArgument,
    Code::DuplicateBlock,
    Code::DuplicateDeclaration,
    Code::InvalidDefault,
    Code::InvalidName,
    Code::InvalidOverride,
    Code::InvalidSource,
    Code::InvalidType,
    Code::MissingModule,
    Code::Syntax,
    Code::UnreadableFile,
    Code::UnreadableInput,
    Code::WrongLabels,
];

/// The tests of one root module, kept ready to run again after an edit.
///
/// ```
/// use tflive::Options;
/// use tflive::testing::{Status, Tests};
///
/// let report = Tests::open("examples/network", Options::new())?.run()?;
/// assert_eq!(report.status(), Status::Pass);
/// # Ok::<(), tflive::Error>(())
/// ```
pub struct Tests {
    setting: Arc<Setting>,
    directory: PathBuf,
    filters: Vec<PathBuf>,
    /// By the `source` of a run's module, which is empty for the root module.
    modules: BTreeMap<Name, Session>,
    /// By file, run and world.
    remembered: BTreeMap<(Arc<Path>, Name, bool), Remembered>,
    watched: Vec<PathBuf>,
    coverage: Coverage,
    start: SystemTime,
    shared: SharedWork,
}

impl Tests {
    /// Nothing is evaluated yet. Mocks and state among the options do not count.
    ///
    /// # Errors
    /// If there is no such folder.
    pub fn open(folder: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        Self::at(Seat::alone(
            &absolute(folder.as_ref())?,
            Overlay::over(Arc::new(Disk)),
            options,
            Purpose::Editing,
        ))
    }

    pub(crate) fn at(seat: Seat) -> Result<Self, Error> {
        if seat.files.kind(&seat.folder) != Some(FileKind::Folder) {
            return Err(Error::io(format!("cannot read `{}`: it is not a folder", seat.folder.display())));
        }
        let (directory, setting) =
            (seat.folder.join("tests"), Arc::new(Setting { seat, unit: None, linked: Vec::new() }));
        let (filters, modules, remembered, watched, coverage) = <_>::default();
        Ok(Self {
            setting,
            directory,
            filters,
            modules,
            remembered,
            watched,
            coverage,
            start: SystemTime::now(),
            shared: SharedWork::new(),
        })
    }

    /// Looks in another folder than `tests`, named from the root module.
    #[must_use]
    pub fn directory(self, folder: impl AsRef<Path>) -> Self {
        Self { directory: normalized(&self.root().join(folder)), ..self }
    }

    /// Runs only this file, and others that are named in the same way.
    #[must_use]
    pub fn filter(mut self, file: impl AsRef<Path>) -> Self {
        self.filters.push(normalized(&self.root().join(file)));
        self
    }

    /// The root module's absolute path.
    pub fn root(&self) -> &Path {
        &self.setting.seat.folder
    }

    /// Whether there is any test file.
    pub fn exist(&self) -> bool {
        let entries = |folder: &Path| self.setting.seat.files.list(folder).unwrap_or_default().into_keys();
        entries(self.root()).chain(entries(&self.directory)).any(|name| is_test_file(name.as_ref()))
    }

    /// The next call of [`run`](Self::run) evaluates only the runs that the edit reaches.
    ///
    /// # Errors
    /// If a file to rename does not exist.
    pub fn apply(&mut self, edit: Edit) -> Result<(), Error> {
        let mut seat = self.setting.seat.clone();
        let paths = edit.lay_over(&seat.folder, &mut seat.files)?;
        if !paths.iter().all(|path| is_test_file(path)) || edit.options.is_some() {
            self.remembered.clear();
            self.coverage = Coverage::default();
            // Coverage tells branches by where they lie in memory.
            std::mem::take(&mut self.modules).into_values().for_each(Session::close);
        }
        seat.options = edit.options.unwrap_or(seat.options);
        self.setting = Arc::new(Setting { seat, unit: None, linked: Vec::new() });
        Ok(())
    }

    /// The files and folders that the last [`run`](Self::run) has looked at or for.
    pub fn watched(&self) -> Vec<PathBuf> {
        self.modules
            .values()
            .flat_map(|session| session.view().watched())
            .chain(self.watched.iter().cloned())
            .collect()
    }

    /// Whether a change to this entry of a [`watched`](Self::watched) folder matters.
    pub fn would_read(&self, path: &Path) -> bool {
        is_test_file(path)
            || tflive_config::supplied::is_variables_file(path)
            || self.modules.values().any(|it| it.view().would_read(path))
    }

    /// Gives each run the verdict of `terraform test`, or leaves it undecided. Nothing is created or started.
    ///
    /// # Errors
    /// If the folder has gone.
    pub fn run(&mut self) -> Result<TestReport, Error> {
        let TestFiles { mut files, mut findings, watched } =
            TestFiles::load(self.root(), &self.directory, &self.setting.seat.files);
        self.watched = watched;
        let session = self.session(&Name::default(), "", None)?;
        findings.extend(
            session
                .view()
                .findings
                .iter()
                .filter(|it| it.level == Level::Error && MALFORMED.contains(&it.code))
                .cloned(),
        );
        for missing in
            self.filters.iter().filter(|path| files.iter().all(|file| *file.source.path != ***path))
        {
            findings.push(Finding::error(
                Code::InvalidTest,
                format!("there is no test file `{}`", relative(self.root(), missing)),
            ));
        }
        files.retain(|file| {
            self.filters.is_empty() || self.filters.iter().any(|path| *file.source.path == **path)
        });
        let diagnostics = self.diagnostics(&Name::default(), &findings);
        if findings.iter().any(|finding| finding.level == Level::Error) {
            files.clear();
        }
        let files = files.iter().map(|file| FileRunner::report(self, file)).collect::<Result<_, _>>()?;
        Ok(TestReport { files, diagnostics })
    }

    /// The values of a run's module as the last [`run`](Self::run) left them. `None` if that run was skipped.
    ///
    /// # Errors
    /// If the folder has gone.
    pub fn snapshot_of(&self, run: &RunReport) -> Result<Option<Snapshot>, Error> {
        let slot = (run.location.path().into(), run.name.as_str().into(), false);
        let Some(remembered) = self.remembered.get(&slot).filter(|_| run.status != Status::Skip) else {
            return Ok(None);
        };
        let Seat { folder, files, options, .. } = &self.setting.seat;
        let (session, _) = Session::open(
            folder,
            files.clone(),
            remembered.evaluated.clone(),
            options.threads,
            Purpose::OneShot,
        )
        .map_err(Error::io)?;
        Ok(Some(Snapshot::of(&session, &self.setting)))
    }

    /// What the runs so far have reached of the modules that are not downloaded.
    pub fn coverage(&self) -> Vec<Reach> {
        self.coverage.reaches(self.modules.values().map(|session| Snapshot::of(session, &self.setting)))
    }

    /// The ordinary sources of variables, with every provider mocked.
    fn settings(&self) -> Settings {
        let settings = self.setting.settings();
        Settings {
            mock_providers: Some(true),
            strict: Some(false),
            shared: self.shared.clone(),
            trial: Some(Arc::<Trial>::default()),
            ..settings
        }
    }

    /// Evaluates a module with other settings, if any are given. `key` starts the keys of its installed modules.
    fn session(&mut self, source: &Name, key: &str, settings: Option<Settings>) -> Result<&Session, Error> {
        let (seat, base) = (&self.setting.seat, self.settings());
        if !self.modules.contains_key(source) {
            let folder = normalized(&seat.folder.join(source.as_str()));
            let subject = (!source.is_empty())
                .then(|| tflive_config::supplied::Subject { folder, key: key.to_owned() });
            let settings = Settings { subject, ..settings.clone().unwrap_or(base) };
            let opened = Session::open(
                &seat.folder,
                seat.files.clone(),
                settings,
                seat.options.threads,
                Purpose::Editing,
            );
            self.modules.insert(source.clone(), opened.map_err(Error::io)?.0);
        }
        let session = self.modules.get_mut(source).expect("it has been opened");
        if let Some(settings) = settings
            .map(|it| Settings { subject: session.settings().subject.clone(), ..it })
            .filter(|it| it != session.settings())
        {
            session.update(seat.files.clone(), &[], Some(settings));
        }
        Ok(session)
    }

    fn snapshot(&self, source: &Name) -> Snapshot {
        Snapshot::of(self.modules.get(source).unwrap_or_else(|| &self.modules[""]), &self.setting)
    }

    /// They stay readable once the module has moved on to another run.
    fn diagnostics(&self, source: &Name, findings: &[Finding]) -> Vec<Diagnostic> {
        Diagnostic::all(&self.snapshot(source), findings).iter().map(|it| it.seen_from(self.root())).collect()
    }
}
