//! The second pass: `connection`, `provisioner` and `providers` from values become the blocks they stand for.
//!
//! What it computes once goes into scoped locals, which the next pass hoists under the same names.

mod connection;
mod inline;
mod provisioner;

use std::collections::HashMap;

use tflive_config::{PartName, Target};
use tflive_engine::{Style, Value, render};
use tflive_queries::View;
use tflive_syntax::{Attribute, Name, Span};

use self::connection::Arguments;
use super::source::{Constants, Edits, Names, Term, Text, Unit, Units, accessor, text};
use super::{Refusal, refusal};

struct Expander<'u, 'a, 'n> {
    units: &'u Units<'a>,
    names: &'u mut Names<'n>,
    constants: Constants<'u, 'a>,
    literals: Constants<'u, 'a>,
    edits: Edits,
    /// The scoped locals that hold values, by the span of each value.
    held: HashMap<Span, String>,
    /// Of the resources that are inherited from. `None` while they are being worked out.
    connections: HashMap<Span, Option<Arguments>>,
    /// The conditions to add to the resource at hand.
    guards: Vec<Text>,
}

/// When a provisioner runs. Terraform lets one that runs on destruction refer to next to nothing.
#[derive(Clone, Copy, PartialEq)]
enum Time {
    Create,
    Destroy,
}

pub fn edits(view: &View, units: &Units, names: &mut Names) -> Result<Edits, Refusal> {
    let (constants, literals) = (Constants::new(view, units), Constants::new(view, units).without_paths());
    let (edits, held, connections, guards) = <_>::default();
    let mut expander = Expander { units, names, constants, literals, edits, held, connections, guards };
    for unit in &units.all {
        expander.providers(unit)?;
        let time = expander.provisioners(unit)?;
        if unit.declaration.part(&PartName::Connection).is_some() {
            expander.connection(unit, unit.block, time)?;
        }
        expander.add_guards(unit);
    }
    Ok(expander.edits)
}

/// The child's provider names, each with the caller's.
type ProviderPairs = Vec<(Name, String)>;

/// A module call's `providers = EXPR`, and what that gives unless it may vary.
pub fn provider_map<'u, 'a>(
    constants: &mut Constants<'u, 'a>,
    unit: &'u Unit<'a>,
) -> Option<(Term<'a>, Option<ProviderPairs>)> {
    let is_value =
        unit.declaration.part(&PartName::Providers).is_some() && unit.declaration.outline.providers.is_none();
    let term = unit.argument("providers").filter(|_| is_value)?;
    let pair = |(inner, outer): &(Name, Value)| Some((inner.clone(), outer.as_str()?.to_owned()));
    Some((term, constants.value(unit, term).entries().and_then(|entries| entries.iter().map(pair).collect())))
}

fn lines(arguments: impl IntoIterator<Item = (Name, Text)>) -> Text {
    let add = |all: Text, (name, value): (Name, Text)| text![all, name.as_str(), " = ", value, "\n"];
    arguments.into_iter().fold(Text::default(), add)
}

/// Whether a term reads the created object, which a local cannot.
fn reads_own_object(unit: &Unit, term: Term) -> bool {
    unit.uses_in(term.span()).any(|used| match &used.reference.target {
        Target::Symbol(symbol) => symbol == unit.symbol(),
        target => *target == Target::Own,
    })
}

impl<'u, 'a> Expander<'u, 'a, '_> {
    fn refuse(&self, unit: &Unit, span: Span, summary: &str, detail: &str) -> Refusal {
        refusal(summary, detail, self.units.place(unit, span))
    }

    fn providers(&mut self, unit: &'u Unit<'a>) -> Result<(), Refusal> {
        let Some((term, pairs)) = provider_map(&mut self.constants, unit) else { return Ok(()) };
        let Some(pairs) = pairs else {
            let detail =
                "It depends on an input variable or a resource, and Terraform needs the names written out.";
            return Err(self.refuse(unit, term.span(), "cannot lower a provider map that may vary", detail));
        };
        let map = if pairs.is_empty() {
            "{}".into()
        } else {
            text!["{\n", lines(pairs.into_iter().map(|(inner, outer)| (inner, outer.into()))), "}"]
        };
        self.edits.replace(term.span(), map);
        Ok(())
    }

    /// Puts blocks in the place of an attribute.
    fn replace_attribute(&mut self, unit: &Unit, attribute: &Attribute, blocks: Vec<Text>) {
        match blocks.is_empty() {
            true => self.edits.remove(unit, attribute.span()),
            false => self.edits.replace(attribute.span(), Text::joined(blocks, "\n")),
        }
    }

    /// Adds a scoped local, and gives a reference to it.
    fn hold(&mut self, unit: &Unit, key: Span, what: &str, value: Text) -> String {
        if let Some(reference) = self.held.get(&key) {
            return reference.clone();
        }
        let name = self.names.fresh(unit.folder, &format!("{}_{what}", unit.symbol().name()));
        self.edits.append(unit, unit.block, text!["locals {\n", name.as_str(), " = ", value, "\n}"]);
        self.held.entry(key).or_insert(format!("local.{name}")).clone()
    }

    /// Text for a value that may be repeated without computing it again, if there is any.
    fn shared(&mut self, unit: &'u Unit<'a>, term: Term<'a>) -> Text {
        if unit.is_plain_reference(term) || reads_own_object(unit, term) {
            return term.operand();
        }
        self.hold(unit, term.span(), &term.attribute.name.text, unit.value_text(term)).into()
    }

    /// The text of a member of a value.
    fn member(
        &mut self,
        unit: &'u Unit<'a>,
        mut term: Term<'a>,
        mut path: &[Name],
        time: Time,
    ) -> Result<Text, Refusal> {
        while let Some(inner) = path.first().and_then(|key| term.member(key)) {
            (term, path) = (inner, &path[1..]);
        }
        if time == Time::Destroy {
            return self.at_destroy_time(unit, term, path);
        }
        let start = if path.is_empty() { unit.value_text(term) } else { self.shared(unit, term) };
        Ok(path.iter().fold(start, |text, key| text.then(accessor(key))))
    }

    fn at_destroy_time(
        &mut self,
        unit: &'u Unit<'a>,
        term: Term<'a>,
        path: &[Name],
    ) -> Result<Text, Refusal> {
        inline::inlined(self.units, self.names, unit, term, path).or_else(|obstacle| {
            let whole = self.literals.value(unit, term);
            let member = path.iter().try_fold(&whole, |value, key| {
                value.get(key).or_else(|| value.items()?.get(key.parse::<usize>().ok()?))
            });
            member.and_then(literal).ok_or_else(|| self.unavailable(unit, obstacle))
        })
    }

    fn unavailable(&self, unit: &Unit, span: Span) -> Refusal {
        let detail = "Once locals are written out, a destroy-time provisioner and its connection can use only \
                      `self`, `count.index` and `each.key`, and nothing that differs from call to call.";
        self.refuse(unit, span, "cannot lower a destroy-time provisioner that needs this", detail)
    }

    fn add_guards(&mut self, unit: &Unit) {
        if self.guards.is_empty() {
            return;
        }
        let guards = Text::joined(std::mem::take(&mut self.guards), "\n");
        match unit.nested("lifecycle") {
            Some(lifecycle) => self.edits.append(unit, lifecycle, guards),
            None => self.edits.append(unit, unit.block, text!["\nlifecycle {\n", guards, "\n}"]),
        }
    }
}

fn literal(value: &Value) -> Option<Text> {
    let text = value.as_str().map_or_else(|| render(value, Style::default()), tflive_engine::quote);
    (value.is_wholly_known() && !value.has_marks()).then(|| text.into())
}
