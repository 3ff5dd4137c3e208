//! `cloudinit_config`. Compressed output is unknown, since it depends on the compressor.

use base64::prelude::{BASE64_STANDARD, Engine};
use tflive_engine::Value;

use super::{Request, checksum, items, strings, text};
use crate::{ReadError, Reading};

const DEFAULT_BOUNDARY: &str = "MIMEBOUNDARY";
const DEFAULT_TYPE: &str = "text/plain";

pub(super) fn read(request: &mut Request) -> Reading {
    let arguments = &request.arguments;
    let flag = |name| arguments.get(name).and_then(Value::as_bool).unwrap_or(true);
    let (gzip, base64) = (flag("gzip"), flag("base64_encode"));
    if gzip && !base64 {
        let error = ReadError::new("`base64_encode` cannot be false unless `gzip` is false too");
        return Err(ReadError { argument: Some("base64_encode"), ..error });
    }
    let boundary = arguments.get("boundary").and_then(Value::as_str).unwrap_or(DEFAULT_BOUNDARY);
    let parts = items(arguments, "part");
    let mut attributes = vec![
        ("base64_encode", base64.into()),
        ("boundary", Value::string(boundary)),
        ("gzip", gzip.into()),
        ("part", Value::tuple(parts.iter().map(|part| strings([("content_type", content_type(part))])))),
    ];
    if !gzip && !parts.is_empty() && is_boundary(boundary) {
        let message = message(parts, boundary);
        let rendered = if base64 { BASE64_STANDARD.encode(message) } else { message };
        attributes
            .extend([("id", Value::string(checksum(&rendered))), ("rendered", Value::string(rendered))]);
    }
    Ok(Some(Value::object(attributes.into_iter().map(|(name, value)| (name.into(), value)))))
}

fn content_type(part: &Value) -> &str {
    part.get("content_type").and_then(Value::as_str).unwrap_or(DEFAULT_TYPE)
}

/// Whether RFC 2046 allows it.
fn is_boundary(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "'()+_,-./:=? ".contains(letter);
    (1..=70).contains(&text.len()) && text.chars().all(is_allowed) && !text.ends_with(' ')
}

fn message(parts: &[Value], boundary: &str) -> String {
    let mut message =
        format!("Content-Type: multipart/mixed; boundary=\"{boundary}\"\nMIME-Version: 1.0\r\n");
    for part in parts {
        let headers = [
            text(part, "filename")
                .map(|name| format!("Content-Disposition: attachment; filename=\"{name}\"")),
            Some("Content-Transfer-Encoding: 7bit".into()),
            Some(format!("Content-Type: {}", content_type(part))),
            Some("Mime-Version: 1.0".into()),
            text(part, "merge_type").map(|merge| format!("X-Merge-Type: {merge}")),
        ];
        let headers = headers.into_iter().flatten().collect::<Vec<_>>().join("\r\n");
        message +=
            &format!("\r\n--{boundary}\r\n{headers}\r\n\r\n{}", text(part, "content").unwrap_or_default());
    }
    message + &format!("\r\n--{boundary}--\r\n")
}
