//! Type constraints, as a variable's `type` gives them.

use std::sync::Arc;

use tflive_syntax::{Call, Code, Expr, ExprId, Expression, Name};

use super::target::{Target, common_member};
use super::{ConvertError, conversion_work, convert_to};
use crate::memo::{Circumstances, LARGE, Memo, Task};
use crate::value::sort_entries;
use crate::{Error, Type, Value, convert, evaluate_constant};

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

    /// A bare `list` or `map` stands for one of `any`, as it does in a variable.
    pub fn parse(expression: &Expression) -> Result<Constraint, Error> {
        match &expression[expression.root()] {
            Expr::Symbol(name) if name == "list" => Ok(Constraint::collection(Type::list, Constraint::any())),
            Expr::Symbol(name) if name == "map" => Ok(Constraint::collection(Type::map, Constraint::any())),
            _ => parse(expression, expression.root()),
        }
    }

    pub(crate) fn parse_node(expression: &Expression, id: ExprId) -> Result<Constraint, Error> {
        parse(expression, id)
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

    /// As [`apply`](Self::apply), but each large collection is converted once for all who pass it. Adds the steps that
    /// it took to `work`.
    pub fn apply_sharing(&self, value: &Value, memo: &Memo, work: &mut usize) -> Result<Value, ConvertError> {
        let Some(place) =
            self.parts.first().filter(|_| value.weight() >= LARGE && value.allocation().is_some())
        else {
            *work += conversion_work(value, &self.ty);
            return self.apply(value);
        };
        let task = Task::new(place, Circumstances::default(), [value.clone()]);
        memo.once(task, Some(self), || {
            let by_members = self
                .apply_to_attributes(value, memo, work)
                .or_else(|| self.apply_to_elements(value, memo, work));
            by_members.map(Ok).unwrap_or_else(|| {
                *work += conversion_work(value, &self.ty);
                self.apply(value)
            })
        })
    }

    /// An object is often put together anew from shared members. `None` for any other value, and for a mistake.
    fn apply_to_attributes(&self, value: &Value, memo: &Memo, work: &mut usize) -> Option<Value> {
        let (Value::Object(_), Type::Object(attributes), None, false) =
            (value, &self.ty, value.term(), value.has_marks())
        else {
            return None;
        };
        let entries = attributes.iter().zip(&*self.parts).map(|((name, ty), part)| {
            let given = value.get(name);
            let member = match part.default.as_ref().filter(|_| given.is_none_or(Value::is_null)).or(given) {
                Some(member) => part.constraint.apply_sharing(member, memo, work).ok()?,
                None => part.optional.then(|| Value::Null(ty.clone()))?,
            };
            Some((name.clone(), member))
        });
        entries.collect::<Option<Vec<_>>>().map(Value::object)
    }

    /// Converts a small map by its members, which may be shared, and a map with a base by its layers.
    fn apply_to_elements(&self, value: &Value, memo: &Memo, work: &mut usize) -> Option<Value> {
        let (Value::Map(entries) | Value::Object(entries), Type::Map(element)) = (value, &self.ty) else {
            return None;
        };
        if element.has_dynamic() || value.has_marks() || value.has_type(&self.ty) && !self.has_defaults {
            return None;
        }
        let (base, own) = match value.layers() {
            Some((base, added)) => (Some(self.apply_sharing(&base, memo, work).ok()?), added.to_vec()),
            None => (None, (entries.len() < LARGE).then(|| entries.to_vec())?),
        };
        let converted = own.into_iter().map(|(key, member)| {
            Some((key, self.parts[0].constraint.apply_sharing(&member, memo, work).ok()?))
        });
        let converted = converted.collect::<Option<Vec<_>>>()?;
        match base {
            Some(base) => base.extended(converted),
            None => Some(Value::map(Type::clone(element), converted)),
        }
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
    common_member(&members.ty()).and_then(|element| convert(&members, &kind(element)).ok()).unwrap_or(members)
}

impl Part {
    fn required(constraint: Constraint) -> Part {
        Part { constraint, optional: false, default: None }
    }
}

fn invalid(at: ExprId, summary: impl Into<String>) -> Error {
    Error::new(Code::InvalidType, at, summary)
}

fn no_such_type(at: ExprId, name: &str, known: &[&str]) -> Error {
    invalid(at, format!("no type is named `{name}`")).suggest(name, known.iter().copied())
}

fn parse(expression: &Expression, id: ExprId) -> Result<Constraint, Error> {
    let primitive = |ty| Ok(Constraint::new(ty, Vec::new()));
    match &expression[id] {
        Expr::Symbol(name) => match name.as_str() {
            "any" => primitive(Type::Dynamic),
            "bool" => primitive(Type::Bool),
            "number" => primitive(Type::Number),
            "string" => primitive(Type::String),
            name if CONSTRUCTORS.contains(&name) => {
                Err(invalid(id, format!("the type `{name}` takes one argument")))
            }
            name => Err(no_such_type(id, name, &KEYWORDS)),
        },
        Expr::Call(call) => parse_call(expression, id, call),
        Expr::String(_) => Err(invalid(id, "a type is written without quotes")),
        _ => Err(invalid(id, "expected a type, such as `string` or `list(number)`")),
    }
}

fn parse_call(expression: &Expression, id: ExprId, call: &Call) -> Result<Constraint, Error> {
    let name = call.name.as_str();
    let argument = match (name, &*call.arguments) {
        ("optional", _) => return Err(invalid(id, "only an object's attribute can be `optional`")),
        _ if KEYWORDS.contains(&name) => {
            return Err(invalid(id, format!("the type `{name}` takes no argument")));
        }
        _ if !CONSTRUCTORS.contains(&name) => return Err(no_such_type(id, name, &CONSTRUCTORS)),
        (_, [argument]) => *argument,
        _ => return Err(invalid(id, format!("the type `{name}` takes one argument"))),
    };
    match (name, &expression[argument]) {
        ("list", _) => Ok(Constraint::collection(Type::list, parse(expression, argument)?)),
        ("set", _) => Ok(Constraint::collection(Type::set, parse(expression, argument)?)),
        ("map", _) => Ok(Constraint::collection(Type::map, parse(expression, argument)?)),
        ("tuple", Expr::Tuple(items)) => {
            let parts = items.iter().map(|item| parse(expression, *item).map(Part::required));
            let parts = parts.collect::<Result<Vec<_>, _>>()?;
            Ok(Constraint::new(Type::tuple(parts.iter().map(|part| part.constraint.ty.clone())), parts))
        }
        ("object", Expr::Object(object)) => {
            let mut parts: Vec<(Name, Part)> = Vec::with_capacity(object.items.len());
            for item in &object.items {
                let Expr::String(name) = &expression[item.key] else {
                    return Err(invalid(item.key, "expected the name of an attribute"));
                };
                if object.constant.len() < object.items.len() && parts.iter().any(|(seen, _)| seen == name) {
                    let message = format!("the attribute `{}` is declared twice", name.escape_debug());
                    return Err(invalid(item.key, message));
                }
                parts.push((name.clone(), parse_attribute(expression, item.value)?));
            }
            sort_entries(&mut parts);
            let ty =
                Type::object(parts.iter().map(|(name, part)| (name.clone(), part.constraint.ty.clone())));
            Ok(Constraint::new(ty, parts.into_iter().map(|(_, part)| part).collect()))
        }
        ("tuple", _) => {
            Err(invalid(argument, "expected the element types in brackets, as in `tuple([string])`"))
        }
        _ => Err(invalid(
            argument,
            "expected the attribute types in braces, as in `object({ name = string })`",
        )),
    }
}

fn parse_attribute(expression: &Expression, id: ExprId) -> Result<Part, Error> {
    let arguments = match &expression[id] {
        Expr::Call(call) if call.name == "optional" => &*call.arguments,
        _ => return parse(expression, id).map(Part::required),
    };
    let ([ty] | [ty, _]) = arguments else {
        return Err(invalid(id, "`optional` takes a type and at most one default"));
    };
    let constraint = parse(expression, *ty)?;
    let default = arguments.get(1).map(|&at| {
        let value = evaluate_constant(expression, at).map_err(|errors| {
            errors.into_iter().next().unwrap_or_else(|| invalid(at, "the default is not a valid expression"))
        })?;
        constraint
            .convert(&value)
            .map_err(|error| invalid(at, format!("the default does not fit its type: {error}")))
    });
    Ok(Part { default: default.transpose()?, constraint, optional: true })
}
