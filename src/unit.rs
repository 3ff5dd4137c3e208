//! What only a Terragrunt unit has.

use std::path::Path;

use tflive_config::address::ModuleAddress;
use tflive_config::terragrunt::Binding;
use tflive_config::{PartName, Symbol};

use tflive_queries::Cover;
use tflive_syntax::Name;

use crate::copies::without_copies;
use crate::{Snapshot, Value};

impl Snapshot {
    /// The inputs of a Terragrunt unit by name, as they are written. `None` for a plain root module.
    pub fn inputs(&self) -> Option<Vec<(String, Value)>> {
        let inputs = self.setting.unit.as_ref()?.inputs.iter();
        Some(
            inputs
                .map(|(name, value, _)| (name.to_string(), Value(self.input_cover(name).hide(value))))
                .collect(),
        )
    }

    /// Whether it is a Terragrunt unit whose module is not at hand, so that it has only [`inputs`](Self::inputs).
    pub fn lacks_module(&self) -> bool {
        self.setting.lacks_module()
    }

    fn bindings(&self) -> impl DoubleEndedIterator<Item = &Binding> {
        self.setting.unit.iter().flat_map(|unit| &unit.bindings)
    }

    /// The one that counts, among the unit's own and those of its includes.
    pub(crate) fn input_binding(&self, name: &str) -> Option<&Binding> {
        let (.., place) = self.setting.unit.as_ref()?.inputs.iter().find(|(own, ..)| own == name)?;
        self.bindings().rfind(|it| it.name == *place && it.address.strip_prefix("inputs.") == Some(name))
    }

    /// What a reference in a file leads to.
    pub(crate) fn binding_named(&self, reference: &str, file: &Path) -> Option<&Binding> {
        let names: Vec<_> = reference.split('.').collect();
        let (address, is_own) = match names[..] {
            ["local", name, ..] => (format!("local.{name}"), true),
            ["dependency", label, ..] => {
                return self.bindings().rfind(|it| it.address == format!("dependency.{label}.outputs"));
            }
            ["include", "locals", name, ..] | ["include", _, "locals", name, ..] => {
                (format!("local.{name}"), false)
            }
            ["include", "inputs", name, ..] | ["include", _, "inputs", name, ..] => {
                (format!("inputs.{name}"), false)
            }
            _ => return None,
        };
        self.bindings().rfind(|it| it.address == address && (*it.name.path == *file) == is_own)
    }

    /// Its value, hidden wherever it spells out a part of a hidden input.
    pub(crate) fn shown_binding(&self, binding: &Binding) -> Value {
        let name = Name::new(binding.address.split('.').nth(1).unwrap_or_default());
        let cover = if binding.address.starts_with("inputs.") {
            self.input_cover(&name)
        } else {
            Cover::by_name().member(&name)
        };
        Value(without_copies(
            &cover.hide(&binding.value),
            self.inputs().into_iter().flatten().map(|(_, value)| value.0),
        ))
    }

    /// An input is as secret as its variable, and as its name says.
    pub(crate) fn input_cover(&self, name: &Name) -> Cover {
        let of_variable =
            self.secrets.cover(&ModuleAddress::default(), &Symbol::Variable(name.clone()), &PartName::Value);
        of_variable.or(&Cover::by_name().member(name))
    }
}
