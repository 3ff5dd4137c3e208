//! What providers know: schemas, defaults, and what they compute locally. It knows no salsa and no disk.

mod built_in;
mod facts;
mod go_json;
mod invented;
mod local;
mod real;
mod resource_type;
mod schema;
mod schema_files;
mod schemas;
mod source;
mod terraform;
#[cfg(test)]
mod tests;

pub use built_in::{built_in_providers, measured_major};
pub use facts::{Dependencies, Facts};
pub use invented::{Inventor, is_invented};
pub use local::{call_function, derived_attributes};
pub use real::{copied_arguments, written_file};
pub use resource_type::{Instance, Mode, ReadError, Reading, ResourceType, UnknownTypes};
pub use schema::{AttributeSchema, BlockSchema, Field, Fit, NestedSchema, Nesting};
pub use schema_files::{Offer, SchemaFiles};
pub use schemas::{LazyType, Schemas};
pub use source::{ProviderSource, implied_provider};
pub use terraform::{connection_schema, provisioner_schema};
