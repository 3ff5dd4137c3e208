//! Finds where items end without parsing them, by following brackets, strings, heredocs and comments.

use std::ops::Range;

use memchr::memchr3;

use crate::token::{Bytes, Heredoc, bom_length, comment_end, identifier_end, indentation, line_end};

/// What neither opens nor closes anything, outside quotes and inside them.
static PLAIN_CODE: Bytes = Bytes::except(b"\n#/\"<()[]{}");
static PLAIN_TEXT: Bytes = Bytes::except(b"\n\"\\$%");

/// Whether a bracket, heredoc or comment is still open, so that more lines could complete `text`.
pub fn is_incomplete(text: &str) -> bool {
    let mut at = 0;
    while at < text.len() {
        let scanner = Scanner::run(text, at, None);
        if scanner.damaged {
            return false;
        }
        if scanner.is_open() {
            return true;
        }
        at = line_end(text.as_bytes(), scanner.at) + 1;
    }
    false
}

/// An unclosed item is only noticed at the end of the file. This bounds how often that is reread.
const MAX_RESCANS: usize = 32;

/// The top-level items of a file, without the comments and blanks between them.
pub(crate) fn split(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut items: Vec<Range<usize>> = Vec::new();
    // The last unindented block, as long as only indented items have followed it.
    let mut outer_block: Option<usize> = None;
    let mut rescanned = 0;
    let first = bom_length(text);
    let mut at = first;
    while let Some(start) = next_item(bytes, at) {
        if rescanned / MAX_RESCANS > text.len() {
            items.push(start..text.len());
            break;
        }
        let is_block = line_kind(text, start) != Some(Line::Attribute);
        let scanner = Scanner::run(text, start, Some(Resync { indentation: 0, at_attributes: !is_block }));
        let mut end = scanner.end();
        if scanner.stray_closer && scanner.resync_end.is_none() {
            end = start + text[start..line_end(bytes, scanner.at)].trim_end().len();
        }
        rescanned += scanner.at.saturating_sub(end);
        at = end;
        // After a surplus `}`, the rest of a block looks like top-level items, up to its real end.
        // A `{` on its own line belongs to the header above it.
        if let (b'{' | b'}', Some(block)) = (bytes[start], outer_block) {
            items.truncate(block + 1);
            items[block].end = end;
            continue;
        }
        if start == first || bytes[start - 1] == b'\n' {
            outer_block = is_block.then_some(items.len());
        }
        items.push(start..end);
    }
    items
}

pub(crate) fn next_item(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at = match bytes[at..] {
            [] => return None,
            [b' ' | b'\t' | b'\n' | b'\r', ..] => at + 1,
            [b'#', ..] | [b'/', b'/', ..] => line_end(bytes, at),
            [b'/', b'*', ..] => match comment_end(bytes, at) {
                Some(end) => end,
                None => return Some(at),
            },
            _ => return Some(at),
        };
    }
}

/// The end of the broken item at `start` in a block. If `unclosed`, its brackets only seem to match.
pub(crate) fn broken_item_end(text: &str, start: usize, indentation: usize, unclosed: bool) -> usize {
    let mut scanner = Scanner::run(text, start, Some(Resync { indentation, at_attributes: true }));
    scanner.damaged |= unclosed;
    scanner.end()
}

/// Which lines end an item that has turned out to be broken.
#[derive(Clone, Copy)]
struct Resync {
    /// Those that are indented by no more than this.
    indentation: usize,
    /// Attributes as well as block headers.
    at_attributes: bool,
}

#[derive(PartialEq, Eq)]
enum Line {
    Attribute,
    Header,
}

pub(crate) fn is_header(text: &str, start: usize) -> bool {
    line_kind(text, start) == Some(Line::Header)
}

fn line_kind(text: &str, start: usize) -> Option<Line> {
    let bytes = text.as_bytes();
    let skip_blanks = |at: usize| at + indentation(&bytes[at..]);
    let mut at = identifier_end(text, start);
    match bytes[skip_blanks(at)..] {
        _ if at == start => return None,
        [b'=', b'=' | b'>', ..] => return None,
        [b'=', ..] => return Some(Line::Attribute),
        _ => {}
    }
    loop {
        at = skip_blanks(at);
        at = match bytes.get(at)? {
            b'{' => return Some(Line::Header),
            b'"' => {
                at + 2
                    + bytes[at + 1..]
                        .iter()
                        .take_while(|&&byte| byte != b'\n')
                        .position(|&byte| byte == b'"')?
            }
            _ => Some(identifier_end(text, at)).filter(|&end| end > at)?,
        };
    }
}

#[derive(Clone, Copy)]
enum Open<'a> {
    /// With the byte that closes it.
    Bracket(u8),
    Quote,
    Heredoc(Heredoc<'a>),
    Comment,
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    open: Vec<Open<'a>>,
    /// The end of the last thing that is not a blank or a comment.
    content_end: usize,
    resync: Option<Resync>,
    /// Where the item ends if it is broken: before the first line that looks like the next item.
    resync_end: Option<usize>,
    /// The same within a heredoc, which counts only if that is never closed.
    heredoc_resync_end: Option<usize>,
    /// No further text can make the item valid.
    damaged: bool,
    /// The scan stopped before a closing bracket that the item did not open.
    stray_closer: bool,
}

impl<'a> Scanner<'a> {
    /// Scans from `start` to the end of the line on which everything is closed.
    fn run(text: &'a str, start: usize, resync: Option<Resync>) -> Self {
        let mut scanner = Self {
            text,
            at: start,
            open: Vec::new(),
            content_end: start,
            resync,
            resync_end: None,
            heredoc_resync_end: None,
            damaged: false,
            stray_closer: false,
        };
        while scanner.at < text.len() && !(scanner.damaged && scanner.resync_end.is_some()) {
            match scanner.open.last().copied() {
                Some(Open::Quote) => scanner.in_quotes(),
                Some(Open::Heredoc(heredoc)) => scanner.in_heredoc(heredoc),
                _ if scanner.in_code() => {}
                _ => break,
            }
        }
        scanner
    }

    fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    fn end(&self) -> usize {
        let resync_end = self.resync_end.or(self.heredoc_resync_end);
        resync_end.filter(|_| self.damaged || self.is_open()).unwrap_or(self.content_end)
    }

    fn advance(&mut self, length: usize) {
        self.at += length;
        self.content_end = self.at;
    }

    fn enter(&mut self, open: Open<'a>, length: usize) {
        self.open.push(open);
        self.advance(length);
    }

    /// Takes one step, unless the item ends here.
    fn in_code(&mut self) -> bool {
        let bytes = self.text.as_bytes();
        match bytes[self.at..] {
            [b'\n', ..] if !self.is_open() => return false,
            [b'\n', ..] => {
                self.at += 1;
                if self.resync_end.is_none() && self.starts_item() {
                    self.resync_end = Some(self.content_end);
                }
            }
            [b'#', ..] | [b'/', b'/', ..] => self.at = line_end(bytes, self.at),
            [b'/', b'*', ..] => match comment_end(bytes, self.at) {
                Some(end) => self.at = end,
                None => self.enter(Open::Comment, bytes.len() - self.at),
            },
            [b'"', ..] => self.enter(Open::Quote, 1),
            [b'(', ..] => self.enter(Open::Bracket(b')'), 1),
            [b'[', ..] => self.enter(Open::Bracket(b']'), 1),
            [b'{', ..] => self.enter(Open::Bracket(b'}'), 1),
            [closer @ (b')' | b']' | b'}'), ..] => return self.close(closer),
            [b'<', b'<', ..] => match Heredoc::open(self.text, self.at) {
                Some((heredoc, body)) => self.enter(Open::Heredoc(heredoc), body - self.at),
                None => self.advance(1),
            },
            _ => {
                let run = &bytes[self.at..=self.at + PLAIN_CODE.run(&bytes[self.at + 1..])];
                if let Some(last) = run.iter().rposition(|byte| !matches!(byte, b' ' | b'\t' | b'\r')) {
                    self.content_end = self.at + last + 1;
                }
                self.at += run.len();
            }
        }
        true
    }

    fn close(&mut self, closer: u8) -> bool {
        // A brace closes whatever was left open inside it. Other closers are more likely the mistake.
        while closer == b'}' && matches!(self.open.last(), Some(Open::Bracket(b')' | b']'))) {
            self.open.pop();
            self.damaged = true;
        }
        match self.open.last() {
            Some(&Open::Bracket(expected)) if expected == closer => drop(self.open.pop()),
            None if closer == b'}' => {
                (self.damaged, self.stray_closer) = (true, true);
                return false;
            }
            _ => self.damaged = true,
        }
        self.advance(1);
        true
    }

    fn in_quotes(&mut self) {
        self.advance(PLAIN_TEXT.long_run(&self.text.as_bytes()[self.at..]));
        match self.text.as_bytes()[self.at..] {
            [] | [b'\n', ..] => {
                self.open.pop();
                self.damaged = true;
            }
            [b'"', ..] => {
                self.open.pop();
                self.advance(1);
            }
            [b'\\', b'"' | b'\\', ..] => self.advance(2),
            _ => self.in_template(),
        }
    }

    fn in_heredoc(&mut self, heredoc: Heredoc<'a>) {
        let bytes = self.text.as_bytes();
        if bytes[self.at - 1] == b'\n' {
            if let Some((marker_end, line_end)) = heredoc.close(self.text, self.at) {
                self.open.pop();
                (self.content_end, self.at, self.heredoc_resync_end) = (marker_end, line_end, None);
                return;
            }
            if self.heredoc_resync_end.is_none() && self.starts_item() {
                self.heredoc_resync_end = Some(self.at - 1);
            }
        }
        match memchr3(b'$', b'%', b'\n', &bytes[self.at..]) {
            Some(length) => {
                self.advance(length);
                self.in_template();
            }
            None => self.advance(bytes.len() - self.at),
        }
    }

    fn in_template(&mut self) {
        match self.text.as_bytes()[self.at..] {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => self.advance(3),
            [b'$' | b'%', b'{', ..] => self.enter(Open::Bracket(b'}'), 2),
            _ => self.advance(1),
        }
    }

    /// Whether the line at the cursor looks like the start of the next item.
    fn starts_item(&self) -> bool {
        let Some(resync) = self.resync else { return false };
        let line = &self.text.as_bytes()[self.at..];
        let indented = indentation(&line[..line.len().min(resync.indentation + 1)]);
        if indented > resync.indentation {
            return false;
        }
        match line_kind(self.text, self.at + indented) {
            Some(kind) => kind == Line::Header || resync.at_attributes,
            None => indented < resync.indentation && line.get(indented) == Some(&b'}'),
        }
    }
}
