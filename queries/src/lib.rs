//! Terraform modules as incremental queries. Only this crate knows salsa.

pub mod config;
pub mod files;
pub mod finding;
pub mod supplied;
