//! The list of the files that lowering wrote to a folder, with their checksums.
//!
//! It is a stored format: fields may be added, and `version` changes only if older programs must not read it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tflive_config::files::{Disk, FileSystem};

use crate::disk::{STAGE, checksum, failure};

pub const MANIFEST: &str = ".tflive-lowered.json";

/// The same for the files that git ignores. It is ignored too, since a checksum can give a short secret away.
pub const LOCAL_MANIFEST: &str = ".tflive-lowered.local.json";

const VERSION: u64 = 2;

/// Checksums by the files' paths in the folder.
pub type Checksums = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct Manifest<Files> {
    version: u64,
    #[serde(default)]
    files: Files,
}

/// What both lists of a folder say. A folder that is missing or empty has no files.
pub fn read(folder: &Path) -> io::Result<Checksums> {
    let Some(mut files) = read_one(folder, MANIFEST)? else {
        return match is_empty(folder) {
            true => Ok(Checksums::new()),
            false => Err(failure("lower into", folder, "it is not empty, and tflive did not write it")),
        };
    };
    files.extend(read_one(folder, LOCAL_MANIFEST)?.unwrap_or_default());
    Ok(files)
}

pub fn text(files: &Checksums) -> io::Result<String> {
    Ok(serde_json::to_string_pretty(&Manifest { version: VERSION, files })? + "\n")
}

/// What a run that died has left does not count.
pub fn is_empty(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.all(|entry| entry.file_name().to_string_lossy().starts_with(STAGE))
}

fn read_one(folder: &Path, name: &str) -> io::Result<Option<Checksums>> {
    let path = folder.join(name);
    let text = match fs::read(&path) {
        Ok(text) => text,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(failure("lower into", folder, error)),
    };
    let malformed = |error| failure("read", &path, error);
    let Manifest { version, .. }: Manifest<serde::de::IgnoredAny> =
        serde_json::from_slice(&text).map_err(malformed)?;
    let mut files: Checksums = match version {
        1 => {
            let list: Manifest<BTreeSet<String>> = serde_json::from_slice(&text).map_err(malformed)?;
            list.files.into_iter().map(|name| (name, String::new())).collect()
        }
        VERSION => serde_json::from_slice::<Manifest<_>>(&text).map_err(malformed)?.files,
        _ => return Err(failure("read", &path, "a newer tflive wrote it")),
    };
    let is_inside = |name: &String| {
        !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    if !files.keys().all(is_inside) {
        return Err(failure("read", &path, "it lists a file outside the folder"));
    }
    // Version 1 has no checksums, so its files count as unchanged.
    for (name, sum) in files.iter_mut().filter(|_| version == 1) {
        *sum = checksum(&Disk.read(&folder.join(name)).unwrap_or_default());
    }
    Ok(Some(files))
}
