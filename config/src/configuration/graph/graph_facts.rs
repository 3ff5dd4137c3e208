//! What the graph says of single declarations: their graph cycles, and what defers the read of a data source.

use rustc_hash::FxHashMap;

use super::graph_cycles::GraphAnalysis;
use super::prerequisites::Upstream;
use super::{Graph, GraphCycleId, Node, Prerequisites, Site};
use crate::configuration::names::{NameIndex, Via};
use crate::configuration::{Configuration, ModuleId, PartName, Symbol};

/// What the evaluator needs to know of a declaration's place in Terraform's graph.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GraphFacts {
    /// Equal for the members of one graph cycle, and unchanged by unrelated edits. A call in several has the first.
    pub graph_cycle: Option<GraphCycleId>,
    /// Of a data source: the managed resources whose pending creation defers its read.
    pub waits_for: Prerequisites,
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
        let mut facts = waits(&graph);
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

fn waits(graph: &Graph) -> FxHashMap<(ModuleId, Symbol), GraphFacts> {
    let (mut upstream, mut facts) = (Upstream::new(graph), FxHashMap::default());
    for site in graph.order.iter().filter_map(|&id| graph.site(id)) {
        let sources = &site.names.listing().data_sources;
        if sources.is_empty() {
            continue;
        }
        let calls = std::iter::successors(graph.call(site.id), |(caller, ..)| graph.call(caller.id));
        let inherited = calls.map(|(caller, slot, _)| explicit(graph, &mut upstream, caller, slot));
        let inherited = Prerequisites::new(Vec::new(), inherited.collect());
        for (slot, source) in site.names.listed(sources) {
            let mut earlier = vec![inherited.clone(), explicit(graph, &mut upstream, site, slot)];
            earlier.extend(source.part(&PartName::Conditions).map(|_| upstream.of(site.base + slot)));
            let named = site.names[slot].links.iter().filter(|link| link.from == Via::Direct);
            let managed = named.filter_map(|link| upstream.resource(site.base + link.to));
            let waits_for = Prerequisites::new(managed.collect(), earlier);
            if !waits_for.is_empty() {
                facts.insert(
                    (site.id, source.symbol.clone()),
                    GraphFacts { waits_for, ..GraphFacts::default() },
                );
            }
        }
    }
    facts
}

/// What a block's `depends_on` stands for: a resource for itself, and anything else for all that it needs.
fn explicit(graph: &Graph, upstream: &mut Upstream, site: Site, slot: NameIndex) -> Prerequisites {
    let (mut resources, mut earlier) = (Vec::new(), Vec::new());
    for link in site.names[slot].links.iter().filter(|link| link.from == Via::DependsOn) {
        match site.names[link.to].symbol {
            Symbol::Resource { .. } => resources.extend(upstream.resource(graph.follow(site, link))),
            _ => earlier.push(upstream.of(graph.follow(site, link))),
        }
    }
    Prerequisites::new(resources, earlier)
}
