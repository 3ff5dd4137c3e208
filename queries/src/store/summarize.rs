//! Asks for every node of one unit, and notes what they depend on outside it.
//!
//! This is no query. The reverse index names a unit only when something it read has changed, so a memo
//! would save nothing, and outside a query the instances can be shared among threads.

use rayon::prelude::*;
use smallvec::{SmallVec, smallvec};
use tflive_engine::Value;
use tflive_syntax::Expr;

use super::{InstanceValues, Source, Summary};
use crate::address::{InstanceKey, ModuleAddress};
use crate::config::{Definition, Mode, PartName, Symbol};
use crate::db::{Database, Db, Instance, Kind, Node, NodeKey, PartShape, Phase, STEPS_PER_UNIT, Shape, Unit};
use crate::eval::{FAILED_PRECONDITION, Gap, Target, child_scope, keys_of, part_node, takes_results, value};
use crate::small_set::SmallSet;

/// Fewer instances than this are not worth a task of their own.
const INSTANCES_PER_TASK: usize = 64;

type Keys = SmallVec<[InstanceKey; 1]>;

/// `None` if nothing of that name is declared, or there is nothing in it to check.
pub(super) fn summarize(database: &Database, unit: Unit, module: &ModuleAddress) -> Option<Summary> {
    let db: &dyn Db = database;
    let (shape, symbol, scope) = (unit.slot.shape(db).as_ref()?, unit.slot.symbol(db), unit.scope.key(db));
    let is_variable = matches!(symbol, Symbol::Variable(_));
    if scope.phase == Phase::Check && is_variable && shape.part(&PartName::Conditions).is_none() {
        return None;
    }
    let mut survey = Survey::new(unit);
    let (mut repetition, mut keys) = (None, Some(Keys::new()));
    if scope.phase == Phase::Check {
        survey.check(db, unit, shape, |_| true);
    } else if let Some(part) = shape.repetition() {
        repetition = survey.ask(db, unit.shared().node(db, Kind::Part(part.def)));
        keys = survey
            .ask(db, unit.shared().node(db, Kind::Expansion))
            .map(|expansion| keys_of(&expansion).into());
    } else {
        keys = Some(smallvec![InstanceKey::None]);
    }
    let expansion_failed = keys.is_none();
    let keys = keys.unwrap_or_default();
    let parts = &shape.parts[usize::from(shape.repetition().is_some())..];
    let unwritten_value = (is_variable && shape.part(&PartName::Value).is_none()).then_some(PartName::Value);
    let names: Box<[_]> =
        unwritten_value.into_iter().chain(parts.iter().map(|part| part.name.clone())).collect();
    db.tables().meter.charge(cost(keys.len(), names.len()));
    let instances = if is_variable && !keys.is_empty() {
        vec![survey.variable(db, unit, shape)]
    } else {
        survey.instances(database, shape, parts, &keys)
    };
    // Every other folder is checked as a whole, and in strict mode the root is too.
    if scope.caller.is_none() && scope.phase == Phase::Plan && !db.environment().strict {
        let has_no_instance = keys.first().is_none_or(|key| *key == InstanceKey::Placeholder);
        let is_wanted = |part: &PartName| {
            has_no_instance || matches!(part, PartName::Connection | PartName::Provisioners)
        };
        if shape.parts.iter().any(|part| is_wanted(&part.name)) {
            survey.check(db, Unit { scope: unit.scope.checked(db), ..unit }, shape, is_wanted);
        }
    }
    let calls = keys.into_iter().filter(|_| matches!(symbol, Symbol::Module(_)));
    Some(Summary {
        module: module.clone(),
        folder: scope.folder,
        symbol: symbol.clone(),
        outline: shape.outline.clone(),
        schema: shape.schema.clone(),
        parts: names,
        instances: instances.into(),
        repetition,
        expansion_failed,
        unit,
        phase: scope.phase,
        // A check keeps no values, and of all that it evaluates only locals are read.
        is_opaque: survey.has_failure
            || scope.phase == Phase::Check && matches!(symbol, Symbol::Local(_))
            || shape.knot(scope.module).is_some(),
        troubled: survey.troubled.into(),
        unread: survey.unread.iter().collect(),
        sources: survey.sources.iter().collect(),
        children: calls.filter_map(|key| child_scope(db, unit.instance(key), shape)).collect(),
    })
}

/// The steps charged for a summary.
pub(super) fn cost(instances: usize, parts: usize) -> usize {
    STEPS_PER_UNIT + instances * (10 + 3 * parts)
}

struct Survey {
    unit: Unit,
    sources: SmallSet<Source, 8>,
    noted: SmallSet<Node, 16>,
    troubled: Vec<Node>,
    unread: SmallSet<Node, 2>,
    has_failure: bool,
}

impl Survey {
    fn new(unit: Unit) -> Self {
        Self {
            unit,
            sources: SmallSet::default(),
            noted: SmallSet::default(),
            troubled: Vec::new(),
            unread: SmallSet::default(),
            has_failure: false,
        }
    }

    fn variable(&mut self, db: &dyn Db, unit: Unit, shape: &Shape) -> InstanceValues {
        let conditions = shape.part(&PartName::Conditions).map(|part| Kind::Part(part.def));
        let kinds = [Kind::Variable].into_iter().chain(conditions);
        let values = kinds.map(|kind| self.ask(db, unit.shared().node(db, kind))).collect();
        InstanceValues { key: InstanceKey::None, values, given: None }
    }

    fn instances(
        &mut self,
        database: &Database,
        shape: &Shape,
        parts: &[PartShape],
        keys: &[InstanceKey],
    ) -> Vec<InstanceValues> {
        if keys.len() < 2 * INSTANCES_PER_TASK || database.tables().regime.cuts_cycles {
            return self.run_of_instances(database, shape, parts, keys);
        }
        let unit = self.unit;
        let runs = keys.par_chunks(INSTANCES_PER_TASK).map_with(database.clone(), |db, keys| {
            let mut survey = Self::new(unit);
            (survey.run_of_instances(db, shape, parts, keys), survey)
        });
        let mut instances = Vec::with_capacity(keys.len());
        for (run, survey) in runs.collect::<Vec<_>>() {
            instances.extend(run);
            self.sources.extend(survey.sources.iter());
            self.troubled.extend(survey.troubled);
            self.unread.extend(survey.unread.iter());
            self.has_failure |= survey.has_failure;
        }
        instances
    }

    fn run_of_instances(
        &mut self,
        db: &dyn Db,
        shape: &Shape,
        parts: &[PartShape],
        keys: &[InstanceKey],
    ) -> Vec<InstanceValues> {
        let (scope, symbol) = (self.unit.scope.key(db), self.unit.slot.symbol(db));
        let has_results = takes_results(db, symbol, shape, scope);
        let is_knotted = matches!(symbol, Symbol::Resource { .. }) && shape.knot(scope.module).is_some();
        let mut instances: Vec<InstanceValues> = Vec::with_capacity(keys.len());
        for key in keys {
            let (instance, troubled_before) = (self.unit.instance(key.clone()), self.troubled.len());
            let values = parts.iter().enumerate().map(|(index, part)| {
                let node = part_node(db, &instance, shape, part);
                match instances.last().filter(|_| node.instance.key == InstanceKey::None) {
                    Some(previous) => previous.values[index].clone(),
                    None => self.ask(db, node.member(db, &[])),
                }
            });
            let values = values.collect();
            let given = match has_results {
                true => self.ask(db, instance.node(db, Kind::Given)),
                false => Some(Value::null()),
            };
            if is_knotted {
                self.ask(db, instance.node(db, Kind::Exists));
            }
            self.excuse(db, troubled_before, *key == InstanceKey::Placeholder);
            instances.push(InstanceValues { key: key.clone(), values, given });
        }
        instances
    }

    /// Drops the problems of an instance that Terraform might never evaluate: a placeholder, or one
    /// that a precondition guards.
    fn excuse(&mut self, db: &dyn Db, from: usize, is_placeholder: bool) {
        let guards = |node: &Node| {
            value(db, *node).problems().iter().any(|problem| problem.code == FAILED_PRECONDITION)
        };
        if is_placeholder || self.troubled[from..].iter().any(guards) {
            let mut own = self.troubled.split_off(from);
            own.retain(|node| value(db, *node).is_poisoned() || !is_placeholder && guards(node));
            self.troubled.extend(own);
        }
    }

    /// Evaluates a declaration as Terraform validates it. `unit` is in the check phase.
    fn check(&mut self, db: &dyn Db, unit: Unit, shape: &Shape, is_wanted: impl Fn(&PartName) -> bool) {
        let is_keyed = shape.repetition().is_some_and(|part| part.name != PartName::Enabled);
        let instance = unit.instance(if is_keyed { InstanceKey::Placeholder } else { InstanceKey::None });
        let symbol = unit.slot.symbol(db);
        for part in shape.parts.iter().filter(|part| is_wanted(&part.name)) {
            if needs_check(db, symbol, shape, part) {
                self.ask(db, part_node(db, &instance, shape, part).member(db, &[]));
            }
        }
        self.check_arguments(db, instance, shape);
    }

    /// A module call's constant arguments are held to the child's types and validations.
    fn check_arguments(&mut self, db: &dyn Db, call: Instance, shape: &Shape) {
        let Some(child) = child_scope(db, call, shape) else { return };
        for (name, _) in shape.arguments() {
            let variable = child.unit(db, &Symbol::Variable(name.clone()));
            self.sources.insert(Source::Text(variable.slot));
            if let Some(shape) = variable.slot.shape(db) {
                self.variable(db, variable, shape);
            }
        }
    }

    fn ask(&mut self, db: &dyn Db, node: Node) -> Option<Value> {
        let evaluated = value(db, node);
        self.has_failure |= evaluated.outcome.is_err();
        if evaluated.is_poisoned() || !evaluated.problems().is_empty() {
            self.troubled.push(node);
        }
        let mut pending = SmallVec::<[Node; 8]>::new();
        let mut reads = &evaluated.reads;
        loop {
            for read in reads {
                pending.extend(self.note(db, read.target));
            }
            let Some(next) = pending.pop() else { break };
            let followed = value(db, next);
            // A scoped local that `count` reads has a node outside every instance.
            if next.key(db).instance.unit() == self.unit && !followed.problems().is_empty() {
                self.troubled.push(next);
            }
            reads = &followed.reads;
        }
        evaluated.value().cloned()
    }

    /// Returns the node that was read, if its own reads have to be noted as well.
    fn note(&mut self, db: &dyn Db, target: Target) -> Option<Node> {
        let node = match target {
            Target::Node(node) if self.noted.insert(node) => node,
            Target::Node(_) => return None,
            Target::Shape(unit) => return self.depend_on(Source::Shape(unit.slot)),
            Target::Listing(folder) => return self.depend_on(Source::Listing(folder)),
            Target::File(file) => return self.depend_on(Source::File(file)),
        };
        let key = node.key(db);
        let owner = key.instance.unit();
        let has_no_owner = owner.scope != self.unit.scope && owner.scope.key(db).phase == Phase::Check;
        if has_no_owner {
            self.depend_on(Source::Text(owner.slot));
        } else if owner != self.unit {
            self.depend_on(Source::Unit(owner));
        }
        if matches!(key.kind, Kind::Unwritten | Kind::Object)
            && matches!(owner.slot.symbol(db), Symbol::Resource { mode: Mode::Data, .. })
            && value(db, node).gaps().contains(&Gap::UnreadData)
        {
            self.unread.insert(node);
        }
        (has_no_owner || !is_covered(db, key)).then_some(node)
    }

    fn depend_on(&mut self, source: Source) -> Option<Node> {
        self.sources.insert(source);
        None
    }
}

/// Most arguments only hand on a variable or a literal, and with no schema that cannot go wrong.
fn needs_check(db: &dyn Db, symbol: &Symbol, shape: &Shape, part: &PartShape) -> bool {
    match (symbol, &part.name) {
        (Symbol::Variable(_), PartName::Value) => false,
        (Symbol::Resource { .. }, PartName::Argument(_)) if shape.schema.is_none() => {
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

/// Whether the summary of a node's own unit changes whenever the node does.
fn is_covered(db: &dyn Db, key: &NodeKey) -> bool {
    let Instance { slot, key: instance_key, .. } = &key.instance;
    let whole_has_value = || value(db, key.member(db, &[])).outcome.is_ok();
    match (key.kind, key.path()) {
        // These are made of the child's outputs.
        (Kind::Whole | Kind::Object, _) if matches!(slot.symbol(db), Symbol::Module(_)) => false,
        (Kind::Whole, [_, ..]) => false,
        (Kind::Part(def), _)
            if *instance_key == InstanceKey::None && matches!(def.name(db), PartName::Local(_)) =>
        {
            false
        }
        // A whole that stopped early has not read what its other members need.
        (Kind::Part(_) | Kind::Written(_) | Kind::Variable, [_, ..]) => whole_has_value(),
        _ => true,
    }
}
