//! The names of one folder, numbered densely.

use std::collections::hash_map;
use std::ops::{Index, IndexMut};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tflive_syntax::{Name, closest};

use super::declared_names::Occurrence;
use super::{Declaration, Mode, Symbol};

/// Past this many names of one kind, looking for a near one costs more than it helps.
const MAX_CANDIDATES: usize = 2_000;

/// Stands for a name for as long as something declares or overrides it.
pub(super) type NameIndex = u32;

/// One name of a folder, with all that is known of it.
#[derive(Clone)]
pub(super) struct Entry {
    pub symbol: Symbol,
    pub occurrences: SmallVec<[Occurrence; 1]>,
    /// Absent in a free slot, and for an override with nothing to override.
    pub declaration: Option<Arc<Declaration>>,
    /// Sorted.
    pub links: Box<[GraphLink]>,
}

/// A reference to another declaration of the folder, without its place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GraphLink {
    pub from: Via,
    pub to: NameIndex,
    /// The one output of a module call that Terraform takes it to name.
    pub output: Option<Box<Name>>,
}

/// Which piece of a declaration a link starts from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Via {
    /// The declaration's own expressions. For a module call, those that decide its instances.
    Direct,
    ScopedLocal,
    DependsOn,
    /// The module call's argument at this position in its parts.
    Argument(u32),
    /// It has to exist, but orders nothing.
    Unordered,
}

/// The slots of the kinds that are ever listed.
#[derive(Clone, Default)]
pub(super) struct NameLists {
    /// These two are sorted by name.
    pub variables: Vec<NameIndex>,
    pub calls: Vec<NameIndex>,
    pub outputs: Vec<NameIndex>,
    pub providers: Vec<NameIndex>,
    pub data_sources: Vec<NameIndex>,
    pub imports: Vec<NameIndex>,
    /// The blocks that name a provider configuration by its alias.
    pub aliased: Vec<NameIndex>,
}

/// Names that may be mistaken for each other.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Family {
    Variables,
    Locals,
    Calls,
    Resources(Mode, Name),
}

/// The names of one folder, each at an index that edits leave alone.
#[derive(Clone, Default)]
pub(super) struct Names {
    entries: Vec<Entry>,
    slots: FxHashMap<Symbol, NameIndex>,
    free: Vec<NameIndex>,
    listing: OnceLock<NameLists>,
    families: OnceLock<FxHashMap<Family, Vec<Name>>>,
}

impl Names {
    /// One more than the highest slot.
    pub fn capacity(&self) -> usize {
        self.entries.len()
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn reserve(&mut self, total: usize) {
        self.slots.reserve(total.saturating_sub(self.slots.len()));
        self.entries.reserve(total.saturating_sub(self.entries.len()));
    }

    pub fn claim(&mut self, symbol: Symbol) -> NameIndex {
        let vacant = match self.slots.entry(symbol) {
            hash_map::Entry::Occupied(occupied) => return *occupied.get(),
            hash_map::Entry::Vacant(vacant) => vacant,
        };
        let (symbol, occurrences, links) = (vacant.key().clone(), SmallVec::new(), Box::default());
        let entry = Entry { symbol, occurrences, declaration: None, links };
        let slot = self.free.pop().unwrap_or(self.entries.len() as NameIndex);
        match self.entries.get_mut(slot as usize) {
            Some(free) => *free = entry,
            None => self.entries.push(entry),
        }
        *vacant.insert(slot)
    }

    pub fn release(&mut self, slot: NameIndex) {
        self.slots.remove(&self.entries[slot as usize].symbol);
        self.free.push(slot);
    }

    /// To be called when a declaration came, went or changed its shape.
    pub fn forget_listings(&mut self) {
        self.listing.take();
        self.families.take();
    }

    pub fn find(&self, symbol: &Symbol) -> Option<(NameIndex, &Arc<Declaration>)> {
        let slot = *self.slots.get(symbol)?;
        Some((slot, self[slot].declaration.as_ref()?))
    }

    pub fn declarations(&self) -> impl Iterator<Item = (NameIndex, &Arc<Declaration>)> {
        (0..).zip(&self.entries).filter_map(|(slot, entry)| Some((slot, entry.declaration.as_ref()?)))
    }

    /// Each declaration after those that it refers to, as far as cycles allow, and otherwise as written.
    pub fn in_dependency_order(&self) -> Vec<&Arc<Declaration>> {
        let mut is_seen = vec![false; self.entries.len()];
        let (mut ordered, mut path) = (Vec::with_capacity(self.count()), Vec::new());
        for (start, _) in self.declarations() {
            let mut next = Some(start);
            loop {
                if let Some(slot) = next.filter(|slot| !std::mem::replace(&mut is_seen[*slot as usize], true))
                {
                    path.push((slot, self[slot].links.iter()));
                }
                let Some((slot, links)) = path.last_mut() else { break };
                next = links.next().map(|link| link.to);
                if next.is_none() {
                    ordered.extend(&self[*slot].declaration);
                    path.pop();
                }
            }
        }
        ordered
    }

    pub fn listed<'a>(
        &'a self,
        slots: &'a [NameIndex],
    ) -> impl Iterator<Item = (NameIndex, &'a Arc<Declaration>)> {
        slots.iter().filter_map(|&slot| Some((slot, self[slot].declaration.as_ref()?)))
    }

    pub fn listing(&self) -> &NameLists {
        self.listing.get_or_init(|| {
            let mut listing = NameLists::default();
            for (slot, declaration) in self.declarations() {
                match &declaration.symbol {
                    Symbol::Variable(_) => listing.variables.push(slot),
                    Symbol::Module(_) => listing.calls.push(slot),
                    Symbol::Output(_) => listing.outputs.push(slot),
                    Symbol::Provider(_) => listing.providers.push(slot),
                    Symbol::Resource { mode: Mode::Data, .. } => listing.data_sources.push(slot),
                    symbol if symbol.is_import() => listing.imports.push(slot),
                    _ => {}
                }
                if declaration.meta.as_ref().is_some_and(|meta| meta.provider.is_some()) {
                    listing.aliased.push(slot);
                }
            }
            listing.variables.sort_unstable_by_key(|&slot| &self[slot].symbol);
            listing.calls.sort_unstable_by_key(|&slot| &self[slot].symbol);
            listing
        })
    }

    /// The declared name nearest to one that is not.
    pub fn nearest(&self, missing: &Symbol) -> Option<Symbol> {
        let families = self.families.get_or_init(|| {
            let mut families: FxHashMap<Family, Vec<Name>> = FxHashMap::default();
            for (family, name) in self.declarations().filter_map(|(_, it)| family(&it.symbol)) {
                families.entry(family).or_default().push(name.clone());
            }
            families
        });
        let (own, name) = family(missing)?;
        let names = families.get(&own).filter(|names| names.len() <= MAX_CANDIDATES);
        let near = names.and_then(|names| closest(name, names.iter().map(Name::as_str))).map(Name::new);
        match (missing, near) {
            (Symbol::Variable(_), Some(near)) => Some(Symbol::Variable(near)),
            (Symbol::Local(_), Some(near)) => Some(Symbol::Local(near)),
            (Symbol::Module(_), Some(name)) => Some(Symbol::Module(name)),
            (Symbol::Resource { mode, kind, .. }, Some(name)) => {
                Some(Symbol::Resource { mode: *mode, kind: kind.clone(), name })
            }
            _ => lookalikes(missing).into_iter().find(|symbol| self.find(symbol).is_some()),
        }
    }
}

fn family(symbol: &Symbol) -> Option<(Family, &Name)> {
    match symbol {
        Symbol::Variable(name) => Some((Family::Variables, name)),
        Symbol::Local(name) => Some((Family::Locals, name)),
        Symbol::Module(name) => Some((Family::Calls, name)),
        Symbol::Resource { mode, kind, name } => Some((Family::Resources(*mode, kind.clone()), name)),
        _ => None,
    }
}

/// The same name under the prefixes that people mix up.
fn lookalikes(symbol: &Symbol) -> Vec<Symbol> {
    match symbol.clone() {
        Symbol::Variable(name) => vec![Symbol::Local(name)],
        Symbol::Local(name) => vec![Symbol::Variable(name)],
        Symbol::Resource { kind, name, .. } => match kind.as_str() {
            "locals" => vec![Symbol::Local(name)],
            "vars" | "variable" => vec![Symbol::Variable(name)],
            "modules" => vec![Symbol::Module(name)],
            _ => [Mode::Managed, Mode::Data, Mode::Ephemeral]
                .map(|mode| Symbol::Resource { mode, kind: kind.clone(), name: name.clone() })
                .into(),
        },
        _ => Vec::new(),
    }
}

impl Index<NameIndex> for Names {
    type Output = Entry;

    fn index(&self, slot: NameIndex) -> &Entry {
        &self.entries[slot as usize]
    }
}

impl IndexMut<NameIndex> for Names {
    fn index_mut(&mut self, slot: NameIndex) -> &mut Entry {
        &mut self.entries[slot as usize]
    }
}
