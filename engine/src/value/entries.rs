//! The members of a map or object.
//!
//! Many instances may each add a few members to one large map, and an edit changes a few. Such a result stores only
//! those members, and has the large map as its *base*. It equals the same members stored in any other way.
//!
//! Invariant: a stored member differs from the one that it replaces in the base, and a base has no base.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use tflive_syntax::Name;

use super::members::Header;
use super::{Facts, Members, Term, Value};
use crate::Type;

type Entry = (Name, Value);

/// The most members that lie over a base. Each further change copies them.
const MAX_OWN: usize = 1024;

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
        let facts = Facts::around(element.as_ref(), entries.iter().map(|(key, value)| facts_of(key, value)));
        let mut header = Header::new(facts, element);
        (header.is_extensible, header.origin) = (is_extensible, origin);
        Members::store(header, entries)
    }

    /// These with some members added or replaced, and no copy of the rest. `None` if that would save little, or if the
    /// facts of the result do not follow from those of these.
    fn extended(&self, element: Option<Type>, more: Vec<Entry>) -> Option<Entries> {
        let (base, own) = self.layers();
        let mut own = [own, &more].concat();
        sort_entries(&mut own);
        own.retain(|(key, value)| base.get(key) != Some(value));
        if own.is_empty() {
            return Some(base.clone());
        }
        if own.len() > MAX_OWN.min(base.len() / 2) {
            return None;
        }
        let (mut facts, mut replaced) = (base.facts(), 0);
        for (key, value) in &own {
            let old = base.get(key).map(|old| facts_of(key, old));
            facts = facts.with_member(facts_of(key, value), old, element.as_ref())?;
            replaced += u16::from(old.is_some());
        }
        let mut header = Header::new(facts, element);
        (header.base, header.replaced) = (Some(base.clone()), replaced);
        Some(Members::store(header, own))
    }

    /// Its base and its own members, or else itself and none.
    pub fn layers(&self) -> (&Entries, &[Entry]) {
        self.base().map_or((self, &[]), |base| (base, self.stored()))
    }

    /// The keys, in order, at which these and others differ. If both have one base, it is not looked at.
    pub fn differences(&self, other: &Entries) -> Vec<Name> {
        let ((base, own), (other_base, theirs)) = (self.layers(), other.layers());
        let only_in = |own: Iter, theirs: Iter| {
            let mut theirs = theirs.peekable();
            let is_unlike = |entry: &&Entry| {
                while theirs.next_if(|(key, _)| *key < entry.0).is_some() {}
                theirs.peek() != Some(entry)
            };
            Vec::from_iter(own.filter(is_unlike).map(|(key, _)| key.clone()))
        };
        let [own, theirs] = match base.is_shared_with(other_base) {
            true => [own, theirs].map(|own| Iter { own, base: &[], replaced: 0 }),
            false => [self.iter(), other.iter()],
        };
        let mut keys = [only_in(own.clone(), theirs.clone()), only_in(theirs, own)].concat();
        keys.sort();
        keys.dedup();
        keys
    }

    fn base(&self) -> Option<&Entries> {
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
        let base = self.base().map_or(&[][..], Entries::stored);
        Iter { own: self.stored(), base, replaced: self.header().replaced.into() }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        find(self.stored(), key).or_else(|| find(self.base()?.stored(), key))
    }

    pub fn to_vec(&self) -> Vec<Entry> {
        self.iter().cloned().collect()
    }
}

fn facts_of(key: &str, value: &Value) -> Facts {
    let facts = value.facts();
    Facts { weight: facts.weight.saturating_add(Facts::of_text(key).weight - 1), ..facts }
}

/// Goes through entries in the order of their keys.
#[derive(Clone)]
pub struct Iter<'a> {
    own: &'a [Entry],
    base: &'a [Entry],
    /// How many keys both still have.
    replaced: usize,
}

impl<'a> Iterator for Iter<'a> {
    type Item = &'a Entry;

    #[inline]
    fn next(&mut self) -> Option<&'a Entry> {
        let Some(shared) = self.base.first() else { return self.own.split_off_first() };
        match self.own.first().map_or(Ordering::Greater, |own| own.0.cmp(&shared.0)) {
            Ordering::Greater => return self.base.split_off_first(),
            Ordering::Equal => (self.base, self.replaced) = (&self.base[1..], self.replaced - 1),
            Ordering::Less => {}
        }
        self.own.split_off_first()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = self.own.len() + self.base.len() - self.replaced;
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
        let is_equal = || match (self.base(), other.base()) {
            (None, None) => self.stores_the_same(other),
            _ if self.layers().0.is_shared_with(other.layers().0) => self.layers().1 == other.layers().1,
            (Some(own), Some(theirs)) if self.stores_the_same(other) && own == theirs => true,
            _ => self.iter().eq(other),
        };
        self.is_shared_with(other) || self.is_like(other) && is_equal()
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
    /// A plain map or object with some members added or replaced, which shares the others. `None` for any other value,
    /// and where it has to be built anew.
    pub(crate) fn extended(&self, more: Vec<Entry>) -> Option<Value> {
        match self {
            Value::Map(own) => own.extended(Some(own.element().clone()), more).map(Value::Map),
            Value::Object(own) if !own.is_extensible() => own.extended(None, more).map(Value::Object),
            _ => None,
        }
    }

    /// How many members it stores itself.
    pub(crate) fn own_length(&self) -> usize {
        self.entries().map_or(self.items().unwrap_or_default().len(), |entries| entries.stored().len())
    }

    /// The base of an [`extended`](Value::extended) map or object, and its own members.
    pub(crate) fn layers(&self) -> Option<(Value, &[Entry])> {
        match self {
            Value::Map(entries) => Some((Value::Map(entries.base()?.clone()), entries.stored())),
            Value::Object(entries) => Some((Value::Object(entries.base()?.clone()), entries.stored())),
            _ => None,
        }
    }
}
