//! An expression together with where it is written.

use tflive_engine::quote;
use tflive_syntax::{Attribute, Expr, ExprId, Name, Span, is_identifier};

use super::{Text, text};

/// One node of an attribute's expression.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub attribute: &'a Attribute,
    pub id: ExprId,
}

/// One step of a reference.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub kind: StepKind<'a>,
    /// Its own text, such as `.name`.
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum StepKind<'a> {
    Attribute(&'a Name),
    Index(Term<'a>),
    Splat,
}

impl<'a> From<&'a Attribute> for Term<'a> {
    fn from(attribute: &'a Attribute) -> Self {
        Self { attribute, id: attribute.expression.root() }
    }
}

impl<'a> Term<'a> {
    pub fn at(self, id: ExprId) -> Self {
        Self { id, ..self }
    }

    pub fn expr(self) -> &'a Expr {
        &self.attribute.expression[self.id]
    }

    pub fn span(self) -> Span {
        self.attribute.map.span(self.id)
    }

    /// Without the parentheses or `"${...}"` around it.
    pub fn unwrapped(self) -> Self {
        self.at(self.attribute.expression.unwrapped(self.id))
    }

    /// It and every term inside it, outer ones first.
    pub fn descendants(self) -> Vec<Self> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(&term) = all.get(next) {
            all.extend(term.expr().children().map(|id| self.at(id)));
            next += 1;
        }
        all
    }

    /// The item of a constructor that a key picks, whatever the variables are.
    pub fn member(self, key: &str) -> Option<Self> {
        let id = match self.unwrapped().expr() {
            Expr::Tuple(items) => *items.get(key.parse::<usize>().ok()?)?,
            Expr::Object(object) if object.computed.is_empty() => {
                object.constant_item(&self.attribute.expression, key)?.value
            }
            _ => return None,
        };
        Some(self.at(id))
    }

    /// Whether its text stays one operand wherever it is put.
    pub fn is_closed(self) -> bool {
        !matches!(self.expr(), Expr::Unary { .. } | Expr::Binary { .. } | Expr::Conditional { .. })
    }

    /// Whether a step can follow its text. After a splat, the step would apply to each element.
    pub fn takes_steps(self) -> bool {
        self.is_closed() && !matches!(self.expr(), Expr::Splat { .. })
    }

    /// Its text, to stand beside an operator or before a step.
    pub fn operand(self) -> Text {
        let inner = self.unwrapped();
        let text = Text::former(inner.span());
        if inner.takes_steps() { text } else { text!["(", text, ")"] }
    }

    /// The term that a chain of steps starts from. Steps that apply to the result of a splat are left out,
    /// and then the answer is false.
    pub(super) fn chain(self, steps: &mut Vec<Step<'a>>) -> (Self, bool) {
        let (base, kind) = match self.expr() {
            Expr::Attribute { base, name } => (self.at(*base), StepKind::Attribute(name)),
            Expr::Index { base, key } => (self.at(*base), StepKind::Index(self.at(*key))),
            Expr::Splat { base, .. } => (self.at(*base), StepKind::Splat),
            _ => return (self, true),
        };
        let (root, is_whole) = base.unwrapped().chain(steps);
        if !is_whole || matches!(base.unwrapped().expr(), Expr::Splat { .. }) {
            return (root, false);
        }
        steps.push(Step { kind, span: Span { start: base.span().end, ..self.span() } });
        match self.expr() {
            Expr::Splat { each, .. } => (root, self.at(*each).chain(steps).1),
            _ => (root, true),
        }
    }
}

pub fn contains(outer: Span, inner: Span) -> bool {
    outer.chunk == inner.chunk && outer.start <= inner.start && inner.end <= outer.end
}

/// A key as an object constructor takes it.
pub fn key_text(key: &str) -> String {
    if is_identifier(key) && key != "for" { key.to_owned() } else { quote(key) }
}

/// The step that picks an attribute, or a position that is written in digits.
pub fn accessor(key: &str) -> String {
    if is_identifier(key) { format!(".{key}") } else { format!("[{key}]") }
}
