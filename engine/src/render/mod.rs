//! Values in Terraform's notation.

mod terms;

use self::terms::Within;
use crate::text::{is_printable, key};
use crate::{Marks, Type, Value, quote};

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Shows sensitive and ephemeral parts.
    pub show_sensitive: bool,
    /// Puts it on one line, abridged to about this many characters.
    pub max_width: Option<usize>,
    /// Shows what unknowns stand for. Of the known values in that, it hides the members that this calls secret.
    pub terms: Option<fn(holder: &Value, key: &str) -> bool>,
}

/// With nothing unknown, hidden or abridged, the text is HCL for an equal value.
pub fn render(value: &Value, style: Style) -> String {
    let mut writer = Writer { text: String::new(), style, within: None };
    match value.as_str() {
        Some(text) if style.max_width.is_none() && writer.shows(value) && suits_heredoc(text) => {
            return format!("<<EOT\n{}EOT", text.replace("${", "$${").replace("%{", "%%{"));
        }
        _ => writer.value(value, 0),
    }
    writer.text
}

/// A heredoc always ends in a newline, and has no escapes.
fn suits_heredoc(text: &str) -> bool {
    text.ends_with('\n')
        && text.chars().all(|c| c == '\n' || is_printable(c))
        && !text.lines().any(|line| line.trim() == "EOT")
        && !text.contains("$${")
        && !text.contains("%%{")
}

struct Writer {
    text: String,
    style: Style,
    /// Present while a term is written.
    within: Option<Within>,
}

impl Writer {
    fn shows(&self, value: &Value) -> bool {
        self.style.show_sensitive || value.marks().is_empty()
    }

    /// The characters left on an abridged line.
    fn room(&self) -> usize {
        let on_line =
            self.style.max_width.map_or(usize::MAX, |width| width.saturating_sub(self.text.chars().count()));
        self.within.map_or(on_line, |within| on_line.min(within.end.saturating_sub(self.text.len())))
    }

    fn value(&mut self, value: &Value, depth: usize) {
        match value {
            Value::Marked(_, value) if self.style.show_sensitive => self.value(value, depth),
            Value::Marked(marks, _) if *marks != Marks::EPHEMERAL => self.text += "(sensitive value)",
            Value::Marked(..) => self.text += "(ephemeral value)",
            Value::Unknown(_) => self.unknown(value, depth),
            _ if self.within.is_some() && self.stands_in(value, depth) => {}
            Value::Null(ty) => self.null(ty),
            Value::Bool(value) => self.text += if *value { "true" } else { "false" },
            Value::Number(number) if number.is_infinite() => {
                self.text += if number.is_sign_negative() { "-1 / 0" } else { "1 / 0" };
            }
            Value::Number(number) => self.abridged(&number.to_string(), str::to_owned),
            Value::String(text) => self.abridged(text, quote),
            Value::List(_) => self.members(value, "tolist([", "])", depth),
            Value::Set(_) => self.members(value, "toset([", "])", depth),
            Value::Tuple(_) => self.members(value, "[", "]", depth),
            Value::Map(_) => self.members(value, "tomap({", "})", depth),
            Value::Object(_) | Value::Open(_) => self.members(value, "{", "}", depth),
        }
    }

    fn null(&mut self, ty: &Type) {
        self.text += match ty {
            _ if self.style.max_width.is_some() || self.within.is_some() => "null",
            Type::Bool => "tobool(null)",
            Type::Number => "tonumber(null)",
            Type::String => "tostring(null)",
            Type::List(_) => "tolist(null)",
            Type::Set(_) => "toset(null)",
            Type::Map(_) => "tomap(null)",
            _ => "null",
        };
    }

    fn abridged(&mut self, text: &str, spell: impl Fn(&str) -> String) {
        const SHORTEST: usize = 12;
        self.text += &match text.char_indices().nth(self.room().max(SHORTEST)) {
            Some((end, _)) => spell(&format!("{}…", &text[..end])),
            None => spell(text),
        };
    }

    fn members(&mut self, value: &Value, open: &str, close: &str, depth: usize) {
        let items = value.items().unwrap_or_default().iter().map(|item| (None, item));
        let entries = value.entries().unwrap_or_default().iter().map(|(name, member)| (Some(name), member));
        let one_line = self.style.max_width.is_some() || self.is_short_operand(value);
        let bare_keys = one_line || self.within.is_some();
        let padding = if value.entries().is_some() { " " } else { "" };
        self.text += open;
        // An open object has more members than those shown.
        let (mut first, mut more) = (true, value.is_open());
        let mut start_member = |writer: &mut Writer| match (one_line, std::mem::take(&mut first)) {
            (true, true) => writer.text += padding,
            (true, false) => writer.text += ", ",
            (false, _) => writer.new_line(depth + 1),
        };
        for (name, member) in
            items.chain(entries).filter(|(_, member)| !(value.is_open() && member.is_null()))
        {
            if self.room() == 0 {
                more = true;
                break;
            }
            start_member(self);
            if let Some(name) = name {
                self.abridged(name, |name| if bare_keys { key(name).into_owned() } else { quote(name) });
                self.text += " = ";
            }
            match name.is_some_and(|name| self.withholds(value, name)) {
                true => self.text += "(sensitive value)",
                false => self.value(member, depth + 1),
            }
            if name.is_none() && !one_line {
                self.text.push(',');
            }
        }
        if more {
            start_member(self);
            self.text += if bare_keys { "…" } else { "(other attributes unknown)" };
        }
        match (first, one_line) {
            (true, _) => {}
            (false, true) => self.text += padding,
            (false, false) => self.new_line(depth),
        }
        self.text += close;
    }

    fn new_line(&mut self, depth: usize) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", depth));
    }
}
