//! `tflive check`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tflive::{Diagnostic, Severity, Snapshot, Target};

use super::all;
use crate::arguments::Common;
use crate::render::annotations::{Annotation, sarif};
use crate::render::{self, counted};
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module, or with --all, where to look for roots
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Check every root, in each of its environments
    #[arg(long)]
    all: bool,
    /// Also warn of variables, locals and data sources that nothing reads
    #[arg(long)]
    lint: bool,
    /// How to print the diagnostics
    #[arg(long, default_value = "text")]
    format: Format,
    /// Print diagnostics and totals as `terraform validate -json` does
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    /// Annotations of GitHub Actions
    Github,
}

impl Arguments {
    fn diagnostics(&self, snapshot: &Snapshot) -> Result<Vec<Diagnostic>, tflive::Error> {
        let lints = if self.lint { snapshot.lints()? } else { Vec::new() };
        Ok([lints, snapshot.diagnostics()].concat())
    }
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let format = if arguments.json { Format::Json } else { arguments.format };
    if arguments.all {
        return run_all(common, arguments, format);
    }
    let snapshot = super::snapshot(common, &arguments.dir)?;
    let (diagnostics, instances, mut out) =
        (arguments.diagnostics(&snapshot)?, snapshot.instance_count(), render::json::stdout()?);
    match format {
        Format::Json => writeln!(out, "{}", json(None, &diagnostics, instances))?,
        Format::Text => {
            render::diagnostics::print(common, &diagnostics)?;
            render::needs::print(&snapshot.needs()?)?;
            super::mention_environments(common, &snapshot)?;
            writeln!(out, "{}", totals(instances, diagnostics.iter().map(Diagnostic::severity)))?;
        }
        _ => {
            let top = top(&std::path::absolute(&arguments.dir)?)?;
            annotate(
                &mut out,
                format,
                &Vec::from_iter(diagnostics.iter().map(|it| Annotation::of(it, &top))),
            )?;
        }
    }
    out.flush()?;
    Ok(Verdict::fail_if(snapshot.has_errors()))
}

/// The top of the repository, or else where the command runs.
fn top(folder: &Path) -> io::Result<PathBuf> {
    let top = folder
        .ancestors()
        .find(|it| it.join(".git").exists() && !it.components().any(|part| part.as_os_str() == ".."));
    top.map_or_else(std::env::current_dir, |top| Ok(top.to_owned()))
}

fn counts(severities: impl Iterator<Item = Severity> + Clone) -> [usize; 3] {
    [Severity::Error, Severity::Warning, Severity::Info]
        .map(|wanted| severities.clone().filter(|it| *it == wanted).count())
}

fn totals(instances: usize, severities: impl Iterator<Item = Severity> + Clone) -> String {
    let [errors, warnings, notices] = counts(severities);
    [(instances, "instance"), (errors, "error"), (warnings, "warning"), (notices, "notice")]
        .map(|(number, noun)| counted(number, noun))
        .join(", ")
}

fn json(target: Option<&Target>, diagnostics: &[Diagnostic], instances: usize) -> String {
    let [errors, warnings, notices] = counts(diagnostics.iter().map(Diagnostic::severity));
    let report = serde_json::json!({
        "format_version": "1.0", "valid": errors == 0, "error_count": errors, "warning_count": warnings, "info_count": notices,
        "instance_count": instances, "diagnostics": diagnostics,
    });
    format!("{{{}{}", all::json_fields(target), &report.to_string()[1..])
}

fn annotate(out: &mut impl Write, format: Format, annotations: &[Annotation]) -> io::Result<()> {
    match format {
        Format::Sarif => writeln!(out, "{}", sarif(annotations)),
        _ => annotations.iter().try_for_each(|annotation| writeln!(out, "{}", annotation.workflow_command())),
    }
}

/// What is kept of one target, so that its project can go.
struct Checked {
    instances: usize,
    json: String,
    /// Each with its text for a terminal.
    diagnostics: Vec<(Annotation, String)>,
}

fn run_all(common: &Common, arguments: &Arguments, format: Format) -> Outcome {
    let folder = &arguments.dir;
    let (workspace, targets) = all::open(common, folder)?;
    if targets.is_empty() {
        return Err(super::no_configuration(folder));
    }
    let top = top(workspace.folder())?;
    let keep = |diagnostic: &Diagnostic| {
        let is_shown = format == Format::Text && diagnostic.severity() <= Severity::Warning;
        let text = is_shown
            .then(|| render::diagnostics::rendered(common, &diagnostic.seen_from(workspace.folder())));
        (Annotation::of(diagnostic, &top), text.unwrap_or_default())
    };
    let results = all::each(&targets, |target| {
        let snapshot = workspace.evaluate(target)?;
        let (diagnostics, instances) = (arguments.diagnostics(&snapshot)?, snapshot.instance_count());
        let json =
            if format == Format::Json { json(Some(target), &diagnostics, instances) } else { String::new() };
        Ok::<_, tflive::Error>(Checked {
            instances,
            json,
            diagnostics: diagnostics.iter().map(keep).collect(),
        })
    })?;
    let results: Vec<_> = results.into_iter().collect::<Result<_, _>>()?;
    let met = targets
        .iter()
        .zip(&results)
        .flat_map(|(target, result)| result.diagnostics.iter().map(move |it| (target, it)));
    let distinct =
        all::folded(met.map(|(target, it)| (target, (&it.0.place, &it.0.code, &it.0.summary), it)));
    let (own, mut out) = (workspace.diagnostics(), render::json::stdout()?);
    match format {
        Format::Json => {
            render::diagnostics::print(common, &own)?;
            results.iter().try_for_each(|result| writeln!(out, "{}", result.json))?;
        }
        Format::Text => {
            render::diagnostics::print(common, &own)?;
            print_folded(&distinct)?;
            let severities =
                distinct.iter().map(|((it, _), _)| it.severity).chain(own.iter().map(Diagnostic::severity));
            let roots = counted(targets.chunk_by(|a, b| a.path() == b.path()).count(), "root");
            let totals = totals(results.iter().map(|result| result.instances).sum(), severities);
            writeln!(out, "{roots}, {}: {totals}", counted(targets.len(), "evaluation"))?;
        }
        _ => {
            let placed = distinct.iter().map(|((it, _), targets)| Annotation {
                detail: format!("{}\nIn {}.", it.detail, all::listed(targets)).trim_start().to_owned(),
                ..it.clone()
            });
            annotate(
                &mut out,
                format,
                &Vec::from_iter(own.iter().map(|it| Annotation::of(it, &top)).chain(placed)),
            )?;
        }
    }
    out.flush()?;
    Ok(Verdict::fail_if(distinct.iter().any(|((it, _), _)| it.severity == Severity::Error)))
}

/// Notices are only counted. A warning is shown at the first of its places, and so is an error that the same roots meet in
/// many. Warnings come first, so that the errors stay in view.
fn print_folded(distinct: &[(&(Annotation, String), Vec<&Target>)]) -> io::Result<()> {
    const FEW_PLACES: usize = 3;
    let (mut out, mut places) = (io::BufWriter::new(anstream::stderr().lock()), HashMap::<_, usize>::new());
    let keys = Vec::from_iter(distinct.iter().map(|((it, _), targets)| {
        (&it.code, &it.summary, (it.severity == Severity::Error).then_some(targets))
    }));
    keys.iter().for_each(|key| *places.entry(key).or_default() += 1);
    for severity in [Severity::Warning, Severity::Error] {
        for (((_, text), targets), key) in
            distinct.iter().zip(&keys).filter(|(((it, _), _), _)| it.severity == severity)
        {
            let others = match places.get(key) {
                Some(..=FEW_PLACES) if severity == Severity::Error => 0,
                Some(_) => places.remove(key).map_or(0, |count| count - 1),
                None => continue,
            };
            let others = (others > 0).then(|| format!("; the same at {}", counted(others, "other place")));
            writeln!(out, "{text}\n  = in {}{}\n", all::listed(targets), others.unwrap_or_default())?;
        }
    }
    out.flush()
}
