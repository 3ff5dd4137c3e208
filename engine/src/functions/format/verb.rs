//! One verb of a format string, such as `%-8.2[1]f`.

use super::number;
use crate::functions::encoding::json;
use crate::functions::{CallError, Outcome, graphemes};
use crate::{Limit, Type, Value, convert};

#[derive(Default)]
pub(super) struct Verb {
    pub letter: u8,
    pub alternate: bool,
    pub left: bool,
    pub zeros: bool,
    /// What stands before a number that is not negative.
    pub plus: &'static str,
    pub width: usize,
    pub precision: Option<usize>,
    /// Of the value to use, from zero.
    pub index: Option<usize>,
}

fn take_number(rest: &mut &str) -> usize {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    digits
        .bytes()
        .fold(0, |number: usize, digit| number.saturating_mul(10).saturating_add((digit - b'0').into()))
}

impl Verb {
    /// Reads what follows a `%`, and returns the rest.
    pub fn parse(mut rest: &str) -> Option<(Verb, &str)> {
        let mut verb = Verb::default();
        loop {
            match rest.bytes().next()? {
                b'#' => verb.alternate = true,
                b'-' => verb.left = true,
                b'0' => verb.zeros = true,
                b'+' => verb.plus = "+",
                b' ' if verb.plus.is_empty() => verb.plus = " ",
                b' ' => {}
                _ => break,
            }
            rest = &rest[1..];
        }
        verb.width = take_number(&mut rest);
        if let Some(after) = rest.strip_prefix('.') {
            rest = after;
            verb.precision = Some(take_number(&mut rest));
        }
        if let Some(after) = rest.strip_prefix('[').filter(|after| !after.starts_with('0')) {
            rest = after;
            verb.index = Some(take_number(&mut rest).checked_sub(1)?);
            rest = rest.strip_prefix(']')?;
        }
        verb.letter = rest.bytes().next().filter(|letter| b"vtsqbdoxXeEfgG".contains(letter))?;
        Some((verb, &rest[1..]))
    }

    /// `argument` is the value's position in the call.
    pub fn write(&self, value: &Value, argument: usize, out: &mut String) -> Outcome<()> {
        let refuse = |found: &str| {
            CallError::argument(argument, format!("`%{}` cannot show {found}", char::from(self.letter)))
        };
        let converted = |ty| convert(value, &ty).map_err(|error| CallError::conversion(argument, error));
        Limit::check_string_length(self.width)?;
        match (self.letter, value) {
            (b'v', Value::String(text)) if !self.alternate => self.pad(text, out),
            (b'v', Value::Number(number)) if !self.alternate => self.pad(&number::shortest(number), out),
            (b'v', _) => self.pad(&json::encode(value)?, out),
            (_, Value::Null(_)) => return Err(refuse("null")),
            (b't', _) => {
                out.push_str(if converted(Type::Bool)? == Value::Bool(true) { "true" } else { "false" })
            }
            (b's' | b'q', _) => {
                let text = converted(Type::String)?;
                let mut text = text.as_str().ok_or_else(|| refuse(value.noun()))?;
                if let Some(precision @ 1..) = self.precision {
                    text = graphemes::split_at(text, precision).0;
                }
                match self.letter {
                    b's' => self.pad(text, out),
                    _ => self.pad(&json::encode(&Value::string(text))?, out),
                }
            }
            _ => {
                Limit::check_string_length(self.precision.unwrap_or(0))?;
                let number = converted(Type::Number)?;
                let number = number.as_number().ok_or_else(|| refuse(value.noun()))?;
                if b"eEfgG".contains(&self.letter) {
                    number::write_float(self, number, out);
                } else {
                    number::write_integer(self, number, out)
                        .ok_or_else(|| refuse("a number that is not whole"))?;
                }
            }
        }
        Ok(())
    }

    fn pad(&self, text: &str, out: &mut String) {
        let missing = if self.width == 0 { 0 } else { self.width.saturating_sub(graphemes::count(text)) };
        let filler = if self.zeros { '0' } else { ' ' };
        let (before, after) = if self.left { (0, missing) } else { (missing, 0) };
        out.extend(std::iter::repeat_n(filler, before));
        out.push_str(text);
        out.extend(std::iter::repeat_n(filler, after));
    }
}
