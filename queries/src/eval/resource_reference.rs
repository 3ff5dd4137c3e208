//! References to resources and data sources, `self` among them.

use tflive_config::address::Key;
use tflive_config::{PartName, Symbol};
use tflive_engine::{Error, Halt, Marks, Step, StepKind, Type, Value, closest, find, traverse};
use tflive_providers::{Field, Fit};
use tflive_syntax::{Code, ExprId};

use super::expansion::Selection;
use super::reference::{MADE_UP, key_of};
use super::resource::{is_verbatim, marks_of, part_node, written_node};
use super::{Evaluator, Found, NodeProblem, UnknownCause};
use crate::db::{Instance, Interface, Kind, NodeKey, Unit};

impl Evaluator<'_> {
    pub(super) fn locate_in_resource(&mut self, unit: Unit, steps: &[Step]) -> Result<Found, Halt> {
        let (interface, symbol) = (self.interface_of(unit)?, unit.slot.symbol(self.db));
        if let Some(problem) = steps.first().and_then(|step| self.misspelt(symbol, interface, step)) {
            return self.fail(problem);
        }
        let found = if self.is_checking() {
            let schema = interface.exact_schema().filter(|_| interface.repetition().is_none());
            Found::whole(schema.map_or_else(Value::dynamic, |schema| Value::unknown(schema.ty.clone())))
        } else {
            match self.select(unit, interface, steps)? {
                Selection::Instance(key, used) => {
                    let graph_cycle = interface.graph_cycle(self.scope.module);
                    let as_written =
                        graph_cycle.is_some() && graph_cycle == self.interface.graph_cycle(self.scope.module);
                    self.attribute(unit.instance(key), interface, as_written, &steps[used..])?.below(used)
                }
                Selection::Other(found) => found,
            }
        };
        Ok(found.map(|value| value.with_marks(marks_of(symbol))))
    }

    /// A first step that is wrong whatever the values are, so that `try` does not excuse it.
    fn misspelt(&self, symbol: &Symbol, interface: &Interface, step: &Step) -> Option<NodeProblem> {
        let problem =
            |code, summary: String| NodeProblem::new(code, self.spot(self.site, Some(step.at)), summary);
        let name = match &step.kind {
            StepKind::Attribute(name) => name,
            StepKind::Index(Value::Number(_))
                if interface.repetition().is_none() && !interface.outline.broken && step.at != MADE_UP =>
            {
                let summary = format!("`{symbol}` has no `count`, so it takes no index");
                return Some(problem(Code::UnexpectedInstanceKey, summary));
            }
            _ => return None,
        };
        let (argument, key) = match interface.repetition().map(|part| &part.name) {
            Some(PartName::Count) => ("count", "0"),
            Some(PartName::ForEach) => ("for_each", "\"key\""),
            _ => {
                let schema = interface.exact_schema().filter(|schema| schema.field(name).is_none())?;
                let near = closest(name, schema.fields.iter().map(|(name, _)| name.as_str()));
                let problem =
                    problem(Code::UnsupportedAttribute, format!("`{symbol}` has no attribute `{name}`"));
                return Some(
                    problem.detail(near.map(|near| format!("Did you mean `{near}`?")).unwrap_or_default()),
                );
            }
        };
        let problem = problem(
            Code::MissingInstanceKey,
            format!("`{symbol}` has `{argument}`, so it needs an instance key"),
        );
        Some(problem.detail(format!("Name one instance, as in `{symbol}[{key}].{name}`.")))
    }

    pub(super) fn locate_self(&mut self, at: ExprId, steps: &[Step]) -> Result<Found, Halt> {
        if !matches!(self.symbol, Symbol::Resource { .. }) {
            return Err(Halt::Failed);
        }
        if self.self_is_created && self.is_checking() {
            return Ok(Found::whole(attribute_outline(self.interface)));
        }
        match steps.first().map(|step| (key_of(step), &step.kind)) {
            _ if self.self_is_created => {}
            Some((Some(Key::Name(name)), kind)) if self.interface.argument(&name).is_none() => {
                let (code, summary) =
                    (Code::UnsetSelfArgument, format!("`{}` does not set `{name}`", self.symbol));
                return Err(match kind {
                    // The static checks report this form.
                    StepKind::Attribute(_) => Halt::Failed,
                    _ => Error::new(code, at, summary).into(),
                });
            }
            Some((Some(Key::Name(_) | Key::Outline), _)) => {}
            _ => return self.arguments_as_written().map(|arguments| Found::whole(Value::object(arguments))),
        }
        self.attribute(self.instance.clone(), self.interface, !self.self_is_created, steps)
    }

    fn attribute(
        &mut self,
        instance: Instance,
        interface: &Interface,
        as_written: bool,
        steps: &[Step],
    ) -> Result<Found, Halt> {
        let found = self.locate_attribute(instance.clone(), interface, as_written, steps)?;
        Ok(self.found_in(&instance, steps, found))
    }

    fn locate_attribute(
        &mut self,
        instance: Instance,
        interface: &Interface,
        as_written: bool,
        steps: &[Step],
    ) -> Result<Found, Halt> {
        let name = match steps.first().and_then(key_of) {
            Some(Key::Name(name))
                if interface.exact_schema().is_none() || interface.field(&name).is_some() =>
            {
                name
            }
            Some(_) => {
                return Ok(Found::outline(attribute_outline(interface)));
            }
            None => return self.find(instance.node(self.db, Kind::Object)),
        };
        let rest = &steps[1..];
        if let Some(part) = interface.argument(&name) {
            if as_written {
                let found =
                    self.narrow(&written_node(&instance, interface, &name, part), part.splits, rest, 0)?;
                let marks = interface
                    .field(&name)
                    .map_or(Marks::NONE, |field| secrecy(field, &rest[..found.depth()]));
                return Ok(found.map(|value| value.with_marks(marks)).below(1));
            }
            let splits = part.splits && is_verbatim(interface, &name, part);
            let found = self.narrow(&part_node(&instance, interface, part), splits, steps, 1)?;
            // With no schema to tell, a null may yet be computed, and a nested block may be no list.
            let is_null = found.depth == 1 && found.value.is_null();
            let is_single_block =
                part.is_blocks && matches!(rest.first().and_then(key_of), Some(Key::Name(_)));
            match interface.field(&name) {
                Some(field) => return Ok(self.in_any_version(found, interface, field, steps)),
                None if !is_null && !is_single_block => return Ok(self.whatever_its_type(found, steps)),
                None => {}
            }
        }
        let unwritten = NodeKey { instance, kind: Kind::Unwritten, path: None };
        let found = self.find(unwritten.member(self.db, &[Key::Name(name.clone())]))?.below(1);
        Ok(match interface.field(&name) {
            Some(field) => self.in_any_version(found, interface, field, steps),
            None => found,
        })
    }

    /// Steps that a built-in schema rules out give an unknown, where another version may allow them.
    fn in_any_version(
        &mut self,
        found: Found,
        interface: &Interface,
        field: &Field,
        steps: &[Step],
    ) -> Found {
        let rest = &steps[found.depth()..];
        let may_differ = match interface.schema().map(|schema| schema.fit) {
            Some(Fit::SameMajor) => names_new_attribute(&field.ty(), &steps[1..]),
            Some(Fit::OtherMajor) => !rest.is_empty(),
            _ => false,
        };
        if !may_differ || found.is_outline || traverse(&found.value, rest).is_ok() {
            return found;
        }
        self.unknown_cause(UnknownCause::OnlyProviderKnows);
        found.map(|value| Value::unwritten().following(&value).with_marks(value.marks()))
    }
}

/// Whether the steps name an attribute that an object within the type lacks.
fn names_new_attribute(ty: &Type, steps: &[Step]) -> bool {
    let Some((step, rest)) = steps.split_first() else { return false };
    match (ty, ty.element(), &step.kind) {
        (_, element, StepKind::Splat(each)) => names_new_attribute(element.unwrap_or(ty), each),
        (Type::Object(attributes), ..) => match key_of(step) {
            Some(Key::Name(name)) => {
                find(attributes, &name).is_none_or(|inner| names_new_attribute(inner, rest))
            }
            _ => false,
        },
        (_, element, _) => element.is_some_and(|element| names_new_attribute(element, rest)),
    }
}

fn attribute_outline(interface: &Interface) -> Value {
    match interface.exact_schema() {
        Some(schema) => Value::object(
            schema.fields.iter().map(|(name, field)| (name.clone(), Value::unknown(field.ty()))),
        ),
        _ => Value::open([]),
    }
}

/// The mark for a value as it is written, if a schema keeps any of what the steps lead to secret.
pub(super) fn secrecy(field: &Field, steps: &[Step]) -> Marks {
    if holds_secret(field, steps) { Marks::SENSITIVE } else { Marks::NONE }
}

fn holds_secret(field: &Field, steps: &[Step]) -> bool {
    if matches!(field, Field::Attribute(attribute) if attribute.sensitive || attribute.write_only) {
        return true;
    }
    let Some(block) = field.nested().map(|nested| &nested.block) else { return false };
    let named = steps.iter().enumerate().find_map(|(position, step)| match key_of(step)? {
        Key::Name(name) => Some((block.field(&name)?, position)),
        _ => None,
    });
    match named {
        Some((inner, position)) => holds_secret(inner, &steps[position + 1..]),
        None => block.fields.iter().any(|(_, inner)| holds_secret(inner, &[])),
    }
}
