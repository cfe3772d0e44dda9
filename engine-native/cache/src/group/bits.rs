//! A set of small numbers.

use std::ops::Range;

pub(super) struct Bits {
    words: Vec<u64>,
    count: u32,
}

impl Bits {
    pub fn new(len: u32) -> Self {
        Self { words: vec![0; len.div_ceil(64) as usize], count: 0 }
    }

    pub fn extend(&mut self, len: u32) {
        self.words.resize(self.words.len().max(len.div_ceil(64) as usize), 0);
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    #[inline]
    pub fn has(&self, bit: u32) -> bool {
        self.words[bit as usize / 64] >> (bit % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, bit: u32, value: bool) {
        if self.has(bit) != value {
            self.words[bit as usize / 64] ^= 1 << (bit % 64);
            self.count = if value { self.count + 1 } else { self.count - 1 };
        }
    }

    pub fn last(&self) -> Option<u32> {
        let word = self.words.iter().rposition(|word| *word != 0)?;
        Some(word as u32 * 64 + self.words[word].ilog2())
    }

    pub fn first(&self, within: Range<u32>) -> Option<u32> {
        let mut bit = if self.count == 0 { within.end } else { within.start };
        while bit < within.end {
            match self.words[bit as usize / 64] >> (bit % 64) {
                0 => bit = (bit + 1).next_multiple_of(64),
                word => return Some(bit + word.trailing_zeros()).filter(|found| *found < within.end),
            }
        }
        None
    }
}
