//! What depends on what, block by block.

use tflive_config::Block as Drawn;
use tflive_config::address::{canonical, leads_to, without_keys};

use crate::entry::kind_of;
use crate::{EntryKind, Error, ErrorKind, Snapshot};

/// A declaration of one module, whatever instances it and its module have.
#[derive(Clone, Debug)]
pub struct Block {
    address: String,
    module: Vec<String>,
    kind: Option<EntryKind>,
    dependencies: Vec<usize>,
    cycle: Option<Cycle>,
}

/// Blocks that all depend on each other. Those of one cycle have equal values of this type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cycle {
    id: usize,
    is_real: bool,
}

impl Snapshot {
    /// Every block, sorted by module and then by name, with the dependencies that its text gives it.
    ///
    /// ```
    /// use tflive::{Options, Project};
    ///
    /// let project = Project::in_memory([("main.tf", "locals {\n a = local.b\n b = 1\n}")], Options::new())?;
    /// let blocks = project.snapshot().graph()?;
    /// assert_eq!(blocks[blocks[0].dependencies()[0]].address(), "local.b");
    /// # Ok::<(), tflive::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the snapshot is cancelled.
    pub fn graph(&self) -> Result<Vec<Block>, Error> {
        let block = |Drawn { address, module, symbol, dependencies, cycle }| {
            let cycle = cycle.map(|(id, is_real)| Cycle { id, is_real });
            Block { address, module, kind: kind_of(&symbol), dependencies, cycle }
        };
        self.read(|view| view.config.overview(&view.findings).into_iter().map(block).collect())
    }

    /// The part of the [`graph`](Self::graph) around an address: the blocks at or under it, all that they
    /// depend on, and all that depends on them. Instance keys and attributes in the address are passed over.
    ///
    /// # Errors
    /// If the address names no block, or the snapshot is cancelled.
    pub fn graph_around(&self, address: &str) -> Result<Vec<Block>, Error> {
        let (mut blocks, wanted) = (self.graph()?, without_keys(&canonical(address)));
        let chosen: Vec<_> = (0..blocks.len()).filter(|at| blocks[*at].is_named_by(&wanted)).collect();
        if chosen.is_empty() {
            return Err(Error::new(ErrorKind::InvalidRequest, format!("`{address}` names no block")));
        }
        let mut dependents = vec![Vec::new(); blocks.len()];
        for (position, block) in blocks.iter().enumerate() {
            block.dependencies.iter().for_each(|dependency| dependents[*dependency].push(position));
        }
        let upstream = reached(&chosen, blocks.len(), |at| &blocks[at].dependencies);
        let downstream = reached(&chosen, blocks.len(), |at| &dependents[at]);
        let mut next = 0..;
        let positions: Vec<_> = (0..blocks.len())
            .map(|at| (upstream[at] || downstream[at]).then(|| next.next()).flatten())
            .collect();
        let mut kept = positions.iter();
        blocks.retain(|_| kept.next().is_some_and(Option::is_some));
        for block in &mut blocks {
            block.dependencies = block.dependencies.iter().filter_map(|at| positions[*at]).collect();
        }
        Ok(blocks)
    }
}

fn reached<'a>(start: &[usize], size: usize, edges: impl Fn(usize) -> &'a [usize]) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; size], start.to_vec());
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut seen[at], true) {
            pending.extend(edges(at));
        }
    }
    seen
}

impl Block {
    fn is_named_by(&self, wanted: &str) -> bool {
        // A caller leaves `output.` out.
        let as_called = match self.name().strip_prefix("output.") {
            Some(name) if !self.module.is_empty() => {
                format!("module.{}.{name}", self.module.join(".module."))
            }
            _ => self.address.clone(),
        };
        leads_to(wanted, self.address.split(' ').next().unwrap_or_default())
            || self.kind.is_some() && (leads_to(&self.address, wanted) || leads_to(&as_called, wanted))
    }

    /// Without instance keys, such as `module.net.aws_subnet.private`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Its address within its module.
    pub fn name(&self) -> &str {
        &self.address[self.module.iter().map(|call| "module..".len() + call.len()).sum()..]
    }

    /// The names of the calls that lead to its module.
    pub fn module(&self) -> &[String] {
        &self.module
    }

    /// `None` for a block that has no value of its own, such as a module call or a provider.
    pub fn kind(&self) -> Option<EntryKind> {
        self.kind
    }

    /// The positions in the same list of the blocks that it needs.
    pub fn dependencies(&self) -> &[usize] {
        &self.dependencies
    }

    /// The cycle that it is a member of.
    pub fn cycle(&self) -> Option<Cycle> {
        self.cycle
    }
}

impl Cycle {
    /// Whether a value needs itself. If not, only Terraform sees a cycle, and `tflive lower` can break it.
    pub fn is_real(&self) -> bool {
        self.is_real
    }
}
