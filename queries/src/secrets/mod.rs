//! The one judge of what is secret, for every output.
//!
//! Marks are part of a value, and change what Terraform accepts. The judge hides more than they do, but only from
//! view: it reads the configuration and the schemas, and evaluation never asks it. `rules` say where secrets
//! are, `flows` say where values go, and `judge` follows the one along the other to give each holder a [`Cover`].

pub(crate) mod cover;
pub(crate) mod flows;
mod judge;
mod keeper;
pub(crate) mod names;
pub(crate) mod rules;

use std::sync::{Arc, LazyLock};

use tflive_config::address::ModuleAddress;
use tflive_config::{Configuration, ModuleId, PartName, Symbol};
use tflive_providers::Schemas;

pub use self::cover::Cover;
use self::flows::{Flow, Holder};
use self::judge::Verdict;
pub(crate) use self::keeper::SecretsKeeper;

/// What is secret in one revision. It is worked out when first asked for, and cloning it is cheap.
#[derive(Clone)]
pub struct Secrets(Arc<LazyLock<Verdict, Box<dyn FnOnce() -> Verdict + Send>>>);

impl Default for Secrets {
    fn default() -> Self {
        Self(Arc::new(LazyLock::new(Box::new(Verdict::default))))
    }
}

impl Secrets {
    fn new(config: Arc<Configuration>, schemas: Arc<Schemas>) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(move || Verdict::reach(&config, &schemas)))))
    }

    /// Works them out now, so that no later question waits for it.
    pub fn prepare(&self) {
        LazyLock::force(&self.0);
    }

    pub fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn verdict(&self) -> &Verdict {
        &self.0
    }

    /// What to hide of a part of a declaration. `PartName::Value` of a resource is the object of its attributes.
    pub fn cover(&self, module: &ModuleAddress, symbol: &Symbol, part: &PartName) -> Cover {
        let mut calls = module.calls().iter();
        let module = calls.try_fold(Configuration::ROOT, |module, (call, _)| self.0.child(module, call));
        module.map(|module| self.of_part(module, symbol, part)).unwrap_or_default()
    }

    pub(crate) fn of_part(&self, module: ModuleId, symbol: &Symbol, part: &PartName) -> Cover {
        let (holder, path) = Holder::of_part(symbol, part);
        let ruling = self.0.ruling(module, holder);
        ruling.map(|ruling| ruling.hidden.at(&path).or(&ruling.marked.at(&path))).unwrap_or_default()
    }

    pub(crate) fn of_flows(&self, module: ModuleId, flows: &[Flow]) -> Cover {
        let covers = flows.iter().filter_map(|flow| {
            let ruling = self.0.ruling(module, flow.from.clone())?;
            // An argument that is read as written has not been marked by its schema yet.
            let is_argument = flow.is_whole && matches!(flow.from.symbol, Symbol::Resource { .. });
            let marked = if is_argument { ruling.marked.at(&flow.path) } else { Cover::default() };
            Some(ruling.passes_on(flow).or(&marked.below(&flow.to)))
        });
        covers.fold(Cover::default(), |all, cover| all.or(&cover))
    }
}
