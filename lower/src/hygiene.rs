//! The first pass: spells out `nameof(self)`, and renames the symbols that would capture later passes' text.

use std::collections::HashSet;

use tflive_config::{Symbol, Target};
use tflive_engine::quote;
use tflive_syntax::{Expr, Name, Span};

use super::source::{Edits, FalseCycles, Names, Term, Unit, Units, Use};

/// The roots of the references that later passes write in place of others.
const WRITTEN_ROOTS: [&str; 6] = ["local", "count", "each", "self", "path", "terraform"];

pub fn edits(units: &Units, false_cycles: &FalseCycles, names: &mut Names) -> Edits {
    let mut edits = Edits::default();
    for unit in &units.all {
        let mut renamed = HashSet::new();
        for used in &unit.uses {
            if let Target::NameOf(_) = used.reference.target {
                edits.replace(used.reference.span, quote(unit.symbol().name()));
            }
            for &each in &used.loops {
                let Expr::For(header) = each.expr() else { continue };

                // The first word is `for`.
                for (symbol, span) in header.symbols().zip(unit.words(each.span()).skip(1)) {
                    if may_capture(unit, used, false_cycles, symbol) && renamed.insert(span) {
                        let name = names.fresh(unit.folder, &format!("{symbol}_item"));
                        let mut spans = vec![span];
                        in_body(each).for_each(|term| bound_uses(term, symbol, &mut spans));
                        spans.into_iter().for_each(|span| edits.replace(span, name.as_str()));
                    }
                }
            }
        }
        let has_locals = !unit.locals_blocks().is_empty();
        if has_locals
            || false_cycles.hold(unit.folder, unit.symbol())
            || unit.uses.iter().any(Use::is_written_self)
        {
            rename_iterators(unit, names, &mut edits);
        }
    }
    edits
}

fn may_capture(unit: &Unit, used: &Use, false_cycles: &FalseCycles, symbol: &str) -> bool {
    let is_rewritten = match &used.reference.target {
        Target::ScopedLocal(..) => true,
        // A whole module may come to be read through a local that hides its added outputs.
        Target::Symbol(Symbol::Module(_)) if symbol == "local" && !false_cycles.is_empty() => true,
        Target::Symbol(target) => false_cycles.tie(unit.folder, unit.symbol(), target),
        _ => used.is_written_self(),
    };
    let mut around = unit.dynamics.iter().filter(|dynamic| dynamic.repeats(used.reference.span));
    is_rewritten && (WRITTEN_ROOTS.contains(&symbol) || around.any(|dynamic| dynamic.iterator == symbol))
}

/// The parts of a `for` expression in which its symbols are bound.
fn in_body(each: Term) -> impl Iterator<Item = Term> {
    each.expr().children().skip(1).map(move |id| each.at(id))
}

fn bound_uses(term: Term, symbol: &Name, spans: &mut Vec<Span>) {
    match term.expr() {
        Expr::Symbol(name) if name == symbol => spans.push(term.span()),
        Expr::For(inner) if inner.symbols().any(|own| own == symbol) => {
            bound_uses(term.at(inner.collection), symbol, spans);
        }
        other => other.children().for_each(|id| bound_uses(term.at(id), symbol, spans)),
    }
}

fn rename_iterators(unit: &Unit, names: &mut Names, edits: &mut Edits) {
    for dynamic in &unit.dynamics {
        let mut around = unit.dynamics.iter().filter(|outer| outer.repeats(dynamic.block.span));
        if !WRITTEN_ROOTS.contains(&dynamic.iterator.as_str())
            && around.all(|outer| outer.iterator != dynamic.iterator)
        {
            continue;
        }
        let name = names.fresh(unit.folder, &format!("{}_item", dynamic.block.labels[0].text));
        match dynamic.block.body.attribute("iterator") {
            Some(iterator) => edits.replace(iterator.map.whole(), name.as_str()),
            None => edits.replace(dynamic.for_each.name.span, format!("iterator = {name}\nfor_each")),
        }
        for used in unit.uses_in(dynamic.block.span) {
            if let Target::Iterator(_, site) = used.reference.target
                && let Some(named) = unit.dynamic_at(&used.reference, site)
                && named.block.span == dynamic.block.span
            {
                edits.replace(used.reference.span, name.as_str());
            }
        }
    }
}
