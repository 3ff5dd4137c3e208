//! `tflive roots`.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use tflive::Workspace;

use crate::arguments::Common;
use crate::render::{self, inert};
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to look
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let workspace = Workspace::open(&arguments.dir, common.options()?)?;
    let (targets, mut out) = (workspace.targets(common.env.as_deref())?, render::json::stdout()?);
    let roots: Vec<_> =
        workspace.roots().iter().filter(|root| targets.iter().any(|it| it.path() == root.path())).collect();
    let kind = |is_unit| if is_unit { "terragrunt" } else { "terraform" };
    if arguments.json {
        let roots = roots.iter().map(
            |it| json!({ "path": it.name(), "kind": kind(it.is_unit()), "environments": it.environments() }),
        );
        writeln!(out, "{}", json!({ "roots": Vec::from_iter(roots) }))?;
    } else {
        let width = roots.iter().map(|root| root.name().chars().count()).max().unwrap_or_default();
        for root in roots {
            let line = format!(
                "{:width$}  {:10}  {}",
                root.name(),
                kind(root.is_unit()),
                root.environments().join(", ")
            );
            writeln!(out, "{}", inert(line.trim_end()))?;
        }
    }
    out.flush()?;
    render::diagnostics::print(common, &workspace.diagnostics())?;
    Ok(Verdict::Pass)
}
