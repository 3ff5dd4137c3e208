//! One declaration with its syntax and its references.

use tflive_config::{
    ConditionKind, Declaration, FolderId, PartName, Reference, Region, SiteId, Symbol, Target,
};
use tflive_syntax::{Attribute, Block, Body, Expr, Name, Span, TokenKind, tokens};

use super::{Step, StepKind, Term, Text, contains, text};

/// One declaration, as a pass reads it.
pub struct Unit<'a> {
    pub folder: FolderId,
    pub declaration: &'a Declaration,
    /// For a local of the module, its `locals` block.
    pub block: &'a Block,
    /// For a local of the module, its place in that block, which may have very many.
    pub local: Option<&'a Attribute>,
    /// The top-level block that it is, or is in.
    pub top: &'a Block,
    /// The file from the start of its chunk on, so that a span indexes it.
    pub source: &'a str,
    /// In source order.
    pub uses: Vec<Use<'a>>,
    /// Outer ones first.
    pub dynamics: Vec<Dynamic<'a>>,
}

#[derive(Clone, Copy)]
pub struct Dynamic<'a> {
    pub block: &'a Block,
    pub iterator: &'a Name,
    pub for_each: &'a Attribute,
    pub content: &'a Block,
}

/// A reference, with the syntax around it.
pub struct Use<'a> {
    pub reference: Reference<'a>,
    /// The reference with all its steps.
    pub whole: Term<'a>,
    /// Those after its target's name, as far as they lead to members.
    pub steps: Vec<Step<'a>>,
    /// Its value is what the steps lead to, and not made by a splat.
    pub is_path: bool,
    /// The key, when it is the first argument of `lookup`.
    pub looked_up: Option<Term<'a>>,
    /// The `for` expressions whose symbols are in scope.
    pub loops: Vec<Term<'a>>,
}

impl Use<'_> {
    /// The declaration of the module that it names.
    pub fn symbol(&self) -> Option<&Symbol> {
        if let Target::Symbol(symbol) = &self.reference.target { Some(symbol) } else { None }
    }

    /// Whether it is a `self` that means the arguments as written.
    pub fn is_written_self(&self) -> bool {
        self.reference.target == Target::Own
            && matches!(
                self.reference.region,
                Region::Body | Region::Condition { kind: ConditionKind::Precondition, .. }
            )
    }
}

impl<'a> Dynamic<'a> {
    pub fn of(block: &'a Block) -> Option<Self> {
        let label = block.labels.first().filter(|_| block.kind.text == "dynamic")?;
        let iterator = match block.body.attribute("iterator").map(|named| Term::from(named).expr()) {
            Some(Expr::Symbol(name) | Expr::String(name)) => name,
            _ => &label.text,
        };
        let content = block.body.blocks().find(|inner| inner.kind.text == "content")?;
        Some(Self { block, iterator, for_each: block.body.attribute("for_each")?, content })
    }

    /// Whether text is evaluated for each of its iterations.
    pub fn repeats(&self, span: Span) -> bool {
        contains(Span { start: self.block.header().end, ..self.block.span }, span)
            && !contains(self.for_each.map.whole(), span)
    }
}

impl<'a> Unit<'a> {
    pub fn symbol(&self) -> &'a Symbol {
        &self.declaration.symbol
    }

    pub fn text(&self, span: Span) -> &'a str {
        &self.source[span.start as usize..span.end as usize]
    }

    /// What is between a block's braces.
    pub fn inside(&self, block: &Block) -> Span {
        let header_end = block.header().end;
        let brace = tokens(&self.source[header_end as usize..]).find(|token| token.text == "{");
        let start = brace.map_or(block.span.end, |brace| header_end + brace.range.end as u32);
        Span { start: start.min(block.span.end - 1), end: block.span.end - 1, ..block.span }
    }

    /// The names from the start of a span on, outside comments and strings.
    pub fn words(&self, span: Span) -> impl Iterator<Item = Span> {
        let words = tokens(&self.source[span.start as usize..])
            .filter(|it| it.kind == TokenKind::Word && !it.in_template);
        let offset = move |at: usize| span.start + at as u32;
        words.map(move |word| Span { start: offset(word.range.start), end: offset(word.range.end), ..span })
    }

    /// The text of a term, to be an attribute's value, where a line break would end it.
    pub fn value_text(&self, term: Term) -> Text {
        let inner = term.unwrapped();
        let is_chain =
            matches!(inner.expr(), Expr::Attribute { .. } | Expr::Index { .. } | Expr::Splat { .. });
        let was_value = inner.id == term.attribute.expression.root();
        let may_break =
            (is_chain || !inner.is_closed()) && !was_value && self.text(inner.span()).contains('\n');
        if may_break { text!["(", Text::former(inner.span()), ")"] } else { Text::former(inner.span()) }
    }

    pub fn uses_in(&self, span: Span) -> impl Iterator<Item = &Use<'a>> {
        let from = &self.uses[self.uses.partition_point(|used| used.reference.span.start < span.start)..];
        let inside = from.iter().take_while(move |used| used.reference.span.start < span.end);
        inside.filter(move |used| used.reference.span.chunk == span.chunk)
    }

    /// The reference that a term is, if it is nothing more than a path.
    pub fn alias(&self, term: Term) -> Option<&Use<'a>> {
        let span = term.unwrapped().span();
        self.uses_in(span).next().filter(|used| used.whole.span() == span && used.is_path)
    }

    /// Whether a term is a reference with only attributes for steps, which costs nothing to repeat.
    pub fn is_plain_reference(&self, term: Term) -> bool {
        self.alias(term)
            .is_some_and(|it| it.steps.iter().all(|step| matches!(step.kind, StepKind::Attribute(_))))
    }

    /// The expression of a local or an output.
    pub fn value(&self) -> Option<Term<'a>> {
        self.local.map(Term::from).or_else(|| self.argument("value"))
    }

    /// Its attributes at any depth, but for those of a `check` block's data source, which is a unit itself.
    pub fn attributes(&self) -> Vec<&'a Attribute> {
        let (mut bodies, mut attributes) = (Vec::from_iter(self.body()), Vec::from_iter(self.local));
        while let Some(body) = bodies.pop() {
            attributes.extend(body.attributes());
            let is_own = |inner: &Block| inner.kind.text != "data" || self.block.kind.text != "check";
            bodies.extend(body.blocks().filter(|inner| is_own(inner)).map(|inner| &inner.body));
        }
        attributes
    }

    /// A local has none: its block is shared with the others.
    fn body(&self) -> Option<&'a Body> {
        self.local.is_none().then_some(&self.block.body)
    }

    pub fn argument(&self, name: &str) -> Option<Term<'a>> {
        self.body()?.attribute(name).map(Term::from)
    }

    /// `count`, `for_each` or `enabled`.
    pub fn repetition(&self) -> Option<(&'a PartName, Term<'a>)> {
        let part = self.declaration.parts.first()?;
        let term = match part.name {
            PartName::Count => self.argument("count"),
            PartName::ForEach => self.argument("for_each"),
            PartName::Enabled => self.nested("lifecycle")?.body.attribute("enabled").map(Term::from),
            _ => None,
        };
        Some((&part.name, term?))
    }

    pub fn nested(&self, kind: &str) -> Option<&'a Block> {
        self.all_nested(kind).next()
    }

    pub fn all_nested(&self, kind: &str) -> impl Iterator<Item = &'a Block> {
        let blocks = self.body().into_iter().flat_map(Body::blocks);
        blocks.filter(move |block| block.kind.text == kind).map(|block| &**block)
    }

    /// The `dynamic` block that a reference's target belongs to.
    pub fn dynamic_at(&self, reference: &Reference, site: SiteId) -> Option<Dynamic<'a>> {
        let header = reference.part?.site(site).name;
        self.dynamics.iter().rev().find(|dynamic| contains(dynamic.block.span, header)).copied()
    }

    /// Its own `locals` blocks, and those of its `dynamic` blocks.
    pub fn locals_blocks(&self) -> Vec<&'a Block> {
        let own = self.declaration.scoped_locals().next().map(|_| self.block);
        own.into_iter().chain(self.dynamics.iter().map(|dynamic| dynamic.block)).flat_map(locals_of).collect()
    }

    /// The definition of the scoped local that a reference names.
    pub fn scoped_local(&self, reference: &Reference) -> Option<&'a Attribute> {
        let Target::ScopedLocal(name, site) = reference.target else { return None };
        let owner = site.map_or(Some(self.block), |site| Some(self.dynamic_at(reference, site)?.block))?;
        locals_of(owner).find_map(|locals| locals.body.attribute(name))
    }
}

fn locals_of(block: &Block) -> impl Iterator<Item = &Block> {
    block.body.blocks().filter(|inner| inner.kind.text == "locals").map(|inner| &**inner)
}
