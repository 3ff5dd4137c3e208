//! Which values count as secret, in one revision and across edits.

use tflive::Options;

use super::{SCHEMA, SECRET};
use crate::support::{Folder, listing, project};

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
