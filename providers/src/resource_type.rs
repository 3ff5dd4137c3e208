//! What the evaluator asks a provider about one of its types.

use std::sync::Arc;

use tflive_engine::{Host, Value};

use crate::{BlockSchema, Dependencies, Field};

/// Whether a block is a `resource`, `data` or `ephemeral` one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

impl Mode {
    /// As a plan and a state name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Managed => "managed",
            Self::Data => "data",
            Self::Ephemeral => "ephemeral",
        }
    }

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
pub struct Instance<'a> {
    /// Finds an argument as it is written, at least among the attribute's `Dependencies`.
    pub argument: &'a dyn Fn(&str) -> Option<Value>,
    /// An object of the `settings` that the `provider` block has, or unknown.
    pub settings: &'a Value,
    /// What mocks or state give, or the result of a local data source.
    pub given: &'a Value,
    pub types: UnknownTypes,
}

/// Why a provider refuses to read a data source. The words never quote a value, which may be a secret.
#[derive(Debug, PartialEq, Eq)]
pub struct ReadError {
    pub summary: String,
    /// The argument to blame, or else the whole block.
    pub argument: Option<&'static str>,
    /// A later version of the provider may well accept it.
    pub is_doubtful: bool,
}

/// The attributes that a data source computes, or `None` if they are unknown.
pub type Reading = Result<Option<Value>, ReadError>;

/// One type of resource or data source. The provided methods are those of a mocked provider.
pub trait ResourceType: std::fmt::Debug + Send + Sync {
    fn schema(&self) -> &Arc<BlockSchema>;

    /// Whether it is planned as the real provider would, so that even a plain argument may get a default.
    fn has_defaults(&self) -> bool {
        false
    }

    /// The arguments of the `provider` block that it may read.
    fn settings(&self) -> &'static [&'static str] {
        &[]
    }

    /// What planning an attribute reads, when it is set or when it is absent or null.
    fn dependencies(&self, _name: &str, _is_set: bool) -> Option<&Dependencies> {
        None
    }

    /// The planned value of an attribute, from its converted value if the block sets it.
    fn plan(&self, name: &str, field: &Field, configured: Option<&Value>, instance: &Instance) -> Value {
        field.planned(configured, instance.given.get(name))
    }

    /// Why the provider rejects the converted value of an argument with this name, at any depth.
    fn objection(&self, _name: &str, _value: &Value) -> Option<&'static str> {
        None
    }

    /// Whether it is a data source that needs no network.
    fn reads_locally(&self) -> bool {
        false
    }

    /// Reads such a data source, given an object of its known arguments as they are written.
    fn read(&self, _arguments: &Value, _settings: &Value, _files: &mut dyn Host) -> Reading {
        Ok(None)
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
