//! One module folder: its files, and the declarations decoded from them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tflive_syntax::{ChunkId, Name};

use super::declared_names::{Flaws, Occurrence};
use super::decode::{Statements, decode};
use super::names::{NameIndex, Names};
use super::problem::{HiddenNames, Problem};
use super::role::Role;
use super::sources::{Edit, Request, SourceFiles};
use super::{Context, Declaration, FolderId, Notices, Outline, PartName, Symbol};
use crate::files::FileKind;

/// Fewer declarations than this are not worth handing to another thread.
pub(super) const BATCH: usize = 64;

/// The files and declarations of one module folder, however many calls lead to it.
#[derive(Clone)]
pub(super) struct Folder {
    pub path: Arc<Path>,
    /// Why it cannot be listed.
    pub failure: Option<String>,
    pub sources: SourceFiles,
    pub names: Names,
    pub statements: Statements,
    /// The folders that each module call leads to. There are several when it depends on who calls this one.
    pub children: FxHashMap<Name, SmallVec<[FolderId; 1]>>,
    /// What the checks found. A broken declaration with problems has an empty list.
    pub verdicts: FxHashMap<NameIndex, Vec<Problem>>,
    pub notices: Notices,
    malformed: FxHashMap<NameIndex, Vec<Problem>>,
    flaws: FxHashMap<ChunkId, Flaws>,
    statement_blocks: FxHashMap<ChunkId, Vec<Occurrence>>,
}

/// What changed in a folder, and so has to be checked again.
#[derive(Default)]
pub(super) struct Delta {
    /// The folder was not in use before, so all of it is new and nothing is listed.
    pub is_new: bool,
    /// Added, removed or decoded anew.
    pub symbols: Vec<Symbol>,
    pub unchecked: Vec<NameIndex>,
    /// Those that were read, or have a declaration that was checked.
    pub files: FxHashSet<Arc<Path>>,
    /// Added, removed, or changed in a way that those who name them can tell.
    pub reshaped: FxHashSet<NameIndex>,
    /// A variable or output is among those.
    pub changes_interface: bool,
    /// The module tree or the graph may be different.
    pub changes_structure: bool,
    pub changes_requirements: bool,
    pub changes_statements: bool,
}

impl Folder {
    pub fn load(path: Arc<Path>, context: &Context) -> (Self, Delta) {
        let mut folder = Self {
            path,
            failure: None,
            sources: SourceFiles::default(),
            names: Names::default(),
            statements: Statements::default(),
            children: FxHashMap::default(),
            verdicts: FxHashMap::default(),
            notices: Notices::new(),
            malformed: FxHashMap::default(),
            flaws: FxHashMap::default(),
            statement_blocks: FxHashMap::default(),
        };
        let mut delta = Delta { is_new: true, ..Delta::default() };
        folder.rescan(|_| true, context, &mut delta);
        // Folders load in parallel, so the lists are made now and not later by the one thread that follows calls.
        folder.names.listing();
        (folder, delta)
    }

    /// Reads some of its files again. It is listed only when one of them came or went.
    pub fn reread(&mut self, paths: &[&PathBuf], context: &Context, delta: &mut Delta) {
        let stays =
            |path: &Path| self.sources.holds(path) && context.files.kind(path) == Some(FileKind::File);
        if paths.iter().all(|path| stays(path)) {
            let requests = paths.iter().map(|path| (path.as_path().into(), Role::of(path, context.dialect)));
            return self.read(requests.collect(), context, delta);
        }
        let named: FxHashSet<&Path> = paths.iter().map(|path| path.as_path()).collect();
        self.rescan(|path| named.contains(path), context, delta);
    }

    /// Lists the folder, and reads the files that are new or `stale`.
    pub fn rescan(&mut self, stale: impl Fn(&Path) -> bool, context: &Context, delta: &mut Delta) {
        let listing = context.files.list(&self.path);
        let failure = listing.as_ref().err().map(|error| match context.files.kind(&self.path) {
            None => "it does not exist".to_owned(),
            Some(FileKind::Folder) => error.to_string(),
            Some(_) => "it is not a folder".to_owned(),
        });
        delta.changes_structure |= failure != self.failure;
        self.failure = failure;
        let entries = listing.into_iter().flatten().map(|(name, kind)| (self.path.join(name).into(), kind));
        self.read(self.sources.requests(entries, context, stale), context, delta);
    }

    fn read(&mut self, requests: Vec<Request>, context: &Context, delta: &mut Delta) {
        delta.files.extend(requests.iter().filter(|_| !delta.is_new).map(|(path, _)| path.clone()));
        let edits = self.sources.read(requests, context);
        let has_statements =
            |edit: &Edit| edit.removed.iter().chain(&edit.added).any(|(_, c)| !c.statements.is_empty());
        let statements_changed = edits.iter().any(has_statements);
        let dirty = self.place_declared_names(edits);
        self.decode(dirty, context, delta);
        if statements_changed || !delta.reshaped.is_empty() {
            self.check_statements(context, delta);
        }
    }

    /// Updates the occurrences of names, and gives the slots that this touches.
    fn place_declared_names(&mut self, mut edits: Vec<Edit>) -> Vec<NameIndex> {
        let mut dirty = Vec::new();
        let mut removed = FxHashSet::default();
        for (chunk, declared) in edits.iter_mut().flat_map(|edit| edit.removed.drain(..)) {
            removed.insert(chunk);
            self.flaws.remove(&chunk);
            self.statement_blocks.remove(&chunk);
            dirty.extend(declared.names.into_iter().map(|(symbol, _)| self.names.claim(symbol)));
        }
        dirty.sort_unstable();
        dirty.dedup();
        for &slot in &dirty {
            self.names[slot].occurrences.retain(|occurrence| !removed.contains(&occurrence.block.span.chunk));
        }
        let added = edits.iter().flat_map(|edit| &edit.added);
        self.names.reserve(added.map(|(_, declared)| declared.names.len()).sum());
        for (chunk, declared) in edits.into_iter().flat_map(|edit| edit.added) {
            if !declared.flaws.problems.is_empty() {
                self.flaws.insert(chunk, declared.flaws);
            }
            if !declared.statements.is_empty() {
                self.statement_blocks.insert(chunk, declared.statements);
            }
            for (symbol, occurrence) in declared.names {
                let slot = self.names.claim(symbol);
                self.names[slot].occurrences.push(occurrence);
                dirty.push(slot);
            }
        }
        dirty.sort_unstable();
        dirty.dedup();
        for &slot in &dirty {
            sort_occurrences(&mut self.names[slot].occurrences, &self.sources);
        }
        dirty
    }

    fn decode(&mut self, dirty: Vec<NameIndex>, context: &Context, delta: &mut Delta) {
        let decode_slot = |outline: &mut Arc<Outline>, &slot: &NameIndex| {
            let entry = &self.names[slot];
            if entry.occurrences.is_empty() {
                return (None, Vec::new());
            }
            let (declaration, problems) = decode(&entry.symbol, &entry.occurrences, context, outline);
            (declaration.map(Arc::new), problems)
        };
        let decoded: Vec<_> =
            dirty.par_iter().with_min_len(BATCH).map_init(Arc::default, decode_slot).collect();
        for (&slot, (declaration, problems)) in dirty.iter().zip(decoded) {
            let entry = &mut self.names[slot];
            if !delta.is_new {
                let keeps_shape = match (&entry.declaration, &declaration) {
                    (Some(old), Some(new)) => has_same_shape(old, new),
                    (old, new) => old.is_none() && new.is_none() && entry.occurrences.is_empty(),
                };
                if !keeps_shape {
                    delta.reshaped.insert(slot);
                    delta.changes_structure = true;
                    delta.changes_interface |=
                        matches!(entry.symbol, Symbol::Variable(_) | Symbol::Output(_));
                }
                delta.symbols.push(entry.symbol.clone());
                self.malformed.remove(&slot);
            }
            entry.declaration = declaration;
            if entry.occurrences.is_empty() {
                self.names.release(slot);
            }
            if !problems.is_empty() {
                self.malformed.insert(slot, problems);
            }
        }
        if !delta.reshaped.is_empty() {
            self.names.forget_listings();
        }
        delta.unchecked.extend(dirty);
    }

    fn check_statements(&mut self, context: &Context, delta: &mut Delta) {
        let mut occurrences: Vec<_> = self.statement_blocks.values().flatten().cloned().collect();
        sort_occurrences(&mut occurrences, &self.sources);
        let statements = Statements::of(
            &occurrences,
            context.dialect,
            *self.path == *context.root,
            &self.sources,
            &|symbol| self.names.find(symbol).is_some(),
        );
        let (new, old) = (&statements, &self.statements);
        delta.changes_structure |= new.aliases != old.aliases;
        delta.changes_requirements |= new.aliases != old.aliases || new.providers != old.providers;
        // A call's `providers` are checked against the sources on both sides.
        delta.changes_structure |= !new
            .providers
            .iter()
            .map(|(name, it)| (name, &it.source))
            .eq(old.providers.iter().map(|(name, it)| (name, &it.source)));
        delta.changes_statements = true;
        self.statements = statements;
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        let of_chunks = self.flaws.values().flat_map(|flaws| &flaws.problems);
        let of_names = self.malformed.values().chain(self.verdicts.values()).flatten();
        of_chunks.chain(of_names).chain(&self.statements.problems)
    }

    pub fn has_syntax_errors(&self) -> bool {
        !self.sources.unreadable.is_empty() || self.flaws.values().any(|flaws| flaws.has_syntax_errors)
    }

    /// Whether text that could not be read may declare such names.
    pub fn may_hide(&self, names: HiddenNames) -> bool {
        let hides =
            |flaws: &Flaws| flaws.hidden == Some(HiddenNames::Anything) || flaws.hidden == Some(names);
        !self.sources.unreadable.is_empty() || self.flaws.values().any(hides)
    }
}

fn sort_occurrences(occurrences: &mut [Occurrence], sources: &SourceFiles) {
    occurrences.sort_by_cached_key(|it| (it.overrides, sources.position(it.header())));
}

/// Whether they look the same to other declarations, to the module tree and to the graph, links aside.
fn has_same_shape(old: &Declaration, new: &Declaration) -> bool {
    fn shape(declaration: &Declaration) -> impl PartialEq {
        let (outline, meta) = (&*declaration.outline, declaration.meta.as_deref());
        let is_wired = matches!(declaration.symbol, Symbol::Module(_) | Symbol::Provider(_));
        let is_visible = |name: &&PartName| {
            is_wired || matches!(name, PartName::Count | PartName::ForEach | PartName::Conditions)
        };
        let parts: SmallVec<[_; 8]> =
            declaration.parts.iter().map(|part| &part.name).filter(is_visible).collect();
        let source =
            meta.map(|meta| [&meta.source, &meta.version].map(|at| at.as_ref().map(|at| &at.expression)));
        let providers =
            (&outline.provider, &outline.providers, meta.is_some_and(|meta| meta.provider.is_some()));
        let flags = (outline.broken, outline.in_check, outline.constant, outline.default.is_some());
        (parts, source, providers, flags, &outline.deprecated, &outline.depends_on)
    }
    shape(old) == shape(new)
}
