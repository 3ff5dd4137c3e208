//! Configurations that Terraform has planned with the real providers.

use serde_json::{Value as Json, json};

use super::configurations::{plan, read, run};
use super::plan::{Plan, Verdict, items, members, same, value_of};

/// Each part of `found` is as recorded, or unknown.
fn agrees(path: &str, recorded: &Json, found: &Json) -> Verdict {
    match (recorded, found) {
        _ if *found == json!({"$unknown": true}) => Ok(()),
        (Json::Object(expected), Json::Object(own)) if expected.keys().eq(own.keys()) => {
            expected.iter().try_for_each(|(key, value)| agrees(&format!("{path}.{key}"), value, &own[key]))
        }
        (Json::Array(expected), Json::Array(own)) if expected.len() == own.len() => {
            expected.iter().zip(own).try_for_each(|(value, own)| agrees(&format!("{path}[*]"), value, own))
        }
        _ => same(path, recorded, found),
    }
}

fn is_never_different(plan: &Plan, recorded: &Json) -> Verdict {
    plan.has_no_errors()?;
    if items(&plan.0["deferred_changes"]).next().is_none() {
        plan.has_resources(&recorded["resources"])?;
    }
    for change in items(&plan.0["resource_changes"]) {
        let address = change["address"].as_str().unwrap();
        agrees(address, &value_of(&recorded["resources"][address]), &value_of(&change["change"]))?;
    }
    members(&recorded["outputs"]).try_for_each(|(name, output)| {
        agrees(name, &value_of(output), &value_of(&plan.0["output_changes"][name]))
    })
}

#[test]
fn real_providers_plan_the_same() {
    run("providers", |case, _| match read(case, "expected.json") {
        Json::Null => is_never_different(&plan(case, false), &read(case, "planned.json")),
        exact => plan(case, true).matches(&exact, true),
    });
}
