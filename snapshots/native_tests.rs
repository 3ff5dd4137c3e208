//! `tflive test`: what it prints, what it runs again, and what it hides.

use insta::assert_snapshot;
use tflive::testing::{Status, Tests};
use tflive::{Edit, Options};

use crate::support::Folder;

const SUITE: &str = r#"
variable "size" {
  validation {
    condition     = var.size > 0
    error_message = "Too small."
  }
}
resource "terraform_data" "spare" { count = var.size > 9 ? 1 : 0 }
output "names" { value = [for n in range(var.size) : "node-${n}"] }
# file: tests/a.tftest.hcl
run "first" {
  command = plan
  variables { size = 1 }
}
run "apart" {
  command = plan
  variables { size = 3 }
}
run "reads_first" {
  command = plan
  variables { size = length(run.first.names) + 1 }
  assert {
    condition     = output.names == ["node-0", "node-2"]
    error_message = "The names differ."
  }
}
"#;

#[test]
fn a_failure_explains_itself_and_coverage_lists_the_rest() {
    assert_snapshot!(Folder::new(SUITE).run(&["test", "--coverage"]));
}

#[test]
fn an_edit_of_one_run_evaluates_it_and_its_readers_and_equals_a_fresh_run() {
    let folder = Folder::new(SUITE);
    let mut tests = Tests::open(folder.path(), Options::new()).unwrap();
    tests.run().unwrap();
    for (name, old, new, evaluated) in [
        ("tests/a.tftest.hcl", "size = 1", "size = 2", &["first", "reads_first"][..]),
        ("tests/a.tftest.hcl", "size = 3", "size = 4", &["apart"]),
        ("tests/a.tftest.hcl", "\"node-2\"", "\"node-1\", \"node-2\"", &["reads_first"]),
        ("main.tf", "> 0", "> 3", &["first"]),
    ] {
        folder.replace(name, old, new);
        tests.apply(Edit::new().refresh(name)).unwrap();
        let [edited, fresh] = [&mut tests, &mut Tests::open(folder.path(), Options::new()).unwrap()]
            .map(|it| it.run().unwrap());
        let runs = edited.files()[0].runs();
        assert_eq!(
            Vec::from_iter(runs.iter().filter(|run| run.elapsed().is_some()).map(|run| run.name())),
            evaluated
        );
        for (run, other) in runs.iter().zip(fresh.files()[0].runs()) {
            assert_eq!(
                (run.status(), run.diagnostics(), run.values()),
                (other.status(), other.diagnostics(), other.values())
            );
        }
    }
}

#[test]
fn a_real_provider_leaves_a_run_undecided_and_no_provisioner_runs() {
    let folder = Folder::new(
        "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"touch ran\" }\n}\n# file: a.tftest.hcl\nrun \"a\" {}\n",
    );
    let status = || Tests::open(folder.path(), Options::new()).unwrap().run().unwrap().status();
    assert_eq!(status(), Status::Undecided);
    assert!(!folder.path().join("ran").exists());
    folder.write("main.tf", "resource \"aws_sqs_queue\" \"a\" {}\n");
    assert_eq!(status(), Status::Undecided);
    assert!(folder.run(&["test"]).ends_with("status 1"));
}

#[test]
fn a_planted_secret_is_in_no_output_of_a_test() {
    let folder = Folder::new(
        r#"
variable "token" { sensitive = true }
variable "plain" {}
resource "acme_db" "a" { password = var.plain }
output "open" { value = "hunter${3}" }
output "token" {
  value     = { key = var.token }
  sensitive = true
}
# file: tests/a.tftest.hcl
mock_provider "acme" {}
variables {
  token = "hunter2"
  plain = "hunter2"
}
run "first" {
  command = plan
  assert {
    condition     = output.token == { key = "other" }
    error_message = "It is ${var.token}."
  }
  assert {
    condition     = var.plain == "other"
    error_message = "It is ${var.plain}."
  }
}
run "second" {
  command = plan
  variables { token = run.first.open }
  assert {
    condition     = tonumber(var.plain) > 0
    error_message = "No."
  }
  assert {
    condition     = run.first.token.key == run.first.open
    error_message = "No."
  }
}
"#,
    );
    for line in [
        "test --verbose --coverage --junit-xml junit.xml --lcov lcov.txt",
        "test --json --verbose",
        "test --all",
    ] {
        let printed = folder.run(&Vec::from_iter(line.split(' ')))
            + &folder.read("junit.xml")
            + &folder.read("lcov.txt");
        assert!(!printed.contains("hunter") && printed.contains("assertion fails"), "{line}:\n{printed}");
    }
}
