//! Follows secrets through a whole configuration: back to where they come from, then on to their copies.
//!
//! Invariant: covers only grow, so the verdict does not depend on the order of declarations or of edits.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use tflive_config::{Configuration, Declaration, FolderId, ModuleId, PartName, Symbol};
use tflive_providers::{Schemas, copied_arguments, derived_attributes};
use tflive_syntax::Name;

use super::cover::{Cover, Secrecy, Step};
use super::flows::{Flow, Holder, Piece, Setting, Tracer, flatten};
use super::rules::{Rule, Rules};

/// What is secret about one holder in one module.
#[derive(Default)]
pub(crate) struct Ruling {
    pub marked: Cover,
    /// What is secret by rule, or is passed whole to a secret place. The text that gives it is secret too.
    pub given: Cover,
    /// That, and what it takes from other hidden values.
    pub hidden: Cover,
}

impl Ruling {
    /// What a flow from this holder hides in the value that it goes to.
    pub fn passes_on(&self, flow: &Flow) -> Cover {
        let cover = self.hidden.at(&flow.path);
        match flow.is_whole {
            // Marks follow a value more exactly than flows can.
            _ if cover.is_empty() || self.marked.at(&flow.path).is_whole() => Cover::default(),
            true => cover.below(&flow.to),
            false if cover.has_secret() => Cover::all(Secrecy::Likely).below(&flow.to),
            false => Cover::default(),
        }
    }
}

/// The rulings on a configuration. It holds nothing else of the configuration, so it outlives edits.
#[derive(Default)]
pub(crate) struct Verdict {
    positions: FxHashMap<(ModuleId, Holder), usize>,
    rulings: Vec<Ruling>,
    children: FxHashMap<(ModuleId, Name), ModuleId>,
    /// A hash of the `Facts` of each declaration, to tell whether an edit can change a ruling.
    fingerprints: FxHashMap<(FolderId, Symbol), u64>,
}

/// All that the verdict takes from one declaration.
#[derive(Default, Hash)]
struct Facts {
    /// Its holders, each with the flows into it.
    holders: Vec<(Holder, Vec<Flow>)>,
    concealed: Vec<Flow>,
    /// Whether it is sensitive, ephemeral and broken.
    flags: [bool; 3],
    parts: Vec<PartName>,
}

impl Facts {
    fn of(config: &Configuration, folder: FolderId, declaration: &Declaration) -> Self {
        let Declaration { symbol, outline, parts, .. } = declaration;
        let mut facts = Self {
            holders: vec![(Holder::value(symbol.clone()), Vec::new())],
            flags: [outline.sensitive, outline.ephemeral, outline.broken],
            parts: parts.iter().map(|part| part.name.clone()).collect(),
            ..Self::default()
        };
        if let Symbol::Resource { kind, .. } = symbol {
            let is_written = |name: &str| declaration.part(&PartName::Argument(name.into())).is_some();
            let (own, step) =
                (|| Flow::of(Holder::value(symbol.clone())), |name: &str| vec![Step::Name(name.into())]);
            let copies = copied_arguments(kind).iter().filter(|(from, _)| is_written(from));
            facts.holders[0].1.extend(copies.map(|(from, to)| Flow {
                path: step(from),
                to: step(to),
                ..own()
            }));
            let derived = derived_attributes(kind).iter();
            facts.holders[0].1.extend(derived.map(|to| Flow { to: step(to), is_whole: false, ..own() }));
        }
        // A connection that only inherits has credentials, but no formula of its own.
        let holders = parts.iter().map(|part| Holder::of_part(symbol, &part.name).0);
        facts
            .holders
            .extend(holders.filter(|it| it.piece != Piece::Value).map(|holder| (holder, Vec::new())));
        for nested in parts.iter().flat_map(|part| part.formulas()) {
            let setting = Setting { config, folder, declaration: Some(declaration), nested: Some(&nested) };
            let mut tracer = Tracer::new(setting, &nested.formula.expression);
            let mut flows = tracer.flows(nested.formula.expression.root());
            let (holder, mut path) = Holder::of_formula(symbol, &nested);
            // `provisioner = EXPR` gives the arguments of one provisioner, or of a list of them.
            if holder.piece == Piece::Part(PartName::Provisioners) && path.is_empty() {
                (flows, path) = (flatten(flows), vec![Step::Element, Step::Name("values".into())]);
            }
            flows.iter_mut().for_each(|flow| drop(flow.to.splice(..0, path.iter().cloned())));
            match holder.piece {
                Piece::Value => facts.holders[0].1.extend(flows),
                _ => facts.holders.push((holder, flows)),
            }
            facts.concealed.extend(tracer.concealed.into_iter().filter(|flow| flow.is_whole));
        }
        facts
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

/// A flow between two rulings.
struct Edge {
    source: usize,
    target: usize,
    flow: Flow,
}

/// Works out a `Verdict`.
struct Judge<'a> {
    config: &'a Configuration,
    rules: Rules<'a>,
    verdict: Verdict,
    /// For each ruling: its folder, and whether its value is the attributes of a block.
    holders: Vec<(Option<FolderId>, bool)>,
    edges: Vec<Edge>,
}

impl Verdict {
    pub fn reach(config: &Configuration, schemas: &Schemas) -> Self {
        let (verdict, holders, edges) = <_>::default();
        let mut judge = Judge { config, rules: Rules::new(config, schemas), verdict, holders, edges };
        let mut modules: FxHashMap<FolderId, Vec<ModuleId>> = FxHashMap::default();
        for (id, module) in config.modules() {
            judge.verdict.children.extend(module.caller.clone().map(|call| (call, id)));
            module.folder().into_iter().for_each(|folder| modules.entry(folder).or_default().push(id));
        }
        for (folder, modules) in modules {
            for declaration in config.in_dependency_order(folder) {
                let facts = Facts::of(config, folder, declaration);
                judge.verdict.fingerprints.insert((folder, declaration.symbol.clone()), facts.fingerprint());
                modules.iter().for_each(|module| judge.add(*module, &declaration.symbol, &facts));
            }
        }
        judge.spread(
            |edge| (edge.target, edge.source),
            |Edge { flow, .. }, target| match flow.is_whole {
                true => target.given.at(&flow.to).or(&target.marked.at(&flow.to)),
                false => Cover::default(),
            },
            |judge, edge, cover| judge.give(edge.source, &edge.flow, cover),
        );
        judge.verdict.rulings.iter_mut().for_each(|ruling| ruling.hidden = ruling.given.clone());
        judge.spread(
            |edge| (edge.source, edge.target),
            |edge, source| source.passes_on(&edge.flow),
            |judge, edge, cover| judge.copy(edge.target, &cover),
        );
        judge.verdict
    }

    /// Whether edits of these declarations have left all that was judged as it was, if the modules are the same.
    pub fn holds_after<'a>(
        &self,
        config: &Configuration,
        edited: impl IntoIterator<Item = &'a (FolderId, Symbol)>,
    ) -> bool {
        let is_alike = |key @ (folder, symbol): &(FolderId, Symbol)| {
            let facts =
                config.declaration(*folder, symbol).map(|declared| Facts::of(config, *folder, declared));
            facts.map(|facts| facts.fingerprint()).as_ref() == self.fingerprints.get(key)
        };
        edited.into_iter().all(is_alike)
    }

    pub fn ruling(&self, module: ModuleId, holder: Holder) -> Option<&Ruling> {
        Some(&self.rulings[*self.positions.get(&(module, holder))?])
    }

    pub fn rulings(&self) -> impl Iterator<Item = (ModuleId, &Holder, &Ruling)> {
        self.positions.iter().map(|((module, holder), position)| (*module, holder, &self.rulings[*position]))
    }

    pub fn child(&self, module: ModuleId, call: &Name) -> Option<ModuleId> {
        self.children.get(&(module, call.clone())).copied()
    }
}

impl Judge<'_> {
    fn position(&mut self, module: ModuleId, holder: &Holder) -> usize {
        let Verdict { positions, rulings, .. } = &mut self.verdict;
        *positions.entry((module, holder.clone())).or_insert_with(|| {
            let folder = self.config.module(module).and_then(|module| module.folder());
            let Rule { marked, hidden } =
                folder.map(|folder| self.rules.of(folder, holder)).unwrap_or_default();
            let has_attributes = holder.piece == Piece::Value
                && matches!(holder.symbol, Symbol::Resource { .. } | Symbol::Provider(_) | Symbol::Module(_));
            self.holders.push((folder, has_attributes));
            rulings.push(Ruling { marked, given: hidden, ..Ruling::default() });
            rulings.len() - 1
        })
    }

    fn link(&mut self, from: ModuleId, flow: Flow, target: usize) {
        let source = self.position(from, &flow.from);
        self.edges.push(Edge { source, target, flow });
    }

    fn add(&mut self, module: ModuleId, symbol: &Symbol, facts: &Facts) {
        for (holder, flows) in &facts.holders {
            let target = self.position(module, holder);
            flows.iter().for_each(|flow| self.link(module, flow.clone(), target));
        }
        for flow in &facts.concealed {
            let source = self.position(module, &flow.from);
            self.give(source, flow, Cover::all(Secrecy::Likely));
        }
        let Some((caller, call)) = self.config.caller(module) else { return };
        let (own, call) = (Holder::value(symbol.clone()), Symbol::Module(call.clone()));
        match symbol {
            Symbol::Variable(name) => {
                let argument = Holder::of_part(&call, &PartName::Argument(name.clone())).0;
                let target = self.position(module, &own);
                self.link(caller, Flow::of(argument), target);
            }
            Symbol::Output(name) => {
                let target = self.position(caller, &Holder::value(call));
                self.link(module, Flow { to: vec![Step::named(name)], ..Flow::of(own) }, target);
            }
            _ => {}
        }
    }

    /// Carries covers along the edges until none grows. `ends` gives an edge's start and end in this direction.
    fn spread(
        &mut self,
        ends: fn(&Edge) -> (usize, usize),
        carried: fn(&Edge, &Ruling) -> Cover,
        deliver: fn(&mut Self, &Edge, Cover) -> bool,
    ) {
        let mut edges = std::mem::take(&mut self.edges);
        edges.sort_by_key(|edge| ends(edge).0);
        let mut waiting: VecDeque<_> = (0..self.verdict.rulings.len()).collect();
        let mut is_waiting = vec![true; waiting.len()];
        while let Some(start) = waiting.pop_front() {
            is_waiting[start] = false;
            let first = edges.partition_point(|edge| ends(edge).0 < start);
            for edge in edges[first..].iter().take_while(|edge| ends(edge).0 == start) {
                let (cover, end) = (carried(edge, &self.verdict.rulings[start]), ends(edge).1);
                if !cover.is_empty()
                    && deliver(self, edge, cover)
                    && !std::mem::replace(&mut is_waiting[end], true)
                {
                    waiting.push_back(end);
                }
            }
        }
        self.edges = edges;
    }

    /// Notes that what a flow takes from its source is passed to a secret place.
    fn give(&mut self, source: usize, flow: &Flow, cover: Cover) -> bool {
        let mut cover = cover.below(&flow.path);
        let (folder, has_attributes) = self.holders[source];
        if !has_attributes {
            return self.verdict.rulings[source].given.absorb(&cover.simplified());
        }
        // A block is no secret for being passed to a secret place, and neither are its identity and arguments.
        let declaration = folder.and_then(|folder| self.config.declaration(folder, &flow.from.symbol));
        let is_module = matches!(flow.from.symbol, Symbol::Module(_));
        let is_result = |name: &Name| {
            let is_written =
                declaration.is_some_and(|it| it.part(&PartName::Argument(name.clone())).is_some());
            !is_written && !matches!(name.as_str(), "id" | "arn" | "name")
        };
        cover.members.retain(|step, member| {
            matches!(step, Step::Name(name) if is_module || member.has_secret() && is_result(name))
        });
        self.verdict.rulings[source].given.absorb(&Cover { members: cover.members, ..Cover::default() })
    }

    /// Notes that a holder has a copy of something hidden.
    fn copy(&mut self, target: usize, cover: &Cover) -> bool {
        let hidden = &mut self.verdict.rulings[target].hidden;
        // Judging a whole block by name would overrule its schema.
        if self.holders[target].1 { hidden.absorb(cover) } else { hidden.absorb(&cover.simplified()) }
    }
}
