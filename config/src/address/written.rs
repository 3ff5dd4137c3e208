//! Addresses that are written where nothing is evaluated: `depends_on`, `provider`, `moved` and the like.

use std::fmt;

use tflive_providers::Mode;
use tflive_syntax::{Expr, ExprId, Expression, Name, parse_expression};

use super::{InstanceKey, Key, ObjectPath, ProviderName, Symbol};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    Name(Name),
    Key(InstanceKey),
    /// Its node is absent when the address was quoted.
    Computed(Option<ExprId>),
}

/// A name and the steps after it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address(pub Vec<Segment>);

impl Segment {
    /// The same as a step into a value, unless it is computed.
    pub fn as_key(&self) -> Option<Key> {
        match self {
            Self::Name(name) | Self::Key(InstanceKey::Key(name)) => Some(Key::Name(name.clone())),
            Self::Key(InstanceKey::Index(index)) => Some(Key::Index(*index)),
            Self::Key(_) | Self::Computed(_) => None,
        }
    }
}

impl Address {
    /// Also reads an address in quotes, which JSON needs and old native files have.
    pub fn read(expression: &Expression, id: ExprId) -> Option<Self> {
        let Expr::String(text) = &expression[id] else { return Self::unquoted(expression, id, true) };
        Self::parse(text)
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let parsed = parse_expression(text).ok()?;
        Self::unquoted(&parsed.expression, parsed.expression.root(), false)
    }

    /// `resource.a.b` is another way to write `a.b`.
    pub fn without_resource_keyword(mut self) -> Self {
        let mut rest = &self.0[..];
        while let Some((Symbol::Module(_), after)) = leading_symbol(rest) {
            rest = after;
        }
        if matches!(rest, [Segment::Name(first), Segment::Name(_), ..] if first == "resource") {
            self.0.remove(self.0.len() - rest.len());
        }
        self
    }

    fn unquoted(expression: &Expression, mut id: ExprId, keeps_nodes: bool) -> Option<Self> {
        let mut segments = Vec::new();
        let root = loop {
            match &expression[id] {
                Expr::Symbol(name) => break name.clone(),
                // A provider is named so.
                Expr::Null => break Name::new_static("null"),
                Expr::Attribute { base, name } => {
                    segments.push(Segment::Name(name.clone()));
                    id = *base;
                }
                Expr::Index { base, key } => {
                    segments.push(match &expression[*key] {
                        Expr::Int(index) => Segment::Key(InstanceKey::Index((*index).try_into().ok()?)),
                        Expr::String(key) => Segment::Key(InstanceKey::Key(key.clone())),
                        _ => Segment::Computed(keeps_nodes.then_some(*key)),
                    });
                    id = *base;
                }
                _ => return None,
            }
        };
        segments.push(Segment::Name(root));
        segments.reverse();
        Some(Self(segments))
    }

    pub fn root(&self) -> &str {
        match &self.0[0] {
            Segment::Name(name) => name,
            Segment::Key(_) | Segment::Computed(_) => "",
        }
    }

    pub fn has_keys(&self) -> bool {
        self.0.iter().any(|segment| !matches!(segment, Segment::Name(_)))
    }

    pub fn is_literal(&self) -> bool {
        !self.0.iter().any(|segment| matches!(segment, Segment::Computed(_)))
    }

    pub fn computed_keys(&self) -> impl Iterator<Item = ExprId> {
        self.0.iter().filter_map(|segment| match segment {
            Segment::Computed(key) => *key,
            Segment::Name(_) | Segment::Key(_) => None,
        })
    }

    /// The declaration it starts with, and what follows the instance key.
    pub fn symbol(&self) -> Option<(Symbol, &[Segment])> {
        leading_symbol(&self.0)
    }

    /// The module calls and the resource that it names, if it names nothing else. A computed key is a placeholder.
    pub fn path(&self) -> Option<ObjectPath> {
        let (mut steps, mut rest) = (Vec::new(), &self.0[..]);
        loop {
            let (symbol, after) = leading_symbol(rest)?;
            let key = match &rest[rest.len() - after.len() - 1] {
                Segment::Name(_) => InstanceKey::None,
                Segment::Key(key) => key.clone(),
                Segment::Computed(_) => InstanceKey::Placeholder,
            };
            match (&symbol, after) {
                (Symbol::Module(_), [_, ..]) => steps.push((symbol, key)),
                (Symbol::Module(_) | Symbol::Resource { .. }, []) => {
                    steps.push((symbol, key));
                    return Some(ObjectPath(steps));
                }
                _ => return None,
            }
            rest = after;
        }
    }

    /// The resource or module call that it ends with, after any number of module calls.
    pub fn endpoint(&self) -> Option<Symbol> {
        Some(self.path()?.0.pop()?.0)
    }

    /// `keyed` allows the instance key of OpenTofu's repeated providers.
    pub fn provider(&self, keyed: bool) -> Option<ProviderName> {
        let (name, alias) = match &self.0[..] {
            [Segment::Name(name)] => (name, None),
            [Segment::Name(name), Segment::Name(alias)] => (name, Some(alias)),
            [Segment::Name(name), Segment::Name(alias), Segment::Key(_) | Segment::Computed(_)] if keyed => {
                (name, Some(alias))
            }
            _ => return None,
        };
        Some(ProviderName { name: name.clone(), alias: alias.cloned() })
    }
}

/// An address as tflive prints it, however it was spelt. Any other text stays as it is.
pub fn canonical(text: &str) -> String {
    let parse =
        |text: &str| Address::parse(text).map(|address| address.without_resource_keyword().to_string());
    // A placeholder's `[*]` is read as a computed key, which is printed so again.
    let with_placeholders = || parse(&text.replace("[*]", "[_]"));
    parse(text).or_else(with_placeholders).unwrap_or_else(|| text.to_owned())
}

fn leading_symbol(segments: &[Segment]) -> Option<(Symbol, &[Segment])> {
    let name = |index: usize| match segments.get(index)? {
        Segment::Name(name) => Some(name),
        Segment::Key(_) | Segment::Computed(_) => None,
    };
    let (symbol, length) = match name(0)?.as_str() {
        "action" => (action(name(1)?, name(2)?), 3),
        _ => named_symbol(name)?,
    };
    let repeats = !matches!(symbol, Symbol::Variable(_) | Symbol::Local(_));
    match &segments[length..] {
        [Segment::Key(_) | Segment::Computed(_), rest @ ..] if repeats => Some((symbol, rest)),
        rest => Some((symbol, rest)),
    }
}

/// The declaration that a run of names starts with, and how many names that takes.
pub fn named_symbol<'a>(name: impl Fn(usize) -> Option<&'a Name>) -> Option<(Symbol, usize)> {
    let resource = |mode, skipped: usize| {
        let (kind, name) = (name(skipped)?.clone(), name(skipped + 1)?.clone());
        Some((Symbol::Resource { mode, kind, name }, skipped + 2))
    };
    match name(0)?.as_str() {
        "var" => Some((Symbol::Variable(name(1)?.clone()), 2)),
        "local" => Some((Symbol::Local(name(1)?.clone()), 2)),
        "module" => Some((Symbol::Module(name(1)?.clone()), 2)),
        "data" => resource(Mode::Data, 1),
        "ephemeral" => resource(Mode::Ephemeral, 1),
        "resource" => resource(Mode::Managed, 1),
        _ => resource(Mode::Managed, 0),
    }
}

pub(crate) fn action(kind: &str, name: &str) -> Symbol {
    Symbol::Unnamed(Name::new_static("action"), format!("{kind}.{name}").into())
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, segment)| match segment {
            Segment::Name(name) if index == 0 => f.write_str(name),
            Segment::Name(name) => write!(f, ".{name}"),
            Segment::Key(key) => key.fmt(f),
            Segment::Computed(_) => f.write_str("[*]"),
        })
    }
}
