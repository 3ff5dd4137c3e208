//! Asks for every node of one unit.
//!
//! This is no query. The reverse index names a unit only when something it read has changed, so a memo
//! would save nothing, and outside a query the instances can be shared among threads.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tflive_config::address::{InstanceKey, ModuleAddress};
use tflive_config::{ModuleSource, PartName, Symbol};
use tflive_engine::Value;
use tflive_syntax::{Code, Name};

use super::collector::DependencyCollector;
use super::results::Leads;
use super::{BlockSummary, Dependency, InstanceValues, Instances};
use crate::db::{Database, Db, Instance, Interface, Kind, Node, Phase, Purpose, STEPS_PER_UNIT, Unit};
use crate::eval::{
    Surroundings, child_scope, followed_by_unset, keys_of, length_of, part_node, reads_settings,
    takes_results, value, written_node,
};

/// Fewer instances than this are not worth a task of their own.
const INSTANCES_PER_TASK: usize = 64;
/// Fewer are all asked again when one may have changed.
const INSTANCES_ASKED_APART: usize = 4;

/// A unit with its new summary, if it has one.
pub(super) type Summarized = (Unit, Option<Arc<BlockSummary>>);

/// `earlier` holds the summaries of the units of which nothing but `count` or `for_each` has changed.
pub(super) fn summarize_all(
    db: &Database,
    units: &[Unit],
    earlier: &FxHashMap<Unit, Arc<BlockSummary>>,
) -> Vec<Summarized> {
    let mut summaries = Vec::<Summarized>::with_capacity(units.len());
    for neighbours in units.chunk_by(|a, b| a.scope == b.scope) {
        let module = neighbours[0].scope.address(db);
        for &unit in neighbours {
            let copy = summaries.last().and_then(|(_, last)| like_sibling(db, unit, &module, last.as_ref()?));
            let summary = copy.or_else(|| summarize(db, unit, &module, earlier.get(&unit).map(Arc::as_ref)));
            summaries.push((unit, summary));
        }
    }
    summaries
}

/// `None` if nothing of that name is declared, or there is nothing to keep of its check. `earlier` is given if nothing
/// but its `count` or `for_each` has changed since.
pub(super) fn summarize(
    database: &Database,
    unit: Unit,
    module: &ModuleAddress,
    earlier: Option<&BlockSummary>,
) -> Option<Arc<BlockSummary>> {
    let db: &dyn Db = database;
    let (interface, symbol, scope) =
        (unit.slot.interface(db).as_ref()?, unit.slot.symbol(db), unit.scope.key(db));
    let is_variable = matches!(symbol, Symbol::Variable(_));
    if scope.phase == Phase::Check && is_variable && interface.part(&PartName::Conditions).is_none() {
        return None;
    }
    let mut collector = DependencyCollector::new(db, unit);
    let (repetition, expansion) = match interface.repetition() {
        _ if scope.phase == Phase::Check => {
            collector.check(db, unit, interface, |_| true);
            (None, Some(false.into()))
        }
        Some(part) => (
            collector.ask(db, unit.shared().node(db, Kind::Part(part.def))),
            collector.ask(db, unit.shared().node(db, Kind::Expansion)),
        ),
        None => (None, Some(true.into())),
    };
    let expansion_failed = expansion.is_none();
    let expansion = expansion.unwrap_or(false.into());
    let count = if expansion.as_bool() == Some(false) { 0 } else { length_of(&expansion) };
    db.tables().meter.charge(cost(count, interface.heading.parts.len()));
    let asks_apart = count >= INSTANCES_ASKED_APART
        && !interface.outline.provisions_peers
        && db.tables().purpose == Purpose::Editing;
    let of_keys = asks_apart.then(|| std::mem::replace(&mut collector, DependencyCollector::new(db, unit)));
    let instances: Instances = match earlier.filter(|earlier| earlier.key_sources > 0) {
        _ if count == 0 => Vec::new().into(),
        _ if is_variable => vec![collector.variable(db, unit, interface)].into(),
        Some(earlier) => {
            collector.changed_instances(database, interface, earlier, repetition.as_ref(), &expansion)
        }
        None => collector.instances(database, interface, &keys_of(&expansion)).into(),
    };
    // Every other folder is checked as a whole, and in strict mode the root is too.
    if scope.caller.is_none() && scope.phase == Phase::Plan && !db.environment().validates {
        let has_no_instance = instances.first().is_none_or(|it| it.key == InstanceKey::Placeholder);
        let is_wanted = |part: &PartName| {
            has_no_instance || matches!(part, PartName::Connection | PartName::Provisioners)
        };
        if interface.parts.iter().any(|part| is_wanted(&part.name)) {
            collector.check(db, Unit { scope: unit.scope.checked(db), ..unit }, interface, is_wanted);
        }
    }
    // A summary of the check phase holds only problems and dependencies, and a one-shot run needs no dependencies.
    if scope.phase == Phase::Check && db.tables().purpose == Purpose::OneShot && collector.troubled.is_empty()
    {
        return None;
    }
    let resource_type =
        interface.lazy_type.as_ref().filter(|_| count > 0).and_then(|lazy| lazy.get().cloned());
    let link = interface.link(scope.module);
    for trigger in interface.outline.lifecycle.iter().flat_map(|lifecycle| &lifecycle.triggers) {
        collector.depend_on(Dependency::Unit(unit.scope.unit(db, &trigger.resource)));
    }
    // The terms of its results hold its arguments as they are written.
    let is_annotated = count > 0
        && interface.reads_locally()
        && instances.iter().any(|instance| !instance.given.as_ref().is_some_and(Value::is_known));
    let mut sources: Vec<_> = collector.sources.iter().collect();
    let own_sources = sources.len();
    if let Some(of_keys) = of_keys {
        sources.extend(of_keys.sources.iter().filter(|source| !collector.sources.contains(*source)));
        collector.absorb_notes(of_keys);
    }
    // The check phase keeps no values to compare, and locals are all that others read in it.
    let is_opaque = collector.has_failure
        || is_annotated
        || scope.phase == Phase::Check && matches!(symbol, Symbol::Local(_))
        || interface.graph_cycle(scope.module).is_some();
    // Nothing records which instance has brought a problem or unread data.
    let is_plain = !is_opaque && collector.troubled.is_empty() && collector.unread.is_empty();
    let calls = instances.iter().take(if matches!(symbol, Symbol::Module(_)) { count } else { 0 });
    let leads = Leads {
        troubled: collector.troubled.into(),
        unread: collector.unread.iter().collect(),
        children: calls
            .filter_map(|call| child_scope(db, unit.instance(call.key.clone()), interface))
            .collect(),
    };
    Some(Arc::new(BlockSummary {
        module: module.clone(),
        heading: interface.heading.clone(),
        outline: interface.outline.clone(),
        resource_type,
        instances,
        repetition,
        package: link.filter(|link| link.child.is_some()).map(|link| Box::new(link.package.clone())),
        is_uninstalled: link.is_some_and(|link| matches!(link.child, Some((_, ModuleSource::NotInstalled)))),
        is_import_target: link.is_some_and(|link| !link.imports.is_empty()),
        expansion_failed,
        unit,
        phase: scope.phase,
        is_opaque,
        key_sources: if is_plain { (sources.len() - own_sources) as u32 } else { 0 },
        sources: sources.into(),
        leads: leads.unless_empty(),
    }))
}

/// The summary of a variable, made from that of the same variable in another instance of its module, if the call gives
/// both the same argument.
fn like_sibling(
    db: &dyn Db,
    unit: Unit,
    module: &ModuleAddress,
    sibling: &BlockSummary,
) -> Option<Arc<BlockSummary>> {
    let Symbol::Variable(name) = &sibling.symbol else { return None };
    if sibling.unit.slot != unit.slot
        || sibling.is_opaque
        || sibling.leads.is_some()
        || sibling.parts.contains(&PartName::Conditions)
    {
        return None;
    }
    let [own, other] = [unit, sibling.unit].map(|unit| unit.scope.key(db));
    let (call, other_call) = own.caller.as_ref().zip(other.caller.as_ref())?;
    let argument = call.slot.interface(db).as_ref()?.argument(name)?;
    if argument.varies
        || (call.unit(), own.phase, own.module) != (other_call.unit(), other.phase, other.module)
    {
        return None;
    }
    db.tables().meter.charge(cost(1, sibling.parts.len()));
    let own_source = |source: &Dependency| match source {
        Dependency::Arguments(scope) if *scope == sibling.unit.scope => Dependency::Arguments(unit.scope),
        other => *other,
    };
    let sources = sibling.sources.iter().map(own_source).collect();
    Some(Arc::new(BlockSummary { module: module.clone(), unit, sources, ..sibling.clone() }))
}

/// For each key, the earlier instance if its `each.value` is the same.
fn kept_instances<'a>(
    earlier: &'a BlockSummary,
    repetition: Option<&Value>,
    keys: &[InstanceKey],
) -> Vec<Option<&'a InstanceValues>> {
    let [old, new] =
        [earlier.repetition.as_ref(), repetition].map(|it| it.filter(|_| !earlier.symbol.is_import()));
    let [mut old_values, mut new_values] =
        [old, new].map(|it| it.and_then(Value::entries).unwrap_or_default().iter().map(|(_, value)| value));
    let mut instances = earlier.instances.iter().map(|instance| (instance, old_values.next())).peekable();
    let kept = |key: &InstanceKey| {
        let value = new_values.next();
        while instances.next_if(|(it, _)| it.key < *key).is_some() {}
        let (instance, earlier_value) = instances.next_if(|(it, _)| it.key == *key)?;
        (old.is_some() && new.is_some() && earlier_value == value).then_some(instance)
    };
    keys.iter().map(kept).collect()
}

/// The steps charged for a summary.
pub(super) fn cost(instances: usize, parts: usize) -> usize {
    STEPS_PER_UNIT + instances * (10 + 3 * parts)
}

impl DependencyCollector {
    pub(super) fn variable(&mut self, db: &dyn Db, unit: Unit, interface: &Interface) -> InstanceValues {
        let conditions = interface.part(&PartName::Conditions).map(|part| Kind::Part(part.def));
        let kinds = [Kind::Variable].into_iter().chain(conditions);
        let values = kinds.map(|kind| self.ask(db, unit.shared().node(db, kind))).collect();
        InstanceValues { key: InstanceKey::None, values, given: None, surroundings: None }
    }

    /// Asks only for those that are new, or have another `each.value`.
    fn changed_instances(
        &mut self,
        database: &Database,
        interface: &Interface,
        earlier: &BlockSummary,
        repetition: Option<&Value>,
        expansion: &Value,
    ) -> Instances {
        self.sources
            .extend(earlier.sources[..earlier.sources.len() - earlier.key_sources as usize].iter().copied());
        let [old, new] = [earlier.repetition.as_ref(), repetition].map(|it| it?.entries());
        if let Some((old, new)) =
            old.zip(new).filter(|(old, new)| old.len() == new.len() && !earlier.symbol.is_import())
            && let names = old.differences(new)
            && names.iter().all(|name| old.get(name).is_some() && new.get(name).is_some())
        {
            let keys: Vec<_> = names.into_iter().map(InstanceKey::Key).collect();
            return earlier.instances.with(self.instances(database, interface, &keys));
        }
        let keys = keys_of(expansion);
        let kept = kept_instances(earlier, repetition, &keys);
        let changed: Vec<_> =
            keys.iter().zip(&kept).filter(|(_, kept)| kept.is_none()).map(|(key, _)| key.clone()).collect();
        let mut asked = self.instances(database, interface, &changed).into_iter();
        Vec::from_iter(kept.into_iter().filter_map(|kept| kept.cloned().or_else(|| asked.next()))).into()
    }

    fn instances(
        &mut self,
        database: &Database,
        interface: &Interface,
        keys: &[InstanceKey],
    ) -> Vec<InstanceValues> {
        if keys.len() < 2 * INSTANCES_PER_TASK || database.tables().fallback().cuts_cycles {
            return self.run_of_instances(database, interface, keys);
        }
        let unit = self.unit;
        let runs = keys.par_chunks(INSTANCES_PER_TASK).map_with(database.clone(), |db, keys| {
            let mut collector = Self::new(db, unit);
            (collector.run_of_instances(db, interface, keys), collector)
        });
        let mut instances = Vec::with_capacity(keys.len());
        for (run, collector) in runs.collect::<Vec<_>>() {
            instances.extend(run);
            self.sources.extend(collector.sources.iter());
            self.absorb_notes(collector);
        }
        instances
    }

    fn run_of_instances(
        &mut self,
        db: &dyn Db,
        interface: &Interface,
        keys: &[InstanceKey],
    ) -> Vec<InstanceValues> {
        let (scope, symbol) = (self.unit.scope.key(db), self.unit.slot.symbol(db));
        let parts = &interface.parts[usize::from(interface.repetition().is_some())..];
        let has_results = takes_results(symbol, interface, scope);
        let is_in_graph_cycle =
            matches!(symbol, Symbol::Resource { .. }) && interface.graph_cycle(scope.module).is_some();
        let followed =
            (!keys.is_empty() && Surroundings::are_needed(interface)).then(|| followed_by_unset(interface));
        let mut instances: Vec<InstanceValues> = Vec::with_capacity(keys.len());
        for key in keys {
            let (instance, troubled_before) = (self.unit.instance(key.clone()), self.troubled.len());
            let values = parts.iter().enumerate().map(|(index, part)| {
                let node = part_node(&instance, interface, part);
                match instances.last().filter(|_| node.instance.key == InstanceKey::None) {
                    Some(previous) => previous.values[index].clone(),
                    None => self.ask(db, node.member(db, &[])),
                }
            });
            let values: Arc<[_]> = values.collect();
            let surroundings =
                followed.as_ref().map(|names| self.surroundings(db, &instance, interface, names));
            let given = match has_results {
                true => self.ask(db, instance.node(db, Kind::Given)),
                false => Some(Value::null()),
            };
            if is_in_graph_cycle {
                self.ask(db, instance.node(db, Kind::Exists));
            }
            self.excuse(db, troubled_before, *key == InstanceKey::Placeholder);
            instances.push(InstanceValues { key: key.clone(), values, given, surroundings });
        }
        instances
    }

    fn surroundings(
        &mut self,
        db: &dyn Db,
        instance: &Instance,
        interface: &Interface,
        followed: &[Name],
    ) -> Arc<Surroundings> {
        // The arguments and the `provider` block report their own problems and cycles.
        let troubled = self.troubled.len();
        let mut ask = |node| self.ask(db, node).unwrap_or(Value::dynamic());
        let written = followed.iter().filter_map(|name| {
            Some((
                name.clone(),
                ask(written_node(instance, interface, name, interface.argument(name)?).member(db, &[])),
            ))
        });
        let arguments = written.collect();
        let settings =
            reads_settings(interface).then(|| ask(instance.unit().shared().node(db, Kind::Settings)));
        self.troubled.truncate(troubled);
        Arc::new(Surroundings { arguments, settings: settings.unwrap_or(Value::dynamic()) })
    }

    /// Drops the problems of an instance that Terraform might never evaluate: a placeholder, or one
    /// that a precondition guards.
    fn excuse(&mut self, db: &dyn Db, from: usize, is_placeholder: bool) {
        let guards = |node: &Node| {
            value(db, *node).problems().iter().any(|problem| problem.code == Code::FailedPrecondition)
        };
        if is_placeholder || self.troubled[from..].iter().any(guards) {
            let mut own = self.troubled.split_off(from);
            own.retain(|node| value(db, *node).is_poisoned() || !is_placeholder && guards(node));
            self.troubled.extend(own);
        }
    }
}
