//! Many roots, environments and Terragrunt units at once.

use insta::assert_snapshot;
use tflive::{Edit, Options, Project, Workspace};

use crate::support::{Folder, files, listing};

const REPOSITORY: &str = r#"
# file: .tflive.hcl
root "stacks/*" {
  environments = { for name in ["dev", "prod"] : name => { var_files = ["../../vars/${name}.tfvars"], backend_config = { key = "${root.name}/${name}" } } }
}
# file: vars/dev.tfvars
stage = "dev-1"
# file: vars/prod.tfvars
stage = "prod-1"
# file: modules/label/main.tf
variable "text" {}
output "text" { value = "label-1-${var.text}" }
# file: stacks/net/main.tf
terraform {
  backend "s3" { bucket = "states" }
}
variable "stage" {}
module "label" {
  source = "../../modules/label"
  text   = var.stage
}
output "name" { value = "net-1-${module.label.text}" }
output "key" {
  value     = "hunter2-1"
  sensitive = true
}
# file: stacks/app/main.tf
variable "stage" {}
data "terraform_remote_state" "net" {
  backend = "s3"
  config  = { bucket = "states", key = "net/${split("-", var.stage)[0]}" }
}
resource "terraform_data" "app" { input = ["app-1", data.terraform_remote_state.net.outputs] }
# file: live/root.hcl
locals { team = "team-1" }
inputs = { text = local.team, unused = "unused-1", password = "hunter2-1" }
# file: live/first/terragrunt.hcl
include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "../../modules/label" }
# file: live/second/terragrunt.hcl
dependency "first" { config_path = "../first" }
inputs = { upstream = "second-1-${dependency.first.outputs.text}" }
# file: live/second/main.tf
variable "upstream" {}
resource "terraform_data" "a" { input = var.upstream }
"#;

#[test]
fn roots_check_and_diff_cover_every_environment() {
    let folder = Folder::named(REPOSITORY);
    folder.commit();
    folder.replace("modules/label/main.tf", "label-1", "label-2");
    let mut printed = ["roots", "diff --all --base HEAD", "diff stacks/app --env prod --base-env dev"]
        .map(|line| folder.run(&Vec::from_iter(line.split(' '))))
        .to_vec();
    folder.replace("modules/label/main.tf", "var.text", "var.txet");
    printed.extend([folder.run(&["check", "--all"]), folder.run(&["check", "--all", "--format", "github"])]);
    assert_snapshot!(printed.join("\n\n"));
}

#[test]
fn a_planted_secret_is_in_no_output_for_a_repository() {
    let folder = Folder::named(REPOSITORY);
    folder.commit();
    folder.replace("stacks/net/main.tf", "hunter2-1", "hunter2-2");
    folder.replace("live/root.hcl", "\"hunter2-1\"", "\"hunter2-2\", broken = tonumber(\"hunter2\")");
    folder
        .write("stacks/app/more.tf", "locals { n = tonumber(data.terraform_remote_state.net.outputs.key) }");
    for line in [
        "check --all",
        "check --all --json",
        "check --all --format sarif",
        "check --all --format github --lint",
        "diff --all --base HEAD",
        "diff --all --base HEAD --json",
        "diff --all --base HEAD --markdown",
        "eval stacks/app --env dev",
        "eval live/first",
        "why terraform_data.app stacks/app --env dev",
        "why var.upstream live/second",
    ] {
        let printed = folder.run(&Vec::from_iter(line.split(' ')));
        assert!(!printed.contains("hunter") && !printed.ends_with("status 2"), "{line}:\n{printed}");
    }
}

#[test]
fn an_edit_of_a_shared_include_evaluates_only_what_it_changes() {
    let folder = Folder::named(REPOSITORY);
    let mut project = Project::open(folder.path().join("live/first"), Options::new()).unwrap();
    for (old, new, evaluated) in [("unused-1", "unused-2", 0), ("team-1", "team-2", 2)] {
        folder.replace("live/root.hcl", old, new);
        assert_eq!(project.apply(Edit::new().refresh("../root.hcl")).unwrap().evaluated(), evaluated);
    }
}

/// Files are changed, broken, deleted and restored, in buffers and on disk.
#[test]
fn edits_across_a_workspace_equal_a_fresh_one() {
    let originals = &files(REPOSITORY)[1..];
    for seed in 0..8 {
        let (mut random, folder, mirror) =
            (fastrand::Rng::with_seed(seed), Folder::named(REPOSITORY), Folder::named(REPOSITORY));
        let mut workspace = Workspace::open(folder.path(), Options::new()).unwrap();
        workspace.keep(random.usize(2..10));
        let mut shown = std::collections::BTreeMap::new();
        for step in 0..20 {
            let (name, original) = random.choice(originals).unwrap();
            let text = match random.u8(..8) {
                0 => None,
                1 => Some(original[..random.usize(..original.len())].to_owned()),
                2 => Some(
                    original
                        .replace("\"states\"", "\"elsewhere\"")
                        .replace("\"prod\"]", "\"prod\", \"test\"]"),
                ),
                _ => Some(original.replace("-1", &format!("-{step}"))),
            };
            let store = |folder: &Folder| match &text {
                Some(text) => folder.write(name, text),
                None => _ = std::fs::remove_file(folder.path().join(name)),
            };
            store(&mirror);
            let reached = workspace
                .apply(match &text {
                    _ if random.bool() => {
                        store(&folder);
                        Edit::new().revert(name)
                    }
                    Some(text) => Edit::new().write(name, text),
                    None => Edit::new().delete(name),
                })
                .unwrap();
            let fresh = Workspace::open(mirror.path(), Options::new()).unwrap();
            let [targets, expected] = [&workspace, &fresh].map(|it| it.targets(None).unwrap());
            assert!(
                targets.iter().map(ToString::to_string).eq(expected.iter().map(ToString::to_string)),
                "seed {seed}, step {step}"
            );
            shown.retain(|target, _| targets.contains(target));
            for (target, expected) in targets.iter().zip(&expected) {
                let plain = |snapshot, folder: &Folder| {
                    listing(&snapshot)
                        .replace(folder.path().to_str().unwrap(), "")
                        .replace("entity not found", "No such file or directory (os error 2)")
                };
                let found = plain(workspace.project(target).unwrap().snapshot(), &folder);
                assert_eq!(
                    found,
                    plain(fresh.evaluate(expected).unwrap(), &mirror),
                    "seed {seed}, step {step}, {target}"
                );
                let has_changed =
                    shown.insert(target.clone(), found.clone()).is_some_and(|before| before != found);
                assert!(
                    !has_changed || reached.contains(target),
                    "seed {seed}, step {step}: {target} changed unannounced"
                );
            }
        }
    }
}

#[test]
fn dropped_attributes_and_unread_declarations_are_warnings() {
    let folder = Folder::new(
        r#"
variable "site" { type = list(object({ name = string, replicas = optional(number, 1) })) }
variable "idle" { default = 1 }
module "db" {
  source = "./db"
  backup = { days = 7, windwo = var.site[0].name }
}
# file: db/main.tf
variable "backup" { type = object({ days = number, window = optional(string) }) }
output "days" { value = var.backup.days }
# file: terraform.tfvars
site = [{ name = "a", replicsa = 3 }]
"#,
    );
    assert!(!folder.run(&["check"]).contains("unused-declaration"));
    assert_snapshot!(folder.run(&["check", "--lint"]));
}
