//! The shared storage of collections.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tflive_syntax::Name;
use triomphe::ThinArc;

use super::{Marks, Term, Value};
use crate::Type;
use crate::limits::BYTES_PER_WEIGHT;
use crate::memo::LARGE;

/// A collection's members in one allocation, with what is known of them all.
#[derive(Clone)]
pub struct Members<T>(ThinArc<Header, T>);

pub type Items = Members<Value>;
/// Sorted by key.
pub type Entries = Members<(Name, Value)>;

struct Header {
    /// Where it last differed from another. Each reader of an edited collection compares the same two.
    last_difference: AtomicU32,
    facts: Facts,
    element: Type,
    is_extensible: bool,
    /// The block that an open or extensible object is an instance of. What it lacks is a member of that.
    origin: Option<Term>,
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

    fn around(element: Option<&Type>, members: impl Iterator<Item = Facts>) -> Facts {
        let mut all = Facts::LEAF;
        for member in members {
            all.weight = all.weight.saturating_add(member.weight);
            all.type_size = all.type_size.saturating_add(member.type_size);
            all.depth = all.depth.max(member.depth);
            all.flags.marks |= member.flags.marks;
            all.flags.unknown |= member.flags.unknown;
            all.flags.open |= member.flags.open;
            all.flags.anonymous |= member.flags.anonymous;
        }
        if let Some(element) = element.map(Type::shape) {
            all.type_size = element.size.saturating_add(1);
            all.depth = all.depth.max(element.depth);
        }
        Facts { depth: all.depth.saturating_add(1), ..all }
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

    /// Whether these are the attributes of an [extensible](Value::extensible) object.
    pub(crate) fn is_extensible(&self) -> bool {
        self.0.header.header.is_extensible
    }

    pub(super) fn origin(&self) -> Option<&Term> {
        self.0.header.header.origin.as_ref()
    }

    fn store(header: Header, members: impl ExactSizeIterator<Item = T>) -> Self {
        Members(ThinArc::from_header_and_iter(header, members))
    }
}

impl Items {
    pub(super) fn new(element: Option<Type>, items: Vec<Value>) -> Items {
        let facts = Facts::around(element.as_ref(), items.iter().map(Value::facts));
        let element = element.unwrap_or(Type::Dynamic);
        Members::store(
            Header { facts, element, is_extensible: false, origin: None, last_difference: 0.into() },
            items.into_iter(),
        )
    }
}

impl Entries {
    pub(super) fn new(element: Option<Type>, entries: Vec<(Name, Value)>) -> Entries {
        Self::sorted(element, entries, false, None)
    }

    /// Other members for the same kind of object.
    pub(super) fn refilled(&self, entries: Vec<(Name, Value)>, origin: Option<&Term>) -> Entries {
        Self::sorted(None, entries, self.is_extensible(), origin.cloned())
    }

    pub(super) fn sorted(
        element: Option<Type>,
        mut entries: Vec<(Name, Value)>,
        is_extensible: bool,
        origin: Option<Term>,
    ) -> Entries {
        sort_entries(&mut entries);
        let members = entries.iter().map(|(key, value)| {
            let facts = value.facts();
            Facts { weight: facts.weight.saturating_add(Facts::of_text(key).weight - 1), ..facts }
        });
        let facts = Facts::around(element.as_ref(), members);
        let element = element.unwrap_or(Type::Dynamic);
        Members::store(
            Header { facts, element, is_extensible, origin, last_difference: 0.into() },
            entries.into_iter(),
        )
    }
}

/// Sorts by key, keeping the last of equal keys.
pub(crate) fn sort_entries<T>(entries: &mut Vec<(Name, T)>) {
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                std::mem::swap(later, kept);
            }
            same
        });
    }
}

/// The member of a list that is sorted by name.
pub fn find<'a, T>(entries: &'a [(Name, T)], key: &str) -> Option<&'a T> {
    /// Among so few, lengths alone tell most names apart.
    const FEW: usize = 8;
    let position = match entries.len() <= FEW {
        true => entries.iter().position(|(name, _)| name == key),
        false => entries.binary_search_by(|(name, _)| name.as_str().cmp(key)).ok(),
    };
    Some(&entries[position?].1)
}

impl<T> Deref for Members<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0.slice
    }
}

impl<T: PartialEq> PartialEq for Members<T> {
    fn eq(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.0.header.header, &other.0.header.header);
        if self.is_shared_with(other) {
            return true;
        }
        if (self.len(), own.facts, own.is_extensible) != (other.len(), theirs.facts, theirs.is_extensible)
            || (&own.element, &own.origin) != (&theirs.element, &theirs.origin)
        {
            return false;
        }
        if self.len() < LARGE {
            return **self == **other;
        }
        let start = own.last_difference.load(Relaxed) as usize;
        let difference = (start..self.len()).chain(0..start).find(|at| self[*at] != other[*at]);
        difference.inspect(|at| own.last_difference.store(*at as u32, Relaxed)).is_none()
    }
}

impl<T: Eq> Eq for Members<T> {}

impl<T: Hash> Hash for Members<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&**self, self.origin()).hash(state);
    }
}

impl<T: fmt::Debug> fmt::Debug for Members<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.element(), &**self)
    }
}
