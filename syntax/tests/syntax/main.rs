//! Text in, a printed tree or errors out.

mod edits;
mod expressions;
mod files;
mod json;
mod limits;
mod print;
mod templates;
