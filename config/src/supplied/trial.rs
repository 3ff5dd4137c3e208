//! One plan or apply of a run in a test: the mocks, the state before it, and what the functions of time and chance give.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tflive_engine::Value;
use tflive_providers::{Inventor, Mode};
use tflive_syntax::Name;

use super::{Mock, MockGroup};
use crate::address::{InstanceKey, ObjectPath, ProviderName, without_last_key};

/// The module that a run names in place of the root module. The working folder stays.
#[derive(Clone, PartialEq, Eq)]
pub struct Subject {
    pub folder: PathBuf,
    /// What the keys of its calls start with among the installed modules.
    pub key: String,
}

#[derive(Clone, Debug, Default)]
pub struct Trial {
    pub is_applying: bool,
    pub is_second_world: bool,
    /// The position of the run in its file. What is made up differs from run to run.
    pub run: usize,
    /// As `timestamp()` gives it.
    pub now: Name,
    /// By the names that the module has for them.
    pub providers: BTreeMap<ProviderName, MockGroup>,
    /// Those of the run, then those of the file.
    pub overrides: [BTreeMap<String, Mock>; 2],
    /// The attributes of each instance that earlier runs have applied.
    pub prior: Arc<BTreeMap<ObjectPath, Value>>,
    /// The addresses in `plan_options.replace`.
    pub replaced: Vec<String>,
    /// Set once something has been made up.
    pub has_invented: Arc<AtomicBool>,
}

impl PartialEq for Trial {
    fn eq(&self, other: &Self) -> bool {
        let facts = |it: &Self| (it.is_applying, it.is_second_world, it.run, it.now.clone());
        (facts(self), &self.providers, &self.overrides, &self.prior, &self.replaced)
            == (facts(other), &other.providers, &other.overrides, &other.prior, &other.replaced)
            && Arc::ptr_eq(&self.has_invented, &other.has_invented)
    }
}

impl Eq for Trial {}

impl std::fmt::Debug for MockGroup {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("MockGroup").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Mock {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Mock").finish_non_exhaustive()
    }
}

impl Trial {
    /// That of an instance beats that of its block, and then the run's beats the file's and the provider's.
    pub fn overriding(&self, provider: Option<&ProviderName>, address: &str) -> Option<&Mock> {
        let own = provider.and_then(|name| self.providers.get(name)).map(|group| &group.overrides);
        let find = |address: &str| self.overrides.iter().chain(own).find_map(|all| all.get(address));
        find(address).or_else(|| find(without_last_key(address)))
    }

    /// `None` if the real provider runs, and `Some(None)` if its mock has no values for this instance.
    pub fn mock(
        &self,
        provider: Option<&ProviderName>,
        mode: Mode,
        kind: &Name,
        address: &str,
    ) -> Option<Option<&Mock>> {
        let defaults = || Some(self.providers.get(provider?)?.defaults.get(&(mode, kind.clone())));
        self.overriding(provider, address).map(Some).or_else(defaults)
    }

    /// Adding or dropping `count` keeps the first instance.
    pub fn prior(&self, instance: &ObjectPath) -> Option<&Value> {
        let other = match instance.key() {
            InstanceKey::None => InstanceKey::Index(0),
            InstanceKey::Index(0) => InstanceKey::None,
            same => same.clone(),
        };
        self.prior.get(instance).or_else(|| self.prior.get(&instance.clone().with_key(other)))
    }

    /// Gives what `work` makes up for a subject.
    pub fn invent<T>(&self, subject: impl std::hash::Hash, work: impl FnOnce(&mut Inventor) -> T) -> T {
        let mut inventor = Inventor::new(self.is_second_world, (self.run, subject));
        let made = work(&mut inventor);
        self.has_invented.fetch_or(inventor.has_invented, Ordering::Relaxed);
        made
    }

    /// The result of `timestamp`, `plantimestamp` or `uuid`, where it is known. `call` tells one call from another.
    pub fn result_of(&self, function: &str, call: impl std::hash::Hash) -> Option<Value> {
        match function {
            "uuid" if self.is_applying => Some(self.invent(call, Inventor::uuid)),
            "timestamp" | "plantimestamp" if self.is_applying || function == "plantimestamp" => {
                self.has_invented.store(true, Ordering::Relaxed);
                Some(Value::String(self.now.clone()))
            }
            _ => None,
        }
    }
}
