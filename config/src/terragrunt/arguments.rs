//! The variables that a unit sets: its inputs, and its `extra_arguments`.

use std::sync::Arc;

use tflive_engine::Value;

use super::Run;
use super::folder::{Generated, WorkingFolder};
use super::merge::Config;
use crate::files::normalized;
use crate::supplied::{Assignment, UnitInputs, assignments_in, json_text};

/// An environment variable cannot be null, so such inputs go into this file.
const NULL_INPUTS_FILE: &str = ".terragrunt-null-vars.auto.tfvars.json";

impl Run<'_> {
    pub(super) fn variables(&self, config: &Config, folder: &mut WorkingFolder) -> UnitInputs {
        let (nulls, inputs): (Vec<_>, _) =
            config.inputs().into_iter().partition(|(_, value, _)| value.is_null());
        let unit = self.request.folder;
        let mut variables = UnitInputs {
            folder: unit.to_owned(),
            unknown_rest: config.unknown_inputs.clone(),
            inputs,
            ..UnitInputs::default()
        };
        if !folder.has_module() {
            return variables;
        }
        if let Some((.., place)) = nulls.first() {
            let text = json_text(
                &Value::object(nulls.iter().map(|(name, ..)| (name.clone(), Value::null()))),
                false,
            );
            folder.generated.insert(
                folder.root().join(NULL_INPUTS_FILE),
                (Generated::Text(Arc::new(text.into_bytes())), place.clone()),
            );
        }
        for (_, block, place) in &config.extra_arguments {
            // An unknown list counts as one unknown word.
            let words = |name| match block.get(name) {
                Some(list) if !list.is_known() => vec![None],
                list => list.and_then(Value::items).into_iter().flatten().map(Value::as_str).collect(),
            };
            if words("commands").contains(&None) {
                variables.extra.push(None);
            } else if !words("commands").contains(&Some(self.request.command)) {
                continue;
            }
            let environment = block.get("env_vars").and_then(Value::entries).into_iter().flatten();
            variables.environment.extend(environment.filter_map(|(name, it)| {
                Some((name.strip_prefix("TF_VAR_")?.into(), it.clone(), place.clone()))
            }));
            for (position, known) in words("arguments").split(Option::is_none).enumerate() {
                variables.extra.extend((position > 0).then_some(None));
                variables.extra.extend(
                    assignments_in(known.iter().flatten().copied(), folder.root()).into_iter().map(Some),
                );
            }
            let optional = words("optional_var_files")
                .into_iter()
                .filter(|it| it.is_none_or(|name| self.kind(&normalized(&unit.join(name))).is_some()));
            let files = words("required_var_files").into_iter().chain(optional);
            variables
                .extra
                .extend(files.map(|name| Some(Assignment::File(normalized(&folder.root().join(name?))))));
        }
        variables
    }
}
