//! Values that are not known yet, and what is known about them all the same.

use std::ops::Bound;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Term, Value};
use crate::{Number, Type};

/// Small, and without an allocation for the primitive types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unknown {
    not_null: bool,
    /// The dynamic parts of its type are only so for lack of a schema.
    pub(super) unwritten: bool,
    kind: Kind,
    /// Present exactly when the kind is `Detailed`.
    detail: Option<Arc<Detail>>,
    pub(super) term: Option<Term>,
    /// It has a term with something to show.
    pub(super) is_named: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Dynamic,
    Bool,
    Number,
    String,
    Detailed,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Detail {
    ty: Type,
    refinement: Refinement,
}

/// What holds for the value unless it turns out to be null.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Refinement {
    None,
    Prefix(SmolStr),
    Range(Box<(Bound<Value>, Bound<Value>)>),
    Length(usize, usize),
}

impl Unknown {
    const ANY: Unknown = Unknown::of_any_type(false);

    const fn of_any_type(unwritten: bool) -> Unknown {
        Unknown { not_null: false, unwritten, kind: Kind::Dynamic, detail: None, term: None, is_named: false }
    }

    fn new(ty: Type, not_null: bool, refinement: Refinement) -> Unknown {
        let kind = match (&ty, &refinement) {
            (Type::Dynamic, _) => Kind::Dynamic,
            (Type::Bool, _) => Kind::Bool,
            (Type::Number, Refinement::None) => Kind::Number,
            (Type::String, Refinement::None) => Kind::String,
            _ => Kind::Detailed,
        };
        let detail = (kind == Kind::Detailed).then(|| Arc::new(Detail { ty, refinement }));
        Unknown { not_null, kind, detail, ..Self::ANY }
    }

    pub(super) fn with_term(self, term: Option<Term>) -> Unknown {
        Unknown { is_named: term.as_ref().is_some_and(|term| !term.is_nameless()), term, ..self }
    }

    pub fn ty(&self) -> &Type {
        match (&self.detail, self.kind) {
            (Some(detail), _) => &detail.ty,
            (_, Kind::Bool) => &Type::Bool,
            (_, Kind::Number) => &Type::Number,
            (_, Kind::String) => &Type::String,
            _ => &Type::Dynamic,
        }
    }

    fn refinement(&self) -> &Refinement {
        self.detail.as_ref().map_or(&Refinement::None, |detail| &detail.refinement)
    }
}

impl Value {
    /// An unknown of any type.
    pub const fn dynamic() -> Value {
        Value::Unknown(Unknown::ANY)
    }

    /// An attribute that an open object lacks: an unknown whose type only a provider could tell.
    ///
    /// It acts as [`dynamic`](Value::dynamic), but a type error that the real type could avoid gives an unknown.
    pub const fn unwritten() -> Value {
        Value::Unknown(Unknown::of_any_type(true))
    }

    /// Makes an unknown whose type is not wholly decided act as [`unwritten`](Value::unwritten).
    pub(crate) fn into_unwritten(self) -> Value {
        match self.unmarked() {
            Value::Unknown(unknown) if unknown.ty().has_dynamic() => {
                Value::Unknown(Unknown { unwritten: true, ..unknown.clone() }).with_marks(self.marks())
            }
            _ => self,
        }
    }

    pub fn unknown(ty: Type) -> Value {
        Value::Unknown(Unknown::new(ty, false, Refinement::None))
    }

    /// Promises that an unknown is not null, which can make it known. An unknown of any type stays as it is.
    pub fn not_null(self) -> Value {
        self.refine(|unknown| Unknown { not_null: true, ..unknown.clone() })
    }

    /// Promises how an unknown string starts. The end of `prefix` is dropped if later text could join with it.
    pub fn with_prefix(self, prefix: &str) -> Value {
        let prefix = stable_prefix(prefix);
        self.with_refinement(if prefix.is_empty() { Refinement::None } else { Refinement::Prefix(prefix) })
    }

    /// Promises the bounds of an unknown number.
    pub fn with_range(self, low: Bound<Number>, high: Bound<Number>) -> Value {
        self.with_refinement(match (low, high) {
            (Bound::Unbounded, Bound::Unbounded) => Refinement::None,
            (low, high) => Refinement::Range(Box::new((low.map(Value::from), high.map(Value::from)))),
        })
    }

    /// Promises the length of an unknown list, set or map. `usize::MAX` is no upper bound.
    pub fn with_length(self, min: usize, max: usize) -> Value {
        self.with_refinement(if (min, max) == (0, usize::MAX) {
            Refinement::None
        } else {
            Refinement::Length(min, max)
        })
    }

    fn with_refinement(self, refinement: Refinement) -> Value {
        self.refine(|unknown| {
            Unknown::new(unknown.ty().clone(), unknown.not_null, refinement).with_term(unknown.term.clone())
        })
    }

    fn refine(self, change: impl FnOnce(&Unknown) -> Unknown) -> Value {
        match self.unmarked() {
            Value::Unknown(unknown) if *unknown.ty() != Type::Dynamic => {
                settle(change(unknown)).with_marks(self.marks())
            }
            _ => self,
        }
    }

    /// True of every known value but null, and of unknowns that are promised not to be null.
    pub fn is_never_null(&self) -> bool {
        match self.unmarked() {
            Value::Unknown(unknown) => unknown.not_null,
            other => !other.is_null(),
        }
    }

    fn refinement(&self) -> &Refinement {
        match self.unmarked() {
            Value::Unknown(unknown) => unknown.refinement(),
            _ => &Refinement::None,
        }
    }

    /// How a string, known or not, is sure to start.
    pub fn known_prefix(&self) -> &str {
        match self.refinement() {
            Refinement::Prefix(prefix) => prefix,
            _ => self.as_str().unwrap_or(""),
        }
    }

    /// The bounds of a number, known or not.
    pub fn number_range(&self) -> (Bound<&Number>, Bound<&Number>) {
        fn number(bound: Bound<&Value>) -> Bound<&Number> {
            match bound {
                Bound::Included(Value::Number(number)) => Bound::Included(number),
                Bound::Excluded(Value::Number(number)) => Bound::Excluded(number),
                _ => Bound::Unbounded,
            }
        }
        match self.refinement() {
            Refinement::Range(range) => (number(range.0.as_ref()), number(range.1.as_ref())),
            _ => (number(Bound::Included(self.unmarked())), number(Bound::Included(self.unmarked()))),
        }
    }

    /// The least and greatest length of a collection, tuple or object, known or not. `usize::MAX` is no bound.
    pub fn length_range(&self) -> (usize, usize) {
        let exactly = |length| (length, length);
        match self.unmarked() {
            // Unknown elements may turn out to equal others.
            Value::Set(items) if !self.is_wholly_known() => (1, items.len()),
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => exactly(items.len()),
            Value::Map(entries) | Value::Object(entries) => exactly(entries.len()),
            Value::Unknown(unknown) => match (unknown.ty(), unknown.refinement()) {
                (Type::Tuple(elements), _) => exactly(elements.len()),
                (Type::Object(attributes), _) => exactly(attributes.len()),
                (_, Refinement::Length(min, max)) => (*min, *max),
                _ => (0, usize::MAX),
            },
            _ => (0, usize::MAX),
        }
    }

    /// The number of members: known if [`length_range`](Value::length_range) allows one, else bounded. Unmarked.
    pub fn length(&self) -> Value {
        let (min, max) = self.length_range();
        let bound = |length: usize| Bound::Included(Number::from(length.min(i64::MAX as usize)));
        if min == max {
            min.into()
        } else {
            Value::unknown(Type::Number).not_null().with_range(bound(min), bound(max))
        }
    }
}

/// Gives the known value if the promises leave only one.
fn settle(unknown: Unknown) -> Value {
    match (unknown.ty(), unknown.refinement()) {
        _ if !unknown.not_null => {}
        (_, Refinement::Range(range)) => {
            if let (Bound::Included(low), Bound::Included(high)) = &**range
                && low.as_number() == high.as_number()
            {
                return low.clone();
            }
        }
        (ty, Refinement::Length(min, max)) if min == max => {
            let element = || ty.element().cloned().unwrap_or(Type::Dynamic);
            let elements = || std::iter::repeat_n(Value::unknown(element()), *min);
            match (ty, min) {
                (Type::List(_), _) => return Value::list(element(), elements()),
                (Type::Set(_), 0 | 1) => return Value::set(element(), elements()),
                (Type::Map(_), 0) => return Value::map(element(), []),
                _ => {}
            }
        }
        _ => {}
    }
    Value::Unknown(unknown)
}

/// Drops the last character, which a combining mark could change, unless it is a usual delimiter.
fn stable_prefix(prefix: &str) -> SmolStr {
    use unicode_segmentation::UnicodeSegmentation;
    let prefix = super::normalized(prefix);
    match prefix.grapheme_indices(true).next_back() {
        Some((start, last)) if last.len() > 1 || !"-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'".contains(last) => {
            prefix[..start].into()
        }
        _ => prefix,
    }
}
