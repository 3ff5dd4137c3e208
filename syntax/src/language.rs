//! The one table of the language: which arguments and blocks each body takes.
//!
//! The JSON reader, the checks of a block's shape and completion all read it.

use BodyKind::*;
use Dialect::{OpenTofu, Terraform};

use crate::Item;

/// Whose version of the language to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    #[default]
    Terraform,
    OpenTofu,
}

impl Dialect {
    pub fn tool(self) -> &'static str {
        match self {
            Terraform => "Terraform",
            OpenTofu => "OpenTofu",
        }
    }

    /// The release that tflive is compared with.
    pub fn version(self) -> &'static str {
        match self {
            Terraform => "1.15.5",
            OpenTofu => "1.11.5",
        }
    }

    /// The series of that release, and the next, which is known from its source alone.
    pub fn releases(self) -> [&'static str; 2] {
        match self {
            Terraform => ["1.15", "1.16"],
            OpenTofu => ["1.11", "1.12"],
        }
    }
}

/// Which of a dialect's two releases a configuration is held to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Release {
    #[default]
    Current,
    /// Values are those of the current release, but what only the next accepts is no error.
    Either,
    Next,
}

/// What stands between the braces of a block, or in a whole file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyKind {
    File,
    /// Of a `terraform` block.
    Settings,
    Language,
    RequiredProviders,
    Cloud,
    Provider,
    Variable,
    Output,
    Module,
    ModuleLifecycle,
    Resource,
    ResourceLifecycle,
    /// Of a `data` or `ephemeral` block.
    Data,
    DataLifecycle,
    Action,
    ActionTrigger,
    Provisioner,
    Connection,
    Dynamic,
    Check,
    Condition,
    Import,
    Moved,
    Removed,
    RemovedLifecycle,
    /// Only a provider knows its arguments and blocks.
    Open,
    /// Arguments of any name, such as locals.
    Templates,
    /// The same, where no expression is allowed.
    Literals,
}

/// How JSON's strings are read in an argument's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strings {
    Template,
    Literal,
    /// As native syntax without `${}`: a type, an address or a keyword.
    Expression,
    /// As literals, except for `configuration_aliases`.
    Requirement,
}

/// An argument or a type of block to which the language gives a meaning.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub name: &'static str,
    pub form: Form,
    /// Present if only one dialect has it.
    only_in: Option<Dialect>,
    /// The dialects that have it only in their next release.
    pub new_in: &'static [Dialect],
    /// Only tflive has it. Where a provider has a field of this name, the provider's is meant.
    pub is_extension: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Argument(Strings),
    /// With what each of its labels is.
    Block(&'static [&'static str], BodyKind),
}

const fn member(name: &'static str, form: Form) -> Member {
    Member { name, form, only_in: None, new_in: &[], is_extension: false }
}

const fn value(name: &'static str) -> Member {
    member(name, Form::Argument(Strings::Template))
}

const fn literal(name: &'static str) -> Member {
    member(name, Form::Argument(Strings::Literal))
}

/// An argument that holds an address, a keyword or a type.
const fn bare(name: &'static str) -> Member {
    member(name, Form::Argument(Strings::Expression))
}

const fn block(name: &'static str, labels: &'static [&'static str], body: BodyKind) -> Member {
    member(name, Form::Block(labels, body))
}

const COUNT: Member = value("count");
const FOR_EACH: Member = value("for_each");
const DEPENDS_ON: Member = bare("depends_on");
const PROVIDER: Member = bare("provider");
const ENABLED: Member = value("enabled").only(OpenTofu);
const SCOPED_LOCALS: Member = block("locals", &[], Templates).extension();
const PRECONDITION: Member = block("precondition", &[], Condition);
const POSTCONDITION: Member = block("postcondition", &[], Condition);
const CONNECTION: Member = block("connection", &[], Connection);
const PROVISIONER: Member = block("provisioner", &["type"], Provisioner);
const DATA: Member = block("data", &["type", "name"], Data);

macro_rules! members {
    ($($member:expr),* $(,)?) => { const { &[$($member),*] } };
}

impl BodyKind {
    /// Those of all dialects. `dynamic` and the escaping block `_` are not among them.
    #[rustfmt::skip]
    pub fn all_members(self) -> &'static [Member] {
        match self {
            File => members![
                block("resource", &["type", "name"], Resource), DATA, block("ephemeral", &["type", "name"], Data),
                block("variable", &["name"], Variable), block("output", &["name"], Output),
                block("locals", &[], Templates), block("module", &["name"], Module),
                block("provider", &["name"], Provider), block("terraform", &[], Settings),
                block("check", &["name"], Check), block("action", &["type", "name"], Action),
                block("import", &[], Import), block("moved", &[], Moved), block("removed", &[], Removed),
                block("language", &[], Language).only(OpenTofu),
            ],
            Settings => members![
                literal("required_version"), bare("experiments"), bare("language"),
                block("required_providers", &[], RequiredProviders), block("backend", &["type"], Literals),
                block("cloud", &[], Cloud), block("provider_meta", &["provider"], Literals),
                block("encryption", &[], Literals).only(OpenTofu),
            ],
            Language => members![bare("edition"), bare("experiments"), block("compatible_with", &[], Literals)],
            Cloud => members![block("workspaces", &[], Literals)],
            Provider => members![literal("alias"), literal("version"), FOR_EACH.only(OpenTofu)],
            Variable => members![
                bare("type"), literal("default"), literal("description"), literal("sensitive"),
                literal("ephemeral"), literal("nullable"), literal("deprecated"), literal("const").new_in(&[OpenTofu]),
                block("validation", &[], Condition),
            ],
            Output => members![
                value("value"), literal("description"), value("sensitive"), value("ephemeral"), DEPENDS_ON,
                literal("deprecated"), bare("type").only(Terraform), PRECONDITION,
            ],
            Module => members![
                value("source"), value("version"), COUNT, FOR_EACH, bare("providers"), DEPENDS_ON,
                value("ignore_nested_deprecations").only(Terraform), SCOPED_LOCALS,
                block("lifecycle", &[], ModuleLifecycle).only(OpenTofu),
            ],
            ModuleLifecycle => members![ENABLED],
            Resource => members![
                COUNT, FOR_EACH, PROVIDER, DEPENDS_ON, block("lifecycle", &[], ResourceLifecycle), SCOPED_LOCALS,
                CONNECTION, PROVISIONER, value("connection").extension(), value("provisioner").extension(),
            ],
            ResourceLifecycle => members![
                ENABLED, value("create_before_destroy"), value("prevent_destroy"), bare("ignore_changes"),
                bare("replace_triggered_by"), PRECONDITION, POSTCONDITION,
                value("destroy").new_in(&[Terraform, OpenTofu]),
                block("action_trigger", &[], ActionTrigger).only(Terraform),
            ],
            Data => members![
                COUNT, FOR_EACH, PROVIDER, DEPENDS_ON, block("lifecycle", &[], DataLifecycle), SCOPED_LOCALS,
            ],
            DataLifecycle => members![ENABLED, PRECONDITION, POSTCONDITION],
            Action => members![COUNT, FOR_EACH, PROVIDER, block("config", &[], Open)],
            ActionTrigger => members![
                bare("events"), bare("actions"), value("condition"), bare("on_failure").new_in(&[Terraform]),
            ],
            Provisioner => members![bare("when"), bare("on_failure"), CONNECTION, value("connection").extension()],
            Connection => members![bare("inherit").extension()],
            Dynamic => members![
                FOR_EACH, bare("iterator"), value("labels"), block("content", &[], Open), SCOPED_LOCALS,
            ],
            Check => members![DATA, block("assert", &[], Condition)],
            Condition => members![value("condition"), value("error_message")],
            Import => members![bare("to"), value("id"), value("identity"), FOR_EACH, PROVIDER],
            Moved => members![bare("from"), bare("to")],
            Removed => members![bare("from"), block("lifecycle", &[], RemovedLifecycle), CONNECTION, PROVISIONER],
            RemovedLifecycle => members![value("destroy")],
            RequiredProviders | Open | Templates | Literals => &[],
        }
    }

    pub fn members(self, dialect: Dialect) -> impl Iterator<Item = &'static Member> + Clone {
        self.all_members().iter().filter(move |member| member.only_in.is_none_or(|only| only == dialect))
    }

    /// The member that an item is, if the language gives it a meaning here.
    pub fn member(self, dialect: Dialect, name: &str, is_block: bool) -> Option<&'static Member> {
        self.members(dialect).find(|member| member.name == name && member.is_block() == is_block)
    }

    pub fn takes(self, dialect: Dialect, item: &Item) -> bool {
        self.member(dialect, &item.name().text, item.is_block()).is_some()
    }

    /// If `name` is a type of block here in any dialect, its labels and its body.
    pub fn block(self, name: &str) -> Option<(&'static [&'static str], Self)> {
        match (self, name) {
            (_, "dynamic") if self.is_open() || self == Provisioner => Some((&["block type"], Dynamic)),
            (Resource | Data | Provider | Provisioner, "_") => Some((&[], Open)),
            (Module, "_") => Some((&[], Templates)),
            _ => self.all_members().iter().find_map(|member| match member.form {
                Form::Block(labels, body) if member.name == name => Some((labels, body)),
                _ => None,
            }),
        }
    }

    pub(crate) fn strings(self, name: &str) -> Strings {
        match (self.all_members().iter().find(|member| member.name == name).map(|member| member.form), self) {
            (Some(Form::Argument(strings)), _) => strings,
            (_, RequiredProviders) => Strings::Requirement,
            (_, File | Settings | Cloud | Variable | Literals) => Strings::Literal,
            _ => Strings::Template,
        }
    }

    /// Whether a provider may add arguments and blocks of its own.
    pub fn is_open(self) -> bool {
        matches!(self, Resource | Data | Provider | Open)
    }
}

impl Member {
    const fn only(self, dialect: Dialect) -> Self {
        Self { only_in: Some(dialect), ..self }
    }

    const fn new_in(self, dialects: &'static [Dialect]) -> Self {
        Self { new_in: dialects, ..self }
    }

    const fn extension(self) -> Self {
        Self { is_extension: true, ..self }
    }

    pub fn is_block(&self) -> bool {
        matches!(self.form, Form::Block(..))
    }
}
