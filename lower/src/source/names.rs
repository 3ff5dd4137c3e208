//! Names for what lowering adds.

use std::collections::{HashMap, HashSet};

use tflive_config::{Configuration, FolderId};

/// Gives names that no text in a module uses for anything, so that none captures or is captured.
pub struct Names<'a> {
    original: &'a Configuration,
    written: HashMap<FolderId, HashSet<&'a str>>,
    given: HashSet<(FolderId, String)>,
    /// The next number to try after each stem.
    numbers: HashMap<(FolderId, String), usize>,
}

impl<'a> Names<'a> {
    pub fn new(original: &'a Configuration) -> Self {
        Self { original, written: HashMap::new(), given: HashSet::new(), numbers: HashMap::new() }
    }

    /// `wanted` as an identifier, with a number after it if that is taken.
    pub fn fresh(&mut self, folder: FolderId, wanted: &str) -> String {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-');
        let mut stem = wanted.replace(|letter| !is_plain(letter), "_");
        if !stem.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_') {
            stem.insert(0, '_');
        }
        let written = self.written.entry(folder).or_insert_with(|| {
            let files = self.original.files(folder);
            files.flat_map(|(_, file)| file.text.split(|letter| !is_plain(letter))).collect()
        });
        let number = self.numbers.entry((folder, stem.clone())).or_default();
        loop {
            *number += 1;
            let name = if *number == 1 { stem.clone() } else { format!("{stem}_{number}") };
            if !written.contains(name.as_str()) && self.given.insert((folder, name.clone())) {
                return name;
            }
        }
    }

    pub fn is_given(&self, folder: FolderId, name: &str) -> bool {
        self.given.contains(&(folder, name.to_owned()))
    }
}
