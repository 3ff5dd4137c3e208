//! The type constraint of a split variable or output: the original's, less what its path does not read.

use tflive_syntax::Expr;

use super::site::Key;
use crate::source::{Term, Text, Unit, text};

/// The name and arguments of a type such as `map(string)`.
fn constructor(ty: Term<'_>) -> Option<(&str, Vec<Term<'_>>)> {
    let Expr::Call(call) = ty.expr() else { return None };
    Some((&call.name, call.arguments.iter().map(|id| ty.at(*id)).collect()))
}

fn is_any(ty: Term) -> bool {
    matches!(ty.expr(), Expr::Symbol(name) if name == "any")
}

/// The attributes of an object type or the elements of a tuple type, with the spans of the attributes' names.
fn members(shape: Term<'_>) -> Vec<(String, Term<'_>, Term<'_>)> {
    match shape.expr() {
        Expr::Tuple(items) => {
            items.iter().enumerate().map(|(at, id)| (at.to_string(), shape, shape.at(*id))).collect()
        }
        Expr::Object(object) => (object.items.iter().map(|item| (shape.at(item.key), shape.at(item.value))))
            .map(|(key, ty)| (key.expr().as_str().unwrap_or_default().to_owned(), key, ty))
            .collect(),
        _ => Vec::new(),
    }
}

/// As much of a path as the type of a variable or output converts member by member.
pub fn convertible<'p>(declared: &Unit, path: &'p [Key]) -> &'p [Key] {
    &path[..declared.argument("type").map_or(path.len(), |ty| reach(ty, path))]
}

fn reach(ty: Term, path: &[Key]) -> usize {
    let (Some((kind, arguments)), [key, rest @ ..]) = (constructor(ty), path) else {
        return if is_any(ty) { path.len() } else { 0 };
    };
    let inner = arguments[0];
    match (kind, key) {
        ("optional", _) => reach(inner, path),
        ("object" | "map", Key::Splat) => 1 + reach(ty, rest),
        ("list" | "map", _) if !inner.descendants().into_iter().any(is_any) => 1 + reach(inner, rest),
        ("object" | "tuple", _) => {
            let picked = members(inner).into_iter().filter(|(name, ..)| key.may_be(name));
            1 + picked.map(|(.., member)| reach(member, rest)).min().unwrap_or(rest.len())
        }
        _ => 0,
    }
}

/// The path is convertible.
pub fn pruned_type(ty: Term, path: &[Key]) -> Text {
    let (Some((kind, arguments)), [key, rest @ ..]) = (constructor(ty), path) else {
        return ty.span().into();
    };
    let inner = arguments[0];
    match (kind, key) {
        ("optional", _) => Text::spliced(ty.span(), vec![(inner.span(), pruned_type(inner, path))]),
        ("object" | "map", Key::Splat) => pruned_type(ty, rest),
        ("object", _) => {
            let attribute = |(_, name, member): (String, Term, Term)| {
                let pruned = pruned_type(member, rest);
                // A computed key is not given the members that it cannot pick.
                let may_be_missing =
                    matches!(key, Key::Computed(_)) && !matches!(constructor(member), Some(("optional", _)));
                let ty = if may_be_missing { text!["optional(", pruned, ")"] } else { pruned };
                text![name.span(), " = ", ty]
            };
            let picked = members(inner).into_iter().filter(|(name, ..)| key.may_be(name));
            let attributes: Vec<_> = picked.map(attribute).collect();
            match attributes.len() {
                0 => "object({})".into(),
                _ => text!["object({ ", Text::joined(attributes, ", "), " })"],
            }
        }
        ("tuple", _) => {
            let element = |(name, _, member): (String, Term, Term)| {
                if key.may_be(&name) { pruned_type(member, rest) } else { "any".into() }
            };
            text!["tuple([", Text::joined(members(inner).into_iter().map(element), ", "), "])"]
        }
        _ => text![kind, "(", pruned_type(inner, rest), ")"],
    }
}
