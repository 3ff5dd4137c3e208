//! Attributes, indexes and splats.

use tflive_syntax::{Code, ExprId, Name};

use crate::{Error, Marks, Operation, Step, StepKind, Term, Type, Value, closest, convert, quote};

pub fn traverse(value: &Value, steps: &[Step]) -> Result<Value, Error> {
    walk(value, steps).map_err(|miss| miss.error())
}

const UNKNOWN_OBJECT: &str = "The object is not known yet, but its keys are.";

/// OpenTofu lets an unknown object be indexed by any key.
pub(crate) fn is_only_wrong_in_terraform(error: &Error) -> bool {
    error.detail == UNKNOWN_OBJECT
}

/// A step that found nothing. Most are caught by `try`, so the words come later.
pub(crate) struct Miss<'a> {
    from: Value,
    step: &'a Step,
    /// The type of what stands in for the result. A splat that fails still gives a sequence.
    pub placeholder: Type,
}

pub(crate) fn walk<'a>(mut value: &Value, steps: &'a [Step]) -> Result<Value, Miss<'a>> {
    for (index, step) in steps.iter().enumerate() {
        if let Some(member) = plain_member(value, &step.kind) {
            value = member;
            continue;
        }
        let found = match &step.kind {
            StepKind::Attribute(name) => {
                attribute(value, name).map(|found| found.taken_from(value, Value::String(name.clone()), true))
            }
            StepKind::Index(key) => element(value, key)
                .map(|found| found.taken_from(value, key.clone(), matches!(key, Value::Number(_)))),
            StepKind::Splat(each) => splat(value, each).map_err(|miss| {
                let placeholder =
                    if index + 1 == steps.len() { failed_splat(value, each) } else { Type::Dynamic };
                Miss { placeholder, ..miss }
            })?,
        };
        let found = found.ok_or_else(|| Miss { from: value.clone(), step, placeholder: Type::Dynamic })?;
        return if index + 1 == steps.len() { Ok(found) } else { walk(&found, &steps[index + 1..]) };
    }
    Ok(value.clone())
}

/// The usual step, which needs no conversion and no copy.
fn plain_member<'a>(value: &'a Value, step: &StepKind) -> Option<&'a Value> {
    match (value, step) {
        (
            Value::Object(_) | Value::Map(_),
            StepKind::Attribute(key) | StepKind::Index(Value::String(key)),
        ) => value.get(key),
        (Value::List(items) | Value::Tuple(items), StepKind::Index(key @ Value::Number(_))) => {
            items.get(position(key)?)
        }
        _ => None,
    }
}

fn position(key: &Value) -> Option<usize> {
    key.as_i64()?.try_into().ok()
}

fn attribute(value: &Value, name: &str) -> Option<Value> {
    let member = match value.unmarked() {
        Value::Object(entries) if entries.is_extensible() => {
            value.get(name).cloned().unwrap_or(Value::unwritten())
        }
        Value::Object(_) | Value::Map(_) => value.get(name)?.clone(),
        Value::Open(_) => match value.get(name) {
            Some(member) if member.is_null() => Value::unwritten().with_marks(member.marks()),
            Some(member) => member.clone(),
            None => Value::unwritten(),
        },
        Value::Unknown(unknown) => match unknown.ty() {
            Type::Dynamic => return Some(value.clone()),
            Type::Map(element) => Value::unknown(Type::clone(element)),
            ty => Value::unknown(ty.attribute(name)?.clone()),
        },
        _ if value.may_be_block() => Value::unwritten(),
        _ => return None,
    };
    Some(member.with_marks(value.marks()))
}

/// How a value can be indexed.
enum Indexed<'a> {
    List(&'a Type),
    Map(&'a Type),
    Tuple,
    Object,
}

fn indexed(value: &Value) -> Option<Indexed<'_>> {
    Some(match value.unmarked() {
        Value::List(items) => Indexed::List(items.element()),
        Value::Map(entries) => Indexed::Map(entries.element()),
        Value::Tuple(_) => Indexed::Tuple,
        Value::Object(_) | Value::Open(_) => Indexed::Object,
        Value::Unknown(unknown) => match unknown.ty() {
            Type::List(element) => Indexed::List(element),
            Type::Map(element) => Indexed::Map(element),
            Type::Tuple(_) => Indexed::Tuple,
            Type::Object(_) => Indexed::Object,
            _ => return None,
        },
        _ => return None,
    })
}

impl Indexed<'_> {
    fn key_type(&self) -> &'static Type {
        match self {
            Indexed::List(_) | Indexed::Tuple => &Type::Number,
            Indexed::Map(_) | Indexed::Object => &Type::String,
        }
    }
}

fn element(value: &Value, key: &Value) -> Option<Value> {
    let untyped = |value: &Value| !value.is_known() && value.has_type(&Type::Dynamic);
    if value.is_null() || key.is_null() {
        return None;
    }
    if untyped(value) || untyped(key) {
        return Some(Value::dynamic().with_marks(value.marks()));
    }
    let indexed = indexed(value)?;
    let Ok(key) = convert(key, indexed.key_type()) else {
        return value.may_be_block().then(|| Value::unwritten().with_marks(value.marks()));
    };
    let member = match (indexed, value.unmarked()) {
        (Indexed::List(element) | Indexed::Map(element), _) if !key.is_known() || !value.is_known() => {
            return Some(Value::unknown(element.clone()).with_marks(value.marks()));
        }
        _ if !key.is_known() => return Some(Value::dynamic().with_marks(value.marks())),
        // Terraform drops the key's marks here.
        (Indexed::Object, _) => return attribute(value, key.as_str()?),
        (Indexed::Map(_), _) => value.get(key.as_str()?)?.clone(),
        (_, Value::Unknown(unknown)) => match unknown.ty() {
            Type::Tuple(types) => Value::unknown(types.get(position(&key)?)?.clone()),
            _ => return None,
        },
        _ => value.items()?.get(position(&key)?)?.clone(),
    };
    Some(member.with_marks(value.marks() | key.marks()))
}

/// `None` for a null list, set or tuple, and where the results cannot make one list.
fn splat<'a>(value: &Value, each: &'a [Step]) -> Result<Option<Value>, Miss<'a>> {
    let type_after = |ty: &Type| walk(&Value::unknown(ty.clone()), each).map(|member| member.ty());
    let all = |items: &[Value]| items.iter().map(|item| walk(item, each)).collect::<Result<Vec<_>, _>>();
    let result = match value.unmarked() {
        Value::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => return Ok(None),
        Value::Null(_) => Value::tuple([]),
        Value::List(items) | Value::Tuple(items) if each.is_empty() && !items.is_empty() => {
            return Ok(Some(value.clone()));
        }
        Value::Tuple(items) => Value::tuple(all(items)?),
        Value::List(items) | Value::Set(items) => {
            let members = all(items)?;
            match members.first() {
                None => Value::list(type_after(items.element())?, []),
                Some(first) if members.iter().all(|member| member.has_type_of(first)) => {
                    Value::list(first.ty(), members)
                }
                // Only open objects have attributes of differing types.
                Some(_) if value.has_open() || members.iter().any(Value::has_open) => Value::tuple(members),
                Some(_) => return Ok(None),
            }
        }
        Value::Unknown(unknown) => match unknown.ty() {
            Type::Dynamic => value.unmarked().clone(),
            Type::List(element) | Type::Set(element) => {
                let (min, max) = value.length_range();
                Value::unknown(Type::list(type_after(element)?)).not_null().with_length(min, max)
            }
            Type::Tuple(types) => {
                Value::unknown(Type::tuple(types.iter().map(type_after).collect::<Result<Vec<_>, _>>()?))
                    .not_null()
            }
            _ if value.is_never_null() => Value::tuple([walk(value, each)?]),
            _ => walk(value, each).map(|_| Value::dynamic())?,
        },
        _ => Value::tuple([walk(value, each)?]),
    };
    let result = match value.term() {
        Some(_) if !result.is_known() || result.has_anonymous() && !value.is_known() => {
            let operands = [value.clone()].into_iter().chain(each.iter().map(key_of));
            result.with_term(None).standing_for(Term::new(Operation::Splat, operands))
        }
        _ => result,
    };
    Ok(Some(result.with_marks(value.marks())))
}

/// A step as an operand of `Operation::Splat`.
fn key_of(step: &Step) -> Value {
    match &step.kind {
        StepKind::Attribute(name) => Value::String(name.clone()),
        StepKind::Index(key) => key.clone(),
        StepKind::Splat(each) => Value::tuple(each.iter().map(key_of)),
    }
}

fn failed_splat(value: &Value, each: &[Step]) -> Type {
    let after = |ty: &Type| {
        walk(&Value::unknown(ty.clone()), each).map_or_else(|miss| miss.placeholder, |member| member.ty())
    };
    match value.ty() {
        Type::List(element) | Type::Set(element) => Type::list(after(&element)),
        Type::Tuple(types) => Type::tuple(types.iter().map(after)),
        _ if !value.is_never_null() => Type::Dynamic,
        ty => Type::tuple([after(&ty)]),
    }
}

impl Miss<'_> {
    pub fn at(&self) -> ExprId {
        self.step.at
    }

    pub fn error(&self) -> Error {
        let from = &self.from;
        let null = |summary: String| Error::new(Code::NullValue, self.at(), summary);
        match &self.step.kind {
            StepKind::Splat(_) if !from.is_null() => {
                Error::new(Code::TypeMismatch, self.at(), "the inner splat gives results of different types")
                    .detail("A list holds one type. Use a `for` expression.")
            }
            StepKind::Splat(_) => null(format!("cannot splat {} that is null", from.ty().noun())),
            StepKind::Attribute(name) if from.is_null() => {
                null(format!("cannot read the attribute `{name}` of null"))
            }
            StepKind::Index(_) if from.is_null() => null("cannot index null".into()),
            StepKind::Index(key) if key.is_null() => null("the index is null".into()),
            StepKind::Attribute(name) => self.no_attribute(name),
            StepKind::Index(key) => self.no_element(key),
        }
    }

    fn no_attribute(&self, name: &Name) -> Error {
        let summary = match indexed(&self.from) {
            Some(Indexed::Object) => ["the object has no attribute `", name, "`"].concat(),
            Some(Indexed::Map(_)) => ["the map has no key `", name, "`"].concat(),
            _ => format!("cannot read the attribute `{name}` of {}", self.from.noun()),
        };
        let error = Error::new(Code::UnsupportedAttribute, self.at(), summary);
        match self.from.items() {
            Some([first, ..]) if first.entries().is_some() => {
                error.detail(format!("Write `[*].{name}` to read it from every element."))
            }
            _ => error.suggesting(self.near(name)),
        }
    }

    fn no_element(&self, key: &Value) -> Error {
        let error = |summary: String| Error::new(Code::InvalidIndex, self.at(), summary);
        let noun = self.from.noun();
        let Some(indexed) = indexed(&self.from) else {
            let error = error(format!("cannot index {noun}"));
            return match self.from.ty() {
                Type::Set(_) => error.detail("A set's elements have no keys. Use `for`, or `tolist` first."),
                _ => error,
            };
        };
        let key = match convert(key, indexed.key_type()) {
            Ok(key) => key,
            Err(cause) => return error(format!("invalid index for {noun}: {cause}")),
        };
        let kind = noun.split_once(' ').map_or(noun, |(_, kind)| kind);
        if let Some(name) = key.as_str() {
            let missing = |summary: String| Error::new(Code::MissingKey, self.at(), summary);
            let error = match key.has_marks() {
                true => missing(format!("the {kind} has no such key")),
                false => {
                    missing(["the ", kind, " has no key ", &quote(name)].concat()).suggesting(self.near(name))
                }
            };
            return if self.from.is_known() { error } else { error.detail(UNKNOWN_OBJECT) };
        }
        match key {
            Value::Number(index) if self.from.marks().without(Marks::EPHEMERAL).is_empty() => {
                error(format!("the {kind} of length {} has no index {index}", self.from.length_range().0))
            }
            _ => error(format!("the {kind} has no such index")),
        }
    }

    fn near(&self, name: &str) -> Option<&str> {
        // A loop can miss on every turn inside `try`, so a large map is not searched.
        const MOST_KEYS: usize = 200;
        match &self.from {
            from if from.length_range().0 > MOST_KEYS => None,
            Value::Object(entries) | Value::Map(entries) => {
                closest(name, entries.iter().map(|(key, _)| key.as_str()))
            }
            Value::Unknown(unknown) => match unknown.ty() {
                Type::Object(attributes) => closest(name, attributes.iter().map(|(key, _)| key.as_str())),
                _ => None,
            },
            _ => None,
        }
    }
}
