//! Why a value does not convert.

use std::fmt;

use tflive_syntax::Name;

use crate::{Limit, quote};

/// Shows the path and the cause, but never a value, nor a key inside a marked value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConvertError {
    /// Innermost first.
    path: Vec<Place>,
    pub(super) cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Position(usize),
    Key(Name),
    Hidden,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Kind {
        wanted: &'static str,
        found: &'static str,
    },
    /// A string that does not spell a value of this kind.
    Text(&'static str),
    Missing(Name),
    Length {
        wanted: usize,
        found: usize,
    },
    Parts(&'static str),
    MixedElements,
    Limit(Limit),
}

impl ConvertError {
    /// The limit, if that is why it failed.
    pub fn limit(&self) -> Option<Limit> {
        match self.cause {
            Cause::Limit(limit) => Some(limit),
            _ => None,
        }
    }

    pub(super) fn at(mut self, place: Place) -> ConvertError {
        self.path.push(place);
        self
    }

    pub(super) fn hide_keys(mut self) -> ConvertError {
        for place in self.path.iter_mut().filter(|place| matches!(place, Place::Key(_))) {
            *place = Place::Hidden;
        }
        self
    }
}

impl From<Cause> for ConvertError {
    fn from(cause: Cause) -> ConvertError {
        ConvertError { path: Vec::new(), cause }
    }
}

impl fmt::Display for ConvertError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Kind { wanted, found } => write!(f, "expected {wanted}, found {found}"),
            Cause::Text(wanted) => write!(f, "expected {wanted}, found a string that is not one"),
            Cause::Missing(name) => write!(f, "missing the attribute `{}`", name.escape_debug()),
            Cause::Length { wanted, found } => {
                write!(f, "expected a tuple of length {wanted}, found {found}")
            }
            Cause::Parts(wanted) => write!(f, "expected {wanted} with members of other types"),
            Cause::MixedElements => f.write_str("the elements have no type in common"),
            Cause::Limit(limit) => write!(f, "{limit}"),
        }?;
        if self.path.is_empty() {
            return Ok(());
        }
        f.write_str(" at `")?;
        for place in self.path.iter().rev() {
            match place {
                Place::Position(index) => write!(f, "[{index}]"),
                Place::Key(key) if crate::text::key(key) == key.as_str() => write!(f, ".{key}"),
                Place::Key(key) => write!(f, "[{}]", quote(key)),
                Place::Hidden => f.write_str("[(sensitive)]"),
            }?;
        }
        f.write_str("`")
    }
}

impl std::error::Error for ConvertError {}
