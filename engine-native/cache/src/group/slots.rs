//! Which slots of a group are free, and which to hand out next.
//!
//! Slots lie in segments of 64. Each stream of data fills a segment of its own, so that long runs stay in a row and
//! their segments come free whole.
//!
//! | Stream | Takes, in this order |
//! | --- | --- |
//! | Long runs | An empty segment; a roomy one; any holes |
//! | Small dirty data | An empty one while half are; a roomy one; an empty one beyond the reserve; any holes |
//! | Small clean data, for which nobody waits | Holes; a roomy segment; an empty one |

use std::ops::Range;

use hotblock_block::KIB;

use super::bits::Bits;

pub(crate) const SEGMENT: u32 = 64;
/// From here up, a run is worth keeping in a row.
pub(crate) const LONG_BYTES: u64 = 64 * KIB;
const FEWEST_SLOTS_A_LONG_RUN: u64 = 4;
/// A segment with this many free slots takes a batch of small writes in a few runs.
const ROOMY: u32 = 48;
/// One segment in this many is kept empty for long runs.
const RESERVE_ODDS: u32 = 64;
/// Moving a fuller segment's data would cost too many writes for its holes.
const MOST_MOVED: u32 = 56;
/// All heat halves each time that a quarter of the slots is taken, or eight times as many as there are have been hit.
const ACTIVITY_A_HALVING: u32 = 8 * SEGMENT;
const ACTIVITY_A_TAKE: u32 = 32;
const COLD: u16 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Long,
    Dirty,
    Clean,
}

impl Stream {
    #[inline]
    pub fn of(bytes: usize, sub_block_bytes: u64, is_dirty: bool) -> Self {
        match is_dirty {
            _ if bytes as u64 >= LONG_BYTES.max(FEWEST_SLOTS_A_LONG_RUN * sub_block_bytes) => Self::Long,
            true => Self::Dirty,
            false => Self::Clean,
        }
    }
}

/// What empty segments are wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AllocationPurpose {
    /// Data that is cached already, and so is worth the loss of only what is cold.
    Tidiness,
    NewData,
}

pub(super) struct Slots {
    /// For each segment: a bit for each slot in use; how many are dirty; and how much it was used lately.
    used: Vec<u64>,
    dirty: Vec<u8>,
    heat: Vec<u16>,
    activity: u32,
    next_to_cool: u32,
    /// Only segments below this are handed out.
    limit: u32,
    free: u32,
    occupied: Bits,
    /// Empty, and not trimmed since it was used.
    untrimmed: Bits,
    /// A segment with a free slot below the limit is a stream's, or in one of these four.
    empty: Bits,
    roomy: Bits,
    holed: Bits,
    /// It is being emptied.
    doomed: Bits,
    open: [Option<u32>; 3],
    /// No segment below these is empty, or waits for a trim.
    lowest_empty: u32,
    lowest_untrimmed: u32,
    /// Where the search for holes goes on.
    rover: u32,
}

impl Slots {
    /// None is handed out before `set_limit`, and all count as untrimmed.
    pub fn new(slots: u32) -> Self {
        let (segments, bits) = (slots / SEGMENT, || Bits::new(slots / SEGMENT));
        let mut untrimmed = bits();
        (0..segments).for_each(|segment| untrimmed.set(segment, true));
        Self {
            used: vec![0; segments as usize],
            dirty: vec![0; segments as usize],
            heat: vec![0; segments as usize],
            activity: 0,
            next_to_cool: 0,
            limit: 0,
            free: 0,
            occupied: bits(),
            untrimmed,
            empty: bits(),
            roomy: bits(),
            holed: bits(),
            doomed: bits(),
            open: [None; 3],
            lowest_empty: 0,
            lowest_untrimmed: 0,
            rover: 0,
        }
    }

    pub fn set_limit(&mut self, slots: u32) {
        let (old, limit) = (self.limit, slots / SEGMENT);
        self.extend(limit);
        self.limit = limit;
        self.open.iter_mut().for_each(|open| _ = open.take_if(|segment| *segment >= limit));
        for segment in old.min(limit)..old.max(limit) {
            let free = self.used[segment as usize].count_zeros();
            self.free = if limit > old { self.free + free } else { self.free - free };
            self.doomed.set(segment, false);
            self.classify(segment);
        }
    }

    pub fn free(&self) -> u32 {
        self.free
    }

    pub fn segments(&self) -> u32 {
        self.limit
    }

    pub fn empty_segments(&self) -> u32 {
        self.empty.count()
    }

    /// How many segments should be empty.
    pub fn reserve(&self) -> u32 {
        (self.limit / RESERVE_ODDS).max(2)
    }

    /// Whether the slot is no longer handed out.
    #[inline]
    pub fn is_beyond(&self, slot: u32) -> bool {
        slot / SEGMENT >= self.limit
    }

    /// No slot from this one on is taken.
    pub fn reach(&self) -> u32 {
        self.occupied.last().map_or(0, |segment| (segment + 1) * SEGMENT)
    }

    /// A segment that is being trimmed counts too.
    pub fn is_any_dirty_beyond(&self) -> bool {
        self.dirty[self.limit as usize..].iter().any(|count| *count > 0)
    }

    pub fn has_any_used(&self) -> bool {
        self.occupied.count() > 0
    }

    #[inline]
    pub fn is_used(&self, slot: u32) -> bool {
        self.used.get((slot / SEGMENT) as usize).is_some_and(|word| word >> (slot % SEGMENT) & 1 == 1)
    }

    /// Takes from one to `most` slots in a row, unless none is free.
    #[inline]
    pub fn take(&mut self, stream: Stream, most: u32) -> Option<Range<u32>> {
        let open = self.open[stream as usize].filter(|&segment| self.used[segment as usize] != u64::MAX);
        let segment = open.or_else(|| self.open_another(stream))?;
        let word = self.used[segment as usize];
        let first = word.trailing_ones();
        let count = (word >> first).trailing_zeros().min(SEGMENT - first).min(most);
        self.set_word(segment, word | u64::MAX >> (SEGMENT - count) << first);
        self.warm(segment, count, count * ACTIVITY_A_TAKE);
        Some(segment * SEGMENT + first..segment * SEGMENT + first + count)
    }

    /// Takes a slot that a journal names. Returns false if it is taken already.
    #[inline]
    pub fn occupy(&mut self, slot: u32) -> bool {
        let (segment, was_free) = (slot / SEGMENT, !self.is_used(slot));
        if was_free {
            self.extend(segment + 1);
            self.set_word(segment, self.used[segment as usize] | 1 << (slot % SEGMENT));
            self.heat[segment as usize] = self.heat[segment as usize].saturating_add(1);
        }
        was_free
    }

    /// Has the processor fetch what [`Slots::occupy`] will change.
    #[inline]
    pub fn anticipate(&self, slot: u32) {
        let segment = (slot / SEGMENT) as usize;
        self.used.get(segment).into_iter().for_each(hotblock_block::will_need);
        self.heat.get(segment).into_iter().for_each(hotblock_block::will_need);
        self.dirty.get(segment).into_iter().for_each(hotblock_block::will_need);
    }

    #[inline]
    pub fn give_back(&mut self, slot: u32) {
        assert!(self.is_used(slot), "a slot was freed twice");
        self.set_word(slot / SEGMENT, self.used[(slot / SEGMENT) as usize] & !(1 << (slot % SEGMENT)));
    }

    #[inline]
    pub fn count_dirty(&mut self, slot: u32, is_dirty: bool) {
        let count = &mut self.dirty[(slot / SEGMENT) as usize];
        *count = if is_dirty { *count + 1 } else { *count - 1 };
    }

    #[inline]
    pub fn note_hits(&mut self, slots: Range<u32>) {
        for segment in slots.start / SEGMENT..slots.end.div_ceil(SEGMENT) {
            let count = slots.end.min((segment + 1) * SEGMENT) - slots.start.max(segment * SEGMENT);
            self.warm(segment, 2 * count, count);
        }
    }

    /// What it would cost to empty a segment: how much it is used if its data is `evicted`, and otherwise how much there
    /// is to move. Nothing if it should stay.
    pub fn cost_of_emptying(&self, segment: u32, evicted: bool, purpose: AllocationPurpose) -> Option<u8> {
        let at = segment as usize;
        let (used, heat) = (self.used[at].count_ones(), self.heat[at]);
        if segment >= self.limit || used == 0 || self.dirty[at] > 0 || self.open.contains(&Some(segment)) {
            return None;
        }
        let heat = heat.min(used as u16 * 32);
        match evicted {
            true => (purpose == AllocationPurpose::NewData || heat < COLD)
                .then_some(heat.min(128 + heat / 16).min(255) as u8),
            false => (used <= MOST_MOVED).then_some(used as u8),
        }
    }

    /// Nothing more is put into a doomed segment until it is empty, or no other has a free slot.
    pub fn doom(&mut self, segment: u32, is_doomed: bool) {
        self.doomed.set(segment, is_doomed);
        self.classify(segment);
    }

    pub fn spare(&mut self, segment: u32) -> bool {
        let was_doomed = self.doomed.has(segment);
        if was_doomed {
            self.doom(segment, false);
            self.warm(segment, 32 * SEGMENT, 0);
        }
        was_doomed
    }

    #[inline]
    pub fn is_doomed(&self, slot: u32) -> bool {
        self.doomed.has(slot / SEGMENT)
    }

    /// Takes a run of up to `most` empty, untrimmed slots out of use, always leaving `keep` free.
    pub fn take_for_trim(&mut self, most: u32, keep: u32) -> Option<Range<u32>> {
        let segments = self.used.len() as u32;
        let mut spare = self.free.saturating_sub(keep) / SEGMENT;
        self.lowest_untrimmed = self.untrimmed.first(self.lowest_untrimmed..segments)?;
        let from = if spare > 0 { self.lowest_untrimmed } else { self.lowest_untrimmed.max(self.limit) };
        let start = self.untrimmed.first(from..segments)?;
        let mut end = start;
        while end < segments.min(start + most / SEGMENT) && self.untrimmed.has(end) && (end >= self.limit || spare > 0)
        {
            spare = spare.saturating_sub(1);
            self.set_word(end, u64::MAX);
            // Nothing in it can be evicted.
            self.dirty[end as usize] = 1;
            end += 1;
        }
        Some(start * SEGMENT..end * SEGMENT)
    }

    pub fn give_back_trimmed(&mut self, slots: Range<u32>) {
        for segment in slots.start / SEGMENT..slots.end / SEGMENT {
            self.set_word(segment, 0);
            self.dirty[segment as usize] = 0;
            self.untrimmed.set(segment, false);
        }
    }

    /// Makes a place for so many segments. New ones need no trim.
    #[inline]
    fn extend(&mut self, segments: u32) {
        if self.used.len() < segments as usize {
            self.used.resize(segments as usize, 0);
            self.dirty.resize(segments as usize, 0);
            self.heat.resize(segments as usize, 0);
            let Self { occupied, untrimmed, empty, roomy, holed, doomed, .. } = self;
            [occupied, untrimmed, empty, roomy, holed, doomed].into_iter().for_each(|bits| bits.extend(segments));
        }
    }

    #[cold]
    fn open_another(&mut self, stream: Stream) -> Option<u32> {
        self.open[stream as usize] = None;
        self.lowest_empty = self.empty.first(self.lowest_empty..self.limit).unwrap_or(self.limit);
        let (rover, limit) = (self.rover.min(self.limit), self.limit);
        let empty_beyond = |count: u32| (self.empty.count() > count).then_some(self.lowest_empty);
        let next = |set: &Bits| set.first(rover..limit).or_else(|| set.first(0..rover));
        let (roomy, holed) = (|| next(&self.roomy), || next(&self.holed));
        let found = match stream {
            Stream::Long => empty_beyond(0).or_else(roomy).or_else(holed),
            Stream::Dirty => {
                empty_beyond(limit / 2).or_else(roomy).or_else(|| empty_beyond(self.reserve())).or_else(holed)
            }
            Stream::Clean => holed().or_else(roomy),
        };
        let has_room = |segment: &u32| self.used[*segment as usize] != u64::MAX;
        let doomed = std::iter::successors(self.doomed.first(0..limit), |last| self.doomed.first(last + 1..limit));
        let segment = match found.or_else(|| empty_beyond(0)) {
            Some(segment) => segment,
            None => self.open.into_iter().flatten().chain(doomed).find(has_room)?,
        };
        if self.used[segment as usize] != 0 {
            self.rover = segment;
        }
        self.open.iter_mut().for_each(|open| _ = open.take_if(|other| *other == segment));
        self.open[stream as usize] = Some(segment);
        self.doom(segment, false);
        Some(segment)
    }

    #[inline]
    fn warm(&mut self, segment: u32, heat: u32, activity: u32) {
        self.heat[segment as usize] = self.heat[segment as usize].saturating_add(heat as u16);
        self.activity += activity;
        while self.activity >= ACTIVITY_A_HALVING {
            self.activity -= ACTIVITY_A_HALVING;
            self.next_to_cool = if self.next_to_cool + 1 < self.limit { self.next_to_cool + 1 } else { 0 };
            self.heat[self.next_to_cool as usize] /= 2;
        }
    }

    #[inline]
    fn set_word(&mut self, segment: u32, word: u64) {
        let old = std::mem::replace(&mut self.used[segment as usize], word);
        let (was_free, is_free) = (old.count_zeros(), word.count_zeros());
        if segment < self.limit {
            self.free = self.free + is_free - was_free;
        }
        let class = |free: u32| (free == SEGMENT, free >= ROOMY, free > 0);
        if class(was_free) != class(is_free) {
            self.reclassify(segment, word == 0);
        }
    }

    fn reclassify(&mut self, segment: u32, is_empty: bool) {
        self.occupied.set(segment, !is_empty);
        self.untrimmed.set(segment, is_empty);
        if is_empty {
            self.heat[segment as usize] = 0;
            self.doomed.set(segment, false);
            self.lowest_untrimmed = self.lowest_untrimmed.min(segment);
        }
        self.classify(segment);
    }

    fn classify(&mut self, segment: u32) {
        let is_offered = segment < self.limit && !self.doomed.has(segment) && !self.open.contains(&Some(segment));
        let free = if is_offered { self.used[segment as usize].count_zeros() } else { 0 };
        self.empty.set(segment, free == SEGMENT);
        self.roomy.set(segment, (ROOMY..SEGMENT).contains(&free));
        self.holed.set(segment, (1..ROOMY).contains(&free));
        if free == SEGMENT {
            self.lowest_empty = self.lowest_empty.min(segment);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const STREAMS: [Stream; 3] = [Stream::Long, Stream::Dirty, Stream::Clean];

    #[test]
    fn never_hands_out_or_trims_a_slot_in_use_and_finds_every_free_one() {
        let mut dice = fastrand::Rng::with_seed(7);
        let (mut slots, mut taken, mut limit) = (Slots::new(8192), BTreeSet::new(), 0);
        for _ in 0..3000 {
            match dice.u8(..9) {
                0 => {
                    limit = dice.u32(1..=128) * SEGMENT;
                    slots.set_limit(limit);
                }
                1..=3 => (0..dice.u32(..200)).for_each(|_| {
                    let most = dice.u32(1..100) >> dice.u32(..7) | 1;
                    match slots.take(STREAMS[dice.usize(..3)], most) {
                        Some(mut run) => {
                            assert!((1..=most as usize).contains(&run.len()) && run.end <= limit);
                            assert!(run.all(|slot| taken.insert(slot)));
                        }
                        None => assert_eq!(slots.free(), 0),
                    }
                }),
                4..=6 => {
                    let freed: Vec<u32> =
                        taken.range(dice.u32(..8192)..).step_by(dice.usize(1..3)).take(700).copied().collect();
                    freed.iter().filter(|slot| taken.remove(slot)).for_each(|&slot| slots.give_back(slot));
                }
                7 => {
                    let segment = dice.u32(..128);
                    if slots.cost_of_emptying(segment, true, AllocationPurpose::NewData).is_some() {
                        slots.doom(segment, true);
                    }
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

    #[test]
    fn small_writes_between_long_ones_do_not_break_their_rows() {
        let mut slots = Slots::new(8192);
        slots.set_limit(8192);
        for round in 0..100 {
            assert_eq!(slots.take(Stream::Long, 32).unwrap().len(), 32);
            let small = slots.take(STREAMS[1 + round % 2], 3).unwrap();
            slots.give_back(small.start);
        }
    }
}
