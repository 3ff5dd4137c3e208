//! Tags and labels, laid over the defaults of the `provider` block.

use std::collections::BTreeMap;

use tflive_engine::{Marks, Type, Value, convert};
use tflive_syntax::Name;

/// How a computed map follows a written one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Merge {
    /// As `tags_all` of aws.
    Tags,
    /// As `terraform_labels` and `effective_labels` of google.
    Labels,
    /// As `effective_annotations` of google, which has no defaults.
    Copy,
}

const ATTRIBUTION: &str = "goog-terraform-provisioned";

impl Merge {
    /// `None` if the result is unknown.
    pub fn apply(self, own: &Value, settings: &Value, is_legacy: bool) -> Option<Value> {
        let defaults = match self {
            Self::Tags => default_tags(settings)?,
            Self::Labels => setting(settings, &["default_labels"])?,
            Self::Copy => Value::null(),
        };
        let mut merged = strings(&defaults, true)?;
        if self == Self::Labels {
            let attributes =
                convert(&setting(settings, &["add_terraform_attribution_label"])?, &Type::Bool).ok()?;
            if attributes.as_bool() != Some(false) {
                merged.insert(ATTRIBUTION.into(), Value::string("true"));
            }
        }
        merged.extend(strings(own, is_legacy)?);
        if self == Self::Tags {
            remove_ignored(&mut merged, settings)?;
        }
        // The old SDK cannot tell what is empty from what is missing, and leaves it until apply.
        if is_legacy && (merged.is_empty() || merged.values().any(|value| value.as_str() == Some(""))) {
            return None;
        }
        let is_secret = !(own.marks() | defaults.marks()).is_empty();
        Some(Value::map(Type::String, merged).with_marks(if is_secret {
            Marks::CONCEALED
        } else {
            Marks::NONE
        }))
    }
}

/// An argument of the `provider` block, or of a block in it: null if it is not set, and `None` if unknown.
pub(crate) fn setting(settings: &Value, path: &[&str]) -> Option<Value> {
    let mut value = settings.clone();
    for name in path {
        let block = match value.items() {
            Some([]) => return Some(Value::null()),
            Some([only]) => only,
            _ => &value,
        };
        if !block.is_null() {
            block.entries()?;
        }
        value = block.get(name).cloned().unwrap_or(Value::null()).with_marks(value.marks() | block.marks());
    }
    value.is_wholly_known().then_some(value)
}

fn default_tags(settings: &Value) -> Option<Value> {
    setting(settings, &["default_tags", "tags"])
}

/// The tags that the `provider` block of aws gives to everything.
pub(crate) fn effective_default_tags(settings: &Value) -> Option<Value> {
    Merge::Tags.apply(&Value::null(), settings, false)
}

fn strings(map: &Value, drops_nulls: bool) -> Option<BTreeMap<Name, Value>> {
    let map =
        convert(&map.unmarked().concealed(), &Type::map(Type::String)).ok().filter(Value::is_wholly_known)?;
    let entries = map.entries().unwrap_or_default();
    let kept: BTreeMap<_, _> = entries.iter().filter(|(_, value)| !value.is_null()).cloned().collect();
    (drops_nulls || kept.len() == entries.len()).then_some(kept)
}

fn remove_ignored(tags: &mut BTreeMap<Name, Value>, settings: &Value) -> Option<()> {
    let list = |name| convert(&setting(settings, &["ignore_tags", name])?, &Type::list(Type::String)).ok();
    let (keys, prefixes) = (list("keys")?, list("key_prefixes")?);
    let any = |list: &Value, matches: &dyn Fn(&str) -> bool| {
        list.items().unwrap_or_default().iter().filter_map(Value::as_str).any(matches)
    };
    tags.retain(|key, _| {
        !any(&keys, &|other| key == other) && !any(&prefixes, &|start| key.starts_with(start))
    });
    Some(())
}
