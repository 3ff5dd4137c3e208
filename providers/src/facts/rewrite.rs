//! The ways in which providers normalise a string. `measure/rewrites.py` finds which of them each argument has.

use serde::Deserialize;
use serde_json::Value as Json;
use sha1::{Digest, Sha1};

use crate::go_json;

const POLICY_VERSION: &str = r#""Version":"2012-10-17""#;

/// One step of normalising. An `Unless` keeps a string that lacks some trait, and cannot tell what becomes of others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rewrite {
    Lower,
    Upper,
    Trim,
    TrimDot,
    NoSpaces,
    LastSegment,
    Protocol,
    Sha1,
    /// Compact, with sorted keys.
    Json,
    /// The same without the escapes that Go adds for web pages.
    PlainJson,
    /// As `Json`, but with `Version` first, as IAM once demanded.
    Policy,
    UnlessJson,
    UnlessSpaced,
    UnlessFinalDot,
    UnlessFinalSlash,
    UnlessProtocol,
    UnlessColon,
    UnlessSlash,
    UnlessUpper,
}

impl Rewrite {
    /// `None` if the result is unknown.
    pub fn apply(self, text: &str) -> Option<String> {
        let unless = |has_trait: bool| (!has_trait).then(|| text.to_owned());
        let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
        match self {
            // Go and Rust change the case of some other letters differently.
            Self::Lower => text.is_ascii().then(|| text.to_ascii_lowercase()),
            Self::Upper => text.is_ascii().then(|| text.to_ascii_uppercase()),
            Self::Trim => Some(text.trim().to_owned()),
            Self::TrimDot => {
                Some(text.strip_suffix('.').filter(|rest| !rest.is_empty()).unwrap_or(text).to_owned())
            }
            Self::NoSpaces => Some(text.replace(' ', "")),
            Self::LastSegment => text.rsplit('/').next().map(str::to_owned),
            Self::Protocol => match text.to_ascii_lowercase().as_str() {
                "all" => Some("-1".into()),
                "1" => Some("icmp".into()),
                "6" => Some("tcp".into()),
                "17" => Some("udp".into()),
                name => (!is_number).then(|| name.to_owned()),
            },
            Self::Sha1 => (!looks_like_base64(text)).then(|| hex::encode(Sha1::digest(text))),
            Self::Json => Some(go_json::compact(&document(text)?)),
            Self::PlainJson => Some(document(text)?.to_string()).filter(|json| json.is_ascii()),
            Self::Policy => {
                let json = Self::Json.apply(text)?;
                match json.strip_suffix(&format!(",{POLICY_VERSION}}}")) {
                    Some(rest) => Some(format!("{{{POLICY_VERSION},{}}}", &rest[1..])),
                    None => (!json.contains(&format!(",{POLICY_VERSION}"))).then_some(json),
                }
            }
            Self::UnlessJson => unless(text.trim_start().starts_with(['{', '['])),
            Self::UnlessSpaced => unless(text.contains(char::is_whitespace)),
            Self::UnlessFinalDot => unless(text.ends_with('.')),
            Self::UnlessFinalSlash => unless(text.ends_with('/')),
            Self::UnlessProtocol => unless(is_number || text.eq_ignore_ascii_case("all")),
            Self::UnlessColon => unless(text.contains(':') && !text.starts_with("https")),
            Self::UnlessSlash => unless(text.contains('/')),
            Self::UnlessUpper => unless(text.contains(char::is_uppercase)),
        }
    }
}

/// Providers decode such a text before they hash it.
fn looks_like_base64(text: &str) -> bool {
    let letters = text.replace(['\r', '\n'], "");
    letters.len().is_multiple_of(4)
        && letters.chars().all(|it| it.is_ascii_alphanumeric() || "+/=".contains(it))
}

fn document(text: &str) -> Option<Json> {
    let json: Json = serde_json::from_str(text).ok()?;
    ((json.is_object() || json.is_array()) && has_plain_numbers(&json)).then_some(json)
}

/// Whether Go, which reads every number as a float, writes each of them as Rust does.
fn has_plain_numbers(json: &Json) -> bool {
    match json {
        Json::Number(number) => match number.as_i64() {
            Some(integer) => integer.unsigned_abs() < 1 << 53,
            None => number.as_f64().is_some_and(|float| float.fract() != 0.0 && float.abs() >= 1e-4),
        },
        Json::Array(items) => items.iter().all(has_plain_numbers),
        Json::Object(members) => members.values().all(has_plain_numbers),
        _ => true,
    }
}
