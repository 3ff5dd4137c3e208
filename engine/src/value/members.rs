//! The shared storage of collections.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use triomphe::ThinArc;

use super::{Entries, Marks, Term, Value};
use crate::Type;
use crate::limits::BYTES_PER_WEIGHT;
use crate::memo::LARGE;

/// A collection's members in one allocation, with what is known of them all.
#[derive(Clone)]
pub struct Members<T>(ThinArc<Header, T>);

pub type Items = Members<Value>;

pub(super) struct Header {
    /// Where it last differed from another. Each reader of an edited collection compares the same two.
    last_difference: AtomicU32,
    pub facts: Facts,
    pub element: Type,
    pub is_extensible: bool,
    /// The block that an open or extensible object is an instance of. What it lacks is a member of that.
    pub origin: Option<Term>,
    /// The members that a map or object shares with others, and how many of them its own replace.
    pub base: Option<Entries>,
    pub replaced: u16,
}

impl Header {
    pub fn new(facts: Facts, element: Option<Type>) -> Self {
        let element = element.unwrap_or(Type::Dynamic);
        Self {
            last_difference: 0.into(),
            facts,
            element,
            is_extensible: false,
            origin: None,
            base: None,
            replaced: 0,
        }
    }
}

/// What holds for a value and everything in it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Facts {
    pub weight: u32,
    pub type_size: u32,
    pub depth: u16,
    pub flags: Flags,
}

/// The facts that nearly every operation asks for, which need no look at a type or a text.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Flags {
    pub marks: Marks,
    pub unknown: bool,
    pub open: bool,
    /// It has an unknown with no term to show.
    pub anonymous: bool,
}

impl Flags {
    pub const NONE: Flags = Flags { marks: Marks::NONE, unknown: false, open: false, anonymous: false };
}

impl Facts {
    pub const LEAF: Facts = Facts { weight: 1, type_size: 1, depth: 0, flags: Flags::NONE };

    pub fn of_type(ty: &Type) -> Facts {
        let shape = ty.shape();
        Facts { type_size: shape.size, depth: shape.depth, ..Facts::LEAF }
    }

    pub fn of_text(text: &str) -> Facts {
        Facts { weight: (1 + text.len() / BYTES_PER_WEIGHT).try_into().unwrap_or(u32::MAX), ..Facts::LEAF }
    }

    pub fn around(element: Option<&Type>, members: impl Iterator<Item = Facts>) -> Facts {
        let all = members.fold(Facts::LEAF, Facts::beside).with_element(element);
        Facts { depth: all.depth.saturating_add(1), ..all }
    }

    /// Those of a collection once it has another member, perhaps in place of one. `None` if the one that goes may be
    /// the only cause of a flag, or of the depth.
    pub fn with_member(
        mut self,
        member: Facts,
        replaced: Option<Facts>,
        element: Option<&Type>,
    ) -> Option<Facts> {
        if let Some(old) = replaced {
            let is_outdone = member.beside(old).flags == member.flags;
            if !is_outdone || old.depth > member.depth && old.depth + 1 >= self.depth {
                return None;
            }
            self.weight = self.weight.saturating_sub(old.weight);
            self.type_size = self.type_size.saturating_sub(old.type_size);
        }
        Some(self.beside(Facts { depth: member.depth.saturating_add(1), ..member }).with_element(element))
    }

    fn beside(mut self, other: Facts) -> Facts {
        self.weight = self.weight.saturating_add(other.weight);
        self.type_size = self.type_size.saturating_add(other.type_size);
        self.depth = self.depth.max(other.depth);
        self.flags.marks |= other.flags.marks;
        self.flags.unknown |= other.flags.unknown;
        self.flags.open |= other.flags.open;
        self.flags.anonymous |= other.flags.anonymous;
        self
    }

    fn with_element(self, element: Option<&Type>) -> Facts {
        element.map(Type::shape).map_or(self, |element| Facts {
            type_size: element.size.saturating_add(1),
            depth: self.depth.max(element.depth),
            ..self
        })
    }
}

impl<T> Members<T> {
    /// The element type of a list, set or map, and `Dynamic` for the other kinds.
    pub fn element(&self) -> &Type {
        &self.0.header.header.element
    }

    pub(super) fn facts(&self) -> Facts {
        self.0.header.header.facts
    }

    pub(super) fn is_shared_with(&self, other: &Self) -> bool {
        self.0.as_ptr() == other.0.as_ptr()
    }

    /// Equal for the copies of one collection, for as long as one of them lives.
    pub fn allocation(&self) -> usize {
        self.0.as_ptr().addr()
    }

    pub(super) fn header(&self) -> &Header {
        &self.0.header.header
    }

    /// Without those of its base.
    pub(super) fn stored(&self) -> &[T] {
        &self.0.slice
    }

    pub(super) fn store(header: Header, members: Vec<T>) -> Self {
        Members(ThinArc::from_header_and_iter(header, members.into_iter()))
    }

    /// Whether they may be equal, judging by all but their members.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let (own, theirs) = (self.header(), other.header());
        (own.facts, own.is_extensible, &own.element, &own.origin)
            == (theirs.facts, theirs.is_extensible, &theirs.element, &theirs.origin)
    }
}

impl<T: PartialEq> Members<T> {
    pub(super) fn stores_the_same(&self, other: &Self) -> bool {
        let (own, theirs, last_difference) = (self.stored(), other.stored(), &self.header().last_difference);
        if own.len() < LARGE || own.len() != theirs.len() {
            return own == theirs;
        }
        let start = last_difference.load(Relaxed) as usize;
        let difference = (start..own.len()).chain(0..start).find(|at| own[*at] != theirs[*at]);
        difference.inspect(|at| last_difference.store(*at as u32, Relaxed)).is_none()
    }
}

impl Items {
    pub(super) fn new(element: Option<Type>, items: Vec<Value>) -> Items {
        let facts = Facts::around(element.as_ref(), items.iter().map(Value::facts));
        Members::store(Header::new(facts, element), items)
    }
}

impl Deref for Items {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.stored()
    }
}

impl PartialEq for Items {
    fn eq(&self, other: &Self) -> bool {
        self.is_shared_with(other) || self.is_like(other) && self.stores_the_same(other)
    }
}

impl Hash for Items {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.stored().hash(state);
    }
}

impl fmt::Debug for Items {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.element(), self.stored())
    }
}
