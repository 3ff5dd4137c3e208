//! `tflive check`.

use std::io::Write;
use std::path::PathBuf;

use tflive::Severity;

use crate::arguments::Common;
use crate::render::{self, counted};
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Print diagnostics and totals as `terraform validate -json` does
    #[arg(long)]
    json: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let snapshot = super::snapshot(common, &arguments.dir)?;
    let (diagnostics, instances) = (snapshot.diagnostics(), snapshot.instance_count());
    let count = |severity| diagnostics.iter().filter(|diagnostic| diagnostic.severity() == severity).count();
    let (errors, warnings, notices) =
        (count(Severity::Error), count(Severity::Warning), count(Severity::Info));
    let totals = if arguments.json {
        let report = serde_json::json!({
            "format_version": "1.0",
            "valid": errors == 0,
            "error_count": errors,
            "warning_count": warnings,
            "info_count": notices,
            "instance_count": instances,
            "diagnostics": diagnostics,
        });
        report.to_string()
    } else {
        render::diagnostics::print(common, &diagnostics)?;
        render::needs::print(&snapshot.needs()?)?;
        let totals = [(instances, "instance"), (errors, "error"), (warnings, "warning"), (notices, "notice")];
        totals.map(|(number, noun)| counted(number, noun)).join(", ")
    };
    let mut out = render::json::stdout()?;
    writeln!(out, "{totals}")?;
    out.flush()?;
    Ok(Verdict::fail_if(errors > 0))
}
