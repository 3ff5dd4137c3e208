//! Which parts of a value are kept from view.

use std::collections::BTreeMap;
use std::sync::Arc;

use tflive_config::address::Key;
use tflive_engine::{Marks, StepKind, Value};
use tflive_syntax::{Expr, ExprId, Expression, Name};

use super::names::is_secret_name;
use crate::eval::key_of;

/// A secret that lies deeper hides all of the member at this depth. This bounds a cover in a cycle.
const MAX_DEPTH: usize = 8;

/// One step into a value, which may stand for several members.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    /// Any member of any collection.
    Any,
    /// Any element of a sequence. As in a splat, another value counts as its own one element.
    Element,
    Index(usize),
    Name(Name),
}

impl Step {
    pub fn named(name: &Name) -> Self {
        name.parse().map_or_else(|_| Self::Name(name.clone()), Self::Index)
    }

    /// The step that an expression takes when it is used as a key.
    pub fn keyed(expression: &Expression, key: ExprId) -> Self {
        match &expression[expression.unwrapped(key)] {
            Expr::String(name) => Self::named(name),
            Expr::Int(index) => Self::Index(*index as usize),
            _ => Self::Any,
        }
    }

    /// Whether both may lead to the same member.
    pub fn meets(&self, other: &Self) -> bool {
        use Step::{Any, Element, Index};
        self == other
            || matches!((self, other), (Any, _) | (_, Any) | (Element, Index(_)) | (Index(_), Element))
    }
}

/// How sure it is that a value is secret.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Secrecy {
    #[default]
    None,
    /// A guess, which spares a bool such as `manage_password`.
    Likely,
    Certain,
}

/// The parts of a value that are hidden, as a tree of steps into it. The default hides nothing.
#[derive(Clone, Debug, Default)]
pub struct Cover {
    pub(crate) whole: Secrecy,
    /// Members at any depth are hidden if they are named like a secret.
    pub(crate) by_name: bool,
    pub(crate) members: BTreeMap<Step, Arc<Cover>>,
}

impl Cover {
    /// The member that holds a setting's value, and those that tell whether it is secret.
    pub const SETTING_KEYS: [&str; 3] = ["value", "name", "key"];

    pub(crate) fn all(whole: Secrecy) -> Self {
        Self { whole, ..Self::default() }
    }

    pub fn by_name() -> Self {
        Self { by_name: true, ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.by_name && !self.is_whole() && self.members.is_empty()
    }

    pub fn is_whole(&self) -> bool {
        self.whole != Secrecy::None
    }

    /// Whether it hides some part, whatever names the value has.
    pub fn has_secret(&self) -> bool {
        self.is_whole() || self.members.values().any(|member| member.has_secret())
    }

    /// What either of the two hides.
    #[must_use]
    pub fn or(mut self, other: &Self) -> Self {
        self.absorb(other);
        self
    }

    /// Adds what another hides, and says whether that was anything new.
    pub(crate) fn absorb(&mut self, other: &Self) -> bool {
        self.absorb_within(other, MAX_DEPTH)
    }

    fn absorb_within(&mut self, other: &Self, depth: usize) -> bool {
        let whole =
            if depth == 0 && other.has_secret() { other.whole.max(Secrecy::Likely) } else { other.whole };
        let by_name = other.by_name || depth == 0 && !other.members.is_empty();
        let mut has_grown = whole > self.whole || by_name && !self.by_name;
        (self.whole, self.by_name) = (self.whole.max(whole), self.by_name || by_name);
        for (step, member) in other.members.iter().filter(|_| depth > 0) {
            has_grown |= match self.members.get_mut(step) {
                Some(own) => !Arc::ptr_eq(own, member) && Arc::make_mut(own).absorb_within(member, depth - 1),
                None if member.is_within(depth - 1) => {
                    self.members.insert(step.clone(), member.clone()).is_none()
                }
                None => Arc::make_mut(self.members.entry(step.clone()).or_default())
                    .absorb_within(member, depth - 1),
            };
        }
        has_grown
    }

    fn is_within(&self, depth: usize) -> bool {
        self.members.values().all(|member| depth > 0 && member.is_within(depth - 1))
    }

    /// The same, but judging by name everywhere if it does so anywhere. That keeps it small.
    pub(crate) fn simplified(&self) -> Self {
        let mut simple = Self { members: BTreeMap::new(), ..*self };
        for (step, member) in &self.members {
            let mut member = member.simplified();
            simple.by_name |= std::mem::take(&mut member.by_name);
            simple.members.extend((!member.is_empty()).then(|| (step.clone(), Arc::new(member))));
        }
        simple
    }

    /// The cover of one member.
    pub(crate) fn step(&self, step: &Step) -> Self {
        let is_named = self.by_name && matches!(step, Step::Name(name) if is_secret_name(name));
        let whole = self.whole.max(if is_named { Secrecy::Likely } else { Secrecy::None });
        let mut inner = Self { whole, by_name: self.by_name, members: BTreeMap::new() };
        if let Step::Any | Step::Element = step {
            for (own, member) in &self.members {
                match own.meets(step) {
                    true => inner.absorb(member),
                    false => inner.absorb(&Self::clone(member).below(std::slice::from_ref(own))),
                };
            }
            return inner;
        }
        for (own, member) in
            [&Step::Any, &Step::Element, step].iter().filter_map(|it| self.members.get_key_value(it))
        {
            match own.meets(step) {
                true => inner.absorb(member),
                false => inner.absorb(&member.step(step)),
            };
        }
        inner
    }

    pub(crate) fn at(&self, path: &[Step]) -> Self {
        let [first, rest @ ..] = path else { return self.clone() };
        rest.iter().fold(self.step(first), |cover, step| cover.step(step))
    }

    /// The cover of the member with this name.
    pub fn member(&self, name: &Name) -> Self {
        self.step(&Step::named(name))
    }

    /// The cover of a value that holds this one at the end of a path.
    pub(crate) fn below(self, path: &[Step]) -> Self {
        let wrap = |inner: Self, step: &Step| Self {
            members: [(step.clone(), Arc::new(inner))].into(),
            ..Self::default()
        };
        if self.is_empty() { self } else { path.iter().rev().fold(self, wrap) }
    }

    /// The cover of what the path of a node leads to.
    pub(crate) fn along_keys(self, keys: &[Key]) -> Self {
        match keys {
            [] | [Key::Outline, ..] => self,
            [Key::Name(name), rest @ ..] => self.member(name).along_keys(rest),
            [Key::Index(index), rest @ ..] => self.step(&Step::Index(*index as usize)).along_keys(rest),
            [Key::Splat, rest @ ..] => self.step(&Step::Element).along_keys(rest).below(&[Step::Element]),
        }
    }

    /// The cover of what the evaluated steps of an address lead to.
    pub(crate) fn along(self, steps: &[tflive_engine::Step]) -> Self {
        steps.iter().fold(self, |cover, step| match (&step.kind, key_of(step)) {
            (StepKind::Splat(each), _) => cover.step(&Step::Element).along(each).below(&[Step::Element]),
            (_, Some(Key::Outline) | None) => cover.step(&Step::Any),
            (_, Some(key)) => cover.along_keys(&[key]),
        })
    }

    /// The cover of one node, where this is the cover of its whole expression.
    pub(crate) fn within(self, expression: &Expression, id: ExprId) -> Self {
        if self.is_empty() {
            return self;
        }
        let way_up: Vec<_> = expression.ancestors(id).collect();
        way_up.into_iter().rev().fold(self, |cover, (parent, child)| match &expression[parent] {
            Expr::Object(object) => match object.items.iter().find(|item| item.value == child) {
                Some(item) => cover.step(&Step::keyed(expression, item.key)),
                None => Self::all(cover.whole),
            },
            Expr::Tuple(items) => {
                cover.step(&Step::Index(items.iter().take_while(|it| **it != child).count()))
            }
            Expr::For(each) if each.value == child => cover.step(&Step::Any),
            _ => cover,
        })
    }

    /// Marks the hidden parts of a value as sensitive. A null has nothing to hide, and an unknown only its term.
    pub fn hide(&self, value: &Value) -> Value {
        if self.is_empty() || value.is_null() || !value.marks().is_empty() {
            return value.clone();
        }
        if !value.is_known() {
            return if self.has_secret() { value.with_hidden_terms() } else { value.clone() };
        }
        let is_collection = value.items().is_some() || value.entries().is_some();
        let as_element = self.members.get(&Step::Element).filter(|_| !is_collection);
        match as_element.map_or(self.whole, |element| element.whole.max(self.whole)) {
            Secrecy::Likely if value.as_bool().is_some() => value.clone(),
            Secrecy::Likely | Secrecy::Certain => value.clone().with_marks(Marks::SENSITIVE),
            Secrecy::None if !self.has_secret() && !has_secret_name(value) => value.clone(),
            Secrecy::None => {
                let (mut entries, mut position) = (value.entries().unwrap_or_default().iter(), 0);
                let is_secret_setting = self.by_name && is_secret_setting(value);
                value.map_members(|member| {
                    let step = match (entries.next(), value) {
                        (Some((key, _)), _) => Step::named(key),
                        (None, Value::Set(_)) => Step::Element,
                        (None, _) => Step::Index(position),
                    };
                    position += 1;
                    match step {
                        Step::Name(name) if is_secret_setting && name == "value" => {
                            Self::all(Secrecy::Likely)
                        }
                        _ => self.step(&step),
                    }
                    .hide(member)
                })
            }
        }
    }

    /// Whether a member is hidden where only names tell what is secret.
    pub fn guesses_secret(holder: &Value, key: &str) -> bool {
        let is_telling =
            holder.get(key).is_some_and(|member| !member.is_null() && member.as_bool().is_none());
        is_telling && (is_secret_name(key) || key == "value" && is_secret_setting(holder))
    }

    /// The names under which text would spell out the hidden parts of a value that is itself named `own`.
    pub(crate) fn telling_names(&self, own: &Name) -> Vec<Name> {
        let inner = self.members.iter().flat_map(|(step, member)| match step {
            Step::Name(name) => member.telling_names(name),
            _ => member.telling_names(own),
        });
        inner.chain(self.is_whole().then(|| own.clone())).collect()
    }
}

fn has_secret_name(value: &Value) -> bool {
    let is_named = |(key, member): &(Name, Value)| {
        is_secret_name(key) || key == "value" && is_secret_setting(value) || has_secret_name(member)
    };
    value.entries().unwrap_or_default().iter().any(is_named)
        || value.items().unwrap_or_default().iter().any(has_secret_name)
}

/// A setting may be written as `{ name = "DB_PASSWORD", value = ... }`.
fn is_secret_setting(value: &Value) -> bool {
    Cover::SETTING_KEYS[1..]
        .iter()
        .any(|key| value.get(key).and_then(Value::as_str).is_some_and(is_secret_name))
}
