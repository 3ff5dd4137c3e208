//! Provider schemas: the shapes of resources, and the values that follow from them.

mod configured;
mod decode;
mod planned;

use std::sync::Arc;

use tflive_engine::Type;
use tflive_syntax::Name;

pub(crate) use self::decode::decode;

/// The body of a resource, provider or nested block.
#[derive(Debug, PartialEq, Eq)]
pub struct BlockSchema {
    /// Sorted by name.
    pub fields: Vec<(Name, Field)>,
    pub ty: Type,
    pub description: Option<String>,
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
    pub deprecated: bool,
    pub description: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct NestedSchema {
    pub nesting: Nesting,
    pub block: Arc<BlockSchema>,
    pub min_items: usize,
    /// Zero when there is no maximum.
    pub max_items: usize,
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
        Self { fields, ty, description }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        tflive_engine::find(&self.fields, name)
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

    /// The schema of one block, if the field can be written as blocks. Terraform allows that for a plain
    /// list or set of objects too, and every attribute is then optional.
    pub fn block_schema(&self) -> Option<Arc<BlockSchema>> {
        match self {
            Self::Blocks(nested) => Some(nested.block.clone()),
            Self::Attribute(AttributeSchema {
                ty: ty @ (Type::List(_) | Type::Set(_)),
                nested: None,
                ..
            }) => {
                let Type::Object(attributes) = ty.element()? else { return None };
                let optional = |ty| Self::Attribute(AttributeSchema { ty, optional: true, ..<_>::default() });
                let fields = attributes.iter().map(|(name, ty)| (name.clone(), optional(ty.clone())));
                Some(Arc::new(BlockSchema::new(fields.collect(), None)))
            }
            Self::Attribute(_) => None,
        }
    }
}

impl NestedSchema {
    fn ty(&self) -> Type {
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
