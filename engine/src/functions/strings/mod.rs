//! Functions on text, encodings and files.

mod crypto;
mod encoding;
mod files;
mod format;
pub(crate) mod graphemes;
mod gzip;
mod json;
mod network;
mod regex;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod tfvars;
mod time;
mod yaml;

use super::{Builtin, Kind, Returns};

pub(super) static ALL: &[&[Builtin]] = &[
    text::ALL,
    format::ALL,
    regex::ALL,
    encoding::ALL,
    json::ALL,
    yaml::ALL,
    crypto::ALL,
    network::ALL,
    time::ALL,
    files::ALL,
    template::ALL,
    tfvars::ALL,
];

const STRING: Returns = Returns::Fixed(Kind::String);
const STRINGS: Returns = Returns::Fixed(Kind::List(&Kind::String));
const BOOL: Returns = Returns::Fixed(Kind::Bool);
const ANY: Returns = Returns::Fixed(Kind::Any);
