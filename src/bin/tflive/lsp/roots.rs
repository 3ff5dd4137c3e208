//! Keeps those roots evaluated that the open files need, each in its environment.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use tflive::editor::{Document, WorkspaceSnapshot, is_configuration, is_input, real_path};
use tflive::testing::is_test_file;
use tflive::{Edit, Error, Root, Snapshot, Target, Workspace};

use super::client::Client;
use super::files::{Files, path_of};
use super::settings::Settings;

/// How many of the roots that call a file are loaded to show its values.
const ROOTS_PER_FILE: usize = 4;
/// How many files that are not open keep their roots loaded.
const RECENT_FILES: usize = 4;

#[derive(Default)]
pub struct Roots {
    /// One for each workspace folder, or if there is none, for the folders of the open files.
    workspaces: Vec<Workspace>,
    pub settings: Settings,
    /// The environment that the user has picked for a root, which may be none.
    environments: BTreeMap<PathBuf, Option<String>>,
    /// The root that the user has picked for the files of a folder.
    callers: BTreeMap<PathBuf, PathBuf>,
    /// Files that were closed or asked about, as the client names them. The latest is last.
    recent: VecDeque<PathBuf>,
    /// What each open or recent file needs, by its real path.
    needs: BTreeMap<PathBuf, Need>,
    /// Those of the workspaces when `needs` was worked out. `None` if it must be again.
    arrangements: Option<Vec<u64>>,
    watched: BTreeSet<PathBuf>,
}

/// A position among the workspaces, and a target of that one.
type Placed = (usize, Target);

#[derive(Default)]
struct Need {
    loaded: Vec<Placed>,
    /// The other roots that have the file.
    others: Vec<PathBuf>,
}

impl Roots {
    pub fn snapshots(&self) -> impl Iterator<Item = Snapshot> {
        self.workspaces.iter().flat_map(|workspace| workspace.loaded().map(|(_, snapshot)| snapshot))
    }

    pub fn search(&self) -> WorkspaceSnapshot {
        WorkspaceSnapshot::of(&self.workspaces)
    }

    /// The workspace in which a path lies, or else the first.
    pub fn workspace_of(&self, real: &Path) -> Option<&Workspace> {
        self.workspaces.get(self.position_of(real))
    }

    fn position_of(&self, real: &Path) -> usize {
        self.workspaces.iter().position(|workspace| real.starts_with(workspace.folder())).unwrap_or(0)
    }

    /// A configuration file as each loaded root sees it, sorted by root. Only a root's shown environment counts.
    pub fn documents(&self, real: &Path) -> Vec<(Target, Document)> {
        let is_shown = |target: &Target| {
            self.needs.iter().any(|(file, need)| {
                is_configuration(file) && need.loaded.iter().any(|(_, own)| own == target)
            })
        };
        let all = self.workspaces.iter().flat_map(|workspace| workspace.documents(real));
        let mut documents = Vec::from_iter(
            all.filter(|(target, _)| is_shown(target)).map(|(target, it)| (target.clone(), it)),
        );
        documents.sort_by(|(a, _), (b, _)| a.path().cmp(b.path()));
        documents
    }

    /// The root that a file of variables, mocks or settings is shown for.
    pub fn reader(&self, real: &Path) -> Option<Snapshot> {
        let (position, target) = self.needs.get(real)?.loaded.first()?;
        self.workspaces[*position].loaded().find(|(own, _)| *own == target).map(|(_, snapshot)| snapshot)
    }

    /// The roots that have a file, but are not loaded for it.
    pub fn others(&self, real: &Path) -> &[PathBuf] {
        self.needs.get(real).map_or(&[], |need| &need.others)
    }

    pub fn picked_caller(&self, folder: &Path) -> Option<&PathBuf> {
        self.callers.get(folder)
    }

    pub fn pick_caller(&mut self, folder: PathBuf, root: PathBuf) {
        self.callers.insert(folder, root);
        self.reconsider();
    }

    pub fn pick_environment(&mut self, root: PathBuf, environment: Option<String>) {
        self.environments.insert(root, environment);
        self.reconsider();
    }

    pub fn configure(&mut self, settings: Settings) {
        if settings.environment != self.settings.environment {
            self.environments.clear();
        }
        self.settings = settings;
        self.reconsider();
    }

    /// Keeps the roots of a file that is not open, for a while.
    pub fn remember(&mut self, named: PathBuf) {
        if !self.recent.contains(&named) {
            self.recent.push_back(named);
            self.recent.drain(..self.recent.len().saturating_sub(RECENT_FILES));
            self.reconsider();
        }
    }

    /// Has the next `settle` work out again what each file needs.
    pub fn reconsider(&mut self) {
        self.arrangements = None;
    }

    /// They are loaded again by the next `settle`.
    pub fn unload(&mut self) {
        (self.workspaces, self.needs, self.arrangements) = <_>::default();
    }

    pub fn apply(&mut self, edit: &Edit) -> Result<(), Error> {
        self.workspaces.iter_mut().try_for_each(|workspace| workspace.apply(edit.clone()).map(drop))
    }

    /// Loads and drops roots until each file has those that it needs. Says whether it had to look.
    pub fn settle(&mut self, files: &Files, client: &Client) -> Result<bool, Error> {
        let arrangements = |all: &[Workspace]| Some(Vec::from_iter(all.iter().map(Workspace::arrangement)));
        if self.arrangements == arrangements(&self.workspaces) {
            return Ok(false);
        }
        let open = files.buffers().iter().filter_map(|buffer| path_of(&buffer.uri));
        let named = Vec::from_iter(self.recent.iter().cloned().chain(open));
        self.open_workspaces(files, &named)?;
        self.arrangements = arrangements(&self.workspaces);
        self.needs = named.iter().map(|file| (real_path(file), self.need(file))).collect();
        self.load(files, client);
        // A module stands alone only for want of a caller.
        for file in Vec::from_iter(self.needs.keys().filter(|file| is_configuration(file)).cloned()) {
            if let Some(alone) = file
                .parent()
                .filter(|_| self.documents(&file).is_empty())
                .and_then(|folder| self.alone(folder))
            {
                self.needs.entry(file).or_default().loaded.push(alone);
                self.load(files, client);
            }
        }
        for (position, workspace) in self.workspaces.iter_mut().enumerate() {
            workspace.retain(|target| {
                self.needs
                    .values()
                    .flat_map(|need| &need.loaded)
                    .any(|(at, own)| (*at, own) == (position, target))
            });
        }
        Ok(true)
    }

    /// Has the client watch the folders outside its workspace that a root reads.
    pub fn watch(&mut self, files: &Files, client: &Client) {
        let outside = self
            .workspaces
            .iter()
            .flat_map(|workspace| workspace.folders_outside().into_iter().chain([workspace.folder()]));
        for folder in outside.filter(|folder| files.folders().all(|own| !folder.starts_with(own))) {
            if self.watched.insert(folder.to_owned()) {
                client.watch_folder(folder);
            }
        }
    }

    fn open_workspaces(&mut self, files: &Files, named: &[PathBuf]) -> Result<(), Error> {
        let mut folders = Vec::from_iter(files.folders().filter(|folder| folder.is_dir()).cloned());
        if folders.is_empty() {
            folders.extend(
                named.iter().filter_map(|file| file.ancestors().find(|it| it.is_dir())).map(real_path),
            );
        }
        // One inside another adds nothing.
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        self.workspaces.retain(|workspace| folders.iter().any(|folder| folder == workspace.folder()));
        for folder in folders {
            if self.workspaces.iter().all(|workspace| workspace.folder() != folder) {
                let mut workspace = Workspace::open(folder, self.settings.options.clone())?;
                workspace.keep(usize::MAX);
                workspace.apply(
                    files
                        .buffers()
                        .iter()
                        .fold(Edit::new(), |edit, it| edit.write(&it.real, it.text.as_str())),
                )?;
                self.workspaces.push(workspace);
            }
        }
        Ok(())
    }

    fn load(&mut self, files: &Files, client: &Client) {
        for (position, target) in self.needs.values().flat_map(|need| &need.loaded) {
            let workspace = &mut self.workspaces[*position];
            if workspace.loaded().all(|(own, _)| own != target) {
                let _progress = client.progress(&format!("Evaluating {}", files.name_of(target.path())));
                // A file whose folder has gone has no values.
                _ = workspace.project(target);
            }
        }
    }

    fn shown(&self, position: usize, root: &Root) -> Placed {
        let picked = self.environments.get(root.path());
        (
            position,
            match picked {
                Some(None) => root.plain(),
                _ => self.workspaces[position]
                    .target(root, picked.unwrap_or(&self.settings.environment).as_deref()),
            },
        )
    }

    fn alone(&self, folder: &Path) -> Option<Placed> {
        Some(self.shown(self.position_of(folder), &self.workspace_of(folder)?.root_at(folder)))
    }

    fn need(&self, named: &Path) -> Need {
        let (real, folder) = (real_path(named), real_path(named.parent().unwrap_or(named)));
        if is_input(&real) {
            return Need { loaded: Vec::from_iter(self.reader_of(&real)), others: Vec::new() };
        }
        let all = self.workspaces.iter().enumerate();
        let mut roots =
            Vec::from_iter(all.flat_map(|(position, it)| {
                it.roots_with(&real).into_iter().map(move |root| (position, root))
            }));
        // A folder that is a root in its own workspace may be called from another.
        if let Some(home) =
            roots.iter().find(|(_, root)| root.path() == folder).map(|(position, _)| *position)
            && roots.iter().any(|(position, _)| *position != home)
        {
            roots.retain(|(_, root)| root.path() != folder);
        }
        let picked = real.parent().and_then(|folder| self.callers.get(folder));
        roots.sort_by_key(|(_, root)| {
            (picked.is_none_or(|it| it != root.path()), root.path() != folder, root.path())
        });
        let others = roots
            .split_off(roots.len().min(ROOTS_PER_FILE))
            .into_iter()
            .map(|(_, root)| root.path().to_owned());
        Need {
            loaded: roots.into_iter().map(|(position, root)| self.shown(position, root)).collect(),
            others: others.collect(),
        }
    }

    /// The shown environment of a root if that reads the file, or else one that does, or else the module around it.
    fn reader_of(&self, real: &Path) -> Option<Placed> {
        let (position, workspace) = (self.position_of(real), self.workspace_of(real)?);
        let mut readers = workspace.targets_reading(real);
        let Some(first) = (!is_test_file(real)).then(|| readers.next()).flatten() else {
            let has_module = |folder: &&Path| {
                folder.read_dir().into_iter().flatten().flatten().any(|entry| is_configuration(&entry.path()))
            };
            return self.alone(real.ancestors().skip(1).find(has_module)?);
        };
        let shown = self.shown(position, &workspace.root_at(first.path()));
        let is_read =
            shown.1 == first || readers.take_while(|it| it.path() == first.path()).any(|it| it == shown.1);
        Some(if is_read { shown } else { (position, first) })
    }
}
