//! What others may know of an argument whose type no schema gives.

use tflive_engine::{Step, StepKind, Type, Value, convert, traverse};

use super::{Evaluator, Found, UnknownCause};

impl Evaluator<'_> {
    /// Takes the remaining steps as far as what is written has them, since an index is valid only if the
    /// provider keeps the list. Of the value that they lead to, it keeps what no conversion could change.
    pub(super) fn whatever_its_type(&mut self, mut found: Found, steps: &[Step]) -> Found {
        for step in steps[found.depth()..].iter().take_while(|step| !matches!(step.kind, StepKind::Splat(_)))
        {
            match traverse(&found.value, std::slice::from_ref(step)) {
                Ok(value) if !found.is_outline => found = Found { value, ..found.below(1) },
                _ => break,
            }
        }
        let value = self.certain_part(&found.value);
        Found { is_outline: found.is_outline && value.is_known(), value, ..found }
    }

    pub(super) fn certain_part(&mut self, written: &Value) -> Value {
        let certain = certain_part(written);
        if certain != *written {
            self.unknown_cause(UnknownCause::OnlyProviderKnows);
        }
        certain
    }
}

/// A number or bool may become a string and the reverse, and a list may become a set.
fn certain_part(written: &Value) -> Value {
    let may_change = match written.unmarked() {
        Value::Null(_) => false,
        text @ Value::String(_) => [Type::Number, Type::Bool].iter().any(|ty| convert(text, ty).is_ok()),
        Value::Map(entries) => {
            let certain = entries.iter().map(|(key, member)| (key.clone(), certain_part(member)));
            let certain: Vec<_> = certain.collect();
            return if certain.iter().eq(entries) {
                written.clone()
            } else {
                Value::object(certain).with_marks(written.marks())
            };
        }
        Value::Object(_) | Value::Open(_) => return written.map_members(certain_part),
        Value::Unknown(unknown) => !matches!(unknown.ty(), Type::String | Type::Dynamic),
        _ => true,
    };
    if may_change {
        Value::unwritten().following(written).with_marks(written.deep_marks())
    } else {
        written.clone()
    }
}
