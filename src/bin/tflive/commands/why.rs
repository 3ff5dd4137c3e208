//! `tflive why`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde_json::value::RawValue;
use tflive::{Diagnostic, Explanation, Location};

use crate::arguments::Common;
use crate::{Outcome, Verdict, render};

#[derive(clap::Args)]
pub struct Arguments {
    /// Such as `module.net.aws_subnet.private[2].tags`, or `aws_subnet.private.count`
    address: String,
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Print every step as JSON, with nothing abridged
    #[arg(long)]
    json: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let snapshot = super::snapshot(common, &arguments.dir)?;
    let (explanation, diagnostics) = (snapshot.why(&arguments.address), snapshot.diagnostics());
    if let (Ok(explanation), true) = (&explanation, arguments.json) {
        print_json(common, explanation, &diagnostics)?;
    } else {
        if let Ok(explanation) = &explanation {
            let mut out = BufWriter::new(anstream::stdout().lock());
            render::tree::print(&mut out, common, explanation)?;
            out.flush()?;
        }
        render::diagnostics::print_errors(common, &diagnostics)?;
    }
    explanation?;
    Ok(Verdict::fail_if(snapshot.has_errors()))
}

fn print_json(common: &Common, explanation: &Explanation, diagnostics: &[Diagnostic]) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct Step<'a> {
        address: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        value: Option<Box<RawValue>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<String>,
        origin: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        range: Option<&'a Location>,
        inputs: &'a [usize],
    }
    #[derive(serde::Serialize)]
    struct Cause {
        step: usize,
        advice: Option<String>,
    }
    #[derive(serde::Serialize)]
    struct Report<'a> {
        steps: Vec<Step<'a>>,
        causes: Vec<Cause>,
        diagnostics: &'a [Diagnostic],
    }
    let mut steps = Vec::new();
    for step in explanation.steps() {
        let value = step.value().map(|value| RawValue::from_string(common.shown(value.clone()).to_json()));
        let (address, origin, range, inputs) =
            (step.address(), step.origin(), step.location(), step.inputs());
        steps.push(Step {
            address,
            value: value.transpose()?,
            text: step.value().and_then(|value| common.shown(value.clone()).describe_unknowns()),
            origin,
            range,
            inputs,
        });
    }
    let cause = |step: usize| Cause { step, advice: explanation.steps()[step].advice() };
    let report = Report { steps, causes: explanation.causes().into_iter().map(cause).collect(), diagnostics };
    let mut out = render::json::stdout()?;
    serde_json::to_writer(&mut out, &report)?;
    writeln!(out)?;
    out.flush()
}
