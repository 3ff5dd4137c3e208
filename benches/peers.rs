//! `tflive eval --json` beside the other tools on `PATH` that evaluate a configuration.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::plan::timed_plan;
use crate::process::{Run, median};
use crate::workload::{Shape, Workload};

/// More root modules to measure, separated as in `PATH`, with their modules installed.
const FOLDERS_VARIABLE: &str = "TFLIVE_BENCH_FOLDERS";
const ROUNDS: usize = 21;
/// A peer is not run again on a row once it has taken this many seconds there, and has enough runs for a median.
const SECONDS_PER_PEER: f64 = 12.0;
const MIN_RUNS: usize = 3;

const TFPARSE: &str = "import tfparse
blocks = tfparse.load_from_path('.')
print(sum(len(of_type) for of_type in blocks.values() for block in of_type[:1] if block['__tfmeta'].get('type') == 'resource'))";

struct Peer {
    name: &'static str,
    /// Succeeds if the peer is installed.
    probe: &'static [&'static str],
    command: &'static [&'static str],
    /// It cannot run a configuration with providers unless it has credentials.
    needs_providers: bool,
    /// Whether the run went through a configuration with this many instances, as far as its output tells.
    is_complete: fn(Run, usize) -> bool,
}

const PEERS: [Peer; 3] = [
    Peer {
        name: "terraform plan",
        probe: &["terraform", "version"],
        command: &["terraform", "plan", "-no-color", "-input=false", "-lock=false"],
        needs_providers: true,
        is_complete: |run, instances| run.text().contains(&format!("Plan: {instances} to add")),
    },
    Peer {
        name: "tflint",
        probe: &["tflint", "--version"],
        command: &["tflint", "--call-module-type=all", "--force"],
        needs_providers: false,
        is_complete: |run, _| run.status == Some(0),
    },
    Peer {
        name: "tfparse",
        probe: &["python3", "-c", "import tfparse"],
        command: &["python3", "-c", TFPARSE],
        needs_providers: false,
        is_complete: |run, instances| run.text().trim().parse().is_ok_and(|found: usize| found >= instances),
    },
];

fn command(words: &[&str], folder: &Path) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
    command.env("CHECKPOINT_DISABLE", "1").env("TFLINT_DISABLE_VERSION_CHECK", "1");
    command
}

fn succeeds(words: &[&str], folder: &Path) -> bool {
    command(words, folder).status().is_ok_and(|status| status.success())
}

pub fn report() {
    let peers: Vec<_> = PEERS.iter().filter(|peer| succeeds(peer.probe, Path::new("."))).collect();
    let names: String = peers.iter().map(|peer| format!(" {} |", peer.name)).collect();
    println!("| Configuration | tflive |{names}\n| --- | ---: |{}", " ---: |".repeat(peers.len()));
    for folder in env::var_os(FOLDERS_VARIABLE).iter().flat_map(env::split_paths) {
        row(&folder.display().to_string(), &folder, None, &peers);
    }
    for (shape, size) in [(Shape::Estate, 10_000), (Shape::Flat, 10_000), (Shape::Wide, 1_000)] {
        let workload = Workload { shape, size };
        let folder = workload.on_disk();
        if peers.iter().any(|peer| peer.needs_providers) {
            assert!(succeeds(&["terraform", "init"], folder.path()));
        }
        row(&workload.to_string(), folder.path(), Some(workload.instances()), &peers);
    }
}

/// The tools take turns, so that a change in the machine's load falls on all of them.
/// Only a generated configuration has a known number of `instances`, and needs no provider.
fn row(name: &str, folder: &Path, instances: Option<usize>, peers: &[&Peer]) {
    let mut own = Vec::new();
    let mut others = vec![(Vec::new(), true); peers.len()];
    for _ in 0..ROUNDS {
        let (seconds, planned) = timed_plan(folder);
        assert_eq!(planned, instances.unwrap_or(planned));
        own.push(seconds);
        for (peer, (samples, is_complete)) in peers.iter().zip(&mut others) {
            let wants_more = samples.len() < MIN_RUNS || samples.iter().sum::<f64>() < SECONDS_PER_PEER;
            if wants_more && (instances.is_some() || !peer.needs_providers) {
                let run = Run::of(&mut command(peer.command, folder));
                samples.push(run.seconds);
                *is_complete &= (peer.is_complete)(run, instances.unwrap_or(1));
            }
        }
    }
    let own = median(own);
    let cell = |(samples, is_complete): (Vec<f64>, bool)| {
        if samples.is_empty() {
            return " |".to_owned();
        }
        let (runs, seconds) = (samples.len(), median(samples));
        let verdict = if is_complete { format!("{:.1}×", seconds / own) } else { "incomplete".to_owned() };
        format!(" {seconds:.2} s, {verdict} (n = {runs}) |")
    };
    println!("| {name} | {:.1} ms |{}", own * 1e3, others.into_iter().map(cell).collect::<String>());
}
