//! The parts of a plan that policy tools read, against those that Terraform writes.

use serde_json::Value as Json;

use crate::oracle::terraform;
use crate::support::Folder;

const FIXTURE: &str = r#"
variable "stage" {
  default     = "dev"
  description = "Where it runs."
  validation {
    condition     = var.stage != ""
    error_message = "Empty."
  }
}
resource "terraform_data" "bucket" {
  input = { public = false, ports = [22, 443] }
  provisioner "local-exec" { command = "echo ${self.id}" }
}
resource "terraform_data" "worker" {
  count            = length(var.stage)
  input            = [for name in [var.stage] : "${name}-${count.index}"]
  triggers_replace = [module.dns["a"].name, terraform_data.bucket.input.ports[0], upper("x")]
  depends_on       = [module.dns]
  lifecycle {
    postcondition {
      condition     = self.id != ""
      error_message = "No id."
    }
  }
}
data "terraform_remote_state" "later" {
  backend = "local"
  config  = { path = terraform_data.bucket.id }
}
module "dns" {
  source   = "./dns"
  for_each = toset(["a"])
  zone     = "example.org"
}
check "budget" {
  assert {
    condition     = length(terraform_data.worker) < 2
    error_message = "Too many."
  }
}
output "code" {
  value     = 7
  sensitive = true
}
# file: dns/main.tf
variable "zone" {}
resource "terraform_data" "record" { input = var.zone }
output "name" { value = terraform_data.record.input }
"#;

/// Terraform lists some things in an order of its own.
fn unordered(json: &Json) -> Json {
    match json {
        Json::Array(items) => {
            let mut items: Vec<_> = items.iter().map(unordered).collect();
            items.sort_by_key(Json::to_string);
            items.into()
        }
        Json::Object(members) => {
            members.iter().map(|(name, member)| (name.clone(), unordered(member))).collect()
        }
        other => other.clone(),
    }
}

#[test]
#[ignore = "needs terraform"]
fn configuration_checks_and_reads_are_as_terraform_writes_them() {
    let folder = Folder::new(FIXTURE);
    let ours: Json =
        serde_json::from_slice(&folder.command(&["eval", "--json"]).output().unwrap().stdout).unwrap();
    for step in [&["init"][..], &["plan", "-out=plan"]] {
        assert!(terraform(folder.path(), step).status.success());
    }
    let theirs: Json =
        serde_json::from_slice(&terraform(folder.path(), &["show", "-json", "plan"]).stdout).unwrap();
    for part in ["/configuration/root_module", "/checks"] {
        assert_eq!(
            unordered(ours.pointer(part).unwrap()),
            unordered(theirs.pointer(part).unwrap()),
            "{part}"
        );
    }
    let actions = |plan: &Json| {
        let changes = plan["resource_changes"].as_array().unwrap().iter();
        unordered(
            &changes.map(|it| Json::from([it["address"].clone(), it["change"]["actions"].clone()])).collect(),
        )
    };
    assert_eq!(actions(&ours), actions(&theirs));
}

#[test]
fn read_data_sources_are_in_the_prior_state_and_types_have_their_schema_version() {
    let folder =
        Folder::new("data \"aws_iam_policy_document\" \"empty\" {}\nresource \"aws_instance\" \"web\" {}");
    let plan: Json =
        serde_json::from_slice(&folder.command(&["eval", "--json"]).output().unwrap().stdout).unwrap();
    let read = &plan["prior_state"]["values"]["root_module"]["resources"][0];
    assert_eq!(read["values"]["minified_json"], r#"{"Version":"2012-10-17"}"#);
    assert_eq!(plan["planned_values"]["root_module"]["resources"][0]["schema_version"], 2);
    assert_eq!(plan["resource_changes"].as_array().unwrap().len(), 1);
}
