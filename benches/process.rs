//! Runs whole processes, for their wall time and peak memory.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

pub struct Run {
    pub seconds: f64,
    /// On Linux this is never less than the peak of the process that started it.
    pub peak_bytes: f64,
    pub status: Option<i32>,
    /// Standard output, from its start.
    pub output: File,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let mut output = tempfile::tempfile().unwrap();
        command.stdin(Stdio::null()).stdout(output.try_clone().unwrap());
        let start = Instant::now();
        let used = command.spawn().and_then(|child| child.wait4()).unwrap();
        let seconds = start.elapsed().as_secs_f64();
        output.rewind().unwrap();
        Self { seconds, peak_bytes: used.rusage.maxrss as f64, status: used.status.code(), output }
    }

    pub fn text(mut self) -> String {
        let mut text = String::new();
        self.output.read_to_string(&mut text).unwrap();
        text
    }
}

pub fn tflive(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tflive"));
    command.current_dir(folder).args(arguments);
    command
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    (samples[(samples.len() - 1) / 2] + samples[samples.len() / 2]) / 2.0
}
