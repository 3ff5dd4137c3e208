//! Reads the attributes and blocks of one chunk, and goes on after an error.
//!
//! Invariant: a chunk reports only its first syntax error, since later ones tend to follow from it.

use std::mem::take;
use std::sync::Arc;

use memchr::memrchr;

use crate::arena::Arena;
use crate::mask::Mask;
use crate::parser::{Newlines, Parser, Result};
use crate::scan::broken_item_end;
use crate::token::{indentation, line_end};
use crate::{Attribute, Block, Body, Chunk, ChunkId, Item, MAX_NESTING, Parsed, SyntaxError, Word};

/// Skipping a broken item may reread the rest of the chunk, so salvage stops after this many.
const MAX_FAILURES: usize = 32;

/// What one thread keeps from chunk to chunk, so that only results are allocated.
#[derive(Default)]
pub(crate) struct Buffers {
    arena: Arena,
    mask: Mask,
    bodies: Vec<Body>,
}

pub(crate) fn parse_chunk(text: &str, buffers: &mut Buffers) -> Chunk {
    let id = ChunkId::fresh();
    let (chunk, unclosed) = Reader::new(Parser::new(text, id), false, buffers).chunk();
    // The missing `}` may belong to something inside, which then took the block's own.
    if unclosed { Reader::new(Parser::new(text, id), true, buffers).chunk().0 } else { chunk }
}

/// The block that `text` starts with and its length, unless it has an error.
pub(crate) fn parse_first_block(text: &str, is_ascii: bool, buffers: &mut Buffers) -> Option<(Chunk, usize)> {
    let reader = Reader::new(Parser::knowing(text, ChunkId::fresh(), is_ascii), false, buffers);
    let (chunk, _) = Reader { takes_surplus: false, ..reader }.chunk();
    let length = chunk.body.blocks().next()?.span.end as usize;
    chunk.errors.is_empty().then_some((chunk, length))
}

struct Reader<'a> {
    parser: Parser<'a>,
    buffers: &'a mut Buffers,
    /// Whether a closing brace to the left of its item belongs to the enclosing block.
    trusts_indentation: bool,
    /// Whether all of the text belongs to the first item.
    takes_surplus: bool,
    first_failure: Option<SyntaxError>,
    failures: usize,
    duplicates: Vec<SyntaxError>,
    unclosed: bool,
}

impl<'a> Reader<'a> {
    fn new(mut parser: Parser<'a>, trusts_indentation: bool, buffers: &'a mut Buffers) -> Self {
        (parser.arena, parser.mask) = (take(&mut buffers.arena), take(&mut buffers.mask));
        Self {
            parser,
            buffers,
            trusts_indentation,
            takes_surplus: true,
            first_failure: None,
            failures: 0,
            duplicates: vec![],
            unclosed: false,
        }
    }

    /// The chunk, and whether a block in it ran to the end of the text.
    fn chunk(mut self) -> (Chunk, bool) {
        let mut body = Body { items: Vec::with_capacity(1) };
        match self.parser.check_length() {
            Ok(()) => self.item(&mut body),
            Err(error) => self.fail(error),
        }
        (self.buffers.arena, self.buffers.mask) = (self.parser.arena, self.parser.mask);
        let mut errors = self.duplicates;
        errors.extend(self.first_failure);
        errors.sort_by_key(|error| error.place.start);
        (Chunk { id: self.parser.chunk, body, errors }, self.unclosed)
    }

    fn fail(&mut self, error: SyntaxError) {
        self.first_failure.get_or_insert(error);
        self.failures += 1;
    }

    fn is_top_level(&self) -> bool {
        self.parser.nesting == 0
    }

    /// The indentation of the line that holds `offset`.
    fn indentation_at(&self, offset: usize) -> usize {
        let bytes = self.parser.text.as_bytes();
        indentation(&bytes[memrchr(b'\n', &bytes[..offset]).map_or(0, |newline| newline + 1)..])
    }

    /// Moves past the broken item that began at `start`.
    fn skip(&mut self, start: usize, unclosed: bool) {
        let text = self.parser.text;
        self.parser.at = if self.is_top_level() {
            text.len()
        } else {
            let end = broken_item_end(text, start, self.indentation_at(start), unclosed);
            end.max(text.ceil_char_boundary(start + 1))
        };
    }

    fn word(&mut self, expected: &str) -> Result<Word> {
        let range = self.parser.identifier(Newlines::End, expected)?;
        Ok(Word { text: self.parser.name(range.clone()), span: self.parser.span(range) })
    }

    fn item(&mut self, body: &mut Body) {
        let start = self.parser.at;
        let result =
            self.word("an argument or a block").and_then(|name| match self.parser.peek(Newlines::End) {
                [b'=', ..] => Ok(Item::Attribute(self.attribute(name, false))),
                _ => self.block(name).map(|block| Item::Block(Arc::new(block))),
            });
        match result {
            Ok(item) => body.items.push(item),
            Err(error) => {
                self.fail(error);
                self.skip(start, false);
            }
        }
    }

    /// Reads from the `=`. If `inline`, the block's closing brace follows on the same line.
    fn attribute(&mut self, name: Word, inline: bool) -> Attribute {
        let start = name.span.start as usize;
        self.parser.at += 1;
        let is_missing = self.parser.peek(Newlines::End).starts_with(b"\n");
        let value_start = if is_missing { self.parser.here().start } else { self.parser.at };
        let mut value = self.value(inline);
        let unclosed = self.trusts_indentation && value.is_ok() && self.ends_with_outer_brace(start);
        if unclosed {
            value = Err(self.parser.error("a `{` in this value is never closed", value_start..value_start));
        }
        let Parsed { expression, map } = value.unwrap_or_else(|error| {
            self.fail(error);
            self.skip(start, unclosed);
            self.parser.arena.invalid(self.parser.chunk, value_start.min(self.parser.at)..self.parser.at)
        });
        Attribute { name, expression, map, from_json: false }
    }

    fn value(&mut self, inline: bool) -> Result<Parsed> {
        self.parser.expression(Newlines::End)?;
        match self.parser.rest() {
            [b'}', ..] if inline => self.parser.finish(),
            _ if inline => Err(self.parser.expected("`}`, as a block on one line holds only one argument")),
            [] | [b'\n', ..] => self.parser.finish(),
            _ => Err(self.parser.expected("a new line after the argument")),
        }
    }

    fn ends_with_outer_brace(&self, start: usize) -> bool {
        self.parser.text[..self.parser.at].trim_end().ends_with('}')
            && self.indentation_at(self.parser.at) < self.indentation_at(start)
    }

    fn block(&mut self, kind: Word) -> Result<Block> {
        let failures = self.failures;
        let start = kind.span.start as usize;
        let body = self.buffers.bodies.pop().unwrap_or_default();
        let mut block = Block { span: kind.span, kind, labels: Vec::new(), body, broken: false };
        let end = match self.labels(&mut block.labels) {
            _ if self.parser.nesting == MAX_NESTING => {
                return Err(self.parser.too_nested(start..self.parser.at));
            }
            Ok(()) => self.braces(&mut block.body),
            Err(_) if self.finds_brace_on_later_line() => {
                let message = "a block's `{` must be on the same line as its name";
                self.fail(self.parser.error(message, self.parser.here()));
                self.braces(&mut block.body)
            }
            // A lone word could as well be the start of an attribute.
            Err(error) if block.labels.is_empty() && !self.parser.rest().starts_with(b"\"") => {
                return Err(error);
            }
            Err(error) => {
                self.fail(error);
                if self.is_top_level() {
                    self.parser.at = line_end(self.parser.text.as_bytes(), self.parser.at);
                } else {
                    self.skip(start, false);
                }
                self.parser.at
            }
        };
        let takes_surplus = self.takes_surplus && self.is_top_level();
        block.span.end = if takes_surplus { self.surplus(&mut block.body, end) } else { end } as u32;
        block.body.drop_duplicates(&mut self.duplicates);
        let items = block.body.items.drain(..).collect();
        self.buffers.bodies.push(std::mem::replace(&mut block.body, Body { items }));
        block.broken = self.failures > failures;
        Ok(block)
    }

    fn finds_brace_on_later_line(&mut self) -> bool {
        let resume = self.parser.at;
        let found = self.parser.peek(Newlines::Ignored).starts_with(b"{");
        if !found {
            self.parser.at = resume;
        }
        found
    }

    /// Reads up to the opening brace.
    fn labels(&mut self, labels: &mut Vec<Word>) -> Result<()> {
        loop {
            let label = match self.parser.peek(Newlines::End) {
                [b'{', ..] => return Ok(()),
                [b'"', ..] => {
                    let start = self.parser.at;
                    let text = self.parser.label().inspect_err(|_| self.parser.at = start)?;
                    Word { text, span: self.parser.span(start..self.parser.at) }
                }
                _ if labels.is_empty() => self.word("`=` for an argument or `{` for a block")?,
                _ => self.word("a label or `{`")?,
            };
            // Nearly every block has one or two, and a vector would make room for four.
            labels.reserve_exact(usize::from(labels.len() < 2));
            labels.push(label);
        }
    }

    /// Reads from the opening brace, and returns the end of the block.
    fn braces(&mut self, body: &mut Body) -> usize {
        let open = self.parser.at;
        let follows_indentation = self.trusts_indentation && !self.is_top_level();
        let header_indentation =
            follows_indentation.then(|| self.indentation_at(open)).filter(|&width| width > 0);
        self.parser.at += 1;
        self.parser.nesting += 1;
        if !matches!(self.parser.peek(Newlines::End), [] | [b'\n' | b'}', ..]) {
            self.inline_attribute(body);
        }
        let closed = self.items(body, header_indentation);
        self.parser.nesting -= 1;
        let end = self.parser.at;
        if !closed {
            self.unclosed |= self.parser.rest().is_empty();
            self.fail(self.parser.unclosed(open));
        } else if !matches!(self.parser.peek(Newlines::End), [] | [b'\n', ..]) {
            self.fail(self.parser.expected("a new line after the block"));
        }
        end
    }

    fn inline_attribute(&mut self, body: &mut Body) {
        let start = self.parser.at;
        match self.word("an argument or a new line") {
            Ok(name) if self.parser.peek(Newlines::End).starts_with(b"=") => {
                body.items.push(Item::Attribute(self.attribute(name, true)));
                return;
            }
            Ok(_) => self.fail(self.parser.expected("`=`, as a block on one line holds only one argument")),
            Err(error) => self.fail(error),
        }
        self.parser.at = start;
    }

    /// Reads items through the closing brace, and returns whether there was one.
    fn items(&mut self, body: &mut Body, header_indentation: Option<usize>) -> bool {
        loop {
            if self.failures >= MAX_FAILURES {
                self.parser.at = self.parser.text.len();
            }
            let previous_end = self.parser.at;
            let rest = self.parser.peek(Newlines::Ignored);
            let closes = rest.starts_with(b"}");
            let outdented = |header| self.indentation_at(self.parser.at) + usize::from(closes) <= header;
            if rest.is_empty() || header_indentation.is_some_and(outdented) {
                self.parser.at = if rest.is_empty() { self.parser.at } else { previous_end };
                return false;
            }
            if closes {
                self.parser.at += 1;
                return true;
            }
            self.item(body);
        }
    }

    /// Adds what follows a top-level block that ended too early, and returns the block's real end.
    fn surplus(&mut self, body: &mut Body, mut end: usize) -> usize {
        self.parser.nesting += 1;
        while !self.parser.peek(Newlines::Ignored).is_empty() {
            let closed = self.items(body, None);
            end = self.parser.at;
            if closed {
                self.fail(self.parser.error("this `}` has no `{` to close", end - 1..end));
            }
        }
        self.parser.nesting -= 1;
        end
    }
}
