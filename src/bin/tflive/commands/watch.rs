//! `tflive watch`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tflive::{Baseline, Changes, Diagnostic, Project, Revision, Severity};

use crate::Outcome;
use crate::arguments::Common;
use crate::render::{self, FAINT, counted};
use crate::watcher::Watcher;

/// How many changes a revision prints as text, so that a wide edit does not scroll everything away.
const CHANGES_SHOWN: usize = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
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
    let mut project = Project::open(&arguments.dir, common.options()?)?;
    let (mut baseline, mut revision) = (None::<Baseline>, 0_u64);
    loop {
        let mut effort = Effort::default();
        effort.add(project.revision());
        // Before printing, so that whatever is saved after a report makes exactly one more.
        while let Some(edit) = watcher.catch_up(&project)? {
            effort.add(&project.apply(edit)?);
        }
        let (start, snapshot) = (Instant::now(), project.snapshot());
        let changes = baseline.as_mut().map(|baseline| baseline.advance(snapshot.clone())).transpose()?;
        let diagnostics = snapshot.diagnostics();
        effort.elapsed += start.elapsed();

        let report = Report { revision, effort, changes, diagnostics };
        if arguments.json {
            report.print_json(common)?;
        } else {
            report.print_text(common, || snapshot.instance_count())?;
        }
        baseline.get_or_insert_with(|| Baseline::new(snapshot));
        let edit = watcher.wait(&project)?;
        project.apply(edit)?;
        revision += 1;
    }
}

struct Report {
    revision: u64,
    effort: Effort,
    /// Absent in the first revision.
    changes: Option<Changes>,
    diagnostics: Vec<Diagnostic>,
}

impl Report {
    fn print_json(&self, common: &Common) -> io::Result<()> {
        let Self { revision, effort, changes, diagnostics } = self;
        let mut out = render::json::stdout()?;
        let (elapsed, evaluated) = (effort.milliseconds(), effort.evaluated);
        write!(out, "{{\"revision\":{revision},\"elapsed_ms\":{elapsed:.3},\"evaluated\":{evaluated},")?;
        render::changes_json::fields(&mut out, common, changes.as_ref(), diagnostics)?;
        writeln!(out, "}}")?;
        out.flush()
    }

    fn print_text(&self, common: &Common, instances: impl FnOnce() -> usize) -> io::Result<()> {
        let mut out = BufWriter::new(anstream::stdout().lock());
        let mut totals = vec![match &self.changes {
            None => {
                render::diagnostics::print(common, &self.diagnostics)?;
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
        writeln!(out, "revision {revision}: {totals} {FAINT}({effort}){FAINT:#}\n")?;
        out.flush()
    }
}
