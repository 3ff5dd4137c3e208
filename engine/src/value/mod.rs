//! Terraform's values.

mod entries;
mod equality;
mod marks;
mod members;
mod set;
mod term;
mod unknown;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub(crate) use entries::sort_entries;
pub use entries::{Entries, find};
pub(crate) use equality::Known;
pub use marks::Marks;
pub(crate) use members::{Facts, Flags};
pub use members::{Items, Members};
use smol_str::SmolStr;
pub use term::{Operation, Term, with_stack};
use tflive_syntax::Name;
use unicode_normalization::UnicodeNormalization;
pub use unknown::Unknown;

use crate::{Number, Type};

/// `==` and `Hash` are exact, down to a number's precision; [`equals`](Value::equals) is the language's.
///
/// Accessors look through `Marked`, so whoever takes a part must carry the marks over.
#[derive(Clone, Debug)]
// With its tag packed into the string, a value is a word smaller, but is moved in pieces that stall the processor.
#[repr(u64)]
pub enum Value {
    Null(Type),
    Unknown(Unknown),
    Bool(bool),
    Number(Number),
    /// In NFC.
    String(SmolStr),
    List(Items),
    /// In iteration order, with no mark inside.
    Set(Items),
    Tuple(Items),
    Map(Entries),
    Object(Entries),
    /// A resource or nested block with no schema. An attribute that it lacks or holds as null is unknown,
    /// and so is its type.
    Open(Entries),
    /// Never directly inside another. Build it with [`with_marks`](Value::with_marks).
    Marked(Marks, Arc<Value>),
}

const _: () = assert!(size_of::<Value>() <= 32);

/// Text in NFC, as every string and key is.
pub fn normalized(text: &str) -> SmolStr {
    if text.is_ascii() || unicode_normalization::is_nfc(text) { text.into() } else { text.nfc().collect() }
}

impl Value {
    /// A null of any type.
    pub const fn null() -> Value {
        Value::Null(Type::Dynamic)
    }

    pub fn string(text: impl AsRef<str>) -> Value {
        Value::String(normalized(text.as_ref()))
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(Items::new(None, items.into_iter().collect()))
    }

    /// Of equal keys, the last wins.
    pub fn object(entries: impl IntoIterator<Item = (Name, Value)>) -> Value {
        Value::Object(Entries::new(None, entries.into_iter().collect()))
    }

    /// An object whose schema may be that of another version of its provider. It is an ordinary object, except
    /// that naming an attribute that it lacks gives an unknown and not an error.
    pub fn extensible(entries: impl IntoIterator<Item = (Name, Value)>) -> Value {
        Value::Object(Entries::sorted(None, entries.into_iter().collect(), true, None))
    }

    pub fn open(entries: impl IntoIterator<Item = (Name, Value)>) -> Value {
        Value::Open(Entries::new(None, entries.into_iter().collect()))
    }

    /// Says that an object is an instance of a block. Its anonymous unknowns, and whatever attributes it lacks,
    /// become members of that.
    pub fn instance_of(self, block: Term) -> Value {
        match &self {
            Value::Open(entries) => Value::Open(entries.refilled(entries.to_vec(), Some(&block))),
            Value::Object(entries) if entries.is_extensible() => {
                Value::Object(entries.refilled(entries.to_vec(), Some(&block)))
            }
            _ => self,
        }
        .standing_for(block)
    }

    /// The items must be of the element type.
    pub fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(Items::new(Some(element), items.into_iter().collect()))
    }

    pub fn map(element: Type, entries: impl IntoIterator<Item = (Name, Value)>) -> Value {
        Value::Map(Entries::new(Some(element), entries.into_iter().collect()))
    }

    /// A map if it has an element type, and otherwise an object.
    pub fn mapping(element: Option<Type>, entries: impl IntoIterator<Item = (Name, Value)>) -> Value {
        match element {
            Some(element) => Value::map(element, entries),
            None => Value::object(entries),
        }
    }

    /// The same kind of collection with each member replaced by one of the same type. Others stay as they are.
    pub fn map_members(&self, mut change: impl FnMut(&Value) -> Value) -> Value {
        let mut entry = |(key, value): &(Name, Value)| (key.clone(), change(value));
        let changed = match self.unmarked() {
            Value::Map(entries) => Value::map(entries.element().clone(), entries.iter().map(&mut entry)),
            Value::Object(entries) => {
                Value::Object(entries.refilled(entries.iter().map(&mut entry).collect(), entries.origin()))
            }
            Value::Open(entries) => {
                Value::Open(entries.refilled(entries.iter().map(&mut entry).collect(), entries.origin()))
            }
            Value::List(items) => Value::list(items.element().clone(), items.iter().map(change)),
            Value::Set(items) => Value::set(items.element().clone(), items.iter().map(change)),
            Value::Tuple(items) => Value::tuple(items.iter().map(change)),
            _ => return self.clone(),
        };
        changed.with_marks(self.marks())
    }

    /// Built anew for a tuple or object; [`has_type`](Value::has_type) and matching are cheaper.
    pub fn ty(&self) -> Type {
        match self {
            Value::Null(ty) => ty.clone(),
            Value::Unknown(unknown) => unknown.ty().clone(),
            Value::Bool(_) => Type::Bool,
            Value::Number(_) => Type::Number,
            Value::String(_) => Type::String,
            Value::List(items) => Type::list(items.element().clone()),
            Value::Set(items) => Type::set(items.element().clone()),
            Value::Tuple(items) => Type::tuple(items.iter().map(Value::ty)),
            Value::Map(entries) => Type::map(entries.element().clone()),
            Value::Object(entries) => {
                Type::object(entries.iter().map(|(name, value)| (name.clone(), value.ty())))
            }
            Value::Open(_) => Type::Dynamic,
            Value::Marked(_, value) => value.ty(),
        }
    }

    pub fn has_type(&self, ty: &Type) -> bool {
        match (self.unmarked(), ty) {
            (Value::Null(own), _) => own == ty,
            (Value::Unknown(unknown), _) => unknown.ty() == ty,
            (Value::Bool(_), Type::Bool)
            | (Value::Number(_), Type::Number)
            | (Value::String(_), Type::String)
            | (Value::Open(_), Type::Dynamic) => true,
            (Value::List(items), Type::List(element)) | (Value::Set(items), Type::Set(element)) => {
                items.element() == &**element
            }
            (Value::Map(entries), Type::Map(element)) => entries.element() == &**element,
            (Value::Tuple(items), Type::Tuple(types)) => {
                items.len() == types.len()
                    && items.iter().zip(types.iter()).all(|(item, ty)| item.has_type(ty))
            }
            (Value::Object(entries), Type::Object(types)) => {
                entries.len() == types.len()
                    && entries
                        .iter()
                        .zip(types.iter())
                        .all(|(entry, ty)| entry.0 == ty.0 && entry.1.has_type(&ty.1))
            }
            _ => false,
        }
    }

    /// As comparing their types, without building them.
    pub fn has_type_of(&self, other: &Value) -> bool {
        match (self.unmarked(), other.unmarked()) {
            (Value::List(a), Value::List(b)) | (Value::Set(a), Value::Set(b)) => a.element() == b.element(),
            (Value::Map(a), Value::Map(b)) => a.element() == b.element(),
            (Value::Tuple(a), Value::Tuple(b)) => {
                a.is_shared_with(b)
                    || (a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.has_type_of(b)))
            }
            (Value::Object(a), Value::Object(b)) => {
                a.is_shared_with(b)
                    || (a.len() == b.len()
                        && a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && a.1.has_type_of(&b.1)))
            }
            (a, b) if b.items().is_none() && b.entries().is_none() => a.has_type(&b.ty()),
            (a, b) if a.items().is_none() && a.entries().is_none() => b.has_type(&a.ty()),
            (a, b) => matches!((a, b), (Value::Open(_), Value::Open(_))),
        }
    }

    /// The kind of value with its article, for messages: "a list".
    pub fn noun(&self) -> &'static str {
        match self.unmarked() {
            Value::Null(_) => "null",
            Value::Tuple(_) => "a tuple",
            Value::Object(_) | Value::Open(_) => "an object",
            other => other.ty().noun(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.unmarked(), Value::Null(_))
    }

    /// Its members may still be unknown.
    pub fn is_known(&self) -> bool {
        !matches!(self.unmarked(), Value::Unknown(_))
    }

    /// False if it is or holds an unknown or an open object.
    pub fn is_wholly_known(&self) -> bool {
        let flags = self.flags();
        !flags.unknown && !flags.open
    }

    /// Whether it is or holds an unknown. What an open object lacks does not count.
    pub fn has_unknown(&self) -> bool {
        self.flags().unknown
    }

    pub fn is_open(&self) -> bool {
        matches!(self.unmarked(), Value::Open(_))
    }

    /// Whether it is or holds an open object, or an [attribute](Value::unwritten) that one lacks.
    pub fn has_open(&self) -> bool {
        self.flags().open
    }

    /// Whether it may be a lone nested block, which a schema could make an object rather than a list.
    pub(crate) fn may_be_block(&self) -> bool {
        matches!(self.items(), Some([only]) if only.is_open())
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.unmarked() {
            Value::Bool(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_name().map(Name::as_str)
    }

    /// A string in the form that keys take, which is cheap to clone.
    pub fn as_name(&self) -> Option<&Name> {
        match self.unmarked() {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<&Number> {
        match self.unmarked() {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    /// The members of a list, set or tuple.
    pub fn items(&self) -> Option<&[Value]> {
        match self.unmarked() {
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The members of a map or object, or those written in an open object, sorted by key.
    pub fn entries(&self) -> Option<&Entries> {
        match self.unmarked() {
            Value::Map(entries) | Value::Object(entries) | Value::Open(entries) => Some(entries),
            _ => None,
        }
    }

    /// One of [`entries`](Value::entries).
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries()?.get(key)
    }

    /// The size that it would have if nothing were shared: one for each value, and more for long text and fractions.
    pub fn weight(&self) -> usize {
        match self.unmarked() {
            Value::String(text) => Facts::of_text(text).weight as usize,
            Value::Number(number) => number.weight() as usize,
            other => other.collected_facts().map_or(1, |facts| facts.weight as usize),
        }
    }

    /// Equal for the copies of one collection, for as long as one of them lives.
    pub(crate) fn allocation(&self) -> Option<usize> {
        match self.unmarked() {
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => Some(items.allocation()),
            Value::Map(entries) | Value::Object(entries) | Value::Open(entries) => Some(entries.allocation()),
            _ => None,
        }
    }

    fn collected_facts(&self) -> Option<Facts> {
        match self {
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => Some(items.facts()),
            Value::Map(entries) | Value::Object(entries) | Value::Open(entries) => Some(entries.facts()),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn flags(&self) -> Flags {
        let flags = match self.unmarked() {
            Value::Unknown(unknown) => {
                Flags { unknown: true, open: unknown.unwritten, anonymous: !unknown.is_named, ..Flags::NONE }
            }
            Value::Open(entries) => Flags { open: true, ..entries.facts().flags },
            other => other.collected_facts().map_or(Flags::NONE, |facts| facts.flags),
        };
        Flags { marks: flags.marks | self.marks(), ..flags }
    }

    pub(crate) fn facts(&self) -> Facts {
        match self {
            Value::Bool(_) => Facts::LEAF,
            Value::Number(number) => Facts { weight: number.weight(), ..Facts::LEAF },
            Value::String(text) => Facts::of_text(text),
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => items.facts(),
            Value::Map(entries) | Value::Object(entries) => entries.facts(),
            Value::Null(ty) => Facts::of_type(ty),
            Value::Unknown(unknown) => Facts { flags: self.flags(), ..Facts::of_type(unknown.ty()) },
            Value::Open(entries) => Facts { flags: self.flags(), ..entries.facts() },
            Value::Marked(_, value) => Facts { flags: self.flags(), ..value.facts() },
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        use Value::*;
        match (self, other) {
            (Null(a), Null(b)) => a == b,
            (Unknown(a), Unknown(b)) => a == b,
            (Bool(a), Bool(b)) => a == b,
            (Number(a), Number(b)) => a.0 == b.0,
            (String(a), String(b)) => a == b,
            (List(a), List(b)) | (Set(a), Set(b)) | (Tuple(a), Tuple(b)) => a == b,
            (Map(a), Map(b)) | (Object(a), Object(b)) | (Open(a), Open(b)) => a == b,
            (Marked(a_marks, a), Marked(b_marks, b)) => a_marks == b_marks && a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Value::Null(_) => {}
            Value::Unknown(unknown) => unknown.hash(state),
            Value::Bool(value) => value.hash(state),
            Value::Number(number) => number.0.hash(state),
            Value::String(text) => text.hash(state),
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => items.hash(state),
            Value::Map(entries) | Value::Object(entries) | Value::Open(entries) => entries.hash(state),
            Value::Marked(marks, value) => (marks, value).hash(state),
        }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Bool(value)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Value {
        Value::Number(value.into())
    }
}

impl From<usize> for Value {
    fn from(value: usize) -> Value {
        Value::Number(value.into())
    }
}

impl From<Number> for Value {
    fn from(value: Number) -> Value {
        Value::Number(value)
    }
}
