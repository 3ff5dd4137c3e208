//! The commands and library calls that follow edits and explain values.

mod changes;
mod console;
pub mod diff;
mod graph;
mod unknowns;
pub mod watch;
mod why;
