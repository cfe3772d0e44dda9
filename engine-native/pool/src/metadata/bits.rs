//! A long row of bits. Words that were never set cost no memory.

use std::ops::Range;

use hotblock_block::split_at_multiples;

pub(crate) struct Bits(pub Vec<u64>);

fn mask(bits: &Range<u64>) -> u64 {
    u64::MAX >> (64 - (bits.end - bits.start)) << (bits.start % 64)
}

impl Bits {
    pub fn new(count: u64) -> Self {
        Self(vec![0; count.div_ceil(64) as usize])
    }

    #[inline]
    pub fn get(&self, bit: u64) -> bool {
        self.0[(bit / 64) as usize] >> (bit % 64) & 1 == 1
    }

    /// Calls `changed` with the number of each word that changes, and returns how many bits did.
    pub fn set(&mut self, range: Range<u64>, value: bool, mut changed: impl FnMut(u64)) -> u64 {
        let mut count = 0;
        for bits in split_at_multiples(range, 64) {
            let word = &mut self.0[(bits.start / 64) as usize];
            let flipped = mask(&bits) & if value { !*word } else { *word };
            if flipped != 0 {
                *word ^= flipped;
                count += u64::from(flipped.count_ones());
                changed(bits.start / 64);
            }
        }
        count
    }

    #[inline]
    pub fn first(&self, range: Range<u64>, value: bool) -> Option<u64> {
        split_at_multiples(range, 64).find_map(|bits| {
            let word = self.0[(bits.start / 64) as usize];
            let found = mask(&bits) & if value { word } else { !word };
            (found != 0).then(|| bits.start / 64 * 64 + u64::from(found.trailing_zeros()))
        })
    }

    /// The first run of that value.
    pub fn first_run(&self, range: Range<u64>, value: bool) -> Option<Range<u64>> {
        let start = self.first(range.clone(), value)?;
        Some(start..self.first(start..range.end, !value).unwrap_or(range.end))
    }

    /// A bit for each four of the first `4 * count`, set if any of those is.
    pub fn by_fours(&self, count: u64) -> Self {
        let mut fours = Self::new(count);
        for (place, &word) in self.0[..count.div_ceil(16) as usize].iter().enumerate().filter(|(_, word)| **word != 0) {
            let mut any = (word | word >> 1 | word >> 2 | word >> 3) & 0x1111_1111_1111_1111;
            for (shift, kept) in
                [(3, 0x0303_0303_0303_0303), (6, 0x000f_000f_000f_000f), (12, 0xff_0000_00ff), (24, 0xffff)]
            {
                any = (any | any >> shift) & kept;
            }
            fours.0[place / 4] |= any << (place % 4 * 16);
        }
        fours.set(count..count.next_multiple_of(64), false, drop);
        fours
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_answers_as_a_row_of_booleans_would() {
        let (mut bits, mut plain) = (Bits::new(300), [false; 300]);
        for step in 0..2000u64 {
            let start = step * 7919 % 300;
            let (range, value) = (start..300.min(start + step * 31 % 90), step % 3 == 0);
            let flipped =
                range.clone().filter(|&bit| std::mem::replace(&mut plain[bit as usize], value) != value).count();
            assert_eq!(bits.set(range, value, drop), flipped as u64);
            let from = step * 13 % 300;
            assert_eq!(bits.first(from..300, value), (from..300).find(|&bit| plain[bit as usize] == value));
            let fours = bits.by_fours(70);
            assert!((0..70).all(|four| fours.get(four) == plain[4 * four as usize..][..4].contains(&true)));
            assert_eq!(fours.first(70..128, true), None);
        }
    }
}
