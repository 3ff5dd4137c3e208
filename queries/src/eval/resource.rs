//! The attributes of resources and data sources: written, planned, and left to the provider.

use std::collections::BTreeMap;

use tflive_engine::{Error, Halt, Marks, Step, StepKind, Type, Value, closest, code};
use tflive_syntax::{ExprId, Name};

use super::blocks::Reading;
use super::creation::takes_results;
use super::evaluator::all;
use super::expansion::Selection;
use super::reference::{MADE_UP, key_of, shared_if_possible};
use super::{Evaluator, Found, Gap, Problem, Target};
use crate::address::Key;
use crate::config::{Definition, Formula, Mode, PartName, Symbol};
use crate::db::{Db, Def, Instance, Kind, NodeKey, PartShape, Shape, Unit};
use crate::supplied::{BlockSchema, Field};

/// Whether the provider may fill in some of it.
fn may_be_computed(field: &Field) -> bool {
    !matches!(field, Field::Attribute(attribute) if !attribute.computed && attribute.nested.is_none())
}

/// Whether an argument is planned exactly as it is written.
fn is_verbatim(shape: &Shape, name: &Name, part: &PartShape) -> bool {
    let untouched = |field: &Field| match field {
        Field::Attribute(attribute) => {
            attribute.ty == Type::Dynamic
                && !attribute.sensitive
                && !attribute.write_only
                && !may_be_computed(field)
        }
        Field::Blocks(_) => false,
    };
    !part.is_blocks && shape.field(name).is_none_or(untouched)
}

/// The node that gives a part its final value.
pub(crate) fn part_node(db: &dyn Db, instance: &Instance, shape: &Shape, part: &PartShape) -> NodeKey {
    let takes_results = matches!(&part.name, PartName::Argument(name) if shape.field(name).is_some_and(may_be_computed))
        && !db.environment().results.is_empty();
    if takes_results {
        NodeKey { instance: instance.clone(), kind: Kind::Part(part.def), path: None }
    } else {
        shared_if_possible(instance, part, Kind::Part(part.def))
    }
}

pub(super) fn written_node(instance: &Instance, shape: &Shape, name: &Name, part: &PartShape) -> NodeKey {
    let kind = if is_verbatim(shape, name, part) { Kind::Part(part.def) } else { Kind::Written(part.def) };
    shared_if_possible(instance, part, kind)
}

pub(super) fn is_terraform_data(symbol: &Symbol) -> bool {
    matches!(symbol, Symbol::Resource { mode: Mode::Managed, kind, .. } if kind == "terraform_data")
}

/// An attribute that the block does not set. `input` is only for `terraform_data`, whose `output` follows it.
fn unwritten_value(
    symbol: &Symbol,
    field: Option<&Field>,
    name: &str,
    given: &Value,
    input: Option<&Value>,
) -> Value {
    let supplied = given.get(name);
    match (name, input.filter(|input| !input.is_null())) {
        ("id", _) if is_terraform_data(symbol) && supplied.is_none() => {
            Value::unknown(Type::String).not_null()
        }
        ("output", None) if is_terraform_data(symbol) => Value::Null(input.map_or(Type::Dynamic, Value::ty)),
        ("output", Some(input)) if is_terraform_data(symbol) => {
            let is_current =
                given.get("input").is_none_or(|old| old.deeply_unmarked() == input.deeply_unmarked());
            supplied.filter(|_| is_current).cloned().unwrap_or_else(|| Value::unknown(input.ty()))
        }
        _ => match field {
            Some(field) => field.planned(None, supplied),
            None => supplied.cloned().unwrap_or_else(Value::unwritten),
        },
    }
}

fn marks_of(symbol: &Symbol) -> Marks {
    if matches!(symbol, Symbol::Resource { mode: Mode::Ephemeral, .. }) {
        Marks::EPHEMERAL
    } else {
        Marks::NONE
    }
}

fn attribute_outline(shape: &Shape) -> Value {
    match &shape.schema {
        Some(schema) => Value::object(
            schema.fields.iter().map(|(name, field)| (name.clone(), Value::unknown(field.ty()))),
        ),
        None => Value::open([]),
    }
}

impl<'db> Evaluator<'db> {
    pub(super) fn locate_in_resource(&mut self, unit: Unit, steps: &[Step]) -> Result<Found, Halt> {
        let (shape, symbol) = (self.shape_of(unit)?, unit.slot.symbol(self.db));
        if let Some(problem) = steps.first().and_then(|step| self.misspelt(symbol, shape, step)) {
            self.record(Target::Shape(unit));
            return self.fail(problem);
        }
        let found = if self.is_checking() {
            self.record(Target::Shape(unit));
            let schema = shape.schema.as_ref().filter(|_| shape.repetition().is_none());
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
                let schema = shape.schema.as_ref().filter(|schema| schema.field(name).is_none())?;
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

    pub(super) fn arguments_as_written(&mut self) -> Result<Vec<(Name, Value)>, Halt> {
        let (instance, shape) = (self.instance, self.shape);
        all(shape.arguments().map(|(name, part)| {
            Ok((name.clone(), self.read(written_node(instance, shape, name, part).member(self.db, &[]))?))
        }))
    }

    fn attribute(
        &mut self,
        instance: Instance,
        shape: &Shape,
        as_written: bool,
        steps: &[Step],
    ) -> Result<Found, Halt> {
        let name = match steps.first().and_then(key_of) {
            Some(Key::Name(name)) if shape.schema.is_none() || shape.field(&name).is_some() => name,
            Some(_) => {
                self.record(Target::Shape(instance.unit()));
                return Ok(Found::outline(attribute_outline(shape)));
            }
            None => return self.find(instance.node(self.db, Kind::Object)),
        };
        let rest = &steps[1..];
        if let Some(part) = shape.argument(&name) {
            if as_written {
                return Ok(self
                    .narrow(written_node(&instance, shape, &name, part), part.splits, rest)?
                    .below(1));
            }
            let splits = part.splits && is_verbatim(shape, &name, part);
            let found = self.narrow(part_node(self.db, &instance, shape, part), splits, rest)?;
            // With no schema to tell, a null may yet be computed, and a nested block may be no list.
            let is_null = found.depth == 0 && found.value.is_null();
            let is_single_block =
                part.is_blocks && matches!(rest.first().and_then(key_of), Some(Key::Name(_)));
            if shape.schema.is_some() || !is_null && !is_single_block {
                return Ok(found.below(1));
            }
        }
        let unwritten = NodeKey { instance, kind: Kind::Unwritten, path: None };
        Ok(self.find(unwritten.member(self.db, &[Key::Name(name)]))?.below(1))
    }

    pub(super) fn written(&mut self, def: Def) -> Result<Value, Halt> {
        let value = match self.enter(def) {
            Definition::Blocks(blocks) => self.nested_blocks(blocks, Reading::Closed),
            Definition::Formula(formula) => self.formula(formula),
            _ => unreachable!("an argument is a formula or nested blocks"),
        };
        // The argument's own node reports them.
        self.notes.problems.clear();
        value
    }

    pub(super) fn argument(&mut self, name: &Name, definition: &'db Definition) -> Result<Value, Halt> {
        let field = self.shape.field(name);
        let configured = self.field(name, definition, field.map_or(Reading::Open, Reading::Schema))?;
        let Some(field) = field else { return Ok(configured) };
        let takes_results = may_be_computed(field) && !self.db.environment().results.is_empty();
        let given = if takes_results { self.result()? } else { Value::null() };
        let planned = field.planned(Some(&configured), given.get(name));
        if configured.is_wholly_known() && !planned.is_wholly_known() {
            self.left_to_provider(&given);
        }
        if planned.deep_marks().contains(Marks::EPHEMERAL) && marks_of(self.symbol).is_empty() {
            let summary = format!("`{name}` is stored in the state, so it cannot take an ephemeral value");
            return self.fail(self.problem(<_>::default(), "ephemeral-value", summary));
        }
        Ok(planned)
    }

    pub(super) fn configured(
        &mut self,
        name: &Name,
        formula: &Formula,
        field: &Field,
    ) -> Result<Value, Halt> {
        let written = self.formula(formula)?;
        if let Some(stray) = field.unexpected(&written) {
            let summary = format!("`{name}` has no argument `{stray}`");
            return self.fail(self.problem(formula.site, "unknown-argument", summary));
        }
        let (summary, detail) = match (field.convert(&written), field) {
            (Ok(value), Field::Attribute(attribute)) if attribute.required && value.is_null() => {
                (format!("`{name}` is required, so it cannot be null"), String::new())
            }
            (Ok(value), Field::Attribute(attribute))
                if !attribute.required && !attribute.optional && value.is_known() && !value.is_null() =>
            {
                let summary = format!("`{name}` is computed by the provider, so it cannot be set");
                return self.fail(self.problem(formula.site, "computed-argument", summary));
            }
            (Ok(value), _) => return Ok(value),
            (Err(error), _) => {
                (format!("the value does not fit the type of `{name}`"), super::sentence(error))
            }
        };
        self.fail(self.problem(formula.site, "invalid-argument-value", summary).detail(detail))
    }

    fn result(&mut self) -> Result<Value, Halt> {
        match takes_results(self.db, self.symbol, self.shape, self.scope) {
            true => self.read(self.instance.clone().node(self.db, Kind::Given)),
            false => Ok(Value::null()),
        }
    }

    /// What mocks or state give, once all that the instance needs has been read.
    fn result_after_creation(&mut self) -> Result<Value, Halt> {
        if self.shape.outline.broken {
            return Err(Halt::Failed);
        }
        // Outside a cycle of Terraform's graph, nothing that it needs can be waiting for it.
        if self.shape.knot(self.scope.module).is_some() {
            self.read(self.instance.clone().node(self.db, Kind::Exists))?;
        }
        self.result()
    }

    fn left_to_provider(&mut self, given: &Value) {
        self.gap(match self.symbol {
            Symbol::Resource { mode: Mode::Managed, .. } => Gap::AfterApply,
            _ if given.is_known() => Gap::UnreadData,
            _ => Gap::DeferredData,
        });
    }

    fn planned_argument(&mut self, name: &Name) -> Result<Option<Value>, Halt> {
        let Some(part) = self.shape.argument(name) else { return Ok(None) };
        self.read(part_node(self.db, self.instance, self.shape, part).member(self.db, &[])).map(Some)
    }

    pub(super) fn unwritten(&mut self, path: &[Key]) -> Result<Value, Halt> {
        let [Key::Name(name)] = path else { unreachable!("the path of an attribute is its name") };
        let field = self.shape.field(name);
        let given = match field {
            Some(field) if !may_be_computed(field) && !self.shape.outline.broken => Value::null(),
            _ => self.result_after_creation()?,
        };
        let follows_input = name == "output" && is_terraform_data(self.symbol);
        let input = if follows_input { self.planned_argument(&"input".into())? } else { None };
        let value = unwritten_value(self.symbol, field, name, &given, input.as_ref());
        if !value.is_wholly_known() {
            self.left_to_provider(&given);
        }
        Ok(value)
    }

    pub(super) fn resource_object(&mut self) -> Result<Value, Halt> {
        let given = self.result_after_creation()?;
        let written =
            self.shape.arguments().map(|(name, _)| Ok((name.clone(), self.planned_argument(name)?)));
        let written: Vec<_> =
            all(written)?.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        let attributes = attributes(self.symbol, self.shape.schema.as_deref(), written, &given);
        let is_unwritten = |name: &Name| self.shape.argument(name).is_none();
        if self.shape.schema.is_none()
            || attributes.iter().any(|(name, value)| !value.is_wholly_known() && is_unwritten(name))
        {
            self.left_to_provider(&given);
        }
        Ok(if self.shape.schema.is_some() { Value::object(attributes) } else { Value::open(attributes) })
    }
}

/// All attributes of an instance, sorted, from its planned arguments (also sorted) and its given results.
pub(crate) fn attributes(
    symbol: &Symbol,
    schema: Option<&BlockSchema>,
    written: Vec<(Name, Value)>,
    given: &Value,
) -> Vec<(Name, Value)> {
    let argument = |name: &str| {
        written.binary_search_by(|(known, _)| known.as_str().cmp(name)).ok().map(|at| &written[at].1)
    };
    let Some(schema) = schema else {
        if given.entries().is_none() {
            return written;
        }
        let supplied = given.entries().unwrap_or_default().iter();
        let mut merged: BTreeMap<_, _> = written.iter().cloned().collect();
        merged.extend(supplied.filter(|(name, _)| argument(name).is_none_or(Value::is_null)).cloned());
        return merged.into_iter().collect();
    };
    let value = |name: &Name, field| match argument(name) {
        Some(value) => value.clone(),
        None => unwritten_value(symbol, Some(field), name, given, argument("input")),
    };
    schema.fields.iter().map(|(name, field)| (name.clone(), value(name, field))).collect()
}
