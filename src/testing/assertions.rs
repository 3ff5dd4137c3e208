//! Judges the assertions of a run, and says why one fails.

use std::ops::Range;

use tflive_config::finding::{Finding, Place};
use tflive_config::supplied::InputFile;
use tflive_config::test_file::Run;
use tflive_config::{Configuration, Symbol};
use tflive_engine::{Type, Value, convert};
use tflive_queries::View;
use tflive_syntax::{Attribute, BinaryOperator, Code, Expr, ExprId, Expression};

use super::outcome::{Outcome, is_downstream};

const VALUE_WIDTH: usize = 200;
/// How many differences between two collections are named.
const DIFFERENCES_SHOWN: usize = 8;

/// `names` are those that only a test has: as they are, and with secrets hidden. Gives the value of each reference.
pub(super) fn judge(
    view: &View,
    run: &Run,
    source: &InputFile,
    names: &[Value; 2],
    outcome: &mut Outcome,
) -> Vec<(Range<usize>, String)> {
    let (halted, start, mut values) =
        (outcome.halted.clone(), source.place(run.span).range.start, Vec::new());
    let is_unreached = is_downstream(&view.config, &halted);
    let is_lost = |symbol: &Symbol| {
        let has_halted =
            halted.contains(&(Configuration::ROOT, symbol.clone())) && !matches!(symbol, Symbol::Variable(_));
        has_halted || is_unreached(Configuration::ROOT, symbol)
    };
    for [condition, message] in &run.assertions {
        let [holds, text] =
            [condition, message].map(|it| view.judge(&it.expression, it.expression.root(), &names[0]));
        for (attribute, judged) in [(condition, &holds), (message, &text)] {
            let Err(errors) = &judged.value else { continue };
            let own = errors.iter().map(|it| {
                Finding::error(it.code, it.summary.clone())
                    .detail(it.detail.clone())
                    .at(source.place(attribute.map.span(it.place)))
            });
            let other = Finding::error(
                Code::InvalidReference,
                "this names something that is not declared, or that has no value",
            )
            .at(source.place(attribute.map.whole()));
            outcome.errors.extend(own.chain(errors.is_empty().then_some(other)));
        }
        let shown = |id| view.judge(&condition.expression, id, &names[1]).shown;
        let parts: Vec<_> = references(&condition.expression)
            .into_iter()
            .filter_map(|id| Some((source.place(condition.map.span(id)), shown(id)?)))
            .collect();
        let is_placed = |place: &Place| place.range.start >= start && !place.range.is_empty();
        values.extend(
            parts
                .iter()
                .filter(|(place, _)| is_placed(place))
                .map(|(place, value)| (place.range.start - start..place.range.end - start, abridged(value))),
        );
        let lines =
            || {
                Vec::from_iter(parts.iter().filter(|(place, _)| is_placed(place)).map(|(place, value)| {
                    format!("{} is {}", &place.text[place.range.clone()], abridged(value))
                }))
            };
        let mistake = |summary: &str| {
            Finding::error(Code::InvalidCondition, summary)
                .detail(lines().join("\n"))
                .at(source.place(condition.map.whole()))
        };
        let Ok(value) = &holds.value else { continue };
        match convert(value, &Type::Bool).map(|it| (it.is_known(), it.as_bool())) {
            _ if holds.names.iter().any(is_lost) => outcome.errors.push(mistake("the condition needs something that the expected failure has kept from being evaluated")),
            Ok((_, Some(true))) => {}
            Ok((_, Some(false))) => {
                let text = view.judge(&message.expression, message.expression.root(), &names[1]).shown.filter(|it| !it.has_marks());
                let text = text.and_then(|it| Some(convert(&it, &Type::String).ok()?.as_str()?.trim().to_owned()));
                let detail = text.into_iter().chain(lines()).chain(differences(condition, &shown));
                let mut finding = Finding::error(Code::FailedAssertion, "the assertion fails").detail(Vec::from_iter(detail).join("\n"));
                for (place, symbol) in holds.names.iter().filter_map(|symbol| Some((origin(view, symbol)?, symbol))).take(3) {
                    finding = finding.related(place, &format!("`{symbol}` comes from here"));
                }
                outcome.failures.push(finding.at(source.place(condition.map.whole())));
            }
            Ok((false, _)) if holds.doubt.is_some() || outcome.is_applied => {
                outcome.doubt = holds.doubt.clone().or(Some("An assertion needs what a provider computes.".to_owned()));
            }
            Ok((false, _)) => outcome.errors.push(mistake("the condition is unknown while planning; apply, or give the value in a mock with `override_during = plan`")),
            _ => outcome.errors.push(mistake("a condition must be true or false")),
        }
    }
    values
}

fn abridged(value: &Value) -> String {
    crate::Value(value.clone()).abridged(VALUE_WIDTH)
}

fn origin(view: &View, symbol: &Symbol) -> Option<Place> {
    let folder = Configuration::ROOT_FOLDER;
    view.config.place(folder, view.config.declaration(folder, symbol)?.header)
}

/// The longest chains of steps that start with a name, in the order of the text.
fn references(expression: &Expression) -> Vec<ExprId> {
    let base = |id: &ExprId| match expression[*id] {
        Expr::Attribute { base, .. } | Expr::Index { base, .. } | Expr::Splat { base, .. } => Some(base),
        _ => None,
    };
    let inner: Vec<_> = expression.nodes().filter_map(|(id, _)| base(&id)).collect();
    let is_named = |id: &ExprId| {
        std::iter::successors(base(id), base)
            .last()
            .is_some_and(|root| matches!(expression[root], Expr::Symbol(_)))
    };
    expression.nodes().map(|(id, _)| id).filter(|id| !inner.contains(id) && is_named(id)).collect()
}

/// Where the two sides of `==` differ.
fn differences(
    Attribute { expression, .. }: &Attribute,
    shown: &dyn Fn(ExprId) -> Option<Value>,
) -> Vec<String> {
    let Expr::Binary { operator: BinaryOperator::Equal, left, right } =
        expression[expression.unwrapped(expression.root())]
    else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    if let Some((left, right)) =
        shown(left).zip(shown(right)).filter(|(it, _)| it.items().is_some() || it.entries().is_some())
    {
        compare(Some(&left), Some(&right), "", &mut lines);
    }
    lines.truncate(DIFFERENCES_SHOWN);
    lines
}

fn compare(left: Option<&Value>, right: Option<&Value>, path: &str, lines: &mut Vec<String>) {
    let (before, place) =
        (lines.len(), if path.is_empty() { "As a whole".to_owned() } else { format!("At {path}") });
    match left.zip(right) {
        Some((left, right))
            if left.equality(right) == Some(true) || !(left.marks() | right.marks()).is_empty() =>
        {
            return;
        }
        Some((left, right)) if let Some((own, other)) = left.items().zip(right.items()) => {
            (0..own.len().max(other.len()))
                .for_each(|at| compare(own.get(at), other.get(at), &format!("{path}[{at}]"), lines));
        }
        Some((left, right)) if let Some((own, other)) = left.entries().zip(right.entries()) => {
            for key in std::collections::BTreeSet::from_iter(own.iter().chain(other).map(|(key, _)| key)) {
                compare(
                    left.get(key),
                    right.get(key),
                    &format!("{path}{}", tflive_config::address::Key::Name(key.clone())),
                    lines,
                );
            }
        }
        _ => {
            let [left, right] = [left, right].map(|it| it.map_or("nothing".to_owned(), abridged));
            return lines.push(format!("{place}: {left} on the left, {right} on the right"));
        }
    }
    if let Some((left, right)) = left
        .zip(right)
        .filter(|(left, right)| lines.len() == before && !left.has_marks() && !right.has_marks())
    {
        lines.push(format!("{place}: the members are equal, but {} is not {}", left.noun(), right.noun()));
    }
}
