//! Module calls as their callers see them, and outputs.

use tflive_config::address::{InstanceKey, Key};
use tflive_config::finding::Level;
use tflive_config::supplied::ResultKey;
use tflive_config::{FolderId, Formula, ModuleSource, Symbol};
use tflive_engine::{Halt, Marks, Step, Type, Value};
use tflive_syntax::{Code, Name};

use super::evaluator::all;
use super::expansion::Selection;
use super::reference::key_of;
use super::{Evaluator, Found, NodeProblem, Spot, UnknownCause};
use crate::db::{Db, Instance, Interface, Kind, NodeKey, Phase, Scope, ScopeKey, Unit};

/// The module instance that an instance of a call makes, if its source is at hand.
pub(crate) fn child_scope(db: &dyn Db, call: Instance, interface: &Interface) -> Option<Scope> {
    let outer = call.scope.key(db);
    let (module, ModuleSource::Folder { folder, path, .. }) = interface.link(outer.module)?.child.as_ref()?
    else {
        return None;
    };
    let phase = match (outer.phase, &call.key) {
        (Phase::Plan, InstanceKey::Placeholder) => Phase::Speculative,
        (phase, _) => phase,
    };
    let key = ScopeKey { module: *module, folder: *folder, path: path.clone(), phase, caller: Some(call) };
    Some(Scope::new(db, key))
}

impl<'db> Evaluator<'db> {
    fn source(&self, interface: &'db Interface) -> Option<&'db ModuleSource> {
        interface.link(self.scope.module)?.child.as_ref().map(|(_, source)| source)
    }

    pub(super) fn locate_in_module(&mut self, unit: Unit, steps: &[Step]) -> Result<Found, Halt> {
        let interface = self.interface_of(unit)?;
        let Some(ModuleSource::Folder { folder, .. }) = self.source(interface) else {
            return self.find(unit.shared().node(self.db, Kind::Whole));
        };
        if self.is_checking() {
            let outputs = interface.repetition().is_none().then(|| self.output_outline(*folder));
            return Ok(Found::whole(outputs.unwrap_or_else(Value::dynamic)));
        }
        let (call, used) = match self.select(unit, interface, steps)? {
            Selection::Instance(key, used) => (unit.instance(key), used),
            Selection::Other(found) => return Ok(found),
        };
        let found = match steps.get(used).and_then(key_of) {
            Some(Key::Name(name)) if self.overridden_outputs(&call, interface).is_none() => {
                let child = child_scope(self.db, call, interface).ok_or(Halt::Failed)?;
                self.locate_output(child, name, &steps[used..])?
            }
            Some(Key::Outline) => Found::outline(self.output_outline(*folder)),
            _ => self.find(call.node(self.db, Kind::Object))?,
        };
        Ok(found.below(used))
    }

    /// The first step is the output's name.
    fn locate_output(&mut self, child: Scope, name: Name, steps: &[Step]) -> Result<Found, Halt> {
        let output = child.unit(self.db, &Symbol::Output(name.clone()));
        let Ok(interface) = self.interface_of(output) else {
            return Ok(Found::outline(self.output_outline(child.key(self.db).folder)));
        };
        if let Some(advice) = &interface.outline.deprecated {
            let spot = self.spot(self.site, self.reference);
            let problem =
                NodeProblem::new(Code::DeprecatedOutput, spot, format!("the output `{name}` is deprecated"));
            self.report(problem.detail(advice.as_str()).level(Level::Warning));
        }
        let part = self.value_part(output)?;
        let whole = NodeKey { instance: output.shared(), kind: Kind::Part(part.def), path: None };
        self.narrow(&whole, part.splits, steps, 1)
    }

    fn output_outline(&mut self, folder: FolderId) -> Value {
        Value::object(self.listing_of(folder).outputs.iter().map(|name| (name.clone(), Value::dynamic())))
    }

    fn overridden_outputs(&mut self, call: &Instance, interface: &Interface) -> Option<Value> {
        interface.is_supplied.then(|| self.supplied(ResultKey::Module(call.address(self.db))).values(None))?
    }

    /// What this block stands for, if it calls a module whose source is not at hand.
    pub(super) fn unavailable_module(&mut self) -> Option<Result<Value, Halt>> {
        match (self.symbol, self.source(self.interface)) {
            (Symbol::Module(_), Some(ModuleSource::NotInstalled)) => {
                self.unknown_cause(UnknownCause::ModuleNotInstalled);
                Some(Ok(self.unknown_block(self.instance.unit())))
            }
            (Symbol::Module(_), None | Some(ModuleSource::Invalid)) => Some(Err(Halt::Failed)),
            _ => None,
        }
    }

    /// The type that all instances of this module call share, if every output declares its own in full.
    pub(super) fn instance_type(&mut self) -> Option<Type> {
        let ModuleSource::Folder { folder, .. } = self.source(self.interface)? else { return None };
        self.listing_of(*folder).typed_outputs.clone()
    }

    pub(super) fn module_object(&mut self) -> Result<Value, Halt> {
        let child = child_scope(self.db, self.instance.clone(), self.interface).ok_or(Halt::Failed)?;
        let overridden = self.overridden_outputs(self.instance, self.interface);
        let outputs = self.listing_of(child.key(self.db).folder).outputs.iter().map(|name| {
            let output = child.unit(self.db, &Symbol::Output(name.clone()));
            let value = match &overridden {
                Some(given) => given.get(name).cloned().unwrap_or_else(Value::null),
                None => {
                    let part = self.value_part(output)?;
                    self.read(output.shared().node(self.db, Kind::Part(part.def)))?
                }
            };
            Ok((name.clone(), value))
        });
        Ok(Value::object(all(outputs)?))
    }

    pub(super) fn output(&mut self, formula: &Formula) -> Result<Value, Halt> {
        let (symbol, outline) = (self.symbol, &*self.interface.outline);
        let written = self.formula(formula)?;
        let marks = written.deep_marks();
        let value = written.with_marks(self.declared_marks());
        let value = match outline.constraint.as_ref().map(|constraint| constraint.apply(&value)) {
            None => value,
            Some(Ok(converted)) => converted,
            Some(Err(error)) => {
                let summary = format!("the value does not fit the type of `{symbol}`");
                let problem = self.problem(formula.site, Code::InvalidOutputValue, summary);
                return self.fail(problem.detail(super::sentence(error)));
            }
        };
        if marks.contains(Marks::EPHEMERAL) && !outline.ephemeral {
            let summary = format!("`{symbol}` is not ephemeral, but its value is");
            return self.fail(self.problem(formula.site, Code::EphemeralValue, summary));
        }
        let is_root = self.scope.caller.is_none() && !self.is_checking();
        if is_root && outline.ephemeral {
            let summary = "a root module's output cannot be ephemeral";
            self.report(NodeProblem::new(Code::EphemeralValue, Spot::Header(self.instance.slot), summary));
        }
        if is_root && value.deep_marks().contains(Marks::SENSITIVE) && !outline.sensitive {
            let summary = format!("`{symbol}` would reveal a sensitive value");
            let problem = NodeProblem::new(Code::SensitiveOutput, Spot::Header(self.instance.slot), summary);
            self.report(problem.detail("Add `sensitive = true` to the output if that is intended."));
        }
        Ok(value)
    }
}
