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

mod bodies;
mod completion;
mod hints;
mod hover;
mod instances;
mod names;
mod navigation;
mod page;
mod signature;
mod subject;
mod symbols;
mod typing;

use std::path::Path;
use std::sync::Arc;

use tflive_config::files::normalized;
pub use tflive_config::is_configuration;
pub use tflive_config::repository::called_folders;

pub use self::completion::{Completion, CompletionKind};
pub use self::hints::Hint;
pub use self::hover::{Hover, Row};
pub use self::instances::Lens;
pub use self::navigation::Occurrence;
use self::page::Page;
pub use self::signature::Signature;
pub use self::symbols::{Symbol, SymbolKind};
use crate::{Error, Snapshot};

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

    fn read<T: Send>(&self, read: impl FnOnce(Page) -> T + Send) -> Result<T, Error> {
        self.snapshot.read(|view| {
            let (folder, file) = view.config.file(&self.path).expect("a revision keeps its files");
            read(Page { view, folder, file, choice: &self.choice })
        })
    }
}
