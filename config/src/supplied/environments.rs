//! The environments of a root whose settings state none: the variables files that Terraform does not load by itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::UNIT_FILE;
use super::reader::{InputReader, has_suffix};
use crate::files::FileKind;
use crate::is_configuration;

const SUFFIXES: &[&str] = &[".tfvars", ".tfvars.json"];
/// How many folders deep they are looked for, which also ends a loop of links.
const MAX_DEPTH: usize = 4;

/// Whether a file of this name sets variables.
pub fn is_variables_file(path: &Path) -> bool {
    has_suffix(path, SUFFIXES)
}

pub(super) fn found_environments(root: &Path, reader: &mut InputReader) -> BTreeMap<String, Vec<PathBuf>> {
    let (mut found, mut folders) = (BTreeMap::<_, Vec<_>>::new(), vec![(root.to_owned(), 0)]);
    while let Some((folder, depth)) = folders.pop() {
        let mut entries = reader.files.list(&folder).unwrap_or_default();
        entries.retain(|name, _| !name.as_encoded_bytes().starts_with(b".") && name != "node_modules");
        let is_taken = |name: &std::ffi::OsString| {
            name == UNIT_FILE
                || depth > 0
                    && (is_configuration(name.as_ref()) || has_suffix(name.as_ref(), &[".tftest.hcl"]))
        };
        if entries.keys().any(is_taken) {
            continue;
        }
        for path in reader.list(&folder, SUFFIXES) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let stem = name.trim_end_matches(".json").trim_end_matches(".tfvars");
            let name = match stem == "terraform" || stem.ends_with(".auto") {
                true => folder.file_name().filter(|_| depth > 0).map(|name| name.to_string_lossy()),
                false => (!name.starts_with('.')).then(|| stem.into()),
            };
            name.into_iter().for_each(|name| found.entry(name.into_owned()).or_default().push(path.clone()));
        }
        let inner = entries.iter().filter(|(_, kind)| **kind == FileKind::Folder && depth < MAX_DEPTH);
        folders.extend(inner.rev().map(|(name, _)| (folder.join(name), depth + 1)));
    }
    found
}
