//! The requests about names: navigation, symbols, signatures and completion.

use std::collections::BTreeMap;

use gen_lsp_types::{self as lsp, CompletionItemKind, Position};
use serde_json::{Value as Json, json};
use tflive::Snapshot;
use tflive::editor::{Completion, CompletionKind, Symbol, SymbolKind, WorkspaceSnapshot, real_path};

use super::failure::Answer;
use super::files::Files;
use super::sight::Sight;

const MAX_WORKSPACE_SYMBOLS: usize = 500;

impl Sight {
    pub fn definition(&self, position: Position) -> Answer {
        let offset = self.text.offset(position);
        let found = match (self.shown(), &self.input) {
            (Some(document), _) => document.definition(offset)?,
            (_, Some(input)) => input.definition(offset)?,
            _ => None,
        };
        Ok(json!(found.map(|location| self.files.location(&location))))
    }

    pub fn references(
        &self,
        search: &WorkspaceSnapshot,
        position: Position,
        with_declaration: bool,
    ) -> Answer {
        let Some((document, offset)) = self.anchor(self.text.offset(position))? else { return Ok(json!([])) };
        let _progress = self.client.progress("Finding references");
        let wanted = search
            .references(&document, offset)?
            .into_iter()
            .filter(|it| with_declaration || !it.is_definition);
        Ok(wanted.map(|found| json!(self.files.location(&found.location))).collect())
    }

    pub fn symbols(&self) -> Answer {
        let Some(document) = self.shown() else { return Ok(Json::Null) };
        let has_extents =
            self.client.supports("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
        let convert = |symbol: &Symbol| match has_extents {
            true => json!({
                "name": symbol.name,
                "kind": symbol_kind(symbol),
                "range": self.text.range(&symbol.extent),
                "selectionRange": self.text.range(&symbol.location.range()),
            }),
            false => flat_symbol(symbol, &self.files),
        };
        Ok(document.symbols()?.iter().map(convert).collect())
    }

    pub fn signature(&self, position: Position) -> Answer {
        let found = self.shown().map(|document| document.signature(self.text.offset(position)));
        let Some(signature) = found.transpose()?.flatten() else { return Ok(Json::Null) };
        let parameters: Vec<_> = signature.parameters.iter().map(|label| json!({ "label": label })).collect();
        Ok(json!({
            "signatures": [{ "label": signature.label, "documentation": signature.description, "parameters": parameters }],
            "activeSignature": 0,
            "activeParameter": signature.active.unwrap_or(parameters.len()),
        }))
    }

    pub fn completions(&self, position: Position) -> Answer {
        let found = match (self.shown(), &self.input) {
            (Some(document), _) => document.completions(self.text.offset(position))?,
            (_, Some(input)) => input.completions(self.text.offset(position))?,
            _ => return Ok(Json::Null),
        };
        let item = |completion: Completion| {
            // Clients match all the text that is replaced, and a key in brackets replaces its dot.
            let dot = if self.text.as_str()[completion.range.clone()].starts_with('.') { "." } else { "" };
            lsp::CompletionItem {
                kind: Some(completion_kind(&completion)),
                filter_text: Some(format!("{dot}{}", completion.label)),
                text_edit: Some(
                    lsp::TextEdit { range: self.text.range(&completion.range), new_text: completion.text }
                        .into(),
                ),
                label: completion.label,
                detail: completion.detail,
                documentation: completion.description.map(Into::into),
                ..Default::default()
            }
        };
        Ok(json!({ "isIncomplete": true, "items": Vec::from_iter(found.into_iter().map(item)) }))
    }
}

pub fn workspace_symbols(snapshots: &[Snapshot], query: &str, files: &Files) -> Answer {
    let mut symbols = BTreeMap::new();
    for snapshot in snapshots {
        for symbol in snapshot.symbols(query, MAX_WORKSPACE_SYMBOLS)? {
            symbols.insert((real_path(symbol.location.path()), symbol.location.start()), symbol);
        }
    }
    Ok(symbols.values().take(MAX_WORKSPACE_SYMBOLS).map(|symbol| flat_symbol(symbol, files)).collect())
}

fn flat_symbol(symbol: &Symbol, files: &Files) -> Json {
    json!({ "name": symbol.name, "kind": symbol_kind(symbol), "location": files.location(&symbol.location) })
}

/// The nearest of the protocol's kinds.
fn symbol_kind(symbol: &Symbol) -> lsp::SymbolKind {
    match symbol.kind {
        SymbolKind::Module => lsp::SymbolKind::Module,
        SymbolKind::Provider => lsp::SymbolKind::Package,
        SymbolKind::Output => lsp::SymbolKind::Property,
        SymbolKind::Variable => lsp::SymbolKind::Variable,
        SymbolKind::Local => lsp::SymbolKind::Constant,
        _ => lsp::SymbolKind::Object,
    }
}

fn completion_kind(completion: &Completion) -> CompletionItemKind {
    match completion.kind {
        CompletionKind::Function => CompletionItemKind::Function,
        CompletionKind::Member => CompletionItemKind::Field,
        CompletionKind::Argument => CompletionItemKind::Property,
        CompletionKind::Block => CompletionItemKind::Struct,
        _ => CompletionItemKind::Variable,
    }
}
