//! The handle that owns an evaluation and edits it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tflive_config::files::{Disk, Overlay, normalized};
use tflive_config::supplied::Settings;
use tflive_lower::{judge_generated_files, orphan_warnings};
use tflive_queries::{Purpose, Session, View, Work};

use crate::{Edit, Error, Options, Snapshot};

/// Where the files of an in-memory project seem to be.
const MEMORY_ROOT: &str = "/project";

/// A root module and all that it reads, kept evaluated.
pub struct Project {
    pub(crate) session: Session,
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
        Self::load(&absolute(folder)?, Overlay::over(Arc::new(Disk)), options, purpose)?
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
        Self::load(&root, files, &edit.options.unwrap_or_default(), Purpose::Editing)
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
        Self::load(root, files, options, Purpose::Editing)?.with_readable_inputs()
    }

    fn with_readable_inputs(self) -> Result<Self, Error> {
        let unreadable = self.session.view().supplied.errors().into_iter().next();
        unreadable.map_or(Ok(self), |error| Err(Error::io(error)))
    }

    fn load(root: &Path, files: Overlay, options: &Options, purpose: Purpose) -> Result<Self, Error> {
        let start = Instant::now();
        let (mut session, work) =
            Session::open(root, files, options.settings_for(root), options.threads, purpose)
                .map_err(Error::io)?;
        Ok(Self { revision: finish_revision(&mut session, 0, work, start), session })
    }

    /// The same project with other files or settings, evaluated once.
    pub(crate) fn variant(&self, files: Overlay, settings: Settings) -> Result<Snapshot, Error> {
        let (session, _) =
            Session::open(self.root(), files, settings, 0, Purpose::OneShot).map_err(Error::io)?;
        Ok(Snapshot::of(&session))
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
        let start = Instant::now();
        let view = self.session.view();
        let mut files = view.files.clone();
        let paths = edit.lay_over(&view.root, &mut files)?;
        let settings = edit.options.map(|options| options.settings_for(&view.root));
        let work = self.session.update(files, &paths, settings);
        self.revision = finish_revision(&mut self.session, self.revision.number + 1, work, start);
        Ok(self.revision.clone())
    }

    /// The current revision's values. This costs almost nothing.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.session)
    }

    /// What the latest edit, or else opening the project, took.
    pub fn revision(&self) -> &Revision {
        &self.revision
    }

    /// The root module's absolute path.
    pub fn root(&self) -> &Path {
        &self.session.view().root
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

/// Judging the generated files takes lowering, and so is no part of the session.
fn finish_revision(session: &mut Session, number: u64, work: Work, start: Instant) -> Revision {
    let findings = match session.view().supplied.strict {
        true => with_view(session, judge_generated_files),
        false => orphan_warnings(session.view()),
    };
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
