//! References to resources and data sources, `self` among them.

use tflive_engine::{Error, Halt, Marks, Step, StepKind, Value, closest, code};
use tflive_providers::Field;
use tflive_syntax::ExprId;

use super::expansion::Selection;
use super::reference::{MADE_UP, key_of};
use super::resource::{is_verbatim, marks_of, part_node, written_node};
use super::{Evaluator, Found, Problem};
use crate::address::Key;
use crate::config::{PartName, Symbol};
use crate::db::{Instance, Kind, NodeKey, Shape, Unit};

impl Evaluator<'_> {
    pub(super) fn locate_in_resource(&mut self, unit: Unit, steps: &[Step]) -> Result<Found, Halt> {
        let (shape, symbol) = (self.shape_of(unit)?, unit.slot.symbol(self.db));
        if let Some(problem) = steps.first().and_then(|step| self.misspelt(symbol, shape, step)) {
            return self.fail(problem);
        }
        let found = if self.is_checking() {
            let schema = shape.schema().filter(|_| shape.repetition().is_none());
            Found::whole(schema.map_or_else(Value::dynamic, |schema| Value::unknown(schema.ty.clone())))
        } else {
            match self.select(unit, shape, steps)? {
                Selection::Instance(key, used) => {
                    let knot = shape.knot(self.scope.module);
                    let as_written = knot.is_some() && knot == self.shape.knot(self.scope.module);
                    self.attribute(unit.instance(key), shape, as_written, &steps[used..])?.below(used)
                }
                Selection::Other(found) => found,
            }
        };
        Ok(found.map(|value| value.with_marks(marks_of(symbol))))
    }

    /// A first step that is wrong whatever the values are, so that `try` does not excuse it.
    fn misspelt(&self, symbol: &Symbol, shape: &Shape, step: &Step) -> Option<Problem> {
        let problem =
            |code, summary: String| Problem::error(code, summary, self.spot(self.site, Some(step.at)));
        let name = match &step.kind {
            StepKind::Attribute(name) => name,
            StepKind::Index(Value::Number(_))
                if shape.repetition().is_none() && !shape.outline.broken && step.at != MADE_UP =>
            {
                let summary = format!("`{symbol}` has no `count`, so it takes no index");
                return Some(problem("unexpected-instance-key", summary));
            }
            _ => return None,
        };
        let (argument, key) = match shape.repetition().map(|part| &part.name) {
            Some(PartName::Count) => ("count", "0"),
            Some(PartName::ForEach) => ("for_each", "\"key\""),
            _ => {
                let schema = shape.schema().filter(|schema| schema.field(name).is_none())?;
                let near = closest(name, schema.fields.iter().map(|(name, _)| name.as_str()));
                let problem =
                    problem(code::UNSUPPORTED_ATTRIBUTE, format!("`{symbol}` has no attribute `{name}`"));
                return Some(
                    problem.detail(near.map(|near| format!("Did you mean `{near}`?")).unwrap_or_default()),
                );
            }
        };
        let problem = problem(
            "missing-instance-key",
            format!("`{symbol}` has `{argument}`, so it needs an instance key"),
        );
        Some(problem.detail(format!("Name one instance, as in `{symbol}[{key}].{name}`.")))
    }

    pub(super) fn locate_self(&mut self, at: ExprId, steps: &[Step]) -> Result<Found, Halt> {
        if !matches!(self.symbol, Symbol::Resource { .. }) {
            return Err(Halt::Failed);
        }
        if self.self_is_created && self.is_checking() {
            return Ok(Found::whole(attribute_outline(self.shape)));
        }
        match steps.first().map(|step| (key_of(step), &step.kind)) {
            _ if self.self_is_created => {}
            Some((Some(Key::Name(name)), kind)) if self.shape.argument(&name).is_none() => {
                let (code, summary) =
                    ("unset-self-argument", format!("`{}` does not set `{name}`", self.symbol));
                return Err(match kind {
                    // The static checks report this form.
                    StepKind::Attribute(_) => Halt::Failed,
                    _ => Error { code, summary, detail: String::new(), at }.into(),
                });
            }
            Some((Some(Key::Name(_) | Key::Outline), _)) => {}
            _ => return self.arguments_as_written().map(|arguments| Found::whole(Value::object(arguments))),
        }
        self.attribute(self.instance.clone(), self.shape, !self.self_is_created, steps)
    }

    fn attribute(
        &mut self,
        instance: Instance,
        shape: &Shape,
        as_written: bool,
        steps: &[Step],
    ) -> Result<Found, Halt> {
        let name = match steps.first().and_then(key_of) {
            Some(Key::Name(name)) if shape.schema().is_none() || shape.field(&name).is_some() => name,
            Some(_) => {
                return Ok(Found::outline(attribute_outline(shape)));
            }
            None => return self.find(instance.node(self.db, Kind::Object)),
        };
        let rest = &steps[1..];
        if let Some(part) = shape.argument(&name) {
            if as_written {
                let found =
                    self.narrow(&written_node(&instance, shape, &name, part), part.splits, rest, 0)?;
                let is_secret =
                    shape.field(&name).is_some_and(|field| holds_secret(field, &rest[..found.depth()]));
                let marks = if is_secret { Marks::SENSITIVE } else { Marks::NONE };
                return Ok(found.map(|value| value.with_marks(marks)).below(1));
            }
            let splits = part.splits && is_verbatim(shape, &name, part);
            let found = self.narrow(&part_node(&instance, shape, part), splits, steps, 1)?;
            // With no schema to tell, a null may yet be computed, and a nested block may be no list.
            let is_null = found.depth == 1 && found.value.is_null();
            let is_single_block =
                part.is_blocks && matches!(rest.first().and_then(key_of), Some(Key::Name(_)));
            if shape.schema().is_some() || !is_null && !is_single_block {
                return Ok(found);
            }
        }
        let unwritten = NodeKey { instance, kind: Kind::Unwritten, path: None };
        Ok(self.find(unwritten.member(self.db, &[Key::Name(name)]))?.below(1))
    }
}

fn attribute_outline(shape: &Shape) -> Value {
    match shape.schema() {
        Some(schema) => Value::object(
            schema.fields.iter().map(|(name, field)| (name.clone(), Value::unknown(field.ty()))),
        ),
        None => Value::open([]),
    }
}

/// Whether a schema keeps any of what the steps lead to secret. That holds for the value as written too.
fn holds_secret(field: &Field, steps: &[Step]) -> bool {
    if matches!(field, Field::Attribute(attribute) if attribute.sensitive || attribute.write_only) {
        return true;
    }
    let Some(block) = field.block_schema() else { return false };
    let named = steps.iter().enumerate().find_map(|(position, step)| match key_of(step)? {
        Key::Name(name) => Some((block.field(&name)?, position)),
        _ => None,
    });
    match named {
        Some((inner, position)) => holds_secret(inner, &steps[position + 1..]),
        None => block.fields.iter().any(|(_, inner)| holds_secret(inner, &[])),
    }
}
