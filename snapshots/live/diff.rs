//! `tflive diff`, on real repositories.

use insta::assert_snapshot;

use crate::support::Folder;

fn committed(fixture: &str) -> Folder {
    let folder = Folder::new(fixture);
    folder.commit();
    folder
}

const BASE: &str = r#"
locals {
  key    = sensitive("hunter2")
  script = "a\nb\nc\nd\ne\nf\ng\n"
}
resource "terraform_data" "web" {
  for_each = toset(["a", "b"])
  input    = { size = "small", cwd = path.cwd }
}
"#;

fn edited() -> Folder {
    let folder = committed(BASE);
    let text = BASE.replace("small", "```large").replace(", \"b\"", "").replace("hunter2", "hunter3");
    folder.write("main.tf", text.replace("\\nd", "\\nD"));
    folder.write("new.tf", "variable \"unset\" {}\nresource \"a_b\" \"c\" { tags = { a = 1 } }");
    folder
}

#[test]
fn each_format_shows_the_changes_and_leaves_the_checkout_alone() {
    let folder = edited();
    let index = || std::fs::read(folder.path().join(".git/index")).unwrap();
    let before = index();
    assert_snapshot!("text", folder.run(&["diff", "--base", "HEAD"]));
    assert_snapshot!("json", folder.run(&["diff", "--base", "HEAD", "--json", "--exit-code"]));
    assert_snapshot!("markdown", folder.run(&["diff", "--base", "HEAD", "--markdown"]));
    assert!(
        folder.run(&["diff", "--base", "HEAD", "--show-sensitive"]).contains(r#""hunter2" -> "hunter3""#)
    );
    assert_eq!(index(), before);
}

#[test]
fn inputs_that_are_in_no_commit_count_on_both_sides() {
    let folder = committed(
        r#"
variable "size" {}
data "a_b" "c" {}
module "m" { source = "acme/m/aws" }
output "all" { value = [var.size, data.a_b.c.id, module.m.value] }
# file: .gitignore
*.tfvars
"#,
    );
    folder.write("terraform.tfvars", "size = 1");
    folder.write("a.tfmock.hcl", "mock_data \"a_b\" {\n  defaults = { id = \"i\" }\n}");
    let record =
        r#"{"Modules":[{"Key":"m","Source":"acme/m/aws","Version":"1.0.0","Dir":".terraform/modules/m"}]}"#;
    folder.write(".terraform/modules/modules.json", record);
    folder.write(".terraform/modules/m/main.tf", "output \"value\" { value = 3 }");
    assert!(!folder.run(&["eval", "--mocks", "a.tfmock.hcl"]).contains("unknown"));
    let diff = folder.run(&["diff", "--base", "HEAD", "--mocks", "a.tfmock.hcl", "--exit-code"]);
    assert_eq!(diff, "no values changed\n--- exit status 0");
}

#[cfg(unix)]
#[test]
fn links_and_deleted_folders_are_as_the_commit_has_them() {
    let folder = Folder::new(
        r#"
# file: root/main.tf
module "m" { source = "../m" }
# file: root/linked.tf
module "linked" { source = "./link" }
# file: target/main.tf
locals { folder = path.module }
# file: m/main.tf
locals { gone = 1 }
# file: common.tf
locals { shared = 1 }
"#,
    );
    std::os::unix::fs::symlink("../common.tf", folder.path().join("root/common.tf")).unwrap();
    std::os::unix::fs::symlink("../target", folder.path().join("root/link")).unwrap();
    folder.commit();
    folder.git(&["rm -r m"]);
    folder.write("root/main.tf", "");
    folder.write("common.tf", "locals { shared = 2 }");
    assert_snapshot!(folder.run(&["diff", "root", "--base", "HEAD"]), @r"
    ~ local.shared = 1 -> 2
    - module.m.local.gone = 1
    2 values changed, no instance affected
    --- exit status 0
    ");
}

#[test]
fn line_endings_of_the_checkout_are_no_change() {
    let text = "locals {\r\n  a = 1\r\n  text = <<E\r\nline\r\nE\r\n}\r\n";
    let folder = committed(&format!("{text}# file: .gitattributes\n*.tf text eol=crlf\n"));
    folder.write("main.tf", text.replace('1', "2"));
    assert_eq!(
        folder.run(&["diff", "--base", "HEAD"]),
        "~ local.a = 1 -> 2\n1 value changed, no instance affected\n--- exit status 0"
    );
}

#[test]
fn a_base_that_is_no_commit_is_wrong_usage() {
    let folder = committed(BASE);
    for base in ["nowhere", "--output=written", "--all", "HEAD:main.tf", "^HEAD", ""] {
        let expected = format!(
            "--- standard error\nerror: `{base}` is not a commit of this repository\n--- exit status 2"
        );
        assert_eq!(folder.run(&["diff", &format!("--base={base}")]), expected);
    }
    assert!(!folder.path().join("written").exists());
}

const NETWORK: &str = r#"
provider "aws" { region = "eu-west-1" }
resource "aws_subnet" "private" { cidr_block = "10.0.1.0/24" }
resource "aws_subnet" "public" { cidr_block = "10.0.2.0/24" }
resource "aws_instance" "db" {
  subnet_id = aws_subnet.private.id
  lifecycle { prevent_destroy = true }
}
resource "aws_eip" "db" { instance = aws_instance.db.id }
resource "aws_sqs_queue" "jobs" { name = "jobs" }
resource "aws_iam_policy" "read" {
  policy = jsonencode({ Statement = [{ Action = "sqs:ReceiveMessage", Effect = "Allow", Resource = aws_sqs_queue.jobs.arn }] })
}
resource "terraform_data" "hosts" { input = [for n in range(1, 50) : "host-${n}"] }
module "remote" {
  source  = "acme/remote/aws"
  version = "1.0.0"
}
"#;

#[test]
fn a_reviewer_sees_destruction_first_and_changes_among_unknowns() {
    let folder = committed(NETWORK);
    for (old, new) in [
        ("aws_subnet.private.id", "aws_subnet.public.id"),
        ("prevent_destroy = true", ""),
        ("sqs:ReceiveMessage", "*"),
        ("range(1,", "range(0,"),
        ("1.0.0", "2.0.0"),
    ] {
        folder.replace("main.tf", old, new);
    }
    assert_snapshot!(folder.run(&["diff", "--base", "HEAD", "--fail-on", "destroy"]));
}

#[test]
fn written_moves_keep_what_the_file_had_and_pass_the_gate() {
    let folder = committed(&format!("{NETWORK}# file: moved.tf\n# Mine, with no line break at the end"));
    folder.replace("main.tf", "\"aws_sqs_queue\" \"jobs\"", "\"aws_sqs_queue\" \"work\"");
    folder.replace("main.tf", "aws_sqs_queue.jobs", "aws_sqs_queue.work");
    let gate =
        |more: &[&str]| folder.run(&[&["diff", "--base", "HEAD", "--fail-on", "destroy"], more].concat());
    assert_snapshot!([gate(&[]), gate(&["--write-moves"]), folder.read("moved.tf")].join("\n\n"));
    assert!(gate(&[]).ends_with("status 0"));
}
