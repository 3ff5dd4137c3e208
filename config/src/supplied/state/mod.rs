//! Recorded attributes, from a state file or from `terraform show -json` of a state or plan.

mod flat;
mod shown;
mod stored;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;
use tflive_engine::{Value, json_cause};
use tflive_providers::BlockSchema;

use crate::Moves;
use crate::address::{ObjectPath, without_keys};
use crate::files::Unreadable;

const EXPECTED: &str = "a state or a plan";

/// The recorded instances of a state or a plan.
#[derive(Default, PartialEq, Eq)]
pub struct State {
    /// By address.
    instances: BTreeMap<String, Recorded>,
    /// The addresses, without keys, of the resources that have been created.
    resources: BTreeSet<String>,
}

/// One instance's attributes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Recorded {
    /// An object, with its marks.
    Plain(Value),
    /// As version 4 stores it: a value of no fixed type is wrapped, and the paths do not count the wrappers.
    Wrapped { attributes: Value, sensitive: Vec<Vec<Value>> },
}

/// Just enough to tell the formats apart.
#[derive(Deserialize)]
struct Heading {
    version: Option<u64>,
    format_version: Option<String>,
    provider_schemas: Option<IgnoredAny>,
    encrypted_data: Option<IgnoredAny>,
    valid: Option<IgnoredAny>,
}

impl State {
    /// Whether a file is one in which a backend keeps state: of any version, and encrypted or not.
    pub fn is_stored_in(bytes: &[u8]) -> bool {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        serde_json::from_str::<BTreeMap<String, IgnoredAny>>(&text).is_ok_and(|fields| {
            let has = |name: &str| fields.contains_key(name);
            has("serial") && ["lineage", "terraform_version", "modules"].into_iter().any(has)
        })
    }

    /// Fails with the cause, which never quotes the content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Unreadable> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let heading: Heading = parse(&text)?;
        let format = heading.format_version.as_ref().and_then(|version| version.split('.').next());
        let cause = match (heading.version, format) {
            _ if heading.provider_schemas.is_some() => "it holds provider schemas, not a state or a plan",
            _ if heading.valid.is_some() => "it is the output of `terraform validate`, not a state or a plan",
            _ if heading.encrypted_data.is_some() => "it is encrypted; `tofu show -json` prints it in clear",
            (Some(4), _) => return stored::version_4(&text),
            (Some(3), _) => return stored::version_3(&text),
            (Some(version), _) => {
                return Err(format!("state version {version} is not supported; 3 and 4 are").into());
            }
            (None, Some("0" | "1")) => return shown::read(&text),
            (None, Some(_)) => "its `format_version` is not supported; versions 0 and 1 are",
            (None, None) => "it has no `version` or `format_version`, so it is not a state or a plan",
        };
        Err(cause.to_owned().into())
    }

    pub(super) fn after(&self, moves: &Moves) -> Self {
        let located = self
            .instances
            .iter()
            .filter_map(|(address, it)| Some((ObjectPath::parse(address)?, (address, it))));
        let (mut instances, mut moved) = (located.collect(), Self::default());
        moves.apply(&mut instances);
        for (path, (old, instance)) in instances {
            // A plan also records instances that it has yet to create.
            moved.resources.extend(self.exists(&without_keys(old)).then(|| without_keys(&path.to_string())));
            moved.instances.insert(path.to_string(), instance.clone());
        }
        moved
    }

    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        self.instances.keys().map(String::as_str)
    }

    /// An object of the instance's attributes, with the sensitive parts marked.
    pub fn instance(&self, address: &str, schema: Option<&BlockSchema>) -> Option<Value> {
        Some(self.recorded(address)?.attributes(schema))
    }

    pub(super) fn recorded(&self, address: &str) -> Option<&Recorded> {
        // Terraform keeps the object when `count` is added or removed, and version 3 wrote no index for one.
        self.instances.get(address).or_else(|| match address.strip_suffix("[0]") {
            Some(single) => self.instances.get(single),
            None => self.instances.get(&format!("{address}[0]")),
        })
    }

    pub(super) fn exists(&self, resource: &str) -> bool {
        self.resources.contains(resource)
    }

    fn insert(&mut self, address: String, instance: Recorded) {
        self.resources.insert(without_keys(&address));
        self.instances.insert(address, instance);
    }
}

impl Recorded {
    pub fn attributes(&self, schema: Option<&BlockSchema>) -> Value {
        match self {
            Self::Plain(attributes) => attributes.clone(),
            Self::Wrapped { attributes, sensitive } => {
                let paths: Vec<_> = sensitive.iter().map(Vec::as_slice).collect();
                values::marks_on_attributes(values::marked_at(&values::unwrapped(attributes, schema), &paths))
            }
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Unreadable> {
    serde_json::from_str(text).map_err(|error| json_cause(&error, text, EXPECTED).into())
}
