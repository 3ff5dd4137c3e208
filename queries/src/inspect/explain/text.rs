//! The text that a member of a value is written in.

use std::cell::RefCell;

use tflive_config::address::Key;
use tflive_config::{Definition, Formula, NestedBlock, SiteId};
use tflive_syntax::{Expr, ExprId, Expression, Name};

#[derive(Clone, Copy)]
pub(super) enum Text<'a> {
    Expr(&'a Formula, ExprId),
    Blocks(&'a [NestedBlock]),
    Block(&'a NestedBlock),
}

/// Follows a path as far as constructors and constant keys lead.
pub(super) fn at<'a>(definition: &'a Definition, path: &[Key]) -> Option<Text<'a>> {
    let mut text = match definition {
        Definition::Formula(formula) => Text::Expr(formula, formula.expression.root()),
        Definition::Blocks(blocks) => Text::Blocks(blocks),
        _ => return None,
    };
    for key in path {
        let Some(inner) = text.member(key) else { break };
        text = inner;
    }
    Some(text)
}

impl Text<'_> {
    fn member(self, key: &Key) -> Option<Self> {
        match (self, key) {
            (Self::Expr(formula, id), _) => {
                let expression = &formula.expression;
                let inner = match (&expression[expression.unwrapped(id)], key) {
                    (Expr::Tuple(items), _) => *items.get(key.position()?)?,
                    (Expr::Object(object), Key::Name(name)) => object.constant_item(expression, name)?.value,
                    _ => return None,
                };
                Some(Self::Expr(formula, inner))
            }
            (Self::Blocks(blocks), _) if blocks.iter().all(|block| block.dynamic.is_none()) => {
                blocks.get(key.position()?).map(Self::Block)
            }
            (Self::Block(block), Key::Name(name)) => {
                at(&block.fields.iter().find(|field| field.0 == *name)?.1, &[])
            }
            _ => None,
        }
    }

    pub fn site(self) -> (SiteId, Option<ExprId>) {
        match self {
            Self::Expr(formula, id) => (formula.site, Some(id)),
            Self::Blocks(blocks) => (blocks.first().map(|block| block.site).unwrap_or_default(), None),
            Self::Block(block) => (block.site, None),
        }
    }

    /// Whether it holds `count.index` or `each.key`, or in a placeholder `each.value`.
    pub fn names_instance_key(self, is_placeholder: bool) -> bool {
        self.holds(&|expression, node| {
            let Expr::Attribute { base, name } = node else { return false };
            let Expr::Symbol(root) = &expression[*base] else { return false };
            matches!((root.as_str(), name.as_str()), ("count", "index") | ("each", "key"))
                || is_placeholder && root == "each"
        })
    }

    /// The attributes that it reads and the strings that it holds, any of which may be a key.
    pub fn names(self) -> Vec<Name> {
        let names = RefCell::new(Vec::new());
        self.holds(&|_, node| {
            if let Expr::Attribute { name, .. } | Expr::String(name) = node {
                names.borrow_mut().push(name.clone());
            }
            false
        });
        names.into_inner()
    }

    pub fn has_names(self) -> bool {
        self.holds(&|_, node| matches!(node, Expr::Symbol(_)))
    }

    fn holds(self, is_wanted: &dyn Fn(&Expression, &Expr) -> bool) -> bool {
        match self {
            Self::Expr(formula, id) => {
                let node = &formula.expression[id];
                is_wanted(&formula.expression, node)
                    || node.children().any(|child| Self::Expr(formula, child).holds(is_wanted))
            }
            Self::Blocks(blocks) => blocks.iter().any(|block| Self::Block(block).holds(is_wanted)),
            Self::Block(block) => {
                let formulas = block.dynamic.iter().flat_map(|dynamic| {
                    dynamic.locals.iter().map(|(_, local)| local).chain([&dynamic.for_each])
                });
                let fields = block.fields.iter().filter_map(|(_, field)| at(field, &[]));
                (formulas.map(|formula| Self::Expr(formula, formula.expression.root())).chain(fields))
                    .any(|text| text.holds(is_wanted))
            }
        }
    }
}
