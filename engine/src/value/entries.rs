//! The members of a map or object.
//!
//! Many instances may each add a few members to one large map. Such a result stores only its own, and has the large
//! map as its *base*. Nothing outside the engine can tell.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use tflive_syntax::Name;

use super::members::Header;
use super::{Facts, Members, Term, Value};
use crate::Type;

type Entry = (Name, Value);

/// Sorted by key.
pub type Entries = Members<Entry>;

impl Entries {
    pub(super) fn new(element: Option<Type>, entries: Vec<Entry>) -> Entries {
        Self::sorted(element, entries, false, None)
    }

    /// Other members for the same kind of object.
    pub(super) fn refilled(&self, entries: Vec<Entry>, origin: Option<&Term>) -> Entries {
        Self::sorted(None, entries, self.is_extensible(), origin.cloned())
    }

    pub(super) fn sorted(
        element: Option<Type>,
        mut entries: Vec<Entry>,
        is_extensible: bool,
        origin: Option<Term>,
    ) -> Entries {
        sort_entries(&mut entries);
        let mut header = Header::new(facts_of(element.as_ref(), &entries), element);
        (header.is_extensible, header.origin) = (is_extensible, origin);
        Members::store(header, entries)
    }

    /// These and some more, with no copy of these. `None` if they have a key in common.
    pub(super) fn extended(&self, element: Option<Type>, mut added: Vec<Entry>) -> Option<Entries> {
        if added.iter().any(|(key, _)| self.get(key).is_some()) {
            return None;
        }
        if self.base().is_some() {
            added.extend_from_slice(self.stored());
        }
        sort_entries(&mut added);
        let base = self.base().unwrap_or(self);
        let facts = base.facts().joined(facts_of(element.as_ref(), &added), element.as_ref());
        let mut header = Header::new(facts, element);
        header.base = Some(base.clone());
        Some(Members::store(header, added))
    }

    pub(super) fn base(&self) -> Option<&Entries> {
        self.header().base.as_ref()
    }

    /// Whether these are the attributes of an [extensible](Value::extensible) object.
    pub(crate) fn is_extensible(&self) -> bool {
        self.header().is_extensible
    }

    pub(super) fn origin(&self) -> Option<&Term> {
        self.header().origin.as_ref()
    }

    pub fn len(&self) -> usize {
        self.iter().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        Iter { own: self.stored(), base: self.base().map_or(&[], Entries::stored) }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        find(self.stored(), key).or_else(|| find(self.base()?.stored(), key))
    }

    pub fn to_vec(&self) -> Vec<Entry> {
        self.iter().cloned().collect()
    }
}

fn facts_of(element: Option<&Type>, entries: &[Entry]) -> Facts {
    let members = entries.iter().map(|(key, value)| {
        let facts = value.facts();
        Facts { weight: facts.weight.saturating_add(Facts::of_text(key).weight - 1), ..facts }
    });
    Facts::around(element, members)
}

/// Goes through entries in the order of their keys.
#[derive(Clone)]
pub struct Iter<'a> {
    own: &'a [Entry],
    base: &'a [Entry],
}

impl<'a> Iterator for Iter<'a> {
    type Item = &'a Entry;

    #[inline]
    fn next(&mut self) -> Option<&'a Entry> {
        match self.base.first() {
            Some(shared) if self.own.first().is_none_or(|own| shared.0 < own.0) => {
                self.base.split_off_first()
            }
            _ => self.own.split_off_first(),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = self.own.len() + self.base.len();
        (length, Some(length))
    }
}

impl ExactSizeIterator for Iter<'_> {}

impl<'a> IntoIterator for &'a Entries {
    type Item = &'a Entry;
    type IntoIter = Iter<'a>;

    fn into_iter(self) -> Iter<'a> {
        self.iter()
    }
}

impl Default for &Entries {
    fn default() -> Self {
        static NONE: LazyLock<Entries> = LazyLock::new(|| Entries::new(None, Vec::new()));
        &NONE
    }
}

impl PartialEq for Entries {
    fn eq(&self, other: &Self) -> bool {
        self.is_shared_with(other)
            || self.is_like(other)
                && match (self.base(), other.base()) {
                    (None, None) => self.stores_the_same(other),
                    (Some(own), Some(theirs)) if self.stores_the_same(other) => own == theirs,
                    _ => self.iter().eq(other),
                }
    }
}

impl Hash for Entries {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.len(), self.origin()).hash(state);
        self.iter().for_each(|entry| entry.hash(state));
    }
}

impl fmt::Debug for Entries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.element(), self.to_vec())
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

impl Value {
    /// A plain map or object with more members, which shares the ones that it has. `None` for any other value, and
    /// if a key is in both.
    pub(crate) fn extended(&self, added: Vec<Entry>) -> Option<Value> {
        match self {
            Value::Map(_) | Value::Object(_) if added.is_empty() => Some(self.clone()),
            Value::Map(own) => own.extended(Some(own.element().clone()), added).map(Value::Map),
            Value::Object(own) if !own.is_extensible() => own.extended(None, added).map(Value::Object),
            _ => None,
        }
    }

    /// What an [`extended`](Value::extended) map or object shares, and what it has added.
    pub(crate) fn layers(&self) -> Option<(Value, &[Entry])> {
        match self {
            Value::Map(entries) => Some((Value::Map(entries.base()?.clone()), entries.stored())),
            Value::Object(entries) => Some((Value::Object(entries.base()?.clone()), entries.stored())),
            _ => None,
        }
    }
}
