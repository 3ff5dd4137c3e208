//! The fourth pass: puts back, as `depends_on`, what a resource no longer waits for since its text was moved.

use std::collections::HashSet;

use tflive_config::{Graph, Mode, Node, Symbol};
use tflive_syntax::{Expr, Span};

use super::source::{Edits, FalseCycles, Names, Unit, Units, Use, contains};

pub fn edits(original: &Units, lowered: &Units, false_cycles: &FalseCycles, names: &Names) -> Edits {
    let (graph, mut edits) = (lowered.config.graph(), Edits::default());
    for before in &original.all {
        let (Symbol::Resource { mode, .. }, Some(after)) =
            (before.symbol(), lowered.get(before.folder, before.symbol()))
        else {
            continue;
        };
        let (wanted, kept) = match mode {
            // A read is put off only by the resources that the block itself names.
            Mode::Data => (named_directly(before), named_directly(after).into_iter().collect()),
            _ => {
                let outside_cycle =
                    |symbol: &&Symbol| !false_cycles.tie(before.folder, before.symbol(), symbol);
                (named(before).filter(outside_cycle).collect(), reached(lowered, names, after))
            }
        };
        let mut lost: Vec<_> = wanted.into_iter().filter(|symbol| !kept.contains(symbol)).collect();
        lost.sort();
        lost.dedup();
        lost.retain(|symbol| {
            !after.declaration.outline.depends_on.contains(symbol) && orders(&graph, lowered, after, symbol)
        });
        if !lost.is_empty() {
            depend_on(after, &lost, &mut edits);
        }
    }
    edits
}

fn named<'u>(unit: &'u Unit) -> impl Iterator<Item = &'u Symbol> {
    unit.uses.iter().filter_map(Use::symbol)
}

fn named_directly<'u>(unit: &'u Unit) -> Vec<&'u Symbol> {
    let locals = unit.locals_blocks();
    let is_direct = |used: &&Use| !locals.iter().any(|block| contains(block.span, used.reference.span));
    unit.uses.iter().filter(is_direct).filter_map(Use::symbol).filter(|it| it.is_managed()).collect()
}

/// What a block names, itself or through the locals that lowering has added.
fn reached<'u, 'a>(units: &'u Units<'a>, names: &Names, unit: &'u Unit<'a>) -> HashSet<&'u Symbol> {
    let (mut seen, mut stack) = (HashSet::new(), vec![unit]);
    while let Some(next) = stack.pop() {
        for symbol in named(next) {
            if seen.insert(symbol)
                && matches!(symbol, Symbol::Local(name) if names.is_given(unit.folder, name))
            {
                stack.extend(units.get(unit.folder, symbol));
            }
        }
    }
    seen
}

/// Whether waiting for something puts a block after a resource, and closes no cycle.
fn orders(graph: &Graph, units: &Units, unit: &Unit, symbol: &Symbol) -> bool {
    let mut has_resource = false;
    for &module in units.modules(unit.folder) {
        let start = match symbol {
            Symbol::Module(name) => units.config.child(module, name).map(|child| graph.completion(child)),
            _ => graph.node(module, symbol),
        };
        let (mut seen, mut stack): (HashSet<Node>, Vec<Node>) = (HashSet::new(), start.into_iter().collect());
        while let Some(node) = stack.pop() {
            if seen.insert(node) {
                stack.extend(graph.dependencies(node));
                let is_effect = |it: &Symbol| it.is_managed() || matches!(it, Symbol::Module(_));
                has_resource |=
                    graph.describe(node).is_some_and(|(_, declaration, _)| is_effect(&declaration.symbol));
            }
        }
        if graph.node(module, unit.symbol()).is_some_and(|own| seen.contains(&own)) {
            return false;
        }
    }
    has_resource
}

fn depend_on(unit: &Unit, symbols: &[&Symbol], edits: &mut Edits) {
    let list = symbols.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let Some(written) = unit.argument("depends_on") else {
        return edits.append(unit, unit.block, format!("\ndepends_on = [{list}]").into());
    };
    match written.expr() {
        Expr::Tuple(items) if let Some(last) = items.last() => {
            let end = written.at(*last).span();
            edits.replace(Span { start: end.end, ..end }, format!(", {list}"));
        }
        _ => edits.replace(written.span(), format!("[{list}]")),
    }
}
