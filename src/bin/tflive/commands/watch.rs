//! `tflive watch`.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tflive::{Baseline, Changes, Diagnostic, Project, Revision, Severity, Target};

use super::all;

use crate::arguments::Common;
use crate::render::{self, FAINT, counted};
use crate::watcher::Watcher;
use crate::{Failure, Outcome};

/// How many changes a revision prints as text, so that a wide edit does not scroll everything away.
const CHANGES_SHOWN: usize = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Watch every root, in each of its environments
    #[arg(long)]
    all: bool,
    /// Print one line of JSON for each revision
    #[arg(long)]
    json: bool,
}

/// What one batch of changes on disk took.
#[derive(Default)]
struct Effort {
    evaluated: usize,
    elapsed: Duration,
}

impl Effort {
    fn add(&mut self, revision: &Revision) {
        self.evaluated += revision.evaluated();
        self.elapsed += revision.elapsed();
    }

    fn milliseconds(&self) -> f64 {
        self.elapsed.as_secs_f64() * 1000.0
    }
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let mut watcher = Watcher::start(&arguments.dir)?;
    if arguments.all {
        return run_all(common, arguments, watcher);
    }
    let mut project = Project::open(&arguments.dir, common.options()?)?;
    let Err(error) = project.on_own_thread(|project| follow(common, arguments, project, &mut watcher));
    Err(error)
}

fn follow(
    common: &Common,
    arguments: &Arguments,
    project: &mut Project,
    watcher: &mut Watcher,
) -> Result<Infallible, Failure> {
    let (mut baseline, mut revision) = (None::<Baseline>, 0_u64);
    loop {
        let mut effort = Effort::default();
        effort.add(project.revision());
        // Before printing, so that whatever is saved after a report makes exactly one more.
        while let Some(edit) = watcher.catch_up(project)? {
            effort.add(&project.apply(edit)?);
        }
        let (start, snapshot) = (Instant::now(), project.snapshot());
        let changes = baseline.as_mut().map(|baseline| baseline.advance(snapshot.clone())).transpose()?;
        let diagnostics = if revision == 0 && !arguments.json {
            snapshot.diagnostics()
        } else {
            snapshot.errors_and_warnings()
        };
        effort.elapsed += start.elapsed();

        let report = Report { target: None, revision, effort, changes, diagnostics };
        if arguments.json {
            report.print_json(common)?;
        } else {
            report.print_text(common, || snapshot.instance_count())?;
        }
        baseline.get_or_insert_with(|| Baseline::new(snapshot));
        let edit = watcher.wait(project)?;
        project.apply(edit)?;
        revision += 1;
    }
}

/// Each revision reports the targets that it reaches, and those that have come or gone.
fn run_all(common: &Common, arguments: &Arguments, mut watcher: Watcher) -> Outcome {
    let (mut workspace, mut reached) = all::open(common, &arguments.dir)?;
    let mut baselines = BTreeMap::<Target, Baseline>::new();
    for revision in 0.. {
        let targets = workspace.targets(common.env.as_deref()).unwrap_or_default();
        workspace.retain(|target| targets.contains(target));
        for (target, _) in baselines.extract_if(.., |target, _| !targets.contains(target)) {
            writeln!(anstream::stderr(), "note: {} is no longer a root", render::inert(&target.to_string()))?;
        }
        for target in targets
            .iter()
            .filter(|it| reached.contains(it) || !baselines.contains_key(it))
            .collect::<Vec<_>>()
        {
            let (mut effort, project) = (Effort::default(), workspace.project(target)?);
            effort.add(project.revision());
            let snapshot = project.snapshot();
            let changes =
                baselines.get_mut(target).map(|baseline| baseline.advance(snapshot.clone())).transpose()?;
            baselines.entry(target.clone()).or_insert_with(|| Baseline::new(snapshot.clone()));
            let is_news = |it: &Changes| {
                !it.values().is_empty() || !it.appeared().is_empty() || !it.resolved().is_empty()
            };
            let is_shown = changes.as_ref().is_none_or(is_news);
            let report = Report {
                target: Some(target.clone()),
                revision,
                effort,
                changes,
                diagnostics: snapshot.errors_and_warnings(),
            };
            match arguments.json {
                true => report.print_json(common)?,
                false if is_shown => report.print_text(common, || snapshot.instance_count())?,
                false => {}
            }
        }
        reached = workspace.apply(watcher.wait(&workspace)?)?;
    }
    Ok(crate::Verdict::Pass)
}

struct Report {
    /// Under `--all`.
    target: Option<Target>,
    revision: u64,
    effort: Effort,
    /// Absent in the first revision.
    changes: Option<Changes>,
    diagnostics: Vec<Diagnostic>,
}

impl Report {
    fn print_json(&self, common: &Common) -> io::Result<()> {
        let Self { target, revision, effort, changes, diagnostics } = self;
        let mut out = render::json::stdout()?;
        let (elapsed, evaluated) = (effort.milliseconds(), effort.evaluated);
        write!(out, "{{{}", all::json_fields(target.as_ref()))?;
        write!(out, "\"revision\":{revision},\"elapsed_ms\":{elapsed:.3},\"evaluated\":{evaluated},")?;
        render::changes_json::fields(&mut out, common, changes.as_ref(), diagnostics)?;
        writeln!(out, "}}")?;
        out.flush()
    }

    fn print_text(&self, common: &Common, instances: impl FnOnce() -> usize) -> io::Result<()> {
        let mut out = BufWriter::new(anstream::stdout().lock());
        let mut totals = vec![match &self.changes {
            None => {
                let is_shown = |it: &&Diagnostic| self.target.is_none() || it.severity() == Severity::Error;
                render::diagnostics::print(
                    common,
                    &Vec::from_iter(self.diagnostics.iter().filter(is_shown).cloned()),
                )?;
                counted(instances(), "instance")
            }
            Some(changes) => {
                render::changes::print(&mut out, common, changes, CHANGES_SHOWN)?;
                render::changes::totals(changes)
            }
        }];
        for (severity, noun) in [(Severity::Error, "error"), (Severity::Warning, "warning")] {
            let count = self.diagnostics.iter().filter(|known| known.severity() == severity).count();
            totals.extend((count > 0).then(|| counted(count, noun)));
        }
        let (revision, totals) = (self.revision, totals.join(", "));
        let (evaluated, elapsed) = (self.effort.evaluated, self.effort.milliseconds());
        let effort = format!("{evaluated} evaluated in {elapsed:.1} ms");
        let target = self
            .target
            .as_ref()
            .map(|it| format!(" of {}", render::inert(&it.to_string())))
            .unwrap_or_default();
        writeln!(out, "revision {revision}{target}: {totals} {FAINT}({effort}){FAINT:#}\n")?;
        out.flush()
    }
}
