//! Finds the references of a declaration, keeping track of the names in scope.

use smallvec::SmallVec;
use tflive_syntax::{BinaryOperator, Expr, ExprId, Expression, Name, SourceMap, Span};

use super::{Access, AccessKind, Reference, Region, Target};
use crate::address::named_symbol;
use crate::configuration::{Declaration, Definition, Nested, Part, PartName, Provisioner, SiteId, Symbol};

impl Declaration {
    pub fn references(&self) -> Vec<Reference<'_>> {
        let mut references = Vec::new();
        self.visit_references(&mut |reference| references.push(reference));
        references
    }

    pub fn visit_references<'a>(&'a self, visit: &mut dyn FnMut(Reference<'a>)) {
        for part in &self.parts {
            self.visit_references_of(part, visit);
        }
        let Some(meta) = &self.meta else { return };
        let statics =
            meta.source.iter().chain(&meta.version).map(|at| (at, at.expression.root(), Region::Expansion));
        for (attribute, id, region) in
            statics.chain(meta.keys.iter().map(|(at, key)| (at, *key, Region::Body)))
        {
            let text = Text { expression: &attribute.expression, map: &attribute.map, region, nested: None };
            Walker { declaration: self, bound: Vec::new(), visit }.expression(&text, id, false);
        }
    }

    pub fn visit_references_of<'a>(&'a self, part: &'a Part, visit: &mut dyn FnMut(Reference<'a>)) {
        // Of an import's target only the keys are evaluated, and `Meta` has those.
        if part.name == PartName::Value && matches!(self.symbol, Symbol::Variable(_))
            || self.symbol.is_import() && part.name == PartName::IMPORT_TARGET
        {
            return;
        }
        let mut walker = Walker { declaration: self, bound: Vec::new(), visit };
        part.visit_formulas(&mut |nested| {
            let (expression, site) = (&nested.formula.expression, nested.formula.site);
            let Some(map) = &part.site(site).map else { return };
            let region = match nested.region {
                // The resource's own connection serves all its provisioners.
                Region::Connection { .. } if part.name == PartName::Connection => {
                    Region::Connection { on_destroy: self.has_destroy_provisioner() }
                }
                region => region,
            };
            let text = Text { expression, map, region, nested: Some(nested) };
            walker.expression(&text, expression.root(), false);
        });
    }

    fn has_destroy_provisioner(&self) -> bool {
        let is_destroy =
            |provisioner: &Provisioner| matches!(provisioner, Provisioner::Block { on_destroy: true, .. });
        let definition = self.part(&PartName::Provisioners).map(|part| &*part.definition);
        matches!(definition, Some(Definition::Provisioners(all)) if all.iter().any(is_destroy))
    }
}

/// The expression that is being walked, and where it stands.
struct Text<'a, 'n> {
    expression: &'a Expression,
    map: &'a SourceMap,
    region: Region,
    /// Absent in a meta-argument that is no part, such as `source`.
    nested: Option<&'n Nested<'a>>,
}

struct Walker<'a, 'v> {
    declaration: &'a Declaration,
    /// The symbols of the enclosing `for` expressions.
    bound: Vec<&'a Name>,
    visit: &'v mut dyn FnMut(Reference<'a>),
}

impl<'a> Walker<'a, '_> {
    fn expression(&mut self, text: &Text<'a, '_>, id: ExprId, guarded: bool) {
        let mut each =
            |ids: &[ExprId], guarded| ids.iter().for_each(|id| self.expression(text, *id, guarded));
        match &text.expression[id] {
            Expr::Symbol(_) | Expr::Attribute { .. } | Expr::Index { .. } | Expr::Splat { .. } => {
                self.chain(text, id, guarded);
            }
            Expr::Binary { operator: BinaryOperator::And | BinaryOperator::Or, left, right } => {
                each(&[*left, *right], true)
            }
            Expr::Conditional { condition, then, otherwise } => {
                each(&[*condition], guarded);
                each(&[*then, *otherwise], true);
            }
            Expr::Call(call) if call.name == "nameof" => {
                let is_self =
                    |id: ExprId| matches!(&text.expression[id], Expr::Symbol(name) if name == "self");
                let of_self = !call.expands && matches!(*call.arguments, [only] if is_self(only));
                self.emit(text, Target::NameOf(of_self), text.map.span(id), SmallVec::new(), guarded);
            }
            // Its second argument is a type.
            Expr::Call(call) if matches!(call.name.as_str(), "convert" | "core::convert") => {
                each(call.arguments.get(..1).unwrap_or_default(), guarded)
            }
            Expr::Call(call) => each(&call.arguments, guarded || matches!(call.name.as_str(), "try" | "can")),
            Expr::For(node) => {
                each(&[node.collection], guarded);
                let depth = self.bound.len();
                self.bound.extend(node.symbols());
                for id in node.key.into_iter().chain([node.value]).chain(node.condition) {
                    self.expression(text, id, true);
                }
                self.bound.truncate(depth);
            }
            Expr::Object(object) => {
                text.expression
                    .computed_items(object)
                    .for_each(|item| each(&[item.key, item.value], guarded));
            }
            Expr::Invalid | Expr::Null | Expr::Bool(_) | Expr::Int(_) | Expr::Number(_) => {}
            Expr::String(_) | Expr::SplatItem => {}
            other => other.children().for_each(|child| self.expression(text, child, guarded)),
        }
    }

    fn chain(&mut self, text: &Text<'a, '_>, id: ExprId, guarded: bool) {
        let mut steps: SmallVec<[Access<'a>; 8]> = SmallVec::new();
        let start = self.steps(text, id, guarded, &mut steps);
        let Expr::Symbol(root) = &text.expression[start] else {
            return self.expression(text, start, guarded);
        };
        if self.bound.contains(&root) {
            return;
        }
        let (target, taken) = self.target(text, root, &steps);
        let span = if taken == 0 { text.map.span(start) } else { steps[taken - 1].span };
        self.emit(text, target, span, SmallVec::from_slice(&steps[taken..]), guarded);
    }

    /// Gathers the steps that end at `id`, walks their keys, and gives the node that they start from.
    fn steps(
        &mut self,
        text: &Text<'a, '_>,
        id: ExprId,
        guarded: bool,
        steps: &mut SmallVec<[Access<'a>; 8]>,
    ) -> ExprId {
        let (base, kind, is_literal) = match &text.expression[id] {
            Expr::Attribute { base, name } => (*base, AccessKind::Attribute(name), true),
            Expr::Index { base, key } => {
                self.expression(text, *key, guarded);
                match &text.expression[*key] {
                    Expr::String(name) => (*base, AccessKind::Index(Some(name)), true),
                    key => (*base, AccessKind::Index(None), matches!(key, Expr::Int(_))),
                }
            }
            Expr::Splat { base, .. } => (*base, AccessKind::Splat, false),
            _ => return id,
        };
        let inner = text.expression.unwrapped(base);
        let start = self.steps(text, inner, guarded, steps);
        let is_static = is_literal && inner == base && steps.last().is_none_or(|step| step.is_static);
        let span = Span { start: text.map.span(start).start, ..text.map.span(id) };
        steps.push(Access { kind, span, is_static });
        if let Expr::Splat { each, .. } = text.expression[id] {
            self.steps(text, each, guarded, steps);
        }
        start
    }

    /// What a root names, and how many of the steps belong to that name.
    fn target(&self, text: &Text<'a, '_>, root: &'a Name, steps: &[Access<'a>]) -> (Target<'a>, usize) {
        let dynamics = text.nested.iter().flat_map(|nested| &nested.dynamics);
        if let Some(dynamic) = dynamics.rev().find(|dynamic| dynamic.iterator == *root) {
            return (Target::Iterator(root, dynamic.site), 0);
        }
        let name =
            |index: usize| if index == 0 { Some(root) } else { steps.get(index - 1)?.static_attribute() };
        match root.as_str() {
            "self" => (Target::Own, 0),
            "count" => (Target::Count, 0),
            "each" => (Target::Each, 0),
            "path" => (Target::Path, 0),
            "terraform" | "tofu" => (Target::Tool(root), 0),
            "caller" if self.declaration.symbol.is_action() => (Target::Tool(root), 0),
            "local" if let Some(scoped) = name(1).and_then(|local| self.scoped_local(text, local)) => {
                (scoped, 1)
            }
            _ if let Some((symbol, length)) = named_symbol(name) => (Target::Symbol(symbol), length - 1),
            _ => (Target::Incomplete(root), 0),
        }
    }

    /// A local does not see itself, so that it can build on an outer one of its name.
    fn scoped_local(&self, text: &Text, name: &'a Name) -> Option<Target<'a>> {
        let nested = text.nested;
        for (levels_out, dynamic) in nested.iter().flat_map(|nested| nested.dynamics.iter().rev()).enumerate()
        {
            let position = dynamic.locals.binary_search_by(|(local, _)| local.cmp(name)).ok();
            if position.is_some() && (levels_out > 0 || position != nested?.defines) {
                return Some(Target::ScopedLocal(name, Some(dynamic.site)));
            }
        }
        let local = &self.declaration.part(&PartName::Local(name.clone()))?.name;
        // A module's source is read before its block has any locals.
        let is_visible = nested.map_or(text.region == Region::Body, |nested| nested.part.name != *local);
        is_visible.then_some(Target::ScopedLocal(name, None))
    }

    fn emit(
        &mut self,
        text: &Text<'a, '_>,
        target: Target<'a>,
        span: Span,
        steps: SmallVec<[Access<'a>; 3]>,
        guarded: bool,
    ) {
        let nested = text.nested;
        (self.visit)(Reference {
            target,
            span,
            steps,
            region: text.region,
            dormant: nested.is_some_and(|nested| nested.dormant),
            in_dynamic_local: nested.is_some_and(|nested| nested.defines.is_some()),
            part: nested.map(|nested| nested.part),
            site: nested.map_or(SiteId(0), |nested| nested.formula.site),
            guarded,
        });
    }
}
