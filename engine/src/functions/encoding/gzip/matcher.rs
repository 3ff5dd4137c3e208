//! Finds repeated text, making the same choices as Go's default compression level.

const WINDOW: usize = 32 * 1024;
const SHORTEST: usize = 4;
const LONGEST: usize = 258;
/// A match this long is taken without looking for a better one at the next byte.
const GOOD_ENOUGH_TO_TAKE: usize = 16;
const GOOD_ENOUGH_TO_STOP: usize = 128;
const CANDIDATES: usize = 128;
/// The shortest matches pay off only this near.
const NEAR: usize = 4096;
const HASH_BITS: u32 = 17;
const TOKENS_PER_BLOCK: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(super) enum Token {
    Byte(u8),
    Copy { length: usize, distance: usize },
}

/// Earlier positions by the hash of their next four bytes. Positions are stored plus one.
struct History<'a> {
    data: &'a [u8],
    latest: Vec<u32>,
    earlier: Vec<u32>,
    /// Go buffers two windows at a time, and cannot see before the first.
    buffer_start: usize,
}

impl History<'_> {
    /// Records `at`, and returns the previous position with the same hash.
    fn insert(&mut self, at: usize) -> Option<usize> {
        let word = u32::from_be_bytes(*self.data[at..].first_chunk()?);
        let hash = word.wrapping_mul(0x1e35_a7bd) >> (32 - HASH_BITS);
        let previous = std::mem::replace(&mut self.latest[hash as usize], at as u32 + 1);
        self.earlier[at % WINDOW] = previous;
        (previous as usize).checked_sub(1)
    }

    /// The length and distance of the best match for the text at `at`.
    fn search(&self, at: usize, mut candidate: usize) -> Option<(usize, usize)> {
        let wanted = &self.data[at..self.data.len().min(at + LONGEST)];
        let oldest = at.saturating_sub(WINDOW).max(self.buffer_start);
        let mut best = None;
        for _ in 0..CANDIDATES {
            if candidate < oldest {
                break;
            }
            let length = wanted.iter().zip(&self.data[candidate..]).take_while(|(a, b)| a == b).count();
            let distance = at - candidate;
            if length > best.map_or(SHORTEST - 1, |(best, _)| best) && (length > SHORTEST || distance <= NEAR)
            {
                best = Some((length, distance));
                if length >= wanted.len().min(GOOD_ENOUGH_TO_STOP) {
                    break;
                }
            }
            match (self.earlier[candidate % WINDOW] as usize).checked_sub(1) {
                Some(earlier) if distance < WINDOW => candidate = earlier,
                _ => break,
            }
        }
        best
    }
}

/// Calls `write` with each block's tokens and, while they are still buffered, its bytes.
pub(super) fn for_each_block(data: &[u8], mut write: impl FnMut(&[Token], Option<&[u8]>)) {
    let mut history =
        History { data, latest: vec![0; 1 << HASH_BITS], earlier: vec![0; WINDOW], buffer_start: 0 };
    let mut tokens = Vec::new();
    let mut block_start = 0;
    let mut at = 0;
    // The byte before `at`, while it is undecided, with the match that starts there.
    let mut held: Option<Option<(usize, usize)>> = None;
    while at < data.len() || held.is_some() {
        let buffer_end = history.buffer_start + 2 * WINDOW;
        if buffer_end < data.len() && buffer_end - at < SHORTEST + LONGEST {
            history.buffer_start += WINDOW;
        }
        let held_length = held.flatten().map_or(SHORTEST - 1, |(length, _)| length);
        let found = history
            .insert(at)
            .filter(|_| held_length < GOOD_ENOUGH_TO_TAKE && held_length < data.len() - at)
            .and_then(|candidate| history.search(at, candidate));
        let mut block_end = at;
        match held.take() {
            Some(Some((length, distance))) if found.is_none_or(|(next, _)| next <= length) => {
                tokens.push(Token::Copy { length, distance });
                block_end += length - 1;
                for skipped in at + 1..block_end {
                    history.insert(skipped);
                }
                at = block_end;
            }
            undecided => {
                tokens.extend(undecided.map(|_| Token::Byte(data[at - 1])));
                if at < data.len() {
                    held = Some(found);
                    at += 1;
                }
            }
        }
        if tokens.len() == TOKENS_PER_BLOCK || block_end == data.len() {
            write(&tokens, (block_start >= history.buffer_start).then(|| &data[block_start..block_end]));
            tokens.clear();
            block_start = block_end;
        }
    }
}
