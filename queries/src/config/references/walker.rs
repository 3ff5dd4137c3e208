//! Finds the references of a declaration, keeping track of the names in scope.

use smallvec::SmallVec;
use tflive_syntax::{BinaryOperator, Expr, ExprId, Expression, Name, SourceMap, Span};

use super::{Access, AccessKind, Reference, Region, Target};
use crate::config::address::named_symbol;
use crate::config::{
    Connection, Declaration, Definition, Dynamic, Formula, NestedBlock, Part, PartName, Provisioner, SiteId,
    Symbol,
};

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
            let mut walker = Walker::new(self, None, visit);
            // A module's source is read before its block has any locals.
            walker.sees_block_locals = region == Region::Body;
            let text = Text {
                expression: &attribute.expression,
                map: &attribute.map,
                site: SiteId(0),
                region,
                dormant: false,
            };
            walker.expression(&text, id, false);
        }
    }

    pub fn visit_references_of<'a>(&'a self, part: &'a Part, visit: &mut dyn FnMut(Reference<'a>)) {
        let mut walker = Walker::new(self, Some(part), visit);
        let region = match &part.name {
            PartName::Value if matches!(self.symbol, Symbol::Variable(_)) => return,
            PartName::Count | PartName::ForEach | PartName::Enabled | PartName::Providers => {
                Region::Expansion
            }
            _ => Region::Body,
        };
        walker.definition(&part.definition, region);
    }

    fn has_destroy_provisioner(&self) -> bool {
        let is_destroy =
            |provisioner: &Provisioner| matches!(provisioner, Provisioner::Block { on_destroy: true, .. });
        let definition = self.part(&PartName::Provisioners).map(|part| &*part.definition);
        matches!(definition, Some(Definition::Provisioners(all)) if all.iter().any(is_destroy))
    }
}

struct Text<'a> {
    expression: &'a Expression,
    map: &'a SourceMap,
    site: SiteId,
    region: Region,
    dormant: bool,
}

/// A `dynamic` block around the formula.
struct Scope<'a> {
    site: SiteId,
    dynamic: &'a Dynamic,
    /// The local whose expression is being walked, which does not see itself.
    defining: Option<&'a Name>,
}

struct Walker<'a, 'v> {
    declaration: &'a Declaration,
    part: Option<&'a Part>,
    sees_block_locals: bool,
    dormant: bool,
    scopes: Vec<Scope<'a>>,
    /// The symbols of the enclosing `for` expressions.
    bound: Vec<&'a Name>,
    visit: &'v mut dyn FnMut(Reference<'a>),
}

impl<'a, 'v> Walker<'a, 'v> {
    fn new(
        declaration: &'a Declaration,
        part: Option<&'a Part>,
        visit: &'v mut dyn FnMut(Reference<'a>),
    ) -> Self {
        Self {
            declaration,
            part,
            sees_block_locals: true,
            dormant: false,
            scopes: Vec::new(),
            bound: Vec::new(),
            visit,
        }
    }

    fn definition(&mut self, definition: &'a Definition, region: Region) {
        match definition {
            Definition::Formula(formula) => self.formula(formula, region),
            Definition::Blocks(blocks) => blocks.iter().for_each(|block| self.block(block)),
            Definition::Conditions(conditions) => {
                for condition in conditions {
                    let kind = condition.kind;
                    self.formula(&condition.condition, Region::Condition { kind, is_message: false });
                    self.formula(&condition.message, Region::Condition { kind, is_message: true });
                }
            }
            Definition::Connection(connection) => {
                self.connection(connection, self.declaration.has_destroy_provisioner());
            }
            Definition::Provisioners(provisioners) => {
                provisioners.iter().for_each(|each| self.provisioner(each))
            }
        }
    }

    fn provisioner(&mut self, provisioner: &'a Provisioner) {
        match provisioner {
            Provisioner::Value(formula) => self.formula(formula, Region::ProvisioningValue),
            &Provisioner::Block { on_destroy, ref arguments, ref connection, .. } => {
                arguments
                    .iter()
                    .for_each(|(_, formula)| self.formula(formula, Region::Provisioner { on_destroy }));
                connection.iter().for_each(|connection| self.connection(connection, on_destroy));
            }
        }
    }

    fn connection(&mut self, connection: &'a Connection, on_destroy: bool) {
        match connection {
            Connection::Value(formula) => self.formula(formula, Region::ProvisioningValue),
            Connection::Block { inherit, arguments, .. } => {
                inherit.iter().for_each(|formula| self.formula(formula, Region::Inherit));
                arguments
                    .iter()
                    .for_each(|(_, formula)| self.formula(formula, Region::Connection { on_destroy }));
            }
        }
    }

    fn block(&mut self, block: &'a NestedBlock) {
        let (depth, dormant) = (self.scopes.len(), self.dormant);
        if let Some(dynamic) = &block.dynamic {
            // Terraform resolves these at every depth before it expands anything.
            self.dormant = false;
            self.formula(&dynamic.for_each, Region::Body);
            self.scopes.push(Scope { site: block.site, dynamic, defining: None });
            for (name, formula) in &dynamic.locals {
                self.scopes[depth].defining = Some(name);
                self.formula(formula, Region::Body);
            }
            self.scopes[depth].defining = None;
            dynamic.labels.iter().for_each(|labels| self.formula(labels, Region::Body));
            self.dormant = dormant || !has_items(&dynamic.for_each.expression);
        }
        block.fields.iter().for_each(|(_, definition)| self.definition(definition, Region::Body));
        self.scopes.truncate(depth);
        self.dormant = dormant;
    }

    fn formula(&mut self, formula: &'a Formula, region: Region) {
        let Some(map) = self.part.and_then(|part| part.site(formula.site).map.as_ref()) else { return };
        let text =
            Text { expression: &formula.expression, map, site: formula.site, region, dormant: self.dormant };
        self.expression(&text, formula.expression.root(), false);
    }

    fn expression(&mut self, text: &Text<'a>, id: ExprId, guarded: bool) {
        let mut each =
            |ids: &[ExprId], guarded| ids.iter().for_each(|id| self.expression(text, *id, guarded));
        match &text.expression[id] {
            Expr::Invalid | Expr::Null | Expr::Bool(_) | Expr::Int(_) | Expr::Number(_) | Expr::String(_) => {
            }
            Expr::SplatItem => {}
            Expr::Symbol(_) | Expr::Attribute { .. } | Expr::Index { .. } | Expr::Splat { .. } => {
                self.chain(text, id, guarded);
            }
            Expr::Template(items) | Expr::Tuple(items) => each(items, guarded),
            Expr::Interpolation(inner) | Expr::Join(inner) | Expr::Parenthesized(inner) => {
                each(&[*inner], guarded)
            }
            Expr::Unary { operand, .. } => each(&[*operand], guarded),
            Expr::Object(object) => {
                object.items.iter().for_each(|item| each(&[item.key, item.value], guarded))
            }
            Expr::Binary { operator, left, right } => {
                each(
                    &[*left, *right],
                    guarded || matches!(operator, BinaryOperator::And | BinaryOperator::Or),
                );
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
                self.bound.extend(node.key_symbol.iter().chain([&node.value_symbol]));
                for id in node.key.into_iter().chain([node.value]).chain(node.condition) {
                    self.expression(text, id, true);
                }
                self.bound.truncate(depth);
            }
        }
    }

    fn chain(&mut self, text: &Text<'a>, id: ExprId, guarded: bool) {
        let mut steps: SmallVec<[Access<'a>; 8]> = SmallVec::new();
        let start = self.steps(text, id, guarded, &mut steps);
        let Expr::Symbol(root) = &text.expression[start] else {
            return self.expression(text, start, guarded);
        };
        if self.bound.contains(&root) {
            return;
        }
        let (target, taken) = self.target(root, &steps);
        let span = if taken == 0 { text.map.span(start) } else { steps[taken - 1].span };
        self.emit(text, target, span, SmallVec::from_slice(&steps[taken..]), guarded);
    }

    /// Gathers the steps that end at `id`, walks their keys, and gives the node that they start from.
    fn steps(
        &mut self,
        text: &Text<'a>,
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
    fn target(&self, root: &'a Name, steps: &[Access<'a>]) -> (Target<'a>, usize) {
        if let Some(scope) = self.scopes.iter().rev().find(|scope| scope.dynamic.iterator == *root) {
            return (Target::Iterator(root, scope.site), 0);
        }
        let name =
            |index: usize| if index == 0 { Some(root) } else { steps.get(index - 1)?.static_attribute() };
        let builtin = match root.as_str() {
            "self" => Some(Target::Own),
            "count" => Some(Target::Count),
            "each" => Some(Target::Each),
            "path" => Some(Target::Path),
            "terraform" | "tofu" => Some(Target::Tool(root)),
            "local" => match name(1).and_then(|local| self.scoped_local(local)) {
                Some(scoped) => return (scoped, 1),
                None => None,
            },
            _ => None,
        };
        match builtin {
            Some(target) => (target, 0),
            None => named_symbol(name).map_or((Target::Incomplete(root), 0), |(symbol, length)| {
                (Target::Symbol(symbol), length - 1)
            }),
        }
    }

    fn scoped_local(&self, name: &'a Name) -> Option<Target<'a>> {
        let defines = |scope: &&Scope| {
            scope.defining != Some(name)
                && scope.dynamic.locals.binary_search_by(|(local, _)| local.cmp(name)).is_ok()
        };
        if let Some(scope) = self.scopes.iter().rev().find(defines) {
            return Some(Target::ScopedLocal(name, Some(scope.site)));
        }
        let local = &self.declaration.part(&PartName::Local(name.clone()))?.name;
        let is_visible = self.sees_block_locals && self.part.is_none_or(|part| part.name != *local);
        is_visible.then_some(Target::ScopedLocal(name, None))
    }

    fn emit(
        &mut self,
        text: &Text,
        target: Target<'a>,
        span: Span,
        steps: SmallVec<[Access<'a>; 3]>,
        guarded: bool,
    ) {
        (self.visit)(Reference {
            target,
            span,
            steps,
            region: text.region,
            dormant: text.dormant,
            part: self.part,
            site: text.site,
            guarded,
        });
    }
}

/// Whether it is a tuple or object that is written out and not empty.
fn has_items(expression: &Expression) -> bool {
    match &expression[expression.unwrapped(expression.root())] {
        Expr::Tuple(items) => !items.is_empty(),
        Expr::Object(object) => !object.items.is_empty(),
        _ => false,
    }
}
