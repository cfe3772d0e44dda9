//! Which slots of a group are free.
//!
//! Slots are tracked in segments of 64. Empty segments are used first, so that writes to the SSD
//! are long; only a full cache has to pick single slots out of the others.

use std::ops::Range;

const SEGMENT: u32 = 64;

struct Bits(Vec<u64>);

impl Bits {
    fn new(len: u32) -> Self {
        Self(vec![0; len.div_ceil(64) as usize])
    }

    fn get(&self, bit: u32) -> bool {
        self.0[bit as usize / 64] >> (bit % 64) & 1 == 1
    }

    fn set(&mut self, bit: u32, value: bool) {
        let word = &mut self.0[bit as usize / 64];
        *word = *word & !(1 << (bit % 64)) | u64::from(value) << (bit % 64);
    }

    fn last_set(&self) -> Option<u32> {
        let word = self.0.iter().rposition(|word| *word != 0)?;
        Some(word as u32 * 64 + self.0[word].ilog2())
    }

    fn first_clear(&self, within: Range<u32>) -> Option<u32> {
        let mut bit = within.start;
        while bit < within.end {
            let ones = (self.0[bit as usize / 64] >> (bit % 64)).trailing_ones();
            if ones < 64 - bit % 64 {
                return Some(bit + ones).filter(|found| *found < within.end);
            }
            bit += ones;
        }
        None
    }
}

pub(crate) struct Slots {
    /// A word for each segment of the SSD.
    used: Vec<u64>,
    /// Only segments below this are handed out.
    limit: u32,
    free: u32,
    occupied: Bits,
    full: Bits,
    /// Clear for an empty segment that has not been trimmed since it was used.
    needs_no_trim: Bits,
    current: u32,
    /// No segment below these is empty, or waits for a trim.
    lowest_empty: u32,
    lowest_untrimmed: u32,
}

impl Slots {
    /// None is handed out before `set_limit`, and all count as untrimmed.
    pub fn new(slots: u32) -> Self {
        let segments = slots / SEGMENT;
        Self {
            used: vec![0; segments as usize],
            limit: 0,
            free: 0,
            occupied: Bits::new(segments),
            full: Bits::new(segments),
            needs_no_trim: Bits::new(segments),
            current: 0,
            lowest_empty: 0,
            lowest_untrimmed: 0,
        }
    }

    pub fn set_limit(&mut self, slots: u32) {
        self.limit = slots / SEGMENT;
        self.free = self.used[..self.limit as usize].iter().map(|word| word.count_zeros()).sum();
        self.current = 0;
    }

    pub fn free(&self) -> u32 {
        self.free
    }

    /// Whether the slot is no longer handed out.
    #[inline]
    pub fn is_beyond(&self, slot: u32) -> bool {
        slot / SEGMENT >= self.limit
    }

    pub fn is_any_beyond(&self) -> bool {
        self.reach() > self.limit * SEGMENT
    }

    /// No slot from this one on is taken.
    pub fn reach(&self) -> u32 {
        self.occupied.last_set().map_or(0, |segment| (segment + 1) * SEGMENT)
    }

    pub fn take(&mut self) -> Option<u32> {
        if self.free == 0 {
            return None;
        }
        if self.full.get(self.current) {
            self.lowest_empty = self.occupied.first_clear(self.lowest_empty..self.limit).unwrap_or(self.limit);
            let next_with_room =
                || self.full.first_clear(self.current..self.limit).or(self.full.first_clear(0..self.current));
            self.current = Some(self.lowest_empty).filter(|&empty| empty < self.limit).or_else(next_with_room)?;
        }
        let word = self.used[self.current as usize];
        self.set_word(self.current, word | 1 << word.trailing_ones());
        Some(self.current * SEGMENT + word.trailing_ones())
    }

    /// Takes a slot that the journal names. Returns false if it is taken already, or beyond the SSD.
    pub fn occupy(&mut self, slot: u32) -> bool {
        let bit = 1 << (slot % SEGMENT);
        let word = self.used.get((slot / SEGMENT) as usize).copied().filter(|word| word & bit == 0);
        word.map(|word| self.set_word(slot / SEGMENT, word | bit)).is_some()
    }

    pub fn give_back(&mut self, slot: u32) {
        let (word, bit) = (self.used[(slot / SEGMENT) as usize], 1 << (slot % SEGMENT));
        assert!(word & bit != 0, "a slot was freed twice");
        self.set_word(slot / SEGMENT, word & !bit);
    }

    /// Takes a run of up to `most` empty, untrimmed slots out of use, always leaving `keep` free.
    pub fn take_for_trim(&mut self, most: u32, keep: u32) -> Option<Range<u32>> {
        let segments = self.used.len() as u32;
        let mut spare = self.free.saturating_sub(keep) / SEGMENT;
        self.lowest_untrimmed = self.needs_no_trim.first_clear(self.lowest_untrimmed..segments)?;
        let from = if spare > 0 { self.lowest_untrimmed } else { self.lowest_untrimmed.max(self.limit) };
        let start = self.needs_no_trim.first_clear(from..segments)?;
        let mut end = start;
        while end < segments.min(start + most / SEGMENT)
            && !self.needs_no_trim.get(end)
            && (end >= self.limit || spare > 0)
        {
            spare = spare.saturating_sub(1);
            self.set_word(end, u64::MAX);
            end += 1;
        }
        Some(start * SEGMENT..end * SEGMENT)
    }

    pub fn give_back_trimmed(&mut self, slots: Range<u32>) {
        for segment in slots.start / SEGMENT..slots.end / SEGMENT {
            self.set_word(segment, 0);
            self.needs_no_trim.set(segment, true);
        }
    }

    fn set_word(&mut self, segment: u32, word: u64) {
        let old = std::mem::replace(&mut self.used[segment as usize], word);
        if segment < self.limit {
            self.free = self.free + old.count_ones() - word.count_ones();
        }
        self.occupied.set(segment, word != 0);
        self.full.set(segment, word == u64::MAX);
        self.needs_no_trim.set(segment, word != 0);
        if word == 0 {
            self.lowest_empty = self.lowest_empty.min(segment);
            self.lowest_untrimmed = self.lowest_untrimmed.min(segment);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn never_hands_out_or_trims_a_slot_in_use_and_finds_every_free_one() {
        let mut dice = fastrand::Rng::with_seed(7);
        let (mut slots, mut taken, mut limit) = (Slots::new(8192), BTreeSet::new(), 0);
        for _ in 0..3000 {
            match dice.u8(..8) {
                0 => {
                    limit = dice.u32(1..=128) * SEGMENT;
                    slots.set_limit(limit);
                }
                1..=3 => (0..dice.u32(..900)).for_each(|_| match slots.take() {
                    Some(slot) => assert!(slot < limit && taken.insert(slot)),
                    None => assert_eq!(slots.free(), 0),
                }),
                4..=6 => {
                    let freed: Vec<u32> =
                        taken.range(dice.u32(..8192)..).step_by(dice.usize(1..3)).take(700).copied().collect();
                    freed.iter().filter(|slot| taken.remove(slot)).for_each(|&slot| slots.give_back(slot));
                }
                _ => {
                    let free = slots.free();
                    if let Some(run) = slots.take_for_trim(1024, 256) {
                        assert!(!run.is_empty() && taken.range(run.clone()).next().is_none());
                        assert!(slots.free() >= free.min(256));
                        slots.give_back_trimmed(run);
                    }
                }
            }
            assert_eq!(slots.free(), limit - taken.range(..limit).count() as u32);
        }
    }
}
