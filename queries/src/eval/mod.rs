//! The one query, `value`, and what it returns.
//!
//! Each variable, local, argument and output of each instance is a node, and so is each member of
//! one that a reference names. Subexpressions are not: a memo costs more than most of them do.
//!
//! Invariant: poison always propagates. Evaluation stops at the first poisoned read, so the members
//! of a cycle have the same results whichever of them is asked first.

mod blocks;
mod conditions;
mod cost;
mod creation;
mod evaluator;
mod expansion;
mod imports;
mod local_data;
mod member;
mod module;
mod providers;
mod provisioning;
mod reads;
mod recorded;
mod reference;
mod resource;
mod resource_reference;
mod result;
mod terms;
mod trace;
mod trial;
mod untyped;
mod variable;

use tflive_config::{Definition, PartName, Symbol};
use tflive_engine::{Halt, Value};

pub(crate) use self::creation::takes_results;
pub(crate) use self::evaluator::Evaluator;
pub use self::expansion::MAX_INSTANCES;
pub(crate) use self::expansion::{keys_of, length_of};
pub(crate) use self::module::child_scope;
pub(crate) use self::providers::{reads_settings, resolved_provider, root_provider};
pub(crate) use self::reference::{block_named, finish, key_of, shared_if_possible};
pub use self::resource::Surroundings;
pub(crate) use self::resource::{followed_by_unset, part_node, visit_attributes, written_node};
pub use self::result::UnknownCause;
pub(crate) use self::result::*;
use crate::db::{Db, Def, Kind, Node, NodeKey};

/// The stack that one node may need for its own expression, and the size of the next segment.
const STACK_PER_NODE: usize = 8 << 20;
const STACK_SEGMENT: usize = 256 << 20;

#[salsa::tracked(cycle_initial = in_cycle)]
pub(crate) fn value(db: &dyn Db, node: Node) -> Evaluated {
    db.tables().executions.record(node);
    stacker::maybe_grow(STACK_PER_NODE, STACK_SEGMENT, || {
        let (record, cuts_cycles) = (node.record(db), db.tables().fallback().cuts_cycles);
        let key = &record.key;
        db.tables().meter.refund(record.tally.get());
        record.tally.set(0);
        let Some(interface) = key.instance.slot.interface(db) else { return Evaluated::failed() };
        let mut evaluator = Evaluator::new(db, &key.instance, interface);
        evaluator.node = Some(node);
        if cuts_cycles {
            db.executing().borrow_mut().insert(node);
        }
        let mut found = evaluator.run(key);
        if cuts_cycles {
            db.executing().borrow_mut().remove(&node);
        }
        record.tally.set(evaluator.settle(key.kind, &mut found));
        evaluator.finish(found)
    })
}

fn in_cycle(db: &dyn Db, _: salsa::Id, _: Option<&Evaluated>, _: Node) -> Evaluated {
    Evaluated::poison(db)
}

impl<'db> Evaluator<'db> {
    pub(crate) fn run(&mut self, key: &NodeKey) -> Result<Found, Halt> {
        let value = match (key.kind, key.path()) {
            (Kind::Unwritten, path) => self.unwritten(path),
            (Kind::Whole, [_, ..]) => return self.splat_of_instances(key.path()),
            (Kind::Variable, [_, ..]) => return self.variable_member(key),
            (Kind::Part(def) | Kind::Written(def), [_, ..]) => return self.part_member(key, def),
            (Kind::Part(def), []) => self.part(def),
            (Kind::Written(def), []) => self.written(def),
            (Kind::Variable, []) => self.variable(),
            (Kind::Expansion, _) => self.expansion(),
            (Kind::EachValue, _) => self.each_value(),
            (Kind::Given, _) => self.given(),
            (Kind::Settings, _) => self.settings(),
            (Kind::Exists, _) => self.exists(),
            (Kind::Object, _) if matches!(self.symbol, Symbol::Module(_)) => self.module_object(),
            (Kind::Object, _) => self.resource_object(),
            (Kind::Whole, []) if self.symbol.is_import() => self.imported_ids(),
            (Kind::Whole, []) => self.all_instances(),
        };
        value.map(Found::whole)
    }

    fn part(&mut self, def: Def) -> Result<Value, Halt> {
        match (self.enter(def), self.part.expect("it has been entered"), self.symbol) {
            (Definition::Conditions(conditions), ..) => self.conditions(conditions),
            (Definition::Connection(connection), ..) => self.connection(connection),
            (Definition::Provisioners(provisioners), ..) => self.provisioners(provisioners),
            (Definition::Formula(formula), part, symbol) if symbol.is_import() => {
                self.import_part(part, formula)
            }
            (Definition::Formula(formula), PartName::Meta(_), _) => self.switch(formula),
            (Definition::Formula(formula), PartName::Count, _) => self.count(formula),
            (Definition::Formula(formula), PartName::ForEach, _) => self.for_each(formula),
            (Definition::Formula(formula), PartName::Enabled, _) => self.enabled(formula),
            (Definition::Formula(formula), PartName::Providers, _) => self.providers(formula),
            (Definition::Formula(formula), _, Symbol::Output(_)) => self.output(formula),
            (definition, PartName::Argument(name), Symbol::Resource { .. }) => {
                self.argument(name, definition)
            }
            (Definition::Formula(formula), ..) => self.formula(formula),
            (Definition::Blocks(blocks), ..) => self.nested_blocks(blocks, blocks::Reading::Open),
        }
    }
}

/// A cause from the engine as a sentence of a diagnostic's detail.
fn sentence(cause: impl std::fmt::Display) -> String {
    let cause = cause.to_string();
    let mut letters = cause.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
