//! Files as people and their tools really save them.

use std::process::Stdio;

use insta::assert_snapshot;

use crate::support::{Folder, files, transcript};

const PROJECT: &str = r#"
variable "zone" {}
variable "size" { type = number }
data "p_image" "base" {}
resource "p_disk" "main" {
  size = "${var.size}"
}
module "naming" {
  source = "./módulo común"
  zone   = var.zone
}
output "all" {
  value = [module.naming.name, local.json, data.p_image.base.id, p_disk.main.id, terraform.workspace]
}
# file: módulo común/año nuevo.tf
variable "zone" {}
output "name" { value = "disk-${var.zone}" } # a last comment
# file: more.tf.json
{
  "locals": {"json": "é${var.size}"}
}
# file: terraform.tfvars
zone = "süd"
# file: size.auto.tfvars.json
{"size": "8"}
# file: .tflive.hcl
workspace = "test"
mocks     = "a.tfmock.hcl"
state     = "state.json"
schemas   = "schema.json"
# file: a.tfmock.hcl
mock_data "p_image" {
  defaults = { id = "image-1" }
}
# file: state.json
{"version": 4, "resources": [
  {"mode": "managed", "type": "p_disk", "name": "main", "instances": [{"attributes": {"id": "disk-é"}}]}]}
# file: schema.json
{"format_version": "1.0", "provider_schemas": {"registry.terraform.io/hashicorp/p": {
  "data_source_schemas": {"p_image": {"block": {"attributes": {"id": {"type": "string", "computed": true}}}}},
  "resource_schemas": {"p_disk": {"block": {"attributes": {
    "id": {"type": "string", "computed": true}, "size": {"type": "number", "optional": true}}}}}}}}
"#;

fn evaluated(change: impl FnOnce(&Folder)) -> String {
    let folder = Folder::new(PROJECT);
    change(&folder);
    folder.run(&["eval"])
}

fn saved_as(names: impl Fn(&str) -> bool, encode: impl Fn(&str) -> Vec<u8>) -> String {
    let chosen = files(PROJECT).into_iter().filter(|(name, _)| names(name));
    evaluated(|folder| chosen.for_each(|(name, text)| folder.write(name, encode(&text))))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = evaluated(|_| ());
    assert_snapshot!(clean);
    assert_eq!(saved_as(|_| true, |text| format!("\u{feff}{text}").into()), clean);
    assert_eq!(saved_as(|_| true, |text| text.replace('\n', "\r\n").into()), clean);
    assert_eq!(saved_as(|_| true, |text| text.trim_end().into()), clean);
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(
            saved_as(|name| ["state.json", "schema.json"].contains(&name), |text| utf16(text, bytes)),
            clean
        );
    }
}

#[test]
fn what_editors_leave_behind_is_ignored() {
    let names = ["main.tf~", "#main.tf#", ".main.tf.swp", "._main.tf", "main.tf.bak", "terraform.tfvars~"];
    let littered = evaluated(|folder| {
        names.iter().for_each(|name| folder.write(name, b"\xff not { HCL"));
        #[cfg(unix)]
        for lock in [".#main.tf", ".#size.auto.tfvars.json"] {
            std::os::unix::fs::symlink("user@host.1", folder.path().join(lock)).unwrap();
        }
    });
    assert_eq!(littered, evaluated(|_| ()));
}

#[cfg(unix)]
#[test]
fn links_to_files_and_modules_are_followed() {
    let elsewhere = Folder::new("");
    let linked = evaluated(|folder| {
        for name in ["main.tf", "terraform.tfvars", "size.auto.tfvars.json", "state.json", "módulo común"] {
            let (link, target) = (folder.path().join(name), elsewhere.path().join(name));
            std::fs::rename(&link, &target).unwrap();
            std::os::unix::fs::symlink(target, link).unwrap();
        }
    });
    assert_eq!(linked, evaluated(|_| ()));
}

#[test]
fn a_file_that_cannot_be_read_gets_its_cause() {
    let text_of = |wanted: &str| files(PROJECT).into_iter().find(|(name, _)| name == wanted).unwrap().1;
    let (state, schema) = (text_of("state.json"), text_of("schema.json"));
    let cases: [(&str, Vec<u8>); _] = [
        ("extra.tf", utf16("locals {}\n", u16::to_le_bytes)),
        ("extra.tf", b"locals {\n  a = \"caf\xe9\"\n}\n".into()),
        ("extra.tf.json", state.clone().into()),
        ("extra.tf.json", b"".into()),
        ("terraform.tfvars", utf16("zone = \"a\"\n", u16::to_le_bytes)),
        ("state.json", b"".into()),
        ("state.json", state[..60].into()),
        ("state.json", schema.clone().into()),
        ("state.json", b"[1, 2]".into()),
        ("state.json", b"{\"name\": \"a package\", \"version\": \"1.0.0\"}".into()),
        ("schema.json", b"".into()),
        ("schema.json", schema[..60].into()),
        ("schema.json", state.into()),
    ];
    let outcome = |(name, contents): &(&str, Vec<u8>)| {
        let printed = evaluated(|folder| folder.write(name, contents));
        let error = printed.lines().find(|line| line.starts_with("error")).unwrap_or("no error");
        format!("{name}: {error} {}\n", printed.lines().last().unwrap())
    };
    assert_snapshot!(cases.iter().map(outcome).collect::<String>());
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = Folder::new(PROJECT);
    folder.commit();
    let commands = [
        "--help",
        "eval",
        "eval --json",
        "check",
        "check --json",
        "watch",
        "watch --json",
        "diff --base HEAD",
        "diff --base HEAD --json",
        "diff --base HEAD --markdown",
        "why output.all",
        "why output.all --json",
        "graph",
        "console -e var.zone",
        "lower --out lowered",
        "completions bash",
    ];
    for line in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(&line.split(' ').collect::<Vec<_>>());
        assert_eq!(transcript(command.stdin(Stdio::null()).stdout(writer)), "--- exit status 0", "{line}");
    }
}
