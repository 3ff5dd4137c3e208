//! JSON spelled as providers, which are written in Go, spell it.

use serde::Serialize;

pub(crate) fn compact(value: &impl Serialize) -> String {
    escaped(&serde_json::to_string(value).expect("the keys are strings"))
}

pub(crate) fn indented(value: &impl Serialize) -> String {
    escaped(&serde_json::to_string_pretty(value).expect("the keys are strings"))
}

/// Go escapes what would be unsafe in a web page. These characters occur only inside strings.
fn escaped(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for letter in json.chars() {
        match letter {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                text.push_str(&format!("\\u{:04x}", u32::from(letter)))
            }
            _ => text.push(letter),
        }
    }
    text
}
