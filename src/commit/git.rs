//! Runs `git`, with commands that write nothing and fetch nothing.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Its standard output, or else an error with what it said.
pub(super) fn run<A: AsRef<OsStr>>(folder: &Path, arguments: &[A]) -> io::Result<Vec<u8>> {
    let output = Command::new("git")
        .args(arguments)
        .current_dir(folder)
        .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_LFS_SKIP_SMUDGE", "1")])
        // A hook sets these for its own folder, where they would mislead git in any other.
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| io::Error::other(format!("cannot run `git`: {error}")))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}

/// The one line that a command prints.
pub(super) fn line(folder: &Path, arguments: &[&str]) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&run(folder, arguments)?).trim_end_matches('\n').to_owned())
}

/// The records that a command prints under `-z`.
pub(super) fn records(folder: &Path, arguments: &[&str]) -> io::Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&run(folder, arguments)?).split_terminator('\0').map(str::to_owned).collect())
}

/// The real path of the top of the working tree that holds a folder.
pub(super) fn top(folder: &Path) -> io::Result<PathBuf> {
    Path::new(&line(folder, &["rev-parse", "--show-toplevel"])?).canonicalize()
}

/// The hash of a commit, if the text names one.
pub(super) fn commit(folder: &Path, revision: &str) -> Option<String> {
    let verify = |name: &str| line(folder, &["rev-parse", "--verify", "--end-of-options", name]).ok();
    // In two steps, since a suffix would become part of a search such as `:/fix`.
    let object = verify(revision).filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    verify(&format!("{object}^{{commit}}"))
}
