//! Functions on collections.
//!
//! An open object passes through a function that only moves it. Where the answer, or whether there is one,
//! depends on what the object lacks, the result is unknown.

mod choice;
mod joining;
mod lists;
mod maps;
mod merge;
mod search;
mod sets;
#[cfg(test)]
mod tests;

use super::{ANY_LIST, Builtin, Call, CallError, Kind, Outcome, Param, Returns, expected};
use crate::limits::MAX_WEIGHT;
use crate::{Limit, Value};

pub(super) static ALL: &[&[Builtin]] =
    &[choice::ALL, joining::ALL, lists::ALL, maps::ALL, merge::ALL, search::ALL, sets::ALL];

const STRINGS: Kind = Kind::List(&Kind::String);

const LIST_OR_TUPLE: &str = "a list or tuple";
const SEQUENCE: &str = "a list, set or tuple";
const MAP_OR_OBJECT: &str = "a map or object";

/// The members of an argument that must have an order.
fn ordered(args: &[Value], index: usize) -> Outcome<&[Value]> {
    match args[index].unmarked() {
        Value::List(items) | Value::Tuple(items) => Ok(items),
        Value::Set(_) => Err(CallError::argument(index, "a set has no positions; convert it with `tolist`")),
        _ => Err(expected(LIST_OR_TUPLE, args, index)),
    }
}

/// `None` if the argument is unknown.
fn whole_number(args: &[Value], index: usize) -> Outcome<Option<i64>> {
    match args[index].as_i64() {
        None if args[index].is_known() => {
            Err(CallError::argument(index, "expected a whole number of at most 64 bits"))
        }
        number => Ok(number),
    }
}

/// Whether the number of members is known.
fn has_known_length(value: &Value) -> bool {
    let (min, max) = value.length_range();
    value.is_known() && min == max
}

fn check_weight(weight: usize) -> Result<(), Limit> {
    if weight > MAX_WEIGHT { Err(Limit::Weight) } else { Ok(()) }
}

/// For members that turn out to have no type in common: an error, unless a schema could give them one.
fn mismatch(args: &[Value]) -> Outcome {
    if !args.iter().any(Value::has_open) {
        return Err(CallError::failed("the elements have no type in common"));
    }
    Ok(args.iter().fold(Value::unwritten(), |result, argument| result.with_marks(argument.deep_marks())))
}
