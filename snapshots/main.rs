//! The one test binary: what users see, recorded cases, and properties that hold for any edit.

mod command;
mod conformance;
mod depth;
mod edits;
mod files;
mod language;
mod layout;
mod library;
mod limits;
mod live;
mod lower;
mod lsp;
mod manual;
mod native_tests;
mod oracle;
mod plan_json;
mod providers;
mod releases;
mod repository;
mod secrets;
mod state;
mod support;
mod surroundings;
mod terminal;
