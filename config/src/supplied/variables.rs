//! Values for the root module's variables, with Terraform's precedence.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::ignored_attributes::ignored_attributes;
use tflive_engine::{Constraint, Type, Value, evaluate_constant};
use tflive_syntax::{Attribute, Code, Expr, Item, Name, parse_expression};

use super::reader::{InputReader, has_suffix};
use super::source::{InputFile, invalid_value};
use super::surroundings;
use super::{Assignment, Settings, SettingsFile, Stored, UnitInputs, unit_inputs};
use crate::files::FileKind;
use crate::finding::{Finding, Level, Place};

/// Where a root variable is set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssignedBy {
    File(Place),
    Flag,
    Environment,
}

/// The winning assignment to each name.
#[derive(Default, PartialEq, Eq)]
pub struct Variables {
    assigned: BTreeMap<Name, (Written, AssignedBy)>,
    /// A file could be read only in part, and its rest may assign any name.
    is_incomplete: bool,
    /// An unknown that may give any other name a value.
    unknown_rest: Option<Value>,
    /// The objects and tuples that variables files give.
    structures: BTreeMap<Name, Structure>,
}

#[derive(PartialEq, Eq)]
enum Written {
    /// A string or an expression, depending on the variable's type.
    Text(String),
    Value(Value),
    /// An input of a Terragrunt unit, which arrives as text.
    Input(Value),
    /// Its mistake is reported with its file.
    Broken,
}

/// A value as it is written in a file.
struct Structure {
    attribute: Attribute,
    place: Place,
}

impl PartialEq for Structure {
    fn eq(&self, other: &Self) -> bool {
        self.place == other.place
    }
}

impl Eq for Structure {}

/// Everything but files that decides the variables.
#[derive(PartialEq)]
pub(super) struct Request {
    environment: Vec<(Name, String)>,
    stored: Vec<Stored>,
    unit: Option<Arc<UnitInputs>>,
    environment_flags: Vec<(&'static str, String)>,
    flags: Vec<Assignment>,
}

impl Request {
    pub fn new(settings: &Settings, stored: &SettingsFile) -> Self {
        let variable =
            |(name, text): (&String, &String)| Some((name.strip_prefix("TF_VAR_")?.into(), text.clone()));
        Self {
            environment: settings.environment.iter().filter_map(variable).collect(),
            stored: stored.variables.clone(),
            unit: settings.unit.clone(),
            environment_flags: surroundings::flags_in(&settings.environment),
            flags: settings.assignments.clone(),
        }
    }
}

impl Variables {
    pub(super) fn load(request: &Request, reader: &mut InputReader) -> Self {
        let mut variables = Self::default();
        let unit = request.unit.as_deref();
        let add_inputs = |variables: &mut Self, inputs: &[(Name, Value, Place)]| {
            let written = inputs
                .iter()
                .cloned()
                .map(|(name, value, place)| (name, (Written::Input(value), AssignedBy::File(place))));
            variables.assigned.extend(written);
        };
        variables.unknown_rest = unit.and_then(|unit| unit.unknown_rest.clone());
        add_inputs(&mut variables, unit.map_or(&[], |unit| &unit.inputs));
        for (name, text) in &request.environment {
            variables.assigned.insert(name.clone(), (Written::Text(text.clone()), AssignedBy::Environment));
        }
        add_inputs(&mut variables, unit.map_or(&[], |unit| &unit.environment));
        for path in ["terraform.tfvars", "terraform.tfvars.json"].map(|name| reader.root.join(name)) {
            if reader.kind(&path) == Some(FileKind::File) {
                variables.add_file(&path, reader);
            }
        }
        let automatic = reader.list(reader.root, &[".auto.tfvars", ".auto.tfvars.json"]);
        automatic.iter().for_each(|path| variables.add_file(path, reader));
        for stored in request.stored.iter().cloned() {
            match stored {
                Stored::File(path) => variables.add_file(&path, reader),
                Stored::Value(name, value, place) => {
                    drop(variables.assigned.insert(name, (Written::Value(value), AssignedBy::File(place))))
                }
            }
        }
        let implied: Vec<_> = request
            .environment_flags
            .iter()
            .flat_map(|flags| surroundings::assignments(flags, reader))
            .collect();
        let extra = unit.into_iter().flat_map(|unit| &unit.extra).map(Option::as_ref);
        for flag in implied.iter().map(Some).chain(extra).chain(request.flags.iter().map(Some)) {
            let Some(flag) = flag else {
                // An unknown argument may set any variable.
                (variables.assigned, variables.unknown_rest) = (BTreeMap::new(), Some(Value::dynamic()));
                continue;
            };
            match flag {
                Assignment::File(path) => variables.add_file(path, reader),
                Assignment::Evaluated(name, value, place) => {
                    variables.assigned.insert(
                        name.clone(),
                        (Written::Value(value.clone()), AssignedBy::File(place.clone())),
                    );
                }
                Assignment::Value(name, text) => {
                    variables.assigned.insert(name.into(), (Written::Text(text.clone()), AssignedBy::Flag));
                }
            }
        }
        variables
    }

    fn add_file(&mut self, path: &Path, reader: &mut InputReader) {
        let Some(text) = reader.text(path) else { return };
        let source = InputFile::parse(path, text, reader);
        // Unlike the native syntax, JSON has no place to pick up again after a mistake.
        if has_suffix(path, &[".json"])
            && source.file.errors().any(|error| error.code != Code::DuplicateArgument)
        {
            self.assigned.values_mut().for_each(|(written, _)| *written = Written::Broken);
            self.is_incomplete = true;
        }
        for item in source.file.items() {
            if let Item::Attribute(attribute) = item
                && attribute.expression.nodes().any(|(_, node)| matches!(node, Expr::Object(_)))
            {
                let place = source.place(attribute.name.span);
                self.structures
                    .insert(attribute.name.text.clone(), Structure { attribute: attribute.clone(), place });
            }
            let (name, written) = match item {
                Item::Attribute(attribute) => (
                    &attribute.name,
                    source.constant(attribute, reader).map_or(Written::Broken, Written::Value),
                ),
                Item::Block(block) => {
                    let finding =
                        Finding::error(Code::UnexpectedBlock, "a variables file cannot hold blocks")
                            .detail("Give a value as `name = value`. Variables are declared in `.tf` files.");
                    reader.report(finding.at(source.place(block.header())));
                    if !block.labels.is_empty() {
                        continue;
                    }
                    // Most likely an object whose `=` was forgotten.
                    (&block.kind, Written::Broken)
                }
            };
            self.assigned.insert(name.text.clone(), (written, AssignedBy::File(source.place(name.span))));
        }
    }

    /// The winning assignment, not converted. `constraint` is the variable's `type`, if it has one.
    /// `Some(Err(None))` means that its text is broken and is reported already.
    pub fn value(
        &self,
        name: &str,
        constraint: Option<&Constraint>,
    ) -> Option<Result<Value, Option<Finding>>> {
        let Some((written, origin)) = self.assigned.get(name) else {
            let member = |rest: &Value| {
                Value::dynamic().standing_for(tflive_engine::Term::member(rest, Value::string(name)))
            };
            return self.is_incomplete.then_some(Err(None)).or(self
                .unknown_rest
                .as_ref()
                .map(member)
                .map(Ok));
        };
        let is_literal =
            matches!(constraint.map(Constraint::ty), None | Some(Type::String | Type::Number | Type::Bool));
        Some(match written {
            Written::Value(value) => Ok(value.clone()),
            Written::Broken => Err(None),
            Written::Input(value) => {
                let place = if let AssignedBy::File(place) = origin { Some(place.clone()) } else { None };

                unit_inputs::received(value, is_literal, |text| evaluate_text(name, text, origin))
                    .map_err(|finding| Some(finding.at(place)))
            }
            Written::Text(text) if is_literal => Ok(Value::string(text.as_str())),
            Written::Text(text) => evaluate_text(name, text, origin).map_err(|finding| Some(*finding)),
        })
    }

    pub fn origin(&self, name: &str) -> Option<AssignedBy> {
        self.assigned.get(name).map(|(_, origin)| origin.clone())
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.assigned.keys()
    }

    /// Warnings about the attributes in variables files that the variable's type drops.
    pub fn ignored_attributes<'a>(&self, type_of: impl Fn(&Name) -> Option<&'a Type>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (name, Structure { attribute, place }) in &self.structures {
            let Some(ty) = type_of(name) else { continue };
            let offset = place.range.start - attribute.name.span.start as usize;
            for warning in ignored_attributes(&attribute.expression, name, ty) {
                let key = attribute.map.span(warning.place);
                let place =
                    Place { range: offset + key.start as usize..offset + key.end as usize, ..place.clone() };
                findings.push(warning.placed(Some(place), |_| None));
            }
        }
        findings
    }

    /// Assignments to undeclared variables: an error for `--var`, a warning for a file, and nothing for
    /// the environment, which many configurations share.
    pub fn undeclared(&self, is_declared: &dyn Fn(&str) -> bool) -> Vec<Finding> {
        let undeclared = self.assigned.iter().filter(|(name, _)| !is_declared(name));
        let findings = undeclared.filter_map(|(name, (written, origin))| {
            let (level, giver, place) = match (written, origin) {
                (Written::Broken | Written::Input(_), _) | (_, AssignedBy::Environment) => return None,
                (_, AssignedBy::Flag) => (Level::Error, "`--var`", None),
                (_, AssignedBy::File(place)) => (Level::Warning, "this file", Some(place.clone())),
            };
            let summary = format!("{giver} sets `{name}`, which the root module does not declare");
            Some(Finding::error(Code::UndeclaredVariable, summary).level(level).at(place))
        });
        findings.collect()
    }
}

fn evaluate_text(name: &str, text: &str, origin: &AssignedBy) -> Result<Value, Box<Finding>> {
    let giver = if *origin == AssignedBy::Flag { "`--var`".to_owned() } else { format!("`TF_VAR_{name}`") };
    let hint = format!(
        "The variable's type is not a string, number or bool, so {giver} must hold an expression, such as \
         `[\"a\", \"b\"]`."
    );
    let Ok(parsed) = parse_expression(text) else {
        let summary = format!("the value given for `{name}` is not a valid expression");
        return Err(Finding::error(Code::Syntax, summary).detail(hint).into());
    };
    evaluate_constant(&parsed.expression, parsed.expression.root()).map_err(|errors| {
        let finding = invalid_value(name, &parsed.expression, &errors[0]);
        let detail = format!("{hint} {}", finding.detail);
        finding.detail(detail.trim_end()).into()
    })
}
