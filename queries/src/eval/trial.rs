//! What providers give the instances of a run in a test.

use tflive_config::address::{InstanceKey, Key, ObjectPath};
use tflive_config::supplied::{ResultKey, Trial};
use tflive_config::{Mode, Symbol, Trigger};
use tflive_engine::{Halt, Step, Value};
use tflive_syntax::{Code, Name};

use super::reference::name_at;
use super::{Evaluator, Found, NodeProblem, Spot, UnknownCause, part_node};
use crate::db::{Instance, Kind};

fn is_same(old: Option<&Value>, new: Option<&Value>) -> bool {
    let [old, new] = [old, new].map(|it| it.cloned().unwrap_or(Value::null()));
    old.equality(&new) == Some(true)
}

impl<'db> Evaluator<'db> {
    pub(super) fn trial(&mut self) -> Option<&'db Trial> {
        self.db.environment().validates.then(|| self.supplied(ResultKey::Trial).trial.as_deref())?
    }

    fn path_of(&self, instance: &Instance) -> ObjectPath {
        ObjectPath::of(&instance.scope.address(self.db), instance.slot.symbol(self.db), &instance.key)
    }

    pub(super) fn given_in_trial(&mut self, trial: &Trial) -> Result<Value, Halt> {
        let Symbol::Resource { mode, kind, .. } = self.symbol else { return Err(Halt::Failed) };
        let (address, written) =
            (self.instance.address(self.db), Value::object(self.arguments_as_written()?));
        let mock = trial.mock(self.root_provider()?.as_ref(), *mode, kind, &address);
        let prior = self.kept_in_trial(trial, mock.is_none())?;
        let Some(mock) = mock else {
            return Ok(match (kind.as_str(), prior) {
                ("terraform_data", _) => self.built_in_data(trial, prior, &written),
                (_, Some(prior)) => prior.clone(),
                (_, None) => trial
                    .invent(&address, |it| it.local(kind, &written, trial.is_applying))
                    .unwrap_or(Value::null()),
            });
        };
        let (given, during_plan) =
            (mock.map_or(Value::object([]), |it| it.values.clone()), mock.is_some_and(|it| it.during_plan));
        let schema = match (prior, self.interface.schema()) {
            (Some(prior), _) => return Ok(prior.clone()),
            _ if *mode != Mode::Data && !trial.is_applying && !during_plan => return Ok(Value::null()),
            (None, None) => return Ok(given),
            (None, Some(schema)) => schema,
        };
        let summary = match trial.invent(&address, |it| (it.fill(schema, &written, &given), it.has_invented))
        {
            (Ok(_), true) if *mode == Mode::Managed && during_plan && trial.is_applying => {
                format!("`{address}` is filled in while planning, and apply makes up other strings for it")
            }
            (Ok(filled), _) => return Ok(filled),
            (Err(name), _) => format!("the mocked value of `{name}` does not fit its type in `{address}`"),
        };
        self.fail(NodeProblem::new(Code::InvalidMock, Spot::Header(self.instance.slot), summary))
    }

    fn built_in_data(&self, trial: &Trial, prior: Option<&Value>, written: &Value) -> Value {
        let is_kept = prior.is_some_and(|old| {
            self.interface.keeps_recorded("input") || is_same(old.get("input"), written.get("input"))
        });
        let output = if is_kept {
            prior.and_then(|it| it.get("output"))
        } else {
            written.get("input").filter(|_| trial.is_applying)
        };
        let created = || {
            trial
                .is_applying
                .then(|| trial.invent(self.instance.address(self.db), tflive_providers::Inventor::uuid))
        };
        let id = prior.and_then(|it| it.get("id")).cloned().or_else(created);
        Value::object(
            [("id", id), ("output", output.cloned())]
                .into_iter()
                .filter_map(|(name, it)| Some((name.into(), it?))),
        )
    }

    /// What the state has of this instance, unless it is replaced. Only a real provider replaces for an argument.
    fn kept_in_trial<'t>(&mut self, trial: &'t Trial, is_real: bool) -> Result<Option<&'t Value>, Halt> {
        let Some(prior) = trial.prior(&self.path_of(self.instance)).filter(|_| self.symbol.is_managed())
        else {
            return Ok(None);
        };
        let mut is_replaced = trial.replaced.contains(&self.instance.address(self.db));
        for (name, written) in
            self.arguments_as_written()?.iter().filter(|(name, _)| is_real && name != "input")
        {
            let converted = self.interface.field(name).and_then(|field| field.convert(written).ok());
            is_replaced |=
                !self.interface.keeps_recorded(name) && !is_same(prior.get(name), converted.as_ref());
        }
        for trigger in self.interface.outline.lifecycle.iter().flat_map(|lifecycle| &lifecycle.triggers) {
            is_replaced |= self.fires(trial, trigger)?;
        }
        if is_replaced && self.interface.outline.lifecycle.as_ref().is_some_and(|it| it.prevent_destroy) {
            let summary = format!("`{}` would be replaced, which `prevent_destroy` forbids", self.symbol);
            return self.fail(NodeProblem::new(Code::InvalidTest, Spot::Header(self.instance.slot), summary));
        }
        Ok((!is_replaced).then_some(prior))
    }

    fn fires(&mut self, trial: &Trial, trigger: &Trigger) -> Result<bool, Halt> {
        let unit = self.instance.scope.unit(self.db, &trigger.resource);
        let keys = match &trigger.key {
            InstanceKey::None => self.instance_keys(unit)?,
            InstanceKey::Placeholder => vec![self.instance.key.clone()],
            key => vec![key.clone()],
        };
        let interface = self.interface_of(unit)?;
        for instance in keys.into_iter().map(|key| unit.instance(key)) {
            let Some(prior) = trial.prior(&self.path_of(&instance)) else { continue };
            let object = self.read(instance.node(self.db, Kind::Object))?;
            let written = interface.arguments().map(|(name, _)| name.clone()).chain(["id".into()]);
            let names = if let Some(Key::Name(name)) = trigger.attribute.first() {
                vec![name.clone()]
            } else {
                written.collect()
            };
            if names.iter().any(|name| !is_same(prior.get(name), object.get(name))) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn ignored_in_trial(
        &mut self,
        trial: &Trial,
        name: &Name,
        planned: Value,
    ) -> Result<Value, Halt> {
        let Symbol::Resource { mode, kind, .. } = self.symbol else { return Ok(planned) };
        let is_real = trial
            .mock(self.root_provider()?.as_ref(), *mode, kind, &self.instance.address(self.db))
            .is_none();
        Ok(match self.kept_in_trial(trial, is_real)?.and_then(|prior| prior.get(name)) {
            Some(old) if self.interface.outline.ignored_in(name).any(<[_]>::is_empty) => old.clone(),
            Some(old) if !is_same(Some(old), Some(&planned)) => {
                self.unknown_cause(UnknownCause::OnlyProviderKnows);
                Value::unknown(planned.ty()).with_marks(planned.deep_marks())
            }
            _ => planned,
        })
    }

    /// The names that only an assertion has.
    pub(super) fn locate_in_test(&mut self, root: &Name, steps: &[Step]) -> Result<Option<Found>, Halt> {
        let names = self.test_names.as_ref().and_then(|all| all.get(root)).cloned();
        Ok(match (root.as_str(), names) {
            ("run", Some(runs)) => Some(Found::whole(runs)),
            ("var", Some(others)) => {
                let name = name_at(steps, 0)?;
                let is_declared = self.db.variable_slot(self.scope.folder, name).interface(self.db).is_some();
                others.get(name).filter(|_| !is_declared).map(|value| Found::whole(value.clone()).below(1))
            }
            ("output", _) => {
                let unit = self.instance.scope.unit(self.db, &Symbol::Output(name_at(steps, 0)?.clone()));
                let (interface, part) = (self.interface_of(unit)?, self.value_part(unit)?);
                Some(self.narrow(&part_node(&unit.shared(), interface, part), false, steps, 1)?)
            }
            _ => None,
        })
    }
}
