//! What a node returns: its value, its own problems, and what it read.

use smallvec::SmallVec;
use tflive_engine::{Halt, Value};
use tflive_syntax::{ExprId, Name};

use crate::config::{FolderId, PartName, SiteId};
use crate::db::{Db, FileInput, Node, ResultInput, Slot, Unit};
use crate::finding::Level;

#[derive(Debug)]
pub(crate) struct Evaluated {
    pub outcome: Result<Found, Stop>,
    /// In order, so the last read of a poisoned node leads towards its cycle.
    pub reads: Box<[Read]>,
    pub notes: Option<Box<Notes>>,
}

/// Other queries look only at the outcome, so nothing else may start a ripple. Salsa keeps the newest
/// result even when it is equal, which keeps reads and notes current for those outside salsa.
///
/// Poison equals only that of the same edit, so salsa never backdates it. A member of a cycle is dated by the
/// inputs of the whole cycle, and may later be poisoned again by older ones alone. Salsa would take a date that
/// goes backwards for an untracked read, and assert on it in a debug build.
impl PartialEq for Evaluated {
    fn eq(&self, other: &Self) -> bool {
        let edit = |evaluated: &Self| evaluated.notes.as_ref().map(|notes| notes.poisoned_in_edit);
        self.outcome == other.outcome && (!self.is_poisoned() || edit(self) == edit(other))
    }
}

impl Evaluated {
    pub fn failed() -> Self {
        Self { outcome: Err(Stop::Failed), reads: Box::default(), notes: None }
    }

    pub fn poison(db: &dyn Db) -> Self {
        let notes = Notes { poisoned_in_edit: db.tables().edits, ..Notes::default() };
        Self { outcome: Err(Stop::Poison), reads: Box::default(), notes: Some(Box::new(notes)) }
    }

    pub fn value(&self) -> Option<&Value> {
        self.outcome.as_ref().ok().map(|found| &found.value)
    }

    pub fn is_poisoned(&self) -> bool {
        matches!(self.outcome, Err(Stop::Poison))
    }

    pub fn problems(&self) -> &[Problem] {
        self.notes.as_ref().map_or(&[], |notes| &notes.problems)
    }

    pub fn gaps(&self) -> &[Gap] {
        self.notes.as_ref().map_or(&[], |notes| &notes.gaps)
    }

    /// Whether it has a problem, poison or unread data, or under `Purpose::Reading`, anything upstream has.
    pub fn leads_to_trouble(&self) -> bool {
        self.is_poisoned()
            || self.notes.as_ref().is_some_and(|notes| {
                notes.reads_trouble || !notes.problems.is_empty() || notes.gaps.contains(&Gap::UnreadData)
            })
    }

    pub fn nodes_read(&self) -> impl Iterator<Item = Node> {
        self.reads.iter().filter_map(|read| match read.target {
            Target::Node(node) => Some(node),
            _ => None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// A mistake here or upstream, which has been reported.
    Failed,
    /// In or downstream of a cycle.
    Poison,
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Failed => Self::Failed,
            Stop::Poison => Self::Poison,
        }
    }
}

/// The narrowest value on a path. The one who asked applies the remaining steps, and gets their errors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Found {
    pub value: Value,
    /// How many steps of the path lead to `value`.
    pub depth: u32,
    /// `value` has the collection's keys, but unknowns in place of its members.
    pub is_outline: bool,
}

impl Found {
    pub fn whole(value: Value) -> Self {
        Self { value, depth: 0, is_outline: false }
    }

    pub fn outline(value: Value) -> Self {
        Self { value, depth: 0, is_outline: true }
    }

    pub fn below(self, steps: usize) -> Self {
        Self { depth: self.depth + steps as u32, ..self }
    }

    pub fn depth(&self) -> usize {
        self.depth as usize
    }

    pub fn map(self, change: impl FnOnce(Value) -> Value) -> Self {
        Self { value: change(self.value), ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Read {
    pub target: Target,
    /// The reference that led to it, within the reading node's part.
    pub at: Option<(SiteId, ExprId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Node(Node),
    /// The shape of a declaration, or its absence.
    Shape(Unit),
    Listing(FolderId),
    File(FileInput),
    Result(ResultInput),
}

#[derive(Debug, Default)]
pub(crate) struct Notes {
    pub problems: Vec<Problem>,
    pub gaps: SmallVec<[Gap; 1]>,
    /// Of a poisoned node: its own reads, and those of the nodes that the poison came through.
    pub trail: usize,
    pub poisoned_in_edit: u32,
    /// A node that it read leads to trouble. Never set while editing, since an edit would outdate it.
    pub reads_trouble: bool,
}

/// Why a node brings in an unknown that it did not read from elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Gap {
    UnsetVariable,
    ModuleNotInstalled,
    /// Terraform would read it while planning, and neither mocks nor state have it.
    UnreadData,
    /// An impure function, or a provider's.
    Function(Name),
    /// `count` or `each` of a placeholder.
    UnknownInstance,
    /// Terraform reads it only during apply.
    DeferredData,
    AfterApply,
}

/// A diagnostic with no position yet, so that moving its block changes no memo.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    pub level: Level,
    pub code: &'static str,
    pub summary: String,
    pub detail: String,
    pub spot: Spot,
    /// The rule that the value at `spot` breaks.
    pub rule: Option<Spot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Spot {
    Header(Slot),
    /// Where a root variable is set from outside, or else its header.
    Assignment(Slot),
    /// With no `expr`, an attribute's whole expression or a block's header.
    Site {
        slot: Slot,
        part: PartName,
        site: SiteId,
        expr: Option<ExprId>,
    },
}

impl Spot {
    pub fn part(slot: Slot, part: PartName) -> Self {
        Self::Site { slot, part, site: SiteId::default(), expr: None }
    }
}

impl Problem {
    /// Whether both are one mistake, met on another turn of a loop.
    pub fn repeats(&self, other: &Self) -> bool {
        (self.code, &self.spot, &self.rule) == (other.code, &other.spot, &other.rule)
    }

    pub fn error(code: &'static str, summary: impl Into<String>, spot: Spot) -> Self {
        Self { level: Level::Error, code, summary: summary.into(), detail: String::new(), spot, rule: None }
    }

    pub fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn because(self, rule: Spot) -> Self {
        Self { rule: Some(rule), ..self }
    }

    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }
}
