//! The graph as it is drawn: without the edges that others imply, and with its cycles told apart.

use rustc_hash::FxHashSet;
use tflive_syntax::Code;

use super::{Node, NodeKind, components};
use crate::configuration::{Configuration, Declaration, ModuleId, Symbol};
use crate::finding::{Finding, Place};

/// A declaration as `tflive graph` draws it.
pub struct Block {
    pub address: String,
    /// The calls that lead to the module it is drawn in.
    pub module: Vec<String>,
    pub symbol: Symbol,
    /// Positions in the list of blocks, sorted.
    pub dependencies: Vec<usize>,
    /// A number that the members of one cycle share, and whether a value needs itself there.
    pub cycle: Option<(usize, bool)>,
}

impl Configuration {
    /// Sorted by module, then by name. `findings` are those of evaluating it.
    pub fn overview(&self, findings: &[Finding]) -> Vec<Block> {
        let graph = self.graph();
        let described: Vec<_> = (0..graph.size() as u32).map(|node| graph.describe(Node(node))).collect();
        let wired: Vec<_> = (0..graph.size).map(|node| graph.edges_of(node)).collect();
        let cycles = self.cycles_of(&described, components(&wired), findings);
        let share_cycle = |a: usize, b: usize| cycles[a].is_some() && cycles[a] == cycles[b];
        let called = |node: usize| match described[node]? {
            (module, Declaration { symbol: Symbol::Module(name), .. }, _) => self.child(module, name),
            _ => None,
        };
        let is_completion = |node: usize| matches!(described[node], Some((.., NodeKind::Completion)));
        // The module whose contents a node is among.
        let home = |node: usize| described[node].map(|(module, ..)| module);
        let all = |node: usize| wired[node].iter().map(|to| *to as usize);
        let needed_at_home: FxHashSet<_> = (0..graph.size())
            .flat_map(|from| all(from).filter(move |to| home(*to) == home(from) && *to != from))
            .collect();
        let is_implied = |from: usize, to: usize| match is_completion(from) {
            // A module's inputs are no results of it.
            true if called(from) == home(to) => {
                needed_at_home.contains(&to)
                    || matches!(described[to], Some((_, Declaration { symbol: Symbol::Variable(_), .. }, _)))
            }
            _ if is_completion(to) || called(to).is_none() => false,
            // This is the edge from a module's contents to its `count`, `for_each` and `depends_on`.
            _ if is_completion(from) || called(to) == home(from) => {
                all(to).next().is_none()
                    || !is_completion(from) && all(from).any(|next| home(next) == home(from))
            }
            _ => false,
        };
        let edges =
            |from: usize| all(from).filter(move |to| share_cycle(from, *to) || !is_implied(from, *to));

        let is_call = |node: usize| called(node).is_some();
        let is_absent = |node: usize| called(node).is_some_and(|child| graph.site(child).is_none());
        // A module that is not there is one block, which needs its arguments.
        let drawn_as = |node: usize| match called(node) {
            Some(child) if is_absent(node) => graph.completion(child).0 as usize,
            _ => node,
        };
        let mut drawn: FxHashSet<_> = (0..graph.size())
            .filter(|node| described[*node].is_some() && (!is_call(*node) || is_absent(*node)))
            .map(drawn_as)
            .collect();
        let mut pending: Vec<_> = drawn.iter().copied().collect();
        let targets = |from: usize| {
            let through = move |to: usize| match to != from && drawn_as(to) == from {
                true => edges(to).collect(),
                false => vec![to],
            };
            edges(from).flat_map(through).map(drawn_as).filter(|to| described[*to].is_some())
        };
        while let Some(from) = pending.pop() {
            pending.extend(targets(from).filter(|to| drawn.insert(*to)));
        }

        let mut nodes: Vec<_> = drawn.into_iter().filter_map(|node| Some((node, described[node]?))).collect();
        nodes.sort_by_cached_key(|(_, (module, declaration, kind))| {
            (self.tree.path(*module), &declaration.symbol, *kind)
        });
        let mut positions = vec![0; graph.size()];
        nodes.iter().enumerate().for_each(|(position, (node, _))| positions[*node] = position);
        let block = |&(node, (module, declaration, kind)): &(usize, Described)| {
            let mut dependencies: Vec<_> = targets(node).map(|to| positions[to]).collect();
            dependencies.sort_unstable();
            dependencies.dedup();
            let suffix = if is_call(node) && kind == NodeKind::Declaration { " (its instances)" } else { "" };
            Block {
                address: format!("{}{}{suffix}", self.prefix(module), declaration.symbol),
                module: self.tree.path(module).into_iter().map(str::to_owned).collect(),
                symbol: declaration.symbol.clone(),
                dependencies,
                cycle: cycles[node],
            }
        };
        nodes.iter().map(block).collect()
    }

    /// A cycle is real if evaluation has reported one in its text.
    fn cycles_of(
        &self,
        described: &[Option<Described>],
        components: Vec<Vec<u32>>,
        findings: &[Finding],
    ) -> Vec<Option<(usize, bool)>> {
        let reported: Vec<Vec<&Place>> = (findings.iter().filter(|finding| finding.code == Code::Cycle))
            .map(|finding| finding.related.iter().map(|(place, _)| place).chain(&finding.place).collect())
            .collect();
        let holds = |node: usize, inner: &Place| {
            let outer = described[node]
                .and_then(|(module, declaration, _)| self.place(self.tree.folder(module)?, declaration.span));
            outer.is_some_and(|outer| outer.path == inner.path && outer.range.contains(&inner.range.start))
        };
        // One among a block's own arguments and locals is no edge of the graph.
        let is_own_cycle = |node: usize| {
            reported.iter().any(|places| !places.is_empty() && places.iter().all(|place| holds(node, place)))
        };
        let mut cycles: Vec<_> =
            (0..described.len()).map(|node| is_own_cycle(node).then_some((node, true))).collect();
        for members in components {
            let is_real = members
                .iter()
                .any(|node| reported.iter().flatten().any(|place| holds(*node as usize, place)));
            members.iter().for_each(|node| cycles[*node as usize] = Some((members[0] as usize, is_real)));
        }
        cycles
    }
}

type Described<'a> = (ModuleId, &'a Declaration, NodeKind);
