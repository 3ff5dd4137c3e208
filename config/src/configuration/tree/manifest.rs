//! Module sources, and the record of those that `terraform get` has downloaded.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::configuration::{Context, version};
use crate::files::Unreadable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SourceKind {
    Local,
    Registry,
    Remote,
}

impl SourceKind {
    pub fn of(source: &str) -> Option<Self> {
        if ["./", "../", ".\\", "..\\"].iter().any(|prefix| source.starts_with(prefix)) {
            return Some(Self::Local);
        }
        let package = source.split_once("//").map_or(source, |(package, _)| package);
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let is_host =
            |host: &str| host.trim_matches('.').contains('.') && !host.contains('@') && !host.contains("::");
        match package.split('/').collect::<Vec<_>>()[..] {
            [a, b, c] if [a, b, c].into_iter().all(is_word) => Some(Self::Registry),
            ["github.com" | "bitbucket.org", _, ..] => Some(Self::Remote),
            [host, a, b, c] if is_host(host) && [a, b, c].into_iter().all(is_word) => Some(Self::Registry),
            [host, _, ..] if is_host(host) => Some(Self::Remote),
            _ => (source.contains(':') || source.starts_with('/')).then_some(Self::Remote),
        }
    }
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    #[serde(default)]
    source: String,
    version: Option<String>,
    dir: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Records {
    modules: Option<Vec<Record>>,
}

/// Terraform's `modules.json`.
#[derive(Clone)]
pub(super) struct Manifest {
    pub path: Arc<Path>,
    /// Why it could not be read, although it exists.
    pub failure: Option<Unreadable>,
    records: FxHashMap<String, Record>,
}

impl Manifest {
    pub fn path_in(data_folder: &Path) -> PathBuf {
        data_folder.join("modules").join("modules.json")
    }

    pub fn read(context: &Context) -> Self {
        let path = Self::path_in(context.data_folder);
        let records = match context.files.read(&path) {
            Ok(bytes) if bytes.is_empty() => Ok(None),
            Ok(bytes) => serde_json::from_slice(&bytes)
                .map(|records: Records| records.modules)
                .map_err(|error| format!("it is not a list of installed modules (line {})", error.line())),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(error.to_string()),
        };
        let failure = records.as_ref().err().cloned().map(Unreadable::from);
        let records = records.into_iter().flatten().flatten().map(|record| (record.key.clone(), record));
        Self { path: path.into(), failure, records: records.collect() }
    }

    /// The module's folder, from the root module, or what to say of the call.
    pub fn find(&self, key: &str, source: &str, constraints: Option<&str>) -> Result<PathBuf, &'static str> {
        let record = self.records.get(key).ok_or("is not installed")?;
        if !record.source.is_empty() && identity(&record.source) != identity(source) {
            return Err("was installed from another source");
        }
        match constraints.zip(record.version.as_deref()) {
            Some((constraints, version)) if version::allows(constraints, version) == Some(false) => {
                Err("is installed in another version")
            }
            _ => Ok(record.dir.replace('\\', "/").into()),
        }
    }
}

/// What stays of a source when Terraform expands its shorthands for the record.
fn identity(source: &str) -> (Option<SourceKind>, String) {
    let kind = SourceKind::of(source);
    let essence = match kind {
        Some(SourceKind::Registry) => {
            let (package, folder) = source.split_once("//").unwrap_or((source, ""));
            let words: Vec<_> = package.rsplit('/').take(3).collect();
            format!("{} {}", words.join("/").to_lowercase(), folder.trim_matches(['/', '.']))
        }
        _ => {
            let reference = source.split(['?', '&']).find_map(|parameter| parameter.strip_prefix("ref="));
            let reference = reference.unwrap_or_default().replace("%2F", "/").replace("%2B", "+");
            reference.split("//").next().unwrap_or_default().to_owned()
        }
    };
    (kind, essence)
}
