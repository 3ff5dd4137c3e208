//! What providers compute on this machine. The recorded cases hold the results to the real ones.

use tflive::Options;

use super::{AWS, assert_values, errors, valid};
use crate::support::project;

#[test]
fn a_mock_wins_over_a_local_result_which_wins_over_state() {
    let fixture = r#"
data "aws_region" "mocked" {}
data "aws_partition" "recorded" {}
resource "aws_sqs_queue" "a" {}
# file: a.tfmock.hcl
mock_data "aws_region" { defaults = { region = "moon-base-1" } }
mock_resource "aws_sqs_queue" { defaults = { region = "moon-base-2" } }
# file: state.json
{"version": 4, "resources": [{"mode": "data", "type": "aws_partition", "name": "recorded",
  "instances": [{"attributes": {"partition": "stale"}}]}]}
"#;
    assert_values(
        &valid(&format!("{AWS}{fixture}"), Options::new().mocks("a.tfmock.hcl").state("state.json")),
        &[
            ("data.aws_region.mocked.region", "\"moon-base-1\""),
            ("data.aws_region.mocked.endpoint", "(unknown)"),
            ("aws_sqs_queue.a.region", "\"moon-base-2\""),
            ("data.aws_partition.recorded.partition", "\"aws\""),
        ],
    );
}

#[test]
fn a_region_that_is_not_listed_is_an_error_only_when_strict() {
    let fixture = "data \"aws_region\" \"a\" { region = \"eu-future-9\" }\n";
    assert_values(&valid(fixture, Options::new()), &[("data.aws_region.a.description", "(unknown)")]);
    assert_eq!(errors(&project(fixture, Options::new().strict(true)).snapshot()), ["failed-read 1"]);
}

#[test]
fn mocked_providers_read_nothing() {
    let fixture =
        "data \"aws_iam_policy_document\" \"a\" {}\ndata \"local_file\" \"a\" { filename = \"absent\" }\n";
    let snapshot = valid(fixture, Options::new().mock_providers(true));
    assert_values(&snapshot, &[("data.aws_iam_policy_document.a.json", "(unknown)")]);
}

#[test]
fn a_result_of_a_secret_is_hidden_but_not_sensitive_to_terraform() {
    let fixture = r#"
data "aws_iam_policy_document" "a" {
  statement { resources = [sensitive("hunter2")] }
}
output "policy" { value = data.aws_iam_policy_document.a.minified_json }
resource "terraform_data" "a" { for_each = toset([data.aws_iam_policy_document.a.json]) }
"#;
    let snapshot = valid(fixture, Options::new().strict(true));
    let policy = snapshot.value_at("output.policy").unwrap();
    assert_eq!(policy.to_string(), "(sensitive value)");
    assert!(policy.reveal().as_str().unwrap().contains("hunter2"));
    assert_eq!(snapshot.instance_count(), 0);
    let is_sensitive = snapshot.evaluate("", "issensitive(data.aws_iam_policy_document.a.json)").unwrap();
    assert_eq!(is_sensitive.reveal().as_bool(), Some(false));
}

#[test]
fn an_archive_that_the_plan_writes_is_unknown_and_not_missing() {
    let fixture = r#"
data "archive_file" "code" {
  type        = "zip"
  source_file = "handler.py"
  output_path = "${path.module}/out/${filemd5("handler.py")}.zip"
}
data "archive_file" "stale" { output_path = "stale.zip" }
module "function" {
  source  = "./function"
  package = data.archive_file.code.output_path
}
output "stale" { value = filemd5("stale.zip") }
output "slip" { value = filemd5("out/other.zip") }
# file: function/main.tf
variable "package" {}
output "hash" { value = filebase64sha256(var.package) }
# file: handler.py
pass
# file: stale.zip
from an earlier plan
"#;
    let snapshot = project(fixture, Options::new()).snapshot();
    assert_eq!(errors(&snapshot), ["invalid-argument 12"]);
    assert_values(&snapshot, &[("module.function.hash", "(unknown)")]);
    assert!(!snapshot.value_at("output.stale").unwrap().is_known());
}
