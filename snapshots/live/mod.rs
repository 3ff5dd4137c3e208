//! The commands and library calls that follow edits and explain values.

mod changes;
pub mod diff;
pub mod watch;
