//! The projects that a workspace keeps evaluated, and its edits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use parking_lot::Mutex;
use tflive_config::files::{FileKind, FileSystem, real_path};
use tflive_queries::Purpose;

use super::{Target, Workspace};
use crate::project::repository::Footprint;
use crate::{Edit, Error, Project, Snapshot};

pub(super) struct Loaded {
    /// The one that was last asked for is last. The lock only lets other threads share the workspace.
    projects: Vec<(Target, Mutex<Project>)>,
    /// Of every target that has been loaded, also once it is dropped.
    footprints: BTreeMap<Target, Footprint>,
    limit: usize,
}

impl Default for Loaded {
    fn default() -> Self {
        Self { projects: Vec::new(), footprints: BTreeMap::new(), limit: 16 }
    }
}

impl Workspace {
    /// Keeps a target evaluated through edits, until too many others have been asked for since. The snapshots of one
    /// that is dropped count as cancelled.
    ///
    /// # Errors
    /// If its folder is gone.
    pub fn project(&mut self, target: &Target) -> Result<&Project, Error> {
        let entry = match self.loaded.projects.iter().position(|(known, _)| known == target) {
            Some(position) => self.loaded.projects.remove(position),
            None => {
                let project = Project::at(self.seat(target, Purpose::Editing))?;
                self.loaded.footprints.insert(target.clone(), project.snapshot().footprint());
                (target.clone(), Mutex::new(project))
            }
        };
        let Loaded { projects, limit, .. } = &mut self.loaded;
        projects
            .drain(..(projects.len() + 1).saturating_sub(*limit))
            .for_each(|(_, project)| project.into_inner().session.close());
        Ok(projects.push_mut(entry).1.get_mut())
    }

    /// Sets how many projects are kept, which is 16 at first.
    pub fn keep(&mut self, projects: usize) {
        self.loaded.limit = projects.max(1);
    }

    /// The current revision of each project that is kept.
    pub fn loaded(&self) -> impl Iterator<Item = (&Target, Snapshot)> {
        self.loaded.projects.iter().map(|(target, project)| (target, project.lock().snapshot()))
    }

    /// What a target that has been loaded has looked at.
    pub(crate) fn footprint(&self, target: &Target) -> &Footprint {
        &self.loaded.footprints[target]
    }

    /// A number that grows with each edit that may change the roots, their environments or the modules that they call.
    pub fn arrangement(&self) -> u64 {
        self.arrangement
    }

    /// Drops the projects of the targets that are not wanted, and stops telling of their changes.
    pub fn retain(&mut self, is_wanted: impl Fn(&Target) -> bool) {
        self.loaded
            .projects
            .extract_if(.., |(target, _)| !is_wanted(target))
            .for_each(|(_, project)| project.into_inner().session.close());
        self.loaded.footprints.retain(|target, _| is_wanted(target));
    }

    /// Makes an edit, whose relative paths start from the workspace's folder. A file is the same under all its names.
    /// Gives the targets that it may reach, among all that [`project`](Self::project) has been asked for.
    ///
    /// # Errors
    /// If a file to rename does not exist. Nothing is changed then.
    pub fn apply(&mut self, edit: Edit) -> Result<Vec<Target>, Error> {
        let (mut files, has_options) = (self.files.clone(), edit.options.is_some());
        let paths = edit.lay_over_real_paths(&self.folder, &mut files)?;
        self.files = files;
        if let Some(options) = edit.options {
            self.options = options;
            self.repository.forget_outputs();
        }
        let is_rearranged = self.repository.notice(&paths, &self.files);
        if is_rearranged {
            self.roots.take();
            self.arrangement += 1;
        }
        let mut reached = Vec::new();
        for (target, footprint) in &self.loaded.footprints {
            let may_be_relinked = || is_rearranged && self.survey().may_read_states(target.path());
            if has_options || paths.iter().any(|path| footprint.holds(path)) || may_be_relinked() {
                reached.push(target.clone());
            }
        }
        for (target, mut kept) in std::mem::take(&mut self.loaded.projects) {
            let footprint = &self.loaded.footprints[&target];
            let names = paths.iter().flat_map(|path| footprint.names_of(path));
            let names: Vec<_> = paths.iter().cloned().chain(names).collect();
            if reached.contains(&target) {
                let project = kept.get_mut();
                if project.move_to(self.seat(&target, Purpose::Editing), &names, Instant::now()).is_err() {
                    continue;
                }
                let footprint = project.snapshot().footprint_after(footprint, &names);
                self.loaded.footprints.insert(target.clone(), footprint);
            }
            self.loaded.projects.push((target, kept));
        }
        Ok(reached)
    }

    /// The files and folders whose changes may alter the roots, or any target that has been loaded.
    pub fn watched(&self) -> Vec<PathBuf> {
        let read = self.loaded.footprints.values().flat_map(|footprint| &footprint.paths);
        Vec::from_iter(BTreeSet::from_iter(read.chain(&self.survey().folders).cloned()))
    }

    /// The folders outside the workspace's in which a loaded target reads or looks for files.
    pub fn folders_outside(&self) -> BTreeSet<&Path> {
        let read = self.loaded.footprints.values().flat_map(|footprint| &footprint.paths);
        let outside = read.filter(|path| !path.starts_with(&self.folder));
        outside
            .filter_map(|path| {
                path.ancestors().take(2).find(|it| self.files.kind(it) == Some(FileKind::Folder))
            })
            .collect()
    }

    /// The one name that a file has here, however it is reached.
    pub fn real_path(&self, path: &Path) -> PathBuf {
        real_path(&self.files, &self.folder.join(path))
    }
}
