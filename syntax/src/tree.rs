//! Files, blocks and attributes. Native and JSON syntax give the same tree.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{ChunkId, Code, Diagnostic, Expression, Name, SourceMap, Span};

/// A configuration, variables or mocks file.
#[derive(Clone, Debug, Default)]
pub struct File {
    pub text: Arc<str>,
    /// In source order.
    pub chunks: Vec<PlacedChunk>,
    offsets: FxHashMap<ChunkId, usize>,
    /// Errors that depend on more than one chunk.
    duplicates: Vec<SyntaxError>,
}

impl File {
    pub(crate) fn new(text: Arc<str>, chunks: Vec<PlacedChunk>, duplicates: Vec<SyntaxError>) -> Self {
        let offsets = chunks.iter().map(|placed| (placed.chunk.id, placed.range.start)).collect();
        Self { text, chunks, offsets, duplicates }
    }

    /// A top-level attribute that is set twice is here twice, and `errors` reports the second.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.chunks.iter().flat_map(|placed| &placed.chunk.body.items)
    }

    pub fn errors(&self) -> impl Iterator<Item = &SyntaxError> {
        self.chunks.iter().flat_map(|placed| &placed.chunk.errors).chain(&self.duplicates)
    }

    /// The bytes of `text` that a span covers, if it belongs to this file.
    pub fn range(&self, span: Span) -> Option<Range<usize>> {
        let offset = self.offsets.get(&span.chunk)?;
        Some(offset + span.start as usize..offset + span.end as usize)
    }
}

#[derive(Clone, Debug)]
pub struct PlacedChunk {
    pub range: Range<usize>,
    pub chunk: Arc<Chunk>,
}

/// The unit of parsing: one top-level item of a native file, or a whole JSON file.
#[derive(Debug)]
pub struct Chunk {
    pub id: ChunkId,
    pub body: Body,
    pub errors: Vec<SyntaxError>,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// In source order.
    pub items: Vec<Item>,
}

impl Body {
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.items.iter().filter_map(|item| match item {
            Item::Attribute(attribute) => Some(attribute),
            Item::Block(_) => None,
        })
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Arc<Block>> {
        self.items.iter().filter_map(|item| match item {
            Item::Block(block) => Some(block),
            Item::Attribute(_) => None,
        })
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes().find(|attribute| attribute.name.text == name)
    }

    /// Reports and drops every attribute that was set before.
    pub(crate) fn drop_duplicates(&mut self, errors: &mut Vec<SyntaxError>) {
        /// Among so few, comparing all pairs is quicker than hashing.
        const FEW: usize = 12;
        let is_first = |(position, attribute): (usize, &Attribute)| {
            self.attributes().take(position).all(|earlier| earlier.name.text != attribute.name.text)
        };
        if self.items.len() <= FEW && self.attributes().enumerate().all(is_first) {
            return;
        }
        let reported = errors.len();
        errors.extend(repeated(self.attributes().map(|attribute| &attribute.name)).map(duplicate_argument));
        let mut spans = errors[reported..].iter().map(|error| error.place).peekable();
        self.items.retain(|item| match item {
            Item::Attribute(attribute) => spans.next_if_eq(&attribute.name.span).is_none(),
            Item::Block(_) => true,
        });
    }
}

#[derive(Clone, Debug)]
pub enum Item {
    Attribute(Attribute),
    Block(Arc<Block>),
}

impl Item {
    /// An attribute's name, or a block's type.
    pub fn name(&self) -> &Word {
        match self {
            Self::Attribute(attribute) => &attribute.name,
            Self::Block(block) => &block.kind,
        }
    }

    pub fn is_block(&self) -> bool {
        matches!(self, Self::Block(_))
    }
}

/// A name as it was written. A quoted label's span includes the quotes.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: Name,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Word,
    pub expression: Expression,
    pub map: SourceMap,
    /// JSON cannot tell a provider's nested block from an argument, so it may be either.
    pub from_json: bool,
}

impl Attribute {
    /// Its name and its value.
    pub fn span(&self) -> Span {
        Span { start: self.name.span.start, ..self.map.whole() }
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub kind: Word,
    pub labels: Vec<Word>,
    pub body: Body,
    /// From the first letter of `kind` to just past the closing brace. In JSON, blocks share their
    /// kind and first labels, so it starts with the last label, or with the brace in an array.
    pub span: Span,
    /// It holds a syntax error, and `body` has only what could be salvaged.
    pub broken: bool,
}

impl Block {
    /// The kind and labels. In JSON, the last of them, or the opening brace of a block in an array.
    pub fn header(&self) -> Span {
        Span { end: self.labels.last().unwrap_or(&self.kind).span.end.max(self.span.start + 1), ..self.span }
    }
}

/// An expression or template that stands alone: console input, `--var`, or a template file.
#[derive(Clone, Debug)]
pub struct Parsed {
    pub expression: Expression,
    /// Its spans are offsets into the text that was parsed.
    pub map: SourceMap,
}

/// Text that does not parse, repeats an argument or is past a limit.
pub type SyntaxError = Diagnostic<Span>;

pub(crate) fn duplicate_argument(name: &Word) -> SyntaxError {
    SyntaxError::new(
        Code::DuplicateArgument,
        name.span,
        format!("the argument `{}` is already set", name.text.escape_debug()),
    )
}

/// The names that repeat an earlier one, in order.
pub(crate) fn repeated<'a>(names: impl Iterator<Item = &'a Word>) -> impl Iterator<Item = &'a Word> {
    let mut seen = FxHashSet::with_capacity_and_hasher(names.size_hint().1.unwrap_or(0), FxBuildHasher);
    names.filter(move |name| !seen.insert(name.text.as_str()))
}
