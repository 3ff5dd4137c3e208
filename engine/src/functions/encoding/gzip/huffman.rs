//! Length-limited prefix codes.

/// A canonical code: for each symbol its length, 0 if unused, and its bits in the order they are written.
pub(super) struct Code {
    pub lengths: Vec<u8>,
    pub bits: Vec<u16>,
}

impl Code {
    pub fn from_lengths(lengths: Vec<u8>) -> Code {
        let mut bits = vec![0; lengths.len()];
        let mut next = 0u32;
        for length in 1..=15 {
            next <<= 1;
            for symbol in (0..lengths.len()).filter(|&symbol| lengths[symbol] == length) {
                bits[symbol] = (next as u16).reverse_bits() >> (16 - length);
                next += 1;
            }
        }
        Code { lengths, bits }
    }

    /// The best code with no more than `longest` bits for a symbol, by package-merge.
    pub fn optimal(counts: &[usize], longest: usize) -> Code {
        let mut symbols: Vec<usize> = (0..counts.len()).filter(|&symbol| counts[symbol] > 0).collect();
        symbols.sort_by_key(|&symbol| counts[symbol]);
        let mut lengths = vec![0; counts.len()];
        if let [only] = symbols[..] {
            lengths[only] = 1;
        }
        // Weights, and whether each is a symbol's. Of equal weights a package sorts first, as in Go.
        let mut levels: Vec<Vec<(usize, bool)>> = Vec::new();
        for _ in 0..longest.min(symbols.len() - 1) {
            let below = levels.last().map_or(&[][..], Vec::as_slice);
            let packages = below.chunks_exact(2).map(|pair| (pair[0].0 + pair[1].0, false));
            let mut level: Vec<_> =
                packages.chain(symbols.iter().map(|&symbol| (counts[symbol], true))).collect();
            level.sort();
            levels.push(level);
        }
        let mut taken = 2 * symbols.len() - 2;
        for level in levels.iter().rev() {
            let leaves = level[..taken].iter().filter(|(_, is_symbol)| *is_symbol).count();
            for &symbol in &symbols[..leaves] {
                lengths[symbol] += 1;
            }
            taken = 2 * (taken - leaves);
        }
        Code::from_lengths(lengths)
    }

    /// The bits needed for symbols that occur so often.
    pub fn cost(&self, counts: &[usize]) -> usize {
        counts.iter().zip(&self.lengths).map(|(count, &length)| count * usize::from(length)).sum()
    }

    /// The lengths, up to the last symbol in use.
    pub fn used_lengths(&self) -> &[u8] {
        &self.lengths[..self.lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1)]
    }
}
