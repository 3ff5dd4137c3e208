//! What every pass works with: declarations and their references, edits by span, and fresh names.

mod constants;
mod edits;
mod false_cycles;
mod format;
mod names;
mod pass_text;
mod term;
mod unit;
mod units;

pub use self::constants::Constants;
pub(crate) use self::edits::text;
pub use self::edits::{Edits, Text};
pub use self::false_cycles::FalseCycles;
pub use self::format::{formatted, line_break};
pub use self::names::Names;
pub use self::pass_text::PassText;
pub use self::term::{Step, StepKind, Term, accessor, contains, key_text};
pub use self::unit::{Dynamic, Unit, Use};
pub use self::units::Units;
