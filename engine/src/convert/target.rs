//! What a conversion aims at, and which types can reach it.

use std::sync::Arc;

use tflive_syntax::Name;

use super::Constraint;
use super::unify::unify;
use crate::Type;

/// A type, with the constraint that tells which of its attributes are optional.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub ty: &'a Type,
    pub constraint: Option<&'a Constraint>,
}

impl<'a> From<&'a Type> for Target<'a> {
    fn from(ty: &'a Type) -> Target<'a> {
        Target { ty, constraint: None }
    }
}

impl<'a> Target<'a> {
    /// The part at this position, whose type is `ty`. The element of a collection is at 0.
    pub fn part(self, index: usize, ty: &'a Type) -> Target<'a> {
        Target { ty, constraint: self.constraint.map(|constraint| &constraint.parts[index].constraint) }
    }

    pub fn is_optional(self, index: usize) -> bool {
        self.constraint.is_some_and(|constraint| constraint.parts[index].optional)
    }

    /// Whether values of type `from` can convert, as far as types alone tell.
    pub fn accepts(self, from: &Type) -> bool {
        match (from, self.ty) {
            _ if from == self.ty => true,
            (_, Type::Dynamic) | (Type::Number | Type::Bool, Type::String) => true,
            (Type::Dynamic, _) | (Type::String, Type::Number | Type::Bool) => true,
            (Type::List(from) | Type::Set(from), Type::List(to) | Type::Set(to))
            | (Type::Map(from), Type::Map(to)) => self.part(0, to).accepts(from),
            (Type::Tuple(from), Type::List(to) | Type::Set(to)) => {
                if **to == Type::Dynamic && !from.is_empty() {
                    return sequence_element(from).is_some();
                }
                from.iter().all(|from| self.part(0, to).accepts(from))
            }
            (Type::Object(attributes), Type::Map(to)) => {
                if **to == Type::Dynamic && !attributes.is_empty() {
                    return common_member(from).is_some();
                }
                attributes.iter().all(|(_, from)| self.part(0, to).accepts(from))
            }
            (Type::Tuple(from), Type::Tuple(to)) => {
                from.len() == to.len()
                    && (0..to.len()).all(|index| self.part(index, &to[index]).accepts(&from[index]))
            }
            (Type::Object(_), Type::Object(to)) => to.iter().enumerate().all(|(index, (name, to))| {
                from.attribute(name)
                    .map_or(self.is_optional(index), |from| self.part(index, to).accepts(from))
            }),
            (Type::Map(from), Type::Object(to)) => to
                .iter()
                .enumerate()
                .all(|(index, (_, to))| self.is_optional(index) || self.part(index, to).accepts(from)),
            _ => false,
        }
    }
}

/// The element type of the list or set that a tuple of these types becomes.
pub(super) fn sequence_element(types: &[Type]) -> Option<Type> {
    unify(types).filter(|ty| *ty != Type::Dynamic || types.iter().all(|ty| *ty == Type::Dynamic))
}

/// The type that all members of a collection, tuple or object convert to.
pub(super) fn common_member(ty: &Type) -> Option<Type> {
    match ty {
        Type::Tuple(types) => unify(types.iter()),
        Type::Object(types) => unify(types.iter().map(|(_, ty)| ty)),
        _ => ty.element().cloned(),
    }
}

/// The type that a null or unknown of type `from` takes: `to`, with its dynamic parts filled in.
pub(super) fn filled(to: &Type, from: &Type) -> Type {
    let element =
        |to: &Arc<Type>| common_member(from).map_or_else(|| to.clone(), |from| Arc::new(filled(to, &from)));
    let attribute = |(name, to): &(Name, Type)| {
        let from = from.element().or(from.attribute(name));
        (name.clone(), from.map_or_else(|| to.clone(), |from| filled(to, from)))
    };
    match (to, from) {
        _ if !to.has_dynamic() || *from == Type::Dynamic => to.clone(),
        (Type::Dynamic, _) => from.clone(),
        (Type::List(to), _) => Type::List(element(to)),
        (Type::Set(to), _) => Type::Set(element(to)),
        (Type::Map(to), _) => Type::Map(element(to)),
        (Type::Object(to), _) => Type::object(to.iter().map(attribute)),
        (Type::Tuple(to), Type::Tuple(from)) => {
            Type::tuple(to.iter().zip(from.iter()).map(|(to, from)| filled(to, from)))
        }
        _ => to.clone(),
    }
}
