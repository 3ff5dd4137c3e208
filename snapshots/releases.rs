//! The next releases of Terraform and OpenTofu, and configurations that pin another.

use tflive::{Dialect, Options};

use crate::support::{assert_values, errors, project, valid};

const TERRAFORM_1_16: &str = r#"
resource "terraform_data" "ledger" {
  store { input = "x" }
  lifecycle {
    destroy = false
    action_trigger {
      events     = [before_destroy]
      on_failure = continue
      actions    = [action.local_command.backup]
    }
  }
}
action "local_command" "backup" {
  config { command = caller.id }
}
locals { has_null = contains(["a", null], null) }
"#;

const OPENTOFU_1_12: &str = r#"
variable "protected" {
  default = true
  const   = true
}
resource "terraform_data" "ledger" {
  lifecycle {
    prevent_destroy = var.protected
    destroy         = false
  }
}
locals { merged = yamldecode("a: &a {x: 1}\nb: &b {z: 2}\nc: {<<: [*a, *b]}").c }
output "is_set" { value = { key = sensitive("k") } != null }
"#;

#[test]
fn terraform_1_16_is_accepted_but_strict_only_where_it_is_required() {
    assert_values(&valid(TERRAFORM_1_16, Options::new()), &[("local.has_null", "true")]);
    let newer =
        ["newer-release 2", "newer-release 4", "newer-release 6", "newer-release 7", "newer-release 13"];
    let strict = Options::new().strict(true);
    assert_eq!(
        errors(&project(TERRAFORM_1_16, strict.clone()).snapshot()),
        [&newer[..], &["invalid-argument 15"]].concat()
    );
    valid(&format!("{TERRAFORM_1_16}terraform {{ required_version = \">= 1.16\" }}"), strict);
}

#[test]
fn opentofu_1_12_is_accepted_but_strict_only_where_it_is_required() {
    let tofu = Options::new().dialect(Dialect::OpenTofu);
    assert_values(&valid(OPENTOFU_1_12, tofu.clone()), &[("local.merged", r#"{"x":1,"z":2}"#)]);
    assert_eq!(errors(&project(OPENTOFU_1_12, tofu.clone().strict(true)).snapshot()).len(), 5);
    valid(
        &format!("{OPENTOFU_1_12}language {{\n  compatible_with {{ opentofu = \">= 1.12\" }}\n}}"),
        tofu.strict(true),
    );
}

#[test]
fn an_error_that_is_caught_has_the_value_of_the_release_in_use() {
    let caught = "locals { a = try(contains([\"a\"], null), \"caught\") }\n";
    assert_values(&valid(caught, Options::new()), &[("local.a", "\"caught\"")]);
    let pinned = format!("{caught}terraform {{ required_version = \"~> 1.16.0\" }}");
    assert_values(&valid(&pinned, Options::new()), &[("local.a", "false")]);
}

#[test]
fn a_pin_to_another_release_is_a_notice_unless_strict() {
    let pin = |version: &str| format!("terraform {{ required_version = \"{version}\" }}");
    assert_eq!(valid(&pin("~> 1.9.0"), Options::new()).diagnostics()[0].code(), "unsupported-version");
    assert_eq!(
        errors(&project(&pin("~> 1.9.0"), Options::new().strict(true)).snapshot()),
        ["unsupported-version 1"]
    );
    assert!(valid(&pin("1.15.2"), Options::new().strict(true)).diagnostics().is_empty());
}

#[test]
fn a_variable_in_a_backend_is_only_for_opentofu() {
    let text =
        "variable \"stage\" { default = \"dev\" }\nterraform {\n  backend \"local\" { path = var.stage }\n}";
    valid(text, Options::new().strict(true).dialect(Dialect::OpenTofu));
    assert_eq!(errors(&project(text, Options::new().strict(true)).snapshot()), ["not-constant 3"]);
}
