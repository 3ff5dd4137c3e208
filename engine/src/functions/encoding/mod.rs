//! Base64, gzip, character sets, URLs and CSV.

mod charset;
mod csv;
mod gzip;
pub(super) mod json;
pub(super) mod tfvars;
pub(super) mod yaml;

pub use self::yaml::{Scalar, scalars};
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};
use charset::Charset;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{ANY, STRING};
use crate::functions::{Builtin, Call, CallError, Outcome, Param};
use crate::limits::MAX_STRING_BYTES;
use crate::{Dialect, Limit, Type, Value, normalized};

const TEXT: Param = Param::string("string");
const BASE64: Param = Param::string("base64");
const ENCODING: Param = Param::string("encoding");

pub(super) const ALL: &[Builtin] = &[
    Builtin::new("base64decode", "Decodes Base64 into a UTF-8 string.", &[BASE64], STRING, |call| {
        utf8(&base64_argument(call, 0)?)
    }),
    Builtin::new("base64encode", "Encodes a string in Base64.", &[TEXT], STRING, |call| {
        to_base64(call.string(0)?.as_bytes())
    }),
    Builtin::new(
        "base64gunzip",
        "Decodes Base64 and decompresses the result with gzip.",
        &[BASE64],
        STRING,
        gunzip,
    )
    .only(Dialect::OpenTofu),
    Builtin::new(
        "base64gzip",
        "Compresses a string with gzip and encodes the result in Base64.",
        &[TEXT],
        STRING,
        |call| to_base64(&gzip::compress(call.string(0)?.as_bytes())),
    ),
    Builtin::new(
        "csvdecode",
        "Reads CSV with a header line into a list of objects.",
        &[Param::string("csv")],
        ANY,
        decode_csv,
    ),
    Builtin::new(
        "textdecodebase64",
        "Decodes Base64 of text in a character encoding.",
        &[BASE64, ENCODING],
        STRING,
        |call| {
            let Some(charset) = charset(call)? else { return Ok(call.defer(Type::String)) };
            let text = charset.decode(&base64_argument(call, 0)?);
            text.map(Value::string)
                .ok_or_else(|| CallError::argument(0, "its bytes are not valid in that encoding"))
        },
    ),
    Builtin::new(
        "textencodebase64",
        "Encodes a string in a character encoding, then in Base64.",
        &[TEXT, ENCODING],
        STRING,
        |call| {
            let Some(charset) = charset(call)? else { return Ok(call.defer(Type::String)) };
            let bytes = charset.encode(call.string(0)?);
            let bytes =
                bytes.ok_or_else(|| CallError::argument(0, "it has a character that the encoding lacks"))?;
            to_base64(&bytes)
        },
    ),
    Builtin::new("urldecode", "Undoes the escapes of a URL's query.", &[TEXT], STRING, decode_url)
        .only(Dialect::OpenTofu),
    Builtin::new("urlencode", "Escapes a string for a URL's query.", &[TEXT], STRING, |call| {
        const ESCAPED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
        Ok(Value::string(utf8_percent_encode(call.string(0)?, ESCAPED).to_string().replace(' ', "+")))
    }),
];

pub(super) fn to_base64(bytes: &[u8]) -> Outcome {
    Limit::check_string_length(bytes.len().div_ceil(3) * 4)?;
    Ok(Value::String(STANDARD.encode(bytes).into()))
}

/// Line breaks and spare bits are ignored.
pub(super) fn from_base64(text: &str) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
    LENIENT.decode(text.replace(['\r', '\n'], "")).ok()
}

pub(super) fn base64_argument(call: &Call, index: usize) -> Outcome<Vec<u8>> {
    from_base64(call.string(index)?).ok_or_else(|| CallError::argument(index, "it is not valid Base64"))
}

pub(super) fn utf8(bytes: &[u8]) -> Outcome {
    str::from_utf8(bytes).map(Value::string).map_err(|_| CallError::failed("the result is not valid UTF-8"))
}

/// Gives nothing for an encoding whose table only Terraform has.
fn charset(call: &Call) -> Outcome<Option<Charset>> {
    let name = call.string(1)?;
    match Charset::named(name) {
        None if !charset::is_ibm_code_page(name) => {
            Err(CallError::argument(1, "it is not the IANA name of a supported encoding"))
        }
        known => Ok(known),
    }
}

fn gunzip(call: &mut Call) -> Outcome {
    let (compressed, mut bytes) = (base64_argument(call, 0)?, Vec::new());
    let mut reader = flate2::bufread::MultiGzDecoder::new(&compressed[..]).take(MAX_STRING_BYTES as u64 + 1);
    reader.read_to_end(&mut bytes).map_err(|_| CallError::argument(0, "it does not hold valid gzip data"))?;
    Limit::check_string_length(bytes.len())?;
    Ok(Value::string(String::from_utf8_lossy(&bytes)))
}

fn decode_url(call: &mut Call) -> Outcome {
    let text = call.string(0)?;
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return Err(CallError::argument(0, "a `%` is not followed by two hexadecimal digits"));
    }
    Ok(Value::string(percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy()))
}

fn decode_csv(call: &mut Call) -> Outcome {
    let text = call.string(0)?.replace("\r\n", "\n");
    let text = text.strip_suffix('\r').unwrap_or(&text);
    let invalid = |rest: &str, reason: &str| {
        let line = text[..text.len() - rest.len()].split('\n').count();
        CallError::argument(0, format!("on line {line}, {reason}"))
    };
    let mut rest = text;
    let header = csv::next_record(&mut rest).map_err(|reason| invalid(rest, reason))?;
    let header = header.ok_or_else(|| CallError::argument(0, "it has no header line"))?;
    let names: Vec<_> = header.iter().map(|name| normalized(name)).collect();
    if names.iter().collect::<rustc_hash::FxHashSet<_>>().len() < names.len() {
        return Err(invalid(rest, "two columns have the same name"));
    }
    let mut rows = Vec::new();
    while let Some(fields) = csv::next_record(&mut rest).map_err(|reason| invalid(rest, reason))? {
        if fields.len() != names.len() {
            let reason = format!("the number of fields is {}, not {}", fields.len(), names.len());
            return Err(invalid(rest, &reason));
        }
        call.spend(fields.len())?;
        rows.push(Value::object(names.iter().cloned().zip(fields.iter().map(Value::string))));
    }
    Ok(Value::list(Type::object(names.into_iter().map(|name| (name, Type::String))), rows))
}
