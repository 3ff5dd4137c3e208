//! Turns Terraform text into blocks of position-free expressions, with source maps beside them.
//!
//! Only this crate knows hcl-edit, and none of its types are exported.

mod expr;
mod span;
mod tree;

pub use expr::*;
pub use span::{ChunkId, SourceMap, Span};
pub use tree::*;

/// An identifier, label or key.
pub type Name = smol_str::SmolStr;
