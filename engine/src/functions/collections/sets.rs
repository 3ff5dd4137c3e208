//! Functions that combine sets.

use rustc_hash::FxHashSet;

use super::{
    Builtin, Call, CallError, Kind, Outcome, Param, Returns, SEQUENCE, check_weight, expected,
    has_known_length, mismatch,
};
use crate::limits::CHEAP_STEPS;
use crate::value::Known;
use crate::{Marks, Type, Value, convert, unify};

const fn set(name: &'static str) -> Param {
    Param::new(name, Kind::Set(&Kind::Any))
}

pub(super) const ALL: &[Builtin] = &[
    Builtin::new(
        "setintersection",
        "Gives the elements that all the sets have.",
        &[set("first")],
        Returns::Computed(common_set_type),
        |call| filter_first(call, true),
    )
    .variadic(set("others")),
    Builtin::new(
        "setproduct",
        "Gives every way to take one element from each set or list.",
        &[],
        Returns::Computed(product_type),
        setproduct,
    )
    .variadic(Param::any("sets").allow_unknown().allow_marked()),
    Builtin::new(
        "setsubtract",
        "Gives the elements of the first set that the second lacks.",
        &[set("first"), set("second")],
        Returns::Computed(common_set_type),
        |call| filter_first(call, false),
    ),
    Builtin::new(
        "setunion",
        "Gives the elements that any of the sets has.",
        &[set("first")],
        Returns::Computed(common_set_type),
        setunion,
    )
    .variadic(set("others")),
];

pub(super) fn element_of(ty: &Type) -> &Type {
    ty.element().unwrap_or(&Type::Dynamic)
}

fn common_set_type(args: &[Value]) -> Outcome<Type> {
    // `[]` fits any element type.
    let is_blank = |set: &Value| matches!(set, Value::Set(items) if items.is_empty() && *items.element() == Type::Dynamic);
    let types: Vec<Type> = args.iter().filter(|set| !is_blank(set)).map(Value::ty).collect();
    if types.is_empty() || args.iter().any(Value::has_open) {
        return Ok(Type::set(Type::Dynamic));
    }
    (unify(types.iter().map(element_of)).map(Type::set))
        .ok_or_else(|| CallError::failed("the elements of the sets have no type in common"))
}

/// The arguments as sets of the common type. `None` if what that type leaves open differs among them.
fn unified_sets(call: &mut Call) -> Outcome<Option<Vec<Value>>> {
    call.spend(call.args.iter().map(Value::weight).sum::<usize>() / CHEAP_STEPS)?;
    let unified =
        |(index, set)| convert(set, &call.result).map_err(|error| CallError::conversion(index, error));
    let sets = call.args.iter().enumerate().map(unified).collect::<Outcome<Vec<_>>>()?;
    Ok(sets.iter().all(|set| set.has_type_of(&sets[0])).then_some(sets))
}

fn setunion(call: &mut Call) -> Outcome {
    if call.args.iter().any(Value::has_open) {
        return Ok(Value::unknown(call.result.clone()));
    }
    let Some(sets) = unified_sets(call)? else { return mismatch(call.args) };
    let items = sets.iter().filter_map(Value::items).flatten().cloned();
    Ok(Value::set(element_of(&sets[0].ty()).clone(), items))
}

/// Keeps the elements of the first set that each other set has, or that each lacks.
fn filter_first(call: &mut Call, has: bool) -> Outcome {
    if !call.args.iter().all(Value::is_wholly_known) {
        return Ok(Value::unknown(call.result.clone()));
    }
    let Some(sets) = unified_sets(call)? else { return mismatch(call.args) };
    let mut kept = sets[0].items().unwrap_or_default().to_vec();
    for other in sets[1..].iter().filter_map(Value::items) {
        let other: FxHashSet<_> = other.iter().map(Known).collect();
        kept.retain(|item| other.contains(&Known(item)) == has);
    }
    Ok(Value::set(element_of(&sets[0].ty()).clone(), kept))
}

fn product_type(args: &[Value]) -> Outcome<Type> {
    if args.len() < 2 {
        return Err(CallError::failed("at least two sets or lists are needed"));
    }
    let mut is_set = false;
    let mut columns = Vec::with_capacity(args.len());
    for (index, argument) in args.iter().enumerate() {
        let ty = argument.ty();
        is_set |= matches!(ty, Type::Set(_));
        columns.push(match &ty {
            Type::List(element) | Type::Set(element) => (**element).clone(),
            Type::Tuple(elements) => unify(elements.iter())
                .or((elements.is_empty() || argument.has_open()).then_some(Type::Dynamic))
                .ok_or_else(|| CallError::argument(index, "the elements have no type in common"))?,
            _ => return Err(expected(SEQUENCE, args, index)),
        });
    }
    let row = Type::tuple(columns);
    Ok(if is_set { Type::set(row) } else { Type::list(row) })
}

fn setproduct(call: &mut Call) -> Outcome {
    let args = call.args;
    let marks = args.iter().fold(Marks::NONE, |marks, argument| marks | argument.marks());
    call.spend(args.iter().map(Value::weight).sum::<usize>() / CHEAP_STEPS)?;
    if !args.iter().all(has_known_length) {
        return Ok(unknown_product(call.result.clone(), args).with_marks(marks));
    }
    let factors = || args.iter().filter_map(Value::items);
    let count = factors().fold(1usize, |count, items| count.saturating_mul(items.len()));
    let mut row_type = element_of(&call.result).clone();
    let mut rows = Vec::new();
    if let (Type::Tuple(types), 1..) = (&row_type, count) {
        // Each element appears in `count / length` rows.
        let weight = (args.iter().zip(factors())).fold(count, |weight, (argument, items)| {
            weight.saturating_add((count / items.len()).saturating_mul(argument.weight() - 1))
        });
        check_weight(weight)?;
        call.spend(count * args.len())?;
        let columns: Option<Vec<_>> =
            factors().zip(types.iter()).map(|(items, ty)| column(items, ty)).collect();
        let Some(columns) = columns else { return mismatch(args) };
        rows = (0..count).map(|number| row(&columns, number, count)).collect();
        row_type = rows[0].ty();
    }
    let product = match call.result {
        Type::Set(_) => Value::set(row_type, rows),
        _ => Value::list(row_type, rows),
    };
    Ok(product.with_marks(marks))
}

/// The items converted to `ty`. `None` if they still differ in what it leaves open.
fn column(items: &[Value], ty: &Type) -> Option<Vec<Value>> {
    let items: Vec<Value> = items.iter().map(|item| convert(item, ty).ok()).collect::<Option<_>>()?;
    (!ty.has_dynamic() || items.iter().all(|item| item.has_type_of(&items[0]))).then_some(items)
}

/// One of `count` rows, in which the last column varies fastest.
fn row(columns: &[Vec<Value>], number: usize, count: usize) -> Value {
    let mut stride = count;
    Value::tuple(columns.iter().map(|column| {
        stride /= column.len();
        column[number / stride % column.len()].clone()
    }))
}

/// Terraform bounds the length only of small products, and then takes them not to be empty.
fn unknown_product(ty: Type, args: &[Value]) -> Value {
    const LONGEST_FACTOR: usize = 1024;
    const LONGEST_PRODUCT: usize = 2048;
    let longest = args.iter().try_fold(1, |product, argument| {
        let length = argument.length_range().1;
        let bounded = length <= LONGEST_FACTOR && (!argument.is_known() || has_known_length(argument));
        bounded.then(|| product * length).filter(|product| *product <= LONGEST_PRODUCT)
    });
    match longest {
        Some(longest) => Value::unknown(ty).with_length(longest.min(1), longest),
        None => Value::unknown(ty),
    }
}
