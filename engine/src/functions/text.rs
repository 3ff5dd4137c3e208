//! Plain operations on strings.

use smol_str::StrExt;

use super::{BOOL, STRING, STRINGS, graphemes};
use crate::functions::{Builtin, Call, CallError, Kind, Outcome, Param};
use crate::{Limit, Type, Value};

const TEXT: Param = Param::string("string");

pub(super) const ALL: &[Builtin] = &[
    Builtin::new("chomp", "Removes the line breaks at the end of a string.", &[TEXT], STRING, |call| {
        Ok(Value::string(call.string(0)?.trim_end_matches(['\r', '\n'])))
    }),
    Builtin::new(
        "endswith",
        "Whether a string ends with a suffix.",
        &[TEXT, Param::string("suffix")],
        BOOL,
        |call| Ok(call.string(0)?.ends_with(call.string(1)?).into()),
    ),
    Builtin::new(
        "indent",
        "Puts spaces before every line of a string but the first.",
        &[Param::number("spaces"), TEXT],
        STRING,
        indent,
    ),
    Builtin::new(
        "join",
        "Joins strings with a separator between them.",
        &[Param::string("separator")],
        STRING,
        join,
    )
    .variadic(Param::new("lists", Kind::List(&Kind::String))),
    Builtin::new("lower", "Turns the letters of a string to lower case.", &[TEXT], STRING, |call| {
        Ok(map_case(call.string(0)?, str::to_ascii_lowercase_smolstr, |c| {
            c.to_lowercase().next().unwrap_or(c)
        }))
    }),
    Builtin::new(
        "split",
        "Splits a string at every separator.",
        &[Param::string("separator"), TEXT],
        STRINGS,
        split,
    ),
    Builtin::new(
        "startswith",
        "Whether a string starts with a prefix.",
        &[TEXT.allow_unknown(), Param::string("prefix")],
        BOOL,
        starts_with,
    ),
    Builtin::new(
        "strcontains",
        "Whether a string holds another.",
        &[TEXT, Param::string("substring")],
        BOOL,
        |call| Ok(call.string(0)?.contains(call.string(1)?).into()),
    )
    .nullable(),
    Builtin::new("strrev", "Reverses the characters of a string.", &[TEXT], STRING, |call| {
        call.spend(call.string(0)?.len() / 2)?;
        let characters: Vec<&str> = graphemes::split(call.string(0)?).collect();
        Ok(Value::string(characters.into_iter().rev().collect::<String>()))
    }),
    Builtin::new(
        "substr",
        "Takes characters from a string. A negative offset counts from the end, and a negative length takes all.",
        &[TEXT, Param::number("offset"), Param::number("length")],
        STRING,
        substring,
    ),
    Builtin::new("title", "Turns the first letter of each word to upper case.", &[TEXT], STRING, title),
    Builtin::new(
        "trim",
        "Removes any of the given characters from both ends of a string.",
        &[TEXT, Param::string("characters")],
        STRING,
        |call| {
            let mut unwanted: Vec<char> = call.string(1)?.chars().collect();
            unwanted.sort_unstable();
            Ok(Value::string(call.string(0)?.trim_matches(|c| unwanted.binary_search(&c).is_ok())))
        },
    ),
    Builtin::new("trimprefix", "Removes a prefix, once.", &[TEXT, Param::string("prefix")], STRING, |call| {
        Ok(call.string(0)?.strip_prefix(call.string(1)?).map_or_else(|| call.args[0].clone(), Value::string))
    }),
    Builtin::new("trimspace", "Removes the white space at both ends of a string.", &[TEXT], STRING, |call| {
        Ok(Value::string(call.string(0)?.trim()))
    }),
    Builtin::new("trimsuffix", "Removes a suffix, once.", &[TEXT, Param::string("suffix")], STRING, |call| {
        Ok(call.string(0)?.strip_suffix(call.string(1)?).map_or_else(|| call.args[0].clone(), Value::string))
    }),
    Builtin::new("upper", "Turns the letters of a string to upper case.", &[TEXT], STRING, |call| {
        Ok(map_case(call.string(0)?, str::to_ascii_uppercase_smolstr, upper_case))
    }),
];

fn indent(call: &mut Call) -> Outcome {
    let spaces =
        usize::try_from(call.integer(0)?).map_err(|_| CallError::argument(0, "it must not be negative"))?;
    let text = call.string(1)?;
    let breaks = text.matches('\n').count().max(1);
    Limit::check_string_length(breaks.saturating_mul(spaces).saturating_add(text.len()))?;
    Ok(Value::string(text.replace('\n', &["\n", &" ".repeat(spaces)].concat())))
}

fn join(call: &mut Call) -> Outcome {
    let (separator, lists) = (call.string(0)?, &call.args[1..]);
    if lists.is_empty() {
        return Err(CallError::failed("there is no list to join"));
    }
    if !lists.iter().all(Value::is_wholly_known) {
        return Ok(Value::unknown(Type::String));
    }
    let mut length = 0usize;
    for index in 1..call.args.len() {
        for (position, item) in call.items(index)?.iter().enumerate() {
            let text = item
                .as_str()
                .ok_or_else(|| CallError::argument(index, format!("element {position} is null")))?;
            length = length.saturating_add(text.len() + separator.len());
        }
    }
    Limit::check_string_length(length.saturating_sub(separator.len()))?;
    let mut joined = String::with_capacity(length);
    for text in lists.iter().filter_map(Value::items).flatten().filter_map(Value::as_str) {
        joined.extend([text, separator]);
    }
    Ok(Value::string(&joined[..length.saturating_sub(separator.len())]))
}

fn split(call: &mut Call) -> Outcome {
    let (separator, text) = (call.string(0)?, call.string(1)?);
    call.spend(text.matches(separator).count())?;
    // An empty separator splits between code points, and not at the ends.
    let parts = text.split(separator).filter(|part| !(separator.is_empty() && part.is_empty()));
    Ok(Value::list(Type::String, parts.map(Value::string)))
}

fn starts_with(call: &mut Call) -> Outcome {
    let (start, prefix) = (call.args[0].known_prefix(), call.string(1)?);
    let decided = call.args[0].is_known() || start.len() >= prefix.len();
    Ok(if decided { start.starts_with(prefix).into() } else { Value::unknown(Type::Bool) })
}

fn substring(call: &mut Call) -> Outcome {
    let (text, offset, length) = (call.string(0)?, call.integer(1)?, call.integer(2)?);
    call.spend(graphemes::work(text))?;
    let size = |number: i64| usize::try_from(number.unsigned_abs()).unwrap_or(usize::MAX);
    let skipped = if offset < 0 { graphemes::count(text).saturating_sub(size(offset)) } else { size(offset) };
    let (_, rest) = graphemes::split_at(text, skipped);
    // After a negative offset, Terraform takes a length of zero for no limit.
    let takes_all = length < 0 || (length == 0 && offset < 0);
    Ok(Value::string(if takes_all { rest } else { graphemes::split_at(rest, size(length)).0 }))
}

fn title(call: &mut Call) -> Outcome {
    let mut starts_word = true;
    let titled = call.string(0)?.chars().map(|c| {
        let separates = if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() };
        if std::mem::replace(&mut starts_word, separates) { title_case(c) } else { c }
    });
    Ok(Value::string(titled.collect::<String>()))
}

/// Terraform maps each character to exactly one, whatever stands around it.
fn map_case(text: &str, ascii: fn(&str) -> smol_str::SmolStr, any: fn(char) -> char) -> Value {
    if text.is_ascii() {
        Value::String(ascii(text))
    } else {
        Value::string(text.chars().map(any).collect::<String>())
    }
}

fn upper_case(c: char) -> char {
    let later = |distance| char::from_u32(u32::from(c) + distance);
    let upper = match c {
        // Greek letters with an iota below, which the full mapping spells as two.
        '\u{1f80}'..='\u{1f87}' | '\u{1f90}'..='\u{1f97}' | '\u{1fa0}'..='\u{1fa7}' => later(8),
        '\u{1fb3}' | '\u{1fc3}' | '\u{1ff3}' => later(9),
        _ => Some(c.to_uppercase()).filter(|upper| upper.len() == 1).and_then(|mut upper| upper.next()),
    };
    upper.unwrap_or(c)
}

/// Differs from upper case for digraphs and for Georgian.
fn title_case(c: char) -> char {
    match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        '\u{10d0}'..='\u{10ff}' => c,
        _ => upper_case(c),
    }
}
