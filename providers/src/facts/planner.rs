//! Plans a field as the real provider would, as far as the facts reach. Beyond them a value is unknown.

use tflive_engine::{Marks, Type, Value, convert};
use tflive_syntax::Name;

use super::{Case, Facts, Outcome, Outcomes, service_account, setting};
use crate::{BlockSchema, Field, Fit, Instance, NestedSchema};

/// Plans the fields of one instance.
pub(crate) struct Planner<'a> {
    pub schema: &'a BlockSchema,
    pub instance: &'a Instance<'a>,
}

/// The field being planned, or a block around it, with its configured value or object.
#[derive(Clone, Copy)]
struct Frame<'a> {
    outer: Option<&'a Frame<'a>>,
    depth: usize,
    name: &'a str,
    value: &'a Value,
}

impl Planner<'_> {
    pub fn plan(&self, name: &str, field: &Field, configured: Option<&Value>) -> Value {
        let configured = configured.cloned().unwrap_or_else(|| field.absent());
        let frame = Frame { outer: None, depth: 0, name, value: &configured };
        self.field(field, &frame, self.instance.given.get(name))
    }

    fn field(&self, field: &Field, frame: &Frame, supplied: Option<&Value>) -> Value {
        let configured = frame.value;
        let is_unset = match field {
            Field::Blocks(_) => configured.is_null() || is_empty(configured),
            Field::Attribute(attribute) if attribute.write_only => {
                return field.planned(Some(configured), None);
            }
            Field::Attribute(_) => configured.is_null(),
        };
        let planned = match field.objects() {
            _ if is_unset => self.unset(field, frame, supplied).with_marks(configured.marks()),
            _ if !configured.is_known() => configured.clone(),
            Some(_) if is_empty(configured) => Value::unknown(field.ty()).with_marks(configured.marks()),
            Some(nested) => self.objects(field, nested, frame, supplied),
            None => self.written(field, frame),
        };
        planned.with_marks(if field.is_sensitive() { Marks::SENSITIVE } else { Marks::NONE })
    }

    fn unset(&self, field: &Field, frame: &Frame, supplied: Option<&Value>) -> Value {
        let outcome = self.outcome(&field.facts().unset, frame).unwrap_or(&Outcome::Unknown);
        let is_computed = match field {
            Field::Attribute(attribute) => attribute.computed,
            Field::Blocks(_) => *outcome == Outcome::Unknown,
        };
        match supplied.filter(|_| is_computed) {
            Some(supplied) => field.supplied(supplied),
            None => self.value_of(outcome, field, frame),
        }
    }

    fn objects(
        &self,
        field: &Field,
        nested: &NestedSchema,
        frame: &Frame,
        supplied: Option<&Value>,
    ) -> Value {
        let (facts, blocks) =
            (field.facts(), frame.value.items().unwrap_or(std::slice::from_ref(frame.value)));
        let if_blank = blocks.iter().any(is_blank).then(|| self.outcome(&facts.empty, frame)).flatten();
        match if_blank.or_else(|| self.outcome(&facts.written, frame)) {
            None | Some(Outcome::Kept) => {}
            // Only one block at a time was measured.
            Some(_) if blocks.len() > 1 => return self.value_of(&Outcome::Unknown, field, frame),
            Some(outcome) => return self.value_of(outcome, field, frame),
        }
        let planned = nested.map_supplied(frame.value, supplied, |object, supplied| {
            let Some(entries) = object.entries() else { return object.clone() };
            let around = Frame { value: object, ..*frame };
            let planned = entries.iter().map(|(name, value)| {
                let Some(field) = nested.block.field(name) else { return (name.clone(), value.clone()) };
                let frame = Frame { outer: Some(&around), depth: frame.depth + 1, name, value };
                let own = supplied.and_then(|all| Some(all.get(name)?.clone().with_marks(all.marks())));
                (name.clone(), self.field(field, &frame, own.as_ref()))
            });
            nested.block.object(planned).with_marks(object.marks())
        });
        planned.unwrap_or_else(|| frame.value.clone())
    }

    fn written(&self, field: &Field, frame: &Frame) -> Value {
        let facts = field.facts();
        let value = match frame.value.unmarked() {
            Value::Map(entries) if facts.is_legacy && entries.iter().any(|(_, member)| member.is_null()) => {
                let kept = entries.iter().filter(|(_, member)| !member.is_null()).cloned();
                &Value::map(entries.element().clone(), kept).with_marks(frame.value.marks())
            }
            _ => frame.value,
        };
        let outcome = match is_empty(value) {
            true => self.outcome(&facts.empty, frame).unwrap_or_else(|| unmeasured_empty(field)),
            false => self.outcome(&facts.written, frame).unwrap_or(&Outcome::Kept),
        };
        match outcome {
            Outcome::Kept if is_empty(value) => value.clone(),
            Outcome::Kept => self.rewritten(facts, value),
            other => self.value_of(other, field, frame),
        }
    }

    fn rewritten(&self, facts: &Facts, value: &Value) -> Value {
        let unknown = || Value::unknown(value.ty()).following(value).with_marks(value.deep_marks());
        let is_lost = |item: &Value| item.is_null() || item.as_str() == Some("");
        if facts.is_legacy && value.items().is_some_and(|items| items.iter().any(is_lost)) {
            return unknown();
        }
        let Some(text) = value.as_str().filter(|_| !facts.rewrites.is_empty()) else {
            let has_strings = !facts.rewrites.is_empty() && value.is_known();
            return if has_strings {
                value.map_members(|item| self.rewritten(facts, item))
            } else {
                value.clone()
            };
        };
        let result = facts.rewrites.iter().try_fold(text.to_owned(), |text, rewrite| rewrite.apply(&text));
        let result = result.filter(|result| self.schema.fit != Fit::OtherMajor || result == text);
        result.map_or_else(unknown, |text| Value::string(text).with_marks(value.marks()))
    }

    fn value_of(&self, outcome: &Outcome, field: &Field, frame: &Frame) -> Value {
        let settings = self.instance.settings;
        let value = match outcome {
            Outcome::Kept => return frame.value.clone(),
            Outcome::Unknown => None,
            // The provider block of google can give every resource another policy.
            Outcome::Value(value) if frame.depth == 0 && frame.name == OVERRIDABLE => {
                setting(settings, &[OVERRIDABLE]).filter(Value::is_null).map(|_| value.clone())
            }
            Outcome::Value(value) => Some(value.clone()),
            // What the block leaves unset may come from the environment.
            Outcome::Setting(name) => setting(settings, &[name])
                .and_then(|value| convert(&value.concealed(), &Type::String).ok())
                .filter(|value| !value.is_null() && !is_empty(value)),
            Outcome::ServiceAccount(prefix) => service_account::address(prefix, self.instance),
            Outcome::Merge(merge, sibling) => {
                let own = match frame.outer {
                    Some(block) => block.value.get(sibling).cloned(),
                    None => (self.instance.argument)(sibling),
                };
                merge.apply(&own.unwrap_or(Value::null()), settings, field.facts().is_legacy)
            }
        };
        let unknown = || match frame.value.is_null() || is_empty(frame.value) {
            true => Value::unknown(field.ty()),
            false => Value::unknown(field.ty()).following(frame.value),
        };
        value.unwrap_or_else(unknown).with_marks(frame.value.deep_marks())
    }

    /// `None` if nothing was measured.
    fn outcome<'f>(&self, outcomes: &'f Outcomes, frame: &Frame) -> Option<&'f Outcome> {
        for case in &outcomes.cases {
            match self.applies(case, frame) {
                Some(true) => return Some(&case.then),
                Some(false) => {}
                None => return Some(&Outcome::Unknown),
            }
        }
        outcomes.usually.as_ref()
    }

    /// Looks for the argument in the blocks around the field, as far as its path runs through them.
    fn applies(&self, case: &Case, frame: &Frame) -> Option<bool> {
        let frames = || std::iter::successors(Some(frame), |frame| frame.outer);
        let is_on_path = |frame: &Frame| case.path.get(frame.depth).is_some_and(|name| name == frame.name);
        let shared =
            frames().find(|inner| frames().filter(|outer| outer.depth <= inner.depth).all(is_on_path));
        match shared {
            Some(frame) => holds(case, frame.value, &case.path[frame.depth + 1..]),
            None => {
                let (first, rest) = case.path.split_first()?;
                let Some(written) = (self.instance.argument)(first) else { return Some(false) };
                let converted = self.schema.field(first).and_then(|field| field.convert(&written).ok());
                holds(case, &converted.unwrap_or(written), rest)
            }
        }
    }
}

/// The one argument with a default that a `provider` block can replace.
pub(super) const OVERRIDABLE: &str = "deletion_policy";

/// Whether the argument at the end of `path` meets a case. `None` if that is unknown, or differs between blocks.
fn holds(case: &Case, value: &Value, path: &[Name]) -> Option<bool> {
    match (path.split_first(), value.items(), &case.value) {
        _ if !value.is_known() => None,
        _ if value.is_null() => Some(false),
        (None, _, None) => Some(!is_empty(value)),
        (None, _, Some(wanted)) => match wanted.as_str().zip(value.as_str()) {
            Some((wanted, text)) => Some(wanted.eq_ignore_ascii_case(text)),
            None => wanted.equality(value),
        },
        (Some(_), Some(blocks), _) => {
            let mut verdicts = blocks.iter().map(|block| holds(case, block, path));
            let first = verdicts.next().unwrap_or(Some(false));
            first.filter(|_| verdicts.all(|verdict| verdict == first))
        }
        (Some((name, rest)), None, _) => {
            value.get(name).map_or(Some(false), |inner| holds(case, inner, rest))
        }
    }
}

fn is_empty(value: &Value) -> bool {
    value.items().is_some_and(<[_]>::is_empty)
        || value.entries().is_some_and(|it| it.is_empty()) && matches!(value.unmarked(), Value::Map(_))
        || value.as_str() == Some("")
        || value.as_bool() == Some(false)
        || value.as_i64() == Some(0)
}

/// Whether a block holds nothing but nulls and empty values.
fn is_blank(value: &Value) -> bool {
    match value.unmarked() {
        Value::Object(fields) => fields.iter().all(|(_, field)| is_blank(field)),
        Value::List(items) | Value::Set(items) => {
            items.iter().all(|item| item.entries().is_some() && is_blank(item))
        }
        other => other.is_null() || is_empty(other),
    }
}

/// The old SDK may take an empty collection for unset, and so an empty string that it could compute.
fn unmeasured_empty(field: &Field) -> &'static Outcome {
    let is_computed = matches!(field, Field::Attribute(attribute) if attribute.computed);
    let is_doubtful = match field.ty() {
        Type::String => is_computed,
        Type::Bool | Type::Number | Type::Dynamic => false,
        _ => true,
    };
    if is_doubtful { &Outcome::Unknown } else { &Outcome::Kept }
}
