//! The attributes of resources and data sources: written, planned, and left to the provider.

use std::collections::BTreeMap;

use tflive_config::address::Key;
use tflive_config::{Definition, Formula, Mode, PartName, SiteId, Symbol};
use tflive_engine::{Halt, Marks, Type, Value, find};
use tflive_providers::{self as providers, Field, Fit, ResourceType, UnknownTypes};
use tflive_syntax::{Code, Level, Name};

use super::blocks::Reading;
use super::creation::takes_results;
use super::evaluator::all;
use super::reference::shared_if_possible;
use super::resource_reference::secrecy;
use super::{Evaluator, UnknownCause};
use crate::db::{Def, Instance, Interface, Kind, NodeKey, PartInterface};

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
    !part.is_blocks && !interface.keeps_recorded(name) && interface.field(name).is_none_or(untouched)
}

/// Whether mocks, state or a local read may fill in some of an argument.
fn is_completed(interface: &Interface, field: &Field) -> bool {
    may_be_computed(field) && (interface.reads_locally() || interface.is_supplied)
}

/// The node that gives a part its final value.
pub(crate) fn part_node(instance: &Instance, interface: &Interface, part: &PartInterface) -> NodeKey {
    // What the provider adds may differ between instances, even where the text does not.
    let is_own = |name: &Name| {
        let follows = |is_set| interface.resource_type()?.dependencies(name, is_set)?.arguments.first();
        interface.field(name).is_some_and(|field| is_completed(interface, field))
            || interface.keeps_recorded(name)
            || follows(true).or(follows(false)).is_some()
    };
    if !part.varies && matches!(&part.name, PartName::Argument(name) if is_own(name)) {
        NodeKey { instance: instance.clone(), kind: Kind::Part(part.def), path: None }
    } else {
        shared_if_possible(instance, part, Kind::Part(part.def))
    }
}

pub(crate) fn written_node(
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
        let resource_type =
            if self.is_checking() { self.interface.exact_type() } else { self.interface.resource_type() };
        let Some((resource_type, field)) =
            resource_type.and_then(|known| Some((known, known.schema().field(name)?)))
        else {
            let written = self.field(name, definition, Reading::Open)?;
            return self.unless_ignored(name, written);
        };
        let configured = self.field(name, definition, Reading::Schema(field, resource_type.schema().fit))?;
        let given = if is_completed(self.interface, field) { self.result()? } else { Value::null() };
        let planned = self.plan(resource_type, name, field, Some(&configured), &given)?;
        if configured.is_wholly_known() && !planned.is_wholly_known() {
            self.left_to_provider(&given, Some((name, field)), configured.is_null());
        }
        if planned.deep_marks().contains(Marks::EPHEMERAL) && marks_of(self.symbol).is_empty() {
            let summary = format!("`{name}` is stored in the state, so it cannot take an ephemeral value");
            return self.fail(self.problem(<_>::default(), Code::EphemeralValue, summary));
        }
        // Nothing marks the secret arguments of blocks that are not made yet.
        let has_secret = !planned.is_known() && !secrecy(field, &[]).is_empty();
        self.unless_ignored(name, if has_secret { planned.with_hidden_terms() } else { planned })
    }

    pub(super) fn configured(
        &mut self,
        name: &Name,
        formula: &Formula,
        field: &Field,
        fit: Fit,
    ) -> Result<Value, Halt> {
        let written = self.formula(formula)?;
        let converted = field.convert(&written);
        if let Ok(value) = &converted {
            self.unless_rejected(name, value, formula.site)?;
        }
        // Within a major version a provider adds arguments, but keeps the type of a number or a bool.
        let is_misspelt = fit == Fit::SameMajor
            && converted.is_err()
            && written.as_str().is_some()
            && field.ty().is_primitive();
        if fit != Fit::Exact && !is_misspelt {
            let unconverted = || written.clone().with_marks(secrecy(field, &[]));
            return Ok(converted
                .ok()
                .filter(|_| field.unexpected(&written).is_none())
                .unwrap_or_else(unconverted));
        }
        if let Some(stray) = field.unexpected(&written) {
            let summary = format!("`{name}` has no argument `{stray}`");
            return self.fail(self.problem(formula.site, Code::UnknownArgument, summary));
        }
        let (summary, detail) = match (converted, field) {
            (Ok(value), Field::Attribute(attribute)) if attribute.required && value.is_null() => {
                (format!("`{name}` is required, so it cannot be null"), String::new())
            }
            (Ok(value), Field::Attribute(attribute))
                if !attribute.required && !attribute.optional && value.is_known() && !value.is_null() =>
            {
                let summary = format!("`{name}` is computed by the provider, so it cannot be set");
                return self.fail(self.problem(formula.site, Code::ComputedArgument, summary));
            }
            (Ok(value), Field::Attribute(attribute))
                if attribute.deprecated && value.is_known() && !value.is_null() =>
            {
                let problem = self.problem(
                    formula.site,
                    Code::DeprecatedArgument,
                    format!("the provider has deprecated `{name}`"),
                );
                self.report(problem.level(Level::Warning));
                return Ok(value);
            }
            (Ok(value), _) => return Ok(value),
            (Err(error), _) => {
                (format!("the value does not fit the type of `{name}`"), super::sentence(error))
            }
        };
        self.fail(self.problem(formula.site, Code::InvalidArgumentValue, summary).detail(detail))
    }

    /// Fails if the provider's own validation is known to reject a converted value.
    pub(super) fn unless_rejected(&mut self, name: &Name, value: &Value, site: SiteId) -> Result<(), Halt> {
        match self.interface.resource_type().and_then(|resource_type| resource_type.objection(name, value)) {
            Some(objection) => {
                self.fail(self.problem(site, Code::InvalidArgumentValue, format!("`{name}` {objection}")))
            }
            None => Ok(()),
        }
    }

    fn result(&mut self) -> Result<Value, Halt> {
        match takes_results(self.symbol, self.interface, self.scope) {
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

    /// Notes why an attribute, or with none the whole instance, is unknown.
    fn left_to_provider(&mut self, given: &Value, attribute: Option<(&Name, &Field)>, is_unset: bool) {
        // Only for a computed attribute that follows nothing is it certain that Terraform does not know it either.
        let is_doubtful =
            self.interface.resource_type().zip(attribute).is_some_and(|(of_type, (name, field))| {
                let is_computed = matches!(field, Field::Attribute(attribute) if attribute.computed);
                let follows_settings =
                    of_type.dependencies(name, false).is_some_and(|follows| follows.settings);
                of_type.has_defaults() && (!is_unset || !is_computed || follows_settings)
            });
        self.unknown_cause(match self.symbol {
            Symbol::Resource { mode: Mode::Managed, .. } if is_doubtful => UnknownCause::OnlyProviderKnows,
            Symbol::Resource { mode: Mode::Managed, .. } => UnknownCause::AfterApply,
            _ if !given.is_known() => UnknownCause::DeferredData,
            _ if attribute.is_some() && !is_unset && is_doubtful => UnknownCause::OnlyProviderKnows,
            _ => UnknownCause::UnreadData,
        });
    }

    /// Asks the provider for one attribute, after reading what that depends on.
    fn plan(
        &mut self,
        resource_type: &dyn ResourceType,
        name: &str,
        field: &Field,
        configured: Option<&Value>,
        given: &Value,
    ) -> Result<Value, Halt> {
        let is_absent = |value: &Value| {
            value.is_null() || matches!(field, Field::Blocks(_)) && value.items() == Some(&[])
        };
        let dependencies = resource_type.dependencies(name, !configured.is_none_or(is_absent));
        let arguments = self.followed(dependencies.map_or(&[], |found| &found.arguments))?;
        let settings = if dependencies.is_some_and(|found| found.settings) {
            self.provider_settings()?
        } else {
            Value::dynamic()
        };
        let argument = |name: &str| find(&arguments, name).cloned();
        let instance = providers::Instance {
            argument: &argument,
            settings: &settings,
            given,
            types: UnknownTypes::Exact,
        };
        Ok(resource_type.plan(name, field, configured, &instance))
    }

    /// Those of the named arguments that the block sets, as written. One that has failed is unknown here.
    fn followed(&mut self, names: &[Name]) -> Result<Vec<(Name, Value)>, Halt> {
        let (instance, interface, mut found) = (self.instance, self.interface, Vec::new());
        for (name, part) in names.iter().filter_map(|name| Some((name, interface.argument(name)?))) {
            match self.read(written_node(instance, interface, name, part).member(self.db, &[])) {
                Err(Halt::Failed) if interface.resource_type().is_some_and(|it| it.has_defaults()) => {
                    found.push((name.clone(), Value::dynamic()));
                }
                value => found.push((name.clone(), value?)),
            }
        }
        Ok(found)
    }

    fn planned_argument(&mut self, name: &Name) -> Result<Option<Value>, Halt> {
        let Some(part) = self.interface.argument(name) else { return Ok(None) };
        self.read(part_node(self.instance, self.interface, part).member(self.db, &[])).map(Some)
    }

    pub(super) fn unwritten(&mut self, path: &[Key]) -> Result<Value, Halt> {
        let [Key::Name(name)] = path else { unreachable!("the path of an attribute is its name") };
        if let Some(kept) = self.kept().and_then(|kept| kept.arguments.get(name)) {
            return Ok(kept.clone());
        }
        let field = self.interface.field(name);
        let given = match field {
            Some(field) if !may_be_computed(field) && !self.interface.outline.broken => Value::null(),
            _ => self.result_after_creation()?,
        };
        let value = match self.interface.resource_type().zip(field) {
            Some((resource_type, field)) => self.plan(resource_type, name, field, None, &given)?,
            None => given.get(name).cloned().unwrap_or_else(Value::unwritten),
        };
        if !value.is_wholly_known() {
            self.left_to_provider(&given, field.map(|field| (name, field)), true);
        }
        self.own_result(name, value)
    }

    pub(super) fn resource_object(&mut self) -> Result<Value, Halt> {
        let (interface, given) = (self.interface, self.result_after_creation()?);
        let written = all(interface.arguments().map(|(name, _)| {
            let value = self.planned_argument(name)?.ok_or(Halt::Failed)?;
            Ok((name, if interface.field(name).is_some() { value } else { self.certain_part(&value) }))
        }))?;
        let surroundings = match Surroundings::are_needed(interface) {
            true => Some(Surroundings {
                arguments: self.followed(&followed_by_unset(interface))?,
                settings: self.provider_settings()?,
            }),
            false => None,
        };
        let (resource_type, mut attributes) = (interface.resource_type(), Vec::new());
        let written = written.iter().map(|(name, value)| (*name, value));
        visit_attributes(
            resource_type,
            written,
            &given,
            surroundings.as_ref(),
            UnknownTypes::Exact,
            |name, value| {
                attributes.push((name.clone(), value.clone()));
            },
        );
        let is_unwritten = |name: &Name| interface.argument(name).is_none();
        if resource_type.is_none()
            || attributes.iter().any(|(name, value)| !value.is_wholly_known() && is_unwritten(name))
        {
            self.left_to_provider(&given, None, true);
        }
        let object = match interface.schema() {
            Some(schema) => schema.object(attributes),
            None => Value::open(attributes),
        };
        Ok(object.instance_of(self.term_of(self.instance)))
    }
}

/// What a real provider looks at to plan the attributes that an instance leaves unset.
#[derive(Clone, Debug, PartialEq)]
pub struct Surroundings {
    /// As written, and sorted.
    pub(crate) arguments: Vec<(Name, Value)>,
    pub(crate) settings: Value,
}

impl Surroundings {
    pub(crate) fn are_needed(interface: &Interface) -> bool {
        interface.resource_type().is_some_and(|resource_type| resource_type.has_defaults())
    }
}

/// The arguments that a block's unset attributes follow, sorted.
pub(crate) fn followed_by_unset(interface: &Interface) -> Vec<Name> {
    let Some(resource_type) = interface.resource_type() else { return Vec::new() };
    let unset = resource_type.schema().fields.iter().filter(|(name, _)| interface.argument(name).is_none());
    let followed = unset.filter_map(|(name, _)| resource_type.dependencies(name, false));
    let mut names: Vec<_> = followed.flat_map(|found| found.arguments.iter().cloned()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Visits all attributes of an instance in order, given its planned arguments (also sorted) and its results.
pub(crate) fn visit_attributes<'a>(
    resource_type: Option<&dyn ResourceType>,
    written: impl Iterator<Item = (&'a Name, &'a Value)> + Clone,
    given: &'a Value,
    surroundings: Option<&Surroundings>,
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
    let argument = |wanted: &str| match surroundings {
        Some(surroundings) => find(&surroundings.arguments, wanted).cloned(),
        None => written.clone().find(|(name, _)| *name == wanted).map(|(_, value)| value.clone()),
    };
    let (schema, unknown) = (resource_type.schema(), Value::dynamic());
    let settings = surroundings.map_or(&unknown, |surroundings| &surroundings.settings);
    let instance = providers::Instance { argument: &argument, settings, given, types };
    // What an exact schema lacks is a mistake. What a built-in one lacks may be from another version.
    let mut written =
        written.clone().filter(|(name, _)| !schema.is_exact() || schema.field(name).is_some()).peekable();
    for (name, field) in &schema.fields {
        while let Some((other, value)) = written.next_if(|(known, _)| *known != name && *known < name) {
            visit(other, value);
        }
        match written.next_if(|(known, _)| *known == name) {
            Some((_, value)) => visit(name, value),
            None => visit(name, &resource_type.plan(name, field, None, &instance)),
        }
    }
    written.for_each(|(name, value)| visit(name, value));
}
