//! Sets, and the order in which Terraform walks them.

use std::cmp::Ordering;
use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::{Items, Known, Marks, Value};
use crate::text::is_printable;
use crate::{Decimal, Number, Type};

impl Value {
    /// Sorts the items, drops repeats and moves their marks to the set. They must be of the element type.
    ///
    /// Several items with open objects have no known order, so they make an unknown set.
    pub fn set(element: Type, items: impl IntoIterator<Item = Value>) -> Value {
        let mut items: Vec<Value> = items.into_iter().collect();
        let mut marks = Marks::NONE;
        for item in items.iter_mut().filter(|item| item.has_marks()) {
            marks |= item.deep_marks();
            *item = item.deeply_unmarked();
        }
        if items.len() > 1 && items.iter().any(Value::has_open) {
            return Value::unknown(Type::set(element))
                .not_null()
                .with_length(1, items.len())
                .same_as(&Value::tuple(items))
                .with_marks(marks);
        }
        if element.is_primitive() {
            items.sort_by(primitive_order);
            items.dedup_by(|a, b| a.equality(b) == Some(true));
        } else if items.len() > 1 {
            items = sorted_by_spelling(items);
        }
        Value::Set(Items::new(Some(element), items)).with_marks(marks)
    }
}

/// Known values come first, then unknowns, then null.
fn rank(value: &Value) -> u8 {
    match value {
        Value::Null(_) => 2,
        Value::Unknown(_) => 1,
        _ => 0,
    }
}

fn primitive_order(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => a.cmp(b),
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        _ => rank(a).cmp(&rank(b)),
    }
}

fn sorted_by_spelling(items: Vec<Value>) -> Vec<Value> {
    let keyed = items.into_iter().map(|item| {
        let mut spelling = String::new();
        spell(&item, &mut spelling);
        ((rank(&item), spelling), item)
    });
    let mut keyed: Vec<_> = keyed.collect();
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    let mut sorted: Vec<Value> = Vec::with_capacity(keyed.len());
    // Different numbers can be spelled alike, so equal items need not be neighbours.
    for alike in keyed.chunk_by(|a, b| a.0 == b.0) {
        let mut seen = FxHashSet::default();
        let items = alike.iter().map(|(_, item)| item);
        sorted.extend(
            items
                .filter(|item| alike.len() == 1 || !item.is_wholly_known() || seen.insert(Known(item)))
                .cloned(),
        );
    }
    sorted
}

/// The text by which Terraform orders elements that are not primitive.
fn spell(value: &Value, out: &mut String) {
    let mut members = |open: char, members: &mut dyn Iterator<Item = (Option<&str>, &Value)>, close: char| {
        out.push(open);
        for (key, member) in members {
            if let Some(key) = key {
                spell_string(key, out);
                out.push(':');
            }
            spell(member, out);
            out.push(';');
        }
        out.push(close);
    };
    match value {
        Value::List(items) | Value::Set(items) => {
            members('[', &mut items.iter().map(|item| (None, item)), ']')
        }
        Value::Tuple(items) => members('<', &mut items.iter().map(|item| (None, item)), '>'),
        Value::Map(entries) => members('{', &mut entries.iter().map(|(key, item)| (Some(&**key), item)), '}'),
        Value::Object(entries) => members('<', &mut entries.iter().map(|(_, item)| (None, item)), '>'),
        Value::Unknown(_) | Value::Open(_) => out.push('?'),
        Value::Null(_) => out.push('~'),
        Value::Bool(value) => out.push(if *value { 'T' } else { 'F' }),
        Value::Number(number) => spell_number(number, out),
        Value::String(text) => spell_string(text, out),
        Value::Marked(_, value) => spell(value, out),
    }
}

/// To ten significant digits, with an exponent for the very large and the very small.
fn spell_number(number: &Number, out: &mut String) {
    let short = number.as_i64().is_some_and(|int| int.unsigned_abs() < 10_000_000_000);
    let Some(mut decimal) = (!short).then(|| roughly(number).or_else(|| number.exact_decimal())).flatten()
    else {
        _ = write!(out, "{number}");
        return;
    };
    decimal.round(10);
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let exponent = decimal.point - 1;
    if (-4..10).contains(&exponent) {
        _ = write!(out, "{sign}{decimal}");
    } else {
        decimal.point = 1;
        _ = write!(out, "{sign}{decimal}e{exponent:+03}");
    }
}

/// Fifteen digits, unless their own error could change how they round to ten. All digits take far longer.
fn roughly(number: &Number) -> Option<Decimal> {
    let text = format!("{:.14e}", Some(number.to_f64().abs()).filter(|double| double.is_normal())?);
    let (mantissa, exponent) = text.split_once('e')?;
    let digits = mantissa.replace('.', "");
    let is_near_tie = digits[10..].starts_with("4999") || digits[10..].starts_with("5000");
    let digits = digits.trim_end_matches('0').into();
    (!is_near_tie).then_some(Decimal { digits, point: exponent.parse::<isize>().ok()? + 1 })
}

fn spell_string(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\x07'..='\r' => out.extend(['\\', b"abtnvfr"[c as usize - 7].into()]),
            _ if is_printable(c) => out.push(c),
            _ if c.is_ascii() => _ = write!(out, "\\x{:02x}", c as u32),
            _ if c <= '\u{ffff}' => _ = write!(out, "\\u{:04x}", c as u32),
            _ => _ = write!(out, "\\U{:08x}", c as u32),
        }
    }
    out.push('"');
}

#[test]
fn rough_digits_round_as_the_exact_ones_do() {
    let texts = [
        "0.1",
        "-2.5e-7",
        "1e30",
        "0.99999999996",
        "1.2345678904999",
        "12345678901234567890",
        "3.14159265358979",
    ];
    for number in texts.map(|text| Number::parse(text).unwrap()) {
        let mut exact = number.exact_decimal().unwrap();
        let mut rough = roughly(&number).unwrap_or(exact.clone());
        exact.round(10);
        rough.round(10);
        assert_eq!(rough, exact, "{number}");
    }
    assert!(roughly(&Number::parse("0.1").unwrap()).is_some());
    assert!(roughly(&Number::parse("1.0000000005").unwrap()).is_none());
}
