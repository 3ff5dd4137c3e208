//! The handle that owns an evaluation and edits it.

pub(crate) mod repository;
mod seat;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tflive_config::files::{Disk, Overlay, normalized};
use tflive_config::supplied::Settings;
use tflive_lower::{judge_generated_files, orphan_warnings};
use tflive_queries::{Purpose, Session, View, Work};

use self::repository::{StateReaders, Visit};
pub(crate) use self::seat::{Seat, Setting};
use crate::{Edit, Error, ErrorKind, Options, Snapshot};

/// Where the files of an in-memory project seem to be.
const MEMORY_ROOT: &str = "/project";

/// The arguments of one reader of a state may come from another. This many in a row are followed.
const MAX_LINK_ROUNDS: usize = 8;

/// A root module or a Terragrunt unit, and all that it reads, kept evaluated.
pub struct Project {
    pub(crate) session: Session,
    pub(crate) setting: Arc<Setting>,
    readers: StateReaders,
    revision: Revision,
}

/// What opening a project, or one edit of it, took.
#[derive(Clone, Debug)]
pub struct Revision {
    number: u64,
    evaluated: usize,
    executed: Vec<String>,
    elapsed: Duration,
}

impl Project {
    /// Evaluates the module in a folder, as if Terraform ran there.
    ///
    /// # Errors
    /// If the folder, or a file that the options or `.tflive.hcl` name, cannot be read.
    pub fn open(folder: impl AsRef<Path>, options: Options) -> Result<Self, Error> {
        Self::on_disk(folder.as_ref(), &options, Purpose::Editing)
    }

    pub(crate) fn on_disk(folder: &Path, options: &Options, purpose: Purpose) -> Result<Self, Error> {
        Self::at(Seat::alone(&absolute(folder)?, Overlay::over(Arc::new(Disk)), options.clone(), purpose))?
            .with_readable_inputs()
    }

    /// Opens a folder with an edit already made, as an editor with unsaved buffers does. An input that
    /// cannot be read becomes a diagnostic, as in [`apply`](Self::apply).
    ///
    /// # Errors
    /// If there is no such folder, or a file to rename does not exist.
    pub fn open_edited(folder: impl AsRef<Path>, edit: Edit) -> Result<Self, Error> {
        let (root, mut files) = (absolute(folder.as_ref())?, Overlay::over(Arc::new(Disk)));
        edit.lay_over(&root, &mut files)?;
        Self::at(Seat::alone(&root, files, edit.options.unwrap_or_default(), Purpose::Editing))
    }

    /// Evaluates files held in memory, named relative to the root module. The disk is never read.
    ///
    /// # Errors
    /// If a file that the options or `.tflive.hcl` name is not among them or cannot be read.
    pub fn in_memory<P: Into<PathBuf>, C: AsRef<[u8]>>(
        files: impl IntoIterator<Item = (P, C)>,
        options: Options,
    ) -> Result<Self, Error> {
        let edit = files.into_iter().fold(Edit::new(), |edit, (path, contents)| edit.write(path, contents));
        let (root, mut files) = (Path::new(MEMORY_ROOT), Overlay::only(MEMORY_ROOT.into()));
        edit.lay_over(root, &mut files)?;
        Self::over(root, files, &options)
    }

    pub(crate) fn over(root: &Path, files: Overlay, options: &Options) -> Result<Self, Error> {
        Self::at(Seat::alone(root, files, options.clone(), Purpose::Editing))?.with_readable_inputs()
    }

    pub(crate) fn with_readable_inputs(self) -> Result<Self, Error> {
        let unreadable = self.session.view().supplied.errors().into_iter().next();
        unreadable.map_or(Ok(self), |error| Err(Error::io(error)))
    }

    pub(crate) fn at(seat: Seat) -> Result<Self, Error> {
        let mut visit = Visit::starting_at(&seat);
        Self::load(seat, &mut visit)
    }

    pub(crate) fn load(seat: Seat, visit: &mut Visit) -> Result<Self, Error> {
        let start = Instant::now();
        let mut setting = seat.settle(visit);
        let ((mut session, mut work), mut readers) =
            (open_session(&setting, setting.settings())?, StateReaders::default());
        work.evaluated += follow_links(&mut session, &mut readers, &mut setting, visit)?;
        let revision = finish_revision(&mut session, &setting, 0, work, start);
        Ok(Self { session, setting: Arc::new(setting), readers, revision })
    }

    /// The same project with other files or settings, evaluated once.
    pub(crate) fn variant(&self, files: Overlay, settings: Settings) -> Result<Snapshot, Error> {
        let (session, _) =
            Session::open(self.setting.root(), files, settings, 0, Purpose::OneShot).map_err(Error::io)?;
        Ok(Snapshot::of(&session, &self.setting))
    }

    /// Refuses what would write into the folder that Terragrunt makes anew for each run.
    pub(crate) fn unless_unit(&self) -> Result<(), Error> {
        let refusal = || {
            Error::new(
                ErrorKind::InvalidRequest,
                "this is a Terragrunt unit; do that in the folder of its module",
            )
        };
        self.setting.unit.as_ref().map_or(Ok(()), |_| Err(refusal()))
    }

    /// Runs work on the session's threads, with this revision and the settings that it was made with.
    pub(crate) fn with_view<T: Send>(&self, work: impl FnOnce(&View, &Settings) -> T + Send) -> T {
        with_view(&self.session, work)
    }

    /// Makes a batch of changes and evaluates what they affect. It cancels what earlier snapshots are
    /// working out on other threads.
    ///
    /// An input that can no longer be read, such as a half-written state file, becomes a diagnostic.
    ///
    /// # Errors
    /// If a file to rename does not exist. Nothing is changed then.
    pub fn apply(&mut self, edit: Edit) -> Result<Revision, Error> {
        let (start, mut seat) = (Instant::now(), self.setting.seat.clone());
        let paths = edit.lay_over(&seat.folder, &mut seat.files)?;
        seat.repository.notice(&paths, &seat.files);
        if let Some(options) = edit.options {
            seat.options = options.threads(seat.options.threads);
            seat.repository.forget_outputs();
        }
        self.move_to(seat, &paths, start)
    }

    /// `paths` are those at which the files of the seat may differ.
    pub(crate) fn move_to(
        &mut self,
        seat: Seat,
        paths: &[PathBuf],
        start: Instant,
    ) -> Result<Revision, Error> {
        let mut visit = Visit::starting_at(&seat);
        let mut setting = seat.settle(&mut visit);
        let settings = Settings { links: self.session.settings().links.clone(), ..setting.settings() };
        let mut work = if setting.root() == self.setting.root() {
            let mut paths: Vec<_> = paths.iter().flat_map(|path| setting.copies_of(path)).collect();
            paths.extend(
                setting
                    .unit
                    .iter()
                    .zip(&self.setting.unit)
                    .flat_map(|(new, old)| new.folder.differences(&old.folder)),
            );
            self.session.update(setting.files(), &paths, Some(settings))
        } else {
            let (session, work) = open_session(&setting, settings)?;
            std::mem::replace(&mut self.session, session).close();
            work
        };
        work.evaluated += follow_links(&mut self.session, &mut self.readers, &mut setting, &mut visit)?;
        self.revision = finish_revision(&mut self.session, &setting, self.revision.number + 1, work, start);
        self.setting = Arc::new(setting);
        Ok(self.revision.clone())
    }

    /// Runs a series of edits on one of the threads that evaluate. A small edit then takes no change of thread, which
    /// can be a third of its time. While `work` waits, other projects and readers have one thread fewer.
    pub fn on_own_thread<T: Send>(&mut self, work: impl FnOnce(&mut Self) -> T + Send) -> T {
        self.session.reader().in_parallel(|| work(self))
    }

    /// The current revision's values. This costs almost nothing.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.session, &self.setting)
    }

    /// What the latest edit, or else opening the project, took.
    pub fn revision(&self) -> &Revision {
        &self.revision
    }

    /// The absolute path of the root module or the unit.
    pub fn root(&self) -> &Path {
        &self.setting.seat.folder
    }

    /// Makes later revisions list [`Revision::executed`], at some cost in speed.
    pub fn trace(&mut self) {
        self.session.list_executions();
    }
}

pub(crate) fn absolute(folder: &Path) -> Result<PathBuf, Error> {
    let unreadable = |error| Error::io(format!("cannot read {}: {error}", folder.display()));
    std::path::absolute(folder).map(|path| normalized(&path)).map_err(unreadable)
}

fn with_view<T: Send>(session: &Session, work: impl FnOnce(&View, &Settings) -> T + Send) -> T {
    let (view, settings) = (session.view().clone(), session.settings());
    session.reader().in_parallel(move || work(&view, settings))
}

fn open_session(setting: &Setting, settings: Settings) -> Result<(Session, Work), Error> {
    Session::open(
        setting.root(),
        setting.files(),
        settings,
        setting.seat.options.threads,
        setting.seat.purpose,
    )
    .map_err(Error::io)
}

/// Supplies the outputs of other roots until that changes nothing. Gives the number of queries that it took.
fn follow_links(
    session: &mut Session,
    readers: &mut StateReaders,
    setting: &mut Setting,
    visit: &mut Visit,
) -> Result<usize, Error> {
    let (mut evaluated, of_unit) = (0, setting.linked.len());
    for _ in 0..MAX_LINK_ROUNDS {
        readers.update(&session.view().results, &setting.seat.folder);
        setting.linked.truncate(of_unit);
        let links = Arc::new(readers.links(&setting.seat, visit, &mut setting.linked));
        if links == session.settings().links {
            break;
        }
        let (settings, work);
        settings = Settings { links, ..session.settings().clone() };
        match setting.seat.purpose {
            Purpose::Editing => work = session.update(setting.files(), &[], Some(settings)),
            Purpose::OneShot => (*session, work) = open_session(setting, settings)?,
        }
        evaluated += work.evaluated;
    }
    Ok(evaluated)
}

/// Judging the generated files takes lowering, and so is no part of the session.
fn finish_revision(
    session: &mut Session,
    setting: &Setting,
    number: u64,
    work: Work,
    start: Instant,
) -> Revision {
    let mut findings = match session.view().supplied.strict {
        true => with_view(session, judge_generated_files),
        false => orphan_warnings(session.view()),
    };
    findings.extend(setting.unit.iter().flat_map(|unit| unit.findings.iter().cloned()));
    if !findings.is_empty() {
        session.add_findings(findings);
    }
    Revision { number, evaluated: work.evaluated, executed: work.executed, elapsed: start.elapsed() }
}

impl Revision {
    /// Zero when the project was opened, and one more for each edit.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// How many queries were executed rather than remembered.
    pub fn evaluated(&self) -> usize {
        self.evaluated
    }

    /// Descriptions of those queries, sorted. Empty unless [`Project::trace`] was called.
    pub fn executed(&self) -> impl Iterator<Item = &str> {
        self.executed.iter().map(String::as_str)
    }

    /// The time from before any file was read until values and diagnostics were ready.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}
