//! `import` blocks: their instances, their targets and their ids.

use tflive_config::address::{InstanceKey, ObjectPath};
use tflive_config::finding::Level;
use tflive_config::{Formula, PartName};
use tflive_engine::{Halt, Marks, StepKind, Type, Value, convert, evaluate_steps};
use tflive_syntax::{Code, Name, Release};

use super::blocks::elements_of;
use super::reference::shared_if_possible;
use super::{Evaluator, child_scope, keys_of};
use crate::db::{Kind, Phase};

impl Evaluator<'_> {
    pub(super) fn import_part(&mut self, part: &PartName, formula: &Formula) -> Result<Value, Halt> {
        match part {
            PartName::ForEach => self.import_turns(formula),
            PartName::Argument(name) => self.import_id(name, formula),
            _ => self.import_target(formula),
        }
    }

    /// A tuple with `each` for every instance. These are numbered, since the keys may be of any type, or secret.
    fn import_turns(&mut self, formula: &Formula) -> Result<Value, Halt> {
        let collection = self.formula(formula)?;
        let marks = collection.marks();
        let elements = match elements_of(collection.unmarked()) {
            _ if collection.is_null() => Vec::new(),
            Some(elements) if !marks.contains(Marks::EPHEMERAL) => elements,
            None if !collection.ty().is_primitive() => {
                return Ok(self.unknown_expansion(formula, "for_each", &collection));
            }
            _ => {
                let summary = "`for_each` must be a collection that is not ephemeral";
                return self.fail(self.problem(formula.site, Code::InvalidForEach, summary));
            }
        };
        let key_marks = if marks.is_empty() { marks } else { Marks::CONCEALED };
        Ok(Value::tuple(elements.into_iter().map(|(key, value)| {
            Value::object([
                ("key".into(), key.with_marks(key_marks)),
                ("value".into(), value.with_marks(marks)),
            ])
        })))
    }

    fn import_id(&mut self, name: &Name, formula: &Formula) -> Result<Value, Halt> {
        let written = self.formula(formula)?;
        let id = if name == "id" { convert(&written, &Type::String).ok() } else { Some(written) };
        let Some(id) = id.filter(|id| !id.is_null() && id.as_str() != Some("")) else {
            let summary = format!(
                "`{name}` must be {}",
                if name == "id" { "a string that is not empty" } else { "an object" }
            );
            return self.fail(self.problem(formula.site, Code::InvalidImport, summary));
        };
        if !id.is_wholly_known() {
            self.unknown_to_import(formula, name);
        }
        Ok(id)
    }

    /// The report keeps this only if Terraform would not know it either.
    fn unknown_to_import(&mut self, formula: &Formula, name: &str) {
        if self.scope.phase == Phase::Plan {
            let summary = format!("`{name}` of an import has to be known before apply");
            self.report(self.problem(formula.site, Code::UnknownImport, summary).level(Level::Notice));
        }
    }

    /// The whole address, as text.
    fn import_target(&mut self, formula: &Formula) -> Result<Value, Halt> {
        let mut target = self.interface.outline.target.clone().ok_or(Halt::Failed)?;
        let expression = &formula.expression;
        let steps = self.within(formula, |this| evaluate_steps(expression, expression.root(), this))?;
        let written = steps.into_iter().flat_map(|(.., steps)| steps).filter_map(|step| match step.kind {
            StepKind::Index(key) => Some(key),
            _ => None,
        });
        let mut marks = Marks::NONE;
        for ((_, key), written) in
            target.0.iter_mut().filter(|(_, key)| *key != InstanceKey::None).zip(written)
        {
            marks |= written.marks();
            *key = match (written.as_name(), written.as_i64().and_then(|index| index.try_into().ok())) {
                _ if !written.is_known() => InstanceKey::Placeholder,
                (Some(name), _) if marks.without(Marks::CONCEALED).is_empty() => {
                    InstanceKey::Key(name.clone())
                }
                (_, Some(index)) if marks.without(Marks::CONCEALED).is_empty() => InstanceKey::Index(index),
                _ => {
                    let summary = "a key in `to` must be a string or a whole number, and not sensitive";
                    return self.fail(self.problem(formula.site, Code::InvalidImport, summary));
                }
            };
        }
        if target.0.iter().any(|(_, key)| *key == InstanceKey::Placeholder) || self.is_checking() {
            self.unknown_to_import(formula, "to");
            return Ok(Value::unknown(Type::String));
        }
        if self.imports_apply(self.scope.caller.is_none()) && self.is_absent(&target)? {
            // A computed key may be made from a secret, so the address is given as it is written.
            let written = self.interface.outline.target.as_ref().unwrap_or(&target);
            let summary = format!("there is no instance `{written}` to import into");
            self.report(self.problem(formula.site, Code::InvalidImport, summary));
        }
        let module = self.instance.scope.address(self.db);
        Ok(Value::string(if module.is_root() { target.to_string() } else { format!("{module}.{target}") })
            .with_marks(marks))
    }

    /// Before Terraform 1.16, only those of the root module do.
    fn imports_apply(&self, is_in_root: bool) -> bool {
        is_in_root || self.db.environment().release == Release::Next
    }

    /// Whether it is certain that the configuration makes no such instance.
    fn is_absent(&mut self, target: &ObjectPath) -> Result<bool, Halt> {
        let mut scope = self.instance.scope;
        for (depth, (symbol, key)) in target.0.iter().enumerate() {
            let unit = scope.unit(self.db, symbol);
            // The static checks report a first name that is not declared.
            let Ok(interface) = self.interface_of(unit) else { return Ok(depth > 0) };
            let expansion = self.expansion_of(unit, interface)?;
            let is_there = match key {
                _ if !expansion.is_known() || interface.outline.broken => return Ok(false),
                InstanceKey::Index(index) => {
                    expansion.items().is_some_and(|items| (*index as usize) < items.len())
                }
                InstanceKey::Key(name) => expansion.get(name).is_some(),
                _ => expansion.as_bool() == Some(true),
            };
            match child_scope(self.db, unit.instance(key.clone()), interface).filter(|_| is_there) {
                Some(child) => scope = child,
                None => return Ok(!is_there),
            }
        }
        Ok(false)
    }

    /// An object of this block's ids, by the addresses of their targets.
    pub(super) fn imported_ids(&mut self) -> Result<Value, Halt> {
        let (unit, interface) = (self.instance.unit(), self.interface);
        let (Some(to), Some(id)) =
            (interface.part(&PartName::IMPORT_TARGET), interface.argument(&"id".into()))
        else {
            return Ok(Value::object([]));
        };
        let mut ids = Vec::new();
        for key in keys_of(&self.expansion_of(unit, interface)?) {
            let (db, instance) = (self.db, unit.instance(key));
            let [to, id] = [to, id]
                .map(|part| shared_if_possible(&instance, part, Kind::Part(part.def)).member(db, &[]));
            if let Some(address) = self.read(to)?.as_name() {
                ids.push((address.clone(), self.read(id)?.concealed()));
            }
        }
        Ok(Value::object(ids))
    }

    /// The id that an `import` block gives this instance, for the few types that keep it as it is written.
    pub(super) fn imported(&mut self) -> Result<Value, Halt> {
        let link = self.interface.link(self.scope.module).filter(|_| self.interface.keeps_imported_id());
        for (depth, import) in link.map_or(&[][..], |link| &link.imports) {
            if !self.imports_apply(*depth == 0) {
                continue;
            }
            let unit = self.enclosing_scope(*depth).unit(self.db, import);
            if let Some(id) =
                self.read(unit.shared().node(self.db, Kind::Whole))?.get(&self.instance.address(self.db))
            {
                return Ok(Value::object([("id".into(), id.clone())]));
            }
        }
        Ok(Value::null())
    }
}
