//! The attributes of resources and data sources: written, planned, and left to the provider.

use std::collections::BTreeMap;

use tflive_engine::{Halt, Marks, Type, Value};
use tflive_providers::{self as providers, Field, ResourceType, UnknownTypes};
use tflive_syntax::{Code, Name};

use super::blocks::Reading;
use super::creation::takes_results;
use super::evaluator::all;
use super::reference::shared_if_possible;
use super::{Evaluator, UnknownCause};
use crate::db::{Def, Instance, Interface, Kind, NodeKey, PartInterface};
use tflive_config::address::Key;
use tflive_config::{Definition, Formula, Mode, PartName, Symbol};

/// Whether the provider may fill in some of it.
fn may_be_computed(field: &Field) -> bool {
    !matches!(field, Field::Attribute(attribute) if !attribute.computed && attribute.nested.is_none())
}

/// Whether an argument is planned exactly as it is written.
pub(super) fn is_verbatim(interface: &Interface, name: &Name, part: &PartInterface) -> bool {
    let untouched = |field: &Field| match field {
        Field::Attribute(attribute) => {
            attribute.ty == Type::Dynamic
                && !attribute.sensitive
                && !attribute.write_only
                && !may_be_computed(field)
        }
        Field::Blocks(_) => false,
    };
    !part.is_blocks && interface.field(name).is_none_or(untouched)
}

/// The node that gives a part its final value.
pub(crate) fn part_node(instance: &Instance, interface: &Interface, part: &PartInterface) -> NodeKey {
    let takes_results = matches!(&part.name, PartName::Argument(name) if interface.field(name).is_some_and(may_be_computed))
        && interface.is_supplied;
    if takes_results {
        NodeKey { instance: instance.clone(), kind: Kind::Part(part.def), path: None }
    } else {
        shared_if_possible(instance, part, Kind::Part(part.def))
    }
}

pub(super) fn written_node(
    instance: &Instance,
    interface: &Interface,
    name: &Name,
    part: &PartInterface,
) -> NodeKey {
    let kind =
        if is_verbatim(interface, name, part) { Kind::Part(part.def) } else { Kind::Written(part.def) };
    shared_if_possible(instance, part, kind)
}

pub(super) fn marks_of(symbol: &Symbol) -> Marks {
    if matches!(symbol, Symbol::Resource { mode: Mode::Ephemeral, .. }) {
        Marks::EPHEMERAL
    } else {
        Marks::NONE
    }
}

impl<'db> Evaluator<'db> {
    pub(super) fn arguments_as_written(&mut self) -> Result<Vec<(Name, Value)>, Halt> {
        let (instance, interface) = (self.instance, self.interface);
        all(interface.arguments().map(|(name, part)| {
            Ok((name.clone(), self.read(written_node(instance, interface, name, part).member(self.db, &[]))?))
        }))
    }

    pub(super) fn written(&mut self, def: Def) -> Result<Value, Halt> {
        let value = match self.enter(def) {
            Definition::Blocks(blocks) => self.nested_blocks(blocks, Reading::Closed),
            Definition::Formula(formula) => self.formula(formula),
            _ => unreachable!("an argument is a formula or nested blocks"),
        };
        // The argument's own node reports them.
        self.notes.problems.clear();
        self.notes.reached.clear();
        value
    }

    pub(super) fn argument(&mut self, name: &Name, definition: &'db Definition) -> Result<Value, Halt> {
        let field = self.interface.field(name);
        let configured = self.field(name, definition, field.map_or(Reading::Open, Reading::Schema))?;
        let Some(field) = field else { return Ok(configured) };
        let takes_results = may_be_computed(field) && self.interface.is_supplied;
        let given = if takes_results { self.result()? } else { Value::null() };
        let planned = field.planned(Some(&configured), given.get(name));
        if configured.is_wholly_known() && !planned.is_wholly_known() {
            self.left_to_provider(&given);
        }
        if planned.deep_marks().contains(Marks::EPHEMERAL) && marks_of(self.symbol).is_empty() {
            let summary = format!("`{name}` is stored in the state, so it cannot take an ephemeral value");
            return self.fail(self.problem(<_>::default(), Code::EphemeralValue, summary));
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
            return self.fail(self.problem(formula.site, Code::UnknownArgument, summary));
        }
        let (summary, detail) = match (field.convert(&written), field) {
            (Ok(value), Field::Attribute(attribute)) if attribute.required && value.is_null() => {
                (format!("`{name}` is required, so it cannot be null"), String::new())
            }
            (Ok(value), Field::Attribute(attribute))
                if !attribute.required && !attribute.optional && value.is_known() && !value.is_null() =>
            {
                let summary = format!("`{name}` is computed by the provider, so it cannot be set");
                return self.fail(self.problem(formula.site, Code::ComputedArgument, summary));
            }
            (Ok(value), _) => return Ok(value),
            (Err(error), _) => {
                (format!("the value does not fit the type of `{name}`"), super::sentence(error))
            }
        };
        self.fail(self.problem(formula.site, Code::InvalidArgumentValue, summary).detail(detail))
    }

    fn result(&mut self) -> Result<Value, Halt> {
        match takes_results(self.db, self.symbol, self.interface, self.scope) {
            true => self.read(self.instance.node(self.db, Kind::Given)),
            false => Ok(Value::null()),
        }
    }

    /// What mocks or state give, once all that the instance needs has been read.
    fn result_after_creation(&mut self) -> Result<Value, Halt> {
        if self.interface.outline.broken {
            return Err(Halt::Failed);
        }
        // Outside a cycle of Terraform's graph, nothing that it needs can be waiting for it.
        if self.interface.graph_cycle(self.scope.module).is_some() {
            self.read(self.instance.node(self.db, Kind::Exists))?;
        }
        self.result()
    }

    fn left_to_provider(&mut self, given: &Value) {
        self.unknown_cause(match self.symbol {
            Symbol::Resource { mode: Mode::Managed, .. } => UnknownCause::AfterApply,
            _ if given.is_known() => UnknownCause::UnreadData,
            _ => UnknownCause::DeferredData,
        });
    }

    fn planned_argument(&mut self, name: &Name) -> Result<Option<Value>, Halt> {
        let Some(part) = self.interface.argument(name) else { return Ok(None) };
        self.read(part_node(self.instance, self.interface, part).member(self.db, &[])).map(Some)
    }

    pub(super) fn unwritten(&mut self, path: &[Key]) -> Result<Value, Halt> {
        let [Key::Name(name)] = path else { unreachable!("the path of an attribute is its name") };
        let field = self.interface.field(name);
        let given = match field {
            Some(field) if !may_be_computed(field) && !self.interface.outline.broken => Value::null(),
            _ => self.result_after_creation()?,
        };
        let value = match self.interface.resource_type.as_ref().zip(field) {
            Some((resource_type, field)) => {
                let names = resource_type.follows(name);
                let values = all(names.iter().map(|name| self.planned_argument(&Name::new(name))))?;
                let argument = |name: &str| values[names.iter().position(|own| *own == name)?].as_ref();
                let instance =
                    providers::Instance { argument: &argument, given: &given, types: UnknownTypes::Exact };
                resource_type.unset(name, field, &instance)
            }
            None => given.get(name).cloned().unwrap_or_else(Value::unwritten),
        };
        if !value.is_wholly_known() {
            self.left_to_provider(&given);
        }
        Ok(value)
    }

    pub(super) fn resource_object(&mut self) -> Result<Value, Halt> {
        let given = self.result_after_creation()?;
        let written =
            all(self.interface.arguments().map(|(name, _)| Ok((name, self.planned_argument(name)?))))?;
        let written = written.iter().filter_map(|(name, value)| Some((*name, value.as_ref()?)));
        let (resource_type, mut attributes) = (self.interface.resource_type.as_deref(), Vec::new());
        visit_attributes(resource_type, written, &given, UnknownTypes::Exact, |name, value| {
            attributes.push((name.clone(), value.clone()));
        });
        let is_unwritten = |name: &Name| self.interface.argument(name).is_none();
        if resource_type.is_none()
            || attributes.iter().any(|(name, value)| !value.is_wholly_known() && is_unwritten(name))
        {
            self.left_to_provider(&given);
        }
        Ok(if resource_type.is_some() { Value::object(attributes) } else { Value::open(attributes) })
    }
}

/// Visits all attributes of an instance in order, given its planned arguments (also sorted) and its results.
pub(crate) fn visit_attributes<'a>(
    resource_type: Option<&dyn ResourceType>,
    written: impl Iterator<Item = (&'a Name, &'a Value)> + Clone,
    given: &'a Value,
    types: UnknownTypes,
    mut visit: impl FnMut(&Name, &Value),
) {
    let Some(resource_type) = resource_type else {
        let Some(supplied) = given.entries() else {
            return written.for_each(|(name, value)| visit(name, value));
        };
        let mut merged: BTreeMap<_, _> = written.collect();
        for (name, value) in supplied {
            if merged.get(name).is_none_or(|own| own.is_null()) {
                merged.insert(name, value);
            }
        }
        return merged.into_iter().for_each(|(name, value)| visit(name, value));
    };
    let argument = |wanted: &str| written.clone().find(|(name, _)| *name == wanted).map(|(_, value)| value);
    let instance = providers::Instance { argument: &argument, given, types };
    let mut written = written.clone().peekable();
    for (name, field) in &resource_type.schema().fields {
        while written.next_if(|(known, _)| *known != name && *known < name).is_some() {}
        match written.next_if(|(known, _)| *known == name) {
            Some((_, value)) => visit(name, value),
            None => visit(name, &resource_type.unset(name, field, &instance)),
        }
    }
}
