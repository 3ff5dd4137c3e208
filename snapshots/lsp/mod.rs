//! The language server, driven through its protocol.

mod completion;
mod editor;
mod names;
mod neovim;
mod protocol;
mod secrets;
mod values;
mod workspace;
