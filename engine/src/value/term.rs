//! What an unknown stands for: a result of a block, an input, or an operation on other values.
//!
//! Invariant: a term never decides what is known. It is only shown and compared.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;
use tflive_syntax::{BinaryOperator, Name, UnaryOperator};

use super::Value;

/// An operation with its operands. Terms share their parts, so one that doubles at each step stays small.
#[derive(Clone)]
pub struct Term(Arc<Node>);

struct Node {
    operation: Operation,
    operands: SmallVec<[Value; 2]>,
    /// One bit for each of the first operands that is a literal in the text of the operation.
    literals: u32,
    /// Stands for the whole term in `==` and `Hash`. Zero until it is first needed.
    digest: AtomicU64,
}

/// What a [`Term`] does. Each comment lists the operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// The resource, data source or module call at an address.
    Object(Name),
    /// Something else that has a name and no value, such as an unset variable.
    Input(Name),
    /// A collection and a key.
    Member,
    /// A collection, and the keys to follow from each element. A tuple of keys is a further splat.
    Splat,
    /// The arguments.
    Call(Name),
    Unary(UnaryOperator),
    Binary(BinaryOperator),
    /// The condition and both branches.
    Conditional,
    /// The parts of a string.
    Template,
    /// A loop over an unknown collection: that, the condition, key and value of a turn, and the loop's symbols.
    For {
        groups: bool,
    },
    /// A symbol of the enclosing `For` with this level: its name.
    Symbol {
        level: u32,
        is_key: bool,
    },
    /// A collection with an unknown key or condition: the condition, key and value of each member in turn.
    Entries {
        groups: bool,
    },
    /// A value that it will equal, but for its type.
    Same,
    /// What is shown for it, and the value that it is compared by.
    Alias,
    /// A result, and the arguments that it is computed from, which are shown beside it.
    Annotated,
    /// A value of which the user has asked to see everything.
    Revealed,
    /// A value of an earlier revision, which names the objects as they were then.
    Earlier,
}

/// Runs a step of a walk through terms. A chain of them is as long as the configuration makes it.
pub fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}

impl Term {
    pub fn new(operation: Operation, operands: impl IntoIterator<Item = Value>) -> Self {
        Self::with_literals(operation, operands, 0)
    }

    pub(crate) fn with_literals(
        operation: Operation,
        operands: impl IntoIterator<Item = Value>,
        literals: u32,
    ) -> Self {
        let operands = operands.into_iter().collect();
        Self(Arc::new(Node { operation, operands, literals, digest: AtomicU64::new(0) }))
    }

    pub fn member(from: &Value, key: Value) -> Self {
        Self::keyed(from, key, true)
    }

    /// A key that is no name may have been computed from a secret.
    fn keyed(from: &Value, key: Value, is_name: bool) -> Self {
        let same = from.term().filter(|term| *term.operation() == Operation::Same && from.marks().is_empty());
        let picked = same.map(|term| &term.operands()[0]).and_then(|whole| {
            let member = match key.as_str() {
                Some(name) => whole.get(name),
                None if matches!(whole.unmarked(), Value::Set(_)) => None,
                None => whole.items()?.get(usize::try_from(key.as_i64()?).ok()?),
            };
            Some(member?.clone().with_marks(whole.marks() | key.marks()))
        });
        picked.map_or_else(
            || Self::with_literals(Operation::Member, [from.clone(), key], u32::from(is_name) << 1),
            |member| Self::of(&member),
        )
    }

    /// The term of an unknown that will equal a value.
    fn of(value: &Value) -> Self {
        match value {
            Value::Unknown(unknown) if let Some(term) = &unknown.term => term.clone(),
            _ => Self::new(Operation::Same, [value.clone()]),
        }
    }

    pub fn operation(&self) -> &Operation {
        &self.0.operation
    }

    pub fn operands(&self) -> &[Value] {
        &self.0.operands
    }

    pub(crate) fn is_literal(&self, position: usize) -> bool {
        self.0.literals.checked_shr(position as u32).is_some_and(|bits| bits & 1 == 1)
    }

    /// Equal for the copies of one term, for as long as one of them lives.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The term that a chain of members starts from, and the keys that lead from there to this one.
    pub fn path(&self) -> (&Self, Vec<&Value>) {
        /// A longer chain counts as starting from one of its own links.
        const LONGEST: usize = 32;
        let (mut start, mut keys) = (self, Vec::new());
        while let (Operation::Member, [Value::Unknown(from), key], ..LONGEST) =
            (start.operation(), start.operands(), keys.len())
            && let Some(inner) = &from.term
        {
            keys.push(key);
            start = inner;
        }
        keys.reverse();
        (start, keys)
    }

    /// Whether it only names something, and so holds no value.
    fn is_reference(&self) -> bool {
        let mut links = std::iter::successors(Some(self), |link| link.operands().first()?.term());
        links
            .find(|link| *link.operation() != Operation::Member || !link.is_literal(1))
            .is_some_and(|start| matches!(start.operation(), Operation::Object(_) | Operation::Input(_)))
    }

    /// Whether there is nothing to show for it.
    pub(super) fn is_nameless(&self) -> bool {
        *self.operation() == Operation::Alias && self.operands()[0].term().is_none()
    }

    fn digest(&self) -> u64 {
        let Node { operation, operands, literals, digest } = &*self.0;
        if digest.load(Ordering::Relaxed) == 0 {
            let mut hasher = DefaultHasher::new();
            with_stack(|| (operation, operands, literals).hash(&mut hasher));
            digest.store(hasher.finish().max(1), Ordering::Relaxed);
        }
        digest.load(Ordering::Relaxed)
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        with_stack(|| self.operands.clear());
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.operation() == other.operation() && self.digest() == other.digest()
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest());
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operation().fmt(f)
    }
}

impl From<Term> for Value {
    /// An unknown of any type.
    fn from(term: Term) -> Value {
        Value::dynamic().with_term(Some(term))
    }
}

impl Value {
    /// The symbol of a loop over an unknown collection.
    pub fn symbol(name: &Name, level: u32, is_key: bool) -> Value {
        Term::new(Operation::Symbol { level, is_key }, [Value::String(name.clone())]).into()
    }

    /// What an unknown stands for, or the block that an open or extensible object is an instance of.
    pub fn term(&self) -> Option<&Term> {
        match self.unmarked() {
            Value::Unknown(unknown) => unknown.term.as_ref(),
            Value::Object(entries) | Value::Open(entries) => entries.origin(),
            _ => None,
        }
    }

    /// Whether it is or holds an unknown for which there is nothing to show.
    pub fn has_anonymous(&self) -> bool {
        self.flags().anonymous
    }

    /// Replaces the term of an unknown. A known value stays as it is.
    pub fn with_term(self, term: Option<Term>) -> Value {
        match self {
            Value::Unknown(unknown) => Value::Unknown(unknown.with_term(term)),
            Value::Marked(marks, inner) if !inner.is_known() => {
                Value::clone(&inner).with_term(term).with_marks(marks)
            }
            known => known,
        }
    }

    /// Says that the value is what a term gives. Each anonymous unknown in it becomes that term, or a member of it.
    pub fn standing_for(self, term: Term) -> Value {
        if !self.has_anonymous() {
            return self;
        }
        if !self.is_known() {
            let alias = |meant: &Term| {
                Term::new(Operation::Alias, [term.clone().into(), meant.operands()[1].clone()])
            };
            let term = self.term().map(alias).unwrap_or(term);
            return self.with_term(Some(term));
        }
        let (whole, mut entries, mut positions) =
            (Value::from(term), self.entries().unwrap_or_default().iter(), 0..);
        self.map_members(|member| {
            let (entry, position) = (entries.next(), positions.next().unwrap_or(0_usize));
            if !member.has_anonymous() {
                return member.clone();
            }
            let key = entry.map_or(Value::from(position), |(key, _)| Value::String(key.clone()));
            member.clone().standing_for(Term::member(&whole, key))
        })
    }

    /// Says that the value is what a key picks from another.
    pub(crate) fn taken_from(self, from: &Value, key: Value, is_name: bool) -> Value {
        let found = if from.is_known() { self } else { self.with_term(None) };
        match from.term() {
            _ if !found.has_anonymous() => found,
            Some(block) if from.is_known() && key.is_known() => {
                found.standing_for(Term::keyed(&block.clone().into(), key, is_name))
            }
            None if key.term().is_none() && !(from.is_known() && key.is_known()) => found,
            _ => found.standing_for(Term::keyed(from, key, is_name)),
        }
    }

    /// Says that the value will equal another, but for its type.
    pub fn same_as(self, other: &Value) -> Value {
        match other {
            _ if !self.has_anonymous() || !other.is_known() && other.term().is_none() => self,
            _ => self.standing_for(Term::of(other)),
        }
    }

    /// Says that an unknown changes when another value does, without showing that value.
    pub fn following(self, other: &Value) -> Value {
        self.with_term(Some(Term::new(Operation::Alias, [Value::dynamic(), other.clone()])))
    }

    /// Says that each unknown in it comes from an earlier revision.
    pub fn as_earlier(&self) -> Value {
        match self.term() {
            _ if !self.has_unknown() => self.clone(),
            _ if self.is_known() => self.map_members(Value::as_earlier),
            Some(term) if !term.is_nameless() => {
                self.clone().with_term(Some(Term::new(Operation::Earlier, [self.clone()])))
            }
            _ => self.clone(),
        }
    }

    /// Keeps the terms within it from being shown, unless they only name something. They are still compared.
    pub fn with_hidden_terms(&self) -> Value {
        match self.term() {
            _ if !self.has_unknown() => self.clone(),
            _ if self.is_known() => self.map_members(Value::with_hidden_terms),
            Some(term) if !term.is_reference() && !term.is_nameless() => self.clone().following(self),
            _ => self.clone(),
        }
    }

    /// Without marks, and with nothing hidden in its terms.
    pub fn revealed(&self) -> Value {
        match self.unmarked() {
            plain if !plain.has_unknown() => plain.deeply_unmarked(),
            known if known.is_known() => known.map_members(Value::revealed),
            unknown if unknown.term().is_none_or(Term::is_reference) => unknown.clone(),
            unknown => unknown.clone().with_term(Some(Term::new(Operation::Revealed, [unknown.clone()]))),
        }
    }
}
