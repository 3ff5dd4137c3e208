//! What `dependency` blocks give. A mock counts only where Terragrunt would use it, and never fills an unknown.

use std::path::Path;

use tflive_engine::{Operation, Term, Value};
use tflive_syntax::Code;

use super::merge::{Labelled, deeply};
use super::{Applied, Binding, Run, UNIT_FILE};
use crate::files::{normalized, relative};
use crate::finding::{Finding, Place};

impl Run<'_> {
    /// The value of `dependency`.
    pub(super) fn outputs_of(&self, blocks: &Labelled, here: &Path) -> Value {
        Value::object(blocks.iter().map(|(label, settings, place)| {
            let address = format!("dependency.{label}.outputs");
            let path =
                settings.get("config_path").and_then(Value::as_str).map(|path| normalized(&here.join(path)));
            let unit = path.map(|path| {
                if path.ends_with(UNIT_FILE) { path.with_file_name("").iter().collect() } else { path }
            });
            let outputs = self
                .outputs(settings, unit.as_deref(), place)
                .map(|it| it.standing_for(Term::new(Operation::Input(address.as_str().into()), [])));
            let (name, value) = (place.clone(), outputs.clone().unwrap_or(Value::null()));
            self.bindings.borrow_mut().push(Binding {
                address,
                end: name.range.end,
                name,
                value,
                reads: Vec::new(),
                unit,
            });
            (label.clone(), Value::object(outputs.map(|outputs| ("outputs".into(), outputs))))
        }))
    }

    /// `None` if the block has no `outputs` at all.
    fn outputs(&self, settings: &Value, unit: Option<&Path>, place: &Place) -> Option<Value> {
        let get = |name| settings.get(name).filter(|value| !value.is_null());
        let is_unknown = |name| get(name).is_some_and(|value| !value.is_wholly_known());
        let flag = |name| {
            get(name)
                .and_then(|value| tflive_engine::convert(value, &tflive_engine::Type::Bool).ok()?.as_bool())
        };
        let commands =
            get("mock_outputs_allowed_terraform_commands").and_then(Value::items).unwrap_or_default();
        let is_allowed =
            commands.is_empty() || commands.iter().any(|it| it.as_str() == Some(self.request.command));
        let mocks = get("mock_outputs").filter(|_| is_allowed).cloned();
        match (flag("enabled"), flag("skip_outputs")) {
            _ if ["enabled", "skip_outputs"].into_iter().any(is_unknown) => return Some(Value::dynamic()),
            (Some(false), _) => return get("mock_outputs").cloned(),
            (_, Some(true)) => return mocks,
            _ => {}
        }
        let applied = match unit.map(|unit| (unit, self.kind(&unit.join(UNIT_FILE)))) {
            Some((unit, Some(_))) => (self.request.applied)(unit),
            Some((unit, None)) => {
                self.mistake(
                    format!("there is no file `{}/{UNIT_FILE}`", relative(self.request.folder, unit)),
                    place,
                );
                Applied::Unknown
            }
            None if is_unknown("config_path") => Applied::Unknown,
            None => {
                self.mistake("a `dependency` block needs a `config_path`", place);
                Applied::Unknown
            }
        };
        let strategy = get("mock_outputs_merge_strategy_with_state").and_then(Value::as_str);
        let strategy =
            strategy.or((flag("mock_outputs_merge_with_state") == Some(true)).then_some("shallow"));
        Some(match (applied, mocks, strategy) {
            (Applied::Unknown, ..) => Value::dynamic(),
            (Applied::Cycle(units), ..) => {
                let steps = units
                    .iter()
                    .chain(units.first())
                    .map(|unit| format!("`{}`", relative(self.request.folder, unit)));
                let finding =
                    Finding::error(Code::Cycle, "these units depend on each other").at(place.clone());
                self.report(
                    finding.detail(format!("The way round is {}.", Vec::from_iter(steps).join(" -> "))),
                );
                Value::dynamic()
            }
            (Applied::Outputs(outputs), mocks, _) if outputs.length_range().0 == 0 => {
                mocks.unwrap_or_else(|| {
                    self.mistake("this dependency has no outputs, and no mocks that a plan may use", place);
                    Value::dynamic()
                })
            }
            (Applied::Outputs(outputs), Some(mocks), Some("shallow")) => match mocks.entries() {
                Some(mocked) => {
                    Value::object(mocked.iter().chain(outputs.entries().unwrap_or_default()).cloned())
                }
                None => Value::dynamic(),
            },
            (Applied::Outputs(outputs), Some(mocks), Some("deep_map_only")) => {
                deeply(&mocks, &outputs, false).unwrap_or(outputs)
            }
            (Applied::Outputs(outputs), ..) => outputs,
        })
    }
}
