//! The language's `==`, whose answer may be unknown.

use std::hash::{Hash, Hasher};
use std::ops::RangeBounds;

use super::Value;
use crate::Type;

impl Value {
    /// A bool or an unknown one, with the marks of everything in both operands.
    pub fn equals(&self, other: &Value) -> Value {
        let equal = self.equality(other).map_or_else(|| Value::unknown(Type::Bool).not_null(), Value::Bool);
        equal.with_marks(self.deep_marks() | other.deep_marks())
    }

    /// [`equals`](Value::equals) without regard to marks. `None` is unknown.
    pub fn equality(&self, other: &Value) -> Option<bool> {
        use Value::*;
        match (self.unmarked(), other.unmarked()) {
            (String(a), String(b)) => Some(a == b),
            (Number(a), Number(b)) => Some(a.equals(b)),
            (Bool(a), Bool(b)) => Some(a == b),
            (Null(_), Null(_)) => Some(true),
            (Null(_), other) | (other, Null(_)) => other.is_never_null().then_some(false),
            (Unknown(_), Unknown(_)) => None,
            (unknown @ Unknown(_), known) | (known, unknown @ Unknown(_)) => {
                (!could_become(unknown, known)).then_some(false)
            }
            (Open(_), other) | (other, Open(_)) => (!matches!(other, Open(_) | Object(_))).then_some(false),
            (a, b) if !has_settled_type(a) || !has_settled_type(b) => {
                let (a, b) = (a.ty(), b.ty());
                let open = self.has_open() || other.has_open();
                let possible = if open { could_match(&a, &b) } else { conforms(&a, &b) || conforms(&b, &a) };
                (!possible).then_some(false)
            }
            (a, b) if !a.has_type_of(b) => Some(false),
            (a, b) => members_equal(a, b),
        }
    }
}

/// A wholly known value under the language's equality, which disregards precision and the type of null.
pub(crate) struct Known<'a>(pub &'a Value);

impl PartialEq for Known<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.equality(other.0) == Some(true)
    }
}

impl Eq for Known<'_> {}

impl Hash for Known<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0 {
            Value::String(text) => text.hash(state),
            Value::Bool(value) => value.hash(state),
            Value::Number(number) => match number.as_i64() {
                Some(int) => int.hash(state),
                None if number.is_integer() => number.to_integer().hash(state),
                None => number.to_string().hash(state),
            },
            other => {
                let (items, entries) =
                    (other.items().unwrap_or_default(), other.entries().unwrap_or_default());
                state.write_usize(items.len() + entries.len());
                items.iter().for_each(|item| Known(item).hash(state));
                entries.iter().for_each(|(key, value)| (key, Known(value)).hash(state));
            }
        }
    }
}

/// For two known collections of one type. The first member that is not surely equal decides.
fn members_equal(a: &Value, b: &Value) -> Option<bool> {
    let undecided = |equal: &Option<bool>| *equal != Some(true);
    if let (Some(a), Some(b)) = (a.entries(), b.entries()) {
        if !a.iter().map(|entry| &entry.0).eq(b.iter().map(|entry| &entry.0)) {
            return Some(false);
        }
        // Terraform takes keys in no fixed order, so it may or may not see a difference behind an unknown.
        let mut equal = Some(true);
        for (a, b) in a.iter().zip(b) {
            match a.1.equality(&b.1) {
                Some(false) => return Some(false),
                Some(true) => {}
                None => equal = None,
            }
        }
        return equal;
    }
    let (left, right) = (a.items()?, b.items()?);
    if matches!(a, Value::Set(_)) {
        if left.iter().chain(right).any(|item| !item.is_known()) {
            return None;
        }
        if !a.is_wholly_known() || !b.is_wholly_known() {
            return Some(false);
        }
    }
    if left.len() != right.len() {
        return Some(false);
    }
    left.iter().zip(right).map(|(a, b)| a.equality(b)).find(undecided).unwrap_or(Some(true))
}

/// Whether the type and promises of an unknown allow a known value that is not null.
fn could_become(unknown: &Value, known: &Value) -> bool {
    let (wanted, ty) = (unknown.ty(), known.ty());
    if known.has_open() {
        return could_match(&ty, &wanted);
    }
    if !conforms(&ty, &wanted) {
        return false;
    }
    match known {
        Value::String(text) => text.starts_with(unknown.known_prefix()),
        Value::Number(number) => unknown.number_range().contains(number),
        Value::List(_) | Value::Set(_) | Value::Map(_) => {
            let ((min, max), (least, most)) = (unknown.length_range(), known.length_range());
            most >= min && least <= max
        }
        _ => true,
    }
}

/// False if a part of the value is an unknown whose type is not wholly decided, or an open object.
fn has_settled_type(value: &Value) -> bool {
    match value.unmarked() {
        _ if value.is_wholly_known() => true,
        Value::Unknown(unknown) => !unknown.ty().has_dynamic(),
        Value::Open(_) => false,
        _ => {
            value.items().unwrap_or_default().iter().all(has_settled_type)
                && value.entries().unwrap_or_default().iter().all(|(_, member)| has_settled_type(member))
        }
    }
}

/// Whether `ty` is `wanted`, with any type where that is dynamic.
fn conforms(ty: &Type, wanted: &Type) -> bool {
    matches!(wanted, Type::Dynamic) || parts_agree(ty, wanted, conforms)
}

/// Whether the dynamic parts of both could be decided so that they are equal.
fn could_match(a: &Type, b: &Type) -> bool {
    matches!(a, Type::Dynamic) || matches!(b, Type::Dynamic) || parts_agree(a, b, could_match)
}

fn parts_agree(a: &Type, b: &Type, agree: fn(&Type, &Type) -> bool) -> bool {
    match (a, b) {
        _ if !a.has_dynamic() && !b.has_dynamic() => a == b,
        (Type::List(a), Type::List(b)) | (Type::Set(a), Type::Set(b)) | (Type::Map(a), Type::Map(b)) => {
            agree(a, b)
        }
        (Type::Tuple(a), Type::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| agree(a, b))
        }
        (Type::Object(a), Type::Object(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && agree(&a.1, &b.1))
        }
        _ => false,
    }
}
