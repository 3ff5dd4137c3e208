//! Verdicts as JUnit XML.

use tflive::Diagnostic;
use tflive::testing::{FileReport, RunReport, Status};

use super::Suite;
use crate::render::changes::one_line;
use crate::render::inert;

fn escaped(text: &str) -> String {
    let text = inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn explained(diagnostics: &[Diagnostic]) -> String {
    escaped(&String::from_iter(
        diagnostics.iter().map(|it| format!("{}\n{}\n", one_line(it, it.summary()), it.detail())),
    ))
}

fn case(path: &str, run: &RunReport) -> String {
    let time = run.elapsed().map(|it| format!(" time=\"{:.6}\"", it.as_secs_f64())).unwrap_or_default();
    let start = format!("    <testcase name=\"{}\" classname=\"{path}\"{time}", escaped(run.name()));
    let (element, message) = match run.status() {
        Status::Pass => return start + "/>\n",
        Status::Fail => ("failure", "an assertion fails"),
        Status::Error => ("error", "the run has an error"),
        Status::Undecided => ("skipped", "undecided without a real provider"),
        _ => ("skipped", "something that it waits for has an error"),
    };
    format!(
        "{start}>\n      <{element} message=\"{message}\">{}</{element}>\n    </testcase>\n",
        explained(run.diagnostics())
    )
}

fn file(suite: &Suite, file: &FileReport) -> String {
    let (path, count) = (escaped(&suite.path(file.name())), |wanted: &[Status]| {
        file.runs().iter().filter(|it| wanted.contains(&it.status())).count()
    });
    let [skipped, failures, errors] =
        [&[Status::Skip, Status::Undecided][..], &[Status::Fail], &[Status::Error]].map(count);
    let own = (!file.diagnostics().is_empty())
        .then(|| format!("    <system-err>{}</system-err>\n", explained(file.diagnostics())));
    format!(
        "  <testsuite name=\"{path}\" tests=\"{}\" skipped=\"{skipped}\" failures=\"{failures}\" errors=\"{errors}\">\n{}{}  </testsuite>\n",
        file.runs().len(),
        String::from_iter(file.runs().iter().map(|run| case(&path, run))),
        own.unwrap_or_default()
    )
}

pub fn document(suites: &[Suite]) -> String {
    let of_suite = |suite: &Suite| match suite.report.files() {
        // What is malformed must not pass for an empty suite.
        [] if suite.report.status() == Status::Error => {
            let (name, text) = (escaped(&suite.path(".")), explained(suite.report.diagnostics()));
            format!(
                "  <testsuite name=\"{name}\" tests=\"1\" errors=\"1\">\n    <testcase name=\"loading\"><error>{text}</error></testcase>\n  </testsuite>\n"
            )
        }
        files => files.iter().map(|it| file(suite, it)).collect(),
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{}</testsuites>\n",
        String::from_iter(suites.iter().map(of_suite))
    )
}
