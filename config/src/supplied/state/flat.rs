//! Flat attributes, as in state version 3: `list.# = 1`, `list.0 = x`, `map.% = 1`, `map.a.b = x`.
//!
//! A map's key is everything after its prefix, dots included. Every leaf is a string until a schema
//! converts it.

use std::collections::BTreeMap;

use tflive_engine::{Type, Value, convert};

use crate::files::Unreadable;

pub(super) type Attributes = BTreeMap<String, String>;

/// Keys without the prefix that they share, and their texts.
type Entries<'a> = BTreeMap<&'a str, &'a str>;

const MAX_DEPTH: usize = 64;

/// What Terraform 0.11 wrote for a value that it did not know.
const UNKNOWN: &str = "74D93920-ED26-11E3-AC10-0800200C9A66";

pub(super) fn expand(attributes: &Attributes) -> Result<Value, Unreadable> {
    let entries = attributes.iter().map(|(key, text)| (key.as_str(), text.as_str()));
    object(entries.filter(|&(key, _)| key != "%").collect(), 0)
}

/// Everything under one name: its own text, and the entries below it.
#[derive(Default)]
struct Member<'a> {
    text: Option<&'a str>,
    below: Entries<'a>,
}

impl Member<'_> {
    fn value(self, depth: usize) -> Result<Value, Unreadable> {
        let Self { text, mut below } = self;
        if depth > MAX_DEPTH {
            let cause = format!("its flat attributes are past the limit of {MAX_DEPTH} levels of nesting");
            return Err(cause.into());
        }
        if let (Some(text), true) = (text, below.is_empty()) {
            return Ok(if text == UNKNOWN { Value::dynamic() } else { Value::string(text) });
        }
        let is_map = below.contains_key("%");
        let Some(count) = below.remove(if is_map { "%" } else { "#" }) else { return object(below, depth) };
        let is_index =
            |key: &&str| key.trim_start_matches(['~', '-']).starts_with(|first: char| first.is_ascii_digit());
        match count.parse() {
            Err(_) => Ok(Value::dynamic()),
            // Entries of removed elements were sometimes left behind.
            Ok(0) => Ok(if is_map { Value::object([]) } else { Value::tuple([]) }),
            Ok(count) if !is_map && below.keys().all(is_index) => sequence(below, count, depth),
            // Before Terraform 0.7, maps were counted with `#` too.
            Ok(count) => map(below, count, depth),
        }
    }
}

/// Gathers entries under names. `split` gives the length of the name at the start of a key.
fn members<'a>(
    entries: &Entries<'a>,
    split: impl Fn(&str) -> Option<usize>,
) -> BTreeMap<&'a str, Member<'a>> {
    let mut members = BTreeMap::<_, Member>::new();
    for (&key, &text) in entries {
        match split(key) {
            Some(end) => members.entry(&key[..end]).or_default().below.insert(&key[end + 1..], text),
            None => members.entry(key).or_default().text.replace(text),
        };
    }
    members
}

fn object_of(members: BTreeMap<&str, Member>, depth: usize) -> Result<Value, Unreadable> {
    let entries = members.into_iter().map(|(name, member)| Ok((name.into(), member.value(depth + 1)?)));
    entries.collect::<Result<Vec<_>, Unreadable>>().map(Value::object)
}

fn tuple<'a>(members: impl Iterator<Item = Member<'a>>, depth: usize) -> Result<Value, Unreadable> {
    members.map(|member| member.value(depth + 1)).collect::<Result<Vec<_>, _>>().map(Value::tuple)
}

/// The names of attributes hold no dots.
fn object(entries: Entries, depth: usize) -> Result<Value, Unreadable> {
    object_of(members(&entries, |key| key.find('.')), depth)
}

fn map(entries: Entries, count: usize, depth: usize) -> Result<Value, Unreadable> {
    if entries.len() == count {
        return object_of(members(&entries, |_| None), depth);
    }
    // The members are collections, so a key ends where a count follows it.
    let is_counted =
        |name: &str| ['#', '%'].iter().any(|mark| entries.contains_key(format!("{name}.{mark}").as_str()));
    let split = |key: &str| {
        key.match_indices('.').take(MAX_DEPTH).map(|(end, _)| end).find(|&end| is_counted(&key[..end]))
    };
    object_of(members(&entries, split), depth)
}

/// A list is keyed by position, and a set by hashes that say nothing of its order.
fn sequence(entries: Entries, count: usize, depth: usize) -> Result<Value, Unreadable> {
    let mut members = members(&entries, |key| key.find('.'));
    let is_list = (0..count).all(|position| members.contains_key(position.to_string().as_str()));
    if is_list {
        let ordered = (0..count).filter_map(|position| members.remove(position.to_string().as_str()));
        return tuple(ordered, depth);
    }
    if members.len() != count {
        return Ok(Value::dynamic());
    }
    let items = tuple(members.into_values(), depth)?;
    let are_strings = items.items().unwrap_or_default().iter().all(|item| item.as_str().is_some());
    Ok(are_strings.then(|| convert(&items, &Type::set(Type::String)).ok()).flatten().unwrap_or(items))
}
