//! `tflive diff`, on real repositories.

use insta::assert_snapshot;

use crate::support::Folder;

/// Runs commands whose arguments hold no spaces, free of the user's own settings.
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
    2 values changed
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
        "~ local.a = 1 -> 2\n1 value changed\n--- exit status 0"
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
