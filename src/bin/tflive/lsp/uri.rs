//! `file:` URIs.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

pub const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `None` for anything but a file that this machine can open.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    let path = PathBuf::from(decode(uri, cfg!(windows))?);
    path.is_absolute().then(|| path.components().collect())
}

pub fn from_path(path: &Path) -> String {
    encode(&path.to_string_lossy(), cfg!(windows))
}

fn decode(uri: &str, is_windows: bool) -> Option<String> {
    let rest = percent_decode_str(uri.strip_prefix("file:")?).decode_utf8().ok()?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(after) => after.split_at(after.find('/')?),
        None => ("", &*rest),
    };
    match (host, is_windows) {
        ("" | "localhost", false) => Some(path.to_owned()),
        // The drive follows the first slash.
        ("" | "localhost", true) => path.strip_prefix('/').map(str::to_owned),
        (_, true) => Some(format!("//{host}{path}")),
        (_, false) => None,
    }
}

fn encode(path: &str, is_windows: bool) -> String {
    let path = if is_windows { path.replace('\\', "/") } else { path.to_owned() };
    let start = if is_windows && path.starts_with("//") { "file://" } else { "file:///" };
    format!("{start}{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_URI))
}

#[cfg(test)]
mod tests {
    use super::{decode, encode};

    #[test]
    fn windows_has_drives_and_network_shares() {
        for (path, uri) in [
            (r"C:\a b\main.tf", "file:///C%3A/a%20b/main.tf"),
            (r"\\files\team\x.tf", "file://files/team/x.tf"),
        ] {
            assert_eq!(encode(path, true), uri);
            assert_eq!(decode(uri, true), Some(path.replace('\\', "/")));
        }
        assert_eq!(decode("file://files/team/x.tf", false), None);
    }
}
