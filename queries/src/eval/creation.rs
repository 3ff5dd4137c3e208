//! What must happen before an instance has results: its dependencies, and whether a read is deferred.

use tflive_config::address::InstanceKey;
use tflive_config::supplied::{ResultKey, SuppliedResult};
use tflive_config::{GraphCycleId, Mode, Symbol};
use tflive_engine::{Halt, Value};
use tflive_syntax::Name;

use super::{Evaluator, child_scope, keys_of};
use crate::db::{Interface, Kind, Phase, Scope, ScopeKey, Unit};

/// Whether the instances of a block have a `Given` node.
pub(crate) fn takes_results(symbol: &Symbol, interface: &Interface, scope: &ScopeKey) -> bool {
    match symbol {
        _ if scope.phase == Phase::Check || interface.outline.broken => false,
        Symbol::Resource { mode: Mode::Data, .. } => true,
        _ if interface.link(scope.module).is_some_and(|link| !link.imports.is_empty())
            && interface.keeps_imported_id() =>
        {
            true
        }
        Symbol::Resource { .. } => interface.is_supplied,
        _ => false,
    }
}

impl<'db> Evaluator<'db> {
    pub(super) fn given(&mut self) -> Result<Value, Halt> {
        let Symbol::Resource { mode, .. } = self.symbol else { return Err(Halt::Failed) };
        if *mode == Mode::Data
            && !self.trial().is_some_and(|trial| trial.is_applying)
            && self.is_deferred()?
        {
            return Ok(Value::dynamic());
        }
        if let Some(trial) = self.trial() {
            return self.given_in_trial(trial);
        }
        if let Some(results) = self.kept().and_then(|kept| kept.results.as_ref()) {
            return Ok(results.clone());
        }
        let supplied = self.supplied_result()?;
        // A plan reads a data source again, so what is computed here is newer than the state.
        if self.interface.reads_locally()
            && !supplied.is_some_and(|supplied| supplied.is_mocked())
            && let Some(result) = self.read_locally()?
        {
            return Ok(result);
        }
        let Some(supplied) = supplied else { return self.imported() };
        let recorded = supplied.recorded(self.interface.schema());
        let is_current = recorded.as_ref().map(|recorded| self.is_current(recorded)).transpose()?;
        match supplied.over(recorded.filter(|_| is_current == Some(true))) {
            None if is_current.is_none() => self.imported(),
            given => Ok(given.unwrap_or(Value::null())),
        }
    }

    pub(super) fn supplied_result(&mut self) -> Result<Option<&'db SuppliedResult>, Halt> {
        let (Symbol::Resource { mode, kind, .. }, true) = (self.symbol, self.interface.is_supplied) else {
            return Ok(None);
        };
        let key =
            ResultKey::Instance(self.root_provider()?, *mode, kind.clone(), self.instance.address(self.db));
        Ok(Some(self.supplied(key)))
    }

    /// The module instance around this one that so many calls lead to.
    pub(super) fn enclosing_scope(&self, depth: usize) -> Scope {
        let outward = |scope: &Scope| Some(scope.key(self.db).caller.as_ref()?.scope);
        let scopes = || std::iter::successors(Some(self.instance.scope), outward);
        scopes().nth(scopes().count().saturating_sub(depth + 1)).unwrap_or(self.instance.scope)
    }

    fn is_deferred(&mut self) -> Result<bool, Halt> {
        for (calls, symbol) in
            self.interface.link(self.scope.module).into_iter().flat_map(|link| link.waits_for.iter())
        {
            if self.is_pending(calls, symbol)? {
                return Ok(true);
            }
        }
        Ok(self.arguments_as_written()?.iter().any(|(_, value)| !value.is_wholly_known()))
    }

    /// Whether the plan creates an instance of a resource. In the data source's own module, only that
    /// instance of the module counts.
    fn is_pending(&mut self, calls: &[Name], symbol: &Symbol) -> Result<bool, Halt> {
        let module: String = calls.iter().map(|call| format!("module.{call}.")).collect();
        if self.supplied(ResultKey::Creation(format!("{module}{symbol}"))).is_created {
            return Ok(false);
        }
        let own = self.instance.scope;
        if own.address(self.db).calls().iter().map(|(call, _)| call).eq(calls) {
            return self.has_instances(own, &[], symbol);
        }
        self.has_instances(self.enclosing_scope(0), calls, symbol)
    }

    fn has_instances(&mut self, scope: Scope, calls: &[Name], symbol: &Symbol) -> Result<bool, Halt> {
        let Some((call, deeper)) = calls.split_first() else {
            return Ok(!self.instance_keys(scope.unit(self.db, symbol))?.is_empty());
        };
        for child in self.children(scope.unit(self.db, &Symbol::Module(call.clone())))? {
            if self.has_instances(child, deeper, symbol)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn instance_keys(&mut self, unit: Unit) -> Result<Vec<InstanceKey>, Halt> {
        let interface = self.interface_of(unit)?;
        Ok(keys_of(&self.expansion_of(unit, interface)?))
    }

    fn children(&mut self, call: Unit) -> Result<Vec<Scope>, Halt> {
        let interface = self.interface_of(call)?;
        let keys = self.instance_keys(call)?.into_iter();
        Ok(keys.filter_map(|key| child_scope(self.db, call.instance(key), interface)).collect())
    }

    pub(super) fn exists(&mut self) -> Result<Value, Halt> {
        let graph_cycle = self.interface.graph_cycle(self.scope.module).ok_or(Halt::Failed)?;
        self.arguments_as_written()?;
        let db = self.db;
        for dependent in
            std::iter::successors(Some(self.instance), |inner| inner.scope.key(db).caller.as_ref())
        {
            let interface = self.interface_of(dependent.unit())?;
            for symbol in &interface.outline.depends_on {
                self.wait_for(dependent.scope, symbol, graph_cycle)?;
            }
        }
        Ok(Value::from(true))
    }

    /// Only members of the same graph cycle can lead back here.
    fn wait_for(&mut self, scope: Scope, symbol: &Symbol, graph_cycle: &GraphCycleId) -> Result<(), Halt> {
        let unit = scope.unit(self.db, symbol);
        let interface = self.interface_of(unit)?;
        match symbol {
            _ if interface.graph_cycle(scope.key(self.db).module) != Some(graph_cycle) => {}
            Symbol::Resource { .. } => {
                for key in self.instance_keys(unit)? {
                    self.read(unit.instance(key).node(self.db, Kind::Exists))?;
                }
            }
            Symbol::Module(_) => {
                for child in self.children(unit)? {
                    let folder = child.key(self.db).folder;
                    for inner in &self.listing_of(folder).in_graph_cycle {
                        self.wait_for(child, inner, graph_cycle)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
