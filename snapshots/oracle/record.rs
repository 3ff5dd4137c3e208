//! Gives Terraform's answer to the cases that have none yet.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value as Json, json};

use crate::conformance::plan::{members, parse, print};
use crate::conformance::{files_under, sorted_entries};
use crate::support::{Folder, in_repository};

fn essentials(change: &Json) -> Json {
    let is_kept = |key: &str| key.starts_with("after") || matches!(key, "type" | "marks" | "error");
    members(change).filter(|(key, _)| is_kept(key)).map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn recorded_line(line: &str) -> String {
    let case = parse(line);
    if members(&case).count() > 2 {
        return line.to_owned();
    }
    let expressions = BTreeMap::from([(0, case["expr"].as_str().unwrap().to_owned())]);
    let mut recorded = essentials(&super::expressions::answers(&expressions)[&0]);
    members(&case).for_each(|(key, value)| recorded[key] = value.clone());
    print(&recorded)
}

fn recorded_plan(folder: &Folder) -> Json {
    super::terraform(folder.path(), &["get"]);
    let trimmed =
        |all: &Json| members(all).map(|(name, change)| (name.clone(), essentials(change))).collect::<Json>();
    let located = |error: &Json| json!({"summary": error["summary"], "file": error["range"]["filename"], "line": error["range"]["start"]["line"]});
    match super::plan(folder.path()) {
        Ok(plan) => json!({"resources": trimmed(&plan["resources"]), "outputs": trimmed(&plan["outputs"])}),
        Err(errors) => json!({"errors": errors.iter().map(located).collect::<Json>()}),
    }
}

#[test]
#[ignore = "needs terraform, and writes to the repository"]
fn record_new_cases() {
    for topic in sorted_entries(&in_repository("snapshots/cases/expressions")) {
        if topic.extension().is_some_and(|extension| extension == "jsonl") {
            let text = fs::read_to_string(&topic).unwrap();
            let lines: String = text.split_terminator('\n').map(|line| recorded_line(line) + "\n").collect();
            fs::write(topic, lines).unwrap();
        }
    }
    for case in sorted_entries(&in_repository("snapshots/cases/configs")) {
        if !case.join("expected.json").exists() {
            let folder = Folder::new("");
            files_under(&case).iter().for_each(|(name, contents)| folder.write(name, contents));
            let plan = recorded_plan(&folder);
            assert!(plan["errors"] != json!([]), "Terraform failed on {} without saying why", case.display());
            fs::write(case.join("expected.json"), print(&plan) + "\n").unwrap();
        }
    }
}
