//! One type's schema, from the JSON that `terraform providers schema -json` prints.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use tflive_engine::Type;

use super::{AttributeSchema, BlockSchema, Field, NestedSchema, Nesting};

/// A whole schema, a type of nested block, or an attribute's nested type. Only the last has no `block`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockJson {
    block: Option<Box<BlockJson>>,
    attributes: BTreeMap<String, AttributeJson>,
    block_types: BTreeMap<String, BlockJson>,
    description: Option<String>,
    nesting_mode: Option<Nesting>,
    min_items: usize,
    max_items: usize,
}

#[derive(Deserialize)]
struct AttributeJson {
    #[serde(default, rename = "type")]
    ty: serde_json::Value,
    nested_type: Option<BlockJson>,
    #[serde(flatten)]
    flags: AttributeSchema,
}

pub(crate) fn decode(json: &[u8]) -> Option<BlockSchema> {
    serde_json::from_slice::<BlockJson>(json).ok()?.body()
}

pub(crate) fn version(json: &[u8]) -> Option<u64> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    Some(serde_json::from_slice::<Versioned>(json).ok()?.version)
}

/// Reads the signature of a function.
pub(crate) fn argument_counts(json: &[u8]) -> Option<RangeInclusive<usize>> {
    #[derive(Deserialize)]
    struct Signature {
        #[serde(default)]
        parameters: Vec<IgnoredAny>,
        variadic_parameter: Option<IgnoredAny>,
    }
    let Signature { parameters, variadic_parameter } = serde_json::from_slice(json).ok()?;
    Some(parameters.len()..=variadic_parameter.map_or(parameters.len(), |_| usize::MAX))
}

impl BlockJson {
    fn body(self) -> Option<BlockSchema> {
        if let Some(block) = self.block {
            return block.body();
        }
        let attributes = self.attributes.into_iter().map(|(name, json)| Some((name.into(), json.field()?)));
        let blocks = self.block_types.into_iter();
        let blocks = blocks.map(|(name, json)| Some((name.into(), Field::Blocks(json.nested()?))));
        Some(BlockSchema::new(attributes.chain(blocks).collect::<Option<_>>()?, self.description))
    }

    fn nested(self) -> Option<NestedSchema> {
        let (nesting, min_items, max_items) = (self.nesting_mode?, self.min_items, self.max_items);
        Some(NestedSchema { min_items, max_items, ..NestedSchema::new(nesting, Arc::new(self.body()?)) })
    }
}

impl AttributeJson {
    fn field(self) -> Option<Field> {
        Some(Field::Attribute(match self.nested_type {
            Some(json) => {
                let nested = json.nested()?;
                AttributeSchema { ty: nested.ty(), nested: Some(nested), ..self.flags }
            }
            None => self.flags.with_plain_type(Type::from_json(&self.ty)?),
        }))
    }
}
