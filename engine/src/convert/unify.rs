//! Finds one type that several can convert to.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::target::Target;
use crate::Type;

type Types<'a> = SmallVec<[&'a Type; 4]>;

/// The type that Terraform picks for values that must share one. `None` if there is none, or no type is given.
pub fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    unify_distinct(&distinct(types))
}

fn distinct<'a>(types: impl IntoIterator<Item = &'a Type>) -> Types<'a> {
    const FEW: usize = 8;
    let (mut kept, mut later) = (Types::new(), FxHashSet::default());
    for ty in types {
        if !kept.iter().take(FEW).any(|seen| *seen == ty) && (kept.len() < FEW || later.insert(ty)) {
            kept.push(ty);
        }
    }
    kept
}

fn unify_distinct(types: &[&Type]) -> Option<Type> {
    match types {
        [] => return None,
        [only] => return Some((*only).clone()),
        _ => {}
    }
    let count = |is: fn(&Type) -> bool| types.iter().filter(|ty| is(ty)).count();
    let dynamic = count(|ty| matches!(ty, Type::Dynamic));
    let (lists, tuples) = (count(|ty| matches!(ty, Type::List(_))), count(|ty| matches!(ty, Type::Tuple(_))));
    let (maps, objects) = (count(|ty| matches!(ty, Type::Map(_))), count(|ty| matches!(ty, Type::Object(_))));
    let sets = count(|ty| matches!(ty, Type::Set(_)));
    let decided = types.len() - dynamic;

    if [lists, sets, maps, tuples, objects].contains(&decided) {
        return if dynamic > 0 { Some(Type::Dynamic) } else { unify_one_kind(types) };
    }
    if lists + tuples == decided || maps + objects == decided {
        // The tuples or objects become one collection first, which then meets the other collections.
        let (structural, others): (Types, Types) =
            types.iter().copied().partition(|ty| matches!(ty, Type::Tuple(_) | Type::Object(_)));
        let unified = as_collection(&structural).and_then(|one| unify(others.iter().copied().chain([&one])));
        if let Some(unified @ (Type::List(_) | Type::Map(_))) = unified {
            return Some(unified);
        }
    } else if (tuples > 0 && objects > 0)
        || (dynamic == 0 && (1..decided).contains(&count(Type::is_primitive)))
    {
        return None;
    }
    by_preference(types).into_iter().find(|candidate| all_convert(types, candidate)).cloned()
}

fn all_convert(types: &[&Type], to: &Type) -> bool {
    types.iter().all(|ty| Target::from(to).accepts(ty))
}

fn parts(ty: &Type) -> impl Iterator<Item = &Type> {
    (0..).map_while(move |index| part(ty, index))
}

fn part(ty: &Type, index: usize) -> Option<&Type> {
    match ty {
        Type::Tuple(elements) => elements.get(index),
        Type::Object(attributes) => attributes.get(index).map(|(_, ty)| ty),
        _ => ty.element().filter(|_| index == 0),
    }
}

/// Whether two tuples have one length, or two objects the same attributes.
fn same_outline(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Object(a), Type::Object(b)) => {
            a.iter().map(|(name, _)| name).eq(b.iter().map(|(name, _)| name))
        }
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    }
}

fn unify_one_kind(types: &[&Type]) -> Option<Type> {
    let first = types[0];
    if !types.iter().all(|ty| same_outline(first, ty)) {
        return as_collection(types);
    }
    let column = |index| unify_distinct(&distinct(types.iter().filter_map(|ty| part(ty, index))));
    let unified = match first {
        Type::List(_) => Type::list(column(0)?),
        Type::Set(_) => Type::set(column(0)?),
        Type::Tuple(elements) => Type::tuple((0..elements.len()).map(column).collect::<Option<Vec<_>>>()?),
        Type::Object(attributes) => Type::object(
            (attributes.iter().enumerate())
                .map(|(index, (name, _))| Some((name.clone(), column(index)?)))
                .collect::<Option<Vec<_>>>()?,
        ),
        _ => Type::map(column(0)?),
    };
    if all_convert(types, &unified) {
        Some(unified)
    } else {
        unified.element().is_none().then(|| as_collection(types))?
    }
}

/// The list that all these tuples, or the map that all these objects, convert to.
fn as_collection(types: &[&Type]) -> Option<Type> {
    let element = unify_distinct(&distinct(types.iter().flat_map(|ty| parts(ty))))?;
    let unified = if matches!(types[0], Type::Tuple(_)) { Type::list(element) } else { Type::map(element) };
    all_convert(types, &unified).then_some(unified)
}

/// Each type before those that it is more general than, and otherwise as given.
fn by_preference<'a>(types: &[&'a Type]) -> Types<'a> {
    let beats = |a: usize, b: usize| generality(types[a], types[b]).is_gt();
    let all = 0..types.len();
    let mut ahead: SmallVec<[usize; 4]> =
        all.clone().map(|b| all.clone().filter(|a| beats(*a, b)).count()).collect();
    let mut order: SmallVec<[usize; 4]> = all.clone().filter(|index| ahead[*index] == 0).collect();
    let mut next = 0;
    while let Some(&winner) = order.get(next) {
        for loser in all.clone().filter(|loser| beats(winner, *loser)) {
            ahead[loser] -= 1;
            if ahead[loser] == 0 {
                order.push(loser);
            }
        }
        next += 1;
    }
    order.into_iter().map(|index| types[index]).collect()
}

/// A partial order, in which `Equal` also stands for "neither".
fn generality(a: &Type, b: &Type) -> Ordering {
    if std::ptr::eq(a, b) {
        return Ordering::Equal;
    }
    let wins = |a: &Type, b: &Type| {
        matches!(
            (a, b),
            (Type::String, Type::Number | Type::Bool)
                | (Type::List(_), Type::Tuple(_) | Type::Set(_))
                | (Type::Tuple(_), Type::Set(_))
                | (Type::Map(_), Type::Object(_))
        ) || (*b == Type::Dynamic && *a != Type::Dynamic)
    };
    if !same_outline(a, b) {
        return wins(a, b).cmp(&wins(b, a));
    }
    let (mut more, mut less) = (false, false);
    for order in parts(a).zip(parts(b)).map(|(a, b)| generality(a, b)) {
        more |= order.is_gt();
        less |= order.is_lt();
    }
    more.cmp(&less)
}
