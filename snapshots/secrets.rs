//! Nothing shows a sensitive value unasked, and no text of a user's acts on a terminal.

use insta::assert_snapshot;
use tflive::Options;

use crate::live::diff::git;
use crate::live::watch::Running;
use crate::support::{Folder, files, project};

const SECRET: &str = "hunter";

const SCHEMA: &str = r#"
# file: schema.json
{"format_version": "1.0", "provider_schemas": {"registry.terraform.io/hashicorp/p": {
  "provider": {"block": {"attributes": {"token": {"type": "string", "optional": true, "sensitive": true}}}},
  "data_source_schemas": {
    "p_zone": {"block": {"attributes": {"name": {"type": "string", "computed": true}}}},
    "p_vault": {"block": {"attributes": {"text": {"type": "string", "computed": true, "sensitive": true}}}}},
  "resource_schemas": {"p_db": {"block": {
    "attributes": {
      "size": {"type": "number", "optional": true},
      "password": {"type": "string", "optional": true, "sensitive": true},
      "once": {"type": "string", "optional": true, "write_only": true},
      "issued": {"type": "string", "computed": true},
      "key": {"type": "string", "computed": true, "sensitive": true}},
    "block_types": {"user": {"nesting_mode": "list", "block": {"attributes": {
      "pin": {"type": "number", "optional": true, "sensitive": true}}}}}}}}}}}
"#;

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
  "sensitive_attributes": [[{"type": "get_attr", "value": "issued"}]]}]}]}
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

fn run(folder: &Folder, line: &str) -> String {
    crate::support::transcript(&mut command(folder, line))
}

/// Changes every secret, and adds the mistakes.
fn rotate(folder: &Folder) {
    for (name, text) in files(PLANTED) {
        folder.write(name, text.replace("hunter2", "hunter4"));
    }
    folder.write("mistakes.tf", MISTAKES);
}

const COMMANDS: &[&str] = &[
    "eval",
    "eval --only local.all[0] --only p_db.a",
    "check",
    "check --json",
    "diff --base HEAD",
    "diff --base HEAD --json",
    "diff --base HEAD --markdown",
    "why local.all",
    "why local.all --json",
    "why terraform_data.a",
    "why terraform_data.a --json",
    "graph",
    "graph --format mermaid",
    "console -e local.all",
    "lower --out lowered --check",
];

#[test]
fn a_planted_secret_is_in_no_output() {
    let folder = planted();
    git(&folder, &["init", "add .", "commit -m base"]);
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
fn watch_shows_no_secret() {
    for (line, last) in [("watch", "errors ("), ("watch --json", "mistakes.tf")] {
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

#[test]
fn excerpts_leave_out_the_lines_that_hold_secrets_and_no_others() {
    let declarations = "# file: variables.tf\nvariable \"hidden\" {\n  type = number\n  default = 1\n  sensitive = true\n}\n\
        variable \"open\" {\n  type = number\n  default = 1\n}\n\
        # file: child/main.tf\nvariable \"token\" {\n  type = number\n  default = 1\n  ephemeral = true\n}\n\
        variable \"size\" {\n  type = number\n  default = 1\n}\n# file: a.tfmock.hcl\n";
    let cases = [
        "variable \"a\" {\n type = number\n default = \"@\"\n sensitive = true\n}",
        "variable \"a\" {\n defualt = \"@\"\n ephemeral = true\n}",
        "variable \"a\" {\n default = \"@\n sensitive = true\n}",
        "variable \"a\" {\n default \"@\"\n sensitive = true\n}",
        "variable \"a\" {\n sensitive = true\n default = 1\n default = \"@\"\n}",
        "variable \"a\" {\n sensitive = true\n}\n default = \"@\"\n}",
        "variable \"a\" {\n type = number\n default = \"~\"\n}",
        "# file: override.tf\nvariable \"hidden\" { default = \"@\" }",
        "locals { a = [sensitive(\"@\"), var.none] }",
        "locals {\n a = sensitive(\"@\"\n}",
        "locals {\n a = [\n sensitive(\"x\"),\n \"~\" + 1,\n ]\n}",
        "locals {\n a = local.c\n b = sensitive(\"@\")\n c = local.a\n}",
        "output \"a\" {\n value = \"@\" + 1\n sensitive = true\n}",
        "module \"m\" {\n source = \"./child\"\n token = \"@\"\n}",
        "module \"m\" {\n source = \"./child\"\n tokn = \"@\"\n}",
        "module \"m\" {\n source = \"./child\"\n token = 1\n size = \"~\"\n}",
        "provider \"p\" { token = [\"@\", var.none] }",
        "resource \"p_db\" \"a\" {\n password = [\"@\"]\n once = [\"@\"]\n user { pin = \"@\" }\n}",
        "resource \"p_db\" \"a\" {\n password = \"@\n}",
        "resource \"p_db\" \"a\" {\n password = \"x\"\n size = \"~\"\n}",
        "resource \"p_db\" \"a\" {\n password = var.none[\"~\"]\n}",
        "# file: a.tf.json\n{\"resource\": {\"p_db\": {\"a\": {\"user\": [{\"pin\": \"@\"}]}}}}",
        "# file: a.tf.json\n{\"variable\": {\"a\": {\"default\": \"@\" \"sensitive\": true}}}",
        "# file: terraform.tfvars\nhidden = \"@\"",
        "# file: terraform.tfvars\nhidden = @",
        "# file: terraform.tfvars\nhidden: \"@\"",
        "# file: terraform.tfvars\nundeclared = \"@\"",
        "# file: terraform.tfvars\nopen = \"x\" hidden = \"@\"",
        "# file: terraform.tfvars\nhidden = 1\nopen = \"~\"",
        "# file: terraform.tfvars.json\n{\"open\": \"x\", \"hidden\": \"@\"}",
        "# file: .tflive.hcl\nvariables = { open = \"x\", hidden = \"@\" }",
        "# file: .tflive.hcl\nvariables = { hidden = \"@ }",
        "# file: .tflive.hcl\nvariables = { hidden = 1 }\nthreads = \"~\"",
        "# file: a.tfmock.hcl\nmock_data \"p_vault\" {\n defaults = { text = \"@\" + 1 }\n}",
        "# file: a.tfmock.hcl\nmock_data \"q_any\" {\n defaults = { text = \"@\" + 1 }\n}",
        "# file: a.tfmock.hcl\nmock_data \"p_zone\" {\n defaults = { name = \"~\" + 1 }\n}",
    ];
    for case in cases {
        let text = case.replace('@', SECRET).replace('~', "ordinary");
        let folder = Folder::new(&format!("{SCHEMA}{declarations}# file: main.tf\n{text}\n"));
        let check = |more: &[&str]| {
            folder.run(&[&["check", "--schema=schema.json", "--mocks=a.tfmock.hcl"], more].concat())
        };
        let printed = check(&[]);
        assert!(printed.contains("--> ") && !printed.contains(SECRET), "{case}\n{printed}");
        assert_eq!(printed.contains("ordinary"), case.contains('~'), "{case}\n{printed}");
    }
}

#[test]
fn a_hidden_excerpt_keeps_its_place_and_can_be_asked_for() {
    let folder = Folder::new("locals { a = sensitive(\"hunter2\") + 1 }\n");
    assert_snapshot!([folder.run(&["check"]), folder.run(&["check", "--show-sensitive"])].join("\n"));
}

#[test]
fn a_location_that_is_out_of_date_counts_as_secret() {
    let mut project = project("locals { a = var.none }", Options::new());
    let [asked, unasked] = [(); 2].map(|()| project.snapshot().diagnostics()[0].location().unwrap().clone());
    assert!(!asked.may_show_secret());
    project.apply(tflive::Edit::new().write("main.tf", "")).unwrap();
    assert!(!asked.may_show_secret() && unasked.may_show_secret());
}

/// `@` stands for some control characters written as escapes, and `~` for the same written raw.
const UNRULY: &str = r#"
variable "a" {
  default     = "@"
  description = "@"
  validation {
    condition     = var.a == ""
    error_message = "Not ${var.a}."
  }
}
locals {
  keyed   = { "@" = "@" }
  missing = local.keyed["@@"] # ~
  number  = tonumber("~")
  file    = file("@")
}
resource "terraform_data" "a" {
  for_each = local.keyed
  input    = [each.value, local.keyed]
}
resource "terraform_data" "b" {
  for_each = local.keyed
  input    = each.key + 1
}
resource "terraform_data" "@" {}
module "m" { source = "./@" }
# file: a.tf.json
{"locals": {"@": 1}, "@": {}, "resource": {"p_any": {"a": {"@": 1}}}}
# file: terraform.tfvars.json
{"@": 1}
"#;

#[test]
fn control_characters_are_never_written_raw() {
    let (escaped, raw) = (r"\u001b]0;x\u0007\u009b2J\u007f\r\u202e", "\u{1b}]0;x\u{7}\u{9b}2J\u{7f}\u{202e}");
    let folder = Folder::new("variable \"by_flag\" {}");
    git(&folder, &["init", "add .", "commit -m base"]);
    for (name, text) in files(&format!("variable \"by_flag\" {{}}\nlocals {{ all = [var.a] }}{UNRULY}")) {
        folder.write(name, text.replace('@', escaped).replace('~', raw));
    }
    #[cfg(unix)]
    folder.write(format!("{raw}\r.tf"), "locals { broken = }\n");
    for line in COMMANDS.iter().chain(&["eval --json"]) {
        // Without colours, a filter removes some escape sequences, which would hide a fault.
        let printed = run(&folder, &format!("{line} --color=always"));
        let after_colours = printed
            .split("\u{1b}[")
            .map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';'));
        for (index, part) in after_colours.enumerate() {
            let is_unruly = |c: char| c.is_control() && c != '\n' || c == '\u{202e}';
            assert!((index == 0 || part.starts_with('m')) && !part.contains(is_unruly), "{line}: {part:?}");
        }
    }
}
