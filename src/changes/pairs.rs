//! The declarations that may differ between two revisions.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflive_config::Symbol;
use tflive_config::address::{InstanceKey, ModuleAddress};
use tflive_queries::{BlockSummary, Secrets};

use super::FEW_MATCHES;
use crate::Snapshot;

/// The earlier and the later summary of a declaration.
pub(super) struct Pair {
    pub old: Option<Arc<BlockSummary>>,
    pub new: Option<Arc<BlockSummary>>,
    /// Of the revision that `old` is from.
    pub old_secrets: Secrets,
    /// It reads a result that may be new, so equal values may mean something else.
    pub reads_new_result: bool,
}

pub(super) type Pairs = BTreeMap<(ModuleAddress, Symbol), Pair>;

fn order(summary: &BlockSummary) -> (&ModuleAddress, &Symbol) {
    (&summary.module, &summary.symbol)
}

/// Adds the summaries that may differ. A pair that is there already keeps its earlier side. Gives the number of
/// earlier summaries that the later snapshot has no more.
pub(super) fn join(pairs: &mut Pairs, earlier: &Snapshot, later: &Snapshot) -> usize {
    let mut sides = earlier.results.diff(&later.results);
    let displaced = sides[0].len();
    // A child's variable only passes a value on.
    sides
        .iter_mut()
        .for_each(|side| side.retain(|it| it.module.is_root() || !matches!(it.symbol, Symbol::Variable(_))));
    let sort = |side: &mut Vec<&Arc<BlockSummary>>| side.par_sort_unstable_by(|a, b| order(a).cmp(&order(b)));
    match sides[0].len() + sides[1].len() < FEW_MATCHES {
        true => sides.iter_mut().for_each(|side| side.sort_unstable_by(|a, b| order(a).cmp(&order(b)))),
        false => later.reader.in_parallel(|| sides.iter_mut().for_each(sort)),
    }
    let [old, new] = sides.map(|side| side.into_iter().map(|summary| (order(summary), summary)));
    let joined = aligned(old, new).map(|((module, symbol), old, new)| {
        let (old, new, old_secrets) = (old.cloned(), new.cloned(), earlier.secrets.clone());
        ((module.clone(), symbol.clone()), Pair { old, new, old_secrets, reads_new_result: false })
    });
    for (address, held) in std::mem::replace(pairs, joined.collect()) {
        let new = pairs.remove(&address).map_or(held.new, |latest| latest.new);
        pairs.insert(address, Pair { new, ..held });
    }
    displaced
}

/// The later summaries of the blocks that have results, and differ in some way.
pub(super) fn changed_sources(pairs: &Pairs) -> impl Iterator<Item = &Arc<BlockSummary>> {
    pairs.values().filter_map(|pair| {
        let (old, new) = (pair.old.as_ref()?, pair.new.as_ref()?);
        let has_results = matches!(new.symbol, Symbol::Resource { .. })
            || old.is_uninstalled
            || new.is_uninstalled
            || new.instances.first().is_some_and(|it| it.key == InstanceKey::Placeholder);
        (has_results && !(old.has_same_values(new) && old.outline == new.outline)).then_some(new)
    })
}

/// The readers of data sources that may have come to use another provider configuration, with no edit of their own.
pub(super) fn readers_through_other_providers(pairs: &Pairs, later: &Snapshot) -> Vec<Arc<BlockSummary>> {
    let rebinds = |((module, symbol), pair): &(&(ModuleAddress, Symbol), &Pair)| {
        let [old, new] = [&pair.old, &pair.new].map(Option::as_deref);
        let is_configured = |block: Option<&BlockSummary>| block.is_some_and(|it| !it.parts.is_empty());
        match symbol {
            Symbol::Provider(_) => !module.is_root() && is_configured(old) != is_configured(new),
            _ => old.zip(new).is_some_and(|(old, new)| old.outline.providers != new.outline.providers),
        }
    };
    let modules: FxHashSet<_> = pairs.iter().filter(rebinds).map(|((module, _), _)| module.calls()).collect();
    if modules.is_empty() {
        return Vec::new();
    }
    let is_rebound = |block: &&Arc<BlockSummary>| {
        let calls = block.module.calls();
        block.symbol.is_lookup() && (0..=calls.len()).any(|depth| modules.contains(&calls[..depth]))
    };
    readers(&Vec::from_iter(later.results.iter().filter(is_rebound)), &[], later)
}

/// The summaries that read the results of some, or that an update of others may replace.
pub(super) fn readers(
    outdating: &[&Arc<BlockSummary>],
    updated: &[&Arc<BlockSummary>],
    later: &Snapshot,
) -> Vec<Arc<BlockSummary>> {
    let readers = later.reader.glance(|view| {
        let triggered: Vec<_> = updated.iter().flat_map(|block| view.triggered_by(block)).collect();
        let downstream = view.downstream(outdating.iter().chain(&triggered).map(|block| &***block));
        triggered.into_iter().chain(downstream).cloned().collect()
    });
    // A snapshot that has been replaced no longer knows who reads what.
    readers.unwrap_or_else(|_| later.results.iter().filter(|it| it.follows_results()).cloned().collect())
}

pub(super) fn add_readers(pairs: &mut Pairs, readers: Vec<Arc<BlockSummary>>, later: &Snapshot) {
    let mut readers: FxHashMap<_, _> =
        readers.into_iter().map(|reader| (Arc::as_ptr(&reader), reader)).collect();
    for pair in pairs.values_mut() {
        pair.reads_new_result =
            pair.new.as_ref().is_some_and(|new| readers.remove(&Arc::as_ptr(new)).is_some());
    }
    for reader in readers.into_values() {
        let (address, old_secrets) = ((reader.module.clone(), reader.symbol.clone()), later.secrets.clone());
        let unchanged =
            Pair { old: Some(reader.clone()), new: Some(reader), old_secrets, reads_new_result: true };
        pairs.entry(address).or_insert(unchanged).reads_new_result = true;
    }
}

/// Pairs the members of two sequences that are sorted by key.
pub(super) fn aligned<K: Ord, T>(
    old: impl IntoIterator<Item = (K, T)>,
    new: impl IntoIterator<Item = (K, T)>,
) -> impl Iterator<Item = (K, Option<T>, Option<T>)> {
    let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
    std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (Some(old), Some(new)) => old.0.cmp(&new.0),
            (Some(_), None) => std::cmp::Ordering::Less,
            (None, _) => std::cmp::Ordering::Greater,
        };
        let (old_key, before) = old.next_if(|_| order.is_le()).unzip();
        let (new_key, after) = new.next_if(|_| order.is_ge()).unzip();
        Some((old_key.or(new_key)?, before, after))
    })
}
