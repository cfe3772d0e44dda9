//! The adaptive I/O type.
//!
//! - Until the cache is full, whatever is read gets in. After that, each region has the [`AdmissionRule`] that the
//!   tuner favours. A stream is always met by the strictest one, so a scan, which is read once, stays out.
//! - Eviction is a clock over sub-blocks, a block at a time: those not read since the hand last passed go. While
//!   there are misses, a hit also moves its block away from the hand, since a seek would fetch its neighbours with it.
//! - A write gets in if its sub-blocks have been read lately, since they are likely to be read again.

use std::ops::Range;

use crate::admission_tuner::{AdmissionRule, AdmissionTuner};
use crate::frequency::Frequency;
use crate::index::HELD;
use crate::{Access, BlockId, DiskCost, GROUPS, Policy, State, Visit};

/// Reads of a sub-block that follow each other this closely are one use of it.
const RECENT_READS: usize = 16;
/// Mean counts are in these parts of one read.
const ONE: u64 = 256;
/// A miss brings in up to this many sub-blocks on each side, if they have been read at least twice.
const NEIGHBOURS: u16 = 16;
/// The aligned sub-blocks that the bolder rules bring in together: 64 KiB, which add a twentieth to a seek's time.
const CHUNK: u16 = 16;
const FEWEST_EVICTED: usize = 8;
/// The tuner rests when this many requests in a row have not missed, so that it costs a warm cache nothing.
const TRIED_AFTER_A_MISS: u32 = 1024;

#[derive(Default)]
pub(crate) struct Adaptive {
    pub frequency: Frequency,
    /// A model keeps to a rule, and has no tuner of its own.
    fixed: Option<AdmissionRule>,
    /// They begin at the first miss.
    tuner: Option<Box<AdmissionTuner>>,
    requests_to_try: u32,
    recent: [(u64, u64); RECENT_READS],
    next_recent: usize,
    /// The mean count of the last eighth of the cache that was evicted, times that many.
    pub evicted_counts: u64,
    /// For each group, the block and the sub-block at which the clock's hand stands.
    hands: [(u32, u16); GROUPS],
}

impl Adaptive {
    pub fn keeping_to(rule: AdmissionRule) -> Self {
        Self { fixed: Some(rule), ..Self::default() }
    }

    pub fn resize(&mut self, capacity: u64, is_elastic: bool) {
        self.frequency.resize(capacity, is_elastic);
        self.tuner.take_if(|tuner| !(capacity / 2..=capacity * 2).contains(&tuner.capacity));
    }

    pub fn rest(&mut self) {
        (self.tuner, self.requests_to_try) = (None, 0);
    }

    #[inline]
    pub fn observe(&mut self, access: Access, request: &Range<u64>, cost: DiskCost) {
        if self.requests_to_try > 0 {
            self.requests_to_try -= 1;
            self.tuner.iter_mut().for_each(|tuner| tuner.observe(access, request, cost));
        }
    }

    fn note_miss(&mut self, capacity: u64, most_known_blocks: u64) {
        if self.fixed.is_none() && capacity > 0 {
            self.tuner.get_or_insert_with(|| Box::new(AdmissionTuner::new(capacity, most_known_blocks)));
            self.requests_to_try = TRIED_AFTER_A_MISS;
        }
    }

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
            if self.adaptive.as_ref().is_some_and(|it| it.requests_to_try > 0 || it.fixed.is_some()) {
                self.index.touch(block);
            }
        }
        if missing > 0 {
            let (capacity, most_known_blocks) = (self.capacity(), self.most_known_blocks());
            self.adaptive.as_mut()?.note_miss(capacity, most_known_blocks);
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
            let is_bold = match self.rule(number) {
                AdmissionRule::Frequent => false,
                AdmissionRule::Repeated => mean >= 3 * ONE / 2,
                AdmissionRule::FirstRead | AdmissionRule::WholeChunk => true,
            };
            has_room || is_bold || (mean >= ONE / 2 && mean + ONE >= self.bar())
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

    /// Widens a run that a read is about to populate, within `end`, so that one seek brings the neighbours that earn it too.
    pub(crate) fn widen(&self, block: BlockId, run: Range<u16>, end: u16) -> Range<u16> {
        let Some(adaptive) = &self.adaptive else { return run };
        let rule = self.rule(self.number(block));
        let (low, high) = match rule {
            AdmissionRule::Frequent => (run.start.saturating_sub(NEIGHBOURS), end.min(run.end + NEIGHBOURS)),
            _ => (run.start / CHUNK * CHUNK, end.min(run.end.next_multiple_of(CHUNK))),
        };
        let low = self.entries(block, low..run.start).last().map_or(low, |entry| entry.index() + 1);
        let high = self.entries(block, run.end..high).first().map_or(high, |entry| entry.index());
        let (first, mut count) = (self.pages(self.number(block), &(0..0)).start, adaptive.frequency.reader());
        let least =
            if rule == AdmissionRule::Frequent { (2 * ONE).max(self.bar().saturating_sub(ONE / 2)) } else { ONE };
        let mut earns = |index: &u16| u64::from(count(first + u64::from(*index))) * ONE >= least;
        let (start, last) = match rule {
            AdmissionRule::Frequent => {
                ((low..run.start).rev().take_while(&mut earns).last(), (run.end..high).take_while(earns).last())
            }
            AdmissionRule::Repeated | AdmissionRule::FirstRead => {
                ((low..run.start).find(&mut earns), (run.end..high).rfind(earns))
            }
            AdmissionRule::WholeChunk => return low..high,
        };
        start.unwrap_or(run.start)..last.map_or(run.end, |index| index + 1)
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

    /// Whether sub-blocks that are being read have been read before, as a fixed type's must have been.
    pub(crate) fn was_read_before(&self, number: u32, run: &Range<u16>) -> bool {
        self.adaptive.as_ref().is_none_or(|it| it.frequency.sum(self.pages(number, run)) >= 2 * run.len() as u64)
    }

    /// That which the read at hand meets in this block.
    fn rule(&self, number: u32) -> AdmissionRule {
        let adaptive = self.adaptive.as_ref().filter(|_| !self.run.is_stream());
        let rule = adaptive.and_then(|it| it.tuner.as_ref().map(|tuner| tuner.rule(number)).or(it.fixed));
        rule.unwrap_or(AdmissionRule::Frequent)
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
