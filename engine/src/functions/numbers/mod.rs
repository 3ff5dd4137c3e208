//! Functions on numbers.

mod float;

use std::cmp::Ordering;

use super::{Builtin, Call, CallError, Kind, Outcome, Param, Returns, expected};
use crate::limits::MAX_EXPONENT;
use crate::{IBig, Limit, Number, NumberError, Type, Value, convert, quote};

const NUMBER: Param = Param::number("number");

const fn numeric(
    name: &'static str,
    doc: &'static str,
    params: &'static [Param],
    body: fn(&mut Call) -> Outcome,
) -> Builtin {
    Builtin::new(name, doc, params, Returns::Fixed(Kind::Number), body)
}

pub(super) const ALL: &[Builtin] = &[
    numeric("abs", "Gives the absolute value of a number.", &[NUMBER.allow_marked()], |call| {
        Ok(Value::from(call.number(0)?.abs()).with_marks(call.args[0].marks()))
    }),
    numeric("ceil", "Rounds up to a whole number.", &[NUMBER], |call| Ok(call.number(0)?.ceil().into())),
    numeric("floor", "Rounds down to a whole number.", &[NUMBER], |call| Ok(call.number(0)?.floor().into())),
    numeric("log", "Gives the logarithm of a number to a base.", &[NUMBER, Param::number("base")], |call| {
        in_doubles(call, |number, base| libm::log(number) / libm::log(base))
    }),
    numeric("max", "Gives the greatest of the numbers.", &[], |call| extreme(call, Ordering::Greater))
        .variadic(Param::number("numbers")),
    numeric("min", "Gives the least of the numbers.", &[], |call| extreme(call, Ordering::Less))
        .variadic(Param::number("numbers")),
    Builtin::new(
        "parseint",
        "Reads a whole number written in a base from 2 to 62.",
        &[Param::any("digits"), Param::number("base")],
        Returns::Computed(|args| {
            if args[0].has_type(&Type::String) {
                Ok(Type::Number)
            } else {
                Err(expected("a string", args, 0))
            }
        }),
        parseint,
    ),
    numeric("pow", "Raises a number to a power.", &[NUMBER, Param::number("power")], |call| {
        in_doubles(call, float::power)
    }),
    Builtin::new(
        "range",
        "Counts from a start (0 unless given) towards a limit, by a step (1 or -1 unless given).",
        &[],
        Returns::Fixed(Kind::List(&Kind::Number)),
        range,
    )
    .variadic(Param::number("bounds")),
    numeric("signum", "Gives -1, 0 or 1 for the sign of a whole number.", &[NUMBER], |call| {
        Ok(call.integer(0)?.signum().into())
    }),
    numeric("sum", "Adds up the numbers in a list or set.", &[Param::any("list")], sum),
];

fn in_doubles(call: &Call, operation: fn(f64, f64) -> f64) -> Outcome {
    let double = |index| {
        let number = call.number(index)?;
        Some(number.to_f64())
            .filter(|double| double.is_finite() || number.is_infinite())
            .ok_or_else(|| CallError::argument(index, "the number is too large for a 64-bit float"))
    };
    Ok(Number::from_f64(operation(double(0)?, double(1)?)).ok_or(NumberError::NotANumber)?.into())
}

/// Of equal numbers, which can differ in precision and sign, it keeps the first.
fn extreme(call: &Call, wanted: Ordering) -> Outcome {
    (call.args.iter())
        .reduce(|best, next| if next.as_number().cmp(&best.as_number()) == wanted { next } else { best })
        .cloned()
        .ok_or_else(|| CallError::failed("at least one number is needed"))
}

fn parseint(call: &mut Call) -> Outcome {
    let text = call.string(0)?;
    let base @ 2..=62 = call.integer(1)? else {
        return Err(CallError::argument(1, "the base must be from 2 to 62"));
    };
    // Capitals come after the small letters once a base needs both.
    let digit = |c: char| {
        let value = i64::from(c.to_digit(36)?) + if base > 36 && c.is_ascii_uppercase() { 26 } else { 0 };
        (value < base).then_some(value)
    };
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    if digits.is_empty() || digits.chars().any(|c| digit(c).is_none()) {
        return Err(CallError::argument(0, format!("{} is not a whole number in base {base}", quote(text))));
    }
    let digits = digits.trim_start_matches('0');
    // Even in base 2, that many digits are out of range.
    if digits.len() > 4 * MAX_EXPONENT {
        return Err(Limit::Exponent.into());
    }
    call.spend(digits.len())?;
    let whole = digits.chars().filter_map(digit).fold(IBig::ZERO, |whole, digit| whole * base + digit);
    Ok(Number::from_integer(if text.starts_with('-') { -whole } else { whole })?.into())
}

fn range(call: &mut Call) -> Outcome {
    const LONGEST: usize = 1024;
    let (mut next, limit) = match call.args.len() {
        1 => (Number::from(0i64), call.number(0)?),
        2 | 3 => (call.number(0)?.clone(), call.number(1)?),
        _ => return Err(CallError::failed("it takes one, two or three numbers")),
    };
    let step = match call.args.len() {
        3 => call.number(2)?.clone(),
        _ => Number::from(if *limit < next { -1i64 } else { 1 }),
    };
    let onwards = if step < Number::from(0i64) { Ordering::Greater } else { Ordering::Less };
    if next.cmp(limit) == onwards.reverse() {
        return Err(CallError::argument(2, "the step leads away from the limit"));
    }
    let mut numbers = Vec::new();
    while next.cmp(limit) == onwards && !next.equals(limit) {
        if numbers.len() == LONGEST {
            return Err(CallError::failed(format!("the result would have more than {LONGEST} numbers")));
        }
        let after = next.add(&step)?;
        numbers.push(std::mem::replace(&mut next, after).into());
    }

    Ok(Value::list(Type::Number, numbers))
}

fn sum(call: &mut Call) -> Outcome {
    let items = call.items(0)?;
    if call.args[0].has_unknown() {
        return Ok(Value::unknown(Type::Number));
    }

    let mut numbers = items.iter().enumerate().map(|(index, item)| {
        let number = convert(item, &Type::Number);
        match number.as_ref().map(Value::as_number) {
            Ok(Some(number)) => Ok(number.clone()),
            Err(error) if let Some(limit) = error.limit() => Err(limit.into()),
            _ => Err(CallError::argument(0, format!("the element at index {index} is not a number"))),
        }
    });
    let first = numbers.next().ok_or_else(|| CallError::argument(0, "the list is empty"))??;
    numbers.try_fold(first, |total, number| Ok(total.add(&number?)?)).map(Value::from)
}
