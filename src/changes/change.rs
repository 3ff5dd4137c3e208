//! One difference between two revisions, and their sum.

use std::fmt::Write;

use tflive_config::address::Key;

use crate::Value;

/// One value that came, went or differs, or one instance that came, went or moved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub(super) address: String,
    pub(super) action: Action,
    pub(super) is_instance: bool,
    /// The length of the start of the address that names its instance or block.
    pub(super) owner_length: usize,
    /// The same for a variable or a local.
    pub(super) holder_length: Option<usize>,
    pub(super) before: Option<Value>,
    pub(super) after: Option<Value>,
    /// Of a new instance.
    pub(super) written_after: Option<Value>,
    pub(super) previous_address: Option<String>,
    pub(super) replacement: Option<Certainty>,
    pub(super) destruction: Option<Certainty>,
    pub(super) is_import: bool,
    pub(super) note: Option<String>,
}

/// What happened to the value at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// Only the later snapshot has the address.
    Create,
    /// Both have it, with different values.
    Update,
    /// Only the earlier snapshot has it.
    Delete,
    /// An instance has another address. Its updates are changes of their own.
    Move,
    /// An instance leaves the configuration, but is not destroyed.
    Forget,
}

/// How sure it is that Terraform will do something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    /// It depends on a value, a module or a provider's rule that tflive does not know.
    Possible,
    /// It follows from what is known.
    Certain,
}

/// The instances of managed resources by what would happen to them. A placeholder counts as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// Those that are created.
    pub add: usize,
    /// Those that are updated, and not certainly replaced.
    pub change: usize,
    /// Those that get another address, whatever else happens to them.
    #[serde(rename = "move")]
    pub moves: usize,
    /// Those that are certainly replaced.
    pub replace: usize,
    /// Those that are destroyed with nothing in their place.
    pub destroy: usize,
    /// Those that are imported.
    pub import: usize,
    /// Those that are forgotten.
    pub forget: usize,
    /// Those among `change` that may be replaced.
    pub may_replace: usize,
    /// The changed blocks and module calls whose instances cannot be compared.
    pub not_compared: usize,
}

impl Totals {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            add: self.add + other.add,
            change: self.change + other.change,
            moves: self.moves + other.moves,
            replace: self.replace + other.replace,
            destroy: self.destroy + other.destroy,
            import: self.import + other.import,
            forget: self.forget + other.forget,
            may_replace: self.may_replace + other.may_replace,
            not_compared: self.not_compared + other.not_compared,
        }
    }
}

/// An instance that has another address, but no `moved` block to say so.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Move {
    /// Its earlier address.
    pub from: String,
    /// Its later address.
    pub to: String,
}

impl Change {
    /// With no values yet.
    pub(super) fn new(owner: &str, path: &[Key], action: Action) -> Self {
        let mut address = String::with_capacity(owner.len() + 12 * path.len());
        address.push_str(owner);
        path.iter().for_each(|key| _ = write!(address, "{key}"));
        Self {
            address,
            action,
            is_instance: false,
            owner_length: owner.len(),
            holder_length: None,
            before: None,
            after: None,
            written_after: None,
            previous_address: None,
            replacement: None,
            destruction: None,
            is_import: false,
            note: None,
        }
    }

    /// Such as `terraform_data.a[0].input.name`, or a setting such as `provider.aws.region`. It never holds a key
    /// of a sensitive value.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The start of the address that names an instance, a block, a variable, a local or an output.
    pub fn owner(&self) -> &str {
        &self.address[..self.owner_length]
    }

    /// Whether the value came, went or differs.
    pub fn action(&self) -> Action {
        self.action
    }

    /// Whether it is about a whole instance of a resource, a data source or a module that is not installed.
    pub fn is_instance(&self) -> bool {
        self.is_instance
    }

    /// The address of the variable, local or scoped local that the value belongs to, if it belongs to one.
    pub fn variable_or_local(&self) -> Option<&str> {
        Some(&self.address[..self.holder_length?])
    }

    /// The earlier value, unless there was none or it had an error. If one side is sensitive, both are.
    pub fn before(&self) -> Option<&Value> {
        self.before.as_ref()
    }

    /// The later value, unless there is none or it has an error.
    pub fn after(&self) -> Option<&Value> {
        self.after.as_ref()
    }

    /// The same, but for a new instance without the attributes that only its provider sets.
    pub fn written_after(&self) -> Option<&Value> {
        self.written_after.as_ref().or(self.after())
    }

    /// Where a moved instance was. It may be deleted or forgotten at its new address.
    pub fn previous_address(&self) -> Option<&str> {
        self.previous_address.as_deref()
    }

    /// Whether this change makes Terraform replace its instance.
    pub fn replacement(&self) -> Option<Certainty> {
        self.replacement
    }

    /// Whether this change makes Terraform destroy any instance, by a replacement too.
    pub fn destruction(&self) -> Option<Certainty> {
        self.destruction.max(self.replacement)
    }

    /// Whether a new instance is imported rather than created.
    pub fn is_import(&self) -> bool {
        self.is_import
    }

    /// What a reader needs to know that the values do not say, in a few words.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }
}
