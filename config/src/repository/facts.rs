//! What one configuration file says of its folder's place in a repository.

use std::path::{Path, PathBuf};

use tflive_engine::{Value, evaluate_constant};
use tflive_syntax::{Block, File, Item, JsonKind, Name, parse_json, parse_native};

use crate::files::normalized;

/// The text of any call that reads a file has one of these.
const FILE_FUNCTIONS: [&str; 8] =
    ["file(", "file (", "fileset", "fileexists", "filebase64", "filesha", "filemd5", "\"local_"];

#[derive(Clone, Default, PartialEq)]
pub(super) struct Facts {
    pub calls: Vec<PathBuf>,
    /// The type of a `backend` block, or `cloud`, and its constant settings.
    pub backend: Option<(Name, Value)>,
    /// A module's source is computed, so it may lead anywhere.
    pub calls_anything: bool,
    pub may_read_files: bool,
    pub may_read_states: bool,
}

impl Facts {
    pub fn of(path: &Path, text: &str) -> Self {
        let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let may_read_states = mentions(&["terraform_remote_state", "tfe_outputs"]);
        let mut facts =
            Self { may_read_files: mentions(&FILE_FUNCTIONS), may_read_states, ..Self::default() };
        // Many files have neither, and a search costs far less than a parse.
        if !(mentions(&["module"]) && mentions(&["source"])
            || mentions(&["backend", "cloud"]) && mentions(&["terraform"]))
        {
            return facts;
        }
        let file: File = match path.extension().is_some_and(|extension| extension == "json") {
            true => parse_json(text.into(), JsonKind::Configuration),
            false => parse_native(text.into(), None),
        };
        for block in file.chunks.iter().flat_map(|placed| placed.chunk.body.blocks()) {
            match (block.kind.text.as_str(), block.body.attribute("source").map(|it| &it.expression)) {
                ("module", Some(source)) => match source[source.root()].as_str() {
                    Some(way) if way.starts_with("./") || way.starts_with("../") => {
                        facts.calls.push(normalized(&path.with_file_name(way)))
                    }
                    other => facts.calls_anything |= other.is_none(),
                },
                ("terraform", _) => {
                    let backend =
                        block.body.blocks().find(|it| matches!(it.kind.text.as_str(), "backend" | "cloud"));
                    let named =
                        backend.map(|it| (it.labels.first().unwrap_or(&it.kind).text.clone(), settings(it)));
                    facts.backend = named.or(facts.backend);
                }
                _ => {}
            }
        }
        facts.calls.sort();
        facts.calls.dedup();
        facts
    }
}

fn settings(block: &Block) -> Value {
    Value::object(block.body.items.iter().map(|item| match item {
        Item::Block(inner) => (inner.kind.text.clone(), settings(inner)),
        Item::Attribute(it) => (
            it.name.text.clone(),
            evaluate_constant(&it.expression, it.expression.root()).unwrap_or(Value::dynamic()),
        ),
    }))
}

/// The folders that a configuration file calls as modules by a literal relative path.
pub fn called_folders(path: &Path, text: &str) -> Vec<PathBuf> {
    Facts::of(path, text).calls
}
