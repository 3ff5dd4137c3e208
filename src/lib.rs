//! Evaluates the Terraform language incrementally.
//!
//! A [`Project`] is one root module. It shows Terraform's exact value, or an honest unknown, at any
//! address, and after an [`Edit`] it evaluates only what changed. A [`Snapshot`] reads one revision.
//!
//! ```
//! use tflive::{Edit, Options, Project};
//!
//! let text = |size| format!("locals {{\n  size = {size}\n  name = \"pool-${{local.size * 2}}\"\n}}");
//! let mut project = Project::in_memory([("main.tf", text(2))], Options::new())?;
//! assert_eq!(project.snapshot().value_at("local.name")?.as_str(), Some("pool-4"));
//!
//! let revision = project.apply(Edit::new().write("main.tf", text(5)))?;
//! assert_eq!(revision.evaluated(), 2);
//! assert_eq!(project.snapshot().value_at("local.name")?.as_str(), Some("pool-10"));
//! # Ok::<(), tflive::Error>(())
//! ```

#![warn(missing_docs, missing_debug_implementations)]

mod changes;
mod commit;
mod console;
mod copies;
mod debug;
mod diagnostic;
mod edit;
pub mod editor;
mod entry;
mod error;
mod graph;
mod install;
mod lint;
mod location;
mod lower;
mod need;
mod options;
mod plan;
mod preferences;
mod project;
mod schema_cache;
mod snapshot;
pub mod testing;
mod unit;
mod value;
mod watched;
mod why;
mod workspace;

pub use changes::{Action, Baseline, Certainty, Change, Changes, Move, Totals};
pub use console::is_incomplete;
pub use diagnostic::{Diagnostic, Severity};
pub use edit::Edit;
pub use entry::{Entry, EntryKind, Filter, InstanceKey, Members};
pub use error::{Error, ErrorKind};
pub use graph::{Block, Cycle};
pub use install::Installation;
pub use location::{Location, Position};
pub use lower::{Generated, Lowered, Turn};
pub use need::Need;
pub use options::{Dialect, Options};
pub use preferences::Preferences;
pub use project::{Project, Revision};
pub use schema_cache::CachedSchema;
pub use snapshot::Snapshot;
pub use value::{Type, Value};
pub use why::{Explanation, Step};
pub use workspace::{Root, Target, Workspace};
