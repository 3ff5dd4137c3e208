//! What the graph says of single declarations: their graph cycles, and what defers the read of a data source.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::graph_cycles::GraphAnalysis;
use super::{Graph, GraphCycleId, Node, Site};
use crate::configuration::names::{NameIndex, Via};
use crate::configuration::{Configuration, ModuleId, PartName, Symbol};

/// What the evaluator needs to know of a declaration's place in Terraform's graph.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GraphFacts {
    /// Equal for the members of one graph cycle, and unchanged by unrelated edits. A call in several has the first.
    pub graph_cycle: Option<GraphCycleId>,
    /// Of a data source: the managed resources whose pending creation defers its read, sorted.
    pub waits_for: Arc<[(ModuleId, Symbol)]>,
    /// Of a resource: the `import` blocks that name it, sorted.
    pub imports: Vec<(ModuleId, Symbol)>,
}

#[derive(Clone, Default)]
pub(in crate::configuration) struct GraphAnalyses {
    pub(super) cycles: Vec<GraphAnalysis>,
    facts: FxHashMap<(ModuleId, Symbol), GraphFacts>,
}

impl Configuration {
    /// `None` for a declaration that is in no graph cycle and waits for nothing.
    pub fn graph_facts(&self, module: ModuleId, symbol: &Symbol) -> Option<&GraphFacts> {
        self.analyses.facts.get(&(module, symbol.clone()))
    }

    pub fn all_graph_facts(&self) -> impl Iterator<Item = (ModuleId, &Symbol, &GraphFacts)> {
        self.analyses.facts.iter().map(|((module, symbol), facts)| (*module, symbol, facts))
    }

    /// Works out all graph facts anew, and gives the declarations whose facts differ from before.
    pub(in crate::configuration) fn analyse_graph(&mut self) -> Vec<(ModuleId, Symbol)> {
        let graph = self.graph();
        let mut facts = Waits::new(&graph).facts();
        for &(target, import) in &graph.imports {
            let [target, import] = [target, import]
                .map(|node| graph.describe(Node(node)).map(|(module, it, _)| (module, it.symbol.clone())));
            let (Some(target), Some(import)) = (target, import) else { continue };
            let imports = &mut facts.entry(target).or_default().imports;
            imports.insert(imports.partition_point(|known| *known < import), import);
        }
        let cycles = graph.analyses();
        for cycle in &cycles {
            for member in &cycle.members {
                facts.entry(member.clone()).or_default().graph_cycle.get_or_insert(cycle.id);
            }
        }
        let old = std::mem::replace(&mut self.analyses, GraphAnalyses { cycles, facts }).facts;
        let new = &self.analyses.facts;
        let altered = new.iter().filter(|(key, facts)| old.get(key) != Some(facts)).map(|(key, _)| key);
        altered.chain(old.keys().filter(|key| !new.contains_key(key))).cloned().collect()
    }
}

struct Waits<'g, 'a> {
    graph: &'g Graph<'a>,
    /// For each node, the last search that reached it.
    visits: Vec<u32>,
    search: u32,
}

impl<'g, 'a> Waits<'g, 'a> {
    fn new(graph: &'g Graph<'a>) -> Self {
        Self { graph, visits: vec![0; graph.size()], search: 0 }
    }

    fn facts(mut self) -> FxHashMap<(ModuleId, Symbol), GraphFacts> {
        let graph = self.graph;
        let mut facts = FxHashMap::default();
        let mut of_calls: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
        for site in graph.order.iter().filter_map(|&id| graph.site(id)) {
            let sources = &site.names.listing().data_sources;
            if sources.is_empty() {
                continue;
            }
            let mut inherited = Vec::new();
            let calls = std::iter::successors(graph.call(site.id), |(caller, ..)| graph.call(caller.id));
            for (caller, slot, _) in calls {
                let waits = of_calls.entry(caller.base + slot).or_insert_with(|| self.explicit(caller, slot));
                inherited.extend(&*waits);
            }
            let shared = self.resources(inherited.clone());
            for (slot, source) in site.names.listed(sources) {
                let mut own = self.explicit(site, slot);
                if source.part(&PartName::Conditions).is_some() {
                    own.extend(self.upstream(vec![site.base + slot]));
                }
                let named = site.names[slot].links.iter().filter(|link| link.from == Via::Direct);
                let managed = named.filter(|link| site.names[link.to].symbol.is_managed());
                own.extend(managed.map(|link| site.base + link.to));
                let waits_for = if own.is_empty() {
                    shared.clone()
                } else {
                    self.resources([own, inherited.clone()].concat())
                };
                if !waits_for.is_empty() {
                    let key = (site.id, source.symbol.clone());
                    facts.insert(key, GraphFacts { waits_for, ..GraphFacts::default() });
                }
            }
        }
        facts
    }

    /// What a block's `depends_on` stands for: a resource for itself, and anything else for all that it needs.
    fn explicit(&mut self, site: Site, slot: NameIndex) -> Vec<u32> {
        let (mut resources, mut others) = (Vec::new(), Vec::new());
        for link in site.names[slot].links.iter().filter(|link| link.from == Via::DependsOn) {
            let is_resource = matches!(site.names[link.to].symbol, Symbol::Resource { .. });
            (if is_resource { &mut resources } else { &mut others }).push(self.graph.follow(site, link));
        }
        resources.extend(self.upstream(others));
        resources
    }

    /// The managed resources that these nodes are or depend on.
    fn upstream(&mut self, mut stack: Vec<u32>) -> Vec<u32> {
        self.search += 1;
        let mut found = Vec::new();
        while let Some(node) = stack.pop() {
            if std::mem::replace(&mut self.visits[node as usize], self.search) != self.search {
                stack.extend(self.graph.edges_of(node));
                found.extend(self.managed(node).map(|_| node));
            }
        }
        found
    }

    fn managed(&self, node: u32) -> Option<(ModuleId, &'a Symbol)> {
        let (module, declaration, _) = self.graph.describe(Node(node))?;
        declaration.symbol.is_managed().then_some((module, &declaration.symbol))
    }

    fn resources(&self, nodes: Vec<u32>) -> Arc<[(ModuleId, Symbol)]> {
        let mut resources: Vec<_> = nodes.into_iter().filter_map(|node| self.managed(node)).collect();
        resources.sort_unstable();
        resources.dedup();
        resources.into_iter().map(|(module, symbol)| (module, symbol.clone())).collect()
    }
}
