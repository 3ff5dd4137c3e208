//! Binary floats of a chosen precision, rounded half to even.

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// `mantissa * 2^exponent`, where the mantissa is odd, or zero with a zero exponent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Float {
    pub negative: bool,
    pub mantissa: UBig,
    pub exponent: isize,
}

impl Float {
    pub fn new(negative: bool, mantissa: UBig, exponent: isize) -> Float {
        match mantissa.trailing_zeros() {
            Some(zeros) => {
                Float { negative, mantissa: mantissa >> zeros, exponent: exponent + zeros as isize }
            }
            None => Float { negative, mantissa, exponent: 0 },
        }
    }

    pub fn is_zero(&self) -> bool {
        self.mantissa.is_zero()
    }

    pub fn bits(&self) -> usize {
        self.mantissa.bit_len()
    }

    /// The least power of two above the absolute value.
    pub fn magnitude(&self) -> isize {
        self.bits() as isize + self.exponent
    }

    pub fn rounded(self, precision: u16) -> Float {
        let excess = self.bits().saturating_sub(precision.into());
        if excess == 0 {
            return self;
        }
        // The mantissa is odd, so it is a tie only when a single bit is dropped.
        let up = self.mantissa.bit(excess - 1) && (excess > 1 || self.mantissa.bit(excess));
        Float::new(self.negative, (self.mantissa >> excess) + u8::from(up), self.exponent + excess as isize)
    }

    /// Rounds towards zero.
    pub fn to_integer(&self) -> IBig {
        let shift = self.exponent.unsigned_abs();
        let whole = if self.exponent < 0 { &self.mantissa >> shift } else { &self.mantissa << shift };
        if self.negative { -IBig::from(whole) } else { whole.into() }
    }

    pub fn sum(&self, other: &Float) -> Float {
        let exponent = self.exponent.min(other.exponent);
        let sum = self.scaled_to(exponent) + other.scaled_to(exponent);
        let negative = sum < IBig::ZERO || (self.negative && other.negative);
        Float::new(negative, sum.unsigned_abs(), exponent)
    }

    pub fn product(&self, other: &Float) -> Float {
        Float::new(
            self.negative != other.negative,
            &self.mantissa * &other.mantissa,
            self.exponent + other.exponent,
        )
    }

    /// The divisor is not zero.
    pub fn quotient(&self, divisor: &Float, precision: u16) -> Float {
        let shift = (usize::from(precision) + 2 + divisor.bits()).saturating_sub(self.bits());
        let (quotient, remainder) = (&self.mantissa << shift).div_rem(&divisor.mantissa);
        // A last bit stands for the remainder, so that an inexact result never looks like a tie.
        let mantissa = (quotient << 1) + u8::from(!remainder.is_zero());
        let exponent = self.exponent - divisor.exponent - shift as isize - 1;
        Float::new(self.negative != divisor.negative, mantissa, exponent).rounded(precision)
    }

    pub fn compare(&self, other: &Float) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        self.scaled_to(exponent).cmp(&other.scaled_to(exponent))
    }

    fn scaled_to(&self, exponent: isize) -> IBig {
        let scaled = IBig::from(&self.mantissa << (self.exponent - exponent) as usize);
        if self.negative { -scaled } else { scaled }
    }

    pub fn from_f64(value: f64) -> Float {
        let bits = value.to_bits();
        let (biased, fraction) = ((bits >> 52 & 0x7ff) as isize, bits & ((1 << 52) - 1));
        let mantissa = if biased == 0 { fraction } else { fraction | 1 << 52 };
        Float::new(value.is_sign_negative(), mantissa.into(), biased.max(1) - 1075)
    }

    pub fn to_f64(&self) -> f64 {
        let nearest = self.clone().rounded(53);
        let exponent = nearest.exponent.clamp(-2000, 2000) as i32;
        // Two factors, since one alone can be out of range where the result is not.
        let value =
            nearest.mantissa.to_f64().value() * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        if self.negative { -value } else { value }
    }
}
