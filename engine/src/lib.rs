//! Terraform values, types, built-in functions and the expression interpreter.

mod convert;
mod error;
mod functions;
mod host;
pub mod limits;
mod number;
mod text;
mod types;
mod value;

pub use convert::{ConvertError, convert, is_convertible, unify};
pub use error::{Error, Halt, code};
pub use functions::{Builtin, Kind, Param, function, functions};
pub use host::{Dialect, FileError, FileKind, Host, Step, StepKind};
pub use limits::Limit;
pub use number::{Decimal, IBig, Number, NumberError};
pub use text::{closest, quote};
pub use types::{Parts, Type};
pub use value::{Entries, Items, Marks, Members, Unknown, Value, normalized};
