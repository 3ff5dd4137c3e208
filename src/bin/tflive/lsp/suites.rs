//! The tests of the modules whose test files are open, or whose values are those of a run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tflive::editor::real_path;
use tflive::testing::{RunReport, TestReport, Tests, is_test_file};
use tflive::{Diagnostic, Edit, Error, Snapshot};

use super::files::Files;
use super::roots::Roots;

#[derive(Default)]
pub struct Suites {
    /// By the folder of the module.
    suites: BTreeMap<PathBuf, Suite>,
    /// The label of the run that the user has picked for a module.
    picked: BTreeMap<PathBuf, String>,
}

struct Suite {
    tests: Tests,
    /// `None` once an edit has outdated it.
    report: Option<TestReport>,
    /// The values in the run that is picked.
    snapshot: Option<Snapshot>,
}

/// The module that a test file is for.
fn module_of(file: &Path) -> Option<&Path> {
    let folder = file.parent().filter(|_| is_test_file(file))?;
    if folder.ends_with("tests") { folder.parent() } else { Some(folder) }
}

fn labelled_runs(report: &TestReport) -> impl Iterator<Item = (String, &RunReport)> {
    report
        .files()
        .iter()
        .flat_map(|file| file.runs().iter().map(move |run| (format!("{}: {}", file.name(), run.name()), run)))
}

fn open(roots: &Roots, folder: &Path) -> Option<Tests> {
    let workspace = roots.workspace_of(folder)?;
    workspace.tests(&workspace.root_at(folder).plain()).ok().filter(Tests::exist)
}

impl Suites {
    pub fn apply(&mut self, edit: &Edit) -> Result<(), Error> {
        self.suites.values_mut().try_for_each(|suite| {
            suite.report = None;
            suite.tests.apply(edit.clone())
        })
    }

    /// Runs what the edits have reached.
    pub fn settle(&mut self, files: &Files, roots: &Roots) -> Result<(), Error> {
        let tested = files.buffers().iter().filter_map(|buffer| module_of(&buffer.real));
        let wanted = Vec::from_iter(tested.chain(self.picked.keys().map(PathBuf::as_path)));
        self.suites.retain(|folder, _| wanted.contains(&folder.as_path()));
        for folder in wanted {
            if !self.suites.contains_key(folder) {
                self.suites.extend(
                    open(roots, folder)
                        .map(|tests| (folder.to_owned(), Suite { tests, report: None, snapshot: None })),
                );
            }
        }
        for (folder, suite) in self.suites.iter_mut().filter(|(_, suite)| suite.report.is_none()) {
            let report = suite.report.insert(suite.tests.run()?);
            let picked = labelled_runs(report).find(|(label, _)| Some(label) == self.picked.get(folder));
            suite.snapshot = picked.map(|(_, run)| suite.tests.snapshot_of(run)).transpose()?.flatten();
        }
        Ok(())
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.suites.values().filter_map(|suite| suite.report.as_ref()).flat_map(|report| {
            let of_files = report.files().iter().flat_map(|file| {
                file.runs().iter().flat_map(RunReport::diagnostics).chain(file.diagnostics())
            });
            of_files.chain(report.diagnostics())
        })
    }

    pub fn runs_in(&self, real: &Path) -> Vec<RunReport> {
        let report = module_of(real).and_then(|folder| self.suites.get(folder)?.report.as_ref());
        let runs = report.into_iter().flat_map(labelled_runs).map(|(_, run)| run);
        runs.filter(|run| real_path(run.location().path()) == real).cloned().collect()
    }

    /// Whether a module has any test file.
    pub fn exist(roots: &Roots, folder: &Path) -> bool {
        open(roots, folder).is_some()
    }

    /// The labels of a module's runs.
    pub fn choices(roots: &Roots, folder: &Path) -> Result<Vec<String>, Error> {
        let report = open(roots, folder).map(|mut tests| tests.run()).transpose()?;
        Ok(report.iter().flat_map(labelled_runs).map(|(label, _)| label).collect())
    }

    pub fn pick(&mut self, folder: &Path, run: Option<String>) {
        self.suites.remove(folder);
        self.picked.remove(folder);
        self.picked.extend(run.map(|label| (folder.to_owned(), label)));
    }

    /// The label and the values of the run that is picked for a module.
    pub fn shown(&self, folder: &Path) -> Option<(&String, &Snapshot)> {
        self.picked.get(folder).zip(self.suites.get(folder)?.snapshot.as_ref())
    }
}
