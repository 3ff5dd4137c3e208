//! Values from JSON text.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use tflive_syntax::Name;

use crate::limits::{BYTES_PER_WEIGHT, MAX_DEPTH, MAX_WORK};
use crate::{Limit, Number, Value, normalized};

/// Never shows any of the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JsonError {
    Syntax(String),
    Limit(Limit),
}

impl fmt::Display for JsonError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            JsonError::Syntax(cause) => write!(f, "invalid JSON: {cause}"),
            JsonError::Limit(limit) => limit.fmt(f),
        }
    }
}

impl std::error::Error for JsonError {}

impl From<serde_json::Error> for JsonError {
    fn from(error: serde_json::Error) -> JsonError {
        JsonError::Syntax(error.to_string())
    }
}

/// As `jsondecode`: arrays are tuples, and numbers keep all their digits.
pub fn from_json(text: &str) -> Result<Value, JsonError> {
    let mut left = MAX_WORK;
    from_json_within(text, &mut |steps| left.checked_sub(steps).map(|rest| left = rest).ok_or(Limit::Work))
}

/// Why JSON could not be read as `expected`. Serde's own message would quote the text.
pub fn json_cause(error: &serde_json::Error, text: &str, expected: &str) -> String {
    let place = format!("line {}, column {}", error.line(), error.column());
    match error {
        _ if text.trim().is_empty() => "it is empty".to_owned(),
        _ if text.starts_with("PK\u{3}\u{4}") => {
            "it is a zip archive, such as a binary plan; `terraform show -json` turns a plan into JSON"
                .to_owned()
        }
        _ if error.is_eof() => format!("it is cut short: its JSON ends early at {place}"),
        _ if error.is_data() => format!("it is not {expected}: its JSON has another shape at {place}"),
        _ => format!("it is not valid JSON at {place}"),
    }
}

type Spend<'a> = dyn FnMut(usize) -> Result<(), Limit> + 'a;

pub(crate) fn from_json_within(text: &str, spend: &mut Spend) -> Result<Value, JsonError> {
    decode(serde_json::from_str(text)?, 0, spend)
}

/// Goes one level at a time, because only raw text keeps a number exact. So each level reads its text again.
fn decode(raw: &RawValue, depth: usize, spend: &mut Spend) -> Result<Value, JsonError> {
    let text = raw.get();
    spend(text.len() / BYTES_PER_WEIGHT).map_err(JsonError::Limit)?;
    let value = match text.as_bytes() {
        [b'[' | b'{', ..] if depth == MAX_DEPTH => return Err(JsonError::Limit(Limit::Depth)),
        [b'[', ..] => {
            let items: Vec<&RawValue> = serde_json::from_str(text)?;
            Value::tuple(
                items
                    .into_iter()
                    .map(|item| decode(item, depth + 1, spend))
                    .collect::<Result<Vec<_>, _>>()?,
            )
        }
        [b'{', ..] => {
            let members = serde_json::Deserializer::from_str(text).deserialize_map(RawMembers)?;
            let entries = members
                .into_iter()
                .map(|(key, member)| Ok((string(key)?, decode(member, depth + 1, spend)?)));
            let mut entries = entries.collect::<Result<Vec<_>, JsonError>>()?;
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            if entries.array_windows().any(|[a, b]| a.0 == b.0 && !a.1.has_type_of(&b.1)) {
                return Err(JsonError::Syntax("a key is repeated with a value of another type".into()));
            }
            Value::object(entries)
        }
        [b'"', ..] => Value::String(string(raw)?),
        b"null" => Value::null(),
        b"true" => true.into(),
        b"false" => false.into(),
        _ => Number::parse(text).map_err(|_| JsonError::Limit(Limit::Exponent))?.into(),
    };
    Limit::check(&value).map(|()| value).map_err(JsonError::Limit)
}

fn string(raw: &RawValue) -> Result<Name, JsonError> {
    let text = raw.get();
    if !text.contains('\\') {
        return Ok(normalized(&text[1..text.len() - 1]));
    }
    Ok(serde_json::Deserializer::from_str(text).deserialize_bytes(Unescaped)?)
}

struct RawMembers;

impl<'de> Visitor<'de> for RawMembers {
    type Value = Vec<(&'de RawValue, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Reads a string in which half a surrogate pair becomes one replacement character, as in Terraform.
struct Unescaped;

impl Visitor<'_> for Unescaped {
    type Value = Name;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Name, E> {
        const SURROGATE_START: u8 = 0xed;
        let chunks = bytes.utf8_chunks();
        let parts = chunks.flat_map(|chunk| {
            [chunk.valid(), if chunk.invalid() == [SURROGATE_START] { "\u{fffd}" } else { "" }]
        });
        Ok(normalized(&parts.collect::<String>()))
    }
}
