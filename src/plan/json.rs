//! Values as JSON text. It is written directly, since a plan can run to hundreds of megabytes.

use std::fmt::Write;

use tflive_engine::Value;

pub(crate) fn string(out: &mut String, text: &str) {
    out.push('"');
    escaped(out, text);
    out.push('"');
}

/// The inside of a string.
#[inline]
pub(crate) fn escaped(out: &mut String, text: &str) {
    if is_plain(text.as_bytes()) { out.push_str(text) } else { escape_each(out, text) }
}

/// Whether it is all printable ASCII with no quote or backslash. It tests eight bytes at a time.
fn is_plain(text: &[u8]) -> bool {
    let every = |byte: u8| u64::from_ne_bytes([byte; 8]);
    let is_plain_word = |word: u64| {
        let below = |word: u64, limit: u8| word.wrapping_sub(every(limit));
        let special = below(word, b' ') | below(word ^ every(b'"'), 1) | below(word ^ every(b'\\'), 1);
        (special | word | word.wrapping_add(every(1))) & every(0x80) == 0
    };
    match text.last_chunk() {
        Some(last) => {
            let is_plain_chunk = |chunk: &[u8; 8]| is_plain_word(u64::from_ne_bytes(*chunk));
            is_plain_chunk(last) && text.as_chunks().0.iter().all(is_plain_chunk)
        }
        None => is_plain_word(text.iter().fold(every(b' '), |word, byte| word << 8 | u64::from(*byte))),
    }
}

#[inline(never)]
fn escape_each(out: &mut String, text: &str) {
    for letter in text.chars() {
        match letter {
            '"' | '\\' => out.extend(['\\', letter]),
            '\n' => out.push_str("\\n"),
            // Delete and the C1 controls are valid in JSON, but a terminal would act on them.
            _ if letter.is_control() => drop(write!(out, "\\u{:04x}", u32::from(letter))),
            _ => out.push(letter),
        }
    }
}

pub(crate) fn array<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut String, T),
) {
    out.push('[');
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push(']');
}

pub(crate) fn object<'a, T>(
    out: &mut String,
    members: impl IntoIterator<Item = (&'a str, T)>,
    mut write: impl FnMut(&mut String, T),
) {
    out.push('{');
    for (position, (key, member)) in members.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        string(out, key);
        out.push(':');
        write(out, member);
    }
    out.push('}');
}

#[inline]
pub(super) fn boolean(out: &mut String, value: bool) {
    if value { out.push_str("true") } else { out.push_str("false") }
}

pub(super) fn scalar(out: &mut String, value: &Value) {
    match value {
        Value::Bool(value) => boolean(out, *value),
        Value::String(text) => string(out, text),
        Value::Number(number) if !number.is_infinite() => out.push_str(&number.to_json_text()),
        _ => out.push_str("null"),
    }
}

/// One text with no masks, which hides what is marked.
pub(crate) fn shown(out: &mut String, value: &Value) {
    match (value.items(), value.entries()) {
        _ if !value.marks().is_empty() => string(out, "(sensitive)"),
        _ if !value.is_known() => string(out, "(unknown)"),
        (Some(items), _) => array(out, items, shown),
        (_, Some(entries)) => object(out, entries.iter().map(|(key, member)| (key.as_str(), member)), shown),
        _ => scalar(out, value),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_character_at_any_place_reads_back_and_is_inert() {
        for letter in ('\0'..='\u{a1}').chain(['é', '😀']) {
            for (before, after) in (0..18).flat_map(|before| (0..10).map(move |after| (before, after))) {
                let (text, mut out) =
                    (format!("{}{letter}{}", "a".repeat(before), "z".repeat(after)), String::new());
                super::string(&mut out, &text);
                assert_eq!(serde_json::from_str::<String>(&out).unwrap(), text);
                assert!(!out.contains(char::is_control), "{out:?}");
            }
        }
    }
}
