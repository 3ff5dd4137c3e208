//! How paths differ between operating systems. All of it is text, so a test on one system can try the other.

use std::borrow::Cow;

use super::path;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum System {
    Unix,
    Windows,
}

impl System {
    pub const THIS: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };

    pub fn slashed(self, path: &str) -> Cow<'_, str> {
        if self == Self::Windows { path.replace('\\', "/").into() } else { path.into() }
    }

    /// Splits off `/`, a drive or a network share, with the slash after it. A relative path has no root.
    pub fn split_root(self, path: &str) -> (&str, &str) {
        let length = match (self, self.slashed(path).as_bytes()) {
            (Self::Windows, [drive, b':', b'/', ..]) if drive.is_ascii_alphabetic() => 3,
            (Self::Windows, all @ [b'/', b'/', ..]) => {
                let mut slashes = all.iter().enumerate().filter(|(_, byte)| **byte == b'/');
                slashes.nth(3).map_or(all.len(), |(position, _)| position + 1)
            }
            (_, [b'/', ..]) => 1,
            _ => 0,
        };
        path.split_at(length)
    }

    pub fn clean(self, path: &str) -> String {
        match self.split_root(&self.slashed(path)) {
            ("", relative) => path::clean(relative),
            (root, rest) => format!("{root}{}", &path::clean(&format!("/{rest}"))[1..]),
        }
    }

    pub fn parent(self, path: &str) -> String {
        let path = self.slashed(path);
        let after_slash = path.rfind('/').map_or(0, |slash| slash + 1);
        self.clean(&path[..after_slash.max(self.split_root(&path).0.len())])
    }
}

#[cfg(test)]
mod tests {
    use super::System::{Unix, Windows};

    #[test]
    fn a_drive_or_a_share_is_a_root_on_windows_alone() {
        assert_eq!(Windows.split_root("C:/work/x"), ("C:/", "work/x"));
        assert_eq!(Windows.split_root(r"\\files\team\x"), (r"\\files\team\", "x"));
        assert_eq!(Windows.split_root("work/x"), ("", "work/x"));
        assert_eq!(Unix.split_root("C:/work/x"), ("", "C:/work/x"));
    }

    #[test]
    fn windows_paths_keep_their_root_and_get_forward_slashes() {
        assert_eq!(Windows.clean(r"C:\Users\ann/..\..\..\key"), "C:/key");
        assert_eq!(Windows.clean(r"\\files\team\a\..\b"), "//files/team/b");
        assert_eq!(Windows.parent(r"C:\work"), "C:/");
        assert_eq!(Windows.parent(r"\\files\team"), "//files/team");
        assert_eq!(Unix.clean(r"/a\b/../c\d"), r"/c\d");
    }
}
