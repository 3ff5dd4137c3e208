//! `tflive diff`.

mod all;

use std::io::{self, BufWriter, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use tflive::Severity;

use crate::arguments::Common;
use crate::render::{self, counted, inert};
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The commit to compare the working tree with
    #[arg(long, value_name = "GIT_REF", required_unless_present = "base_env")]
    base: Option<String>,
    /// The environment to compare with, where --env names the other
    #[arg(long, value_name = "NAME", requires = "env", conflicts_with = "write_moves")]
    base_env: Option<String>,
    /// Compare every root that the changes can reach, in each of its environments
    #[arg(long, conflicts_with = "write_moves")]
    all: bool,
    /// Print the changes and the working tree's diagnostics as JSON
    #[arg(long)]
    json: bool,
    /// Print Markdown for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Exit with 1 if any value differs
    #[arg(long)]
    exit_code: bool,
    /// Exit with 1 if an instance is destroyed or replaced, or may be
    #[arg(long, value_name = "WHAT")]
    fail_on: Option<Gate>,
    /// Add a `moved` block to `moved.tf` for each instance that was evidently renamed
    #[arg(long)]
    write_moves: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Gate {
    Destroy,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    if arguments.all {
        return all::run(common, arguments);
    }
    let mut project = super::open(common, &arguments.dir)?;
    let options = arguments.base_env.iter().fold(common.options()?, tflive::Options::env);
    let base = ManuallyDrop::new(match &arguments.base {
        Some(commit) => project.at_commit(commit, options)?,
        None => tflive::Project::open(&arguments.dir, options)?,
    })
    .snapshot();
    if base.has_errors() {
        let name = inert(arguments.base.iter().chain(&arguments.base_env).next().expect("one is required"));
        writeln!(anstream::stderr(), "note: `{name}` has errors, so some of its values may be missing")?;
    }
    if !project.snapshot().has_configuration()? && !base.has_configuration()? {
        return Err(super::no_configuration(&arguments.dir));
    }
    let mut changes = project.changes_from(&base)?;
    if arguments.write_moves && !changes.suggested_moves().is_empty() {
        let (path, count) =
            (project.write_moves(changes.suggested_moves())?, changes.suggested_moves().len());
        let name = inert(&arguments.dir.join(path.file_name().unwrap_or_default()).to_string_lossy());
        writeln!(anstream::stderr(), "added {} to {name}", counted(count, "`moved` block"))?;
        changes = project.changes_from(&base)?;
    }
    let snapshot = project.snapshot();
    let diagnostics = snapshot.diagnostics();
    // They decide the exit status, so they are shown although they are no change.
    let mut old_errors = diagnostics.clone();
    old_errors.retain(|known| known.severity() == Severity::Error && !changes.appeared().contains(known));

    if arguments.json {
        let mut out = render::json::stdout()?;
        out.write_all(b"{")?;
        render::changes_json::fields(&mut out, common, Some(&changes), &diagnostics)?;
        writeln!(out, "}}")?;
        out.flush()?;
    } else if arguments.markdown {
        io::stdout().write_all(render::markdown::changes(common, &changes, &old_errors).as_bytes())?;
    } else {
        let mut out = BufWriter::new(anstream::stdout().lock());
        render::changes::print(&mut out, common, &changes, usize::MAX)?;
        render::diagnostics::print(common, &old_errors)?;
        super::mention_environments(common, &snapshot)?;
        writeln!(out, "{}", render::changes::totals(&changes))?;
        out.flush()?;
    }

    Ok(Verdict::fail_if(snapshot.has_errors() || arguments.stops_at(&changes)))
}

impl Arguments {
    fn stops_at(&self, changes: &tflive::Changes) -> bool {
        let may_destroy = changes.values().iter().any(|change| change.destruction().is_some());
        self.exit_code && !changes.values().is_empty() || self.fail_on.is_some() && may_destroy
    }
}
