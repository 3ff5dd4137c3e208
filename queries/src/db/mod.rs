//! The salsa database: its inputs, its keys, and the tables that find an input by name.

mod fallback;
mod file_inputs;
mod inputs;
mod interface;
mod keys;
mod meter;
mod nodes;
mod result_inputs;
mod shared_count;
mod slots;
mod sync;

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::{Database as _, Durability};
use tflive_config::files::Overlay;
use tflive_config::supplied::SuppliedResults;
use tflive_config::{FolderId, Moves, Symbol};
use tflive_engine::{Dialect, Memo};
use tflive_syntax::Name;

pub(crate) use self::fallback::{Fallback, StepBudget};
pub(crate) use self::file_inputs::{Aspect, FileFact, FileInput};
pub(crate) use self::inputs::*;
pub use self::interface::Heading;
pub(crate) use self::interface::*;
pub(crate) use self::keys::*;
pub(crate) use self::meter::*;
pub(crate) use self::nodes::Node;
use self::nodes::Nodes;
pub(crate) use self::result_inputs::ResultInput;
use self::shared_count::SharedCount;
use self::slots::Slots;
pub(crate) use self::sync::{Loaded, Touched};

/// What a database is kept for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Editing,
    /// No input will ever change, so neither salsa nor the reverse index notes what depends on what.
    OneShot,
}

/// The database as a query sees it.
#[salsa::db]
pub(crate) trait Db: salsa::Database {
    fn tables(&self) -> &Tables;

    /// The nodes that this handle is in the middle of. Kept only under `Fallback::cuts_cycles`.
    fn executing(&self) -> &RefCell<FxHashSet<Node>>;
}

/// One handle on the memos and inputs of a project. Each thread has a clone.
#[salsa::db]
#[derive(Clone)]
pub(crate) struct Database {
    // Dropped before `storage`, so that a writer that has waited for its readers owns the tables alone.
    tables: Arc<Tables>,
    storage: salsa::Storage<Self>,
    executing: RefCell<FxHashSet<Node>>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn tables(&self) -> &Tables {
        &self.tables
    }

    fn executing(&self) -> &RefCell<FxHashSet<Node>> {
        &self.executing
    }
}

impl Database {
    pub fn new(
        root: Arc<Path>,
        files: Overlay,
        dialect: Dialect,
        purpose: Purpose,
        fallback: Fallback,
    ) -> Self {
        let tables = Tables {
            root,
            files,
            dialect,
            environment: None,
            folders: FxHashMap::default(),
            linked: Vec::new(),
            absent: Mutex::default(),
            file_inputs: Mutex::default(),
            results: Arc::default(),
            result_sources: Default::default(),
            result_inputs: Mutex::default(),
            edits: 0,
            executions: Executions::default(),
            nodes: Nodes::default(),
            meter: Meter::new(fallback),
            memo: Memo::default(),
            branches: <_>::default(),
            purpose,
        };
        Self { tables: Arc::new(tables), storage: salsa::Storage::default(), executing: RefCell::default() }
    }

    /// Cancels the readers and waits for them to let go.
    pub fn exclude_readers(&mut self) {
        self.trigger_cancellation();
        self.tables_mut().edits += 1;
        self.tables_mut().memo.forget_results();
    }

    fn tables_mut(&mut self) -> &mut Tables {
        Arc::get_mut(&mut self.tables).expect("readers are excluded before a write")
    }
}

/// Finds the input or node for a name. Salsa keeps them, but has no way to look one up.
pub(crate) struct Tables {
    pub root: Arc<Path>,
    files: Overlay,
    /// The dialect is no salsa input, because changing it replaces the database.
    pub dialect: Dialect,
    environment: Option<EnvironmentInput>,
    folders: FxHashMap<FolderId, FolderTable>,
    /// The declarations whose interfaces have links.
    linked: Vec<(FolderId, Symbol)>,
    /// Names that were asked for but never declared. They are inputs too, so that declaring one is an edit.
    absent: Mutex<FxHashMap<(FolderId, Symbol), Slot>>,
    file_inputs: Mutex<file_inputs::Table>,
    /// Mocks and state, at the addresses that `moved` blocks lead to.
    pub results: Arc<SuppliedResults>,
    result_sources: (Arc<SuppliedResults>, Arc<Moves>),
    result_inputs: Mutex<result_inputs::Table>,
    /// How many edits this database has seen.
    pub edits: u32,
    pub executions: Executions,
    pub nodes: Nodes,
    pub meter: Meter,
    pub memo: Memo,
    /// On request: where in memory the node of each branch lies that a conditional has chosen.
    pub branches: std::sync::OnceLock<Mutex<FxHashSet<usize>>>,
    pub purpose: Purpose,
}

struct FolderTable {
    listing: FolderInterfaceInput,
    slots: Slots,
}

impl dyn Db + '_ {
    pub fn slot(&self, folder: FolderId, symbol: &Symbol) -> Slot {
        self.tables().declared(folder, symbol).unwrap_or_else(|| self.absent_slot(folder, symbol.clone()))
    }

    pub fn variable_slot(&self, folder: FolderId, name: &Name) -> Slot {
        let declared = self.tables().slots(folder).and_then(|slots| slots.variables.get(name).copied());
        declared.unwrap_or_else(|| self.absent_slot(folder, Symbol::Variable(name.clone())))
    }

    pub fn local_slot(&self, folder: FolderId, name: &Name) -> Slot {
        let declared = self.tables().slots(folder).and_then(|slots| slots.locals.get(name).copied());
        declared.unwrap_or_else(|| self.absent_slot(folder, Symbol::Local(name.clone())))
    }

    #[cold]
    fn absent_slot(&self, folder: FolderId, symbol: Symbol) -> Slot {
        let mut absent = self.tables().absent.lock();
        let entry = absent.entry((folder, symbol));
        *entry.or_insert_with_key(|(_, symbol)| self.new_slot(folder, symbol, None, None))
    }

    fn new_slot(
        &self,
        folder: FolderId,
        symbol: &Symbol,
        interface: Option<Interface>,
        assigned: Assigned,
    ) -> Slot {
        Slot::builder(folder, symbol.clone(), interface, assigned)
            .durability(self.tables().durability())
            .folder_durability(Durability::NEVER_CHANGE)
            .symbol_durability(Durability::NEVER_CHANGE)
            .new(self)
    }

    pub fn environment(&self) -> &Environment {
        self.tables().environment.expect("the environment is set before any query").value(self)
    }

    /// Every name that the folder has ever declared.
    pub fn slots(&self, folder: FolderId) -> &[Slot] {
        &self.tables().folders[&folder].slots.ordered
    }

    pub fn listing(&self, folder: FolderId) -> &FolderInterface {
        self.tables().folders[&folder].listing.value(self)
    }
}

impl Tables {
    fn declared(&self, folder: FolderId, symbol: &Symbol) -> Option<Slot> {
        self.slots(folder)?.get(symbol)
    }

    fn slots(&self, folder: FolderId) -> Option<&Slots> {
        self.folders.get(&folder).map(|table| &table.slots)
    }

    /// Of the inputs that an edit would set.
    fn durability(&self) -> Durability {
        match self.purpose {
            Purpose::Editing => Durability::LOW,
            Purpose::OneShot => Durability::NEVER_CHANGE,
        }
    }

    pub fn fallback(&self) -> Fallback {
        self.meter.fallback
    }
}

/// Counts the nodes that salsa executes, and lists them on request.
#[derive(Default)]
pub(crate) struct Executions {
    count: SharedCount,
    listing: AtomicBool,
    listed: Mutex<Vec<Node>>,
}

impl Executions {
    pub fn record(&self, node: Node) {
        self.count.add(1);
        if self.listing.load(Ordering::Relaxed) {
            self.listed.lock().push(node);
        }
    }

    pub fn start_listing(&self) {
        self.listing.store(true, Ordering::Relaxed);
    }

    /// The executions since the last call.
    pub fn take(&self) -> (usize, Vec<Node>) {
        (self.count.take(), std::mem::take(&mut self.listed.lock()))
    }
}
