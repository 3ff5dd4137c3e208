//! The one test binary: what users see, recorded cases, and properties that hold for any edit.

mod command;
mod conformance;
mod edits;
mod language;
mod live;
mod lsp;
mod oracle;
mod support;
