//! Tuple and object constructors.

use tflive_syntax::{Code, Expr, ExprId, Name, Object};

use super::{Evaluated, Evaluator, Scale, within_limits};
use crate::memo::LARGE;
use crate::{Error, Marks, Operation, Type, Value};

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn tuple(&mut self, id: ExprId, items: &[ExprId]) -> Evaluated {
        let (mut values, mut scale) = (Vec::with_capacity(items.len()), Scale::default());
        for item in items {
            let value = self.value(*item)?;
            scale.add(id, &value)?;
            values.push(value);
        }
        within_limits(id, Value::tuple(values))
    }

    #[inline(never)]
    pub(super) fn object(&mut self, id: ExprId, object: &Object) -> Evaluated {
        let mut entries: Vec<(Name, Value)> = Vec::with_capacity(object.items.len());
        let (mut undecided, mut marks, mut scale) = (Vec::new(), Marks::NONE, Scale::default());
        // Where every key is a different constant, taking them in sorted order saves the sort.
        let sorted = object.constant.len() == object.items.len();
        if sorted
            && object.items.len() >= LARGE
            && self.expression.is_paged()
            && self.can_share()
            && let Some(owner) = self.host.memo_owner()
        {
            return self.resumed_object(owner, id, object);
        }
        for position in 0..object.items.len() {
            let item = object.items[if sorted { object.constant[position] as usize } else { position }];
            let key = match &self.expression[item.key] {
                Expr::String(name) => Ok(name.clone()),
                _ => {
                    let key = self.key(item.key)?;
                    marks |= key.marks();
                    key.as_name().cloned().ok_or(key)
                }
            };
            let value = self.value(item.value)?;
            scale.add(id, &value)?;
            match key {
                Ok(key) => entries.push((key, value)),
                Err(key) => undecided.extend([Value::Bool(true), key, value]),
            }
        }
        let given = entries.len();
        let result = Value::object(entries);
        if !object.computed.is_empty() && result.length_range().0 < given && self.is_json_object(id) {
            return Ok(self.report(
                Code::DuplicateKey,
                id,
                format_args!("this JSON object has one key twice"),
            ));
        }
        if undecided.is_empty() {
            return within_limits(id, result.with_marks(marks));
        }
        let decided = result.entries().unwrap_or_default().iter();
        let decided = decided.flat_map(|(key, value)| {
            [Value::Bool(true), Value::String(key.clone()).with_marks(marks), value.clone()]
        });
        Ok(self.made_by(
            Value::dynamic(),
            Operation::Entries { groups: false },
            decided.chain(undecided),
            &[],
        ))
    }

    /// An object inside a string of JSON is in the native syntax.
    fn is_json_object(&self, id: ExprId) -> bool {
        let is_container =
            |(above, _): (ExprId, _)| matches!(self.expression[above], Expr::Object(_) | Expr::Tuple(_));
        self.variables.is_none() && self.host.is_json() && self.expression.ancestors(id).all(is_container)
    }

    /// Whether it is a symbol followed by attributes and literal indexes, such as `a.b[0]`.
    fn looks_like_a_name(&self, id: ExprId) -> bool {
        let literal = |key| {
            matches!(
                self.expression[key],
                Expr::Null | Expr::Bool(_) | Expr::Int(_) | Expr::Number(_) | Expr::String(_)
            )
        };
        let bases = std::iter::successors(Some(id), |&id| match self.expression[id] {
            Expr::Attribute { base, .. } => Some(base),
            Expr::Index { base, key } if literal(key) => Some(base),
            _ => None,
        });
        bases.skip(1).last().is_some_and(|root| matches!(self.expression[root], Expr::Symbol(_)))
    }

    /// A string or an unknown.
    pub(super) fn key(&mut self, id: ExprId) -> Evaluated {
        if self.looks_like_a_name(id) {
            return Ok(self.report_with(id, || {
                Error::new(Code::AmbiguousKey, id, "the key could be a reference or a name")
                    .detail("Put it in parentheses to use its value, or in quotes to use it as written.")
            }));
        }
        let errors = self.errors.len();
        let key = self.value(id)?;
        if self.errors.len() > errors {
            return Ok(Value::dynamic());
        }
        Ok(self.required(&key, &Type::String, id, "key")?.unwrap_or(Value::dynamic()))
    }
}
