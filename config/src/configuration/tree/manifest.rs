//! Module sources, and the record of those that `terraform get` has downloaded.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::configuration::{Context, version};
use crate::files::{FileSystem, Unreadable};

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
        let is_host = |host: &str| {
            host.trim_matches('.').contains('.')
                && !host.split('.').any(|label| label.starts_with('-') || label.ends_with('-'))
                && !host.contains('@')
                && !host.contains("::")
        };
        match package.split('/').collect::<Vec<_>>()[..] {
            [a, b, c] if [a, b, c].into_iter().all(is_word) => Some(Self::Registry),
            ["github.com" | "bitbucket.org", _, ..] => Some(Self::Remote),
            [host, a, b, c] if is_host(host) && [a, b, c].into_iter().all(is_word) => Some(Self::Registry),
            [host, _, ..] if is_host(host) => Some(Self::Remote),
            _ => (source.contains(':') || source.starts_with('/')).then_some(Self::Remote),
        }
    }
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    #[serde(default)]
    source: String,
    version: Option<String>,
    dir: String,
}

#[derive(Deserialize, Serialize)]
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

/// The path and text of a manifest in which each module is also installed under a call's new name.
pub fn manifest_with_call_renamed(
    data_folder: &Path,
    files: &dyn FileSystem,
    old: &str,
    new: &str,
) -> Option<(PathBuf, String)> {
    let path = Manifest::path_in(data_folder);
    let records = serde_json::from_slice::<Records>(&files.read(&path).ok()?).ok()?.modules?;
    let renamed = records.iter().map(|record| {
        let steps = record.key.split('.').map(|step| if step == old { new } else { step });
        Record { key: Vec::from_iter(steps).join("."), ..record.clone() }
    });
    // Of two records with one key, the later counts.
    let modules = Some(renamed.chain(records.iter().cloned()).collect());
    Some((path, serde_json::to_string(&Records { modules }).ok()?))
}

/// What stays of a source when Terraform expands its shorthands for the record: the names on the way to the
/// module's folder, and the parameters.
fn identity(source: &str) -> (Vec<String>, Vec<String>) {
    let is_registry = SourceKind::of(source) == Some(SourceKind::Registry);
    let source = source.replace("%2F", "/").replace("%2B", "+");
    let (place, query) = source.split_once('?').unwrap_or((&source, ""));
    // The subfolder may also follow the parameters.
    let (query, late_folder) = query.split_once("//").unwrap_or((query, ""));
    let place = place.split_once("::").map_or(place, |(_getter, rest)| rest);
    let place = place.split_once("://").map_or(place, |(_scheme, rest)| rest);
    let (host, path) = place.split_once(['/', ':']).unwrap_or((place, ""));
    let host = host.rsplit('@').next().unwrap_or(host).to_lowercase();
    let start = match host.as_str() {
        "registry.terraform.io" | "registry.opentofu.org" => "",
        // A bucket is named before the host or after it.
        _ if host.ends_with(".amazonaws.com") => host.rsplit_once(".s3").map_or("", |(bucket, _)| bucket),
        other => other,
    };
    let (package, folder) = path.split_once("//").unwrap_or((path, ""));
    let package = if is_registry { package.to_lowercase() } else { package.to_owned() };
    let names = [start, &package, folder, late_folder].into_iter().flat_map(|part| part.split('/'));
    let names =
        names.filter(|name| !matches!(*name, "" | ".")).map(|name| name.trim_end_matches(".git").to_owned());
    let mut parameters: Vec<_> = query.split('&').map(str::to_owned).collect();
    parameters.sort_unstable();
    (names.collect(), parameters)
}

#[cfg(test)]
mod tests {
    use super::identity;

    #[test]
    fn shorthands_name_what_terraform_records() {
        for (written, recorded) in [
            ("Acme/net/aws//modules/a/", "registry.terraform.io/acme/net/aws//modules/a"),
            ("github.com/acme/net/small?ref=a/b", "git::https://github.com/acme/net.git//small?ref=a%2Fb"),
            (
                "git@github.com:acme/net.git?ref=v1&depth=1",
                "git::ssh://git@github.com/acme/net.git?depth=1&ref=v1",
            ),
            (
                "git::https://example.org/net.git?ref=v1//small",
                "git::https://example.org/net.git//small?ref=v1",
            ),
            (
                "store.s3-eu-west-1.amazonaws.com/net.zip",
                "s3::https://s3-eu-west-1.amazonaws.com/store/net.zip",
            ),
            ("/srv/modules/net", "file:///srv/modules/net"),
        ] {
            assert_eq!(identity(written), identity(recorded), "{written}");
        }
    }

    #[test]
    fn another_folder_repository_or_archive_is_another_source() {
        for (one, other) in [
            (
                "git::https://example.org/net.git//small?ref=v1",
                "git::https://example.org/net.git//large?ref=v1",
            ),
            ("git::https://example.org/a/net.git?ref=v1", "git::https://example.org/b/net.git?ref=v1"),
            ("https://example.org/net-1.zip", "https://example.org/net-2.zip"),
            ("acme/net/aws", "example.org/acme/net/aws"),
        ] {
            assert_ne!(identity(one), identity(other), "{one}");
        }
    }
}
