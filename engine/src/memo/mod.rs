//! Results of operations on large values, kept so that equal work is done once.
//!
//! An operation is found again by its place and its operands. What it asked of its host is kept with it, and asked
//! again before the result is used, so the host learns what it depends on as if it had run.

mod trace;

use std::convert::Infallible;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use tflive_syntax::{ExprId, Expression, Name};

pub(crate) use self::trace::{Exchange, Recorder, Trace};
use crate::{Constraint, Type, Value};

/// Work on a collection with fewer members is not worth remembering.
pub const LARGE: usize = 32;
/// Once the results hold this many members, all are dropped.
const CAPACITY: usize = 2_000_000;

/// What one project has worked out. Any thread may use it.
#[derive(Default)]
pub struct Memo {
    results: Mutex<Results>,
    /// Of the operations that ask nothing of a host: the latest, and those from before the last edit that added some.
    lasting: Mutex<[Results; 2]>,
    /// By the host's name for a value, and the loop within it.
    loops: Mutex<FxHashMap<(u64, ExprId), Loop>>,
    /// The same for large objects that are written out, each with the expression that it came from.
    objects: Mutex<FxHashMap<(u64, ExprId), (Expression, Value)>>,
}

#[derive(Default)]
struct Results {
    by_task: FxHashMap<Task, Arc<Outcome>>,
    members: usize,
}

/// An operation and its operands.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Task {
    place: usize,
    circumstances: Circumstances,
    operands: Vec<Operand>,
}

/// The state of the interpreter that a result may depend on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Circumstances {
    pub wants_terms: bool,
    pub is_quiet: bool,
    pub lacks_schema: bool,
}

/// A heavy collection is told by its allocation, so that finding it costs nothing.
struct Operand(Value);

pub(crate) struct Outcome {
    pub value: Value,
    pub exchanges: Vec<Exchange>,
    pub lacks_schema: bool,
    /// Keeps the address of the task's place from being used again.
    pub _place: (Option<Expression>, Option<Constraint>),
}

/// The turns of a loop when it last ran.
pub(crate) struct Loop {
    pub expression: Expression,
    pub exchanges: Vec<Exchange>,
    pub turns: Vec<Turn>,
}

pub(crate) struct Turn {
    /// The values of the loop's symbols.
    pub symbols: [Value; 2],
    pub circumstances: Circumstances,
    /// Positions among the loop's exchanges.
    pub asked: Box<[u32]>,
    pub work: usize,
    pub lacks_schema: bool,
    /// The key, if the loop makes an object, and the value. `None` if the condition was false.
    pub member: Option<(Option<Name>, Value)>,
}

impl Results {
    /// `built` is about how many members were made for it. If another thread was quicker, its result is given, so that
    /// what follows from it is shared too.
    fn keep(&mut self, task: Task, outcome: Arc<Outcome>, built: usize) -> Value {
        if self.members > CAPACITY {
            *self = Self::default();
        }
        self.members += LARGE + built + outcome.exchanges.len();
        self.by_task.entry(task).or_insert(outcome).value.clone()
    }
}

impl Task {
    pub fn new<T>(
        place: &T,
        circumstances: Circumstances,
        operands: impl IntoIterator<Item = Value>,
    ) -> Self {
        Self {
            place: std::ptr::from_ref(place).addr(),
            circumstances,
            operands: operands.into_iter().map(Operand).collect(),
        }
    }
}

impl Operand {
    fn identity(&self) -> Option<impl Eq + Hash> {
        let allocation = self.0.allocation().filter(|_| self.0.weight() >= LARGE)?;
        Some((allocation, std::mem::discriminant(self.0.unmarked()), self.0.marks()))
    }
}

impl PartialEq for Operand {
    fn eq(&self, other: &Self) -> bool {
        match (self.identity(), other.identity()) {
            (None, None) => self.0 == other.0,
            (own, other) => own == other,
        }
    }
}

impl Eq for Operand {}

impl Hash for Operand {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.identity() {
            Some(identity) => identity.hash(state),
            None => self.0.hash(state),
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Memo {
    /// Lets go of what only served one revision.
    pub fn forget_results(&mut self) {
        self.results = Mutex::default();
        let [latest, earlier] = &mut *locked(&self.lasting);
        if !latest.by_task.is_empty() {
            *earlier = std::mem::take(latest);
        }
    }

    pub(crate) fn recall(&self, task: &Task) -> Option<Arc<Outcome>> {
        locked(&self.results).by_task.get(task).cloned()
    }

    pub(crate) fn keep(&self, task: Task, outcome: Outcome, built: usize) -> Value {
        let value = outcome.value.clone();
        let kept = locked(&self.results).keep(task, Arc::new(outcome), built);
        if kept == value { kept } else { value }
    }

    /// For an operation that asks nothing of a host. `keeper` keeps the address of the task's place from being used again.
    pub(crate) fn once<E>(
        &self,
        task: Task,
        keeper: Option<&Constraint>,
        work: impl FnOnce() -> Result<Value, E>,
    ) -> Result<Value, E> {
        let earlier = match &*locked(&self.lasting) {
            [latest, _] if let Some(known) = latest.by_task.get(&task) => return Ok(known.value.clone()),
            [_, earlier] => earlier.by_task.get(&task).map(|known| known.value.clone()),
        };
        let value = earlier.map_or_else(work, Ok)?;
        let (built, _place) = (value.own_length(), (None, keeper.cloned()));
        let outcome = Outcome { value, exchanges: Vec::new(), lacks_schema: false, _place };
        Ok(locked(&self.lasting)[0].keep(task, Arc::new(outcome), built))
    }

    /// The keys of a map or object, each with an unknown. The result is a map if it has an element type.
    pub fn outline(&self, map: &Value, element: Option<&Type>) -> Value {
        static OUTLINE: u8 = 0;
        let unknown = Value::unknown(element.cloned().unwrap_or(Type::Dynamic));
        let entries = map.entries().unwrap_or_default();
        let build = || {
            Value::mapping(element.cloned(), entries.iter().map(|(key, _)| (key.clone(), unknown.clone())))
        };
        if entries.len() < LARGE {
            return build();
        }
        let same_keys =
            map.layers().map(|(base, _)| base).filter(|base| base.length_range().0 == entries.len());
        let operands = [same_keys.unwrap_or_else(|| map.clone()), unknown.clone(), element.is_some().into()];
        let task = Task::new(&OUTLINE, Circumstances::default(), operands);
        let Ok(outline) = self.once(task, None, || Ok::<_, Infallible>(build()));
        outline
    }

    pub(crate) fn take_object(&self, owner: u64, id: ExprId) -> Option<(Expression, Value)> {
        locked(&self.objects).remove(&(owner, id))
    }

    pub(crate) fn keep_object(&self, owner: u64, id: ExprId, expression: Expression, object: Value) {
        locked(&self.objects).insert((owner, id), (expression, object));
    }

    pub(crate) fn take_loop(&self, owner: u64, id: ExprId) -> Option<Loop> {
        locked(&self.loops).remove(&(owner, id))
    }

    pub(crate) fn keep_loop(&self, owner: u64, id: ExprId, turns: Loop) {
        locked(&self.loops).insert((owner, id), turns);
    }
}
