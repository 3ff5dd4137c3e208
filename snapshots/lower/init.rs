//! `tflive init`.

use insta::assert_snapshot;

use super::{succeeds, untouched};
use crate::support::{Folder, transcript};

const LABEL: &str = r#"
terraform {
  required_providers {
    cloud = { source = "example/cloud", configuration_aliases = [cloud.west] }
  }
}
variable "name" {}
output "text" {
  value = "label-${var.name}"
}
"#;

const APP: &str = r#"
# file: app/main.tfx
terraform {
  backend "s3" {}
  required_providers {
    cloud = { source = "example/cloud" }
  }
}
variable "release" {
  const = true
  type  = string
}
provider "cloud" {
  alias = "a"
}
module "label" {
  source = "git::file://REPOSITORY?ref=${var.release}"
  locals {
    name = nameof(self)
  }
  providers = merge({ "cloud.west" = "cloud.a" })
  name      = local.name
}
module "near" {
  source = "../near"
}
output "texts" {
  value = [module.label.text, module.near.path]
}
# file: app/terraform.tfvars
release = "v1"
# file: near/main.tf
resource "terraform_data" "a" {
  locals { a = 1 }
  connection = { host = "h" }
}
output "path" {
  value = path.module
}
"#;

#[test]
#[ignore = "needs terraform"]
fn init_installs_modules_for_a_source_with_extensions() {
    let repository = Folder::new(LABEL);
    repository.git(&["init", "add .", "commit -m One", "tag v1"]);
    let folder = Folder::named(&APP.replace("REPOSITORY", repository.path().to_str().unwrap()));
    assert!(succeeds(&folder, &["init", "app"]).contains("Downloading"));
    let texts = succeeds(&folder, &["eval", "app", "--only", "output"]);
    assert!(texts.contains("\"label-label\"") && texts.contains("\"../near\""), "{texts}");
    assert!(folder.read("app/.terraform/modules/modules.json").contains("\"Dir\":\"../near\""));
    assert!(!succeeds(&folder, &["init", "app"]).contains("Downloading"));

    let failed = untouched(&folder, &["init", "app", "--var", "release=v2"]);
    assert!(failed.contains("`terraform get` failed") && failed.ends_with("status 2"), "{failed}");
}

#[cfg(unix)]
#[test]
fn a_missing_program_or_a_failed_run_changes_nothing() {
    let folder = Folder::new("module \"a\" {\n  source = \"acme/a/any\"\n}\n");
    let mut seen = vec![transcript(folder.command(&["init"]).env("PATH", folder.path()))];
    seen.push(untouched(&folder, &["init", "--program", "false"]));
    seen.push(untouched(&folder, &["init", "--program", "true"]));
    folder.write("main.tf", "module \"a\" {\n");
    seen.push(untouched(&folder, &["init", "--program", "false"]));
    assert_snapshot!(seen.join("\n"));
}
