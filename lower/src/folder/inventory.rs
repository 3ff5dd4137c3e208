//! The files of the output. Which of a module's files are read depends on the variables, so all are taken.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_config::files::{FileKind, FileSystem, Overlay, relative};
use tflive_config::finding::{Finding, Level};
use tflive_config::plain_file;
use tflive_queries::View;
use tflive_syntax::Code;

use super::manifest::{LOCAL_MANIFEST, MANIFEST};
use super::{Layout, StateFiles};
use crate::Refusal;
use crate::disk::STAGE;

/// One file of the output.
#[derive(Clone)]
pub struct Content {
    pub source: PathBuf,
    /// Of a configuration file: the text that was checked. Any other file is read when it is copied.
    text: Option<Arc<Vec<u8>>>,
}

/// All that the output is made from. As a file system, it shows the output in the place of the root module.
#[derive(Clone)]
pub struct Inventory {
    pub(super) root: Arc<Path>,
    pub(super) disk: Overlay,
    /// By their paths in the output, with forward slashes.
    pub files: BTreeMap<String, Content>,
    /// The folders whose files are taken.
    folders: Vec<PathBuf>,
    /// The folder that holds all of those.
    pub(super) ancestor: PathBuf,
    pub(super) state: StateFiles,
    /// The state that the source holds, by the paths that it would have in the output.
    pub(super) state_left_out: BTreeMap<String, PathBuf>,
}

/// What belongs to version control or to a run of a tool, and not to the configuration.
fn is_left_out(name: &str) -> bool {
    matches!(
        name,
        ".git" | ".hg" | ".svn" | ".jj" | ".terraform" | ".terragrunt-cache" | MANIFEST | LOCAL_MANIFEST
    ) || name.starts_with(STAGE)
}

impl Inventory {
    pub(super) fn take(
        view: &View,
        layout: &Layout,
        state: StateFiles,
        rewritten: &BTreeMap<Arc<Path>, String>,
    ) -> Result<Self, Refusal> {
        let config = &view.config;
        // A module's own folder is taken even where a walk would pass it by.
        let folders = config.folders().map(|folder| config.folder_path(folder).to_owned());
        let inside = folders
            .filter(|path| path.starts_with(&view.root) && !path.starts_with(&view.supplied.data_folder));
        let mut sources: Vec<_> = inside.chain(layout.outside.iter().cloned()).collect();
        sources.sort();
        let mut walk =
            Walk { view, sources: &sources, above: Vec::new(), found: Vec::new(), folders: Vec::new() };
        for source in &sources {
            walk.visit(source, view.files.kind(source)).map_err(|(path, error)| {
                let summary =
                    format!("cannot read `{}`: {error}", relative(&view.root, &path).escape_debug());
                Box::new(Finding::error(Code::UnreadableFile, summary))
            })?;
        }
        let name = |source: &Path| relative(&view.root, &layout.placed(source));
        let (mut files, mut state_left_out) = (BTreeMap::new(), BTreeMap::new());
        for source in walk.found {
            if state.holds(&name(&source), &view.files.read(&source).unwrap_or_default()) {
                state_left_out.insert(name(&source), source);
            } else {
                files.insert(name(&source), Content { source, text: None });
            }
        }
        for (path, file) in config.local_files() {
            files.remove(&name(path));
            let text = rewritten.get(path).map_or(&*file.text, String::as_str).as_bytes().to_vec();
            let content = Content { source: path.to_path_buf(), text: Some(text.into()) };
            files.insert(name(&plain_file(path)), content);
        }
        let (root, disk, ancestor) = (view.root.clone(), view.files.clone(), layout.ancestor.clone());
        Ok(Self { root, disk, files, folders: walk.folders, ancestor, state, state_left_out })
    }

    /// Warns of the root module's own state, without which the output would create everything again.
    pub(super) fn warnings(&self) -> Vec<Finding> {
        let is_live = |name: &&String| {
            !name.ends_with(".backup") && self.state.names.iter().any(|own| Path::new(name).starts_with(own))
        };
        let warning = |name: &String| {
            let summary = format!("`{}` is state, and is not copied to the output", name.escape_debug());
            Finding::error(Code::StateNotCopied, summary)
                .level(Level::Warning)
                .detail("The output keeps its own. If it has none yet, move this there before you plan.")
        };
        self.state_left_out.keys().filter(is_live).map(warning).collect()
    }

    pub fn contents(&self, content: &Content) -> io::Result<Arc<Vec<u8>>> {
        content.text.clone().map_or_else(|| self.disk.read(&content.source), Ok)
    }

    /// Every folder and file that the output is made from.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().chain(self.files.values().map(|content| &content.source)).map(PathBuf::as_path)
    }

    /// The folders of the output, each with the one that it stands for. The top has an empty name.
    pub(super) fn output_folders(&self) -> BTreeMap<String, PathBuf> {
        let mut folders = BTreeMap::from([(String::new(), self.root.to_path_buf())]);
        for (name, content) in &self.files {
            let names = name.rmatch_indices('/').map(|(end, _)| name[..end].to_owned());
            folders.extend(names.zip(content.source.ancestors().skip(1).map(Path::to_owned)));
        }
        folders
    }

    pub fn at(&self, path: &Path) -> Option<&Content> {
        self.files.get(&relative(&self.root, path))
    }

    fn entries(&self, folder: &Path) -> impl Iterator<Item = (OsString, FileKind)> {
        let prefix = if folder == &*self.root { String::new() } else { relative(&self.root, folder) + "/" };
        self.files.range(prefix.clone()..).map_while(move |(path, _)| {
            Some(match path.strip_prefix(&prefix)?.split_once('/') {
                Some((name, _)) => (name.into(), FileKind::Folder),
                None => (path[prefix.len()..].into(), FileKind::File),
            })
        })
    }
}

impl FileSystem for Inventory {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        let folder = || self.entries(path).next().map(|_| FileKind::Folder);
        self.at(path).map(|_| FileKind::File).or_else(folder).or_else(|| self.disk.kind(path))
    }

    fn read(&self, path: &Path) -> io::Result<Arc<Vec<u8>>> {
        self.at(path).map_or_else(|| self.disk.read(path), |content| self.contents(content))
    }

    fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, FileKind>> {
        let mut entries: BTreeMap<_, _> = self.entries(folder).collect();
        entries.extend((folder == &*self.root).then(|| (MANIFEST.into(), FileKind::File)));
        if entries.is_empty() { self.disk.list(folder) } else { Ok(entries) }
    }
}

struct Walk<'a> {
    view: &'a View,
    sources: &'a [PathBuf],
    /// The real paths of the folders being walked, to which a link must not lead back.
    above: Vec<PathBuf>,
    found: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Walk<'_> {
    fn visit(&mut self, path: &Path, kind: Option<FileKind>) -> Result<(), (PathBuf, io::Error)> {
        match kind {
            Some(FileKind::File) => self.found.push(path.to_owned()),
            Some(FileKind::Folder) => {
                let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
                if self.above.iter().any(|above| above.starts_with(&real)) {
                    return Ok(());
                }
                let entries = self.view.files.list(path).map_err(|error| (path.to_owned(), error))?;
                if !self.above.is_empty() && entries.contains_key(&OsString::from(MANIFEST)) {
                    return Ok(());
                }
                self.above.push(real);
                self.folders.push(path.to_owned());
                for (name, kind) in entries {
                    let inner = path.join(&name);
                    let not_text = || (inner.clone(), io::Error::other("its name is not UTF-8"));
                    let name = name.to_str().ok_or_else(not_text)?;
                    let is_taken_apart = self.sources.binary_search(&inner).is_ok();
                    if !is_left_out(name) && !is_taken_apart && inner != self.view.supplied.data_folder {
                        self.visit(&inner, Some(kind))?;
                    }
                }
                self.above.pop();
            }
            Some(FileKind::Other | FileKind::Uncertain) | None => {}
        }
        Ok(())
    }
}
