//! From a place in a file, or from an address, to what is declared there.

use std::path::Path;

use tflive_syntax::{Attribute, Chunk, File, Span};

use super::declared_names::DeclaredNames;
use super::{Configuration, Declaration, FolderId, ModuleId, Symbol};
use crate::address::ObjectPath;

impl Configuration {
    /// A configuration file of a folder in use.
    pub fn file(&self, path: &Path) -> Option<(FolderId, &File)> {
        let folder = *self.folders.ids.get(path.parent()?)?;
        Some((folder, self.folders.loaded.get(&folder)?.sources.file(path)?))
    }

    /// The chains of calls that lead to a folder.
    pub fn modules_in(&self, folder: FolderId) -> impl Iterator<Item = ModuleId> {
        // The root comes first, and nothing may call it.
        let candidates = if folder == Self::ROOT_FOLDER { 1 } else { usize::MAX };
        let modules = self.modules().take(candidates);
        modules.filter(move |(_, module)| module.folder() == Some(folder)).map(|(id, _)| id)
    }

    /// The resource or module call at a path from a module, whatever the keys, and the module that declares it.
    pub fn find(&self, from: ModuleId, path: &ObjectPath) -> Option<(ModuleId, &Declaration)> {
        let ((last, _), calls) = path.0.split_last()?;
        let module = calls.iter().try_fold(from, |module, (call, _)| self.child(module, call.name()))?;
        Some((module, self.declaration(self.tree.folder(module)?, last)?))
    }

    /// The folder that a module call in another leads to.
    pub fn called_folder(&self, from: FolderId, call: &str) -> Option<FolderId> {
        self.module(self.child(self.modules_in(from).next()?, call)?)?.folder()
    }
}

/// The names that a chunk declares or overrides, each with its header and all its text.
pub fn declared_in(chunk: &Chunk) -> impl Iterator<Item = (Symbol, Span, Span)> + use<> {
    DeclaredNames::of(chunk, false, false).names.into_iter().map(|(symbol, occurrence)| {
        (symbol, occurrence.header(), occurrence.local().map_or(occurrence.block.span, Attribute::span))
    })
}
