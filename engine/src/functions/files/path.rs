//! Slash-separated paths, handled as text: no link is followed and no file is looked at.

/// The parts of a path, without `.`, and with `..` only at the start of a relative one.
pub(super) fn segments(path: &str) -> Vec<&str> {
    let mut kept = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if kept.last().is_some_and(|last| *last != "..") => drop(kept.pop()),
            ".." if path.starts_with('/') => {}
            _ => kept.push(segment),
        }
    }
    kept
}

pub(super) fn clean(path: &str) -> String {
    match (path.starts_with('/'), segments(path).join("/")) {
        (true, rest) => format!("/{rest}"),
        (false, rest) if rest.is_empty() => ".".into(),
        (false, rest) => rest,
    }
}

pub(super) fn base(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit('/').next() {
        _ if path.is_empty() => ".",
        None | Some("") => "/",
        Some(name) => name,
    }
}

/// The way from one clean path to another.
pub(super) fn relative(from: &[&str], to: &[&str]) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let steps = [&vec![".."; from.len() - shared], &to[shared..]].concat();
    if steps.is_empty() { ".".into() } else { steps.join("/") }
}
