//! The command line.

use std::ffi::OsString;
use std::io::{IsTerminal, stderr, stdout};
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use tflive::{Dialect, Options, Preferences, Value};

use crate::commands;

/// Shows what a Terraform configuration evaluates to, with no init, credentials or plan.
#[derive(Parser)]
#[command(name = "tflive", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print variables, locals, instances and outputs
    Eval(commands::eval::Arguments),
    /// Evaluate everything, and print only diagnostics and totals
    Check(commands::check::Arguments),
    /// List the roots under a folder, with their environments
    Roots(commands::roots::Arguments),
    /// After each change on disk, print what changed in the values
    Watch(commands::watch::Arguments),
    /// Print what differs in the values between a commit and the working tree
    Diff(commands::diff::Arguments),
    /// Run the tests in *.tftest.hcl files, with no provider
    Test(commands::test::Arguments),
    /// Serve an editor on standard input and output
    Lsp(crate::lsp::Arguments),
    /// Install the modules, by running Terraform or OpenTofu
    Init(commands::init::Arguments),
    /// Write plain Terraform for the files that use the language extensions
    Lower(commands::lower::Arguments),
    /// Follow a value to its sources, or to what makes it unknown
    Why(commands::why::Arguments),
    /// Evaluate expressions in any module or resource instance
    Console(commands::console::Arguments),
    /// Print what depends on what, for Graphviz or Mermaid
    Graph(commands::graph::Arguments),
    /// Print a script that completes this command in a shell
    Completions(commands::completions::Arguments),
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    #[command(flatten)]
    assignments: Assignments,
    /// One of the environments that `tflive roots` lists
    #[arg(long, global = true, value_name = "NAME")]
    pub env: Option<String>,
    /// The value of terraform.workspace [env: TF_WORKSPACE]
    #[arg(long, global = true, value_name = "NAME")]
    workspace: Option<String>,
    /// Results for data sources and computed attributes, in the *.tfmock.hcl format
    #[arg(long, global = true, value_name = "FILE")]
    mocks: Vec<PathBuf>,
    /// The same from a state file, or from `terraform show -json` of a state or plan
    #[arg(long, global = true, value_name = "FILE")]
    state: Option<PathBuf>,
    /// The output of `terraform providers schema -json`
    #[arg(long, global = true, value_name = "FILE")]
    schema: Vec<PathBuf>,
    /// Evaluate as `terraform test` does with every provider mocked: types apply, but no defaults
    #[arg(long, global = true)]
    mock_providers: bool,
    /// Whose version of the language to follow
    #[arg(long, global = true)]
    dialect: Option<DialectName>,
    /// Reject whatever Terraform would reject, the language extensions included
    #[arg(long, global = true)]
    strict: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(0..=256))]
    threads: Option<u16>,
    #[command(flatten)]
    pub color: colorchoice_clap::Color,
    /// Print sensitive values in clear
    #[arg(long, global = true)]
    pub show_sensitive: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum DialectName {
    Terraform,
    #[value(name = "opentofu")]
    OpenTofu,
}

impl Cli {
    /// The command line, over the preferences of the root module that it names.
    pub fn read() -> Self {
        let matches = Self::command().get_matches_from(with_terraform_spellings(std::env::args_os()));
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let folder =
            matches.subcommand().and_then(|(_, command)| command.try_get_one::<PathBuf>("dir").ok()?);
        let stored = folder.map(Preferences::of).unwrap_or_default();
        if let (Some(color), Some(ValueSource::DefaultValue)) =
            (stored.color(), matches.value_source("color"))
        {
            cli.common.color.color = if color { ColorChoice::Always } else { ColorChoice::Never };
        }
        // A file in a repository must not put secrets into a log or a pull request.
        cli.common.show_sensitive |=
            stored.shows_sensitive() && stdout().is_terminal() && stderr().is_terminal();
        cli
    }
}

impl Common {
    /// Files named here are relative to where the command runs, not to the root module.
    pub fn options(&self) -> std::io::Result<Options> {
        let text =
            |(name, value): (OsString, OsString)| Some((name.into_string().ok()?, value.into_string().ok()?));
        let mut options = Options::new().environment(std::env::vars_os().filter_map(text));
        for assignment in &self.assignments.0 {
            options = match assignment {
                Assignment::Value(name, value) => options.var(name, value),
                Assignment::File(path) => options.var_file(std::path::absolute(path)?),
            };
        }
        for path in &self.mocks {
            options = options.mocks(std::path::absolute(path)?);
        }
        for path in &self.schema {
            options = options.schema(std::path::absolute(path)?);
        }
        if self.mock_providers {
            options = options.mock_providers(true);
        }
        if let Some(path) = &self.state {
            options = options.state(std::path::absolute(path)?);
        }
        if let Some(name) = &self.env {
            options = options.env(name);
        }
        if let Some(name) = &self.workspace {
            options = options.workspace(name);
        }
        if let Some(dialect) = self.dialect {
            options = options.dialect(match dialect {
                DialectName::Terraform => Dialect::Terraform,
                DialectName::OpenTofu => Dialect::OpenTofu,
            });
        }
        if self.strict {
            options = options.strict(true);
        }
        Ok(options.threads(self.threads.map_or(0, usize::from)))
    }

    /// A value as this user has asked to see it.
    pub fn shown(&self, value: Value) -> Value {
        if self.show_sensitive { value.reveal() } else { value }
    }
}

/// `--var` and `--var-file` in the order given, since the last one wins whichever it is.
struct Assignments(Vec<Assignment>);

#[derive(Clone)]
enum Assignment {
    Value(String, String),
    File(PathBuf),
}

#[derive(Args)]
struct AssignmentFlags {
    /// Set a root variable [env: TF_VAR_NAME]
    #[arg(long, global = true, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Set root variables from a file
    #[arg(long, global = true, value_name = "FILE")]
    var_file: Vec<PathBuf>,
}

impl FromArgMatches for Assignments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let AssignmentFlags { var, var_file } = AssignmentFlags::from_arg_matches(matches)?;
        let values = var.iter().map(|text| {
            // The text is not repeated, since it may be a secret.
            let malformed =
                || clap::Error::raw(clap::error::ErrorKind::InvalidValue, "--var takes NAME=VALUE");
            let (name, value) = text.split_once('=').ok_or_else(malformed)?;
            Ok(Assignment::Value(name.to_owned(), value.to_owned()))
        });
        let values: Vec<_> = values.collect::<Result<_, clap::Error>>()?;
        let positions = |flag| matches.indices_of(flag).into_iter().flatten();
        let files = positions("var_file").zip(var_file.into_iter().map(Assignment::File));
        let mut ordered: Vec<_> = positions("var").zip(values).chain(files).collect();
        ordered.sort_by_key(|(position, _)| *position);
        Ok(Self(ordered.into_iter().map(|(_, assignment)| assignment).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|assignments| *self = assignments)
    }
}

impl Args for Assignments {
    fn augment_args(command: clap::Command) -> clap::Command {
        AssignmentFlags::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        AssignmentFlags::augment_args_for_update(command)
    }
}

/// Terraform writes its long flags with one dash.
fn with_terraform_spellings(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    arguments.map(|argument| {
        match argument.to_str().map(|text| (text, text.split('=').next().unwrap_or(text))) {
            Some((_, "-no-color")) => "--color=never".into(),
            Some((
                text,
                "-var" | "-var-file" | "-json" | "-state" | "-filter" | "-test-directory" | "-junit-xml"
                | "-verbose" | "-help" | "-version",
            )) => format!("-{text}").into(),
            _ => argument,
        }
    })
}
