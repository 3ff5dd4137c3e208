//! Says what the unknowns stand for that come from blocks rather than from operations.

use tflive_config::address::{InstanceKey, Key};
use tflive_engine::{Halt, Host, Operation, Step, StepKind, Term, Value, traverse};
use tflive_providers::derived_attributes;
use tflive_syntax::{ExprId, Name};

use super::reference::key_of;
use super::{Evaluator, Found};
use crate::db::{Instance, Unit};
use tflive_config::Symbol;

impl Evaluator<'_> {
    pub(super) fn term_of(&self, instance: &Instance) -> Term {
        Term::new(Operation::Object(instance.address(self.db).into()), [])
    }

    /// A block whose instances, or whose module, are unknown.
    pub(super) fn unknown_block(&self, unit: Unit) -> Value {
        if self.wants_terms() {
            self.term_of(&unit.instance(InstanceKey::None)).into()
        } else {
            Value::dynamic()
        }
    }

    /// An unknown that stands for a name, such as `var.zone`.
    pub(super) fn named(&self, unknown: Value, name: impl FnOnce() -> String) -> Value {
        unknown.with_term(self.wants_terms().then(|| Term::new(Operation::Input(name().into()), [])))
    }

    /// Names what the steps have found in an instance.
    pub(super) fn found_in(&self, instance: &Instance, steps: &[Step], found: Found) -> Found {
        if found.is_outline || !found.value.has_anonymous() || !self.wants_terms() {
            return found;
        }
        let keys = steps[..found.depth()].iter().filter_map(key_of);
        let term =
            keys.fold(self.term_of(instance), |whole, key| Term::member(&whole.into(), key.to_value()));
        found.map(|value| value.standing_for(term))
    }

    /// Names an attribute that this instance leaves to its provider. A document that would be computed on
    /// this machine, were its arguments known, is shown with them.
    pub(super) fn own_result(&mut self, name: &Name, value: Value) -> Result<Value, Halt> {
        if !value.has_anonymous() || !self.wants_terms() {
            return Ok(value);
        }
        let mut term = Term::member(&self.term_of(self.instance).into(), Value::String(name.clone()));
        if let Symbol::Resource { kind, .. } = self.symbol
            && self.interface.reads_locally()
            && derived_attributes(kind).contains(&name.as_str())
        {
            let arguments = self.aside(|this| this.arguments_as_written().map(Value::object))?;
            term = Term::new(Operation::Annotated, [term.into(), arguments]);
        }
        Ok(value.standing_for(term))
    }

    /// Evaluates something only to say what an unknown stands for. A failure gives an unknown.
    pub(super) fn aside(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Value, Halt>,
    ) -> Result<Value, Halt> {
        let was_aside = self.look_aside(true);
        let result = work(self);
        self.look_aside(was_aside);
        if matches!(result, Err(Halt::Poison)) { result } else { Ok(result.unwrap_or(Value::dynamic())) }
    }

    /// What stands in for a reference that must not be followed from aside, since it may close a cycle.
    pub(super) fn unfollowed(&self, root: &Name, steps: &[Step]) -> Option<Value> {
        let may_cycle = match (root.as_str(), steps.first().and_then(key_of)) {
            ("count" | "each" | "path" | "terraform", _) => false,
            _ if self.iterations.iter().any(|iteration| iteration.iterator == root) => false,
            ("self", _) => true,
            ("local", Some(Key::Name(name))) if self.interface.scoped_local(&name).is_some() => true,
            _ => self.interface.graph_cycle(self.scope.module).is_some(),
        };
        let start = || Value::from(Term::new(Operation::Input(root.clone()), []));
        may_cycle.then(|| traverse(&start(), steps).unwrap_or_else(|_| start()))
    }

    /// An unknown key is looked up among the keys of a collection alone, but what it picks depends on the members.
    pub(super) fn picked_by_unknown_key(
        &mut self,
        picked: Value,
        (root, at): (&Name, ExprId),
        steps: &[Step],
    ) -> Result<Value, Halt> {
        let is_unknown = |step: &Step| matches!(&step.kind, StepKind::Index(key) if !key.is_known());
        let Some(position) = steps.iter().position(is_unknown).filter(|_| self.wants_terms()) else {
            return Ok(picked);
        };
        let (before, rest) = steps.split_at(position);
        let whole = self
            .aside(|this| this.unfollowed(root, before).map_or_else(|| this.resolve(root, at, before), Ok))?;
        let traced = traverse(&whole, rest).ok().filter(|traced| !traced.is_known());
        Ok(match traced {
            Some(traced) => picked.with_term(None).same_as(&traced),
            None => picked,
        })
    }
}
