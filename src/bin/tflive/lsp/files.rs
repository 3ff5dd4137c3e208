//! The open buffers and the workspace folders, and the client's names for files.
//!
//! The server knows a file by its real path, however the client or a module reaches it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Uri};
use tflive::Location;
use tflive::editor::real_path;

use super::text::{Encoding, Text};

/// Cheap to copy, so that a request keeps the texts that it was asked about.
#[derive(Clone, Default)]
pub struct Files {
    pub encoding: Encoding,
    /// One file may be open under several names. The one that was last changed is last, and counts.
    buffers: Vec<Buffer>,
    /// The client's name for each, by its real path.
    folders: BTreeMap<PathBuf, PathBuf>,
}

#[derive(Clone)]
pub struct Buffer {
    pub uri: Uri,
    pub real: PathBuf,
    pub version: i32,
    pub text: Arc<Text>,
}

/// `None` for anything but a file that this machine can open.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    Some(uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?.components().collect())
}

impl Files {
    pub fn buffers(&self) -> &[Buffer] {
        &self.buffers
    }

    pub fn buffer(&self, real: &Path) -> Option<&Buffer> {
        self.buffers.iter().rfind(|buffer| buffer.real == real)
    }

    /// Their real paths.
    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.keys()
    }

    pub fn change_folders<'a>(
        &mut self,
        added: impl IntoIterator<Item = &'a Uri>,
        removed: impl IntoIterator<Item = &'a Uri>,
    ) {
        removed
            .into_iter()
            .filter_map(path_of)
            .for_each(|path| self.folders.retain(|_, named| *named != path));
        self.folders.extend(added.into_iter().filter_map(path_of).map(|path| (real_path(&path), path)));
    }

    /// Gives its real path, as `change` and `close` do.
    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) -> Option<PathBuf> {
        let real = real_path(&path_of(&uri)?);
        self.close(&uri);
        self.buffers.push(Buffer {
            uri,
            real: real.clone(),
            version,
            text: Arc::new(Text::new(text, self.encoding)),
        });
        Some(real)
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) -> Option<PathBuf> {
        let old = self.take(&params.text_document.text_document_identifier.uri)?;
        let text =
            params.content_changes.into_iter().fold(old.text, |text, change| Arc::new(text.changed(change)));
        Some(
            self.buffers.push_mut(Buffer { text, version: params.text_document.version, ..old }).real.clone(),
        )
    }

    pub fn close(&mut self, uri: &Uri) -> Option<PathBuf> {
        Some(self.take(uri)?.real)
    }

    fn take(&mut self, uri: &Uri) -> Option<Buffer> {
        Some(self.buffers.remove(self.buffers.iter().position(|buffer| buffer.uri == *uri)?))
    }

    /// That of its buffer, or else its place in a workspace folder as the client names that.
    pub fn uri(&self, real: &Path) -> Uri {
        self.buffer(real).map(|buffer| buffer.uri.clone()).unwrap_or_else(|| {
            let named = self
                .folders
                .iter()
                .find_map(|(folder, named)| Some(named.join(real.strip_prefix(folder).ok()?)));
            Uri::from_file_path(named.as_deref().unwrap_or(real)).expect("the path is absolute")
        })
    }

    pub fn location(&self, location: &Location) -> gen_lsp_types::Location {
        let real = real_path(location.path());
        gen_lsp_types::Location {
            uri: self.uri(&real),
            range: self.encoding.range_of(location, self.buffer(&real).is_some()),
        }
    }

    /// A root module's path from the workspace folder that holds it.
    pub fn name_of(&self, root: &Path) -> String {
        let inner = self.folders().find_map(|folder| root.strip_prefix(folder).ok());
        let name =
            inner.filter(|inner| !inner.as_os_str().is_empty()).map(Path::as_os_str).or(root.file_name());
        name.unwrap_or_default().to_string_lossy().replace(char::is_control, " ")
    }
}
