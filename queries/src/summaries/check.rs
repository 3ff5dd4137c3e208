//! What the check phase asks of a unit.

use tflive_config::address::InstanceKey;
use tflive_config::{Definition, PartName, Symbol};
use tflive_syntax::Expr;

use super::Dependency;
use super::collector::DependencyCollector;
use crate::db::{Db, Instance, Interface, Kind, PartInterface, Unit};
use crate::eval::{child_scope, shared_if_possible};

impl DependencyCollector {
    /// Evaluates a declaration as Terraform validates it. `unit` is in the check phase.
    pub(super) fn check(
        &mut self,
        db: &dyn Db,
        unit: Unit,
        interface: &Interface,
        is_wanted: impl Fn(&PartName) -> bool,
    ) {
        let is_keyed = interface.repetition().is_some_and(|part| part.name != PartName::Enabled);
        let instance = unit.instance(if is_keyed { InstanceKey::Placeholder } else { InstanceKey::None });
        let symbol = unit.slot.symbol(db);
        for part in interface.parts.iter().filter(|part| is_wanted(&part.name)) {
            if needs_check(db, symbol, interface, part) {
                self.ask(db, shared_if_possible(&instance, part, Kind::Part(part.def)).member(db, &[]));
            }
        }
        self.check_arguments(db, instance, interface);
    }

    /// A module call's constant arguments are held to the child's types and validations.
    fn check_arguments(&mut self, db: &dyn Db, call: Instance, interface: &Interface) {
        let Some(child) = child_scope(db, call, interface) else { return };
        for (name, _) in interface.arguments() {
            let variable = child.unit(db, &Symbol::Variable(name.clone()));
            self.depend_on(Dependency::Text(variable.slot));
            if let Some(interface) = variable.slot.interface(db) {
                self.variable(db, variable, interface);
            }
        }
    }
}

/// Most arguments only hand on a variable or a literal, and only an exact schema could find fault with that.
fn needs_check(db: &dyn Db, symbol: &Symbol, interface: &Interface, part: &PartInterface) -> bool {
    match (symbol, &part.name) {
        (Symbol::Variable(_), PartName::Value) => false,
        (Symbol::Resource { .. }, PartName::Argument(_)) if interface.exact_schema().is_none() => {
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
