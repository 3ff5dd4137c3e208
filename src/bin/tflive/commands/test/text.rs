//! Verdicts for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use tflive::testing::Status;

use super::{Arguments, Suite, coverage};
use crate::arguments::Common;
use crate::render::{self, FAINT, inert};

fn word(status: Status) -> String {
    let (style, word): (Style, _) = match status {
        Status::Pass => (AnsiColor::Green.on_default(), "pass"),
        Status::Skip => (FAINT, "skip"),
        Status::Undecided => (AnsiColor::Yellow.on_default(), "undecided"),
        _ => (render::ERROR, "fail"),
    };
    format!("{style}{word}{style:#}")
}

/// A rerun leaves out the runs that pass and that no edit has reached.
pub fn print(common: &Common, arguments: &Arguments, suites: &[Suite], is_rerun: bool) -> io::Result<()> {
    let mut out = anstream::stdout();
    for suite in suites {
        render::diagnostics::print(common, suite.report.diagnostics())?;
        for file in suite.report.files() {
            writeln!(out, "{}: {}", inert(&suite.path(file.name())), word(file.status()))?;
            render::diagnostics::print(common, file.diagnostics())?;
            let mut is_explained = false;
            for run in file
                .runs()
                .iter()
                .filter(|run| !is_rerun || run.elapsed().is_some() || run.status() != Status::Pass)
            {
                writeln!(out, "  run \"{}\": {}", inert(run.name()), word(run.status()))?;
                // The runs after an undecided one only wait for it.
                if run.status() != Status::Undecided
                    || !std::mem::replace(&mut is_explained, true)
                    || run.elapsed().is_some()
                {
                    render::diagnostics::print(common, run.diagnostics())?;
                }
                for (location, value) in run.values().iter().filter(|_| arguments.verbose) {
                    writeln!(
                        out,
                        "    {}",
                        inert(&format!("{} = {value}", &location.source()[location.range()]))
                    )?;
                }
            }
        }
    }
    if arguments.coverage {
        write!(out, "{}", inert(&coverage::text(suites)))?;
    }
    let count = |statuses: &[Status]| suites.iter().map(|suite| suite.count(statuses)).sum::<usize>();
    let rare = [(count(&[Status::Skip]), "skipped"), (count(&[Status::Undecided]), "undecided")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let totals = [(count(&[Status::Pass]), "passed"), (count(&[Status::Fail, Status::Error]), "failed")]
        .into_iter()
        .chain(rare);
    let totals = Vec::from_iter(totals.map(|(count, word)| format!("{count} {word}"))).join(", ");
    match suites.iter().all(|suite| suite.report.files().is_empty()) {
        true if suites.iter().any(|suite| suite.report.status() != Status::Pass) => {
            writeln!(out, "no test has run")
        }
        true => writeln!(
            out,
            "no test files; they are named *.tftest.hcl, beside the module or in `{}`",
            arguments.test_directory.display()
        ),
        false => writeln!(out, "{totals}{}", if arguments.watch { "\n" } else { "" }),
    }
}
