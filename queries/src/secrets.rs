//! The parts of a file's text that may spell out a sensitive value, so that excerpts can leave them out.
//!
//! It goes by names, and errs towards hiding: in text that did not parse, all that follows a telling name counts.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tflive_engine::closest;
use tflive_providers::{BlockSchema, Field};
use tflive_syntax::{
    Attribute, Block, Body, Expr, ExprId, Expression, File, Item, JsonKind, Name, PlacedChunk, Span,
    parse_json, parse_native,
};

use crate::View;
use crate::config::{Configuration, FolderId, Mode, Outline, Symbol};
use crate::supplied::SETTINGS_FILE;

/// Of the arguments, blocks and keys whose literals are secret.
type Names = BTreeSet<Name>;

fn is_secret(outline: &Outline) -> bool {
    outline.sensitive || outline.ephemeral
}

impl View {
    /// Byte ranges of a file of configuration, variables, mocks or settings, in order of their starts.
    pub fn secrets_in(&self, path: &Path, text: &Arc<str>) -> Vec<Range<usize>> {
        let mut files =
            self.config.folders().flat_map(|id| self.config.files(id).map(move |file| (id, file)));
        let (folder, file) = match files.find(|(_, (known, _))| &***known == path) {
            Some((folder, (_, file))) => (Some(folder), file.clone()),
            None if path.extension() == Some("json".as_ref()) => {
                (None, parse_json(text.clone(), JsonKind::Variables))
            }
            None => (None, parse_native(text.clone(), None)),
        };
        let mut search = Search { view: self, file: &file, found: Vec::new(), understood: Vec::new() };
        match folder {
            Some(folder) => search.configuration(folder),
            None => search.supplied(path.ends_with(SETTINGS_FILE)),
        }
        search.found.sort_by_key(|range| range.start);
        search.found
    }

    fn secret_variables(&self, folder: FolderId) -> impl Iterator<Item = Name> {
        self.config.declarations(folder).filter_map(|declaration| match &declaration.symbol {
            Symbol::Variable(name) if is_secret(&declaration.outline) || declaration.outline.broken => {
                Some(name.clone())
            }
            _ => None,
        })
    }
}

struct Search<'a> {
    view: &'a View,
    file: &'a File,
    found: Vec<Range<usize>>,
    /// The arguments of the current chunk that parsed, in order.
    understood: Vec<Range<usize>>,
}

impl Search<'_> {
    fn configuration(&mut self, folder: FolderId) {
        // A misplaced brace leaves the rest of a block outside it, so its names last until the next block.
        let mut names = Names::new();
        for placed in &self.file.chunks {
            let body = &placed.chunk.body;
            if body.blocks().next().is_some() {
                names.clear();
            } else {
                names.insert("default".into());
            }
            for block in body.blocks() {
                let own = self.secret_names(folder, block, placed);
                self.body(&block.body, &own, false);
                names.extend(own);
            }
            body.attributes().for_each(|attribute| self.attribute(attribute, &names, false));
            self.finish_chunk(placed, &names);
        }
    }

    fn secret_names(&self, folder: FolderId, block: &Block, placed: &PlacedChunk) -> Names {
        let (config, schemas) = (&self.view.config, &self.view.supplied.schemas);
        let Some(label) = block.labels.first().map(|label| &label.text) else { return Names::new() };
        let if_marked = |symbol: Symbol, names: &[&str]| {
            let text = &self.file.text[placed.range.clone()];
            let says = |flag: &str| match block.body.attribute(flag) {
                Some(Attribute { expression, .. }) => expression[expression.root()] != Expr::Bool(false),
                None => !placed.chunk.errors.is_empty() && text.contains(flag),
            };
            let declared = config.declaration(folder, &symbol).is_some_and(|known| is_secret(&known.outline));
            let is_marked = declared || says("sensitive") || says("ephemeral");
            names.iter().filter(|_| is_marked).map(Name::new).collect()
        };
        match block.kind.text.as_str() {
            "variable" => if_marked(Symbol::Variable(label.clone()), &["default", "type", "value"]),
            "output" => if_marked(Symbol::Output(label.clone()), &["value"]),
            "resource" => sensitive_fields(schemas.resource(Mode::Managed, label)),
            "data" => sensitive_fields(schemas.resource(Mode::Data, label)),
            "ephemeral" => sensitive_fields(schemas.resource(Mode::Ephemeral, label)),
            "provider" => sensitive_fields(schemas.provider(label)),
            "check" => block.body.blocks().flat_map(|data| self.secret_names(folder, data, placed)).collect(),
            "module" => {
                let caller = config.modules().find(|(_, module)| module.folder() == Some(folder));
                let child = caller.and_then(|(id, _)| config.module(config.child(id, label)?)?.folder());
                child.into_iter().flat_map(|child| self.view.secret_variables(child)).collect()
            }
            _ => Names::new(),
        }
    }

    /// A value for an undeclared variable counts as secret, since its name may be a slip.
    fn supplied(&mut self, is_settings: bool) {
        let (view, root) = (self.view, self.view.sources().folder_of(Configuration::ROOT));
        let secret: Names = root.into_iter().flat_map(|root| view.secret_variables(root)).collect();
        let is_plain = |name: &str| {
            let declared =
                root.and_then(|root| view.config.declaration(root, &Symbol::Variable(name.into())));
            declared.is_some() && !secret.contains(name)
        };
        for placed in &self.file.chunks {
            let mut names = secret.clone();
            for item in &placed.chunk.body.items {
                match item {
                    Item::Attribute(attribute) if is_settings => {
                        let keys = keys_of(&attribute.expression);
                        names.extend(keys.filter(|key| !is_plain(key)).map(Name::new));
                        self.attribute(attribute, &names, false);
                    }
                    Item::Attribute(attribute) if is_plain(&attribute.name.text) => {
                        self.attribute(attribute, &Names::new(), false);
                    }
                    Item::Attribute(attribute) => self.attribute(attribute, &Names::new(), true),
                    Item::Block(block) => self.mock(block, &mut names),
                }
            }
            if placed.chunk.body.items.is_empty() && !is_settings {
                self.found.push(placed.range.clone());
            }
            self.finish_chunk(placed, &names);
        }
    }

    /// With no schema to say otherwise, any value in a mock may be secret.
    fn mock(&mut self, block: &Block, in_chunk: &mut Names) {
        let mode = if block.kind.text == "mock_data" { Mode::Data } else { Mode::Managed };
        let label = block.labels.first();
        let names = match label.and_then(|kind| self.view.supplied.schemas.resource(mode, &kind.text)) {
            Some(schema) => sensitive_fields(Some(schema)),
            None => ["defaults", "values", "outputs"].map(Name::new_static).into(),
        };
        let is_mock = ["mock_", "override_"].iter().any(|start| block.kind.text.starts_with(start));
        block.body.attributes().for_each(|attribute| self.attribute(attribute, &names, !is_mock));
        block.body.blocks().for_each(|inner| self.mock(inner, in_chunk));
        in_chunk.extend(names);
    }

    fn body(&mut self, body: &Body, names: &Names, is_secret: bool) {
        for item in &body.items {
            match item {
                Item::Attribute(attribute) => self.attribute(attribute, names, is_secret),
                Item::Block(block) => {
                    self.body(&block.body, names, is_secret || names.contains(&block.kind.text))
                }
            }
        }
    }

    fn attribute(&mut self, attribute: &Attribute, names: &Names, is_secret: bool) {
        let Attribute { name, expression, map, .. } = attribute;
        let root = expression.root();
        if expression[root] != Expr::Invalid {
            self.understood.extend(self.file.range(Span { start: name.span.start, ..map.whole() }));
        }
        let mut pending = vec![(root, is_secret || is_among(&name.text, names))];
        while let Some((id, is_secret)) = pending.pop() {
            match &expression[id] {
                _ if is_secret && has_literal(expression, id) => {
                    self.found.extend(self.file.range(map.span(id)))
                }
                _ if is_secret => {}
                Expr::Object(object) => pending.extend(object.items.iter().flat_map(|item| {
                    let is_named = expression[item.key].as_str().is_some_and(|key| is_among(key, names));
                    [(item.key, false), (item.value, is_named)]
                })),
                node => {
                    let marks = matches!(node, Expr::Call(call) if call.name.trim_start_matches("core::") == "sensitive");
                    pending.extend(node.children().map(|child| (child, marks)));
                }
            }
        }
    }

    fn finish_chunk(&mut self, placed: &PlacedChunk, names: &Names) {
        let mut understood = std::mem::take(&mut self.understood);
        if placed.chunk.errors.is_empty() {
            return;
        }
        understood.sort_by_key(|range| range.start);
        let is_loose = |at: &usize| {
            let before = understood.partition_point(|range| range.start <= *at);
            understood[..before].last().is_none_or(|range| range.end <= *at)
        };
        let Range { start, end } = placed.range;
        let first = |word: &str| {
            self.file.text[start..end].match_indices(word).map(|(at, _)| start + at).find(is_loose)
        };
        let from = names.iter().map(Name::as_str).chain(["sensitive("]).filter_map(first).min();
        self.found.extend(from.map(|from| from..end));
    }
}

/// A misspelt name counts, since it is sure to draw a diagnostic.
fn is_among(name: &str, names: &Names) -> bool {
    names.contains(name) || closest(name, names.iter().map(Name::as_str)).is_some()
}

fn keys_of(expression: &Expression) -> impl Iterator<Item = &str> {
    let items = match &expression[expression.root()] {
        Expr::Object(object) => &*object.items,
        _ => &[],
    };
    items.iter().filter_map(|item| expression[item.key].as_str())
}

/// A bare word counts, since it may be a secret without its quotes. The steps of a reference do not.
fn has_literal(expression: &Expression, id: ExprId) -> bool {
    match &expression[id] {
        Expr::Invalid | Expr::Int(_) | Expr::Number(_) | Expr::String(_) | Expr::Symbol(_) => true,
        Expr::Attribute { base, .. } | Expr::Index { base, .. } | Expr::Splat { base, .. } => {
            !matches!(expression[*base], Expr::Symbol(_)) && has_literal(expression, *base)
        }
        node => node.children().any(|child| has_literal(expression, child)),
    }
}

/// At any depth.
fn sensitive_fields(schema: Option<Arc<BlockSchema>>) -> Names {
    let (mut names, mut pending) = (Names::new(), Vec::from_iter(schema));
    while let Some(schema) = pending.pop() {
        for (name, field) in &schema.fields {
            if matches!(field, Field::Attribute(attribute) if attribute.sensitive || attribute.write_only) {
                names.insert(name.clone());
            }
            pending.extend(field.nested().map(|nested| nested.block.clone()));
        }
    }
    names
}
