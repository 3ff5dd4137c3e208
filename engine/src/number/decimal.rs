//! Numbers as decimal digits.

use std::fmt;

use dashu_int::UBig;

use super::float::Float;

/// The absolute value `0.DIGITS * 10^point`. The digits are ASCII with no trailing zero, so zero has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decimal {
    pub digits: Vec<u8>,
    pub point: isize,
}

impl Decimal {
    pub(super) fn exact(mantissa: &UBig, exponent: isize) -> Decimal {
        let shift = exponent.unsigned_abs();
        let whole = if exponent < 0 { mantissa * UBig::from(5u8).pow(shift) } else { mantissa << shift };
        let digits = whole.to_string().into_bytes();
        let mut decimal = Decimal { point: digits.len() as isize + exponent.min(0), digits };
        decimal.cut(usize::MAX, false);
        decimal
    }

    /// The fewest digits that stay within half a unit in the last place of a float of this precision.
    pub(super) fn shortest(float: &Float, precision: u16) -> Decimal {
        let mut decimal = Decimal::exact(&float.mantissa, float.exponent);
        if float.is_zero() {
            return decimal;
        }
        let shift = usize::from(precision) + 1 - float.bits();
        let (halves, exponent) = (&float.mantissa << shift, float.exponent - shift as isize);
        let low = Decimal::exact(&(&halves - 1u8), exponent);
        let high = Decimal::exact(&(&halves + 1u8), exponent);
        // A bound itself reads back as this float when ties round towards it.
        let closed = shift > 1;
        for (index, &digit) in decimal.digits.iter().enumerate() {
            let (length, top) = (index + 1, high.digit(index as isize));
            let down = digit != low.digit(index as isize) || (closed && length == low.digits.len());
            let up = digit != top && (closed || digit + 1 < top || length < high.digits.len());
            match (down, up) {
                (false, false) => continue,
                (true, true) => decimal.round(length as isize),
                _ => decimal.cut(length, up),
            }
            break;
        }
        decimal
    }

    /// The digit at a position, which is `0` outside those held.
    pub fn digit(&self, index: isize) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).copied().unwrap_or(b'0')
    }

    /// Keeps `length` digits, rounding half to even.
    pub fn round(&mut self, length: isize) {
        let next = self.digit(length);
        let tie = next == b'5' && length + 1 == self.digits.len() as isize;
        let up = if tie { self.digit(length - 1) % 2 == 1 } else { next >= b'5' };
        self.cut(length.max(0) as usize, up);
    }

    fn cut(&mut self, length: usize, up: bool) {
        self.digits.truncate(length);
        let dropped = if up { b'9' } else { b'0' };
        while self.digits.pop_if(|digit| *digit == dropped).is_some() {}
        match (self.digits.last_mut(), up) {
            (Some(last), true) => *last += 1,
            (Some(_), false) => {}
            (None, true) => *self = Decimal { digits: vec![b'1'], point: self.point + 1 },
            (None, false) => self.point = 0,
        }
    }
}

/// Without an exponent.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        for index in (self.point - 1).min(0)..self.point.max(self.digits.len() as isize) {
            if index == self.point {
                text.push('.');
            }
            text.push(self.digit(index).into());
        }
        f.write_str(&text)
    }
}
