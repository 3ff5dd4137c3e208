//! The declarations that may differ between two revisions.

use std::collections::BTreeMap;
use std::sync::Arc;

use tflive_config::Symbol;
use tflive_config::address::{InstanceKey, ModuleAddress};
use tflive_queries::{BlockSummary, Secrets};

use crate::Snapshot;

/// The earlier and the later summary of a declaration.
pub(super) struct Pair {
    pub old: Option<Arc<BlockSummary>>,
    pub new: Option<Arc<BlockSummary>>,
    /// Of the revision that `old` is from.
    pub old_secrets: Secrets,
}

pub(super) type Pairs = BTreeMap<(ModuleAddress, Symbol), Pair>;

fn address(summary: &BlockSummary) -> (ModuleAddress, Symbol) {
    (summary.module.clone(), summary.symbol.clone())
}

/// Adds the summaries that may differ. A pair that is there already keeps its earlier side.
pub(super) fn join(pairs: &mut Pairs, earlier: &Snapshot, later: &Snapshot) {
    let pair = |old| Pair { old, new: None, old_secrets: earlier.secrets.clone() };
    let mut sides = earlier.results.diff(&later.results);
    // A child's variable only passes a value on.
    sides
        .iter_mut()
        .for_each(|side| side.retain(|it| it.module.is_root() || !matches!(it.symbol, Symbol::Variable(_))));
    let [old, new] = sides;
    for summary in old {
        pairs.entry(address(summary)).or_insert_with(|| pair(Some(summary.clone()))).new = None;
    }
    for summary in new {
        pairs.entry(address(summary)).or_insert_with(|| pair(None)).new = Some(summary.clone());
    }
}

/// Adds the summaries that an edit has left alone, but that read the results of something that it changed.
pub(super) fn add_readers(pairs: &mut Pairs, later: &Snapshot) {
    let changed = pairs.values().filter_map(|pair| {
        let (old, new) = (pair.old.as_deref()?, pair.new.as_deref()?);
        let has_results = matches!(new.symbol, Symbol::Resource { .. })
            || old.is_uninstalled
            || new.is_uninstalled
            || new.instances.iter().any(|it| it.key == InstanceKey::Placeholder);
        (has_results && !(old.has_same_values(new) && old.outline == new.outline)).then_some(new)
    });
    let readers = later.reader.glance(|view| view.downstream(changed).into_iter().cloned().collect());
    // A snapshot that has been replaced no longer knows who reads what.
    let readers: Vec<_> =
        readers.unwrap_or_else(|_| later.results.iter().filter(|it| it.follows_results()).cloned().collect());
    for reader in readers {
        let unchanged = || Pair {
            old: Some(reader.clone()),
            new: Some(reader.clone()),
            old_secrets: later.secrets.clone(),
        };
        pairs.entry(address(&reader)).or_insert_with(unchanged);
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
