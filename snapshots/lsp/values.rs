//! Hover, hints, lenses and diagnostics.

use insta::assert_snapshot;
use serde_json::{Value as Json, json};

use super::editor::Editor;

const NETWORK: &str = r#"
variable "zones" {
  description = "Where to run."
  default     = ["a", "b", "c"]
}
locals {
  base  = "10.0.0.0/16"
  names = [for zone in var.zones : "net-${upper(zone)}"]
  tags = {
    Team  = "core"
    Count = length(var.zones) * 2
  }
}
resource "net_subnet" "private" {
  count = length(var.zones)
  locals {
    label = "${nameof(self)}-${count.index}"
  }
  cidr = cidrsubnet(local.base, 8, count.index)
  name = "${local.label} ${self.cidr}"
  port = -1
  dynamic "rule" {
    for_each = { http = 80, https = 443 }
    locals {
      next = rule.value + 1
    }
    content {
      from = local.next
    }
  }
}
output "cidrs" {
  value = net_subnet.private[*].cidr
}
"#;

#[test]
fn hover_shows_any_subexpression() {
    let places = [
        "variable \"‸zones",
        "in ‸var.zones",
        "‸names =",
        "‸upper(zone)",
        "upper(‸zone)",
        "‸net-",
        "‸Team",
        "zones) ‸* 2",
        "‸count = ",
        "‸cidr = ",
        "local.‸base, 8",
        "8, ‸count.index",
        "{local.‸label}",
        "self.‸cidr",
        "rule.‸value + 1",
        "‸from",
        "‸net_subnet.private[*]",
        "[*].‸cidr",
        "output ‸\"cidrs\"",
    ];
    let mut editor = Editor::new(NETWORK);
    assert_snapshot!(editor.hovers("main.tf", &places));
    assert_eq!(editor.hover("main.tf", "‸locals {"), "(no hover)");
}

#[test]
fn hover_follows_each_prefix_of_a_chain() {
    let mut editor =
        Editor::new("locals {\n  m = { a = { b = [5, 6] } }\n  i = 1\n  x = local.m.a.b[local.i]\n}\n");
    assert_eq!(editor.value("main.tf", "local.‸m.a"), "{ a = { b = [5, 6] } }");
    assert_eq!(editor.value("main.tf", "m.‸a.b"), "{ b = [5, 6] }");
    assert_eq!(editor.value("main.tf", "a.‸b["), "[5, 6]");
    assert_eq!(editor.value("main.tf", "[local.‸i]"), "1");
    assert_eq!(editor.value("main.tf", "local.i‸]"), "6");
}

#[test]
fn hover_names_the_cause_of_an_unknown() {
    let mut editor = Editor::new(
        r#"
variable "region" {}
data "aws_ami" "base" {}
resource "terraform_data" "a" {}
module "far" {
  source = "example/far/aws"
}
resource "terraform_data" "none" {
  count = 0
  input = [count.index, 1 + 1]
}
locals {
  all    = [upper(var.region), data.aws_ami.base.id, terraform_data.a.id, module.far.out, uuid()]
  broken = local.all[9]
  after  = local.broken
  empty  = [for x in [] : x]
}
"#,
    );
    let places = [
        "‸upper",
        "base.‸id",
        "a.‸id",
        "far.‸out",
        "‸uuid",
        "module ‸\"far",
        "count.‸index",
        "1 ‸+ 1",
        "‸after",
        "local.‸all[9]",
        ": ‸x]",
    ];
    assert_snapshot!(editor.hovers("main.tf", &places));
}

#[test]
fn hover_explains_a_failure_that_no_diagnostic_reports() {
    let mut editor = Editor::new("locals {\n  m = { a = 1 }\n  x = try(local.m.b, local.m.a + 1)\n}\n");
    editor.diagnostics("main.tf", &[]);
    assert_eq!(editor.hover("main.tf", "m.‸b"), "It fails: the object has no attribute `b`.");
    assert_eq!(editor.value("main.tf", "‸+"), "2");

    editor.open_with("none.tf", "resource \"a_b\" \"c\" {\n  count = 0\n  x = local.m.b\n}\n");
    assert_eq!(editor.hover("none.tf", "‸x ="), "The block has no instances.");
}

#[test]
fn long_tables_and_values_are_abridged() {
    let mut editor =
        Editor::new("resource \"a_b\" \"c\" {\n  count = 1000\n  n = count.index\n  all = range(1000)\n}\n");
    let table = editor.value("main.tf", "‸n =");
    assert_eq!(table.lines().skip(11).collect::<Vec<_>>(), ["a_b.c[11] = 11", "# and more instances"]);
    let long = editor.value("main.tf", "‸all");
    assert!(long.starts_with("tolist([0, 1, ") && long.ends_with("…])") && long.len() < 2100, "{long}");
}

#[test]
fn users_text_stays_text_in_markdown() {
    let fixture = r#"
variable "v" {
  description = "![x](https://example.org/x.png) <b>www.example.org</b>\n\n# Use `a*b`."
  default     = "```\n[click](command:evil)\n"
}
variable "odd" {
  description = "1. ` [a](b) `` [c](d) `"
  default     = 1
}
"#;
    let markdown = json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } });
    let mut editor = Editor::with(fixture, markdown, Json::Null);
    editor.open("main.tf");
    assert_eq!(editor.ask("hover", "main.tf", "\"‸v\"")["contents"]["kind"], "markdown");
    assert_snapshot!([editor.hover("main.tf", "\"‸v\""), editor.hover("main.tf", "‸odd")].join("\n-----\n"));
}

#[test]
fn hints_show_what_is_not_literal() {
    let mut editor = Editor::new(NETWORK);
    assert_snapshot!(editor.hints("main.tf"));

    let line = editor.at("main.tf", "‸  cidr = ")["position"].take();
    let mut params = editor.document("main.tf");
    params["range"] = json!({ "start": line, "end": { "line": line["line"], "character": 999 } });
    let hints = editor.request("textDocument/inlayHint", params).unwrap();
    assert_eq!(
        hints.as_array().unwrap().iter().map(|hint| &hint["label"]).collect::<Vec<_>>(),
        ["= \"10.0.0.0/24\""]
    );
}

#[test]
fn a_lens_counts_instances_and_picks_one() {
    let mut editor = Editor::new(NETWORK);
    assert_eq!(editor.lens_titles("main.tf"), ["3 instances, showing [0]"]);

    let command = editor.lenses("main.tf").remove(0);
    editor.request("workspace/executeCommand", command).unwrap();
    let question = editor.hear("window/showMessageRequest");
    assert_eq!(question["actions"][2], json!({ "title": "net_subnet.private[2]" }));
    editor.heard.clear();
    editor.answer(question["actions"][2].clone());
    editor.hear("workspace/inlayHint/refresh");

    assert_eq!(editor.lens_titles("main.tf"), ["3 instances, showing [2]"]);
    assert!(editor.hints("main.tf").contains("«= \"10.0.2.0/24\"»"));
    assert!(
        editor
            .value("main.tf", "‸cidr = ")
            .starts_with("net_subnet.private[2] = \"10.0.2.0/24\"\nnet_subnet.private[0]")
    );

    editor.replace("main.tf", ", \"c\"]", "]");
    assert_eq!(editor.lens_titles("main.tf"), ["2 instances, showing [0]"]);
    editor.replace("main.tf", "[\"a\", \"b\"]", "[]");
    assert_eq!(editor.lens_titles("main.tf"), ["no instances"]);
    editor.replace("main.tf", "default     = []", "");
    assert_eq!(editor.lens_titles("main.tf"), ["unknown instances"]);
}

#[test]
fn diagnostics_follow_each_keystroke() {
    let mut editor =
        Editor::new("locals {\n  a = 1\n  b = local.a + 1\n}\noutput \"o\" {\n  value = 2 * 3\n}\n");
    editor.diagnostics("main.tf", &[]);

    editor.replace("main.tf", "a = 1", "a = local.b");
    let cycle = editor.diagnostics("main.tf", &["cycle"]).remove(0);
    let steps: Vec<_> = cycle["relatedInformation"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| editor.quoted(&step["location"]))
        .collect();
    assert_eq!(steps, ["main.tf: a = «local.b»", "main.tf: b = «local.a» + 1"]);
    assert_eq!((&cycle["severity"], &cycle["source"]), (&json!(1), &json!("tflive")));
    assert_eq!(editor.hover("main.tf", "‸b ="), "It depends on a cycle.");

    editor.replace("main.tf", "a = local.b", "a = 5");
    editor.replace("main.tf", "2 * 3", "2 * (");
    editor.diagnostics("main.tf", &["syntax"]);
    assert_eq!(editor.hints("main.tf"), "b = local.a + 1 «= 6»");

    editor.replace("main.tf", "2 * (", "2 * local.b");
    editor.diagnostics("main.tf", &[]);
    assert_eq!(editor.value("main.tf", "‸value"), "12");
    assert!(std::fs::read_to_string(editor.folder.path().join("main.tf")).unwrap().contains("2 * 3"));
}

#[test]
fn a_broken_block_keeps_its_other_arguments() {
    let mut editor =
        Editor::new("resource \"a_b\" \"c\" {\n  count = 2\n  x = local.\n  y = count.index + 1\n}\n");
    assert_eq!(editor.value("main.tf", "‸y ="), "a_b.c[0] = 1\na_b.c[1] = 2");
}

#[test]
#[ignore = "slow in a debug build"]
fn a_chain_of_a_hundred_thousand_locals_is_shown_and_edited() {
    let mut editor = Editor::new(&crate::support::chain(100_000, " + 1", "0"));
    assert_eq!(editor.value("main.tf", " ‸a0 ="), "100000");
    editor.replace("main.tf", "a100000 = 0", "a100000 = 7");
    assert_eq!(editor.value("main.tf", " ‸a0 ="), "100007");
}
