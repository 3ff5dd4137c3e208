//! The data sources and functions that providers compute with no network.

mod aws;
mod aws_policy;
mod cloudinit;
mod files;
mod google_policy;
mod set_order;

use tflive_engine::{Host, Marks, Value};

pub(crate) use self::aws::REGIONS_KEY;
pub use self::files::call_function;
use crate::{BlockSchema, Field, ReadError, Reading};

/// One type of data source that tflive reads by itself.
#[derive(Debug)]
pub(crate) struct LocalSource {
    kind: &'static str,
    read: fn(&mut Request) -> Reading,
    pub objection: fn(&str, &Value) -> Option<&'static str>,
    pub reads_settings: bool,
    /// What is not computed stays as configured. The old SDK fills it with defaults and empty values.
    pub keeps_arguments: bool,
    /// The attributes that may spell out its arguments.
    derived: &'static [&'static str],
}

/// What a data source is read with.
struct Request<'a> {
    /// Converted, with null for what is unset, and with no marks.
    arguments: Value,
    settings: &'a Value,
    files: &'a mut dyn Host,
}

const PLAIN: LocalSource = LocalSource {
    kind: "",
    read: |_| Ok(None),
    objection: |_, _| None,
    reads_settings: false,
    keeps_arguments: true,
    derived: &[],
};
const REGIONAL: LocalSource = LocalSource { reads_settings: true, ..PLAIN };

static SOURCES: [LocalSource; 10] = [
    LocalSource {
        kind: "aws_arn",
        read: aws::arn,
        objection: aws::arn_objection,
        derived: &["account", "id", "resource"],
        ..PLAIN
    },
    LocalSource { kind: "aws_default_tags", read: aws::default_tags, ..REGIONAL },
    LocalSource {
        kind: "aws_iam_policy_document",
        read: aws_policy::read,
        objection: aws_policy::objection,
        keeps_arguments: false,
        derived: &["json", "minified_json"],
        ..PLAIN
    },
    LocalSource { kind: "aws_partition", read: aws::partition, ..REGIONAL },
    LocalSource { kind: "aws_region", read: aws::region, ..REGIONAL },
    LocalSource { kind: "aws_service_principal", read: aws::service_principal, ..REGIONAL },
    LocalSource { kind: "cloudinit_config", read: cloudinit::read, derived: &["rendered"], ..PLAIN },
    LocalSource {
        kind: "google_iam_policy",
        read: google_policy::read,
        keeps_arguments: false,
        derived: &["policy_data"],
        ..PLAIN
    },
    LocalSource { kind: "local_file", read: files::read, ..PLAIN },
    LocalSource { kind: "local_sensitive_file", read: files::read, ..PLAIN },
];

pub(crate) fn source(kind: &str) -> Option<&'static LocalSource> {
    SOURCES.iter().find(|source| source.kind == kind)
}

/// The attributes of a type of data source that tflive computes from its arguments, and that may spell them out.
pub fn derived_attributes(kind: &str) -> &'static [&'static str] {
    source(kind).map_or(&[], |source| source.derived)
}

impl LocalSource {
    /// An argument that is wrong or not in the schema gives no result. Its own evaluation reports it.
    pub fn run(
        &self,
        schema: &BlockSchema,
        written: &Value,
        settings: &Value,
        files: &mut dyn Host,
    ) -> Reading {
        let unmarked = written.deeply_unmarked();
        let arguments = unmarked.entries().unwrap_or_default().iter().map(|(name, value)| {
            let field: &Field = schema.field(name).filter(|field| field.unexpected(value).is_none())?;
            Some((name.clone(), field.convert(value).ok()?))
        });
        let arguments = arguments.collect::<Option<_>>().map(|arguments| schema.configured(arguments));
        let Some(arguments) = arguments.filter(|arguments| !self.objects_to("", arguments)) else {
            return Ok(None);
        };
        let result = (self.read)(&mut Request { arguments, settings, files })?;
        // A provider sees no marks, so Terraform has none on its results.
        let marks = if written.has_marks() { Marks::CONCEALED } else { Marks::NONE };
        Ok(result.map(|result| result.map_members(|member| member.clone().with_marks(marks))))
    }

    fn objects_to(&self, name: &str, value: &Value) -> bool {
        let mut blocks = value.items().unwrap_or_default().iter().filter(|item| item.entries().is_some());
        (self.objection)(name, value).is_some()
            || blocks.any(|block| self.objects_to("", block))
            || value.entries().unwrap_or_default().iter().any(|(name, value)| self.objects_to(name, value))
    }
}

impl ReadError {
    fn new(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), argument: None, is_doubtful: false }
    }
}

/// The string in an attribute, unless it is null or empty.
fn text<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object.get(name)?.as_str().filter(|text| !text.is_empty())
}

/// The members of a list or set in an attribute.
fn items<'a>(object: &'a Value, name: &str) -> &'a [Value] {
    object.get(name).and_then(Value::items).unwrap_or_default()
}

fn strings<const N: usize>(attributes: [(&str, &str); N]) -> Value {
    Value::object(attributes.map(|(name, text)| (name.into(), Value::string(text))))
}

/// The id that several data sources give to a text.
fn checksum(text: &str) -> String {
    crc32fast::hash(text.as_bytes()).to_string()
}
