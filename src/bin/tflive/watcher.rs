//! Waits for changes to the files that a project reads.
//!
//! Only folders are watched, never files, since editors and git replace a file rather than write to it.
//! Every folder on the way to an input is watched, since any of them may be replaced too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fs, io};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tflive::{Edit, Project, Workspace};

use crate::Failure;

/// A batch ends after this long without a change.
const QUIET: Duration = Duration::from_millis(10);
/// The same while a save seems half done: a file is gone, or is still open for writing.
const PATIENT: Duration = Duration::from_millis(150);
/// However busy the disk stays, a batch ends after this long.
const LONGEST: Duration = Duration::from_secs(2);
/// Past this many symbolic links on the way to one path, they are taken to loop.
const MAX_LINKS: usize = 40;

type Result<T> = std::result::Result<T, Failure>;

/// Something that reads files.
pub trait Reader {
    fn watched(&self) -> Result<Vec<PathBuf>>;
    /// For an entry of a watched folder.
    fn would_read(&self, path: &Path) -> Result<bool>;
}

impl Reader for Project {
    fn watched(&self) -> Result<Vec<PathBuf>> {
        Ok(self.snapshot().watched()?)
    }

    fn would_read(&self, path: &Path) -> Result<bool> {
        Ok(self.snapshot().would_read(path)?)
    }
}

impl Reader for tflive::testing::Tests {
    fn watched(&self) -> Result<Vec<PathBuf>> {
        Ok(self.watched())
    }

    fn would_read(&self, path: &Path) -> Result<bool> {
        Ok(self.would_read(path))
    }
}

impl Reader for Workspace {
    fn watched(&self) -> Result<Vec<PathBuf>> {
        Ok(self.watched())
    }

    fn would_read(&self, path: &Path) -> Result<bool> {
        Ok(!path.ends_with(".git"))
    }
}

pub struct Watcher {
    system: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// The folders that the system reports on, with no link in their paths.
    watching: BTreeSet<PathBuf>,
    /// For each real directory entry, the project's paths that lead through it.
    entries: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// For each real folder, the project's names for it.
    folders: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// What the project read when it was last followed. Emptied when any of it may lie at the end of a new way.
    followed: Vec<PathBuf>,
    /// Files, and folders with all their entries, that matter although the project may not read them.
    pub also: BTreeSet<PathBuf>,
}

#[derive(Default)]
struct Batch {
    /// As the project names them.
    paths: BTreeSet<PathBuf>,
    /// The real entries whose save seems half done.
    unfinished: BTreeSet<PathBuf>,
}

impl Watcher {
    /// Call it before opening the project in that folder, so that no change falls between the two.
    pub fn start(root: &Path) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let system = RecommendedWatcher::new(sender, config).map_err(cannot_watch)?;
        let (watching, entries, folders, followed, also) = <_>::default();
        let mut watcher = Self { system, events, watching, entries, folders, followed, also };
        watcher.follow(&std::path::absolute(root)?, &mut BTreeSet::new())?;
        Ok(watcher)
    }

    /// Blocks until something that the project reads may have changed.
    pub fn wait(&mut self, project: &dyn Reader) -> Result<Edit> {
        loop {
            if let Some(edit) = self.wait_at_most(project, Duration::MAX)? {
                return Ok(edit);
            }
        }
    }

    /// The same, giving up if no change begins in that time.
    pub fn wait_at_most(&mut self, project: &dyn Reader, patience: Duration) -> Result<Option<Edit>> {
        if let Some(edit) = self.catch_up(project)? {
            return Ok(Some(edit));
        }
        let mut batch = Batch::default();
        let (mut last, mut first, mut pause) = (Instant::now(), None, patience);
        while let Ok(event) = self.events.recv_timeout(pause.saturating_sub(last.elapsed())) {
            if self.note(&event.map_err(cannot_watch)?, project, &mut batch)? {
                last = Instant::now();
                pause = if batch.unfinished.is_empty() { QUIET } else { PATIENT };
                if last - *first.get_or_insert(last) > LONGEST {
                    break;
                }
            }
        }
        Ok(refreshing(batch.paths))
    }

    /// Watches what the project reads now. If some of that was read while nothing watched it, the edit that
    /// reads it again is returned. Waiting does this too.
    pub fn catch_up(&mut self, project: &dyn Reader) -> Result<Option<Edit>> {
        let (mut added, mut unwatched) = (BTreeSet::new(), BTreeSet::new());
        let mut paths = project.watched()?;
        paths.extend(self.also.iter().cloned());
        if !paths.is_empty() && paths == self.followed {
            return Ok(None);
        }
        self.followed.clone_from(&paths);
        self.entries.clear();
        self.folders.clear();
        while let Some(path) = paths.pop() {
            if self.follow(&path, &mut added)? {
                unwatched.insert(path.clone());
            }
            for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
                let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                if is_link && !entry.path().is_dir() && project.would_read(&entry.path())? {
                    paths.push(entry.path());
                }
            }
        }
        let needed: BTreeSet<_> = (self.entries.keys().filter_map(|entry| entry.parent()))
            .chain(self.folders.keys().map(PathBuf::as_path))
            .collect();
        for folder in self.watching.extract_if(.., |folder| !needed.contains(&**folder)) {
            // The system has dropped the watch already if the folder is gone.
            let _ = self.system.unwatch(&folder);
        }
        Ok(refreshing(unwatched))
    }

    /// Walks a path as the system resolves it, watching each folder before looking into it. Says whether
    /// any of them is among those `added`.
    fn follow(&mut self, path: &Path, added: &mut BTreeSet<PathBuf>) -> Result<bool> {
        let (mut real, mut rest, mut links, mut is_new) = (PathBuf::new(), path.to_owned(), 0, false);
        loop {
            let mut components = rest.components();
            let Some(component) = components.next() else { break };
            let mut after = components.as_path().to_owned();
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                Component::Prefix(_) | Component::RootDir => real.push(component),
                Component::Normal(name) => {
                    is_new |= self.watch(&real, added)?;
                    real.push(name);
                    self.entries.entry(real.clone()).or_default().push(path.to_owned());
                    match fs::read_link(&real) {
                        Ok(target) if links < MAX_LINKS => {
                            (links, after) = (links + 1, target.join(after));
                            real.pop();
                        }
                        _ if real.is_dir() => {}
                        _ => return Ok(is_new),
                    }
                }
            }
            rest = after;
        }
        is_new |= self.watch(&real, added)?;
        self.folders.entry(real).or_default().push(path.to_owned());
        Ok(is_new)
    }

    fn watch(&mut self, folder: &Path, added: &mut BTreeSet<PathBuf>) -> Result<bool> {
        if !self.watching.contains(folder) {
            match self.system.watch(folder, RecursiveMode::NonRecursive) {
                Ok(()) => {
                    self.watching.insert(folder.to_owned());
                    added.insert(folder.to_owned());
                }
                // It has just gone, which its parent will report, or it may only be passed through.
                Err(error) if is_out_of_reach(&error) => {}
                Err(error) => return Err(cannot_watch(error)),
            }
        }
        Ok(added.contains(folder))
    }

    /// Says whether the event matters.
    fn note(&mut self, event: &Event, project: &dyn Reader, batch: &mut Batch) -> Result<bool> {
        if event.need_rescan() {
            self.forget(Path::new(""));
            batch.paths.extend(project.watched()?);
            return Ok(true);
        }
        let is_replaced = !matches!(event.kind, EventKind::Access(_) | EventKind::Modify(_))
            || matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
        let mut matters = false;
        for real in &event.paths {
            if event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write)) {
                matters |= batch.unfinished.remove(real);
                continue;
            }
            if !is_replaced && self.watching.contains(real) {
                continue;
            }
            let paths = self.paths_through(real, project)?;
            self.forget(real);
            if paths.is_empty() {
                continue;
            }
            if !fs::symlink_metadata(real).is_ok_and(|entry| entry.is_file()) {
                self.followed.clear();
            }
            // Only Linux tells when the writer is done.
            let is_being_written = cfg!(target_os = "linux")
                && matches!(event.kind, EventKind::Create(_) | EventKind::Modify(ModifyKind::Data(_)));
            if is_being_written || !real.exists() {
                batch.unfinished.insert(real.clone());
            } else if is_replaced {
                batch.unfinished.remove(real);
            }
            batch.paths.extend(paths);
            matters = true;
        }
        Ok(matters)
    }

    /// The project's paths that a change to a real entry may affect.
    fn paths_through(&self, real: &Path, project: &dyn Reader) -> Result<Vec<PathBuf>> {
        let mut paths = self.entries.get(real).cloned().unwrap_or_default();
        if let Some((parent, name)) = real.parent().zip(real.file_name()) {
            for folder in self.folders.get(parent).into_iter().flatten() {
                let path = folder.join(name);
                if self.also.contains(folder) || project.would_read(&path)? {
                    paths.push(path);
                }
            }
        }
        Ok(paths)
    }

    /// A watch stays with its folder, so another folder at that path needs a new one.
    fn forget(&mut self, top: &Path) {
        for folder in self.watching.extract_if(.., |folder| folder.starts_with(top)) {
            self.followed.clear();
            let _ = self.system.unwatch(&folder);
        }
    }
}

fn refreshing(paths: BTreeSet<PathBuf>) -> Option<Edit> {
    (!paths.is_empty()).then(|| paths.into_iter().fold(Edit::new(), Edit::refresh))
}

fn is_out_of_reach(error: &notify::Error) -> bool {
    match &error.kind {
        notify::ErrorKind::Io(error) => {
            matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
        }
        kind => matches!(kind, notify::ErrorKind::PathNotFound),
    }
}

fn cannot_watch(error: notify::Error) -> Failure {
    format!("cannot watch files: {error}").into()
}
