//! What providers know: schemas, and the values that follow from them. It knows no salsa and no disk.

mod resource_type;
mod schema;
mod schemas;
mod terraform;

pub use resource_type::{Instance, Mode, ResourceType, UnknownTypes};
pub use schema::{AttributeSchema, BlockSchema, Field, NestedSchema, Nesting};
pub use schemas::Schemas;
pub use terraform::{connection_schema, provisioner_schema};
