//! Cases with the answers that real Terraform gives. `cases/README.md` describes their format.

pub mod changes;
pub mod configurations;
pub mod expressions;
mod native_tests;
pub mod plan;
mod providers;
mod units;

use std::path::{Path, PathBuf};

pub fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Every file under a folder, named relative to it.
pub fn files_under(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let within = |path: PathBuf| {
        let name = PathBuf::from(path.file_name().unwrap());
        match path.is_dir() {
            true => files_under(&path).into_iter().map(|(inner, bytes)| (name.join(inner), bytes)).collect(),
            false => vec![(name, std::fs::read(path).unwrap())],
        }
    };
    sorted_entries(folder).into_iter().flat_map(within).collect()
}

/// The failures must be exactly the cases that `docs/compatibility.md` explains, so that the page stays true.
pub fn assert_only_documented(names: &[String], failures: &[(String, String)]) {
    let page = include_str!("../../docs/compatibility.md");
    let is_documented = |name: &str| page.contains(&format!("`{name}`"));
    let has_failed = |name: &String| failures.iter().any(|(failed, _)| failed == name);
    let new =
        failures.iter().filter(|(name, _)| !is_documented(name)).map(|(name, why)| format!("{name}: {why}"));
    let cured = names.iter().filter(|name| is_documented(name) && !has_failed(name));
    let report: Vec<_> =
        new.chain(cured.map(|name| format!("{name}: passes, but is listed as a difference"))).collect();
    assert!(!names.is_empty(), "no cases were found");
    assert!(report.is_empty(), "{} of {} cases:\n{}", report.len(), names.len(), report.join("\n"));
}
