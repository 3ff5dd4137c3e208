//! What the graph says of single declarations: their knots, and what defers the read of a data source.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::knots::Tangle;
use super::{Graph, KnotId, Node, Site};
use crate::config::names::{Slot, Via};
use crate::config::{Configuration, Mode, ModuleId, PartName, Symbol};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ties {
    /// Equal for the members of one knot, and unchanged by unrelated edits. A call in several has the first.
    pub knot: Option<KnotId>,
    /// Of a data source: the managed resources whose pending creation defers its read, sorted.
    pub waits_for: Arc<[(ModuleId, Symbol)]>,
}

#[derive(Clone, Default)]
pub(in crate::config) struct Tangles {
    pub(super) knots: Vec<Tangle>,
    ties: FxHashMap<(ModuleId, Symbol), Ties>,
}

impl Configuration {
    /// `None` when there are none.
    pub fn ties(&self, module: ModuleId, symbol: &Symbol) -> Option<&Ties> {
        self.tangles.ties.get(&(module, symbol.clone()))
    }

    pub fn all_ties(&self) -> impl Iterator<Item = (ModuleId, &Symbol, &Ties)> {
        self.tangles.ties.iter().map(|((module, symbol), ties)| (*module, symbol, ties))
    }

    /// Works out all ties anew, and gives the declarations whose ties differ from before.
    pub(in crate::config) fn untangle(&mut self) -> Vec<(ModuleId, Symbol)> {
        let graph = self.graph();
        let mut ties = Waits::new(&graph).ties();
        let knots = graph.tangles();
        for knot in &knots {
            for member in &knot.members {
                ties.entry(member.clone()).or_default().knot.get_or_insert(knot.id);
            }
        }
        let old = std::mem::replace(&mut self.tangles, Tangles { knots, ties }).ties;
        let new = &self.tangles.ties;
        let altered = new.iter().filter(|(key, ties)| old.get(key) != Some(ties)).map(|(key, _)| key);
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

    fn ties(mut self) -> FxHashMap<(ModuleId, Symbol), Ties> {
        let graph = self.graph;
        let mut ties = FxHashMap::default();
        let mut of_calls: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
        for site in graph.order.iter().filter_map(|&id| graph.site(id)) {
            let sources = &site.names.listing().data_sources;
            if sources.is_empty() {
                continue;
            }
            let mut inherited = Vec::new();
            for (caller, slot, _) in
                std::iter::successors(graph.call(site.id), |(caller, ..)| graph.call(caller.id))
            {
                inherited.extend(
                    &*of_calls.entry(caller.base + slot).or_insert_with(|| self.explicit(caller, slot)),
                );
            }
            let shared = self.resources(inherited.clone());
            for (slot, source) in site.names.listed(sources) {
                let mut own = self.explicit(site, slot);
                if source.part(&PartName::Conditions).is_some() {
                    own.extend(self.upstream(vec![site.base + slot]));
                }
                let named = site.names[slot].links.iter().filter(|link| link.from == Via::Direct);
                own.extend(
                    named
                        .filter(|link| is_managed(&site.names[link.to].symbol))
                        .map(|link| site.base + link.to),
                );
                let waits_for = if own.is_empty() {
                    shared.clone()
                } else {
                    self.resources([own, inherited.clone()].concat())
                };
                if !waits_for.is_empty() {
                    ties.insert((site.id, source.symbol.clone()), Ties { knot: None, waits_for });
                }
            }
        }
        ties
    }

    /// What a block's `depends_on` stands for: a resource for itself, and anything else for all that it needs.
    fn explicit(&mut self, site: Site, slot: Slot) -> Vec<u32> {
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
        is_managed(&declaration.symbol).then_some((module, &declaration.symbol))
    }

    fn resources(&self, nodes: Vec<u32>) -> Arc<[(ModuleId, Symbol)]> {
        let mut resources: Vec<_> = nodes.into_iter().filter_map(|node| self.managed(node)).collect();
        resources.sort_unstable();
        resources.dedup();
        resources.into_iter().map(|(module, symbol)| (module, symbol.clone())).collect()
    }
}

fn is_managed(symbol: &Symbol) -> bool {
    matches!(symbol, Symbol::Resource { mode: Mode::Managed, .. })
}
