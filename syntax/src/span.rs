//! Positions that survive edits elsewhere in the file.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::ExprId;

/// Identifies one parse of one top-level item. It is kept for as long as the item's text is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChunkId(u64);

impl ChunkId {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A byte range, relative to the start of its chunk. `File::range` makes it absolute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub chunk: ChunkId,
    pub start: u32,
    pub end: u32,
}

/// Where each node of an `Expression` was written. Evaluation never reads it.
#[derive(Clone, Debug)]
pub struct SourceMap {
    pub(crate) chunk: ChunkId,
    pub(crate) ranges: Arc<[(u32, u32)]>,
    /// Present if the expression is in pages.
    pub(crate) layout: Option<Arc<Layout>>,
}

/// The parts of an expression that can be parsed again without the rest.
#[derive(Debug)]
pub(crate) struct Layout {
    /// None lies within another.
    pub runs: Vec<Run>,
    /// No run has more levels above it than this.
    pub depth: usize,
}

/// Some neighbouring members of a large object.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub object: ExprId,
    /// From the start of its first member to that of the next, or to the closing brace.
    pub text: Range<usize>,
    /// The ids that its nodes may have, which end with a page.
    pub ids: Range<usize>,
    pub nesting: usize,
}

impl SourceMap {
    pub fn span(&self, id: ExprId) -> Span {
        let (start, end) = self.ranges[id.index()];
        Span { chunk: self.chunk, start, end }
    }

    /// The span of the whole expression.
    pub fn whole(&self) -> Span {
        self.span(ExprId(self.ranges.len() as u32 - 1))
    }
}
