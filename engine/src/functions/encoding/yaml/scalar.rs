//! What a YAML scalar means to Terraform: YAML 1.2's numbers, with YAML 1.1's booleans and timestamps.

use libyaml_safer::ScalarStyle;

use crate::functions::encoding::from_base64;
use crate::functions::time::{Instant, Notation};
use crate::{Number, NumberError, Type, Value, convert};

pub(super) const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

type Resolved<T = Value> = Result<T, &'static str>;

pub(super) fn resolve(text: &str, tag: Option<&str>, style: ScalarStyle) -> Resolved {
    let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
    let Some(tag) = tag else {
        if is_quoted {
            return Ok(Value::string(text));
        }
        let value = by_look(text)?.or_else(|| timestamp(text)).unwrap_or_else(|| Value::string(text));
        // Terraform reads a block scalar as it does a plain one, and then makes a string of the result.
        return if style == ScalarStyle::Plain {
            Ok(value)
        } else {
            convert(&value, &Type::String).or(Err(MISMATCH))
        };
    };
    let by_tag = match tag.strip_prefix(STANDARD_TAGS) {
        Some("binary") => return from_base64(text).map(|_| Value::string(text)).ok_or(MISMATCH),
        Some("str") => return Ok(Value::string(text)),
        Some("bool") => None,
        Some("int" | "float") => tagged_number(&text.replace('_', "")),
        Some("null") => Some(Value::null()),
        Some("timestamp") => timestamp(text),
        _ => return Err("a tag is not supported"),
    };
    if is_quoted { Ok(Value::string(text)) } else { by_look(text)?.or(by_tag).ok_or(MISMATCH) }
}

const MISMATCH: &str = "a value does not fit its tag";
const TOO_LARGE: &str = "a number is out of range";

fn by_look(text: &str) -> Resolved<Option<Value>> {
    Ok(Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::null(),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Number::infinity(false).into(),
        "-.inf" | "-.Inf" | "-.INF" => Number::infinity(true).into(),
        ".nan" | ".NaN" | ".NAN" => return Err("a value is NaN, which is no number"),
        _ => return number(text),
    }))
}

fn number(text: &str) -> Resolved<Option<Value>> {
    let is_in_base = |prefix, radix| {
        text.strip_prefix(prefix)
            .is_some_and(|digits| !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)))
    };
    if is_in_base("0x", 16) || is_in_base("0o", 8) {
        return tagged_number(text).map(Some).ok_or(TOO_LARGE);
    }
    if !text.starts_with('.') && !text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) {
        return Ok(None);
    }
    match Number::parse(text) {
        Err(NumberError::OutOfRange) => Err(TOO_LARGE),
        parsed => Ok(parsed.ok().map(Value::from)),
    }
}

/// A decimal, or an integer of 64 bits with the prefix of its base.
fn tagged_number(text: &str) -> Option<Value> {
    if let Ok(number) = Number::parse(text) {
        return Some(number.into());
    }
    let (prefix, digits) = text.strip_prefix(['+', '-']).unwrap_or(text).split_at_checked(2)?;
    let radix = match prefix {
        "0b" | "0B" => 2,
        "0o" | "0O" => 8,
        "0x" | "0X" => 16,
        _ => return None,
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Number::from_integer(if text.starts_with('-') { -size } else { size }.into()).ok().map(Value::from)
}

fn timestamp(text: &str) -> Option<Value> {
    Instant::parse(text, Notation::Yaml).map(|instant| Value::string(instant.to_string()))
}
