//! The order in which Terraform makes moves, whatever the order in which they are written.

use rustc_hash::FxHashMap;

use super::PlacedMove;
use crate::address::{InstanceKey, Symbol};
use crate::configuration::components;

impl PlacedMove {
    fn follows(&self, other: &Self) -> bool {
        let is_nested = self.from.is_within(&other.to)
            || self.to.is_within(&other.to)
            || other.from.is_within(&self.from)
            || other.to.is_within(&self.from);
        // A module's own moves come before a caller's change of its keys.
        let waits_for_no_child = self.depth < other.depth && self.from.is_same_call(&self.to);
        self.from.chains_from(&other.to) || is_nested && !waits_for_no_child
    }
}

/// The moves, each after those that it follows, and the positions of those that follow each other.
pub(super) fn sorted(moves: Vec<PlacedMove>) -> (Vec<PlacedMove>, Vec<Vec<usize>>) {
    let earlier = predecessors(&moves);
    let (mut ranks, mut next_rank) = (vec![None; moves.len()], 0..);
    let mut is_entered = vec![false; moves.len()];
    let mut pending: Vec<_> = (0..moves.len()).rev().collect();
    while let Some(&position) = pending.last() {
        if std::mem::replace(&mut is_entered[position], true) {
            ranks[position] = ranks[position].or_else(|| next_rank.next());
            pending.pop();
        } else {
            pending.extend(
                earlier[position].iter().map(|&other| other as usize).filter(|&other| !is_entered[other]),
            );
        }
    }
    let cycles = components(&earlier).into_iter();
    let cycles = cycles
        .map(|cycle| cycle.into_iter().filter_map(|position| ranks[position as usize]).collect())
        .collect();
    let mut ranked: Vec<_> = ranks.into_iter().zip(moves).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    (ranked.into_iter().map(|(_, one)| one).collect(), cycles)
}

/// Two moves are compared only if an end of one lies at or under an end of the other, since a change from
/// `count` to `for_each` may bring thousands.
fn predecessors(moves: &[PlacedMove]) -> Vec<Vec<u32>> {
    let ends = || {
        moves
            .iter()
            .enumerate()
            .flat_map(|(position, one)| [(position, &one.from.path), (position, &one.to.path)])
    };
    let mut index: FxHashMap<Vec<&Symbol>, FxHashMap<&InstanceKey, Vec<usize>>> = FxHashMap::default();
    for (position, path) in ends() {
        index.entry(path.symbols().collect()).or_default().entry(path.key()).or_default().push(position);
    }
    let mut earlier = vec![Vec::new(); moves.len()];
    for (position, path) in ends() {
        let symbols: Vec<_> = path.symbols().collect();
        for (depth, (_, key)) in path.0.iter().enumerate() {
            let Some(by_key) = index.get(&symbols[..=depth]) else { continue };
            let near: Vec<_> = match key {
                InstanceKey::Placeholder => by_key.values().collect(),
                _ => [key, &InstanceKey::Placeholder].into_iter().filter_map(|key| by_key.get(key)).collect(),
            };
            for &other in near.into_iter().flatten().filter(|other| **other != position) {
                for (a, b) in [(position, other), (other, position)] {
                    earlier[a].extend(moves[a].follows(&moves[b]).then_some(b as u32));
                }
            }
        }
    }
    for positions in &mut earlier {
        positions.sort_unstable();
        positions.dedup();
    }
    earlier
}
