//! Tarjan's algorithm, without recursion.

use std::iter::Peekable;

/// The strongly connected components that hold a cycle, self-edges included. `edges` has a list for each node.
pub fn components<E: AsRef<[u32]>>(edges: &[E]) -> Vec<Vec<u32>> {
    let from = |node: u32| edges[node as usize].as_ref().iter().copied();
    components_from(edges.len(), 0..edges.len() as u32, from)
}

/// Those that `starts` lead to. No other node is looked at.
pub(super) fn components_from<E: Iterator<Item = u32>>(
    size: usize,
    starts: impl IntoIterator<Item = u32>,
    edges: impl Fn(u32) -> E,
) -> Vec<Vec<u32>> {
    const UNSEEN: u32 = 0;
    const DONE: u32 = u32::MAX;
    // For an open node, the lowest height in `open` that it is known to reach.
    let mut lowest = vec![UNSEEN; size];
    let mut open = Vec::new();
    // Each node being explored, with its height, whether it has led to itself, and the edges that remain.
    let mut path: Vec<(u32, u32, bool, Peekable<E>)> = Vec::new();
    let mut found = Vec::new();
    for start in starts {
        let mut entering = (lowest[start as usize] == UNSEEN).then_some(start);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                lowest[node as usize] = open.len() as u32;
                path.push((node, open.len() as u32, false, edges(node).peekable()));
            }
            let Some((node, height, loops, remaining)) = path.last_mut() else { break };
            let (node, height) = (*node, *height);
            match remaining.peek() {
                // The edge is looked at again once its end has been explored.
                Some(&next) if lowest[next as usize] == UNSEEN => entering = Some(next),
                Some(&next) => {
                    lowest[node as usize] = lowest[node as usize].min(lowest[next as usize]);
                    *loops |= next == node;
                    remaining.next();
                }
                None => {
                    if lowest[node as usize] == height {
                        let members = &open[height as usize - 1..];
                        members.iter().for_each(|&member| lowest[member as usize] = DONE);
                        if members.len() > 1 || *loops {
                            found.push(members.to_vec());
                        }
                        open.truncate(height as usize - 1);
                    }
                    path.pop();
                }
            }
        }
    }
    found
}
