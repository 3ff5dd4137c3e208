//! The schemas that `tflive init` keeps. A script stands in for Terraform.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;
use serde_json::json;

use super::{lock_file, schema_file, strings};
use crate::support::{Folder, transcript};

const ENTRY: &str = "home/.cache/tflive/schemas/registry.terraform.io/acme/demo/1.2.0.json";

const ROOT: &str = r#"
terraform {
  backend "s3" {}
  required_providers {
    demo = { source = "acme/demo" }
  }
}
resource "demo_thing" "a" { port = 22 }
output "port" { value = demo_thing.a.port }
"#;

/// It prints a schema only where the provider is installed and locked, and notes each time that it does.
const PROGRAM: &str = r#"#!/bin/sh
[ "$2" = providers ] || exit 0
[ -d "$TF_DATA_DIR/providers/registry.terraform.io/acme/demo/1.2.0" ] || exit 1
grep -q 1.2.0 "${1#-chdir=}/.terraform.lock.hcl" || exit 1
echo asked >> asked.log
cat printed.json
"#;

fn offering(names: &[&str]) -> String {
    schema_file([("acme/demo", json!({"resource_schemas": {"demo_thing": strings(names)}}))])
}

fn installed() -> Folder {
    let folder = Folder::new(ROOT);
    folder.write(".terraform.lock.hcl", lock_file("acme/demo", "1.2.0") + &lock_file("acme/absent", "3.0.0"));
    folder.write(".terraform/providers/registry.terraform.io/acme/demo/1.2.0/program", "");
    folder.write("printed.json", offering(&["port"]));
    folder.write("program", PROGRAM);
    std::fs::set_permissions(folder.path().join("program"), PermissionsExt::from_mode(0o755)).unwrap();
    folder
}

fn run(folder: &Folder, arguments: &[&str]) -> String {
    let text = transcript(folder.command(arguments).env("HOME", folder.path().join("home")));
    text.replace(folder.path().to_str().unwrap(), "[folder]")
}

const INIT: &[&str] = &["init", "--program", "./program"];
const PORT: &[&str] = &["eval", "--only", "output.port"];

#[test]
fn init_keeps_a_schema_once_and_later_runs_find_it_by_the_lock_file() {
    let folder = installed();
    assert_snapshot!([PORT, INIT, PORT, INIT].map(|arguments| run(&folder, arguments)).concat());
    assert_eq!(folder.read("asked.log"), "asked\n");

    folder.write("other.json", offering(&["name"]));
    assert!(run(&folder, &["check", "--schema", "other.json"]).contains("unknown-argument"));
    folder.replace(".terraform.lock.hcl", "1.2.0", "1.3.0");
    assert!(run(&folder, PORT).contains("output.port = (unknown"));
}

#[test]
fn a_damaged_entry_is_named_ignored_and_made_again() {
    let folder = installed();
    folder.write(ENTRY, &offering(&["port"])[..40]);
    assert_snapshot!(run(&folder, PORT));
    run(&folder, INIT);
    assert!(run(&folder, PORT).contains("output.port = \"22\""));
}

#[test]
fn what_is_not_the_schema_is_never_kept() {
    let folder = installed();
    folder.write("printed.json", "{\"format_version\": \"1.0\"}");
    assert!(run(&folder, INIT).contains("cannot keep the schema of acme/demo"));
    assert!(!folder.path().join(ENTRY).exists());
}

#[test]
fn a_lock_file_cannot_lead_out_of_the_cache() {
    let folder = installed();
    folder.write(".terraform.lock.hcl", lock_file("acme/demo", "../../../../../../outside"));
    folder.write("home/outside.json", "not JSON");
    assert!(!run(&folder, PORT).contains("damaged-cache"));
}
