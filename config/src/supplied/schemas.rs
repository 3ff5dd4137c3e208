//! Loads provider schemas: those cached for the versions in the lock file, and over them those that are named.

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use tflive_providers::{SchemaFiles, Schemas};
use tflive_syntax::Code;

use super::lock::{LOCK_FILE, LockedProvider};
use super::reader::InputReader;
use super::{Settings, SettingsFile, SharedWork};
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

pub(super) fn load(request: &Request, shared: &SharedWork, reader: &mut InputReader) -> Arc<Schemas> {
    let locked =
        reader.optional_text(&reader.root.join(LOCK_FILE)).map(LockedProvider::all_in).unwrap_or_default();
    let cached =
        locked.iter().zip(request.cache.iter().cycle()).map(|(provider, cache)| provider.entry_in(cache));
    let paths: Vec<_> = cached
        .chain(request.files.iter().cloned())
        .filter(|path| reader.kind(path).is_some() || request.files.contains(path))
        .collect();
    let files = reader.files;
    let key = || {
        let contents = Vec::from_iter(paths.iter().map(|path| files.read(path).ok()));
        let majors = Vec::from_iter(locked.iter().map(|provider| (&provider.address, provider.major())));
        rustc_hash::FxBuildHasher.hash_one((contents, majors, request.is_mocked))
    };
    shared.schemas(key, || (decode(request, &locked, reader), reader.is_clean()))
}

fn decode(request: &Request, locked: &[LockedProvider], reader: &mut InputReader) -> Schemas {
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
