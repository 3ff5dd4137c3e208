//! Type constraints, as a variable's `type` gives them.

use std::sync::Arc;

use tflive_syntax::{Call, Expr, ExprId, Expression, Name};

use super::target::Target;
use super::{ConvertError, convert_to, unify};
use crate::value::sort_entries;
use crate::{Error, Type, Value, closest, code, convert};

/// A type whose object attributes may be optional and have defaults.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    ty: Type,
    /// In the order of the type's own parts. A collection has one.
    pub(super) parts: Arc<[Part]>,
    has_defaults: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Part {
    pub constraint: Constraint,
    pub optional: bool,
    default: Option<Value>,
}

const KEYWORDS: [&str; 4] = ["any", "bool", "number", "string"];
const CONSTRUCTORS: [&str; 5] = ["list", "map", "object", "set", "tuple"];

impl Constraint {
    pub fn any() -> Constraint {
        Constraint::new(Type::Dynamic, Vec::new())
    }

    fn new(ty: Type, parts: Vec<Part>) -> Constraint {
        let has_defaults = parts.iter().any(|part| part.default.is_some() || part.constraint.has_defaults);
        Constraint { ty, parts: if parts.is_empty() { Arc::default() } else { parts.into() }, has_defaults }
    }

    fn collection(kind: fn(Type) -> Type, element: Constraint) -> Constraint {
        Constraint::new(kind(element.ty.clone()), vec![Part::required(element)])
    }

    /// Without `optional`.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Fills in defaults, then converts.
    pub fn apply(&self, value: &Value) -> Result<Value, ConvertError> {
        self.convert(&self.with_defaults(value))
    }

    fn convert(&self, value: &Value) -> Result<Value, ConvertError> {
        convert_to(value, Target { ty: &self.ty, constraint: Some(self) })
    }

    /// The constraint on one member and the default that replaces a null there, if conversion goes member by member.
    pub fn member(&self, key: &Value) -> Option<(&Constraint, Option<&Value>)> {
        let part = &self.parts.get(match &self.ty {
            Type::Dynamic => return Some((self, None)),
            Type::List(element) | Type::Map(element) if !element.has_dynamic() => 0,
            Type::Tuple(_) => convert(key, &Type::Number).ok()?.as_i64()?.try_into().ok()?,
            Type::Object(attributes) => {
                let key = convert(key, &Type::String).ok()?;
                let key = key.as_name()?;
                attributes.binary_search_by(|(name, _)| name.cmp(key)).ok()?
            }
            _ => return None,
        })?;
        Some((&part.constraint, part.default.as_ref()))
    }

    fn with_defaults(&self, value: &Value) -> Value {
        if !self.has_defaults {
            return value.clone();
        }
        let each = |member: &Value| self.parts[0].constraint.with_defaults(member);
        let filled = match (value.unmarked(), &self.ty) {
            (Value::List(items) | Value::Set(items) | Value::Tuple(items), Type::List(_) | Type::Set(_)) => {
                rebuilt(value, Value::tuple(items.iter().map(each)))
            }
            (Value::Tuple(items), Type::Tuple(types)) if items.len() == types.len() => Value::tuple(
                items.iter().zip(&*self.parts).map(|(item, part)| part.constraint.with_defaults(item)),
            ),
            (Value::Map(entries) | Value::Object(entries), Type::Map(_)) => {
                rebuilt(value, Value::object(entries.iter().map(|(key, member)| (key.clone(), each(member)))))
            }
            (Value::Map(_) | Value::Object(_) | Value::Open(_), Type::Object(attributes)) => {
                let entries = attributes.iter().zip(&*self.parts).filter_map(|((name, _), part)| {
                    let given = value.get(name);
                    let unset = !value.is_open() && given.is_none_or(Value::is_null);
                    let member = part.default.as_ref().filter(|_| unset).or(given)?;
                    Some((name.clone(), part.constraint.with_defaults(member)))
                });
                if value.is_open() { Value::open(entries) } else { Value::object(entries) }
            }
            _ => return value.clone(),
        };
        filled.with_marks(value.marks())
    }
}

/// Turns the tuple or object of a collection's new members back into that kind, if they still share a type.
fn rebuilt(original: &Value, members: Value) -> Value {
    let kind = match original.unmarked() {
        _ if original.length_range().1 == 0 => return original.unmarked().clone(),
        Value::List(_) => Type::list,
        Value::Set(_) => Type::set,
        Value::Map(_) => Type::map,
        _ => return members,
    };
    let element = match members.ty() {
        Type::Tuple(types) => unify(types.iter()),
        Type::Object(types) => unify(types.iter().map(|(_, ty)| ty)),
        _ => None,
    };
    element.and_then(|element| convert(&members, &kind(element)).ok()).unwrap_or(members)
}

impl Part {
    fn required(constraint: Constraint) -> Part {
        Part { constraint, optional: false, default: None }
    }
}
