//! What the evaluator asks a provider about one of its types.

use std::sync::Arc;

use tflive_engine::Value;

use crate::{BlockSchema, Field};

/// Whether a block is a `resource`, `data` or `ephemeral` one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

impl Mode {
    /// What stands before the type in an address.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Managed => "",
            Self::Data => "data.",
            Self::Ephemeral => "ephemeral.",
        }
    }
}

/// A type can be as large as a value, and the plan representation shows none for an unknown.
#[derive(Clone, Copy)]
pub enum UnknownTypes {
    Exact,
    Unneeded,
}

/// What a provider sees of one instance while it plans an attribute.
pub struct Instance<'a, 'v> {
    /// Finds an argument, at least among those that the attribute `follows`.
    pub argument: &'a dyn Fn(&str) -> Option<&'v Value>,
    /// What mocks or state give.
    pub given: &'a Value,
    pub types: UnknownTypes,
}

/// One type of resource or data source. The provided methods are those of a mocked provider.
pub trait ResourceType: std::fmt::Debug + Send + Sync {
    fn schema(&self) -> &Arc<BlockSchema>;

    /// The arguments that the planned value of an attribute depends on.
    fn follows(&self, _attribute: &str) -> &[&str] {
        &[]
    }

    /// The planned value of an attribute that the block does not set.
    fn unset(&self, name: &str, field: &Field, instance: &Instance) -> Value {
        field.planned(None, instance.given.get(name))
    }

    /// Whether an `import` block's id becomes the instance's `id` as it is written.
    fn keeps_imported_id(&self) -> bool {
        false
    }
}

/// A type of which only the schema is known.
impl ResourceType for Arc<BlockSchema> {
    fn schema(&self) -> &Self {
        self
    }
}

/// A schema is decoded once, so its address identifies the type.
impl PartialEq for dyn ResourceType {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.schema(), other.schema())
    }
}
