//! What the recorded cases cannot show: diagnostics, missing inputs, schemas, and corners of the extensions.

use insta::assert_snapshot;
use tflive::Options;

use crate::support::{Folder, listing, project};

fn evaluate(fixture: &str) -> String {
    evaluate_with(fixture, Options::new())
}

fn evaluate_with(fixture: &str, options: Options) -> String {
    listing(&project(fixture, options).snapshot())
}

const CLOUD: &str = r#"
# file: schema.json
{"format_version": "1.0", "provider_schemas": {"example/cloud": {
  "resource_schemas": {"cloud_net": {"block": {
    "attributes": {
      "id": {"type": "string", "computed": true},
      "port": {"type": "number", "optional": true},
      "peer": {"type": "string", "optional": true},
      "zones": {"type": ["set", "string"], "optional": true},
      "key": {"type": "string", "optional": true, "write_only": true}},
    "block_types": {"rule": {"nesting_mode": "list", "block": {"attributes": {"to": {"type": "number", "required": true}}}}}}}},
  "data_source_schemas": {"cloud_zone": {"block": {"attributes": {
    "hint": {"type": "string", "optional": true}, "names": {"type": ["list", "string"], "computed": true}}}}}}}}
# file: data.tfmock.hcl
mock_data "cloud_zone" {
  defaults = { names = ["a", "b"] }
}
"#;

fn evaluate_in_cloud(fixture: &str) -> String {
    evaluate_with(&format!("{fixture}{CLOUD}"), Options::new().schema("schema.json").mocks("data.tfmock.hcl"))
}

#[test]
fn a_first_run_shows_what_it_can_and_what_to_supply() {
    let folder = Folder::new(
        r#"
variable "name" {
  type = string
}
data "cloud_zone" "all" {}
module "remote" {
  source = "example/network/cloud"
}
resource "cloud_net" "a" {
  count = length(data.cloud_zone.all.names)
  label = "${var.name}-${count.index}"
  size  = 2 * 8
  vpc   = module.remote.id
  # An error only if there is an instance, which is not known.
  first = local.none[count.index]
}
locals {
  none = []
}
"#,
    );
    assert_snapshot!(folder.run(&["eval"]));
}

#[test]
fn strict_accepts_an_unknown_count_only_if_terraform_would_know_it() {
    let fixture = r#"
data "cloud_zone" "read" {}
data "cloud_zone" "after_read" {
  hint = data.cloud_zone.read.names[0]
}
resource "terraform_data" "seed" {}
resource "terraform_data" "from_data" {
  count = length(data.cloud_zone.after_read.names)
}
resource "terraform_data" "from_id" {
  count = length(terraform_data.seed.id)
}
"#;
    assert_snapshot!(evaluate_with(fixture, Options::new().strict(true)));
}

#[test]
fn a_cycle_is_reported_once_with_each_step() {
    let folder = Folder::new(
        r#"
locals {
  app = { name = module.namer.name, port = 80 }
}
module "namer" {
  source = "./namer"
  seed   = local.app.name
}
output "port" {
  value = try(local.app.port, 0)
}
output "name" {
  value = try(local.app.name, "never caught")
}
# file: namer/main.tf
variable "seed" {}
output "name" {
  value = upper(var.seed)
}
"#,
    );
    assert_snapshot!(folder.run(&["eval"]));
}

#[test]
fn depends_on_can_close_a_cycle() {
    assert_snapshot!(evaluate(
        r#"
resource "terraform_data" "first" {
  depends_on = [module.second]
}
module "second" {
  source = "./child"
  id     = terraform_data.first.id
}
# file: child/main.tf
variable "id" {}
resource "terraform_data" "inner" {
  input = var.id
}
"#
    ));
}

#[test]
fn members_are_independent_through_every_kind_of_path() {
    assert_snapshot!(evaluate(
        r#"
locals {
  key   = "b"
  alias = local.m
  m = {
    a           = 1
    (local.key) = local.alias.a + 1
    absent      = try(local.m.nope, "none")
    looked_up   = lookup(local.m, "b", 0) + lookup(local.m, "nope", 10)
    rows        = [{ n = 1 }, { n = 2, before = local.m.rows[*].n }]
  }
}
"#
    ));
}

#[test]
fn a_scoped_local_reads_its_own_members_until_it_shadows_another() {
    let text = "resource \"terraform_data\" \"a\" {\n  locals {\n    m = { a = 1, b = local.m.a + 1 }\n  }\n  input = local.m.b\n}\n";
    let mut project = project(text, Options::new());
    let input =
        |project: &tflive::Project| project.snapshot().value_at("terraform_data.a.input").unwrap().as_i64();
    assert!(!project.snapshot().has_errors());
    assert_eq!(input(&project), Some(2));
    project.apply(tflive::Edit::new().write("outer.tf", "locals {\n  m = { a = 10 }\n}\n")).unwrap();
    assert_eq!(input(&project), Some(11));
}

#[test]
fn a_key_that_an_object_type_lacks_needs_no_member() {
    let text = r#"
module "m" {
  source = "./m"
  config = { echo = module.m.found }
}
# file: m/main.tf
variable "config" {
  type = object({ echo = string })
}
output "found" {
  value = lookup(var.config, "other", "none")
}
"#;
    let found = project(text, Options::new()).snapshot().value_at("module.m.var.config.echo").unwrap();
    assert_eq!(found.as_str(), Some("none"));
}

#[test]
fn one_mistake_in_many_instances_is_one_error() {
    assert_snapshot!(evaluate(
        r#"
resource "terraform_data" "a" {
  count = 4
  input = ["only"][count.index]
}
output "quiet" {
  value = terraform_data.a[*].input
}
"#
    ));
}

#[test]
fn a_failed_precondition_guards_its_instance() {
    assert_snapshot!(evaluate(
        r#"
variable "names" {
  default = []
}
resource "terraform_data" "a" {
  input = var.names[0]
  lifecycle {
    precondition {
      condition     = length(var.names) > 0
      error_message = "Give at least one name."
    }
  }
}
"#
    ));
}

#[test]
fn a_schema_converts_what_others_read_but_not_what_self_reads() {
    assert_snapshot!(evaluate_in_cloud(
        r#"
resource "cloud_net" "a" {
  port  = "80"
  peer  = jsonencode(self.port)
  zones = ["b", "a", "b"]
  key   = "write-only"
  rule {
    to = self.port
  }
}
resource "cloud_net" "left" {
  port = "1"
  peer = jsonencode(cloud_net.right.port)
}
resource "cloud_net" "right" {
  port = "2"
  peer = jsonencode(cloud_net.left.port)
}
output "converted" {
  value = jsonencode([cloud_net.a.port, cloud_net.left.port])
}
"#
    ));
}

#[test]
fn what_a_schema_keeps_secret_stays_so_through_self() {
    let shown =
        evaluate_in_cloud("resource \"cloud_net\" \"a\" {\n  key  = \"hush\"\n  peer = self.key\n}\n");
    assert!(shown.contains("cloud_net.a.peer = (sensitive value)") && !shown.contains("hush"), "{shown}");
}

#[test]
fn a_schema_finds_wrong_values() {
    assert_snapshot!(evaluate_in_cloud(
        r#"
resource "cloud_net" "a" {
  id   = lower("X")
  port = "eighty"
  rule {
    to = null
  }
}
output "typo" {
  value = try(cloud_net.a.prot, 0)
}
"#
    ));
}

#[test]
fn mocks_do_not_apply_to_a_deferred_read() {
    assert_snapshot!(evaluate_in_cloud(
        r#"
resource "cloud_net" "some" {
  peer = "known"
}
resource "cloud_net" "none" {
  count = 0
}
locals {
  peer = cloud_net.some.peer
}
data "cloud_zone" "names_a_resource" {
  hint = cloud_net.some.peer
}
data "cloud_zone" "through_a_local" {
  hint = local.peer
}
data "cloud_zone" "waits_for_nothing" {
  depends_on = [cloud_net.none]
}
"#
    ));
}

#[test]
fn without_a_schema_a_list_may_be_a_set() {
    assert_snapshot!(evaluate(
        r#"
resource "cloud_net" "a" {
  zones = ["a"]
  label = null
}
resource "terraform_data" "each" {
  for_each = cloud_net.a.zones
}
output "open" {
  value = [cloud_net.a.label, cloud_net.a.other, keys(cloud_net.a), [for net in [cloud_net.a] : net.zones]]
}
"#
    ));
}

#[test]
fn a_mistake_in_dynamic_content_is_an_error_once_it_is_expanded() {
    let fixture = |elements| {
        format!(
            "resource \"cloud_net\" \"a\" {{\n  dynamic \"rule\" {{\n    for_each = {elements}\n    content {{\n      to = var.nope\n    }}\n  }}\n}}\n"
        )
    };
    assert_snapshot!(evaluate(&fixture("[]")) + &evaluate(&fixture("[1]")));
}

#[cfg(unix)]
#[test]
fn a_linked_module_lives_in_its_real_folder() {
    let folder = Folder::new(
        r#"
module "linked" {
  source = "./link"
}
# file: real/deep/main.tf
module "sibling" {
  source = "../sibling"
}
output "paths" {
  value = "${path.module} ${module.sibling.path}"
}
# file: real/sibling/main.tf
output "path" {
  value = path.module
}
"#,
    );
    std::os::unix::fs::symlink("real/deep", folder.path().join("link")).unwrap();
    let shown = folder.run(&["eval", "--only", "module.linked.paths"]);
    assert_eq!(shown, "module.linked.paths = \"real/deep real/sibling\"\n--- exit status 0");
}

#[test]
fn a_module_that_awaits_a_caller_only_warns_about_its_defaults() {
    let module = r#"
terraform {
  required_providers {
    cloud = { source = "example/cloud" }
  }
}
variable "name" {
  default = null
}
locals {
  from_default = "${var.name}-net"
  always_wrong = upper([])
}
"#;
    assert_snapshot!(evaluate(module));
    let warns = |fixture: &str, options| evaluate_with(fixture, options).contains("Warning");
    assert!(!warns(module, Options::new().strict(true)));
    assert!(!warns(&format!("{module}provider \"cloud\" {{}}\n"), Options::new()));
}
