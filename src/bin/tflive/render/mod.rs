//! Text for a terminal. Colours are always written, and `anstream` strips them where they are unwanted.

pub mod annotations;
pub mod changes;
pub mod changes_json;
pub mod diagnostics;
mod inner_diff;
pub mod json;
pub mod markdown;
pub mod needs;
pub mod tree;
pub mod values;

use std::io::Write;

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ERROR: Style = AnsiColor::BrightRed.on_default().bold();

/// A control character other than the line feed, or one that reorders the text after it.
fn is_unruly(letter: char) -> bool {
    letter.is_control() && letter != '\n'
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a file or an argument, with nothing in it that a terminal would act on.
pub fn inert(text: &str) -> String {
    let escaped = |letter: char| match letter {
        _ if is_unruly(letter) => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    text.chars().map(escaped).collect()
}

pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Says why a command could not do its work.
pub fn failure(error: &dyn std::error::Error) {
    // If standard error is closed, there is nowhere left to say it.
    let _ = writeln!(anstream::stderr(), "{ERROR}error{ERROR:#}: {}", inert(&error.to_string()));
}
