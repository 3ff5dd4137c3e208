//! The kinds of node in an expression.

use smol_str::SmolStr;

use crate::{ExprId, Expression, Name};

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
    /// `key` gives the text of a node that is a `String`.
    pub(crate) fn new<'a>(items: Vec<ObjectItem>, key: impl Fn(ExprId) -> Option<&'a str>) -> Self {
        let key = |position: &u32| key(items[*position as usize].key);
        let positions = 0..items.len() as u32;
        let computed: Vec<u32> = positions.clone().filter(|position| key(position).is_none()).collect();
        let mut constant = Vec::with_capacity(items.len() - computed.len());
        // Last to first, so that the stable sort leaves the last of equal keys in front.
        constant.extend(positions.rev().filter(|position| key(position).is_some()));
        constant.sort_by_key(key);
        constant.dedup_by_key(|position| key(position));
        Self { items: items.into(), constant: constant.into(), computed: computed.into() }
    }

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
