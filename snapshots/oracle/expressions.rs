//! Random expressions, many to a plan.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use tflive::Dialect;

use super::expression_generator::expression;
use crate::conformance::expressions::{Bench, case_file, surroundings};
use crate::support::Folder;

const EXPRESSIONS_PER_PLAN: usize = 500;

/// Terraform's answer for each numbered expression. One that crashes Terraform has none, or null.
pub fn answers(expressions: &BTreeMap<u64, String>) -> BTreeMap<u64, Json> {
    let (folder, mut answers) = (Folder::new(""), BTreeMap::new());
    surroundings().iter().for_each(|(name, contents)| folder.write(name, contents));
    let write = |seed: u64, is_sensitive| {
        folder.write(format!("{seed}.tf"), case_file(&format!("x{seed}"), &expressions[&seed], is_sensitive));
    };
    expressions.keys().for_each(|seed| write(*seed, false));
    let plan = loop {
        let errors = match super::plan(folder.path()) {
            Ok(plan) => break plan,
            Err(errors) => errors,
        };
        let seed_of =
            |error: &Json| error["range"]["filename"].as_str()?.strip_suffix(".tf")?.parse::<u64>().ok();
        let blamed: BTreeMap<_, _> =
            errors.iter().filter_map(|error| Some((seed_of(error)?, error))).collect();
        if blamed.is_empty() {
            let rest: Vec<_> =
                expressions.clone().into_iter().filter(|(seed, _)| !answers.contains_key(seed)).collect();
            if rest.len() > 1 {
                let halves = rest.chunks(rest.len().div_ceil(2));
                answers.extend(halves.flat_map(|half| self::answers(&half.iter().cloned().collect())));
            }
            return answers;
        }
        for (seed, error) in blamed {
            if error["summary"]
                .as_str()
                .is_some_and(|summary| summary.starts_with("Output") && summary.contains("sensitive"))
            {
                write(seed, true);
            } else {
                let has_crashed = error["detail"].as_str().is_some_and(|detail| detail.contains("panic"));
                answers
                    .insert(seed, if has_crashed { Json::Null } else { json!({"error": error["summary"]}) });
                folder.write(format!("{seed}.tf"), "");
            }
        }
    };
    for seed in expressions.keys() {
        answers.entry(*seed).or_insert_with(|| {
            let mut answer = plan["outputs"].get(format!("x{seed}")).cloned().unwrap_or(json!({}));
            if let Some(carrier) = plan["resources"].get(format!("terraform_data.x{seed}")) {
                answer["marks"] =
                    carrier["after_sensitive"].get("triggers_replace").cloned().unwrap_or(json!(false));
            }
            answer
        });
    }
    answers
}

#[test]
#[ignore = "needs terraform, and takes minutes"]
fn generated_expressions_agree() {
    let seeds: Vec<_> = super::seeds(0..20_500).collect();
    let mut answers: Vec<_> = seeds
        .chunks(EXPRESSIONS_PER_PLAN)
        .flat_map(|batch| answers(&batch.iter().map(|seed| (*seed, expression(*seed))).collect()))
        .collect();
    answers.retain(|(_, answer)| !answer.is_null());
    println!("Terraform crashes on {}", seeds.len() - answers.len());
    let mut bench = Bench::new(Dialect::Terraform);
    let differences = answers.iter().filter_map(|(seed, answer)| {
        let expression = expression(*seed);
        Some(format!("seed {seed}: `{expression}`: {}", bench.judge(&expression, answer).err()?))
    });
    super::assert_agreement(answers.len(), &differences.collect::<Vec<_>>());
}
