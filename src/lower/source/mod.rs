//! What every pass works with: declarations and their references, edits by span, and fresh names.

mod constants;
mod drafts;
mod edits;
mod format;
mod knots;
mod names;
mod term;
mod unit;
mod units;

pub use self::constants::Constants;
pub use self::drafts::Drafts;
pub(in crate::lower) use self::edits::text;
pub use self::edits::{Edits, Text};
pub use self::format::formatted;
pub use self::knots::Knots;
pub use self::names::Names;
pub use self::term::{Step, StepKind, Term, accessor, contains, key_text};
pub use self::unit::{Dynamic, Unit, Use};
pub use self::units::Units;
