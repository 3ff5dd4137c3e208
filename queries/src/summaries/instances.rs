//! The instances of one summary. Many are kept in chunks, which later summaries share.

use std::ops::{Index, Range};
use std::sync::Arc;

use tflive_config::address::InstanceKey;
use tflive_engine::Value;

use crate::eval::Surroundings;

const CHUNK_LENGTH: usize = 256;

/// The values of one instance in a summary.
#[derive(Clone, Debug, PartialEq)]
pub struct InstanceValues {
    pub key: InstanceKey,
    /// In the order of `Heading::parts`. `None` is a failure.
    pub values: Arc<[Option<Value>]>,
    /// What mocks or state give: an object, null for nothing, or unknown for a deferred read.
    pub given: Option<Value>,
    /// Present for a resource whose unset attributes may get defaults.
    pub surroundings: Option<Arc<Surroundings>>,
}

/// Sorted by key.
#[derive(Clone, Debug)]
pub struct Instances(Storage);

#[derive(Clone, Debug)]
enum Storage {
    Few(Box<[InstanceValues]>),
    Chunks(Arc<Vec<Arc<Vec<InstanceValues>>>>),
}

impl Instances {
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Few(all) => all.len(),
            Storage::Chunks(chunks) => (chunks.len() - 1) * CHUNK_LENGTH + chunks[chunks.len() - 1].len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn first(&self) -> Option<&InstanceValues> {
        self.iter().next()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &InstanceValues> + Clone {
        (0..self.len()).map(|position| &self[position])
    }

    pub fn position(&self, key: &InstanceKey) -> Option<usize> {
        let (start, chunk) = match &self.0 {
            Storage::Few(all) => (0, &all[..]),
            Storage::Chunks(chunks) => {
                let number = chunks.partition_point(|chunk| chunk[0].key <= *key).checked_sub(1)?;
                (number * CHUNK_LENGTH, &chunks[number][..])
            }
        };
        Some(start + chunk.binary_search_by(|instance| instance.key.cmp(key)).ok()?)
    }

    /// The positions of the instances that these do not share with others. All keys that only one of them has are there.
    pub fn unshared<'a>(&'a self, other: Option<&'a Self>) -> impl Iterator<Item = usize> {
        let is_shared = move |number: usize| match (&self.0, other) {
            (Storage::Chunks(own), Some(Self(Storage::Chunks(theirs)))) => {
                theirs.get(number).is_some_and(|chunk| Arc::ptr_eq(chunk, &own[number]))
            }
            _ => false,
        };
        let positions = |number: usize| -> Range<usize> {
            number * CHUNK_LENGTH..self.len().min((number + 1) * CHUNK_LENGTH)
        };
        (0..self.len().div_ceil(CHUNK_LENGTH)).filter(move |number| !is_shared(*number)).flat_map(positions)
    }

    /// Whether both have as many instances, and each pair of them agrees.
    pub(super) fn agree(
        &self,
        other: &Self,
        agree: impl Fn(&InstanceValues, &InstanceValues) -> bool,
    ) -> bool {
        self.len() == other.len()
            && self.unshared(Some(other)).all(|position| agree(&self[position], &other[position]))
    }

    /// The same with other values for some of its keys.
    pub(super) fn with(&self, changed: Vec<InstanceValues>) -> Self {
        let mut all = self.clone();
        for instance in changed {
            let position = self.position(&instance.key).expect("the key is among these");
            match &mut all.0 {
                Storage::Few(all) => all[position] = instance,
                Storage::Chunks(chunks) => {
                    Arc::make_mut(&mut Arc::make_mut(chunks)[position / CHUNK_LENGTH])
                        [position % CHUNK_LENGTH] = instance;
                }
            }
        }
        all
    }
}

impl From<Vec<InstanceValues>> for Instances {
    fn from(all: Vec<InstanceValues>) -> Self {
        if all.len() <= CHUNK_LENGTH {
            return Self(Storage::Few(all.into()));
        }
        let (count, mut all) = (all.len().div_ceil(CHUNK_LENGTH), all.into_iter());
        let chunks = (0..count).map(|_| Arc::new(all.by_ref().take(CHUNK_LENGTH).collect()));
        Self(Storage::Chunks(Arc::new(chunks.collect())))
    }
}

impl Index<usize> for Instances {
    type Output = InstanceValues;

    #[inline]
    fn index(&self, position: usize) -> &InstanceValues {
        match &self.0 {
            Storage::Few(all) => &all[position],
            Storage::Chunks(chunks) => &chunks[position / CHUNK_LENGTH][position % CHUNK_LENGTH],
        }
    }
}
