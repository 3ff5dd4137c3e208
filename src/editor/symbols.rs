//! Lists of what is declared.

use std::ops::Range;

use tflive_config::{self as config, FolderId, declared_in};
use tflive_queries::View;
use tflive_syntax::{File, Span};

use super::Document;
use crate::location::Locator;
use crate::{Error, Location, Snapshot};

/// A declaration.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Symbol {
    /// As it is referred to: `var.a`, `data.aws_ami.a`, `output.a`.
    pub name: String,
    /// What sort of thing it is.
    pub kind: SymbolKind,
    /// Its header, or a local's name.
    pub location: Location,
    /// All its text, in the same file.
    pub extent: Range<usize>,
}

/// The sorts of [`Symbol`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SymbolKind {
    /// An input variable.
    Variable,
    /// A module-level local.
    Local,
    /// A managed or ephemeral resource, or a data source.
    Resource,
    /// A module call.
    Module,
    /// An output.
    Output,
    /// A provider configuration.
    Provider,
    /// A `check` block.
    Check,
}

impl Document {
    /// What the file declares, in order.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn symbols(&self) -> Result<Vec<Symbol>, Error> {
        self.read(|page| symbols(&self.snapshot, page.view, page.folder, page.file, "").collect())
    }
}

impl Snapshot {
    /// Up to `limit` declarations, in any module, whose names have the letters of `query` in order.
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn symbols(&self, query: &str, limit: usize) -> Result<Vec<Symbol>, Error> {
        self.read(|view| {
            let config = &view.config;
            let mut folders: Vec<_> = config.folders().collect();
            folders.sort_by_key(|id| (config.folder_path(*id) != &*view.root, config.folder_path(*id)));
            let files = folders.iter().flat_map(|&id| config.files(id).map(move |(_, file)| (id, file)));
            files.flat_map(|(folder, file)| symbols(self, view, folder, file, query)).take(limit).collect()
        })
    }
}

/// Whether a name has the letters of a query in order, in any case.
pub(super) fn matches(name: &str, query: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    query.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted))
}

fn symbols<'v>(
    snapshot: &'v Snapshot,
    view: &'v View,
    folder: FolderId,
    file: &'v File,
    query: &'v str,
) -> impl Iterator<Item = Symbol> {
    let mut locator = Locator::new(snapshot);
    let symbol = move |(symbol, header, whole): (config::Symbol, Span, Span)| {
        let kind = match symbol {
            config::Symbol::Variable(_) => SymbolKind::Variable,
            config::Symbol::Local(_) => SymbolKind::Local,
            config::Symbol::Resource { .. } => SymbolKind::Resource,
            config::Symbol::Module(_) => SymbolKind::Module,
            config::Symbol::Output(_) => SymbolKind::Output,
            config::Symbol::Provider(_) => SymbolKind::Provider,
            config::Symbol::Check(_) => SymbolKind::Check,
            config::Symbol::Unnamed(..) => return None,
        };
        let name = Some(symbol.to_string()).filter(|name| matches(name, query))?;
        let location = locator.locate(&view.config.place(folder, header)?);
        let extent = file.range(Span { end: whole.end.max(header.end), ..whole })?;
        Some(Symbol { name, kind, location, extent })
    };
    file.chunks.iter().flat_map(|placed| declared_in(&placed.chunk)).filter_map(symbol)
}
