//! Terraform's numbers: binary floats that each carry a precision.
//!
//! The precision shows in results. Literals and parsed text have 512 bits, counts and lengths 64, and
//! results of floating-point functions 53; an operation keeps the greater of its operands'.

mod decimal;
mod float;
mod parse;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

pub use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
pub use decimal::Decimal;
use float::Float;
use smol_str::{SmolStr, ToSmolStr};

use crate::limits::{FLOAT_WEIGHT, MAX_EXPONENT};

const FULL: u16 = 512;
const INTEGER: u16 = 64;
const DOUBLE: u16 = 53;

/// `==` and `Ord` compare magnitudes exactly; [`equals`](Number::equals) is the language's equality.
#[derive(Clone, Debug)]
pub struct Number(pub(crate) Repr);

/// Each number and precision has one form, so that derived equality is identity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Repr {
    /// Only at a precision that holds every `i64`.
    Int(i64, u16),
    Float(Arc<Big>),
    Infinite {
        negative: bool,
    },
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Big(Float, u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    /// The text is not a number, or the operation has no result, as `0 / 0`.
    NotANumber,
    /// See [`Limit::Exponent`](crate::Limit::Exponent).
    OutOfRange,
}

impl Number {
    /// An integer as written in source, with the full precision. `From` gives that of a count.
    pub const fn literal(value: i64) -> Number {
        Number(Repr::Int(value, FULL))
    }

    pub const fn infinity(negative: bool) -> Number {
        Number(Repr::Infinite { negative })
    }

    /// `None` for a NaN.
    pub fn from_f64(value: f64) -> Option<Number> {
        if value.is_finite() {
            Some(Number::new(Float::from_f64(value), DOUBLE))
        } else {
            value.is_infinite().then(|| Number::infinity(value < 0.0))
        }
    }

    /// Keeps as many bits as the integer has, at least 64 and at most 512.
    pub fn from_integer(value: IBig) -> Result<Number, NumberError> {
        let (negative, whole) = (value < IBig::ZERO, value.unsigned_abs());
        let precision = whole.bit_len().clamp(INTEGER.into(), FULL.into()) as u16;
        Number::checked(Float::new(negative, whole, 0), precision)
    }

    fn new(float: Float, precision: u16) -> Number {
        let float = float.rounded(precision);
        let negative_zero = float.negative && float.is_zero();
        if precision >= INTEGER
            && !negative_zero
            && let Some(int) = small_integer(&float)
        {
            return Number(Repr::Int(int, precision));
        }
        Number(Repr::Float(Arc::new(Big(float, precision))))
    }

    fn checked(float: Float, precision: u16) -> Result<Number, NumberError> {
        let in_range = float.magnitude().unsigned_abs() <= MAX_EXPONENT * 3322 / 1000 + 4;
        if in_range { Ok(Number::new(float, precision)) } else { Err(NumberError::OutOfRange) }
    }

    fn float(&self) -> Option<Cow<'_, Float>> {
        match &self.0 {
            Repr::Int(int, _) => Some(Cow::Owned(Float::new(*int < 0, int.unsigned_abs().into(), 0))),
            Repr::Float(big) => Some(Cow::Borrowed(&big.0)),
            Repr::Infinite { .. } => None,
        }
    }

    fn precision(&self) -> u16 {
        match &self.0 {
            Repr::Int(_, precision) => *precision,
            Repr::Float(big) => big.1,
            Repr::Infinite { .. } => DOUBLE,
        }
    }

    pub fn is_infinite(&self) -> bool {
        matches!(self.0, Repr::Infinite { .. })
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Int(..) => true,
            Repr::Float(big) => big.0.exponent >= 0,
            Repr::Infinite { .. } => false,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.as_i64() == Some(0)
    }

    /// True of `-0` too.
    pub fn is_sign_negative(&self) -> bool {
        match &self.0 {
            Repr::Int(int, _) => *int < 0,
            Repr::Float(big) => big.0.negative,
            Repr::Infinite { negative } => *negative,
        }
    }

    /// If it is exactly one.
    pub fn as_i64(&self) -> Option<i64> {
        match &self.0 {
            Repr::Int(int, _) => Some(*int),
            Repr::Float(big) => small_integer(&big.0),
            Repr::Infinite { .. } => None,
        }
    }

    /// Rounds towards zero. `None` for an infinity.
    pub fn to_integer(&self) -> Option<IBig> {
        self.float().map(|float| float.to_integer())
    }

    /// The nearest one.
    pub fn to_f64(&self) -> f64 {
        match self.float() {
            Some(float) => float.to_f64(),
            None if self.is_sign_negative() => f64::NEG_INFINITY,
            None => f64::INFINITY,
        }
    }

    /// Every digit. `None` for an infinity.
    pub fn exact_decimal(&self) -> Option<Decimal> {
        self.float().map(|float| Decimal::exact(&float.mantissa, float.exponent))
    }

    /// The digits that `Display` shows. `None` for an infinity.
    pub fn shortest_decimal(&self) -> Option<Decimal> {
        self.float().map(|float| Decimal::shortest(&float, self.precision()))
    }

    /// The steps that working out its digits counts for.
    pub(crate) fn printing_work(&self) -> usize {
        match &self.0 {
            Repr::Float(big) => (usize::from(big.1) + big.0.exponent.unsigned_abs()) / 2,
            _ => 0,
        }
    }

    pub(crate) fn weight(&self) -> u32 {
        if matches!(self.0, Repr::Float(_)) { FLOAT_WEIGHT } else { 1 }
    }

    /// As in a plan, which stores a number as an `i64`, or a fraction as an `f64`, when that is exact.
    pub fn to_json_text(&self) -> SmolStr {
        if let Some(int) = self.as_i64() {
            return itoa::Buffer::new().format(int).into();
        }
        match Number::from_f64(self.to_f64()) {
            Some(double) if !self.is_integer() && double == *self => double.to_smolstr(),
            _ => self.to_smolstr(),
        }
    }

    /// The language's `==`, under which two fractions are equal when they print alike.
    pub fn equals(&self, other: &Number) -> bool {
        if self.is_integer() || other.is_integer() || self.precision() == other.precision() {
            return self == other;
        }
        self.is_sign_negative() == other.is_sign_negative()
            && self.shortest_decimal() == other.shortest_decimal()
    }

    pub fn negate(&self) -> Number {
        match (&self.0, self.float()) {
            (Repr::Int(int, precision), _) if !matches!(*int, 0 | i64::MIN) => {
                Number(Repr::Int(-int, *precision))
            }
            (_, Some(float)) => {
                Number::new(Float { negative: !float.negative, ..float.into_owned() }, self.precision())
            }
            (_, None) => Number::infinity(!self.is_sign_negative()),
        }
    }

    pub fn abs(&self) -> Number {
        if self.is_sign_negative() { self.negate() } else { self.clone() }
    }

    pub fn floor(&self) -> Number {
        self.to_whole(-i8::from(self.is_sign_negative()))
    }

    pub fn ceil(&self) -> Number {
        self.to_whole(i8::from(!self.is_sign_negative()))
    }

    /// `carry` is added to a fraction once it is rounded towards zero.
    fn to_whole(&self, carry: i8) -> Number {
        let Repr::Float(big) = &self.0 else { return self.clone() };
        let whole = big.0.to_integer() + if self.is_integer() { 0 } else { carry };
        Number::new(Float::new(whole < IBig::ZERO, whole.unsigned_abs(), 0), big.1)
    }

    /// The result of an operation on two machine integers, if `operation` can give it exactly.
    fn small(&self, other: &Number, operation: impl Fn(i64, i64) -> Option<i64>) -> Option<Number> {
        let (Repr::Int(a, left), Repr::Int(b, right)) = (&self.0, &other.0) else { return None };
        Some(Number(Repr::Int(operation(*a, *b)?, *left.max(right))))
    }

    pub fn add(&self, other: &Number) -> Result<Number, NumberError> {
        if let Some(sum) = self.small(other, i64::checked_add) {
            return Ok(sum);
        }
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => Number::checked(a.sum(&b), self.precision().max(other.precision())),
            (None, None) if self != other => Err(NumberError::NotANumber),
            (None, _) => Ok(self.clone()),
            (_, None) => Ok(other.clone()),
        }
    }

    pub fn subtract(&self, other: &Number) -> Result<Number, NumberError> {
        self.small(other, i64::checked_sub).map_or_else(|| self.add(&other.negate()), Ok)
    }

    /// The precision grows to hold the product, up to the full one.
    pub fn multiply(&self, other: &Number) -> Result<Number, NumberError> {
        let exact = |a: i64, b: i64| a.checked_mul(b).filter(|product| *product != 0 || (a >= 0 && b >= 0));
        if let Some(product) = self.small(other, exact) {
            return Ok(product);
        }
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => {
                let product = a.product(&b).rounded(FULL);
                let precision = self.precision().max(other.precision()).max(product.bits() as u16);
                Number::checked(product, precision)
            }
            _ if self.is_zero() || other.is_zero() => Err(NumberError::NotANumber),
            _ => Ok(Number::infinity(self.is_sign_negative() != other.is_sign_negative())),
        }
    }

    pub fn divide(&self, other: &Number) -> Result<Number, NumberError> {
        if let Some(quotient) = self.small(other, |a, b| (b > 0 && a % b == 0).then(|| a / b)) {
            return Ok(quotient);
        }
        let negative = self.is_sign_negative() != other.is_sign_negative();
        let precision = self.precision().max(other.precision());
        match (self.float(), other.float()) {
            (Some(a), Some(b)) if !b.is_zero() => Number::checked(a.quotient(&b, precision), precision),
            (Some(_), None) => Ok(Number::new(Float::new(negative, 0u8.into(), 0), precision)),
            (None, None) => Err(NumberError::NotANumber),
            _ if self.is_zero() => Err(NumberError::NotANumber),
            _ => Ok(Number::infinity(negative)),
        }
    }

    /// Has the sign and the precision of `self`, which it also is when `other` is zero.
    pub fn modulo(&self, other: &Number) -> Result<Number, NumberError> {
        if let (Repr::Int(a, precision), Repr::Int(b, _)) = (&self.0, &other.0) {
            return Ok(Number(Repr::Int(if *b == 0 { *a } else { a.wrapping_rem(*b) }, *precision)));
        }
        let (Some(a), Some(b)) = (self.float(), other.float()) else { return self.multiply(other) };
        if b.is_zero() {
            return Ok(self.clone());
        }
        let precision = self.precision();
        let times = a.quotient(&b, precision.max(other.precision())).to_integer();
        let times = Float::new(times < IBig::ZERO, times.unsigned_abs(), 0).rounded(precision);
        let taken = b.product(&times).rounded(precision);
        Number::checked(a.sum(&Float { negative: !taken.negative, ..taken }), precision)
    }
}

fn small_integer(float: &Float) -> Option<i64> {
    (float.exponent >= 0 && float.magnitude() <= 64).then(|| float.to_integer().try_into().ok())?
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(Repr::Int(value, INTEGER))
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Number {
        i64::try_from(value)
            .map_or_else(|_| Number::new(Float::new(false, value.into(), 0), INTEGER), Number::from)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Number) -> Ordering {
        if let (Repr::Int(a, _), Repr::Int(b, _)) = (&self.0, &other.0) {
            return a.cmp(b);
        }
        let rank = |number: &Number| match number.0 {
            Repr::Infinite { negative: true } => -1,
            Repr::Infinite { negative: false } => 1,
            _ => 0,
        };
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => a.compare(&b),
            _ => rank(self).cmp(&rank(other)),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

/// As `tostring` gives it.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Repr::Int(int, _) = self.0 {
            return f.write_str(itoa::Buffer::new().format(int));
        }
        match (self.shortest_decimal(), self.is_sign_negative()) {
            (Some(decimal), true) => write!(f, "-{decimal}"),
            (Some(decimal), false) => write!(f, "{decimal}"),
            (None, true) => f.write_str("-Inf"),
            (None, false) => f.write_str("+Inf"),
        }
    }
}
