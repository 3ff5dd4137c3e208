//! Reads JSON with what general libraries drop: places, repeated keys, digits, and all before an error.

use std::borrow::Cow;
use std::ops::Range;

use crate::parser::{Parser, Result};
use crate::token::{append, bom_length, identifier_end, number, number_end};
use crate::{Expr, SyntaxError};

pub(super) struct Value<'a> {
    pub kind: Kind<'a>,
    pub range: Range<usize>,
}

pub(super) enum Kind<'a> {
    /// Null, a boolean, a number without its sign, or `Invalid`.
    Scalar(Expr),
    Negative(Expr),
    String(Text<'a>),
    Array(Vec<Value<'a>>),
    Object(Vec<Member<'a>>),
}

pub(super) struct Member<'a> {
    pub key: Text<'a>,
    pub value: Value<'a>,
}

pub(super) struct Text<'a> {
    pub decoded: Cow<'a, str>,
    /// With the quotes.
    pub range: Range<usize>,
    /// The end of each escape, in `decoded` and in the file.
    escapes: Vec<(usize, usize)>,
}

impl Text<'_> {
    /// Where in the file an offset into `decoded` was written.
    pub fn source_offset(&self, offset: u32) -> u32 {
        let passed = &self.escapes[..self.escapes.partition_point(|&(end, _)| end <= offset as usize)];
        let (decoded, source) = passed.last().copied().unwrap_or((0, self.range.start + 1));
        (source - decoded) as u32 + offset
    }
}

/// Reads all of the text. After an error, the value holds what came before it.
pub(super) fn read<'a>(parser: &mut Parser<'a>) -> (Value<'a>, Option<SyntaxError>) {
    let mut root = Value::invalid(0);
    parser.at = bom_length(parser.text);
    let result =
        parser.check_length().and_then(|()| value(parser, &mut root)).and_then(|()| match peek(parser) {
            None => Ok(()),
            Some(_) => Err(parser.expected("the end of the file")),
        });
    (root, result.err())
}

impl Value<'_> {
    pub fn invalid(at: usize) -> Self {
        Self { kind: Kind::Scalar(Expr::Invalid), range: at..at }
    }
}

fn peek(parser: &mut Parser) -> Option<u8> {
    parser.at += parser.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')).count();
    parser.rest().first().copied()
}

fn value<'a>(parser: &mut Parser<'a>, into: &mut Value<'a>) -> Result<()> {
    let first = peek(parser);
    let start = parser.at;
    let result = match first {
        Some(b'[') => {
            let mut items = Vec::new();
            let result =
                list(parser, b']', |parser| value(parser, items.push_mut(Value::invalid(parser.at))));
            into.kind = Kind::Array(items);
            result
        }
        Some(b'{') => {
            let mut members = Vec::new();
            let result = list(parser, b'}', |parser| member(parser, &mut members));
            into.kind = Kind::Object(members);
            result
        }
        Some(b'"') => string(parser).map(|text| into.kind = Kind::String(text)),
        Some(b'-' | b'0'..=b'9') => signed_number(parser).map(|kind| into.kind = kind),
        _ => keyword(parser).map(|node| into.kind = Kind::Scalar(node)),
    };
    into.range = start..parser.at;
    result
}

fn list<'a>(
    parser: &mut Parser<'a>,
    closer: u8,
    mut item: impl FnMut(&mut Parser<'a>) -> Result<()>,
) -> Result<()> {
    let open = parser.at;
    parser.nested(|parser| {
        parser.at += 1;
        while peek(parser) != Some(closer) {
            item(parser)?;
            match peek(parser) {
                Some(b',') => {
                    let comma = parser.at..parser.at + 1;
                    parser.at += 1;
                    if peek(parser) == Some(closer) {
                        return Err(parser.error("JSON allows no comma after the last item", comma));
                    }
                }
                Some(next) if next == closer => {}
                _ => return Err(parser.expected_within(open, &format!("`,` or `{}`", char::from(closer)))),
            }
        }
        parser.at += 1;
        Ok(())
    })
}

fn member<'a>(parser: &mut Parser<'a>, members: &mut Vec<Member<'a>>) -> Result<()> {
    if peek(parser) != Some(b'"') {
        return Err(parser.expected("a key in double quotes"));
    }
    let key = string(parser)?;
    if peek(parser) != Some(b':') {
        return Err(parser.expected("`:` after the key"));
    }
    parser.at += 1;
    value(parser, &mut members.push_mut(Member { key, value: Value::invalid(parser.at) }).value)
}

fn keyword(parser: &mut Parser) -> Result<Expr> {
    let end = identifier_end(parser.text, parser.at);
    let node = match &parser.text[parser.at..end] {
        "null" => Expr::Null,
        "true" => Expr::Bool(true),
        "false" => Expr::Bool(false),
        _ => return Err(parser.expected("a JSON value")),
    };
    parser.at = end;
    Ok(node)
}

fn signed_number<'a>(parser: &mut Parser<'a>) -> Result<Kind<'a>> {
    let negative = parser.rest().starts_with(b"-");
    let start = parser.at + usize::from(negative);
    let end = number_end(parser.text.as_bytes(), start);
    let digits = &parser.text[start..end];
    let well_formed = !matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'.' | b'e' | b'E', ..])
        && digits.split_once('.').is_none_or(|(_, fraction)| !fraction.starts_with(['e', 'E']));
    let Some(node) = number(digits).filter(|_| well_formed) else {
        return Err(parser.error("this is not a valid JSON number", parser.at..end));
    };
    parser.at = end;
    Ok(if negative { Kind::Negative(node) } else { Kind::Scalar(node) })
}

fn string<'a>(parser: &mut Parser<'a>) -> Result<Text<'a>> {
    let start = parser.at;
    let (mut decoded, mut escapes) = (Cow::Borrowed(""), Vec::new());
    parser.at += 1;
    loop {
        let from = parser.at;
        parser.at += parser.rest().iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count();
        append(&mut decoded, &parser.text[from..parser.at]);
        match parser.rest() {
            [b'"', ..] => {
                parser.at += 1;
                return Ok(Text { decoded, range: start..parser.at, escapes });
            }
            [b'\\', ..] => {
                decoded.to_mut().push(escape(parser)?);
                escapes.push((decoded.len(), parser.at));
            }
            [] | [b'\n' | b'\r', ..] => return Err(parser.unclosed_string(start)),
            _ => {
                return Err(
                    parser.error("a control character in a JSON string needs an escape", parser.here())
                );
            }
        }
    }
}

fn escape(parser: &mut Parser) -> Result<char> {
    let start = parser.at;
    let letter = match parser.rest().get(1) {
        Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        _ => {
            let unit = |at: usize| {
                let hex =
                    parser.text.get(at..at + 6)?.strip_prefix("\\u").filter(|hex| !hex.starts_with('+'))?;
                u16::from_str_radix(hex, 16).ok()
            };
            let first = unit(start).ok_or_else(|| parser.bad_escape())?;
            // As in Terraform, half of a surrogate pair becomes the replacement character.
            let letter = char::decode_utf16([first].into_iter().chain(unit(start + 6))).next();
            let letter = letter.and_then(|letter| letter.ok()).unwrap_or(char::REPLACEMENT_CHARACTER);
            parser.at += 6 * letter.len_utf16();
            return Ok(letter);
        }
    };
    parser.at += 2;
    Ok(letter)
}
