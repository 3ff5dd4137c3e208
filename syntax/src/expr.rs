//! Expressions, as an arena for each attribute.
//!
//! Invariant: an `Expression` holds no offset, so a moved or reformatted attribute lowers to an equal value.

use std::ops::Index;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(pub(crate) u32);

impl ExprId {
    /// The first node of any expression. It has no children.
    pub const FIRST: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A tree of nodes, children before their parents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression(pub(crate) Arc<[Expr]>);

impl Expression {
    pub fn root(&self) -> ExprId {
        ExprId(self.0.len() as u32 - 1)
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (ExprId, &Expr)> {
        self.0.iter().enumerate().map(|(index, node)| (ExprId(index as u32), node))
    }

    /// Whether it holds text that did not parse, which is reported with its file.
    pub fn is_broken(&self) -> bool {
        self.0.iter().any(|node| matches!(node, Expr::Invalid))
    }

    /// The nodes above one, innermost first, each with its child on the way.
    pub fn ancestors(&self, id: ExprId) -> impl Iterator<Item = (ExprId, ExprId)> {
        let mut child = id;
        self.nodes().skip(id.index() + 1).filter_map(move |(parent, node)| {
            let below = node.children().find(|known| *known == child)?;
            child = parent;
            Some((parent, below))
        })
    }

    /// Looks through parentheses and `"${...}"` wrappers.
    pub fn unwrapped(&self, mut id: ExprId) -> ExprId {
        while let Expr::Parenthesized(inner) | Expr::Interpolation(inner) = self[id] {
            id = inner;
        }
        id
    }
}

impl Index<ExprId> for Expression {
    type Output = Expr;

    #[inline]
    fn index(&self, id: ExprId) -> &Expr {
        &self.0[id.index()]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// Text that did not parse. Its syntax error is reported with the file.
    Invalid,
    Null,
    Bool(bool),
    Int(i64),
    /// Any other number literal, as written, without a sign.
    Number(SmolStr),
    /// Literal text: unescaped, dedented, stripped and in NFC.
    String(SmolStr),
    /// Parts to convert to strings and join. `%{if}` is a `Conditional` of two templates.
    Template(Box<[ExprId]>),
    /// `"${x}"` with nothing else in it, which keeps the type of `x`.
    Interpolation(ExprId),
    /// `%{for}`: joins the strings of the tuple that this `For` makes.
    Join(ExprId),
    Parenthesized(ExprId),
    Tuple(Box<[ExprId]>),
    Object(Box<Object>),
    /// A bare name: `var`, `aws_vpc`, or a symbol bound by `for`.
    Symbol(Name),
    Attribute {
        base: ExprId,
        name: Name,
    },
    /// `base[key]`, and the legacy `base.0`.
    Index {
        base: ExprId,
        key: ExprId,
    },
    /// `each` is a chain of `Attribute`, `Index` and `Splat` that starts from a `SplatItem`.
    Splat {
        base: ExprId,
        each: ExprId,
    },
    SplatItem,
    Call(Box<Call>),
    Unary {
        operator: UnaryOperator,
        operand: ExprId,
    },
    Binary {
        operator: BinaryOperator,
        left: ExprId,
        right: ExprId,
    },
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    For(Box<For>),
}

impl Expr {
    /// The text of a `String`.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The nodes directly below this one, in source order.
    pub fn children(&self) -> impl Iterator<Item = ExprId> + '_ {
        let mut fixed = [None; 4];
        let mut list: &[ExprId] = &[];
        let mut items: &[ObjectItem] = &[];
        match self {
            Self::Invalid | Self::Null | Self::Bool(_) | Self::Int(_) | Self::Number(_) => {}
            Self::String(_) | Self::Symbol(_) | Self::SplatItem => {}
            Self::Template(parts) | Self::Tuple(parts) => list = parts,
            Self::Call(call) => list = &call.arguments,
            Self::Object(object) => items = &object.items,
            Self::Interpolation(only)
            | Self::Join(only)
            | Self::Parenthesized(only)
            | Self::Attribute { base: only, .. }
            | Self::Unary { operand: only, .. } => fixed[0] = Some(*only),
            Self::Index { base: first, key: second }
            | Self::Splat { base: first, each: second }
            | Self::Binary { left: first, right: second, .. } => {
                fixed = [Some(*first), Some(*second), None, None];
            }
            Self::Conditional { condition, then, otherwise } => {
                fixed = [Some(*condition), Some(*then), Some(*otherwise), None];
            }
            Self::For(each) => fixed = [Some(each.collection), each.key, Some(each.value), each.condition],
        }
        let items = items.iter().flat_map(|item| [item.key, item.value]);
        fixed.into_iter().flatten().chain(list.iter().copied()).chain(items)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    /// In source order. A key that is a bare name is a `String`.
    pub items: Box<[ObjectItem]>,
    /// Positions in `items` of the `String` keys, sorted by key. Of equal keys only the last is here.
    pub constant: Box<[u32]>,
    /// Positions in `items` of all other keys, ascending.
    pub computed: Box<[u32]>,
}

impl Object {
    /// The last item whose key is written as `key`. A computed key may still override it.
    pub fn constant_item(&self, expression: &Expression, key: &str) -> Option<ObjectItem> {
        let item = |position: u32| self.items[position as usize];
        let found = self
            .constant
            .binary_search_by_key(&Some(key), |&position| expression[item(position).key].as_str());
        found.ok().map(|index| item(self.constant[index]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectItem {
    pub key: ExprId,
    pub value: ExprId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// With its namespace, as in `provider::aws::arn_parse`.
    pub name: Name,
    pub arguments: Box<[ExprId]>,
    /// The last argument is followed by `...`.
    pub expands: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct For {
    pub key_symbol: Option<Name>,
    pub value_symbol: Name,
    pub collection: ExprId,
    /// Present when the result is an object.
    pub key: Option<ExprId>,
    pub value: ExprId,
    pub groups: bool,
    pub condition: Option<ExprId>,
}

impl For {
    /// The symbols that it binds, as they are written.
    pub fn symbols(&self) -> impl Iterator<Item = &Name> {
        self.key_symbol.iter().chain([&self.value_symbol])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOperator {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
}
