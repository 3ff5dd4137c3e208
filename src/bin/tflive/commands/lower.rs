//! `tflive lower`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tflive::{Diagnostic, Error, Generated, Lowered, Project, Turn};

use crate::arguments::Common;
use crate::render::{self, counted, inert};
use crate::watcher::Watcher;
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Write a whole copy to this folder, and not NAME.tf beside each NAME.tfx
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write nothing, and exit with 1 if a file is out of date
    #[arg(long, conflicts_with_all = ["watch", "force"])]
    check: bool,
    /// Keep the files up to date as their sources change
    #[arg(long, conflicts_with = "force")]
    watch: bool,
    /// Also replace files that were edited or written by hand, but never state
    #[arg(long)]
    force: bool,
}

/// What is to be written, and where.
enum Lowering<'a> {
    InPlace(Generated, &'a Path),
    ToFolder(Box<Lowered>, &'a Path),
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    if arguments.watch {
        return watch(common, arguments);
    }
    // Opening the project gives the better error for a missing folder.
    let _turn = arguments.dir.is_dir().then(|| Turn::wait_for(&arguments.dir)).transpose()?;
    let lowering = Lowering::of(&*super::open(common, &arguments.dir)?, arguments);
    render::diagnostics::print(common, diagnostics(&lowering))?;
    let Ok(lowering) = lowering else { return Ok(Verdict::Fail) };
    if !arguments.check {
        lowering.print_totals(&lowering.write()?)?;
        return Ok(Verdict::Pass);
    }
    let stale = lowering.differences()?;
    for file in &stale {
        writeln!(io::stdout(), "{} is out of date", lowering.shown(file))?;
    }
    if stale.is_empty() {
        lowering.print_totals(&stale)?;
    }
    Ok(Verdict::fail_if(!stale.is_empty()))
}

/// While the configuration cannot be lowered, the files keep the last version that could.
fn watch(common: &Common, arguments: &Arguments) -> Outcome {
    let mut watcher = Watcher::start(&arguments.dir)?;
    let mut project = Project::open(&arguments.dir, common.options()?)?;
    let (mut reported, mut has_written) = (None, false);
    loop {
        let lowering = Lowering::of(&project, arguments);
        if let Ok(Lowering::ToFolder(lowered, _)) = &lowering {
            watcher.also = lowered.sources().map(Path::to_owned).collect();
        }
        // Another run may have written a newer version while this one was made.
        let turn = Turn::wait_for(&arguments.dir);
        if let Some(edit) = watcher.wait_at_most(&project, Duration::ZERO)? {
            project.apply(edit)?;
            continue;
        }
        let state = (lowering.is_ok(), diagnostics(&lowering).to_vec());
        let is_news = reported.as_ref() != Some(&state);
        if is_news {
            render::diagnostics::print(common, &state.1)?;
        }
        reported = Some(state);
        if let Ok(lowering) = lowering {
            match turn.and_then(|_turn| lowering.write()) {
                Ok(changed) if is_news || !changed.is_empty() => lowering.print_totals(&changed)?,
                Ok(_) => {}
                // Later on, a file may just have vanished in the middle of a save.
                Err(error) if has_written => render::failure(&error),
                Err(error) => return Err(error.into()),
            }
            has_written = true;
        } else {
            drop(turn);
        }
        let edit = watcher.wait(&project)?;
        project.apply(edit)?;
    }
}

fn diagnostics<'a>(lowering: &'a Result<Lowering, Vec<Diagnostic>>) -> &'a [Diagnostic] {
    match lowering {
        Ok(Lowering::InPlace(..)) => &[],
        Ok(Lowering::ToFolder(lowered, _)) => lowered.warnings(),
        Err(errors) => errors,
    }
}

impl<'a> Lowering<'a> {
    fn of(project: &Project, arguments: &'a Arguments) -> Result<Self, Vec<Diagnostic>> {
        let Arguments { dir, out, force, .. } = arguments;
        Ok(match out {
            Some(out) => Self::ToFolder(Box::new(project.lower()?.force(*force)), out),
            None => Self::InPlace(project.lower_in_place()?.force(*force), dir),
        })
    }

    fn differences(&self) -> Result<Vec<String>, Error> {
        match self {
            Self::InPlace(generated, _) => Ok(generated.differences()),
            Self::ToFolder(lowered, folder) => lowered.differences(folder),
        }
    }

    fn write(&self) -> Result<Vec<String>, Error> {
        match self {
            Self::InPlace(generated, _) => generated.write(),
            Self::ToFolder(lowered, folder) => lowered.write(folder),
        }
    }

    /// A file's path from where the command runs.
    fn shown(&self, file: &str) -> String {
        let (Self::InPlace(_, folder) | Self::ToFolder(_, folder)) = self;
        let (mut folder, mut file) = (folder.strip_prefix(".").unwrap_or(folder), file);
        while let (Some(rest), Some(parent), Some(_)) =
            (file.strip_prefix("../"), folder.parent(), folder.file_name())
        {
            (folder, file) = (parent, rest);
        }
        inert(&folder.join(file).display().to_string())
    }

    fn print_totals(&self, changed: &[String]) -> io::Result<()> {
        let mut out = io::stdout();
        match self {
            Self::ToFolder(lowered, folder) => {
                let (folder, files) =
                    (inert(&folder.display().to_string()), counted(lowered.files().count(), "file"));
                writeln!(out, "{folder} is up to date: {files}, {} changed", changed.len())
            }
            Self::InPlace(generated, _) => {
                for file in changed {
                    let is_kept = generated.files().any(|(name, _)| name == *file);
                    writeln!(out, "{} {}", if is_kept { "wrote" } else { "removed" }, self.shown(file))?;
                }
                match generated.files().count() {
                    0 => writeln!(out, "This root module and the modules that it calls have no .tfx file."),
                    count => writeln!(out, "{} up to date", counted(count, "generated file")),
                }
            }
        }
    }
}
