//! The built-in functions.
//!
//! A function states its signature, and [`call`] deals once with conversion, null, unknown values, open
//! objects and marks. A parameter opts in to seeing any of these.

mod builtin;
mod call;
mod collections;
mod special;
mod strings;

use std::sync::LazyLock;

pub(crate) use builtin::Returns;
pub use builtin::{Builtin, Kind, Param};
pub(crate) use call::{Call, CallError, Outcome};
use rustc_hash::FxHashMap;

use crate::Dialect;

/// The function of this name, which may have the prefix `core::`.
pub fn function(name: &str, dialect: Dialect) -> Option<&'static Builtin> {
    type Index = FxHashMap<&'static str, &'static Builtin>;
    fn index(dialect: Dialect) -> Index {
        functions(dialect).chain(collections::REMOVED).map(|builtin| (builtin.name, builtin)).collect()
    }
    static TERRAFORM: LazyLock<Index> = LazyLock::new(|| index(Dialect::Terraform));
    static OPENTOFU: LazyLock<Index> = LazyLock::new(|| index(Dialect::OpenTofu));

    let index = match dialect {
        Dialect::Terraform => &TERRAFORM,
        Dialect::OpenTofu => &OPENTOFU,
    };
    index.get(name.strip_prefix("core::").filter(|name| !name.contains(':')).unwrap_or(name)).copied()
}

pub fn functions(dialect: Dialect) -> impl Iterator<Item = &'static Builtin> {
    (collections::ALL.iter().chain(strings::ALL))
        .flat_map(|family| family.iter())
        .chain(special::ALL)
        .filter(move |builtin| builtin.dialect.is_none_or(|only| only == dialect))
}
