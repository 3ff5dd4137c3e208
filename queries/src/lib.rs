//! Terraform modules as incremental queries. Only this crate knows salsa.

pub mod address;
pub mod config;
mod db;
mod eval;
pub mod explain;
pub mod files;
pub mod finding;
pub mod git;
mod names;
mod probe;
mod report;
mod secrets;
mod session;
mod small_set;
mod standpoint;
mod store;
pub mod supplied;
mod threads;
mod view;
mod watched;

pub use db::Purpose;
pub use eval::{Gap, MAX_INSTANCES};
pub use probe::Refusal;
pub use secrets::{Cover, Secrets, without_quotations};
pub use session::{Cancelled, Reader, Session, Work};
pub use standpoint::{Standpoint, Traced};
pub use store::{InstanceValues, Results, Summary};
pub use view::{Need, View};
