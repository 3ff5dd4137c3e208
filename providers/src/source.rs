//! Source addresses, by which providers are told apart.

use std::fmt;

use tflive_syntax::Name;

/// Terraform's and OpenTofu's registries offer the same providers under the same names.
const PUBLIC_REGISTRIES: [&str; 2] = ["registry.terraform.io/", "registry.opentofu.org/"];
const BUILT_IN: &str = "terraform.io/builtin/terraform";

/// Where a provider comes from: `namespace/name` in a public registry, and otherwise `host/namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderSource(Name);

impl ProviderSource {
    /// Reads an address with or without its host and namespace.
    pub fn parse(address: &str) -> Self {
        let address = address.to_lowercase();
        let public = PUBLIC_REGISTRIES.iter().find_map(|host| address.strip_prefix(host));
        match public.unwrap_or(&address) {
            "terraform" => Self(Name::new_static(BUILT_IN)),
            short if short.contains('/') => Self(short.into()),
            name => Self(format!("hashicorp/{name}").into()),
        }
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The name, if this is the provider that a module gets when it gives no source for that name.
    pub(crate) fn default_name(&self) -> Option<&str> {
        self.0.strip_prefix("hashicorp/")
    }

    /// The address with its host, which is `registry` for a public provider.
    pub fn qualified(&self, registry: &str) -> String {
        if self.0.matches('/').count() == 1 { format!("{registry}/{self}") } else { self.to_string() }
    }
}

impl fmt::Display for ProviderSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The local name of the provider that a type implies: `aws` for `aws_vpc`.
pub fn implied_provider(kind: &str) -> &str {
    kind.split_once('_').map_or(kind, |(name, _)| name)
}
