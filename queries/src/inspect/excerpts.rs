//! The parts of a file's text that may spell out a sensitive value, so that excerpts can leave them out.
//!
//! It goes by names, and errs towards hiding: in text that did not parse, all that follows a telling name counts.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use tflive_config::supplied::SETTINGS_FILE;
use tflive_config::{Configuration, FolderId, Mode, PartName, ProviderName, Symbol};
use tflive_engine::closest;
use tflive_syntax::{
    Attribute, Block, Body, Expr, ExprId, Expression, File, Item, JsonKind, Name, PlacedChunk, parse_json,
    parse_native,
};

use crate::View;
use crate::secrets::flows::{Holder, Piece};
use crate::secrets::names::is_secret_name;
use crate::secrets::rules::{Rule, Rules};

/// Of the arguments, blocks and keys whose literals are secret.
type Names = BTreeSet<Name>;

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
        let (found, understood) = <_>::default();
        let judged = folder.or(self.sources().folder_of(Configuration::ROOT));
        let judged = judged.map(|folder| self.telling_names(folder)).unwrap_or_default();
        let mut search = Search { view: self, file: &file, judged, found, understood };
        match folder {
            Some(folder) => search.configuration(folder),
            None => search.supplied(path.ends_with(SETTINGS_FILE)),
        }
        search.found.sort_by_key(|range| range.start);
        search.found
    }

    fn marked_variables(&self, folder: FolderId) -> impl Iterator<Item = Name> {
        let mut rules = Rules::new(&self.config, &self.supplied.schemas);
        let symbols = self.config.declarations(folder).map(|declaration| &declaration.symbol);
        let variables = symbols.filter(|symbol| matches!(symbol, Symbol::Variable(_)));
        variables
            .filter(move |symbol| rules.of(folder, &Holder::value(Symbol::clone(symbol))).marked.is_whole())
            .map(|symbol| symbol.name().clone())
    }

    /// The names under which the text of each declaration of a folder gives secrets. All locals share one entry.
    fn telling_names(&self, folder: FolderId) -> HashMap<Symbol, Names> {
        let mut names: HashMap<Symbol, Names> = HashMap::new();
        for (module, Holder { symbol, piece }, ruling) in self.secrets.verdict().rulings() {
            if self.config.module(module).is_none_or(|module| module.folder() != Some(folder)) {
                continue;
            }
            let own = match piece {
                Piece::Part(PartName::Local(name) | PartName::Argument(name)) => name.clone(),
                Piece::Part(PartName::ForEach) | Piece::Formula(..) => "for_each".into(),
                _ => symbol.name().clone(),
            };
            let key = if let Symbol::Local(_) = symbol { LOCALS } else { symbol.clone() };
            let telling = ruling.given.telling_names(&own);
            if !telling.is_empty() {
                names.entry(key).or_default().extend(telling);
            }
        }
        names
    }
}

const LOCALS: Symbol = Symbol::Local(Name::new_static(""));

/// Finds the secret ranges of one file.
struct Search<'a> {
    view: &'a View,
    file: &'a File,
    judged: HashMap<Symbol, Names>,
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
            let guessed = self.guessed_names(placed);
            names.extend(guessed.clone());
            for block in body.blocks() {
                let own = &self.secret_names(folder, block, placed) | &guessed;
                self.body(&block.body, &own, false);
                names.extend(own);
            }
            body.attributes().for_each(|attribute| self.attribute(attribute, &names, false));
            self.finish_chunk(placed, &names);
        }
    }

    /// The words of a chunk that are named like secrets. Text may not parse, so no schema can clear them.
    fn guessed_names(&self, placed: &PlacedChunk) -> Names {
        let words = self.file.text[placed.range.clone()]
            .split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
        words.filter(|word| is_secret_name(word) && *word != "sensitive").map(Name::new).collect()
    }

    /// The names that a block's type makes secret, even if the block is too broken to be declared.
    fn ruled_names(&self, folder: FolderId, symbol: Symbol) -> Names {
        let judged = self.judged.get(&symbol).cloned().unwrap_or_default();
        let mut rules = Rules::new(&self.view.config, &self.view.supplied.schemas);
        let rule = rules.of(folder, &Holder::value(symbol));
        rule.marked.or(&rule.hidden).telling_names(&Name::default()).into_iter().chain(judged).collect()
    }

    fn secret_names(&self, folder: FolderId, block: &Block, placed: &PlacedChunk) -> Names {
        let label =
            |index: usize| block.labels.get(index).map(|label| label.text.clone()).unwrap_or_default();
        let judged = |symbol: &Symbol| self.judged.get(symbol).cloned().unwrap_or_default();
        let with_arguments = |symbol: Symbol, arguments: &[&str]| {
            let text = &self.file.text[placed.range.clone()];
            let says = |flag: &str| match block.body.attribute(flag) {
                Some(Attribute { expression, .. }) => expression[expression.root()] != Expr::Bool(false),
                None => !placed.chunk.errors.is_empty() && text.contains(flag),
            };
            let mut names = judged(&symbol);
            let declared = self.view.config.declaration(folder, &symbol);
            let is_marked = declared.is_some_and(|it| it.outline.sensitive || it.outline.ephemeral);
            if names.remove(symbol.name()) || is_marked || says("sensitive") || says("ephemeral") {
                names.extend(arguments.iter().map(Name::new));
            }
            names
        };
        let resource =
            |mode| self.ruled_names(folder, Symbol::Resource { mode, kind: label(0), name: label(1) });
        match block.kind.text.as_str() {
            "variable" => with_arguments(Symbol::Variable(label(0)), &["default", "type", "value"]),
            "output" => with_arguments(Symbol::Output(label(0)), &["value"]),
            "locals" => judged(&LOCALS),
            "module" => {
                let child = self.view.config.called_folder(folder, &label(0));
                let marked = child.into_iter().flat_map(|child| self.view.marked_variables(child));
                marked.chain(judged(&Symbol::Module(label(0)))).collect()
            }
            "resource" => resource(Mode::Managed),
            "data" => resource(Mode::Data),
            "ephemeral" => resource(Mode::Ephemeral),
            "provider" => {
                self.ruled_names(folder, Symbol::Provider(ProviderName { name: label(0), alias: None }))
            }
            "check" => block.body.blocks().flat_map(|data| self.secret_names(folder, data, placed)).collect(),
            _ => Names::new(),
        }
    }

    /// A value for an undeclared variable counts as secret, since its name may be a slip.
    fn supplied(&mut self, is_settings: bool) {
        let (view, root) = (self.view, self.view.sources().folder_of(Configuration::ROOT));
        let variables = self.judged.iter().filter(|(symbol, _)| matches!(symbol, Symbol::Variable(_)));
        let mut secret: Names = variables.flat_map(|(_, names)| names.iter().cloned()).collect();
        secret.extend(root.into_iter().flat_map(|root| view.marked_variables(root)));
        let is_plain = |name: &str| {
            let declared =
                root.and_then(|root| view.config.declaration(root, &Symbol::Variable(name.into())));
            declared.is_some() && !secret.contains(name)
        };
        for placed in &self.file.chunks {
            let mut names = &secret | &self.guessed_names(placed);
            for item in &placed.chunk.body.items {
                match item {
                    Item::Attribute(attribute) if is_settings => {
                        let keys = keys_of(&attribute.expression);
                        names.extend(keys.filter(|key| !is_plain(key)).map(Name::new));
                        self.attribute(attribute, &names, false);
                    }
                    Item::Attribute(attribute) if is_plain(&attribute.name.text) => {
                        let own = self.judged.get(&Symbol::Variable(attribute.name.text.clone()));
                        let inner = &own.cloned().unwrap_or_default() | &self.guessed_names(placed);
                        self.attribute(attribute, &inner, false);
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
        let names: Names = match label.and_then(|kind| self.view.supplied.schemas.resource(mode, &kind.text))
        {
            Some(schema) => {
                let marked = Rule::of_schema(&schema).marked.telling_names(&Name::default());
                in_chunk.iter().filter(|name| is_secret_name(name)).cloned().chain(marked).collect()
            }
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
            self.understood.extend(self.file.range(attribute.span()));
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
