use insta::assert_snapshot;

use super::{Fixture, findings};
use crate::configuration::{Configuration, MAX_MODULES};

#[test]
fn sources() {
    let fixture = Fixture::new(
        r#"
variable "flavor" {
  const   = true
  default = "plain"
}
variable "unset" { const = true }
variable "ordinary" { default = "plain" }
locals { folder = "./modules/${var.flavor}" }
module "spelled" { source = "./modules/../modules/./plain/" }
module "picked" { source = local.folder }
module "passing" {
  source = "./modules/passing"
  next   = upper(var.flavor)
}
module "waiting" { source = "./${var.unset}" }
module "varying" { source = "./${var.ordinary}" }
module "missing" { source = "./modules/missing" }
module "bare" { source = "modules/plain" }
module "absent" { source = "a/absent/aws" }
module "installed" {
  source  = "a/net/aws"
  version = "~> 2.0"
}
module "outdated" {
  source  = "a/net/aws"
  version = "~> 3.0"
}
-- modules/plain/main.tf
-- modules/passing/main.tf
variable "next" { const = true }
module "next" { source = "../${lower(var.next)}" }
-- .terraform/modules/net/main.tf
module "inner" { source = "./inner" }
-- .terraform/modules/net/inner/main.tf
-- .terraform/modules/modules.json
{"Modules": [
  {"Key": "installed", "Source": "a/net/aws", "Version": "2.1.0", "Dir": ".terraform/modules/net"},
  {"Key": "outdated", "Source": "a/net/aws", "Version": "2.1.0", "Dir": ".terraform/modules/net"}
]}"#,
    );
    assert_snapshot!(fixture.tree() + &fixture.findings());
}

#[test]
fn arguments_outputs_and_providers() {
    assert_snapshot!(findings(
        r#"
provider "a" { alias = "west" }
module "one" {
  source    = "./m"
  nam       = 1
  old       = 1
  providers = { a.main = a.east }
}
module "many" {
  source = "./m"
  count  = 2
  name   = 1
}
module "keyed" {
  source    = "./configures"
  for_each  = {}
  providers = { a = a.west }
}
output "o" {
  value = [module.one.ide, module.many[0].ide, module.many[*].id, module.keyed.a_key, module.keyed["k"].id]
}
-- m/main.tf
terraform {
  required_providers {
    a = { configuration_aliases = [a.main] }
  }
}
variable "name" {}
variable "old" {
  default    = null
  deprecated = "Use name."
}
resource "a" "b" { provider = a.main }
output "id" { value = 1 }
-- configures/main.tf
provider "a" { region = "x" }"#
    ));
}

#[test]
fn a_module_that_calls_itself() {
    assert_snapshot!(findings(
        r#"
module "a" { source = "./a" }
-- a/main.tf
module "left" { source = "../" }
module "right" { source = "./" }"#
    ));
}

#[test]
fn a_tree_that_doubles_at_each_level() {
    let calls = |level| {
        format!("module \"a\" {{ source = \"../{level}\" }}\nmodule \"b\" {{ source = \"../{level}\" }}")
    };
    let levels: String = (0..40).map(|level| format!("\n-- {level}/main.tf\n{}", calls(level + 1))).collect();
    let fixture = Fixture::new(&format!("\nmodule \"top\" {{ source = \"./0\" }}{levels}"));
    let loaded = fixture.configuration.modules().filter(|(_, module)| module.folder().is_some());
    assert_eq!(loaded.count(), MAX_MODULES + 1);
    assert_snapshot!(fixture.findings());
}

#[test]
fn an_override_replaces_a_provider_requirement() {
    let requiring = |entries| format!("terraform {{\n  required_providers {{\n{entries}\n  }}\n}}");
    let mut fixture =
        Fixture::new(&format!("\n{}", requiring("a = { configuration_aliases = [a.x] }\nb = \"1.0\"")));
    let changes = fixture.edit(&[("override.tf", Some(&requiring("a = { source = \"other/a\" }")))]);
    let (configuration, root) = (&fixture.configuration, Configuration::ROOT_FOLDER);
    assert_eq!(changes.requirements, [root]);
    assert_eq!(configuration.provider_aliases(root), []);
    let required: Vec<_> =
        configuration.required_providers(root).map(|(name, source)| format!("{name}: {source}")).collect();
    assert_eq!(required, ["a: other/a", "b: hashicorp/b"]);
}

#[test]
fn installed_copies_share_a_parse_but_not_their_edits_or_places() {
    let text = "\noutput \"a\" { value = var.nope }";
    let load = || {
        Fixture::new(&format!(
            r#"
module "one" {{ source = "a/net/aws" }}
module "two" {{ source = "a/net/aws" }}
-- .terraform/modules/one/main.tf{text}
-- .terraform/modules/two/main.tf{text}
-- .terraform/modules/modules.json
{{"Modules": [
  {{"Key": "one", "Source": "a/net/aws", "Dir": ".terraform/modules/one"}},
  {{"Key": "two", "Source": "a/net/aws", "Dir": ".terraform/modules/two"}}
]}}"#
        ))
    };
    let mut fixture =
        rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(256 << 20).build().unwrap().install(load);
    let config = &fixture.configuration;
    let [one, two] = ["one", "two"].map(|call| {
        let folder = config.module(config.child(Configuration::ROOT, call).unwrap()).unwrap().folder();
        config.files(folder.unwrap()).next().unwrap().1.chunks[0].chunk.id
    });
    assert_eq!(one, two);

    let blamed = |fixture: &Fixture| {
        ["one", "two"].map(|call| fixture.findings().contains(&format!("{call}/main.tf")))
    };
    assert_eq!(blamed(&fixture), [true, true]);
    fixture.edit(&[(".terraform/modules/one/main.tf", Some("output \"a\" { value = 1 }"))]);
    assert_eq!(blamed(&fixture), [false, true]);
}
