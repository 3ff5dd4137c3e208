//! Writes YAML in the one layout that Terraform uses.

use std::fmt::Write;

use crate::Value;

/// A quoted string is folded at the first space past this column.
const WIDTH: usize = 80;
/// A longer key, in bytes, is written after a `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

/// Gives nothing once the text outgrows `most` bytes. The value is known and unmarked.
pub(super) fn document(value: &Value, most: usize) -> Option<String> {
    let mut emitter = Emitter { out: String::new(), column: 0, most };
    emitter.node(value, 0, 2)?;
    emitter.line(0);
    if matches!(value, Value::Null(_) | Value::Bool(_) | Value::Number(_)) {
        emitter.out.push_str("...\n");
    }
    Some(emitter.out)
}

struct Emitter {
    out: String,
    column: usize,
    most: usize,
}

impl Emitter {
    fn ascii(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.len();
    }

    fn line(&mut self, indent: usize) {
        if self.column > 0 {
            self.out.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    fn within_limit(&self) -> Option<()> {
        (self.out.len() <= self.most).then_some(())
    }

    /// Starts where the text stands. Further members go at `indent`, further lines of a string at `text_indent`.
    fn node(&mut self, value: &Value, indent: usize, text_indent: usize) -> Option<()> {
        match (value, value.items(), value.entries()) {
            (Value::String(text), ..) => self.string(text, text_indent)?,
            (Value::Number(number), ..) => self.ascii(&number.to_string()),
            (Value::Bool(flag), ..) => self.ascii(if *flag { "true" } else { "false" }),
            (_, Some([]), _) => self.ascii("[]"),
            (_, _, Some(entries)) if entries.is_empty() => self.ascii("{}"),
            (_, Some(items), _) => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.line(indent);
                    }
                    self.ascii("- ");
                    self.node(item, indent + 2, indent + 2)?;
                }
            }
            (_, _, Some(entries)) => {
                for (index, (key, member)) in entries.iter().enumerate() {
                    if index > 0 {
                        self.line(indent);
                    }
                    self.entry(key, member, indent)?;
                }
            }
            _ => self.ascii("null"),
        }
        self.within_limit()
    }

    fn entry(&mut self, key: &str, value: &Value, indent: usize) -> Option<()> {
        let inner = indent + 2;
        if key.len() > LONGEST_SIMPLE_KEY || key.contains(is_break) {
            self.ascii("? ");
            self.string(key, inner)?;
            self.line(indent);
            self.ascii(": ");
            return self.node(value, inner, inner);
        }
        self.quoted(key, None)?;
        self.ascii(":");
        let members_at = if value.items().is_some() { indent } else { inner };
        match (value.items(), value.entries()) {
            (Some([_, ..]), _) => self.line(members_at),
            (_, Some(entries)) if !entries.is_empty() => self.line(members_at),
            _ => self.ascii(" "),
        }
        self.node(value, members_at, inner)
    }

    fn string(&mut self, text: &str, indent: usize) -> Option<()> {
        let fits_a_block = text.contains('\n')
            && text.chars().all(is_printable)
            && !text.split(is_break).any(|line| line.ends_with(' '));
        if fits_a_block { self.block(text, indent) } else { self.quoted(text, Some(indent)) }
    }

    fn block(&mut self, text: &str, indent: usize) -> Option<()> {
        self.ascii(if text.starts_with(|c| c == ' ' || is_break(c)) { "|2" } else { "|" });
        self.ascii(match text.strip_suffix(is_break) {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
            Some(_) => "",
        });
        self.line(0);
        for line in text.split_inclusive(is_break) {
            if !line.starts_with(is_break) {
                self.line(indent);
            }
            self.out.push_str(line);
            self.column = if line.ends_with(is_break) { 0 } else { indent + line.len() };
            self.within_limit()?;
        }
        Some(())
    }

    fn quoted(&mut self, text: &str, fold_to: Option<usize>) -> Option<()> {
        let escapes_all = text.starts_with('\u{feff}');
        self.ascii("\"");
        for (at, c) in text.char_indices() {
            if escapes_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\' {
                self.escape(c);
            } else if let Some(indent) = fold_to
                && c == ' '
                && self.column > WIDTH
                && (1..text.len() - 1).contains(&at)
                && !text[..at].ends_with(' ')
            {
                self.line(indent);
                if text[at + 1..].starts_with(' ') {
                    self.ascii("\\");
                }
            } else {
                self.out.push(c);
                self.column += 1;
            }
            self.within_limit()?;
        }
        self.ascii("\"");
        Some(())
    }

    fn escape(&mut self, c: char) {
        let before = self.out.len();
        let named = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}"
            .chars()
            .zip("0abtnvfre\"\\N_LP".chars());
        let _ = match (named.into_iter().find(|(plain, _)| *plain == c), u32::from(c)) {
            (Some((_, letter)), _) => write!(self.out, "\\{letter}"),
            (_, code @ ..=0xff) => write!(self.out, "\\x{code:02X}"),
            (_, code @ ..=0xffff) => write!(self.out, "\\u{code:04X}"),
            (_, code) => write!(self.out, "\\U{code:08X}"),
        };
        self.column += self.out.len() - before;
    }
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}
