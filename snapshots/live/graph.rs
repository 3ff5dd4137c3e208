//! `tflive graph`.

use insta::assert_snapshot;
use tflive::{Block, Options};

use crate::support::{Folder, in_repository, project, tflive_in, transcript};

const TANGLED: &str = r#"
variable "size" { default = 1 }
locals {
  a   = local.b
  b   = local.a
  map = { x = 1, y = local.map.x }
}
resource "a_b" "own" {
  p = self.q
  q = self.p
}
module "m" {
  source = "./m"
  count  = var.size
  name   = local.map.y
}
module "far" {
  source = "acme/far/aws"
  name   = module.m[0].name
}
output "far" { value = module.far.out }
output "whole" { value = module.m }
# file: m/main.tf
variable "name" {}
resource "a_b" "c" { name = var.name }
output "name" { value = a_b.c.name }
"#;

fn listed(blocks: &[Block]) -> String {
    let line = |block: &Block| {
        let needs: Vec<_> = block.dependencies().iter().map(|at| blocks[*at].address()).collect();
        let cycle =
            block.cycle().map_or("", |cycle| if cycle.is_real() { " (cycle)" } else { " (false cycle)" });
        format!("{}{cycle} <- [{}]\n", block.address(), needs.join(", "))
    };
    blocks.iter().map(line).collect()
}

#[test]
fn blocks_have_their_dependencies_and_cycles() {
    let snapshot = project(TANGLED, Options::new()).snapshot();
    assert_snapshot!("all", listed(&snapshot.graph().unwrap()));
    assert_snapshot!("around", listed(&snapshot.graph_around(r#"module.m["]."].a_b.c.name"#).unwrap()));
    assert!(snapshot.graph_around("module.m.a_b.nowhere").is_err());
}

#[test]
fn both_formats_draw_modules_and_mark_cycles() {
    let folder = Folder::new(TANGLED);
    for format in ["dot", "mermaid"] {
        let text = folder.run(&["graph", "--format", format]);
        assert_snapshot!(format, text.split_once("--- standard error").unwrap().0);
    }
    let arguments = ["graph", "--only", "aws_vpc.main", "--format=mermaid"];
    assert_snapshot!("example", transcript(&mut tflive_in(&in_repository("examples/network"), &arguments)));
}
