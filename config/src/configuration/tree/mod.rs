//! The static module tree: which folder each chain of calls leads to.

mod manifest;
mod providers;
mod resolve;
mod source_values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tflive_syntax::Name;

use self::manifest::Manifest;
pub use self::manifest::manifest_with_call_renamed;
pub use self::source_values::MAX_SOURCE_DEPTH;
use super::problem::Problem;
use super::{Declaration, FolderId, Folders, Module, ModuleId, Symbol};
use crate::files::Unreadable;

/// How long a chain of module calls may be.
pub const MAX_MODULE_DEPTH: usize = 64;

/// How many chains of module calls there may be.
pub const MAX_MODULES: usize = 50_000;

/// How many declarations there may be, counting a folder's once for each chain of calls that leads to it.
pub const MAX_DECLARATIONS: usize = 1_000_000;

#[derive(Clone)]
struct Call {
    caller: Option<(ModuleId, Name)>,
    /// Absent once it is removed.
    module: Option<Module>,
}

/// Every chain of module calls, with the folder that it leads to.
#[derive(Clone)]
pub(super) struct Tree {
    /// Indexed by `ModuleId`.
    calls: Vec<Call>,
    ids: FxHashMap<(ModuleId, Name), ModuleId>,
    /// The present modules, breadth first.
    order: Vec<ModuleId>,
    /// Read when a call first needs it.
    manifest: Option<Manifest>,
    notes: Notes,
}

/// What resolving the tree read and found.
#[derive(Clone, Default)]
struct Notes {
    problems: FxHashMap<(FolderId, Symbol), Vec<Problem>>,
    /// The declarations whose expressions were evaluated.
    evaluated: FxHashSet<(FolderId, Symbol)>,
    paths: Vec<PathBuf>,
}

impl Notes {
    /// The problem is in the declaration's text. Several callers of its folder may find the same one.
    fn report(&mut self, folder: FolderId, symbol: &Symbol, problem: Problem) {
        let problems = self.problems.entry((folder, symbol.clone())).or_default();
        if !problems.iter().any(|known| known.place.span == problem.place.span && known.code == problem.code)
        {
            problems.push(problem);
        }
    }
}

impl Default for Tree {
    fn default() -> Self {
        let calls = vec![Call { caller: None, module: None }];
        Self { calls, ids: FxHashMap::default(), order: Vec::new(), manifest: None, notes: Notes::default() }
    }
}

impl Tree {
    /// One more than the highest id.
    pub fn capacity(&self) -> usize {
        self.calls.len()
    }

    pub fn module(&self, id: ModuleId) -> Option<&Module> {
        self.calls.get(id.0 as usize)?.module.as_ref()
    }

    pub fn folder(&self, id: ModuleId) -> Option<FolderId> {
        self.module(id)?.folder()
    }

    pub fn modules(&self) -> impl Iterator<Item = (ModuleId, &Module)> {
        self.order.iter().filter_map(|&id| Some((id, self.module(id)?)))
    }

    pub fn child(&self, id: ModuleId, call: &str) -> Option<ModuleId> {
        self.ids.get(&(id, Name::new(call))).copied().filter(|child| self.module(*child).is_some())
    }

    pub fn caller(&self, id: ModuleId) -> Option<(ModuleId, &Name)> {
        self.calls.get(id.0 as usize)?.caller.as_ref().map(|(caller, name)| (*caller, name))
    }

    /// A `module` block of a module, and the folder that holds it.
    fn call<'a>(
        &self,
        folders: &'a Folders,
        id: ModuleId,
        name: &Name,
    ) -> Option<(FolderId, &'a Declaration)> {
        let folder = self.folder(id)?;
        Some((folder, folders[folder].names.find(&Symbol::Module(name.clone()))?.1))
    }

    /// The calls that lead to a module, innermost first, each with the module that makes it.
    pub fn callers(&self, id: ModuleId) -> impl Iterator<Item = (ModuleId, &Name)> {
        std::iter::successors(self.caller(id), |(caller, _)| self.caller(*caller))
    }

    /// The names of those calls, outermost first.
    pub fn path(&self, id: ModuleId) -> Vec<&str> {
        let mut names: Vec<_> = self.callers(id).map(|(_, name)| name.as_str()).collect();
        names.reverse();
        names
    }

    pub fn prefix(&self, id: ModuleId) -> String {
        self.path(id).into_iter().flat_map(|name| ["module.", name, "."]).collect()
    }

    pub fn problems(&self) -> impl Iterator<Item = (FolderId, &Problem)> {
        let by_declaration = self.notes.problems.iter();
        by_declaration.flat_map(|((folder, _), problems)| problems.iter().map(|it| (*folder, it)))
    }

    pub fn unreadable(&self) -> Option<(&Arc<Path>, &Unreadable)> {
        let manifest = self.manifest.as_ref()?;
        Some((&manifest.path, manifest.failure.as_ref()?))
    }

    pub fn consulted_paths(&self) -> &[PathBuf] {
        &self.notes.paths
    }

    /// Whether the tree or the places of its problems depend on the text of any of these declarations.
    pub fn has_consulted(&self, folder: FolderId, symbols: &[Symbol]) -> bool {
        symbols.iter().any(|symbol| {
            let key = (folder, symbol.clone());
            self.notes.evaluated.contains(&key) || self.notes.problems.contains_key(&key)
        })
    }

    /// Takes note of changed paths, and says whether the tree depends on any of them.
    pub fn notice(&mut self, changed: &[PathBuf]) -> bool {
        let touches =
            |read: &PathBuf| changed.iter().any(|path| read.starts_with(path) || path.starts_with(read));
        let is_touched = self.notes.paths.iter().any(touches);
        if is_touched {
            self.manifest = None;
        }
        is_touched
    }

    /// For each folder, the folders that each of its calls leads to.
    pub fn children_by_folder(&self) -> FxHashMap<FolderId, FxHashMap<Name, SmallVec<[FolderId; 1]>>> {
        let mut children: FxHashMap<_, FxHashMap<_, SmallVec<_>>> = FxHashMap::default();
        for (id, module) in self.modules() {
            let (Some(child), Some((caller, name))) = (module.folder(), self.caller(id)) else { continue };
            let Some(folder) = self.folder(caller) else { continue };
            let targets = children.entry(folder).or_default().entry(name.clone()).or_default();
            if !targets.contains(&child) {
                targets.push(child);
            }
        }
        children
    }
}
