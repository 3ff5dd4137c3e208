//! All that can be known of a project without evaluating its instances. It knows no salsa.
//!
//! `files` reads the disk, `supplied` the variables, settings, mocks and state, and [`Configuration`] turns the
//! files into declarations, a tree of modules and Terraform's graph.

pub mod address;
mod configuration;
pub mod files;
pub mod finding;
pub mod git;
mod ignored_attributes;
pub mod repository;
pub mod supplied;
pub mod terragrunt;
pub mod test_file;

pub use configuration::*;
