//! The one judge of what is secret, for every output.
//!
//! Marks are part of a value, and change what Terraform accepts. The judge hides more than they do, but only from
//! view: it reads the configuration and the schemas, and evaluation never asks it. `rules` say where secrets
//! are, `flows` say where values go, and `judge` follows the one along the other to give each holder a [`Cover`].

mod cover;
mod excerpts;
mod flows;
mod judge;
mod messages;
mod names;
mod rules;

use std::sync::{Arc, LazyLock};

use tflive_providers::Schemas;
use tflive_syntax::{ExprId, Expression};

pub use self::cover::Cover;
use self::cover::Step;
use self::flows::{Flow, Holder, Piece, Setting, Tracer, instance_step};
use self::judge::Verdict;
pub use self::messages::without_quotations;
use self::rules::Rule;
use crate::address::ModuleAddress;
use crate::config::{Changes, Configuration, FolderId, ModuleId, Nested, PartName, Symbol};
use crate::db::{Instance, Kind, NodeKey};
use crate::view::View;

/// What is secret in one revision. It is worked out when first asked for, and cloning it is cheap.
#[derive(Clone)]
pub struct Secrets(Arc<LazyLock<Verdict, Box<dyn FnOnce() -> Verdict + Send>>>);

impl Default for Secrets {
    fn default() -> Self {
        Self(Arc::new(LazyLock::new(Box::new(Verdict::default))))
    }
}

impl Secrets {
    pub(crate) fn new(config: Arc<Configuration>, schemas: Arc<Schemas>) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(move || Verdict::reach(&config, &schemas)))))
    }

    /// Works them out now, so that no later question waits for it.
    pub fn prepare(&self) {
        LazyLock::force(&self.0);
    }

    /// Lets go of the configuration, so that an edit need not copy it. A snapshot that is still kept may ask
    /// later, so for its sake the verdict is reached now. Gives the secrets if they have been worked out.
    pub(crate) fn settle(self) -> Option<Self> {
        if Arc::strong_count(&self.0) > 1 {
            self.prepare();
        }
        LazyLock::get(&self.0).is_some().then_some(self)
    }

    /// Whether an edit has left all that was judged as it was. It costs what the edit changed.
    pub(crate) fn hold_after(&self, config: &Configuration, changes: &Changes) -> bool {
        self.0.holds_after(config, changes)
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

    fn of_flows(&self, module: ModuleId, flows: &[Flow]) -> Cover {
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

/// An expression that is evaluated in an instance, perhaps as if it stood at a place in its block.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub instance: &'a Instance,
    pub place: Option<&'a Nested<'a>>,
    pub expression: &'a Expression,
}

impl View {
    /// What to hide of a reference to a declaration, which gives all its instances.
    pub(crate) fn cover_of_block(&self, module: ModuleId, folder: FolderId, symbol: &Symbol) -> Cover {
        let instances = instance_step(&self.config, folder, symbol);
        self.secrets.of_part(module, symbol, &PartName::Value).below(instances.as_slice())
    }

    pub(crate) fn cover_of_node(&self, key: &NodeKey) -> Cover {
        let (scope, symbol) = (key.instance.scope.key(&self.db), key.instance.slot.symbol(&self.db));
        let of_part = |part| self.secrets.of_part(scope.module, symbol, part);
        let cover = match key.kind {
            Kind::Whole => self.cover_of_block(scope.module, scope.folder, symbol),
            Kind::EachValue => of_part(&PartName::ForEach).step(&Step::Any),
            _ => of_part(key.part(&self.db).unwrap_or(&PartName::Value)),
        };
        cover.along_keys(key.path())
    }

    fn tracer<'a>(
        &'a self,
        Question { instance, place, expression }: Question<'a>,
    ) -> (ModuleId, Tracer<'a>) {
        let (scope, config) = (instance.scope.key(&self.db), &*self.config);
        let declaration = config.declaration(scope.folder, instance.slot.symbol(&self.db)).map(Arc::as_ref);
        (
            scope.module,
            Tracer::new(Setting { config, folder: scope.folder, declaration, nested: place }, expression),
        )
    }

    /// What to hide of the node `observed` because of what it reads. `start` is the outermost loop around it.
    pub(crate) fn cover_of_expression(&self, question: Question, start: ExprId, observed: ExprId) -> Cover {
        let (module, mut tracer) = self.tracer(question);
        tracer.observed = Some((observed, Vec::new()));
        tracer.flows(start);
        self.secrets.of_flows(module, &tracer.observed.map(|(_, flows)| flows).unwrap_or_default())
    }

    /// What to hide of a node of a block's own text because of the place that it gives its value to.
    pub(crate) fn cover_of_text(&self, instance: &Instance, nested: &Nested, id: ExprId) -> Cover {
        let (holder, path) = Holder::of_formula(instance.slot.symbol(&self.db), nested);
        let ruling = self.secrets.0.ruling(instance.scope.key(&self.db).module, holder);
        let cover = ruling.map(|ruling| ruling.given.at(&path).or(&ruling.marked.at(&path)));
        cover.unwrap_or_default().within(&nested.formula.expression, id)
    }

    /// Whether a schema marks the value of a node of a resource's text, or some part of that value.
    pub fn is_marked_by_schema(&self, symbol: &Symbol, nested: &Nested, id: ExprId) -> bool {
        let (Symbol::Resource { mode, kind, .. }, (Holder { piece: Piece::Value, .. }, path)) =
            (symbol, Holder::of_formula(symbol, nested))
        else {
            return false;
        };
        self.supplied.schemas.resource(*mode, kind).is_some_and(|schema| {
            Rule::of_schema(&schema).marked.at(&path).within(&nested.formula.expression, id).has_secret()
        })
    }
}
