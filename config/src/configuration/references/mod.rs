//! The references in a declaration's expressions, and what each one names.

mod walker;

use smallvec::SmallVec;
use tflive_syntax::{Name, Span};

use super::{ConditionKind, Declaration, Part, PartName, SiteId, Symbol};

/// One use of a name in an expression.
#[derive(Clone, Debug)]
pub struct Reference<'a> {
    pub target: Target<'a>,
    /// The text that names the target: `var.a`, `aws_vpc.a`, `self`, `each`.
    pub span: Span,
    /// What is written after that.
    pub steps: SmallVec<[Access<'a>; 3]>,
    pub region: Region,
    /// Absent in a meta-argument that is no part, such as `source`.
    pub part: Option<&'a Part>,
    /// The site of its formula in the part.
    pub site: SiteId,
    /// It is inside `try` or `can`, a branch, or the body of a `for`, so that its failure may not count.
    pub guarded: bool,
    /// It is in the `content` of a `dynamic` block that may well have no iterations.
    pub dormant: bool,
    /// It is in a local of a `dynamic` block.
    pub in_dynamic_local: bool,
}

/// What a reference names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    /// A variable, a local of the module, a resource or a module call. It may be undeclared.
    Symbol(Symbol),
    /// A local of the declaration, or of the `dynamic` block at a site.
    ScopedLocal(&'a Name, Option<SiteId>),
    /// The iterator of the `dynamic` block at a site.
    Iterator(&'a Name, SiteId),
    /// `self`.
    Own,
    /// A call of `nameof`, and whether its one argument is `self`.
    NameOf(bool),
    Count,
    Each,
    Path,
    /// `terraform`, `tofu`, or the `caller` of an action.
    Tool(&'a Name),
    /// A name such as `var`, without the names that must follow it.
    Incomplete(&'a Name),
}

/// One step after a reference's target.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    pub kind: AccessKind<'a>,
    /// The reference up to the end of this step.
    pub span: Span,
    /// It is literal, with no parenthesis before it, so Terraform's graph can see it.
    pub is_static: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind<'a> {
    Attribute(&'a Name),
    /// With its key, when that is a literal string.
    Index(Option<&'a Name>),
    Splat,
}

impl<'a> Access<'a> {
    /// The member that `.name` or `["name"]` picks.
    pub fn name(&self) -> Option<&'a Name> {
        match self.kind {
            AccessKind::Attribute(name) | AccessKind::Index(Some(name)) => Some(name),
            AccessKind::Index(None) | AccessKind::Splat => None,
        }
    }

    fn static_attribute(&self) -> Option<&'a Name> {
        match self.kind {
            AccessKind::Attribute(name) if self.is_static => Some(name),
            _ => None,
        }
    }
}

/// The kind of place where a reference stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// `count`, `for_each`, `enabled`, `providers`, `source` or `version`: one value for all instances.
    Expansion,
    /// An argument, a nested block, a scoped local or a value.
    Body,
    /// A `condition`, or its `error_message`.
    Condition {
        kind: ConditionKind,
        is_message: bool,
    },
    /// A `connection` block's arguments other than `inherit`.
    Connection {
        on_destroy: bool,
    },
    Provisioner {
        on_destroy: bool,
    },
    /// `connection = EXPR` or `provisioner = EXPR`.
    ProvisioningValue,
    Inherit,
}

impl Region {
    /// Whether `self` is the created object there, as it is in Terraform.
    pub fn is_after_creation(self) -> bool {
        match self {
            Self::Expansion | Self::Body => false,
            Self::Condition { kind, .. } => kind == ConditionKind::Postcondition,
            Self::Connection { .. } | Self::Provisioner { .. } | Self::ProvisioningValue | Self::Inherit => {
                true
            }
        }
    }
}

impl<'a> Reference<'a> {
    /// The attribute or output that it picks from an instance of the declaration that it names.
    pub fn member(&self, of: &Declaration) -> Option<(&'a Name, Span)> {
        let for_each = of.part(&PartName::ForEach).is_some();
        let position = match self.steps.first()?.kind {
            // A splat wraps a map or a single object in a tuple.
            AccessKind::Splat if for_each => return None,
            AccessKind::Splat => 1,
            AccessKind::Attribute(_) if of.is_repeated() && !for_each => return None,
            _ => usize::from(of.is_repeated()),
        };
        let step = self.steps.get(position)?;
        Some((step.name()?, step.span))
    }

    /// Whether it names the scoped local that it stands in, unless the module has one so named.
    pub fn may_name_own_local(&self) -> bool {
        let names = (&self.target, self.part.map(|part| &part.name));
        matches!(names, (Target::Symbol(Symbol::Local(name)), Some(PartName::Local(own))) if name == own)
    }

    pub fn is_each_key(&self) -> bool {
        self.target == Target::Each && self.attribute().is_some_and(|name| name == "key")
    }

    /// The name after `count`, `each`, `path` or `terraform`.
    pub fn attribute(&self) -> Option<&'a Name> {
        self.steps.first()?.static_attribute()
    }
}
