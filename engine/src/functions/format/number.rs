//! The verbs for numbers.

use std::fmt::{Binary, Display, LowerHex, Octal, UpperHex};

use dashu_int::ops::UnsignedAbs;
use smol_str::{SmolStr, format_smolstr};

use super::verb::Verb;
use crate::{Decimal, Number};

/// Gives nothing if the number is not whole.
pub(super) fn write_integer(verb: &Verb, number: &Number, out: &mut String) -> Option<()> {
    fn in_base(
        letter: u8,
        size: impl Binary + Octal + Display + LowerHex + UpperHex,
    ) -> (&'static str, SmolStr) {
        match letter {
            b'b' => ("0b", format_smolstr!("{size:b}")),
            b'o' => ("0", format_smolstr!("{size:o}")),
            b'x' => ("0x", format_smolstr!("{size:x}")),
            b'X' => ("0X", format_smolstr!("{size:X}")),
            _ => ("", format_smolstr!("{size}")),
        }
    }
    let (base, digits) = match number.as_i64() {
        Some(0) if verb.precision == Some(0) => return Some(()),
        Some(small) if verb.letter == b'd' => ("", itoa::Buffer::new().format(small.unsigned_abs()).into()),
        Some(small) => in_base(verb.letter, small.unsigned_abs()),
        None => in_base(verb.letter, number.to_integer().filter(|_| number.is_integer())?.unsigned_abs()),
    };
    let sign = if number.is_sign_negative() && !number.is_zero() { "-" } else { verb.plus };
    let base = if verb.alternate { base } else { "" };
    let least_digits = match verb.precision {
        None if verb.zeros && !verb.left => verb.width.saturating_sub(sign.len() + base.len()),
        precision => precision.unwrap_or(0),
    };
    lay_out(verb, [sign, base], least_digits, &digits, out);
    Some(())
}

pub(super) fn write_float(verb: &Verb, number: &Number, out: &mut String) {
    let digits = digits(number, verb.letter, verb.precision);
    let sign = match (number.is_sign_negative(), verb.plus) {
        (true, _) => "-",
        (false, "") if number.is_infinite() => "+",
        (false, plus) => plus,
    };
    let least_digits =
        if verb.zeros && !number.is_infinite() { verb.width.saturating_sub(sign.len()) } else { 0 };
    lay_out(verb, [sign, ""], least_digits, &digits, out);
}

/// As a bare `%g`.
pub(super) fn shortest(number: &Number) -> String {
    let mut out = String::new();
    write_float(&Verb { letter: b'g', ..Verb::default() }, number, &mut out);
    out
}

fn lay_out(verb: &Verb, lead: [&str; 2], least_digits: usize, digits: &str, out: &mut String) {
    let zeros = least_digits.saturating_sub(digits.len());
    let spaces = verb.width.saturating_sub(lead[0].len() + lead[1].len() + zeros + digits.len());
    out.extend(std::iter::repeat_n(' ', if verb.left { 0 } else { spaces }));
    out.extend(lead);
    out.extend(std::iter::repeat_n('0', zeros));
    out.push_str(digits);
    out.extend(std::iter::repeat_n(' ', if verb.left { spaces } else { 0 }));
}

/// The number without its sign.
fn digits(number: &Number, letter: u8, precision: Option<usize>) -> String {
    let shortest = precision.is_none() && letter.eq_ignore_ascii_case(&b'g');
    let Some(mut decimal) = (if shortest { number.shortest_decimal() } else { number.exact_decimal() })
    else {
        return "Inf".into();
    };
    let precision = precision.unwrap_or(6) as isize;
    let mark = if letter.is_ascii_uppercase() { 'E' } else { 'e' };
    match letter {
        b'f' => {
            decimal.round(decimal.point + precision);
            fixed(&decimal, decimal.point, precision)
        }
        b'e' | b'E' => {
            decimal.round(1 + precision);
            scientific(&decimal, precision, mark)
        }
        _ => {
            let precision = precision.max(1);
            if !shortest {
                decimal.round(precision);
            }
            let held = decimal.digits.len() as isize;
            if (-4..precision).contains(&(decimal.point - 1)) {
                fixed(&decimal, decimal.point, (held - decimal.point).max(0))
            } else {
                scientific(&decimal, held - 1, mark)
            }
        }
    }
}

/// With the point after `point` digits, and `places` more.
fn fixed(decimal: &Decimal, point: isize, places: isize) -> String {
    let digit = |index| char::from(decimal.digit(index));
    let whole = ((point - 1).min(0)..point).map(digit);
    whole.chain((places > 0).then_some('.')).chain((point..point + places).map(digit)).collect()
}

fn scientific(decimal: &Decimal, places: isize, mark: char) -> String {
    let exponent = if decimal.digits.is_empty() { 0 } else { decimal.point - 1 };
    format!("{}{mark}{exponent:+03}", fixed(decimal, 1, places))
}
