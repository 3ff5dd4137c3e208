//! A timed `tflive eval --json`, with as much of its output as it takes to check it.

use std::io::BufReader;
use std::path::Path;

use serde::Deserialize;

use crate::process::{Run, tflive};

#[derive(Deserialize)]
struct Plan {
    resource_changes: Vec<Change>,
    errored: bool,
}

#[derive(Deserialize)]
struct Change {
    mode: String,
}

/// The seconds it took, and the number of managed instances in the plan.
pub fn timed_plan(folder: &Path) -> (f64, usize) {
    let run = Run::of(&mut tflive(folder, &["eval", "--json"]));
    let plan: Plan = serde_json::from_reader(BufReader::new(run.output)).unwrap();
    assert!(run.status == Some(0) && !plan.errored, "{} has errors", folder.display());
    (run.seconds, plan.resource_changes.iter().filter(|change| change.mode == "managed").count())
}
