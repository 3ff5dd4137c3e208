//! The console in a terminal: line editing, history and completion.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor};
use tflive::{Snapshot, Value};

use super::{Console, is_farewell};
use crate::Failure;
use crate::render::inert;

const HISTORY_LINES: usize = 1000;

struct Assistant<'a, 'b>(&'a RefCell<&'a mut Console<'b>>);

pub(super) fn converse(console: &mut Console) -> Result<(), Failure> {
    let console = RefCell::new(console);
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_LINES)?;
    let mut editor = Editor::<_, FileHistory>::with_config(config.build())?;
    editor.set_helper(Some(Assistant(&console)));
    // The console is as useful with no history on disk, so a failure to keep it is no error.
    let history = history_file();
    let _ = history.as_ref().map(|file| editor.load_history(file));
    loop {
        let prompt = format!("{}> ", inert(&console.borrow().scope));
        let line = match editor.readline(&prompt) {
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Ok(line) if is_farewell(&line) => return Ok(()),
            line => line?,
        };
        editor.add_history_entry(&line)?;
        let _ = history.as_ref().map(|file| editor.append_history(file));
        console.borrow_mut().refresh()?;
        console.borrow_mut().answer(&line)?;
    }
}

/// In the user's own state folder, never in the project, where it could be committed.
fn history_file() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = chosen.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("tflive");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

impl rustyline::Helper for Assistant<'_, '_> {}

impl rustyline::highlight::Highlighter for Assistant<'_, '_> {}

impl rustyline::hint::Hinter for Assistant<'_, '_> {
    type Hint = String;
}

impl Validator for Assistant<'_, '_> {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(match tflive::is_incomplete(&format!("{}\n", context.input())) {
            true => ValidationResult::Incomplete,
            false => ValidationResult::Valid(None),
        })
    }
}

impl Completer for Assistant<'_, '_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let mut console = self.0.borrow_mut();
        let snapshot = console.refresh().map_err(|error| std::io::Error::other(error.to_string()))?;
        let scope = if line.starts_with(':') { "" } else { &console.scope };
        let start = reference_start(&line[..cursor]);
        Ok((start, completions(&snapshot, scope, &line[start..cursor], |value| console.common.shown(value))))
    }
}

/// Where the reference starts that a text ends in. It may stop inside a quoted key.
fn reference_start(text: &str) -> usize {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
    let mut rest = match text.rsplit_once("[\"") {
        Some((before, key))
            if !key.contains('"') && before.ends_with(|last| is_plain(last) || last == ']') =>
        {
            before
        }
        _ => text,
    };
    loop {
        rest = rest.trim_end_matches(is_plain);
        match rest.strip_suffix(']').and_then(|inside| inside.rsplit_once('[')) {
            Some((before, _)) => rest = before,
            None => return rest.len(),
        }
    }
}

/// Declared names up to their next dot, and the members of the value that is named so far.
fn completions(snapshot: &Snapshot, scope: &str, typed: &str, shown: impl Fn(Value) -> Value) -> Vec<String> {
    let names = snapshot.names(scope).unwrap_or_default().into_iter().filter(|name| name.starts_with(typed));
    let mut found: BTreeSet<_> = names
        .map(|name| {
            name[typed.len()..].find('.').map_or(name.clone(), |dot| name[..=typed.len() + dot].to_owned())
        })
        .collect();
    let open_key = typed.rfind("[\"").filter(|at| !typed[*at..].contains(']'));
    if let Some(cut) = open_key.or(typed.rfind('.'))
        && let Ok(value) = snapshot.evaluate(scope, &typed[..cut]).map(shown)
    {
        let (base, begun) = (&typed[..cut], typed[cut..].trim_start_matches(['.', '[', '"']));
        let keys = value.entries().into_iter().flatten().map(|(key, _)| key);
        found.extend(keys.filter(|key| key.starts_with(begun)).map(|key| {
            let is_name = key.starts_with(|first: char| first.is_alphabetic() || first == '_')
                && key.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
            match is_name && open_key.is_none() {
                true => format!("{base}.{key}"),
                false => format!("{base}[{}]", quoted(key)),
            }
        }));
    }
    found.into_iter().collect()
}

fn quoted(key: &str) -> String {
    inert(&serde_json::Value::from(key).to_string()).replace("${", "$${").replace("%{", "%%{")
}

#[cfg(test)]
mod tests {
    use tflive::{Options, Project};

    use super::*;

    #[test]
    fn completes_names_and_then_the_members_of_values() {
        let text = r#"
            locals {
              tags   = { Name = { first = 1 }, "a.b" = { c = 2 } }
              secret = sensitive({ hidden = 1 })
            }
            resource "terraform_data" "a" {
              for_each = { x = { port = 80 } }
            }"#;
        let project = Project::in_memory([("main.tf", text)], Options::new()).unwrap();
        let complete = |scope, line: &str| {
            completions(&project.snapshot(), scope, &line[reference_start(line)..], |value| value).join(" ")
        };
        assert_eq!(complete("", "1 + loc"), "local.");
        assert_eq!(complete("", "uppe"), "upper(");
        assert_eq!(complete("", "upper(local."), "local.secret local.tags");
        assert_eq!(complete("", "[local.tags."), r#"local.tags.Name local.tags["a.b"]"#);
        assert_eq!(complete("", r#"local.tags["a."#), r#"local.tags["a.b"]"#);
        assert_eq!(complete("", r#""${local.tags["a.b"]."#), r#"local.tags["a.b"].c"#);
        assert_eq!(complete("", "local.secret."), "");
        assert_eq!(complete(r#"terraform_data.a["x"]"#, "each.value.p"), "each.value.port");
    }
}
