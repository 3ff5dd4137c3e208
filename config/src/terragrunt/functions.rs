//! The functions that Terragrunt adds to Terraform's.

use std::path::{Path, PathBuf};

use tflive_engine::{Type, Value, convert, forward_slashes};
use tflive_syntax::{Code, ExprId};

use super::UNIT_FILE;
use super::scope::Scope;
use crate::configuration::version;
use crate::files::{FileKind, FileSystem, normalized, relative, repository_top};
use crate::finding::{Finding, Level};
use crate::supplied::json_text;

/// Each with the least and the most arguments that it takes.
const COMPUTED: [(&str, usize, usize); 18] = [
    ("constraint_check", 2, 2),
    ("find_in_parent_folders", 0, 2),
    ("get_env", 1, 2),
    ("get_original_terragrunt_dir", 0, 0),
    ("get_parent_terragrunt_dir", 0, 1),
    ("get_path_from_repo_root", 0, 0),
    ("get_path_to_repo_root", 0, 0),
    ("get_platform", 0, 0),
    ("get_repo_root", 0, 0),
    ("get_terraform_command", 0, 0),
    ("get_terragrunt_dir", 0, 0),
    ("get_terragrunt_source_cli_flag", 0, 0),
    ("get_working_dir", 0, 0),
    ("mark_as_read", 1, 1),
    ("path_relative_from_include", 0, 1),
    ("path_relative_to_include", 0, 1),
    ("read_terragrunt_config", 1, 2),
    ("read_tfvars_file", 1, 1),
];
const UNKNOWN: [&str; 4] =
    ["deep_merge", "get_default_retryable_errors", "get_terraform_cli_args", "mark_glob_as_read"];
const COMMANDS: [(&str, &str); 4] = [
    ("input", "apply import init plan refresh"),
    ("locking", "apply destroy import plan refresh taint untaint"),
    ("parallelism", "apply plan destroy"),
    ("vars", "apply console destroy import plan push refresh"),
];

fn gives_unknown_text(name: &str) -> bool {
    matches!(name, "run_cmd" | "sops_decrypt_file") || name.starts_with("get_aws_")
}

fn commands(name: &str) -> Option<&'static str> {
    let need = name.strip_prefix("get_terraform_commands_that_need_")?;
    COMMANDS.iter().find(|(known, _)| *known == need).map(|(_, commands)| *commands)
}

pub(super) fn exists(name: &str) -> bool {
    COMPUTED.iter().any(|it| it.0 == name)
        || UNKNOWN.contains(&name)
        || gives_unknown_text(name)
        || commands(name).is_some()
}

fn path_value(path: &Path) -> Value {
    Value::string(forward_slashes(path))
}

impl Scope<'_> {
    pub(super) fn call(
        &mut self,
        name: &str,
        at: ExprId,
        arguments: &[Value],
        is_caught: bool,
    ) -> Result<Value, String> {
        let Some((_, least, most)) = COMPUTED.iter().find(|it| it.0 == name) else {
            return Ok(match commands(name) {
                Some(commands) => Value::list(Type::String, commands.split(' ').map(Value::string)),
                None if gives_unknown_text(name) => Value::unknown(Type::String),
                None => Value::dynamic(),
            });
        };
        if !(least..=most).contains(&&arguments.len()) {
            return Err(format!("it does not take {} arguments", arguments.len()));
        }
        let text = |value: &Value| Some(convert(value, &Type::String).ok()?.as_str()?.to_owned());
        let texts = if name == "read_terragrunt_config" { &arguments[..1] } else { arguments };
        let texts: Vec<_> =
            texts.iter().map(text).collect::<Option<_>>().ok_or("its arguments must be strings")?;
        let (run, here, first) = (self.run, self.here, texts.first().map_or("", String::as_str));
        let top = |value: fn(&Path, &Path) -> Value| {
            repository_top(run.request.files, here)
                .map_or(Value::unknown(Type::String), |top| value(top, here))
        };
        let place = self.source.place(self.attribute.expect("a call is in an attribute").map.span(at));
        Ok(match name {
            "get_terragrunt_dir" => path_value(here),
            "get_original_terragrunt_dir" => path_value(run.request.folder),
            "get_parent_terragrunt_dir" => path_value(&self.included_folder(first)?),
            "path_relative_to_include" => Value::string(relative(&self.included_folder(first)?, here)),
            "path_relative_from_include" => Value::string(relative(here, &self.included_folder(first)?)),
            "get_repo_root" => top(|top, _| path_value(top)),
            "get_path_from_repo_root" => top(|top, here| Value::string(relative(top, here))),
            "get_path_to_repo_root" => top(|top, here| Value::string(relative(here, top))),
            "get_terraform_command" => Value::string(run.request.command),
            "get_platform" => Value::string(std::env::consts::OS.replace("macos", "darwin")),
            "get_terragrunt_source_cli_flag" => Value::string(run.variable("TG_SOURCE").unwrap_or_default()),
            "get_working_dir" => run.working_path(),
            "mark_as_read" => Value::string(first),
            "constraint_check" => {
                version::allows(&texts[1], first).ok_or("the version or the constraint is malformed")?.into()
            }
            "find_in_parent_folders" => {
                let wanted = if first.is_empty() { UNIT_FILE } else { first };
                let found = here
                    .ancestors()
                    .skip(1)
                    .map(|folder| normalized(&folder.join(wanted.trim_start_matches('/'))))
                    .find(|path| run.kind(path).is_some());
                found
                    .map(|path| path_value(&path))
                    .or(texts.get(1).map(Value::string))
                    .ok_or(format!("no folder above has `{wanted}`"))?
            }
            "get_env" => match run.request.environment.get(first).or(texts.get(1)) {
                Some(text) => Value::string(text),
                None if is_caught => return Err(format!("`{first}` is not set")),
                None => {
                    let summary =
                        format!("the environment variable `{first}` is not set, so what reads it is unknown");
                    run.report(
                        Finding::error(Code::UnsetEnvironment, summary).level(Level::Warning).at(place),
                    );
                    Value::unknown(Type::String)
                }
            },
            "read_terragrunt_config" => self.read_config(first, arguments.get(1))?,
            _ => {
                let path = normalized(&here.join(first));
                let bytes = run
                    .files_at(&path)
                    .read(&path)
                    .map_err(|error| format!("cannot read `{first}`: {error}"))?;
                match first.ends_with(".json") {
                    true => Value::string(String::from_utf8_lossy(&bytes)),
                    false => Value::string(json_text(
                        &run.variables_in(&path, &place).ok_or("the file must hold only constants")?,
                        false,
                    )),
                }
            }
        })
    }

    fn included_folder(&self, label: &str) -> Result<PathBuf, String> {
        match &self.includes[..] {
            [] => Ok(self.here.to_owned()),
            [(_, only)] => Ok(only.clone()),
            all => all
                .iter()
                .find(|(own, _)| own == label)
                .map(|(_, folder)| folder.clone())
                .ok_or("it needs the label of an `include` block".into()),
        }
    }

    fn read_config(&self, name: &str, default: Option<&Value>) -> Result<Value, String> {
        let (run, mut path) = (self.run, normalized(&self.here.join(name)));
        if run.kind(&path) == Some(FileKind::Folder) {
            path.push(UNIT_FILE);
        }
        if run.kind(&path).is_none() {
            return default
                .cloned()
                .ok_or(format!("there is no file `{}`", relative(run.request.folder, &path)));
        }
        if let Some(start) = run.open.borrow().iter().position(|open| *open == path) {
            let steps = run.open.borrow()[start..]
                .iter()
                .chain([&path])
                .map(|it| format!("`{}`", relative(run.request.folder, it)))
                .collect::<Vec<_>>();
            return Err(format!("these files read each other: {}", steps.join(" -> ")));
        }
        if !run.read.borrow().contains_key(&path) {
            let value = run.config(&path).to_value();
            run.read.borrow_mut().insert(path.clone(), value);
        }
        Ok(run.read.borrow()[&path].clone())
    }
}
