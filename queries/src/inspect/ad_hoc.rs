//! Evaluates what is written in no file: an address, or an expression in some instance's scope.

use tflive_config::address::{InstanceKey, Key};
use tflive_config::{Configuration, ModuleSource, PartName, Symbol};
use tflive_engine::{Halt, Host, Step, StepKind, Value, closest, evaluate, evaluate_steps};
use tflive_syntax::{ExprId, Name, parse_expression};

use super::covers::Question;
use crate::db::{Db, Instance, Interface, Kind, Phase, Scope, ScopeKey, Unit};
use crate::eval::{
    Evaluated, Evaluator, Found, ReadTarget, Stop, block_named, child_scope, finish, key_of, keys_of,
    part_node, value,
};
use crate::secrets::Cover;
use crate::view::View;

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoAnswer {
    /// The question itself is wrong, for this reason.
    Invalid(String),
    /// It needs a value that has an error.
    Failed,
    Cycle,
}

/// An address with the module instances taken off its front.
struct LocalAddress {
    scope: Scope,
    /// Absent if the address is that of a module instance.
    reference: Option<(Name, Vec<Step>)>,
}

impl View {
    /// The value at an address such as `module.net["blue"].aws_subnet.a[2].tags`.
    pub fn value_at(&self, address: &str) -> Result<Value, NoAnswer> {
        let (evaluated, cover) = self.evaluate_address(address)?;
        Ok(cover.hide(&self.outcome(&evaluated)?))
    }

    /// `scope` is the address of a module instance or a resource instance, or empty for the root.
    pub fn evaluate(&self, scope: &str, expression: &str) -> Result<Value, NoAnswer> {
        let parsed = parse_expression(expression).map_err(|error| NoAnswer::Invalid(error.summary))?;
        let (expression, instance) = (&parsed.expression, &self.enter(scope)?);
        let (question, root) = (Question { instance, place: None, expression }, expression.root());
        let mut evaluated = self.evaluate_ad_hoc(instance, |evaluator| evaluate(expression, root, evaluator));
        if !evaluated.problems().is_empty() && self.reads_secret(question, None) {
            evaluated.redact();
        }
        Ok(self.cover_of_expression(question, root, root).hide(&self.outcome(&evaluated)?))
    }

    pub(crate) fn root_scope(&self) -> Result<Scope, NoAnswer> {
        let module = Configuration::ROOT;
        let Some(ModuleSource::Folder { folder, path, .. }) =
            self.config.module(module).map(|root| &root.source)
        else {
            return Err(NoAnswer::Failed);
        };
        let key = ScopeKey { module, folder: *folder, path: path.clone(), phase: Phase::Plan, caller: None };
        Ok(Scope::new(&self.db, key))
    }

    /// An instance that declares nothing, from which a module's names can be read.
    pub(super) fn onlooker(&self, scope: Scope) -> Instance {
        scope.unit(&self.db, &Symbol::Unnamed(Name::default(), Name::default())).shared()
    }

    pub(crate) fn enter(&self, scope: &str) -> Result<Instance, NoAnswer> {
        if scope.is_empty() {
            return Ok(self.onlooker(self.root_scope()?));
        }
        let LocalAddress { scope: module, reference } = self.localize(scope, true)?;
        let Some((root, steps)) = reference else { return Ok(self.onlooker(module)) };
        match self.instance_named(module, &root, &steps)? {
            (instance, []) => Ok(instance),
            _ => Err(NoAnswer::Invalid(format!("`{scope}` is not the address of an instance"))),
        }
    }

    /// Also gives what to hide of the value.
    pub(crate) fn evaluate_address(&self, address: &str) -> Result<(Evaluated, Cover), NoAnswer> {
        let db: &dyn Db = &self.db;
        let LocalAddress { scope, reference } = self.localize(address, false)?;
        let (root, steps) = reference.ok_or(NoAnswer::Failed)?;
        let part = match (root.as_str(), steps.first().and_then(key_of)) {
            ("output", Some(Key::Name(name))) => {
                Some((self.declared(scope, Symbol::Output(name))?.0.shared(), PartName::Value, &steps[1..]))
            }
            _ => self.repetition_named(scope, &root, &steps).or_else(|| {
                let (instance, rest) = self.instance_named(scope, &root, &steps).ok()?;
                let (part, used) = inner_part(rest)?;
                Some((instance, part, &rest[used..]))
            }),
        };
        let node = part.and_then(|(instance, name, rest)| {
            let interface = instance.slot.interface(db).as_ref()?;
            let part = interface.part(&name)?;
            Some((part_node(&instance, interface, part), part.splits, rest))
        });
        let cover = match &node {
            Some((node, _, rest)) => self.cover_of_node(node).along(rest),
            None => self.cover_of_reference(scope, &root, &steps).unwrap_or_default(),
        };
        let mut evaluated = self.evaluate_ad_hoc(&self.onlooker(scope), |evaluator| match node {
            Some((node, splits, rest)) => finish(evaluator.narrow(&node, splits, rest, 0)?, rest),
            None => evaluator.reference(&root, ExprId::FIRST, &steps),
        });
        if cover.is_whole() {
            evaluated.redact();
        }
        Ok((evaluated, cover))
    }

    fn cover_of_reference(&self, scope: Scope, root: &Name, steps: &[Step]) -> Option<Cover> {
        let (symbol, used) = match (root.as_str(), key_of(steps.first()?)) {
            ("var", Some(Key::Name(name))) => (Symbol::Variable(name), 1),
            ("local", Some(Key::Name(name))) => (Symbol::Local(name), 1),
            _ => block_named(root, steps).ok()?,
        };
        let ScopeKey { module, folder, .. } = scope.key(&self.db);
        Some(self.cover_of_block(*module, *folder, &symbol).along(&steps[used..]))
    }

    pub(crate) fn evaluate_ad_hoc(
        &self,
        instance: &Instance,
        run: impl FnOnce(&mut Evaluator) -> Result<Value, Halt>,
    ) -> Evaluated {
        let (db, nothing): (&dyn Db, _) = (&self.db, Interface::empty(&self.db, instance.slot));
        let mut evaluator =
            Evaluator::new(db, instance, instance.slot.interface(db).as_ref().unwrap_or(&nothing));
        evaluator.self_is_created = true;
        let result = run(&mut evaluator).map(Found::whole);
        evaluator.finish(result)
    }

    pub(crate) fn outcome(&self, evaluated: &Evaluated) -> Result<Value, NoAnswer> {
        match &evaluated.outcome {
            Ok(found) => Ok(found.value.clone()),
            Err(Stop::Poison) => Err(NoAnswer::Cycle),
            Err(Stop::Failed) => Err(self.blame(evaluated)),
        }
    }

    /// No static check has seen an ad hoc expression, so what an evaluation passes over quietly is explained here.
    fn blame(&self, evaluated: &Evaluated) -> NoAnswer {
        let db: &dyn Db = &self.db;
        if let Some(problem) = evaluated.problems().first() {
            let separator = if problem.detail.is_empty() { "" } else { ". " };
            return NoAnswer::Invalid(format!("{}{separator}{}", problem.summary, problem.detail));
        }
        let undeclared = evaluated.reads.iter().find_map(|read| match read.target {
            ReadTarget::Interface(unit) => self.declared(unit.scope, unit.slot.symbol(db).clone()).err(),
            _ => None,
        });
        match undeclared {
            Some(refusal) => refusal,
            None if evaluated.nodes_read().any(|node| value(db, node).outcome.is_err()) => NoAnswer::Failed,
            None => NoAnswer::Invalid("it holds a reference that means nothing in this scope".to_owned()),
        }
    }

    fn declared(&self, scope: Scope, symbol: Symbol) -> Result<(Unit, &Interface), NoAnswer> {
        let unit = scope.unit(&self.db, &symbol);
        unit.slot.interface(&self.db).as_ref().map(|interface| (unit, interface)).ok_or_else(|| {
            let declarations = self.config.declarations(scope.key(&self.db).folder);
            let names: Vec<_> = declarations.map(|declaration| declaration.symbol.to_string()).collect();
            let near = closest(&symbol.to_string(), names.iter().map(String::as_str));
            let hint = near.map(|near| format!(". Did you mean `{near}`?")).unwrap_or_default();
            NoAnswer::Invalid(format!("`{symbol}` is not declared{hint}"))
        })
    }

    /// The `count` or `for_each` that an address such as `aws_subnet.a.count` names, and the steps after it.
    fn repetition_named<'s>(
        &self,
        scope: Scope,
        root: &Name,
        steps: &'s [Step],
    ) -> Option<(Instance, PartName, &'s [Step])> {
        let (symbol, used) = block_named(root, steps).ok()?;
        let part = match &steps.get(used)?.kind {
            StepKind::Attribute(name) if name == "count" => PartName::Count,
            StepKind::Attribute(name) if name == "for_each" => PartName::ForEach,
            _ => return None,
        };
        Some((scope.unit(&self.db, &symbol).shared(), part, &steps[used + 1..]))
    }

    /// The instance that a reference starts with, and the steps after it.
    fn instance_named<'s>(
        &self,
        scope: Scope,
        root: &Name,
        steps: &'s [Step],
    ) -> Result<(Instance, &'s [Step]), NoAnswer> {
        let db: &dyn Db = &self.db;
        let unnamed = |_| NoAnswer::Invalid("the address names no resource or module call".to_owned());
        let (symbol, used) = block_named(root, steps).map_err(unnamed)?;
        let (unit, interface) = self.declared(scope, symbol)?;
        let keys = match interface.repetition() {
            Some(_) => {
                keys_of(value(db, unit.shared().node(db, Kind::Expansion)).value().ok_or(NoAnswer::Failed)?)
            }
            None => vec![InstanceKey::None],
        };
        let (key, used) = match steps.get(used).map(|step| (&step.kind, key_of(step))) {
            Some((StepKind::Index(_), Some(Key::Index(index)))) => (InstanceKey::Index(index), used + 1),
            Some((StepKind::Index(_), Some(Key::Name(name)))) => (InstanceKey::Key(name), used + 1),
            Some((StepKind::Splat(_), _)) => (InstanceKey::Placeholder, used + 1),
            _ => (InstanceKey::None, used),
        };
        if keys.contains(&key) {
            return Ok((unit.instance(key), &steps[used..]));
        }
        let symbol = unit.slot.symbol(db);
        Err(NoAnswer::Invalid(match keys.first() {
            Some(first) => format!("there is no instance `{symbol}{key}`; the first is `{symbol}{first}`"),
            None => format!("`{symbol}` has no instances"),
        }))
    }

    /// With `enters_last`, a module instance at the end is entered rather than taken as a value.
    fn localize(&self, address: &str, enters_last: bool) -> Result<LocalAddress, NoAnswer> {
        let db: &dyn Db = &self.db;
        let mut scope = self.root_scope()?;
        let (mut root, mut steps) = self.parse_address(scope, address)?;
        while root == "module" {
            let (call, rest) = match self.instance_named(scope, &root, &flattened(&steps)) {
                Ok((call, rest)) => (call, rest.to_vec()),
                Err(refusal) if enters_last => return Err(refusal),
                Err(_) => break,
            };
            let Some(interface) = call.slot.interface(db) else { break };
            let Some(child) = child_scope(db, call, interface) else { break };
            match rest.first().and_then(key_of) {
                None if enters_last => return Ok(LocalAddress { scope: child, reference: None }),
                Some(Key::Name(name)) if self.names_something_in(child, &name, &rest[1..]) => {
                    (scope, root, steps) = (child, name, rest[1..].to_vec());
                }
                _ => break,
            }
        }
        Ok(LocalAddress { scope, reference: Some((root, steps)) })
    }

    /// Whether `module.m.ROOT.STEPS` goes on inside the module, rather than into one of its outputs.
    fn names_something_in(&self, module: Scope, root: &Name, steps: &[Step]) -> bool {
        let is_declared = |symbol| self.declared(module, symbol).is_ok();
        !steps.is_empty()
            && (!is_declared(Symbol::Output(root.clone()))
                || block_named(root, steps).is_ok_and(|(symbol, _)| is_declared(symbol)))
    }

    fn parse_address(&self, scope: Scope, address: &str) -> Result<(Name, Vec<Step>), NoAnswer> {
        let invalid = || NoAnswer::Invalid(format!("`{address}` is not an address"));
        let expression = parse_expression(address).map_err(|_| invalid())?.expression;
        let mut reference = None;
        self.evaluate_ad_hoc(&self.onlooker(scope), |evaluator| {
            reference = evaluate_steps(&expression, expression.root(), evaluator)?;
            Ok(Value::null())
        });
        reference.map(|(root, _, steps)| (root, steps)).ok_or_else(invalid)
    }
}

/// `[*]` in an address is the placeholder instance, so the steps after it go on from there.
fn flattened(steps: &[Step]) -> Vec<Step> {
    match steps {
        [name, Step { at, kind: StepKind::Splat(each) }] => {
            [&[name.clone(), Step { at: *at, kind: StepKind::Splat(Vec::new()) }], &each[..]].concat()
        }
        _ => steps.to_vec(),
    }
}

/// A part of an instance that no reference can name, and the number of steps that name it.
fn inner_part(steps: &[Step]) -> Option<(PartName, usize)> {
    let name = |position: usize| match steps.get(position).and_then(key_of) {
        Some(Key::Name(name)) => Some(name),
        _ => None,
    };
    match name(0)?.as_str() {
        "local" => Some((PartName::Local(name(1)?), 2)),
        "connection" => Some((PartName::Connection, 1)),
        "provisioner" => Some((PartName::Provisioners, 1)),
        _ => None,
    }
}
