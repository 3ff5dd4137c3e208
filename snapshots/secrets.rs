//! Nothing shows a sensitive value unasked.

use insta::assert_snapshot;
use tflive::Options;

use crate::live::watch::Running;
use crate::support::{Folder, files, listing, project};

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

/// In each case `@` stands for a secret, and `~` for a value that has to stay in view wherever it goes.
#[test]
fn a_secret_is_followed_to_its_sources_and_copies_and_no_further() {
    let cases = [
        r#"resource "q" "a" {
             adminPassword = @
             private_key_pem = @
             primary_connection_string = @
             environment { variables = { DB_PASSWORD2 = @, DB_HOST = ~ } }
             secret_id = ~
             password_length = ~
             token_arn = ~
             public_key = ~
             max_tokens = ~
           }"#,
        r#"resource "q" "a" {
             environment = [for key, text in { DB_PASSWORD = @, DB_HOST = ~ } : { name = key, value = text }]
           }"#,
        r#"resource "cluster_secret" "a" {
             data = { a = @ }
             type = ~
           }"#,
        r#"locals {
             a = { db = { pin = @, user = ~ }, tags = { Team = ~ } }
             b = try(merge(local.a.db, { more = ~ }), {})
           }
           resource "q" "a" {
             password = true ? trimspace(lookup(local.b, "pin", null)) : null
             tags = merge(local.a.tags, { User = local.b.user })
           }"#,
        r#"variable "teams" { default = [{ users = [{ name = ~, pin = @ }] }] }
           locals { users = flatten([for team in var.teams : [for user in team.users : { id = user.name, code = user.pin }]]) }
           resource "q" "a" {
             for_each = { for user in local.users : user.id => user }
             title = each.value.id
             token = each.value.code
           }
           output "a" { value = [values(q.a)[*].title, values(q.a)[*].token] }"#,
        r#"variable "users" { default = [{ name = ~, code = @ }] }
           resource "p_db" "a" {
             dynamic "user" {
               for_each = var.users
               content { pin = can(user.value.name) ? 1 : user.value.code }
             }
           }"#,
        r#"locals { a = [@, ~] }
           resource "p_db" "a" { once = local.a[0] }"#,
        r#"locals {
             a = @
             b = @
             c = sensitive(local.a)
             d = ~
             e = sensitive("${local.d}-x")
           }
           output "b" {
             value = local.b
             sensitive = true
           }"#,
        r#"variable "a" { default = @ }
           locals { b = @ }
           provider "p" { token = var.a }
           provider "q" { secret_key = local.b }"#,
        r#"variable "a" { default = { pin = @, user = ~ } }
           resource "q" "a" { body = jsonencode({ password = var.a.pin, user = var.a.user }) }
           resource "q" "b" { body = yamlencode({ auth = { token = @ } }) }"#,
        r#"resource "q" "a" {
             count = 2
             locals { own = @ }
             password = local.own
             url = "db://${self.password}"
             title = ~
           }
           output "a" { value = [q.a[*].url, q.a[1].title, q.a[0]] }"#,
        r#"locals { shell = { host = ~, bastion_password = @ } }
           resource "terraform_data" "a" {
             connection = local.shell
             provisioner = [{ type = "local-exec", command = "echo ${local.shell.bastion_password}" }]
           }"#,
        r#"locals { a = @ }
           module "secret" {
             source = "./echo"
             text = local.a
           }
           module "open" {
             source = "./echo"
             text = ~
           }
           module "absent" {
             source = "acme/db/aws"
             db_password = module.secret.text
           }
           output "open" { value = module.open.text }"#,
        r#"resource "q" "a" {
             title = ~
             password = @
           }
           output "all" {
             value = q.a
             sensitive = true
           }"#,
    ];
    let echo = "# file: echo/main.tf\nvariable \"text\" {}\noutput \"text\" { value = var.text }\n";
    for case in cases {
        let text = case.replace('@', "\"hunter2\"").replace('~', "\"ordinary\"");
        let folder = Folder::new(&format!("{text}\n{echo}{SCHEMA}"));
        let [shown, revealed] = [&[][..], &["--show-sensitive"]]
            .map(|more| folder.run(&[&["eval", "--schema=schema.json"], more].concat()));
        assert!(revealed.contains(SECRET) && shown.ends_with("status 0"), "{case}\n{revealed}");
        assert!(!shown.contains(SECRET), "{case}\n{shown}");
        let count = |text: &str| text.matches("\"ordinary\"").count();
        let marked = usize::from(case.contains("value = q.a\n"));
        assert_eq!(count(&shown) + marked, count(&revealed), "{case}\n{shown}");
    }
}

#[test]
fn a_schema_or_a_bool_overrules_a_name() {
    let schema = SCHEMA.replace(
        "\"issued\": {\"type\": \"string\", \"computed\"",
        "\"page_token\": {\"type\": \"string\", \"optional\"",
    );
    let text = "variable \"on\" { default = true }\nresource \"q\" \"a\" { manage_password = var.on }\n\
        resource \"p_db\" \"a\" { page_token = \"next\" }\n";
    let snapshot = project(&format!("{text}{schema}"), Options::new().schema("schema.json")).snapshot();
    for address in ["var.on", "q.a.manage_password", "p_db.a.page_token"] {
        assert!(!snapshot.value_at(address).unwrap().is_sensitive(), "{address}");
    }
}

#[test]
fn each_revision_keeps_its_own_secrets_and_a_comparison_hides_those_of_both() {
    let text = |value: &str, argument: &str| {
        format!(
            "locals {{\n a = \"{value}\"\n b = local.a\n}}\nresource \"q\" \"a\" {{ {argument} = local.b }}\n"
        )
    };
    let texts =
        [text("1", "title"), text("2", "token"), text("3", "token"), text("4", "title"), text("4", "token")];
    let mut edited = project(&texts[0], Options::new());
    let mut snapshots = vec![edited.snapshot()];
    for text in &texts[1..] {
        edited.apply(tflive::Edit::new().write("main.tf", text.clone())).unwrap();
        snapshots.push(edited.snapshot());
    }
    for (text, snapshot) in texts.iter().zip(&snapshots) {
        assert_eq!(listing(snapshot), listing(&project(text, Options::new()).snapshot()));
        assert_eq!(listing(snapshot).contains("local.a = (sensitive value)"), text.contains("token"));
    }
    for pair in snapshots[..4].windows(2) {
        let change = pair[1].changes_since(&pair[0]).values()[0].clone();
        assert!(change.address() == "local.a" && change.before().unwrap().is_sensitive(), "{change:?}");
    }
    let changes = snapshots[4].changes_since(&snapshots[3]);
    assert!(changes.values().iter().all(|change| change.address().starts_with("q.a.")), "{changes:?}");
}

#[test]
fn what_becomes_secret_while_another_line_is_half_typed_stays_hidden_once_that_is_mended() {
    let reader = |argument: &str| format!("resource \"q\" \"a\" {{ {argument} = local.a }}\n");
    let files = [("main.tf", "locals { a = \"x\" }".to_owned()), ("reader.tf", reader("title"))];
    let mut edited = tflive::Project::in_memory(files, Options::new()).unwrap();
    for (file, text, is_hidden) in [
        ("other.tf", "locals { b = 1 }".to_owned(), false),
        ("other.tf", "locals { b = upper( }".to_owned(), false),
        ("reader.tf", reader("token"), true),
        ("other.tf", "locals { b = 1 }".to_owned(), true),
    ] {
        edited.apply(tflive::Edit::new().write(file, text)).unwrap();
        assert_eq!(edited.snapshot().value_at("local.a").unwrap().is_sensitive(), is_hidden);
    }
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
        "resource \"q_app\" \"a\" {\n password = \"@\" + 1\n}",
        "resource \"q_app\" \"a\" {\n api_token = \"@\n}",
        "resource \"q_app\" \"a\" {\n secret_id = \"~\" + 1\n}",
        "resource \"q_app\" \"a\" {\n connection {\n host = \"a\"\n certificate = \"@\" + 1\n }\n}",
        "locals { a = \"@\" + 1 }\nresource \"q_app\" \"a\" { password = local.a }",
        "locals { a = {\n pin = \"x\"\n size = \"~\" + 1\n} }\nresource \"q_app\" \"a\" { password = local.a.pin }",
        "variable \"a\" {\n type = number\n default = \"@\"\n}\nresource \"q_app\" \"a\" { password = var.a }",
        "resource \"q_app\" \"a\" { password = var.open }\n# file: terraform.tfvars\nopen = \"@\"",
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
