//! What one name in a module stands for.
//!
//! Invariant: `Outline` and `Definition` hold no position, since they become salsa inputs. Spans stay
//! beside them, in `Declaration` and `Part`.

use std::sync::Arc;

use smallvec::SmallVec;
use tflive_engine::{Constraint, Value};
pub use tflive_providers::Mode;
use tflive_syntax::{Attribute, ExprId, Expression, Name, SourceMap, Span};

use crate::address::{InstanceKey, Key, ObjectPath};
pub use crate::address::{ProviderName, Symbol};

/// A declaration, with override files merged in.
#[derive(Debug)]
pub struct Declaration {
    pub symbol: Symbol,
    /// The block's kind and labels, or the local's name.
    pub header: Span,
    pub span: Span,
    pub outline: Arc<Outline>,
    /// Sorted by name.
    pub parts: Vec<Part>,
    pub meta: Option<Box<Meta>>,
}

impl Declaration {
    pub fn part(&self, name: &PartName) -> Option<&Part> {
        self.parts.binary_search_by(|part| part.name.cmp(name)).ok().map(|index| &self.parts[index])
    }

    /// Whether it has `count` or `for_each`.
    pub fn is_repeated(&self) -> bool {
        self.parts.first().is_some_and(|part| matches!(part.name, PartName::Count | PartName::ForEach))
    }

    /// The arguments and nested block types that it sets, sorted by name.
    pub fn arguments(&self) -> impl Iterator<Item = (&Name, &Part)> {
        self.parts.iter().filter_map(|part| match &part.name {
            PartName::Argument(name) => Some((name, part)),
            _ => None,
        })
    }

    pub fn scoped_locals(&self) -> impl Iterator<Item = (&Name, &Part)> {
        self.parts.iter().filter_map(|part| match &part.name {
            PartName::Local(name) => Some((name, part)),
            _ => None,
        })
    }

    pub fn mentions(&self) -> &[Mention] {
        self.meta.as_ref().map_or(&[], |meta| &meta.mentions)
    }
}

/// The meta-arguments that are read without evaluating an instance, with their places.
#[derive(Debug, Default)]
pub struct Meta {
    /// Of a module call.
    pub source: Option<Attribute>,
    pub version: Option<Attribute>,
    pub mentions: Vec<Mention>,
    /// The computed instance keys in addresses, as in `to = a.b[each.key]`.
    pub keys: Vec<(Attribute, ExprId)>,
    /// The value of `provider`.
    pub provider: Option<Span>,
    /// Both sides of each entry of `Outline::providers`.
    pub providers: Vec<(Span, Span)>,
    /// The attributes that the paths in `ignore_changes` start with.
    pub ignored: Vec<(Name, Span)>,
    /// An output's `deprecated`.
    pub deprecated: Option<Span>,
}

/// An address that is named but not evaluated.
#[derive(Debug)]
pub struct Mention {
    pub kind: MentionKind,
    pub symbol: Symbol,
    /// Of a module call.
    pub output: Option<Name>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MentionKind {
    DependsOn,
    /// In `replace_triggered_by`.
    Trigger,
    /// In an `action_trigger` block's `actions`.
    Action,
    /// An `import` block's `to`, or the module call that it starts with.
    ImportTarget,
}

/// Everything about a declaration that is not evaluated for each instance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// Its text has a syntax error or an invalid shape, so whatever seems missing from it fails quietly.
    pub broken: bool,
    /// Of a variable or output, when written.
    pub constraint: Option<Constraint>,
    /// Of a variable: converted to its type.
    pub default: Option<Value>,
    pub not_nullable: bool,
    pub sensitive: bool,
    pub ephemeral: bool,
    pub deprecated: Option<Name>,
    pub description: Option<Name>,
    /// Of a resource: as written, or implied by its type.
    pub provider: Option<ProviderName>,
    /// Of a module call with a literal `providers`: the child's name, then the caller's.
    pub providers: Option<Vec<(ProviderName, ProviderName)>>,
    /// What `depends_on` names.
    pub depends_on: Vec<Symbol>,
    /// A data source inside a `check` block, whose problems are only warnings.
    pub in_check: bool,
    /// A variable with `const = true`.
    pub constant: bool,
    /// A module call with `ignore_nested_deprecations = true`.
    pub ignores_nested_deprecations: bool,
    pub lifecycle: Option<Box<Lifecycle>>,
    /// A resource whose provisioners name several of its own instances, so that Terraform makes each wait for the others.
    pub provisions_peers: bool,
    /// Of an `import` block: its `to`, from its own module.
    pub target: Option<ObjectPath>,
}

impl Outline {
    /// Of a variable: whether a caller has to set it.
    pub fn is_required(&self) -> bool {
        self.default.is_none() && !self.broken
    }

    /// The paths of `ignore_changes` within an argument. An empty one stands for all of it.
    pub fn ignored_in<'a>(&'a self, argument: &'a str) -> impl Iterator<Item = &'a [Key]> {
        let paths = self.lifecycle.iter().flat_map(|lifecycle| &lifecycle.ignored);
        paths.filter_map(move |path| match path.split_first() {
            None => Some(&[][..]),
            Some((first, rest)) => matches!(first, Key::Name(name) if name == argument).then_some(rest),
        })
    }
}

/// The constant settings in the `lifecycle` block of a managed resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lifecycle {
    pub create_before_destroy: bool,
    pub prevent_destroy: bool,
    /// It has `destroy = false`.
    pub is_kept: bool,
    /// The paths in `ignore_changes`. An empty one stands for `all`.
    pub ignored: Vec<Vec<Key>>,
    pub triggers: Vec<Trigger>,
    /// Each event of each `action_trigger`, with each of its actions.
    pub actions: Vec<String>,
}

/// One entry of `replace_triggered_by`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    pub resource: Symbol,
    /// A placeholder stands for `count.index` or `each.key`.
    pub key: InstanceKey,
    pub attribute: Vec<Key>,
}

/// The pieces of a declaration that are evaluated, each as a query of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PartName {
    Count,
    ForEach,
    /// OpenTofu's `lifecycle { enabled }`.
    Enabled,
    /// A local's or output's expression, or a variable's `default` (kept for its place only).
    Value,
    /// A scoped local.
    Local(Name),
    /// An argument, or all nested blocks of one type. Meta-arguments are not among these.
    Argument(Name),
    Connection,
    Provisioners,
    /// `providers = EXPR`, when it is not Terraform's literal form.
    Providers,
    /// Another meta-argument that is evaluated, such as `to` of an import, by its path in the block.
    Meta(Name),
    Conditions,
}

impl PartName {
    pub const IMPORT_TARGET: Self = Self::Meta(Name::new_static("to"));
}

/// One piece of a declaration, with the places of its text.
#[derive(Debug)]
pub struct Part {
    pub name: PartName,
    pub definition: Arc<Definition>,
    /// Indexed by `SiteId`. The first is the part's own attribute, or its first block.
    pub sites: SmallVec<[Site; 1]>,
}

impl Part {
    pub fn site(&self, id: SiteId) -> &Site {
        &self.sites[id.0 as usize]
    }

    /// Where a node of the formula at a site was written.
    pub fn span(&self, site: SiteId, at: ExprId) -> Span {
        let site = self.site(site);
        site.map.as_ref().map_or(site.name, |map| map.span(at))
    }
}

/// Numbers the attributes and blocks of one part, in source order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub u32);

/// Where one attribute or block of a part is written.
#[derive(Clone, Debug)]
pub struct Site {
    /// An attribute's name, or a block's header.
    pub name: Span,
    /// Of an attribute.
    pub map: Option<SourceMap>,
}

/// The expression of one attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    pub expression: Expression,
    pub site: SiteId,
    /// Written in JSON, where it may stand for nested blocks.
    pub from_json: bool,
}

/// The text of a part, without positions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    Formula(Formula),
    /// Nested blocks of one type, in source order.
    Blocks(Vec<NestedBlock>),
    Conditions(Vec<Condition>),
    Connection(Connection),
    /// In source order.
    Provisioners(Vec<Provisioner>),
}

/// A block inside a resource or a provider configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NestedBlock {
    pub site: SiteId,
    pub labels: Vec<Name>,
    pub dynamic: Option<Dynamic>,
    /// Sorted by name; each is a `Formula` or `Blocks`. For a `dynamic` block, its `content`.
    pub fields: Vec<(Name, Definition)>,
}

/// What a `dynamic` block has besides its `content`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dynamic {
    /// That of the `dynamic` block.
    pub site: SiteId,
    pub for_each: Formula,
    pub iterator: Name,
    pub labels: Option<Formula>,
    pub locals: Vec<(Name, Formula)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionKind {
    Validation,
    Precondition,
    Postcondition,
    Assertion,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub kind: ConditionKind,
    pub site: SiteId,
    pub condition: Formula,
    pub message: Formula,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Connection {
    /// `connection = EXPR`.
    Value(Formula),
    Block {
        site: SiteId,
        inherit: Option<Formula>,
        arguments: Vec<(Name, Formula)>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Provisioner {
    /// `provisioner = EXPR`.
    Value(Formula),
    Block {
        site: SiteId,
        kind: Name,
        on_destroy: bool,
        continues_on_failure: bool,
        arguments: Vec<(Name, Formula)>,
        connection: Option<Connection>,
    },
}
