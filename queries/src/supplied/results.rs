//! What providers would have answered: mocks, laid over state.

use std::path::Path;
use std::sync::Arc;

use tflive_engine::Value;
use tflive_providers::BlockSchema;

use super::State;
use super::mocks::{Mock, Mocks};
use crate::config::Mode;
use crate::finding::Place;

/// Equality ignores places.
#[derive(Default)]
pub struct Results {
    mocks: Arc<Mocks>,
    state: Arc<Option<State>>,
    state_path: Option<Arc<Path>>,
}

/// Attributes of an instance, or outputs of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Given {
    /// An object. What comes from state has its sensitive parts marked.
    pub values: Value,
    /// The mock, if there is one, and otherwise the state.
    pub origin: GivenBy,
    /// When state fills in what a mock leaves out: the mock's own values, and the state.
    underlay: Option<(Value, GivenBy)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GivenBy {
    Mock(Place),
    State(Arc<Path>),
}

impl Given {
    /// Where one of the values came from.
    pub fn origin_of(&self, name: &str) -> &GivenBy {
        match &self.underlay {
            Some((mocked, state)) if mocked.get(name).is_none() => state,
            _ => &self.origin,
        }
    }

    fn mocked(mock: &Mock) -> Self {
        Self { values: mock.values.clone(), origin: GivenBy::Mock(mock.place.clone()), underlay: None }
    }

    fn over(self, state: Self) -> Self {
        let entries = [&state.values, &self.values].into_iter().filter_map(Value::entries).flatten();
        let values = Value::object(entries.cloned());
        Self { values, origin: self.origin, underlay: Some((self.values, state.origin)) }
    }
}

impl Results {
    pub(super) fn new(mocks: Arc<Mocks>, state: Arc<Option<State>>, state_path: Option<&Path>) -> Self {
        Self { mocks, state, state_path: state_path.map(Arc::from) }
    }

    fn state(&self) -> Option<&State> {
        Option::as_ref(&self.state)
    }

    pub fn is_empty(&self) -> bool {
        self.mocks.is_empty() && self.state().is_none_or(State::is_empty)
    }

    /// `address` is the whole address as Terraform prints it: `module.a["x"].data.t.n[0]`.
    pub fn instance(
        &self,
        mode: Mode,
        kind: &str,
        address: &str,
        schema: Option<&BlockSchema>,
    ) -> Option<Given> {
        let mocked = self.mocks.instance(mode, kind, address).map(Given::mocked);
        let recorded = self.state().zip(self.state_path.as_ref()).and_then(|(state, path)| {
            let values = state.instance(address, schema)?;
            Some(Given { values, origin: GivenBy::State(path.clone()), underlay: None })
        });
        match (mocked, recorded) {
            (Some(mocked), Some(recorded)) => Some(mocked.over(recorded)),
            (mocked, recorded) => mocked.or(recorded),
        }
    }

    /// Whether the state holds an instance of `module.a.t.n`, so that it is not pending creation.
    pub fn exists(&self, resource: &str) -> bool {
        self.state().is_some_and(|state| state.exists(resource))
    }

    /// The outputs that `override_module` gives to a module instance.
    pub fn module(&self, address: &str) -> Option<Given> {
        self.mocks.overriding(address).map(Given::mocked)
    }
}

impl PartialEq for Results {
    fn eq(&self, other: &Self) -> bool {
        self.mocks == other.mocks && self.state == other.state
    }
}

impl Eq for Results {}
