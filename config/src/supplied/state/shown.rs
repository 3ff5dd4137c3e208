//! The output of `terraform show -json`, for a state or a plan.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::value::RawValue;
use tflive_engine::Value;

use super::{Recorded, State, parse, values};
use crate::files::Unreadable;

#[derive(Deserialize)]
struct Shown<'a> {
    #[serde(borrow)]
    values: Option<Values<'a>>,
    planned_values: Option<Values<'a>>,
    prior_state: Option<Box<Shown<'a>>>,
    resource_changes: Option<Vec<ResourceChange<'a>>>,
}

#[derive(Deserialize)]
struct Values<'a> {
    #[serde(borrow)]
    root_module: Option<Module<'a>>,
}

#[derive(Deserialize)]
struct Module<'a> {
    #[serde(borrow)]
    resources: Option<Vec<Resource<'a>>>,
    child_modules: Option<Vec<Module<'a>>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    address: String,
    mode: String,
    #[serde(borrow)]
    values: Option<&'a RawValue>,
    sensitive_values: Option<&'a RawValue>,
    deposed_key: Option<String>,
    #[serde(default)]
    tainted: bool,
}

#[derive(Deserialize)]
struct ResourceChange<'a> {
    address: String,
    deposed: Option<String>,
    #[serde(borrow)]
    change: Change<'a>,
}

#[derive(Deserialize)]
struct Change<'a> {
    #[serde(default)]
    actions: Vec<String>,
    #[serde(borrow)]
    after_unknown: Option<&'a RawValue>,
    after_sensitive: Option<&'a RawValue>,
}

pub(super) fn read(text: &str) -> Result<State, Unreadable> {
    let shown: Shown = parse(text)?;
    let changes: Vec<_> =
        shown.resource_changes.into_iter().flatten().filter(|one| one.deposed.is_none()).collect();
    let is_created = |one: &&ResourceChange| one.change.actions.iter().any(|action| action == "create");
    let pending: BTreeSet<_> = changes.iter().filter(is_created).map(|one| &one.address).collect();

    // Data sources that were read during the plan appear only in its prior state.
    let prior = resources(shown.prior_state.and_then(|prior| prior.values));
    let read = prior.into_iter().filter(|resource| resource.mode == "data");
    let mut state = State::default();
    for resource in read.chain(resources(shown.values)).chain(resources(shown.planned_values)) {
        let mut attributes = resource.values.map_or_else(|| Ok(Value::object([])), values::attributes)?;
        if let Some(mask) = resource.sensitive_values {
            attributes = values::with_sensitive(&attributes, &values::read(mask)?);
        }
        if pending.contains(&resource.address) {
            state.instances.insert(resource.address, Recorded::Plain(attributes));
        } else {
            state.insert(resource.address, Recorded::Plain(attributes));
        }
    }
    for ResourceChange { address, change, .. } in &changes {
        let Some(Recorded::Plain(attributes)) = state.instances.get_mut(address) else { continue };
        if let Some(mask) = change.after_unknown {
            *attributes = values::with_unknown(attributes, &values::read(mask)?);
        }
        if let Some(mask) = change.after_sensitive {
            *attributes = values::with_sensitive(attributes, &values::read(mask)?);
        }
    }
    Ok(state)
}

fn resources(values: Option<Values>) -> Vec<Resource> {
    let mut modules: Vec<_> = values.and_then(|values| values.root_module).into_iter().collect();
    let mut found = Vec::new();
    while let Some(module) = modules.pop() {
        let current = |resource: &Resource| resource.deposed_key.is_none() && !resource.tainted;
        found.extend(module.resources.into_iter().flatten().filter(current));
        modules.extend(module.child_modules.into_iter().flatten());
    }
    found
}
