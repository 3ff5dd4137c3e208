//! One root module, kept evaluated as its files change.

mod threads;

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::ThreadPool;
use tflive_config::files::{FileKind, FileSystem, Overlay};
use tflive_config::finding::{Finding, sorted};
use tflive_config::supplied::{InputError, Preferences, Settings, Supplied};
use tflive_config::{Changes, Configuration, Context, Symbol};
use tflive_syntax::Code;

use crate::db::{Database, Db, Fallback, Loaded, Overrun, Purpose, StepBudget};
use crate::report::Reporter;
use crate::secrets::SecretsKeeper;
use crate::summaries::SummaryStore;
use crate::view::View;

/// The most threads that a settings file can ask for.
const MAX_THREADS: usize = 64;

/// Owns a project's configuration, database and summaries, and brings all three up to date after an edit.
pub struct Session {
    view: View,
    settings: Settings,
    store: SummaryStore,
    keeper: SecretsKeeper,
    /// Mistakes in the assignments to root variables, which cost too much to look for on every edit.
    assignment_findings: Vec<Finding>,
    lists_executions: bool,
    reader: RevisionReader,
}

/// The work that one revision took.
pub struct Work {
    /// The number of nodes that salsa executed.
    pub evaluated: usize,
    /// Their addresses, sorted, after `Session::list_executions`.
    pub executed: Vec<String>,
}

/// Reads one revision from any thread. It holds the database only while it reads, so an idle reader
/// never blocks a write.
#[derive(Clone)]
pub struct RevisionReader {
    view: Arc<Mutex<Option<View>>>,
    pool: Arc<ThreadPool>,
}

/// A later revision has replaced the one being read.
#[derive(Clone, Copy, Debug)]
pub struct Cancelled;

impl RevisionReader {
    pub fn read<T: Send>(&self, read: impl FnOnce(&View) -> T + Send) -> Result<T, Cancelled> {
        let view = self.view.lock().clone().ok_or(Cancelled)?;
        self.pool
            .install(move || salsa::Cancelled::catch(AssertUnwindSafe(|| read(&view))))
            .map_err(|_| Cancelled)
    }

    /// Looks something up on the caller's thread. It must run no query, and writes wait for it.
    pub fn glance<T>(&self, look: impl FnOnce(&View) -> T) -> Result<T, Cancelled> {
        self.view.lock().as_ref().map(look).ok_or(Cancelled)
    }

    /// Frees something on another thread, so that the caller need not wait for that. A lone thread may be the caller's.
    pub fn discard(&self, garbage: impl Send + 'static) {
        if self.pool.current_num_threads() > 1 {
            self.pool.spawn(move || drop(garbage));
        }
    }

    /// Runs work that needs no database on the session's threads.
    pub fn in_parallel<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }
}

impl Session {
    /// `root` is absolute and normalized. Zero `threads` leaves it to `.tflive.hcl`, or else the number of cores.
    pub fn open(
        root: &Path,
        files: Overlay,
        settings: Settings,
        threads: usize,
        purpose: Purpose,
    ) -> Result<(Self, Work), InputError> {
        let failure = |message: String| InputError { path: root.to_owned(), message };
        if files.kind(root) != Some(FileKind::Folder) {
            return Err(failure("it is not a folder".to_owned()));
        }
        let stored = || Preferences::read(root, &files).threads.map(|stored| stored.get().min(MAX_THREADS));
        let threads = if threads == 0 { stored().unwrap_or(0) } else { threads };
        let pool =
            threads::pool(threads).map_err(|error| failure(format!("cannot start threads: {error}")))?;
        let reader = RevisionReader { view: Arc::default(), pool: pool.clone() };
        Ok(pool.install(|| {
            let root: Arc<Path> = root.into();
            let supplied = Arc::new(Supplied::load(&root, &settings, &files));
            let (config, db) = rayon::join(
                || Arc::new(Configuration::load(&root, &Context::new(&files, &supplied))),
                || Database::new(root.clone(), files.clone(), supplied.dialect, purpose, Fallback::default()),
            );
            let (results, secrets, findings, notices, readers) = <_>::default();
            let view =
                View { root, files, config, supplied, results, secrets, findings, notices, readers, db };
            let (store, keeper, assignment_findings) = <_>::default();
            let mut session =
                Self { view, settings, store, keeper, assignment_findings, lists_executions: false, reader };
            session.evaluate();
            session.check_assignments();
            let work = session.publish();
            (session, work)
        }))
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn reader(&self) -> RevisionReader {
        self.reader.clone()
    }

    /// From now on, `Work` names the nodes that were executed.
    pub fn list_executions(&mut self) {
        self.lists_executions = true;
        self.view.db.tables().executions.start_listing();
    }

    /// Lets go of the database, although snapshots are kept. They count as cancelled.
    pub fn close(self) {
        self.reader.view.lock().take();
    }

    /// Adds what a layer above has found to this revision's diagnostics.
    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        self.view.findings = sorted([&self.view.findings[..], &findings].concat()).into();
        *self.reader.view.lock() = Some(self.view.clone());
    }

    /// `paths` are the files and folders that may differ in `files`. The purpose must be editing.
    pub fn update(&mut self, files: Overlay, paths: &[PathBuf], settings: Option<Settings>) -> Work {
        self.reader.view.lock().take();
        self.reader.view = Arc::default();
        // On the caller's thread, because the readers may be using all of the pool's.
        self.view.db.exclude_readers();
        // What readers executed is no part of this edit.
        self.view.db.tables().executions.take();
        self.reader.pool.clone().install(|| {
            (self.view.files, self.view.readers) = (files, Arc::default());
            if let Some(settings) = settings {
                self.settings = settings;
            }
            self.keeper.take(std::mem::take(&mut self.view.secrets), &self.view.config);
            self.revise(paths);
            self.publish()
        })
    }

    fn revise(&mut self, paths: &[PathBuf]) {
        let View { root, files, config, supplied, db, .. } = &mut self.view;
        let before = Supplied::clone(supplied);
        Arc::make_mut(supplied).update(root, &self.settings, paths, files);
        let context = Context::new(files, supplied);
        if (before.dialect, &before.data_folder) != (supplied.dialect, &supplied.data_folder)
            || !Arc::ptr_eq(&before.schemas, &supplied.schemas)
        {
            *config = Arc::new(Configuration::load(root, &context));
            self.keeper = SecretsKeeper::default();
            self.evaluate_afresh();
            return self.check_assignments();
        }
        let mut changes = Arc::make_mut(config).update(paths, &context);
        let is_reassigned = !Arc::ptr_eq(&before.variables, &supplied.variables);
        if is_reassigned
            || (&before.workspace, &before.home, &before.shown_root)
                != (&supplied.workspace, &supplied.home, &supplied.shown_root)
        {
            let Changes { declarations, modules, graph_facts, requirements } =
                Arc::make_mut(config).resolve_again(&context);
            changes.declarations.extend(declarations);
            changes.modules.extend(modules);
            changes.graph_facts.extend(graph_facts);
            changes.requirements.extend(requirements);
        }
        self.keeper.follow(config, &changes);
        let sources = Loaded { config, supplied };
        if let Some(folder) = sources.folder_of(Configuration::ROOT).filter(|_| is_reassigned) {
            // A broken JSON variables file may hide an assignment to any of them.
            let symbols = config.declarations(folder).map(|declaration| &declaration.symbol);
            let variables = symbols.filter(|symbol| matches!(symbol, Symbol::Variable(_)));
            changes.declarations.extend(variables.map(|symbol| (folder, symbol.clone())));
        }
        let has_variables =
            changes.declarations.iter().any(|(_, symbol)| matches!(symbol, Symbol::Variable(_)));
        let mut touched = db.sync(sources, changes);
        touched.files = db.refresh_files(files, paths);
        let can_go_on = !self.store.is_wasteful()
            && (db.tables().fallback() == Fallback::default() || touched.is_empty());
        if !can_go_on || db.tables().meter.enforcing(|| self.store.update(db, sources, &touched)).is_err() {
            self.evaluate_afresh();
        }
        if has_variables || is_reassigned {
            self.check_assignments();
        }
    }

    fn evaluate_afresh(&mut self) {
        self.replace_database(Fallback::default());
        self.evaluate();
    }

    fn replace_database(&mut self, fallback: Fallback) {
        let View { root, files, supplied, db, .. } = &mut self.view;
        self.store = SummaryStore::default();
        *db = Database::new(root.clone(), files.clone(), supplied.dialect, db.tables().purpose, fallback);
        if self.lists_executions {
            db.tables().executions.start_listing();
        }
    }

    /// Fills the database, which is new, or else one under a fallback that the project fits.
    fn evaluate(&mut self) {
        self.store = loop {
            let View { config, supplied, db, .. } = &mut self.view;
            let (sources, mut fallback) = (Loaded { config, supplied }, db.tables().fallback());
            if supplied.settings().trial.is_some() {
                db.tables().branches.get_or_init(Default::default);
            }
            db.load(sources);
            match db.tables().meter.enforcing(|| SummaryStore::load(db, sources)) {
                Ok(store) => break store,
                Err(Overrun::Cycles) => fallback.cuts_cycles = true,
                Err(Overrun::Steps) => {
                    let folders = config.modules().filter_map(|(_, module)| module.folder());
                    let declarations = folders.flat_map(|folder| config.declarations(folder));
                    let parts = declarations.map(|declaration| declaration.parts.len().max(1)).sum();
                    fallback.step_budget = Some(StepBudget::among(parts));
                }
            }
            self.replace_database(fallback);
        };
    }

    fn check_assignments(&mut self) {
        let sources = self.view.sources();
        let variables = &sources.supplied.variables;
        let declared = |name: &str| {
            let root = sources.folder_of(Configuration::ROOT)?;
            sources.config.declaration(root, &Symbol::Variable(name.into()))
        };
        let invalid = variables.names().filter_map(|name| {
            variables.value(name, declared(name)?.outline.constraint.as_ref())?.err().flatten()
        });
        let ignored =
            variables.ignored_attributes(|name| Some(declared(name)?.outline.constraint.as_ref()?.ty()));
        self.assignment_findings =
            invalid.chain(variables.undeclared(&|name| declared(name).is_some())).chain(ignored).collect();
    }

    fn publish(&mut self) -> Work {
        let View { config, supplied, secrets, .. } = &mut self.view;
        *secrets = self.keeper.give(config, &supplied.schemas);
        let (db, sources): (&dyn Db, _) = (&self.view.db, self.view.sources());
        let unreadable = sources.supplied.errors().into_iter();
        let (mut known, notices) = match sources.supplied.strict {
            true => (sources.config.findings(), <_>::default()),
            false => (sources.config.other_findings(), sources.config.notices()),
        };
        known.extend(sources.supplied.findings());
        known.extend_from_slice(&self.assignment_findings);
        known.extend(unreadable.map(|error| Finding::error(Code::UnreadableInput, error.to_string())));
        let discreet = |instance: &_, problem: &_| self.view.discreet(instance, problem);
        let findings = Reporter { db, sources }.report(&discreet, &self.store, known);
        let (evaluated, nodes) = db.tables().executions.take();
        let mut executed: Vec<_> = nodes.iter().map(|node| node.key(db).address(db)).collect();
        executed.sort_unstable();
        (self.view.findings, self.view.notices) = (findings.into(), Arc::new(notices));
        (self.view.results, self.view.readers) = (self.store.results.clone(), self.store.readers.clone());
        *self.reader.view.lock() = Some(self.view.clone());
        Work { evaluated, executed }
    }
}
