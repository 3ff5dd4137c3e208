//! `tflive eval` and `tflive check`, through the real binary.

use insta::assert_snapshot;

use crate::support::{Folder, in_repository, listing, project, tflive_in, transcript};

#[test]
fn eval_shows_the_example() {
    assert_snapshot!(transcript(&mut tflive_in(&in_repository("examples/network"), &["eval"])));
}

#[test]
fn an_error_shows_its_line_and_leaves_the_rest() {
    let fixture = "locals {\n  zone = \"a\"\n  id   = local.zome\n  tag  = upper(local.id)\n}\n";
    assert_snapshot!(Folder::new(fixture).run(&["eval"]));
    assert!(listing(&project(fixture, <_>::default()).snapshot()).contains("local.tag = (failed)"));
}

const SERVICE: &str = r#"
variable "size" {
  type    = number
  default = 1
}
variable "token" {
  default   = "hush"
  sensitive = true
}
resource "terraform_data" "app" {
  count = var.size
  locals {
    name = "app-${count.index}"
  }
  input = { "a.b" = local.name, token = var.token }
}
module "child" {
  source = "./child"
  count  = length(terraform_data.app[0].id) > 0 ? 1 : 2
}
output "size" {
  value = var.size
}
# file: child/main.tf
resource "terraform_data" "inner" {}
# file: three.tfvars
size = 3
"#;

#[test]
fn eval_json_is_a_plan_with_additions() {
    let output = Folder::new(SERVICE).command(&["eval", "--json"]).output().unwrap();
    let plan: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_snapshot!(format!("{plan:#}"));
}

#[test]
fn planned_values_nest_by_module() {
    let call = |name, folder| format!("module \"{name}\" {{\n  source = \"./{folder}\"\n}}\n");
    let (a, b, c) = (call("a", "middle"), call("b", "middle/leaf"), call("c", "leaf"));
    let fixture = format!(
        "{a}{b}# file: middle/main.tf\n{c}# file: middle/leaf/main.tf\nresource \"terraform_data\" \"x\" {{}}\n"
    );
    let output = Folder::new(&fixture).command(&["eval", "--json"]).output().unwrap();
    let plan: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let children = &plan["planned_values"]["root_module"]["child_modules"];
    assert_eq!(
        children[0]["child_modules"][0]["resources"][0]["address"],
        "module.a.module.c.terraform_data.x"
    );
    assert_eq!(children[1]["resources"][0]["address"], "module.b.terraform_data.x");
}

/// Standard output and the exit status.
fn shown(folder: &Folder, arguments: &[&str]) -> (String, i32) {
    let output = folder.command(arguments).output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), output.status.code().unwrap())
}

#[test]
fn only_takes_a_member_and_hides_secrets_unless_asked() {
    let folder = Folder::new(SERVICE);
    let only = |address, flag| shown(&folder, &["eval", "--only", address, flag]).0;
    assert_eq!(
        only(r#"terraform_data.app[0].input["a.b"]"#, "--threads=1"),
        "terraform_data.app[0].input[\"a.b\"] = \"app-0\"\n"
    );
    assert_eq!(
        only("terraform_data.app[0].local.name", "--threads=1"),
        "terraform_data.app[0].local.name = \"app-0\"\n"
    );
    assert_eq!(only("var.token", "--threads=1"), "var.token = (sensitive value)\n");
    assert_eq!(only("var.token", "--show-sensitive"), "var.token = \"hush\"\n");
    assert!(only("var.size", "--color=always").contains('\u{1b}'));
}

#[test]
fn the_last_assignment_wins_in_either_spelling() {
    let folder = Folder::new(SERVICE);
    let size = |flags: &[&str]| shown(&folder, &[&["eval", "--only", "output.size"], flags].concat()).0;
    assert_eq!(size(&["--var", "size=2", "-var-file=three.tfvars"]), "output.size = 3\n");
    assert_eq!(size(&["--var-file", "three.tfvars", "-var", "size=2"]), "output.size = 2\n");
    let from_environment =
        transcript(folder.command(&["eval", "--only", "output.size"]).env("TF_VAR_size", "4"));
    assert!(from_environment.starts_with("output.size = 4\n"), "{from_environment}");
}

#[test]
fn the_exit_status_tells_errors_from_wrong_usage() {
    let folder = Folder::new(SERVICE);
    assert_eq!(shown(&folder, &["check"]), ("1 instance, 0 errors, 0 warnings, 2 notices\n".to_owned(), 0));
    assert_eq!(shown(&folder, &["check", "--strict"]).1, 1);
    let wrong: [&[&str]; 4] = [
        &["check", "absent"],
        &["check", "--state", "absent"],
        &["check", "--var", "size"],
        &["eval", "--only", "var.sise"],
    ];
    assert_eq!(wrong.map(|arguments| shown(&folder, arguments).1), [2; 4]);
}

#[test]
fn the_output_is_the_same_for_any_number_of_threads() {
    let folder = Folder::new(SERVICE);
    let with = |threads| shown(&folder, &["eval", "--json", "--var", "size=600", "--threads", threads]);
    assert!(with("1") == with("4") && with("1").0.contains("app-599"));
}

#[test]
fn stored_preferences_colour_a_pipe_but_never_put_secrets_in_one() {
    let folder = Folder::new(&format!(
        "{SERVICE}# file: .tflive.hcl\ncolor = \"always\"\nshow_sensitive = true\nthreads = 1\n"
    ));
    let (stored, _) = shown(&folder, &["eval", "--only", "var.token"]);
    assert!(stored.contains('\u{1b}') && !stored.contains("hush"), "{stored}");
    assert_eq!(shown(&folder, &["eval", "--only", "var.size", "--color", "never"]).0, "var.size = 1\n");
}
