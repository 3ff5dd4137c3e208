//! Bounds on one evaluation, far above real use, so that a runaway expression ends in an error.

use std::fmt;

use crate::{Host, Value};

/// Steps in one evaluation: one for each loop turn and node, and more for operations on large values.
pub const MAX_WORK: usize = 20_000_000;
/// Constants are evaluated outside the total of a project, so their work is held in proportion to their text.
pub const CONSTANT_STEPS_PER_PART: usize = 1_000;
/// The [weight](Value::weight) of one value.
pub const MAX_WEIGHT: usize = 10_000_000;
/// The parts of one type, counting a shared part each time it appears.
pub const MAX_TYPE_SIZE: usize = 50_000_000;
pub const MAX_STRING_BYTES: usize = 64 << 20;
/// Collections inside one another, in a value or its type.
pub const MAX_DEPTH: usize = 256;
/// The power of ten, of either sign, that a number may reach.
pub const MAX_EXPONENT: usize = 1_000;
/// Templates that render one another.
pub const MAX_TEMPLATE_DEPTH: usize = 32;
/// Folders inside one another that `**` enters. It is below the number of links that a system follows.
pub const MAX_FOLDER_DEPTH: usize = 32;

/// Text of this length weighs as much as one value.
pub const BYTES_PER_WEIGHT: usize = 32;
/// A number other than a machine integer weighs as much as this many values.
pub(crate) const FLOAT_WEIGHT: u32 = 8;
/// Copying or comparing this many values counts as one step.
pub(crate) const CHEAP_STEPS: usize = 4;

/// The further steps that asking the host for a reference counts for.
pub(crate) const REFERENCE_STEPS: usize = 3;
/// The steps that making a term counts for.
pub(crate) const TERM_STEPS: usize = 4;

/// The steps that an error counts for, caught or not.
pub(crate) const ERROR_STEPS: usize = 12;
/// The steps that making a number other than a machine integer counts for.
pub(crate) const FLOAT_STEPS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Work,
    ConstantWork,
    Weight,
    TypeSize,
    StringLength,
    Depth,
    Exponent,
    TemplateDepth,
    FolderDepth,
    Pattern,
    Syntax,
}

impl Limit {
    /// Takes constant time.
    pub fn check(value: &Value) -> Result<(), Limit> {
        let facts = value.facts();
        if facts.weight as usize > MAX_WEIGHT {
            Err(Limit::Weight)
        } else if facts.depth as usize > MAX_DEPTH {
            Err(Limit::Depth)
        } else if facts.type_size as usize > MAX_TYPE_SIZE {
            Err(Limit::TypeSize)
        } else {
            Limit::check_string_length(value.as_str().map_or(0, str::len))
        }
    }

    pub fn check_string_length(bytes: usize) -> Result<(), Limit> {
        if bytes > MAX_STRING_BYTES { Err(Limit::StringLength) } else { Ok(()) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Limit::Work => write!(f, "the expression exceeds the work limit of {MAX_WORK} steps"),
            Limit::ConstantWork => write!(
                f,
                "the constant exceeds the work limit of {CONSTANT_STEPS_PER_PART} steps for each part of its text"
            ),
            Limit::Weight => write!(f, "the value exceeds the size limit of {MAX_WEIGHT} parts"),
            Limit::TypeSize => write!(f, "the value's type exceeds the size limit of {MAX_TYPE_SIZE} parts"),
            Limit::StringLength => {
                write!(f, "the string exceeds the length limit of {} MiB", MAX_STRING_BYTES >> 20)
            }
            Limit::Depth => write!(f, "the value exceeds the nesting limit of {MAX_DEPTH} levels"),
            Limit::Exponent => write!(f, "the number exceeds the exponent limit of {MAX_EXPONENT}"),
            Limit::FolderDepth => write!(
                f,
                "the folders exceed the nesting limit of {MAX_FOLDER_DEPTH} levels; a link may form a loop"
            ),
            Limit::Pattern => f.write_str("the pattern exceeds the limit on its size or nesting"),
            Limit::Syntax => f.write_str("the text exceeds the parser's limit on length or nesting"),
            Limit::TemplateDepth => {
                write!(f, "the templates exceed the nesting limit of {MAX_TEMPLATE_DEPTH} levels")
            }
        }
    }
}

/// What one evaluation has used, the templates it renders included.
#[derive(Default)]
pub(crate) struct Budget {
    pub work: usize,
    pub template_depth: usize,
    reported: usize,
    pub files_forbidden: bool,
    /// The function being called behaves as in the next release.
    pub is_next_release: bool,
}

impl Budget {
    pub fn spend(&mut self, work: usize, host: &mut dyn Host) -> Result<(), Limit> {
        const STEPS_PER_REPORT: usize = 64;
        self.work = self.work.saturating_add(work);
        let is_due = self.work - self.reported >= STEPS_PER_REPORT;
        if self.work > MAX_WORK || is_due && !self.report(host) { Err(Limit::Work) } else { Ok(()) }
    }

    /// Tells the host of the work done since it was last told.
    pub fn report(&mut self, host: &mut dyn Host) -> bool {
        let done = self.work.min(MAX_WORK);
        host.spend(done - std::mem::replace(&mut self.reported, done))
    }
}
