//! Terraform's types.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::ser::{Serialize, Serializer};
use tflive_syntax::Name;
use triomphe::ThinArc;

use crate::value::{find, sort_entries};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    /// Not decided yet; as a constraint, `any`.
    #[default]
    Dynamic,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Parts<Type>),
    /// Sorted by name.
    Object(Parts<(Name, Type)>),
}

/// The members of a tuple or object type, as a shared slice.
#[derive(Clone)]
pub struct Parts<T>(ThinArc<TypeFacts, T>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TypeFacts {
    pub size: u32,
    pub depth: u16,
    dynamic: bool,
}

impl TypeFacts {
    fn around<'a>(parts: impl IntoIterator<Item = &'a Type>) -> TypeFacts {
        parts.into_iter().map(Type::shape).fold(
            TypeFacts { size: 1, depth: 1, dynamic: false },
            |all, part| TypeFacts {
                size: all.size.saturating_add(part.size),
                depth: all.depth.max(part.depth.saturating_add(1)),
                dynamic: all.dynamic || part.dynamic,
            },
        )
    }
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Type {
        Type::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Arc::new(element))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Type {
        let elements: Vec<Type> = elements.into_iter().collect();
        Type::Tuple(Parts(ThinArc::from_header_and_iter(TypeFacts::around(&elements), elements.into_iter())))
    }

    pub fn object(attributes: impl IntoIterator<Item = (Name, Type)>) -> Type {
        let mut attributes: Vec<_> = attributes.into_iter().collect();
        sort_entries(&mut attributes);
        let shape = TypeFacts::around(attributes.iter().map(|(_, ty)| ty));
        Type::Object(Parts(ThinArc::from_header_and_iter(shape, attributes.into_iter())))
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&Type> {
        match self {
            Type::Object(attributes) => find(attributes, name),
            _ => None,
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::Bool | Type::Number | Type::String)
    }

    pub fn has_dynamic(&self) -> bool {
        self.shape().dynamic
    }

    /// The kind of value with its article, for messages: "a list".
    pub fn noun(&self) -> &'static str {
        match self {
            Type::Dynamic => "a value of any type",
            Type::Bool => "a bool",
            Type::Number => "a number",
            Type::String => "a string",
            Type::List(_) => "a list",
            Type::Set(_) => "a set",
            Type::Map(_) => "a map",
            Type::Tuple(_) => "a tuple",
            Type::Object(_) => "an object",
        }
    }

    pub(crate) fn shape(&self) -> TypeFacts {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => TypeFacts::around([&**element]),
            Type::Tuple(parts) => parts.0.header.header,
            Type::Object(parts) => parts.0.header.header,
            _ => TypeFacts { size: 1, depth: 0, dynamic: matches!(self, Type::Dynamic) },
        }
    }

    /// Reads the notation of plans and provider schemas, such as `["list", "string"]`.
    pub fn from_json(json: &serde_json::Value) -> Option<Type> {
        if let Some(name) = json.as_str() {
            return match name {
                "dynamic" => Some(Type::Dynamic),
                "bool" => Some(Type::Bool),
                "number" => Some(Type::Number),
                "string" => Some(Type::String),
                _ => None,
            };
        }
        let [kind, inner, ..] = json.as_array()?.as_slice() else { return None };
        match kind.as_str()? {
            "list" => Type::from_json(inner).map(Type::list),
            "set" => Type::from_json(inner).map(Type::set),
            "map" => Type::from_json(inner).map(Type::map),
            "tuple" => {
                inner.as_array()?.iter().map(Type::from_json).collect::<Option<Vec<_>>>().map(Type::tuple)
            }
            "object" => (inner.as_object()?.iter())
                .map(|(name, ty)| Some((Name::new(name), Type::from_json(ty)?)))
                .collect::<Option<Vec<_>>>()
                .map(Type::object),
            _ => None,
        }
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Type::Dynamic => "dynamic".serialize(serializer),
            Type::Bool => "bool".serialize(serializer),
            Type::Number => "number".serialize(serializer),
            Type::String => "string".serialize(serializer),
            Type::List(element) => ("list", &**element).serialize(serializer),
            Type::Set(element) => ("set", &**element).serialize(serializer),
            Type::Map(element) => ("map", &**element).serialize(serializer),
            Type::Tuple(elements) => ("tuple", &**elements).serialize(serializer),
            Type::Object(attributes) => ("object", attributes).serialize(serializer),
        }
    }
}

impl Serialize for Parts<(Name, Type)> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(name, ty)| (name.as_str(), ty)))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Dynamic => f.write_str("any"),
            Type::Bool => f.write_str("bool"),
            Type::Number => f.write_str("number"),
            Type::String => f.write_str("string"),
            Type::List(element) => write!(f, "list({element})"),
            Type::Set(element) => write!(f, "set({element})"),
            Type::Map(element) => write!(f, "map({element})"),
            Type::Tuple(elements) => {
                f.write_str("tuple([")?;
                for (index, element) in elements.iter().enumerate() {
                    write!(f, "{}{element}", if index == 0 { "" } else { ", " })?;
                }
                f.write_str("])")
            }
            Type::Object(attributes) => {
                f.write_str("object({")?;
                for (index, (name, ty)) in attributes.iter().enumerate() {
                    write!(f, "{} {} = {ty}", if index == 0 { "" } else { "," }, crate::text::key(name))?;
                }
                f.write_str(if attributes.is_empty() { "})" } else { " })" })
            }
        }
    }
}

impl<T> Deref for Parts<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0.slice
    }
}

impl<T: PartialEq> PartialEq for Parts<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ptr() == other.0.as_ptr()
            || (self.0.header.header == other.0.header.header && **self == **other)
    }
}

impl<T: Eq> Eq for Parts<T> {}

impl<T: Hash> Hash for Parts<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl<T: fmt::Debug> fmt::Debug for Parts<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
