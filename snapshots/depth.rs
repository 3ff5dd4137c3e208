//! Long chains and long cycles, which are below every limit.

use tflive::{Edit, Options, Project};

use crate::support::{chain, listing, project};

fn follows_a_chain(length: usize, additions: usize) {
    let step = " + 1".repeat(additions);
    let mut project = project(&chain(length, &step, "0"), Options::new());
    let first = |project: &Project| project.snapshot().value_at("local.a0").unwrap().as_i64();
    assert_eq!(first(&project), Some((length * additions) as i64));
    project.apply(Edit::new().write("main.tf", chain(length, &step, "7"))).unwrap();
    assert_eq!(first(&project), Some((length * additions + 7) as i64));
}

#[test]
fn a_long_chain_needs_no_stack_of_the_caller() {
    follows_a_chain(3000, 1);
}

#[test]
#[ignore = "slow in a debug build"]
fn a_chain_of_a_hundred_thousand_locals_is_evaluated_and_edited() {
    follows_a_chain(100_000, 1);
}

#[test]
#[ignore = "slow in a debug build"]
fn a_chain_of_a_hundred_thousand_locals_is_lowered() {
    let locals = chain(100_000, " + 1", "0");
    let text =
        format!("{locals}# file: a.tf\nresource \"terraform_data\" \"a\" {{ input = nameof(self) }}\n");
    let lowered = project(&text, Options::new()).lower().unwrap();
    assert!(lowered.read("main.tf").unwrap() == locals.as_bytes());
    assert!(lowered.read("a.tf").unwrap().ends_with(b"{ input = \"a\" }\n"));
}

#[test]
fn the_longest_expressions_fit_inside_a_chain() {
    follows_a_chain(30, tflive_syntax::MAX_DEPTH - 2);
}

#[test]
fn a_cycle_of_ten_thousand_members_is_reported_once() {
    let snapshot = project(&chain(9_999, "", "local.a0"), Options::new()).snapshot();
    let [cycle] = &snapshot.diagnostics()[..] else { panic!("{:?}", snapshot.diagnostics().len()) };
    assert_eq!((cycle.summary(), cycle.related().len()), ("`local.a0` depends on itself", 10_000));
}

#[test]
fn a_long_cycle_may_run_through_instances() {
    let text = "resource \"terraform_data\" \"a\" {\n  count = 3000\n  input = terraform_data.a[(count.index + 1) % 3000].input\n}\n";
    let diagnostics = project(text, Options::new()).snapshot().diagnostics();
    let cycles = diagnostics.iter().filter(|diagnostic| diagnostic.code() == "cycle");
    assert_eq!(cycles.map(|cycle| cycle.related().len()).collect::<Vec<_>>(), [3000]);
}

/// Small cycles, real and false, which must come out the same however the long one is found.
const NEIGHBOURS: &str = r#"# file: neighbours.tf
locals {
  real  = { x = try(local.real.y, 0), y = local.real.x, z = 1 }
  false = { x = local.false.y, y = 2 }
  sound = local.real.z + local.false.x
}
resource "terraform_data" "first" { input = terraform_data.second.id }
resource "terraform_data" "second" { input = terraform_data.first.id }
"#;

#[test]
fn a_long_cycle_is_made_and_broken_by_edits() {
    let (open, closed) = (chain(2_500, "", "1"), chain(2_500, "", "local.a0"));
    let mut project = project(&format!("{open}{NEIGHBOURS}"), Options::new());
    let before = listing(&project.snapshot());

    project.apply(Edit::new().write("main.tf", &closed)).unwrap();
    let during = listing(&project.snapshot());
    let others = |text: &str| {
        let lines = text.lines().filter(|line| !line.contains("local.a"));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    assert!(during.contains("local.a2500 = (failed)") && during.contains("local.sound = 3"));
    assert_eq!(others(&during), others(&before));

    let comment = project.apply(Edit::new().write("main.tf", format!("{closed}# A comment.\n"))).unwrap();
    assert_eq!((comment.evaluated(), listing(&project.snapshot())), (0, during));

    project.apply(Edit::new().write("main.tf", &open)).unwrap();
    assert_eq!(listing(&project.snapshot()), before);
}
