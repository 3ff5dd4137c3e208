//! Verdicts as the lines of `terraform test -json`.

use std::io::{self, Write};

use serde_json::{Value as Json, json};
use tflive::Diagnostic;
use tflive::testing::Status;

use super::Suite;
use crate::render;

fn name(status: Status) -> &'static str {
    match status {
        Status::Pass => "pass",
        Status::Fail => "fail",
        Status::Error => "error",
        _ => "skip",
    }
}

fn with_status(mut body: Json, status: Status) -> Json {
    body["status"] = name(status).into();
    if status == Status::Undecided {
        body["undecided"] = true.into();
    }
    body
}

struct Lines<'a, W> {
    out: W,
    suite: &'a Suite,
    file: Option<&'a str>,
    run: Option<&'a str>,
}

impl<W: Write> Lines<'_, W> {
    fn write(&mut self, kind: &str, message: &str, body: Json) -> io::Result<()> {
        let level = match body["severity"].as_str() {
            Some("error") => "error",
            Some("warning") => "warn",
            _ => "info",
        };
        let now = jiff::Timestamp::now().to_string();
        let mut line = json!({ "@level": level, "@message": message, "@module": "tflive.ui", "@timestamp": now, "type": kind, kind: body });
        [("@testfile", self.file), ("@testrun", self.run)]
            .into_iter()
            .filter(|it| it.1.is_some())
            .for_each(|(key, value)| line[key] = value.into());
        if let Some(target) = &self.suite.target {
            (line["root"], line["environment"]) = (target.name().into(), target.environment().into());
        }
        writeln!(self.out, "{line}")
    }

    fn diagnostics(&mut self, all: &[Diagnostic]) -> io::Result<()> {
        all.iter().try_for_each(|it| self.write("diagnostic", it.summary(), json!(it)))
    }
}

pub fn print(suite: &Suite) -> io::Result<()> {
    let (mut lines, report) =
        (Lines { out: render::json::stdout()?, suite, file: None, run: None }, &suite.report);
    lines.write("version", "tflive", env!("CARGO_PKG_VERSION").into())?;
    lines.diagnostics(report.diagnostics())?;
    let runs = report
        .files()
        .iter()
        .map(|file| (file.name(), Json::from_iter(file.runs().iter().map(|run| run.name()))));
    lines.write("test_abstract", "the files and their runs", runs.collect())?;
    for file in report.files() {
        lines.file = Some(file.name());
        lines.write("test_file", file.name(), json!({ "path": file.name(), "progress": "starting" }))?;
        for run in file.runs() {
            lines.run = Some(run.name());
            let body =
                |progress: &str| json!({ "path": file.name(), "run": run.name(), "progress": progress });
            if run.elapsed().is_some() {
                lines.write(
                    "test_run",
                    run.name(),
                    json!({ "path": file.name(), "run": run.name(), "progress": "starting", "elapsed": 0 }),
                )?;
            }
            lines.write("test_run", run.name(), with_status(body("complete"), run.status()))?;
            lines.diagnostics(run.diagnostics())?;
        }
        lines.run = None;
        lines.write("test_file", file.name(), json!({ "path": file.name(), "progress": "teardown" }))?;
        lines.write(
            "test_file",
            file.name(),
            with_status(json!({ "path": file.name(), "progress": "complete" }), file.status()),
        )?;
        lines.diagnostics(file.diagnostics())?;
    }
    lines.file = None;
    let [passed, failed, errored] =
        [Status::Pass, Status::Fail, Status::Error].map(|status| suite.count(&[status]));
    let counts = json!({ "passed": passed, "failed": failed, "errored": errored, "skipped": suite.count(&[Status::Skip, Status::Undecided]) });
    lines.write(
        "test_summary",
        &format!("{passed} passed, {} failed", failed + errored),
        with_status(counts, report.status()),
    )?;
    lines.out.flush()
}
