use insta::assert_snapshot;

use super::Fixture;

const CHILD: &str = r#"
-- m/main.tf
variable "v" { default = null }
resource "a" "inner" { input = var.v }
output "fixed" { value = 1 }
output "echo" { value = var.v }"#;

fn graph(text: &str) -> String {
    Fixture::new(&format!("{text}{CHILD}")).graph()
}

#[test]
fn a_module_may_feed_itself_output_by_output() {
    let text = r#"
module "single" {
  source = "./m"
  v      = [module.single.fixed, a.after.id]
}
resource "a" "after" { depends_on = [module.single.fixed, a.after] }
module "counted" {
  source = "./m"
  count  = 1
  v      = module.counted[0].fixed
}"#;
    assert_eq!(graph(text), "");
}

#[test]
fn cycles_through_modules() {
    assert_snapshot!(graph(
        r#"
module "echo" {
  source = "./m"
  v      = [module.echo.fixed, module.echo.echo]
}
module "splat" {
  source = "./m"
  count  = 1
  v      = module.splat[*].fixed
}
module "sized" {
  source = "./m"
  count  = module.sized[0].fixed
}
module "awaited" {
  source = "./m"
  locals { id = a.after.id }
  v = local.id
}
resource "a" "after" { depends_on = [module.awaited] }"#
    ));
}

#[test]
fn cycles_within_a_module() {
    assert_snapshot!(graph(
        r#"
locals {
  app     = { a = 1, b = local.app.a }
  derived = var.checked
}
variable "checked" {
  validation {
    condition     = var.checked != local.derived
    error_message = "No."
  }
}
resource "b" "own" {
  x = 1
  y = b.own.x
}
provider "a" { token = module.m.echo }
module "m" {
  source = "./m"
  v      = a.token.id
}
resource "a" "token" {}
resource "b" "imported" {}
import {
  to = b.imported
  id = b.imported.id
}"#
    ));
}

#[test]
fn what_data_sources_wait_for() {
    assert_snapshot!(graph(
        r#"
resource "a" "first" {}
resource "a" "second" { input = a.first.id }
locals { id = a.second.id }
data "a" "direct" { id = a.second.id }
data "a" "through_local" { id = local.id }
data "a" "through_scoped_local" {
  locals { id = a.second.id }
  id = local.id
}
data "a" "after_data" { depends_on = [data.a.direct] }
data "a" "after_local" { depends_on = [local.id] }
data "a" "after_module" { depends_on = [module.m] }
data "a" "with_condition" {
  id = local.id
  lifecycle {
    postcondition {
      condition     = self.ok
      error_message = "No."
    }
  }
}
module "m" { source = "./m" }
module "reader" {
  source     = "./reader"
  depends_on = [a.first]
}
-- reader/main.tf
data "a" "enclosed" {}"#
    ));
}

#[test]
fn long_chains_and_cycles_need_no_stack() {
    let chain: String = (1..100_000).map(|i| format!("c{i} = local.c{}\n", i - 1)).collect();
    let ring: String = (0..10_000).map(|i| format!("r{i} = local.r{}\n", (i + 1) % 10_000)).collect();
    let graph_cycles =
        Fixture::new(&format!("\nlocals {{\n{chain}{ring}c0 = local.r0\n}}")).configuration.graph_cycles();
    let sizes: Vec<_> =
        graph_cycles.iter().map(|graph_cycle| (graph_cycle.members.len(), graph_cycle.path.len())).collect();
    assert_eq!(sizes, [(10_000, 10_000)]);
}
