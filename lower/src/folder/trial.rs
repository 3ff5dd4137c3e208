//! Evaluates the output in memory before any of it is written.
//!
//! The trial runs in a made-up copy of the whole disk. A relative path stays in that copy and an absolute one
//! leaves it, which tells the files that the output would miss from those that it would still find.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_config::files::{FileKind, FileSystem, Overlay, normalized, relative, rerooted};
use tflive_config::finding::{Finding, Level, Place};
use tflive_config::supplied::Settings;
use tflive_config::{PartName, Symbol};
use tflive_queries::{BlockSummary, View};
use tflive_syntax::Code;

use super::{Inventory, depends_on_folder};
use crate::source::PassText;
use crate::{Refusal, verify};

/// The disk as it is, and under `top` once more, with the output in the place of the root module.
#[derive(Clone)]
struct Trial {
    inventory: Inventory,
    top: PathBuf,
    /// The output in that copy. Its name differs from the root module's, as the real output's may.
    root: PathBuf,
}

/// Gives warnings.
pub fn evaluates_as_plain(
    view: &View,
    settings: &Settings,
    inventory: &Inventory,
    pass_text: &PassText,
) -> Result<Vec<Finding>, Refusal> {
    let top = view.root.join(".tflive-trial");
    let root = rerooted(&top, &view.root).with_added_extension("lowered");
    let trial = Trial { inventory: inventory.clone(), top, root };
    let lowered = verify::evaluate(&trial.root, Overlay::over(Arc::new(trial.clone())), settings)?;
    let origin = |place: Place| {
        let path = trial.original(&place.path).unwrap_or_else(|| place.path.to_path_buf());
        let line = place.text[..place.range.start].matches('\n').count();
        let rewritten =
            inventory.at(&path).and_then(|content| pass_text.origin_of_line(&content.source, line));
        rewritten.or(Some(Place { path: path.into(), ..place }))
    };
    let mut warnings = Vec::new();
    // Backwards, so that a missing file comes before the folders that were looked at on its account.
    for read in lowered.paths_read().into_iter().rev() {
        let original = trial.original(&read);
        let path = original.as_ref().unwrap_or(&read);
        let is_left_behind = inventory.at(path).is_none()
            && !path.starts_with(&view.supplied.data_folder)
            && view.files.kind(path) == Some(FileKind::File);
        let name = relative(&view.root, path);
        if original.is_some() && (is_left_behind || !read.starts_with(&trial.root)) {
            let what =
                format!("This reads `{}` by a relative path, and that is not copied", name.escape_debug());
            return Err(depends_on_folder(&what, lowered.reader_of(&read).and_then(origin)));
        } else if is_left_behind {
            let summary = format!("`{}` is read, but is not copied to the output", name.escape_debug());
            let warning = Finding::error(Code::FileNotCopied, summary).level(Level::Warning);
            warnings.push(warning.detail("Its absolute path finds it on this machine only."));
        }
    }
    verify::is_plain(&lowered, origin)?;
    if !view.paths_read().is_empty() {
        has_same_values(view, &lowered)?;
    }
    Ok(warnings)
}

/// Templates and `fileset` can see the folder in ways that no expression of the configuration shows.
fn has_same_values(source: &View, lowered: &View) -> Result<(), Refusal> {
    let is_planned = |summary: &BlockSummary| match summary.symbol {
        Symbol::Output(_) => summary.module.is_root(),
        _ => matches!(summary.symbol, Symbol::Resource { .. }),
    };
    let lowered = lowered.results.sorted(is_planned);
    let lowered: BTreeMap<_, _> = lowered.iter().map(|it| ((&it.module, &it.symbol), it)).collect();
    for old in source.results.sorted(is_planned) {
        let Some(new) = lowered.get(&(&old.module, &old.symbol)) else { continue };
        let differs = |part: &PartName| {
            old.instances.iter().zip(new.instances.iter()).any(|(a, b)| {
                let values = old.part(a, part).flatten().zip(new.part(b, part).flatten());
                values.is_some_and(|(a, b)| {
                    a.is_wholly_known() && b.is_wholly_known() && a.deeply_unmarked() != b.deeply_unmarked()
                })
            })
        };
        let mut planned =
            old.parts.iter().filter(|part| matches!(part, PartName::Value | PartName::Argument(_)));
        if !old.instances.iter().map(|it| &it.key).eq(new.instances.iter().map(|it| &it.key))
            || planned.any(differs)
        {
            let header = source.config.declaration(old.folder, &old.symbol).map(|it| it.header);
            let place = header.and_then(|header| source.config.place(old.folder, header));
            let what = "This depends on the folder, through a template or `fileset`";
            return Err(depends_on_folder(what, place));
        }
    }
    Ok(())
}

impl Trial {
    /// The path on the real disk for one in the copy.
    fn original(&self, path: &Path) -> Option<PathBuf> {
        match path.strip_prefix(&self.root) {
            Ok(inner) => Some(normalized(&self.inventory.root.join(inner))),
            Err(_) => Some(self.top.ancestors().last()?.join(path.strip_prefix(&self.top).ok()?)),
        }
    }

    /// The file system that answers for a path, and the path to ask it for.
    fn route(&self, path: &Path) -> (&dyn FileSystem, PathBuf) {
        match self.original(path) {
            Some(original) => (&self.inventory, original),
            None => (&self.inventory.disk, path.to_owned()),
        }
    }
}

impl FileSystem for Trial {
    fn kind(&self, path: &Path) -> Option<FileKind> {
        let (files, path) = self.route(path);
        files.kind(&path)
    }

    fn read(&self, path: &Path) -> io::Result<Arc<Vec<u8>>> {
        let (files, path) = self.route(path);
        files.read(&path)
    }

    fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, FileKind>> {
        let (files, folder) = self.route(folder);
        files.list(&folder)
    }
}
