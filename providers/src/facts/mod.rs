//! What a real provider was seen to plan for each field, beyond what its schema says.

mod merge;
mod planner;
mod rewrite;
mod service_account;
pub(crate) mod unprobed;

use tflive_engine::Value;
use tflive_syntax::Name;

pub(crate) use self::merge::{Merge, effective_default_tags, setting};
pub(crate) use self::planner::Planner;
pub(crate) use self::rewrite::Rewrite;
use crate::{AttributeSchema, BlockSchema, Field, NestedSchema};

/// The measured behaviour of one attribute or type of block. The default is a field that was never measured.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// When it is absent or null.
    pub(crate) unset: Outcomes,
    /// When it is `""`, `0`, `false`, `[]` or `{}`, which the old SDK often takes for unset.
    pub(crate) empty: Outcomes,
    pub(crate) written: Outcomes,
    /// What is done to each string of a value that is kept, in order.
    pub(crate) rewrites: Vec<Rewrite>,
    /// It is a collection of the old SDK, which cannot hold a null.
    pub(crate) is_legacy: bool,
    /// Whether a change replaces the object. `None` if that was not measured, or depends on the change.
    pub replaces: Option<bool>,
}

/// What becomes of a field: that of the first case that applies, or else the usual.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outcomes {
    /// `None` if it was not measured.
    pub usually: Option<Outcome>,
    pub cases: Vec<Case>,
}

/// An outcome that depends on another argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Case {
    /// The names that lead from the resource to the argument.
    pub path: Vec<Name>,
    /// `None` stands for any value that is not empty.
    pub value: Option<Value>,
    pub then: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// It stays as configured, so null or empty if it is unset.
    Kept,
    Unknown,
    Value(Value),
    /// That argument of the `provider` block.
    Setting(Name),
    /// That map of the same block, over the defaults of the `provider` block.
    Merge(Merge, Name),
    /// The address of a service account of google, after this prefix.
    ServiceAccount(&'static str),
}

impl Facts {
    /// What may be claimed of another major version: no default, and no value that this version would change.
    pub(crate) fn across_versions(self) -> Self {
        let doubted = |outcome: Outcome| if outcome == Outcome::Kept { outcome } else { Outcome::Unknown };
        let doubt = |Outcomes { usually, cases }| Outcomes {
            usually: usually.map(doubted),
            cases: cases.into_iter().map(|case| Case { then: doubted(case.then), ..case }).collect(),
        };
        Self { unset: Outcomes::default(), empty: doubt(self.empty), written: doubt(self.written), ..self }
    }
}

/// What planning a field reads beside its own value.
#[derive(Debug, Default)]
pub struct Dependencies {
    /// Other arguments of the resource, sorted.
    pub arguments: Vec<Name>,
    /// Whether it reads the `provider` block.
    pub settings: bool,
}

impl Dependencies {
    /// Those of a top-level field that is not set.
    pub(crate) fn of_unset(name: &str, field: &Field) -> Self {
        let mut found = Self { settings: name == planner::OVERRIDABLE, ..Self::default() };
        found.add(&field.facts().unset, true);
        found.finished(name)
    }

    /// Those of a top-level field that is set to anything but null.
    pub(crate) fn of_written(name: &str, field: &Field) -> Self {
        let mut found = Self::default();
        found.add_within(field, &mut Vec::new());
        found.finished(name)
    }

    fn add(&mut self, outcomes: &Outcomes, is_top_level: bool) {
        self.arguments.extend(outcomes.cases.iter().filter_map(|case| case.path.first().cloned()));
        for outcome in outcomes.usually.iter().chain(outcomes.cases.iter().map(|case| &case.then)) {
            if is_top_level && let Outcome::Merge(_, sibling) = outcome {
                self.arguments.push(sibling.clone());
            }
            if matches!(outcome, Outcome::ServiceAccount(_)) {
                self.arguments.extend(service_account::ARGUMENTS.map(Name::new_static));
            }
            self.settings |= !matches!(outcome, Outcome::Kept | Outcome::Unknown | Outcome::Value(_));
        }
    }

    /// A few types nest the same block thousands of times, so each is visited once.
    fn add_within(&mut self, field: &Field, visited: &mut Vec<*const BlockSchema>) {
        self.add(&field.facts().empty, false);
        self.add(&field.facts().written, false);
        let Some(NestedSchema { block, .. }) = field.objects() else { return };
        if !visited.contains(&&raw const **block) {
            visited.push(&raw const **block);
            for (_, inner) in &block.fields {
                self.add(&inner.facts().unset, false);
                self.add_within(inner, visited);
            }
        }
    }

    fn finished(mut self, own: &str) -> Self {
        self.arguments.retain(|name| name != own);
        self.arguments.sort_unstable();
        self.arguments.dedup();
        self
    }
}

impl BlockSchema {
    /// Takes the facts of each field that `measured` declares in the same way.
    pub(crate) fn adopt_facts(&mut self, measured: &Self) {
        for (name, field) in &mut self.fields {
            let Some(known) = measured.field(name) else { continue };
            let (facts, objects) = match (field, known) {
                (Field::Blocks(own), Field::Blocks(other)) if own.nesting == other.nesting => {
                    (&mut own.facts, Some(&mut own.block))
                }
                (Field::Attribute(own), Field::Attribute(other)) if own.is_declared_like(other) => {
                    let objects = own.nested.as_mut().or(own.as_blocks.as_mut());
                    (&mut own.facts, objects.map(|nested| &mut nested.block))
                }
                _ => continue,
            };
            **facts = known.facts().clone();
            if let Some((own, other)) = objects.and_then(std::sync::Arc::get_mut).zip(known.objects()) {
                own.adopt_facts(&other.block);
            }
        }
    }
}

impl AttributeSchema {
    fn is_declared_like(&self, other: &Self) -> bool {
        let both_nest = self.nested.is_some() && other.nested.is_some();
        (self.required, self.computed) == (other.required, other.computed)
            && (both_nest || self.ty == other.ty)
    }
}
