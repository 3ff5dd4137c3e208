//! No answer shows a sensitive value.

use serde_json::{Value as Json, json};

use super::editor::{Editor, capabilities};

/// Every secret has `hunter` in it, or is made from `lower("HUNTER")`.
const SECRETS: &str = r#"
variable "password" {
  sensitive = true
  default   = "hunter1"
}
variable "logins" {
  sensitive = true
  default   = { hunter2 = { hunter3 = "hunter4" } }
}
variable "passing" {
  ephemeral = true
  default   = "hunter5"
}
variable "mistyped" {
  sensitive = tru
  default   = "hunter6"
}
variable "unfinished" {
  default = "hunter12"
  sensitive
}
locals {
  url     = "db://${var.password}"
  mixed   = { open = upper("plain"), closed = var.logins }
  keys    = [for key, login in var.logins : [for inner, text in login : "${key}${inner}${text}"]]
  made    = sensitive(lower("HUNTER7"))
  found   = [for n in [1, 2] : "hunter${n}" if "hunter${n}" == var.password]
  missing = var.logins.nobody
  number  = tonumber(var.password)
}
resource "vault_item" "a" {
  token = lower("HUNTER8")
  name  = var.logins[keys(var.logins)[0]]
  auth {
    key = lower("HUNTER9")
  }
  dynamic "login" {
    for_each = var.logins
    content {
      user = login.key
    }
  }
}
module "db" {
  source = "./db"
  secret = { value = lower("HUNTER10") }
}
locals {
  unlock = lower("HUNTER13")
  shell  = { host = upper("vm"), private_key = lower("HUNTER14") }
  copies = [for text in [local.unlock] : upper(text)]
}
resource "acme_app" "a" {
  password = local.unlock
  settings = { API_TOKEN = lower("HUNTER15") }
  connection {
    host     = "vm"
    password = trimspace(lower("HUNTER16"))
  }
}
resource "acme_app" "b" {
  title      = acme_app.a.settings.API_TOKEN
  connection {
    host        = local.shell.host
    private_key = local.shell.private_key
  }
}
output "token" {
  sensitive = true
  value     = lower("HUNTER11")
}
# file: db/main.tf
variable "secret" {
  sensitive = true
}
output "value" {
  sensitive = true
  value     = var.secret.value
}
# file: .tflive.hcl
show_sensitive = true
schemas        = ["schema.json"]
# file: schema.json
{"format_version": "1.0", "provider_schemas": {"registry.terraform.io/hashicorp/vault": {"resource_schemas": {
  "vault_item": {"block": {
    "attributes": {"token": {"type": "string", "optional": true, "sensitive": true}, "name": {"type": "dynamic", "optional": true}},
    "block_types": {
      "auth": {"nesting_mode": "list", "block": {"attributes": {"key": {"type": "string", "optional": true, "sensitive": true}}}},
      "login": {"nesting_mode": "list", "block": {"attributes": {"user": {"type": "string", "optional": true}}}}}}}}}}}
"#;

#[test]
fn nothing_at_any_position_shows_a_secret() {
    let mut editor = Editor::launch(SECRETS, &["--show-sensitive"]);
    editor.initialize(capabilities(), json!({ "showSensitive": true }));
    editor.open("main.tf");
    editor.open("db/main.tf");
    let mut answers = Vec::new();
    for name in ["main.tf", "db/main.tf"] {
        let text = editor.text(name);
        for (line, written) in text.lines().enumerate() {
            // The condition is about the candidates, which are no secret. Which of them passes is.
            let end = written.find(" if ").unwrap_or(written.len());
            let is_letter = |at: usize| written.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
            for character in (1..=end).filter(|at| !(is_letter(at - 1) && is_letter(*at))) {
                let mut params = editor.document(name);
                params["position"] = json!({ "line": line, "character": character });
                answers.push((
                    written.to_owned(),
                    editor.request("textDocument/hover", params.clone()).unwrap(),
                ));
                if written[..character].ends_with(['.', '[']) {
                    answers.push((
                        written.to_owned(),
                        editor.request("textDocument/completion", params).unwrap(),
                    ));
                }
            }
        }
        let hints = editor.hints(name);
        answers.extend(
            hints
                .lines()
                .filter_map(|line| line.split_once('«'))
                .map(|(line, hint)| (line.to_owned(), hint.into())),
        );
    }
    let codes = ["not-constant", "syntax", "unsupported-attribute", "invalid-argument"];
    answers.push((String::new(), Json::from(editor.diagnostics("main.tf", &codes))));

    for (line, answer) in &answers {
        assert!(!answer.to_string().to_lowercase().contains("hunter"), "{line}: {answer}");
    }
    assert_eq!(editor.hover("main.tf", "\"‸hunter1\""), "(sensitive value)");
    assert_eq!(editor.value("main.tf", "‸shell"), "{ host = \"VM\", private_key = (sensitive value) }");
    assert_eq!(editor.value("main.tf", "‸mixed"), "{ closed = (sensitive value), open = \"PLAIN\" }");
}

#[test]
fn completion_hides_an_argument_that_the_schema_marks() {
    let mut editor = Editor::new(SECRETS);
    editor.replace("main.tf", "var.logins[keys(var.logins)[0]]", "self.to");
    let items = editor.ask("completion", "main.tf", "self.to‸")["items"].take();
    assert_eq!((&items[0]["label"], &items[0]["detail"]), (&json!("token"), &json!("(sensitive value)")));
}
