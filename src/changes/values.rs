//! Compares two values down to the narrowest members that differ.

use similar::{Algorithm, DiffOp, capture_diff_slices};
use tflive_config::address::Key;
use tflive_engine::{LARGE, Value};
use tflive_queries::Cover;

use super::comparison::{Comparison, Side};
use super::meaning::{entries, plain_entries};
use super::pairs::aligned;
use super::{Action, Change};

/// Lists that differ in more elements than this are compared by position, since aligning them takes too long.
const MAX_ALIGNED: usize = 5_000;

/// `None` where there is no such address, and `Some(None)` where its value has an error.
pub(super) type Outcome<'a> = Option<Option<&'a Value>>;

/// Gathers the differences within one instance or block, each with the path to it.
pub(super) struct Differences<'a, 'b> {
    comparison: &'a Comparison<'b>,
    owner: &'a str,
    path: Vec<Key>,
    /// The values are stored with their types, so a list differs from a tuple.
    pub is_typed: bool,
    pub found: Vec<(Vec<Key>, Change)>,
}

impl<'a, 'b> Differences<'a, 'b> {
    pub fn new(comparison: &'a Comparison<'b>, owner: &'a str) -> Self {
        Self { comparison, owner, path: Vec::new(), is_typed: false, found: Vec::new() }
    }

    pub fn changes(self) -> impl Iterator<Item = Change> + use<> {
        self.found.into_iter().map(|(_, change)| change)
    }

    /// `name` may have dots, as `local.zone` has.
    pub fn named(&mut self, name: &str, old: Outcome, new: Outcome) {
        self.path.extend(name.split('.').map(|name| Key::Name(name.into())));
        self.outcomes(old, new);
        self.path.clear();
    }

    pub fn outcomes(&mut self, old: Outcome, new: Outcome) {
        match (old, new) {
            (Some(None), Some(None)) | (None, None) => {}
            (Some(Some(old)), Some(Some(new))) => self.values(old, new),
            _ => self.record(old, new),
        }
    }

    fn values(&mut self, old: &Value, new: &Value) {
        let is_small = |it: &Value| plain_entries(it).is_some_and(|own| own.len() < LARGE);
        // The members of plain objects are compared first, so that the way to a difference is walked once.
        let is_deferred = is_small(old) && is_small(new) && old != new;
        if !is_deferred && self.comparison.is_same(old, new, self.is_typed) {
            return;
        }
        let (is_divisible, before) =
            (|value: &Value| !matches!(value, Value::Marked(..) | Value::Set(_)), self.found.len());
        if is_divisible(old) && is_divisible(new) {
            if let Some((old, new)) = old.items().zip(new.items()) {
                self.sequences(old, new);
            } else if old.entries().is_some() && new.entries().is_some() {
                for (name, old, new) in aligned(entries(old), entries(new)) {
                    self.member(Key::Name(name.into()), old, new);
                }
            }
        }
        if self.found.len() == before && !(is_deferred && self.comparison.is_same(old, new, self.is_typed)) {
            // The side that is not marked would give away much of the other.
            let marks = old.marks() | new.marks();
            let is_marking = old.marks() != new.marks()
                && self.comparison.is_same(old.unmarked(), new.unmarked(), self.is_typed);
            let [old, new] = [old, new].map(|value| value.clone().with_marks(marks));
            self.record(Some(Some(&old)), Some(Some(&new)));
            self.found[before].1.note = is_marking.then(|| ONLY_MARKS.to_owned());
        }
    }

    /// An element that came has its later position, and one that went its earlier.
    fn sequences(&mut self, old: &[Value], new: &[Value]) {
        let [before, after] =
            [(old, Side::Old), (new, Side::New)].map(|(items, side)| {
                Vec::from_iter(items.iter().map(|item| {
                    (self.comparison.meaning(item, side.into()).hash, item.deep_marks().is_empty())
                }))
            });
        let shared_start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
        let shared_end = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();
        let runs = match old.len().min(new.len()).saturating_sub(shared_start + shared_end) {
            ..=MAX_ALIGNED if old.len().abs_diff(new.len()) <= MAX_ALIGNED => {
                capture_diff_slices(Algorithm::Myers, &before, &after)
            }
            _ => vec![DiffOp::Replace { old_index: 0, old_len: old.len(), new_index: 0, new_len: new.len() }],
        };
        for run in runs {
            let (mut gone, mut come) = (run.old_range(), run.new_range());
            loop {
                let (from, to) = (gone.next(), come.next());
                let Some(position) = to.or(from) else { break };
                self.member(Key::Index(position as u32), from.map(|at| &old[at]), to.map(|at| &new[at]));
            }
        }
    }

    fn member(&mut self, key: Key, old: Option<&Value>, new: Option<&Value>) {
        self.path.push(key);
        self.outcomes(old.map(Some), new.map(Some));
        self.path.pop();
    }

    fn record(&mut self, old: Outcome, new: Outcome) {
        let action = match (old, new) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            _ => Action::Update,
        };
        let [before, after] = [old, new].map(|side| side.flatten().cloned().map(crate::Value));
        let change = Change { before, after, ..Change::new(self.owner, &self.path, action) };
        self.found.push((self.path.clone(), change));
    }
}

/// Leaves out what the large maps and objects in two values have in common, so that an edit of one member costs little
/// more. What `cover` hides changes as a whole, and so is kept whole.
pub(super) fn without_equal_members(
    comparison: &Comparison,
    cover: &Cover,
    old: &Value,
    new: &Value,
) -> [Value; 2] {
    if cover.is_whole() || plain_entries(old).and(plain_entries(new)).is_none() || old.weight() < LARGE {
        return [old.clone(), new.clone()];
    }
    let mut keys = comparison.unlike_keys(old, new, false).unwrap_or_else(|| {
        let unlike = aligned(entries(old), entries(new))
            .filter(|(_, old, new)| !comparison.are_same(*old, *new, false));
        unlike.map(|(key, ..)| key.into()).collect()
    });
    keys.extend(Cover::SETTING_KEYS.map(Into::into));
    let mut sides = [Vec::new(), Vec::new()];
    for key in keys {
        let members = match (old.get(&key), new.get(&key)) {
            (Some(old), Some(new)) if !Cover::SETTING_KEYS.contains(&key.as_str()) => {
                without_equal_members(comparison, &cover.member(&key), old, new).map(Some)
            }
            (old, new) => [old.cloned(), new.cloned()],
        };
        sides
            .iter_mut()
            .zip(members)
            .for_each(|(side, member)| side.extend(member.map(|it| (key.clone(), it))));
    }
    sides.map(Value::object)
}

/// The note of a change that leaves the value as it is.
pub(super) const ONLY_MARKS: &str = "only whether it is sensitive changes";

/// The member at the end of a path, with the marks of all around it.
pub(super) fn member_at(value: &Value, path: &[Key]) -> Option<Value> {
    let [key, rest @ ..] = path else { return Some(value.clone()) };
    let member = match (value.items(), key) {
        (Some(items), _) => items.get(key.position()?),
        (None, Key::Name(name)) => value.get(name),
        _ => None,
    };
    member_at(&member?.clone().with_marks(value.marks()), rest)
}

/// Puts another member at the end of a path, or none. A map that is left empty counts as null.
pub(super) fn with_member(value: &Value, path: &[Key], member: Option<Value>) -> Value {
    let [key, rest @ ..] = path else { return member.unwrap_or(Value::null()) };
    let changed = match (value.unmarked(), key) {
        (Value::List(items) | Value::Tuple(items), _) => {
            Value::tuple(items.iter().enumerate().map(|(at, item)| {
                if Some(at) == key.position() {
                    with_member(item, rest, member.clone())
                } else {
                    item.clone()
                }
            }))
        }
        (plain, Key::Name(name)) if plain.entries().is_some() || plain.is_null() => {
            let own = with_member(value.get(name).unwrap_or(&Value::null()), rest, member);
            let others =
                value.entries().unwrap_or_default().iter().filter(|(known, _)| known != name).cloned();
            let members: Vec<_> = others.chain((!own.is_null()).then(|| (name.clone(), own))).collect();
            match plain {
                _ if members.is_empty() => Value::null(),
                Value::Open(_) => Value::open(members),
                _ => Value::object(members),
            }
        }
        _ => return value.clone(),
    };
    changed.with_marks(value.marks())
}
