//! The commands and library calls that follow edits and explain values.

mod changes;
mod diff;
mod watch;
