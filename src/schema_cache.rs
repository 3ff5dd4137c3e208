//! Keeps the schemas of installed providers in the user's cache, where later runs find them by the lock file.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use serde_json::json;
use tflive_config::supplied::{LOCK_FILE, LockedProvider};
use tflive_engine::quote;
use tflive_lower::private_folder;
use tflive_providers::SchemaFiles;
use tflive_queries::View;

use crate::install::symlink;
use crate::{Error, Installation, Project};

/// What [`Project::cache_schemas`] did about one provider of the lock file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CachedSchema {
    /// Such as `hashicorp/aws`.
    pub source: String,
    /// The version in the lock file.
    pub version: String,
    /// False if it is neither in the cache nor installed.
    pub is_cached: bool,
}

impl Project {
    /// Asks each provider that is locked and installed for its schema, unless the cache has that already.
    /// It downloads nothing. The cache is found through [`Options::environment`](crate::Options::environment).
    /// Open the project again to use the schemas.
    ///
    /// # Errors
    /// If the program is missing or fails, or the cache cannot be written.
    pub fn cache_schemas(&self, installation: &Installation) -> Result<Vec<CachedSchema>, Error> {
        self.with_view(|view, _| cache_schemas(view, installation)).map_err(Error::io)
    }
}

fn cache_schemas(view: &View, installation: &Installation) -> io::Result<Vec<CachedSchema>> {
    let Ok(lock) = fs::read_to_string(view.root.join(LOCK_FILE)) else { return Ok(Vec::new()) };
    let installed = view.supplied.data_folder.join("providers");
    let each = LockedProvider::all_in(lock.into()).into_iter().map(|provider| {
        let entry = view.supplied.schema_cache().map(|cache| provider.entry_in(cache));
        let mut is_cached = entry.as_ref().is_some_and(|entry| describes(entry, &provider));
        if !is_cached && installed.join(&provider.address).join(&provider.version).is_dir() {
            let entry =
                entry.ok_or_else(|| io::Error::other("set HOME or XDG_CACHE_HOME to keep schemas"))?;
            fetch(view, installation, &provider, &entry).map_err(|error| {
                io::Error::other(format!("cannot keep the schema of {}: {error}", provider.source()))
            })?;
            is_cached = true;
        }
        Ok(CachedSchema { source: provider.source().to_string(), version: provider.version, is_cached })
    });
    each.collect()
}

fn describes(entry: &Path, provider: &LockedProvider) -> bool {
    fs::read(entry)
        .is_ok_and(|bytes| SchemaFiles::default().add_only(&provider.source(), &Arc::new(bytes)).is_ok())
}

/// Runs the program on a configuration that only requires the provider, so that no backend is involved. The
/// hashes go with it, so the program still refuses a provider that is not the locked one.
fn fetch(
    view: &View,
    installation: &Installation,
    provider: &LockedProvider,
    entry: &Path,
) -> io::Result<()> {
    let scratch = private_folder(&std::env::temp_dir())?;
    let (root, data_folder) = (scratch.path(), scratch.path().join(".terraform"));
    let required =
        json!({ "terraform": { "required_providers": { "only": { "source": provider.address } } } });
    fs::write(root.join("main.tf.json"), required.to_string())?;
    let hashes: Vec<_> = provider.hashes.iter().map(|hash| quote(hash)).collect();
    let (address, version, hashes) = (&provider.address, &provider.version, hashes.join(", "));
    fs::write(
        root.join(LOCK_FILE),
        format!("provider \"{address}\" {{\nversion = \"{version}\"\nhashes = [{hashes}]\n}}\n"),
    )?;
    fs::create_dir(&data_folder)?;
    symlink(&view.supplied.data_folder.join("providers"), &data_folder.join("providers"))?;

    // Other runs read the cache meanwhile, so an entry appears whole or not at all.
    let folder = entry.parent().unwrap_or(entry);
    fs::create_dir_all(folder)?;
    let stage = private_folder(folder)?;
    let rewritten_file = stage.path().join("schema.json");
    installation.run(
        view,
        root,
        &data_folder,
        &["providers", "schema", "-json"],
        Some(&fs::File::create(&rewritten_file)?),
    )?;
    if !describes(&rewritten_file, provider) {
        return Err(io::Error::other("the program did not print it"));
    }
    fs::rename(rewritten_file, entry)
}
