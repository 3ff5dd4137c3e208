//! One type's schema, from the JSON that `terraform providers schema -json` prints.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use tflive_engine::Type;

use super::{AttributeSchema, BlockSchema, Field, NestedSchema, Nesting};

#[derive(Deserialize)]
struct SchemaJson {
    #[serde(default)]
    block: BlockJson,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockJson {
    attributes: BTreeMap<String, AttributeJson>,
    block_types: BTreeMap<String, NestedJson>,
    description: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AttributeJson {
    #[serde(rename = "type")]
    ty: serde_json::Value,
    nested_type: Option<NestedJson>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
    write_only: bool,
    deprecated: bool,
    description: Option<String>,
}

/// A block type has `block`, and a nested attribute type has `attributes`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct NestedJson {
    nesting_mode: Option<Nesting>,
    block: Option<BlockJson>,
    attributes: BTreeMap<String, AttributeJson>,
    min_items: usize,
    max_items: usize,
}

pub(super) fn decode(json: &[u8]) -> Option<BlockSchema> {
    serde_json::from_slice::<SchemaJson>(json).ok()?.block.decode()
}

impl BlockJson {
    fn decode(self) -> Option<BlockSchema> {
        let attributes = self
            .attributes
            .into_iter()
            .map(|(name, json)| Some((name.into(), Field::Attribute(json.decode()?))));
        let blocks = self
            .block_types
            .into_iter()
            .map(|(name, json)| Some((name.into(), Field::Blocks(json.decode()?))));
        Some(BlockSchema::new(attributes.chain(blocks).collect::<Option<_>>()?, self.description))
    }
}

impl AttributeJson {
    fn decode(self) -> Option<AttributeSchema> {
        let Self {
            ty,
            nested_type,
            required,
            optional,
            computed,
            sensitive,
            write_only,
            deprecated,
            description,
        } = self;
        let (ty, nested) = match nested_type {
            Some(json) => json.decode().map(|nested| (nested.ty(), Some(nested)))?,
            None => (Type::from_json(&ty)?, None),
        };
        Some(AttributeSchema {
            ty,
            required,
            optional,
            computed,
            sensitive,
            write_only,
            nested,
            deprecated,
            description,
        })
    }
}

impl NestedJson {
    fn decode(self) -> Option<NestedSchema> {
        let block = self.block.unwrap_or(BlockJson { attributes: self.attributes, ..Default::default() });
        Some(NestedSchema {
            nesting: self.nesting_mode?,
            block: Arc::new(block.decode()?),
            min_items: self.min_items,
            max_items: self.max_items,
        })
    }
}
