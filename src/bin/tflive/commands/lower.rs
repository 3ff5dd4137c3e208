//! `tflive lower`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tflive::{Diagnostic, Lowered, Project};

use crate::arguments::Common;
use crate::render::{self, counted, inert};
use crate::watcher::Watcher;
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The folder to write: a new or empty one, or one that this command wrote before
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write nothing, and exit with 1 if the folder is out of date
    #[arg(long, conflicts_with = "watch")]
    check: bool,
    /// Keep the folder up to date as files change
    #[arg(long)]
    watch: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    if arguments.watch {
        return watch(common, arguments);
    }
    let lowering = super::open(common, &arguments.dir)?.lower();
    render::diagnostics::print(common, diagnostics(&lowering))?;
    let Ok(lowered) = lowering else { return Ok(Verdict::Fail) };
    if !arguments.check {
        print_totals(&arguments.out, &lowered, &lowered.write(&arguments.out)?)?;
        return Ok(Verdict::Pass);
    }
    let stale = lowered.differences(&arguments.out)?;
    for file in &stale {
        writeln!(io::stdout(), "{} is out of date", shown(&arguments.out.join(file)))?;
    }
    if stale.is_empty() {
        print_totals(&arguments.out, &lowered, &stale)?;
    }
    Ok(Verdict::fail_if(!stale.is_empty()))
}

/// While the configuration cannot be lowered, the folder keeps the last version that could.
fn watch(common: &Common, arguments: &Arguments) -> Outcome {
    let mut watcher = Watcher::start(&arguments.dir)?;
    let mut project = Project::open(&arguments.dir, common.options()?)?;
    let (mut reported, mut has_written) = (None, false);
    loop {
        let lowering = project.lower();
        if let Ok(lowered) = &lowering {
            watcher.also = lowered.sources().map(Path::to_owned).collect();
        }
        if let Some(edit) = watcher.catch_up(&project)? {
            project.apply(edit)?;
            continue;
        }
        let state = (lowering.is_ok(), diagnostics(&lowering).to_vec());
        let is_news = reported.as_ref() != Some(&state);
        if is_news {
            render::diagnostics::print(common, &state.1)?;
        }
        reported = Some(state);
        if let Ok(lowered) = lowering {
            match lowered.write(&arguments.out) {
                Ok(changed) if is_news || !changed.is_empty() => {
                    print_totals(&arguments.out, &lowered, &changed)?
                }
                Ok(_) => {}
                // Later on, a file may just have vanished in the middle of a save.
                Err(error) if has_written => render::failure(&error),
                Err(error) => return Err(error.into()),
            }
            has_written = true;
        }
        let edit = watcher.wait(&project)?;
        project.apply(edit)?;
    }
}

fn diagnostics(lowering: &Result<Lowered, Vec<Diagnostic>>) -> &[Diagnostic] {
    lowering.as_ref().map_or_else(Vec::as_slice, Lowered::warnings)
}

fn shown(path: &Path) -> String {
    inert(&path.display().to_string())
}

fn print_totals(folder: &Path, lowered: &Lowered, changed: &[String]) -> io::Result<()> {
    let files = counted(lowered.files().count(), "file");
    writeln!(io::stdout(), "{} is up to date: {files}, {} changed", shown(folder), changed.len())
}
