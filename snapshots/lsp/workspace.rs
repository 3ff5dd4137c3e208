//! Many root modules, child modules, settings and files that change on disk.

use serde_json::{Value as Json, json};

use super::editor::{Editor, capabilities};
use super::names::rename;

const ESTATE: &str = r#"
# file: envs/dev/main.tf
module "app" {
  source   = "../../modules/app"
  for_each = toset(["blue", "green"])
  name     = "dev-${each.key}"
}
# file: envs/prod/main.tf
module "app" {
  source = "../../modules/app"
  name   = "prod"
}
# file: envs/other/main.tf
locals {
  broken = var.missing
}
# file: modules/app/main.tf
variable "name" {
  default = "alone"
}
module "label" {
  source = "../label"
  text   = var.name
}
# file: modules/label/main.tf
variable "text" {
  default = "default"
}
output "loud" {
  value = upper(var.text)
}
# file: modules/unused/main.tf
variable "size" {
  default = 4
}
output "twice" {
  value = var.size * 2
}
"#;

const LABEL: &str = "modules/label/main.tf";

fn loads(editor: &mut Editor) -> Vec<String> {
    let progress = editor.heard.drain(..).filter(|(method, _)| method == "$/progress");
    progress.map(|(_, params)| params["value"]["title"].as_str().unwrap_or("end").to_owned()).collect()
}

#[test]
fn a_root_is_loaded_when_one_of_its_files_is_opened() {
    let mut editor = Editor::with(ESTATE, capabilities(), Json::Null);
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "" })).unwrap(), json!([]));

    editor.open("envs/prod/main.tf");
    editor.diagnostics("envs/prod/main.tf", &[]);
    editor.hear("window/workDoneProgress/create");
    assert_eq!(loads(&mut editor), ["Evaluating envs/prod", "end"]);

    editor.open("envs/other/main.tf");
    editor.diagnostics("envs/other/main.tf", &["undeclared-variable"]);
    assert_eq!(loads(&mut editor), ["Evaluating envs/other", "end"]);
}

#[test]
fn a_child_shows_its_callers_in_every_root() {
    let mut editor = Editor::with(ESTATE, capabilities(), Json::Null);
    editor.open(LABEL);
    insta::assert_snapshot!(editor.value(LABEL, "‸upper"), @r#"
    envs/dev: module.app["blue"].module.label  = "DEV-BLUE"
    envs/dev: module.app["green"].module.label = "DEV-GREEN"
    envs/prod: module.app.module.label         = "PROD"
    "#);
    assert_eq!(editor.lens_titles(LABEL), ["3 callers, showing envs/dev: module.app[\"blue\"].module.label"]);

    let mut subject = editor.lenses(LABEL)[0]["arguments"][0].clone();
    let command = |name: &str, subject: &Json| json!({ "command": name, "arguments": [subject] });
    let choices = editor.request("workspace/executeCommand", command("tflive.choices", &subject)).unwrap();
    for (choice, hint) in [(2, "«= \"PROD\"»"), (1, "«= \"DEV-GREEN\"»")] {
        subject["choice"] = choices[choice].clone();
        editor.request("workspace/executeCommand", command("tflive.pick", &subject)).unwrap();
        assert!(editor.hints(LABEL).ends_with(hint));
    }
    subject["choice"] = "nothing".into();
    assert!(editor.request("workspace/executeCommand", command("tflive.pick", &subject)).is_err());

    editor.replace(LABEL, "upper(var.text)", "var.txet");
    editor.diagnostics(LABEL, &["undeclared-variable"]);
}

#[test]
fn a_module_shows_its_defaults_until_something_calls_it() {
    let (mut editor, unused) = (Editor::with(ESTATE, capabilities(), Json::Null), "modules/unused/main.tf");
    editor.open(unused);
    assert_eq!(editor.value(unused, "‸value"), "8");

    editor.open_with(
        "envs/new/main.tf",
        "module \"u\" {\n  source = \"../../modules/unused\"\n  size = 10\n}\n",
    );
    assert_eq!(editor.value(unused, "‸value"), "20");
    editor.replace("envs/new/main.tf", "size = 10", "count = 0\n  size = 11");
    assert_eq!(editor.value(unused, "‸value"), "22");
    editor.close("envs/new/main.tf");
    assert_eq!(editor.value(unused, "‸value"), "8");
}

#[test]
fn a_rename_reaches_roots_that_are_not_loaded() {
    let mut editor = Editor::with(ESTATE, capabilities(), Json::Null);
    editor.open("envs/dev/main.tf");
    rename(&mut editor, "envs/dev/main.tf", "‸name ", "title").unwrap();
    assert!(editor.text("envs/prod/main.tf").contains("title   = \"prod\""));
    assert!(editor.text("modules/app/main.tf").contains("text   = var.title"));
}

const SETTINGS: &str = r#"
variable "size" {
  type    = list(number)
  default = [0]
}
output "o" {
  value = "${terraform.workspace} ${var.size[0]} ${try(file("note.txt"), "-")}"
}
# file: .big.tfvars
size = [9]
# file: .tflive.hcl
workspace = "stored"
"#;

#[test]
fn settings_come_from_the_file_and_the_client_and_reload() {
    let mut editor =
        Editor::with(SETTINGS, capabilities(), json!({ "variables": { "size": [1], "elsewhere": "x" } }));
    editor.open("main.tf");
    assert_eq!(editor.value("main.tf", "‸value"), "\"stored 1 -\"");
    editor.diagnostics("main.tf", &[]);

    editor.save_elsewhere(".tflive.hcl", "workspace = \"saved\"\n");
    assert_eq!(editor.value("main.tf", "‸value"), "\"saved 1 -\"");

    let configure = |editor: &mut Editor, settings: Json| {
        editor.notify("workspace/didChangeConfiguration", json!({ "settings": { "tflive": settings } }));
    };
    configure(
        &mut editor,
        json!({ "workspace": "client", "varFiles": [".big.tfvars"], "state": "", "strict": null }),
    );
    assert_eq!(editor.value("main.tf", "‸value"), "\"client 9 -\"");

    editor.open(".big.tfvars");
    editor.replace(".big.tfvars", "9", "8");
    assert_eq!(editor.value("main.tf", "‸value"), "\"client 8 -\"");

    configure(&mut editor, json!({ "varFiles": 3 }));
    assert_eq!(
        editor.hear("window/showMessage")["message"],
        "tflive: the setting `varFiles` must be a list of paths"
    );
    assert_eq!(editor.value("main.tf", "‸value"), "\"client 8 -\"");
}

#[test]
fn settings_are_pulled_from_a_client_that_offers_them() {
    let mut editor = Editor::with(SETTINGS, json!({ "workspace": { "configuration": true } }), Json::Null);
    editor.open("main.tf");
    for name in ["first", "second"] {
        assert_eq!(editor.hear("workspace/configuration"), json!({ "items": [{ "section": "tflive" }] }));
        editor.answer(json!([{ "workspace": name }]));
        assert_eq!(editor.value("main.tf", "‸value"), format!("\"{name} 0 -\""));
        editor.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    }
}

#[test]
fn a_missing_input_is_a_diagnostic_and_values_go_on() {
    let mut editor = Editor::with(SETTINGS, capabilities(), json!({ "varFiles": ["later.tfvars"] }));
    editor.open("main.tf");
    editor.diagnostics("main.tf", &["unreadable-input"]);
    assert_eq!(editor.value("main.tf", "‸value"), "\"stored 0 -\"");
    editor.save_elsewhere("later.tfvars", "size = [5]");
    editor.diagnostics("main.tf", &[]);
}

#[test]
fn watched_files_and_closed_buffers_change_values() {
    let mut editor = Editor::new(SETTINGS);
    let registration = editor.hear("client/registerCapability")["registrations"][0].take();
    assert_eq!(registration["method"], "workspace/didChangeWatchedFiles");
    editor.diagnostics("main.tf", &[]);

    editor.heard.clear();
    editor.save_elsewhere("note.txt", "hello");
    editor.hear("workspace/inlayHint/refresh");
    assert_eq!(editor.value("main.tf", "‸value"), "\"stored 0 hello\"");

    editor.save_elsewhere("other.tf", "output \"o\" {\n  value = 1\n}\n");
    editor.diagnostics("other.tf", &["duplicate-declaration"]);
    std::fs::remove_file(editor.folder.path().join("other.tf")).unwrap();
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({ "changes": [{ "uri": editor.uri("other.tf"), "type": 3 }] }),
    );
    editor.diagnostics("other.tf", &[]);

    editor.replace("main.tf", "[0]", "[7]");
    assert_eq!(editor.value("main.tf", "‸value"), "\"stored 7 hello\"");
    editor.close("main.tf");
    assert_eq!(editor.value("main.tf", "‸value"), "\"stored 0 hello\"");
}

#[test]
fn a_workspace_folder_that_is_added_brings_its_callers() {
    let mut editor = Editor::launch(ESTATE, &[]);
    editor
        .request("initialize", json!({ "capabilities": {}, "rootUri": editor.uri("modules/label") }))
        .unwrap();
    editor.open(LABEL);
    assert_eq!(editor.value(LABEL, "‸upper"), "\"DEFAULT\"");
    let event = json!({ "added": [{ "uri": editor.uri("modules/app"), "name": "app" }], "removed": [] });
    editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    assert_eq!(editor.value(LABEL, "‸upper"), "\"ALONE\"");
}

#[test]
fn opening_a_folder_runs_nothing_from_it() {
    let mut editor = Editor::new(
        r#"
data "external" "run" {
  program = ["touch", "${path.cwd}/ran"]
}
resource "terraform_data" "run" {
  input = data.external.run.result
  provisioner "local-exec" {
    command = "touch ${path.cwd}/ran"
  }
}
"#,
    );
    assert!(editor.value("main.tf", "‸command").starts_with("\"touch /"));
    assert_eq!(editor.value("main.tf", "‸input"), "(unknown: data.external.run.result)");
    assert_eq!(std::fs::read_dir(editor.folder.path()).unwrap().count(), 1);
}
