//! `tflive eval`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use tflive::{ErrorKind, Filter, Snapshot};

use crate::arguments::Common;
use crate::{Outcome, Verdict, render};

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Print only what lies at or under this address
    #[arg(long, value_name = "ADDRESS")]
    only: Vec<String>,
    /// Print Terraform's plan representation, with sensitive values in clear
    #[arg(long)]
    json: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let snapshot = super::snapshot(common, &arguments.dir)?;
    if arguments.json {
        let mut out = render::json::stdout()?;
        snapshot.write_plan_json(&Filter::only(&arguments.only), &mut out)?;
        out.flush()?;
        return Ok(Verdict::fail_if(snapshot.has_errors()));
    }
    let mut out = BufWriter::new(anstream::stdout().lock());
    let diagnostics = snapshot.diagnostics();
    if arguments.only.is_empty() {
        let entries = snapshot.entries(&Filter::all());
        match diagnostics.iter().any(|diagnostic| diagnostic.code() == "limit") {
            true => render::values::abridged_entries(&mut out, common, &entries)?,
            false => render::values::entries(&mut out, common, &entries)?,
        }
    }
    let printed =
        arguments.only.iter().try_for_each(|address| print_address(&mut out, common, &snapshot, address));
    out.flush()?;
    render::diagnostics::print(common, &diagnostics)?;
    printed?;
    render::needs::print(&snapshot.needs()?)?;
    Ok(Verdict::fail_if(snapshot.has_errors()))
}

fn print_address(
    out: &mut impl Write,
    common: &Common,
    snapshot: &Snapshot,
    address: &str,
) -> Result<(), Box<dyn std::error::Error>> {
    let mut entries = snapshot.entries(&Filter::only([address]));
    entries.retain(|entry| entry.address().starts_with(address));
    if !entries.is_empty() {
        return Ok(render::values::entries(out, common, &entries)?);
    }
    let value = match snapshot.value_at(address) {
        Err(error) if error.kind() != ErrorKind::Failed => return Err(error.into()),
        found => found.ok().map(|value| common.shown(value)),
    };
    Ok(render::values::assignment(out, "", address, value.as_ref())?)
}
