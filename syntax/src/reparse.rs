//! Parses an edit within a large object by reading only the run of members around it.
//!
//! Invariant: the result is the tree that parsing the whole text gives, but for the ids of its nodes. In any doubt,
//! and on any error, the caller has to do that.

use std::ops::Range;
use std::sync::Arc;

use crate::arena::Arena;
use crate::expression::{PAGE_LENGTH, Page, Storage};
use crate::parser::{Newlines, Parser};
use crate::span::{Layout, Run};
use crate::{
    Attribute, Block, Body, Chunk, ChunkId, Expr, ExprId, Expression, File, Item, MAX_DEPTH, Object,
    ObjectItem, PlacedChunk, SourceMap, Span, Word,
};

/// A shorter file is parsed by its chunks in no time.
const LEAST_BYTES: usize = 1024;

pub(crate) fn reparse(text: &Arc<str>, previous: &File) -> Option<File> {
    if text.len() < LEAST_BYTES {
        return None;
    }
    let replaced = replaced_bytes(previous.text.as_bytes(), text.as_bytes());
    let growth = text.len() as isize - previous.text.len() as isize;
    let position = previous.chunks.iter().position(|placed| holds(&placed.range, &replaced))?;
    let PlacedChunk { range, chunk } = &previous.chunks[position];
    if previous.errors().next().is_some() {
        return None;
    }
    let replaced = replaced.start - range.start..replaced.end - range.start;
    let (attribute, run) = run_around(&chunk.body, &replaced)?;
    let splice = Splice { chunk: ChunkId::fresh(), run, growth };
    let edited =
        splice.attribute(text.get(range.start..range.end.wrapping_add_signed(growth))?, attribute)?;

    let mut chunks = previous.chunks.clone();
    let body = splice.body(&chunk.body, (attribute, &edited));
    chunks[position].chunk = Arc::new(Chunk { id: splice.chunk, body, errors: Vec::new() });
    for (later, PlacedChunk { range, .. }) in chunks[position..].iter_mut().enumerate() {
        range.start = range.start.wrapping_add_signed(if later > 0 { growth } else { 0 });
        range.end = range.end.wrapping_add_signed(growth);
    }
    Some(File::new(text.clone(), chunks, Vec::new()))
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// What lies between the equal ends of two texts, in the first of them.
fn replaced_bytes(old: &[u8], new: &[u8]) -> Range<usize> {
    const STRIDE: usize = 256;
    let is_equal = |(own, other): &(&[u8], &[u8])| own == other;
    let head = STRIDE * old.chunks_exact(STRIDE).zip(new.chunks_exact(STRIDE)).take_while(is_equal).count();
    let head = head + old[head..].iter().zip(&new[head..]).take_while(|(own, other)| own == other).count();
    let (old, new) = (&old[head..], &new[head..]);
    let tail = STRIDE * old.rchunks_exact(STRIDE).zip(new.rchunks_exact(STRIDE)).take_while(is_equal).count();
    let ends = old.iter().rev().zip(new.iter().rev()).skip(tail);
    head..head + old.len() - tail - ends.take_while(|(own, other)| own == other).count()
}

fn run_around<'a>(body: &'a Body, bytes: &Range<usize>) -> Option<(&'a Attribute, &'a Run)> {
    body.items.iter().find_map(|item| match item {
        Item::Block(block) => run_around(&block.body, bytes),
        Item::Attribute(attribute) => {
            Some((attribute, attribute.map.layout.as_ref()?.runs.iter().find(|run| holds(&run.text, bytes))?))
        }
    })
}

/// Another text for one run.
struct Splice<'a> {
    chunk: ChunkId,
    run: &'a Run,
    growth: isize,
}

impl Splice<'_> {
    /// Where a byte outside the run is now, or the end of what lies around the run.
    fn offset(&self, old: usize) -> usize {
        if old > self.run.text.start { old.wrapping_add_signed(self.growth) } else { old }
    }

    fn range(&self, &(start, end): &(u32, u32)) -> (u32, u32) {
        (self.offset(start as usize) as u32, self.offset(end as usize) as u32)
    }

    fn span(&self, span: Span) -> Span {
        let (start, end) = self.range(&(span.start, span.end));
        Span { chunk: self.chunk, start, end }
    }

    fn word(&self, word: &Word) -> Word {
        Word { text: word.text.clone(), span: self.span(word.span) }
    }

    fn layout(&self, map: &SourceMap) -> Option<Arc<Layout>> {
        let moved =
            |run: &Run| Run { text: self.offset(run.text.start)..self.offset(run.text.end), ..run.clone() };
        let layout = map.layout.as_ref()?;
        Some(Arc::new(Layout { runs: layout.runs.iter().map(moved).collect(), depth: layout.depth }))
    }

    fn moved(&self, attribute: &Attribute) -> Attribute {
        let ranges = attribute.map.ranges.iter().map(|range| self.range(range)).collect();
        let map = SourceMap { chunk: self.chunk, ranges, layout: self.layout(&attribute.map) };
        Attribute { name: self.word(&attribute.name), map, ..attribute.clone() }
    }

    fn body(&self, body: &Body, (old, new): (&Attribute, &Attribute)) -> Body {
        let item = |item: &Item| match item {
            Item::Attribute(attribute) if std::ptr::eq(attribute, old) => Item::Attribute(new.clone()),
            Item::Attribute(attribute) => Item::Attribute(self.moved(attribute)),
            Item::Block(block) => Item::Block(Arc::new(Block {
                kind: self.word(&block.kind),
                labels: block.labels.iter().map(|label| self.word(label)).collect(),
                body: self.body(&block.body, (old, new)),
                span: self.span(block.span),
                broken: false,
            })),
        };
        Body { items: body.items.iter().map(item).collect() }
    }

    /// `text` is that of the chunk.
    fn attribute(&self, text: &str, old: &Attribute) -> Option<Attribute> {
        let (items, Arena { nodes, ranges, .. }) = self.members(text, old)?;
        let mut new = self.moved(old);
        Arc::get_mut(&mut new.map.ranges)?[self.run.ids.start..][..ranges.len()].copy_from_slice(&ranges);
        new.expression = self.with_items(self.with_nodes(&old.expression, nodes), &old.expression, items)?;
        Some(new)
    }

    fn members(&self, text: &str, old: &Attribute) -> Option<(Vec<ObjectItem>, Arena)> {
        let (run, end) = (self.run, self.offset(self.run.text.end));
        let mut parser = Parser::knowing(text, self.chunk, false);
        parser.check_length().ok()?;
        (parser.at, parser.nesting, parser.arena.first) = (run.text.start, run.nesting, run.ids.start);
        parser.peek(Newlines::Ignored);
        // At the start of the object, this word would make it a loop.
        if parser.eat_keyword("for") {
            return None;
        }
        let (open, mut items) = (old.map.span(run.object).start as usize, Vec::new());
        while parser.at < end {
            items.push(parser.object_item(open).ok()?);
        }
        let mut arena = parser.arena;
        let is_shallow =
            arena.too_deep().is_none() && arena.depth + old.map.layout.as_ref()?.depth <= MAX_DEPTH;
        let fits = parser.at == end && arena.gaps.is_empty() && arena.next_id() <= run.ids.end;
        (is_shallow && fits && !items.is_empty()).then_some((items, arena))
    }

    fn with_nodes(&self, old: &Expression, nodes: Vec<Expr>) -> Vec<Arc<Page>> {
        let (Range { start, end }, mut pages) = (self.run.ids.clone(), old.pages().to_vec());
        let before = pages[start / PAGE_LENGTH].nodes[..start % PAGE_LENGTH].to_vec();
        let mut nodes = before.into_iter().chain(nodes);
        pages[start / PAGE_LENGTH..end / PAGE_LENGTH]
            .fill_with(|| Page::new(nodes.by_ref().take(PAGE_LENGTH).collect()));
        pages
    }

    /// Puts the run's items into its object.
    fn with_items(
        &self,
        mut pages: Vec<Arc<Page>>,
        old: &Expression,
        items: Vec<ObjectItem>,
    ) -> Option<Expression> {
        let (id, Expr::Object(object)) = (self.run.object, &old[self.run.object]) else { return None };
        let position = |bound| object.items.partition_point(|item| item.key.index() < bound);
        let (start, end) = (position(self.run.ids.start), position(self.run.ids.end));
        let key = |key: ExprId| pages[key.page()].nodes[key.index() % PAGE_LENGTH].as_str();
        let old_keys = object.items[start..end].iter().map(|item| old[item.key].as_str());
        let has_same_keys = old_keys.eq(items.iter().map(|item| key(item.key)));
        if !has_same_keys || object.items[start..end] != items {
            let items = [&object.items[..start], &items, &object.items[end..]].concat();
            let object = match has_same_keys {
                true => Object { items: items.into(), ..Object::clone(object) },
                false => Object::new(items, key),
            };
            let mut nodes = pages[id.page()].nodes.clone();
            nodes[id.index() % PAGE_LENGTH] = Expr::Object(Box::new(object));
            pages[id.page()] = Page::new(nodes);
        }
        Some(Expression(Storage::Paged(pages.into())))
    }
}
