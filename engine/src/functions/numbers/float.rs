//! Powers of 64-bit floats.
//!
//! Terraform's are not correctly rounded, and their last digits show in results. So these take the same
//! rounding steps as Terraform on x86-64, and give the same bits on every platform.

use std::f64::consts::LOG2_E;

pub(super) fn power(base: f64, exponent: f64) -> f64 {
    let (mut whole, mut fraction) = (exponent.abs().trunc(), exponent.abs().fract());
    let has_root = base > 0.0 || fraction == 0.0;
    // These results are 0, 1, an infinity or no number, and so the same by any method.
    if base == 0.0 || base.is_infinite() || whole >= i64::MAX as f64 || !has_root {
        return libm::pow(base, exponent);
    }
    let mut product = Scaled { mantissa: 1.0, twos: 0 };
    if exponent.abs() == 0.5 {
        product.mantissa = base.sqrt();
    } else if fraction != 0.0 {
        if fraction > 0.5 {
            (whole, fraction) = (whole + 1.0, fraction - 1.0);
        }
        product.mantissa = exponential(fraction * libm::log(base));
    }

    let (mut square, mut bits) = (Scaled::new(base, 0), whole as u64);
    while bits != 0 {
        if bits & 1 == 1 {
            product = product.times(square);
        }
        (square, bits) = (square.times(square), bits >> 1);
    }
    if exponent < 0.0 {
        product = Scaled { mantissa: 1.0 / product.mantissa, twos: -product.twos };
    }
    libm::ldexp(product.mantissa, product.twos.clamp(i16::MIN.into(), i16::MAX.into()) as i32)
}

/// `mantissa * 2^twos`, so that no step but the last can overflow.
#[derive(Clone, Copy)]
struct Scaled {
    mantissa: f64,
    twos: i128,
}

impl Scaled {
    fn new(value: f64, twos: i128) -> Scaled {
        let (mantissa, more) = libm::frexp(value);
        Scaled { mantissa, twos: twos + i128::from(more) }
    }

    fn times(self, other: Scaled) -> Scaled {
        Scaled::new(self.mantissa * other.mantissa, self.twos + other.twos)
    }
}

/// `e^x`: takes out powers of two, sums the series for a sixteenth of the rest, and squares four times.
fn exponential(x: f64) -> f64 {
    const LN_2_HIGH: f64 = 0.693_147_180_559_663;
    const LN_2_LOW: f64 = 2.823_529_056_303_157_7e-13;
    const FACTORIALS: [f64; 8] = [40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0];

    let twos = (x * LOG2_E).round_ties_even();
    let small = twos.mul_add(-LN_2_LOW, twos.mul_add(-LN_2_HIGH, x)) / 16.0;
    // One less than the power, which keeps its low bits.
    let mut excess =
        small * FACTORIALS.iter().fold(0.0, |sum: f64, factorial| sum.mul_add(small, 1.0 / factorial));
    for _ in 0..3 {
        excess *= excess + 2.0;
    }
    libm::ldexp(excess.mul_add(excess + 2.0, 1.0), twos as i32)
}
