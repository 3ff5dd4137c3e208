//! Which files go into the output folder and where, and how that folder is written.

mod inventory;
mod layout;
mod output;

pub use self::inventory::{Content, Inventory};
pub use self::layout::Layout;
pub use self::output::Output;
