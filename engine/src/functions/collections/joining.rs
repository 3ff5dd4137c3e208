//! Functions that join sequences into one.

use super::{
    Builtin, Call, CallError, Kind, LIST_OR_TUPLE, Outcome, Param, Returns, SEQUENCE, check_weight, expected,
    has_known_length, mismatch, ordered,
};
use crate::limits::CHEAP_STEPS;
use crate::{Marks, Type, Value, convert, unify};

pub(super) const ALL: &[Builtin] = &[
    Builtin::new("concat", "Joins lists into one.", &[], Returns::WhenUnknown(concat_type), concat)
        .variadic(Param::any("lists").allow_marked()),
    Builtin::new(
        "flatten",
        "Replaces the lists inside a list by their elements, at any depth.",
        &[Param::any("list").allow_marked()],
        Returns::Fixed(Kind::Any),
        flatten,
    ),
];

fn list_element(value: &Value) -> Option<&Type> {
    match value.unmarked() {
        Value::List(items) => Some(items.element()),
        Value::Unknown(unknown) if matches!(unknown.ty(), Type::List(_)) => unknown.ty().element(),
        _ => None,
    }
}

/// The result's element type if it is a list: all arguments are lists, and their elements have a common type.
fn common_element(args: &[Value]) -> Option<Type> {
    let first = list_element(args.first()?)?;
    if args.iter().all(|argument| list_element(argument) == Some(first)) {
        return Some(first.clone());
    }
    // Without the types of open objects, nothing can be converted to match them.
    if args.iter().any(|argument| list_element(argument).is_none() || argument.has_open()) {
        return None;
    }
    unify(args.iter().filter_map(list_element))
}

fn concat_type(args: &[Value]) -> Outcome<Type> {
    if let Some(element) = common_element(args) {
        return Ok(Type::list(element));
    }
    check_weight(joined_weight(args))?;
    let mut types = Vec::new();
    for (index, argument) in args.iter().enumerate() {
        match (argument.ty(), argument.items()) {
            (Type::Tuple(elements), _) => {
                check_weight(types.len() + elements.len())?;
                types.extend_from_slice(&elements);
            }
            (Type::List(element), Some(items)) => types.extend(items.iter().map(|_| (*element).clone())),
            (Type::List(_), None) => return Ok(Type::Dynamic),
            _ => return Err(expected(LIST_OR_TUPLE, args, index)),
        }
    }
    Ok(Type::tuple(types))
}

fn joined_weight(args: &[Value]) -> usize {
    args.iter().fold(1, |weight, argument| weight.saturating_add(argument.weight() - 1))
}

fn concat(call: &mut Call) -> Outcome {
    let args = call.args;
    if args.is_empty() {
        return Err(CallError::failed("at least one list is needed"));
    }
    let (mut length, mut marks) = (0, Marks::NONE);
    for (index, argument) in args.iter().enumerate() {
        length += ordered(args, index)?.len();
        marks |= argument.marks();
    }
    check_weight(joined_weight(args))?;

    let mut items = Vec::with_capacity(length);
    let Some(element) = common_element(args) else {
        args.iter().filter_map(Value::items).for_each(|more| items.extend_from_slice(more));
        return Ok(Value::tuple(items).with_marks(marks));
    };
    let ty = Type::list(element.clone());
    for (index, argument) in args.iter().enumerate() {
        let list = convert(argument, &ty).map_err(|error| CallError::conversion(index, error))?;
        items.extend_from_slice(list.items().unwrap_or_default());
    }
    let joined = if element.has_dynamic() {
        list_of_one_type(element, items)
    } else {
        Some(Value::list(element, items))
    };
    joined.map_or_else(|| mismatch(args), |list| Ok(list.with_marks(marks)))
}

/// A list whose items decide what `element` leaves open. `None` if they disagree.
fn list_of_one_type(element: Type, items: Vec<Value>) -> Option<Value> {
    let typed = || items.iter().filter(|item| !item.has_type(&Type::Dynamic));
    let Some(element) = typed().next().map(Value::ty) else { return Some(Value::list(element, items)) };
    if !typed().all(|item| item.has_type(&element)) {
        return None;
    }
    let items: Option<Vec<_>> = items.iter().map(|item| convert(item, &element).ok()).collect();
    Some(Value::list(element, items?))
}

fn flatten(call: &mut Call) -> Outcome {
    let list = &call.args[0];
    let mut flat = Flattened { items: Vec::new(), marks: Marks::NONE, known: true };
    match list.entries() {
        _ if list.items().is_some() => flat.add(list, call)?,
        // Terraform checks the type only of a wholly known argument, and walks the values of any other.
        Some(entries) if !list.is_wholly_known() => {
            let values = Value::tuple(entries.iter().map(|(_, value)| value.clone()));
            flat.add(&values.with_marks(list.marks()), call)?;
        }
        _ => return Err(expected(SEQUENCE, call.args, 0)),
    }
    Ok(if flat.known { Value::tuple(flat.items) } else { Value::dynamic() }.with_marks(flat.marks))
}

struct Flattened {
    items: Vec<Value>,
    marks: Marks,
    known: bool,
}

impl Flattened {
    /// Goes on past an unknown, for the marks of the sequences after it.
    fn add(&mut self, sequence: &Value, call: &mut Call) -> Outcome<()> {
        self.marks |= sequence.marks();
        let Some(items) = sequence.items().filter(|_| has_known_length(sequence)) else {
            self.known = false;
            return Ok(());
        };
        call.spend(1 + items.len() / CHEAP_STEPS)?;
        for item in items {
            match item.unmarked() {
                Value::List(_) | Value::Set(_) | Value::Tuple(_) => self.add(item, call)?,
                Value::Unknown(unknown) => match unknown.ty() {
                    Type::List(_) | Type::Set(_) | Type::Tuple(_) => self.add(item, call)?,
                    // Terraform takes a marked unknown of any type for a single element.
                    Type::Dynamic if item.marks().is_empty() || item.has_open() => self.known = false,
                    _ => self.items.push(item.clone()),
                },
                _ => self.items.push(item.clone()),
            }
        }
        Ok(())
    }
}
