//! Hashes, UUIDs and decryption.

mod rsa;

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use super::encoding::{base64_argument, to_base64, utf8};
use super::{STRING, files};
use crate::functions::{Builtin, Call, CallError, Outcome, Param};
use crate::{Type, Value};

const TEXT: &[Param] = &[Param::string("string")];
const PATH: &[Param] = &[Param::string("path")];

pub(super) const ALL: &[Builtin] = &[
    Builtin::new("base64sha256", "The SHA-256 hash of a string, in Base64.", TEXT, STRING, |call| {
        to_base64(&Sha256::digest(call.string(0)?))
    }),
    Builtin::new("base64sha512", "The SHA-512 hash of a string, in Base64.", TEXT, STRING, |call| {
        to_base64(&Sha512::digest(call.string(0)?))
    }),
    Builtin::new(
        "bcrypt",
        "A salted hash of a string, which is known only after apply.",
        TEXT,
        STRING,
        |call| Ok(call.defer(Type::String)),
    )
    .variadic(Param::number("cost")),
    Builtin::new("filebase64sha256", "The SHA-256 hash of a file, in Base64.", PATH, STRING, |call| {
        to_base64(&Sha256::digest(&*files::read(call)?))
    }),
    Builtin::new("filebase64sha512", "The SHA-512 hash of a file, in Base64.", PATH, STRING, |call| {
        to_base64(&Sha512::digest(&*files::read(call)?))
    }),
    Builtin::new("filemd5", "The MD5 hash of a file, in hexadecimal.", PATH, STRING, hash_file::<Md5>),
    Builtin::new("filesha1", "The SHA-1 hash of a file, in hexadecimal.", PATH, STRING, hash_file::<Sha1>),
    Builtin::new(
        "filesha256",
        "The SHA-256 hash of a file, in hexadecimal.",
        PATH,
        STRING,
        hash_file::<Sha256>,
    ),
    Builtin::new(
        "filesha512",
        "The SHA-512 hash of a file, in hexadecimal.",
        PATH,
        STRING,
        hash_file::<Sha512>,
    ),
    Builtin::new("md5", "The MD5 hash of a string, in hexadecimal.", TEXT, STRING, hash::<Md5>),
    Builtin::new(
        "rsadecrypt",
        "Decrypts Base64 with an RSA private key in PEM.",
        &[Param::string("ciphertext"), Param::string("privatekey")],
        STRING,
        decrypt,
    ),
    Builtin::new("sha1", "The SHA-1 hash of a string, in hexadecimal.", TEXT, STRING, hash::<Sha1>),
    Builtin::new("sha256", "The SHA-256 hash of a string, in hexadecimal.", TEXT, STRING, hash::<Sha256>),
    Builtin::new("sha512", "The SHA-512 hash of a string, in hexadecimal.", TEXT, STRING, hash::<Sha512>),
    Builtin::new("uuid", "A random UUID, which is known only after apply.", &[], STRING, |call| {
        Ok(call.defer(Type::String))
    }),
    Builtin::new(
        "uuidv5",
        "The UUID of a name in a namespace.",
        &[Param::string("namespace"), Param::string("name")],
        STRING,
        uuid_of_name,
    ),
];

fn hash<D: Digest>(call: &mut Call) -> Outcome {
    Ok(hexadecimal(&D::digest(call.string(0)?)))
}

fn hash_file<D: Digest>(call: &mut Call) -> Outcome {
    Ok(hexadecimal(&D::digest(&*files::read(call)?)))
}

fn hexadecimal(bytes: &[u8]) -> Value {
    Value::String(hex::encode(bytes).into())
}

fn uuid_of_name(call: &mut Call) -> Outcome {
    let namespace = match call.string(0)? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::try_parse(other)
            .map_err(|_| CallError::argument(0, "expected `dns`, `url`, `oid`, `x500` or a UUID"))?,
    };
    let hash = Sha1::new().chain_update(namespace).chain_update(call.string(1)?).finalize();
    let uuid = uuid::Builder::from_sha1_bytes(std::array::from_fn(|index| hash[index])).into_uuid();
    Ok(Value::string(uuid.to_string()))
}

fn decrypt(call: &mut Call) -> Outcome {
    let ciphertext = base64_argument(call, 0)?;
    let key = rsa::PrivateKey::parse(call.string(1)?);
    let key = key.ok_or_else(|| CallError::argument(1, "expected an unencrypted RSA private key in PEM"))?;
    let plain = key.decrypt(&ciphertext);
    utf8(&plain.ok_or_else(|| CallError::failed("the key does not decrypt the ciphertext"))?)
}
