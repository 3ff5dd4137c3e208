//! Values as users of the library see them.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display};

use tflive_engine::{Marks, Style, Type as EngineType, render};

use tflive_queries::Cover;

use crate::plan::json;

const STYLE: Style = Style { show_sensitive: false, max_width: None, terms: Some(Cover::guesses_secret) };

/// A Terraform value, perhaps unknown or sensitive in whole or in part. Cloning it is cheap.
///
/// It displays in Terraform's notation, with control characters escaped, and an unknown as what it stands
/// for, such as `(unknown: aws_vpc.main.id)`. Sensitive parts are hidden
/// from every method until [`reveal`](Self::reveal) is called. Values that tflive judges to be secret, such as
/// a connection's password, count as sensitive here although Terraform does not mark them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) tflive_engine::Value);

/// The type of a [`Value`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants are Terraform's types")]
pub enum Type {
    /// It is not known yet, or is hidden with a sensitive value.
    Any,
    Bool,
    Number,
    String,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<String, Type>),
}

impl Type {
    /// The names of attributes may be secret too, so inside a marked part only a primitive type shows.
    fn of(ty: &EngineType, value: Option<&tflive_engine::Value>) -> Self {
        let element = |element: &EngineType| {
            let is_hidden = value.is_some_and(|value| value.has_marks()) && !element.is_primitive();
            Box::new(if is_hidden { Self::Any } else { Self::of(element, None) })
        };
        match ty {
            EngineType::Bool => Self::Bool,
            EngineType::Number => Self::Number,
            EngineType::String => Self::String,
            _ if value.is_some_and(|value| !value.marks().is_empty()) => Self::Any,
            EngineType::Dynamic => Self::Any,
            EngineType::List(inner) => Self::List(element(inner)),
            EngineType::Set(inner) => Self::Set(element(inner)),
            EngineType::Map(inner) => Self::Map(element(inner)),
            EngineType::Tuple(types) => {
                let item = |at: usize| value?.items()?.get(at);
                Self::Tuple(types.iter().enumerate().map(|(at, ty)| Self::of(ty, item(at))).collect())
            }
            EngineType::Object(types) => {
                let member = |name: &str| value?.get(name);
                Self::Object(
                    types.iter().map(|(name, ty)| (name.to_string(), Self::of(ty, member(name)))).collect(),
                )
            }
        }
    }
}

impl Value {
    fn visible(&self) -> Option<&tflive_engine::Value> {
        Some(&self.0).filter(|value| value.marks().is_empty())
    }

    /// The same value with nothing marked as sensitive or ephemeral.
    #[must_use]
    pub fn reveal(&self) -> Self {
        Self(self.0.revealed())
    }

    /// Whether any part of it is sensitive.
    pub fn is_sensitive(&self) -> bool {
        !self.0.deep_marks().without(Marks::EPHEMERAL).is_empty()
    }

    /// Whether the value itself is known. Its members may still not be.
    pub fn is_known(&self) -> bool {
        self.0.is_known()
    }

    /// Whether it and all its members are known.
    pub fn is_wholly_known(&self) -> bool {
        self.0.is_wholly_known()
    }

    /// Whether it is null, and not sensitive.
    pub fn is_null(&self) -> bool {
        self.visible().is_some_and(tflive_engine::Value::is_null)
    }

    /// The bool that it is.
    pub fn as_bool(&self) -> Option<bool> {
        self.visible()?.as_bool()
    }

    /// The string that it is.
    pub fn as_str(&self) -> Option<&str> {
        self.visible()?.as_str()
    }

    /// The number that it is, if that is whole and fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.visible()?.as_i64()
    }

    /// The nearest `f64` to the number that it is.
    pub fn as_f64(&self) -> Option<f64> {
        Some(self.visible()?.as_number()?.to_f64())
    }

    /// The elements of a list, set or tuple.
    pub fn items(&self) -> Option<impl ExactSizeIterator<Item = Self>> {
        Some(self.visible()?.items()?.iter().cloned().map(Self))
    }

    /// The members of a map or object, sorted by key.
    pub fn entries(&self) -> Option<impl ExactSizeIterator<Item = (&str, Self)>> {
        Some(self.visible()?.entries()?.iter().map(|(key, value)| (key.as_str(), Self(value.clone()))))
    }

    /// One member of a map or object.
    pub fn get(&self, key: &str) -> Option<Self> {
        self.visible()?.get(key).cloned().map(Self)
    }

    /// Its type. An unknown or a null may have one too.
    pub fn ty(&self) -> Type {
        Type::of(&self.0.ty(), Some(&self.0))
    }

    /// Its type in Terraform's notation, such as `list(string)`. For a sensitive value, only the kind
    /// of type, since the names of attributes may be secret too.
    pub fn type_name(&self) -> String {
        if self.0.has_marks() {
            self.0.noun().rsplit(' ').next().unwrap_or_default().to_owned()
        } else {
            self.0.ty().to_string()
        }
    }

    /// On one line, abridged to about `width` characters.
    pub fn abridged(&self, width: usize) -> String {
        render(&self.0, Style { max_width: Some(width), ..STYLE })
    }

    /// On one line, if it is or holds an unknown that stands for something, which [`to_json`](Self::to_json) leaves out.
    pub fn describe_unknowns(&self) -> Option<String> {
        const WIDTH: usize = 4_000;
        fn names(value: &tflive_engine::Value) -> bool {
            let (items, entries) = (value.items().unwrap_or_default(), value.entries().unwrap_or_default());
            let mut members = items.iter().chain(entries.iter().map(|(_, member)| member));
            value.has_unknown() && value.marks().is_empty() && (!value.has_anonymous() || members.any(names))
        }
        names(&self.0).then(|| self.abridged(WIDTH))
    }

    /// As JSON with exact numbers. An unknown part is the string `"(unknown)"`, and a hidden one `"(sensitive)"`.
    pub fn to_json(&self) -> String {
        let mut text = String::new();
        json::shown(&mut text, &self.0);
        text
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&render(&self.0, STYLE))
    }
}

impl Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
