//! The values of one revision. They hold nothing of the database, so they outlive it.

use std::ops::Deref;
use std::sync::Arc;

use im::ordmap::DiffItem;
use rayon::prelude::*;
use salsa::plumbing::AsId;
use tflive_config::address::{InstanceKey, ModuleAddress};
use tflive_config::{Outline, Package, PartName, Symbol};
use tflive_engine::Value;
use tflive_providers::{ResourceType, UnknownTypes};
use tflive_syntax::Name;

use super::{Dependency, InstanceValues, Instances};
use crate::db::{Heading, Node, Phase, Scope, Unit};
use crate::eval::visit_attributes;

/// One declaration in one module instance, with the values of all its instances.
#[derive(Clone, Debug)]
pub struct BlockSummary {
    pub module: ModuleAddress,
    pub(crate) heading: Arc<Heading>,
    pub outline: Arc<Outline>,
    /// Absent too if there is no instance.
    pub resource_type: Option<Arc<dyn ResourceType>>,
    pub instances: Instances,
    /// Its `count`, `for_each` or `enabled`, unless that is absent or failed.
    pub repetition: Option<Value>,
    /// Of a module call.
    pub package: Option<Box<Package>>,
    /// It is a module call whose module has to be downloaded.
    pub is_uninstalled: bool,
    /// An `import` block names it.
    pub is_import_target: bool,
    /// It is not known which instances it has, because of an error.
    pub expansion_failed: bool,
    pub(crate) unit: Unit,
    pub(crate) phase: Phase,
    /// Its values do not tell all that others can read from it, so it always counts as changed.
    pub(crate) is_opaque: bool,
    pub(crate) sources: Box<[Dependency]>,
    /// How many of the last sources only its `count` or `for_each` reads. Zero unless its instances can be asked apart.
    pub(crate) key_sources: u32,
    pub(super) leads: Option<Box<Leads>>,
}

/// Where a summary leads. Most lead nowhere, and there is one for each declaration in each module instance.
#[derive(Clone, Debug)]
pub(super) struct Leads {
    pub troubled: Box<[Node]>,
    pub unread: Box<[Node]>,
    pub children: Box<[Scope]>,
}

impl Leads {
    pub fn unless_empty(self) -> Option<Box<Self>> {
        (self.troubled.len() + self.unread.len() + self.children.len() > 0).then(|| Box::new(self))
    }
}

impl Deref for BlockSummary {
    type Target = Heading;

    fn deref(&self) -> &Heading {
        &self.heading
    }
}

impl BlockSummary {
    /// The nodes with problems or poison.
    pub(crate) fn troubled(&self) -> &[Node] {
        self.leads.as_ref().map_or(&[], |leads| &leads.troubled)
    }

    /// The results that it reads of data sources that nothing has supplied.
    pub(crate) fn unread(&self) -> &[Node] {
        self.leads.as_ref().map_or(&[], |leads| &leads.unread)
    }

    /// The module instance of each instance of a call.
    pub(crate) fn children(&self) -> &[Scope] {
        self.leads.as_ref().map_or(&[], |leads| &leads.children)
    }

    pub fn address(&self, instance: &InstanceValues) -> String {
        self.module.instance(&self.symbol, &instance.key)
    }

    /// Whether both are in one module instance.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.unit.scope == other.unit.scope
    }

    /// Whether the instance stands for an unknown number of them.
    pub fn is_placeholder(&self, instance: &InstanceValues) -> bool {
        self.phase == Phase::Speculative || instance.key == InstanceKey::Placeholder
    }

    /// Whether it has no placeholder.
    pub fn is_real(&self) -> bool {
        self.instances.first().is_none_or(|first| !self.is_placeholder(first))
    }

    pub fn parts<'a>(
        &'a self,
        instance: &'a InstanceValues,
    ) -> impl Iterator<Item = (&'a PartName, Option<&'a Value>)> + Clone {
        self.parts.iter().zip(instance.values.iter().map(Option::as_ref))
    }

    /// `None` if it has no such part, and `Some(None)` if the part failed.
    pub fn part<'a>(&self, instance: &'a InstanceValues, name: &PartName) -> Option<Option<&'a Value>> {
        self.parts.binary_search(name).ok().map(|index| instance.values[index].as_ref())
    }

    /// Visits a resource's attributes, written or not, or another block's arguments. A failed one is unknown here.
    pub fn visit_attributes(
        &self,
        instance: &InstanceValues,
        types: UnknownTypes,
        visit: impl FnMut(&Name, &Value),
    ) {
        let failed = Value::dynamic();
        let written = self.parts(instance).filter_map(|(part, value)| match part {
            PartName::Argument(name) => Some((name, value.unwrap_or(&failed))),
            _ => None,
        });
        let given = instance.given.as_ref().unwrap_or(&failed);
        visit_attributes(
            self.resource_type.as_deref(),
            written,
            given,
            instance.surroundings.as_deref(),
            types,
            visit,
        );
    }

    pub fn attributes(&self, instance: &InstanceValues) -> Vec<(Name, Value)> {
        let mut attributes = Vec::new();
        self.visit_attributes(instance, UnknownTypes::Exact, |name, value| {
            attributes.push((name.clone(), value.clone()))
        });
        attributes
    }

    /// Those attributes as one value, which is open if no schema lists them all.
    pub fn object(&self, instance: &InstanceValues) -> Value {
        let attributes = self.attributes(instance);
        if self.resource_type.is_some() { Value::object(attributes) } else { Value::open(attributes) }
    }

    /// Whether it lacks values or instances, or a called module's contents, that it was meant to have.
    pub fn has_failed(&self) -> bool {
        let is_call = matches!(self.symbol, Symbol::Module(_));
        let is_lost =
            |(part, value): (&PartName, Option<&Value>)| value.is_none() && *part != PartName::Conditions;
        self.expansion_failed
            || self.outline.broken
            || is_call && !self.is_uninstalled && self.children().len() < self.instances.len()
            || self.instances.iter().any(|instance| self.parts(instance).any(is_lost))
    }

    /// Whether a change of some object's results may change what this means, although its values stay equal.
    pub fn follows_results(&self) -> bool {
        let values = self.instances.iter().flat_map(|instance| &*instance.values).chain([&self.repetition]);
        values.flatten().any(|value| !value.is_wholly_known()) || self.has_triggers()
    }

    pub fn has_triggers(&self) -> bool {
        self.outline.lifecycle.as_ref().is_some_and(|lifecycle| !lifecycle.triggers.is_empty())
    }

    pub fn has_same_values(&self, other: &Self) -> bool {
        (&self.repetition, self.expansion_failed) == (&other.repetition, other.expansion_failed)
            && self.instances.agree(&other.instances, InstanceValues::eq)
            && (self.instances.is_empty() || self.parts == other.parts)
    }

    pub(super) fn has_same_keys(&self, other: &Self) -> bool {
        let is_unknown = self.instances.first().is_some_and(|it| it.key == InstanceKey::Placeholder);
        self.instances.agree(&other.instances, |own, other| own.key == other.key)
            && (!is_unknown || self.repetition == other.repetition)
    }

    pub(crate) fn order(&self) -> (Phase, &ModuleAddress, &Symbol) {
        (self.phase, &self.module, &self.symbol)
    }
}

/// Compares by identity, so that a diff never looks inside.
#[derive(Clone)]
struct Shared(Arc<BlockSummary>);

impl PartialEq for Shared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// All summaries. A copy is free, and shares whatever later edits leave alone.
#[derive(Clone, Default)]
pub struct BlockSummaries(im::OrdMap<(u32, u32), Shared>);

fn key_of(unit: Unit) -> (u32, u32) {
    (unit.scope.as_id().index(), unit.slot.as_id().index())
}

impl BlockSummaries {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<BlockSummary>> {
        self.0.values().map(|shared| &shared.0).filter(|summary| summary.phase != Phase::Check)
    }

    /// Those of the check phase too.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<BlockSummary>> {
        self.0.values().map(|shared| &shared.0)
    }

    /// Those that are wanted, by module and then by name.
    pub fn sorted(&self, is_wanted: impl Fn(&BlockSummary) -> bool) -> Vec<&Arc<BlockSummary>> {
        let mut summaries: Vec<_> = self.iter().filter(|summary| is_wanted(summary)).collect();
        let mut modules: Vec<_> = summaries.chunk_by_mut(|a, b| a.unit.scope == b.unit.scope).collect();
        modules.par_iter_mut().for_each(|module| module.par_sort_unstable_by_key(|summary| &summary.symbol));
        modules.sort_unstable_by(|a, b| a[0].module.cmp(&b[0].module));
        modules.concat()
    }

    /// The summaries that only `self` has, and those that only `later` has. Within one session this
    /// costs what the edits between the two changed.
    pub fn diff<'a>(&'a self, later: &'a Self) -> [Vec<&'a Arc<BlockSummary>>; 2] {
        let mut sides = [Vec::new(), Vec::new()];
        for item in self.0.diff(&later.0) {
            let pair = match item {
                DiffItem::Add(_, new) => [None, Some(new)],
                DiffItem::Update { old, new } => [Some(old.1), Some(new.1)],
                DiffItem::Remove(_, old) => [Some(old), None],
            };
            for (side, shared) in sides.iter_mut().zip(pair) {
                side.extend(shared.map(|shared| &shared.0).filter(|summary| summary.phase != Phase::Check));
            }
        }
        sides
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn get(&self, unit: Unit) -> Option<&Arc<BlockSummary>> {
        self.0.get(&key_of(unit)).map(|shared| &shared.0)
    }

    pub(super) fn insert(&mut self, summary: Arc<BlockSummary>) -> Option<Arc<BlockSummary>> {
        self.0.insert(key_of(summary.unit), Shared(summary)).map(|shared| shared.0)
    }

    pub(super) fn remove(&mut self, unit: Unit) -> Option<Arc<BlockSummary>> {
        self.0.remove(&key_of(unit)).map(|shared| shared.0)
    }
}
