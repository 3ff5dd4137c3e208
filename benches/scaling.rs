//! How the command's time and memory grow with size, and what a second thread gains.

use std::path::Path;

use crate::chart;
use crate::plan::timed_plan;
use crate::process::{Run, median, tflive};
use crate::workload::{Shape, Workload};

const RUNS: usize = 5;

/// The seconds and peak bytes of one `tflive check`.
pub fn timed_check(workload: Workload, folder: &Path, threads: usize) -> (f64, f64) {
    let run = Run::of(&mut tflive(folder, &["check", "--json", "--threads", &threads.to_string()]));
    let figures = (run.seconds, run.peak_bytes);
    assert_eq!(run.status, Some(0));
    assert!(run.text().contains(&format!("\"instance_count\":{},", workload.instances())));
    figures
}

/// The medians of `eval --json` in seconds, `check` in seconds, and `check` in peak bytes.
fn measure(workload: Workload) -> [f64; 3] {
    let folder = workload.on_disk();
    let runs = [(); RUNS].map(|()| {
        let (eval, instances) = timed_plan(folder.path());
        assert_eq!(instances, workload.instances());
        let (check, peak) = timed_check(workload, folder.path(), 0);
        [eval, check, peak]
    });
    [0, 1, 2].map(|figure| median(runs.iter().map(|run| run[figure])))
}

pub fn report() {
    println!("| Workload | `eval --json` | `check` | Peak of `check` | Growth of the three |");
    println!("| --- | ---: | ---: | ---: | --- |");
    let lines = Shape::ALL.map(|shape| {
        let mut smaller: Option<[f64; 3]> = None;
        let times = shape.sizes().iter().map(|&size| {
            let workload = Workload { shape, size };
            let figures @ [eval, check, peak] = measure(workload);
            let growth = smaller.replace(figures).map_or(String::new(), |smaller| {
                [0, 1, 2].map(|figure| format!("{:.1}×", figures[figure] / smaller[figure])).join(", ")
            });
            let (eval_ms, check_ms, megabytes) = (eval * 1e3, check * 1e3, peak / 1e6);
            println!("| {workload} | {eval_ms:.0} ms | {check_ms:.0} ms | {megabytes:.0} MB | {growth} |");
            eval
        });
        (shape.name(), Vec::from_iter(times))
    });
    let lines: Vec<_> =
        lines.into_iter().filter_map(|(name, times)| Some((name, times.try_into().ok()?))).collect();
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scaling.svg");
    std::fs::write(&path, chart::time_against_size(&lines)).unwrap();
    println!("\nThe chart is in {}.", path.display());
    threads();
}

fn threads() {
    let workload = Workload { shape: Shape::Estate, size: 100_000 };
    let folder = workload.on_disk();
    let runs =
        [(); RUNS].map(|()| [1, 2].map(|threads| timed_check(workload, folder.path(), threads).0 * 1e3));
    let [one, two] = [0, 1].map(|position| median(runs.iter().map(|run| run[position])));
    println!("`check` on {workload}: {one:.0} ms on one thread, {two:.0} ms on two ({:.2}×).\n", one / two);
}
