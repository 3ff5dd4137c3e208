//! The settings of a Terragrunt file, and how those of a unit lie over an included file's.

use std::collections::BTreeMap;

use tflive_engine::Value;
use tflive_syntax::{Code, Name};

use super::Run;
use crate::finding::{Finding, Place};

/// Blocks of one kind in order, each with its label and an object of its attributes.
pub(super) type Labelled = Vec<(Name, Value, Place)>;

const COPY_FILTERS: [&str; 2] = ["include_in_copy", "exclude_from_copy"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strategy {
    None,
    Shallow,
    Deep,
}

#[derive(Default)]
pub(super) struct Config {
    pub locals: Option<Value>,
    pub inputs: BTreeMap<Name, (Value, Place)>,
    /// An unknown that may hold any other input.
    pub unknown_inputs: Option<Value>,
    /// The attributes of the `terraform` block.
    pub terraform: Option<BTreeMap<Name, Value>>,
    pub source_place: Option<Place>,
    pub extra_arguments: Labelled,
    /// Those that may run before a plan.
    pub hooks: Labelled,
    pub remote_state: Option<(Value, Place)>,
    pub generate: Labelled,
    pub dependencies: Option<Value>,
    pub settings: BTreeMap<Name, Value>,
}

impl Config {
    /// That of a file that is not at hand.
    pub fn unknown() -> Self {
        let terraform = Some([("source".into(), Value::dynamic())].into());
        Self { unknown_inputs: Some(Value::dynamic()), terraform, ..Self::default() }
    }

    pub fn inputs(&self) -> Vec<(Name, Value, Place)> {
        self.inputs
            .iter()
            .map(|(name, (value, place))| (name.clone(), value.clone(), place.clone()))
            .collect()
    }

    pub fn terraform(&self, name: &str) -> Option<&Value> {
        self.terraform.as_ref()?.get(name).filter(|value| !value.is_null())
    }

    /// As `expose` and `read_terragrunt_config` give it. What Terragrunt fills in by itself is unknown.
    pub fn to_value(&self) -> Value {
        let filled = |value: &Value| {
            value.entries().map_or(value.clone(), |entries| Value::extensible(entries.to_vec()))
        };
        let by_label = |blocks: &Labelled| {
            Value::object(blocks.iter().map(|(label, value, _)| (label.clone(), filled(value))))
        };
        let inputs = Value::object(self.inputs().into_iter().map(|(name, value, _)| (name, value)));
        let is_filled = |value: &Value| !value.is_known() || value.length_range().0 > 0;
        let terraform = self.terraform.clone().map(|own| {
            let absent = ["source"].into_iter().chain(COPY_FILTERS).map(|name| (name.into(), Value::null()));
            Value::extensible(
                absent.chain(own).chain([("extra_arguments".into(), by_label(&self.extra_arguments))]),
            )
        });
        let parts = [
            ("locals", self.locals.clone().filter(is_filled)),
            ("inputs", self.unknown_inputs.clone().or(Some(inputs)).filter(is_filled)),
            ("terraform", terraform),
            ("remote_state", self.remote_state.as_ref().map(|(value, _)| filled(value))),
            ("generate", Some(by_label(&self.generate))),
            ("dependency", self.dependencies.clone().filter(is_filled)),
        ];
        let texts = [
            "download_dir",
            "iam_role",
            "terraform_binary",
            "terraform_version_constraint",
            "terragrunt_version_constraint",
        ];
        let parts = parts.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
        Value::object(
            texts
                .into_iter()
                .map(|name| (name.into(), Value::string("")))
                .chain(self.settings.clone())
                .chain(parts),
        )
    }
}

/// The upper block takes the place of one with its label, after `join` has seen both.
fn by_label(
    mut lower: Labelled,
    upper: Labelled,
    join: impl Fn(&(Name, Value, Place), (Name, Value, Place)) -> (Name, Value, Place),
) -> Labelled {
    for block in upper {
        match lower.iter_mut().find(|known| known.0 == block.0) {
            Some(known) => *known = join(known, block),
            None => lower.push(block),
        }
    }
    lower
}

/// Maps merge and, with `joins_lists`, lists are joined. `None` for a list over something else.
pub(super) fn deeply(lower: &Value, upper: &Value, joins_lists: bool) -> Option<Value> {
    let is_collection = |value: &Value| value.entries().is_some() || joins_lists && value.items().is_some();
    let may_be_collection =
        |value: &Value| is_collection(value) || !value.is_known() && !value.ty().is_primitive();
    let merged = match (lower.entries().zip(upper.entries()), lower.items().zip(upper.items())) {
        (Some((below, above)), _) => {
            let over = |(key, value): &(Name, Value)| {
                Some((
                    key.clone(),
                    lower.get(key).map_or(Some(value.clone()), |it| deeply(it, value, joins_lists))?,
                ))
            };
            Value::object(
                below.iter().cloned().map(Some).chain(above.iter().map(over)).collect::<Option<Vec<_>>>()?,
            )
        }
        (_, Some((below, above))) if joins_lists => Value::tuple(below.iter().chain(above).cloned()),
        _ if !lower.is_known() && may_be_collection(lower) && is_collection(upper) => {
            Value::dynamic().following(&Value::tuple([lower.clone(), upper.clone()]))
        }
        _ if joins_lists && upper.items().is_some() && lower.as_str().is_some() => return None,
        _ => return Some(upper.clone()),
    };
    Some(merged.with_marks(lower.marks() | upper.marks()))
}

pub(super) fn merged_dependencies(lower: Labelled, upper: Labelled, strategy: Strategy) -> Labelled {
    match strategy {
        Strategy::None => upper,
        Strategy::Shallow => by_label(lower, upper, |_, upper| upper),
        Strategy::Deep => by_label(lower, upper, |(_, lower, _), (label, upper, place)| {
            let own = upper
                .entries()
                .unwrap_or_default()
                .iter()
                .filter(|(name, _)| !name.starts_with("mock_outputs_merge_"));
            (label, deeply(lower, &Value::object(own.cloned()), true).unwrap_or(upper), place)
        }),
    }
}

impl Run<'_> {
    pub(super) fn merged(&self, mut lower: Config, upper: Config, strategy: Strategy) -> Config {
        if strategy == Strategy::None {
            return upper;
        }
        if upper.unknown_inputs.is_some() {
            lower.inputs.clear();
        }
        for (name, (value, place)) in upper.inputs {
            let below = lower.inputs.get(&name).map(|(value, _)| value).or(lower.unknown_inputs.as_ref());
            let value = below
                .filter(|_| strategy == Strategy::Deep)
                .map_or(Some(value.clone()), |below| deeply(below, &value, true));
            let value = value.unwrap_or_else(|| {
                self.mistake(
                    format!(
                        "`{name}` has a list where the included file has a string, so they cannot be merged"
                    ),
                    &place,
                );
                Value::dynamic()
            });
            lower.inputs.insert(name, (value, place));
        }
        let terraform = match (lower.terraform, upper.terraform) {
            (Some(mut below), Some(above)) => {
                for (name, value) in above {
                    match (COPY_FILTERS.contains(&name.as_str()), strategy, below.get(&name)) {
                        (true, Strategy::Shallow, _) => {}
                        (true, _, Some(own)) => {
                            drop(below.insert(name, deeply(own, &value, true).unwrap_or(value)))
                        }
                        _ => drop(below.insert(name, value)),
                    }
                }
                Some(below)
            }
            (below, above) => above.or(below),
        };
        let generate = by_label(lower.generate, upper.generate, |(label, _, first), upper| {
            if strategy == Strategy::Shallow {
                let summary = format!(
                    "both this file and an included one generate `{label}`, which needs a deep merge"
                );
                self.report(
                    Finding::error(Code::InvalidUnit, summary)
                        .at(upper.2.clone())
                        .related(first.clone(), "the other is here"),
                );
            }
            upper
        });
        lower.settings.extend(upper.settings);
        Config {
            unknown_inputs: upper.unknown_inputs.or(lower.unknown_inputs),
            terraform,
            source_place: upper.source_place.or(lower.source_place),
            extra_arguments: by_label(lower.extra_arguments, upper.extra_arguments, |_, upper| upper),
            hooks: by_label(lower.hooks, upper.hooks, |_, upper| upper),
            remote_state: upper.remote_state.or(lower.remote_state),
            generate,
            inputs: lower.inputs,
            settings: lower.settings,
            ..upper
        }
    }
}
