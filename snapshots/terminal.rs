//! No text of a user's acts on a terminal.

use crate::secrets::{COMMANDS, run};
use crate::support::{Folder, files};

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
    folder.commit();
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
