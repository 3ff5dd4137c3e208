//! Values to show beside the text that gives them.

use std::ops::Range;

use tflive_config::{Nested, Part, Symbol};
use tflive_syntax::{Expr, ExprId, UnaryOperator};

use super::Document;
use super::page::Page;
use super::subject::{Subject, Surroundings, any_below};
use crate::{Error, Value};

/// Clients may ask for a whole file, and generated files can be huge.
const MAX_HINTS: usize = 2_000;
const MAX_TURNS: usize = 4;

/// The value of an argument, local or output that is not a literal, in the instance that is shown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hint {
    /// The end of its expression.
    pub offset: usize,
    /// One, or in a `dynamic` block one for each turn.
    pub values: Vec<Value>,
    /// Whether later turns are left out.
    pub is_abridged: bool,
}

impl Document {
    /// The hints in a range, in order. An object or tuple written on several lines has one for each member.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn hints(&self, range: Range<usize>) -> Result<Vec<Hint>, Error> {
        self.read(|page| page.hints(&range))
    }
}

impl Page<'_> {
    fn hints(self, range: &Range<usize>) -> Vec<Hint> {
        let Some(module) = self.modules().next() else { return Vec::new() };
        let mut hints = Vec::new();
        for (declaration, _) in self.declarations_in(range.clone()) {
            let at = self.instances(&module, &declaration.symbol).next();
            // A validation is about every value of its variable, so one result would only distract.
            let Some(at) = at.filter(|_| !matches!(declaration.symbol, Symbol::Variable(_))) else {
                continue;
            };
            for nested in declaration.parts.iter().flat_map(Part::formulas) {
                let mut hinted = Vec::new();
                self.find_hinted(&nested, nested.formula.expression.root(), range, &mut hinted);
                for (id, offset) in hinted.into_iter().take(MAX_HINTS - hints.len()) {
                    let subject = Subject::Expression(nested.clone(), Surroundings::none(id));
                    let traced = self.values(declaration, &subject, &at);
                    let values = traced.and_then(|traced| traced.values.ok()).unwrap_or_default();
                    let is_abridged = values.len() > MAX_TURNS;
                    let values: Vec<_> = values.into_iter().take(MAX_TURNS).map(Value).collect();
                    hints.extend((!values.is_empty()).then_some(Hint { offset, values, is_abridged }));
                }
            }
        }
        hints.sort_by_key(|hint| hint.offset);
        // A name that is declared twice has one declaration.
        hints.dedup_by_key(|hint| hint.offset);
        hints
    }

    fn find_hinted(
        &self,
        nested: &Nested,
        id: ExprId,
        wanted: &Range<usize>,
        found: &mut Vec<(ExprId, usize)>,
    ) {
        let expression = &nested.formula.expression;
        let Some(range) = self.range(nested.part.span(nested.formula.site, id)) else { return };
        if range.end < wanted.start || wanted.end < range.start {
            return;
        }
        let has_lines = || self.file.text[range.clone()].contains('\n');
        match &expression[id] {
            Expr::Object(object) if has_lines() => {
                object.items.iter().for_each(|item| self.find_hinted(nested, item.value, wanted, found));
            }
            Expr::Tuple(items) if has_lines() => {
                items.iter().for_each(|item| self.find_hinted(nested, *item, wanted, found));
            }
            _ if range.end <= wanted.end && any_below(expression, id, &computes) => {
                found.push((id, range.end))
            }
            _ => {}
        }
    }
}

fn computes(node: &Expr) -> bool {
    match node {
        Expr::Null | Expr::Bool(_) | Expr::Int(_) | Expr::Number(_) | Expr::String(_) | Expr::Template(_) => {
            false
        }
        Expr::Tuple(_) | Expr::Object(_) | Expr::Parenthesized(_) | Expr::Invalid => false,
        Expr::Unary { operator, .. } => *operator != UnaryOperator::Negate,
        _ => true,
    }
}
