//! A schema belongs to a source address, whatever a module calls the provider.

use serde_json::json;
use tflive::Options;

use super::{assert_values, errors, schema_file, strings, valid};
use crate::support::project;

fn with_schema() -> Options {
    Options::new().schema("schema.json")
}

#[test]
fn another_provider_named_aws_is_not_the_built_in_one() {
    let fixture = |source| {
        format!(
            r#"
terraform {{
  required_providers {{
    aws = {{ source = "{source}" }}
  }}
}}
resource "aws_db_subnet_group" "main" {{ subnet_ids = ["c", "a", "c"] }}
"#
        )
    };
    for (source, length) in [("example/aws", "(unknown)"), ("registry.opentofu.org/HashiCorp/aws", "2")] {
        let expected = [("length(aws_db_subnet_group.main.subnet_ids)", length)];
        assert_values(&valid(&fixture(source), Options::new()), &expected);
    }
}

#[test]
fn a_resource_takes_the_schema_of_its_own_provider() {
    let offers = |names| json!({"resource_schemas": {"demo_thing": strings(names)}});
    let schema =
        schema_file([("acme/demo", offers(&["name"])), ("acme/demo-beta", offers(&["name", "preview"]))]);
    let fixture = r#"
terraform {
  required_providers {
    demo      = { source = "acme/demo" }
    demo-beta = { source = "acme/demo-beta" }
  }
}
resource "demo_thing" "early" {
  provider = demo-beta
  preview  = 2
}
resource "demo_thing" "stable" { preview = 3 }
# file: schema.json
"#;
    let snapshot = project(&format!("{fixture}{schema}"), with_schema()).snapshot();
    assert_eq!(errors(&snapshot), ["unknown-argument 11"]);
    // A schema does not tell what a provider makes of an unset argument.
    assert_values(
        &snapshot,
        &[("demo_thing.early.preview", "\"2\""), ("demo_thing.early.name", "(unknown)")],
    );
}

#[test]
fn a_provider_block_takes_the_schema_of_its_source() {
    let takes = |name| json!({"provider": strings(&[name])});
    let schema = schema_file([("hashicorp/edge", takes("proxy")), ("acme/cluster", takes("context"))]);
    let fixture = r#"
terraform {
  required_providers {
    edge = { source = "acme/cluster" }
  }
}
provider "edge" {
  context = "prod"
  proxy   = "none"
}
# file: schema.json
"#;
    assert_eq!(
        errors(&project(&format!("{fixture}{schema}"), with_schema()).snapshot()),
        ["unknown-argument 8"]
    );
}

#[test]
fn a_supplied_schema_is_exact_and_keeps_the_facts_that_fit_it() {
    let attributes = json!({
        "delay_seconds": {"type": "number", "optional": true},
        "fifo_queue": {"type": "string", "optional": true},
    });
    let queue = json!({"resource_schemas": {"aws_sqs_queue": {"block": {"attributes": attributes}}}});
    let fixture = "resource \"aws_sqs_queue\" \"a\" { name = \"a\" }\n# file: schema.json\n";
    let snapshot =
        project(&format!("{fixture}{}", schema_file([("hashicorp/aws", queue)])), with_schema()).snapshot();
    assert_eq!(errors(&snapshot), ["unknown-argument 1"]);
    assert_values(
        &snapshot,
        &[("aws_sqs_queue.a.delay_seconds", "0"), ("aws_sqs_queue.a.fifo_queue", "(unknown)")],
    );
}
