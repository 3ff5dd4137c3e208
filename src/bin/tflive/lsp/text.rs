//! Byte offsets, as the client's lines and characters.

use gen_lsp_types::{Position, Range, TextDocumentContentChangeEvent as Change};
use line_index::{LineCol, LineIndex, WideEncoding, WideLineCol};
use tflive::Location;

/// What a character of a position counts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
        }
    }

    /// A location in any file. An editor that opens one takes off its byte order mark.
    pub fn range_of(self, location: &Location, is_open: bool) -> Range {
        let position = |at: tflive::Position| {
            let before = &location.source()[..at.byte];
            let before = if is_open { before } else { before.trim_start_matches('\u{feff}') };
            let line = before.rsplit('\n').next().unwrap_or_default();
            let character = if self == Self::Utf8 { line.len() } else { WideEncoding::Utf16.measure(line) };
            Position { line: at.line as u32 - 1, character: character as u32 }
        };
        Range { start: position(location.start()), end: position(location.end()) }
    }
}

pub struct Text {
    contents: String,
    lines: LineIndex,
    encoding: Encoding,
}

impl Text {
    pub fn new(contents: String, encoding: Encoding) -> Self {
        Self { lines: LineIndex::new(&contents), contents, encoding }
    }

    pub fn as_str(&self) -> &str {
        &self.contents
    }

    pub fn changed(&self, change: Change) -> Self {
        let contents = match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => whole.text,
            Change::TextDocumentContentChangePartial(part) => {
                let range = self.offsets(part.range);
                [&self.contents[..range.start], &part.text, &self.contents[range.end..]].concat()
            }
        };
        Self::new(contents, self.encoding)
    }

    /// As the protocol asks, a position past the end of its line or of the text means that end.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let Some(bytes) = self.lines.line(line) else { return self.contents.len() };
        let written = self.contents[bytes].trim_end_matches('\n').trim_end_matches('\r');
        let col = character.min(written.len() as u32);
        let col = match self.encoding {
            Encoding::Utf8 => col,
            Encoding::Utf16 => {
                self.lines.to_utf8(WideEncoding::Utf16, WideLineCol { line, col }).map_or(col, |at| at.col)
            }
        };
        usize::from(bytes.start()) + written.floor_char_boundary(col as usize)
    }

    pub fn offsets(&self, range: Range) -> std::ops::Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn position(&self, offset: usize) -> Position {
        let at @ LineCol { line, col } =
            self.lines.line_col((self.contents.floor_char_boundary(offset) as u32).into());
        let wide = self.lines.to_wide(WideEncoding::Utf16, at).filter(|_| self.encoding == Encoding::Utf16);
        Position { line, character: wide.map_or(col, |wide| wide.col) }
    }

    pub fn range(&self, offsets: &std::ops::Range<usize>) -> Range {
        Range { start: self.position(offsets.start), end: self.position(offsets.end) }
    }
}
