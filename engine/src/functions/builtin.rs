//! The signature of a built-in function.

use std::fmt;

use super::{Call, Outcome};
use crate::limits::CHEAP_STEPS;
use crate::memo::LARGE;
use crate::{Dialect, Type, Value};

/// `Display` gives the signature, as in `join(separator string, lists ...list(string))`.
pub struct Builtin {
    pub name: &'static str,
    /// One sentence.
    pub doc: &'static str,
    pub params: &'static [Param],
    /// Takes any number of further arguments.
    pub variadic: Option<Param>,
    /// The only dialect that has it.
    pub(crate) dialect: Option<Dialect>,
    pub(crate) returns: Returns,
    pub(crate) nullable: bool,
    constant_time: bool,
    /// The next release of some dialect accepts more.
    pub(crate) differs_next: bool,
    pub(crate) body: fn(&mut Call) -> Outcome,
}

/// The type of the result, which an unknown result has too.
pub(crate) enum Returns {
    Fixed(Kind),
    /// Runs before every call, so it can reject arguments even when some are unknown.
    /// The body finds its answer in [`Call::result`].
    Computed(fn(&[Value]) -> Outcome<Type>),
    /// Runs only in place of the body, when an argument is unknown.
    WhenUnknown(fn(&[Value]) -> Outcome<Type>),
}

impl Builtin {
    /// A function of both dialects that never returns null.
    pub(crate) const fn new(
        name: &'static str,
        doc: &'static str,
        params: &'static [Param],
        returns: Returns,
        body: fn(&mut Call) -> Outcome,
    ) -> Builtin {
        Builtin {
            name,
            doc,
            params,
            variadic: None,
            dialect: None,
            returns,
            nullable: false,
            constant_time: false,
            differs_next: false,
            body,
        }
    }

    pub const fn variadic(self, param: Param) -> Builtin {
        Builtin { variadic: Some(param), ..self }
    }

    pub const fn only(self, dialect: Dialect) -> Builtin {
        Builtin { dialect: Some(dialect), ..self }
    }

    /// An unknown result is not promised to be other than null.
    pub const fn nullable(self) -> Builtin {
        Builtin { nullable: true, ..self }
    }

    /// Its cost does not grow with the collections it takes, so a loop can call it freely on large ones.
    pub const fn constant_time(self) -> Builtin {
        Builtin { constant_time: true, ..self }
    }

    pub const fn differs_next(self) -> Builtin {
        Builtin { differs_next: true, ..self }
    }

    /// The steps that one call counts for.
    pub(crate) fn work(&self, args: &[Value], result: &Value) -> usize {
        let size = |value: &Value| match (value.as_str(), self.constant_time) {
            (Some(_), true) => value.weight(),
            (Some(text), false) => text.len() / CHEAP_STEPS,
            (None, true) => 0,
            (None, false) => value.length_range().0,
        };
        match result.layers().filter(|_| self.name == "merge") {
            Some((_, added)) => 1 + added.len() / CHEAP_STEPS,
            None => 1 + args.iter().chain([result]).map(size).sum::<usize>() / CHEAP_STEPS,
        }
    }

    /// Whether the call walks a large collection, or decodes a long text.
    pub(crate) fn is_worth_sharing(&self, args: &[Value]) -> bool {
        let is_large = |value: &Value| match value.unmarked() {
            Value::String(text) => text.len() >= LARGE * LARGE && self.name.ends_with("decode"),
            other => other.allocation().is_some() && other.length_range().0 >= LARGE,
        };
        !self.constant_time && args.iter().any(is_large)
    }

    /// The parameter that takes the argument at this position.
    pub fn param(&self, index: usize) -> Option<&Param> {
        self.params.get(index).or(self.variadic.as_ref())
    }
}

impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(", self.name)?;
        for (index, param) in self.params.iter().chain(&self.variadic).enumerate() {
            let separator = if index == 0 { "" } else { ", " };
            let dots = if index == self.params.len() { "..." } else { "" };
            write!(f, "{separator}{} {dots}{}", param.name, param.kind.ty())?;
        }
        f.write_str(")")
    }
}

/// A type that can be written in a constant.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Any,
    Bool,
    Number,
    String,
    List(&'static Kind),
    Set(&'static Kind),
    Map(&'static Kind),
}

impl Kind {
    pub fn ty(self) -> Type {
        match self {
            Kind::Any => Type::Dynamic,
            Kind::Bool => Type::Bool,
            Kind::Number => Type::Number,
            Kind::String => Type::String,
            Kind::List(element) => Type::list(element.ty()),
            Kind::Set(element) => Type::set(element.ty()),
            Kind::Map(element) => Type::map(element.ty()),
        }
    }
}

/// Its argument is converted to `kind`. Unless it opts in, the body sees a known, unmarked value that is not null.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    pub kind: Kind,
    pub(super) null: bool,
    pub(super) unknown: bool,
    pub(super) dynamic: bool,
    pub(super) marked: bool,
    pub(super) open: bool,
}

impl Param {
    pub const fn new(name: &'static str, kind: Kind) -> Param {
        Param { name, kind, null: false, unknown: false, dynamic: false, marked: false, open: false }
    }

    pub const fn any(name: &'static str) -> Param {
        Param::new(name, Kind::Any)
    }

    pub const fn number(name: &'static str) -> Param {
        Param::new(name, Kind::Number)
    }

    pub const fn string(name: &'static str) -> Param {
        Param::new(name, Kind::String)
    }

    /// Whether an argument is of the usual sort, which needs no conversion and has no marks.
    pub(super) fn takes_as_it_is(&self, argument: &Value) -> bool {
        match (self.kind, argument) {
            (Kind::Any | Kind::String, Value::String(_))
            | (Kind::Any | Kind::Number, Value::Number(_))
            | (Kind::Any | Kind::Bool, Value::Bool(_)) => true,
            (
                Kind::Any,
                Value::List(_) | Value::Set(_) | Value::Tuple(_) | Value::Map(_) | Value::Object(_),
            ) => !argument.has_marks(),
            _ => false,
        }
    }

    /// Otherwise null is an error.
    pub const fn allow_null(self) -> Param {
        Param { null: true, ..self }
    }

    /// Otherwise an unknown argument gives an unknown result. Members may be unknown either way.
    pub const fn allow_unknown(self) -> Param {
        Param { unknown: true, ..self }
    }

    /// Otherwise an unknown or null of undecided type gives an unknown of undecided type.
    pub const fn allow_dynamic(self) -> Param {
        Param { dynamic: true, ..self }
    }

    /// Otherwise all marks in the argument are taken off and put on the result.
    pub const fn allow_marked(self) -> Param {
        Param { marked: true, ..self }
    }

    /// Otherwise an open object is passed as an unknown of undecided type. Members may be open either way.
    pub const fn allow_open(self) -> Param {
        Param { open: true, ..self }
    }
}
