//! State files as Terraform stores them. Deposed and tainted objects are left out, since the next apply
//! replaces them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tflive_engine::Value;

use super::{Recorded, State, flat, parse, values};
use crate::address::InstanceKey;
use crate::files::Unreadable;

#[derive(Deserialize)]
struct Version4<'a> {
    #[serde(borrow)]
    resources: Option<Vec<Resource<'a>>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    #[serde(borrow)]
    instances: Option<Vec<Object<'a>>>,
}

#[derive(Deserialize)]
struct Object<'a> {
    index_key: Option<Key>,
    status: Option<String>,
    deposed: Option<String>,
    #[serde(borrow)]
    attributes: Option<&'a RawValue>,
    attributes_flat: Option<flat::Attributes>,
    sensitive_attributes: Option<Vec<Vec<PathStep<'a>>>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Key {
    Index(u32),
    Name(String),
}

/// Its `value` is an attribute's name, or a key in a wrapper with its type.
#[derive(Deserialize)]
struct PathStep<'a> {
    #[serde(borrow)]
    value: &'a RawValue,
}

pub(super) fn version_4(text: &str) -> Result<State, Unreadable> {
    let mut state = State::default();
    for resource in parse::<Version4>(text)?.resources.unwrap_or_default() {
        let module = resource.module.filter(|module| !module.is_empty()).map(|module| module + ".");
        let mode = if resource.mode == "data" { "data." } else { "" };
        let prefix = format!("{}{mode}{}.{}", module.unwrap_or_default(), resource.kind, resource.name);
        for object in resource.instances.unwrap_or_default() {
            if object.deposed.is_some_and(|key| !key.is_empty())
                || object.status.as_deref() == Some("tainted")
            {
                continue;
            }
            let key = object.index_key.map_or(InstanceKey::None, |key| match key {
                Key::Index(index) => InstanceKey::Index(index),
                Key::Name(name) => InstanceKey::Key(tflive_engine::normalized(name.as_str())),
            });
            let paths = object.sensitive_attributes.iter().flatten().map(|steps| path(steps));
            let instance = match object.attributes {
                Some(attributes) => Recorded::Wrapped {
                    attributes: values::attributes(attributes)?,
                    sensitive: paths.collect::<Result<_, _>>()?,
                },
                None => Recorded::Plain(flat::expand(&object.attributes_flat.unwrap_or_default())?),
            };
            state.insert(format!("{prefix}{key}"), instance);
        }
    }
    Ok(state)
}

fn path(steps: &[PathStep]) -> Result<Vec<Value>, Unreadable> {
    let key = |step: &PathStep| values::read(step.value).map(|key| key.get("value").unwrap_or(&key).clone());
    steps.iter().map(key).collect()
}

#[derive(Deserialize)]
struct Version3 {
    modules: Option<Vec<OldModule>>,
    backend: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct OldModule {
    /// Starts with `root`.
    path: Vec<String>,
    resources: Option<BTreeMap<String, OldResource>>,
}

#[derive(Deserialize)]
struct OldResource {
    primary: Option<OldObject>,
}

#[derive(Deserialize)]
struct OldObject {
    id: Option<String>,
    attributes: Option<flat::Attributes>,
    #[serde(default)]
    tainted: bool,
}

pub(super) fn version_3(text: &str) -> Result<State, Unreadable> {
    let mut state = State::default();
    let Version3 { modules, backend } = parse(text)?;
    for module in modules.unwrap_or_default() {
        let prefix: String = module.path.iter().skip(1).map(|name| format!("module.{name}.")).collect();
        for (key, resource) in module.resources.unwrap_or_default() {
            let Some(object) = resource.primary.filter(|object| !object.tainted) else { continue };
            let names = if key.starts_with("data.") { 3 } else { 2 };
            let address = match key.rsplit_once('.') {
                Some((resource, index)) if key.split('.').count() > names => {
                    format!("{prefix}{resource}[{index}]")
                }
                _ => format!("{prefix}{key}"),
            };
            let mut attributes = object.attributes.unwrap_or_default();
            if let Some(id) = object.id {
                attributes.entry("id".to_owned()).or_insert(id);
            }
            state.insert(address, Recorded::Plain(flat::expand(&attributes)?));
        }
    }
    // Terraform keeps its backend's settings in a file of this version, `.terraform/terraform.tfstate`.
    if backend.is_some() && state.instances.is_empty() {
        let cause = "it only says where the state is kept; `terraform state pull` fetches the state";
        return Err(cause.to_owned().into());
    }
    Ok(state)
}
