//! Tuple and object constructors.

use tflive_syntax::{Expr, ExprId, Name, Object};

use super::{Evaluated, Evaluator, Scale, within_limits};
use crate::{Marks, Type, Value};

impl Evaluator<'_> {
    pub(super) fn tuple(&mut self, id: ExprId, items: &[ExprId]) -> Evaluated {
        let (mut values, mut scale) = (Vec::with_capacity(items.len()), Scale::default());
        for item in items {
            let value = self.value(*item)?;
            scale.add(id, &value)?;
            values.push(value);
        }
        within_limits(id, Value::tuple(values))
    }

    pub(super) fn object(&mut self, id: ExprId, object: &Object) -> Evaluated {
        let mut entries: Vec<(Name, Value)> = Vec::with_capacity(object.items.len());
        let (mut known, mut marks, mut scale) = (true, Marks::NONE, Scale::default());
        // Where every key is a different constant, taking them in sorted order saves the sort.
        let sorted = object.constant.len() == object.items.len();
        for position in 0..object.items.len() {
            let item = object.items[if sorted { object.constant[position] as usize } else { position }];
            let key = match &self.expression[item.key] {
                Expr::String(name) => Some(name.clone()),
                _ => {
                    let key = self.key(item.key)?;
                    marks |= key.marks();
                    key.as_name().cloned()
                }
            };
            let value = self.value(item.value)?;
            scale.add(id, &value)?;
            match key {
                Some(key) => entries.push((key, value)),
                None => known = false,
            }
        }
        if known { within_limits(id, Value::object(entries).with_marks(marks)) } else { Ok(Value::dynamic()) }
    }

    /// A string or an unknown.
    pub(super) fn key(&mut self, id: ExprId) -> Evaluated {
        let errors = self.errors.len();
        let key = self.value(id)?;
        if self.errors.len() > errors {
            return Ok(Value::dynamic());
        }
        Ok(self.required(&key, &Type::String, id, "key")?.unwrap_or(Value::dynamic()))
    }
}
