//! Gives each key one `Node`.
//!
//! Salsa's interner would do, but it spreads keys evenly over its locks, so every lookup pulls cache lines
//! from another core. Here neighbouring declarations of one module instance share a table, as they do a thread.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use salsa::Durability;
use salsa::plumbing::AsId;
use tflive_config::address::{InstanceKey, Key};

use super::{Db, Instance, Kind, NodeKey, SharedCount, Tally};

const SHARDS: usize = 512;
const SLOTS_PER_SHARD: u32 = 32;
const INSTANCES_PER_SHARD: u32 = 1024;

/// One memoized value.
#[salsa::input(debug)]
pub(crate) struct Node {
    pub record: NodeRecord,
}

#[derive(Debug)]
pub(crate) struct NodeRecord {
    pub key: NodeKey,
    pub tally: Tally,
}

impl Node {
    pub fn key(self, db: &dyn Db) -> &NodeKey {
        &self.record(db).key
    }
}

/// The table of all nodes.
pub(crate) struct Nodes {
    shards: Box<[Shard]>,
    count: SharedCount,
}

/// Each node is kept with its hash, so that growing the table reads no key.
type Table = HashTable<(u32, Node)>;

#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<Table>);

impl Default for Nodes {
    fn default() -> Self {
        let shards = std::iter::repeat_with(Shard::default).take(SHARDS).collect();
        Self { shards, count: SharedCount::default() }
    }
}

impl Nodes {
    pub fn count(&self) -> usize {
        self.count.total() as usize
    }

    /// Every node that was ever asked for, in no particular order.
    pub fn all(&self) -> Vec<Node> {
        let nodes_in = |shard: &Shard| shard.0.lock().iter().map(|(_, node)| *node).collect::<Vec<_>>();
        self.shards.iter().flat_map(nodes_in).collect()
    }

    pub fn get(&self, db: &dyn Db, instance: &Instance, kind: Kind, path: &[Key]) -> Node {
        let run = if let InstanceKey::Index(index) = instance.key { index / INSTANCES_PER_SHARD } else { 0 };
        let neighbourhood = (instance.scope, instance.slot.as_id().index() / SLOTS_PER_SHARD, run);
        let shard = &self.shards[FxBuildHasher.hash_one(neighbourhood) as usize % SHARDS];
        let hash = FxBuildHasher.hash_one((instance, kind, path)) as u32;
        let is_wanted = |&(known, node): &(u32, Node)| {
            known == hash && {
                let key = node.key(db);
                (key.kind, &key.instance, key.path()) == (kind, instance, path)
            }
        };
        let mut table = shard.0.lock();
        match table.find(widened(hash), is_wanted) {
            Some(&(_, node)) => node,
            None => add(db, &mut table, hash, (instance, kind, path)),
        }
    }
}

#[inline(never)]
fn add(db: &dyn Db, table: &mut Table, hash: u32, (instance, kind, path): (&Instance, Kind, &[Key])) -> Node {
    let key = NodeKey { instance: instance.clone(), kind, path: (!path.is_empty()).then(|| Arc::from(path)) };
    db.tables().nodes.count.add(1);
    let record = NodeRecord { key, tally: Tally::default() };
    let node = Node::builder(record).durability(Durability::NEVER_CHANGE).new(db);
    table.insert_unique(widened(hash), (hash, node), |(hash, _)| widened(*hash));
    node
}

/// The table uses both ends of a hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
