//! Compares two values down to their leaves.

use std::cmp::Ordering;
use std::fmt::Write;
use std::sync::Arc;

use tflive_config::address::Key;
use tflive_engine::Value;
use tflive_queries::{BlockSummary, Secrets};

use super::{Action, Change};
use crate::entry::kind_of;
use crate::{Entry, EntryKind};

/// Pairs the members of two sequences that are sorted by key.
fn aligned<K: Ord, T>(
    old: impl IntoIterator<Item = (K, T)>,
    new: impl IntoIterator<Item = (K, T)>,
) -> impl Iterator<Item = (K, Option<T>, Option<T>)> {
    let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
    std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (Some(old), Some(new)) => old.0.cmp(&new.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let (old_key, before) = old.next_if(|_| order.is_le()).unzip();
        let (new_key, after) = new.next_if(|_| order.is_ge()).unzip();
        Some((old_key.or(new_key)?, before, after))
    })
}

pub(super) fn compare_declaration(
    old: Option<&Arc<BlockSummary>>,
    new: Option<&Arc<BlockSummary>>,
    secrets: &Arc<[Secrets]>,
    changes: &mut Vec<Change>,
) {
    let Some((summary, kind)) = old.or(new).and_then(|summary| Some((summary, kind_of(&summary.symbol)?)))
    else {
        return;
    };
    if matches!(kind, EntryKind::Variable | EntryKind::Output) && !summary.module.is_root() {
        return;
    }
    let is_instance = !matches!(kind, EntryKind::Variable | EntryKind::Local | EntryKind::Output);
    let is_alike = old
        .zip(new)
        .is_some_and(|(old, new)| old.parts == new.parts && old.resource_type == new.resource_type);
    let [old, new] = [old, new].map(|summary| {
        summary.into_iter().flat_map(|summary| {
            summary.instances.iter().map(|instance| &instance.key).zip(Entry::all_of(summary, secrets))
        })
    });
    for (_, old, new) in aligned(old, new) {
        let (entry, both) = match (&old, &new) {
            (Some(old), Some(new)) if is_alike && old.instance() == new.instance() => continue,
            (Some(old), Some(new)) => (old, Some(new)),
            (Some(only), None) | (None, Some(only)) => (only, None),
            (None, None) => continue,
        };
        let address = entry.address();
        let holder_length = matches!(kind, EntryKind::Variable | EntryKind::Local).then_some(address.len());
        let mut comparison = Comparison { address, holder_length, changes };
        match both {
            Some(new) if is_instance => comparison.members(entry, new),
            _ => {
                let [old, new] = [&old, &new].map(|entry| entry.as_ref().map(Entry::value));
                comparison.outcomes(&old, &new, is_instance);
                if let (None, Some(Some(object)), true) = (&old, &new, is_instance) {
                    let written = entry.summary.named_part(entry.instance(), &object.0);
                    changes.last_mut().expect("a new instance is a change").written_after =
                        Some(crate::Value(written));
                }
            }
        }
    }
}

/// `None` where there is no such address, and `Some(None)` where its value has an error.
type Side<T> = Option<Option<T>>;

struct Comparison<'a> {
    address: String,
    holder_length: Option<usize>,
    changes: &'a mut Vec<Change>,
}

impl Comparison<'_> {
    fn below(&mut self, step: impl std::fmt::Display, compare: impl FnOnce(&mut Self)) {
        let length = self.address.len();
        write!(self.address, "{step}").expect("a string takes any text");
        compare(self);
        self.address.truncate(length);
    }

    fn members(&mut self, old: &Entry, new: &Entry) {
        let [old, new] = [old, new].map(|entry| {
            let mut members = entry.members();
            members.sort_by(|a, b| a.0.cmp(&b.0));
            members
        });
        for (name, old, new) in aligned(old, new).filter(|(_, old, new)| old != new) {
            self.below(format_args!(".{name}"), |this| {
                this.holder_length = name.starts_with("local.").then_some(this.address.len());
                this.outcomes(&old, &new, false)
            });
        }
    }

    fn outcomes(&mut self, old: &Side<crate::Value>, new: &Side<crate::Value>, is_instance: bool) {
        match [old, new].map(|side| side.as_ref().map(|value| value.as_ref().map(|value| &value.0))) {
            [Some(None), Some(None)] => {}
            [Some(Some(old)), Some(Some(new))] => self.values(old, new),
            [old, new] => self.record(old, new, is_instance),
        }
    }

    fn values(&mut self, old: &Value, new: &Value) {
        if old == new {
            return;
        }
        let is_divisible = |value: &Value| !matches!(value, Value::Marked(..) | Value::Set(_));
        if is_divisible(old) && is_divisible(new) {
            if let Some((old, new)) = old.items().zip(new.items()) {
                let members = aligned((0..).zip(old), (0..).zip(new));
                return members.for_each(|(index, old, new)| self.member(Key::Index(index), old, new));
            }
            if old.entries().is_some() && new.entries().is_some() {
                let members = aligned(entries(old), entries(new));
                return members.for_each(|(name, old, new)| self.member(Key::Name(name.into()), old, new));
            }
        }
        if !look_alike(old, new) {
            // The side that is not marked would give away much of the other.
            let marks = old.marks() | new.marks();
            let [old, new] = [old, new].map(|value| value.clone().with_marks(marks));
            self.record(Some(Some(&old)), Some(Some(&new)), false);
        }
    }

    fn member(&mut self, key: Key, old: Option<&Value>, new: Option<&Value>) {
        if old != new {
            self.below(key, |this| match old.zip(new) {
                Some((old, new)) => this.values(old, new),
                None => this.record(old.map(Some), new.map(Some), false),
            });
        }
    }

    fn record(&mut self, old: Side<&Value>, new: Side<&Value>, is_instance: bool) {
        let action = match (old, new) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            _ => Action::Update,
        };
        let [before, after] = [old, new].map(|side| side.flatten().cloned().map(crate::Value));
        let (address, holder_length) = (self.address.clone(), self.holder_length);
        self.changes.push(Change {
            address,
            action,
            is_instance,
            holder_length,
            before,
            after,
            written_after: None,
        });
    }
}

/// In an open object, a null says no more than leaving the attribute out does.
fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let members = value.entries().unwrap_or_default().iter();
    members
        .filter(|(_, member)| !(value.is_open() && member.is_null()))
        .map(|(name, member)| (&**name, member))
}

/// Whether they differ in nothing that a plan would show: only in types, or in what an unknown promises.
fn look_alike(old: &Value, new: &Value) -> bool {
    let members_alike = |(_, old, new): (_, Option<&Value>, Option<&Value>)| {
        old.zip(new).is_some_and(|(old, new)| look_alike(old, new))
    };
    old.marks() == new.marks()
        && match (old.unmarked(), new.unmarked(), old.items().zip(new.items())) {
            (Value::Null(_), Value::Null(_), _) | (Value::Unknown(_), Value::Unknown(_), _) => true,
            (Value::Number(old), Value::Number(new), _) => old.equals(new),
            (.., Some((old, new))) => {
                old.len() == new.len() && old.iter().zip(new).all(|(old, new)| look_alike(old, new))
            }
            _ if old.entries().is_some() && new.entries().is_some() => {
                aligned(entries(old), entries(new)).all(members_alike)
            }
            (old, new, _) => old == new,
        }
}
