//! Splits any text into tokens, for those who work with text that has no tree: the formatter and the editor.
//!
//! Nothing is an error here. A quoted string that is never closed ends with its line.

use std::ops::Range;

use crate::token::{Heredoc, comment_end, identifier_end, line_end, number_end};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'t> {
    pub kind: TokenKind,
    pub text: &'t str,
    pub range: Range<usize>,
    /// It is part of a string or a heredoc, or lies in one of their interpolations.
    pub in_template: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Space,
    Newline,
    /// Without the line break after it.
    Comment,
    /// A name or a number.
    Word,
    /// A bracket, an operator or any other sign, and `${` or `%{`.
    Sign,
    /// A quotation mark, or the first line of a heredoc.
    TemplateStart,
    TemplateText,
    TemplateEnd,
}

/// What the next token is inside of.
#[derive(Clone, Copy)]
enum Open<'t> {
    Quotes,
    Heredoc(Heredoc<'t>),
    /// An interpolation or a directive, or braces inside one.
    Braces,
}

/// The tokens cover the text, with no gap.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut open, mut start) = (Vec::new(), 0);
    std::iter::from_fn(move || {
        let was_in_template = !open.is_empty();
        let (kind, end) = match open.last().copied() {
            _ if start == text.len() => return None,
            Some(Open::Braces) | None => code_token(text, start, &mut open),
            Some(template) => template_token(text, start, template, &mut open),
        };
        let range = std::mem::replace(&mut start, end)..end;
        Some(Token {
            kind,
            text: &text[range.clone()],
            range,
            in_template: was_in_template || !open.is_empty(),
        })
    })
}

fn code_token<'t>(text: &'t str, at: usize, open: &mut Vec<Open<'t>>) -> (TokenKind, usize) {
    let (bytes, rest) = (text.as_bytes(), &text[at..]);
    if let Some((heredoc, body)) = Heredoc::open(text, at) {
        open.push(Open::Heredoc(heredoc));
        return (TokenKind::TemplateStart, body);
    }
    match (rest.as_bytes(), identifier_end(text, at)) {
        (_, end) if end > at => (TokenKind::Word, end),
        ([b'0'..=b'9', ..], _) => (TokenKind::Word, number_end(bytes, at)),
        ([b'\n', ..], _) => (TokenKind::Newline, at + 1),
        ([b'\r', b'\n', ..], _) => (TokenKind::Newline, at + 2),
        ([b'#', ..] | [b'/', b'/', ..], _) => {
            (TokenKind::Comment, at + text[at..line_end(bytes, at)].trim_end_matches('\r').len())
        }
        ([b'/', b'*', ..], _) => (TokenKind::Comment, comment_end(bytes, at).unwrap_or(text.len())),
        ([b'"', ..], _) => {
            open.push(Open::Quotes);
            (TokenKind::TemplateStart, at + 1)
        }
        ([b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..] | [b':', b':', ..], _) => {
            (TokenKind::Sign, at + 2)
        }
        _ => {
            let letter = rest.chars().next().unwrap_or_default();
            match letter {
                '{' if !open.is_empty() => open.push(Open::Braces),
                '}' => _ = open.pop(),
                _ => {}
            }
            let is_space = letter.is_whitespace() || letter == '\u{feff}';
            (if is_space { TokenKind::Space } else { TokenKind::Sign }, at + letter.len_utf8())
        }
    }
}

fn template_token(text: &str, at: usize, template: Open, open: &mut Vec<Open>) -> (TokenKind, usize) {
    let rest = &text.as_bytes()[at..];
    let end = match (template, rest) {
        (Open::Quotes, [b'"', ..]) => Some(at + 1),
        (Open::Quotes, [b'\n', ..] | [b'\r', b'\n', ..]) => Some(at),
        (Open::Heredoc(heredoc), _) if text[..at].ends_with('\n') => {
            heredoc.close(text, at).map(|(end, _)| end)
        }
        _ => None,
    };
    let length = match (end, rest) {
        (Some(end), _) => {
            open.pop();
            return (TokenKind::TemplateEnd, end);
        }
        (_, [b'$' | b'%', b'{', ..]) => {
            open.push(Open::Braces);
            return (TokenKind::Sign, at + 2);
        }
        (_, [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..]) => 3,
        (_, [b'\\', b'\\' | b'"', ..]) if matches!(template, Open::Quotes) => 2,
        (_, [b'\n', ..]) => 1,
        _ => 1 + rest[1..].iter().take_while(|byte| !b"$%\\\"\r\n".contains(byte)).count(),
    };
    (TokenKind::TemplateText, at + length)
}
