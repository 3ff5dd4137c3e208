//! Numbers from text.

use dashu_int::UBig;

use super::{FULL, Float, Number, NumberError};
use crate::limits::MAX_EXPONENT;

impl Number {
    /// Reads what `tonumber` does: a signed decimal with an exponent of ten (`e`) or two (`p`), or `Inf`.
    pub fn parse(text: &str) -> Result<Number, NumberError> {
        let negative = text.starts_with('-');
        if let Ok(int) = text.parse::<i64>()
            && (int != 0 || !negative)
        {
            return Ok(Number::literal(int));
        }
        let text = text.strip_prefix(['-', '+']).unwrap_or(text);
        if matches!(text, "Inf" | "inf") {
            return Ok(Number::infinity(negative));
        }
        let (mantissa, exponent) = text.split_once(['e', 'E', 'p', 'P']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(NumberError::NotANumber);
        }
        let exponent: isize = exponent.parse().map_err(|_| NumberError::NotANumber)?;
        let digits = digits.trim_start_matches('0');
        if digits.is_empty() {
            return Ok(Number::new(Float::new(negative, UBig::ZERO, 0), FULL));
        }
        if digits.len().max(fraction.len()).max(exponent.unsigned_abs()) > 4 * MAX_EXPONENT {
            return Err(NumberError::OutOfRange);
        }

        let (twos, tens) = if text.contains(['p', 'P']) { (exponent, 0) } else { (0, exponent) };
        let tens = tens - fraction.len() as isize;
        let digits = digits.parse().map_err(|_| NumberError::NotANumber)?;
        let float = Float::new(negative, digits, twos + tens);
        let fives = Float::new(false, UBig::from(5u8).pow(tens.unsigned_abs()), 0);
        Number::checked(if tens < 0 { float.quotient(&fives, FULL) } else { float.product(&fives) }, FULL)
    }
}
