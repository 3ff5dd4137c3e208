//! `tflive diff`.

use std::io::{self, BufWriter, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use tflive::{Baseline, Severity};

use crate::arguments::Common;
use crate::render::{self, inert};
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The commit to compare the working tree with
    #[arg(long, value_name = "GIT_REF")]
    base: String,
    /// Print the changes and the working tree's diagnostics as JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Exit with 1 if any value differs
    #[arg(long)]
    exit_code: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let project = super::open(common, &arguments.dir)?;
    let base = ManuallyDrop::new(project.at_commit(&arguments.base, common.options()?)?).snapshot();
    if base.has_errors() {
        let name = inert(&arguments.base);
        writeln!(anstream::stderr(), "note: `{name}` has errors, so some of its values may be missing")?;
    }
    let snapshot = project.snapshot();
    if !snapshot.has_configuration()? && !base.has_configuration()? {
        return Err(super::no_configuration(&arguments.dir));
    }
    let (changes, diagnostics) = (Baseline::new(base).advance(snapshot.clone())?, snapshot.diagnostics());
    // They decide the exit status, so they are shown although they are no change.
    let mut old_errors = diagnostics.clone();
    old_errors.retain(|known| known.severity() == Severity::Error && !changes.appeared().contains(known));

    if arguments.json {
        let mut out = render::json::stdout()?;
        out.write_all(b"{")?;
        render::changes::json_fields(&mut out, common, Some(&changes), &diagnostics)?;
        writeln!(out, "}}")?;
        out.flush()?;
    } else if arguments.markdown {
        io::stdout().write_all(render::markdown::changes(common, &changes, &old_errors).as_bytes())?;
    } else {
        let mut out = BufWriter::new(anstream::stdout().lock());
        render::changes::print(&mut out, common, &changes, usize::MAX)?;
        render::diagnostics::print(common, &old_errors)?;
        writeln!(out, "{}", render::changes::totals(&changes))?;
        out.flush()?;
    }
    Ok(Verdict::fail_if(snapshot.has_errors() || arguments.exit_code && !changes.values().is_empty()))
}
