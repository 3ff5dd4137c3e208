//! Compares what a plan depends on beside the arguments of resources: providers, modules, `lifecycle`, the backend.

use std::collections::BTreeSet;
use std::fmt::Write;

use tflive_config::address::{InstanceKey, Key, without_last_key};
use tflive_config::{Lifecycle, PartName, Symbol, Trigger};
use tflive_engine::{Marks, Value};
use tflive_queries::Cover;
use tflive_syntax::Name;

use super::Change;
use super::comparison::{Comparison, Side};
use super::matching::Object;
use super::pairs::aligned;
use super::values::Differences;
use crate::entry::cover;

fn present(value: Option<&Value>) -> Option<Option<&Value>> {
    value.map(Some)
}

fn texts(all: impl IntoIterator<Item = String>) -> Value {
    Value::tuple(BTreeSet::from_iter(all).into_iter().map(Value::string))
}

fn path_text(start: String, path: &[Key]) -> String {
    path.iter().fold(start, |mut text, key| {
        _ = write!(text, "{key}");
        text
    })
}

pub(super) fn printed(trigger: &Trigger) -> String {
    path_text(format!("{}{}", trigger.resource, trigger.key), &trigger.attribute)
}

fn lifecycle_value(lifecycle: Option<&Lifecycle>) -> Value {
    let own = lifecycle.cloned().unwrap_or_default();
    let ignored = own.ignored.iter().map(|path| match path_text(String::new(), path).strip_prefix('.') {
        Some(text) => text.to_owned(),
        None => "all".to_owned(),
    });
    let settings = [
        ("action_trigger", texts(own.actions.iter().cloned())),
        ("create_before_destroy", own.create_before_destroy.into()),
        ("destroy", (!own.is_kept).into()),
        ("ignore_changes", texts(ignored)),
        ("prevent_destroy", own.prevent_destroy.into()),
        ("replace_triggered_by", texts(own.triggers.iter().map(printed))),
    ];
    Value::object(settings.map(|(name, value)| (name.into(), value)))
}

/// Hides what is named like a secret, and any address with a password in it.
fn discreet(value: &Value) -> Value {
    let has_password = |text: &str| {
        let authority = text.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
        authority.is_some_and(|(user, _)| user != "git")
            || ["password=", "secret=", "sshkey=", "token="].iter().any(|it| text.contains(it))
    };
    match value.as_str() {
        Some(text) if has_password(text) => value.clone().with_marks(Marks::SENSITIVE),
        _ => Cover::by_name().hide(&value.map_members(discreet)),
    }
}

/// The arguments of a provider configuration or a module call, with their secrets hidden.
pub(super) fn arguments(own: Object, other: Object) -> Vec<(Name, Option<Value>)> {
    let secrets = [own.secrets.clone(), other.secrets.clone()];
    let arguments = own.summary.parts(own.instance()).filter_map(|(part, value)| match part {
        PartName::Argument(name) if !value.is_some_and(Value::is_null) => {
            Some((name.clone(), value.map(|value| cover(&secrets, own.summary, part).hide(value))))
        }
        _ => None,
    });
    arguments.collect()
}

/// The `source` and `version` of a module call, as far as it has them.
pub(super) fn package(call: Object) -> impl Iterator<Item = (Name, Value)> {
    let package = call.summary.package.as_deref().cloned().unwrap_or_default();
    let written = [("source", package.source), ("version", package.version)].into_iter();
    written.filter_map(|(name, text)| Some((name.into(), discreet(&Value::String(text?)))))
}

fn passed_providers(call: Object) -> Value {
    let pairs = call.summary.outline.providers.iter().flatten();
    let literal = || {
        Value::object(
            pairs.map(|(inner, outer)| (inner.to_string().into(), Value::string(outer.to_string()))),
        )
    };
    call.summary.part(call.instance(), &PartName::Providers).flatten().cloned().unwrap_or_else(literal)
}

impl<'a> Comparison<'a> {
    /// The backend, and the providers that a module which both revisions have requires.
    pub fn foundations(&self) -> Vec<Change> {
        let ([old, new], mut changes) = (self.snapshots.map(|snapshot| &snapshot.foundations), Vec::new());
        if std::sync::Arc::ptr_eq(old, new) {
            return changes;
        }
        let mut differences = Differences::new(self, "terraform");
        let [before, after] = [old, new].map(|it| it.backend.as_ref().map_or(Value::object([]), discreet));
        differences.outcomes(Some(Some(&before)), Some(Some(&after)));
        changes.extend(differences.changes());
        for (calls, before, after) in aligned(&old.providers, &new.providers) {
            let Some((before, after)) = before.zip(after) else { continue };
            let module: String = calls.iter().map(|call| format!("module.{call}.")).collect();
            for (name, before, after) in
                aligned(super::meaning::entries(before), super::meaning::entries(after))
            {
                let owner = format!("{module}provider.{name}");
                let mut differences = Differences::new(self, &owner);
                differences.outcomes(present(before), present(after));
                changes.extend(differences.changes());
            }
        }
        changes
    }

    pub fn compare_arguments(&self, differences: &mut Differences, old: Object, new: Object) {
        for (name, before, after) in aligned(arguments(old, new), arguments(new, old)) {
            differences.named(&name, before.as_ref().map(Option::as_ref), after.as_ref().map(Option::as_ref));
        }
    }

    pub fn compare_packages(&self, differences: &mut Differences, old: Object, new: Object) {
        for (name, before, after) in aligned(package(old), package(new)) {
            differences.named(&name, present(before.as_ref()), present(after.as_ref()));
        }
    }

    /// The meta-arguments of a resource or a module call.
    pub fn compare_meta(&self, differences: &mut Differences, old: Object, new: Object) {
        let (before, after) = (&old.summary.outline, &new.summary.outline);
        let mut compare =
            |name, [old, new]: [Value; 2]| differences.named(name, Some(Some(&old)), Some(Some(&new)));
        if before.lifecycle != after.lifecycle {
            compare(
                "lifecycle",
                [before, after].map(|outline| lifecycle_value(outline.lifecycle.as_deref())),
            );
        }
        if before.depends_on != after.depends_on
            && self.dependencies(old, Side::Old) != self.dependencies(new, Side::New)
        {
            compare(
                "depends_on",
                [before, after].map(|it| texts(it.depends_on.iter().map(ToString::to_string))),
            );
        }
        if before.provider != after.provider || old.summary.module != new.summary.module {
            let names =
                [(Side::Old, old), (Side::New, new)].map(|(side, it)| self.provider(side, it.summary));
            compare("provider", names.map(|name| name.map_or(Value::null(), Value::string)));
        }
        if new.summary.package.is_some() {
            compare("providers", [old, new].map(passed_providers));
        }
    }

    /// The blocks that `depends_on` names, at their later addresses.
    fn dependencies(&self, object: Object, side: Side) -> BTreeSet<String> {
        let module = &object.summary.module;
        let latest = |symbol: &Symbol| {
            let is_it = |old: Object| old.summary.module == *module && old.summary.symbol == *symbol;
            let mut moved = self.matches.iter().filter(|found| side == Side::Old && found.movement.is_some());
            match moved.find(|found| found.old.is_some_and(is_it)) {
                Some(found) => without_last_key(&found.address()).to_owned(),
                None => module.instance(symbol, &InstanceKey::None),
            }
        };
        object.summary.outline.depends_on.iter().map(latest).collect()
    }
}
