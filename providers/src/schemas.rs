//! Finds each type's JSON in the schema files, and decodes it only when it is asked for.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tflive_engine::json_cause;
use tflive_syntax::Name;

use crate::{BlockSchema, Mode, ResourceType, schema, terraform};

/// The schemas that were supplied, over those of Terraform itself.
#[derive(Default)]
pub struct Schemas {
    /// For each `Mode`.
    kinds: [BTreeMap<Name, Entry>; 3],
    /// By the last part of the source address.
    providers: BTreeMap<Name, Entry>,
}

struct Entry {
    file: Arc<Vec<u8>>,
    range: Range<usize>,
    /// Whether the type is named after its provider. `google` and `google-beta` offer the same types.
    is_implied: bool,
    decoded: OnceLock<Option<Arc<BlockSchema>>>,
}

#[derive(Deserialize)]
struct FileJson<'a> {
    format_version: Option<String>,
    #[serde(borrow)]
    provider_schemas: Option<BTreeMap<String, ProviderJson<'a>>>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProviderJson<'a> {
    #[serde(borrow)]
    provider: Option<&'a RawValue>,
    resource_schemas: BTreeMap<String, &'a RawValue>,
    data_source_schemas: BTreeMap<String, &'a RawValue>,
    ephemeral_resource_schemas: BTreeMap<String, &'a RawValue>,
}

impl Schemas {
    /// Adds the contents of a file. Later files win.
    pub fn add(&mut self, bytes: &Arc<Vec<u8>>) -> Result<(), String> {
        const EXPECTED: &str = "the output of `terraform providers schema -json`";
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let json: FileJson =
            serde_json::from_str(&text).map_err(|error| json_cause(&error, &text, EXPECTED))?;
        let is_state = ["terraform_version", "lineage"].iter().any(|key| json.others.contains_key(*key));
        let providers = match (json.provider_schemas, json.format_version) {
            (None, _) if is_state => return Err(format!("it is a state or a plan, not {EXPECTED}")),
            (_, Some(version)) if !matches!(version.split('.').next(), Some("0" | "1")) => {
                return Err("its `format_version` is not supported; versions 0 and 1 are".to_owned());
            }
            (Some(providers), _) => providers,
            // What a configuration with no providers gives.
            (None, Some(_)) if json.others.is_empty() => return Ok(()),
            (None, _) => return Err(format!("it has no `provider_schemas`, so it is not {EXPECTED}")),
        };

        let (file, start) = match &text {
            Cow::Borrowed(_) => (bytes.clone(), bytes.as_ptr().addr()),
            Cow::Owned(text) => (Arc::new(text.as_bytes().to_vec()), text.as_ptr().addr()),
        };
        let entry = |json: &RawValue, is_implied| {
            let offset = json.get().as_ptr().addr() - start;
            let range = offset..offset + json.get().len();
            Entry { file: file.clone(), range, is_implied, decoded: OnceLock::new() }
        };
        for (address, provider) in providers {
            let name = address.rsplit('/').next().unwrap_or_default();
            self.providers.extend(provider.provider.map(|json| (name.into(), entry(json, true))));
            for (mode, kinds) in [
                (Mode::Managed, provider.resource_schemas),
                (Mode::Data, provider.data_source_schemas),
                (Mode::Ephemeral, provider.ephemeral_resource_schemas),
            ] {
                let known = &mut self.kinds[mode as usize];
                for (kind, json) in kinds {
                    let is_implied = kind.split('_').next() == Some(name);
                    if is_implied || known.get(kind.as_str()).is_none_or(|other| !other.is_implied) {
                        known.insert(kind.into(), entry(json, is_implied));
                    }
                }
            }
        }
        Ok(())
    }

    /// `terraform_data` and `terraform_remote_state` are built in. A schema that is malformed counts as absent.
    pub fn resource(&self, mode: Mode, kind: &str) -> Option<Arc<BlockSchema>> {
        let own = || Some(terraform::resource(mode).filter(|(name, _)| *name == kind)?.1.clone());
        self.kinds[mode as usize].get(kind).and_then(Entry::schema).or_else(own)
    }

    pub fn resource_type(&self, mode: Mode, kind: &str) -> Option<Arc<dyn ResourceType>> {
        let (schema, is_data) =
            (self.resource(mode, kind)?, (mode, kind) == (Mode::Managed, "terraform_data"));
        Some(if is_data { Arc::new(terraform::TerraformData(schema)) } else { Arc::new(schema) })
    }

    pub fn provider(&self, local_name: &str) -> Option<Arc<BlockSchema>> {
        self.providers.get(local_name)?.schema()
    }

    pub fn kinds(&self, mode: Mode) -> impl Iterator<Item = &str> {
        let given = &self.kinds[mode as usize];
        let builtin =
            terraform::resource(mode).map(|(name, _)| name).filter(|name| !given.contains_key(*name));
        given.keys().map(Name::as_str).chain(builtin)
    }
}

impl Entry {
    fn schema(&self) -> Option<Arc<BlockSchema>> {
        self.decoded.get_or_init(|| schema::decode(&self.file[self.range.clone()]).map(Arc::new)).clone()
    }
}
