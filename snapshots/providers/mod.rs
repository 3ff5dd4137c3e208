//! What tflive knows of providers: built in, supplied or cached, and what it says when it knows nothing.

mod built_in;
mod cache;
mod edits;
mod local_data;
mod no_schema;
mod sources;

use serde_json::{Value as Json, json};
use tflive::{Options, Severity, Snapshot};

use crate::support::project;

const AWS: &str = r#"
provider "aws" {
  region = "eu-west-1"
  default_tags {
    tags = { team = "edge", tier = 2 }
  }
}
"#;

/// The snapshot of a configuration that must have no error.
#[track_caller]
fn valid(fixture: &str, options: Options) -> Snapshot {
    let snapshot = project(fixture, options).snapshot();
    assert_eq!(errors(&snapshot), [""; 0]);
    snapshot
}

/// The code and line of each error.
fn errors(snapshot: &Snapshot) -> Vec<String> {
    let errors = snapshot.diagnostics().into_iter().filter(|it| it.severity() == Severity::Error);
    errors.map(|it| format!("{} {}", it.code(), it.location().unwrap().start().line)).collect()
}

/// Holds each expression to its value as JSON, or to `(unknown)` or `(sensitive value)`.
#[track_caller]
fn assert_values(snapshot: &Snapshot, expected: &[(&str, &str)]) {
    for (expression, value) in expected {
        let found = snapshot.evaluate("", &format!("jsonencode({expression})")).unwrap();
        assert_eq!(found.as_str().map_or(found.to_string(), str::to_owned), *value, "{expression}");
    }
}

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
