//! Generated inputs, compared with real Terraform. Record each disagreement as a case once it is fixed.
//!
//! These need `terraform` on `PATH`. `TFLIVE_SEEDS=FROM..TO` chooses other inputs.

mod changes;
mod configurations;
mod expression_generator;
mod expressions;
mod record;

use std::ops::Range;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value as Json, json};

use crate::conformance::plan::{items, members, parse};

pub fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(chosen) = std::env::var("TFLIVE_SEEDS") else { return default };
    let (from, to) = chosen.split_once("..").expect("TFLIVE_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

pub fn terraform(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new("terraform");
    command.args(arguments).current_dir(folder).env("CHECKPOINT_DISABLE", "1").env("TF_INPUT", "0");
    command.output().expect("terraform is not on PATH")
}

/// Terraform's `resources` and `outputs` in the shape of a recorded case, or else its errors.
pub fn plan(folder: &Path) -> Result<Json, Vec<Json>> {
    let planned = terraform(folder, &["plan", "-json", "-lock=false", "-out=plan"]);
    if !planned.status.success() {
        let log = String::from_utf8_lossy(&planned.stdout);
        let diagnostics =
            log.lines().filter(|line| line.starts_with('{')).map(|line| parse(line)["diagnostic"].take());
        return Err(diagnostics.filter(|diagnostic| diagnostic["severity"] == "error").collect());
    }
    let shown = terraform(folder, &["show", "-json", "plan"]);
    let plan =
        parse(str::from_utf8(&shown.stdout).ok().filter(|_| shown.status.success()).ok_or_else(Vec::new)?);
    let resources = items(&plan["resource_changes"])
        .map(|change| (change["address"].as_str().unwrap(), change["change"].clone()));
    let outputs = members(&plan["output_changes"]).map(|(name, change)| {
        let mut change = change.clone();
        change["type"] = plan["planned_values"]["outputs"][name]["type"].clone();
        (name, change)
    });
    Ok(json!({"resources": resources.collect::<Json>(), "outputs": outputs.collect::<Json>()}))
}

fn assert_agreement(compared: usize, differences: &[String]) {
    println!("{} of {compared} agree", compared - differences.len());
    assert!(compared > 0 && differences.is_empty(), "{}", differences.join("\n\n"));
}
