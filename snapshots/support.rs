//! Configurations to test on: in memory for the library, and in a temporary folder for the command.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use tflive::{EntryKind, Filter, Options, Project, Severity, Snapshot};

/// Splits a text into files at lines of the form `# file: NAME`. What comes first is `main.tf`.
pub fn files(fixture: &str) -> Vec<(String, String)> {
    let mut files = vec![("main.tf".to_owned(), String::new())];
    for line in fixture.strip_prefix('\n').unwrap_or(fixture).split_inclusive('\n') {
        match line.strip_prefix("# file: ") {
            Some(name) => files.push((name.trim().to_owned(), String::new())),
            None => files.last_mut().unwrap().1.push_str(line),
        }
    }
    files
}

pub fn locals(lines: impl IntoIterator<Item = String>) -> String {
    format!("locals {{\n{}}}\n", lines.into_iter().map(|line| format!("  {line}\n")).collect::<String>())
}

/// Locals that add `step` to the next, so that the first to be asked for needs all the others.
pub fn chain(length: usize, step: &str, last: &str) -> String {
    let links = (0..length).map(|n| format!("a{n} = local.a{}{step}", n + 1));
    locals(links.chain([format!("a{length} = {last}")]))
}

pub fn project(fixture: &str, options: Options) -> Project {
    Project::in_memory(files(fixture), options).unwrap()
}

/// The snapshot of a configuration that must have no error.
#[track_caller]
pub fn valid(fixture: &str, options: Options) -> Snapshot {
    let snapshot = project(fixture, options).snapshot();
    assert_eq!(errors(&snapshot), [""; 0]);
    snapshot
}

/// The code and line of each error.
pub fn errors(snapshot: &Snapshot) -> Vec<String> {
    let errors = snapshot.diagnostics().into_iter().filter(|it| it.severity() == Severity::Error);
    errors.map(|it| format!("{} {}", it.code(), it.location().unwrap().start().line)).collect()
}

/// Holds each expression to its value as JSON, or to `(unknown)` or `(sensitive value)`.
#[track_caller]
pub fn assert_values(snapshot: &Snapshot, expected: &[(&str, &str)]) {
    for (expression, value) in expected {
        let found = snapshot.evaluate("", &format!("jsonencode({expression})")).unwrap();
        let other =
            if found.is_known() || found.is_sensitive() { found.to_string() } else { "(unknown)".to_owned() };
        assert_eq!(found.as_str().map_or(other, str::to_owned), *value, "{expression}");
    }
}

/// Every value and diagnostic, a line each.
pub fn listing(snapshot: &Snapshot) -> String {
    let mut text = String::new();
    let mut line = |address: String, value: Option<tflive::Value>| {
        let shown = value.map_or("(failed)".to_owned(), |value| value.abridged(100_000));
        writeln!(text, "{address} = {shown}").unwrap();
    };
    for entry in snapshot.entries(&Filter::all()) {
        match entry.kind() {
            EntryKind::Variable | EntryKind::Local | EntryKind::Output => {
                line(entry.address(), entry.value())
            }
            _ => (entry.members().into_iter())
                .filter(|(_, value)| !value.as_ref().is_some_and(tflive::Value::is_null))
                .for_each(|(name, value)| line(format!("{}.{name}", entry.address()), value)),
        }
    }
    for diagnostic in snapshot.diagnostics() {
        let place = diagnostic.location().map(|location| format!("{location}: ")).unwrap_or_default();
        writeln!(text, "{place}{:?}[{}]: {}", diagnostic.severity(), diagnostic.code(), diagnostic.summary())
            .unwrap();
        diagnostic.detail().lines().for_each(|line| writeln!(text, "  {line}").unwrap());
    }
    text
}

/// A configuration on disk.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new(fixture: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files(fixture).iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// With no `main.tf`, unless the fixture names one.
    pub fn named(fixture: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files(fixture).iter().skip(1).for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} has no {old}");
        self.write(name, self.read(name).replace(old, new));
    }

    /// Runs git once for each line of arguments.
    pub fn git(&self, commands: &[&str]) {
        for arguments in commands {
            let mut command = Command::new("git");
            command
                .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
                .args(arguments.split(' '));
            command
                .current_dir(self.path())
                .env_clear()
                .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
            let output = command.output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    }

    /// Makes the folder a repository, and commits all of it.
    pub fn commit(&self) {
        self.git(&["init", "add .", "commit -m base"]);
    }

    /// The real binary, to run in this folder.
    pub fn command(&self, arguments: &[&str]) -> Command {
        tflive_in(self.path(), arguments)
    }

    /// What a user would see: standard output, standard error and the exit status.
    pub fn run(&self, arguments: &[&str]) -> String {
        transcript(&mut self.command(arguments)).replace(self.path().to_str().unwrap(), "[folder]")
    }
}

pub fn tflive_in(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tflive"));
    command
        .args(arguments)
        .current_dir(folder)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

pub fn transcript(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let (out, errors) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    let errors = if errors.is_empty() { errors } else { format!("--- standard error\n{errors}") };
    format!("{out}{errors}--- exit status {}", output.status.code().expect("it was not killed"))
}

/// A path from the root of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
