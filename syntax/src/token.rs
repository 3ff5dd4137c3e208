//! Where identifiers, numbers, comments and heredoc markers end.

use std::borrow::Cow;

use memchr::{memchr, memmem};
use unicode_normalization::UnicodeNormalization;

use crate::{Expr, Name};

/// A set of bytes, as a table.
pub(crate) struct Bytes([bool; 256]);

impl Bytes {
    pub const fn of(members: &[u8]) -> Self {
        let (mut table, mut index) = ([false; 256], 0);
        while index < members.len() {
            table[members[index] as usize] = true;
            index += 1;
        }
        Self(table)
    }

    pub const fn except(others: &[u8]) -> Self {
        let (mut set, mut byte) = (Self::of(others), 0);
        while byte < set.0.len() {
            set.0[byte] = !set.0[byte];
            byte += 1;
        }
        set
    }

    /// How many of its members `text` starts with.
    pub fn run(&self, text: &[u8]) -> usize {
        text.iter().position(|&byte| !self.0[usize::from(byte)]).unwrap_or(text.len())
    }

    /// The same, and quicker where runs are as long as sentences.
    pub fn long_run(&self, text: &[u8]) -> usize {
        let is_within =
            |chunk: &&[u8; 8]| chunk.iter().fold(true, |all, &byte| all & self.0[usize::from(byte)]);
        let whole = 8 * text.as_chunks().0.iter().take_while(is_within).count();
        whole + self.run(&text[whole..])
    }
}

static ASCII_IN_NAMES: Bytes = Bytes::of(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");

/// Whether `text` can be written without quotes as a name, label or key.
pub fn is_identifier(text: &str) -> bool {
    !text.is_empty() && identifier_end(text, 0) == text.len()
}

/// The end of the identifier at `start`, or `start` if there is none.
pub(crate) fn identifier_end(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    if matches!(bytes.get(start), Some(b'0'..=b'9' | b'-')) {
        return start;
    }
    let end = start + ASCII_IN_NAMES.run(bytes.get(start..).unwrap_or_default());
    if bytes.get(end).is_none_or(u8::is_ascii) { end } else { unicode_identifier_end(text, start, end) }
}

#[cold]
fn unicode_identifier_end(text: &str, start: usize, from: usize) -> usize {
    let is_allowed = |&(offset, letter): &(usize, char)| match from + offset == start {
        true => unicode_ident::is_xid_start(letter),
        false => letter == '-' || unicode_ident::is_xid_continue(letter),
    };
    text[from..]
        .char_indices()
        .find(|placed| !is_allowed(placed))
        .map_or(text.len(), |(offset, _)| from + offset)
}

/// The end of the digits, dots and exponents at `start`. As in Terraform, `1.2.3` is one bad number.
pub(crate) fn number_end(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut end) = (start, start);
    loop {
        at += match bytes[at..] {
            [b'.', ..] => {
                at += 1;
                continue;
            }
            [b'0'..=b'9', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return end,
        };
        end = at;
    }
}

/// The node for a token that `number_end` found, if it is a number.
pub(crate) fn number(token: &str) -> Option<Expr> {
    if let Ok(small) = token.parse() {
        return Some(Expr::Int(small));
    }
    // Only the form is checked here. The digits are kept, because a float would round them.
    token.parse::<f64>().ok().map(|_| Expr::Number(token.into()))
}

pub(crate) fn normalized(text: &str) -> Name {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

/// The offset of the next line feed, or the end of the text.
pub(crate) fn line_end(bytes: &[u8], start: usize) -> usize {
    memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |length| start + length)
}

/// The end of the `/* */` comment that opens at `start`.
pub(crate) fn comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    memmem::find(&bytes[start + 2..], b"*/").map(|length| start + length + 4)
}

pub(crate) fn indentation(line: &[u8]) -> usize {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// The length of the byte order mark that `text` starts with, if any.
pub(crate) fn bom_length(text: &str) -> usize {
    text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len()
}

/// Appends without copying as long as `text` is empty.
pub(crate) fn append<'a>(text: &mut Cow<'a, str>, more: &'a str) {
    if text.is_empty() {
        *text = Cow::Borrowed(more);
    } else {
        text.to_mut().push_str(more);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Heredoc<'a> {
    marker: &'a str,
    pub indented: bool,
}

impl<'a> Heredoc<'a> {
    /// The heredoc that opens at `start`, and where its first line starts.
    pub fn open(text: &'a str, start: usize) -> Option<(Self, usize)> {
        let indented = text[start..].strip_prefix("<<")?.starts_with('-');
        let marker_start = start + 2 + usize::from(indented);
        let marker_end = identifier_end(text, marker_start);
        let body = match text.as_bytes()[marker_end..] {
            _ if marker_end == marker_start => return None,
            [b'\n', ..] => marker_end + 1,
            [b'\r', b'\n', ..] => marker_end + 2,
            [] => marker_end,
            _ => return None,
        };
        Some((Self { marker: &text[marker_start..marker_end], indented }, body))
    }

    /// If the line at `start` closes the heredoc, the ends of its marker and of the line.
    pub fn close(self, text: &str, start: usize) -> Option<(usize, usize)> {
        let blank = |letter: char| letter != '\n' && letter.is_whitespace();
        let after_marker = text[start..].trim_start_matches(blank).strip_prefix(self.marker)?;
        let rest = after_marker.trim_start_matches(blank);
        (rest.is_empty() || rest.starts_with('\n'))
            .then_some((text.len() - after_marker.len(), text.len() - rest.len()))
    }
}
