//! Edits, held to what Terraform plans for them once the earlier configuration has been applied.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value as Json, json};
use tflive::{Action, Change, Changes, Options, Project};

use super::configurations::{read, run};
use super::files_under;
use super::plan::{Verdict, items, members, same};

/// An edit of these is worth a line although Terraform plans nothing for it.
const SETTINGS: [&str; 5] = [".lifecycle", ".provisioner", ".connection", ".depends_on", ".provider"];

fn changes_of(case: &Path) -> Changes {
    let [before, after] = ["before", "after"].map(|side| {
        let files = files_under(&case.join(side)).into_iter();
        Project::in_memory(
            files.map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())),
            Options::new(),
        )
        .unwrap()
    });
    after.changes_from(&before.snapshot()).unwrap()
}

/// `planned` has the `action` of each instance of `terraform_data`, and perhaps `previous_address` and `importing`.
pub fn agrees_with_plan(changes: &Changes, planned: &Json) -> Verdict {
    let is_edit = |change: &&Change| {
        let path = &change.address()[change.owner().len()..];
        (!path.is_empty() || change.action() == Action::Update)
            && !SETTINGS.iter().any(|it| path.starts_with(it))
    };
    let is_resource =
        |change: &&Change| change.owner().contains("terraform_data.") && change.variable_or_local().is_none();
    let mut found = BTreeSet::new();
    for change in changes.values().iter().filter(is_resource) {
        let action = match change.action() {
            _ if is_edit(&change) => Some("edit"),
            _ if !change.is_instance() => None,
            Action::Create if change.is_import() => Some("import"),
            Action::Create => Some("create"),
            Action::Delete => Some("delete"),
            Action::Forget => Some("forget"),
            _ => None,
        };
        found.extend(action.map(|action| format!("{action} {}", change.owner())));
        found.extend(change.previous_address().map(|from| format!("move {from} to {}", change.owner())));
    }
    let mut expected = BTreeSet::new();
    for (address, instance) in members(planned) {
        let action = match instance["action"].as_str().unwrap() {
            _ if instance["importing"] == true => Some("import"),
            "update" | "replace" => Some("edit"),
            "no-op" => None,
            other => Some(other),
        };
        expected.extend(action.map(|action| format!("{action} {address}")));
        expected
            .extend(instance["previous_address"].as_str().map(|from| format!("move {from} to {address}")));
    }
    same("what happens", expected, found)
}

#[test]
fn edits_are_reported_as_terraform_plans_them() {
    run("changes", |case, _| {
        let (changes, specified) = (changes_of(case), read(case, "specified.json"));
        for (field, is_expected) in [("must_mention", true), ("must_not_mention", false)] {
            for part in items(&specified[field]).filter_map(Json::as_str) {
                same(part, is_expected, changes.values().iter().any(|it| it.address().contains(part)))?;
            }
        }
        if !specified["suggested_moves"].is_null() {
            let listed = |moves: &Json| {
                BTreeSet::from_iter(items(moves).map(|it| format!("{} {}", it["from"], it["to"])))
            };
            same("moves", listed(&specified["suggested_moves"]), listed(&json!(changes.suggested_moves())))?;
        }
        match &specified["must_mention"] {
            Json::Null => agrees_with_plan(&changes, &read(case, "expected.json")["instances"]),
            _ => Ok(()),
        }
    });
}
