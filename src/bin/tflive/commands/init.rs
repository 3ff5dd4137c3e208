//! `tflive init`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use tflive::{CachedSchema, Diagnostic, Installation, Turn};

use crate::arguments::Common;
use crate::{Outcome, Verdict, render};

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Install the newest versions that the constraints allow
    #[arg(long)]
    upgrade: bool,
    /// The Terraform or OpenTofu to run [default: terraform, or else tofu]
    #[arg(long, value_name = "PATH")]
    program: Option<OsString>,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let project = super::open(common, &arguments.dir)?;
    // The program would report these for the skeleton, or not at all.
    let stops_installing =
        |it: &Diagnostic| matches!(it.code(), "syntax" | "unreadable-file" | "missing-module");
    let errors: Vec<_> = project.snapshot().diagnostics().into_iter().filter(stops_installing).collect();
    if !errors.is_empty() {
        render::diagnostics::print(common, &errors)?;
        return Ok(Verdict::Fail);
    }
    let installation = Installation::new().upgrade(arguments.upgrade);
    let _turn = Turn::wait_for(&arguments.dir)?;
    let installation = arguments.program.iter().fold(installation, Installation::program);
    project.install(&installation)?;
    for CachedSchema { source, version, is_cached, .. } in project.cache_schemas(&installation)? {
        match is_cached {
            true => writeln!(io::stdout(), "The schema of {source} {version} is kept.")?,
            false => {
                writeln!(io::stdout(), "{source} {version} is not installed, so its schema is not kept.")?
            }
        }
    }

    let mut missing = super::snapshot(common, &arguments.dir)?.diagnostics();
    missing.retain(|it| matches!(it.code(), "module-not-installed" | "unknown-source"));
    render::diagnostics::print(common, &missing)?;
    if missing.is_empty() {
        writeln!(io::stdout(), "Every module is installed.")?;
    }
    Ok(Verdict::fail_if(!missing.is_empty()))
}
