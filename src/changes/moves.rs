//! Finds the instances that were renamed with no `moved` block, and writes those blocks.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tflive_config::address::InstanceKey;
use tflive_config::files::FileSystem;

use super::Move;
use super::comparison::{Comparison, Side};
use super::matching::Match;
use super::meaning::Lens;
use crate::{Edit, Error, ErrorKind, Project, Severity};

impl Comparison<'_> {
    /// Pairs a destroyed and a created instance if they are alike, and no other is like them.
    pub fn suggested_moves(&self) -> Vec<Move> {
        let is_candidate = |found: &&Match| {
            let object = found.latest();
            found.old.zip(found.new).is_none()
                && found.obstacle.is_none()
                && object.summary.symbol.is_managed()
                && !object.is_placeholder()
                && !if found.new.is_some() { self.is_imported(object) } else { self.is_forgotten(found) }
        };
        let (come, gone): (Vec<_>, Vec<_>) =
            self.matches.iter().filter(is_candidate).partition(|it| it.new.is_some());
        if come.is_empty() || gone.is_empty() {
            return Vec::new();
        }
        let mut alike: BTreeMap<u64, [Vec<&Match>; 2]> = BTreeMap::new();
        for (side, candidates) in [(Side::Old, gone), (Side::New, come)] {
            for found in candidates {
                let content = self.content(found.latest(), Lens { side, by_content: true });
                alike.entry(content.hash).or_default()[side as usize].push(found);
            }
        }
        let unique = alike.values().filter_map(|[gone, come]| match (&gone[..], &come[..]) {
            ([gone], [come]) => Some((gone.path(), come.path(), gone.latest().summary)),
            _ => None,
        });
        // With no key on either side, a block would move a whole resource, which must then be gone.
        let mut pairs: Vec<_> = unique
            .filter(|(from, to, block)| {
                *from.key() != InstanceKey::None
                    || *to.key() != InstanceKey::None
                    || self.instances_of(&block.module, &block.symbol).is_empty()
            })
            .collect();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        pairs.into_iter().map(|(from, to, _)| Move { from: from.to_string(), to: to.to_string() }).collect()
    }
}

impl Project {
    /// Adds `moved` blocks to the end of `moved.tf` in the root module, on disk, and evaluates again. If that
    /// file is a link, or is hidden or generated, it takes another name. Gives the file's path.
    ///
    /// # Errors
    /// If the blocks would bring an error, or the file cannot be written. It is then left as it was.
    pub fn write_moves(&mut self, moves: &[Move]) -> Result<PathBuf, Error> {
        self.unless_unit()?;
        let (path, view) = (file_for_moves(self.root()), self.session.view());
        let failure = |error: io::Error| Error::io(format!("cannot write {}: {error}", path.display()));
        let old = if path.exists() { view.files.read(&path).map_err(failure)?.to_vec() } else { Vec::new() };
        let blocks: Vec<_> = moves
            .iter()
            .map(|Move { from, to }| format!("moved {{\n  from = {from}\n  to   = {to}\n}}\n"))
            .collect();
        let gap = match old.last() {
            None => "",
            Some(b'\n') => "\n",
            Some(_) => "\n\n",
        };
        let line_end = if old.contains(&b'\r') { "\r\n" } else { "\n" };
        let added = format!("{gap}{}", blocks.join("\n")).replace('\n', line_end);

        let mut files = view.files.clone();
        Edit::new().write(&path, [&old, added.as_bytes()].concat()).lay_over(self.root(), &mut files)?;
        let trial = self.variant(files, self.session.settings().clone())?.changes_since(&self.snapshot());
        if let Some(error) = trial.appeared().iter().find(|it| it.severity() == Severity::Error) {
            let message =
                format!("the moves were not written, since they would bring an error: {}", error.summary());
            return Err(Error::new(ErrorKind::Failed, message));
        }
        append(&path, added.as_bytes()).map_err(failure)?;
        self.apply(Edit::new().refresh(&path))?;
        Ok(path)
    }
}

fn file_for_moves(root: &Path) -> PathBuf {
    let is_free = |path: &PathBuf| {
        ["tfx", "tofu"].iter().all(|hiding| !path.with_extension(hiding).exists())
            && path.symlink_metadata().ok().is_none_or(|found| found.is_file())
    };
    let mut numbered = (2..).map(|number| root.join(format!("moved-{number}.tf")));
    Some(root.join("moved.tf"))
        .filter(is_free)
        .or_else(|| numbered.find(is_free))
        .expect("the names never run out")
}

/// Takes back what it has written if it cannot write all.
fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let is_new = !path.exists();
    let mut file = OpenOptions::new().append(true).create(true).open(path)?;
    let length = file.metadata()?.len();
    file.write_all(bytes).and_then(|()| file.sync_all()).inspect_err(|_| {
        _ = if is_new { std::fs::remove_file(path) } else { file.set_len(length) };
    })
}
