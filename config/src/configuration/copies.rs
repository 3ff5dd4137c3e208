//! `terraform get` installs a module once for each call. Its files are parsed once for all of them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tflive_syntax::File;

/// Files by name and text. The name keeps the chunks of one folder's files apart.
#[derive(Default)]
pub(super) struct Copies(Mutex<FxHashMap<(OsString, Arc<str>), File>>);

impl Copies {
    /// Nobody waits for another's parse, which could be waiting for this thread. So two may both do it.
    pub fn get_or_parse(&self, path: &Path, text: Arc<str>, parse: impl Fn(Arc<str>) -> File) -> File {
        let key = (path.file_name().unwrap_or_default().to_owned(), text.clone());
        let known = self.0.lock().get(&key).cloned();
        known.unwrap_or_else(|| {
            let file = parse(text);
            self.0.lock().insert(key, file.clone());
            file
        })
    }
}
