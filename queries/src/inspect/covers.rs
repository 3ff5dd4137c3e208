//! What to hide of a node, or of an expression that is evaluated on request.

use std::sync::Arc;

use tflive_config::{FolderId, ModuleId, Nested, PartName, Symbol};
use tflive_syntax::{ExprId, Expression};

use crate::db::{Instance, Kind, NodeKey};
use crate::secrets::Cover;
use crate::secrets::cover::Step;
use crate::secrets::flows::{Holder, Piece, Setting, Tracer, instance_step};
use crate::secrets::rules::Rule;
use crate::view::View;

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

    pub(super) fn tracer<'a>(
        &'a self,
        Question { instance, place, expression }: Question<'a>,
    ) -> (ModuleId, Tracer<'a>) {
        let (scope, config) = (instance.scope.key(&self.db), &*self.config);
        let declaration = config.declaration(scope.folder, instance.slot.symbol(&self.db)).map(Arc::as_ref);
        let setting = Setting { config, folder: scope.folder, declaration, nested: place };
        (scope.module, Tracer::new(setting, expression))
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
        let ruling = self.secrets.verdict().ruling(instance.scope.key(&self.db).module, holder);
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
