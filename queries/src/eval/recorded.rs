//! What a state says of an instance whose block may have been edited since.

use tflive_config::address::Key;
use tflive_config::supplied::Kept;
use tflive_engine::{Halt, Type, Value, convert, find, from_json};
use tflive_providers::{Field, Instance, UnknownTypes};
use tflive_syntax::Name;

use super::{Evaluator, UnknownCause};

impl<'db> Evaluator<'db> {
    pub(super) fn kept(&self) -> Option<&'db Kept> {
        let kept =
            self.interface.is_supplied.then(|| &self.db.environment().kept).filter(|kept| !kept.is_empty());
        kept?.get(&self.instance.address(self.db))
    }

    /// Whether the arguments are still those that the recorded results came from.
    pub(super) fn is_current(&mut self, recorded: &Value) -> Result<bool, Halt> {
        let (interface, written) = (self.interface, self.arguments_as_written()?);
        let (argument, unknown) = (|name: &str| find(&written, name).cloned(), Value::dynamic());
        let instance =
            Instance { argument: &argument, settings: &unknown, given: &unknown, types: UnknownTypes::Exact };
        let is_managed = self.symbol.is_managed();
        Ok(recorded.entries().unwrap_or_default().iter().all(|(name, old)| {
            let ignored: Vec<_> = interface.outline.ignored_in(name).collect();
            let (field, own) = (interface.field(name), find(&written, name).filter(|own| !own.is_null()));
            let is_blocks = interface.argument(name).is_some_and(|part| part.is_blocks);
            let is_partial = is_blocks
                || field.is_some_and(|field| field.nested().is_some() || field.block_schema().is_some());
            let is_ordered = |field: &Field| {
                matches!(field.ty(), Type::Dynamic)
                    || matches!(field.ty(), Type::List(element) if element.is_primitive())
            };
            let may_be_set = !field.is_some_and(is_ordered);
            let agrees = |value: &Value| Comparison { is_partial, may_be_set }.agrees(value, old, &ignored);
            // The provider may store an argument in another form, or give an unset one a default.
            let planned = || {
                let (resource_type, field) = interface.resource_type().zip(field)?;
                let converted = own.map(|own| field.convert(own)).transpose().ok()?;
                Some(resource_type.plan(name, field, converted.as_ref(), &instance))
            };
            match (own, field) {
                (_, Some(Field::Attribute(attribute))) if attribute.write_only => true,
                (Some(own), _) => agrees(own) || planned().is_some_and(|planned| agrees(&planned)),
                (None, Some(Field::Attribute(attribute)))
                    if is_managed && !attribute.computed && !is_blank(old) =>
                {
                    planned().is_none_or(|planned| !planned.is_wholly_known() || agrees(&planned))
                }
                (None, _) => true,
            }
        }))
    }

    /// The planned value of an argument that `ignore_changes` may keep as it is recorded.
    pub(super) fn unless_ignored(&mut self, name: &Name, planned: Value) -> Result<Value, Halt> {
        let (interface, outline) = (self.interface, &self.interface.outline);
        if !interface.keeps_recorded(name) || self.is_checking() {
            return Ok(planned);
        }
        if let Some(trial) = self.trial() {
            return self.ignored_in_trial(trial, name, planned);
        }
        if let Some(kept) = self.kept().and_then(|kept| kept.arguments.get(name)) {
            return Ok(kept.clone());
        }
        let recorded = self.supplied_result()?.and_then(|supplied| supplied.recorded(interface.schema()));
        let Some((old, recorded)) = recorded.as_ref().and_then(|all| Some((all.get(name)?, all))) else {
            return Ok(planned);
        };
        if (Comparison { is_partial: false, may_be_set: matches!(planned.unmarked(), Value::Set(_)) }).agrees(
            &planned,
            old,
            &[],
        ) {
            return Ok(planned);
        }
        // Another change may replace the instance, and then the new value counts.
        let is_kept = outline.ignored_in(name).any(<[_]>::is_empty) && self.is_current(recorded)?;
        let kept =
            convert(old, &interface.field(name).map_or(Type::Dynamic, Field::ty)).ok().filter(|_| is_kept);
        if kept.is_none() {
            self.unknown_cause(UnknownCause::OnlyProviderKnows);
        }
        Ok(kept
            .unwrap_or_else(|| Value::unknown(planned.ty()).following(&planned))
            .with_marks(planned.deep_marks()))
    }
}

/// Compares an argument with its record, which a provider has converted and perhaps added to.
#[derive(Clone, Copy)]
struct Comparison {
    /// The record's objects may have more attributes.
    is_partial: bool,
    /// No schema says that the order of its lists counts.
    may_be_set: bool,
}

impl Comparison {
    fn agrees(self, own: &Value, old: &Value, ignored: &[&[Key]]) -> bool {
        let member = |key: Key, own: &Value, old: &Value| {
            let inner: Vec<_> =
                ignored.iter().filter_map(|path| path.strip_prefix(std::slice::from_ref(&key))).collect();
            self.agrees(own, old, &inner)
        };
        let null = Value::null();
        match (own.unmarked(), old.unmarked()) {
            _ if ignored.contains(&&[][..]) => true,
            (Value::Unknown(_), _) => false,
            _ if is_blank(own) && is_blank(old) || own.is_null() && self.is_partial => true,
            _ if let Some((own, old)) = own.items().zip(old.items()) => {
                let is_somewhere = |own| old.iter().any(|old| self.agrees(own, old, &[]));
                let is_made = |old| own.iter().any(|own| self.agrees(own, old, &[]));
                own.len() == old.len() && (0..).zip(own.iter().zip(old)).all(|(at, (own, old))| member(Key::Index(at), own, old))
                    // It may be a set, which a state keeps in an order of its own.
                    || self.may_be_set && own.iter().all(is_somewhere) && old.iter().all(is_made)
            }
            _ if let Some((entries, recorded)) = own.entries().zip(old.entries()) => {
                let is_dropped = |(name, old): &(Name, Value)| {
                    own.get(name).is_none() && !member(Key::Name(name.clone()), &null, old)
                };
                entries.iter().all(|(name, own)| match old.get(name) {
                    None if self.is_partial => true,
                    old => member(Key::Name(name.clone()), own, old.unwrap_or(&null)),
                }) && !recorded.iter().any(is_dropped)
            }
            // A single block is recorded as an object.
            _ if let (Some([block]), Some(_)) = (own.items(), old.entries()) => {
                self.agrees(block, old, ignored)
            }
            _ => match [own, old].map(|value| convert(value.unmarked(), &Type::String)) {
                [Ok(Value::String(own)), Ok(Value::String(old))] => {
                    own == old
                        || own.starts_with(['{', '['])
                            && from_json(&own).is_ok_and(|own| from_json(&old).is_ok_and(|old| own == old))
                }
                _ => false,
            },
        }
    }
}

/// The old SDK records these for an argument that is not set.
fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || value.as_bool() == Some(false)
        || value.as_i64() == Some(0)
        || value.is_known() && value.length_range() == (0, 0)
}
