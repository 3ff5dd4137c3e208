//! What differs between two revisions, or between two projects.
//!
//! `pairs` finds the declarations that may differ, `matching` pairs their instances, `meaning` and `values` compare
//! values, `verdict` says what Terraform would do to an instance, and `report` and `settings` list the changes.

mod baseline;
mod change;
mod comparison;
mod matching;
mod meaning;
mod moves;
mod pairs;
mod report;
mod settings;
mod values;
mod verdict;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tflive_config::files::relative;
use tflive_config::finding::Finding;
use tflive_config::supplied::Kept;
use tflive_queries::{BlockSummary, View};

pub use self::baseline::Baseline;
pub use self::change::{Action, Certainty, Change, Move, Totals};
use self::comparison::{Comparison, Matching};
use self::matching::Match;
use self::pairs::{Pairs, add_readers, changed_sources, join, readers, readers_through_other_providers};
use crate::{Diagnostic, Error, Project, Snapshot};

/// How many times a project is evaluated again with what its instances keep. Each time can only reveal more of that.
const MAX_ROUNDS: usize = 8;

/// So few take less time than handing them to another thread, and may well be compared twice.
const FEW_MATCHES: usize = 512;

/// The values and diagnostics that differ between two snapshots.
#[derive(Clone, Debug)]
pub struct Changes {
    values: Vec<Change>,
    appeared: Vec<Diagnostic>,
    resolved: Vec<Diagnostic>,
    withheld: bool,
    totals: Totals,
    suggested_moves: Vec<Move>,
}

impl Snapshot {
    /// What differs from an earlier snapshot of this project, or from one of any other. Within one project
    /// the cost is in proportion to what the edits between them evaluated.
    ///
    /// Instances, settings, locals, and the root module's variables and outputs are compared, and unknowns by what
    /// they stand for. A child module's variables and outputs only pass values on, so they are left out.
    ///
    /// ```
    /// use tflive::{Edit, Options, Project};
    ///
    /// let text = |team| format!("locals {{ tags = {{ Team = \"{team}\", Tier = \"web\" }} }}");
    /// let mut project = Project::in_memory([("main.tf", text("red"))], Options::new())?;
    /// let before = project.snapshot();
    /// project.apply(Edit::new().write("main.tf", text("blue")))?;
    ///
    /// let changes = project.snapshot().changes_since(&before);
    /// let [change] = changes.values() else { panic!("one value has changed") };
    /// assert_eq!(change.address(), "local.tags.Team");
    /// assert_eq!(change.after().and_then(|value| value.as_str()), Some("blue"));
    /// # Ok::<(), tflive::Error>(())
    /// ```
    pub fn changes_since(&self, earlier: &Self) -> Changes {
        let mut pairs = Pairs::new();
        join(&mut pairs, earlier, self);
        Changes::new([earlier, earlier, self], pairs, false).0
    }
}

impl Project {
    /// What Terraform would plan for this project, had `base` been applied. A [`Baseline`] finds the same, except
    /// that here what reads an ignored argument, or a result that the base knew, sees the earlier value. That
    /// takes another evaluation, if there is such a value.
    ///
    /// # Errors
    /// If the project's inputs can no longer be read.
    pub fn changes_from(&self, base: &Snapshot) -> Result<Changes, Error> {
        let (mut changes, mut kept) = Baseline::new(base.clone()).compare(self.snapshot())?;
        let mut settings = self.session.settings().clone();
        for _ in 0..MAX_ROUNDS {
            let before = settings.kept.clone();
            for (address, more) in kept {
                let own = Arc::make_mut(&mut settings.kept).entry(address).or_default();
                own.arguments.extend(more.arguments);
                own.results = own.results.take().or(more.results);
            }
            if settings.kept == before {
                break;
            }
            let variant = self.variant(self.session.view().files.clone(), settings.clone())?;
            let found;
            (found, kept) = Baseline::new(base.clone()).compare(variant)?;
            changes = Changes { appeared: changes.appeared, resolved: changes.resolved, ..found };
        }
        Ok(changes)
    }
}

/// What instances keep from the earlier revision, by their addresses.
type KeptValues = BTreeMap<String, Kept>;

fn kept_values(matching: &Matching) -> KeptValues {
    let kept = matching.matches.iter().zip(&*matching.verdicts).filter_map(|(found, verdict)| {
        let kept = &verdict.get()?.kept;
        (*kept != Kept::default()).then(|| (found.address(), kept.clone()))
    });
    kept.collect()
}

/// An update in place keeps an object's results. Where few blocks differ, it pays to find out which are only updated.
fn readers_of_new_results(pairs: &Pairs, earlier: &Snapshot, later: &Snapshot) -> Vec<Arc<BlockSummary>> {
    let sources: Vec<_> = changed_sources(pairs).collect();
    let is_candidate = |block: &BlockSummary| block.symbol.is_managed() && block.is_real();
    let is_read = |view: &View| sources.iter().any(|block| is_candidate(block) && view.is_read(block));
    let is_worth_it = pairs.len() < FEW_MATCHES && later.reader.glance(is_read).unwrap_or(false);
    let matching = is_worth_it.then(|| Matching::new(pairs, earlier, later));
    let Some(matching) = matching.filter(|matching| matching.matches.len() < FEW_MATCHES) else {
        return readers(&sources, &[], later);
    };
    let comparison = Comparison::new(&matching);
    let outdates = |(position, found): &(usize, &Match)| {
        found.movement.is_some()
            || comparison.verdict(*position).is_none_or(|verdict| verdict.outdates_any(found.latest()))
    };
    let blocks =
        matching.matches.iter().enumerate().filter(|(_, found)| is_candidate(found.latest().summary));
    let outdating: Vec<_> = blocks.filter(outdates).map(|(_, found)| found.latest().summary).collect();
    let (outdating, updated): (Vec<_>, Vec<_>) = sources.into_iter().partition(|block| {
        !is_candidate(block)
            || outdating.iter().any(|other| (&other.module, &other.symbol) == (&block.module, &block.symbol))
    });
    readers(&outdating, &updated, later)
}

/// The diagnostics of one snapshot that the other lacks. One that has only moved within its file is the same.
fn only_in(snapshot: &Snapshot, other: &Snapshot) -> Vec<Diagnostic> {
    fn identity<'a>(snapshot: &Snapshot, finding: &'a Finding) -> impl Eq + std::hash::Hash + use<'a> {
        let file = finding.place.as_ref().map(|place| relative(&snapshot.root, &place.path));
        (finding.level, finding.code, &finding.summary, file)
    }
    let (own, others) = (snapshot.findings_beside(&other.notices), other.findings_beside(&snapshot.notices));
    let mut unmatched = HashMap::<_, usize>::new();
    for finding in others.iter() {
        *unmatched.entry(identity(other, finding)).or_default() += 1;
    }
    let mut only = Vec::new();
    for finding in own.iter() {
        match unmatched.get_mut(&identity(snapshot, finding)) {
            Some(count @ 1..) => *count -= 1,
            _ => only.push(finding.clone()),
        }
    }
    Diagnostic::all(snapshot, &only)
}

impl Changes {
    /// Diagnostics are compared with the first snapshot, and values with the second.
    fn new(
        [previous, earlier, later]: [&Snapshot; 3],
        mut pairs: Pairs,
        withheld: bool,
    ) -> (Self, KeptValues) {
        pairs.retain(|_, pair| {
            !pair.old.as_ref().zip(pair.new.as_ref()).is_some_and(|(old, new)| Arc::ptr_eq(old, new))
        });
        let mut readers = readers_of_new_results(&pairs, earlier, later);
        readers.extend(readers_through_other_providers(&pairs, later));
        add_readers(&mut pairs, readers, later);
        let (report, suggested_moves, kept, verdicts) = {
            let matching = Matching::new(&pairs, earlier, later);
            let report = matching.report();
            (
                report,
                Comparison::new(&matching).suggested_moves(),
                kept_values(&matching),
                matching.verdicts.clone(),
            )
        };
        if verdicts.len() + pairs.len() > FEW_MATCHES {
            later.reader.discard((verdicts, pairs, earlier.results.clone()));
        }
        let (appeared, resolved) = (only_in(later, previous), only_in(previous, later));
        (
            Self {
                values: report.changes,
                appeared,
                resolved,
                withheld,
                totals: report.totals,
                suggested_moves,
            },
            kept,
        )
    }

    /// How many instances Terraform would add, change, move, replace and destroy.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// The instances that would be destroyed and created anew, although each is evidently the other.
    pub fn suggested_moves(&self) -> &[Move] {
        &self.suggested_moves
    }

    /// The narrowest values that differ, module by module. A set or a sensitive value changes as a whole.
    pub fn values(&self) -> &[Change] {
        &self.values
    }

    /// The diagnostics that only the later snapshot has.
    pub fn appeared(&self) -> &[Diagnostic] {
        &self.appeared
    }

    /// The diagnostics that only the earlier snapshot has.
    pub fn resolved(&self) -> &[Diagnostic] {
        &self.resolved
    }

    /// Whether a [`Baseline`] has put off comparing some or all values until an error is mended.
    pub fn is_partial(&self) -> bool {
        self.withheld
    }
}
