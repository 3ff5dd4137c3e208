//! A count that many threads add to without waiting for each other.

use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

/// One part for each thread.
#[derive(Default)]
pub(super) struct SharedCount([Part; 8]);

/// Each lies on a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Part(AtomicIsize);

impl SharedCount {
    /// Returns what this thread's part was before.
    pub fn add(&self, amount: isize) -> isize {
        self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()].0.fetch_add(amount, Relaxed)
    }

    pub fn total(&self) -> isize {
        self.0.iter().map(|part| part.0.load(Relaxed)).sum()
    }

    /// The total, which starts again from zero.
    pub fn take(&self) -> usize {
        self.0.iter().map(|part| part.0.swap(0, Relaxed) as usize).sum()
    }
}
