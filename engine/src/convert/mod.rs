//! Converts values between types.

mod constraint;
mod error;
mod target;
mod unify;

pub use constraint::Constraint;
pub use error::ConvertError;
use error::{Cause, Place};
use smol_str::ToSmolStr;
use target::{Target, filled, sequence_element};
use tflive_syntax::Name;
pub use unify::unify;

use crate::limits::CHEAP_STEPS;

use crate::{Limit, Number, NumberError, Type, Value};

type Converted<T = Value> = Result<T, ConvertError>;

/// Gives the same allocation when nothing has to change.
pub fn convert(value: &Value, to: &Type) -> Result<Value, ConvertError> {
    convert_to(value, to.into())
}

/// The steps that a conversion counts for.
pub(crate) fn conversion_work(value: &Value, to: &Type) -> usize {
    match value.unmarked() {
        _ if fits(value, to) => 0,
        Value::Number(number) => number.printing_work(),
        _ if to.element() == Some(&Type::String) => value.weight() / CHEAP_STEPS,
        _ => value.weight(),
    }
}

fn convert_to(value: &Value, target: Target) -> Converted {
    let may_lose_marks = || value.has_marks() && *target.ty != Type::Dynamic && !value.has_type(target.ty);
    if fits(value, target.ty) && !may_lose_marks() {
        return Ok(value.clone());
    }
    let mismatch = || Cause::Kind { wanted: target.ty.noun(), found: value.noun() }.into();
    match (value, target.ty) {
        (Value::Marked(marks, value), _) => {
            convert_to(value, target).map(|value| value.with_marks(*marks)).map_err(ConvertError::hide_keys)
        }
        (Value::Null(from), to) => check_type(from, target).map(|()| Value::Null(filled(to, from))),
        (Value::Unknown(from), to) => {
            check_type(from.ty(), target).map(|()| unknown_as(value, filled(to, from.ty())))
        }
        (Value::Bool(value), Type::String) => Ok(Value::string(if *value { "true" } else { "false" })),
        (Value::Number(number), Type::String) => Ok(Value::String(number.to_smolstr())),
        (Value::String(text), Type::Number) => {
            Number::parse(text).map(Value::Number).map_err(|error| match error {
                NumberError::NotANumber => Cause::Text("a number").into(),
                NumberError::OutOfRange => Cause::Limit(Limit::Exponent).into(),
            })
        }
        (Value::String(text), Type::Bool) => match text.as_str() {
            "true" | "1" => Ok(true.into()),
            "false" | "0" => Ok(false.into()),
            _ => Err(Cause::Text("a bool").into()),
        },
        (Value::List(_) | Value::Set(_) | Value::Tuple(_), Type::List(element) | Type::Set(element))
        | (Value::Map(_) | Value::Object(_), Type::Map(element)) => {
            match to_collection(value, target, element) {
                // The types of open objects are not known, so they may well agree.
                Err(error) if error.cause == Cause::MixedElements && value.has_open() => {
                    Ok(opaque(value, target.ty))
                }
                result => result,
            }
        }
        (Value::Open(_), Type::Map(_)) => Ok(opaque(value, target.ty)),
        (Value::Tuple(items), Type::Tuple(types)) if items.len() != types.len() => {
            Err(Cause::Length { wanted: types.len(), found: items.len() }.into())
        }
        (Value::Tuple(items), Type::Tuple(types)) => {
            convert_items(items, |index| target.part(index, &types[index])).map(Value::tuple)
        }
        (Value::Map(_) | Value::Object(_) | Value::Open(_), Type::Object(types)) => {
            to_object(value, target, types)
        }
        (_, Type::Map(_) | Type::Object(_)) if value.may_be_block() => Ok(opaque(value, target.ty)),
        _ => Err(mismatch()),
    }
}

/// Whether conversion would change nothing.
fn fits(value: &Value, ty: &Type) -> bool {
    let fits_element = |own: &Type, wanted: &Type| *wanted == Type::Dynamic || own == wanted;
    match (value.unmarked(), ty) {
        (_, Type::Dynamic) => true,
        (Value::List(items), Type::List(element)) | (Value::Set(items), Type::Set(element)) => {
            fits_element(items.element(), element)
        }
        (Value::Map(entries), Type::Map(element)) => fits_element(entries.element(), element),
        (Value::Tuple(items), Type::Tuple(types)) => {
            items.len() == types.len() && items.iter().zip(types.iter()).all(|(item, ty)| fits(item, ty))
        }
        (Value::Object(entries), Type::Object(types)) => {
            let mut pairs = entries.iter().zip(types.iter());
            entries.len() == types.len() && pairs.all(|(entry, ty)| entry.0 == ty.0 && fits(&entry.1, &ty.1))
        }
        _ => value.has_type(ty),
    }
}

fn check_type(from: &Type, target: Target) -> Converted<()> {
    if target.accepts(from) {
        return Ok(());
    }
    let (wanted, found) = (target.ty.noun(), from.noun());
    Err(if wanted == found { Cause::Parts(wanted) } else { Cause::Kind { wanted, found } }.into())
}

/// The result of a conversion that depends on what an open object lacks.
fn opaque(value: &Value, ty: &Type) -> Value {
    Value::unknown(ty.clone()).not_null().into_unwritten().same_as(value).with_marks(value.deep_marks())
}

/// Keeps the promises that survive the conversion.
fn unknown_as(value: &Value, ty: Type) -> Value {
    let (min, max) = value.length_range();
    let length = match (&ty, value.ty()) {
        (_, Type::Dynamic) => None,
        (Type::Set(_), _) => Some((min.min(1), max)),
        (Type::List(_) | Type::Map(_), _) => Some((min, max)),
        _ => None,
    };
    let unknown = if value.is_never_null() { Value::unknown(ty).not_null() } else { Value::unknown(ty) };
    match length {
        Some((min, max)) => unknown.with_length(min, max),
        None => unknown,
    }
    .same_as(value)
}

fn convert_items<'a>(items: &[Value], target: impl Fn(usize) -> Target<'a>) -> Converted<Vec<Value>> {
    let mut converted = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        converted.push(convert_to(item, target(index)).map_err(|error| error.at(Place::Position(index)))?);
    }
    Ok(converted)
}

/// In Terraform, most conversions of a collection take the marks off its null members.
fn unmarked_if_null(member: Value) -> Value {
    if member.is_null() { member.unmarked().clone() } else { member }
}

fn to_object(value: &Value, target: Target, types: &[(Name, Type)]) -> Converted {
    let mut entries = Vec::with_capacity(types.len());
    for (index, (name, ty)) in types.iter().enumerate() {
        let unwritten = || {
            Value::unknown(ty.clone()).into_unwritten().taken_from(value, Value::String(name.clone()), true)
        };
        let member = match value.get(name) {
            None if value.is_open() => unwritten(),
            Some(member) if value.is_open() => {
                // A schema could give the argument another shape, such as one object for a list of blocks.
                let converted = convert_to(member, target.part(index, ty)).ok().filter(|_| !member.is_null());
                converted.unwrap_or_else(|| unwritten().with_marks(member.deep_marks()))
            }
            Some(member) => convert_to(member, target.part(index, ty))
                .map_err(|error| error.at(Place::Key(name.clone())))?,
            None if target.is_optional(index) => Value::Null(ty.clone()),
            None => return Err(Cause::Missing(name.clone()).into()),
        };
        entries.push((name.clone(), unmarked_if_null(member)));
    }
    Ok(Value::object(entries))
}

fn to_collection(value: &Value, target: Target, wanted: &Type) -> Converted {
    let entries = value.entries().unwrap_or_default();
    let members = || value.items().unwrap_or_default().iter().chain(entries.iter().map(|(_, member)| member));
    let own = match value {
        Value::List(items) | Value::Set(items) => Some(items.element()),
        Value::Map(entries) => Some(entries.element()),
        _ => None,
    };

    let decided = match own {
        _ if *wanted != Type::Dynamic => None,
        Some(own) => Some(own.clone()),
        None if members().next().is_none() => None,
        None => {
            let types = member_types(members());
            let unified = match target.ty {
                Type::Map(_) => unify(&types),
                _ => sequence_element(&types),
            };
            Some(unified.ok_or(Cause::MixedElements)?)
        }
    };
    let element = decided.as_ref().map_or(target.part(0, wanted), Target::from);

    let (min, max) = value.length_range();
    if let Some(own) = own {
        // Where there are members, their own errors say more.
        if max == 0 || min != max {
            check_type(own, element)?;
        }
        if min != max && matches!(target.ty, Type::List(_)) {
            return Ok(Value::unknown(Type::list(filled(element.ty, own))).same_as(value));
        }
    }

    let keeps_marks = matches!((value, target.ty), (_, Type::Map(_)) | (Value::Tuple(_), Type::List(_)));
    let mut converted = Vec::with_capacity(max);
    for (index, member) in members().enumerate() {
        let place =
            || entries.iter().nth(index).map_or(Place::Position(index), |(key, _)| Place::Key(key.clone()));
        let member = convert_to(member, element).map_err(|error| error.at(place()))?;
        converted.push(if keeps_marks { member } else { unmarked_if_null(member) });
    }
    let element = if element.ty.has_dynamic() && !converted.is_empty() {
        let unifies = match target.ty {
            Type::List(_) => own.is_none(),
            Type::Map(_) => element.ty.element().is_some() || matches!(element.ty, Type::Object(_)),
            _ => false,
        };
        common_type(&mut converted, unifies)?
    } else {
        element.ty.clone()
    };
    Ok(match target.ty {
        Type::List(_) => Value::list(element, converted),
        Type::Set(_) => Value::set(element, converted),
        _ => Value::map(element, entries.iter().map(|(key, _)| key.clone()).zip(converted)),
    })
}

/// The members' types, without building one again for a run of members that share it.
fn member_types<'a>(members: impl Iterator<Item = &'a Value>) -> Vec<Type> {
    let mut types: Vec<Type> = Vec::new();
    for member in members {
        if !types.last().is_some_and(|last| member.has_type(last)) {
            types.push(member.ty());
        }
    }
    types
}

/// Brings members that were converted one by one to a single type.
fn common_type(members: &mut [Value], unifies: bool) -> Converted<Type> {
    let mut types = member_types(members.iter());
    if unifies && types.len() > 1 {
        let unified = unify(&types).ok_or(Cause::MixedElements)?;
        for member in members.iter_mut() {
            *member = convert(member, &unified).map_err(|_| Cause::MixedElements)?;
        }
        types = member_types(members.iter());
    }
    let common = types.iter().find(|ty| **ty != Type::Dynamic).unwrap_or(&Type::Dynamic);
    if types.iter().any(|ty| ty != common && *ty != Type::Dynamic) {
        return Err(Cause::MixedElements.into());
    }
    for member in members.iter_mut().filter(|member| types.len() > 1 && member.has_type(&Type::Dynamic)) {
        if member.is_open() {
            return Err(Cause::MixedElements.into());
        }
        *member = convert(member, common)?;
    }
    Ok(common.clone())
}
