//! The `tflive` command. It uses nothing but the public library.

mod arguments;
mod commands;
mod lsp;
mod render;
mod watcher;

use std::io;
use std::process::ExitCode;

use crate::arguments::{Cli, Command};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How a command that ran to its end came out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Pass,
    /// The configuration has errors, or what was to be checked does not hold.
    Fail,
}

impl Verdict {
    fn fail_if(failed: bool) -> Self {
        if failed { Self::Fail } else { Self::Pass }
    }
}

/// Wrong usage, or an input that cannot be read.
type Failure = Box<dyn std::error::Error + Send + Sync>;

type Outcome = Result<Verdict, Failure>;

fn main() -> ExitCode {
    let Cli { common, command } = Cli::read();
    common.color.write_global();
    let outcome = match command {
        Command::Eval(arguments) => commands::eval::run(&common, &arguments),
        Command::Watch(arguments) => commands::watch::run(&common, &arguments),
        Command::Why(arguments) => commands::why::run(&common, &arguments),
        Command::Console(arguments) => commands::console::run(&common, &arguments),
        Command::Graph(arguments) => commands::graph::run(&common, &arguments),
        Command::Completions(arguments) => commands::completions::run(&arguments),
        Command::Diff(arguments) => commands::diff::run(&common, &arguments),
        Command::Lower(arguments) => commands::lower::run(&common, &arguments),
        Command::Init(arguments) => commands::init::run(&common, &arguments),
        Command::Check(arguments) => commands::check::run(&common, &arguments),
        Command::Roots(arguments) => commands::roots::run(&common, &arguments),
        Command::Test(arguments) => commands::test::run(&common, &arguments),
        Command::Lsp(arguments) => lsp::run(&common, &arguments),
    };
    match outcome {
        Ok(Verdict::Pass) => ExitCode::SUCCESS,
        Ok(Verdict::Fail) => ExitCode::from(1),
        // Whoever was reading has seen enough.
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            render::failure(&*error);
            ExitCode::from(2)
        }
    }
}
