//! The configuration files of one folder, and which chunks came and went when they were read again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflive_syntax::{ChunkId, File, JsonKind, PlacedChunk, Span, parse_json, parse_native};

use super::Context;
use super::declared_names::DeclaredNames;
use super::role::Role;
use crate::files::{FileKind, Unreadable, source_text};
use crate::finding::Place;

struct SourceFile {
    path: Arc<Path>,
    role: Role,
    file: File,
}

/// The parsed files of one folder.
#[derive(Clone, Default)]
pub(super) struct SourceFiles {
    files: BTreeMap<Arc<Path>, Arc<SourceFile>>,
    /// Each with its cause.
    pub unreadable: BTreeMap<Arc<Path>, Unreadable>,
    owners: FxHashMap<ChunkId, Arc<SourceFile>>,
}

/// The chunks that left a file and entered it. A chunk that changed places with others does both.
#[derive(Default)]
pub(super) struct Edit {
    pub removed: Vec<(ChunkId, DeclaredNames)>,
    pub added: Vec<(ChunkId, DeclaredNames)>,
}

/// A file to read, or with no role, to drop.
pub(super) type Request = (Arc<Path>, Option<Role>);

impl SourceFiles {
    pub fn files(&self) -> impl Iterator<Item = (&Arc<Path>, &File)> {
        self.files.iter().map(|(path, source)| (path, &source.file))
    }

    pub fn file(&self, path: &Path) -> Option<&File> {
        self.files.get(path).map(|source| &source.file)
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.files.contains_key(path) || self.unreadable.contains_key(path)
    }

    /// The file and offset of a span's start, which order spans as Terraform reads them.
    pub fn position(&self, span: Span) -> Option<(&Arc<Path>, usize)> {
        let source = self.owners.get(&span.chunk)?;
        Some((&source.path, source.file.range(span)?.start))
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        let SourceFile { path, file, .. } = &**self.owners.get(&span.chunk)?;
        let Range { start, end } = file.range(span)?;
        Some(Place { path: path.clone(), text: file.text.clone(), range: start..end.max(start) })
    }

    /// Compares a listing with the files held: those that are gone, new, or `stale`.
    pub fn requests(
        &self,
        listing: impl Iterator<Item = (Arc<Path>, FileKind)>,
        context: &Context,
        stale: impl Fn(&Path) -> bool,
    ) -> Vec<Request> {
        let with_role = |(path, _): (Arc<Path>, _)| Role::of(&path, context.dialect).map(|role| (path, role));
        let mut wanted: BTreeMap<_, _> =
            listing.filter(|(_, kind)| *kind != FileKind::Folder).filter_map(with_role).collect();
        let hidden: BTreeSet<_> = (wanted.iter())
            .flat_map(|(path, role)| role.hidden_files(path, path.starts_with(context.data_folder)))
            .collect();
        wanted.retain(|path, _| !hidden.contains(&**path));
        let gone = self.files.keys().chain(self.unreadable.keys()).filter(|path| !wanted.contains_key(*path));
        let mut requests: Vec<Request> = gone.map(|path| (path.clone(), None)).collect();
        wanted.retain(|path, _| stale(path) || !self.holds(path));
        requests.extend(wanted.into_iter().map(|(path, role)| (path, Some(role))));
        requests
    }

    pub fn read(&mut self, requests: Vec<Request>, context: &Context) -> Vec<Edit> {
        let read = |(path, role): Request| {
            let old = self.files.get(&path).map(Arc::as_ref);
            let new = role.map(|role| {
                let file = parse(&path, role, old.map(|old| &old.file), context)?;
                Ok(SourceFile { path: path.clone(), role, file })
            });
            let edit = compare(old, new.as_ref().and_then(|new: &Result<_, Unreadable>| new.as_ref().ok()));
            (path, new, edit)
        };
        let results: Vec<_> = requests.into_par_iter().map(read).collect();
        self.owners.reserve(results.iter().map(|(.., edit)| edit.added.len()).sum());
        let store = |(path, new, edit): (Arc<Path>, _, Edit)| {
            for (id, _) in &edit.removed {
                self.owners.remove(id);
            }
            self.files.remove(&path);
            self.unreadable.remove(&path);
            match new {
                Some(Ok(source)) => {
                    let source = Arc::<SourceFile>::new(source);
                    self.owners
                        .extend(source.file.chunks.iter().map(|placed| (placed.chunk.id, source.clone())));
                    self.files.insert(path, source);
                }
                Some(Err(cause)) => drop(self.unreadable.insert(path, cause)),
                None => {}
            }
            edit
        };
        results.into_iter().map(store).collect()
    }
}

fn parse(path: &Path, role: Role, old: Option<&File>, context: &Context) -> Result<File, Unreadable> {
    let bytes = context.files.read(path)?;
    let text = source_text(&bytes)?;
    let parse = |text| match role.is_json {
        true => parse_json(text, JsonKind::Configuration),
        false => parse_native(text, old),
    };
    Ok(match (old, context.copies) {
        (Some(old), _) if *old.text == *text => old.clone(),
        (_, Some(copies)) => copies.get_or_parse(path, text.into(), parse),
        (None, None) => context.shared.parse(path, text, parse),
        _ => parse(text.into()),
    })
}

fn compare(old: Option<&SourceFile>, new: Option<&SourceFile>) -> Edit {
    let Some(role) = old.or(new).map(|source| source.role) else { return Edit::default() };
    let [old, new] = [old, new].map(|source| source.map_or(&[][..], |source| &source.file.chunks));
    let is_same = |(a, b): &(&PlacedChunk, &PlacedChunk)| Arc::ptr_eq(&a.chunk, &b.chunk);
    let head = old.iter().zip(new).take_while(is_same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
    let [old, new] = [old, new].map(|chunks| &chunks[head..chunks.len() - tail]);

    let ids = |chunks: &[PlacedChunk]| chunks.iter().map(|placed| placed.chunk.id).collect::<Vec<_>>();
    let before: FxHashSet<_> = ids(old).into_iter().collect();
    let mut kept = ids(new);
    kept.retain(|id| before.contains(id));
    let mut stays: FxHashSet<_> = kept.iter().copied().collect();
    // Order decides which of two declarations is the duplicate.
    if !ids(old).iter().filter(|id| stays.contains(id)).eq(&kept) {
        stays.clear();
    }
    let declared = |chunks: &[PlacedChunk]| {
        let changed = chunks.iter().map(|placed| &placed.chunk).filter(|chunk| !stays.contains(&chunk.id));
        let mut all = Vec::with_capacity(chunks.len() - stays.len());
        all.extend(changed.map(|it| (it.id, DeclaredNames::of(it, role.overrides, role.is_json))));
        all
    };
    Edit { removed: declared(old), added: declared(new) }
}
