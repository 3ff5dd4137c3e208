//! What the check phase asks of a unit.

use tflive_syntax::Expr;

use super::Source;
use super::survey::Survey;
use crate::address::InstanceKey;
use crate::config::{Definition, PartName, Symbol};
use crate::db::{Db, Instance, PartShape, Shape, Unit};
use crate::eval::{child_scope, part_node};

impl Survey {
    /// Evaluates a declaration as Terraform validates it. `unit` is in the check phase.
    pub(super) fn check(
        &mut self,
        db: &dyn Db,
        unit: Unit,
        shape: &Shape,
        is_wanted: impl Fn(&PartName) -> bool,
    ) {
        let is_keyed = shape.repetition().is_some_and(|part| part.name != PartName::Enabled);
        let instance = unit.instance(if is_keyed { InstanceKey::Placeholder } else { InstanceKey::None });
        let symbol = unit.slot.symbol(db);
        for part in shape.parts.iter().filter(|part| is_wanted(&part.name)) {
            if needs_check(db, symbol, shape, part) {
                self.ask(db, part_node(&instance, shape, part).member(db, &[]));
            }
        }
        self.check_arguments(db, instance, shape);
    }

    /// A module call's constant arguments are held to the child's types and validations.
    fn check_arguments(&mut self, db: &dyn Db, call: Instance, shape: &Shape) {
        let Some(child) = child_scope(db, call, shape) else { return };
        for (name, _) in shape.arguments() {
            let variable = child.unit(db, &Symbol::Variable(name.clone()));
            self.depend_on(Source::Text(variable.slot));
            if let Some(shape) = variable.slot.shape(db) {
                self.variable(db, variable, shape);
            }
        }
    }
}

/// Most arguments only hand on a variable or a literal, and with no schema that cannot go wrong.
fn needs_check(db: &dyn Db, symbol: &Symbol, shape: &Shape, part: &PartShape) -> bool {
    match (symbol, &part.name) {
        (Symbol::Variable(_), PartName::Value) => false,
        (Symbol::Resource { .. }, PartName::Argument(_)) if shape.schema().is_none() => {
            let Definition::Formula(formula) = &**part.def.definition(db) else { return true };
            let expression = &formula.expression;
            match &expression[expression.root()] {
                Expr::Null | Expr::Bool(_) | Expr::Int(_) | Expr::String(_) => false,
                Expr::Attribute { base, .. } => {
                    !matches!(&expression[*base], Expr::Symbol(root) if root == "var")
                }
                _ => true,
            }
        }
        _ => true,
    }
}
