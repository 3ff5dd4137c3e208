use insta::assert_snapshot;

use super::{Fixture, findings, path};
use crate::configuration::{Configuration, Reference, Symbol};
use crate::finding::Level;

#[test]
fn plain_terraform_has_no_findings() {
    let text = r#"
terraform {
  required_version = "~> 1.9"
  required_providers {
    local = { source = "hashicorp/local", version = ">= 2.0" }
  }
  backend "local" {}
}
provider "local" { alias = "other" }
variable "names" {
  type    = list(string)
  default = []
  validation {
    condition     = alltrue([for name in var.names : name != path.module])
    error_message = "No."
  }
}
resource "box_server" "a" {
  count  = 2
  locals = [terraform.workspace, resource.box_server.b.id, try(module.m.absent, null), false ? nosuch() : 1]
  _ { count = 1 }
  dynamic "disk" {
    for_each = var.names
    iterator = each
    content { size = each.value + count.index }
  }
  connection { host = box_server.a[0].ip }
  provisioner "local-exec" {
    when    = create
    command = self.id
  }
  depends_on = [box_server.a, module.m, var.names]
  lifecycle {
    ignore_changes       = [tags["a"]]
    replace_triggered_by = [box_server.b.id]
    action_trigger {
      events  = [after_create]
      actions = [action.box_restart.a]
    }
  }
}
resource "box_server" "b" {}
action "box_restart" "a" {
  config { name = var.names[0] }
}
module "m" {
  source      = "./m"
  connection  = 1
  provisioner = 2
  providers   = { local = local.other }
}
moved {
  from = box_server.a
  to   = box_server.a[0]
}
import {
  for_each = { 0 = "x" }
  to       = box_server.a[each.key]
  id       = each.value
}
-- m/main.tf
variable "connection" {}
variable "provisioner" {}
-- .hidden.tf
not { valid
-- main.tf~
not { valid
-- main.tofu
not { valid"#;
    let fixture = Fixture::new(text);
    assert_eq!(fixture.findings() + &fixture.graph(), "");
}

#[test]
fn block_shapes() {
    assert_snapshot!(findings(
        r#"
stray = 1
outputs "a" {}
resource "a" {}
output "a b" { value = 1 }
output "empty" { sensitiv = true }
variable "count" {}
variable "typed" {
  type    = list(number)
  default = ["x"]
}
variable "computed" { default = var.typed }
variable "strict" {
  nullable = false
  default  = null
  validation {
    condition     = true
    error_message = "No."
  }
}
resource "a" "both" {
  count    = 1
  for_each = {}
}
resource "a" "meta" {
  depends_on = [a.both.id, "a.both", concat([], [])]
  dynamic "x" { for_each = [] }
  lifecycle {
    prevent_destroy = "perhaps"
    enabled         = true
  }
  lifecycle {}
}
check "nothing" {}
provider "a" { count = 1 }
-- other.tf
variable "typed" {}"#
    ));
}

#[test]
fn statements() {
    assert_snapshot!(findings(
        r#"
terraform {
  required_version = "< 1"
  required_providers {
    a = { sources = "x/a", version = "newest", configuration_aliases = [b.c] }
  }
  backend "local" {}
  cloud {}
}
resource "a" "b" {}
moved {
  from = a.b
  to   = a.c
}
moved {
  from = a.d
  to   = a.c
}
moved {
  from = a.e
  to   = module.e
}
removed { from = a.b }
removed { from = a.z[0] }
import {
  to = a.absent
  id = "x"
}
import { to = data.a.b }"#
    ));
}

#[test]
fn references() {
    assert_snapshot!(findings(
        r#"
variable "zone" { default = 1 }
data "a" "image" {}
locals {
  a = [var.zome, local.zone, a.image, try(module.m.x, 1)]
  b = [var, var["zone"], data.a, hello, path.home, tofu.workspace]
  c = [count.index, each.key, self.id, nameof(self), [for var in [] : var.fine]]
}
resource "a" "b" {
  count = count.index + self.n
  input = count.key
  provisioner "local-exec" {
    when    = destroy
    command = "${var.zone} ${self.id} ${count.index}"
  }
}
resource "a" "unused_connection" {
  connection { host = var.absent }
}
check "c" {
  data "a" "inner" {}
  assert {
    condition     = data.a.inner.ok
    error_message = "No."
  }
}
output "outside" { value = data.a.inner.ok }"#
    ));
}

#[test]
fn content_is_an_error_only_once_it_is_reached() {
    let fixture = Fixture::new(
        r#"
resource "a" "b" {
  dynamic "perhaps" {
    for_each = []
    content {
      x = each.key
      dynamic "inner" {
        for_each = var.resolved_first
        content {}
      }
    }
  }
  dynamic "surely" {
    for_each = [1]
    content { x = var.absent }
  }
}"#,
    );
    let (configuration, root) = (&fixture.configuration, Configuration::ROOT_FOLDER);
    let resource = configuration.declarations(root).next().unwrap();
    let latent = |reference: &Reference| {
        Some(configuration.latent_error(root, &resource.symbol, reference.span)?.level)
    };
    assert_eq!(
        resource.references().iter().map(latent).collect::<Vec<_>>(),
        [None, Some(Level::Error), None]
    );
    assert_snapshot!(fixture.findings());
}

#[test]
fn extensions_and_their_rules() {
    assert_snapshot!(findings(
        r#"
locals { name = "outer" }
resource "a" "b" {
  count = local.total
  locals {
    name  = "${local.name}-${count.index}"
    total = length(local.name)
    alone = local.alone
  }
  locals { name = 1 }
  first  = [self.second, self.id, a.b[0].second, nameof(self), nameof(a.b)]
  second = 1
  dynamic "rule" {
    for_each = []
    locals {
      x = local.y
      y = [local.x, rule.key]
    }
    content { z = local.x }
  }
  connection { inherit = a.c }
  provisioner = []
}
resource "a" "c" { connection = { host = self.id } }
resource "a" "d" {
  connection { inherit = a.c.id }
}
module "m" {
  source    = "./m"
  providers = local.name
}
-- m/main.tf"#
    ));
}

#[test]
fn overrides_replace_arguments_and_merge_lifecycles() {
    let fixture = Fixture::new(
        r#"
variable "v" {
  type    = string
  default = "1"
}
locals { a = local.absent }
resource "a" "b" {
  kept = var.kept
  gone = var.gone
  rule { x = var.gone }
  lifecycle { replace_triggered_by = [a.kept] }
}
-- a_override.tf
variable "v" { type = number }
locals { a = local.absent_too }
resource "a" "b" {
  gone       = 1
  depends_on = [var.v]
  dynamic "rule" {
    for_each = []
    content {}
  }
  lifecycle { prevent_destroy = true }
}
output "orphan" { value = 1 }
-- override.tf.json
{"locals": {"a": 1}}"#,
    );
    let variable =
        fixture.configuration.declaration(Configuration::ROOT_FOLDER, &Symbol::Variable("v".into()));
    assert_eq!(variable.unwrap().outline.default.as_ref().unwrap().as_i64(), Some(1));
    assert_snapshot!(fixture.findings());
}

#[test]
fn json() {
    assert_snapshot!(findings(
        r#"
-- main.tf.json
{
  "variable": {"v": {"type": "list(string)", "default": ["${literal}"]}},
  "resource": {"a": {
    "b": {"depends_on": ["a.c"], "provider": "a.west", "lifecycle": {"ignore_changes": "all"}},
    "c": {"x": "${var.w}", "dynamic": {"d": {"for_each": [], "content": {"y": "${d.key}"}}}}
  }},
  "output": {
    "fine": {"value": 1},
    "empty": {}
  },
  "local": {}
}"#
    ));
}

#[test]
fn a_broken_block_gives_one_error() {
    assert_snapshot!(findings(
        r#"
variable "v" {
  default = [1,
}

locals {
  a = 1 +
}

output "o" { value = [var.v, local.a, local.hidden, var.absent] }

module "m" { source = "./m" }
-- m/main.tf
variable "v" {
  default = =
}"#
    ));
}

#[test]
fn an_unreadable_file_may_declare_anything() {
    let mut files = Fixture::new("\noutput \"o\" { value = var.v }").files;
    files.write(path("variables.tf"), b"\xff\xfev\0a\0r\0".to_vec());
    assert_snapshot!(Fixture::of(files).findings());
}

#[test]
fn opentofu() {
    let text = r#"
this file is replaced
-- main.tofu
variable "folder" { default = "m" }
provider "a" {
  alias    = "by_region"
  for_each = toset(["x"])
  region   = each.key
}
module "m" {
  source = "./${var.folder}"
  lifecycle { enabled = tofu.workspace == "default" }
}
resource "a" "b" {
  for_each = toset(["x"])
  provider = a.by_region[each.key]
}
-- m/main.tf
terraform { required_version = "~> 1.11.0" }
-- .tflive.hcl
dialect = "opentofu""#;
    let fixture = Fixture::new(text);
    assert_eq!(fixture.findings() + &fixture.tree(), "module.m. m\n");
}
