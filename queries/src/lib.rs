//! Terraform modules as incremental queries. Only this crate knows salsa.
//!
//! Each module imports only those before it: `db`, `eval`, `summaries`, `report`, `secrets`, `view`, `inspect`, `session`.

mod db;
mod eval;
mod inspect;
mod report;
mod secrets;
mod session;
mod summaries;
mod view;

pub use db::{Heading, Purpose};
pub use eval::{MAX_INSTANCES, UnknownCause};
pub use inspect::{Flaw, InstanceView, Judged, Need, NoAnswer, Traced, explain, without_quotations};
pub use secrets::{Cover, Secrets};
pub use session::{Cancelled, RevisionReader, Session, Work};
pub use summaries::{BlockSummaries, BlockSummary, InstanceValues, Instances};
pub use view::View;
