//! Completion and signature help, on half-typed lines.

use serde_json::{Value as Json, json};

use super::editor::Editor;

const FIXTURE: &str = r#"
variable "settings" {
  type = object({ size = number, zone = string })
}
locals {
  users = { ann = { team = "ops", uid = 1 }, "b.c" = { team = "dev", shell = "sh" } }
  #local
}
data "aws_region" "here" {}
resource "aws_user" "all" {
  for_each = local.users
  locals {
    upper = upper(each.key)
  }
  name = local.upper
  #resource
  dynamic "key" {
    for_each = [{ bits = 256 }]
    content {
      #content
    }
  }
}
resource "terraform_data" "one" {
  input = 1
  #schema
}
module "net" {
  source = "./net"
  cidr   = "10.0.0.0/8"
  #module
}
#top
# file: net/main.tf
variable "cidr" {}
variable "zones" {
  type        = number
  default     = 2
  description = "How many."
}
output "subnet" {
  value = { cidr = var.cidr }
}
"#;

/// Types a line in place of a marker, asks at its `‸`, and takes it out again.
fn ask(editor: &mut Editor, method: &str, marker: &str, line: &str) -> (Json, String) {
    let (marker, typed) = (format!("#{marker}\n"), format!("{}\n#typed\n", line.replace('‸', "")));
    editor.replace("main.tf", &marker, &typed);
    let answer = (editor.ask(method, "main.tf", &format!("{line}\n#typed")), editor.text("main.tf"));
    editor.replace("main.tf", &typed, &marker);
    answer
}

fn labels(editor: &mut Editor, marker: &str, line: &str) -> String {
    let (list, _) = ask(editor, "completion", marker, line);
    let labels = list["items"].as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap());
    labels.collect::<Vec<_>>().join(" ")
}

#[test]
fn members_come_from_values() {
    let mut editor = Editor::new(FIXTURE);
    for (marker, line, expected) in [
        ("local", "x = local.users.‸", "ann b.c"),
        ("local", "x = local.users.ann.te‸", "team"),
        ("local", "x = local.users[\"b.c\"].‸", "shell team"),
        ("local", "x = local.users[\"‸\"]", "ann b.c"),
        ("local", "x = \"a ${upper(local.users.ann.‸", "team uid"),
        ("local", "x = 1 > 2 ? -local.users.ann.‸", "team uid"),
        ("local", "x = {\n    # it's \"\n    y = [local.users.ann.‸", "team uid"),
        ("local", "x = var.settings.‸", "size zone"),
        ("local", "x = module.net.‸", "subnet"),
        ("local", "x = module.net.subnet.‸", "cidr"),
        ("local", "x = aws_user.all[\"ann\"].‸", "key name"),
        ("local", "x = terraform_data.one.‸", "id input output triggers_replace"),
        ("local", "x = values(local.users)[*].‸", "team uid"),
        ("local", "x = { for name, user in local.users : user.‸", "shell team uid"),
        ("local", "x = <<-E\n%{ for user in local.users }${user.‸}%{ endfor }\nE", "shell team uid"),
        ("resource", "x = each.‸", "key value"),
        ("resource", "x = each.value.‸", "team uid"),
        ("resource", "x = self.‸", "key name"),
        ("content", "x = key.value.‸", "bits"),
        ("local", "x = 1.‸", ""),
        ("local", "x = \"local.‸\"", ""),
        ("local", "x = 1 # local.‸", ""),
    ] {
        assert_eq!(labels(&mut editor, marker, line), expected, "{line}");
    }
}

#[test]
fn names_in_scope_and_functions() {
    let mut editor = Editor::new(FIXTURE);
    for (marker, line, expected) in [
        ("local", "x = var.‸", "settings"),
        ("local", "x = data.‸", "aws_region"),
        ("local", "x = data.aws_region.‸", "here"),
        ("local", "x = aws_‸", "aws_user"),
        ("local", "x = each‸", ""),
        ("local", "x = count.‸", ""),
        ("local", "x = cidrsub‸", "cidrsubnet cidrsubnets"),
        ("local", "x = [for zq1, zq2 in [] : zq‸", "zq1 zq2"),
        ("resource", "x = each‸", "each"),
        ("resource", "x = local.‸", "upper users"),
    ] {
        assert_eq!(labels(&mut editor, marker, line), expected, "{line}");
    }
}

#[test]
fn arguments_come_from_schemas_and_variables() {
    let mut editor = Editor::new(FIXTURE);
    for (marker, line, expected) in [
        (
            "schema",
            "‸",
            "triggers_replace count for_each provider depends_on lifecycle locals connection provisioner dynamic",
        ),
        ("schema", "trig‸", "triggers_replace"),
        ("schema", "lifecycle {\n    prev‸\n  }", "prevent_destroy"),
        ("schema", "provisioner \"local-exec\" {\n    comm‸\n  }", "command"),
        ("module", "z‸", "zones"),
        ("top", "variable \"v\" {\n  const‸\n}", "const"),
        ("top", "varia‸", "variable"),
        ("top", "resource \"terraform_da‸", "terraform_data"),
        (
            "top",
            "resource \"aws_sqs_queue_pol‸",
            "aws_sqs_queue_policy aws_sqs_queue_redrive_allow_policy aws_sqs_queue_redrive_policy",
        ),
    ] {
        assert_eq!(labels(&mut editor, marker, line), expected, "{line}");
    }
    let zones = ask(&mut editor, "completion", "module", "z‸").0["items"][0].take();
    assert_eq!(
        (&zones["detail"], &zones["documentation"]),
        (&json!("number, optional"), &json!("How many."))
    );
}

#[test]
fn accepting_a_key_gives_valid_text() {
    let mut editor = Editor::new(FIXTURE);
    for line in ["x = local.users.b‸", "x = local.users[b‸]", "x = local.users[\"b‸\"]"] {
        let (list, mut text) = ask(&mut editor, "completion", "local", line);
        let (item, edit) = (&list["items"][0], &list["items"][0]["textEdit"]);
        text.replace_range(editor.span(&text, &edit["range"]), edit["newText"].as_str().unwrap());
        assert!(text.contains("x = local.users[\"b.c\"]\n"), "{line}: {item}");
        assert_eq!(item["detail"], "{ shell = \"sh\", team = \"dev\" }");
    }
}

#[test]
fn signature_help_follows_the_arguments() {
    let mut editor = Editor::new(FIXTURE);
    for (line, expected) in [
        ("x = join(‸", Some(("join(", "separator string"))),
        ("x = join(\",)\", [\"a\", ‸", Some(("join(", "lists ...list(string)"))),
        ("x = join(\"\", [], [], ‸)", Some(("join(", "lists ...list(string)"))),
        ("x = join(\"${core::upper(‸", Some(("upper(", "string"))),
        ("x = join(upper(\"a\")‸", Some(("join(", "separator string"))),
        ("x = upper(\"a\")‸", None),
    ] {
        let (help, _) = ask(&mut editor, "signatureHelp", "local", line);
        let Some((start, parameter)) = expected else {
            assert_eq!(help, Json::Null);
            continue;
        };
        let signature = &help["signatures"][0];
        let label = signature["label"].as_str().unwrap();
        let active = signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"]
            .as_str()
            .unwrap();
        assert!(
            label.starts_with(start) && label.contains(active) && active.ends_with(parameter),
            "{line}: {help}"
        );
    }
}

#[test]
fn every_prefix_of_a_file_gets_answers() {
    let text = "locals {\n  é = { for k, v in { a = [1] } : \"${k}😀\" => v[*] } /* ) */\n  h = <<-E\n  %{ for x in local.é.a }\\${f(x, -1)}%{ endfor }\n  E\n}\n}] = (\n";
    let mut editor = Editor::new("");
    for (at, letter) in text.char_indices() {
        editor.open_with("main.tf", &text[..at + letter.len_utf8()]);
        let mut params = editor.document("main.tf");
        params["position"] = json!({ "line": 99, "character": 0 });
        for method in ["completion", "signatureHelp", "hover", "definition", "documentSymbol", "codeLens"] {
            let answer = editor.request(&format!("textDocument/{method}"), params.clone());
            assert!(answer.is_ok(), "{method} after {:?}", &text[..at]);
        }
    }
}
