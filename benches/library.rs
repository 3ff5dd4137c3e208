//! Loads and edits through the library, with files in memory. Answers are checked outside the timed part.

use std::cell::RefCell;
use std::sync::Arc;

use divan::Bencher;
use divan::counter::BytesCount;
use tflive::{Edit, Options, Project, Snapshot};
use tflive_syntax::parse_native;

use crate::workload::Workload;

pub fn open(workload: Workload) -> Project {
    Project::in_memory(workload.files().map(|file| (file.name, file.text)), Options::new()).unwrap()
}

/// One file after another.
#[divan::bench(args = Workload::all(), sample_count = 5, sample_size = 1)]
fn parse(bencher: Bencher, workload: Workload) {
    let native = workload.files().filter(|file| file.name.ends_with(".tf"));
    let texts: Vec<Arc<str>> = native.map(|file| file.text.into()).collect();
    let parse_all = || texts.iter().map(|text| parse_native(text.clone(), None)).collect::<Vec<_>>();
    assert!(parse_all().iter().all(|file| file.errors().next().is_none() && file.items().next().is_some()));
    bencher
        .counter(BytesCount::new(texts.iter().map(|text| text.len()).sum::<usize>()))
        .bench_local(parse_all);
}

#[divan::bench(args = Workload::all(), sample_count = 7, sample_size = 1)]
fn cold(bencher: Bencher, workload: Workload) {
    struct Checked(Workload, Project);

    impl Drop for Checked {
        fn drop(&mut self) {
            self.0.check_leaf(&self.1.snapshot(), 0);
            self.0.check_global(&self.1.snapshot(), 0);
        }
    }

    let files: Vec<_> = workload.files().collect();
    bencher.bench_local(|| {
        let files = files.iter().map(|file| (&file.name, &file.text));
        Checked(workload, Project::in_memory(files, Options::new()).unwrap())
    });
}

/// Times `edit(1)`, `edit(2)` and so on, and checks the project after each.
fn edits(
    bencher: Bencher,
    workload: Workload,
    edit: impl Fn(usize) -> Edit,
    check: impl Fn(&Snapshot, usize),
) {
    let project = RefCell::new(open(workload));
    let check_latest = || {
        let project = project.borrow();
        let number = project.revision().number() as usize;
        check(&project.snapshot(), number);
        number
    };
    // The first value that is shown has all secrets judged, which would use up the time for samples.
    check_latest();
    bencher
        .with_inputs(|| edit(check_latest() + 1))
        .bench_local_values(|edit| project.borrow_mut().apply(edit).unwrap());
    check_latest();
}

/// A comment at the top of a file, which moves all that follows.
#[divan::bench(args = Workload::all(), sample_count = 201, sample_size = 1, max_time = 2)]
fn comment_edit(bencher: Bencher, workload: Workload) {
    let file = workload.leaf_file();
    let edit = |number| Edit::new().write(&file.name, format!("# {}\n{}", "x".repeat(number), file.text));
    edits(bencher, workload, edit, |snapshot, _| workload.check_leaf(snapshot, 0));
}

#[divan::bench(args = Workload::all(), sample_count = 201, sample_size = 1, max_time = 2)]
fn leaf_edit(bencher: Bencher, workload: Workload) {
    let file = workload.leaf_file();
    let edit = |number| Edit::new().write(&file.name, file.edition("leaf", number));
    edits(bencher, workload, edit, |snapshot, number| workload.check_leaf(snapshot, number));
}

#[divan::bench(args = Workload::all(), sample_count = 7, sample_size = 1)]
fn global_edit(bencher: Bencher, workload: Workload) {
    let file = workload.global_file();
    let edit = |number| Edit::new().write(&file.name, file.edition("global", number));
    edits(bencher, workload, edit, |snapshot, number| workload.check_global(snapshot, number));
}

/// Each edit makes a local refer to another declaration, which moves an edge of Terraform's graph.
#[divan::bench(args = Workload::all(), sample_count = 201, sample_size = 1, max_time = 2)]
fn reference_edit(bencher: Bencher, workload: Workload) {
    let edit = |number| {
        let text =
            format!("locals {{\n  side_0 = 0\n  side_1 = 1\n  chosen = local.side_{}\n}}\n", number % 2);
        Edit::new().write("sides.tf", text)
    };
    edits(bencher, workload, edit, |snapshot, number| {
        let chosen = snapshot.value_at("local.chosen").ok().and_then(|value| value.as_i64());
        assert_eq!(chosen, (number > 0).then_some(number as i64 % 2));
    });
}

/// Odd edits make a cycle of two locals, and even ones break it.
#[divan::bench(args = Workload::all(), sample_count = 40, sample_size = 1, max_time = 2)]
fn cycle_edit(bencher: Bencher, workload: Workload) {
    let edit = |number| {
        let pong = if number % 2 == 1 { "local.ping" } else { "var.environment" };
        Edit::new().write("cycle.tf", format!("locals {{\n  ping = local.pong\n  pong = {pong}\n}}\n"))
    };
    edits(bencher, workload, edit, |snapshot, number| {
        let has_cycle = snapshot.diagnostics().iter().any(|diagnostic| diagnostic.code() == "cycle");
        assert_eq!(has_cycle, number % 2 == 1);
        if number > 0 && !has_cycle {
            assert_eq!(snapshot.value_at("local.ping").unwrap().as_str(), Some("prod"));
        }
    });
}

/// The line that nearly everything reads is left half typed, outside the timed part, and then finished as it was.
#[divan::bench(args = Workload::all(), sample_count = 5, sample_size = 1)]
fn mended_line(bencher: Bencher, workload: Workload) {
    let (project, file) = (RefCell::new(open(workload)), workload.global_file());
    let break_line = || {
        let mut project = project.borrow_mut();
        workload.check_global(&project.snapshot(), 0);
        project.apply(Edit::new().write(&file.name, file.text.replace("\"global-0\"", "upper("))).unwrap();
        assert!(project.snapshot().has_errors());
        Edit::new().write(&file.name, &file.text)
    };
    bencher.with_inputs(break_line).bench_local_values(|edit| project.borrow_mut().apply(edit).unwrap());
    workload.check_global(&project.borrow().snapshot(), 0);
}
