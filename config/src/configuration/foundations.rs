//! What the `terraform` blocks say that a plan depends on, although no expression can read it.

use std::collections::BTreeMap;
use std::sync::Arc;

use tflive_engine::{Value, evaluate_constant};
use tflive_syntax::{Block, Item, Name};

use super::{Configuration, FolderId, ModuleSource};

/// The settings as values, so that two revisions of them can be compared.
#[derive(Default)]
pub struct Foundations {
    /// An object of the root module's `backend` or `cloud` block.
    pub backend: Option<Value>,
    /// For each local module, by the calls that lead to it: an object of its `required_providers`.
    pub providers: BTreeMap<Vec<Name>, Value>,
}

impl Foundations {
    pub(super) fn of(config: &Configuration) -> Arc<Self> {
        let root = Configuration::ROOT_FOLDER;
        let backend = config.folders[root].statements.backend.as_deref();
        let backend = backend.map(|block| Value::object([block_entry(config, root, block)]));
        let providers = config.modules().filter_map(|(id, module)| {
            let ModuleSource::Folder { folder, downloaded: false, .. } = module.source else { return None };
            let required = config.folders[folder].statements.providers.iter().map(|(name, required)| {
                let source = ("source".into(), Value::string(required.source.to_string()));
                let version = required.versions.clone().map(|text| ("version".into(), Value::String(text)));
                (name.clone(), Value::object([source].into_iter().chain(version)))
            });
            Some((config.tree.path(id).into_iter().map(Name::new).collect(), Value::object(required)))
        });
        Arc::new(Self { backend, providers: providers.collect() })
    }
}

/// An argument that is no constant, as OpenTofu allows, is an unknown that stands for its text.
fn block_entry(config: &Configuration, folder: FolderId, block: &Block) -> (Name, Value) {
    let body = Value::object(block.body.items.iter().map(|item| match item {
        Item::Block(inner) => block_entry(config, folder, inner),
        Item::Attribute(attribute) => {
            let text = || {
                let place = config.place(folder, attribute.map.whole());
                Value::dynamic().following(
                    &place.map_or(Value::null(), |place| Value::string(&place.text[place.range.clone()])),
                )
            };
            let value = evaluate_constant(&attribute.expression, attribute.expression.root());
            (attribute.name.text.clone(), value.unwrap_or_else(|_| text()))
        }
    }));
    let labelled =
        block.labels.iter().rfold(body, |inner, label| Value::object([(label.text.clone(), inner)]));
    (block.kind.text.clone(), labelled)
}
