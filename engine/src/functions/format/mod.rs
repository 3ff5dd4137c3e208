//! `format` and `formatlist`.

mod number;
mod verb;

use verb::Verb;

use super::{STRING, STRINGS, graphemes};
use crate::functions::{Builtin, Call, CallError, Outcome, Param};
use crate::limits::BYTES_PER_WEIGHT;
use crate::{Limit, Type, Value};

const FORMAT: &[Param] = &[Param::string("format")];
const VALUES: Param = Param::any("values").allow_null().allow_unknown().allow_dynamic();

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "format",
        "Puts values into a string in place of verbs such as `%s`.",
        FORMAT,
        STRING,
        format,
    )
    .variadic(VALUES),
    Builtin::new(
        "formatlist",
        "Formats a string for each position of the given lists.",
        FORMAT,
        STRINGS,
        format_list,
    )
    .variadic(VALUES),
];

fn format(call: &mut Call) -> Outcome {
    let (format, values) = (call.string(0)?, &call.args[1..]);
    if !values.iter().all(Value::is_wholly_known) {
        let prefix = format.split_once('%').map_or("", |(start, _)| start);
        return Ok(Value::unknown(Type::String).with_prefix(prefix));
    }
    call.spend(padding_work(values))?;
    let mut out = String::with_capacity(format.len() + 32);
    render(format, values, &mut out)?;
    Ok(Value::string(out))
}

fn format_list(call: &mut Call) -> Outcome {
    let (format, values) = (call.string(0)?, &call.args[1..]);
    let (mut rows, mut undecided) = (None, false);
    for (index, value) in values.iter().enumerate() {
        let length = match (value, value.length_range()) {
            (Value::Unknown(unknown), (length, _)) => {
                let ty = unknown.ty();
                undecided |= matches!(ty, Type::Dynamic | Type::List(_) | Type::Set(_) | Type::Tuple(_));
                matches!(ty, Type::Tuple(_)).then_some(length)
            }
            (Value::List(_) | Value::Set(_) | Value::Tuple(_), (least, most)) => {
                undecided |= least != most;
                (least == most).then_some(least)
            }
            _ => None,
        };
        if let (Some(rows), Some(length)) = (rows, length)
            && rows != length
        {
            let message = format!("its length is {length}, but an earlier list's is {rows}");
            return Err(CallError::argument(index + 1, message));
        }
        rows = rows.or(length);
    }
    if undecided {
        return Ok(Value::unknown(Type::list(Type::String)));
    }
    let (mut row, mut out, mut results) = (Vec::new(), String::new(), Vec::new());
    for position in 0..rows.unwrap_or(1) {
        row.clear();
        row.extend(values.iter().map(|value| value.items().map_or(value, |items| &items[position]).clone()));
        out.clear();
        results.push(if row.iter().all(Value::is_wholly_known) {
            render(format, &row, &mut out)?;
            Value::string(&out)
        } else {
            Value::unknown(Type::String).not_null()
        });
        call.spend(row.len() + padding_work(&row) + out.len().max(format.len()) / BYTES_PER_WEIGHT)?;
    }
    Ok(Value::list(Type::String, results))
}

fn padding_work(values: &[Value]) -> usize {
    values.iter().filter_map(Value::as_str).map(graphemes::work).sum()
}

fn render(mut format: &str, values: &[Value], out: &mut String) -> Outcome<()> {
    let (mut next, mut used) = (0, 0);
    while let Some((literal, rest)) = format.split_once('%') {
        out.push_str(literal);
        if let Some(rest) = rest.strip_prefix('%') {
            out.push('%');
            format = rest;
            continue;
        }
        let Some((verb, after)) = Verb::parse(rest) else {
            return Err(CallError::argument(0, "a `%` starts no valid verb; write `%%` for the sign itself"));
        };
        let index = verb.index.unwrap_or(next);
        let Some(value) = values.get(index) else {
            let written = &rest[..rest.len() - after.len()];
            return Err(CallError::argument(0, format!("there is no value for `%{written}`")));
        };
        verb.write(value, index + 1, out)?;
        Limit::check_string_length(out.len())?;
        next = index + 1;
        used = used.max(next);
        format = after;
    }
    out.push_str(format);
    if used < values.len() {
        return Err(CallError::argument(used + 1, "no verb of the format uses it"));
    }
    Ok(())
}
