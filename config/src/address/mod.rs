//! Addresses: of instances, as they are `written` in a file or on a command line, and as `printed` text.

mod object;
mod printed;
mod symbol;
mod written;

use std::fmt::{self, Display, Write};
use std::sync::Arc;

use tflive_engine::{Number, Value, quote};
use tflive_syntax::{Name, is_identifier};

pub use self::object::ObjectPath;
pub use self::printed::{leads_to, without_keys, without_last_key};
pub use self::symbol::{ProviderName, Symbol};
pub(crate) use self::written::{Address, Segment, action};
pub use self::written::{canonical, named_symbol};

/// Tells the instances of one block apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstanceKey {
    /// Of a block with no `count` or `for_each`, and of whatever all instances of a block share.
    None,
    Index(u32),
    Key(Name),
    /// Stands for the instances of an unknown `count` or `for_each`.
    Placeholder,
}

impl Display for InstanceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Key(key) => write!(f, "[{}]", quote(key)),
            Self::Placeholder => f.write_str("[*]"),
        }
    }
}

/// A module instance: the calls that lead to it from the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleAddress(Arc<[(Name, InstanceKey)]>);

impl ModuleAddress {
    pub fn calls(&self) -> &[(Name, InstanceKey)] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn child(&self, call: Name, key: InstanceKey) -> Self {
        Self(self.0.iter().cloned().chain([(call, key)]).collect())
    }

    /// The full address of an instance in this module.
    pub fn instance(&self, symbol: &Symbol, key: &InstanceKey) -> String {
        let mut address = String::with_capacity(48 + 32 * self.0.len());
        for (call, key) in &*self.0 {
            address.extend(["module.", call]);
            _ = write!(address, "{key}.");
        }
        _ = write!(address, "{symbol}{key}");
        address
    }
}

impl Display for ModuleAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, (call, key)) in self.0.iter().enumerate() {
            write!(f, "{}module.{call}{key}", if depth == 0 { "" } else { "." })?;
        }
        Ok(())
    }
}

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Name(Name),
    Index(u32),
    /// Every element, as `[*]`.
    Splat,
    /// No member in particular: the collection's keys alone.
    Outline,
}

impl Key {
    /// The position that it means in a sequence, where a string converts to a number.
    pub fn position(&self) -> Option<usize> {
        match self {
            Self::Name(name) => Number::parse(name).ok()?.as_i64()?.try_into().ok(),
            Self::Index(index) => Some(*index as usize),
            Self::Splat | Self::Outline => None,
        }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Name(name) => Value::String(name.clone()),
            Self::Index(index) => Value::from(i64::from(*index)),
            Self::Splat | Self::Outline => Value::dynamic(),
        }
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) if is_identifier(name) => write!(f, ".{name}"),
            Self::Name(name) => write!(f, "[{}]", quote(name)),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Splat => f.write_str("[*]"),
            Self::Outline => f.write_str(" (its keys)"),
        }
    }
}
