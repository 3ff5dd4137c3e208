//! Provider schemas: the shapes of resources, and the values that follow from them.

mod configured;
mod decode;
mod planned;

use std::sync::Arc;

use tflive_engine::{Type, Value};
use tflive_syntax::Name;

pub(crate) use self::decode::{argument_counts, decode, version};
use crate::Facts;

/// The body of a resource, provider or nested block.
#[derive(Debug, PartialEq, Eq)]
pub struct BlockSchema {
    /// Sorted by name.
    pub fields: Vec<(Name, Field)>,
    pub ty: Type,
    pub description: Option<String>,
    pub fit: Fit,
}

/// How closely a schema describes the version of the provider that the configuration uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fit {
    /// It was supplied or cached, so what it lacks is a mistake.
    Exact,
    /// It is built in. The version in use may have other arguments and blocks.
    SameMajor,
    /// It is built in, and the version in use may have other types and defaults too.
    OtherMajor,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Field {
    Attribute(AttributeSchema),
    Blocks(NestedSchema),
}

#[derive(Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default)]
pub struct AttributeSchema {
    #[serde(skip)]
    pub ty: Type,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    /// Its `nested_type`, whose attributes have flags of their own.
    #[serde(skip)]
    pub nested: Option<NestedSchema>,
    /// The objects of a plain list or set, which Terraform lets be written as blocks. All their attributes are
    /// then optional.
    #[serde(skip)]
    pub as_blocks: Option<NestedSchema>,
    pub deprecated: bool,
    pub description: Option<String>,
    #[serde(skip)]
    pub facts: Box<Facts>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct NestedSchema {
    pub nesting: Nesting,
    pub block: Arc<BlockSchema>,
    pub min_items: usize,
    /// Zero when there is no maximum.
    pub max_items: usize,
    /// Of a type of block. Those of an attribute are its own.
    pub facts: Box<Facts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Nesting {
    Single,
    /// As `Single`, but never null.
    Group,
    List,
    Set,
    Map,
}

impl BlockSchema {
    pub(crate) fn new(mut fields: Vec<(Name, Field)>, description: Option<String>) -> Self {
        fields.sort_by(|(a, _), (b, _)| a.cmp(b));
        fields.dedup_by(|(a, _), (b, _)| a == b);
        let ty = Type::object(fields.iter().map(|(name, field)| (name.clone(), field.ty())));
        Self { fields, ty, description, fit: Fit::Exact }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        tflive_engine::find(&self.fields, name)
    }

    pub fn is_exact(&self) -> bool {
        self.fit == Fit::Exact
    }

    /// The object of one such block. Unless the schema is exact, an attribute that it lacks may yet exist.
    pub fn object(&self, attributes: impl IntoIterator<Item = (Name, Value)>) -> Value {
        if self.is_exact() { Value::object(attributes) } else { Value::extensible(attributes) }
    }
}

impl Field {
    pub fn ty(&self) -> Type {
        match self {
            Self::Attribute(attribute) => attribute.ty.clone(),
            Self::Blocks(nested) => nested.ty(),
        }
    }

    /// The schema of each object inside: of nested blocks, or of an attribute's `nested_type`.
    pub fn nested(&self) -> Option<&NestedSchema> {
        match self {
            Self::Attribute(attribute) => attribute.nested.as_ref(),
            Self::Blocks(nested) => Some(nested),
        }
    }

    /// The same, or that of the objects of a plain list or set.
    pub fn objects(&self) -> Option<&NestedSchema> {
        match self {
            Self::Attribute(attribute) => attribute.nested.as_ref().or(attribute.as_blocks.as_ref()),
            Self::Blocks(nested) => Some(nested),
        }
    }

    /// The schema of one block, if the field can be written as blocks.
    pub fn block_schema(&self) -> Option<Arc<BlockSchema>> {
        match self {
            Self::Blocks(nested) => Some(nested.block.clone()),
            Self::Attribute(attribute) => Some(attribute.as_blocks.as_ref()?.block.clone()),
        }
    }

    pub fn facts(&self) -> &Facts {
        match self {
            Self::Attribute(attribute) => &attribute.facts,
            Self::Blocks(nested) => &nested.facts,
        }
    }

    pub fn is_sensitive(&self) -> bool {
        matches!(self, Self::Attribute(attribute) if attribute.sensitive)
    }
}

impl AttributeSchema {
    /// Gives it its type, and with that its `as_blocks`.
    fn with_plain_type(self, ty: Type) -> Self {
        let nesting = if matches!(ty, Type::Set(_)) { Nesting::Set } else { Nesting::List };
        let as_blocks = match (&ty, ty.element()) {
            (Type::List(_) | Type::Set(_), Some(Type::Object(attributes))) => {
                let optional =
                    |ty: &Type| Self { optional: true, ..Self::default() }.with_plain_type(ty.clone());
                let fields =
                    attributes.iter().map(|(name, ty)| (name.clone(), Field::Attribute(optional(ty))));
                Some(NestedSchema::new(nesting, Arc::new(BlockSchema::new(fields.collect(), None))))
            }
            _ => None,
        };
        Self { ty, as_blocks, ..self }
    }
}

impl NestedSchema {
    pub(crate) fn new(nesting: Nesting, block: Arc<BlockSchema>) -> Self {
        Self { nesting, block, min_items: 0, max_items: 0, facts: Box::default() }
    }

    pub(crate) fn ty(&self) -> Type {
        let object = self.block.ty.clone();
        match self.nesting {
            Nesting::Single | Nesting::Group => object,
            // The objects may differ in type, so they make a tuple or an object.
            Nesting::List | Nesting::Map if object.has_dynamic() => Type::Dynamic,
            Nesting::List => Type::list(object),
            Nesting::Set => Type::set(object),
            Nesting::Map => Type::map(object),
        }
    }
}
