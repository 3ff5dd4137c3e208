//! The output folder. Only a file that lowering wrote there, and that is unchanged since, is ever touched.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io;
use std::path::Path;
use std::sync::Arc;

use tflive_config::files::{Disk, FileSystem};

use super::Inventory;
use super::gitignore::{GITIGNORE, Gitignore, covers, private_names};
use super::manifest::{self, Checksums, LOCAL_MANIFEST, MANIFEST};
use crate::disk::{Obstacle, STAGE, Transaction, checksum, failure, lock, no_obstacles};

/// Terraform updates this file where it runs.
const LOCK_FILE: &str = ".terraform.lock.hcl";

/// A locked output folder, and how it differs from what it should be.
pub struct Output<'a> {
    folder: &'a Path,
    inventory: &'a Inventory,
    force: bool,
    /// What the manifest says now, and what it should say.
    listed: Checksums,
    wanted: Checksums,
    to_write: Vec<&'a str>,
    to_remove: Vec<String>,
    obstacles: Vec<(String, Obstacle)>,
    _lock: Option<File>,
}

impl<'a> Output<'a> {
    /// The files that are missing, differ or are left over, sorted.
    pub fn differences(folder: &'a Path, inventory: &'a Inventory) -> io::Result<Vec<String>> {
        Ok(Self::survey(folder, inventory, false)?.names())
    }

    /// Gives the differences that it has mended. `force` drops edits and foreign files, but never state.
    pub fn write(folder: &'a Path, inventory: &'a Inventory, force: bool) -> io::Result<Vec<String>> {
        fs::create_dir_all(folder).map_err(|error| failure("lower into", folder, error))?;
        let output = Self::survey(folder, inventory, force)?;
        no_obstacles(folder, &output.obstacles)?;
        let private = private_names(inventory)?;
        output.update(private).map_err(|error| failure("write to", folder, error))?;
        Ok(output.names())
    }

    fn survey(folder: &'a Path, inventory: &'a Inventory, force: bool) -> io::Result<Self> {
        holds_no_input(folder, inventory)?;
        let lock = folder.is_dir().then(|| lock(folder)).transpose()?;
        let mut output = Self {
            folder,
            inventory,
            force,
            listed: manifest::read(folder)?,
            wanted: Checksums::new(),
            to_write: Vec::new(),
            to_remove: Vec::new(),
            obstacles: Vec::new(),
            _lock: lock,
        };
        for name in
            Vec::from_iter(output.listed.keys().filter(|it| !inventory.files.contains_key(*it)).cloned())
        {
            output.survey_leftover(name);
        }
        inventory.files.keys().try_for_each(|name| output.survey_wanted(name))?;
        Ok(output)
    }

    fn survey_leftover(&mut self, name: String) {
        let Some(found) = self.found(&name).filter(|_| is_own_place(self.folder, &name)) else { return };
        match self.obstacle(&name, &found) {
            // An older list may name state. It stays, and is no longer listed.
            Some(Obstacle::State) => return,
            obstacle => self.obstacles.extend(obstacle.map(|obstacle| (name.clone(), obstacle))),
        }
        self.to_remove.push(name);
    }

    fn survey_wanted(&mut self, name: &'a str) -> io::Result<()> {
        let (path, contents) = (self.folder.join(name), self.contents(name)?);
        let sum = checksum(&contents);
        let is_source_unchanged = self.listed.get(name) == Some(&sum);
        self.wanted.insert(name.to_owned(), sum);
        let obstacle = match self.found(name) {
            _ if !is_own_place(self.folder, name) => Some(Obstacle::Blocked),
            None if path.is_dir() => {
                (!holds_only(self.folder, name, &self.to_remove)).then_some(Obstacle::Blocked)
            }
            None => (name != GITIGNORE && path.exists()).then_some(Obstacle::Blocked),
            Some(found) if found == contents => {
                let permissions = fs::metadata(&path)?.permissions();
                if self.permissions(name).is_none_or(|wanted| wanted == permissions) {
                    return Ok(());
                }
                None
            }
            Some(_) if name == LOCK_FILE && is_source_unchanged && !self.force => return Ok(()),
            Some(found) => self.obstacle(name, &found),
        };
        self.obstacles.extend(obstacle.map(|obstacle| (name.to_owned(), obstacle)));
        self.to_write.push(name);
        Ok(())
    }

    fn obstacle(&self, name: &str, found: &[u8]) -> Option<Obstacle> {
        let is_unchanged = |sum: &String| {
            *sum == checksum(found)
                || fs::read(self.folder.join(name)).is_ok_and(|whole| *sum == checksum(&whole))
        };
        match self.listed.get(name) {
            _ if self.inventory.state.holds(name, found) => Some(Obstacle::State),
            _ if self.force => None,
            Some(sum) => (!is_unchanged(sum)).then_some(Obstacle::Edited),
            None => Some(Obstacle::Foreign),
        }
    }

    /// What the output holds under a name now.
    fn found(&self, name: &str) -> Option<Arc<Vec<u8>>> {
        let contents = without_section(name, Disk.read(&self.folder.join(name)).ok()?);
        Some(contents)
            .filter(|contents| name != GITIGNORE || !contents.is_empty() || self.listed.contains_key(name))
    }

    /// What it should hold.
    fn contents(&self, name: &str) -> io::Result<Arc<Vec<u8>>> {
        let content = &self.inventory.files[name];
        let contents =
            self.inventory.contents(content).map_err(|error| failure("read", &content.source, error))?;
        Ok(without_section(name, contents))
    }

    fn permissions(&self, name: &str) -> Option<Permissions> {
        Some(fs::metadata(&self.inventory.files.get(name)?.source).ok()?.permissions())
    }

    fn names(&self) -> Vec<String> {
        let names = self.to_write.iter().map(|name| (*name).to_owned()).chain(self.to_remove.iter().cloned());
        Vec::from_iter(BTreeSet::from_iter(names))
    }

    fn update(&self, private: BTreeSet<String>) -> io::Result<()> {
        let entries = fs::read_dir(self.folder)?.flatten();
        for left_by_a_crash in entries.filter(|it| it.file_name().to_string_lossy().starts_with(STAGE)) {
            fs::remove_dir_all(left_by_a_crash.path())?;
        }
        let (mut transaction, mut written) = (Transaction::default(), self.wanted.clone());
        self.write_gitignore(&mut transaction, &private)?;
        if !self.to_write.is_empty() {
            // Should the process die half-way, this list claims the files of both versions.
            let both = self.wanted.clone().into_iter().chain(self.listed.clone()).collect();
            self.write_manifest(&mut transaction, &both, &private, true)?;
        }
        for name in self.to_remove.iter().filter(|name| *name != GITIGNORE) {
            transaction.remove(self.folder, name.as_ref())?;
        }
        for (name, source) in self.inventory.output_folders() {
            let path = self.folder.join(&name);
            let permissions = folder_permissions(&source, name.is_empty().then_some(&*path));
            transaction.folder(path, permissions);
        }
        for name in self.to_write.iter().filter(|name| **name != GITIGNORE) {
            let contents = self.contents(name)?;
            written.insert((*name).to_owned(), checksum(&contents));
            transaction.write(self.folder, name.as_ref(), &contents, self.permissions(name))?;
        }
        self.write_manifest(&mut transaction, &written, &private, !self.to_write.is_empty())?;
        transaction.commit()
    }

    /// Unless `always`, a list that the folder has already is not written again.
    fn write_manifest(
        &self,
        transaction: &mut Transaction,
        files: &Checksums,
        private: &BTreeSet<String>,
        always: bool,
    ) -> io::Result<()> {
        let (local, shared): (Checksums, Checksums) =
            files.clone().into_iter().partition(|(name, _)| covers(private, name));
        for (name, files) in [(MANIFEST, shared), (LOCAL_MANIFEST, local)] {
            let (text, old) = (manifest::text(&files)?, fs::read_to_string(self.folder.join(name)).ok());
            let is_needed = name == MANIFEST || !files.is_empty() || old.is_some();
            if is_needed && (always || old.as_ref() != Some(&text)) {
                transaction.write(self.folder, name.as_ref(), text.as_bytes(), None)?;
            }
        }
        Ok(())
    }

    fn write_gitignore(&self, transaction: &mut Transaction, private: &BTreeSet<String>) -> io::Result<()> {
        let old = Disk.read(&self.folder.join(GITIGNORE)).unwrap_or_default();
        let mut new = Gitignore::parse(&old);
        let is_removed = self.to_remove.iter().any(|name| name == GITIGNORE);
        let is_written = self.to_write.contains(&GITIGNORE);
        if is_written || is_removed {
            new.own = if is_removed { Vec::new() } else { self.contents(GITIGNORE)?.to_vec() };
        }
        for name in private {
            new.add(name, "");
            if self.inventory.state.names.contains(&format!("{name}.backup")) {
                new.add(name, ".*backup");
            }
        }
        if self.wanted.keys().chain(self.listed.keys()).any(|name| covers(private, name)) {
            new.add(LOCAL_MANIFEST, "");
        }
        if is_removed && new.patterns.is_empty() {
            transaction.remove(self.folder, GITIGNORE.as_ref())
        } else if is_written || new != Gitignore::parse(&old) {
            transaction.write(self.folder, GITIGNORE.as_ref(), &new.text(), self.permissions(GITIGNORE))
        } else {
            Ok(())
        }
    }
}

fn without_section(name: &str, contents: Arc<Vec<u8>>) -> Arc<Vec<u8>> {
    if name == GITIGNORE { Gitignore::parse(&contents).own.into() } else { contents }
}

/// An empty folder inside a module holds nothing to lose, and is passed by once it has a manifest.
fn holds_no_input(folder: &Path, inventory: &Inventory) -> io::Result<()> {
    let Ok(real) = folder.canonicalize() else { return Ok(()) };
    let is_inside = |source: &&Path| source.canonicalize().is_ok_and(|source| source.starts_with(&real));
    let is_lowered = folder.join(MANIFEST).exists() || manifest::is_empty(folder);
    let is_input = |source: &&Path| !is_lowered || source.is_file() || **source == *inventory.root;
    let Some(input) = inventory.sources().filter(is_inside).find(is_input) else { return Ok(()) };
    Err(failure("lower into", folder, format_args!("the input {} would be overwritten", input.display())))
}

/// Those of the source, but for two things: the owner can always write, and the output's `top` is never opened
/// wider than the user made it.
#[cfg(unix)]
fn folder_permissions(source: &Path, top: Option<&Path>) -> Option<Permissions> {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &Path| fs::metadata(path).ok().map(|metadata| metadata.permissions().mode());
    let limit = top.and_then(mode).unwrap_or(u32::MAX);
    Some(Permissions::from_mode(mode(source)? & limit | 0o700))
}

#[cfg(not(unix))]
fn folder_permissions(_: &Path, _: Option<&Path>) -> Option<Permissions> {
    None
}

/// Whether no link on the way to a file leads out of the output.
fn is_own_place(folder: &Path, name: &str) -> bool {
    let mut parents = Path::new(name).ancestors().skip(1);
    parents.all(|parent| parent.as_os_str().is_empty() || !folder.join(parent).is_symlink())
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
