//! Dates and times. The clock is never read.

mod instant;

use std::fmt::Write;

use instant::parse_duration;
pub(super) use instant::{Instant, Notation};

use super::STRING;
use crate::functions::{Builtin, Call, CallError, Kind, Outcome, Param, Returns};
use crate::{Type, Value};

const TIMESTAMP: Param = Param::string("timestamp");

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "formatdate",
        "Writes a timestamp in a format such as `YYYY-MM-DD hh:mm`.",
        &[Param::string("format"), TIMESTAMP],
        STRING,
        format_date,
    ),
    Builtin::new(
        "plantimestamp",
        "The time of the plan, which is unknown until one is made.",
        &[],
        STRING,
        |call| // It is never empty, and its year starts with a 2.
Ok(call.defer(Type::String).with_prefix("20")),
    ),
    Builtin::new(
        "timeadd",
        "Adds a duration such as `1h30m` to a timestamp.",
        &[TIMESTAMP, Param::string("duration")],
        STRING,
        add,
    )
    .nullable(),
    Builtin::new(
        "timecmp",
        "-1, 0 or 1, as the first timestamp is before, at or after the second.",
        &[Param::string("first"), Param::string("second")],
        Returns::Fixed(Kind::Number),
        |call| {
            let moment = |index| instant(call, index, Notation::Lenient).map(Instant::in_utc);
            Ok((moment(0)?.cmp(&moment(1)?) as i64).into())
        },
    ),
    Builtin::new("timestamp", "The current time, which is known only after apply.", &[], STRING, |call| {
        Ok(call.defer(Type::String))
    }),
];

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

fn instant(call: &Call, index: usize, notation: Notation) -> Outcome<Instant> {
    Instant::parse(call.string(index)?, notation).ok_or_else(|| {
        CallError::argument(index, "expected a valid RFC 3339 timestamp, such as `2030-01-31T09:00:00Z`")
    })
}

fn add(call: &mut Call) -> Outcome {
    let start = instant(call, 0, Notation::Rfc3339)?;
    let duration = parse_duration(call.string(1)?).ok_or_else(|| {
        CallError::argument(
            1,
            "expected a duration of at most 292 years in `h`, `m`, `s`, `ms`, `us` or `ns`, such as `1h30m`",
        )
    })?;
    Ok(Value::string(start.plus(duration).to_string()))
}

fn format_date(call: &mut Call) -> Outcome {
    let (mut rest, instant) = (call.string(0)?, instant(call, 1, Notation::Rfc3339)?);
    let mut out = String::new();
    while let Some(first) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("''") {
            out.push('\'');
            rest = after;
        } else if first == '\'' {
            while let Some(opened) = rest.strip_prefix('\'') {
                let (literal, after) =
                    opened.split_once('\'').ok_or_else(|| CallError::argument(0, "a `'` is never closed"))?;
                out.extend([literal, if after.starts_with('\'') { "'" } else { "" }]);
                rest = after;
            }
        } else {
            let (run, after) = rest.split_at(rest.find(|c| c != first).unwrap_or(rest.len()));
            if first.is_ascii_alphabetic() {
                write_field(run, &instant, &mut out)?
            } else {
                out.push_str(run)
            }
            rest = after;
        }
    }
    Ok(Value::string(out))
}

fn write_field(field: &str, instant: &Instant, out: &mut String) -> Outcome<()> {
    let (local, width, is_utc) = (instant.local, field.len(), instant.offset_minutes == 0);
    let (month, day) =
        (MONTHS[local.month() as usize - 1], DAYS[local.weekday().to_monday_zero_offset() as usize]);
    let _ = match field {
        "YYYY" => write!(out, "{:04}", instant.year()),
        "YY" => write!(out, "{:02}", instant.year() % 100),
        "MMMM" => out.write_str(month),
        "MMM" => out.write_str(&month[..3]),
        "MM" | "M" => write!(out, "{:0width$}", local.month()),
        "DD" | "D" => write!(out, "{:0width$}", local.day()),
        "EEEE" => out.write_str(day),
        "EEE" => out.write_str(&day[..3]),
        "hh" | "h" => write!(out, "{:0width$}", local.hour()),
        "HH" | "H" => write!(out, "{:0width$}", (local.hour() + 11) % 12 + 1),
        "AA" => out.write_str(if local.hour() < 12 { "AM" } else { "PM" }),
        "aa" => out.write_str(if local.hour() < 12 { "am" } else { "pm" }),
        "mm" | "m" => write!(out, "{:0width$}", local.minute()),
        "ss" | "s" => write!(out, "{:0width$}", local.second()),
        "Z" if is_utc => out.write_str("Z"),
        "ZZZ" if is_utc => out.write_str("UTC"),
        "Z" | "ZZZZZ" => out.write_str(&instant.offset(":")),
        "ZZZ" | "ZZZZ" => out.write_str(&instant.offset("")),
        _ => {
            let message = format!("`{field:.20}` is no part of a date; put literal letters between `'`");
            return Err(CallError::argument(0, message));
        }
    };
    Ok(())
}
