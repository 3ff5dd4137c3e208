//! Turns the blocks that declare one name into its `Declaration`, and checks their shape.

mod body;
mod lifecycle;
mod merge;
mod meta;
mod objects;
mod provisioning;
mod refactoring;
mod requirements;
mod shape;
mod statements;
mod values;

use std::borrow::Cow;
use std::sync::Arc;

use tflive_providers::Schemas;
use tflive_syntax::{Attribute, Block, Code, Span};

use self::body::Sites;
pub(super) use self::requirements::invalid_constraint;
use self::shape::BlockReader;
pub(super) use self::shape::{unknown_field, wrong_form};
pub(super) use self::statements::Statements;
use super::declared_names::Occurrence;
use super::problem::Problem;
use super::{Context, Declaration, Definition, Meta, Outline, Part, PartName, Symbol};

/// A declaration in the making.
struct Decoder<'a> {
    reader: BlockReader,
    schemas: &'a Schemas,
    outline: Outline,
    parts: Vec<Part>,
    meta: Option<Box<Meta>>,
}

/// `occurrences` are in the order in which they apply. There is no declaration when they are all overrides.
pub(super) fn decode(
    symbol: &Symbol,
    occurrences: &[Occurrence],
    &Context { dialect, schemas, .. }: &Context,
    last_outline: &mut Arc<Outline>,
) -> (Option<Declaration>, Vec<Problem>) {
    let base = &occurrences[0];
    // Every provider has an implied default configuration to override.
    if base.overrides && !matches!(symbol, Symbol::Provider(provider) if provider.alias.is_none()) {
        let summary = format!("there is no `{symbol}` to override");
        let orphan = |it: &Occurrence| Problem::new(Code::InvalidOverride, it.header(), &summary);
        return (None, occurrences.iter().filter(|it| !it.block.broken).map(orphan).collect());
    }
    let (overrides, duplicates): (Vec<_>, Vec<_>) = occurrences[1..].iter().partition(|it| it.overrides);
    let outline = Outline { in_check: base.in_check, ..Outline::default() };
    let mut decoder =
        Decoder { reader: BlockReader::new(dialect), schemas, outline, parts: Vec::new(), meta: None };
    let (header, span) = match overrides.last().unwrap_or(&base).local() {
        Some(local) => decoder.local(local),
        None => {
            let mut block = Cow::Borrowed(&*base.block);
            for occurrence in overrides {
                merge::merge(block.to_mut(), &occurrence.block, &mut decoder.reader.problems);
            }
            decoder.block(symbol, &block);
            (block.header(), block.span)
        }
    };
    let Decoder { reader: BlockReader { mut problems, .. }, outline, mut parts, meta, .. } = decoder;
    // Two imports into computed addresses may well have different targets.
    if !matches!(symbol, Symbol::Unnamed(_, name) if name.contains('#')) {
        let twice = |it: &Occurrence| {
            Problem::duplicate(Code::DuplicateDeclaration, it.header(), base.header(), format!("`{symbol}`"))
        };
        problems.extend(duplicates.into_iter().map(twice));
    }
    parts.sort_by(|a, b| a.name.cmp(&b.name));
    parts.shrink_to_fit();
    // Neighbours mostly have equal outlines, and can share one.
    if **last_outline != outline {
        *last_outline = Arc::new(outline);
    }
    let (symbol, outline) = (symbol.clone(), last_outline.clone());
    (Some(Declaration { symbol, header, span, outline, parts, meta }), problems)
}

impl Decoder<'_> {
    fn local(&mut self, local: &Attribute) -> (Span, Span) {
        self.outline.broken = local.expression.is_broken();
        self.formula_part(PartName::Value, local);
        (local.name.span, local.span())
    }

    fn block(&mut self, symbol: &Symbol, block: &Block) {
        match symbol {
            Symbol::Variable(_) => self.variable(block),
            Symbol::Output(_) => self.output(block),
            Symbol::Check(_) => self.check(block),
            Symbol::Resource { mode, kind, name } => self.resource(*mode, kind, name, block),
            Symbol::Module(_) => self.module(block),
            Symbol::Provider(name) => self.provider(name, block),
            _ if symbol.is_import() => self.import(block),
            Symbol::Unnamed(..) => self.action(block),
            Symbol::Local(_) => unreachable!("a local comes from an attribute"),
        }
        if block.broken {
            self.outline.broken = true;
            self.reader.problems.clear();
        }
    }

    fn meta(&mut self) -> &mut Meta {
        self.meta.get_or_insert_default()
    }

    fn formula_part(&mut self, name: PartName, attribute: &Attribute) {
        let mut sites = Sites::default();
        let definition = Definition::Formula(sites.formula(attribute));
        self.part(name, definition, sites);
    }

    fn part(&mut self, name: PartName, definition: Definition, sites: Sites) {
        // Most declarations have one part, and a vector would make room for four.
        self.parts.reserve_exact(usize::from(self.parts.is_empty()));
        self.parts.push(Part { name, definition: Arc::new(definition), sites: sites.0 });
    }

    /// Reports a mistake that leaves the declaration's meaning in doubt.
    fn fail(&mut self, problem: Problem) {
        self.outline.broken = true;
        self.reader.report(problem);
    }
}
