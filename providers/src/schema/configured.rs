//! The configured value: what was written, converted to the schema's types.

use tflive_engine::{ConvertError, Type, Value, convert};
use tflive_syntax::Name;

use super::{BlockSchema, Field, NestedSchema, Nesting};

impl Field {
    /// Converts what was written to an attribute, or the JSON that stands for nested blocks.
    pub fn convert(&self, written: &Value) -> Result<Value, ConvertError> {
        convert(&self.completed(written)?, &self.ty())
    }

    /// The first name that the schema lacks, at any depth of the JSON that stands for nested blocks.
    /// `convert` drops such names, but Terraform rejects them.
    pub fn unexpected<'a>(&self, written: &'a Value) -> Option<&'a Name> {
        let Self::Blocks(NestedSchema { block, nesting, .. }) = self else { return None };
        let in_block = |object: &'a Value| {
            // The keys of a marked object may be secret.
            let entries = object.entries().filter(|_| object.marks().is_empty())?;
            entries.iter().find_map(|(name, value)| match block.field(name) {
                Some(field) => field.unexpected(value),
                None => (name != "//").then_some(name),
            })
        };
        match (nesting, written.items()) {
            _ if !written.marks().is_empty() => None,
            (_, Some(items)) => items.iter().find_map(in_block),
            (Nesting::Map, None) => written.entries()?.iter().find_map(|(_, object)| in_block(object)),
            (_, None) => in_block(written),
        }
    }

    /// Adds what nested objects may leave out, and gives JSON blocks the shape of their type.
    fn completed(&self, written: &Value) -> Result<Value, ConvertError> {
        let is_blocks = matches!(self, Self::Blocks(_));
        let Some(nested) = self.nested() else { return Ok(written.clone()) };
        let one = |object: &Value| match nested.block.completed(object)? {
            // The collection has no type that would convert its objects later.
            object if nested.block.ty.has_dynamic() => convert(&object, &nested.block.ty),
            object => Ok(object),
        };
        let completed = match (nested.nesting, written.items(), written.entries()) {
            (_, Some([]), _) if is_blocks => self.absent(),
            _ if is_blocks && written.is_null() => self.absent(),
            (Nesting::Single | Nesting::Group, Some([object]), _) if is_blocks => one(object)?,
            (Nesting::Single | Nesting::Group, _, Some(_)) => one(written)?,
            (Nesting::List | Nesting::Set, _, Some(_)) if is_blocks => Value::tuple([one(written)?]),
            (Nesting::List | Nesting::Set, Some(items), _) => {
                Value::tuple(items.iter().map(one).collect::<Result<Vec<_>, _>>()?)
            }
            (Nesting::Map, _, Some(entries)) if !written.is_open() => {
                let objects = entries.iter().map(|(key, object)| Ok((key.clone(), one(object)?)));
                Value::object(objects.collect::<Result<Vec<_>, ConvertError>>()?)
            }
            _ => written.clone(),
        };
        Ok(completed.with_marks(written.marks()))
    }

    /// Gathers blocks, each its label and the object that `BlockSchema::configured` made.
    pub fn gather(&self, blocks: Vec<(Option<Name>, Value)>) -> Value {
        match self {
            Self::Blocks(nested) => nested.gather(blocks),
            // A `dynamic` block that yields nothing leaves the attribute unset.
            Self::Attribute(_) if blocks.is_empty() => self.absent(),
            Self::Attribute(attribute) => collection(&attribute.ty, blocks),
        }
    }

    /// The configured value when nothing is written.
    pub(crate) fn absent(&self) -> Value {
        match self {
            Self::Attribute(attribute) => Value::Null(attribute.ty.clone()),
            Self::Blocks(nested) => nested.gather(Vec::new()),
        }
    }
}

impl BlockSchema {
    /// The object of one block, from the configured values of what it sets. The rest is null or empty.
    pub fn configured(&self, written: Vec<(Name, Value)>) -> Value {
        let is_unset = |name: &Name| written.iter().all(|(key, _)| key != name);
        let unset = self.fields.iter().filter(|(name, _)| is_unset(name));
        let unset: Vec<_> = unset.map(|(name, field)| (name.clone(), field.absent())).collect();
        self.object(unset.into_iter().chain(written))
    }

    fn completed(&self, written: &Value) -> Result<Value, ConvertError> {
        if written.entries().is_none() {
            return Ok(written.clone());
        }
        let mut fields = Vec::with_capacity(self.fields.len());
        for (name, field) in &self.fields {
            let value = match (written.get(name), field) {
                // An open object says nothing of the attributes that it lacks.
                (given, _) if written.is_open() && given.is_none_or(Value::is_null) => {
                    Value::unknown(field.ty())
                }
                (Some(given), _) => field.completed(given)?,
                // Left for the conversion to report.
                (None, Field::Attribute(attribute)) if attribute.required => continue,
                (None, _) => field.absent(),
            };
            fields.push((name.clone(), value));
        }
        Ok(Value::object(fields).with_marks(written.marks()))
    }
}

impl NestedSchema {
    pub(super) fn gather(&self, objects: Vec<(Option<Name>, Value)>) -> Value {
        let first = || objects.first().map(|(_, object)| object.clone());
        match (self.nesting, self.ty()) {
            (Nesting::Single, ty) => first().unwrap_or(Value::Null(ty)),
            (Nesting::Group, _) => first().unwrap_or_else(|| self.block.configured(Vec::new())),
            (Nesting::List, Type::Dynamic) => Value::tuple(objects.into_iter().map(|(_, object)| object)),
            (Nesting::Map, Type::Dynamic) => Value::object(labelled(objects)),
            (_, ty) => collection(&ty, objects),
        }
    }
}

fn labelled(objects: Vec<(Option<Name>, Value)>) -> impl Iterator<Item = (Name, Value)> {
    objects.into_iter().map(|(label, object)| (label.unwrap_or_default(), object))
}

/// A list, set or map of objects that already have their schema's types.
fn collection(ty: &Type, objects: Vec<(Option<Name>, Value)>) -> Value {
    let element = ty.element().cloned().unwrap_or(Type::Dynamic);
    // A block has another type where it sets what a built-in schema lacks.
    let differs = !element.has_dynamic() && objects.iter().any(|(_, object)| !object.has_type(&element));
    if matches!(ty, Type::Map(_)) && differs {
        return Value::object(labelled(objects));
    }
    if matches!(ty, Type::Map(_)) {
        return Value::map(element, labelled(objects));
    }
    let items = objects.into_iter().map(|(_, object)| object);
    match ty {
        _ if differs => Value::tuple(items),
        // Attributes of no fixed type must come to agree.
        _ if element.has_dynamic() => {
            let tuple = Value::tuple(items);
            convert(&tuple, ty).unwrap_or(tuple)
        }
        Type::Set(_) => Value::set(element, items),
        _ => Value::list(element, items),
    }
}
