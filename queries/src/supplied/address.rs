//! Instance addresses as Terraform prints them, which is how mocks and state are looked up.

use tflive_engine::{Value, quote};

/// `["a"]` or `[0]`, if the value can be an instance key.
pub(super) fn key_text(key: &Value) -> Option<String> {
    match key.as_str() {
        Some(text) => Some(format!("[{}]", quote(text))),
        None => key.as_i64().filter(|&index| index >= 0).map(|index| format!("[{index}]")),
    }
}

/// Each character with its offset, and whether it is part of an instance key or its brackets.
fn characters(address: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let (mut in_key, mut in_string, mut escaped) = (false, false, false);
    address.char_indices().map(move |(offset, character)| {
        let was_in_key = in_key;
        match character {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => in_string = !in_string,
            '[' | ']' if !in_string => in_key = character == '[',
            _ => {}
        }
        (offset, character, was_in_key || in_key)
    })
}

pub(super) fn without_keys(address: &str) -> String {
    characters(address).filter(|&(_, _, in_key)| !in_key).map(|(_, character, _)| character).collect()
}

/// Keeps the keys of the modules on the way.
pub(super) fn without_last_key(address: &str) -> &str {
    let last = characters(address).filter(|&(_, _, in_key)| !in_key).last();
    &address[..last.map_or(0, |(offset, character, _)| offset + character.len_utf8())]
}
