//! Definitions, references, renaming and symbols.

use insta::assert_snapshot;
use serde_json::{Value as Json, json};

use super::editor::Editor;

const FIXTURE: &str = r#"
variable "size" {
  validation {
    condition     = var.size > 0
    error_message = "Too small."
  }
}
locals {
  name  = "n${var.size}"
  other = [for local in [{ name = 1 }] : local.name]
}
resource "aws_vpc" "main" {
  locals {
    name = "${local.name}-vpc"
  }
  title = local.name
  copy  = self.title
  dynamic "rule" {
    for_each = [1]
    locals {
      port = rule.value
    }
    content {
      from = local.port
    }
  }
  lifecycle {
    ignore_changes = [title]
  }
}
resource "terraform_data" "after" {
  input      = [aws_vpc.main.title, module.net[0].id, module.net[*].id]
  depends_on = [aws_vpc.main, module.net]
  lifecycle {
    replace_triggered_by = [aws_vpc.main.main]
  }
}
module "net" {
  source = "./net"
  count  = 1
  width  = var.size
}
# file: net/main.tf
variable "width" {}
output "id" {
  value = var.width
}
# file: extra.tf.json
{"output": {"size": {"value": "${var.size}"}}}
# file: size_override.tf
variable "size" {
  type = number
}
# file: terraform.tfvars
size = 2
# file: prod.tfvars.json
{"size": 3}
"#;

const NAMES: &[&str] = &[
    "n${‸var.size}",
    "${local.‸name}",
    "title = local.‸name",
    "local.‸port",
    "self.‸title",
    "aws_vpc.‸main.title",
    "module.‸net[0]",
    "[0].‸id",
    "‸width",
];

fn references(editor: &mut Editor, around: &str, with_declaration: bool) -> Vec<String> {
    let mut params = editor.at("main.tf", around);
    params["context"] = json!({ "includeDeclaration": with_declaration });
    let found = editor.request("textDocument/references", params).unwrap();
    found.as_array().unwrap().iter().map(|location| editor.quoted(location)).collect()
}

/// Makes the edits in open buffers, or gives the refusal.
pub fn rename(editor: &mut Editor, name: &str, around: &str, new_name: &str) -> Result<(), String> {
    let mut params = editor.at(name, around);
    params["newName"] = new_name.into();
    let edit = editor.request("textDocument/rename", params).map_err(|error| error.message)?;
    editor.apply(&edit);
    Ok(())
}

#[test]
fn definitions_and_references() {
    let mut editor = Editor::new(FIXTURE);
    let listing = NAMES.iter().map(|around| {
        let definition = editor.ask("definition", "main.tf", around);
        let uses = references(&mut editor, around, false);
        assert!(references(&mut editor, around, true).contains(&editor.quoted(&definition)));
        format!("{around} is {}\n  {}\n", editor.quoted(&definition), uses.join("\n  "))
    });
    assert_snapshot!(listing.collect::<String>());
    assert_eq!(editor.ask("definition", "main.tf", ": local.‸name]"), Json::Null);
}

#[test]
fn a_definition_follows_keys_into_an_object() {
    let mut editor = Editor::new(
        r#"
locals {
  key = "a"
  m   = { a = { "b.c" = 1 }, d = merge({ e = 2 }) }
  n   = [local.m.a["b.c"], local.m.d.e, local.m[local.key]]
}
resource "terraform_data" "x" {
  input = { first = 1, second = self.input.first }
}
"#,
    );
    for (around, found) in [
        ("[\"‸b.c", "«\"b.c\"» = 1"),
        ("d.‸e", "«d» = merge"),
        ("[local.‸key]", "«key» = "),
        ("input.‸first", "«first» = 1"),
    ] {
        let definition = editor.ask("definition", "main.tf", around);
        assert!(editor.quoted(&definition).contains(found), "{around}: {}", editor.quoted(&definition));
    }
}

#[test]
fn renaming_keeps_every_value() {
    let values = |editor: &mut Editor| -> Vec<String> {
        let hints = editor.hints("main.tf") + &editor.hints("net/main.tf") + &editor.hints("extra.tf.json");
        hints.split('«').skip(1).map(|hint| hint.split('»').next().unwrap().to_owned()).collect()
    };
    for around in NAMES {
        let mut editor = Editor::new(FIXTURE);
        let (before, text) = (values(&mut editor), editor.text("main.tf"));
        let name = editor.ask("prepareRename", "main.tf", around);
        let old = &text[editor.span(&text, &name)];
        assert!(around.contains(old), "{around}: {old}");

        rename(&mut editor, "main.tf", around, "fresh").unwrap();
        assert_ne!(editor.text("main.tf"), text);
        assert_eq!(values(&mut editor), before, "{around}");
        editor.diagnostics("main.tf", &["scoped-locals", "self-in-argument", "scoped-locals"]);
    }
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    let mut editor = Editor::new(FIXTURE);
    for (around, new_name, reason) in [
        ("${local.‸name}", "other", "the name `other` is already in use"),
        ("local.‸port", "name", "the name `name` is already in use"),
        ("self.‸title", "copy", "the name `copy` is already in use"),
        ("‸width", "count", "`count` is not a valid name here"),
        ("‸width", "a b", "`a b` is not a valid name here"),
        ("‸input", "other", "cannot rename `input`: its provider fixes the name"),
        ("‸Too small", "other", "there is nothing to rename here"),
    ] {
        assert_eq!(rename(&mut editor, "main.tf", around, new_name), Err(reason.to_owned()));
    }
    editor.replace("main.tf", "var.size > 0", "var.size >");
    assert!(rename(&mut editor, "main.tf", "n${var.‸size}", "fresh").unwrap_err().contains("syntax error"));
}

#[test]
fn a_downloaded_module_is_read_but_never_edited() {
    let mut editor = Editor::new(
        r#"
module "far" {
  source = "example/far/aws"
  size   = 7
}
# file: .terraform/modules/modules.json
{"Modules": [{"Key": "far", "Source": "registry.terraform.io/example/far/aws", "Version": "1.0.0", "Dir": ".terraform/modules/far"}]}
# file: .terraform/modules/far/main.tf
variable "size" {}
"#,
    );
    let definition = editor.ask("definition", "main.tf", "‸size");
    assert_eq!(editor.quoted(&definition), ".terraform/modules/far/main.tf: variable \"«size»\" {}");
    editor.open(".terraform/modules/far/main.tf");
    assert_eq!(editor.value(".terraform/modules/far/main.tf", "‸size"), "7");
    assert!(rename(&mut editor, "main.tf", "‸size", "fresh").unwrap_err().contains("downloaded"));
}

#[test]
fn symbols() {
    let mut editor = Editor::new(FIXTURE);
    let (text, symbols) = (
        editor.text("main.tf"),
        editor.request("textDocument/documentSymbol", editor.document("main.tf")).unwrap(),
    );
    let names: Vec<_> =
        symbols.as_array().unwrap().iter().map(|symbol| symbol["name"].as_str().unwrap()).collect();
    assert_eq!(
        names,
        ["var.size", "local.name", "local.other", "aws_vpc.main", "terraform_data.after", "module.net"]
    );
    assert_eq!(&text[editor.span(&text, &symbols[1]["range"])], "name  = \"n${var.size}\"");
    assert_eq!(&text[editor.span(&text, &symbols[5]["selectionRange"])], "module \"net\"");

    let found = editor.request("workspace/symbol", json!({ "query": "Wdth" })).unwrap();
    let found: Vec<_> =
        found.as_array().unwrap().iter().map(|symbol| editor.quoted(&symbol["location"])).collect();
    assert_eq!(found, ["net/main.tf: «variable \"width\"» {}"]);
}
