//! The cycles of the graph, each told in a way that does not depend on the history of edits.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use super::{Graph, Node, NodeKind, argument_position};
use crate::configuration::{Configuration, ModuleId, PartName, Symbol, Target};
use crate::finding::Place;

/// Made from the address of a graph cycle's first member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GraphCycleId(u64);

/// Declarations that all depend on each other in Terraform's graph.
#[derive(Clone, Debug)]
pub struct GraphCycle {
    pub id: GraphCycleId,
    /// Sorted by address. A module call is one when its expansion, its completion or an argument is.
    pub members: Vec<(ModuleId, Symbol)>,
    /// A shortest cycle through the first node by address: each step, and the reference that leads on.
    pub path: Vec<(ModuleId, Symbol, Option<Place>)>,
    /// It is only a block that names its own address, which has a finding already.
    pub own_address: bool,
}

/// A graph cycle without places, which edits may move.
#[derive(Clone)]
pub(super) struct GraphAnalysis {
    pub id: GraphCycleId,
    pub members: Vec<(ModuleId, Symbol)>,
    path: Vec<Step>,
}

impl Graph<'_> {
    /// Sorted by the address of their first nodes.
    pub(super) fn analyses(&self, components: &[Vec<u32>]) -> Vec<GraphAnalysis> {
        let tree = &self.configuration.tree;
        let mut analyses = Vec::new();
        for component in components {
            let describe = |node: u32| {
                let (module, declaration, kind) = self.describe(Node(node))?;
                Some(((tree.path(module), &declaration.symbol, kind), module, node))
            };
            let mut nodes: Vec<_> = component.iter().copied().filter_map(describe).collect();
            nodes.sort_unstable();
            let mut hasher = DefaultHasher::new();
            nodes[0].0.hash(&mut hasher);

            let mut members = Vec::new();
            for ((_, symbol, _), module, _) in &nodes {
                members.push((*module, (*symbol).clone()));
                if let (Symbol::Variable(name), Some((caller, _, call))) = (symbol, self.call(*module)) {
                    members.extend(argument_position(call, name).map(|_| (caller.id, call.symbol.clone())));
                }
            }
            members.sort_by_cached_key(|(module, symbol)| (tree.path(*module), symbol.clone()));
            members.dedup();

            let cycle = self.shortest_cycle(&nodes.iter().map(|(.., node)| *node).collect::<Vec<_>>());
            let step = |rank: usize| (nodes[rank].1, nodes[rank].0.1.clone(), nodes[rank].0.2);
            let path = cycle.into_iter().map(step).collect();
            let id = GraphCycleId(hasher.finish());
            analyses.push((nodes.swap_remove(0).0, GraphAnalysis { id, members, path }));
        }
        analyses.sort_by(|a, b| a.0.cmp(&b.0));
        analyses.into_iter().map(|(_, analysis)| analysis).collect()
    }

    /// Positions in `nodes`, which are strongly connected, starting with the first.
    fn shortest_cycle(&self, nodes: &[u32]) -> Vec<usize> {
        let ranks: FxHashMap<u32, usize> = nodes.iter().copied().zip(0..).collect();
        let mut reached_from = vec![None; nodes.len()];
        let mut queue = VecDeque::from([0]);
        while let Some(rank) = queue.pop_front() {
            let mut next: Vec<_> =
                self.edges_of(nodes[rank]).iter().filter_map(|node| ranks.get(node).copied()).collect();
            next.sort_unstable();
            // A block's use of its own address says nothing about the larger graph cycle around it.
            next.retain(|&next| next != rank || nodes.len() == 1);
            if next.first() == Some(&0) {
                let mut cycle: Vec<_> =
                    std::iter::successors(Some(rank), |&rank| reached_from[rank]).collect();
                cycle.reverse();
                return cycle;
            }
            for next in next {
                if reached_from[next].is_none() {
                    reached_from[next] = Some(rank);
                    queue.push_back(next);
                }
            }
        }
        unreachable!("a strongly connected component has a cycle through each of its nodes")
    }
}

type Step = (ModuleId, Symbol, NodeKind);

impl Configuration {
    pub fn graph_cycles(&self) -> Vec<GraphCycle> {
        let cycle = |GraphAnalysis { id, members, path }: &GraphAnalysis| {
            let steps = path.iter().zip(path.iter().cycle().skip(1));
            GraphCycle {
                id: *id,
                members: members.clone(),
                path: steps.map(|(from, to)| (from.0, from.1.clone(), self.leading(from, to))).collect(),
                own_address: matches!(path[..], [(_, Symbol::Resource { .. }, _)]),
            }
        };
        self.analyses.cycles.iter().map(cycle).collect()
    }

    /// The reference behind an edge, if it is written anywhere.
    fn leading(&self, (module, symbol, kind): &Step, to: &Step) -> Option<Place> {
        // Seen from a caller, an output is a reference to the call.
        let named = |from: ModuleId| match self.caller(to.0) {
            _ if to.0 == from => Some(to.1.clone()),
            Some((caller, call)) if caller == from => Some(Symbol::Module(call.clone())),
            _ => None,
        };
        let search = |module: ModuleId, symbol: &Symbol, wanted: &dyn Fn(&PartName) -> bool| {
            let (folder, target) = (self.tree.folder(module)?, named(module)?);
            let declaration = self.declaration(folder, symbol)?;
            let mut references = declaration.references();
            references.retain(|reference| {
                reference.part.is_none_or(|part| wanted(&part.name))
                    && matches!(&reference.target, Target::Symbol(symbol) if *symbol == target)
            });
            let output = self.declaration(folder, &target).zip(match &to.1 {
                Symbol::Output(name) => Some(name),
                _ => None,
            });
            let exact = output.and_then(|(call, name)| {
                references.iter().find_map(|it| it.member(call).filter(|(member, _)| *member == name))
            });
            let span = exact.map(|(_, span)| span).or(references.first().map(|reference| reference.span));
            let mentioned =
                || Some(declaration.mentions().iter().find(|mention| mention.symbol == target)?.span);
            self.place(folder, span.or_else(mentioned)?)
        };
        match (symbol, kind) {
            (_, NodeKind::Completion) => None,
            (Symbol::Module(_), _) => search(*module, symbol, &|part| !matches!(part, PartName::Argument(_))),
            (Symbol::Variable(name), _) => search(*module, symbol, &|_| true).or_else(|| {
                let (caller, call) = self.caller(*module)?;
                let call = Symbol::Module(call.clone());
                let is_argument =
                    |part: &PartName| matches!(part, PartName::Argument(argument) if argument == name);
                search(caller, &call, &is_argument)
                    .or_else(|| search(caller, &call, &|part| matches!(part, PartName::Local(_))))
            }),
            _ => search(*module, symbol, &|_| true),
        }
    }
}
