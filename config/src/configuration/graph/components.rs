//! Tarjan's algorithm, without recursion.

/// The strongly connected components that hold a cycle, self-edges included.
pub fn components<'a>(size: usize, edges: impl Fn(u32) -> &'a [u32]) -> Vec<Vec<u32>> {
    const UNSEEN: u32 = 0;
    const DONE: u32 = u32::MAX;
    // For an open node, the lowest height in `open` that it is known to reach.
    let mut lowest = vec![UNSEEN; size];
    let mut open = Vec::new();
    let mut path: Vec<(u32, u32, &[u32])> = Vec::new();
    let mut found = Vec::new();
    for start in 0..size as u32 {
        let mut entering = (lowest[start as usize] == UNSEEN).then_some(start);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                lowest[node as usize] = open.len() as u32;
                path.push((node, open.len() as u32, edges(node)));
            }
            let Some((node, height, remaining)) = path.last_mut() else { break };
            let (node, height) = (*node, *height);
            match remaining.first() {
                // The edge is looked at again once its end has been explored.
                Some(&next) if lowest[next as usize] == UNSEEN => entering = Some(next),
                Some(&next) => {
                    lowest[node as usize] = lowest[node as usize].min(lowest[next as usize]);
                    *remaining = &remaining[1..];
                }
                None => {
                    path.pop();
                    if lowest[node as usize] == height {
                        let members = &open[height as usize - 1..];
                        members.iter().for_each(|&member| lowest[member as usize] = DONE);
                        if members.len() > 1 || edges(node).contains(&node) {
                            found.push(members.to_vec());
                        }
                        open.truncate(height as usize - 1);
                    }
                }
            }
        }
    }
    found
}
