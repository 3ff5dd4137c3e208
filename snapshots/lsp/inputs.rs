//! Environments, and the files around a configuration.

use serde_json::{Value as Json, json};

use super::editor::{Editor, capabilities};

const SITE: &str = r#"
variable "site" { type = object({ name = string, zones = optional(list(object({ id = string, weight = optional(number) }))) }) }
variable "spare" { default = 1 }
data "aws_region" "here" {}
output "name" { value = upper(var.site.name) }
# file: envs/dev.tfvars
site = { name = "dev" }
# file: envs/prod.tfvars
site = { name = "prod", zones = [{ id = "a", }] }

# file: tests/a.tftest.hcl
mock_provider "aws" {}
run "loud" {
  command = plan
  variables { site = { name = "tested" } }
  assert {
    condition     = output.name == "TESTED"
    error_message = "It is not loud."
  }
}
"#;

fn offered(editor: &mut Editor, name: &str, around: &str) -> Vec<String> {
    editor.ask("completion", name, around)["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["label"].as_str().unwrap().to_owned())
        .collect()
}

fn definition(editor: &mut Editor, name: &str, around: &str) -> String {
    let found = editor.ask("definition", name, around);
    editor.quoted(&found)
}

#[test]
fn the_lens_offers_environments_and_runs() {
    let mut editor = Editor::new(SITE);
    assert_eq!(editor.lens_titles("main.tf"), ["environment: dev"]);
    editor.diagnostics("main.tf", &["unused-declaration", "unused-declaration"]);
    let mut subject = editor.lenses("main.tf")[0]["arguments"][0].clone();
    let command = |name: &str, subject: &Json| json!({ "command": name, "arguments": [subject] });
    let choices = editor.request("workspace/executeCommand", command("tflive.choices", &subject)).unwrap();
    assert_eq!(choices, json!(["dev", "prod", "(none)", "tests/a.tftest.hcl: loud"]));
    for (choice, value) in [(1, "\"PROD\""), (3, "\"TESTED\""), (2, "(unknown: upper(var.site.name))")] {
        subject["choice"] = choices[choice].clone();
        editor.request("workspace/executeCommand", command("tflive.pick", &subject)).unwrap();
        assert_eq!(editor.value("main.tf", "‸upper"), value);
        assert_eq!(
            editor.request("workspace/executeCommand", command("tflive.environment", &subject)).unwrap(),
            choices[choice]
        );
    }
    for settings in [json!({ "environment": "prod" }), json!({})] {
        editor.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
        assert_eq!(editor.value("main.tf", "‸upper"), "\"PROD\"");
    }
}

#[test]
fn variables_settings_and_mocks_have_completion_definition_and_diagnostics() {
    let (mut editor, prod) = (Editor::new(SITE), "envs/prod.tfvars");
    editor.open(prod);
    assert_eq!(offered(&mut editor, prod, "}\n‸\n"), ["spare"]);
    assert_eq!(offered(&mut editor, prod, "\"a\", ‸"), ["id", "weight"]);
    assert!(definition(&mut editor, prod, "‸site").starts_with("main.tf: variable \"«site»\""));
    editor.replace(prod, "\"prod\"", "[]");
    editor.diagnostics(prod, &["invalid-variable-value"]);
    assert_eq!(editor.value("main.tf", "‸upper"), "\"DEV\"");

    editor.open_with(".tflive.hcl", "variables = { spare = 2, }\nstrikt = true\n");
    editor.diagnostics(".tflive.hcl", &["unknown-setting"]);
    assert_eq!(offered(&mut editor, ".tflive.hcl", "stri‸"), ["strict"]);
    assert_eq!(offered(&mut editor, ".tflive.hcl", "2, ‸"), ["site", "spare"]);

    editor.open_with(
        "a.tfmock.hcl",
        "mock_data \"aws_region\" {\n  defaults = { endp = 1 }\n  valeus = 1\n}\n",
    );
    editor.diagnostics("a.tfmock.hcl", &["invalid-mock"]);
    assert_eq!(offered(&mut editor, "a.tfmock.hcl", "endp‸"), ["endpoint"]);
    assert_eq!(
        definition(&mut editor, "a.tfmock.hcl", "aws_‸region"),
        "main.tf: «data \"aws_region\" \"here\"» {}"
    );
}

#[test]
fn tests_run_as_their_module_is_typed() {
    let (mut editor, test) = (Editor::new(SITE), "tests/a.tftest.hcl");
    editor.open(test);
    assert_eq!(editor.lens_titles(test), ["passes"]);
    assert_eq!(editor.value(test, "output.‸name"), "\"TESTED\"");
    assert!(definition(&mut editor, test, "output.‸name").starts_with("main.tf: output \"«name»\""));
    editor.replace("main.tf", "upper", "title");
    editor.diagnostics(test, &["failed-assertion"]);
    assert_eq!(editor.lens_titles(test), ["fails"]);
}

#[test]
fn terragrunt_files_show_values_and_lead_to_modules() {
    let mut editor = Editor::with(
        r#"
# file: modules/app/main.tf
variable "name" {}
variable "password" { sensitive = true }
output "name" { value = "${var.name}-${local.generated}" }
# file: live/a/terragrunt.hcl
terraform { source = "../../modules/app" }
generate "more" {
  path      = "more.tf"
  if_exists = "error"
  contents  = "locals { generated = 1 }"
}
locals { word = lower("HUNTER2") }
inputs = {
  name     = lower("ALPHA")
  password = local.word
}
# file: live/b/terragrunt.hcl
dependency "a" { config_path = "../a" }
inputs = { upstream = dependency.a.outputs.name }
"#,
        capabilities(),
        Json::Null,
    );
    let (first, second, module) = ("live/a/terragrunt.hcl", "live/b/terragrunt.hcl", "modules/app/main.tf");
    [first, second, module].into_iter().for_each(|name| editor.open(name));
    insta::assert_snapshot!(editor.hints(first), @r#"
    locals { word = lower("HUNTER2") «= (sensitive value)» }
    name     = lower("ALPHA") «= "alpha"»
    password = local.word «= (sensitive value)»
    "#);
    assert_eq!(editor.value(first, "local.‸word"), "(sensitive value)");
    assert_eq!(editor.value(second, "outputs.‸name"), "\"alpha-1\"");
    assert_eq!(editor.value(module, "‸value"), "\"alpha-1\"");
    editor.diagnostics(module, &[]);
    assert_eq!(definition(&mut editor, first, "‸name "), "modules/app/main.tf: variable \"«name»\" {}");
    assert!(
        definition(&mut editor, second, "outputs.‸name")
            .starts_with("modules/app/main.tf: output \"«name»\"")
    );
    super::names::rename(&mut editor, module, "var.‸name", "title").unwrap();
    assert!(editor.text(first).contains("title     = lower"));
    editor.replace(first, "local.word", "local.wrod");
    editor.diagnostics(first, &["undeclared-local"]);
}
