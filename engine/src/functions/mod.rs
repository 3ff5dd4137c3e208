//! The built-in functions.
//!
//! A function states its signature, and [`call`] deals once with conversion, null, unknown values, open
//! objects and marks. A parameter opts in to seeing any of these.

mod builtin;
mod call;
mod collections;
mod crypto;
mod encoding;
mod files;
mod format;
pub(crate) mod graphemes;
mod marks;
mod network;
mod numbers;
mod regex;
mod special;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod time;
mod types;

use std::sync::LazyLock;

pub(crate) use builtin::Returns;
pub use builtin::{Builtin, Kind, Param};
pub(crate) use call::{Call, CallError, Outcome};
pub use encoding::{Scalar, scalars};
pub use files::{absolute_path, forward_slashes};
use rustc_hash::FxHashMap;

use crate::{Dialect, Value};

static TOPICS: &[&[Builtin]] = &[
    crypto::ALL,
    encoding::ALL,
    encoding::json::ALL,
    encoding::tfvars::ALL,
    encoding::yaml::ALL,
    files::ALL,
    format::ALL,
    marks::ALL,
    network::ALL,
    numbers::ALL,
    regex::ALL,
    special::ALL,
    template::ALL,
    text::ALL,
    time::ALL,
    types::ALL,
];

const STRING: Returns = Returns::Fixed(Kind::String);
const STRINGS: Returns = Returns::Fixed(Kind::List(&Kind::String));
const BOOL: Returns = Returns::Fixed(Kind::Bool);
const ANY: Returns = Returns::Fixed(Kind::Any);
const ANY_LIST: Kind = Kind::List(&Kind::Any);

fn expected(wanted: &str, args: &[Value], index: usize) -> CallError {
    CallError::argument(index, format!("expected {wanted}, found {}", args[index].ty().noun()))
}

/// The function of this name, which may have the prefix `core::`.
pub fn function(name: &str, dialect: Dialect) -> Option<&'static Builtin> {
    type Index = FxHashMap<&'static str, &'static Builtin>;
    fn index(dialect: Dialect) -> Index {
        functions(dialect).chain(types::REMOVED).map(|builtin| (builtin.name, builtin)).collect()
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
    (collections::ALL.iter().chain(TOPICS))
        .flat_map(|family| family.iter())
        .filter(move |builtin| builtin.dialect.is_none_or(|only| only == dialect))
}
