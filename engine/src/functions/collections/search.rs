//! Functions that compare elements.

use rustc_hash::FxHashSet;

use super::sets::element_of;
use super::{ANY_LIST, Builtin, Call, CallError, Kind, Outcome, Param, Returns, ordered};
use crate::limits::CHEAP_STEPS;
use crate::value::Known;
use crate::{Type, Value, convert, unify};

const NEEDLE_IN_LIST: &[Param] = &[Param::any("list"), Param::any("value")];

/// Searches count their own steps, and few of them, since modules often search one long list in a loop over another.
const COMPARISONS_PER_STEP: usize = 32;

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "contains",
        "Tells whether a list or set has an element equal to a value.",
        NEEDLE_IN_LIST,
        Returns::Fixed(Kind::Bool),
        contains,
    )
    .constant_time()
    .differs_next(),
    Builtin::new(
        "distinct",
        "Drops from a list each element that equals an earlier one.",
        &[Param::new("list", ANY_LIST)],
        Returns::WhenUnknown(|args| Ok(args[0].ty())),
        distinct,
    ),
    Builtin::new(
        "index",
        "Gives the index of the first element equal to a value.",
        NEEDLE_IN_LIST,
        Returns::Fixed(Kind::Number),
        index,
    )
    .constant_time(),
    Builtin::new(
        "matchkeys",
        "Gives the values whose key, at the same index, is among the wanted ones.",
        &[Param::new("values", ANY_LIST), Param::new("keys", ANY_LIST), Param::new("wanted", ANY_LIST)],
        Returns::WhenUnknown(|args| key_list_type(args).map(|_| args[0].ty())),
        matchkeys,
    ),
];

fn contains(call: &mut Call) -> Outcome {
    let (list, wanted) = (&call.args[0], &call.args[1]);
    let items = call.items(0)?;
    if let (Value::Set(set), Some(wanted)) = (list, wanted.as_str())
        && *set.element() == Type::String
        && !list.has_unknown()
    {
        // Null comes after all strings.
        let position = items.partition_point(|item| item.as_str().is_some_and(|item| item < wanted));
        return Ok((items.get(position).and_then(Value::as_str) == Some(wanted)).into());
    }
    call.spend(list.weight() / COMPARISONS_PER_STEP)?;
    let mut undecided = false;
    for item in items {
        match wanted.equality(item) {
            Some(true) => return Ok(true.into()),
            Some(false) => {}
            None => undecided = true,
        }
    }
    Ok(if undecided { Value::unknown(Type::Bool) } else { false.into() })
}

fn index(call: &mut Call) -> Outcome {
    call.spend(call.args[0].weight() / COMPARISONS_PER_STEP)?;
    for (position, item) in ordered(call.args, 0)?.iter().enumerate() {
        match item.equality(&call.args[1]) {
            Some(true) => return Ok(position.into()),
            Some(false) => {}
            None => return Ok(Value::unknown(Type::Number)),
        }
    }
    Err(CallError::argument(1, "no element of the list equals it"))
}

fn distinct(call: &mut Call) -> Outcome {
    let list = &call.args[0];
    if !list.is_wholly_known() {
        return Ok(Value::unknown(list.ty()));
    }
    call.spend(list.weight() / CHEAP_STEPS)?;
    let items = call.items(0)?;
    let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
    let element = element_of(&list.ty()).clone();
    Ok(Value::list(element, items.iter().filter(|item| seen.insert(Known(item))).cloned()))
}

/// The type in which the keys of `matchkeys` meet the wanted ones.
fn key_list_type(args: &[Value]) -> Outcome<Type> {
    let open = args[1].has_open() || args[2].has_open();
    (unify([&args[1].ty(), &args[2].ty()]).or(open.then_some(Type::Dynamic)))
        .ok_or_else(|| CallError::argument(2, "its elements and the keys have no type in common"))
}

fn matchkeys(call: &mut Call) -> Outcome {
    let args = call.args;
    let ty = key_list_type(args)?;
    let (values, keys) = (call.items(0)?, call.items(1)?);
    if values.len() != keys.len() {
        let message = format!("expected one key for each of {} values, found {}", values.len(), keys.len());
        return Err(CallError::argument(1, message));
    }
    let list = |items: Vec<Value>| Ok(Value::list(element_of(&args[0].ty()).clone(), items));
    if call.items(2)?.is_empty() {
        return list(Vec::new());
    }
    if !args[0].is_wholly_known() || !args[1].is_wholly_known() || args[2].has_open() {
        return Ok(Value::unknown(args[0].ty()));
    }

    call.spend((args[1].weight() + args[2].weight()) / CHEAP_STEPS)?;
    let unified = |index| convert(&args[index], &ty).map_err(|error| CallError::conversion(index, error));
    let (keys, wanted) = (unified(1)?, unified(2)?);
    let wanted = wanted.items().unwrap_or_default();
    let (known, rest) = wanted.split_at(wanted.iter().take_while(|key| key.is_wholly_known()).count());
    let known: FxHashSet<_> = known.iter().map(Known).collect();
    let mut matched = Vec::new();
    for (key, value) in keys.items().unwrap_or_default().iter().zip(values) {
        call.spend(rest.len())?;
        let mut outcomes = rest.iter().map(|wanted| key.equality(wanted));
        let among_known = known.contains(&Known(key)).then_some(Some(true));
        match among_known.or_else(|| outcomes.find(|equal| *equal != Some(false))) {
            Some(Some(_)) => matched.push(value.clone()),
            // Terraform gives an empty list, not an unknown, once it cannot tell.
            Some(None) => return list(Vec::new()),
            None => {}
        }
    }
    list(matched)
}
