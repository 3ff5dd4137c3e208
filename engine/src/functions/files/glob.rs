//! `fileset`. The two dialects read patterns differently, and neither as a glob library does.

use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::{absolute_path, check_access, path};
use crate::functions::regex::{Pattern, Rejection};
use crate::functions::{Call, CallError, Outcome};
use crate::limits::MAX_FOLDER_DEPTH;
use crate::{Dialect, FileKind, Limit, Type, Value};

/// The patterns that braces may stand for, and the parts of one.
const MOST_PARTS: usize = 1024;
/// What looking into a folder costs, in steps of work.
const FOLDER_WORK: usize = 50;

enum Part {
    Name(String),
    Wildcard(Rc<Pattern>),
    /// `**`
    AnyFolders,
}

pub(super) fn file_set(call: &mut Call) -> Outcome {
    check_access(call)?;
    let (folder, dialect) = (call.string(0)?, call.dialect());
    // As in Terraform, the folder is part of the pattern.
    let whole = path::clean(&format!("{}/{}", if folder.is_empty() { "." } else { folder }, call.string(1)?));
    let base = absolute_path(call.host, folder).to_string_lossy().into_owned();
    let mut search = Search { base: &path::segments(&base), found: Vec::new() };
    for pattern in expand_braces(whole, dialect)? {
        let segments = path::segments(&pattern);
        let ups = segments.iter().take_while(|segment| **segment == "..").count();
        let start =
            absolute_path(call.host, &if pattern.starts_with('/') { "/".into() } else { "../".repeat(ups) });
        search.walk(call, &start, None, &parts(&segments[ups..], dialect)?, 0)?;
    }
    Ok(Value::set(Type::String, search.found))
}

fn invalid(reason: &str) -> CallError {
    CallError::argument(1, format!("the pattern is invalid: {reason}"))
}

fn expand_braces(pattern: String, dialect: Dialect) -> Outcome<Vec<String>> {
    let (mut pending, mut done) = (vec![pattern], Vec::new());
    for _ in 0..MOST_PARTS {
        let Some(pattern) = pending.pop() else { return Ok(done) };
        match first_braces(&pattern, dialect)?.as_slice() {
            marks @ [open, .., close] => pending.extend(marks.windows(2).take(MOST_PARTS).map(|pair| {
                [&pattern[..*open], &pattern[pair[0] + 1..pair[1]], &pattern[close + 1..]].concat()
            })),
            _ => done.push(pattern),
        }
        if pending.len() > MOST_PARTS {
            break;
        }
    }
    Err(Limit::Pattern.into())
}

/// The places of the first `{`, its commas and its `}`. Only OpenTofu lets braces nest or span folders.
fn first_braces(pattern: &str, dialect: Dialect) -> Outcome<Vec<usize>> {
    if pattern.len() > 16 * MOST_PARTS {
        return Err(Limit::Pattern.into());
    }
    let (mut marks, mut depth, mut in_class) = (Vec::new(), 0, false);
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, depth) {
            (b'\\', _) => _ = bytes.next(),
            (b'[' | b']', _) => in_class = byte == b'[',
            _ if in_class => {}
            (b'{', 0) | (b',', 1) => {
                marks.push(at);
                depth = 1;
            }
            (b'}', 1) => {
                marks.push(at);
                return Ok(marks);
            }
            (b'/', 1) if dialect == Dialect::Terraform => break,
            (b'{', _) if dialect == Dialect::OpenTofu => depth += 1,
            (b'}', 2..) => depth -= 1,
            _ => {}
        }
    }
    if depth == 0 { Ok(marks) } else { Err(invalid("a `{` is not closed")) }
}

fn parts(segments: &[&str], dialect: Dialect) -> Outcome<Vec<Part>> {
    if segments.len() > MOST_PARTS / 8 {
        return Err(Limit::Pattern.into());
    }
    let mut parts = Vec::new();
    for &segment in segments {
        // In Terraform, a `**` directly after another is a plain wildcard.
        if segment == "**" && !matches!(parts.last(), Some(Part::AnyFolders)) {
            parts.push(Part::AnyFolders);
        } else if !segment.contains(['*', '?', '[', '\\']) {
            parts.push(Part::Name(segment.into()));
        } else if segment != "**" || dialect == Dialect::Terraform {
            let source =
                regular_expression(segment, dialect).ok_or_else(|| invalid("a `[` or `\\` is incomplete"))?;
            parts.push(Part::Wildcard(Pattern::new(&source).map_err(|rejection| match rejection {
                Rejection::Invalid(reason) => invalid(reason),
                Rejection::TooLarge => Limit::Pattern.into(),
            })?));
        }
    }
    Ok(parts)
}

fn regular_expression(segment: &str, dialect: Dialect) -> Option<String> {
    let mut source = String::from("(?s)^");
    let mut chars = segment.chars().peekable();
    let mut in_class = false;
    while let Some(c) = chars.next() {
        match (c, in_class) {
            ('*', false) => source.push_str(".*"),
            ('?', false) => source.push('.'),
            ('[', false) => {
                let negated = chars.next_if(|&c| c == '^' || (c == '!' && dialect == Dialect::OpenTofu));
                source.push_str(if negated.is_some() { "[^" } else { "[" });
                in_class = true;
            }
            ('-' | ']', true) => {
                let at_start = source.ends_with(['[', '^']);
                let loose = at_start || source.ends_with('-') || chars.peek() == Some(&']');
                if if c == ']' { at_start } else { loose && dialect == Dialect::Terraform } {
                    return None;
                }
                source.push(c);
                in_class = c == '-';
            }
            _ => _ = write!(source, "\\x{{{:x}}}", u32::from(if c == '\\' { chars.next()? } else { c })),
        }
    }
    (!in_class).then(|| source + "$")
}

struct Search<'a> {
    /// Results are relative to it.
    base: &'a [&'a str],
    found: Vec<Value>,
}

impl Search<'_> {
    /// `kind` is that of `place`, if a listing told it. `depth` counts the folders that `**` has entered.
    fn walk(
        &mut self,
        call: &mut Call,
        place: &Path,
        kind: Option<FileKind>,
        parts: &[Part],
        depth: usize,
    ) -> Outcome<()> {
        let Some((part, rest)) = parts.split_first() else {
            if kind == Some(FileKind::Uncertain) {
                return Err(CallError::Unknown);
            }
            if kind.or_else(|| call.host.file_kind(place)) == Some(FileKind::File) {
                let relative = path::relative(self.base, &path::segments(&place.to_string_lossy()));
                self.found.push(Value::string(relative));
            }
            return Ok(());
        };
        if kind.is_some_and(|kind| kind != FileKind::Folder) {
            return Ok(());
        }
        match part {
            Part::Name(name) => self.walk(call, &place.join(name), None, rest, depth)?,
            Part::Wildcard(pattern) => {
                for (name, kind) in list(call, place)?.iter() {
                    if pattern.matches(name).advance().is_some() {
                        self.walk(call, &place.join(name), Some(*kind), rest, depth)?;
                    }
                }
            }
            Part::AnyFolders if depth > MAX_FOLDER_DEPTH => return Err(Limit::FolderDepth.into()),
            Part::AnyFolders => {
                for (name, kind) in list(call, place)?.iter() {
                    let parts = if rest.is_empty() && matches!(kind, FileKind::File | FileKind::Uncertain) {
                        rest
                    } else {
                        parts
                    };
                    if parts.is_empty() || *kind == FileKind::Folder {
                        self.walk(call, &place.join(name), Some(*kind), parts, depth + 1)?;
                    }
                }
                if !rest.is_empty() {
                    self.walk(call, place, kind, rest, depth)?;
                }
            }
        }
        Ok(())
    }
}

/// A folder that cannot be read is empty.
fn list(call: &mut Call, folder: &Path) -> Outcome<Arc<[(String, FileKind)]>> {
    let entries = call.host.list_folder(folder).unwrap_or_default();
    call.spend(FOLDER_WORK + 10 * entries.len())?;
    Ok(entries)
}
