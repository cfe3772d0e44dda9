//! The adaptive I/O type.
//!
//! - Until the cache is full, whatever is read gets in. After that, only what has been read before, and about as
//!   often as what is being evicted. A scan is read once, so it stays out.
//! - Eviction is a clock over sub-blocks, a block at a time: those not read since the hand last passed go.
//! - A write gets in if its sub-blocks have been read lately, since they are likely to be read again.

use std::ops::Range;

use crate::frequency::Frequency;
use crate::index::HELD;
use crate::{BlockId, GROUPS, Policy, State, Visit};

/// Reads of a sub-block that follow each other this closely are one use of it.
const RECENT_READS: usize = 16;
/// Mean counts are in these parts of one read.
const ONE: u64 = 256;
/// A miss brings in up to this many sub-blocks on each side, if they have been read at least twice.
const NEIGHBOURS: u16 = 16;
const FEWEST_EVICTED: usize = 8;

#[derive(Default)]
pub(crate) struct Adaptive {
    pub frequency: Frequency,
    recent: [(u64, u64); RECENT_READS],
    next_recent: usize,
    /// The mean count of the last eighth of the cache that was evicted, times that many.
    pub evicted_counts: u64,
    /// For each group, the block and the sub-block at which the clock's hand stands.
    hands: [(u32, u16); GROUPS],
}

impl Adaptive {
    /// The part of a read that is not a repeat.
    #[inline]
    fn fresh(&mut self, mut pages: Range<u64>) -> Range<u64> {
        let whole = (pages.start, pages.end);
        for &(start, end) in &self.recent {
            if start <= pages.start && pages.start < end {
                pages.start = end.min(pages.end);
            }
        }
        self.next_recent = (self.next_recent + 1) % RECENT_READS;
        self.recent[self.next_recent] = whole;
        pages
    }
}

impl Policy {
    #[inline]
    pub(crate) fn read_adaptively(&mut self, number: u32, indexes: Range<u16>) -> Option<Visit> {
        let (found, pages) = (self.find(number), self.pages(number, &indexes));
        let (mut missing, mut prefetched) = (indexes.len() as u64, 0);
        if let Some(block) = found {
            for entry in self.entries_mut(block, indexes.clone()) {
                (missing, prefetched) = (missing - 1, prefetched + u16::from(entry.is_prefetched()));
                *entry = entry.after_read();
            }
        }
        let adaptive = self.adaptive.as_mut()?;
        let fresh = adaptive.fresh(pages.clone());
        let earlier = if missing > 0 {
            adaptive.frequency.sum(pages.clone()).saturating_sub(fresh.start - pages.start)
        } else {
            0
        };
        if !fresh.is_empty() {
            adaptive.frequency.add(fresh);
        }
        let populate = missing > 0 && {
            let mean = earlier * ONE / indexes.len() as u64;
            let has_room = self
                .spaces
                .iter()
                .any(|space| space.used + space.cleared + missing + space.capacity / 32 <= space.capacity);
            has_room || (mean >= ONE / 2 && mean + ONE >= self.bar())
        };
        Some(Visit { block: found.or_else(|| populate.then(|| self.learn(number)))?, populate, prefetched })
    }

    pub(crate) fn write_adaptively(&mut self, number: u32, indexes: Range<u16>) -> Option<Visit> {
        let populate = self.adaptive.as_ref()?.frequency.sum(self.pages(number, &indexes)) >= indexes.len() as u64;
        Some(Visit {
            block: self.find(number).or_else(|| populate.then(|| self.learn(number)))?,
            populate,
            prefetched: 0,
        })
    }

    /// Widens a run that a read is about to populate, within `end`, so that one seek brings its hot neighbours too.
    pub(crate) fn widen(&self, block: BlockId, run: Range<u16>, end: u16) -> Range<u16> {
        let Some(adaptive) = &self.adaptive else { return run };
        let (low, high) = (run.start.saturating_sub(NEIGHBOURS), end.min(run.end + NEIGHBOURS));
        let low = self.entries(block, low..run.start).last().map_or(low, |entry| entry.index() + 1);
        let high = self.entries(block, run.end..high).first().map_or(high, |entry| entry.index());
        let (first, mut count) = (self.pages(self.number(block), &(0..0)).start, adaptive.frequency.reader());
        let least = (2 * ONE).max(self.bar().saturating_sub(ONE / 2));
        let mut is_hot = |index: &u16| u64::from(count(first + u64::from(*index))) * ONE >= least;
        let start = (low..run.start).rev().take_while(&mut is_hot).last().unwrap_or(run.start);
        start..(run.end..high).take_while(is_hot).last().map_or(run.end, |index| index + 1)
    }

    /// Moves the clock's hand through a block, until `needed` entries have gone or the block ends.
    pub(crate) fn pass_hand(&mut self, block: BlockId, needed: usize) {
        let (number, group, window) = (self.number(block), self.group(block), self.bar_window());
        let Some(mut adaptive) = self.adaptive.take() else { return };
        let (hand, first) = (adaptive.hands[group], self.pages(number, &(0..0)).start);
        let (mut evicted, mut counts, mut stop) = (0, 0, None);
        let mut count = adaptive.frequency.reader();
        self.update(block, if hand.0 == number { hand.1 } else { 0 }..self.sub_blocks_a_block(), |entry| {
            if evicted >= needed.max(FEWEST_EVICTED) {
                stop.get_or_insert(entry.index());
                return Some(entry);
            }
            if entry.state() != State::Clean || entry.is_referenced() {
                return Some(entry.after_hand());
            }
            (evicted, counts) = (evicted + 1, counts + u64::from(count(first + u64::from(entry.index()))));
            None
        });
        drop(count);
        adaptive.evicted_counts -= adaptive.evicted_counts * window.min(evicted as u64) / window;
        adaptive.evicted_counts += counts * ONE;
        adaptive.hands[group] = (number, stop.unwrap_or(0));
        self.adaptive = Some(adaptive);
        let (len, dirty) = (self.index.blocks[block].len, self.index.blocks[block].dirty);
        if stop.is_none() && len > 0 {
            self.index.blocks.make_newest(block, if len == dirty { HELD } else { group });
        }
    }

    /// How often what is being evicted had been read.
    fn bar(&self) -> u64 {
        // No count is higher than seven, but a cache that has shrunk remembers a longer window.
        self.adaptive.as_ref().map_or(0, |adaptive| (adaptive.evicted_counts / self.bar_window()).min(7 * ONE))
    }

    fn bar_window(&self) -> u64 {
        (self.capacity() / 8).max(256)
    }

    #[inline]
    fn pages(&self, number: u32, indexes: &Range<u16>) -> Range<u64> {
        let first = u64::from(number) * u64::from(self.sub_blocks_a_block());
        first + u64::from(indexes.start)..first + u64::from(indexes.end)
    }
}
