//! Tells root modules from the modules that they call, without evaluating either.

use std::path::{Path, PathBuf};

use tflive_syntax::{JsonKind, parse_json, parse_native};

use crate::files::normalized;

/// The folders that a configuration file calls as modules by a literal relative path.
pub fn called_folders(path: &Path, text: &str) -> Vec<PathBuf> {
    // Most files call nothing, and a search costs far less than a parse.
    let Some(folder) = path.parent().filter(|_| text.contains("./")) else { return Vec::new() };
    let file = match path.extension().is_some_and(|extension| extension == "json") {
        true => parse_json(text.into(), JsonKind::Configuration),
        false => parse_native(text.into(), None),
    };
    let blocks = file.chunks.iter().flat_map(|placed| placed.chunk.body.blocks());
    let sources = blocks.filter(|block| block.kind.text == "module").filter_map(|block| {
        let expression = &block.body.attribute("source")?.expression;
        expression[expression.root()]
            .as_str()
            .filter(|source| source.starts_with("./") || source.starts_with("../"))
    });
    let mut folders: Vec<_> = sources.map(|source| normalized(&folder.join(source))).collect();
    folders.sort();
    folders.dedup();
    folders
}
