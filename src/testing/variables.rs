//! The values that a test file and its runs give to variables.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use tflive_config::ConstantHost;
use tflive_config::files::FileSystem;
use tflive_config::finding::{Finding, Place};
use tflive_config::supplied::{Assignment, Supplied, Trial};
use tflive_config::test_file::{Declared, TestFile, names_after};
use tflive_engine::{Halt, Marks, Step, Value, evaluate, traverse};
use tflive_queries::without_quotations;
use tflive_syntax::{Attribute, Code, Name};

use super::Tests;
use super::file::FileRunner;

pub(super) struct FileVariables {
    /// Those of the test directory, which count only for the files in it.
    pub files: Vec<PathBuf>,
    outside: Supplied,
    /// `None` after a mistake, and while one is being evaluated.
    known: BTreeMap<Name, Option<(Value, Place)>>,
}

/// Why a value cannot be had.
pub(super) enum Lack {
    /// A variable of the file has failed, which is reported with the file.
    Skipped,
    Mistakes(Vec<Finding>),
}

impl FileVariables {
    pub fn new(tests: &Tests, file: &TestFile) -> Self {
        let (disk, is_inside) = (
            &tests.setting.seat.files,
            file.source.path.parent() == Some(&tests.directory) && tests.directory != tests.root(),
        );
        let names =
            disk.list(&tests.directory).into_iter().flatten().filter_map(|(name, _)| name.into_string().ok());
        let stem = |name: &str| name.trim_end_matches(".json").to_owned();
        let mut names = Vec::from_iter(names.filter(|name| {
            is_inside && (stem(name) == "terraform.tfvars" || stem(name).ends_with(".auto.tfvars"))
        }));
        names.sort_by_key(|name| stem(name) != "terraform.tfvars");
        let (files, mut settings) =
            (Vec::from_iter(names.iter().map(|name| tests.directory.join(name))), tests.settings());
        settings.assignments.extend(files.iter().cloned().map(Assignment::File));
        Self { files, outside: Supplied::load(tests.root(), &settings, disk), known: BTreeMap::new() }
    }
}

impl FileRunner<'_> {
    /// `None` if neither the file nor anything outside sets it.
    pub(super) fn variable(&mut self, name: &Name) -> Option<Result<(Value, Place), Lack>> {
        let file = self.file;
        let (written, declared) = (
            file.variables.iter().find(|it| it.name.text == *name),
            file.declared.iter().find(|it| it.name == *name),
        );
        if written.is_none() && declared.is_none() {
            let value = self.variables.outside.variables.value(name, None)?.ok()?;
            return Some(Ok((value, Place::start_of(&file.source.path))));
        }
        if !self.variables.known.contains_key(name) {
            self.variables.known.insert(name.clone(), None);
            let (found, span) = match (written, declared) {
                (Some(attribute), _) => (self.evaluate(attribute), attribute.name.span),
                (_, declared) => declared.map(|it| (self.declared_value(it), it.header))?,
            };
            let found = found.map_err(|lack| match lack {
                Lack::Mistakes(findings) => self.findings.extend(findings),
                Lack::Skipped => {}
            });
            self.variables
                .known
                .insert(name.clone(), found.ok().map(|value| (value, file.source.place(span))));
        }
        Some(self.variables.known[name].clone().ok_or(Lack::Skipped))
    }

    fn declared_value(&mut self, declared: &Declared) -> Result<Value, Lack> {
        let mistake = |summary: String| {
            Lack::Mistakes(vec![
                Finding::error(Code::InvalidVariableValue, summary)
                    .at(self.file.source.place(declared.header)),
            ])
        };
        let (unset, misfit) = (
            mistake(format!("`var.{}` has no value", declared.name)),
            mistake(format!("the value does not fit the type of `var.{}`", declared.name)),
        );
        let value = match (
            self.variables.outside.variables.value(&declared.name, declared.constraint.as_ref()),
            &declared.default,
        ) {
            (Some(Ok(value)), _) => value,
            (None, Some(default)) => self.evaluate(default)?,
            _ => return Err(unset),
        };
        let value = declared
            .constraint
            .as_ref()
            .map_or(Ok(value.clone()), |it| it.apply(&value))
            .map_err(|_| misfit)?;
        Ok(value.with_marks(if declared.is_sensitive { Marks::SENSITIVE } else { Marks::NONE }))
    }

    /// A mistake counts even where no run needs the value.
    pub(super) fn evaluate_unused_variables(&mut self) {
        let is_ready = |it: &&Attribute| {
            names_after(&it.expression, "run").all(|(name, _)| self.outputs.contains_key(name))
        };
        for attribute in Vec::from_iter(self.file.variables.iter().filter(is_ready)) {
            self.variable(&attribute.name.text);
        }
    }

    /// An object of the variables that some expressions name, as far as the file or the outside sets them.
    pub(super) fn named_variables<'e>(
        &mut self,
        attributes: impl Iterator<Item = &'e Attribute>,
    ) -> Result<Vec<(Name, Value)>, Lack> {
        let names = attributes.flat_map(|it| names_after(&it.expression, "var")).map(|(name, _)| name);
        names.filter_map(|name| Some(self.variable(name)?.map(|(value, _)| (name.clone(), value)))).collect()
    }

    pub(super) fn evaluate(&mut self, attribute: &Attribute) -> Result<Value, Lack> {
        let variables = Value::object(self.named_variables([attribute].into_iter())?);
        let runs =
            Value::object(self.outputs.iter().map(|(name, outputs)| (name.clone(), outputs.values.clone())));
        let Attribute { expression, map, .. } = attribute;
        let unknown_parts = RefCell::new(Vec::new());
        let resolve = |root: &Name, at, steps: &[Step]| {
            let value = match root.as_str() {
                "var" => traverse(&variables, steps)?,
                "run" => traverse(&runs, steps)?,
                _ => {
                    return Err(tflive_engine::Error::new(
                        Code::InvalidReference,
                        at,
                        "only `var` and `run` can be named here",
                    )
                    .into());
                }
            };
            unknown_parts.borrow_mut().extend((!value.is_wholly_known()).then_some(at));
            Ok(value)
        };
        let (seat, trial) = (&self.tests.setting.seat, Trial { is_applying: true, ..self.trial.clone() });
        let mut host = ConstantHost::in_folder(&seat.folder, &seat.files, resolve);
        host.trial = Some((&trial, self.file.source.place(attribute.name.span).range.start << 8));
        let (result, read) = (evaluate(expression, expression.root(), &mut host), host.paths_read);
        self.tests.watched.extend(read);
        let finding = |code, summary: &str, at| {
            Finding::error(code, without_quotations(summary)).at(self.file.source.place(map.span(at)))
        };
        match (result, unknown_parts.into_inner().first()) {
            (Ok(_), Some(at)) => Err(Lack::Mistakes(vec![finding(
                Code::InvalidReference,
                "this output of an earlier run is unknown, since that run only plans",
                *at,
            )])),
            (Ok(value), None) => Ok(value),
            (Err(Halt::Errors(errors)), _) => {
                Err(Lack::Mistakes(errors.iter().map(|it| finding(it.code, &it.summary, it.place)).collect()))
            }
            (Err(_), _) => Err(Lack::Skipped),
        }
    }
}
