//! Keeps out of git whatever the source keeps out, through a section in the output's `.gitignore`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use tflive_config::files::relative;
use tflive_config::git;

use super::Inventory;

pub const GITIGNORE: &str = ".gitignore";

const SECTION_START: &[u8] = b"# tflive: these are not in git in the source";
const SECTION_END: &[u8] = b"# tflive: end";

/// The output's `.gitignore`, taken apart. The section differs between machines, so it is only ever added to,
/// and a file that differs in nothing else is up to date.
#[derive(Default, PartialEq)]
pub struct Gitignore {
    /// All other lines, each with its line break.
    pub own: Vec<u8>,
    pub patterns: BTreeSet<String>,
}

impl Gitignore {
    pub fn parse(text: &[u8]) -> Self {
        let (mut parsed, mut is_in_section) = (Self::default(), false);
        for line in text.split_inclusive(|byte| *byte == b'\n') {
            match line.trim_ascii_end() {
                SECTION_START => is_in_section = true,
                SECTION_END => is_in_section = false,
                pattern if is_in_section => {
                    parsed.patterns.extend([String::from_utf8_lossy(pattern).into()]);
                }
                _ => parsed.own.extend(line.iter().chain((!line.ends_with(b"\n")).then_some(&b'\n'))),
            }
        }
        parsed
    }

    /// The section comes last, where it wins over any other line.
    pub fn text(&self) -> Vec<u8> {
        let section = [SECTION_START]
            .into_iter()
            .chain(self.patterns.iter().map(String::as_bytes))
            .chain([SECTION_END]);
        let lines = section.filter(|_| !self.patterns.is_empty()).flat_map(|line| [line, b"\n"]);
        [&self.own[..]].into_iter().chain(lines).flatten().copied().collect()
    }

    /// Ignores one path, followed by a pattern.
    pub fn add(&mut self, name: &str, ending: &str) {
        let escaped = name.chars().map(|letter| match letter {
            '\\' | '*' | '?' | '[' => format!("\\{letter}"),
            ' ' => "[ ]".to_owned(),
            '\n' | '\r' | '\t' => "?".to_owned(),
            _ => letter.to_string(),
        });
        self.patterns.insert(format!("/{}{ending}", String::from_iter(escaped)));
    }
}

/// The outermost files and folders of the output whose sources git does not take: it ignores them, or they lie
/// outside the repository. Terraform's own files count, so that they stay ignored once it makes them there.
pub fn private_names(inventory: &Inventory) -> io::Result<BTreeSet<String>> {
    let mut sources = inventory.output_folders();
    sources.remove("");
    sources.extend(inventory.files.iter().map(|(name, content)| (name.clone(), content.source.clone())));
    sources.extend(inventory.state_left_out.clone());
    let own = inventory.state.names.iter().map(String::as_str).chain([".terraform", ".terraform.lock.hcl"]);
    for name in own {
        sources.entry(name.to_owned()).or_insert_with(|| inventory.root.join(name));
    }
    let ignored = ignored_by_git(sources.values().flat_map(|source| [source.clone(), real(source)]))?;
    let (root, ancestor) = (real(&inventory.root), real(&inventory.ancestor));
    let repository = git::enclosing_tree(&root).unwrap_or(&ancestor);
    let is_private = |source: &PathBuf| {
        let real = real(source);
        let is_outside = !real.starts_with(repository) && !repository.starts_with(&real);
        is_outside || ignored.contains(source) || ignored.contains(&real)
    };
    let private: BTreeSet<_> =
        sources.iter().filter(|(_, source)| is_private(source)).map(|(name, _)| name.clone()).collect();
    let is_outermost =
        |name: &&String| name.rsplit_once('/').is_none_or(|(folder, _)| !covers(&private, folder));
    Ok(private.iter().filter(is_outermost).cloned().collect())
}

/// Whether a path is one of the names, or lies in one.
pub fn covers(names: &BTreeSet<String>, path: &str) -> bool {
    names.contains(path) || path.match_indices('/').any(|(end, _)| names.contains(&path[..end]))
}

/// Those of some absolute paths that git ignores. They may be in several repositories, or in none.
pub fn ignored_by_git(paths: impl Iterator<Item = PathBuf>) -> io::Result<BTreeSet<PathBuf>> {
    let mut by_tree: BTreeMap<PathBuf, BTreeMap<String, Vec<PathBuf>>> = BTreeMap::new();
    for path in paths {
        // Git does not follow links, so it is asked about the entry in the real folder.
        let Some((folder, name)) = path.parent().map(real).zip(path.file_name()) else { continue };
        let Some(top) = git::enclosing_tree(&folder) else { continue };
        let mut name = relative(top, &folder.join(name));
        // A pattern that ends in a slash matches a folder that does not exist yet only if its path does too.
        if !path.exists() && [".terraform", ".tfstate.d"].iter().any(|ending| name.ends_with(ending)) {
            name.push('/');
        }
        by_tree.entry(top.to_owned()).or_default().entry(name).or_default().push(path);
    }
    let mut ignored = BTreeSet::new();
    for (top, mut paths) in by_tree {
        let names = git::ignored(&top, &Vec::from_iter(paths.keys().map(String::as_str)))
            .map_err(|error| io::Error::other(format!("cannot tell which files git ignores: {error}")))?;
        ignored.extend(names.iter().filter_map(|name| paths.remove(name)).flatten());
    }
    Ok(ignored)
}

/// The path with every link followed, as far as it exists.
fn real(path: &Path) -> PathBuf {
    let missing = || Some(real(path.parent()?).join(path.file_name()?));
    path.canonicalize().ok().or_else(missing).unwrap_or_else(|| path.to_owned())
}
