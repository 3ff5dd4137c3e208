//! Questions about one revision that its summaries do not answer: a value at an address, `why`, what an editor
//! shows, and what to keep from view. Each is a method of [`View`](crate::View).

mod ad_hoc;
mod covers;
mod excerpts;
pub mod explain;
mod instance_view;
mod messages;
mod names;
mod needs;
mod trial;
mod watched;
mod written;

pub use self::ad_hoc::NoAnswer;
pub use self::instance_view::{InstanceView, Traced};
pub use self::messages::without_quotations;
pub use self::needs::Need;
pub use self::trial::{Flaw, Judged};
