//! What both ways of lowering need to write safely: checksums, a lock, and changes that happen all or not at all.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

/// How the name of a folder starts that holds new files until all are written, and old ones until all are replaced.
pub const STAGE: &str = ".tflive-staging";

pub fn failure(verb: &str, path: &Path, cause: impl Display) -> io::Error {
    io::Error::other(format!("cannot {verb} {}: {cause}", path.display()))
}

/// Tells whether a file has been edited. Line endings do not count, since git may convert them.
pub fn checksum(contents: &[u8]) -> String {
    let mut hash = Sha256::new();
    for line in contents.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => [text, b"\n"].into_iter().for_each(|part| hash.update(part)),
            None => hash.update(line),
        }
    }
    hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Why a file may be neither replaced nor removed.
#[derive(Clone, Copy)]
pub enum Obstacle {
    State,
    Edited,
    Foreign,
    /// A folder or a link stands where a file must go, or on the way there.
    Blocked,
    /// Git ignores the source of a generated file, but would take the file itself.
    Exposed,
}

/// The error that names every file in the way, if there is any.
pub fn no_obstacles(folder: &Path, obstacles: &[(String, Obstacle)]) -> io::Result<()> {
    let line = |(name, obstacle): &(String, Obstacle)| {
        let cause = match obstacle {
            Obstacle::State => "holds state, which is never replaced",
            Obstacle::Edited => "has been edited. Move the change to its source, or drop it with --force",
            Obstacle::Foreign => "was not written by tflive. Move it away, or replace it with --force",
            Obstacle::Blocked => "has a folder or a link in its way",
            Obstacle::Exposed => "would be seen by git, which ignores its source. Ignore it too",
        };
        format!("\n  {} {cause}.", name.escape_debug())
    };
    if obstacles.is_empty() {
        return Ok(());
    }
    let lines: String = obstacles.iter().map(line).collect();
    Err(failure("write to", folder, format_args!("nothing was changed.{lines}")))
}

/// Waits until no other process holds a folder. The lock ends with the file, and leaves nothing in the folder.
pub fn lock(folder: &Path) -> io::Result<File> {
    let locked = || {
        let file = if cfg!(unix) {
            File::open(folder)?
        } else {
            // Only Unix can lock a folder itself.
            let name = checksum(folder.canonicalize()?.as_os_str().as_encoded_bytes());
            File::create(std::env::temp_dir().join(format!("tflive-{name}.lock")))?
        };
        file.lock().map(|()| file)
    };
    locked().map_err(|error: io::Error| failure("lock", folder, error))
}

/// Changes to files, prepared one by one and then made in that order. A failure takes them all back.
#[derive(Default)]
pub struct Transaction {
    /// By the folder that holds each. A file is staged near its place, so that a rename can put it there.
    stages: BTreeMap<PathBuf, TempDir>,
    steps: Vec<Step>,
    spare_names: usize,
}

enum Step {
    Write {
        staged: PathBuf,
        path: PathBuf,
        spare: PathBuf,
    },
    /// The folders that this empties go too, up to `top`.
    Remove {
        path: PathBuf,
        spare: PathBuf,
        top: PathBuf,
    },
    Folder {
        path: PathBuf,
        permissions: Option<Permissions>,
    },
}

/// What a step did, as far as it has to be taken back.
enum Done {
    Moved { from: PathBuf, to: PathBuf },
    MadeFolder(PathBuf),
    ChangedPermissions(PathBuf, Permissions),
}

impl Transaction {
    /// Writes the file `name` of a folder.
    pub fn write(
        &mut self,
        folder: &Path,
        name: &Path,
        contents: &[u8],
        permissions: Option<Permissions>,
    ) -> io::Result<()> {
        let (staged, spare) = (self.spare_path(folder)?, self.spare_path(folder)?);
        let mut file = File::create(&staged)?;
        file.write_all(contents)?;
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        self.steps.push(Step::Write { staged, path: folder.join(name), spare });
        Ok(())
    }

    pub fn remove(&mut self, folder: &Path, name: &Path) -> io::Result<()> {
        let spare = self.spare_path(folder)?;
        self.steps.push(Step::Remove { path: folder.join(name), spare, top: folder.to_owned() });
        Ok(())
    }

    /// Makes a folder unless it exists, and sets its permissions.
    pub fn folder(&mut self, path: PathBuf, permissions: Option<Permissions>) {
        self.steps.push(Step::Folder { path, permissions });
    }

    pub fn commit(self) -> io::Result<()> {
        let mut done = Vec::new();
        let outcome = self.steps.iter().try_for_each(|step| step.take(&mut done));
        if outcome.is_err() {
            // Whatever cannot be taken back must not keep the rest from it.
            done.into_iter().rev().for_each(|step| _ = step.undo());
        }
        outcome
    }

    fn spare_path(&mut self, folder: &Path) -> io::Result<PathBuf> {
        if !self.stages.contains_key(folder) {
            let stage = private_folder(folder)?;
            // If the process dies, what it leaves here stays out of git.
            fs::write(stage.path().join(".gitignore"), "*\n")?;
            self.stages.insert(folder.to_owned(), stage);
        }
        self.spare_names += 1;
        Ok(self.stages[folder].path().join(self.spare_names.to_string()))
    }
}

/// A temporary folder that only its owner can enter, since the files in it may be secret.
pub fn private_folder(parent: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(STAGE).tempdir_in(parent)
}

impl Step {
    fn take(&self, done: &mut Vec<Done>) -> io::Result<()> {
        match self {
            // One rename replaces the file, so that neither Terraform nor a crash finds it missing.
            Self::Write { staged, path, spare } => {
                if path.is_file() {
                    fs::copy(path, spare)?;
                    done.push(Done::Moved { from: path.clone(), to: spare.clone() });
                }
                fs::rename(staged, path)?;
                done.push(Done::Moved { from: staged.clone(), to: path.clone() });
            }
            Self::Remove { path, spare, top } => {
                fs::rename(path, spare)?;
                done.push(Done::Moved { from: path.clone(), to: spare.clone() });
                path.ancestors().skip(1).take_while(|it| it != top).for_each(|it| _ = fs::remove_dir(it));
            }
            Self::Folder { path, permissions } => {
                if !path.is_dir() {
                    fs::create_dir(path)?;
                    done.push(Done::MadeFolder(path.clone()));
                }
                let old = fs::metadata(path)?.permissions();
                if let Some(new) = permissions.clone().filter(|new| *new != old) {
                    fs::set_permissions(path, new)?;
                    done.push(Done::ChangedPermissions(path.clone(), old));
                }
            }
        }
        Ok(())
    }
}

impl Done {
    fn undo(self) -> io::Result<()> {
        match self {
            Self::Moved { from, to } => {
                from.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::rename(to, from)
            }
            Self::MadeFolder(path) => fs::remove_dir(path),
            Self::ChangedPermissions(path, old) => fs::set_permissions(path, old),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_takes_every_step_back() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path();
        fs::create_dir(top.join("inner")).unwrap();
        fs::write(top.join("inner/gone"), "gone").unwrap();
        fs::write(top.join("kept"), "old").unwrap();

        let mut transaction = Transaction::default();
        transaction.remove(top, "inner/gone".as_ref()).unwrap();
        transaction.write(top, "kept".as_ref(), b"new", None).unwrap();
        transaction.folder(top.join("made"), None);
        transaction.write(top, "made/new".as_ref(), b"new", None).unwrap();
        transaction.write(top, "missing/new".as_ref(), b"new", None).unwrap();
        assert!(transaction.commit().is_err());

        let mut names: Vec<_> = fs::read_dir(top).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, ["inner", "kept"]);
        assert_eq!(fs::read_to_string(top.join("kept")).unwrap(), "old");
        assert_eq!(fs::read_to_string(top.join("inner/gone")).unwrap(), "gone");
    }
}
