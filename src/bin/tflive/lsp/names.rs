//! The requests about names: navigation, renaming, symbols, signatures and completion.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use tflive::Location;
use tflive::editor::{Completion, CompletionKind, Document, Symbol, SymbolKind};

use super::Server;
use super::protocol::{Answer, AtPosition, Failure, InDocument, Query, References, Rename};

const MAX_WORKSPACE_SYMBOLS: usize = 500;

impl Server {
    pub(super) fn definition(&mut self, params: AtPosition) -> Answer {
        let Some(target) = self.target(&params.text_document.uri)? else { return Ok(Json::Null) };
        let found = target.shown().definition(target.text.offset(params.position))?;
        Ok(found.map(|location| self.workspace.location(&location, self.client.encoding)).into())
    }

    /// Asks every root module that can see what is named at a position, and merges the answers.
    fn in_every_root(
        &mut self,
        at: &AtPosition,
        ask: impl Fn(&Document, usize) -> Result<Vec<Location>, tflive::Error>,
    ) -> Result<Vec<Location>, Failure> {
        let Some(target) = self.target(&at.text_document.uri)? else { return Ok(Vec::new()) };
        let offset = target.text.offset(at.position);
        let mut found = ask(target.shown(), offset)?;
        if let Some(definition) = target.shown().definition(offset)? {
            let (path, offset) = (definition.path(), definition.range().start);
            let is_interface = |symbol: &Symbol| {
                matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Output)
                    && symbol.extent.contains(&offset)
            };
            if let Some((_, home)) = self.workspace.documents(path).first()
                && home.symbols()?.iter().any(is_interface)
            {
                self.workspace.load_for(path, usize::MAX, &self.client)?;
                for (_, document) in self.workspace.documents(path) {
                    found.extend(ask(&document, offset)?);
                }
            }
        }
        found.sort_by(|a, b| (a.path(), a.start()).cmp(&(b.path(), b.start())));
        found.dedup_by(|a, b| (a.path(), a.start()) == (b.path(), b.start()));
        Ok(found)
    }

    pub(super) fn references(&mut self, params: References) -> Answer {
        let found = self.in_every_root(&params.at, |document, offset| {
            let all = document.references(offset)?.into_iter();
            let wanted = all.filter(|found| params.context.include_declaration || !found.is_definition);
            Ok(wanted.map(|found| found.location).collect())
        })?;
        Ok(found.iter().map(|location| self.workspace.location(location, self.client.encoding)).collect())
    }

    pub(super) fn prepare_rename(&mut self, params: AtPosition) -> Answer {
        let Some(target) = self.target(&params.text_document.uri)? else { return Ok(Json::Null) };
        let name = target.shown().name_at(target.text.offset(params.position))?;
        Ok(json!(name.map(|name| target.text.range(&name))))
    }

    pub(super) fn rename(&mut self, params: Rename) -> Answer {
        let mut changes: BTreeMap<String, Vec<Json>> = BTreeMap::new();
        for location in
            self.in_every_root(&params.at, |document, offset| document.rename(offset, &params.new_name))?
        {
            let range = self.workspace.location(&location, self.client.encoding)["range"].take();
            let edits = changes.entry(self.workspace.uri(location.path())).or_default();
            edits.push(json!({ "range": range, "newText": params.new_name }));
        }
        Ok(json!({ "changes": changes }))
    }

    fn flat_symbol(&self, symbol: &Symbol) -> Json {
        let location = self.workspace.location(&symbol.location, self.client.encoding);
        json!({ "name": symbol.name, "kind": symbol_kind(symbol), "location": location })
    }

    pub(super) fn document_symbols(&mut self, params: InDocument) -> Answer {
        let Some(target) = self.target(&params.text_document.uri)? else { return Ok(Json::Null) };
        let has_extents =
            self.client.supports("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
        let convert = |symbol: &Symbol| match has_extents {
            true => json!({
                "name": symbol.name,
                "kind": symbol_kind(symbol),
                "range": target.text.range(&symbol.extent),
                "selectionRange": target.text.range(&symbol.location.range()),
            }),
            false => self.flat_symbol(symbol),
        };
        Ok(target.shown().symbols()?.iter().map(convert).collect())
    }

    pub(super) fn workspace_symbols(&mut self, params: Query) -> Answer {
        let mut symbols = BTreeMap::new();
        for project in self.workspace.roots() {
            for symbol in project.snapshot().symbols(&params.query, MAX_WORKSPACE_SYMBOLS)? {
                symbols.insert((symbol.location.path().to_owned(), symbol.location.start()), symbol);
            }
        }
        Ok(symbols.values().take(MAX_WORKSPACE_SYMBOLS).map(|symbol| self.flat_symbol(symbol)).collect())
    }

    pub(super) fn signature(&mut self, params: AtPosition) -> Answer {
        let Some(target) = self.target(&params.text_document.uri)? else { return Ok(Json::Null) };
        let Some(signature) = target.shown().signature(target.text.offset(params.position))? else {
            return Ok(Json::Null);
        };
        let parameters: Vec<_> = signature.parameters.iter().map(|label| json!({ "label": label })).collect();
        Ok(json!({
            "signatures": [{ "label": signature.label, "documentation": signature.description, "parameters": parameters }],
            "activeSignature": 0,
            "activeParameter": signature.active.unwrap_or(parameters.len()),
        }))
    }

    pub(super) fn completions(&mut self, params: AtPosition) -> Answer {
        let Some(target) = self.target(&params.text_document.uri)? else { return Ok(Json::Null) };
        let item = |completion: Completion| {
            // Clients match all the text that is replaced, and a key in brackets replaces its dot.
            let dot = if target.text.as_str()[completion.range.clone()].starts_with('.') { "." } else { "" };
            let mut item = json!({
                "label": completion.label,
                "kind": completion_kind(&completion),
                "filterText": format!("{dot}{}", completion.label),
                "textEdit": { "range": target.text.range(&completion.range), "newText": completion.text },
            });
            for (field, text) in [("detail", completion.detail), ("documentation", completion.description)] {
                text.into_iter().for_each(|text| item[field] = text.into());
            }
            item
        };
        let items: Vec<_> =
            target.shown().completions(target.text.offset(params.position))?.into_iter().map(item).collect();
        Ok(json!({ "isIncomplete": true, "items": items }))
    }
}

/// The protocol's number for the nearest of its kinds.
fn symbol_kind(symbol: &Symbol) -> u8 {
    match symbol.kind {
        SymbolKind::Module => 2,
        SymbolKind::Provider => 4,
        SymbolKind::Output => 7,
        SymbolKind::Variable => 13,
        SymbolKind::Local => 14,
        _ => 19,
    }
}

fn completion_kind(completion: &Completion) -> u8 {
    match completion.kind {
        CompletionKind::Function => 3,
        CompletionKind::Member => 5,
        CompletionKind::Argument => 10,
        CompletionKind::Block => 22,
        _ => 6,
    }
}
