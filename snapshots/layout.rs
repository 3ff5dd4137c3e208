//! The layout of the source is the one that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};

use crate::conformance::files_under;
use crate::support::in_repository;

#[test]
fn the_top_folders_of_a_crate_import_no_cycle() {
    for top in ["syntax/src", "engine/src", "providers/src", "config/src", "queries/src", "lower/src", "src"]
    {
        let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (path, text) in files_under(&in_repository(top)) {
            let (name, text) = (path.to_str().unwrap(), String::from_utf8_lossy(&text));
            let Some((folder, _)) =
                name.split_once(std::path::MAIN_SEPARATOR).filter(|_| !name.contains("tests"))
            else {
                continue;
            };
            let named = text
                .split("crate::")
                .skip(1)
                .filter_map(|rest| rest.split(|it: char| !it.is_alphanumeric() && it != '_').next());
            imports
                .entry(folder.to_owned())
                .or_default()
                .extend(named.filter(|it| *it != folder).map(String::from));
        }
        while let Some((leaf, _)) =
            imports.iter().find(|(_, used)| !used.iter().any(|it| imports.contains_key(it)))
        {
            imports.remove(&leaf.clone());
        }
        assert!(imports.is_empty(), "{top} has a cycle among {imports:?}");
    }
}
