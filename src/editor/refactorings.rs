//! Moves an expression into a local, or a local's expression to where it is read.

use std::ops::Range;

use tflive_config::finding::Place;
use tflive_config::{Declaration, Definition, Nested, Part, PartName, Symbol, Target};
use tflive_syntax::{BinaryOperator, Expr, ExprId, parse_native};

use super::names::Item;
use super::page::Page;
use super::replacement::is_json;
use super::subject::{Surroundings, any_below};
use super::{CodeAction, CodeActionKind, Document};
use crate::Error;

impl Document {
    /// For a selection that is a whole expression, and needs nothing of its block or of a loop around it.
    pub(super) fn extraction(&self, range: &Range<usize>) -> Result<Option<CodeAction>, Error> {
        let found = self.read(|page| {
            let selected = page
                .file
                .text
                .get(range.clone())
                .filter(|it| !it.trim().is_empty() && !is_json(&self.path))?;
            let (start, text) = (range.end - selected.trim_start().len(), selected.trim());
            let range = start..start + text.len();
            let (declaration, _) =
                page.declaration_at(start).filter(|(it, _)| !matches!(it.symbol, Symbol::Variable(_)))?;
            let nested = declaration.parts.iter().flat_map(Part::formulas).find(|nested| {
                let mut ids = nested.formula.expression.nodes().map(|(id, _)| id);
                ids.any(|id| {
                    page.range(nested.part.span(nested.formula.site, id)) == Some(range.clone())
                        && stands_alone(declaration, nested, id)
                })
            })?;
            let name = page.free_name(&nested);
            let stands = parse_native(format!("a = {text}\n").into(), None).errors().next().is_none();
            let value = if stands { text.to_owned() } else { format!("({text})") };
            let top = page.chunks_in(&range).iter().find(|placed| placed.range.contains(&start))?;
            let above =
                above_comments(&page.file.text, page.range(top.chunk.body.blocks().next()?.span)?.start);
            let block = format!("locals {{\n  {name} = {value}\n}}\n\n");
            Some(([(page.place(above..above), block), (page.place(range), format!("local.{name}"))], name))
        })?;
        Ok(found.map(|(edits, name)| CodeAction {
            kind: CodeActionKind::Extract,
            local: Some(name.clone()),
            ..CodeAction::new(&self.snapshot, format!("Extract into `local.{name}`"), edits)
        }))
    }

    /// For the name of a local that is read somewhere.
    pub(super) fn inlining(&self, offset: usize) -> Result<Option<CodeAction>, Error> {
        let found = self.read(|page| {
            let (Item::Declared(folder, symbol @ Symbol::Local(_)), _) = page.item_at(offset)? else {
                return None;
            };
            let (config, local) = (&page.view.config, page.view.config.declaration(folder, &symbol)?);
            let part = local.part(&PartName::Value)?;
            let Definition::Formula(formula) = &*part.definition else { return None };
            if formula.expression.nodes().any(|(_, node)| differs_by_call(node)) {
                return None;
            }
            let value = config.place(folder, part.span(formula.site, formula.expression.root()))?;
            let (text, mut edits) = (&value.text[value.range.clone()], Vec::new());
            let is_compound = matches!(
                formula.expression[formula.expression.root()],
                Expr::Binary { .. } | Expr::Unary { .. } | Expr::Conditional { .. } | Expr::Splat { .. }
            );
            for reader in config.declarations(folder) {
                for reference in
                    reader.references().iter().filter(|it| it.target == Target::Symbol(symbol.clone()))
                {
                    let place = config.place(folder, reference.span)?;
                    let is_whole = place.text[..place.range.start].trim_end().ends_with(" =")
                        && place.text[place.range.end..].starts_with(['\r', '\n']);
                    edits.push((
                        place,
                        match () {
                            _ if is_whole => text.to_owned(),
                            _ if text.starts_with("<<") => format!("({text}\n)"),
                            _ if is_compound => format!("({text})"),
                            _ => text.to_owned(),
                        },
                    ));
                }
            }
            edits.first()?;
            edits.push((page.removal_of(local)?, String::new()));
            edits.iter().all(|(place, _)| !is_json(&place.path)).then(|| (edits, symbol.name().to_string()))
        })?;
        Ok(found.map(|(edits, name)| CodeAction {
            kind: CodeActionKind::Inline,
            local: Some(name.clone()),
            ..CodeAction::new(&self.snapshot, format!("Inline `local.{name}`"), edits)
        }))
    }
}

/// A local is always evaluated, so nothing leaves the condition or the `count` that may keep it from failing.
fn stands_alone(declaration: &Declaration, nested: &Nested, id: ExprId) -> bool {
    let (expression, span) = (&nested.formula.expression, nested.part.span(nested.formula.site, id));
    let is_bound = expression.ancestors(id).any(|(parent, child)| match &expression[parent] {
        Expr::Template(_) => child == id && expression[id].as_str().is_some(),
        Expr::Object(object) => object.items.iter().any(|item| item.key == id),
        Expr::Conditional { then, otherwise, .. } => [*then, *otherwise].contains(&child),
        Expr::Binary { operator, right, .. } => {
            *right == child && matches!(operator, BinaryOperator::And | BinaryOperator::Or)
        }
        Expr::Call(call) => matches!(call.name.as_str(), "try" | "can"),
        _ => false,
    });
    let (references, may_be_absent) =
        (declaration.references(), declaration.is_repeated() || !nested.dynamics.is_empty());
    let mut own = references
        .iter()
        .filter(|it| it.span.chunk == span.chunk && it.span.start < span.end && span.start < it.span.end);
    let is_portable = own.all(|it| {
        let may_fail = matches!(it.target, Target::Symbol(Symbol::Variable(_) | Symbol::Local(_)))
            && !it.steps.is_empty();
        matches!(it.target, Target::Symbol(_) | Target::Path | Target::Tool(_))
            && it.span.end <= span.end
            && !(may_be_absent && may_fail)
    });
    let is_fixed = |node: &Expr| differs_by_call(node) || may_be_absent && matches!(node, Expr::Index { .. });
    !is_bound
        && is_portable
        && !any_below(expression, id, &is_fixed)
        && Surroundings::of(expression, id).start == id
}

/// Two calls give two values, which are both unknown, so no comparison can tell.
fn differs_by_call(node: &Expr) -> bool {
    matches!(node, Expr::Call(call) if matches!(call.name.trim_start_matches("core::"), "uuid" | "timestamp" | "bcrypt"))
}

/// The start of a line, or of the comments right above it.
fn above_comments(text: &str, start: usize) -> usize {
    let lines = text[..start].split_inclusive('\n').rev();
    start
        - lines
            .take_while(|line| line.starts_with('#') || line.starts_with("//"))
            .map(str::len)
            .sum::<usize>()
}

impl Page<'_> {
    /// That of the argument, with a number if it is taken.
    fn free_name(self, nested: &Nested) -> String {
        let own = if let PartName::Argument(name) = &nested.part.name { name.as_str() } else { "extracted" };
        let stem = nested.fields.last().map_or(own, |name| name.as_str());
        let mut names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        names
            .find(|name| self.view.config.declaration(self.folder, &Symbol::Local(name.into())).is_none())
            .unwrap_or_default()
    }

    /// A local's lines, or its whole block if that holds nothing else.
    fn removal_of(self, local: &Declaration) -> Option<Place> {
        let place = self.view.config.place(self.folder, local.span)?;
        let (_, file) = self.view.config.file(&place.path)?;
        let blocks = file.chunks.iter().flat_map(|placed| placed.chunk.body.blocks());
        let alone = blocks
            .filter(|it| it.body.items.len() == 1)
            .filter_map(|it| file.range(it.span))
            .find(|it| it.contains(&place.range.start));
        let is_bare = |block: &Range<usize>| {
            [&place.text[block.start..place.range.start], &place.text[place.range.end..block.end]]
                .concat()
                .split_whitespace()
                .collect::<String>()
                == "locals{}"
        };
        let (range, after) = match alone.filter(is_bare) {
            Some(block) => (block.clone(), place.text[block.end..].trim_start()),
            None => {
                let rest = place.text[place.range.end..].trim_start_matches([' ', '\t', '\r']);
                (place.range.clone(), rest.strip_prefix('\n').unwrap_or(rest))
            }
        };
        let start = place.text[..range.start].trim_end_matches([' ', '\t']).len();
        Some(Place { range: start..place.text.len() - after.len(), ..place.clone() })
    }
}
