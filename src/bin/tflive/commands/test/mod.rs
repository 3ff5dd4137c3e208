//! `tflive test`.

mod coverage;
mod json;
mod junit;
mod text;

use std::path::PathBuf;

use tflive::testing::{Reach, Status, TestReport, Tests};
use tflive::{Target, Workspace};

use super::all;
use crate::arguments::Common;
use crate::watcher::Watcher;
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// The module under test
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Run the tests of every module under DIR that has any
    #[arg(long, conflicts_with_all = ["watch", "filter"])]
    all: bool,
    /// Where the test files are, besides the module's own folder
    #[arg(long, value_name = "DIR", default_value = "tests")]
    test_directory: PathBuf,
    /// Run only this file, named from the module
    #[arg(long, value_name = "FILE")]
    filter: Vec<PathBuf>,
    /// Print the lines of `terraform test -json`
    #[arg(long)]
    json: bool,
    /// Also write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit_xml: Option<PathBuf>,
    /// Also print the values that each assertion names
    #[arg(long)]
    verbose: bool,
    /// After each change on disk, run what it reaches
    #[arg(long)]
    watch: bool,
    /// List the blocks, branches and validations that no run reaches
    #[arg(long)]
    coverage: bool,
    /// Write that as LCOV
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
}

/// The tests of one module.
struct Suite {
    /// Under `--all`.
    target: Option<Target>,
    report: TestReport,
    coverage: Vec<Reach>,
}

impl Arguments {
    fn suite(&self, tests: &mut Tests, target: Option<Target>) -> Result<Suite, tflive::Error> {
        let report = tests.run()?;
        Ok(Suite {
            target,
            report,
            coverage: if self.coverage || self.lcov.is_some() { tests.coverage() } else { Vec::new() },
        })
    }

    fn print(&self, common: &Common, suites: &[Suite], is_rerun: bool) -> Outcome {
        match self.json {
            true => suites.iter().try_for_each(json::print)?,
            false => text::print(common, self, suites, is_rerun)?,
        }
        let unwritable = |path: &PathBuf, error| format!("cannot write `{}`: {error}", path.display());
        for (path, text) in
            [(&self.junit_xml, junit::document as fn(&[Suite]) -> String), (&self.lcov, coverage::lcov)]
        {
            path.iter().try_for_each(|path| {
                std::fs::write(path, text(suites)).map_err(|error| unwritable(path, error))
            })?;
        }
        Ok(Verdict::fail_if(suites.iter().any(|suite| suite.report.status() != Status::Pass)))
    }
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    if arguments.all {
        return run_all(common, arguments);
    }
    let watcher = arguments.watch.then(|| Watcher::start(&arguments.dir)).transpose()?;
    let tests = Tests::open(&arguments.dir, common.options()?)?.directory(&arguments.test_directory);
    let mut tests = std::mem::ManuallyDrop::new(arguments.filter.iter().fold(tests, Tests::filter));
    let verdict = arguments.print(common, &[arguments.suite(&mut tests, None)?], false)?;
    let Some(mut watcher) = watcher else { return Ok(verdict) };
    loop {
        let edit = watcher.wait(&*tests)?;
        tests.apply(edit)?;
        let suite = arguments.suite(&mut tests, None)?;
        let is_quiet =
            suite.report.files().iter().flat_map(|file| file.runs()).all(|run| run.elapsed().is_none());
        if !is_quiet || suite.report.status() != Status::Pass {
            arguments.print(common, &[suite], true)?;
        }
    }
}

fn run_all(common: &Common, arguments: &Arguments) -> Outcome {
    let workspace = Workspace::open(&arguments.dir, common.options()?)?;
    let tests =
        |target: &Target| workspace.tests(target).map(|tests| tests.directory(&arguments.test_directory));
    let modules = workspace
        .modules()
        .into_iter()
        .filter(|it| common.env.iter().all(|name| it.environments().contains(name)));
    let targets = modules.map(|it| {
        if common.env.is_some() { workspace.target(&it, common.env.as_deref()) } else { it.plain() }
    });
    let targets = Vec::from_iter(targets.filter(|target| tests(target).is_ok_and(|tests| tests.exist())));
    let suites = all::each(&targets, |target| arguments.suite(&mut tests(target)?, Some(target.clone())))?;
    arguments.print(common, &suites.into_iter().collect::<Result<Vec<_>, _>>()?, false)
}

impl Suite {
    /// A file's name from where the search began.
    fn path(&self, file: &str) -> String {
        self.target
            .as_ref()
            .filter(|it| it.name() != ".")
            .map_or(file.to_owned(), |it| format!("{}/{file}", it.name()))
    }

    fn count(&self, statuses: &[Status]) -> usize {
        self.report
            .files()
            .iter()
            .flat_map(|file| file.runs())
            .filter(|run| statuses.contains(&run.status()))
            .count()
    }
}
