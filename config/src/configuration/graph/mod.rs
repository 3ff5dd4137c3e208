//! Terraform's own dependency graph, which is coarser than evaluation: one node for each declaration
//! of each module, whatever its instances. It tells which cycles Terraform rejects.

mod components;
mod graph_cycles;
mod graph_facts;
mod overview;
mod prerequisites;

use smallvec::SmallVec;
use tflive_syntax::Name;

pub use self::components::components;
pub use self::graph_cycles::{GraphCycle, GraphCycleId};
pub use self::graph_facts::GraphFacts;
pub(super) use self::graph_facts::{GraphAnalyses, Rewired};
pub use self::overview::Block;
pub use self::prerequisites::Prerequisites;
use super::names::{GraphLink, NameIndex, Names, Via};
use super::{Configuration, Declaration, ModuleId, PartName, ProviderName, Symbol};

/// A node of Terraform's graph: one declaration of one module, whatever its instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NodeKind {
    /// A module call's node stands for deciding its instances, and a called module's variable for its argument too.
    Declaration,
    /// Everything in a called module is done. It belongs to the call.
    Completion,
}

/// The nodes of a module are its folder's slots, and one more for its completion. Edges are read from the
/// declarations' links when they are asked for, so there is nothing to build again after an edit.
pub struct Graph<'a> {
    configuration: &'a Configuration,
    /// Each module's first node, by `ModuleId`.
    bases: Vec<u32>,
    /// The modules in the order of their nodes.
    order: Vec<ModuleId>,
    size: u32,
    /// Whether any `provider` block refers to something. If none does, the edges to them are left out.
    providers_matter: bool,
    imports: Vec<(u32, u32)>,
}

type Edges = SmallVec<[u32; 4]>;

/// A module, with what is needed to find its nodes.
#[derive(Clone, Copy)]
struct Site<'a> {
    id: ModuleId,
    base: u32,
    names: &'a Names,
}

impl Configuration {
    /// Takes time in proportion to the modules, not to their declarations.
    pub fn graph(&self) -> Graph<'_> {
        let has_references =
            |names: &Names| names.listing().providers.iter().any(|&slot| !names[slot].links.is_empty());
        let mut graph = Graph {
            configuration: self,
            bases: vec![0; self.tree.capacity()],
            order: self.modules().map(|(id, _)| id).collect(),
            size: 0,
            providers_matter: self.folders.loaded.values().any(|folder| has_references(&folder.names)),
            imports: Vec::new(),
        };
        for (id, _) in self.modules() {
            graph.bases[id.0 as usize] = graph.size;
            graph.size = graph.completion(id).0 + 1;
        }
        graph.imports = graph.imports_by_target();
        graph
    }
}

impl<'a> Graph<'a> {
    pub fn node(&self, module: ModuleId, symbol: &Symbol) -> Option<Node> {
        let site = self.site(module)?;
        Some(Node(site.base + site.names.find(symbol)?.0))
    }

    /// The node that a reference to the whole of a called module depends on.
    pub fn completion(&self, module: ModuleId) -> Node {
        Node(self.bases[module.0 as usize] + self.site(module).map_or(0, |site| site.names.capacity() as u32))
    }

    pub fn dependencies(&self, node: Node) -> impl Iterator<Item = Node> {
        self.edges_of(node.0).into_iter().map(Node)
    }

    /// `None` only for the root module's completion, which nothing depends on.
    pub fn describe(&self, node: Node) -> Option<(ModuleId, &'a Declaration, NodeKind)> {
        let module = self.module_of(node.0);
        if node == self.completion(module) {
            let (caller, _, call) = self.call(module)?;
            return Some((caller.id, call, NodeKind::Completion));
        }
        let site = self.site(module)?;
        Some((module, site.names[node.0 - site.base].declaration.as_deref()?, NodeKind::Declaration))
    }

    fn size(&self) -> usize {
        self.size as usize
    }

    fn module_of(&self, node: u32) -> ModuleId {
        self.order[self.order.partition_point(|id| self.bases[id.0 as usize] <= node) - 1]
    }

    /// The modules that are there.
    fn sites(&self) -> impl Iterator<Item = Site<'a>> {
        self.order.iter().filter_map(|&id| self.site(id))
    }

    fn site(&self, id: ModuleId) -> Option<Site<'a>> {
        let names = &self.configuration.folders[self.configuration.tree.folder(id)?].names;
        Some(Site { id, base: self.bases[id.0 as usize], names })
    }

    /// The call that leads to a module.
    fn call(&self, id: ModuleId) -> Option<(Site<'a>, NameIndex, &'a Declaration)> {
        let (caller, name) = self.configuration.caller(id)?;
        let caller = self.site(caller)?;
        let (slot, call) = caller.names.find(&Symbol::Module(name.clone()))?;
        Some((caller, slot, call))
    }

    /// The node that a link leads to.
    fn follow(&self, site: Site, link: &GraphLink) -> u32 {
        let own = site.base + link.to;
        let Symbol::Module(name) = &site.names[link.to].symbol else { return own };
        let Some(child) = self.configuration.child(site.id, name) else { return own };
        match link.output.as_deref() {
            // Of a module that is not there, an output can only be said to need the call's instances.
            Some(_) if self.site(child).is_none() => own,
            Some(output) => {
                self.node(child, &Symbol::Output(output.clone())).unwrap_or(self.completion(child)).0
            }
            None => self.completion(child).0,
        }
    }

    /// The node that stands for all of a declaration. For a module call, that is the completion.
    fn whole(&self, site: Site, slot: NameIndex) -> u32 {
        self.follow(site, &GraphLink { from: Via::Direct, to: slot, output: None })
    }

    fn edges_of(&self, node: u32) -> Edges {
        let id = self.module_of(node);
        let call = self.call(id);
        let mut edges = Edges::from_iter(call.map(|(caller, slot, _)| caller.base + slot));
        let arguments = |wanted: &dyn Fn(u32) -> bool, edges: &mut Edges| {
            let Some((caller, slot, _)) = call else { return };
            let is_wanted = |link: &&GraphLink| matches!(link.from, Via::Argument(at) if wanted(at));
            edges.extend(
                caller.names[slot].links.iter().filter(is_wanted).map(|link| self.follow(caller, link)),
            );
        };
        let Some(site) = self.site(id) else {
            arguments(&|_| true, &mut edges);
            return edges;
        };
        if node - site.base == site.names.capacity() as u32 {
            // Nothing waits for the completion of the root module.
            let contents = site.names.declarations().take_while(|_| call.is_some());
            edges.extend(contents.map(|(slot, _)| self.whole(site, slot)));
            return edges;
        }
        let entry = &site.names[node - site.base];
        let Some(declaration) = &entry.declaration else { return Edges::new() };
        let orders = |link: &&GraphLink| matches!(link.from, Via::Direct | Via::ScopedLocal | Via::DependsOn);
        edges.extend(entry.links.iter().filter(orders).map(|link| self.follow(site, link)));
        match &entry.symbol {
            Symbol::Variable(name) => {
                if let Some(position) = call.and_then(|(.., call)| argument_position(call, name)) {
                    arguments(&|at| at == position, &mut edges);
                }
            }
            Symbol::Resource { .. } => {
                let provider = declaration.outline.provider.as_ref().filter(|_| self.providers_matter);
                edges.extend(provider.and_then(|name| self.provider(id, name)).map(|node| node.0));
                let own = &self.imports[self.imports.partition_point(|(target, _)| *target < node)..];
                edges.extend(own.iter().take_while(|(target, _)| *target == node).map(|(_, import)| *import));
            }
            _ => {}
        }
        edges
    }

    /// The `provider` block that a name stands for in a module, if it has arguments.
    fn provider(&self, module: ModuleId, name: &'a ProviderName) -> Option<Node> {
        let (module, name) = self.configuration.provider_configuration(module, name)?;
        let site = self.site(module)?;
        let (slot, provider) = site.names.find(&Symbol::Provider(name.clone()))?;
        (!provider.parts.is_empty()).then_some(Node(site.base + slot))
    }

    /// The node of each import's target, with that of the import, sorted.
    fn imports_by_target(&self) -> Vec<(u32, u32)> {
        let mut imports = Vec::new();
        for site in self.sites() {
            imports.extend(site.names.listed(&site.names.listing().imports).filter_map(|(slot, import)| {
                let (module, target) = self.configuration.find(site.id, import.outline.target.as_ref()?)?;
                Some((self.node(module, &target.symbol)?.0, site.base + slot))
            }));
        }
        imports.sort_unstable();
        imports
    }
}

fn argument_position(call: &Declaration, name: &Name) -> Option<u32> {
    let wanted = PartName::Argument(name.clone());
    call.parts.binary_search_by(|part| part.name.cmp(&wanted)).ok().map(|position| position as u32)
}
