//! Follows a name through every root, linked file and variables file that shares it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tflive_config::test_file::is_test_file;
use tflive_config::{Symbol, is_configuration};

use super::names::Item;
use super::{Document, Occurrence, real_path};
use crate::{Error, ErrorKind, Snapshot, Target, Workspace};

/// The files of some workspaces as they were when it was taken, to search from any thread.
///
/// It evaluates one root at a time and keeps none, so it takes little memory in a large repository.
#[derive(Clone)]
pub struct WorkspaceSnapshot {
    pub(super) workspaces: Arc<[Workspace]>,
    is_cancelled: Arc<AtomicBool>,
}

type Ask<'a> = &'a dyn Fn(&Document, usize) -> Result<Vec<Occurrence>, Error>;

/// One search for one name.
struct Trail<'a> {
    ask: Ask<'a>,
    /// Each root that calls its module has its own uses of a variable or an output.
    is_interface: bool,
    /// By real path and offset.
    found: BTreeMap<(PathBuf, usize), Occurrence>,
    /// One occurrence in each file that other roots may have too.
    pending: Vec<(PathBuf, usize)>,
    files: HashSet<PathBuf>,
    /// The folders that have been searched, for an interface in each root.
    searched: HashSet<(PathBuf, Option<PathBuf>)>,
}

impl WorkspaceSnapshot {
    /// Later edits of the workspaces do not reach it.
    pub fn of<'a>(workspaces: impl IntoIterator<Item = &'a Workspace>) -> Self {
        Self {
            workspaces: workspaces.into_iter().map(Workspace::fork).collect(),
            is_cancelled: Arc::default(),
        }
    }

    /// Makes what it and its clones are working out fail soon, with [`ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Every place in any root that names what a document names at an offset, sorted, and each once.
    ///
    /// # Errors
    /// If this or the document's snapshot is cancelled.
    pub fn references(&self, document: &Document, offset: usize) -> Result<Vec<Occurrence>, Error> {
        self.follow(document, offset, &Document::references)
    }

    pub(super) fn evaluate(&self, workspace: &Workspace, target: &Target) -> Result<Snapshot, Error> {
        match self.is_cancelled.load(Ordering::Relaxed) {
            true => Err(Error::new(ErrorKind::Cancelled, "the search was cancelled")),
            false => workspace.evaluate(target),
        }
    }

    pub(super) fn follow(
        &self,
        document: &Document,
        offset: usize,
        ask: Ask,
    ) -> Result<Vec<Occurrence>, Error> {
        let Some((item, _)) = document.read(|page| page.item_at(offset))? else {
            return ask(document, offset);
        };
        let is_interface = matches!(item, Item::Declared(_, Symbol::Variable(_) | Symbol::Output(_)));
        let (found, pending, files, searched) = <_>::default();
        let mut trail = Trail { ask, is_interface, found, pending, files, searched };
        trail.add(&document.snapshot, ask(document, offset)?);
        while let Some((file, offset)) = trail.pending.pop() {
            for workspace in &*self.workspaces {
                match is_configuration(&file) {
                    true => self.follow_module_file(workspace, (&file, offset), &mut trail)?,
                    false => self.follow_assignment(workspace, (&file, offset), item.name(), &mut trail)?,
                }
            }
        }
        Ok(trail.found.into_values().collect())
    }

    fn follow_module_file(
        &self,
        workspace: &Workspace,
        (file, offset): (&Path, usize),
        trail: &mut Trail,
    ) -> Result<(), Error> {
        for (root, folder) in workspace.holders(file) {
            if trail.searched.insert(trail.key(folder, root.path())) {
                let snapshot = self.evaluate(workspace, &workspace.target(root, None))?;
                for document in snapshot.documents(file, &snapshot.footprint()) {
                    trail.add(
                        &snapshot,
                        (trail.ask)(&document, offset).map_err(|error| within(root.name(), error))?,
                    );
                }
            }
        }
        Ok(())
    }

    /// Every root that takes a value from this very assignment has a variable of that name.
    fn follow_assignment(
        &self,
        workspace: &Workspace,
        (file, offset): (&Path, usize),
        name: &str,
        trail: &mut Trail,
    ) -> Result<(), Error> {
        let mut targets = Vec::from_iter(workspace.targets_reading(file));
        targets.dedup_by(|a, b| a.path() == b.path());
        for target in targets {
            if trail.searched.contains(&trail.key(target.path().to_owned(), target.path())) {
                continue;
            }
            let snapshot = self.evaluate(workspace, &target)?;
            let Some((document, at)) = snapshot.declaring(&Symbol::Variable(name.into()))? else { continue };
            if document.references(at)?.iter().any(|it| identity(it) == (file.to_owned(), offset)) {
                trail.add(
                    &snapshot,
                    (trail.ask)(&document, at).map_err(|error| within(target.name(), error))?,
                );
            }
        }
        Ok(())
    }
}

impl Trail<'_> {
    fn key(&self, folder: PathBuf, root: &Path) -> (PathBuf, Option<PathBuf>) {
        (folder, self.is_interface.then(|| root.to_owned()))
    }

    fn add(&mut self, snapshot: &Snapshot, occurrences: Vec<Occurrence>) {
        for occurrence in occurrences {
            let ((file, offset), named) = (identity(&occurrence), occurrence.location.path());
            if let Some(folder) = named.parent().filter(|_| is_configuration(named)) {
                self.searched.insert(self.key(real_path(folder), &snapshot.setting.seat.folder));
            }
            if !is_test_file(&file) && self.files.insert(file.clone()) {
                self.pending.push((file.clone(), offset));
            }
            self.found.entry((file, offset)).or_insert(occurrence);
        }
    }
}

fn identity(occurrence: &Occurrence) -> (PathBuf, usize) {
    (real_path(occurrence.location.path()), occurrence.location.range().start)
}

fn within(root: &str, error: Error) -> Error {
    Error::new(error.kind(), format!("in `{root}`, {error}"))
}
