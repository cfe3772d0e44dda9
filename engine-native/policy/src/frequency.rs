//! How often each sub-block has been read lately, in fixed memory.
//!
//! Neighbours share a word: a tag, and a 3-bit count for each of 7 sub-blocks. Eight words form a set, in the order
//! of their last use, so a lookup touches one line of the processor's cache and the stalest word gives way.

use std::ops::Range;

use hotblock_block::will_need;

const BITS_A_SLOT: u64 = 12;
/// All counts halve each time that hosts have read this many times the capacity.
const FADE_AFTER_CAPACITIES: u64 = 8;
const A_WORD: u64 = 7;
const WAYS: usize = 8;
const COUNT_BITS: u64 = 3;
const HIGHEST: u8 = 7;
/// With a shorter tag, enough of a scan would pass for data that was read before.
const TAG_SHIFT: u32 = 21;
const COUNTS: u32 = (1 << TAG_SHIFT) - 1;
/// The lowest bit of each count.
const ONES: u32 = 0o111_1111;

const SET_BYTES: usize = 4 * WAYS;

pub(crate) struct Frequency {
    /// Zeros from the system, which cost neither time nor RAM until they are used. The sets begin at `first`.
    memory: Vec<u32>,
    first: usize,
    sets: usize,
    next_to_fade: usize,
    /// Reads since a set last faded, times the number of sets.
    unfaded: u64,
    reads_a_fade: u64,
}

impl Default for Frequency {
    fn default() -> Self {
        Self::with_sets(1)
    }
}

fn words(pages: Range<u64>) -> impl Iterator<Item = (u64, u32)> {
    (pages.start / A_WORD..pages.end.div_ceil(A_WORD)).map(move |word| {
        let (from, to) = (pages.start.saturating_sub(word * A_WORD), A_WORD.min(pages.end - word * A_WORD));
        (word, ONES >> ((A_WORD - (to - from)) * COUNT_BITS) << (from * COUNT_BITS))
    })
}

impl Frequency {
    fn with_sets(sets: usize) -> Self {
        let memory = vec![0u32; (sets + 1) * WAYS];
        let first = memory.as_ptr().addr().wrapping_neg() % SET_BYTES / 4;
        Self { memory, first, sets, next_to_fade: 0, unfaded: 0, reads_a_fade: FADE_AFTER_CAPACITIES }
    }

    #[inline]
    fn ways(&self, set: usize) -> Range<usize> {
        self.first + set * WAYS..self.first + (set + 1) * WAYS
    }

    pub fn words(&self) -> &[u32] {
        &self.memory[self.first..][..self.sets * WAYS]
    }

    pub fn words_mut(&mut self) -> &mut [u32] {
        &mut self.memory[self.first..][..self.sets * WAYS]
    }

    pub fn bytes_for(capacity: u64) -> u64 {
        (BITS_A_SLOT * capacity / 8).next_multiple_of(SET_BYTES as u64)
    }

    /// Starts anew only if the size is far off, and further still for a cache whose size keeps moving.
    pub fn resize(&mut self, capacity: u64, is_elastic: bool) {
        let sets = Self::bytes_for(capacity.max(1)) as usize / SET_BYTES;
        let tolerated = if is_elastic { sets / 2..=sets * 2 } else { sets * 3 / 4..=sets };
        if !tolerated.contains(&self.sets) {
            *self = Self::with_sets(sets);
        }
        self.unfaded = 0;
        self.reads_a_fade = FADE_AFTER_CAPACITIES * capacity.max(1);
    }

    #[inline]
    fn locate(&self, word: u64) -> (usize, u32) {
        let hash = word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (hash ^ hash >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        (((u128::from(hash) * self.sets as u128) >> 64) as usize, ((hash >> 8) as u32) << TAG_SHIFT)
    }

    #[inline]
    fn counts(&self, word: u64) -> u32 {
        let (set, tag) = self.locate(word);
        self.memory[self.ways(set)].iter().find(|way| *way & !COUNTS == tag).map_or(0, |way| way & COUNTS)
    }

    #[inline]
    pub fn anticipate(&self, page: u64) {
        will_need(&self.memory[self.ways(self.locate(page / A_WORD).0).start]);
    }

    /// Looks up sub-blocks that come in order, with one lookup for each word.
    pub fn reader(&self) -> impl FnMut(u64) -> u8 {
        let mut last = (u64::MAX, 0);
        move |page| {
            if last.0 != page / A_WORD {
                last = (page / A_WORD, self.counts(page / A_WORD));
            }
            (last.1 >> (page % A_WORD * COUNT_BITS)) as u8 & HIGHEST
        }
    }

    pub fn sum(&self, pages: Range<u64>) -> u64 {
        let of_word = |(word, ones): (u64, u32)| {
            let counts = self.counts(word);
            (0..COUNT_BITS).map(|bit| u64::from((counts >> bit & ones).count_ones()) << bit).sum::<u64>()
        };
        words(pages).map(of_word).sum()
    }

    #[inline]
    pub fn add(&mut self, pages: Range<u64>) {
        self.unfaded += (pages.end - pages.start) * self.sets as u64;
        for (word, ones) in words(pages) {
            let (set, tag) = self.locate(word);
            let ways = self.ways(set);
            let ways = &mut self.memory[ways];
            let found = ways.iter().position(|way| way & !COUNTS == tag);
            let old = found.map_or(tag, |way| ways[way]);
            let way = found.or_else(|| ways.iter().position(|way| way & COUNTS == 0)).unwrap_or(WAYS - 1);
            (0..way).rev().for_each(|way| ways[way + 1] = ways[way]);
            ways[0] = old + (ones & !(old & old >> 1 & old >> 2));
        }
        // A set at a time, so that no request pays for all.
        while self.unfaded >= self.reads_a_fade {
            self.unfaded -= self.reads_a_fade;
            self.next_to_fade = (self.next_to_fade + 1) % self.sets;
            let ways = self.ways(self.next_to_fade);
            self.memory[ways].iter_mut().for_each(|way| *way = *way & !COUNTS | *way >> 1 & (3 * ONES));
        }
    }
}
