//! Input variables: where the value comes from, and its conversion.

use tflive_config::finding::Level;
use tflive_config::{Outline, PartName};
use tflive_engine::{Halt, Marks, Step, Type, Value};
use tflive_syntax::{Code, Name};

use super::member::{convert_member, convertible_instead};
use super::reference::{name_at, shared_if_possible};
use super::{Evaluator, Found, NodeProblem, Spot, UnknownCause};
use crate::db::{Kind, NodeKey};

pub(super) fn declared_type(outline: &Outline) -> Type {
    outline.constraint.as_ref().map_or(Type::Dynamic, |constraint| constraint.ty().clone())
}

pub(super) fn declared_marks(outline: &Outline) -> Marks {
    let mark = |declared, mark| if declared { mark } else { Marks::NONE };
    mark(outline.sensitive, Marks::SENSITIVE) | mark(outline.ephemeral, Marks::EPHEMERAL)
}

impl Evaluator<'_> {
    pub(super) fn declared_marks(&self) -> Marks {
        declared_marks(&self.interface.outline)
    }

    #[inline(never)]
    pub(super) fn locate_variable(&mut self, steps: &[Step]) -> Result<Found, Halt> {
        let name = name_at(steps, 0)?;
        let unit = self.unit_beside(self.db.variable_slot(self.scope.folder, name));
        let outline = &self.interface_of(unit)?.outline;
        // Even when checking, a variable's own validations see a constant that its caller passes.
        let validates_argument = unit == self.instance.unit() && self.scope.caller.is_some();
        if self.is_checking() && !validates_argument {
            let unknown = Value::unknown(declared_type(outline)).with_marks(declared_marks(outline));
            return Ok(Found::whole(unknown).below(1));
        }
        let splits = steps.len() > 1 && self.argument_for(name).is_some_and(|(_, splits)| splits);
        self.narrow(&NodeKey { instance: unit.shared(), kind: Kind::Variable, path: None }, splits, steps, 1)
    }

    /// The caller's argument for a variable, and whether it splits.
    fn argument_for(&mut self, name: &Name) -> Option<(NodeKey, bool)> {
        let call = self.scope.caller.as_ref()?;
        let part = self.interface_of(call.unit()).ok()?.argument(name)?;
        Some((shared_if_possible(call, part, Kind::Part(part.def)), part.splits))
    }

    /// Where the value of this variable was given.
    pub(super) fn assignment_spot(&mut self) -> Spot {
        let name = self.symbol.name();
        match (&self.scope.caller, self.argument_for(name)) {
            (Some(call), Some(_)) => Spot::part(call.slot, PartName::Argument(name.clone())),
            (Some(_), None) => Spot::Header(self.instance.slot),
            (None, _) => Spot::Assignment(self.instance.slot),
        }
    }

    pub(super) fn variable(&mut self) -> Result<Value, Halt> {
        let outline = &*self.interface.outline;
        let value = match (self.given_value()?, &outline.default) {
            _ if outline.broken => return Err(Halt::Failed),
            (Some(given), _) => self.converted(given)?,
            (None, Some(default)) => default.clone(),
            // The static checks report the missing argument.
            (None, None) if self.scope.caller.is_some() => return Err(Halt::Failed),
            (None, None) => {
                self.unknown_cause(UnknownCause::UnsetVariable);
                let summary = format!("`{}` has no value", self.symbol);
                let problem =
                    NodeProblem::new(Code::UnsetVariable, Spot::Header(self.instance.slot), summary);
                let detail = "Set it with --var or in a .tfvars file, or give it a default.";
                self.report(problem.detail(detail).level(Level::Extension));
                self.named(Value::unknown(declared_type(outline)), || self.symbol.to_string())
            }
        };
        Ok(value.with_marks(self.declared_marks()))
    }

    fn given_value(&mut self) -> Result<Option<Value>, Halt> {
        let Some(call) = &self.scope.caller else {
            return self.instance.slot.assigned(self.db).clone().transpose().map_err(|()| Halt::Failed);
        };
        match self.argument_for(self.symbol.name()) {
            Some((argument, _)) => self.read(argument.member(self.db, &[])).map(Some),
            None => {
                let may_be_lost = self.interface_of(call.unit()).ok().is_none_or(|it| it.outline.broken);
                if may_be_lost { Err(Halt::Failed) } else { Ok(None) }
            }
        }
    }

    fn converted(&mut self, given: Value) -> Result<Value, Halt> {
        let (symbol, outline) = (self.symbol, &*self.interface.outline);
        // Marked first, so that an error names none of a secret's keys.
        let given = given.with_marks(self.declared_marks());
        let (memo, mut work) = (&self.db.tables().memo, 0);
        let converted =
            outline.constraint.as_ref().map(|constraint| constraint.apply_sharing(&given, memo, &mut work));
        self.charge(work);
        let refusal = if given.deep_marks().contains(Marks::EPHEMERAL) && !outline.ephemeral {
            (Code::EphemeralValue, format!("`{symbol}` is not ephemeral, but its value is"), String::new())
        } else if given.is_null() && outline.not_nullable {
            match &outline.default {
                Some(default) => return Ok(default.clone()),
                None => (Code::InvalidVariableValue, format!("`{symbol}` must not be null"), String::new()),
            }
        } else {
            match converted.unwrap_or(Ok(given)) {
                Ok(value) => return Ok(value),
                Err(error) => {
                    let summary = format!("the value does not fit the type of `{symbol}`");
                    (Code::InvalidVariableValue, summary, super::sentence(error))
                }
            }
        };
        let (code, summary, detail) = refusal;
        let spot = self.assignment_spot();
        self.fail(NodeProblem::new(code, spot, summary).detail(detail))
    }

    pub(super) fn variable_member(&mut self, node: &NodeKey) -> Result<Found, Halt> {
        let (outline, path) = (&*self.interface.outline, node.path());

        let argument = self.argument_for(self.symbol.name()).filter(|(_, splits)| *splits && !outline.broken);
        let Some((argument, _)) = argument else { return self.find(node.member(self.db, &[])) };
        if let Some(wider) = convertible_instead(outline.constraint.as_ref(), path) {
            return self.find(node.member(self.db, &wider));
        }
        let found = self.find(argument.member(self.db, path))?;
        if found.depth == 0 && !found.is_outline {
            return self.find(node.member(self.db, &[]));
        }
        let found = convert_member(outline.constraint.as_ref(), path, found, &self.db.tables().memo)?;
        Ok(found.map(|value| value.with_marks(self.declared_marks())))
    }
}
