//! The part of an instance that its block writes, for output that leaves out what the provider adds.

use tflive_config::PartName;
use tflive_engine::{Type, Value};
use tflive_syntax::Name;

use crate::db::Db;
use crate::eval::{value, written_node};
use crate::{BlockSummary, InstanceValues, View};

impl View {
    /// Cuts the planned value of an attribute down to what is written, or to what mocks or state give.
    /// `None` if nothing is left.
    pub fn written_part(
        &self,
        block: &BlockSummary,
        instance: &InstanceValues,
        name: &Name,
        planned: &Value,
    ) -> Option<Value> {
        let db: &dyn Db = &self.db;
        let interface = block.unit.slot.interface(db).as_ref()?;
        if !block.provider_adds() {
            return Some(planned.clone());
        }
        let node = interface
            .argument(name)
            .map(|part| written_node(&block.unit.instance(instance.key.clone()), interface, name, part));
        let written = node.and_then(|node| value(db, node.member(db, &[])).value());
        let given = block.supplied(instance, name);
        let sources: Vec<_> = written.into_iter().chain(given).filter(|source| !source.is_null()).collect();
        (!sources.is_empty()).then(|| cut(planned, &sources))
    }
}

impl BlockSummary {
    /// Whether its instances have attributes that only a real provider or a built-in schema brings.
    fn provider_adds(&self) -> bool {
        self.resource_type.as_ref().is_some_and(|it| it.has_defaults() || !it.schema().is_exact())
    }

    fn supplied<'a>(&self, instance: &'a InstanceValues, name: &str) -> Option<&'a Value> {
        let is_local = self.resource_type.as_ref().is_some_and(|it| it.reads_locally());
        instance.given.as_ref().filter(|_| !is_local)?.get(name)
    }

    /// An instance's object without the attributes that its block does not name, and without the null and empty
    /// ones of nested blocks. It keeps more than `View::written_part`, but needs no evaluation.
    pub fn named_part(&self, instance: &InstanceValues, object: &Value) -> Value {
        let Some(attributes) = object.entries().filter(|_| self.provider_adds()) else {
            return object.clone();
        };
        let named = attributes.iter().filter(|(name, _)| {
            self.part(instance, &PartName::Argument(name.clone())).is_some()
                || self.supplied(instance, name).is_some()
        });
        Value::object(named.map(|(name, value)| (name.clone(), without_blanks(value))))
            .with_marks(object.marks())
    }
}

fn without_blanks(value: &Value) -> Value {
    let is_blank = |value: &Value| value.is_null() || value.items() == Some(&[]);
    let kept = match value.unmarked() {
        Value::Map(entries) => Value::object(entries.iter().cloned()),
        Value::Object(attributes) => {
            let set = attributes.iter().filter(|(_, value)| !is_blank(value));
            Value::object(set.map(|(name, value)| (name.clone(), without_blanks(value))))
        }
        Value::List(items) | Value::Set(items) => Value::tuple(items.iter().map(without_blanks)),
        _ => return value.clone(),
    };
    kept.with_marks(value.marks())
}

/// Keeps the attributes that any of the sources sets. The members of a set cannot be traced to their blocks,
/// so there each member is cut by all of them.
fn cut(planned: &Value, sources: &[&Value]) -> Value {
    let objects: Vec<&Value> =
        sources.iter().flat_map(|source| source.items().unwrap_or(std::slice::from_ref(source))).collect();
    let cut = match planned.unmarked() {
        // A conversion to a map or a list changes nothing that is worth a reader's attention.
        Value::Map(entries) => Value::object(entries.iter().cloned()),
        Value::List(items) if !matches!(items.element(), Type::Object(_)) => {
            Value::tuple(items.iter().cloned())
        }
        _ if objects.iter().any(|object| object.entries().is_none()) => return planned.clone(),
        Value::Object(attributes) => Value::object(attributes.iter().filter_map(|(name, attribute)| {
            let inner: Vec<_> =
                objects.iter().filter_map(|object| object.get(name)).filter(|it| !it.is_null()).collect();
            (!inner.is_empty() && !attribute.is_null()).then(|| (name.clone(), cut(attribute, &inner)))
        })),
        Value::List(items) if items.len() == objects.len() && !items.is_empty() => {
            Value::tuple(items.iter().zip(&objects).map(|(item, object)| cut(item, &[object])))
        }
        Value::List(items) | Value::Set(items) | Value::Tuple(items) => {
            Value::tuple(items.iter().map(|item| cut(item, &objects)))
        }
        _ => return planned.clone(),
    };
    cut.with_marks(planned.marks())
}
