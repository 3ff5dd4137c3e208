//! What the graph says of single declarations: their graph cycles, and what defers the read of a data source.

use rustc_hash::FxHashMap;

use super::components::components_from;
use super::graph_cycles::GraphAnalysis;
use super::prerequisites::Upstream;
use super::{Graph, GraphCycleId, Node, Prerequisites, Site};
use crate::configuration::names::{NameIndex, Via};
use crate::configuration::{Configuration, FolderId, ModuleId, PartName, Symbol};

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

/// The declarations of each folder that an edit may have given other edges.
pub(in crate::configuration) type Rewired = FxHashMap<FolderId, Vec<Symbol>>;

impl Configuration {
    /// `None` for a declaration that is in no graph cycle and waits for nothing.
    pub fn graph_facts(&self, module: ModuleId, symbol: &Symbol) -> Option<&GraphFacts> {
        self.analyses.facts.get(&(module, symbol.clone()))
    }

    pub fn all_graph_facts(&self) -> impl Iterator<Item = (ModuleId, &Symbol, &GraphFacts)> {
        self.analyses.facts.iter().map(|((module, symbol), facts)| (*module, symbol, facts))
    }

    /// Brings the graph facts up to date, and gives the declarations whose facts differ from before.
    /// With no `rewired`, any edge may be new.
    pub(in crate::configuration) fn analyse_graph(
        &mut self,
        rewired: Option<&Rewired>,
    ) -> Vec<(ModuleId, Symbol)> {
        let graph = self.graph();
        let starts = rewired.map_or_else(|| (0..graph.size).collect(), |rewired| suspects(&graph, rewired));
        let components = components_from(graph.size(), starts, |node| graph.edges_of(node).into_iter());
        let mut facts = waits(&graph, &components);
        for &(target, import) in &graph.imports {
            let [target, import] = [target, import]
                .map(|node| graph.describe(Node(node)).map(|(module, it, _)| (module, it.symbol.clone())));
            let (Some(target), Some(import)) = (target, import) else { continue };
            let imports = &mut facts.entry(target).or_default().imports;
            imports.insert(imports.partition_point(|known| *known < import), import);
        }
        let cycles = graph.analyses(&components);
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

/// Nodes that lead to every cycle: one either was there before the edit, or holds a new edge.
fn suspects(graph: &Graph, rewired: &Rewired) -> Vec<u32> {
    let node = |site: Site, symbol: &Symbol| match site.names.find(symbol) {
        // The edges of a call's arguments start in the called module.
        Some((slot, _)) => graph.whole(site, slot),
        // What named an output that is gone now waits for the whole module.
        None => graph.completion(site.id).0,
    };
    let configuration = graph.configuration;
    let members = configuration.analyses.cycles.iter().flat_map(|cycle| &cycle.members);
    let mut nodes: Vec<_> = members.filter_map(|(id, symbol)| Some(node(graph.site(*id)?, symbol))).collect();
    // The edges to imports and to providers are written far from the resources that they start at.
    nodes.extend(graph.imports.iter().map(|(_, import)| import));
    for site in graph.sites() {
        nodes.extend(site.names.listing().providers.iter().map(|slot| site.base + slot));
        let symbols = configuration.tree.folder(site.id).and_then(|folder| rewired.get(&folder));
        nodes.extend(symbols.into_iter().flatten().map(|symbol| node(site, symbol)));
    }
    nodes
}

fn waits(graph: &Graph, cycles: &[Vec<u32>]) -> FxHashMap<(ModuleId, Symbol), GraphFacts> {
    let (mut upstream, mut facts) = (Upstream::new(graph, cycles), FxHashMap::default());
    for site in graph.sites() {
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
