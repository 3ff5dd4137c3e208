//! Whole configurations: plain ones that Terraform has planned, and those that use the extensions.

use std::path::Path;

use serde_json::{Value as Json, json};
use tflive::{Filter, Options, Snapshot};

use super::plan::{Plan, Verdict, items, members, number, parse, same, value_of};
use super::{assert_only_documented, sorted_entries};
use crate::support::in_repository;

/// Null if the case has no such file.
pub fn read(case: &Path, name: &str) -> Json {
    std::fs::read_to_string(case.join(name)).map_or(Json::Null, |text| parse(&text))
}

pub fn options_of(case: &Path) -> Options {
    let settings = read(case, "options.json");
    let arguments: Vec<_> = items(&settings["args"]).map(|argument| argument.as_str().unwrap()).collect();
    arguments.chunks(2).fold(Options::new(), |options, flag| match flag[0] {
        "--mocks" => options.mocks(case.join(flag[1])),
        "--state" => options.state(case.join(flag[1])),
        other => panic!("a case uses the flag {other}"),
    })
}

pub fn plan(case: &Path, strict: bool) -> Plan {
    Plan::of(&Snapshot::open(case, options_of(case).strict(strict)).unwrap(), &Filter::all())
}

pub fn run(suite: &str, judge: impl Fn(&Path, &str) -> Verdict) {
    let cases = sorted_entries(&in_repository("snapshots/cases").join(suite));
    let names: Vec<_> =
        cases.iter().map(|case| case.file_name().unwrap().to_str().unwrap().to_owned()).collect();
    let failures =
        cases.iter().zip(&names).filter_map(|(case, name)| Some((name.clone(), judge(case, name).err()?)));
    assert_only_documented(&names, &failures.collect::<Vec<_>>());
}

/// Holds a plan to an extension case's recorded or specified answer.
pub fn matches_answer(plan: &Plan, case: &Path) -> Verdict {
    match read(case, "expected.json") {
        Json::Null => matches_specified(plan, &read(case, "specified.json")),
        recorded => plan.matches(&recorded, true),
    }
}

/// Nested blocks without the attributes that a schema adds to those that are specified.
fn specified_part(found: &Json, specified: &Json) -> Json {
    match (found, specified) {
        (Json::Array(blocks), Json::Array(wanted)) if blocks.len() == wanted.len() => {
            let part = |(block, wanted): (&Json, &Json)| match wanted.as_object() {
                Some(names) => names.keys().map(|name| (name.clone(), block[name].clone())).collect(),
                None => block.clone(),
            };
            blocks.iter().zip(wanted).map(part).collect()
        }
        _ => found.clone(),
    }
}

fn matches_specified(plan: &Plan, specified: &Json) -> Verdict {
    let set = |change: &Json| -> Json {
        members(&value_of(change))
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    };
    for error in items(&specified["errors"]) {
        let lines: Vec<_> = items(&error["lines"]).filter_map(number).collect();
        let mentions: Vec<_> = items(&error["mentions"]).filter_map(Json::as_str).collect();
        plan.has_error(error["file"].as_str().unwrap(), &lines, &mentions)?;
    }
    if specified["errors"].is_null() {
        plan.has_no_errors()?;
        plan.has_resources(&specified["resources"])?;
    }
    for (address, parts) in members(&specified["resources"]) {
        let found = plan.resource(address);
        let provisioners =
            items(&found["provisioners"]).map(|each| json!({"type": each["type"], "values": set(each)}));
        let actual = json!({
            "provider": found["provider"],
            "connection": set(&found["connection"]),
            "provisioners": provisioners.collect::<Json>(),
        });
        let arguments = set(&found["change"]);
        members(&parts["values"])
            .try_for_each(|(name, value)| same(address, value, &specified_part(&arguments[name], value)))?;
        members(parts)
            .filter(|(part, _)| *part != "values")
            .try_for_each(|(part, value)| same(address, value, &actual[part]))?;
    }
    members(&specified["outputs"])
        .try_for_each(|(name, value)| same(name, value, &value_of(&plan.0["output_changes"][name])))
}

#[test]
fn plain_ones_plan_as_in_terraform() {
    // Two parsers may fairly blame different lines for one syntax error.
    run("configs", |case, name| {
        plan(case, true).matches(&read(case, "expected.json"), !name.contains("syntax"))
    });
}

#[test]
fn strict_gives_terraforms_verdict_on_imports_moves_providers_and_backends() {
    run("verdicts", |case, _| plan(case, true).matches(&read(case, "expected.json"), true));
}

#[test]
fn extended_ones_mean_what_is_specified_and_only_plain_ones_are_strict() {
    run("extensions", |case, _| {
        matches_answer(&plan(case, false), case)?;
        same(
            "accepted as strict",
            read(case, "options.json")["plain"] == true,
            plan(case, true).has_no_errors().is_ok(),
        )
    });
}
