//! A value as the plan representation has it: its known parts, and masks of the unknown and sensitive ones.

use tflive_engine::{Marks, Value};

use super::json::{boolean, scalar, string};

/// The three texts, which one pass over a value writes side by side.
#[derive(Clone, Default)]
pub(super) struct Masked {
    /// Sensitive parts are in clear. An ephemeral value is never part of a plan.
    pub after: String,
    pub unknown: String,
    pub sensitive: String,
}

impl Masked {
    pub fn of(value: &Value) -> Self {
        let mut masked = Self::default();
        masked.value(value);
        masked
    }

    /// The first text alone.
    pub fn known_part(&mut self, value: &Value) -> &str {
        self.clear();
        self.value(value);
        &self.after
    }

    /// Writes an object of a value's three fields. One that failed is unknown.
    pub fn entry(&mut self, out: &mut String, value: Option<&Value>) {
        out.push('{');
        self.fields(out, value);
        out.push('}');
    }

    /// The same without its braces.
    pub fn fields(&mut self, out: &mut String, value: Option<&Value>) {
        self.clear();
        self.value(value.unwrap_or(&Value::dynamic()));
        let Self { after, unknown, sensitive } = self;
        out.extend(["\"after\":", after, ",\"after_unknown\":", unknown, ",\"after_sensitive\":", sensitive]);
    }

    /// Replaces the texts by those of an object, whose members `write` gives to `member`.
    pub fn object(&mut self, write: impl FnOnce(&mut Self)) {
        self.clear();
        self.enclose(['{', '}'], write);
    }

    /// In an open object, the provider may yet replace a null.
    pub fn member(&mut self, key: &str, member: &Value, is_open: bool) {
        let (bare, marks) = (member.unmarked(), member.marks());
        let is_unknown = !bare.is_known() || is_open && bare.is_null();
        let out = if is_unknown { &mut self.unknown } else { &mut self.after };
        let start = out.len();
        label(out, key);
        if is_unknown {
            boolean(out, bare.is_null() || !marks.contains(Marks::EPHEMERAL));
        } else if is_collection(bare) {
            self.unknown.push_str(&self.after[start..]);
            self.sensitive.push_str(&self.after[start..]);
            return self.item(member);
        } else if marks.contains(Marks::EPHEMERAL) {
            out.push_str("null");
        } else {
            scalar(out, bare);
        }
        out.push(',');
        if marks.contains(Marks::SENSITIVE) {
            label(&mut self.sensitive, key);
            self.sensitive.push_str("true,");
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => {
                self.enclose(['[', ']'], |this| items.iter().for_each(|item| this.item(item)));
            }
            Value::Map(entries) | Value::Object(entries) | Value::Open(entries) => {
                let is_open = value.is_open();
                self.enclose(['{', '}'], |this| {
                    entries.iter().for_each(|(key, member)| this.member(key, member, is_open));
                });
            }
            Value::Marked(marks, bare) => {
                let (start, null) = (self.sensitive.len(), Value::null());
                self.value(if marks.contains(Marks::EPHEMERAL) { &null } else { bare });
                self.sensitive.truncate(start);
                boolean(&mut self.sensitive, marks.contains(Marks::SENSITIVE));
            }
            _ => {
                scalar(&mut self.after, value);
                boolean(&mut self.unknown, !value.is_known());
                boolean(&mut self.sensitive, false);
            }
        }
    }

    fn item(&mut self, value: &Value) {
        self.value(value);
        self.each(|text| text.push(','));
    }

    /// Each member ends with a comma, and the last one's gives way to the bracket.
    fn enclose(&mut self, [opening, closing]: [char; 2], write: impl FnOnce(&mut Self)) {
        self.each(|text| text.push(opening));
        write(self);
        self.each(|text| {
            text.truncate(text.len() - usize::from(text.ends_with(',')));
            text.push(closing);
        });
    }

    fn clear(&mut self) {
        self.each(String::clear);
    }

    #[inline(always)]
    fn each(&mut self, change: impl Fn(&mut String)) {
        change(&mut self.after);
        change(&mut self.unknown);
        change(&mut self.sensitive);
    }
}

fn label(out: &mut String, key: &str) {
    string(out, key);
    out.push(':');
}

fn is_collection(value: &Value) -> bool {
    use Value::*;
    matches!(value, List(_) | Set(_) | Tuple(_) | Map(_) | Object(_) | Open(_))
}
