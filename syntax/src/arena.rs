//! Collects the nodes of one expression, and their places.

use std::ops::Range;
use std::sync::Arc;

use crate::expression::{PAGE_LENGTH, Page, Storage};
use crate::span::{Layout, Run};
use crate::{ChunkId, Expr, ExprId, Expression, MAX_DEPTH, Object, ObjectItem, Parsed, SourceMap};

#[derive(Default)]
pub(crate) struct Arena {
    /// The id of the first node. It is zero unless one run of an object is being parsed again.
    pub first: usize,
    pub nodes: Vec<Expr>,
    pub ranges: Vec<(u32, u32)>,
    /// Where the room that was left at the end of a page begins, in order.
    pub gaps: Vec<usize>,
    pub runs: Vec<Run>,
    /// The most levels that a node has, once `too_deep` has counted them.
    pub depth: usize,
}

impl Arena {
    pub fn next_id(&self) -> usize {
        self.first + self.nodes.len()
    }

    pub fn push(&mut self, node: Expr, range: Range<usize>) -> ExprId {
        self.nodes.push(node);
        self.ranges.push((range.start as u32, range.end as u32));
        ExprId(self.next_id() as u32 - 1)
    }

    pub fn node(&mut self, id: ExprId) -> &mut Expr {
        &mut self.nodes[id.index() - self.first]
    }

    pub fn range(&self, id: ExprId) -> Range<usize> {
        let (start, end) = self.ranges[id.index() - self.first];
        start as usize..end as usize
    }

    pub fn set_range(&mut self, id: ExprId, range: Range<usize>) {
        self.ranges[id.index() - self.first] = (range.start as u32, range.end as u32);
    }

    pub fn push_object(&mut self, items: Vec<ObjectItem>, range: Range<usize>) -> ExprId {
        let object = Object::new(items, |key| self.nodes[key.index() - self.first].as_str());
        self.push(Expr::Object(Box::new(object)), range)
    }

    /// Leaves the rest of the page empty.
    pub fn turn_page(&mut self) {
        self.gaps.push(self.next_id());
        let length = self.next_id().next_multiple_of(PAGE_LENGTH) - self.first;
        self.nodes.resize(length, Expr::Null);
        self.ranges.resize(length, (0, 0));
    }

    /// The first node with more than `MAX_DEPTH` levels, which would endanger recursive readers.
    pub fn too_deep(&mut self) -> Option<ExprId> {
        self.depth = self.nodes.len();
        if self.depth <= MAX_DEPTH && self.first == 0 && self.runs.is_empty() {
            return None;
        }
        let mut depths: Vec<u16> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let depth =
                1 + node.children().map(|child| depths[child.index() - self.first]).max().unwrap_or(0);
            if usize::from(depth) > MAX_DEPTH {
                return Some(ExprId((self.first + depths.len()) as u32));
            }
            depths.push(depth);
        }
        self.depth = depths.into_iter().max().unwrap_or(0).into();
        None
    }

    /// Takes the nodes, the last of which is the root, and keeps the buffers for the next expression.
    pub fn finish(&mut self, chunk: ChunkId) -> Parsed {
        let ranges = self.ranges.as_slice().into();
        self.ranges.clear();
        if self.gaps.is_empty() {
            let expression = Expression(Storage::Whole(self.nodes.drain(..).collect()));
            return Parsed { expression, map: SourceMap { chunk, ranges, layout: None } };
        }
        let layout = Some(Arc::new(Layout { runs: std::mem::take(&mut self.runs), depth: self.depth }));
        Parsed {
            expression: Expression(Storage::Paged(self.pages().into())),
            map: SourceMap { chunk, ranges, layout },
        }
    }

    fn pages(&mut self) -> Vec<Arc<Page>> {
        let count = self.nodes.len().div_ceil(PAGE_LENGTH);
        let mut gaps = self.gaps.drain(..).filter(|gap| gap % PAGE_LENGTH > 0).peekable();
        let mut nodes = std::mem::take(&mut self.nodes).into_iter();
        let page = |number| {
            let mut page: Vec<_> = nodes.by_ref().take(PAGE_LENGTH).collect();
            page.truncate(
                gaps.next_if(|gap| gap / PAGE_LENGTH == number).map_or(PAGE_LENGTH, |gap| gap % PAGE_LENGTH),
            );
            page.shrink_to_fit();
            Page::new(page)
        };
        (0..count).map(page).collect()
    }

    /// Replaces whatever was collected by an `Invalid`.
    pub fn invalid(&mut self, chunk: ChunkId, range: Range<usize>) -> Parsed {
        *self = Self::default();
        self.push(Expr::Invalid, range);
        self.finish(chunk)
    }
}
