//! The cursor that the readers of bodies, expressions and templates share, and its errors.
//!
//! Invariant: a message quotes only punctuation. Even a bare word may be a secret that lost its quotes.

use std::ops::Range;

use crate::arena::Arena;
use crate::mask::Mask;
use crate::token::{comment_end, identifier_end, indentation, line_end, normalized};
use crate::{ChunkId, Code, MAX_DEPTH, MAX_NESTING, MAX_TEXT_BYTES, Name, Parsed, Span, SyntaxError};

pub(crate) type Result<T> = std::result::Result<T, SyntaxError>;

/// What a line break means where the cursor is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Newlines {
    End,
    Ignored,
}

pub(crate) struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub chunk: ChunkId,
    pub nesting: usize,
    /// How many templates the cursor is in.
    pub templates: usize,
    pub arena: Arena,
    pub mask: Mask,
    /// Then no piece of the text needs normalizing.
    is_ascii: bool,
}

fn may_be_blank(text: &[u8]) -> bool {
    matches!(text, [b'\t'..=b' ' | b'#' | b'/', ..])
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, chunk: ChunkId) -> Self {
        Self::knowing(text, chunk, text.is_ascii())
    }

    /// `is_ascii` may be false for a text that is.
    pub fn knowing(text: &'a str, chunk: ChunkId, is_ascii: bool) -> Self {
        Self {
            text,
            at: 0,
            chunk,
            nesting: 0,
            templates: 0,
            arena: Arena::default(),
            mask: Mask::default(),
            is_ascii,
        }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Skips blanks and comments, and returns the text from there on.
    #[inline]
    pub fn peek(&mut self, newlines: Newlines) -> &'a [u8] {
        match self.rest() {
            rest @ [b'\n', ..] if newlines == Newlines::End => rest,
            [b' ', rest @ ..] if !may_be_blank(rest) => {
                self.at += 1;
                rest
            }
            rest if may_be_blank(rest) => self.skip_blanks(newlines),
            rest => rest,
        }
    }

    fn skip_blanks(&mut self, newlines: Newlines) -> &'a [u8] {
        loop {
            self.at += indentation(self.rest());
            match self.rest() {
                [b'\r', b'\n', ..] => self.at += 1,
                [b'\n', ..] if newlines == Newlines::Ignored => self.at += 1,
                [b'#', ..] | [b'/', b'/', ..] => self.at = line_end(self.text.as_bytes(), self.at),
                [b'/', b'*', ..] => match comment_end(self.text.as_bytes(), self.at) {
                    Some(end) => self.at = end,
                    None => return self.rest(),
                },
                rest => return rest,
            }
        }
    }

    #[inline]
    pub fn eat(&mut self, newlines: Newlines, punctuation: &str) -> bool {
        let found = self.peek(newlines).starts_with(punctuation.as_bytes());
        if found {
            self.at += punctuation.len();
        }
        found
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.peek(Newlines::Ignored).starts_with(keyword.as_bytes())
            && identifier_end(self.text, self.at) == self.at + keyword.len();
        if found {
            self.at += keyword.len();
        }
        found
    }

    /// Reads an identifier. `expected` says what it is for.
    pub fn identifier(&mut self, newlines: Newlines, expected: &str) -> Result<Range<usize>> {
        self.peek(newlines);
        let range = self.at..identifier_end(self.text, self.at);
        if range.is_empty() {
            return Err(self.expected(expected));
        }
        self.at = range.end;
        Ok(range)
    }

    pub fn name(&self, range: Range<usize>) -> Name {
        if self.is_ascii { self.text[range].into() } else { normalized(&self.text[range]) }
    }

    /// Runs `read` one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.too_nested(self.here()));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// Takes the expression that was just read.
    pub fn finish(&mut self) -> Result<Parsed> {
        match self.arena.too_deep() {
            Some(node) => Err(self.limit(
                format!("this expression chains more than the limit of {MAX_DEPTH} operations"),
                self.arena.range(node),
            )),
            None => Ok(self.arena.finish(self.chunk)),
        }
    }

    pub fn check_length(&self) -> Result<()> {
        if self.text.len() > MAX_TEXT_BYTES {
            return Err(
                self.limit(format!("the text is longer than the limit of {MAX_TEXT_BYTES} bytes"), 0..0)
            );
        }
        Ok(())
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span { chunk: self.chunk, start: range.start as u32, end: range.end as u32 }
    }

    pub fn error(&self, message: impl Into<String>, range: Range<usize>) -> SyntaxError {
        SyntaxError::new(Code::Syntax, self.span(range), message)
    }

    pub fn limit(&self, message: String, range: Range<usize>) -> SyntaxError {
        SyntaxError::new(Code::Limit, self.span(range), message)
    }

    pub fn too_nested(&self, range: Range<usize>) -> SyntaxError {
        self.limit(format!("this is nested deeper than the limit of {MAX_NESTING} levels"), range)
    }

    /// The bracket at `open` has no partner.
    pub fn unclosed(&self, open: usize) -> SyntaxError {
        self.error(format!("this `{}` is never closed", &self.text[open..=open]), open..open + 1)
    }

    pub fn unclosed_string(&self, open: usize) -> SyntaxError {
        self.error("this string is not closed on its line", open..open + 1)
    }

    pub fn bad_escape(&self) -> SyntaxError {
        self.error(r"this is not a valid escape; write `\\` for a backslash", self.at..self.at + 1)
    }

    /// Something else was expected inside the bracket at `open`, perhaps because that was left open.
    pub fn expected_within(&self, open: usize, expected: &str) -> SyntaxError {
        match self.rest() {
            [] | [b')' | b']' | b'}', ..] => self.unclosed(open),
            _ => self.expected(expected),
        }
    }

    pub fn expected(&self, expected: &str) -> SyntaxError {
        let here = self.here();
        let found = match self.rest() {
            [b'/', b'*', ..] => return self.error("this comment is never closed", self.at..self.at + 2),
            [] => "nothing more".into(),
            [b'\n', ..] => "the end of the line".into(),
            [b'\r', ..] => "a carriage return without a line feed".into(),
            [b'"', ..] => "a string".into(),
            [b'\'', ..] => "a single quote (strings take double quotes)".into(),
            [b'`', ..] => "a backtick".into(),
            [b'0'..=b'9', ..] => "a number".into(),
            _ if identifier_end(self.text, self.at) > self.at => "a name".into(),
            [byte, ..] if byte.is_ascii_punctuation() => format!("`{}`", char::from(*byte)),
            _ => format!("the character U+{:04X}", self.text[self.at..].chars().next().map_or(0, u32::from)),
        };
        self.error(format!("expected {expected}, found {found}"), here)
    }

    /// The word or character at the cursor. It is empty at the end of a line.
    pub fn here(&self) -> Range<usize> {
        match self.text[self.at..].chars().next() {
            None => self.at..self.at,
            Some('\n') => {
                let end = self.at - usize::from(self.text[..self.at].ends_with('\r'));
                end..end
            }
            Some(next) => self.at..identifier_end(self.text, self.at).max(self.at + next.len_utf8()),
        }
    }
}
