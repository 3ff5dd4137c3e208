//! Locals that hold a value once for each instance of a block, and for each iteration of its `dynamic` blocks.
//!
//! Their `for` expressions bind `count`, `each` and the iterators, so that a moved expression keeps its text.

use tflive_config::{Nested, Part, PartName, Symbol, Target};
use tflive_syntax::{Expr, Span};

use super::Hoister;
use super::site::{Node, Site};
use crate::source::{Dynamic, Term, Text, Unit, contains, text};

/// The most numbers that `range` gives.
const RANGE_LIMIT: i64 = 1024;

/// One level of repetition around a value.
pub struct Frame {
    opener: Text,
    closer: &'static str,
    /// Picks the current instance or iteration from a local that is made by this frame.
    index: Text,
}

pub fn repeated(frames: &[Frame], value: Text) -> Text {
    frames.iter().rev().fold(value, |inner, frame| text![frame.opener.clone(), inner, frame.closer])
}

fn indexed(name: &str, frames: &[Frame]) -> Text {
    frames.iter().fold(text!["local.", name], |text, frame| text.then(frame.index.clone()))
}

/// What `each` and an iterator are, for each element of a collection.
fn records(collection: Text) -> Text {
    text!["[for key, value in ", collection, " : { key = key, value = value }]"]
}

impl<'u, 'a> Hoister<'u, 'a, '_> {
    /// The repetitions around the text at a span, outermost first.
    pub(super) fn frames(&mut self, unit: &'u Unit<'a>, span: Span) -> Vec<Frame> {
        let around = unit.locals_blocks().into_iter().filter(|block| contains(block.span, span));
        let mut locals = around.flat_map(|it| it.body.attributes());
        let is_shared =
            locals.any(|local| contains(local.map.whole(), span) && self.shared.contains(&local.name.span));
        let repetition = unit.repetition().filter(|(_, term)| !is_shared && !contains(term.span(), span));
        let mut frames: Vec<_> =
            repetition.map(|(kind, term)| self.instances(unit, kind, term)).into_iter().collect();
        for dynamic in unit.dynamics.iter().filter(|dynamic| dynamic.repeats(span)) {
            frames.push(self.iterations(unit, *dynamic, &frames));
        }
        frames
    }

    fn instances(&mut self, unit: &'u Unit<'a>, kind: &PartName, term: Term<'a>) -> Frame {
        if !self.turns.contains_key(&unit.block.span) {
            let is_cheap = matches!(term.expr(), Expr::Int(_)) || unit.is_plain_reference(term);
            let site = Site::new(unit, Node::Term(term)).inner(&term.attribute.name.text, Node::Term(term));
            let value =
                if is_cheap { term.operand() } else { text!["local.", self.instance_local(&site, term)] };
            let list = match (kind, term.expr()) {
                (PartName::Count, Expr::Int(..=RANGE_LIMIT)) => {
                    text!["[for index in range(", value, ") : { index = index }]"]
                }
                // A count may be sensitive, which its indexes are not.
                (PartName::Count, _) => text![
                    "flatten([\nfor total in [nonsensitive(",
                    value,
                    format!(")] : [\nfor first in range(0, total, {RANGE_LIMIT}) :\n"),
                    format!(
                        "[for index in range(first, min(first + {RANGE_LIMIT}, total)) : {{ index = index }}]\n]\n])"
                    ),
                ],
                (PartName::ForEach, _) => records(value),
                _ => text!["range(nonsensitive(", value, ") ? 1 : 0)"],
            };
            let name = self.define(unit, &format!("{}_instances", unit.symbol().name()), &[], list);
            let symbol = self.names.fresh(unit.folder, &format!("{}_instance", unit.symbol().name()));
            self.turns.insert(unit.block.span, (name, symbol));
        }
        let (name, symbol) = &self.turns[&unit.block.span];
        let (opener, closer, index) = match kind {
            PartName::Count => (format!("[for count in local.{name} : "), "]", "[count.index]"),
            PartName::ForEach => (format!("{{ for each in local.{name} : each.key => "), " }", "[each.key]"),
            _ => (format!("[for {symbol} in local.{name} : "), "]", "[0]"),
        };
        Frame { opener: opener.into(), closer, index: index.into() }
    }

    /// A key may be an object or unknown, so the block goes over a list of records, and locals by position.
    fn iterations(&mut self, unit: &'u Unit<'a>, dynamic: Dynamic<'a>, outer: &[Frame]) -> Frame {
        let iterator = dynamic.iterator;
        if !self.turns.contains_key(&dynamic.block.span) {
            let collection = Term::from(dynamic.for_each);
            let label = format!("{}_{}_items", unit.symbol().name(), dynamic.block.labels[0].text);
            let name = self.define(unit, &label, outer, records(collection.operand()));
            self.edits.replace_value(collection.span(), indexed(&name, outer));
            for used in unit.uses_in(dynamic.block.span) {
                if matches!(used.reference.target, Target::Iterator(root, _) if root == iterator) {
                    let text = Text::either(format!("{iterator}.value"), iterator.to_string());
                    self.edits.replace(used.reference.span, text);
                }
            }
            let position = self.names.fresh(unit.folder, &format!("{iterator}_index"));
            self.turns.insert(dynamic.block.span, (name, position));
        }
        let (name, position) = &self.turns[&dynamic.block.span];
        Frame {
            opener: text![format!("[for {position}, {iterator} in "), indexed(name, outer), " : "],
            closer: "]",
            index: Text::either(format!("[{iterator}.key]"), format!("[{position}]")),
        }
    }

    /// The blocks that a `dynamic` block makes, given the text of its content.
    pub(super) fn for_each_iteration(
        &mut self,
        unit: &'u Unit<'a>,
        dynamic: Dynamic<'a>,
        content: Text,
    ) -> Text {
        let frames = self.frames(unit, dynamic.content.header());
        repeated(&frames[frames.len() - 1..], content)
    }

    /// Adds a local after a declaration, and gives its name.
    pub(super) fn define(&mut self, unit: &Unit, label: &str, frames: &[Frame], value: Text) -> String {
        let name = self.names.fresh(unit.folder, label);
        let line = text![name.as_str(), " = ", repeated(frames, value)];
        self.lines.entry(unit.declaration.header).or_default().push(line);
        name
    }

    /// A reference to the current instance's and iteration's value of the local that holds a site.
    pub(super) fn current(&mut self, site: &Site<'u, 'a>, name: &str) -> Text {
        indexed(name, &self.frames(site.unit, site.span()))
    }

    /// The local that holds a term. The term moves there, so that it is still computed once.
    pub(super) fn instance_local(&mut self, site: &Site<'u, 'a>, term: Term<'a>) -> String {
        let unit = site.unit;
        if let Symbol::Local(name) = unit.symbol()
            && term.span() == term.attribute.map.whole()
        {
            return name.to_string();
        }
        if let Some(name) = self.holders.get(&term.span()) {
            return name.clone();
        }
        let frames = self.frames(unit, term.span());
        let value = self.marked_as(unit, term, unit.value_text(term));
        let name = self.define(unit, &site.label, &frames, value);
        self.edits.replace_value(term.span(), indexed(&name, &frames));
        self.holders.insert(term.span(), name.clone());
        name
    }

    /// The local that holds a text which is made from the members of a site.
    pub(super) fn view(&mut self, site: &Site<'u, 'a>, label: &str, value: Text) -> String {
        let key = (site.span(), value);
        if let Some(name) = self.views.get(&key) {
            return name.clone();
        }
        let frames = self.frames(site.unit, site.span());
        let name = self.define(site.unit, label, &frames, key.1.clone());
        self.views.entry(key).or_insert(name).clone()
    }

    /// Keeps the text that stands for a term sensitive if a schema marks the term, which it cannot do in a local.
    pub(super) fn marked_as(&self, unit: &Unit<'a>, term: Term<'a>, value: Text) -> Text {
        let is_own = |nested: &Nested| {
            nested.part.span(nested.formula.site, nested.formula.expression.root())
                == Term::from(term.attribute).span()
        };
        let nested = unit.declaration.parts.iter().flat_map(Part::formulas).find(is_own);
        match nested.is_some_and(|it| self.view.is_marked_by_schema(unit.symbol(), &it, term.id)) {
            true => text!["sensitive(", value, ")"],
            false => value,
        }
    }
}
