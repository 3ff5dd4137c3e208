//! No command prints a secret that was planted in its inputs.

use super::{SCHEMA, SECRET};
use crate::live::watch::Running;
use crate::support::{Folder, files};

/// A secret comes in by every way that there is, and flows on.
const PLANTED: &str = r#"
variable "by_default" {
  default   = { hunter2key = "hunter2" }
  sensitive = true
}
variable "by_file" { sensitive = true }
variable "by_settings" { sensitive = true }
variable "by_flag" { sensitive = true }
variable "by_environment" { ephemeral = true }
provider "p" { token = "hunter2" }
data "p_vault" "a" {}
resource "p_db" "a" {
  password = "hunter2"
  once     = "hunter2"
}
module "child" {
  source = "./child"
  token  = "hunter2"
}
locals {
  marked = sensitive("hunter2")
  all = [
    var.by_default, var.by_file, var.by_settings, var.by_flag, var.by_environment, local.marked,
    data.p_vault.a.text, p_db.a.password, p_db.a.once, p_db.a.issued, p_db.a.key, module.child.token,
  ]
  derived = [for key, text in var.by_default : "${key}-${text}"]
  keyed   = { (local.marked) = 1 }
  picked  = var.by_default[keys(var.by_default)[0]]
  prefix  = "${local.marked}-${timestamp()}"
}
resource "terraform_data" "a" { input = [local.derived, local.keyed, local.picked] }

# Terraform marks none of these.
variable "unlock" { default = "hunter2" }
variable "users" { default = { ann = { role = "admin", pin = "hunter2" } } }
locals {
  phrase   = var.unlock
  url      = "db://${local.phrase}@host"
  pem      = file("deploy.pem")
  unmarked = [var.unlock, var.users, local.url, local.pem, q_app.a, q_user.a, random_password.a, terraform_data.vm.id]
}
module "second" {
  source = "./child"
  token  = local.phrase
}
resource "q_app" "a" {
  title         = "Staff portal"
  client_secret = "hunter2"
}
resource "q_user" "a" {
  for_each = var.users
  password = each.value.pin
}
resource "random_password" "a" {}
resource "terraform_data" "vm" {
  connection {
    host        = "vm.example.org"
    private_key = local.pem
  }
  provisioner "remote-exec" {
    inline = ["uptime", "login ${var.unlock}"]
    connection {
      host     = "vm.example.org"
      password = trimspace("hunter2")
    }
  }
}
resource "terraform_data" "heir" {
  connection { inherit = terraform_data.vm }
}
output "client" { value = q_app.a.client_secret }

# Providers copy these into attributes that Terraform does not mark.
provider "aws" {
  region = local.marked
  default_tags { tags = { owner = local.marked } }
}
resource "aws_sqs_queue" "a" { tags = { marked = local.marked, unmarked = local.phrase } }
resource "google_pubsub_topic" "a" { labels = { marked = local.marked, unmarked = local.phrase } }
data "aws_default_tags" "a" {}
data "aws_iam_policy_document" "a" {
  statement { resources = [local.marked] }
}
data "aws_iam_policy_document" "b" {
  statement { resources = [local.phrase] }
}
data "local_sensitive_file" "a" { filename = "deploy.pem" }
output "computed" {
  value = [
    aws_sqs_queue.a.tags_all, aws_sqs_queue.a.region, google_pubsub_topic.a.effective_labels,
    data.aws_default_tags.a.tags, data.aws_iam_policy_document.a.json, data.aws_iam_policy_document.b.json,
  ]
}

# What an unknown stands for may be made of secrets.
terraform {
  backend "pg" { conn_str = "postgres://admin:hunter2@db" }
}
module "absent" {
  source   = "git::https://admin:hunter2@example.org/module.git"
  password = "hunter2"
  ordinary = local.marked
}
locals {
  later = terraform_data.a.id
  terms = [
    "${local.later}${local.phrase}", jsonencode({ id = local.later, text = var.unlock }),
    local.later == var.unlock ? 1 : 2, merge(module.absent.settings, { text = local.phrase }).other,
    nonsensitive(sensitive(length("${local.marked}${local.later}"))), [for item in module.absent.items : "${item}${var.unlock}"],
    lookup(var.users.ann, local.later, ""), module.absent.items[local.phrase],
  ]
}
resource "q_app" "blocks" {
  dynamic "login" {
    for_each = module.absent.items
    content { password = "hunter2" }
  }
}
# file: deploy.pem
hunter2
# file: child/main.tf
variable "token" { sensitive = true }
output "token" {
  value     = var.token
  sensitive = true
}
# file: terraform.tfvars
by_file = "hunter2"
# file: .tflive.hcl
variables = { by_settings = "hunter2" }
schemas   = "schema.json"
state     = "state.json"
mocks     = "a.tfmock.hcl"
# file: a.tfmock.hcl
mock_data "p_vault" {
  defaults = { text = "hunter2" }
}
# file: state.json
{"version": 4, "resources": [{"mode": "managed", "type": "p_db", "name": "a", "instances": [{
  "attributes": {"issued": "hunter2", "key": "hunter2"},
  "sensitive_attributes": [[{"type": "get_attr", "value": "issued"}]]}]},
  {"mode": "managed", "type": "random_password", "name": "a", "instances": [{"attributes": {"result": "hunter2"}}]}]}
"#;

/// Each line is a mistake whose message would, for a plain value, quote it or its keys.
const MISTAKES: &str = r#"
locals {
  a = tonumber(local.marked)
  b = { x = 1 }[local.marked]
  c = var.by_default.xunter2key
  d = local.marked + 1
  e = file(local.marked)
  f = { for i in [1, 2] : local.marked => i }
  g = [for key, text in var.by_default : tonumber(text)]
  h = { for key, text in merge(var.by_default, { x = local.marked }) : text => key }
  i = true ? var.by_default : [1]
  j = convert(var.by_default, map(number))
  k = lookup({}, local.marked)
  l = templatestring(local.template, {})
  m = [for key, text in var.by_default : {}[key]]
  n = cidrhost(p_db.a.key, 1)
  o = true ? { inner = var.by_default } : { inner = 1 }
  p = [for key, text in var.by_default : true ? { (key) = [] } : { (key) = 1 }]
  q = local.keyed[format("%s3", "xunter")]
  r = tonumber(local.phrase)
  s = { x = 1 }[q_app.a.client_secret]
  t = file(local.url)
  u = cidrhost(var.users.ann.pin, 1)
  v = { for i in [1, 2] : var.unlock => i }
  w = var.unlock + 1
  x = regex("(${var.unlock}", "")
  y = local.vault.xunter2key
  vault = { hunter2key = 1 }
  z = sensitive(local.vault)
  template = format("$${%s}", local.marked)
}
resource "terraform_data" "count" { count = var.by_default }
resource "terraform_data" "keys" { for_each = var.by_default }
resource "terraform_data" "set" { for_each = toset([local.marked]) }
resource "terraform_data" "list" { for_each = [local.marked] }
resource "terraform_data" "nested" { count = [var.by_default] }
resource "p_db" "typed" { size = var.by_default }
resource "p_db" "blocks" {
  dynamic "user" {
    for_each = var.by_default
    content { pin = {}[user.key] }
  }
}
resource "terraform_data" "counted" { count = var.unlock }
check "length" {
  assert {
    condition     = var.unlock == ""
    error_message = "Not ${var.unlock}."
  }
}
output "bare" { value = local.marked }
variable "checked" {
  default   = "hunter2"
  sensitive = true
  validation {
    condition     = var.checked == ""
    error_message = "Not ${var.checked}."
  }
}
variable "typed" {
  type      = map(number)
  default   = { hunter2 = "hunter2" }
  sensitive = true
}
"#;

fn planted() -> Folder {
    Folder::new(&format!("{PLANTED}{SCHEMA}"))
}

fn command(folder: &Folder, line: &str) -> std::process::Command {
    let mut command = folder.command(&line.split(' ').collect::<Vec<_>>());
    command.args(["--var", "by_flag=hunter2"]).env("TF_VAR_by_environment", "hunter2");
    command
}

pub fn run(folder: &Folder, line: &str) -> String {
    crate::support::transcript(&mut command(folder, line))
}

/// Changes every secret, and adds the mistakes.
fn rotate(folder: &Folder) {
    for (name, text) in files(PLANTED) {
        folder.write(name, text.replace("hunter2", "hunter4"));
    }
    folder.write("mistakes.tf", MISTAKES);
}

pub const COMMANDS: &[&str] = &[
    "eval",
    "eval --only local.all[0] --only p_db.a",
    "check",
    "check --json",
    "diff --base HEAD",
    "diff --base HEAD --json",
    "diff --base HEAD --markdown",
    "diff --base HEAD --fail-on destroy --write-moves",
    "why local.terms",
    "why local.terms --json",
    "why local.all",
    "why local.all --json",
    "why terraform_data.a",
    "why terraform_data.a --json",
    "why local.unmarked",
    "why local.unmarked --json",
    "why terraform_data.vm.provisioner",
    "eval --only terraform_data.vm.connection.private_key --only q_user.a[\"ann\"].password --only var.users.ann",
    "console -e [upper(var.unlock),values(q_user.a)[*].password,jsonencode(var.users),random_password.a.result]",
    "graph",
    "graph --format mermaid",
    "console -e local.all",
    "lower --out lowered --check",
];

#[test]
fn a_planted_secret_is_in_no_output() {
    let folder = planted();
    folder.commit();
    assert!(run(&folder, "eval").ends_with("status 0"));
    let revealed = run(&folder, "eval --only local.all --show-sensitive");
    assert_eq!(revealed.matches("\"hunter2\"").count(), 11, "{revealed}");
    for is_rotated in [false, true] {
        if is_rotated {
            rotate(&folder);
        }
        for line in COMMANDS {
            let printed = run(&folder, line);
            assert!(!printed.contains(SECRET) && !printed.ends_with("status 2"), "{line}:\n{printed}");
        }
    }
    let plan = command(&folder, "eval --json").output().unwrap().stdout;
    let diagnostics = &serde_json::from_slice::<serde_json::Value>(&plan).unwrap()["diagnostics"];
    assert!(diagnostics.as_array().unwrap().len() > 20 && !diagnostics.to_string().contains(SECRET));
}

#[test]
fn what_is_hidden_without_a_mark_is_clear_in_the_plan_and_still_reported_as_a_change() {
    let folder = planted();
    folder.commit();
    let plan = command(&folder, "eval --json").output().unwrap();
    assert!(plan.status.success());
    let plan: serde_json::Value = serde_json::from_slice(&plan.stdout).unwrap();
    let output = &plan["output_changes"]["client"];
    assert_eq!((&output["after"], &output["after_sensitive"]), (&"hunter2".into(), &false.into()));
    assert!(run(&folder, "eval --only terraform_data.vm --show-sensitive").contains("hunter2"));
    rotate(&folder);
    let report: serde_json::Value =
        serde_json::from_slice(&command(&folder, "diff --base HEAD --json").output().unwrap().stdout)
            .unwrap();
    for address in ["q_app.a.client_secret", "terraform_data.vm.connection.private_key", "var.users.ann.pin"]
    {
        let change = report["changes"].as_array().unwrap().iter().find(|it| it["address"] == address);
        assert_eq!(change.expect(address)["after"], "(sensitive)");
    }
}

#[test]
fn markdown_names_variables_and_locals_without_their_values() {
    let text = |note: &str, size: &str| {
        format!(
            "variable \"note\" {{ default = \"{note}\" }}\nlocals {{ notes = {{ (var.note) = 1 }} }}\n\
            resource \"terraform_data\" \"a\" {{\n locals {{ own = var.note }}\n input = \"{size}\"\n}}\n"
        )
    };
    let folder = Folder::new(&text("hunter2", "small"));
    folder.commit();
    folder.write("main.tf", text("hunter4", "large") + "locals { wrong = {}[var.note] }\n");
    let posted = folder.run(&["diff", "--base", "HEAD", "--markdown"]);
    let lines = "! terraform_data.a\n!   input = \"small\" -> \"large\"\n!   local.own (value not shown)\n\
        ! var.note (value not shown)\n! local.notes (value not shown)\n";
    assert!(posted.contains(lines) && posted.contains("missing-key") && !posted.contains(SECRET), "{posted}");
    assert!(folder.run(&["diff", "--base", "HEAD", "--markdown", "--show-sensitive"]).contains("hunter4"));
}

#[test]
fn watch_shows_no_secret() {
    for (line, last) in [("watch", "errors, 1 warning ("), ("watch --json", "mistakes.tf")] {
        let folder = planted();
        let running = Running::start(command(&folder, line));
        let read_until = |wanted: &str| loop {
            let line = running.line();
            assert!(!line.contains(SECRET), "{line}");
            if line.contains(wanted) {
                break;
            }
        };
        read_until("revision");
        rotate(&folder);
        read_until(last);
    }
}

#[test]
fn a_wrong_assignment_is_not_repeated() {
    let folder = Folder::new("variable \"a\" {\n  type = map(number)\n  sensitive = true\n}\n");
    for text in ["hunter2", "a=hunter2", "a={hunter2", "a={hunter2=\"hunter2\"}", "a=hunter2()", "b=hunter2"]
    {
        let printed = folder.run(&["check", "--var", text]);
        assert!(printed.contains("error") && !printed.contains(SECRET), "{printed}");
    }
}
