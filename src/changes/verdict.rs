//! What Terraform would do to an instance that both revisions have: nothing, update it or replace it.

use tflive_config::address::{InstanceKey, Key};
use tflive_config::supplied::Kept;
use tflive_config::{PartName, Symbol, Trigger};
use tflive_engine::{Type, Value, convert};
use tflive_providers::{BlockSchema, Field, copied_arguments};
use tflive_syntax::Name;

use super::comparison::{Comparison, Side};
use super::matching::Object;
use super::pairs::aligned;
use super::settings::printed;
use super::values::{Differences, ONLY_MARKS, member_at, with_member};
use super::{Action, Certainty, Change};
use crate::entry::{member_name, unhidden_members};

/// A name with its earlier and later value, each `None` if absent and `Some(None)` if it failed.
type Member = (Name, Option<Option<Value>>, Option<Option<Value>>);

/// The differences of one instance of a resource or data source.
#[derive(Default)]
pub(super) struct Verdict {
    pub changes: Vec<Change>,
    /// The paths to those among its attributes.
    updated: Vec<Vec<Key>>,
    /// What provider knowledge says of a replacement. One that it merely cannot rule out is not passed on.
    replacement: Option<Certainty>,
    /// The computed attributes that an update gives new values.
    recomputed: Vec<&'static str>,
    /// It is a placeholder whose `count` or `for_each` differs.
    has_other_instances: bool,
    pub kept: Kept,
}

impl Verdict {
    pub fn is_updated(&self) -> bool {
        !self.updated.is_empty()
    }

    /// Whether what reads an attribute, or with none the whole object, gets a new value from it.
    pub fn outdates(&self, attribute: Option<&str>, is_placeholder: bool) -> Option<Certainty> {
        let is_new = match attribute {
            None => self.is_updated(),
            // The arguments of a real instance are read as values, and change by themselves.
            Some(name) => {
                self.recomputed.contains(&name) || is_placeholder && self.updates(&[Key::Name(name.into())])
            }
        };
        let instances = self.has_other_instances.then_some(Certainty::Possible);
        self.replacement.max(is_new.then_some(Certainty::Certain)).max(instances)
    }

    /// Whether an unknown that stands for one of its attributes may mean something new. What reads the whole object holds
    /// its arguments too, and so changes by itself.
    pub fn outdates_any(&self, new: Object) -> bool {
        let is_unknown = |(name, value): &(Name, Value)| {
            self.recomputed.contains(&name.as_str()) && !value.is_wholly_known()
        };
        self.replacement.is_some()
            || self.has_other_instances
            || !self.recomputed.is_empty() && new.summary.attributes(new.instance()).iter().any(is_unknown)
    }

    fn updates(&self, path: &[Key]) -> bool {
        self.updated.iter().any(|own| own.iter().zip(path).all(|(own, other)| own == other))
    }
}

impl<'a> Comparison<'a> {
    /// `None` if the match lacks a side, or while its own verdict is being worked out.
    pub fn verdict(&self, position: usize) -> Option<&Verdict> {
        let (found, verdict) = (&self.matches[position], &self.verdicts[position]);
        let (old, new) = found.old.zip(found.new).filter(|_| found.obstacle.is_none())?;
        if self.judging.borrow().contains(&position) {
            self.meanings.borrow_mut().guesses += 1;
            return None;
        }
        if verdict.get().is_none() {
            self.judging.borrow_mut().insert(position);
            // Another thread may have reached the same verdict meanwhile.
            _ = verdict.set(self.judge(old, new));
            self.judging.borrow_mut().remove(&position);
            self.meanings.borrow_mut().provisional.clear();
        }
        verdict.get()
    }

    fn judge(&self, old: Object<'a>, new: Object<'a>) -> Verdict {
        let is_managed = new.summary.symbol.is_managed();
        let trigger =
            new.summary.outline.lifecycle.iter().flat_map(|it| &it.triggers).find(|it| self.fires(it, new));
        let mut verdict = Verdict::default();
        let members = self.unlike_members(old, new);
        if !members.is_empty() {
            verdict = self.compare_members(old, new, &members, trigger.is_none());
            // A new object is made with the new values, ignored or not.
            if verdict.replacement == Some(Certainty::Certain) && !verdict.kept.arguments.is_empty() {
                let forcing =
                    std::mem::replace(&mut verdict, self.compare_members(old, new, &members, false)).changes;
                for change in &mut verdict.changes {
                    change.replacement =
                        forcing.iter().find(|it| it.address == change.address).and_then(|it| it.replacement);
                }
            }
        }
        if let Some(trigger) = trigger {
            let mut change = Change::new(&new.address(), &[], Action::Update);
            (change.is_instance, change.replacement) = (true, Some(Certainty::Certain));
            change.note = Some(format!("triggered by {}", printed(trigger)));
            verdict.changes.insert(0, change);
            verdict.replacement = Some(Certainty::Certain);
        }
        if is_managed && verdict.replacement.is_none() {
            verdict.kept.results = kept_results(old, new, &verdict.recomputed);
        }
        verdict.has_other_instances = self.unknown_instances_differ(old, new);
        verdict
    }

    pub fn unknown_instances_differ(&self, old: Object, new: Object) -> bool {
        let counts = old.summary.repetition.as_ref().zip(new.summary.repetition.as_ref());
        new.instance().key == InstanceKey::Placeholder
            && counts.is_some_and(|(old, new)| !self.is_same(old, new, false))
    }

    /// The members that may differ, sorted. The provider is asked only if it may plan something else.
    fn unlike_members(&self, old: Object, new: Object) -> Vec<Member> {
        let (before, after, resource_type) = (old.instance(), new.instance(), &new.summary.resource_type);
        let is_planned_alike = (&old.summary.parts, &old.summary.resource_type)
            == (&new.summary.parts, resource_type)
            && (&before.given, &before.surroundings) == (&after.given, &after.surroundings);
        if is_planned_alike {
            let mut unlike = (new.summary.parts(after).zip(&*before.values))
                .filter(|((_, new), old)| !self.are_same(old.as_ref(), *new, true))
                .peekable();
            if unlike.peek().is_none() || after.given.as_ref().is_some_and(Value::is_null) {
                let schema = resource_type.as_ref().map(|it| it.schema()).filter(|schema| schema.is_exact());
                let is_mistake = |part: &PartName| matches!((part, schema), (PartName::Argument(name), Some(it)) if it.field(name).is_none());
                let member = |((part, new), old): ((&PartName, Option<&Value>), &Option<Value>)| {
                    Some((
                        member_name(part).filter(|_| !is_mistake(part))?,
                        Some(old.clone()),
                        Some(new.cloned()),
                    ))
                };
                let mut members: Vec<_> = unlike.filter_map(member).collect();
                members.sort_by(|a, b| a.0.cmp(&b.0));
                return members;
            }
        }
        let [before, after] = [old, new].map(|it| {
            let mut members = unhidden_members(it.summary, it.instance());
            members.sort_by(|a, b| a.0.cmp(&b.0));
            members
        });
        let is_equal = |(_, old, new): &Member| matches!((old, new), (Some(Some(old)), Some(Some(new))) if old.is_wholly_known() && old == new);
        aligned(before, after).filter(|member| !is_equal(member)).collect()
    }

    fn compare_members(
        &self,
        old: Object<'a>,
        new: Object<'a>,
        members: &[Member],
        may_ignore: bool,
    ) -> Verdict {
        let (address, summary, mut verdict) = (new.address(), new.summary, Verdict::default());
        let schema = summary.resource_type.as_ref().map(|it| &**it.schema());
        let mut differences = Differences::new(self, &address);
        for (name, mut before, mut after) in members.iter().cloned() {
            let cover = self.cover(old, new, &name);
            [&mut before, &mut after]
                .into_iter()
                .flatten()
                .flatten()
                .for_each(|value| *value = cover.hide(value));
            let is_attribute = !name.contains('.') && !matches!(name.as_str(), "connection" | "provisioner");
            if is_attribute && is_left_to_provider(&name, [old, new], [&before, &after]) {
                continue;
            }
            let ignored: Vec<_> =
                summary.outline.ignored_in(&name).filter(|_| is_attribute && may_ignore).collect();
            if !ignored.is_empty() {
                verdict.kept.arguments.extend(self.kept_argument(&name, old, new, &ignored));
                for side in [&mut before, &mut after] {
                    let value = side.take().unwrap_or(Some(Value::null()));
                    *side = Some(value.map(|value| {
                        ignored.iter().fold(value, |rest, path| with_member(&rest, path, None))
                    }));
                }
            }
            differences.is_typed = summary.symbol.is_managed()
                && ignored.is_empty()
                && schema
                    .and_then(|it| it.field(&name))
                    .is_some_and(|field| matches!(field, Field::Attribute(it) if it.ty == Type::Dynamic));
            differences.named(&name, before.as_ref().map(Option::as_ref), after.as_ref().map(Option::as_ref));
        }

        let starts =
            |path: &[Key], name: &str| matches!(path.first(), Some(Key::Name(first)) if first == name);
        let is_edited =
            |name: &str| differences.found.iter().any(|(path, it)| starts(path, name) && it.note.is_none());
        let Symbol::Resource { kind, .. } = &summary.symbol else { return verdict };
        verdict.recomputed =
            copied_arguments(kind).iter().filter(|(from, _)| is_edited(from)).map(|(_, to)| *to).collect();
        for (path, mut change) in differences.found {
            if starts(&path, "local")
                && let Some(name) = path.get(1)
            {
                change.holder_length = Some(address.len() + ".local".len() + name.to_string().len());
            } else if verdict.recomputed.iter().any(|copy| starts(&path, copy)) {
                continue;
            } else if !starts(&path, "connection")
                && !starts(&path, "provisioner")
                && summary.symbol.is_managed()
            {
                match is_new_value(&change).then(|| replaces(schema, &path)) {
                    None | Some(Some(false)) => {}
                    Some(None) => change.replacement = Some(Certainty::Possible),
                    Some(Some(true)) => {
                        change.replacement = Some(self.certainty(&change));
                        verdict.replacement = verdict.replacement.max(change.replacement);
                    }
                }
                verdict.updated.push(path);
            }
            verdict.changes.push(change);
        }
        verdict
    }

    /// Whether Terraform is sure to see two different values.
    fn certainty(&self, change: &Change) -> Certainty {
        let sides = [(change.before(), Side::Old), (change.after(), Side::New)];
        let values = || {
            sides
                .iter()
                .filter_map(|(value, side)| Some((&value.as_ref()?.0, *side)))
                .filter(|(it, _)| !it.is_null())
        };
        let are_known = values().all(|(value, _)| value.is_wholly_known());
        let are_results =
            values().all(|(it, side)| it.has_unknown() && !self.meaning(it, side.into()).is_doubtful);
        if are_known || are_results { Certainty::Certain } else { Certainty::Possible }
    }

    /// The value that an argument has once its ignored parts are put back, if that is not the one written.
    fn kept_argument(
        &self,
        name: &str,
        old: Object,
        new: Object,
        ignored: &[&[Key]],
    ) -> Option<(Name, Value)> {
        let part = PartName::Argument(name.into());
        let [before, after] = [old, new].map(|it| it.summary.part(it.instance(), &part).flatten());
        let (before, after) = (&before?.as_earlier(), after.cloned().unwrap_or(Value::null()));
        let kept = ignored
            .iter()
            .fold(after.clone(), |value, path| with_member(&value, path, member_at(before, path)));
        let kept =
            convert(&kept, &before.ty()).ok().filter(|it| self.is_same(it, &kept, false)).unwrap_or(kept);
        (!self.is_same(&kept, &after, false)).then(|| (name.into(), kept))
    }

    fn fires(&self, trigger: &'a Trigger, owner: Object<'a>) -> bool {
        let key = if trigger.key == InstanceKey::Placeholder { &owner.instance().key } else { &trigger.key };
        let instances = self.instances_of(&owner.summary.module, &trigger.resource);
        let key_of = |position: &usize| &self.matches[*position].latest().instance().key;
        let named = match key {
            InstanceKey::None => instances,
            _ => instances.binary_search_by_key(&key, key_of).map_or(&[][..], |at| &instances[at..=at]),
        };
        named.iter().any(|position| {
            let Some(verdict) = tflive_engine::with_stack(|| self.verdict(*position)) else { return false };
            let is_replaced = verdict.replacement == Some(Certainty::Certain);
            let Some(Key::Name(name)) = trigger.attribute.first() else {
                return is_replaced || verdict.is_updated();
            };
            let source = self.matches[*position].latest();
            let is_written =
                source.summary.part(source.instance(), &PartName::Argument(name.clone())).is_some();
            verdict.updates(&trigger.attribute)
                || verdict.recomputed.contains(&name.as_str())
                || is_replaced && !is_written
        })
    }
}

/// Whether neither side sets an attribute, and one knows it only through an import or another schema.
fn is_left_to_provider(name: &str, objects: [Object; 2], values: [&Option<Option<Value>>; 2]) -> bool {
    let [old, new] = objects.map(|it| it.summary);
    let [old_type, new_type] = [old, new].map(|it| it.resource_type.as_ref().map(|it| &it.schema().ty));
    let is_lacking =
        |value: &&Option<Option<Value>>| !matches!(value, Some(Some(value)) if !value.has_anonymous());
    (old.is_import_target || new.is_import_target || old_type != new_type)
        && objects.iter().all(|it| it.summary.part(it.instance(), &PartName::Argument(name.into())).is_none())
        && values.iter().any(is_lacking)
}

/// An instance that is not replaced keeps the results that a state or an import no longer gives, or did not give.
fn kept_results(old: Object, new: Object, recomputed: &[&str]) -> Option<Value> {
    let (before, after) = (old.instance().given.as_ref()?, new.instance().given.as_ref()?);
    let is_lost = after.is_null() && !before.is_null() || new.summary.is_import_target && before != after;
    is_lost.then(|| match before.entries() {
        Some(results) => {
            Value::object(results.iter().filter(|(name, _)| !recomputed.contains(&name.as_str())).cloned())
        }
        None => Value::null(),
    })
}

/// False where the provider keeps what it has: for a value that is left to it, or is only marked otherwise.
fn is_new_value(change: &Change) -> bool {
    let is_computed = change.after().is_some_and(|after| !after.is_known() && after.0.term().is_none());
    let has_failed = change.action == Action::Update && (change.before.is_none() || change.after.is_none());
    !is_computed && !has_failed && change.note() != Some(ONLY_MARKS)
}

/// Whether a change at this path replaces the object, if provider knowledge tells.
fn replaces(schema: Option<&BlockSchema>, path: &[Key]) -> Option<bool> {
    let (mut block, mut deepest) = (schema, None);
    for key in path {
        if let Key::Name(name) = key
            && let Some(field) = block.and_then(|block| block.field(name))
        {
            (block, deepest) = (field.objects().map(|nested| &*nested.block), Some(field));
        }
    }
    let forces = |(_, field): &(Name, Field)| field.facts().replaces == Some(true);
    match deepest? {
        Field::Attribute(attribute) if !attribute.optional && !attribute.required => Some(false),
        // Whole blocks differ, and it is not known in which of their arguments.
        field => field
            .facts()
            .replaces
            .filter(|replaces| *replaces || !block.is_some_and(|it| it.fields.iter().any(forces))),
    }
}
