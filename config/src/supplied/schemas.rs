//! Loads provider schemas: those cached for the versions in the lock file, and over them those that are named.

use std::path::PathBuf;

use tflive_providers::{SchemaFiles, Schemas};
use tflive_syntax::Code;

use super::lock::{LOCK_FILE, LockedProvider};
use super::reader::InputReader;
use super::settings::{Settings, SettingsFile};
use crate::finding::{Finding, Level};

/// The settings that decide which schemas there are.
#[derive(PartialEq)]
pub(super) struct Request {
    pub files: Vec<PathBuf>,
    pub cache: Option<PathBuf>,
    is_mocked: bool,
}

impl Request {
    pub fn new(settings: &Settings, stored: &SettingsFile) -> Self {
        let folder =
            |name| settings.environment.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA"));
        Self {
            files: [&stored.schemas[..], &settings.schemas].concat(),
            cache: cache
                .or_else(|| Some(folder("HOME")?.join(".cache")))
                .map(|cache| cache.join("tflive/schemas")),
            is_mocked: settings.mock_providers.or(stored.mock_providers).unwrap_or_default(),
        }
    }
}

pub(super) fn load(request: &Request, reader: &mut InputReader) -> Schemas {
    let locked =
        reader.optional_text(&reader.root.join(LOCK_FILE)).map(LockedProvider::all_in).unwrap_or_default();
    let mut files = SchemaFiles::default();
    for (provider, cache) in locked.iter().zip(request.cache.iter().cycle()) {
        let path = provider.entry_in(cache);
        let Some(bytes) = reader.optional_bytes(&path) else { continue };
        if let Err(cause) = bytes.and_then(|bytes| files.add_only(&provider.source(), &bytes)) {
            let summary = format!("the cached schema `{}` is ignored: {cause}", path.display());
            reader.report(
                Finding::error(Code::DamagedCache, summary)
                    .level(Level::Warning)
                    .detail("`tflive init` makes it again."),
            );
        }
    }
    for path in &request.files {
        reader.decode(path, |bytes| Ok(files.add(&bytes)?));
    }
    let majors = locked.iter().filter_map(|provider| Some((provider.source(), provider.major()?)));
    Schemas::new(files, majors.collect(), request.is_mocked)
}
