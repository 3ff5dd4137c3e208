//! A type as its real provider plans it.

use std::sync::{Arc, OnceLock};

use tflive_engine::{Host, Value};

use crate::facts::Planner;
use crate::local::{self, LocalSource};
use crate::{BlockSchema, Dependencies, Field, Instance, Mode, Reading, ResourceType, implied_provider};

/// Plans by the facts in its schema. With none, all that is not written is unknown.
#[derive(Debug)]
pub(crate) struct RealType {
    schema: Arc<BlockSchema>,
    settings: &'static [&'static str],
    local: Option<&'static LocalSource>,
    /// For each field: when it is unset, and when it is set.
    dependencies: Box<[[OnceLock<Dependencies>; 2]]>,
}

impl RealType {
    /// `provider` is the name of the built-in provider that it belongs to, if any.
    pub fn new(provider: Option<&str>, mode: Mode, kind: &str, schema: Arc<BlockSchema>) -> Self {
        let settings: &[_] = match provider {
            Some("aws") => &["default_tags", "ignore_tags", "region"],
            Some("google") => &[
                "add_terraform_attribution_label",
                "default_labels",
                "deletion_policy",
                "project",
                "region",
                "universe_domain",
                "zone",
            ],
            _ => &[],
        };
        let is_data = provider.is_some() && mode == Mode::Data;
        Self {
            settings,
            local: local::source(kind).filter(|_| is_data),

            dependencies: schema.fields.iter().map(|_| Default::default()).collect(),
            schema,
        }
    }
}

impl ResourceType for RealType {
    fn schema(&self) -> &Arc<BlockSchema> {
        &self.schema
    }

    fn has_defaults(&self) -> bool {
        true
    }

    fn settings(&self) -> &'static [&'static str] {
        if self.local.is_none_or(|local| local.reads_settings) { self.settings } else { &[] }
    }

    fn dependencies(&self, name: &str, is_set: bool) -> Option<&Dependencies> {
        let position = self.schema.fields.binary_search_by(|(known, _)| known.as_str().cmp(name)).ok()?;
        let find = if is_set { Dependencies::of_written } else { Dependencies::of_unset };
        let found = &self.dependencies[position][usize::from(is_set)];
        Some(found.get_or_init(|| find(name, &self.schema.fields[position].1)))
    }

    fn plan(&self, name: &str, field: &Field, configured: Option<&Value>, instance: &Instance) -> Value {
        match self.local {
            Some(local) if local.keeps_arguments => field.planned(configured, instance.given.get(name)),
            _ => Planner { schema: &self.schema, instance }.plan(name, field, configured),
        }
    }

    fn objection(&self, name: &str, value: &Value) -> Option<&'static str> {
        (self.local?.objection)(name, value)
    }

    fn reads_locally(&self) -> bool {
        self.local.is_some()
    }

    fn read(&self, arguments: &Value, settings: &Value, files: &mut dyn Host) -> Reading {
        self.local.map_or(Ok(None), |local| local.run(&self.schema, arguments, settings, files))
    }
}

/// The argument of a data source that names a file which its provider writes while it plans.
pub fn written_file(kind: &str) -> Option<&'static str> {
    (kind == "archive_file").then_some("output_path")
}

/// The arguments of a type that are copied into a computed attribute, each with that attribute.
pub fn copied_arguments(kind: &str) -> &'static [(&'static str, &'static str)] {
    match implied_provider(kind) {
        "terraform" => &[("input", "output")],
        "aws" => &[("tags", "tags_all")],
        "google" => &[
            ("account_id", "email"),
            ("account_id", "member"),
            ("annotations", "effective_annotations"),
            ("labels", "effective_labels"),
            ("labels", "terraform_labels"),
            ("resource_labels", "effective_labels"),
            ("resource_labels", "terraform_labels"),
        ],
        _ => &[],
    }
}
