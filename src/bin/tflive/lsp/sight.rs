//! All that a request needs to know of its file, taken at once so that another thread can answer it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::Uri;
use tflive::editor::{Document, Input, is_configuration, is_input, real_path};
use tflive::testing::RunReport;

use super::Server;
use super::client::Client;
use super::failure::Failure;
use super::files::{Files, path_of};
use super::suites::Suites;
use super::text::Text;

/// What stands for a root's values with no environment.
pub const NO_ENVIRONMENT: &str = "(none)";

pub struct Sight {
    pub uri: Uri,
    /// The real folder of the file.
    pub folder: PathBuf,
    pub text: Arc<Text>,
    /// A configuration file as each root sees it, the one that is shown first.
    pub documents: Vec<(PathBuf, Document)>,
    /// The roots that have it too, and are not loaded.
    pub other_roots: Vec<PathBuf>,
    /// The environment or the run that is shown, if there is a choice.
    pub environment: Option<String>,
    /// Any other file that the server knows.
    pub input: Option<Input>,
    /// Those of a test file.
    pub runs: Vec<RunReport>,
    pub files: Files,
    pub client: Arc<Client>,
}

impl Sight {
    pub fn shown(&self) -> Option<&Document> {
        self.documents.first().map(|(_, document)| document)
    }

    /// The place in a configuration file that an offset stands for.
    pub fn anchor(&self, offset: usize) -> Result<Option<(Document, usize)>, Failure> {
        Ok(match &self.input {
            Some(input) => input.declaration(offset)?.map(|(_, document, at)| (document, at)),
            None => self.shown().map(|document| (document.clone(), offset)),
        })
    }

    /// An address, with its root module in front where there are several.
    pub fn label(&self, root: &Path, address: &str) -> String {
        match self.documents.len() + self.other_roots.len() {
            1 => address.to_owned(),
            _ if address.is_empty() => self.files.name_of(root),
            _ => format!("{}: {address}", self.files.name_of(root)),
        }
    }
}

impl Server {
    /// `None` for a file that the server knows nothing of.
    pub(super) fn sight(&mut self, uri: &Uri) -> Result<Option<Sight>, Failure> {
        let Some(named) = path_of(uri).filter(|path| is_configuration(path) || is_input(path)) else {
            return Ok(None);
        };
        let (real, own_folder) = (real_path(&named), real_path(named.parent().unwrap_or(&named)));
        let text = match self.files.buffer(&real) {
            Some(buffer) => buffer.text.clone(),
            None if let Some(Ok(text)) = real.is_file().then(|| std::fs::read_to_string(&real)) => {
                self.roots.remember(named);
                Arc::new(Text::new(text, self.files.encoding))
            }
            None => return Ok(None),
        };
        self.settle()?;
        let (folder, mut found) = (real.parent().unwrap_or(&real).to_owned(), self.roots.documents(&real));
        let picked = self.roots.picked_caller(&folder);
        found.sort_by_key(|(target, _)| {
            (picked.is_none_or(|root| root != target.path()), target.path() != own_folder)
        });
        let mut environment = found.first().and_then(|(target, _)| {
            let has_choice =
                || !self.environments_of(target.path()).is_empty() || Suites::exist(&self.roots, &folder);
            target.environment().or_else(|| has_choice().then_some(NO_ENVIRONMENT)).map(str::to_owned)
        });
        let mut documents =
            Vec::from_iter(found.into_iter().map(|(target, document)| (target.path().to_owned(), document)));
        let mut other_roots = self.roots.others(&real).to_vec();
        other_roots.retain(|other| documents.iter().all(|(root, _)| root != other));
        if let Some((run, snapshot)) = self.suites.shown(&folder)
            && let Some(document) = snapshot.document(&real)?
        {
            (documents, other_roots, environment) =
                (vec![(folder.clone(), document)], Vec::new(), Some(run.clone()));
        }
        self.picks.show(&folder, &mut documents);
        Ok(Some(Sight {
            uri: uri.clone(),
            input: self.roots.reader(&real).and_then(|snapshot| snapshot.input(&real)),
            runs: self.suites.runs_in(&real),
            files: self.files.clone(),
            client: self.client.clone(),
            folder,
            text,
            documents,
            other_roots,
            environment,
        }))
    }

    pub(super) fn environments_of(&self, root: &Path) -> Vec<String> {
        let Some(workspace) = self.roots.workspace_of(root) else { return Vec::new() };
        let known = workspace.roots().iter().find(|it| it.path() == root).cloned();
        known.unwrap_or_else(|| workspace.root_at(root)).environments().to_vec()
    }
}
