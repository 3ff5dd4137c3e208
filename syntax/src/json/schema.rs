//! What JSON leaves unsaid: which keys are blocks, and how the strings of each argument are read.

/// The kind of body that a key stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Root,
    Terraform,
    RequiredProviders,
    Cloud,
    Provider,
    Variable,
    Output,
    Module,
    Resource,
    Action,
    Lifecycle,
    ActionTrigger,
    Provisioner,
    Connection,
    Dynamic,
    Check,
    /// `moved`, `import` and `removed`.
    Refactoring,
    /// Only a provider knows its arguments and blocks.
    Open,
    Templates,
    Literals,
}

/// How the strings in a value are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strings {
    Template,
    Literal,
    /// As native syntax without `${}`: a type, an address or a keyword.
    Expression,
    /// As literals, except for `configuration_aliases`.
    Requirement,
}

impl Place {
    /// If `key` is a type of block here, its number of labels and the place inside it.
    pub fn block(self, key: &str) -> Option<(usize, Self)> {
        use Place::*;
        Some(match (self, key) {
            (Root, "terraform") => (0, Terraform),
            (Root, "provider") => (1, Provider),
            (Root, "variable") => (1, Variable),
            (Root, "output") => (1, Output),
            (Root, "module") => (1, Module),
            (Root, "resource" | "ephemeral") | (Root | Check, "data") => (2, Resource),
            (Root, "action") => (2, Action),
            (Root, "check") => (1, Check),
            (Root, "moved" | "import" | "removed") => (0, Refactoring),
            (Root | Resource | Module | Dynamic, "locals") => (0, Templates),
            (Terraform, "required_providers") => (0, RequiredProviders),
            (Terraform, "backend" | "provider_meta" | "state_store") => (1, Literals),
            (Terraform, "cloud") => (0, Cloud),
            (Terraform, "encryption") | (Cloud, "workspaces") => (0, Literals),
            (Variable, "validation") | (Check, "assert") => (0, Templates),
            (Output | Lifecycle, "precondition") | (Lifecycle, "postcondition") => (0, Templates),
            (Resource | Module | Refactoring, "lifecycle") => (0, Lifecycle),
            (Lifecycle, "action_trigger") => (0, ActionTrigger),
            (Resource | Refactoring, "provisioner") => (1, Provisioner),
            (Resource | Refactoring | Provisioner, "connection") => (0, Connection),
            (Resource | Provider | Provisioner | Open, "dynamic") => (1, Dynamic),
            (Dynamic, "content") | (Action, "config") | (Resource | Provider | Provisioner, "_") => (0, Open),
            (Module, "_") => (0, Templates),
            _ => return None,
        })
    }

    pub fn strings(self, key: &str) -> Strings {
        use Place::*;
        match (self, key) {
            (Resource | Module | Output, "depends_on")
            | (Resource | Action | Refactoring, "provider")
            | (Module, "providers")
            | (Variable | Output, "type")
            | (Lifecycle, "ignore_changes" | "replace_triggered_by")
            | (ActionTrigger, "events" | "actions")
            | (Provisioner, "when" | "on_failure")
            | (Connection, "inherit")
            | (Dynamic, "iterator")
            | (Refactoring, "from" | "to")
            | (Terraform, "experiments" | "language") => Strings::Expression,
            (RequiredProviders, _) => Strings::Requirement,
            (Root | Terraform | Cloud | Variable | Literals, _)
            | (Output, "description" | "deprecated")
            | (Provider, "alias" | "version") => Strings::Literal,
            _ => Strings::Template,
        }
    }

    /// Whether a key that is not known to be a block may still be one.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Resource | Self::Provider | Self::Open)
    }
}
