//! Terraform's dependency lock file, which says exactly which providers a root module uses.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_engine::{Value, evaluate_constant};
use tflive_providers::ProviderSource;
use tflive_syntax::{Block, Item, parse_native};

/// The name of the lock file in the root module.
pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// One `provider` block of a lock file.
pub struct LockedProvider {
    /// `host/namespace/name`.
    pub address: String,
    pub version: String,
    pub hashes: Vec<String>,
}

impl LockedProvider {
    /// Leaves out what cannot be read. Terraform writes the file, and reports what is wrong with it.
    pub fn all_in(text: Arc<str>) -> Vec<Self> {
        let file = parse_native(text, None);
        let blocks = file.items().filter_map(|item| match item {
            Item::Block(block) if block.kind.text == "provider" => Self::read(block),
            _ => None,
        });
        blocks.collect()
    }

    fn read(block: &Block) -> Option<Self> {
        let constant = |name| {
            let expression = &block.body.attribute(name)?.expression;
            evaluate_constant(expression, expression.root()).ok()
        };
        let hashes = constant("hashes").unwrap_or(Value::null());
        let locked = Self {
            address: block.labels.first()?.text.to_lowercase(),
            version: constant("version")?.as_str()?.to_owned(),
            hashes: hashes
                .items()
                .into_iter()
                .flatten()
                .filter_map(|hash| Some(hash.as_str()?.into()))
                .collect(),
        };
        // These become the names of folders, so none may lead elsewhere.
        let is_plain = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_alphanumeric())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.+".contains(letter))
        };
        let names: Vec<_> = locked.address.split('/').chain([locked.version.as_str()]).collect();
        (names.len() == 4 && names.into_iter().all(is_plain)).then_some(locked)
    }

    pub fn source(&self) -> ProviderSource {
        ProviderSource::parse(&self.address)
    }

    pub(super) fn major(&self) -> Option<u64> {
        self.version.split('.').next()?.parse().ok()
    }

    /// Where its schema is kept.
    pub fn entry_in(&self, cache: &Path) -> PathBuf {
        cache.join(&self.address).join(format!("{}.json", self.version))
    }
}
