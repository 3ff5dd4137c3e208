//! Whether memory stays bounded while edits keep leaving old names behind.

use std::process::Command;

use tflive::Edit;

use crate::library::open;
use crate::process::Run;
use crate::workload::{Shape, Workload};

/// Set for a copy of this program, so that each peak is that of a process of its own.
pub const COUNT_VARIABLE: &str = "TFLIVE_BENCH_RENAMES";
const RENAMES: usize = 10_000;
const WORKLOAD: Workload = Workload { shape: Shape::Estate, size: 10_000 };

pub fn report() {
    let [fresh, edited] = [0, RENAMES].map(|count| {
        let mut copy = Command::new(std::env::current_exe().unwrap());
        let run = Run::of(copy.env(COUNT_VARIABLE, count.to_string()));
        assert_eq!(run.status, Some(0));
        run
    });
    let (before, after) = (fresh.peak_bytes / 1e6, edited.peak_bytes / 1e6);
    println!(
        "Peak memory on {WORKLOAD}: {before:.0} MB fresh, {after:.0} MB over {RENAMES} renames of a module call \
         ({:.2}×), which took {:.1} s.\n",
        after / before,
        edited.seconds - fresh.seconds
    );
}

/// Each rename replaces 50 instances.
pub fn rename(count: usize) {
    let (mut project, file) = (open(WORKLOAD), WORKLOAD.leaf_file());
    for number in 0..count {
        let text = file.text.replacen("\"service_1\"", &format!("\"renamed_{number}\""), 1);
        project.apply(Edit::new().write(&file.name, text)).unwrap();
        let subnet = project.snapshot().value_at(&format!("module.renamed_{number}.first_subnet")).unwrap();
        assert_eq!(subnet.as_str(), Some("10.0.4.0/27"));
    }
    WORKLOAD.check_global(&project.snapshot(), 0);
}
