//! The providers that tflive knows with nothing supplied. The program in `measure/` makes their data.

mod archive;
mod decode;

use std::sync::LazyLock;

pub(crate) use self::archive::Archive;
use crate::facts::unprobed;
use crate::{BlockSchema, Fit, Mode, ProviderSource};

macro_rules! archives {
    ($($name:literal)*) => {
        [$(($name, LazyLock::new(|| Archive::open(include_bytes!(concat!("../../data/", $name, ".bin")))))),*]
    };
}

/// By their names in the `hashicorp` namespace.
static ARCHIVES: [(&str, LazyLock<Archive>); 16] = archives!(
    "archive" "aws" "azuread" "azurerm" "cloudinit" "external" "google" "helm" "http" "kubernetes" "local"
    "null" "random" "time" "tls" "vault"
);

/// The name of the built-in provider that stands for a source. `google-beta` is a superset of `google`.
pub(crate) fn name_of(source: &ProviderSource) -> Option<&'static str> {
    let name = source.default_name().map(|name| if name == "google-beta" { "google" } else { name })?;
    ARCHIVES.iter().map(|(known, _)| *known).find(|known| *known == name)
}

pub(crate) fn archive(name: &str) -> Option<&'static Archive> {
    ARCHIVES.iter().find(|(known, _)| *known == name).map(|(_, archive)| &**archive)
}

/// Each built-in provider's name and measured version.
pub fn built_in_providers() -> impl Iterator<Item = (&'static str, &'static str)> {
    ARCHIVES.iter().map(|(name, archive)| (*name, archive.version))
}

/// The major version of a provider that the built-in facts are about.
pub fn measured_major(source: &ProviderSource) -> Option<u64> {
    archive(name_of(source)?)?.version.split('.').next()?.parse().ok()
}

/// The key of the schema of the `provider` block.
pub(crate) const PROVIDER_KEY: &str = "provider";

impl Archive {
    /// `key` is a type with the prefix of its mode, or `PROVIDER_KEY`.
    pub(crate) fn schema(&self, key: &str, fit: Fit) -> Option<BlockSchema> {
        let mut schema = decode::decode(self.get(key)?, fit)?;
        if fit == Fit::SameMajor {
            unprobed::add_facts(key, &mut schema);
        }
        Some(schema)
    }

    pub(crate) fn kinds(&self, mode: Mode) -> impl Iterator<Item = &str> {
        let kinds = self.keys().filter_map(move |key| key.strip_prefix(mode.prefix()));
        kinds.filter(|kind| !kind.contains('.') && ![PROVIDER_KEY, crate::local::REGIONS_KEY].contains(kind))
    }
}
