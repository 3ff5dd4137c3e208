//! `tflive why`.

use insta::assert_snapshot;
use tflive::Options;

use crate::support::{Folder, in_repository, project, tflive_in, transcript};

/// The transcript for each address.
fn why(folder: &Folder, addresses: &[&str], options: &[&str]) -> String {
    let ask =
        |address: &&str| format!("$ {address}\n{}\n\n", folder.run(&[&["why", address], options].concat()));
    addresses.iter().map(ask).collect()
}

#[test]
fn the_example_reads_as_its_own_references() {
    let folder = in_repository("examples/network");
    assert_snapshot!("output", transcript(&mut tflive_in(&folder, &["why", "output.allowed"])));
    assert_snapshot!("shared", transcript(&mut tflive_in(&folder, &["why", "aws_subnet.private[1].vpc_id"])));
    assert_snapshot!(
        "json",
        transcript(&mut tflive_in(&folder, &["why", "aws_subnet.private[1].tags.Name", "--json"]))
    );
}

#[test]
fn every_kind_of_source_is_named() {
    let folder = Folder::new(
        r#"
variable "file" {}
variable "flag" {}
variable "environment" {}
variable "default" { default = 4 }
data "a_b" "mocked" { name = "unrelated" }
resource "a_b" "applied" {}
module "m" {
  source   = "./m"
  for_each = { x = { port = 80 } }
  given    = { port = each.value.port, other = var.flag }
}
locals {
  all = [
    var.file, var.flag, var.environment, var.default, data.a_b.mocked.id, a_b.applied.id,
    file("note.txt"), module.m["x"].out,
  ]
}
# file: m/main.tf
variable "given" {}
variable "spare" { default = 1 }
output "out" { value = var.given.port + var.spare }
# file: note.txt
text
# file: terraform.tfvars

file = 1
# file: a.tfmock.hcl
mock_data "a_b" {
  defaults = { id = "mocked" }
}
# file: a.tfstate
{"version": 4, "resources": [
  {"mode": "managed", "type": "a_b", "name": "applied", "instances": [{"attributes": {"id": "stored"}}]}]}
"#,
    );
    let arguments = ["why", "local.all", "--var=flag=2", "--mocks=a.tfmock.hcl", "--state=a.tfstate"];
    assert_snapshot!(transcript(folder.command(&arguments).env("TF_VAR_environment", "3")));
}

#[test]
fn an_unknown_leads_to_its_cause() {
    let folder = Folder::new(
        r#"
variable "size" {}
resource "a_b" "many" {
  count = var.size * 2
  name  = "n${count.index}"
}
resource "a_b" "one" {}
data "a_b" "now" {}
data "a_b" "later" { name = a_b.one.id }
module "far" { source = "acme/far/aws" }
locals {
  mixed = { known = 1, now = data.a_b.now.id, later = data.a_b.later.id, far = module.far.out, id = uuid() }
}
"#,
    );
    let addresses = ["a_b.many.count", "a_b.many", "a_b.many[0].name", "local.mixed", "local.mixed.known"];
    assert_snapshot!(why(&folder, &addresses, &[]));
}

#[test]
fn a_failure_leads_to_its_error_or_round_its_cycle() {
    let folder =
        Folder::new("locals {\n  a = local.b\n  b = [local.a]\n  c = local.d.x\n  d = { x = -\"y\" }\n}");
    let text = why(&folder, &["local.a", "local.c"], &[]);
    let trees: Vec<_> =
        text.split("$ ").filter_map(|part| Some(part.split_once("--- standard error")?.0)).collect();
    assert_snapshot!(trees.concat());
    assert!(
        folder.run(&["why", "local.nowhere"]).ends_with("`local.nowhere` is not declared\n--- exit status 2")
    );
}

#[test]
fn secrets_stay_hidden() {
    let folder = Folder::new(
        r#"
variable "key" { sensitive = true }
module "m" {
  source   = "./m"
  password = "hunter2"
}
locals { all = [{ (var.key) = 1 }[var.key], file(var.key), module.m.out] }
# file: m/main.tf
variable "password" { sensitive = true }
output "out" { value = upper(var.password) }
# file: terraform.tfvars
key = "hunter3"
# file: hunter3
"#,
    );
    for format in [&[][..], &["--json"]] {
        let text = why(&folder, &["local.all"], format);
        assert!(text.contains("var.password") && !text.to_lowercase().contains("hunter"), "{text}");
    }
    assert!(why(&folder, &["local.all"], &["--show-sensitive"]).contains("hunter2"));
}

#[test]
fn shared_steps_show_once_and_large_trees_are_abridged() {
    let chain: String = (1..100).map(|n| format!("  n{n} = local.n{} + 1\n", n - 1)).collect();
    let folder = Folder::new(&format!(
        "locals {{\n  twice = [local.n2, local.n1]\n  wide = a_b.c[*].size\n  n0 = 0\n{chain}}}\n\
         resource \"a_b\" \"c\" {{\n  count = 30\n  size = \"s${{count.index}}\"\n}}"
    ));
    assert_snapshot!(why(&folder, &["local.twice", "local.n99", "local.wide"], &[]));
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let chain: String = (1..5000).map(|n| format!("  n{n} = local.n{}\n", n - 1)).collect();
    let snapshot = project(&format!("locals {{\n  n0 = uuid()\n{chain}}}"), Options::new()).snapshot();
    let thread = std::thread::Builder::new().stack_size(128 << 10);
    let causes = thread.spawn(move || snapshot.why("local.n4999").unwrap().causes()).unwrap().join().unwrap();
    assert_eq!(causes, [4999]);
}
