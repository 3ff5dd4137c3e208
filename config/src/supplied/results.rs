//! What providers would have answered: mocks, laid over state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use tflive_engine::Value;
use tflive_providers::{BlockSchema, Mode};
use tflive_syntax::Name;

use super::mocks::{Mock, Mocks};
use super::state::Recorded;
use super::{State, Trial};
use crate::Moves;
use crate::address::{ProviderName, Symbol, without_keys};
use crate::finding::Place;

/// All mocks and the state. Equality ignores places.
#[derive(Default, PartialEq, Eq)]
pub struct SuppliedResults {
    mocks: Arc<Mocks>,
    state: Arc<Option<State>>,
    state_path: Option<Arc<Path>>,
    links: Arc<BTreeMap<String, Link>>,
    trial: Option<Arc<Trial>>,
    /// The types of resource, and with no mode the names of module calls, that any of them is for.
    subjects: BTreeSet<(Option<Mode>, Name)>,
}

/// What a data source reads from the state of another root, were that applied as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// An object of the data source's attributes.
    pub values: Value,
    pub root: Arc<Path>,
    pub environment: Option<String>,
}

/// What can be looked up. Each address is whole, as Terraform prints it: `module.a["x"].data.t.n[0]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResultKey {
    /// An instance's attributes, with the root module's provider configuration that it uses, and its type.
    Instance(Option<ProviderName>, Mode, Name, String),
    /// A module instance's outputs.
    Module(String),
    /// Whether a resource has been created. This address has no keys.
    Creation(String),
    /// All that a test supplies.
    Trial,
}

/// What is supplied for a [`ResultKey`]. It holds no place, so moving a mock changes none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SuppliedResult {
    mocked: Option<Value>,
    recorded: Option<Recorded>,
    pub is_created: bool,
    pub trial: Option<Arc<Trial>>,
}

/// Where a supplied value is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GivenBy {
    Mock(Place),
    State(Arc<Path>),
    Link(Link),
}

impl SuppliedResult {
    pub fn is_mocked(&self) -> bool {
        self.mocked.is_some()
    }

    /// An object of what the state has, with its marks.
    pub fn recorded(&self, schema: Option<&BlockSchema>) -> Option<Value> {
        Some(self.recorded.as_ref()?.attributes(schema))
    }

    /// An object, in which `recorded` fills in what a mock leaves out.
    pub fn over(&self, recorded: Option<Value>) -> Option<Value> {
        match (recorded, self.mocked.clone()) {
            (Some(recorded), Some(mocked)) => Some(Value::object(
                [&recorded, &mocked].into_iter().filter_map(Value::entries).flatten().cloned(),
            )),
            (recorded, mocked) => mocked.or(recorded),
        }
    }

    /// The mock over all that is recorded.
    pub fn values(&self, schema: Option<&BlockSchema>) -> Option<Value> {
        self.over(self.recorded(schema))
    }
}

impl SuppliedResults {
    pub(super) fn new(
        mocks: Arc<Mocks>,
        state: Arc<Option<State>>,
        state_path: Option<&Path>,
        links: Arc<BTreeMap<String, Link>>,
        trial: Option<Arc<Trial>>,
    ) -> Self {
        let addresses = mocks
            .0
            .values()
            .flat_map(|group| group.overrides.keys())
            .map(String::as_str)
            .chain(links.keys().map(String::as_str))
            .chain(state.iter().flat_map(State::addresses));
        let types = mocks
            .0
            .values()
            .flat_map(|group| group.defaults.keys())
            .map(|(mode, kind)| (Some(*mode), kind.clone()));
        let subjects = addresses.filter_map(subject).chain(types).collect();
        Self { mocks, state, state_path: state_path.map(Arc::from), links, trial, subjects }
    }

    /// The same, with the state's instances at their present addresses.
    pub fn after(self: &Arc<Self>, moves: &Moves) -> Arc<Self> {
        if let Some(trial) = &self.trial {
            let mut trial = Trial::clone(trial);
            if !moves.is_empty() {
                moves.apply(Arc::make_mut(&mut trial.prior));
            }
            return Arc::new(Self { trial: Some(trial.into()), ..Self::default() });
        }
        match Option::as_ref(&self.state).filter(|_| !moves.is_empty()) {
            Some(state) => Arc::new(Self::new(
                self.mocks.clone(),
                Some(state.after(moves)).into(),
                self.state_path.as_deref(),
                self.links.clone(),
                None,
            )),
            None => self.clone(),
        }
    }

    /// Whether anything is supplied for a block of this type, or for a module call of this name.
    pub fn concern(&self, symbol: &Symbol) -> bool {
        match symbol {
            Symbol::Resource { .. } | Symbol::Module(_) if self.trial.is_some() => true,
            Symbol::Resource { mode, kind, .. } => self.subjects.contains(&(Some(*mode), kind.clone())),
            Symbol::Module(name) => self.subjects.contains(&(None, name.clone())),
            _ => false,
        }
    }

    pub fn concern_the_same(&self, other: &Self) -> bool {
        self.subjects == other.subjects && self.trial.is_some() == other.trial.is_some()
    }

    pub fn get(&self, key: &ResultKey) -> SuppliedResult {
        if let Some(trial) = &self.trial {
            let exists =
                |resource: &str| trial.prior.keys().any(|path| without_keys(&path.to_string()) == resource);
            return match key {
                ResultKey::Trial => {
                    SuppliedResult { trial: Some(trial.clone()), ..SuppliedResult::default() }
                }
                ResultKey::Creation(resource) => SuppliedResult {
                    is_created: trial.is_applying || exists(resource),
                    ..SuppliedResult::default()
                },
                ResultKey::Module(address) => SuppliedResult {
                    mocked: trial.overriding(None, address).map(|it| it.values.clone()),
                    ..SuppliedResult::default()
                },
                ResultKey::Instance(..) => SuppliedResult::default(),
            };
        }
        let (state, mocked) = (Option::as_ref(&self.state), self.mock(key).map(|mock| mock.values.clone()));
        let (recorded, is_created) = match (key, state) {
            (ResultKey::Instance(.., address), Some(state)) => (state.recorded(address).cloned(), false),
            (ResultKey::Creation(resource), Some(state)) => (None, state.exists(resource)),
            _ => (None, false),
        };
        let linked = self.link(key).map(|link| link.values.clone());
        SuppliedResult { mocked: mocked.or(linked), recorded, is_created, trial: None }
    }

    /// Where one of the values comes from, or with no name, the first of them.
    pub fn origin(&self, key: &ResultKey, name: Option<&str>) -> Option<GivenBy> {
        let values = self.get(key).values(None)?;
        name.map_or(Some(&values), |name| values.get(name))?;
        match self.mock(key).filter(|mock| name.is_none_or(|name| mock.values.get(name).is_some())) {
            Some(mock) => Some(GivenBy::Mock(mock.place.clone())),
            None => {
                self.link(key).cloned().map(GivenBy::Link).or(self.state_path.clone().map(GivenBy::State))
            }
        }
    }

    /// Mocks and state win over it.
    fn link(&self, key: &ResultKey) -> Option<&Link> {
        let ResultKey::Instance(.., address) = key else { return None };
        let is_recorded = || self.state.iter().any(|state| state.recorded(address).is_some());
        self.links.get(address).filter(|_| self.mock(key).is_none() && !is_recorded())
    }

    fn mock(&self, key: &ResultKey) -> Option<&Mock> {
        match key {
            ResultKey::Instance(provider, mode, kind, address) => {
                self.mocks.instance(provider, *mode, kind, address)
            }
            ResultKey::Module(address) => self.mocks.module(address),
            ResultKey::Creation(_) | ResultKey::Trial => None,
        }
    }
}

/// The type or the module call that an address ends with.
fn subject(address: &str) -> Option<(Option<Mode>, Name)> {
    let names = without_keys(address);
    let mut rest = &Vec::from_iter(names.split('.'))[..];
    loop {
        match *rest {
            ["module", name] => return Some((None, name.into())),
            ["module", _, ref inner @ ..] => rest = inner,
            ["data", kind, _] => return Some((Some(Mode::Data), kind.into())),
            ["ephemeral", kind, _] => return Some((Some(Mode::Ephemeral), kind.into())),
            [kind, _] => return Some((Some(Mode::Managed), kind.into())),
            _ => return None,
        }
    }
}
