//! Collects the nodes of one expression, and their places.

use std::ops::Range;

use crate::{ChunkId, Expr, ExprId, Expression, MAX_DEPTH, Object, ObjectItem, Parsed, SourceMap};

#[derive(Default)]
pub(crate) struct Arena {
    pub nodes: Vec<Expr>,
    pub ranges: Vec<(u32, u32)>,
}

impl Arena {
    pub fn push(&mut self, node: Expr, range: Range<usize>) -> ExprId {
        self.nodes.push(node);
        self.ranges.push((range.start as u32, range.end as u32));
        ExprId(self.nodes.len() as u32 - 1)
    }

    pub fn range(&self, id: ExprId) -> Range<usize> {
        let (start, end) = self.ranges[id.index()];
        start as usize..end as usize
    }

    pub fn push_object(&mut self, items: Vec<ObjectItem>, range: Range<usize>) -> ExprId {
        let key = |position: &u32| self.nodes[items[*position as usize].key.index()].as_str();
        let positions = 0..items.len() as u32;
        let computed: Vec<u32> = positions.clone().filter(|position| key(position).is_none()).collect();
        let mut constant = Vec::with_capacity(items.len() - computed.len());
        // Last to first, so that the stable sort leaves the last of equal keys in front.
        constant.extend(positions.rev().filter(|position| key(position).is_some()));
        constant.sort_by_key(key);
        constant.dedup_by_key(|position| key(position));
        let object = Object { items: items.into(), constant: constant.into(), computed: computed.into() };
        self.push(Expr::Object(Box::new(object)), range)
    }

    /// The first node with more than `MAX_DEPTH` levels, which would endanger recursive readers.
    pub fn too_deep(&self) -> Option<ExprId> {
        if self.nodes.len() <= MAX_DEPTH {
            return None;
        }
        let mut depths: Vec<u16> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let depth = 1 + node.children().map(|child| depths[child.index()]).max().unwrap_or(0);
            if usize::from(depth) > MAX_DEPTH {
                return Some(ExprId(depths.len() as u32));
            }
            depths.push(depth);
        }
        None
    }

    /// Takes the nodes, the last of which is the root, and keeps the buffers for the next expression.
    pub fn finish(&mut self, chunk: ChunkId) -> Parsed {
        let map = SourceMap { chunk, ranges: self.ranges.as_slice().into() };
        self.ranges.clear();
        Parsed { expression: Expression(self.nodes.drain(..).collect()), map }
    }

    /// Replaces whatever was collected by an `Invalid`.
    pub fn invalid(&mut self, chunk: ChunkId, range: Range<usize>) -> Parsed {
        self.nodes.clear();
        self.ranges.clear();
        self.push(Expr::Invalid, range);
        self.finish(chunk)
    }
}
