//! What an editor shows of a file: values, names and completions. Positions are byte offsets into the
//! file's text in the snapshot, and no protocol is implied.
//!
//! Whatever is secret, or is written for a secret variable, output or argument, is marked as sensitive
//! in every answer.
//!
//! ```
//! use tflive::{Options, Project};
//!
//! let text = "locals {\n  size = 2\n  total = local.size * 3\n}\n";
//! let project = Project::in_memory([("main.tf", text)], Options::new())?;
//! let document = project.snapshot().document("main.tf")?.expect("it is part of the project");
//!
//! let hover = document.hover(text.find('*').unwrap())?.expect("it is in an expression");
//! assert_eq!(&text[hover.range], "local.size * 3");
//! assert_eq!(hover.rows[0].values[0].as_i64(), Some(6));
//! # Ok::<(), tflive::Error>(())
//! ```

mod assignments;
mod bodies;
mod completion;
mod fixes;
mod hints;
mod hover;
mod input;
mod instances;
mod names;
mod navigation;
mod page;
mod proof;
mod refactorings;
mod rename;
mod replacement;
mod search;
mod signature;
mod subject;
mod symbols;
mod test_names;
mod typed;
mod typing;
mod units;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tflive_config::files::normalized;
pub use tflive_config::is_configuration;

pub use self::completion::{Completion, CompletionKind};
pub use self::hints::Hint;
pub use self::hover::{Hover, Row};
pub use self::input::{Input, is_input};
pub use self::instances::Lens;
pub use self::navigation::Occurrence;
use self::page::Page;
pub use self::replacement::{CodeAction, CodeActionKind, Replacement};
pub use self::search::WorkspaceSnapshot;
pub use self::signature::Signature;
pub use self::symbols::{Symbol, SymbolKind};
use crate::project::repository::Footprint;
use crate::{Diagnostic, Error, Snapshot, Target, Workspace};

/// The one name that a file on disk has, however it is reached. It need not exist.
pub fn real_path(path: &Path) -> PathBuf {
    tflive_config::files::real_path(&tflive_config::files::Disk, path)
}

/// One configuration file in one revision.
///
/// Every method that returns a `Result` fails once the project is edited, as those of a [`Snapshot`] do.
#[derive(Clone)]
pub struct Document {
    snapshot: Snapshot,
    path: Arc<Path>,
    choice: Choice,
}

/// The instances that are shown first, where the text stands for several.
#[derive(Clone, Default)]
struct Choice {
    caller: Option<String>,
    instances: Vec<String>,
}

impl Snapshot {
    /// A configuration file of the root module or of a module that it calls, or `None` for any other file.
    /// A relative path starts from the root module.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn document(&self, path: impl AsRef<Path>) -> Result<Option<Document>, Error> {
        let copies = self.setting.copies_of(&normalized(&self.setting.seat.folder.join(path)));
        let held =
            self.reader.glance(|view| copies.into_iter().find(|path| view.config.file(path).is_some()));
        Ok(held.map_err(Error::cancelled)?.map(|path| Document {
            snapshot: self.clone(),
            path: path.into(),
            choice: Choice::default(),
        }))
    }

    /// A real file under each name that it has here.
    pub(crate) fn documents(&self, real: &Path, footprint: &Footprint) -> Vec<Document> {
        let names = std::collections::BTreeSet::from_iter(footprint.names_of(real).chain([real.to_owned()]));
        names.iter().filter_map(|name| self.document(name).ok()?).collect()
    }

    /// The document that declares something of the root module, and the offset of its name.
    fn declaring(&self, symbol: &tflive_config::Symbol) -> Result<Option<(Document, usize)>, Error> {
        let item = names::Item::Declared(tflive_config::Configuration::ROOT_FOLDER, symbol.clone());
        let place = self.read(|view| navigation::place_of(&view.config, &item))?;
        Ok(place.map(|it| {
            (Document { snapshot: self.clone(), path: it.path, choice: Choice::default() }, it.range.start)
        }))
    }
}

impl Workspace {
    /// A configuration file as each project that is kept sees it, under each of its names.
    pub fn documents(&self, file: &Path) -> Vec<(&Target, Document)> {
        let real = self.real_path(file);
        let of_target = |(target, snapshot): (_, Snapshot)| {
            snapshot
                .documents(&real, self.footprint(target))
                .into_iter()
                .map(move |document| (target, document))
        };
        self.loaded().flat_map(of_target).collect()
    }
}

impl Document {
    /// Shows the module instance at one of the addresses that [`callers`](Self::callers) gives. While there
    /// is no such instance, the first is shown.
    #[must_use]
    pub fn with_caller(mut self, address: impl Into<String>) -> Self {
        self.choice.caller = Some(address.into());
        self
    }

    /// Shows, of its block, the instance at one of the addresses that [`instances`](Self::instances) gives.
    /// While there is no such instance, the first is shown.
    #[must_use]
    pub fn with_instance(mut self, address: impl Into<String>) -> Self {
        self.choice.instances.push(address.into());
        self
    }

    /// The [lints](Snapshot::lints) in this file.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn lints(&self) -> Result<Vec<Diagnostic>, Error> {
        self.snapshot.lints_beside(Some(&self.path))
    }

    /// The fixes for the diagnostics in a range, and the refactorings that apply to it. Offer the latter only
    /// once [`WorkspaceSnapshot::prove`] has accepted them.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn actions(&self, range: Range<usize>) -> Result<Vec<CodeAction>, Error> {
        let mut actions = self.fixes(&range)?;
        actions.extend(self.extraction(&range)?.into_iter().chain(self.inlining(range.start)?));
        Ok(actions)
    }

    fn read<T: Send>(&self, read: impl FnOnce(Page) -> T + Send) -> Result<T, Error> {
        self.snapshot.read(|view| {
            let (folder, file) = view.config.file(&self.path).expect("a revision keeps its files");
            read(Page { view, folder, file, path: &self.path, choice: &self.choice })
        })
    }
}
