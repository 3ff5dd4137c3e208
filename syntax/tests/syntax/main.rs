//! Text in, a printed tree or errors out.

mod expressions;
mod files;
mod json;
mod limits;
mod print;
mod templates;
