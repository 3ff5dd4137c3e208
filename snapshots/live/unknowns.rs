//! What an unknown stands for.

use insta::assert_snapshot;
use tflive::Options;

use crate::support::{Folder, listing, valid};

#[test]
fn an_unknown_is_named_through_locals_modules_loops_and_functions() {
    let fixture = r#"
module "net" { source = "./net" }
data "aws_caller_identity" "me" {}
locals {
  network = module.net.id
  root    = "arn:${lower("AWS")}:iam::${data.aws_caller_identity.me.account_id}:root"
  policy  = jsonencode({ Action = "s3:GetObject", Principal = local.root })
  zones   = [for zone in module.net.zones : upper(zone) if zone != "a"]
  chosen  = (local.network == "" ? true : local.root == "") ? "yes" : "no"
  same    = local.network == local.network
}
# file: net/main.tf
resource "q_network" "main" {}
output "id" { value = q_network.main.id }
output "zones" { value = q_network.main.zones }
"#;
    assert_snapshot!(listing(&valid(fixture, Options::new())));
}

#[test]
fn a_string_that_doubles_an_unknown_is_shown_within_bounds() {
    let links = (0..60).map(|n| format!("s{} = \"${{local.s{n}}}-${{local.s{n}}}\"", n + 1));
    let fixture =
        crate::support::locals(links.chain(["s0 = q_a.b.id".to_owned()])) + "resource \"q_a\" \"b\" {}";
    let shown = valid(&fixture, Options::new()).value_at("local.s60").unwrap().to_string();
    assert!(shown.len() < 5_000 && shown.contains("q_a.b.id"), "{shown}");
}

#[test]
fn one_cause_of_many_unknown_counts_gives_one_notice() {
    let block =
        |n| format!("resource \"terraform_data\" \"r{n}\" {{ count = length(data.q_zones.all.names) }}\n");
    let folder =
        Folder::new(&format!("data \"q_zones\" \"all\" {{}}\n{}", String::from_iter((0..15).map(block))));
    assert_snapshot!(folder.run(&["check"]));
}

#[test]
fn why_reaches_the_line_of_a_member_in_a_data_file() {
    let folder = Folder::new(
        r#"
variable "sizes" {}
locals {
  teams = yamldecode(file("teams.yaml"))
}
# file: terraform.tfvars
sizes = {
  api = 1
  web = 2
}
# file: teams.yaml
red:
  lead: first
blue:
  lead: second
"#,
    );
    assert_snapshot!(
        ["var.sizes.web", "local.teams.blue.lead"].map(|address| folder.run(&["why", address])).join("\n")
    );
}
