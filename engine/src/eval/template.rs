//! String templates.

use smol_str::SmolStrBuilder;
use tflive_syntax::ExprId;

use super::{Evaluated, Evaluator, Stop};
use crate::convert::conversion_work;
use crate::limits::BYTES_PER_WEIGHT;
use crate::{Limit, Marks, Operation, Type, Value, convert, normalized};

/// Terraform keeps no more of an unknown string's start than this.
const PREFIX_BYTES: usize = 128;

/// Stays on the stack while it is short.
#[derive(Default)]
struct Text {
    builder: SmolStrBuilder,
    length: usize,
}

impl Text {
    fn finish(self) -> Value {
        let text = self.builder.finish();
        Value::String(if text.is_ascii() { text } else { normalized(&text) })
    }
}

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn template(&mut self, id: ExprId, parts: &[ExprId]) -> Evaluated {
        let errors = self.errors.len();
        let (mut text, mut known, mut marks) = (Text::default(), true, Marks::NONE);
        // The parts from the first unknown one on. Those before it are in `text`.
        let (mut later, mut known_marks) = (Vec::new(), Marks::NONE);
        for &part in parts {
            let value = self.value(part)?;
            if !value.is_null() {
                marks |= value.marks();
            }
            known &= value.is_known();
            let wanted = known && self.errors.len() == errors;
            if value.is_known() {
                self.append(wanted.then_some(&mut text), &value, id, part)?;
            }
            if known {
                known_marks = marks;
            } else if self.wants_terms {
                later.push(value);
            }
        }
        let text = text.finish();
        let result = match text.as_str() {
            _ if known => return Ok(text.with_marks(marks)),
            Some(prefix) if self.errors.len() == errors => {
                Value::unknown(Type::String).with_prefix(&prefix[..prefix.floor_char_boundary(PREFIX_BYTES)])
            }
            _ => Value::unknown(Type::String),
        };
        let parts = [text.with_marks(known_marks)].into_iter().chain(later.into_iter().map(as_part));
        Ok(self.made_by(result.not_null(), Operation::Template, parts, &[]).with_marks(marks))
    }

    /// Joins the strings that a `%{for}` made. Terraform gives an unknown result no marks.
    #[inline(never)]
    pub(super) fn join(&mut self, id: ExprId, tuple: ExprId) -> Evaluated {
        let parts = self.value(tuple)?;
        let (mut text, mut marks) = (Text::default(), parts.marks());
        let Some(items) = parts.items() else {
            return Ok(self.made_by(
                Value::unknown(Type::String),
                Operation::Call("join".into()),
                [Value::string(""), parts],
                &[],
            ));
        };
        for part in items {
            marks |= part.marks();
            if !part.is_known() {
                let all = items.iter().map(|item| as_part(item.clone()).with_marks(parts.marks()));
                return Ok(self.made_by(Value::unknown(Type::String), Operation::Template, all, &[]));
            }
            self.append(Some(&mut text), part, id, id)?;
        }
        Ok(text.finish().with_marks(marks))
    }

    /// Checks that the known value of node `at` is text, and adds it if the result is still wanted.
    fn append(
        &mut self,
        text: Option<&mut Text>,
        value: &Value,
        template: ExprId,
        at: ExprId,
    ) -> Evaluated<()> {
        let converted;
        let part = match value.as_str() {
            Some(part) => part,
            None => {
                converted = self.required(value, &Type::String, at, "interpolated value")?;
                let part = converted.as_ref().and_then(Value::as_str).unwrap_or("");
                self.spend(template, conversion_work(value, &Type::String))?;
                part
            }
        };
        let Some(text) = text else { return Ok(()) };
        text.length += part.len();
        Limit::check_string_length(text.length).map_err(|limit| Stop::Limit(template, limit))?;
        text.builder.push_str(part);
        self.spend(template, part.len() / BYTES_PER_WEIGHT)
    }
}

/// A part of an unknown string, as text if it is known.
fn as_part(value: Value) -> Value {
    if value.is_known() { convert(&value, &Type::String).unwrap_or(value) } else { value }
}
