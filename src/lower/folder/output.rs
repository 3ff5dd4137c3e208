//! The output folder. A manifest lists the files that lowering wrote there, and no other is ever touched.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind::NotFound};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Content, Inventory};
use crate::{Error, ErrorKind};

pub const MANIFEST: &str = ".tflive-lowered.json";
const VERSION: u64 = 1;

/// Holds new files until all are written, and old ones until all are replaced.
pub const STAGE: &str = ".tflive-staging";

/// A stored format: fields may be added, and `version` changes only if older programs must not read it.
#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u64,
    #[serde(default)]
    files: BTreeSet<String>,
}

/// An output folder that is safe to write, and how it differs from what it should be.
pub struct Output<'a> {
    folder: &'a Path,
    inventory: &'a Inventory,
    /// Absent in a folder that is new or empty.
    listed: Option<BTreeSet<String>>,
    to_write: Vec<(&'a String, &'a Content)>,
    to_remove: Vec<String>,
}

fn failure(verb: &str, path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()))
}

impl<'a> Output<'a> {
    pub fn survey(folder: &'a Path, inventory: &'a Inventory) -> Result<Self, Error> {
        // An empty folder inside a module holds nothing to lose, and is passed by once it has a manifest.
        if let Ok(real) = folder.canonicalize()
            && fs::read_dir(folder)
                .is_ok_and(|mut entries| entries.any(|it| it.is_ok_and(|it| it.file_name() != STAGE)))
            && let Some(input) =
                inventory.sources().find(|it| it.canonicalize().is_ok_and(|it| it.starts_with(&real)))
        {
            return Err(failure(
                "lower into",
                folder,
                format_args!("the input {} would be overwritten", input.display()),
            ));
        }
        let listed = read_manifest(folder)?;
        let is_listed = |name: &String| listed.as_ref().is_some_and(|listed| listed.contains(name));
        let mut to_remove: Vec<_> =
            listed.iter().flatten().filter(|name| !inventory.files.contains_key(*name)).cloned().collect();
        to_remove.retain(|name| {
            is_own_place(folder, name) && folder.join(name).symlink_metadata().is_ok_and(|it| !it.is_dir())
        });
        let mut to_write = Vec::new();
        for (name, content) in &inventory.files {
            let path = folder.join(name);
            let wanted =
                inventory.contents(content).map_err(|error| failure("read", &content.source, error))?;
            let in_the_way = match path.symlink_metadata() {
                _ if !is_own_place(folder, name) => true,
                Err(_) => false,
                Ok(found) if found.is_dir() => !holds_only(folder, name, &to_remove),
                Ok(found) => {
                    let permissions = fs::metadata(&content.source).map(|source| source.permissions());
                    let is_same = fs::read(&path).is_ok_and(|old| *old == *wanted);
                    if is_same && permissions.ok().is_none_or(|wanted| wanted == found.permissions()) {
                        continue;
                    }
                    !is_same && !is_listed(name)
                }
            };
            if in_the_way {
                return Err(failure("write", &path, "something that tflive did not write is in the way"));
            }
            to_write.push((name, content));
        }
        Ok(Self { folder, inventory, listed, to_write, to_remove })
    }

    /// The files that are missing, differ or are left over, sorted.
    pub fn differences(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.to_write.iter().map(|(name, _)| *name).chain(&self.to_remove).cloned().collect();
        names.sort();
        names
    }

    pub fn write(&self) -> Result<(), Error> {
        let wanted: BTreeSet<_> = self.inventory.files.keys().cloned().collect();
        if self.to_write.is_empty() && self.listed.as_ref() == Some(&wanted) {
            return Ok(());
        }
        let mut journal = Journal { folder: self.folder, made: Vec::new(), moved: Vec::new() };
        let outcome = self.replace_files(&wanted, &mut journal);
        if outcome.is_err() {
            journal.undo();
        }
        // What cannot be tidied now is harmless, and is tried again the next time.
        _ = fs::remove_dir_all(self.folder.join(STAGE));
        if outcome.is_err() {
            journal.made.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
        }
        outcome.map_err(|error| failure("write", self.folder, error))
    }

    fn replace_files(&self, wanted: &BTreeSet<String>, journal: &mut Journal) -> io::Result<()> {
        let stage = self.folder.join(STAGE);
        _ = fs::remove_dir_all(&stage);
        journal.make_folder(&stage)?;
        let staged = |number: usize| stage.join(format!("new-{number}"));
        for (number, (_, content)) in self.to_write.iter().enumerate() {
            let file = fs::File::create(staged(number))?;
            // Before the contents, which may be secret.
            if let Ok(source) = fs::metadata(&content.source) {
                file.set_permissions(source.permissions())?;
            }
            io::Write::write_all(&mut &file, &self.inventory.contents(content)?)?;
        }
        // Should the process die half-way, this manifest claims the files of both versions.
        let both = wanted.iter().chain(self.listed.iter().flatten()).cloned().collect();
        journal.put_manifest(both)?;
        for name in &self.to_remove {
            journal.set_aside(name)?;
            for emptied in Path::new(name).ancestors().skip(1).filter(|it| !it.as_os_str().is_empty()) {
                _ = fs::remove_dir(self.folder.join(emptied));
            }
        }
        for (number, (name, _)) in self.to_write.iter().enumerate() {
            journal.put(staged(number), name)?;
        }
        journal.put_manifest(wanted.clone())
    }
}

fn read_manifest(folder: &Path) -> Result<Option<BTreeSet<String>>, Error> {
    let path = folder.join(MANIFEST);
    let text = match fs::read(&path) {
        Ok(text) => text,
        Err(error) if error.kind() == NotFound => {
            let is_foreign =
                |entry: io::Result<fs::DirEntry>| entry.is_ok_and(|entry| entry.file_name() != STAGE);
            return match fs::read_dir(folder).is_ok_and(|mut entries| entries.any(is_foreign)) {
                true => Err(failure("lower into", folder, "it is not empty, and tflive did not write it")),
                false => Ok(None),
            };
        }
        Err(error) => return Err(failure("lower into", folder, error)),
    };
    let manifest: Manifest = serde_json::from_slice(&text).map_err(|error| failure("read", &path, error))?;
    if manifest.version != VERSION {
        return Err(failure("read", &path, "a newer tflive wrote it"));
    }
    let is_inside = |name: &String| {
        !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    if !manifest.files.iter().all(is_inside) {
        return Err(failure("read", &path, "it lists a file outside the folder"));
    }
    Ok(Some(manifest.files))
}

/// Whether no link on the way to a file leads out of the output.
fn is_own_place(folder: &Path, name: &str) -> bool {
    Path::new(name)
        .ancestors()
        .skip(1)
        .all(|parent| parent.as_os_str().is_empty() || !folder.join(parent).is_symlink())
}

/// Whether a folder will be gone once these files are.
fn holds_only(folder: &Path, name: &str, files: &[String]) -> bool {
    let is_going = |entry: io::Result<fs::DirEntry>| {
        entry.is_ok_and(|entry| {
            let inner = format!("{name}/{}", entry.file_name().to_string_lossy());
            files.contains(&inner) || !entry.path().is_symlink() && holds_only(folder, &inner, files)
        })
    };
    fs::read_dir(folder.join(name))
        .map(Iterator::peekable)
        .is_ok_and(|mut entries| entries.peek().is_some() && entries.all(is_going))
}

/// The steps taken so far, so that a failure can take them back.
struct Journal<'a> {
    folder: &'a Path,
    made: Vec<PathBuf>,
    moved: Vec<(PathBuf, PathBuf)>,
}

impl Journal<'_> {
    fn make_folder(&mut self, path: &Path) -> io::Result<()> {
        let missing: Vec<_> =
            path.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.exists()).collect();
        self.made.extend(missing.into_iter().rev().map(Path::to_owned));
        fs::create_dir_all(path)
    }

    fn rename(&mut self, from: PathBuf, to: PathBuf) -> io::Result<()> {
        fs::rename(&from, &to)?;
        self.moved.push((from, to));
        Ok(())
    }

    fn spare_path(&self) -> PathBuf {
        self.folder.join(STAGE).join(format!("old-{}", self.moved.len()))
    }

    fn set_aside(&mut self, name: &str) -> io::Result<()> {
        self.rename(self.folder.join(name), self.spare_path())
    }

    /// Replaces a file in one step, so that neither Terraform nor a crash finds it missing.
    fn put(&mut self, staged: PathBuf, name: &str) -> io::Result<()> {
        let path = self.folder.join(name);
        self.make_folder(path.parent().unwrap_or(self.folder))?;
        if path.is_file() {
            let spare = self.spare_path();
            fs::copy(&path, &spare)?;
            self.moved.push((path.clone(), spare));
        }
        self.rename(staged, path)
    }

    fn put_manifest(&mut self, files: BTreeSet<String>) -> io::Result<()> {
        let staged = self.folder.join(STAGE).join("manifest");
        fs::write(&staged, serde_json::to_string_pretty(&Manifest { version: VERSION, files })? + "\n")?;
        self.put(staged, MANIFEST)
    }

    fn undo(&mut self) {
        for (from, to) in self.moved.drain(..).rev() {
            _ = fs::remove_dir(&from);
            _ = fs::create_dir_all(from.parent().unwrap_or(self.folder));
            _ = fs::rename(to, from);
        }
    }
}
