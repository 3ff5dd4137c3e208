//! The state of one comparison: its matches, and what has been worked out about them so far.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use tflive_config::address::{InstanceKey, ModuleAddress, without_last_key};
use tflive_config::{PartName, Symbol};
use tflive_queries::{BlockSummary, Cover};
use tflive_syntax::Name;

use super::matching::{Match, Object, matches};
use super::meaning::{Lens, Meaning, Meanings};
use super::pairs::Pairs;
use super::verdict::Verdict;
use crate::Snapshot;
use crate::entry::{cover, member_cover};

/// One of the two revisions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Old,
    New,
}

/// What all threads of one comparison share.
pub(super) struct Matching<'a> {
    pub snapshots: [&'a Snapshot; 2],
    pairs: &'a Pairs,
    pub matches: Vec<Match<'a>>,
    /// One for each match.
    pub verdicts: Arc<[OnceLock<Verdict>]>,
    by_address: OnceLock<FxHashMap<String, [Option<u32>; 2]>>,
    by_block: OnceLock<FxHashMap<(&'a ModuleAddress, &'a Symbol), Vec<usize>>>,
    directories: [OnceLock<Directory<'a>>; 2],
}

/// One thread's part in a comparison.
pub(super) struct Comparison<'a> {
    matching: &'a Matching<'a>,
    /// The matches whose verdicts it is in the middle of.
    pub judging: RefCell<FxHashSet<usize>>,
    pub meanings: RefCell<Meanings>,
    /// Of the objects that are told by their arguments.
    pub contents: RefCell<FxHashMap<(String, Lens), Meaning>>,
    /// Those of the members of the block that was compared last.
    covers: RefCell<([usize; 2], Covers)>,
}

impl<'a> Deref for Comparison<'a> {
    type Target = Matching<'a>;

    fn deref(&self) -> &Matching<'a> {
        self.matching
    }
}

type Covers = FxHashMap<Name, Rc<Cover>>;
type Calls<'a> = &'a [(Name, InstanceKey)];

/// What a comparison may need of a whole revision, changed or not.
#[derive(Default)]
pub(super) struct Directory<'a> {
    /// Data sources and ephemeral resources. A placeholder is at the address of its block too.
    pub reads: FxHashMap<String, Object<'a>>,
    /// The instances with a result that is a copy of an argument.
    pub copying: FxHashMap<String, Object<'a>>,
    /// Module calls and provider configurations.
    blocks: FxHashMap<(Calls<'a>, Symbol), &'a BlockSummary>,
    pub imported: FxHashSet<&'a str>,
}

impl<'a> Comparison<'a> {
    pub fn new(matching: &'a Matching<'a>) -> Self {
        let (judging, meanings, contents, covers) = Default::default();
        Self { matching, judging, meanings, contents, covers }
    }

    /// What either side hides of a member of an instance.
    pub fn cover(&self, old: Object, new: Object, name: &Name) -> Rc<Cover> {
        let (blocks, known) = &mut *self.covers.borrow_mut();
        let wanted = [old, new].map(|it| Arc::as_ptr(it.summary).addr());
        if std::mem::replace(blocks, wanted) != wanted {
            known.clear();
        }
        let of_both = || {
            let secrets = [old.secrets.clone(), new.secrets.clone()];
            let of = |it: Object| {
                member_cover(&secrets, it.summary, &cover(&secrets, it.summary, &PartName::Value), name)
            };
            let is_alike = (&old.summary.module, &old.summary.symbol, &old.summary.parts)
                == (&new.summary.module, &new.summary.symbol, &new.summary.parts);
            Rc::new(if is_alike { of(new) } else { of(old).or(&of(new)) })
        };
        known.entry(name.clone()).or_insert_with(of_both).clone()
    }
}

impl<'a> Matching<'a> {
    pub fn new(pairs: &'a Pairs, earlier: &'a Snapshot, later: &'a Snapshot) -> Self {
        let matches = matches(pairs, earlier, later);
        let (by_address, by_block, directories) = Default::default();
        let verdicts = matches.iter().map(|_| OnceLock::new()).collect();
        Self { snapshots: [earlier, later], pairs, matches, verdicts, by_address, by_block, directories }
    }

    /// The match of a resource or module call. The address of a block finds one of its instances, if they are
    /// unknown or it is a module call.
    pub fn find(&self, side: Side, address: &str) -> Option<usize> {
        let index = self.by_address.get_or_init(|| {
            let mut index = FxHashMap::with_capacity_and_hasher(self.matches.len(), FxBuildHasher);
            let mut add = |object: Object, position: usize, sides: &[Side]| {
                let is_call = matches!(object.summary.symbol, Symbol::Module(_));
                let is_block = is_call || object.instance().key == InstanceKey::Placeholder;
                let of_block = is_block.then(|| without_last_key(&object.address()).to_owned());
                for address in of_block
                    .into_iter()
                    .chain((is_call || object.summary.symbol.is_managed()).then(|| object.address()))
                {
                    let positions: &mut [_; 2] = index.entry(address).or_default();
                    sides.iter().for_each(|side| positions[*side as usize] = Some(position as u32));
                }
            };
            for (position, found) in self.matches.iter().enumerate() {
                match (found.old, found.new) {
                    (Some(_), Some(new)) if found.movement.is_none() && found.obstacle.is_none() => {
                        add(new, position, &[Side::Old, Side::New])
                    }
                    (old, new) => {
                        old.into_iter().for_each(|old| add(old, position, &[Side::Old]));
                        new.into_iter().for_each(|new| add(new, position, &[Side::New]));
                    }
                }
            }
            index
        });
        Some(index.get(address)?[side as usize]? as usize)
    }

    /// The matches of a managed resource of the later revision.
    pub fn instances_of(&self, module: &'a ModuleAddress, symbol: &'a Symbol) -> &[usize] {
        let index = self.by_block.get_or_init(|| {
            let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (position, summary) in
                self.matches.iter().enumerate().filter_map(|(at, it)| Some((at, it.new?.summary)))
            {
                index.entry((&summary.module, &summary.symbol)).or_default().push(position);
            }
            index
        });
        index.get(&(module, symbol)).map_or(&[], Vec::as_slice)
    }

    pub fn directory(&self, side: Side) -> &Directory<'a> {
        self.directories[side as usize].get_or_init(|| {
            let (snapshot, mut directory) = (self.snapshots[side as usize], Directory::default());
            // A pair may hold the last good values, where the earlier snapshot has failed.
            let held = self.pairs.values().filter_map(|pair| pair.old.as_ref().filter(|_| side == Side::Old));
            for summary in snapshot.results.iter().chain(held) {
                directory.add(summary, snapshot);
            }
            directory
        })
    }

    /// The name that a resource's provider configuration has where it is declared.
    pub fn provider(&self, side: Side, resource: &BlockSummary) -> Option<String> {
        let (mut name, mut calls) = (resource.outline.provider.clone()?, resource.module.calls());
        while let [outer @ .., (call, _)] = calls {
            let blocks = &self.directory(side).blocks;
            if blocks.get(&(calls, Symbol::Provider(name.clone()))).is_some_and(|own| !own.parts.is_empty()) {
                return Some(format!("{name}, of a module"));
            }
            let passed = blocks
                .get(&(outer, Symbol::Module(call.clone())))
                .and_then(|call| call.outline.providers.as_ref());
            if let Some((_, given)) = passed.into_iter().flatten().find(|(inner, _)| *inner == name) {
                name = given.clone();
            }
            calls = outer;
        }
        Some(name.to_string())
    }
}

impl<'a> Directory<'a> {
    fn add(&mut self, summary: &'a Arc<BlockSummary>, snapshot: &'a Snapshot) {
        let objects = Object::all_of(summary, &snapshot.secrets);
        match &summary.symbol {
            Symbol::Module(_) | Symbol::Provider(_) => {
                self.blocks.insert((summary.module.calls(), summary.symbol.clone()), summary);
            }
            symbol if symbol.is_lookup() => {
                for object in objects {
                    if object.instance().key == InstanceKey::Placeholder {
                        self.reads.insert(without_last_key(&object.address()).to_owned(), object);
                    }
                    self.reads.insert(object.address(), object);
                }
            }
            Symbol::Resource { kind, .. } if !tflive_providers::copied_arguments(kind).is_empty() => {
                self.copying.extend(objects.map(|object| (object.address(), object)));
            }
            symbol if symbol.is_import() => {
                let target =
                    |it: Object<'a>| summary.part(it.instance(), &PartName::IMPORT_TARGET)??.as_str();
                self.imported.extend(objects.filter_map(target));
            }
            _ => {}
        }
    }
}
