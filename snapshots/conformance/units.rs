//! Terragrunt units, held to what Terraform plans under Terragrunt.

use tflive::{Filter, Options, Snapshot};

use super::configurations::{read, run};
use super::files_under;
use super::plan::{Plan, members};
use crate::support::Folder;

#[test]
fn units_plan_as_under_terragrunt() {
    run("terragrunt", |case, _| {
        let (folder, settings, expected) =
            (Folder::named(""), read(case, "options.json"), read(case, "expected.json"));
        for (name, bytes) in files_under(case)
            .into_iter()
            .filter(|(name, _)| !name.ends_with("expected.json") && !name.ends_with("options.json"))
        {
            folder.write(name, bytes);
        }
        folder.git(&["init"]);
        let options = Options::new()
            .environment(members(&settings["env"]).map(|(name, value)| (name, value.as_str().unwrap())));
        let plan = Plan::of(
            &Snapshot::open(folder.path().join(settings["root"].as_str().unwrap()), options).unwrap(),
            &Filter::all(),
        );
        match expected["errors"].is_null() {
            true => plan.matches(&expected, false),
            false => plan.has_error("", &[], &[]),
        }
    });
}
