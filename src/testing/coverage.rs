//! The blocks, branches and validations that runs have reached.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use tflive_config::finding::Place;
use tflive_config::{ConditionKind, Definition, Part, Symbol};
use tflive_queries::View;
use tflive_syntax::Expr;

use super::outcome::Outcome;
use crate::location::Locator;
use crate::{Location, Snapshot};

/// What is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ReachKind {
    /// A resource, data source or module call, which is reached if it has an instance.
    Block,
    /// One side of a conditional.
    Branch,
    /// The condition of a variable's validation, which is reached if it has been false.
    Validation,
}

/// Something that a run may have reached.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reach {
    /// What it is.
    pub kind: ReachKind,
    /// Where it is written.
    pub location: Location,
    /// Whether any run has reached it.
    pub is_reached: bool,
}

/// The starts of the blocks and validations that have been reached. The sessions know the branches.
#[derive(Default)]
pub(super) struct Coverage(HashSet<(Arc<Path>, usize)>);

fn start(place: &Place) -> (Arc<Path>, usize) {
    (place.path.clone(), place.range.start)
}

impl Coverage {
    pub fn note(&mut self, view: &View, outcome: &Outcome) {
        let blocks = view.results.iter().filter(|it| {
            matches!(it.symbol, Symbol::Resource { .. } | Symbol::Module(_)) && !it.instances.is_empty()
        });
        self.0.extend(blocks.filter_map(|it| {
            Some(start(
                &view.config.place(it.folder, view.config.declaration(it.folder, &it.symbol)?.header)?,
            ))
        }));
        self.0.extend(
            outcome.false_conditions.iter().flat_map(|it| &it.related).map(|(place, _)| start(place)),
        );
    }

    /// Sorted by place.
    pub fn reaches(&self, modules: impl Iterator<Item = Snapshot>) -> Vec<Reach> {
        let mut all = BTreeMap::<_, Reach>::new();
        for snapshot in modules {
            let mut locator = Locator::new(&snapshot);
            for (kind, place, is_reached) in
                snapshot.reader.glance(|view| self.of_module(view)).unwrap_or_default()
            {
                let reach = || Reach { kind, location: locator.locate(&place), is_reached };
                all.entry((start(&place), kind)).or_insert_with(reach).is_reached |= is_reached;
            }
        }
        all.into_values().collect()
    }

    fn of_module(&self, view: &View) -> Vec<(ReachKind, Place, bool)> {
        let mut found = Vec::new();
        for folder in view.config.local_folders() {
            let mut add = |kind, span, is_taken: bool| {
                found.extend(view.config.place(folder, span).map(|place| {
                    (
                        kind,
                        place.clone(),
                        is_taken || kind != ReachKind::Branch && self.0.contains(&start(&place)),
                    )
                }));
            };
            for declaration in view.config.declarations(folder) {
                if matches!(declaration.symbol, Symbol::Resource { .. } | Symbol::Module(_)) {
                    add(ReachKind::Block, declaration.header, false);
                }
                for part in &declaration.parts {
                    let Definition::Conditions(conditions) = &*part.definition else { continue };
                    for rule in conditions.iter().filter(|it| it.kind == ConditionKind::Validation) {
                        add(
                            ReachKind::Validation,
                            part.span(rule.condition.site, rule.condition.expression.root()),
                            false,
                        );
                    }
                }
                for nested in declaration.parts.iter().flat_map(Part::formulas) {
                    let expression = &nested.formula.expression;
                    for (_, node) in expression.nodes() {
                        let Expr::Conditional { then, otherwise, .. } = node else { continue };
                        [*then, *otherwise].into_iter().for_each(|id| {
                            add(
                                ReachKind::Branch,
                                nested.part.span(nested.formula.site, id),
                                view.has_taken(expression, id),
                            )
                        });
                    }
                }
            }
        }
        found
    }
}
