//! The language server, driven through its protocol.

mod completion;
mod editor;
mod inputs;
mod names;
mod neovim;
mod protocol;
mod refactoring;
mod secrets;
mod values;
mod workspace;
