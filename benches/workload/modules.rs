//! The shapes in which many instances of a module share something large.

use super::File;
use super::shapes::{file, in_files, note};

const CATALOGUE_ENTRIES: usize = 200;

pub fn fanout(size: usize) -> impl Iterator<Item = File> {
    let row =
        |index| format!("    \"site{index}\" = {{ zone = {}, note = \"{}\" }}\n", index % 7, note("", index));
    let call = r#"module "site" {
  source   = "./site"
  for_each = local.sites
  name     = each.key
  sites    = local.sites
  tags     = local.tags
}
"#;
    let module = r#"variable "name" {}
variable "tags" {}
variable "sites" {
  type = map(object({ zone = number, note = string, tier = optional(string, "web") }))
}
resource "terraform_data" "site" {
  input = merge(var.sites[var.name], { tags = var.tags })
}
"#;
    let sites = format!("locals {{\n  sites = {{\n{}  }}\n}}\n", String::from_iter((0..size).map(row)));
    [file("sites.tf", sites), file("main.tf", call), file("site/main.tf", module)].into_iter()
}

pub fn ordered(size: usize) -> impl Iterator<Item = File> {
    let calls = in_files("steps", size, |index| {
        let earlier =
            index.checked_sub(1).map(|earlier| format!("module.step_{earlier}")).unwrap_or_default();
        format!(
            r#"module "step_{index}" {{
  source     = "./step"
  note       = "{}"
  tags       = local.tags
  depends_on = [{earlier}]
}}
"#,
            note("", index)
        )
    });
    let read =
        |index| format!("data \"terraform_remote_state\" \"peer_{index}\" {{\n  backend = \"local\"\n}}\n");
    let module = r#"variable "note" {}
variable "tags" {}
resource "terraform_data" "step" {
  input = { note = var.note, tags = var.tags }
}
"#;
    calls.chain([file("step/main.tf", String::from_iter((0..3).map(read)) + module)])
}

pub fn factory(size: usize) -> impl Iterator<Item = File> {
    let teams = (0..size).map(|index| {
        let [first, second] = [index, index + 9].map(|api| api % CATALOGUE_ENTRIES);
        let text = format!("note: \"{}\"\nservices: [api{first}, api{second}]\n", note("note ", index));
        file(&format!("teams/{}/team{index}.yaml", index / 100), text)
    });
    let call = r#"module "team" {
  source   = "./team"
  for_each = { for name in fileset("teams", "**/*.yaml") : basename(name) => yamldecode(file("teams/${name}")) }
  note     = each.value.note
  services = each.value.services
  tags     = local.tags
}
"#;
    let module = r#"variable "note" {}
variable "tags" {}
variable "services" {
  type = set(string)
}
locals {
  catalogue = { for api in yamldecode(file("${path.module}/catalogue.yaml")) : api.name => api }
}
resource "terraform_data" "agent" {
  for_each = var.services
  input    = { role = local.catalogue[each.key].role, note = var.note, tags = var.tags }
}
"#;
    let catalogue =
        (0..CATALOGUE_ENTRIES).map(|api| format!("- name: api{api}\n  role: roles/api{api}.agent\n"));
    teams.chain([
        file("main.tf", call),
        file("team/main.tf", module),
        file("team/catalogue.yaml", String::from_iter(catalogue)),
    ])
}
