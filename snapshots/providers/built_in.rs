//! The schemas and measured facts that need nothing supplied.

use insta::assert_snapshot;
use tflive::Options;

use super::{AWS, assert_values, errors, lock_file, valid};
use crate::support::{Folder, project};

const QUEUE: &str = r#"
resource "aws_sqs_queue" "jobs" {
  name = "jobs"
  tags = { port = 22, tier = "own", owner = null }
}
"#;

#[test]
fn arguments_are_converted_and_sets_are_sets() {
    let fixture = r#"
resource "aws_security_group" "web" { tags = { backup = true, port = 22 } }
resource "terraform_data" "backup" { count = aws_security_group.web.tags.backup == "true" ? 1 : 0 }
resource "aws_db_subnet_group" "main" { subnet_ids = ["subnet-c", "subnet-a", "subnet-c"] }
resource "aws_dynamodb_table" "orders" {
  name = "orders"
  dynamic "attribute" {
    for_each = ["shop", "day", "shop"]
    content {
      name = attribute.value
      type = "S"
    }
  }
}
resource "aws_network_acl_rule" "all" {
  protocol  = "-1"
  from_port = null
}
"#;
    assert_values(
        &valid(fixture, Options::new()),
        &[
            ("aws_security_group.web.tags.port == \"22\"", "true"),
            ("length(terraform_data.backup)", "1"),
            ("aws_db_subnet_group.main.subnet_ids", r#"["subnet-a","subnet-c"]"#),
            ("aws_dynamodb_table.orders.attribute[*].name", r#"["day","shop"]"#),
            ("aws_network_acl_rule.all.from_port", "null"),
        ],
    );
}

#[test]
fn defaults_and_the_provider_block_apply_unless_providers_are_mocked() {
    let fixture = format!("{AWS}{QUEUE}");
    let values = |options, [delay, region, all]: [&str; 3]| {
        let queue =
            ["aws_sqs_queue.jobs.delay_seconds", "aws_sqs_queue.jobs.region", "aws_sqs_queue.jobs.tags_all"];
        assert_values(&valid(&fixture, options), &[(queue[0], delay), (queue[1], region), (queue[2], all)]);
    };
    values(Options::new(), ["0", "\"eu-west-1\"", r#"{"port":"22","team":"edge","tier":"own"}"#]);
    values(Options::new().mock_providers(true), ["null", "(unknown)", "(unknown)"]);
}

#[test]
fn a_default_can_depend_on_another_argument() {
    let fixture = r#"
variable "unset" {}
resource "aws_lb" "each" {
  for_each           = { plain = null, network = "network", open = var.unset }
  load_balancer_type = each.value
  enable_http2       = null
}
"#;
    let cases = [("plain", "[60,true]"), ("network", "[null,null]"), ("open", "(unknown)")];
    let snapshot = valid(fixture, Options::new());
    for (key, expected) in cases {
        let both = format!("[aws_lb.each[{key:?}].idle_timeout, aws_lb.each[{key:?}].enable_http2]");
        let of_whole = format!("[for lb in [aws_lb.each[{key:?}]] : [lb.idle_timeout, lb.enable_http2]][0]");
        assert_values(&snapshot, &[(&both, expected), (&of_whole, expected)]);
    }
}

#[test]
fn a_module_takes_the_provider_block_that_it_inherits_or_is_passed() {
    let fixture = r#"
provider "google" {
  project        = "home"
  default_labels = { team = "edge" }
}
provider "google" {
  alias                           = "away"
  add_terraform_attribution_label = false
}
module "inherits" { source = "./topic" }
module "passed" {
  source    = "./topic"
  providers = { google = google.away }
}
# file: topic/main.tf
resource "google_pubsub_topic" "t" {
  name   = "t"
  labels = { use = "jobs" }
}
resource "google_service_account" "s" { account_id = "worker" }
output "member" { value = google_service_account.s.member }
output "topic" { value = google_pubsub_topic.t }
"#;
    assert_values(
        &valid(fixture, Options::new()),
        &[
            ("module.inherits.topic.project", "\"home\""),
            (
                "module.inherits.topic.effective_labels",
                r#"{"goog-terraform-provisioned":"true","team":"edge","use":"jobs"}"#,
            ),
            ("module.inherits.member", "\"serviceAccount:worker@home.iam.gserviceaccount.com\""),
            ("module.passed.member", "(unknown)"),
            ("module.passed.topic.project", "(unknown)"),
            ("module.passed.topic.terraform_labels", r#"{"use":"jobs"}"#),
        ],
    );
}

#[test]
fn what_another_version_may_have_is_no_error() {
    let fixture = r#"
resource "aws_sqs_queue" "jobs" {
  tags            = { tier = 1 }
  delivery_flavor = "eager"
  new_block { size = "large" }
  timeouts {
    create = "1m"
    warmup = "2m"
  }
}
resource "aws_brand_new_type" "a" { name = "a" }
resource "aws_instance" "a" {}
resource "helm_release" "old" {
  set {
    name  = "a"
    value = "b"
  }
}
locals {
  whole = aws_sqs_queue.jobs
  later = [aws_sqs_queue.jobs.later, local.whole.later, aws_instance.a.root_block_device[0].later]
}
"#;
    assert_values(
        &valid(fixture, Options::new().strict(true)),
        &[
            ("\"is-${aws_sqs_queue.jobs.delivery_flavor}\"", "\"is-eager\""),
            ("aws_sqs_queue.jobs.tags.tier", "\"1\""),
            ("aws_sqs_queue.jobs.new_block[0].size", "\"large\""),
            ("aws_sqs_queue.jobs.timeouts.warmup", "\"2m\""),
            ("aws_brand_new_type.a.name", "\"a\""),
            ("helm_release.old.set[0].name", "\"a\""),
            ("local.later", "(unknown)"),
        ],
    );
}

#[test]
fn another_major_version_keeps_the_types_but_not_the_defaults() {
    let required = |versions| {
        format!("terraform {{\n required_providers {{\n aws = {{ version = \"{versions}\" }}\n }}\n}}\n")
    };
    let locked = |version| format!("# file: .terraform.lock.hcl\n{}", lock_file("hashicorp/aws", version));
    let in_module = format!("module \"m\" {{ source = \"./m\" }}\n# file: m/main.tf\n{}", required("< 6"));
    for (rest, delay) in [
        (required(">= 5.0"), "0"),
        (required("~> 5.0"), "(unknown)"),
        (in_module, "(unknown)"),
        (required(">= 5.0") + &locked("5.100.0"), "(unknown)"),
        (locked("6.1.0"), "0"),
    ] {
        let expected =
            [("aws_sqs_queue.jobs.delay_seconds", delay), ("aws_sqs_queue.jobs.tags.port", "\"22\"")];
        assert_values(&valid(&format!("{QUEUE}{rest}"), Options::new()), &expected);
    }
}

#[test]
fn a_count_that_only_the_provider_knows_is_no_strict_error() {
    let fixture = r#"
resource "aws_sqs_queue" "jobs" {}
resource "terraform_data" "by_region" { count = aws_sqs_queue.jobs.region == "eu-west-1" ? 1 : 0 }
resource "terraform_data" "by_arn" { count = aws_sqs_queue.jobs.arn == "" ? 1 : 0 }
"#;
    assert_eq!(errors(&project(fixture, Options::new().strict(true)).snapshot()), ["unknown-instances 3"]);
}

#[test]
fn text_shows_what_providers_add_only_on_request() {
    let volume = r#"
resource "aws_ebs_snapshot_import" "a" {
  description = null
  disk_container {
    format = "VHD"
    url    = "s3://disks/a"
  }
  tags = { port = 22 }
}
"#;
    let folder = Folder::new(&format!("{AWS}{volume}"));
    assert_snapshot!(folder.run(&["eval"]) + &folder.run(&["eval", "--full"]));
}

#[test]
fn the_manual_names_each_built_in_version() {
    for (name, version) in tflive_providers::built_in_providers() {
        assert!(
            include_str!("../../docs/providers.md").contains(&format!("| `{name}` | {version} |")),
            "{name}"
        );
    }
}

#[test]
fn a_change_gives_a_new_instance_with_and_without_what_the_provider_adds() {
    let changes = valid(QUEUE, Options::new()).changes_since(&valid("", Options::new()));
    let [change] = changes.values() else { panic!("one instance is new") };
    assert_eq!(
        change.written_after().unwrap().to_json(),
        r#"{"name":"jobs","tags":{"port":"22","tier":"own"}}"#
    );
    assert!(change.after().unwrap().to_json().contains(r#""delay_seconds":0"#));
}

#[test]
fn rewriting_that_probes_do_not_reach_is_known() {
    let fixture = r#"
resource "google_project" "shop" { folder_id = "folders/12" }
resource "google_sql_user" "plain" { type = "BUILT_IN" }
resource "google_sql_user" "iam" { type = "CLOUD_IAM_USER" }
"#;
    assert_values(
        &valid(fixture, Options::new()),
        &[
            ("google_project.shop.folder_id", r#""12""#),
            ("google_sql_user.plain.type", "null"),
            ("google_sql_user.iam.type", r#""CLOUD_IAM_USER""#),
        ],
    );
}
