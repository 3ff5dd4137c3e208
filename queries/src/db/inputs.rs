//! The salsa inputs. Each is set only when it differs, because a setter never compares.
//!
//! All that can change have one durability. Lowering an input's durability makes salsa execute
//! everything that depends on it, although no value has changed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tflive_config::supplied::Kept;
use tflive_config::{Definition, FolderId, PartName, ProviderName, Symbol};
use tflive_engine::{Type, Value};
use tflive_providers::ProviderSource;
use tflive_syntax::{Name, Release};

use super::Interface;

/// One name in one module folder, declared or not.
#[salsa::input(debug)]
pub(crate) struct Slot {
    #[returns(copy)]
    pub folder: FolderId,
    pub symbol: Symbol,
    pub interface: Option<Interface>,
    pub assigned: Assigned,
}

/// What a root variable is set to from outside. `Err` is an assignment that is broken and reported.
pub(crate) type Assigned = Option<Result<Value, ()>>;

/// The text of one part of a declaration. Only that part's own nodes read it.
#[salsa::input(debug)]
pub(crate) struct Def {
    pub name: PartName,
    pub definition: Arc<Definition>,
}

#[salsa::input]
pub(crate) struct FolderInterfaceInput {
    pub value: FolderInterface,
}

/// The names that are needed for a module as a whole. All lists are sorted.
#[derive(Default, PartialEq)]
pub(crate) struct FolderInterface {
    pub outputs: Vec<Name>,
    /// The type of an instance, if every output declares its own in full.
    pub typed_outputs: Option<Type>,
    /// The resources and module calls that are in a cycle of Terraform's graph.
    pub in_graph_cycle: Vec<Symbol>,
    /// The aliased provider configurations that it has or is given.
    pub provider_aliases: Vec<ProviderName>,
    /// The entries of `required_providers`.
    pub providers: Vec<(Name, ProviderSource)>,
    /// The data sources that write a file while Terraform plans.
    pub file_writers: Vec<Symbol>,
}

#[salsa::input]
pub(crate) struct EnvironmentInput {
    pub value: Environment,
}

/// Settings that any node may read. After one changes, every block is asked again.
#[derive(PartialEq)]
pub(crate) struct Environment {
    pub strict: bool,
    pub validates: bool,
    pub release: Release,
    pub shown_root: PathBuf,
    pub workspace: Name,
    pub home: Option<PathBuf>,
    pub kept: Arc<BTreeMap<String, Kept>>,
}
