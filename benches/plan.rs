//! A timed `tflive eval --json`, with as much of its output as it takes to check it.

use std::io::BufReader;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::process::{Run, tflive};

#[derive(Deserialize)]
struct Plan {
    resource_changes: Vec<IgnoredAny>,
    errored: bool,
}

/// The seconds it took, and the number of instances in the plan.
pub fn timed_plan(folder: &Path) -> (f64, usize) {
    let run = Run::of(&mut tflive(folder, &["eval", "--json"]));
    let plan: Plan = serde_json::from_reader(BufReader::new(run.output)).unwrap();
    assert!(run.status == Some(0) && !plan.errored, "{} has errors", folder.display());
    (run.seconds, plan.resource_changes.len())
}
