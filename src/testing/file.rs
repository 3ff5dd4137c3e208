//! Takes the runs of one file in order, and skips those whose turn cannot come.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tflive_config::address::ObjectPath;
use tflive_config::files::relative;
use tflive_config::finding::{Finding, Place};
use tflive_config::supplied::Trial;
use tflive_config::test_file::{Run, TestFile, names_after};
use tflive_engine::Value;
use tflive_syntax::{Attribute, Code, Name};

use super::run::Verdict;
use super::variables::FileVariables;
use super::{FileReport, RunReport, Status, Tests};
use crate::Error;
use crate::location::Locator;

/// The second world lives this much later, so that no verdict rests on the time.
const SECOND_WORLD_DELAY: Duration = Duration::from_secs(3_723);

/// Each with the time that it took, if it was evaluated.
type Verdicts = Vec<(Verdict, Option<Duration>)>;

/// One pass over a file, in one world.
pub(super) struct FileRunner<'a> {
    pub tests: &'a mut Tests,
    pub file: &'a TestFile,
    /// What all its runs share.
    pub trial: Trial,
    pub variables: FileVariables,
    /// By their keys.
    pub states: BTreeMap<Name, Arc<BTreeMap<ObjectPath, Value>>>,
    /// Those of the runs that have passed or failed.
    pub outputs: BTreeMap<Name, Outputs>,
    pub findings: Vec<Finding>,
    verdicts: Verdicts,
}

#[derive(Clone, PartialEq)]
pub(super) struct Outputs {
    pub values: Value,
    /// The same with secrets hidden.
    pub shown: Value,
}

impl<'a> FileRunner<'a> {
    pub fn report(tests: &mut Tests, file: &TestFile) -> Result<FileReport, Error> {
        let (mut verdicts, findings, has_invented) = FileRunner::new(tests, file, false).finish()?;
        if has_invented {
            let (others, mut differs) = (FileRunner::new(tests, file, true).finish()?.0, false);
            for (((verdict, _), (other, _)), run) in verdicts.iter_mut().zip(others).zip(&file.runs) {
                differs |= verdict.status != other.status;
                if differs && (verdict.status != other.status || verdict.status == Status::Skip) {
                    let cause =
                        "Its verdict depends on the characters of a generated string, or on the time.";
                    *verdict = Verdict::undecided(tests, file.source.place(run.header), cause);
                }
            }
        }
        let snapshot = tests.snapshot(&Name::default());
        let mut locator = Locator::new(&snapshot);
        let runs = verdicts.into_iter().zip(&file.runs).filter(|((verdict, _), _)| !verdict.is_absent).map(
            |((verdict, elapsed), run)| RunReport {
                name: run.name.to_string(),
                location: locator.locate(&file.source.place(run.header)),
                status: verdict.status,
                diagnostics: verdict.diagnostics,
                elapsed,
                values: verdict
                    .values
                    .into_iter()
                    .map(|(range, text)| {
                        let whole = file.source.place(run.span);
                        (
                            locator.locate(&Place {
                                range: whole.range.start + range.start..whole.range.start + range.end,
                                ..whole
                            }),
                            text,
                        )
                    })
                    .collect(),
            },
        );
        let name = relative(tests.root(), &file.source.path);
        Ok(FileReport {
            name,
            runs: runs.collect(),
            diagnostics: tests.diagnostics(&Name::default(), &findings),
        })
    }

    fn new(tests: &'a mut Tests, file: &'a TestFile, is_second_world: bool) -> Self {
        let now = tests.start + if is_second_world { SECOND_WORLD_DELAY } else { Duration::ZERO };
        let now = jiff::Timestamp::try_from(now)
            .unwrap_or_default()
            .strftime("%Y-%m-%dT%H:%M:%SZ")
            .to_string()
            .into();
        let (variables, (states, outputs, findings, verdicts)) =
            (FileVariables::new(tests, file), <_>::default());
        Self {
            tests,
            file,
            trial: Trial { is_second_world, now, ..Trial::default() },
            variables,
            states,
            outputs,
            findings,
            verdicts,
        }
    }

    /// Also says whether anything was made up.
    fn finish(mut self) -> Result<(Verdicts, Vec<Finding>, bool), Error> {
        if self.is_well_formed() {
            let providers = self.file.mocks.0.iter().filter(|(name, _)| name.is_some());
            self.findings.extend(
                providers
                    .flat_map(|(_, group)| group.defaults.values().flat_map(|mock| mock.mistakes.clone())),
            );
            for (position, run) in self.file.runs.iter().enumerate() {
                let (start, place) = (Instant::now(), self.file.source.place(run.header));
                let awaited =
                    Vec::from_iter(self.awaited(position).map(|earlier| self.verdicts[earlier].0.status));
                let verdict = match () {
                    _ if awaited.iter().any(|it| matches!(it, Status::Error | Status::Skip)) => {
                        (Verdict::of(Status::Skip), false)
                    }
                    _ if awaited.contains(&Status::Undecided) => (
                        Verdict::undecided(self.tests, place, "It waits for a run that is undecided."),
                        false,
                    ),
                    _ => self.take_run(position)?,
                };
                self.verdicts.push((verdict.0, verdict.1.then(|| start.elapsed())));
            }
            self.evaluate_unused_variables();
        }
        Ok((self.verdicts, self.findings, self.trial.has_invented.load(Ordering::Relaxed)))
    }

    /// The runs that a run names, directly or through the variables of the file.
    fn named_runs(&self, run: &'a Run) -> BTreeSet<&'a Name> {
        let mut pending: Vec<&Attribute> =
            run.variables.iter().chain(run.assertions.iter().flatten()).collect();
        let mut reached = BTreeSet::new();
        let mut runs = BTreeSet::new();
        while let Some(Attribute { expression, .. }) = pending.pop() {
            runs.extend(names_after(expression, "run").map(|(name, _)| name));
            let variables = names_after(expression, "var").filter(|(name, _)| reached.insert(*name));
            pending.extend(
                variables.filter_map(|(name, _)| self.file.variables.iter().find(|it| it.name.text == *name)),
            );
        }
        runs
    }

    fn awaited(&self, position: usize) -> impl Iterator<Item = usize> {
        let (run, named) = (&self.file.runs[position], self.named_runs(&self.file.runs[position]));
        let waits = move |other: &Run| {
            !run.is_parallel
                || !other.is_parallel
                || run.state_key == other.state_key
                || named.contains(&other.name)
        };
        (0..position).filter(move |earlier| waits(&self.file.runs[*earlier]))
    }

    /// Reports what keeps every run of the file from starting.
    fn is_well_formed(&mut self) -> bool {
        for (position, run) in self.file.runs.iter().enumerate() {
            let place = |span| self.file.source.place(span);
            if let Some((_, span)) = run.expected.iter().find(|(address, _)| address.is_none()) {
                let summary = "only a variable, an output, a resource, a data source or a check of this module can be expected to fail";
                let finding = Finding::error(Code::InvalidTest, summary).at(place(*span));
                self.verdicts = Vec::from_iter((0..position).map(|_| (Verdict::absent(), None)));
                self.verdicts
                    .push((Verdict::with(self.tests, Status::Error, &Name::default(), &[finding]), None));
                return false;
            }
            let named = self.named_runs(run);
            if let Some(later) =
                self.file.runs[position + 1..].iter().find(|later| named.contains(&later.name))
            {
                let summary = format!("this run needs `run.{}`, which waits for it", later.name);
                self.findings.push(Finding::error(Code::Cycle, summary).at(place(run.header)));
                return false;
            }
        }
        true
    }
}
