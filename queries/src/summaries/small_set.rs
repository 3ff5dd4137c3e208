//! A set that is usually tiny.

use std::hash::Hash;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// Up to this many members, a scan is quicker than hashing.
const FEW: usize = 16;

/// It allocates nothing for its first `INLINE` members.
pub(crate) enum SmallSet<T, const INLINE: usize> {
    Few(SmallVec<[T; INLINE]>),
    Many(FxHashSet<T>),
}

impl<T, const INLINE: usize> Default for SmallSet<T, INLINE> {
    fn default() -> Self {
        Self::Few(SmallVec::new())
    }
}

impl<T: Copy + Eq + Hash, const INLINE: usize> SmallSet<T, INLINE> {
    /// Returns whether the member is new.
    pub fn insert(&mut self, member: T) -> bool {
        match self {
            Self::Many(members) => return members.insert(member),
            Self::Few(members) if members.contains(&member) => return false,
            Self::Few(members) if members.len() < FEW => members.push(member),
            Self::Few(members) => *self = Self::Many(members.iter().copied().chain([member]).collect()),
        }
        true
    }

    pub fn remove(&mut self, member: T) {
        match self {
            Self::Few(members) => members.retain(|known| *known != member),
            Self::Many(members) => _ = members.remove(&member),
        }
    }

    pub fn contains(&self, member: T) -> bool {
        match self {
            Self::Few(members) => members.contains(&member),
            Self::Many(members) => members.contains(&member),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        match self {
            Self::Few(members) => rayon::iter::Either::Left(members.iter().copied()),
            Self::Many(members) => rayon::iter::Either::Right(members.iter().copied()),
        }
    }
}

impl<T: Copy + Eq + Hash, const INLINE: usize> Extend<T> for SmallSet<T, INLINE> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, members: I) {
        members.into_iter().for_each(|member| _ = self.insert(member));
    }
}
