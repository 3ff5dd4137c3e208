//! What the `local` provider reads from the disk, which it reaches through the host.

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::Md5;
use sha1::{Digest, Sha1};
use sha2::{Sha256, Sha512};
use tflive_engine::{FileError, FileKind, Host, Limit, Value, absolute_path};

use super::{Request, text};
use crate::{ProviderSource, ReadError, Reading, built_in};

/// `local_file` and `local_sensitive_file`.
pub(super) fn read(request: &mut Request) -> Reading {
    let Some(name) = text(&request.arguments, "filename") else { return Ok(None) };
    let bytes = match request.files.read_file(&absolute_path(request.files, name)) {
        Ok(bytes) if Limit::check_string_length(bytes.len() * 2).is_ok() => bytes,
        Err(FileError::NotFound) => {
            return Err(ReadError::new("the file that `filename` names does not exist"));
        }
        _ => return Ok(None),
    };
    let (sha1, sha256, sha512) = (Sha1::digest(&*bytes), Sha256::digest(&*bytes), Sha512::digest(&*bytes));
    let attributes = [
        ("content_base64", BASE64_STANDARD.encode(&*bytes)),
        ("content_base64sha256", BASE64_STANDARD.encode(sha256)),
        ("content_base64sha512", BASE64_STANDARD.encode(sha512)),
        ("content_md5", hex::encode(Md5::digest(&*bytes))),
        ("content_sha1", hex::encode(sha1)),
        ("content_sha256", hex::encode(sha256)),
        ("content_sha512", hex::encode(sha512)),
        ("id", hex::encode(sha1)),
    ];
    let content = str::from_utf8(&bytes).ok().map(|text| ("content", text.to_owned()));
    let attributes = content.into_iter().chain(attributes);
    Ok(Some(Value::object(attributes.map(|(name, text)| (name.into(), Value::string(text))))))
}

/// The result of a provider's function, if tflive can compute it.
pub fn call_function(
    source: &ProviderSource,
    name: &str,
    arguments: &[Value],
    files: &mut dyn Host,
) -> Option<Value> {
    let (Some("local"), "direxists", [path]) = (built_in::name_of(source), name, arguments) else {
        return None;
    };
    match files.file_kind(&absolute_path(files, path.as_str()?)) {
        Some(FileKind::Folder) => Some(true.into()),
        Some(_) => None,
        None => Some(false.into()),
    }
}
