//! `tflive console`.

mod prompt;

use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use tflive::{Project, Snapshot};

use crate::Failure;
use crate::arguments::Common;
use crate::render::diagnostics::print_errors;
use crate::render::values::highlighted;
use crate::watcher::Watcher;
use crate::{Outcome, Verdict, render};

/// How long the system gets to report a save that came just before an expression.
const NEWS_DELAY: Duration = Duration::from_millis(20);

const HELP: &str = "\
Type an expression to see its value. Tab completes names, and an open bracket continues the line.
Saved files count at once.

  type(EXPR)       the type of a value
  :scope ADDRESS   enter a module or resource instance; alone, return to the root module
  :why ADDRESS     where the value at a full address comes from
  exit             leave, as Ctrl-D does";

#[derive(clap::Args)]
pub struct Arguments {
    /// The root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Evaluate inside this module or resource instance, where `self`, `each` and its locals work
    #[arg(long, value_name = "INSTANCE")]
    scope: Option<String>,
    /// Print the value of this expression and exit
    #[arg(short, long, value_name = "EXPR", allow_hyphen_values = true)]
    expression: Vec<String>,
}

struct Console<'a> {
    common: &'a Common,
    project: Project,
    /// Absent when there is no later moment at which files could differ.
    watcher: Option<Watcher>,
    scope: String,
    has_failed: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let watcher = arguments.expression.is_empty().then(|| Watcher::start(&arguments.dir)).transpose()?;
    let project = Project::open(&arguments.dir, common.options()?)?;
    print_errors(common, &project.snapshot().diagnostics())?;
    let mut console = Console { common, project, watcher, scope: String::new(), has_failed: false };
    console.enter(arguments.scope.as_deref().unwrap_or_default())?;
    if !arguments.expression.is_empty() {
        arguments.expression.iter().try_for_each(|expression| console.answer(expression))?;
    } else if io::stdin().is_terminal() {
        prompt::converse(&mut console)?;
        console.has_failed = false;
    } else {
        console.read_piped()?;
    }
    let verdict = Verdict::fail_if(console.has_failed || console.project.snapshot().has_errors());
    // Ending the process frees memory faster.
    std::mem::forget(console);
    Ok(verdict)
}

fn is_farewell(line: &str) -> bool {
    matches!(line.trim(), "exit" | "quit" | ":q")
}

impl Console<'_> {
    fn enter(&mut self, scope: &str) -> Result<(), tflive::Error> {
        self.project.snapshot().evaluate(scope, "null").map(|_| scope.clone_into(&mut self.scope))
    }

    /// Takes in what was saved since the last call.
    fn refresh(&mut self) -> Result<Snapshot, Failure> {
        let (before, revision) = (self.project.snapshot(), self.project.revision().number());
        if let Some(watcher) = &mut self.watcher {
            while let Some(edit) = watcher.wait_at_most(&self.project, NEWS_DELAY)? {
                self.project.apply(edit)?;
            }
        }
        let snapshot = self.project.snapshot();
        if self.project.revision().number() != revision {
            print_errors(self.common, snapshot.changes_since(&before).appeared())?;
        }
        Ok(snapshot)
    }

    fn read_piped(&mut self) -> Result<(), Failure> {
        let (mut input, mut text) = (BufReader::new(io::stdin()), String::new());
        loop {
            let may_have_waited = input.buffer().is_empty();
            let is_over = input.read_line(&mut text)? == 0;
            if may_have_waited && !is_over {
                self.refresh()?;
            }
            if is_farewell(&text) {
                return Ok(());
            }
            if is_over || !tflive::is_incomplete(&text) {
                self.answer(&std::mem::take(&mut text))?;
            }
            if is_over {
                return Ok(());
            }
        }
    }

    /// A mistake in the line is printed. Only a failure to print is returned.
    fn answer(&mut self, line: &str) -> io::Result<()> {
        match self.reply(line.trim_start_matches('\u{feff}').trim()) {
            Ok(text) => anstream::stdout().write_all(text.as_bytes()),
            Err(error) => {
                self.has_failed = true;
                render::failure(&*error);
                Ok(())
            }
        }
    }

    fn reply(&mut self, line: &str) -> Result<String, Failure> {
        let snapshot = self.project.snapshot();
        // The newline ends a heredoc.
        let value_of = |text: &str| {
            snapshot.evaluate(&self.scope, &format!("{text}\n")).map(|value| self.common.shown(value))
        };
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        Ok(match word {
            _ if line.lines().all(|line| line.starts_with('#') || line.starts_with("//")) => String::new(),
            "help" | ":help" => format!("{HELP}\n"),
            ":scope" => self.enter(rest.trim()).map(|()| String::new())?,
            ":why" => {
                let mut tree = Vec::new();
                render::tree::print(&mut tree, self.common, &snapshot.why(rest.trim())?)?;
                String::from_utf8(tree)?
            }
            _ if word.starts_with(':') => {
                return Err(format!("there is no command `{word}`; try `help`").into());
            }
            _ => {
                match line.strip_prefix("type").filter(|call| call.starts_with('(') && call.ends_with(')')) {
                    Some(operand) => format!("{}\n", render::inert(&value_of(operand)?.type_name())),
                    None => format!("{}\n", highlighted(&value_of(line)?.to_string())),
                }
            }
        })
    }
}
