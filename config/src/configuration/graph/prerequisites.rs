//! The managed resources that something waits for, kept as edges and not as their closure.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tflive_engine::with_stack;
use tflive_syntax::Name;

use super::{Graph, Node};
use crate::configuration::Symbol;

/// A resource, with the calls that lead to its module.
pub type PlacedResource = (Vec<Name>, Symbol);

/// A set of managed resources that shares its parts with others. Comparing two takes constant time.
#[derive(Clone, Debug, Default)]
pub struct Prerequisites(Option<Arc<Part>>);

#[derive(Debug)]
struct Part {
    resources: Vec<PlacedResource>,
    earlier: Vec<Prerequisites>,
    digest: u64,
}

impl Drop for Part {
    fn drop(&mut self) {
        with_stack(|| self.earlier.clear());
    }
}

impl PartialEq for Prerequisites {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl Eq for Prerequisites {}

impl Prerequisites {
    /// The result does not depend on the order of either list.
    pub(super) fn new(mut resources: Vec<PlacedResource>, mut earlier: Vec<Self>) -> Self {
        earlier.retain(|it| !it.is_empty());
        earlier.sort_unstable_by_key(Self::digest);
        earlier.dedup();
        if resources.is_empty() && earlier.len() < 2 {
            return earlier.pop().unwrap_or_default();
        }
        resources.sort_unstable();
        let mut hasher = DefaultHasher::new();
        (&resources, Vec::from_iter(earlier.iter().map(Self::digest))).hash(&mut hasher);
        Self(Some(Arc::new(Part { resources, earlier, digest: hasher.finish() })))
    }

    fn digest(&self) -> Option<u64> {
        self.0.as_ref().map(|part| part.digest)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The nearest first, and only as far as they are asked for. One may come twice.
    pub fn iter(&self) -> impl Iterator<Item = &PlacedResource> {
        let (mut pending, mut seen) = (std::collections::VecDeque::from([self]), FxHashSet::default());
        let parts = std::iter::from_fn(move || {
            let part = pending.pop_front()?.0.as_deref()?;
            pending.extend(part.earlier.iter().filter(|it| seen.insert(it.digest())));
            Some(part)
        });
        parts.flat_map(|part| &part.resources)
    }
}

/// Works out what each node of a graph is or depends on, once.
pub(super) struct Upstream<'g, 'a> {
    graph: &'g Graph<'a>,
    /// For a node in a cycle, all members of that.
    cycles: FxHashMap<u32, &'g [u32]>,
    known: FxHashMap<u32, Prerequisites>,
}

impl<'g, 'a> Upstream<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>, cycles: &'g [Vec<u32>]) -> Self {
        let cycles = cycles.iter().flat_map(|members| members.iter().map(|member| (*member, &members[..])));
        Self { graph, cycles: cycles.collect(), known: FxHashMap::default() }
    }

    pub fn resource(&self, node: u32) -> Option<PlacedResource> {
        let (module, declaration, _) = self.graph.describe(Node(node))?;
        declaration
            .symbol
            .is_managed()
            .then(|| (self.graph.configuration.calls_to(module), declaration.symbol.clone()))
    }

    pub fn of(&mut self, node: u32) -> Prerequisites {
        if let Some(known) = self.known.get(&node) {
            return known.clone();
        }
        let (graph, alone) = (self.graph, [node]);
        let members = self.cycles.get(&node).copied().unwrap_or(&alone);
        self.known.extend(members.iter().map(|member| (*member, Prerequisites::default())));
        let edges = members.iter().flat_map(|member| graph.edges_of(*member));
        let earlier = with_stack(|| edges.map(|next| self.of(next)).collect());
        let all =
            Prerequisites::new(members.iter().filter_map(|member| self.resource(*member)).collect(), earlier);
        self.known.extend(members.iter().map(|member| (*member, all.clone())));
        all
    }
}
