//! The names that a module declares.

use std::fmt;

use tflive_providers::Mode;
use tflive_syntax::Name;

/// A name within a module. It displays as it is referred to: `var.a`, `data.aws_ami.a`, `output.a`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Variable(Name),
    Local(Name),
    /// A `check` block's own data source is one of these too.
    Resource {
        mode: Mode,
        kind: Name,
        name: Name,
    },
    Module(Name),
    Output(Name),
    Provider(ProviderName),
    Check(Name),
    /// A block with no name whose arguments are evaluated, such as `import`: its kind and what tells it apart.
    Unnamed(Name, Name),
}

impl Symbol {
    pub fn is_managed(&self) -> bool {
        matches!(self, Self::Resource { mode: Mode::Managed, .. })
    }

    /// Whether it is a data source or an ephemeral resource.
    pub fn is_lookup(&self) -> bool {
        matches!(self, Self::Resource { .. }) && !self.is_managed()
    }

    pub fn is_import(&self) -> bool {
        matches!(self, Self::Unnamed(kind, _) if kind == "import")
    }

    pub fn is_action(&self) -> bool {
        matches!(self, Self::Unnamed(kind, _) if kind == "action")
    }

    /// The name that a reference to it starts with, if an expression can refer to it.
    pub fn root_name(&self) -> Option<&str> {
        match self {
            Self::Variable(_) => Some("var"),
            Self::Local(_) => Some("local"),
            Self::Module(_) => Some("module"),
            Self::Resource { mode: Mode::Managed, kind, .. } => Some(kind),
            Self::Resource { mode, .. } => Some(mode.prefix().trim_end_matches('.')),
            _ => None,
        }
    }

    /// Its last label.
    pub fn name(&self) -> &Name {
        match self {
            Self::Variable(name) | Self::Local(name) | Self::Module(name) | Self::Output(name) => name,
            Self::Resource { name, .. } | Self::Check(name) | Self::Unnamed(_, name) => name,
            Self::Provider(provider) => &provider.name,
        }
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "var.{name}"),
            Self::Local(name) => write!(f, "local.{name}"),
            Self::Resource { mode, kind, name } => write!(f, "{}{kind}.{name}", mode.prefix()),
            Self::Module(name) => write!(f, "module.{name}"),
            Self::Output(name) => write!(f, "output.{name}"),
            Self::Provider(name) => write!(f, "provider.{name}"),
            Self::Check(name) => write!(f, "check.{name}"),
            Self::Unnamed(kind, name) => write!(f, "{kind}.{name}"),
        }
    }
}

/// `aws` or `aws.west`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderName {
    pub name: Name,
    pub alias: Option<Name>,
}

impl fmt::Display for ProviderName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.alias {
            Some(alias) => write!(f, "{}.{alias}", self.name),
            None => f.write_str(&self.name),
        }
    }
}
