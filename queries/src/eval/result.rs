//! What a node returns: its value, its own problems, and what it read.

use smallvec::SmallVec;
use tflive_config::{FolderId, PartName, SiteId};
use tflive_engine::{Halt, Value};
use tflive_syntax::{Diagnostic, ExprId, Name};

use crate::db::{Db, FileInput, Node, ResultInput, Slot, Unit};

/// The memo of one node.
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

    pub fn problems(&self) -> &[NodeProblem] {
        self.notes.as_ref().map_or(&[], |notes| &notes.problems)
    }

    pub fn reached(&self) -> &[Spot] {
        self.notes.as_ref().map_or(&[], |notes| &notes.reached)
    }

    /// Whether the report has anything to say of it.
    pub fn has_problems(&self) -> bool {
        !self.problems().is_empty() || !self.reached().is_empty()
    }

    pub fn unknown_causes(&self) -> &[UnknownCause] {
        self.notes.as_ref().map_or(&[], |notes| &notes.unknown_causes)
    }

    /// Whether it has a problem, poison or unread data, or under `Purpose::OneShot`, anything upstream has.
    pub fn leads_to_trouble(&self) -> bool {
        self.is_poisoned()
            || self.has_problems()
            || self.notes.as_ref().is_some_and(|notes| {
                notes.reads_trouble || notes.unknown_causes.contains(&UnknownCause::UnreadData)
            })
    }

    pub fn nodes_read(&self) -> impl Iterator<Item = Node> {
        self.reads.iter().filter_map(Read::node)
    }

    /// Those of them that Terraform would read too.
    pub fn nodes_needed(&self) -> impl Iterator<Item = Node> {
        self.reads.iter().filter(|read| !read.is_aside).filter_map(Read::node)
    }
}

/// Why a node has no value.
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

/// One thing that a node has read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Read {
    pub target: ReadTarget,
    /// The reference that led to it, within the reading node's part.
    pub at: Option<(SiteId, ExprId)>,
    /// It only tells what an unknown stands for.
    pub is_aside: bool,
}

impl Read {
    fn node(&self) -> Option<Node> {
        match self.target {
            ReadTarget::Node(node) => Some(node),
            _ => None,
        }
    }
}

/// Another node, or an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ReadTarget {
    Node(Node),
    /// The interface of a declaration, or its absence.
    Interface(Unit),
    FolderInterface(FolderId),
    File(FileInput),
    Result(ResultInput),
}

/// What most nodes have none of, kept behind a pointer to save memory.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    pub problems: Vec<NodeProblem>,
    /// The references that failed in the content of a `dynamic` block. A mistake there is only a warning until
    /// the block is expanded, since Terraform does not see it before.
    pub reached: Vec<Spot>,
    pub unknown_causes: SmallVec<[UnknownCause; 1]>,
    /// Of a poisoned node: its own reads, and those of the nodes that the poison came through.
    pub trail: usize,
    pub poisoned_in_edit: u32,
    /// A node that it read leads to trouble. Never set while editing, since an edit would outdate it.
    pub reads_trouble: bool,
}

/// Why a node brings in an unknown that it did not read from elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnknownCause {
    UnsetVariable,
    ModuleNotInstalled,
    /// Terraform would read it while planning, and neither mocks nor state have it.
    UnreadData,
    /// An impure function, or a provider's.
    Function(Name),
    /// The plan may well know it, but neither a schema nor a measured fact tells.
    OnlyProviderKnows,
    /// `count` or `each` of a placeholder.
    UnknownInstance,
    /// Terraform reads it only during apply.
    DeferredData,
    AfterApply,
}

/// A diagnostic with no position yet, so that moving its block changes no memo.
/// Its related place, if it has one, is the rule that the value breaks.
pub(crate) type NodeProblem = Diagnostic<Spot>;

/// A place in a declaration, named without offsets.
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
