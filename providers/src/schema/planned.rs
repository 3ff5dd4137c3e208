//! What a mocked provider plans: the configured value, with computed attributes filled in at every depth.

use tflive_engine::{Marks, Type, Value, convert};
use tflive_syntax::Name;

use super::{AttributeSchema, BlockSchema, Field, NestedSchema, Nesting};

impl Field {
    /// The planned value, from the configured one (`None` if not written) and what mocks or state give.
    pub fn planned(&self, configured: Option<&Value>, supplied: Option<&Value>) -> Value {
        let configured = configured.cloned().unwrap_or_else(|| self.absent());
        match self {
            Self::Blocks(nested) => nested.planned(&configured, supplied),
            Self::Attribute(attribute) if attribute.sensitive => {
                attribute.planned(configured, supplied).with_marks(Marks::SENSITIVE)
            }
            Self::Attribute(attribute) => attribute.planned(configured, supplied),
        }
    }

    /// The value of a field that mocks or state give as a whole.
    pub(crate) fn supplied(&self, supplied: &Value) -> Value {
        self.nested().map_or_else(|| fitted(supplied, &self.ty()), |nested| nested.computed(supplied))
    }
}

impl AttributeSchema {
    fn planned(&self, configured: Value, supplied: Option<&Value>) -> Value {
        if self.write_only {
            // The mark of an ephemeral value ends here, which is what such attributes are for.
            return Value::Null(self.ty.clone()).with_marks(configured.marks().without(Marks::EPHEMERAL));
        }
        if self.computed && configured.is_null() {
            let value = match (supplied, &self.nested) {
                (Some(supplied), Some(nested)) => nested.computed(supplied),
                (Some(supplied), None) => fitted(supplied, &self.ty),
                (None, _) => Value::unknown(self.ty.clone()),
            };
            return value.with_marks(configured.marks());
        }
        match &self.nested {
            Some(nested) => nested.planned(&configured, supplied),
            None => configured,
        }
    }
}

impl NestedSchema {
    fn planned(&self, configured: &Value, supplied: Option<&Value>) -> Value {
        let planned = self.map_supplied(configured, supplied, |object, own| self.block.planned(object, own));
        planned.unwrap_or_else(|| configured.clone())
    }

    /// Replaces each configured object, given with what is supplied for it.
    pub(crate) fn map_supplied(
        &self,
        configured: &Value,
        supplied: Option<&Value>,
        each: impl Fn(&Value, Option<&Value>) -> Value,
    ) -> Option<Value> {
        self.map_objects(configured, |key, position, object| {
            let own = supplied.and_then(|supplied| {
                let own = self.counterpart(supplied, key, position, object)?;
                Some(own.clone().with_marks(supplied.marks()))
            });
            each(object, own.as_ref())
        })
    }

    /// The part of `supplied` that belongs to one configured object. State lists the objects, and a mock
    /// gives one object that stands for all of them.
    fn counterpart<'a>(
        &self,
        supplied: &'a Value,
        key: Option<&Name>,
        position: usize,
        object: &Value,
    ) -> Option<&'a Value> {
        match (self.nesting, supplied.items()) {
            (Nesting::Set, Some(items)) => {
                let mut matching = items.iter().filter(|item| agrees(object, item));
                matching.next().filter(|_| matching.next().is_none())
            }
            (_, Some(items)) => items.get(position),
            (_, None) => {
                let by_key = key.and_then(|key| supplied.get(key)).filter(|value| value.entries().is_some());
                by_key.or(Some(supplied))
            }
        }
    }

    /// A nested attribute that is computed as a whole.
    fn computed(&self, supplied: &Value) -> Value {
        let objects = self.map_objects(supplied, |_, _, object| self.block.computed(object));
        objects.unwrap_or_else(|| fitted(supplied, &self.ty()))
    }

    /// Replaces each object, given with its key and position. `None` if `value` holds no such objects.
    fn map_objects(
        &self,
        value: &Value,
        each: impl Fn(Option<&Name>, usize, &Value) -> Value,
    ) -> Option<Value> {
        let objects = match self.nesting {
            Nesting::Single | Nesting::Group => return value.entries().map(|_| each(None, 0, value)),
            Nesting::List | Nesting::Set => {
                value.items()?.iter().enumerate().map(|(at, object)| (None, each(None, at, object))).collect()
            }
            Nesting::Map => {
                let entries = value.entries()?.iter().enumerate();
                entries.map(|(at, (key, object))| (Some(key.clone()), each(Some(key), at, object))).collect()
            }
        };
        Some(self.gather(objects).with_marks(value.marks()))
    }
}

impl BlockSchema {
    fn planned(&self, configured: &Value, supplied: Option<&Value>) -> Value {
        let Some(entries) = configured.entries() else { return configured.clone() };
        let fields = entries.iter().map(|(name, value)| {
            let own =
                supplied.and_then(|supplied| Some(supplied.get(name)?.clone().with_marks(supplied.marks())));
            (
                name.clone(),
                self.field(name).map_or(value.clone(), |field| field.planned(Some(value), own.as_ref())),
            )
        });
        self.object(fields).with_marks(configured.marks())
    }

    fn computed(&self, supplied: &Value) -> Value {
        if supplied.entries().is_none() {
            return fitted(supplied, &self.ty);
        }
        let fields = self.fields.iter().map(|(name, field)| {
            let value =
                supplied.get(name).map_or_else(|| Value::unknown(field.ty()), |own| field.supplied(own));
            (
                name.clone(),
                value.with_marks(if field.is_sensitive() { Marks::SENSITIVE } else { Marks::NONE }),
            )
        });
        self.object(fields).with_marks(supplied.marks())
    }
}

/// Converts a supplied value. Whatever it leaves out, or gives in a form that does not fit, is unknown.
fn fitted(supplied: &Value, ty: &Type) -> Value {
    let completed = match (ty, ty.element(), supplied.items(), supplied.entries()) {
        (Type::Object(attributes), _, _, Some(_)) => Value::object(attributes.iter().map(|(name, ty)| {
            (
                name.clone(),
                supplied.get(name).map_or_else(|| Value::unknown(ty.clone()), |own| fitted(own, ty)),
            )
        })),
        (Type::List(_) | Type::Set(_), Some(element), Some(items), _) => {
            Value::tuple(items.iter().map(|item| fitted(item, element)))
        }
        (Type::Map(_), Some(element), _, Some(entries)) => {
            Value::object(entries.iter().map(|(key, value)| (key.clone(), fitted(value, element))))
        }
        _ => supplied.unmarked().clone(),
    };
    let unknown = |_| Value::unknown(ty.clone()).with_marks(supplied.deep_marks());
    convert(&completed, ty).unwrap_or_else(unknown).with_marks(supplied.marks())
}

/// Whether a recorded set element has every plain value that the configured one sets.
fn agrees(configured: &Value, recorded: &Value) -> bool {
    let mut plain = configured
        .entries()
        .unwrap_or_default()
        .iter()
        .filter(|(_, value)| !value.is_null() && value.items().is_none() && value.entries().is_none());
    plain.all(|(name, value)| {
        let recorded = recorded.get(name).and_then(|recorded| convert(recorded.unmarked(), &value.ty()).ok());
        value.is_known() && recorded.as_ref() == Some(value.unmarked())
    })
}
