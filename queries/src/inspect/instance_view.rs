//! The instances that a piece of text stands for, and its values in each.
//!
//! Invariant: instances are found lazily, from the root down, so the first few cost the same in a
//! configuration of any size.

use tflive_config::address::InstanceKey;
use tflive_config::finding::Level;
use tflive_config::{FolderId, Formula, ModuleId, Nested, PartName, Symbol};
use tflive_engine::{Halt, Value};
use tflive_syntax::ExprId;

use crate::db::{Db, Instance, Kind, Node, Scope};
use crate::eval::{Evaluated, Evaluator, Found, Stop, child_scope, part_node, value};
use crate::inspect::ad_hoc::NoAnswer;
use crate::inspect::covers::Question;
use crate::inspect::messages::redacted;
use crate::report::{causes, passes_unknowns};
use crate::view::View;

/// One instance of a declaration, or of a module.
#[derive(Clone)]
pub struct InstanceView<'v> {
    view: &'v View,
    instance: Instance,
}

impl PartialEq for InstanceView<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.instance == other.instance
    }
}

/// The values that something takes in one instance: several inside a loop, and none if it is never reached.
pub struct Traced<'v> {
    pub values: Result<Vec<Value>, NoAnswer>,
    at: InstanceView<'v>,
    source: Traceable,
}

/// What was evaluated, from which the causes of an unknown are followed.
enum Traceable {
    Node(Node),
    AdHoc(Evaluated),
}

impl View {
    /// The instances of the module in a folder. If its callers make none, a placeholder stands in.
    pub fn module_instances(&self, folder: FolderId) -> impl Iterator<Item = InstanceView<'_>> {
        let mut made = self.config.modules_in(folder).flat_map(|module| self.scopes_of(module)).peekable();
        let stand_in = match made.peek() {
            Some(_) => None,
            None => self.config.modules_in(folder).next().and_then(|module| self.stand_in(module)),
        };
        made.chain(stand_in).map(|scope| InstanceView::of_module(self, scope))
    }

    /// The module instance at an address, if it is one of this folder.
    pub fn module_instance(&self, folder: FolderId, address: &str) -> Option<InstanceView<'_>> {
        let scope = self.enter(address).ok()?.scope;
        (scope.key(&self.db).folder == folder).then(|| InstanceView::of_module(self, scope))
    }

    fn scopes_of(&self, module: ModuleId) -> Box<dyn Iterator<Item = Scope> + '_> {
        let Some((caller, name)) = self.config.caller(module) else {
            return Box::new(self.root_scope().into_iter());
        };
        let call = Symbol::Module(name.clone());
        let summaries =
            self.scopes_of(caller).filter_map(move |scope| self.results.get(scope.unit(&self.db, &call)));
        Box::new(summaries.flat_map(|summary| summary.children().iter().copied()))
    }

    fn stand_in(&self, module: ModuleId) -> Option<Scope> {
        let (caller, name) = self.config.caller(module)?;
        let outer = self.scopes_of(caller).next().or_else(|| self.stand_in(caller))?;
        let call =
            InstanceView::of_module(self, outer).instances(&Symbol::Module(name.clone())).next()?.instance;
        child_scope(&self.db, call.clone(), call.slot.interface(&self.db).as_ref()?)
    }
}

impl<'v> InstanceView<'v> {
    fn of_module(view: &'v View, scope: Scope) -> Self {
        Self { view, instance: view.onlooker(scope) }
    }

    pub fn address(&self) -> String {
        self.instance.address(&self.view.db)
    }

    /// Empty in the root module.
    pub fn module_address(&self) -> String {
        self.instance.scope.address(&self.view.db).to_string()
    }

    /// Its address within its module.
    pub fn local_address(&self) -> String {
        format!("{}{}", self.instance.slot.symbol(&self.view.db), self.instance.key)
    }

    /// How many instances a declaration of the same module has, unless that is unknown or an error.
    pub fn count(&self, symbol: &Symbol) -> Option<usize> {
        let summary = self.view.results.get(self.instance.scope.unit(&self.view.db, symbol))?;
        let is_unknown = summary.instances.first().is_some_and(|first| first.key == InstanceKey::Placeholder);
        (!is_unknown && !summary.expansion_failed).then_some(summary.instances.len())
    }

    /// The instances of a declaration of the same module. If it has none, a placeholder stands in.
    pub fn instances(&self, symbol: &Symbol) -> impl Iterator<Item = Self> + use<'v> {
        let (view, unit) = (self.view, self.instance.scope.unit(&self.view.db, symbol));
        let mut made =
            view.results.get(unit).into_iter().flat_map(|summary| summary.instances.iter()).peekable();
        let repetition = unit.slot.interface(&view.db).as_ref().and_then(|interface| interface.repetition());
        let is_keyed = repetition.is_some_and(|part| part.name != PartName::Enabled);
        let stand_in = made.peek().is_none().then_some(if is_keyed {
            InstanceKey::Placeholder
        } else {
            InstanceKey::None
        });
        let keys = made.map(|instance| instance.key.clone()).chain(stand_in);
        keys.map(move |key| Self { view, instance: unit.instance(key) })
    }

    /// The instance of a declaration of the same module that has this local address.
    pub fn instance(&self, symbol: &Symbol, address: &str) -> Option<Self> {
        let (db, module) = (&self.view.db, self.module_address());
        address.strip_prefix(&symbol.to_string()).filter(|key| key.starts_with('['))?;
        let entered = self.view.enter(format!("{module}.{address}").trim_start_matches('.')).ok()?;
        let instance = match entered.scope == self.instance.scope {
            true => entered,
            false => entered.scope.key(db).caller.clone()?,
        };
        Some(Self { view: self.view, instance })
    }

    /// What a reference to this instance gives.
    pub fn whole(&self) -> Option<Traced<'v>> {
        let kind = match self.instance.slot.symbol(&self.view.db) {
            Symbol::Variable(_) => Kind::Variable,
            Symbol::Local(_) | Symbol::Output(_) => return self.part(&PartName::Value),
            Symbol::Resource { .. } => Kind::Object,
            Symbol::Module(name) => {
                let (config, scope) = (&self.view.config, self.instance.scope.key(&self.view.db));
                if config.module(config.child(scope.module, name)?)?.folder().is_none() {
                    return Some(self.read(self.instance.unit().shared().node(&self.view.db, Kind::Whole)));
                }
                Kind::Object
            }
            _ => return None,
        };
        Some(self.read(self.instance.node(&self.view.db, kind)))
    }

    pub fn part(&self, name: &PartName) -> Option<Traced<'v>> {
        let db: &dyn Db = &self.view.db;
        let interface = self.instance.slot.interface(db).as_ref()?;
        Some(self.read(part_node(&self.instance, interface, interface.part(name)?).member(db, &[])))
    }

    fn read(&self, node: Node) -> Traced<'v> {
        let outcome = value(&self.view.db, node).outcome.as_ref();
        let cover = self.view.cover_of_node(node.key(&self.view.db));
        let values = outcome.map(|found| vec![cover.hide(&found.value)]).map_err(|stop| refusal(*stop));
        Traced { values, at: self.clone(), source: Traceable::Node(node) }
    }

    /// The values of the node `observed`, while its ancestor `start` is evaluated as if it stood at `place`.
    pub fn trace(
        &self,
        place: Option<&Nested>,
        formula: &Formula,
        start: ExprId,
        observed: ExprId,
    ) -> Traced<'v> {
        let (db, nothing): (&dyn Db, _) =
            (&self.view.db, crate::db::Interface::empty(&self.view.db, self.instance.slot));
        let interface = self.instance.slot.interface(db).as_ref().unwrap_or(&nothing);
        let mut evaluator = Evaluator::new(db, &self.instance, interface);
        let (seen, outcome): (_, Result<(), Halt>) = evaluator.trace(place, formula, start, observed);
        let evaluated = evaluator.finish(outcome.map(|()| Found::whole(Value::null())));
        let question = Question { instance: &self.instance, place, expression: &formula.expression };
        let written = place.filter(|place| std::ptr::eq(place.formula, formula));
        let given =
            written.map(|place| self.view.cover_of_text(&self.instance, place, observed)).unwrap_or_default();
        let cover = self.view.cover_of_expression(question, start, observed).or(&given);
        // After a failure an unknown may be only the stand-in for what failed.
        let is_sound = start != observed && !seen.is_empty() && !seen.iter().any(Value::has_unknown);
        let error = evaluated.problems().iter().find(|own| own.level == Level::Error);
        let values = match (&evaluated.outcome, error) {
            // No diagnostic tells of a mistake in a branch that is not taken, or inside `try`.
            (Err(Stop::Failed), Some(problem)) if !is_sound && !given.is_whole() => {
                let reads_secret = self.view.reads_secret(question, Some(observed));
                let shown = if reads_secret { redacted(problem) } else { problem.clone() };
                Err(NoAnswer::Invalid(shown.summary))
            }
            (Err(stop), _) if !is_sound => Err(refusal(*stop)),
            _ => Ok(seen.iter().map(|value| cover.hide(value)).collect()),
        };
        Traced { values, at: self.clone(), source: Traceable::AdHoc(evaluated) }
    }
}

fn refusal(stop: Stop) -> NoAnswer {
    match stop {
        Stop::Failed => NoAnswer::Failed,
        Stop::Poison => NoAnswer::Cycle,
    }
}

impl Traced<'_> {
    /// Up to `limit` sentences on why the values are not wholly known, the nearest cause first.
    pub fn causes(&self, limit: usize) -> Vec<String> {
        let db: &dyn Db = &self.at.view.db;
        if self.values.iter().flatten().all(Value::is_wholly_known) {
            return Vec::new();
        }
        let (own, read) = match &self.source {
            Traceable::Node(node) => (&[][..], vec![*node]),
            Traceable::AdHoc(evaluated) => (
                evaluated.unknown_causes(),
                evaluated.nodes_read().filter(|node| passes_unknowns(db, *node)).collect(),
            ),
        };
        let own = own.iter().map(|cause| cause.describe(&self.at.instance.address(db)));
        let upstream = read.into_iter().flat_map(|node| causes(db, node));
        own.chain(upstream.map(|(node, cause)| cause.describe(&node.key(db).address(db))))
            .take(limit)
            .collect()
    }
}
