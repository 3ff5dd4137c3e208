//! Gives the problems that nodes return their places, and gathers every diagnostic of a revision.
//!
//! Invariant: the result depends on the files alone, never on the order of evaluation or earlier edits.

mod causes;
mod cycles;
mod moves;

mod placeholders;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use tflive_config::finding::{Finding, Level, Place, sorted};
use tflive_config::is_extended;
use tflive_config::supplied::AssignedBy;
use tflive_syntax::{Code, Release, Span};

pub(crate) use self::causes::{causes, passes_unknowns};

use crate::db::{Db, Instance, Loaded, Node, Phase, Slot};
use crate::eval::{NodeProblem, Spot, value};
use crate::summaries::{BlockSummary, SummaryStore};

/// Turns the problems of one revision into diagnostics.
#[derive(Clone, Copy)]
pub(crate) struct Reporter<'a> {
    pub db: &'a dyn Db,
    pub sources: Loaded<'a>,
}

/// Words an instance's problem so that it gives no secret away.
type Rewording<'a> = &'a dyn Fn(&Instance, &NodeProblem) -> NodeProblem;

/// One mistake, however many instances meet it.
struct Mistake<'a> {
    problem: &'a NodeProblem,
    node: Node,
    others: usize,
}

impl Reporter<'_> {
    /// `findings` are those found without evaluating. The result is sorted by place.
    pub fn report(
        self,
        discreet: Rewording,
        store: &SummaryStore,
        mut findings: Vec<Finding>,
    ) -> Vec<Finding> {
        let mut summaries: Vec<_> =
            store.troubled.iter().filter_map(|unit| store.results.get(*unit)).collect();
        summaries.sort_by(|a, b| (a.order(), self.folder_path(a)).cmp(&(b.order(), self.folder_path(b))));
        let troubled = || summaries.iter().flat_map(|summary| summary.troubled().iter().copied());
        // A missing output is found without evaluating too, and better explained there.
        let end_of =
            |finding: &Finding| finding.place.as_ref().map(|place| (place.path.clone(), place.range.end));
        let explained: FxHashSet<_> =
            findings.iter().filter(|known| known.code == Code::UndeclaredOutput).map(end_of).collect();
        let met = self.mistakes(troubled());
        let is_real = |node: &Node| node.key(self.db).instance.scope.key(self.db).phase != Phase::Speculative;
        let reached: FxHashSet<_> =
            troubled().filter(is_real).flat_map(|node| value(self.db, node).reached()).collect();
        for error in reached.into_iter().filter_map(|spot| self.latent_error(spot)) {
            findings.retain(|warning| (warning.code, &warning.place) != (error.code, &error.place));
            findings.push(error);
        }
        let met =
            met.iter().filter(|it| !self.is_ignored(it)).map(|it| (it.node, self.finding(discreet, it)));
        findings.extend(
            self.merge_placeholders(met).into_iter().filter(|finding| !explained.contains(&end_of(finding))),
        );
        findings.extend(self.cycles(troubled()));
        findings.retain(|finding| finding.level != Level::Extension || !is_in_extended_file(finding));
        findings.extend(self.moves_from_instances(store));
        let release = self.sources.config.release(self.sources.supplied.validates());
        findings.retain(|finding| match finding.code {
            Code::NewerRelease => release == Release::Current,
            Code::UnknownImport => finding.level != Level::Notice,
            _ => true,
        });
        for finding in findings.iter_mut().filter(|finding| finding.level >= Level::Strict) {
            let is_error = if finding.level == Level::Strict {
                self.sources.supplied.validates()
            } else {
                self.sources.supplied.strict
            };
            finding.level = if is_error { Level::Error } else { Level::Notice };
        }
        sorted(findings)
    }

    fn folder_path(&self, summary: &BlockSummary) -> &Path {
        self.sources.config.folder_path(summary.folder)
    }

    fn mistakes(&self, troubled: impl Iterator<Item = Node>) -> Vec<Mistake<'_>> {
        let mut mistakes: Vec<Mistake> = Vec::new();
        let (mut by_spot, mut seen) = (FxHashMap::default(), FxHashSet::default());
        for node in troubled.filter(|node| seen.insert(*node)) {
            let phase = node.key(self.db).instance.scope.key(self.db).phase;
            for problem in value(self.db, node).problems().iter().filter(|_| phase != Phase::Speculative) {
                let key = (problem.code, &problem.place, &problem.related);
                let index = *by_spot.entry(key).or_insert(mistakes.len());
                match mistakes.get_mut(index) {
                    None => mistakes.push(Mistake { problem, node, others: 0 }),
                    Some(first) if problem.level < first.problem.level => {
                        *first = Mistake { problem, node, others: 0 }
                    }
                    Some(first) => first.others += usize::from(phase == Phase::Plan),
                }
            }
        }
        mistakes
    }

    fn finding(&self, discreet: Rewording, &Mistake { problem, node, others }: &Mistake) -> Finding {
        let problem = discreet(&node.key(self.db).instance, problem);
        let mut finding = problem.placed(self.place(&problem.place), |rule| self.place(rule));
        match problem.code {
            Code::UnknownInstances | Code::UnknownImport => self.explain_unknown(node, &mut finding),
            Code::ForEachOverList => self.excuse_list(node, &mut finding),
            _ => {}
        }
        self.excuse_defaults(node, &mut finding);
        let instance = &node.key(self.db).instance;
        let address = instance.address(self.db);
        let is_checked = instance.scope.key(self.db).phase == Phase::Check;
        if !is_checked && address != instance.slot.symbol(self.db).to_string() {
            let whose = match others {
                0 => format!("This is in `{address}`."),
                1 => format!("This is in `{address}` and 1 other instance."),
                _ => format!("This is in `{address}` and {others} other instances."),
            };
            finding.detail = format!("{}\n{whose}", finding.detail).trim_start().to_owned();
        }
        finding
    }

    /// A call can silence the deprecations inside its module.
    fn is_ignored(&self, mistake: &Mistake) -> bool {
        let (db, scope) = (self.db, mistake.node.key(self.db).instance.scope.key(self.db));
        let mut calls =
            std::iter::successors(scope.caller.as_ref(), |call| call.scope.key(db).caller.as_ref());
        let silences = |call: &Instance| {
            call.slot.interface(db).as_ref().is_some_and(|it| it.outline.ignores_nested_deprecations)
        };
        mistake.problem.code == Code::DeprecatedOutput && calls.any(silences)
    }

    fn latent_error(&self, spot: &Spot) -> Option<Finding> {
        let (slot, span) = self.span(spot)?;
        self.sources.config.latent_error(slot.folder(self.db), slot.symbol(self.db), span)
    }

    pub fn place(&self, spot: &Spot) -> Option<Place> {
        if let Spot::Assignment(slot) = spot
            && let Some(AssignedBy::File(place)) =
                self.sources.supplied.variables.origin(slot.symbol(self.db).name())
        {
            return Some(place);
        }
        let (slot, span) = self.span(spot)?;
        self.sources.config.place(slot.folder(self.db), span)
    }

    fn span(&self, spot: &Spot) -> Option<(Slot, Span)> {
        let (Spot::Header(slot) | Spot::Assignment(slot) | Spot::Site { slot, .. }) = spot;
        let (folder, symbol) = (slot.folder(self.db), slot.symbol(self.db));
        let declaration = self.sources.config.declaration(folder, symbol)?;
        let span = match spot {
            Spot::Header(_) | Spot::Assignment(_) => declaration.header,
            Spot::Site { part, site, expr, .. } => {
                let site = declaration.part(part)?.sites.get(site.0 as usize)?;
                site.map
                    .as_ref()
                    .map_or(site.name, |map| expr.map_or_else(|| map.whole(), |expr| map.span(expr)))
            }
        };
        Some((*slot, span))
    }
}

/// A false cycle has many places, and one in a `.tfx` file is enough.
fn is_in_extended_file(finding: &Finding) -> bool {
    let related = finding.related.iter().map(|(place, _)| place);
    finding.place.iter().chain(related).any(|place| is_extended(&place.path))
}
