//! The things in a file that have values, and their values in one instance.

use tflive_config::{Declaration, Definition, Nested, Part, PartName, Symbol};
use tflive_engine::{Marks, Value};
use tflive_queries::{InstanceView, NoAnswer, Traced};
use tflive_syntax::{Expr, ExprId, Expression, For};

use super::page::Page;

pub(super) enum Subject<'v> {
    /// A declaration as a reference sees it.
    Whole,
    /// All nested blocks of one type.
    Blocks(&'v Part),
    Expression(Nested<'v>, Surroundings<'v>),
}

/// Whether a node, or any below it, passes a test.
pub(super) fn any_below(expression: &Expression, id: ExprId, test: &dyn Fn(&Expr) -> bool) -> bool {
    test(&expression[id]) || expression[id].children().any(|child| any_below(expression, child, test))
}

/// A node, and what lies around it within its expression.
pub(super) struct Surroundings<'e> {
    pub id: ExprId,
    /// Where evaluation has to start: the outermost loop if it uses a loop's symbol, or else the node.
    pub start: ExprId,
    loops: Vec<&'e For>,
    is_made_sensitive: bool,
}

impl<'e> Surroundings<'e> {
    /// Of a node that is inside no loop or call.
    pub fn none(id: ExprId) -> Self {
        Self { id, start: id, loops: Vec::new(), is_made_sensitive: false }
    }

    pub fn of(expression: &'e Expression, id: ExprId) -> Self {
        let mut found = Self::none(id);
        for (parent, child) in expression.ancestors(id) {
            match &expression[parent] {
                Expr::For(each) if each.collection != child => {
                    found.start = parent;
                    found.loops.push(each);
                }
                Expr::Call(call) => {
                    found.is_made_sensitive |= call.name.trim_start_matches("core::") == "sensitive"
                }
                _ => {}
            }
        }
        let is_bound = |node: &Expr| match node {
            Expr::Symbol(name) => found.loops.iter().any(|each| each.symbols().any(|own| own == name)),
            _ => false,
        };
        if !any_below(expression, id, &is_bound) {
            (found.start, found.loops) = (id, Vec::new());
        }
        found
    }

    /// `trace` gives the values of any node below `start`.
    fn marks<'v>(&self, trace: impl Fn(ExprId) -> Traced<'v>) -> Marks {
        // Which turns pass a secret condition would give the secret away.
        let conditions = self.loops.iter().filter_map(|each| each.condition);
        let mut tests = conditions.flat_map(|condition| trace(condition).values.unwrap_or_default());
        if self.is_made_sensitive || tests.any(|test| test.has_marks()) {
            Marks::SENSITIVE
        } else {
            Marks::NONE
        }
    }
}

/// Turns that all give the same value count as one, and so do those whose values are hidden.
fn marked(mut traced: Traced, marks: Marks) -> Traced {
    if !marks.is_empty() && matches!(traced.values, Err(NoAnswer::Invalid(_))) {
        traced.values = Err(NoAnswer::Failed);
    }
    if let Ok(values) = &mut traced.values {
        *values = values.drain(..).map(|value| value.with_marks(marks)).collect();
        let is_hidden = |value: &Value| !value.marks().is_empty();
        if values.iter().all(is_hidden) || values.iter().all(|value| *value == values[0]) {
            values.truncate(1);
        }
    }
    traced
}

impl<'v> Page<'v> {
    pub fn values(
        &self,
        declaration: &Declaration,
        subject: &Subject,
        at: &InstanceView<'v>,
    ) -> Option<Traced<'v>> {
        let (nested, around) = match subject {
            Subject::Whole => return at.whole(),
            Subject::Blocks(part) => return at.part(&part.name),
            Subject::Expression(nested, around) => (nested, around),
        };
        let expression = &nested.formula.expression;
        let is_remembered = around.id == expression.root()
            && matches!(*nested.part.definition, Definition::Formula(_))
            && matches!(nested.part.name, PartName::Value | PartName::Local(_))
            && !matches!(declaration.symbol, Symbol::Variable(_));
        if is_remembered {
            return at.part(&nested.part.name);
        }
        let trace = |observed| at.trace(Some(nested), nested.formula, around.start, observed);
        Some(marked(trace(around.id), around.marks(trace)))
    }
}

impl Subject<'_> {
    pub fn decides_instances(&self) -> bool {
        let Self::Expression(nested, _) = self else { return false };
        matches!(nested.part.name, PartName::Count | PartName::ForEach | PartName::Enabled)
    }

    /// Whether it may differ between the instances of its block.
    pub fn varies(&self, declaration: &Declaration) -> bool {
        let Self::Expression(nested, around) = self else { return true };
        let expression = &nested.formula.expression;
        let is_own = |node: &Expr| match node {
            Expr::Symbol(name) => matches!(name.as_str(), "count" | "each" | "self"),
            Expr::Attribute { base, name } => {
                matches!(&expression[*base], Expr::Symbol(root) if root == "local")
                    && declaration.part(&PartName::Local(name.clone())).is_some()
            }
            _ => false,
        };
        !self.decides_instances()
            && (!nested.dynamics.is_empty() || any_below(expression, around.start, &is_own))
    }
}
