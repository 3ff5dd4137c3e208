//! Mocks and a state beside a configuration that has been edited since.

use serde_json::{Value as Json, json};
use tflive::{Options, Snapshot};

use crate::support::{assert_values, valid};

/// The state has one instance, of the block `old`.
fn with_state(text: &str, mode: &str, kind: &str, attributes: &Json) -> Snapshot {
    let resource =
        json!({"mode": mode, "type": kind, "name": "old", "instances": [{"attributes": attributes}]});
    let state = json!({"version": 4, "resources": [resource]});
    valid(&format!("{text}\n# file: state.json\n{state}"), Options::new().state("state.json"))
}

#[test]
fn a_result_counts_only_while_its_arguments_are_the_same() {
    let recorded = json!({"id": "i-1", "size": 2, "tags": {"a": "b"}, "policy": "{\"a\":1}", "rule": [{"port": 1, "id": "r"}]});
    for (body, is_known) in [
        ("size = \"2\"\n  tags = { a = \"b\" }\n  policy = \"{ \\\"a\\\": 1 }\"\n  rule { port = 1 }", true),
        ("unrecorded = 1", true),
        ("size = 3", false),
        ("tags = {}", false),
        ("rule { port = 2 }", false),
        ("size = length(uuid())", false),
    ] {
        for (block, mode, address) in
            [("resource", "managed", "acme_vm.old.id"), ("data", "data", "data.acme_vm.old.id")]
        {
            let text = format!("{block} \"acme_vm\" \"old\" {{\n  {body}\n}}");
            assert_eq!(
                with_state(&text, mode, "acme_vm", &recorded).evaluate("", address).unwrap().is_known(),
                is_known,
                "{body}"
            );
        }
    }
}

#[test]
fn an_argument_that_is_dropped_outdates_the_results() {
    let recorded = json!({"id": "i-1", "triggers_replace": "a", "input": null});
    let snapshot =
        with_state("resource \"terraform_data\" \"old\" {}", "managed", "terraform_data", &recorded);
    assert_values(&snapshot, &[("terraform_data.old.id", "(unknown)")]);
}

#[test]
fn an_ignored_change_keeps_the_recorded_argument_unless_the_instance_may_be_replaced() {
    let recorded = json!({"id": "i-1", "input": "one", "triggers_replace": "a"});
    let block = "resource \"terraform_data\" \"old\" {\n  input = \"two\"\n  triggers_replace = \"a\"\n  lifecycle { ignore_changes = [input] }\n}";
    let snapshot = |text: &str| with_state(text, "managed", "terraform_data", &recorded);
    assert_values(
        &snapshot(block),
        &[("terraform_data.old.input", "\"one\""), ("terraform_data.old.id", "\"i-1\"")],
    );
    assert_values(&snapshot(&block.replace("\"a\"", "\"b\"")), &[("terraform_data.old.input", "(unknown)")]);
}

#[test]
fn results_follow_moves() {
    let text = r#"
resource "acme_vm" "new" { for_each = toset(["a"]) }
moved {
  from = acme_vm.middle
  to   = acme_vm.new["a"]
}
moved {
  from = acme_vm.old
  to   = acme_vm.middle
}
"#;
    let chained = text
        .replace("to   = acme_vm.middle", "to   = acme_vm.middle[0]")
        .replace("from = acme_vm.middle", "from = acme_vm.middle[0]");
    for text in [text, &chained] {
        assert_values(
            &with_state(text, "managed", "acme_vm", &json!({"id": "i-1"})),
            &[("acme_vm.new[\"a\"].id", "\"i-1\"")],
        );
    }
}

#[test]
fn a_mock_provider_mocks_only_its_own_blocks_and_gives_way_to_the_file() {
    let fixture = r#"
provider "acme" { alias = "prod" }
data "acme_account" "dev" {}
data "acme_account" "prod" { provider = acme.prod }
data "acme_account" "audit" {}
# file: main.tftest.hcl
override_data {
  target = data.acme_account.audit
  values = { name = "of the file" }
}
mock_provider "acme" {
  mock_data "acme_account" { defaults = { name = "dev" } }
  override_data {
    target = data.acme_account.audit
    values = { name = "of the provider" }
  }
}
mock_provider "acme" {
  alias = "prod"
  mock_data "acme_account" { defaults = { name = "prod" } }
}
"#;
    let names = "[data.acme_account.dev.name, data.acme_account.prod.name, data.acme_account.audit.name]";
    let snapshot = valid(fixture, Options::new().mocks("main.tftest.hcl"));
    assert_values(&snapshot, &[(names, r#"["dev","prod","of the file"]"#)]);
}
