//! Expressions, each as an output beside `prelude.tf`. One project is edited from case to case.

use std::path::PathBuf;

use serde_json::Value as Json;
use tflive::{Dialect, Edit, Filter, Options, Project};

use super::plan::{Plan, Verdict, marked, parse, same};
use super::{assert_only_documented, files_under, sorted_entries};
use crate::support::in_repository;

const FOLDER: &str = "snapshots/cases/expressions";

/// The prelude, and the files that expressions read.
pub fn surroundings() -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = files_under(&in_repository(FOLDER));
    files.retain(|(name, _)| name.extension().is_none_or(|extension| extension != "jsonl"));
    files
}

pub struct Bench(Project);

impl Bench {
    pub fn new(dialect: Dialect) -> Self {
        let options = Options::new().strict(true).dialect(dialect).environment([("HOME", "/home/user")]);
        Self(Project::in_memory(surroundings(), options).unwrap())
    }

    pub fn judge(&mut self, expression: &str, expected: &Json) -> Verdict {
        let is_sensitive = !expected["marks"].is_null();
        self.0.apply(Edit::new().write("case.tf", case_file("x", expression, is_sensitive))).unwrap();
        let plan = Plan::of(&self.0.snapshot(), &Filter::only(["output", "terraform_data.x"]));
        if !expected["error"].is_null() {
            return plan.has_error("", &[], &[]);
        }
        plan.has_no_errors()?;
        plan.has_output("x", expected)?;
        let mask = &plan.resource("terraform_data.x")["change"]["after_sensitive"]["triggers_replace"];
        same("sensitive paths", marked(&expected["marks"]), marked(mask))
    }
}

/// An output has one mark for its whole value, so a resource shows which parts are sensitive.
pub fn case_file(name: &str, expression: &str, is_sensitive: bool) -> String {
    let output = format!("output \"{name}\" {{\n  sensitive = {is_sensitive}\n  value = {expression}\n}}\n");
    let carrier =
        format!("resource \"terraform_data\" \"{name}\" {{\n  triggers_replace = {expression}\n}}\n");
    if is_sensitive { output + &carrier } else { output }
}

fn cases() -> Vec<Json> {
    let mut topics = sorted_entries(&in_repository(FOLDER));
    topics.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    let texts: Vec<_> = topics.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    texts.iter().flat_map(|text| text.split_terminator('\n')).map(parse).collect()
}

fn run<'a>(dialect: Dialect, cases: impl Iterator<Item = (String, &'a Json, &'a Json)>) {
    let (mut bench, mut names, mut failures) = (Bench::new(dialect), Vec::new(), Vec::new());
    for (name, expression, expected) in cases {
        let expression = expression.as_str().unwrap();
        let failure = bench.judge(expression, expected).err();
        failures.extend(failure.map(|why| (name.clone(), format!("`{expression}`: {why}"))));
        names.push(name);
    }
    assert_only_documented(&names, &failures);
}

#[test]
fn agree_with_terraform() {
    let cases = cases();
    let cases = cases.iter().filter(|case| case["only"].is_null());
    run(Dialect::Terraform, cases.map(|case| (case["id"].as_str().unwrap().to_owned(), &case["expr"], case)));
}

#[test]
fn agree_with_opentofu() {
    let name = |case: &Json| format!("opentofu:{}", case["id"].as_str().unwrap());
    run(
        Dialect::OpenTofu,
        cases().iter().map(|case| (name(case), &case["expr"], case.get("tofu").unwrap_or(case))),
    );
}

#[test]
fn every_function_has_a_case() {
    let cases = cases();
    let mut all: String = cases.iter().map(|case| format!(" {}", case["expr"].as_str().unwrap())).collect();
    // These functions need more around them than an output.
    for case in ["configs/function-built-in-provider", "extensions/self-nameof"] {
        all += &std::fs::read_to_string(in_repository(&format!("snapshots/cases/{case}/main.tf"))).unwrap();
    }
    let is_called = |name: &str| {
        let is_whole = |(at, _)| !all[..at].ends_with(|letter: char| letter.is_alphanumeric());
        all.match_indices(&format!("{name}(")).any(is_whole)
    };
    let functions =
        [tflive_engine::Dialect::Terraform, tflive_engine::Dialect::OpenTofu].map(tflive_engine::functions);
    let untested: Vec<_> = functions
        .into_iter()
        .flatten()
        .map(|function| function.name)
        .filter(|name| !is_called(name))
        .collect();
    assert_eq!(untested, [""; 0]);
}
