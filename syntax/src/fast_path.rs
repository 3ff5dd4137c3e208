//! Parses a file of well-formed blocks in one pass. Only after an error does it take `scan` to tell
//! where an item ends.

use std::ops::Range;
use std::sync::Arc;

use memchr::memchr_iter;
use rayon::prelude::*;

use crate::PlacedChunk;
use crate::body::{Buffers, parse_first_block};
use crate::scan::{is_header, next_item};
use crate::token::bom_length;

/// The least text that is worth a task of its own.
const PIECE_BYTES: usize = 8 * 1024;

/// `None` if the text holds an error or a top-level attribute.
pub(crate) fn parse_blocks(text: &str) -> Option<Vec<PlacedChunk>> {
    match &pieces(text)[..] {
        [whole] => parse_piece(text, whole.clone(), &mut Buffers::default()),
        pieces => {
            let parse = |buffers: &mut _, piece: &Range<usize>| parse_piece(text, piece.clone(), buffers);
            let parsed: Option<Vec<_>> = pieces.par_iter().map_init(Buffers::default, parse).collect();
            Some(parsed?.into_iter().flatten().collect())
        }
    }
}

/// Cuts before lines that look like the header of a top-level block. If one is not, the piece before
/// it ends with something left open, and fails.
fn pieces(text: &str) -> Vec<Range<usize>> {
    let (mut pieces, mut start) = (Vec::new(), bom_length(text));
    while start < text.len() {
        let least = text.len().min(start + PIECE_BYTES);
        let mut lines = memchr_iter(b'\n', &text.as_bytes()[least..]).map(|newline| least + newline + 1);
        let end = lines.find(|line| is_header(text, *line)).unwrap_or(text.len());
        pieces.push(start..end);
        start = end;
    }
    pieces
}

fn parse_piece(text: &str, piece: Range<usize>, buffers: &mut Buffers) -> Option<Vec<PlacedChunk>> {
    let (text, mut at) = (&text[..piece.end], piece.start);
    let (mut chunks, is_ascii) = (Vec::new(), text[at..].is_ascii());
    while let Some(start) = next_item(text.as_bytes(), at) {
        if !is_header(text, start) {
            return None;
        }
        let (chunk, length) = parse_first_block(&text[start..], is_ascii, buffers)?;
        at = start + length;
        chunks.push(PlacedChunk { range: start..at, chunk: Arc::new(chunk) });
    }
    Some(chunks)
}
