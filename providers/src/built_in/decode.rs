//! One type's schema and facts, from the JSON that `measure/pack.py` writes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use tflive_engine::{Type, Value, convert, from_json};
use tflive_syntax::Name;

use crate::facts::{Case, Facts, Merge, Outcome, Outcomes, Rewrite};
use crate::{AttributeSchema, BlockSchema, Field, Fit, NestedSchema, Nesting};

#[derive(Default, Deserialize)]
#[serde(default)]
struct FieldJson<'a> {
    /// A letter for each of required, optional, computed, sensitive, write-only, deprecated and block.
    #[serde(rename = "f")]
    flags: &'a str,
    /// Absent for a string, and for a field whose type follows from its block.
    #[serde(rename = "t")]
    ty: Option<serde_json::Value>,
    #[serde(rename = "n")]
    nesting: Option<Nesting>,
    /// The position of the block inside, which comes earlier.
    #[serde(rename = "b")]
    block: usize,
    #[serde(rename = "u", borrow)]
    unset: Option<OutcomeJson<'a>>,
    #[serde(rename = "U")]
    unset_cases: Vec<CaseJson<'a>>,
    #[serde(rename = "e")]
    empty: Option<OutcomeJson<'a>>,
    #[serde(rename = "E")]
    empty_cases: Vec<CaseJson<'a>>,
    #[serde(rename = "w")]
    written: Option<OutcomeJson<'a>>,
    #[serde(rename = "W")]
    written_cases: Vec<CaseJson<'a>>,
    #[serde(rename = "x")]
    rewrites: Vec<Rewrite>,
    #[serde(rename = "l")]
    is_legacy: bool,
    #[serde(rename = "r")]
    replaces: Option<bool>,
}

/// An argument's dotted path, the value that it must have if any, and what follows.
type CaseJson<'a> = (&'a str, Option<&'a RawValue>, OutcomeJson<'a>);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum OutcomeJson<'a> {
    Kept,
    Null,
    Unknown,
    Value(&'a RawValue),
    Setting(&'a str),
    Tags(&'a str),
    Labels(&'a str),
    Copy(&'a str),
}

/// The type's own block comes last.
pub(super) fn decode(json: &str, fit: Fit) -> Option<BlockSchema> {
    let mut blocks = Vec::new();
    for fields in serde_json::from_str::<Vec<BTreeMap<&str, FieldJson>>>(json).ok()? {
        let fields = fields.into_iter().map(|(name, json)| Some((name.into(), json.field(&blocks, fit)?)));
        blocks.push(Arc::new(BlockSchema { fit, ..BlockSchema::new(fields.collect::<Option<_>>()?, None) }));
    }
    Arc::into_inner(blocks.pop()?)
}

impl FieldJson<'_> {
    fn field(self, blocks: &[Arc<BlockSchema>], fit: Fit) -> Option<Field> {
        let has = |flag: char| self.flags.contains(flag);
        let nested = match self.nesting {
            Some(nesting) => Some(NestedSchema::new(nesting, blocks.get(self.block)?.clone())),
            None => None,
        };
        let ty = match (&self.ty, &nested) {
            (Some(json), _) => Type::from_json(json)?,
            (None, Some(nested)) => nested.ty(),
            (None, None) => Type::String,
        };
        let facts = self.facts(&ty)?;
        let facts = Box::new(if fit == Fit::OtherMajor { facts.across_versions() } else { facts });
        if has('b') {
            return Some(Field::Blocks(NestedSchema { facts, ..nested? }));
        }
        // Beside a type of its own, the block only describes the objects of a plain list or set.
        let (as_blocks, nested) = if self.ty.is_some() { (nested, None) } else { (None, nested) };
        Some(Field::Attribute(AttributeSchema {
            ty,
            required: has('r'),
            optional: has('o'),
            computed: has('c'),
            sensitive: has('s'),
            write_only: has('w'),
            deprecated: has('d'),
            nested,
            as_blocks,
            description: None,
            facts,
        }))
    }

    fn facts(&self, ty: &Type) -> Option<Facts> {
        let outcomes = |usually: &Option<OutcomeJson>, cases: &[CaseJson]| {
            let cases = cases.iter().map(|(path, value, then)| {
                Some(Case {
                    path: path.split('.').map(Name::new).collect(),
                    value: value.map(|json| from_json(json.get())).transpose().ok()?,
                    then: then.outcome(ty),
                })
            });
            let usually = usually.as_ref().map(|json| json.outcome(ty));
            Some(Outcomes { usually, cases: cases.collect::<Option<_>>()? })
        };
        Some(Facts {
            unset: outcomes(&self.unset, &self.unset_cases)?,
            empty: outcomes(&self.empty, &self.empty_cases)?,
            written: outcomes(&self.written, &self.written_cases)?,
            rewrites: self.rewrites.clone(),
            is_legacy: self.is_legacy,
            replaces: self.replaces,
        })
    }
}

impl OutcomeJson<'_> {
    fn outcome(&self, ty: &Type) -> Outcome {
        let constant = |json: &RawValue| convert(&from_json(json.get()).ok()?, ty).ok();
        match *self {
            Self::Kept => Outcome::Kept,
            Self::Null => Outcome::Value(Value::Null(ty.clone())),
            Self::Unknown => Outcome::Unknown,
            Self::Value(json) => constant(json).map_or(Outcome::Unknown, Outcome::Value),
            Self::Setting(name) => Outcome::Setting(name.into()),
            Self::Tags(name) => Outcome::Merge(Merge::Tags, name.into()),
            Self::Labels(name) => Outcome::Merge(Merge::Labels, name.into()),
            Self::Copy(name) => Outcome::Merge(Merge::Copy, name.into()),
        }
    }
}
