//! What tflive knows of providers: built in, supplied or cached, and what it says when it knows nothing.

mod built_in;
mod cache;
mod edits;
mod exact;
mod local_data;
mod no_schema;
mod sources;

use serde_json::{Value as Json, json};

use crate::support::{assert_values, errors, valid};

const AWS: &str = r#"
provider "aws" {
  region = "eu-west-1"
  default_tags {
    tags = { team = "edge", tier = 2 }
  }
}
"#;

/// The output of `terraform providers schema -json`, for providers of Terraform's registry.
fn schema_file<const N: usize>(providers: [(&str, Json); N]) -> String {
    let providers = providers.map(|(source, schema)| (format!("registry.terraform.io/{source}"), schema));
    json!({"format_version": "1.0", "provider_schemas": Json::from_iter(providers)}).to_string()
}

/// A block of optional strings.
fn strings(names: &[&str]) -> Json {
    let attributes = names.iter().map(|name| (*name, json!({"type": "string", "optional": true})));
    json!({"block": {"attributes": attributes.collect::<Json>()}})
}

fn lock_file(source: &str, version: &str) -> String {
    format!("provider \"registry.terraform.io/{source}\" {{\n  version = \"{version}\"\n}}\n")
}
