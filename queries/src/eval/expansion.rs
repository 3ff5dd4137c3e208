//! `count`, `for_each` and `enabled`: which instances a block has, and references that pick among them.

use tflive_config::address::{InstanceKey, Key};
use tflive_config::finding::Level;
use tflive_config::{Formula, PartName, Symbol};
use tflive_engine::{Entries, Halt, Marks, Step, StepKind, Type, Value, convert};
use tflive_syntax::{Code, Name};

use super::evaluator::all;
use super::reference::{MADE_UP, block_named, finish, key_of, like, path_of, step_of};
use super::{Evaluator, Found, NodeProblem, Spot, UnknownCause};
use crate::db::{Interface, Kind, NodeKey, Phase, Unit};

/// The most instances of one block, counted over all instances of the modules around it.
pub const MAX_INSTANCES: usize = 200_000;

/// The instances that the value of an `Expansion` node stands for.
pub(crate) fn keys_of(expansion: &Value) -> Vec<InstanceKey> {
    match (expansion.as_bool(), expansion.items(), expansion.entries()) {
        (Some(enabled), ..) => enabled.then_some(InstanceKey::None).into_iter().collect(),
        (_, Some(items), _) => (0..items.len() as u32).map(InstanceKey::Index).collect(),
        (.., Some(entries)) => entries.iter().map(|(key, _)| InstanceKey::Key(key.clone())).collect(),
        _ => vec![InstanceKey::Placeholder],
    }
}

pub(crate) fn length_of(expansion: &Value) -> usize {
    expansion.items().map(<[_]>::len).or(expansion.entries().map(Entries::len)).unwrap_or(1)
}

/// What the steps after the name of a block pick from its instances.
pub(super) enum Selection {
    /// One instance, and the number of steps that picked it.
    Instance(InstanceKey, usize),
    Other(Found),
}

impl Evaluator<'_> {
    pub(super) fn count(&mut self, formula: &Formula) -> Result<Value, Halt> {
        let written = self.formula(formula)?;
        let reason = match convert(written.unmarked(), &Type::Number) {
            _ if written.marks().contains(Marks::EPHEMERAL) => "it is ephemeral".to_owned(),
            // The names of a secret's attributes are secret too.
            Err(_) if written.has_marks() => format!("it is {}", written.noun()),
            Err(_) => format!("it is of type {}", written.ty()),
            Ok(count) if count.is_null() => "it is null".to_owned(),
            Ok(count) if !count.is_known() => return Ok(self.unknown_expansion(formula, "count", &written)),
            Ok(count) => match count.as_number() {
                Some(number) if number.is_integer() && *number >= 0_i64.into() => {
                    return Ok(count.with_marks(written.marks()));
                }
                _ => "it is negative or a fraction".to_owned(),
            },
        };
        let summary = format!("`count` must be a whole number, zero or more, but {reason}");
        self.fail(self.problem(formula.site, Code::InvalidCount, summary))
    }

    pub(super) fn enabled(&mut self, formula: &Formula) -> Result<Value, Halt> {
        let written = self.formula(formula)?;
        match convert(&written.without_deep_marks(Marks::CONCEALED), &Type::Bool) {
            Ok(enabled @ Value::Bool(_)) => Ok(enabled),
            Ok(Value::Unknown(..)) => Ok(self.unknown_expansion(formula, "enabled", &written)),
            _ => {
                let summary = "`enabled` must be true or false, and neither sensitive nor ephemeral";
                self.fail(self.problem(formula.site, Code::InvalidCount, summary))
            }
        }
    }

    pub(super) fn for_each(&mut self, formula: &Formula) -> Result<Value, Halt> {
        let value = self.formula(formula)?;
        let reason = match &value {
            // Terraform accepts it, but its keys would show a secret.
            Value::Marked(Marks::CONCEALED, _) => {
                self.unknown_cause(UnknownCause::OnlyProviderKnows);
                return Ok(self.unknown_expansion(formula, "for_each", &value));
            }
            Value::Marked(..) => {
                "it is sensitive or ephemeral, and its keys would show in addresses".to_owned()
            }
            Value::Null(_) => "it is null".to_owned(),
            Value::Map(..) | Value::Object(..) => return Ok(value),
            Value::Open(..) => return Ok(self.unknown_expansion(formula, "for_each", &value)),
            Value::Unknown(..)
                if matches!(value.ty(), Type::Dynamic | Type::Map(_) | Type::Object(_) | Type::Set(_)) =>
            {
                return Ok(self.unknown_expansion(formula, "for_each", &value));
            }
            Value::Set(..) => match value.items().unwrap_or_default() {
                items if items.iter().all(|item| item.as_str().is_some()) => return Ok(value),
                _ if !value.is_wholly_known() => {
                    return Ok(self.unknown_expansion(formula, "for_each", &value));
                }
                items if items.iter().any(Value::is_null) => "the set holds a null".to_owned(),
                _ => format!("it is of type {}", value.ty()),
            },
            Value::List(..) | Value::Tuple(..) => {
                // It may be a set attribute that was written in brackets, which the report can tell.
                let problem =
                    self.problem(formula.site, Code::ForEachOverList, for_each_summary("it is a list"));
                self.report(problem.detail("Wrap it in `toset()`, or build a map with a `for` expression."));
                return Ok(Value::dynamic().same_as(&value));
            }
            _ => format!("it is of type {}", value.ty()),
        };
        self.fail(self.problem(formula.site, Code::InvalidForEach, for_each_summary(&reason)))
    }

    pub(super) fn unknown_expansion(&mut self, formula: &Formula, argument: &str, written: &Value) -> Value {
        if self.scope.phase == Phase::Plan {
            let summary =
                format!("`{argument}` is unknown, so `{}` has one placeholder instance", self.symbol);
            self.report(self.problem(formula.site, Code::UnknownInstances, summary).level(Level::Notice));
        }
        Value::dynamic().same_as(written)
    }

    pub(super) fn expansion(&mut self) -> Result<Value, Halt> {
        let part = self.interface.repetition().ok_or(Halt::Failed)?;
        let written = self.read(self.instance.node(self.db, Kind::Part(part.def)))?;
        if !written.is_known() || part.name == PartName::Enabled {
            return Ok(written);
        }
        let length = match part.name {
            PartName::Count => written.as_i64().and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX),
            _ => length_of(&written),
        };
        let in_all = length.saturating_mul(self.enclosing_instances()?);
        if in_all > MAX_INSTANCES {
            let summary = format!("`{}` is past the limit of {MAX_INSTANCES} instances", self.symbol);
            let problem =
                NodeProblem::new(Code::Limit, Spot::part(self.instance.slot, part.name.clone()), summary);
            return self.fail(problem.detail("The instances of the modules around it multiply its own."));
        }
        if self.db.tables().fallback().step_budget.is_some_and(|step_budget| in_all > step_budget.instances) {
            let spot = Spot::part(self.instance.slot, part.name.clone());
            return self.fail(NodeProblem { place: spot, ..self.past_its_share("instances") });
        }
        self.charge(length);
        let ty = self.instance_type();
        let unknown = Value::unknown(ty.clone().unwrap_or(Type::Dynamic));
        if length > 1 && self.interface.outline.provisions_peers {
            let summary =
                format!("the provisioners of `{}` make its instances wait for each other", self.symbol);
            let problem = NodeProblem::new(
                Code::Cycle,
                Spot::part(self.instance.slot, PartName::Provisioners),
                summary,
            );
            self.report(
                problem
                    .detail("Terraform sees a cycle. For the instance itself, write `self`.")
                    .level(Level::Strict),
            );
        }
        if part.name == PartName::Count || self.symbol.is_import() {
            return Ok(sequence(ty, vec![unknown; length]));
        }
        let Some(keys) = written.items() else {
            return Ok(self.db.tables().memo.outline(&written, ty.as_ref()));
        };
        Ok(Value::mapping(
            ty,
            keys.iter().filter_map(Value::as_name).map(|key| (key.clone(), unknown.clone())),
        ))
    }

    fn enclosing_instances(&mut self) -> Result<usize, Halt> {
        let db = self.db;
        let calls =
            std::iter::successors(self.scope.caller.as_ref(), |call| call.scope.key(db).caller.as_ref());
        let mut product = 1_usize;
        for call in calls.filter(|call| matches!(call.key, InstanceKey::Index(_) | InstanceKey::Key(_))) {
            let expansion = self.read(call.unit().shared().node(db, Kind::Expansion))?;
            product = product.saturating_mul(length_of(&expansion));
        }
        Ok(product)
    }

    pub(super) fn each_value(&mut self) -> Result<Value, Halt> {
        let part = self.interface.repetition().ok_or(Halt::Failed)?;
        let collection = self.read(self.instance.unit().shared().node(self.db, Kind::Part(part.def)))?;
        let found = match (&self.instance.key, &collection) {
            (InstanceKey::Key(key), Value::Set(..)) => return Ok(Value::String(key.clone())),
            (InstanceKey::Key(key), map) => map.get(key),
            (InstanceKey::Index(index), turns) => turns.items().and_then(|turns| turns.get(*index as usize)),
            _ => None,
        };
        found.cloned().ok_or(Halt::Failed)
    }

    /// The instances of a block, with no node read if it does not repeat.
    pub(super) fn expansion_of(&mut self, unit: Unit, interface: &Interface) -> Result<Value, Halt> {
        match interface.repetition() {
            Some(_) => self.read(unit.shared().node(self.db, Kind::Expansion)),
            None => Ok(Value::from(true)),
        }
    }

    pub(super) fn select(
        &mut self,
        unit: Unit,
        interface: &Interface,
        steps: &[Step],
    ) -> Result<Selection, Halt> {
        let expansion = self.expansion_of(unit, interface)?;
        let keyed = |name: Name| expansion.get(&name).map(|_| InstanceKey::Key(name.clone()));
        let picked = match (&expansion, steps.first().and_then(key_of)) {
            (Value::Bool(true), _) => return Ok(Selection::Instance(InstanceKey::None, 0)),
            (Value::Bool(false), _) => return Ok(Selection::Other(Found::whole(Value::null()))),
            (Value::Unknown(..), _) => return Ok(Selection::Other(Found::whole(self.unknown_block(unit)))),
            (_, Some(Key::Outline)) => None,
            (Value::Object(..) | Value::Map(..), Some(Key::Name(name))) => keyed(name),
            (Value::Object(..) | Value::Map(..), Some(Key::Index(index))) => keyed(index.to_string().into()),
            (_, Some(key)) => (key.position().filter(|position| *position < length_of(&expansion)))
                .map(|position| InstanceKey::Index(position as u32)),
            _ => return self.find(unit.shared().node(self.db, Kind::Whole)).map(Selection::Other),
        };
        Ok(picked.map_or(Selection::Other(Found::outline(expansion)), |key| Selection::Instance(key, 1)))
    }

    pub(super) fn all_instances(&mut self) -> Result<Value, Halt> {
        if let Some(unavailable) = self.unavailable_module() {
            return unavailable;
        }
        let unit = self.instance.unit();
        let expansion = self.expansion_of(unit, self.interface)?;
        let objects = keys_of(&expansion)
            .into_iter()
            .map(|key| self.read(unit.instance(key).node(self.db, Kind::Object)));
        let objects = all(objects)?;
        let ty = expansion.ty().element().cloned();
        Ok(match expansion.entries() {
            Some(entries) => Value::mapping(ty, entries.iter().map(|(key, _)| key.clone()).zip(objects)),
            None => sequence(ty, objects),
        })
    }

    /// `block[*].a.b` is a node, so that many readers cost one pass over the instances.
    pub(super) fn memoized_splat(
        &mut self,
        root: &Name,
        before: &[Step],
        each: &[Step],
    ) -> Result<Option<Value>, Halt> {
        let is_block =
            !matches!(root.as_str(), "var" | "local" | "self" | "count" | "each" | "path" | "terraform")
                && self.iterations.iter().all(|iteration| iteration.iterator != root);
        let named = block_named(root, before).ok().filter(|(_, used)| is_block && *used == before.len());
        let (Some((symbol, _)), mut path) = (named, path_of(each)) else { return Ok(None) };
        if self.is_checking() || path.len() < each.len() || path.contains(&Key::Outline) {
            return Ok(None);
        }
        let unit = self.instance.scope.unit(self.db, &symbol);
        let interface = self.interface_of(unit)?;
        // Inside a cycle, what an argument means depends on who reads it.
        if interface.part(&PartName::Count).is_none() || interface.graph_cycle(self.scope.module).is_some() {
            return Ok(None);
        }
        path.insert(0, Key::Splat);
        let whole = NodeKey { instance: unit.shared(), kind: Kind::Whole, path: None };
        let found = self.find(whole.member(self.db, &path))?;
        Ok((found.depth > 0).then_some(found.value))
    }

    /// Finds nothing where the reader has to try for itself, to get an error or warning at its own place.
    pub(super) fn splat_of_instances(&mut self, path: &[Key]) -> Result<Found, Halt> {
        let nothing = Ok(Found::whole(Value::null()));
        let unit = self.instance.unit();
        let expansion = self.expansion_of(unit, self.interface)?;
        let length = expansion.items().map_or(0, <[_]>::len);
        if length == 0 {
            return nothing;
        }
        let mut steps: Vec<_> = path.iter().map(|key| step_of(key, MADE_UP)).collect();
        let mut elements = Vec::with_capacity(length);
        for index in 0..length {
            steps[0].kind = StepKind::Index(Value::from(index));
            let found = match self.symbol {
                Symbol::Module(_) => self.locate_in_module(unit, &steps),
                _ => self.locate_in_resource(unit, &steps),
            };
            match found.and_then(|found| finish(found, &steps)) {
                Ok(element) if self.notes.problems.is_empty() => elements.push(element),
                Ok(_) | Err(Halt::Errors(_)) => return nothing,
                Err(halt) => return Err(halt),
            }
        }
        Ok(Found::whole(like(&expansion, elements)).below(path.len()))
    }
}

fn for_each_summary(reason: &str) -> String {
    format!("`for_each` must be a map or a set of strings, but {reason}")
}

fn sequence(element: Option<Type>, items: Vec<Value>) -> Value {
    match element {
        Some(ty) => Value::list(ty, items),
        None => Value::tuple(items),
    }
}
