//! Renames across a repository, and code actions.

use insta::assert_snapshot;
use serde_json::{Value as Json, json};

use super::editor::{Editor, capabilities};
use super::names::rename;

/// Asks at a selection, which is in `«»`. Makes the action with this title, or gives the titles that there are.
fn act(editor: &mut Editor, name: &str, selected: &str, title: &str) -> Result<(), String> {
    let [start, end] = [("«", "»"), ("»", "«")].map(|(own, other)| {
        editor.at(name, &selected.replace(own, "‸").replace(other, ""))["position"].take()
    });
    let mut params = editor.document(name);
    (params["range"], params["context"]) =
        (json!({ "start": start, "end": end }), json!({ "diagnostics": [] }));
    let actions = editor.request("textDocument/codeAction", params).unwrap();
    let titles = Vec::from_iter(actions.as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap()));
    let action = &actions[titles.iter().position(|it| *it == title).ok_or(titles.join(", "))?];
    let resolved = editor.request("codeAction/resolve", action.clone()).map_err(|error| error.message)?;
    editor.apply(&resolved["edit"]);
    Ok(())
}

#[test]
fn a_rename_reaches_all_that_share_a_variables_file_and_their_tests() {
    let mut editor = Editor::with(
        r#"
# file: .tflive.hcl
root "*" {
  environments = { dev = { variables = { size = 1 } }, prod = { var_files = ["../prod.tfvars"] } }
}
# file: prod.tfvars
size = 12
# file: a/main.tf
variable "size" { default = 0 }
output "size" { value = var.size }
# file: a/tests/a.tftest.hcl
run "a" {
  variables { size = 3 }
  assert {
    condition     = output.size == var.size
    error_message = "The size differs from var.size."
  }
}
# file: b/main.tf
variable "size" {}
variable "unset" {}
resource "terraform_data" "b" { input = "${var.size}-${var.unset}" }
"#,
        capabilities(),
        Json::Null,
    );
    editor.open("prod.tfvars");
    rename(&mut editor, "prod.tfvars", "‸size", "copies").unwrap();
    rename(&mut editor, "b/main.tf", "var.‸unset", "open").unwrap();
    rename(&mut editor, "b/main.tf", "\"‸b\"", "c").unwrap();
    assert_snapshot!(
        [".tflive.hcl", "prod.tfvars", "a/main.tf", "a/tests/a.tftest.hcl", "b/main.tf"]
            .map(|name| editor.text(name))
            .join("---\n")
    );
}

#[test]
fn a_rename_that_would_change_a_value_is_refused_with_its_place() {
    let fixture = |value: &str| {
        format!(
            "module \"net\" {{\n source = \"./net\"\n count = 1\n}}\noutput \"all\" {{ value = {value} }}\n# file: net/main.tf\noutput \"cidr\" {{ value = 1 }}\n"
        )
    };
    for (value, refusal) in [
        ("[for net in module.net : net.cidr]", "main.tf:5:1 may read it through a loop"),
        ("false ? one(module.net).cidr : 0", "may read it through a loop"),
        ("module.net[0][lower(\"CIDR\")]", "main.tf:5 would then be wrong"),
        ("[for net in module.net : lookup(net, \"cidr\", 2)]", "`output.all[0]` would change"),
        ("module.net", "would change"),
        (
            &format!(r#""${{uuid()}}{}${{lookup(module.net[0], lower("CIDR"), 2)}}""#, "long ".repeat(400)),
            "`output.all` would change",
        ),
    ] {
        let found = rename(&mut Editor::new(&fixture(value)), "net/main.tf", "‸cidr", "range").unwrap_err();
        assert!(found.contains(refusal), "{found}");
    }
}

#[test]
fn an_installed_module_keeps_its_values_through_the_rename_of_its_call() {
    let mut editor = Editor::new(
        r#"
module "far" { source = "example/far/aws" }
output "size" { value = module.far.size }
# file: .terraform/modules/modules.json
{"Modules": [{"Key": "far", "Source": "registry.terraform.io/example/far/aws", "Version": "1.0.0", "Dir": ".terraform/modules/far"}]}
# file: .terraform/modules/far/main.tf
resource "terraform_data" "a" {}
output "size" { value = 7 }
"#,
    );
    rename(&mut editor, "main.tf", "module.‸far", "near").unwrap();
    assert!(editor.text("main.tf").contains("from = module.far\n  to   = module.near"));
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_one_file_for_every_root() {
    let root = |stage: &str| {
        format!(
            "# file: {stage}/main.tf\nvariable \"stage\" {{ default = \"{stage}\" }}\noutput \"name\" {{ value = local.name }}\n"
        )
    };
    let mut editor = Editor::launch(
        &format!(
            "{}{}# file: common/names.tf\nlocals {{ name = \"a-${{var.stage}}\" }}\n",
            root("dev"),
            root("prod")
        ),
        &[],
    );
    for stage in ["dev", "prod"] {
        std::os::unix::fs::symlink("../common/names.tf", editor.folder.path().join(stage).join("names.tf"))
            .unwrap();
    }
    editor.initialize(capabilities(), Json::Null);
    editor.open("common/names.tf");
    editor.replace("common/names.tf", "a-", "b-");
    assert_eq!(editor.value("prod/main.tf", "local.‸name"), "\"b-prod\"");
    rename(&mut editor, "dev/main.tf", "\"‸stage", "tier").unwrap();
    assert!(
        editor.text("prod/main.tf").contains("\"tier\"")
            && editor.text("common/names.tf").contains("var.tier")
    );
    editor.diagnostics("common/names.tf", &[]);
}

#[test]
fn fixes_mend_and_supply() {
    let mut editor = Editor::new(
        r#"
data "aws_caller_identity" "me" {}
locals {
  region = "north"
  all    = [local.regoin, var.owner, data.aws_caller_identity.me.account_id]
}
module "db" { source = "./db" }
output "account" { value = data.aws_caller_identity.me.account_id }
# file: variables.tf
variable "other" { default = 1 }
# file: db/main.tf
variable "name" {}
variable "engine" {}
variable "size" { default = 1 }
"#,
    );
    for (selected, title) in [
        ("reg«»oin", "Change to `local.region`"),
        ("own«»er", "Declare the variable `owner`"),
        ("mod«»ule", "Add the required arguments of `module.db`"),
        ("account«»_id", "Add a mock for `aws_caller_identity`"),
    ] {
        act(&mut editor, "main.tf", selected, title).unwrap();
    }
    assert_snapshot!(
        ["main.tf", "variables.tf", ".tflive.hcl", "tflive.tfmock.hcl"]
            .map(|name| editor.text(name))
            .join("---\n")
    );
    editor.replace("tflive.tfmock.hcl", "# account_id = <string>", "account_id = \"123\"");
    assert_eq!(editor.value("main.tf", "‸value"), "\"123\"");
}

const SUMS: &str = r#"
locals {
  sum   = 1 + 2
  taken = local.n
}
locals { n = n_of.a.b }
resource "n_of" "a" { b = 1 }
# Two nodes.
resource "terraform_data" "a" {
  count = 2
  input = [local.sum * 2, upper("x"), count.index + 1, [for n_of in [{ a = { b = 5 } }] : local.n]]
}
"#;

#[test]
fn extracting_and_inlining_are_offered_only_where_they_keep_every_value() {
    let mut editor = Editor::new(SUMS);
    for (selected, title) in [
        ("«count.index + 1»", "Extract into `local.input`"),
        ("«up»per", "Extract into `local.input`"),
        ("{ «»n =", "Inline `local.n`"),
    ] {
        assert_eq!(act(&mut editor, "main.tf", selected, title), Err(String::new()), "{selected}");
    }
    act(&mut editor, "main.tf", "«upper(\"x\")»", "Extract into `local.input`").unwrap();
    act(&mut editor, "main.tf", "local.«»sum", "Inline `local.sum`").unwrap();
    assert_snapshot!(editor.text("main.tf"));
}

#[test]
fn nothing_leaves_its_guard_and_no_call_of_chance_is_copied() {
    let mut editor = Editor::new(
        r#"
variable "c" { default = { n = 1 } }
locals { id = uuid() }
resource "terraform_data" "a" { count = 1 }
resource "terraform_data" "b" {
  count = 1
  input = terraform_data.a[0].id
}
output "all" { value = [var.c != null ? var.c.n : 0, try(var.c.n, 0), local.id, local.id] }
"#,
    );
    for selected in ["«terraform_data.a[0].id»", "? «var.c.n»", "try(«var.c.n»", "local.«»id"] {
        assert_eq!(act(&mut editor, "main.tf", selected, ""), Err(String::new()), "{selected}");
    }
}

#[test]
fn a_variable_is_not_renamed_away_from_its_value() {
    let fixture =
        "variable \"a\" {}\n# file: terragrunt.hcl\nlocals { all = { a = 1 } }\ninputs = merge(local.all)\n";
    assert!(
        rename(&mut Editor::new(fixture), "main.tf", "\"‸a", "b").unwrap_err().contains("lose its value")
    );
}

#[test]
fn a_client_that_can_wait_gets_the_proof_when_it_chooses() {
    let mut editor = Editor::with(
        SUMS,
        json!({ "textDocument": { "codeAction": { "resolveSupport": { "properties": ["edit"] } } } }),
        Json::Null,
    );
    editor.open("main.tf");
    assert!(
        act(&mut editor, "main.tf", "{ «»n =", "Inline `local.n`")
            .unwrap_err()
            .contains("`terraform_data.a[0].input[3][0]` would change")
    );
    act(&mut editor, "main.tf", "local.«»sum", "Inline `local.sum`").unwrap();
    assert!(editor.text("main.tf").contains("(1 + 2) * 2"));
}
