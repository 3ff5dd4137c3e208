//! Paths and files. Every file is reached through the host.

mod glob;
mod path;
mod system;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::system::System;
use super::encoding::to_base64;
use super::{BOOL, STRING};
use crate::functions::{Builtin, Call, CallError, Kind, Outcome, Param, Returns};
use crate::{FileError, FileKind, Host, Limit, Value};

const PATH: &[Param] = &[Param::string("path")];

pub(super) const ALL: &[Builtin] = &[
    Builtin::new("abspath", "Makes a path absolute, from the root module's folder.", PATH, STRING, |call| {
        Ok(Value::string(forward_slashes(&joined(call.host.shown_folder(), call.string(0)?))))
    }),
    Builtin::new("basename", "The last part of a path.", PATH, STRING, |call| {
        Ok(Value::string(path::base(&System::THIS.slashed(call.string(0)?))))
    }),
    Builtin::new("dirname", "A path without its last part.", PATH, STRING, |call| {
        Ok(Value::string(System::THIS.parent(call.string(0)?)))
    }),
    Builtin::new("file", "The text of a UTF-8 file.", PATH, STRING, |call| {
        let bytes = read(call)?;
        Ok(Value::string(text_of(call, &bytes)?))
    }),
    Builtin::new("filebase64", "The bytes of a file, in Base64.", PATH, STRING, |call| {
        to_base64(&read(call)?)
    }),
    Builtin::new("fileexists", "Whether there is a file at a path.", PATH, BOOL, exists),
    Builtin::new(
        "fileset",
        "The files that match a pattern, relative to a folder.",
        &[Param::string("path"), Param::string("pattern")],
        Returns::Fixed(Kind::Set(&Kind::String)),
        glob::file_set,
    ),
    Builtin::new("pathexpand", "Replaces a leading `~` by the home folder.", PATH, STRING, |call| {
        expand_home(call).map(Value::string)
    }),
];

/// The cleaned path that a text names, from the root module's folder.
pub fn absolute_path(host: &dyn Host, path: &str) -> PathBuf {
    let (working, shown) = (host.working_folder(), host.shown_folder());
    if System::THIS.split_root(path).0.is_empty() {
        return joined(working, path);
    }
    // A file has one name, also where `path.cwd` leads to it through a link.
    let absolute = joined(working, path);
    absolute.strip_prefix(shown).map(|inside| working.iter().chain(inside).collect()).unwrap_or(absolute)
}

fn joined(folder: &Path, path: &str) -> PathBuf {
    let path = System::THIS.slashed(path);
    let (root, rest) = System::THIS.split_root(&path);
    let mut absolute = if root.is_empty() { folder.to_owned() } else { folder.join(root) };
    for segment in path::segments(rest) {
        if segment == ".." { _ = absolute.pop() } else { absolute.push(segment) }
    }
    absolute
}

/// A path as Terraform gives it to a configuration on every system.
pub fn forward_slashes(path: &Path) -> String {
    System::THIS.slashed(&path.to_string_lossy()).into_owned()
}

fn expand_home(call: &Call) -> Outcome<String> {
    let path = call.string(0)?;
    let Some(rest) = path.strip_prefix('~') else { return Ok(path.into()) };
    if !rest.is_empty() && !rest.starts_with(['/', '\\']) {
        return Err(CallError::argument(0, "another user's home folder cannot be expanded"));
    }
    let home = call.host.home_folder().ok_or_else(|| CallError::failed("the home folder is not known"))?;
    Ok(System::THIS.clean(&format!("{}/{rest}", home.display())))
}

fn check_access(call: &Call) -> Outcome<()> {
    if call.allows_files() {
        Ok(())
    } else {
        Err(CallError::failed("a template of `templatestring` cannot read files"))
    }
}

/// The place that the first argument names.
fn locate(call: &Call) -> Outcome<PathBuf> {
    check_access(call)?;
    Ok(absolute_path(call.host, &expand_home(call)?))
}

fn problem(call: &Call, what: &str) -> CallError {
    CallError::argument(0, format!("{} {what}", crate::quote(call.args[0].as_str().unwrap_or_default())))
}

const BYTES_HASHED_PER_STEP: usize = 32;

/// The file that the first argument names.
pub(super) fn read(call: &mut Call) -> Outcome<Arc<Vec<u8>>> {
    let path = locate(call)?;
    let bytes = call.host.read_file(&path).map_err(|error| match error {
        FileError::NotFound => problem(call, "does not exist"),
        FileError::NotAtHand => CallError::Unknown,
        FileError::Other(reason) => problem(call, &format!("cannot be read: {reason}")),
    })?;
    call.spend(bytes.len() / BYTES_HASHED_PER_STEP)?;
    Ok(bytes)
}

pub(super) fn text_of<'a>(call: &Call, bytes: &'a [u8]) -> Outcome<&'a str> {
    Limit::check_string_length(bytes.len())?;
    str::from_utf8(bytes).map_err(|_| problem(call, "is not UTF-8 text; `filebase64` reads any file"))
}

fn exists(call: &mut Call) -> Outcome {
    let path = locate(call)?;
    let nearest =
        path.ancestors().find_map(|place: &Path| Some((place == path, call.host.file_kind(place)?)));
    match nearest {
        Some((true, FileKind::File)) => Ok(true.into()),
        Some((true, FileKind::Folder)) => Err(problem(call, "is a folder, not a file")),
        Some((true, FileKind::Other | FileKind::Uncertain)) => Err(problem(call, "is not a regular file")),
        Some((false, FileKind::File)) => Err(problem(call, "leads through a file, as if that were a folder")),
        _ => Ok(false.into()),
    }
}
