//! `tflive completions`.

use std::io::{self, Write};

use clap::CommandFactory;

use crate::arguments::Cli;
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell to write a script for
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments) -> Outcome {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "tflive", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Verdict::Pass)
}
