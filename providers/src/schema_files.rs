//! Finds each type's JSON in the output of `terraform providers schema -json`, without decoding it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tflive_engine::json_cause;
use tflive_syntax::Name;

use crate::built_in::{self, PROVIDER_KEY};
use crate::{Mode, ProviderSource};

/// The schemas that were supplied or cached.
#[derive(Default)]
pub struct SchemaFiles(BTreeMap<ProviderSource, Entries>);

/// Where each type's JSON is. No mode stands for the `provider` block, `action.TYPE` and `function.NAME`.
type Entries = BTreeMap<(Option<Mode>, Name), Excerpt>;

/// Whether a provider has an action or a function.
pub enum Offer<T> {
    /// No exact schema tells.
    Unknown,
    Absent,
    Present(T),
}

/// The JSON of one type, within the file that holds it.
#[derive(Clone)]
pub(crate) struct Excerpt(Arc<Vec<u8>>, Range<usize>);

impl std::ops::Deref for Excerpt {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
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
    action_schemas: BTreeMap<String, &'a RawValue>,
    functions: BTreeMap<String, &'a RawValue>,
}

impl SchemaFiles {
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
        for (address, provider) in providers {
            let entries = self.0.entry(ProviderSource::parse(&address)).or_default();
            let mut add = |mode, kind: &str, json: &RawValue| {
                let offset = json.get().as_ptr().addr() - start;
                entries.insert((mode, kind.into()), Excerpt(file.clone(), offset..offset + json.get().len()));
            };
            provider.provider.into_iter().for_each(|json| add(None, PROVIDER_KEY, json));
            for (section, all) in [("action", provider.action_schemas), ("function", provider.functions)] {
                all.into_iter().for_each(|(name, json)| add(None, &format!("{section}.{name}"), json));
            }
            for (mode, kinds) in [
                (Mode::Managed, provider.resource_schemas),
                (Mode::Data, provider.data_source_schemas),
                (Mode::Ephemeral, provider.ephemeral_resource_schemas),
            ] {
                kinds.into_iter().for_each(|(kind, json)| add(Some(mode), &kind, json));
            }
        }
        Ok(())
    }

    /// Takes one provider from a file that must describe it.
    pub fn add_only(&mut self, source: &ProviderSource, bytes: &Arc<Vec<u8>>) -> Result<(), String> {
        let mut all = Self::default();
        all.add(bytes)?;
        self.0.insert(
            source.clone(),
            all.0.remove(source).ok_or_else(|| format!("it does not describe `{source}`"))?,
        );
        Ok(())
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &ProviderSource> {
        self.0.keys()
    }

    /// A module that gives no source for a provider that nothing else describes means the one of that name.
    pub(crate) fn find(&self, source: &ProviderSource, mode: Option<Mode>, kind: &str) -> Option<Excerpt> {
        let namesake = || {
            let name = source.default_name().filter(|_| built_in::name_of(source).is_none())?;
            self.0.iter().find(|(other, _)| other.name() == name).map(|(_, entries)| entries)
        };
        self.0.get(source).or_else(namesake)?.get(&(mode, kind.into())).cloned()
    }

    /// A file with no such section may be from a release of Terraform that prints none.
    pub(crate) fn offer<T>(
        &self,
        source: &ProviderSource,
        section: &str,
        name: &str,
        decode: fn(&[u8]) -> Option<T>,
    ) -> Offer<T> {
        let is_in_section = |(_, key): &(_, Name)| key.split_once('.').is_some_and(|(own, _)| own == section);
        match self.find(source, None, &format!("{section}.{name}")) {
            Some(json) => decode(&json).map_or(Offer::Unknown, Offer::Present),
            None if self.0.get(source).is_some_and(|entries| entries.keys().any(is_in_section)) => {
                Offer::Absent
            }
            None => Offer::Unknown,
        }
    }

    pub(crate) fn kinds(&self, mode: Mode) -> impl Iterator<Item = &str> {
        let keys = self.0.values().flat_map(Entries::keys);
        keys.filter(move |(own, _)| *own == Some(mode)).map(|(_, kind)| kind.as_str())
    }
}
