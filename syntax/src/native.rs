//! Parses files, expressions and templates in the native syntax.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::body::{Buffers, parse_chunk};
use crate::fast_path::parse_blocks;
use crate::parser::{Newlines, Parser};
use crate::reparse::reparse;
use crate::scan::split;
use crate::token::bom_length;
use crate::tree::{duplicate_argument, repeated};
use crate::{Chunk, ChunkId, File, Parsed, PlacedChunk, SyntaxError};

/// With less to parse than this, handing out the work costs more than it saves.
const PARALLEL_BYTES: usize = 16 * 1024;

/// Parses a configuration, variables or mocks file. Items whose text is also in `previous` keep their chunk.
pub fn parse_native(text: Arc<str>, previous: Option<&File>) -> File {
    if previous.is_none()
        && let Some(chunks) = parse_blocks(&text)
    {
        return File::new(text, chunks, Vec::new());
    }
    if let Some(file) = previous.and_then(|previous| reparse(&text, previous)) {
        return file;
    }
    let ranges = split(&text);
    let reused = match previous {
        Some(previous) => reuse(&text, &ranges, previous),
        None => vec![None; ranges.len()],
    };
    let changed = ranges.iter().zip(&reused).filter(|(_, chunk)| chunk.is_none());
    let (count, bytes) = changed.fold((0, 0), |(count, bytes), (range, _)| (count + 1, bytes + range.len()));
    let place = |buffers: &mut Buffers, (range, reused): (Range<usize>, Option<&Arc<Chunk>>)| PlacedChunk {
        chunk: reused.cloned().unwrap_or_else(|| Arc::new(parse_chunk(&text[range.clone()], buffers))),
        range,
    };
    let chunks: Vec<_> = if count > 1 && bytes >= PARALLEL_BYTES {
        ranges.into_par_iter().zip(reused).map_init(Buffers::default, place).collect()
    } else {
        let mut buffers = Buffers::default();
        ranges.into_iter().zip(reused).map(|each| place(&mut buffers, each)).collect()
    };
    let attributes = chunks.iter().flat_map(|placed| placed.chunk.body.attributes());
    let duplicates = repeated(attributes.map(|attribute| &attribute.name)).map(duplicate_argument).collect();
    File::new(text, chunks, duplicates)
}

/// For each range, a chunk of `previous` with the same text. No chunk is given out twice.
fn reuse<'a>(text: &str, ranges: &[Range<usize>], previous: &'a File) -> Vec<Option<&'a Arc<Chunk>>> {
    let old = &previous.chunks[..];
    let old_text = |placed: &PlacedChunk| &previous.text[placed.range.clone()];
    let same = |(range, placed): &(&Range<usize>, &PlacedChunk)| &text[(*range).clone()] == old_text(placed);
    // Most edits touch one place, so only what lies between the equal ends is hashed.
    let head = ranges.iter().zip(old).take_while(same).count();
    let tail = ranges[head..].iter().rev().zip(old[head..].iter().rev()).take_while(same).count();
    let mut spare: FxHashMap<&str, Vec<&Arc<Chunk>>> = FxHashMap::default();
    for placed in old[head..old.len() - tail].iter().rev() {
        spare.entry(old_text(placed)).or_default().push(&placed.chunk);
    }
    let middle =
        ranges[head..ranges.len() - tail].iter().map(|range| spare.get_mut(&text[range.clone()])?.pop());
    let kept = |placed: &'a PlacedChunk| Some(&placed.chunk);
    old[..head].iter().map(kept).chain(middle).chain(old[old.len() - tail..].iter().map(kept)).collect()
}

/// Parses one expression, which may run over several lines.
pub fn parse_expression(text: &str) -> Result<Parsed, SyntaxError> {
    let mut parser = standalone(text)?;
    parser.whole_expression()?;
    parser.finish()
}

/// Parses a template as `templatefile` does: without quotes around it, and without backslash escapes.
pub fn parse_template(text: &str) -> Result<Parsed, SyntaxError> {
    let mut parser = standalone(text)?;
    parser.bare_template()?;
    parser.finish()
}

fn standalone(text: &str) -> Result<Parser<'_>, SyntaxError> {
    let mut parser = Parser::new(text, ChunkId::fresh());
    parser.check_length()?;
    parser.at = bom_length(text);
    Ok(parser)
}

impl Parser<'_> {
    /// Reads an expression that takes up all of the text.
    pub fn whole_expression(&mut self) -> Result<crate::ExprId, SyntaxError> {
        let root = self.expression(Newlines::Ignored)?;
        if !self.rest().is_empty() {
            return Err(self.expected("an operator or the end of the expression"));
        }
        Ok(root)
    }
}
