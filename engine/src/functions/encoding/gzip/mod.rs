//! Compresses to the very bytes that Terraform's `base64gzip` gives.
//!
//! Every deflate library makes its own choices, and other bytes would be another value in the plan.

mod huffman;
mod matcher;

use huffman::Code;
use matcher::Token;

const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const END_OF_BLOCK: usize = 256;
/// RFC 1951, section 3.2.7.
const LENGTH_CODE_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

pub(super) fn compress(data: &[u8]) -> Vec<u8> {
    let mut out = Bits { bytes: HEADER.to_vec(), used: 0 };
    matcher::for_each_block(data, |tokens, bytes| out.block(tokens, bytes));
    // Terraform flushes and then closes, and each adds an empty block.
    out.stored(&[], false);
    out.stored(&[], true);
    out.bytes.extend(crc32fast::hash(data).to_le_bytes());
    out.bytes.extend((data.len() as u32).to_le_bytes());
    out.bytes
}

/// A symbol of some code, and the plain bits after it.
#[derive(Clone, Copy)]
struct Symbol {
    index: usize,
    extra: usize,
    extra_bits: u32,
}

impl Symbol {
    fn plain(index: usize) -> Symbol {
        Symbol { index, extra: 0, extra_bits: 0 }
    }

    /// Lengths and distances are coded by their leading bits: `1 << precision` symbols for each doubling.
    fn ranged(first: usize, value: usize, precision: u32) -> Symbol {
        let extra_bits = value.max(1).ilog2().saturating_sub(precision);
        let index = first + ((extra_bits as usize) << precision) + (value >> extra_bits);
        Symbol { index, extra: value & ((1 << extra_bits) - 1), extra_bits }
    }

    fn of(token: Token) -> (Symbol, Option<Symbol>) {
        match token {
            Token::Byte(byte) => (Symbol::plain(byte.into()), None),
            Token::Copy { length, distance } => {
                let length =
                    if length == 258 { Symbol::plain(285) } else { Symbol::ranged(257, length - 3, 2) };
                (length, Some(Symbol::ranged(0, distance - 1, 1)))
            }
        }
    }
}

/// The two codes of a block, as the block's header describes them.
struct Description {
    runs: Vec<Symbol>,
    code: Code,
    listed: usize,
}

impl Description {
    fn new(literals: &Code, distances: &Code) -> Description {
        let mut runs = Vec::new();
        for run in [literals.used_lengths(), distances.used_lengths()].concat().chunk_by(|a, b| a == b) {
            let (length, mut left) = (Symbol::plain(run[0].into()), run.len());
            if length.index != 0 {
                runs.push(length);
                left -= 1;
            }
            while left >= 3 {
                let (index, least, most, extra_bits) = match (length.index, left) {
                    (0, 11..) => (18, 11, 138, 7),
                    (0, _) => (17, 3, 10, 3),
                    _ => (16, 3, 6, 2),
                };
                let count = left.min(most);
                runs.push(Symbol { index, extra: count - least, extra_bits });
                left -= count;
            }
            runs.extend(std::iter::repeat_n(length, left));
        }
        let mut counts = [0; 19];
        runs.iter().for_each(|run| counts[run.index] += 1);
        let listed =
            LENGTH_CODE_ORDER.iter().rposition(|&index| counts[index] > 0).map_or(4, |last| 4.max(last + 1));
        Description { runs, code: Code::optimal(&counts, 7), listed }
    }

    fn cost(&self) -> usize {
        let runs =
            self.runs.iter().map(|run| usize::from(self.code.lengths[run.index]) + run.extra_bits as usize);
        14 + 3 * self.listed + runs.sum::<usize>()
    }
}

struct Bits {
    bytes: Vec<u8>,
    /// How many bits of the last byte are filled, if not all.
    used: u32,
}

impl Bits {
    fn write(&mut self, value: usize, count: u32) {
        let mut word = value << self.used;
        if self.used > 0 {
            word |= usize::from(self.bytes.pop().unwrap_or(0));
        }
        self.bytes.extend(&word.to_le_bytes()[..(self.used + count).div_ceil(8) as usize]);
        self.used = (self.used + count) % 8;
    }

    fn symbol(&mut self, code: &Code, symbol: Symbol) {
        self.write(code.bits[symbol.index].into(), code.lengths[symbol.index].into());
        self.write(symbol.extra, symbol.extra_bits);
    }

    fn stored(&mut self, bytes: &[u8], last: bool) {
        self.write(last.into(), 3);
        self.used = 0;
        self.write(bytes.len(), 16);
        self.write(bytes.len() ^ 0xffff, 16);
        self.bytes.extend(bytes);
    }

    /// Writes the shortest of the three kinds of block.
    fn block(&mut self, tokens: &[Token], bytes: Option<&[u8]>) {
        let (mut literal_counts, mut distance_counts, mut extra_bits) = ([0; 286], [0; 30], 0);
        literal_counts[END_OF_BLOCK] = 1;
        for (literal, distance) in tokens.iter().copied().map(Symbol::of) {
            literal_counts[literal.index] += 1;
            if let Some(distance) = distance {
                distance_counts[distance.index] += 1;
                extra_bits += (literal.extra_bits + distance.extra_bits) as usize;
            }
        }
        if distance_counts == [0; 30] {
            distance_counts[0] = 1;
        }
        let cost = |(literals, distances): &(Code, Code)| {
            3 + literals.cost(&literal_counts) + distances.cost(&distance_counts) + extra_bits
        };
        let fixed_lengths = [[8; 144].as_slice(), &[9; 112], &[7; 24], &[8; 8]].concat();
        let fixed = (Code::from_lengths(fixed_lengths), Code::from_lengths(vec![5; 30]));
        let fitted = (Code::optimal(&literal_counts, 15), Code::optimal(&distance_counts, 15));
        let description = Description::new(&fitted.0, &fitted.1);
        let (fixed_cost, fitted_cost) = (cost(&fixed), cost(&fitted) + description.cost());

        if let Some(bytes) = bytes
            && bytes.len() <= 0xffff
            && (bytes.len() + 5) * 8 < fixed_cost.min(fitted_cost)
        {
            return self.stored(bytes, false);
        }
        let (literals, distances) = if fitted_cost < fixed_cost {
            self.write(0b100, 3);
            self.write(fitted.0.used_lengths().len() - 257, 5);
            self.write(fitted.1.used_lengths().len() - 1, 5);
            self.write(description.listed - 4, 4);
            for &index in &LENGTH_CODE_ORDER[..description.listed] {
                self.write(description.code.lengths[index].into(), 3);
            }
            description.runs.iter().for_each(|&run| self.symbol(&description.code, run));
            fitted
        } else {
            self.write(0b010, 3);
            fixed
        };
        for (literal, distance) in tokens.iter().copied().map(Symbol::of) {
            self.symbol(&literals, literal);
            if let Some(distance) = distance {
                self.symbol(&distances, distance);
            }
        }
        self.symbol(&literals, Symbol::plain(END_OF_BLOCK));
    }
}
