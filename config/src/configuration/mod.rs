//! The static layer: files, declarations, the module tree and the checks that need no evaluation.
//!
//! It knows no salsa. The evaluation layer copies its declarations into inputs, guided by `Changes`.
//!
//! Invariant: after any `update`, a configuration answers as a fresh `load` would, ids aside.

mod check;
mod constant;
mod copies;
mod declaration;
mod declared_names;
mod decode;
mod folder;
mod formulas;
mod foundations;
mod graph;
mod lookup;
mod moves;
mod names;
mod notices;
mod problem;
mod providers;
mod references;
mod role;
mod sources;
#[cfg(test)]
mod tests;
mod tree;
mod update;
pub(crate) mod version;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tflive_engine::Dialect;
use tflive_providers::{ProviderSource, Schemas};
use tflive_syntax::{File, Name, Release, Span};

pub use self::constant::{ConstantHost, path_value};
use self::copies::Copies;
pub use self::declaration::*;
use self::folder::Folder;
pub use self::formulas::Nested;
pub use self::foundations::Foundations;
pub use self::graph::{
    Block, Graph, GraphCycle, GraphCycleId, GraphFacts, Node, NodeKind, Prerequisites, components,
};
pub use self::lookup::declared_in;
pub use self::moves::{Moves, PlacedMove};
pub use self::notices::Notices;
use self::problem::{HiddenNames, Problem};
pub use self::references::{Access, AccessKind, Reference, Region, Target};
pub use self::role::{extended_file, is_configuration, is_extended, plain_file};
use self::tree::Tree;
pub use self::tree::{
    MAX_DECLARATIONS, MAX_MODULE_DEPTH, MAX_MODULES, MAX_SOURCE_DEPTH, manifest_with_call_renamed,
};
use crate::files::FileSystem;
use crate::finding::{Finding, Level, Place};
use crate::supplied::{SharedWork, Subject, Supplied, Variables};

/// Stands for one path for as long as the configuration lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FolderId(pub u32);

/// Stands for one chain of calls, such as `module.a.module.b`, for as long as the configuration lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub u32);

/// What a configuration is read with.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    root: &'a Path,
    shown_root: &'a Path,
    home: Option<&'a Path>,
    workspace: &'a str,
    files: &'a dyn FileSystem,
    dialect: Dialect,
    /// Absolute: `.terraform` or `TF_DATA_DIR`.
    data_folder: &'a Path,
    schemas: &'a Schemas,
    /// For `const` variables in module sources.
    variables: &'a Variables,
    /// Present while a downloaded module is loaded.
    copies: Option<&'a Copies>,
    shared: &'a SharedWork,
    subject: Option<&'a Subject>,
    /// A test file stands in for the root module's caller.
    is_tested: bool,
}

impl<'a> Context<'a> {
    pub fn new(files: &'a dyn FileSystem, supplied: &'a Supplied) -> Self {
        let Supplied { dialect, data_folder, schemas, variables, workspace, .. } = supplied;
        let (root, home) = (supplied.root(), supplied.home.as_deref());
        Self {
            root,
            shown_root: &supplied.shown_root,
            home,
            workspace,
            files,
            dialect: *dialect,
            data_folder,
            schemas,
            variables,
            copies: None,
            shared: &supplied.settings().shared,
            subject: supplied.settings().subject.as_ref(),
            is_tested: supplied.settings().trial.is_some(),
        }
    }
}

/// Where a module call leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleSource {
    /// `path` is what `path.module` gives there.
    Folder { folder: FolderId, path: Name, downloaded: bool },
    /// It has to be downloaded, or its source needs a variable that is not set. A notice says which.
    NotInstalled,
    /// An error has been reported.
    Invalid,
}

/// The evaluated `source` and `version` of a call that downloads its module. Both are absent for a local path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Package {
    pub source: Option<Name>,
    pub version: Option<Name>,
}

/// The module that one chain of calls leads to, whatever its instances.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub caller: Option<(ModuleId, Name)>,
    pub source: ModuleSource,
    pub package: Package,
}

impl Module {
    pub fn folder(&self) -> Option<FolderId> {
        match self.source {
            ModuleSource::Folder { folder, .. } => Some(folder),
            ModuleSource::NotInstalled | ModuleSource::Invalid => None,
        }
    }
}

/// What an update has changed, so that only those inputs are set again.
#[derive(Debug, Default)]
pub struct Changes {
    /// Added, removed or decoded anew, and all those of a folder that came into use or went out of it.
    pub declarations: Vec<(FolderId, Symbol)>,
    /// Added, removed, or with another source.
    pub modules: Vec<ModuleId>,
    /// Whose `GraphFacts` differ from before.
    pub graph_facts: Vec<(ModuleId, Symbol)>,
    /// The folders whose required providers or aliases may differ, and those that came into use.
    pub requirements: Vec<FolderId>,
}

/// A root module and all that it calls, decoded and checked.
#[derive(Clone)]
pub struct Configuration {
    dialect: Dialect,
    folders: Folders,
    tree: Tree,
    analyses: graph::GraphAnalyses,
    /// The built-in providers whose measured major version some module rules out.
    ruled_out: Vec<ProviderSource>,
    moves: Arc<Moves>,
    foundations: Arc<Foundations>,
    requires_next_release: bool,
}

/// Every folder that a module source has named, and the contents of those that one names now.
#[derive(Clone, Default)]
struct Folders {
    ids: BTreeMap<Arc<Path>, FolderId>,
    paths: Vec<Arc<Path>>,
    loaded: FxHashMap<FolderId, Folder>,
}

impl Folders {
    fn id(&mut self, path: &Path) -> FolderId {
        self.ids.get(path).copied().unwrap_or_else(|| {
            let (id, path) = (FolderId(self.paths.len() as u32), Arc::<Path>::from(path));
            self.paths.push(path.clone());
            self.ids.insert(path, id);
            id
        })
    }
}

impl std::ops::Index<FolderId> for Folders {
    type Output = Folder;

    fn index(&self, id: FolderId) -> &Folder {
        &self.loaded[&id]
    }
}

impl Configuration {
    pub const ROOT: ModuleId = ModuleId(0);
    pub const ROOT_FOLDER: FolderId = FolderId(0);

    /// `None` once it is removed.
    pub fn module(&self, id: ModuleId) -> Option<&Module> {
        self.tree.module(id)
    }

    /// Callers come before the modules they call.
    pub fn modules(&self) -> impl Iterator<Item = (ModuleId, &Module)> {
        self.tree.modules()
    }

    pub fn child(&self, id: ModuleId, call: &str) -> Option<ModuleId> {
        self.tree.child(id, call)
    }

    /// Also known once the module is removed.
    pub fn caller(&self, id: ModuleId) -> Option<(ModuleId, &Name)> {
        self.tree.caller(id)
    }

    /// The calls that lead to a module from the root.
    pub fn calls_to(&self, module: ModuleId) -> Vec<Name> {
        let callers = std::iter::successors(self.caller(module), |(above, _)| self.caller(*above));
        let mut calls: Vec<_> = callers.map(|(_, call)| call.clone()).collect();
        calls.reverse();
        calls
    }

    /// `module.a.module.b.` with its last dot, or nothing for the root.
    pub fn prefix(&self, id: ModuleId) -> String {
        self.tree.prefix(id)
    }

    /// The folders in use.
    pub fn folders(&self) -> impl Iterator<Item = FolderId> {
        let is_used = |id: FolderId, folder: &Folder| folder.failure.is_none() || id == Self::ROOT_FOLDER;
        self.folders.loaded.iter().filter(move |(id, folder)| is_used(**id, folder)).map(|(id, _)| *id)
    }

    /// The folders in use that Terraform does not download, each once. The root is the first.
    pub fn local_folders(&self) -> BTreeSet<FolderId> {
        let local = self.modules().filter_map(|(_, module)| match module.source {
            ModuleSource::Folder { folder, downloaded: false, .. } => Some(folder),
            _ => None,
        });
        local.collect()
    }

    pub fn local_files(&self) -> impl Iterator<Item = (&Arc<Path>, &File)> {
        self.local_folders().into_iter().flat_map(|folder| self.files(folder))
    }

    pub fn folder_path(&self, id: FolderId) -> &Path {
        &self.folders.paths[id.0 as usize]
    }

    pub fn files(&self, id: FolderId) -> impl Iterator<Item = (&Arc<Path>, &File)> {
        self.folders.loaded.get(&id).into_iter().flat_map(|folder| folder.sources.files())
    }

    pub fn declaration(&self, folder: FolderId, symbol: &Symbol) -> Option<&Arc<Declaration>> {
        Some(self.folders.loaded.get(&folder)?.names.find(symbol)?.1)
    }

    pub fn declarations(&self, folder: FolderId) -> impl Iterator<Item = &Arc<Declaration>> {
        let names =
            self.folders.loaded.get(&folder).into_iter().flat_map(|folder| folder.names.declarations());
        names.map(|(_, declaration)| declaration)
    }

    /// The same, each after those that it refers to. Evaluating them so keeps the recursion shallow.
    pub fn in_dependency_order(&self, folder: FolderId) -> Vec<&Arc<Declaration>> {
        self.folders.loaded.get(&folder).map(|folder| folder.names.in_dependency_order()).unwrap_or_default()
    }

    /// The aliased provider configurations that a folder's callers must pass: its `configuration_aliases`.
    pub fn provider_aliases(&self, folder: FolderId) -> &[ProviderName] {
        self.folders.loaded.get(&folder).map_or(&[], |folder| &folder.statements.aliases)
    }

    pub fn place(&self, folder: FolderId, span: Span) -> Option<Place> {
        self.folders.loaded.get(&folder)?.sources.place(span)
    }

    /// It is the same allocation until a statement or the tree changes.
    pub fn moves(&self) -> &Arc<Moves> {
        &self.moves
    }

    pub fn foundations(&self) -> &Arc<Foundations> {
        &self.foundations
    }

    pub fn release(&self, is_strict: bool) -> Release {
        match (self.requires_next_release, is_strict) {
            (true, _) => Release::Next,
            (false, true) => Release::Current,
            (false, false) => Release::Either,
        }
    }

    /// Whether the root module has no configuration file at all.
    pub fn is_empty(&self) -> bool {
        let sources = &self.folders[Self::ROOT_FOLDER].sources;
        sources.files().next().is_none() && sources.unreadable.is_empty()
    }

    /// Every static diagnostic, in any order.
    pub fn findings(&self) -> Vec<Finding> {
        self.findings_where(|_| true)
    }

    /// All but the [notices](Self::notices) of extensions.
    pub fn other_findings(&self) -> Vec<Finding> {
        self.findings_where(|problem| !notices::is_notice(problem))
    }

    fn findings_where(&self, is_wanted: fn(&Problem) -> bool) -> Vec<Finding> {
        let mut hidden: FxHashMap<(FolderId, bool), bool> = FxHashMap::default();
        let mut is_certain = |problem: &Problem| {
            problem.place.lacking.is_none_or(|(folder, hidden_names)| {
                !*hidden
                    .entry((folder, hidden_names == HiddenNames::Locals))
                    .or_insert_with(|| self.folders[folder].may_hide(hidden_names))
            })
        };
        let of_folders =
            self.folders.loaded.iter().flat_map(|(id, folder)| folder.problems().map(|p| (*id, p)));
        let problems = of_folders
            .filter(|(_, problem)| is_wanted(problem))
            .chain(self.tree.problems())
            .filter(|(_, problem)| is_certain(problem));
        let mut findings: Vec<_> = problems.map(|(folder, problem)| self.finding(folder, problem)).collect();

        findings.extend(self.moves.findings(self));
        let root = &self.folders[Self::ROOT_FOLDER];
        let name = |path: &Path| crate::files::relative(&root.path, path);
        let files = self.folders.loaded.values().flat_map(|folder| &folder.sources.unreadable);
        for (path, cause) in files.chain(self.tree.unreadable()) {
            findings.push(cause.finding(&name(path)).at(Place::start_of(path)));
        }
        findings.extend(
            root.failure
                .as_ref()
                .map(|cause| crate::files::Unreadable::from(cause.clone()).finding(&name(&root.path))),
        );
        findings
    }

    /// The error to report when evaluation fails at a span of a declaration where `findings` only warns,
    /// as it does in the `content` of a `dynamic` block. It takes the place of that warning.
    pub fn latent_error(&self, folder: FolderId, symbol: &Symbol, span: Span) -> Option<Finding> {
        let loaded = self.folders.loaded.get(&folder)?;
        let overlaps = |at: Span| at.chunk == span.chunk && at.start < span.end && span.start < at.end;
        let problems = loaded.verdicts.get(&loaded.names.find(symbol)?.0)?;
        let problem =
            problems.iter().find(|problem| problem.place.is_latent && overlaps(problem.place.span))?;
        Some(Finding { level: Level::Error, ..self.finding(folder, problem) })
    }

    fn finding(&self, folder: FolderId, problem: &Problem) -> Finding {
        problem.placed(self.place(folder, problem.place.span), |span| self.place(folder, *span))
    }

    /// A file that cannot be read counts too.
    pub fn has_syntax_errors(&self) -> bool {
        self.folders.loaded.values().any(Folder::has_syntax_errors)
    }

    /// Whether a file of this name would be part of a module.
    pub fn would_read(&self, path: &Path) -> bool {
        let folder = path.parent().and_then(|folder| self.folders.ids.get(folder));
        folder.is_some_and(|id| self.folders.loaded.contains_key(id))
            && role::Role::of(path, self.dialect).is_some()
    }

    pub fn is_override(&self, path: &Path) -> bool {
        role::Role::of(path, self.dialect).is_some_and(|role| role.overrides)
    }

    /// The folders and other paths that were consulted, missing ones too.
    pub fn watched(&self) -> Vec<PathBuf> {
        let folders = self.folders.loaded.values().map(|folder| folder.path.to_path_buf());
        let mut paths: Vec<_> = folders.chain(self.tree.consulted_paths().iter().cloned()).collect();
        paths.sort();
        paths.dedup();
        paths
    }
}
