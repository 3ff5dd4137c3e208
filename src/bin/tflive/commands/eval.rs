//! `tflive eval`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use tflive::{Entry, ErrorKind, Filter, Snapshot, Value};

use crate::Failure;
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
    /// Also print what providers add: defaults, computed attributes and local results
    #[arg(long)]
    full: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let snapshot = super::snapshot(common, &arguments.dir)?;
    if arguments.json {
        arguments.only.iter().try_for_each(|address| choose(&snapshot, address).map(drop))?;
        let mut out = render::json::stdout()?;
        snapshot.write_plan_json(&Filter::only(&arguments.only), &mut out)?;
        out.flush()?;
        return Ok(Verdict::fail_if(snapshot.has_errors()));
    }
    let mut out = BufWriter::new(anstream::stdout().lock());
    let diagnostics = snapshot.diagnostics();
    if arguments.only.is_empty() {
        for (name, value) in
            snapshot.inputs().filter(|_| snapshot.lacks_module() || arguments.full).into_iter().flatten()
        {
            render::values::assignment(&mut out, "", &format!("inputs.{name}"), Some(&common.shown(value)))?;
        }
        let entries = snapshot.entries(&Filter::all());
        match diagnostics.iter().any(|diagnostic| diagnostic.code() == "limit") {
            true => render::values::abridged_entries(&mut out, common, &entries)?,
            false => print_entries(&mut out, common, arguments, &snapshot, &entries)?,
        }
    }
    let printed = arguments
        .only
        .iter()
        .try_for_each(|address| print_address(&mut out, common, arguments, &snapshot, address));
    out.flush()?;
    render::diagnostics::print(common, &diagnostics)?;
    printed?;
    render::needs::print(&snapshot.needs()?)?;
    super::mention_environments(common, &snapshot)?;
    Ok(Verdict::fail_if(snapshot.has_errors()))
}

/// What `--only` names: whole entries, or else a value inside one, which is absent after an error.
enum Chosen {
    Entries(Vec<Entry>),
    Value(Option<Value>),
}

fn choose(snapshot: &Snapshot, address: &str) -> Result<Chosen, tflive::Error> {
    let filter = Filter::only([address]);
    let mut entries = snapshot.entries(&filter);
    entries.retain(|entry| filter.covers(entry));
    if !entries.is_empty() {
        return Ok(Chosen::Entries(entries));
    }
    match snapshot.value_at(address) {
        Err(error) if error.kind() != ErrorKind::Failed => Err(error),
        found => Ok(Chosen::Value(found.ok())),
    }
}

fn print_entries(
    out: &mut impl Write,
    common: &Common,
    arguments: &Arguments,
    snapshot: &Snapshot,
    entries: &[Entry],
) -> Result<(), Failure> {
    let members = if arguments.full {
        entries.iter().map(Entry::members).collect()
    } else {
        snapshot.written_members(entries)?
    };
    Ok(render::values::entries(out, common, entries, members)?)
}

fn print_address(
    out: &mut impl Write,
    common: &Common,
    arguments: &Arguments,
    snapshot: &Snapshot,
    address: &str,
) -> Result<(), Failure> {
    match choose(snapshot, address)? {
        Chosen::Entries(entries) => print_entries(out, common, arguments, snapshot, &entries),
        Chosen::Value(value) => {
            Ok(render::values::assignment(out, "", address, value.map(|it| common.shown(it)).as_ref())?)
        }
    }
}
