//! The open buffers, and the root modules that are loaded for them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Value as Json, json};
use tflive::editor::{Document, is_configuration};
use tflive::{Edit, Error, Location, Options, Project};

use super::callers::Callers;
use super::client::Client;
use super::protocol::{Changed, Identifier, Item};
use super::text::{Encoding, Text};
use super::uri;

/// How many of the root modules that call a file are loaded to show its values.
pub const ROOTS_PER_FILE: usize = 4;

/// How many root modules stay loaded with no open file, in case one is opened again.
const MAX_IDLE_ROOTS: usize = 4;

pub struct Buffer {
    /// As the client spells it.
    pub uri: String,
    pub version: i32,
    pub text: Rc<Text>,
}

/// What has happened since the client was last told.
#[derive(Default)]
pub struct News {
    pub edited: BTreeSet<PathBuf>,
    /// Something other than the text of a buffer has changed.
    pub goes_beyond_edited: bool,
}

#[derive(Default)]
pub struct Workspace {
    folders: Vec<PathBuf>,
    buffers: BTreeMap<PathBuf, Buffer>,
    /// The oldest first.
    roots: Vec<Project>,
    callers: Callers,
    options: Options,
    unsettled: Unsettled,
    news: Option<News>,
}

/// What the roots have not been told yet.
#[derive(Default)]
struct Unsettled {
    paths: BTreeSet<PathBuf>,
    opened: BTreeSet<PathBuf>,
    has_options: bool,
}

impl Workspace {
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    pub fn buffers(&self) -> impl Iterator<Item = (&PathBuf, &Buffer)> {
        self.buffers.iter()
    }

    pub fn buffer(&self, path: &Path) -> Option<&Buffer> {
        self.buffers.get(path)
    }

    pub fn roots(&self) -> &[Project] {
        &self.roots
    }

    pub fn take_news(&mut self) -> Option<News> {
        self.news.take()
    }

    pub fn uri(&self, path: &Path) -> String {
        self.buffer(path).map_or_else(|| uri::from_path(path), |buffer| buffer.uri.clone())
    }

    pub fn location(&self, location: &Location, encoding: Encoding) -> Json {
        let range = encoding.range_of(location, self.buffers.contains_key(location.path()));
        json!({ "uri": self.uri(location.path()), "range": range })
    }

    /// A root module's path from the workspace folder that holds it.
    pub fn name_of(&self, root: &Path) -> String {
        let inner = self.folders.iter().find_map(|folder| root.strip_prefix(folder).ok());
        let name =
            inner.filter(|inner| !inner.as_os_str().is_empty()).map(Path::as_os_str).or(root.file_name());
        name.unwrap_or_default().to_string_lossy().replace(char::is_control, " ")
    }

    pub fn open(&mut self, Item { uri, version, text }: Item, encoding: Encoding) {
        let Some(path) = uri::to_path(&uri) else { return };
        self.buffers.insert(path.clone(), Buffer { uri, version, text: Rc::new(Text::new(text, encoding)) });
        self.unsettled.opened.insert(path.clone());
        self.note_edit(path);
    }

    pub fn change(&mut self, Changed { text_document, content_changes }: Changed) {
        let Some(path) = uri::to_path(&text_document.uri) else { return };
        let Some(buffer) = self.buffers.get_mut(&path) else { return };
        buffer.version = text_document.version;
        for change in content_changes {
            buffer.text = Rc::new(buffer.text.changed(change));
        }
        self.note_edit(path);
    }

    pub fn close(&mut self, uri: &str) {
        if let Some(path) = uri::to_path(uri).filter(|path| self.buffers.remove(path).is_some()) {
            self.touch(path);
        }
    }

    /// Takes note of a change on disk.
    pub fn touch(&mut self, path: PathBuf) {
        if !self.buffers.contains_key(&path) && !path.iter().any(|part| part == ".git") {
            self.news.get_or_insert_default().goes_beyond_edited = true;
            self.callers.touch(&path, &self.folders);
            self.unsettled.paths.insert(path);
        }
    }

    fn note_edit(&mut self, path: PathBuf) {
        self.news.get_or_insert_default().edited.insert(path.clone());
        self.callers.touch(&path, &self.folders);
        self.unsettled.paths.insert(path);
    }

    pub fn change_folders(&mut self, added: &[Identifier], removed: &[Identifier]) {
        let paths =
            |folders: &[Identifier]| folders.iter().filter_map(|folder| uri::to_path(&folder.uri)).collect();
        let (added, removed): (Vec<_>, Vec<_>) = (paths(added), paths(removed));
        self.folders.retain(|folder| !removed.contains(folder));
        self.folders.extend(added);
        self.roots.retain(|project| !removed.iter().any(|folder| project.root().starts_with(folder)));
        self.callers = Callers::default();
        self.folders.iter().for_each(|folder| self.callers.touch(folder, &self.folders));
        self.unsettled.opened.extend(self.buffers.keys().cloned());
        self.news.get_or_insert_default().goes_beyond_edited = !self.buffers.is_empty();
    }

    pub fn set_options(&mut self, options: Options) {
        if options != self.options {
            (self.options, self.unsettled.has_options) = (options, true);
            self.news.get_or_insert_default().goes_beyond_edited = true;
        }
    }

    /// The roots are loaded again at the next edit or request.
    pub fn unload(&mut self) {
        self.roots.clear();
    }

    /// Evaluates what has changed, and sees that every open file has a root module.
    pub fn settle(&mut self, client: &Client) -> Result<(), Error> {
        let Unsettled { paths, opened, has_options } = std::mem::take(&mut self.unsettled);
        if paths.is_empty() && opened.is_empty() && !has_options {
            return Ok(());
        }
        let edit = paths.into_iter().fold(Edit::new(), |edit, path| match self.buffers.get(&path) {
            Some(buffer) => edit.write(path, buffer.text.as_str()),
            None => edit.revert(path),
        });
        let edit = if has_options { edit.options(self.options.clone()) } else { edit };
        for project in &mut self.roots {
            project.apply(edit.clone())?;
        }
        for path in self.buffers.keys().cloned().collect::<Vec<_>>() {
            let Some(folder) = path.parent() else { continue };
            if opened.contains(&path) || is_configuration(&path) && self.documents(&path).is_empty() {
                self.load_for(&path, ROOTS_PER_FILE, client)?;
            }
            // A module stands alone only for want of a caller.
            if self.documents(&path).iter().any(|(root, _)| root != folder) {
                self.roots.retain(|project| project.root() != folder);
            }
        }
        if !opened.is_empty() {
            self.drop_idle_roots();
        }
        Ok(())
    }

    /// Loads up to `limit` root modules that call a file's folder, or else the folder itself.
    pub fn load_for(&mut self, path: &Path, limit: usize, client: &Client) -> Result<(), Error> {
        let Some(folder) = path.parent() else { return Ok(()) };
        if !is_configuration(path) {
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            let sibling = entries.map(|entry| entry.path()).find(|path| is_configuration(path));
            return sibling.map_or(Ok(()), |sibling| self.load_for(&sibling, limit, client));
        }
        if self.callers.is_stale() {
            self.callers.update(|file| self.buffers.get(file).map(|buffer| buffer.text.as_str()));
        }
        for root in self.callers.roots_of(folder).iter().take(limit) {
            self.load(root, client)?;
        }
        if self.documents(path).is_empty() { self.load(folder, client) } else { Ok(()) }
    }

    fn load(&mut self, root: &Path, client: &Client) -> Result<(), Error> {
        if self.roots.iter().all(|project| project.root() != root) {
            let _progress = client.progress(&format!("Evaluating {}", self.name_of(root)));
            let unsaved = self
                .buffers()
                .fold(Edit::new(), |edit, (path, buffer)| edit.write(path, buffer.text.as_str()));
            self.roots.push(Project::open_edited(root, unsaved.options(self.options.clone()))?);
            self.news.get_or_insert_default();
        }
        Ok(())
    }

    fn drop_idle_roots(&mut self) {
        let is_idle = |project: &Project| {
            let snapshot = project.snapshot();
            let uses = |path: &PathBuf| {
                path.parent() == Some(project.root()) || matches!(snapshot.document(path), Ok(Some(_)))
            };
            !self.buffers.keys().any(uses)
        };
        let mut surplus =
            self.roots.iter().filter(|project| is_idle(project)).count().saturating_sub(MAX_IDLE_ROOTS);
        self.roots.retain(|project| {
            let goes = surplus > 0 && is_idle(project);
            surplus -= usize::from(goes);
            !goes
        });
    }

    /// A file as each root module that holds it sees it, sorted by root.
    pub fn documents(&self, path: &Path) -> Vec<(PathBuf, Document)> {
        let held =
            |project: &Project| Some((project.root().to_owned(), project.snapshot().document(path).ok()??));
        let mut documents: Vec<_> = self.roots.iter().filter_map(held).collect();
        documents.sort_by(|(a, _), (b, _)| a.cmp(b));
        documents
    }
}
