//! Runs `git`, with commands that write nothing and fetch nothing.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// Its standard output, or else an error with what it said.
pub fn run<A: AsRef<OsStr>>(folder: &Path, arguments: &[A]) -> io::Result<Vec<u8>> {
    succeeded(command(folder, arguments).stdin(Stdio::null()).output().map_err(cannot_run)?)
}

/// Those of the paths that git ignores. They start at the top of a working tree, and need not exist.
pub fn ignored(top: &Path, paths: &[&str]) -> io::Result<Vec<String>> {
    let mut command = command(top, &["check-ignore", "--stdin", "-z"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(cannot_run)?;
    let mut input = child.stdin.take().expect("it is piped");
    // The `./` keeps a name that starts with a colon from being read as an instruction.
    let request: String = paths.iter().flat_map(|path| ["./", path, "\0"]).collect();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(request.as_bytes()));
        child.wait_with_output()
    })?;
    let ignores_none = output.status.code() == Some(1);
    let answer = if ignores_none { Vec::new() } else { succeeded(output)? };
    let paths = String::from_utf8_lossy(&answer);
    Ok(paths.split_terminator('\0').map(|path| path.strip_prefix("./").unwrap_or(path).to_owned()).collect())
}

/// The top of the working tree that holds a path, found without running git.
pub fn enclosing_tree(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").is_file() || folder.join(".git/objects").is_dir())
}

fn command<A: AsRef<OsStr>>(folder: &Path, arguments: &[A]) -> Command {
    let mut command = Command::new("git");
    command
        .args(arguments)
        .current_dir(folder)
        .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_LFS_SKIP_SMUDGE", "1")])
        // A hook sets these for its own folder, where they would mislead git in any other.
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE");
    command
}

fn cannot_run(error: io::Error) -> io::Error {
    io::Error::other(format!("cannot run `git`: {error}"))
}

fn succeeded(output: Output) -> io::Result<Vec<u8>> {
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}

/// The one line that a command prints.
pub fn line(folder: &Path, arguments: &[&str]) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&run(folder, arguments)?).trim_end_matches('\n').to_owned())
}

/// The records that a command prints under `-z`.
pub fn records(folder: &Path, arguments: &[&str]) -> io::Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&run(folder, arguments)?).split_terminator('\0').map(str::to_owned).collect())
}

/// The real path of the top of the working tree that holds a folder.
pub fn top(folder: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(line(folder, &["rev-parse", "--show-toplevel"])?)
}

/// The hash of a commit, if the text names one.
pub fn commit(folder: &Path, revision: &str) -> Option<String> {
    let verify = |name: &str| line(folder, &["rev-parse", "--verify", "--end-of-options", name]).ok();
    // In two steps, since a suffix would become part of a search such as `:/fix`.
    let object = verify(revision).filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    verify(&format!("{object}^{{commit}}"))
}
