//! Turns Terraform text into blocks of position-free expressions, with source maps beside them.
//!
//! `scan` splits a file into top-level items, and `body` walks one item, going on after errors.
//! A new file with no errors needs no scan (`fast_path`), and nor does an edit within a large object (`reparse`).
//! Each expression is masked (`mask`), parsed by hcl-edit and lowered (`lower`). What hcl-edit reads
//! wrongly or slowly is kept from it: literals, templates, and the items of tuples and objects.
//!
//! Only this crate knows hcl-edit, and none of its types are exported.

mod arena;
mod body;
mod code;
mod collection;
mod diagnostic;
mod expr;
mod expression;
mod fast_path;
mod json;
mod language;
mod lexer;
mod lower;
mod mask;
mod native;
mod parser;
mod reparse;
mod scan;
mod span;
mod template;
mod token;
mod tree;

pub use code::Code;
pub use diagnostic::{Diagnostic, Level, closest};
pub use expr::*;
pub use expression::{ExprId, Expression};
pub use json::{JsonKind, parse_json};
pub use language::{BodyKind, Dialect, Release};
pub use lexer::{Token, TokenKind, tokens};
pub use native::{parse_expression, parse_native, parse_template};
pub use scan::is_incomplete;
pub use span::{ChunkId, SourceMap, Span};
pub use token::is_identifier;
pub use tree::*;

/// An identifier, label or key.
pub type Name = smol_str::SmolStr;

/// How deep blocks, brackets, templates and conditionals may nest.
pub const MAX_NESTING: usize = 64;

/// How many levels an `Expression` may have. Each operator or step of a chain adds one.
pub const MAX_DEPTH: usize = 512;

/// The longest text that is parsed, since its tree can be fifty times as large.
pub const MAX_TEXT_BYTES: usize = 16 << 20;
