//! Users' text inside HCL and messages.

use std::borrow::Cow;
use std::fmt::Write;

/// An HCL string literal that reads back as `text`, with nothing in it that a terminal would act on.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '"' => quoted.push_str("\\\""),
            '\\' => quoted.push_str("\\\\"),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '$' | '%' if chars.peek() == Some(&'{') => quoted.extend([c, c]),
            _ if is_printable(c) => quoted.push(c),
            _ if c <= '\u{ffff}' => _ = write!(quoted, "\\u{:04x}", c as u32),
            _ => _ = write!(quoted, "\\U{:08x}", c as u32),
        }
    }
    quoted.push('"');
    quoted
}

/// Whether a character is a letter, mark, number, punctuation, symbol or the plain space.
pub(crate) fn is_printable(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    // The standard library knows the categories, but escapes a combining mark that comes first.
    let mut text = [b'a'; 5];
    let length = 1 + c.encode_utf8(&mut text[1..]).len();
    str::from_utf8(&text[..length]).is_ok_and(|text| text.escape_debug().nth(1) == Some(c))
}

/// An object key: bare where HCL reads it back as that key, and quoted otherwise.
pub(crate) fn key(name: &str) -> Cow<'_, str> {
    let bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
        && name != "for";
    if bare { name.into() } else { quote(name).into() }
}

/// The candidate that `name` is most likely a slip for. The order of the candidates does not matter.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 128;
    // Among more, as in a generated series, the closest says nothing and takes long to find.
    const MOST_LOOKALIKES: usize = 100;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let allowed = if name.len() < 5 { 1 } else { 2 };
    // Each edit adds or removes at most two letters, which rules out most candidates cheaply.
    let letters = |text: &str| text.bytes().fold(0u64, |seen, byte| seen | 1 << (byte % 64));
    let wanted = letters(name);
    let may_be_near = |candidate: &&str| {
        *candidate != name
            && candidate.len().abs_diff(name.len()) <= allowed
            && (candidate.eq_ignore_ascii_case(name)
                || (letters(candidate) ^ wanted).count_ones() as usize <= 2 * allowed)
    };
    let near: Vec<_> = candidates.into_iter().filter(may_be_near).take(MOST_LOOKALIKES + 1).collect();
    let distance = |candidate: &str| match candidate.eq_ignore_ascii_case(name) {
        true => 0,
        false => strsim::osa_distance(name, candidate),
    };
    (Some(near).filter(|near| near.len() <= MOST_LOOKALIKES)?.into_iter())
        .map(|candidate| (distance(candidate), candidate))
        .filter(|(distance, _)| *distance <= allowed && *distance < name.len())
        .min()
        .map(|(_, candidate)| candidate)
}
