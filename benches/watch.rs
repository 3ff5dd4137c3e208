//! Edits on disk as `tflive watch --json` times them, with the changes worked out, against its first revision.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use crate::process::{median, tflive};
use crate::workload::{File, Shape, Workload};

const RUNS: usize = 5;
const LEAF_EDITS: usize = 15;
const GLOBAL_EDITS: usize = 3;

#[derive(serde::Deserialize)]
struct Revision {
    elapsed_ms: f64,
}

/// The milliseconds of the first revision, and the medians of a leaf edit and of a global one.
fn watch(workload: Workload, folder: &Path) -> [f64; 3] {
    let mut process = tflive(folder, &["watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
    let mut next_revision = |expected: &str| {
        let line = lines.next().unwrap().unwrap();
        assert!(line.contains("\"diagnostics\":[]") && line.contains(expected));
        serde_json::from_str::<Revision>(&line).unwrap().elapsed_ms
    };
    let cold = next_revision("\"revision\":0");
    // The last edit puts the file back.
    let mut edits = |file: File, stem: &str, count: usize| {
        median((1..count).chain([0]).map(|number| {
            fs::write(folder.join(&file.name), file.edition(stem, number)).unwrap();
            next_revision(&format!("{stem}-{number}\""))
        }))
    };
    let times = [
        cold,
        edits(workload.leaf_file(), "leaf", LEAF_EDITS),
        edits(workload.global_file(), "global", GLOBAL_EDITS),
    ];
    process.kill().unwrap();
    process.wait().unwrap();
    times
}

pub fn report() {
    println!("| Workload | First revision | Leaf edit | Global edit |");
    println!("| --- | ---: | ---: | ---: |");
    for (shape, size) in [
        (Shape::Estate, 100_000),
        (Shape::Flat, 100_000),
        (Shape::Wide, 100_000),
        (Shape::Fanout, 1_000),
        (Shape::Ordered, 2_000),
        (Shape::Factory, 3_000),
    ] {
        let workload = Workload { shape, size };
        let folder = workload.on_disk();
        let runs = [(); RUNS].map(|()| watch(workload, folder.path()));
        let [cold, leaf, global] = [0, 1, 2].map(|figure| median(runs.iter().map(|run| run[figure])));
        let (share, factor) = (cold / leaf, global / cold);
        println!(
            "| {workload} | {cold:.0} ms | {leaf:.2} ms (1/{share:.1}) | {global:.0} ms ({factor:.2}×) |"
        );
    }
    println!();
}
