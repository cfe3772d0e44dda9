//! The index, with the counters and thresholds of the fixed I/O types.
//!
//! No group ever holds more entries than its capacity, except while it is shrinking. Dirty entries are never
//! evicted. Every entry that leaves the index is reported once, through [`Policy::take_released`].

use std::collections::BTreeMap;
use std::ops::Range;

use hotblock_block::{Barrier, PAGE_BYTES, split_at_multiples};
use hotblock_format::{Geometry, MOST_SSDS};

use crate::adaptive::Adaptive;
use crate::admission_tuner::{self, AdmissionRule};
use crate::frequency::Frequency;
use crate::index::{HELD, HISTORY, Index};
use crate::read_ahead;
use crate::runs::{Run, Runs};
use crate::wear::RefusedPages;
use crate::{BlockId, DiskCost, Entry, Regions, Wear};

pub const GROUPS: usize = MOST_SSDS;

/// Counters halve each time that hosts have moved this many times the cache's size.
pub(crate) const FADE_AFTER_CAPACITIES: u64 = 8;
const FEWEST_KNOWN_BLOCKS: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug)]
pub struct Visit {
    /// Good until the next `visit`.
    pub block: BlockId,
    /// Whether the touched sub-blocks should be copied to the SSD.
    pub populate: bool,
    /// How many of them are cached thanks to prefetch.
    pub prefetched: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct Released {
    pub group: usize,
    pub block_number: u32,
    pub entry: Entry,
}

#[derive(Default)]
pub(crate) struct Space {
    pub capacity: u64,
    pub used: u64,
    pub dirty: u64,
    /// How much of what is not used was evicted to empty segments. That is no room for what has not earned it.
    pub cleared: u64,
    /// The blocks with dirty entries, and the millisecond, wrapping, of each one's last write.
    pub dirty_blocks: BTreeMap<u32, u32>,
}

pub struct Policy {
    pub(crate) geometry: Geometry,
    pub(crate) index: Index,
    pub(crate) spaces: [Space; GROUPS],
    capacity: u64,
    is_elastic: bool,
    bypass_bytes: u64,
    pub(crate) read_runs: Runs,
    /// The run that the last read belongs to.
    pub(crate) run: Run,
    pub(crate) disk_cost: DiskCost,
    pub(crate) wear: Wear,
    pub(crate) kept_out: RefusedPages,
    fewest_known_blocks: u64,
    write_runs: Runs,
    age: u16,
    bytes_this_age: u64,
    pub(crate) placements: u64,
    pub(crate) released: Vec<Released>,
    pub(crate) kept: Vec<Entry>,
    pub(crate) tied: Vec<BlockId>,
    regions: Regions,
    pub(crate) adaptive: Option<Adaptive>,
    /// Numbers of blocks that are never evicted, in order.
    pins: Vec<Range<u64>>,
}

/// A cache whose blocks hold fewer sub-blocks than this, on average, runs out of blocks before slots. RAM is tightest with
/// the smallest sub-blocks, and the adaptive type also has its counts to keep.
fn blocks_for(geometry: Geometry, is_adaptive: bool, capacity: u64) -> u64 {
    let sub_blocks_a_block = match geometry.sub_block_bytes {
        _ if is_adaptive => 24,
        PAGE_BYTES => 13,
        _ => 5,
    };
    capacity / sub_blocks_a_block
}

impl Policy {
    pub fn new(geometry: Geometry, is_adaptive: bool) -> Self {
        Self {
            geometry,
            index: Index::new(geometry.sub_blocks_a_block() as usize),
            spaces: Default::default(),
            capacity: 0,
            is_elastic: false,
            bypass_bytes: 0,
            read_runs: Runs::new(),
            run: Run::default(),
            disk_cost: DiskCost::HARD_DISK,
            wear: Wear::Ample,
            kept_out: RefusedPages::default(),
            fewest_known_blocks: FEWEST_KNOWN_BLOCKS,
            write_runs: Runs::new(),
            age: 0,
            bytes_this_age: 0,
            placements: 0,
            released: Vec::new(),
            kept: Vec::new(),
            tied: Vec::new(),
            adaptive: is_adaptive.then(Adaptive::default),
            pins: Vec::new(),
            regions: Regions::new(geometry.block_bytes),
        }
    }

    /// An adaptive one that keeps to a rule.
    pub(crate) fn model(rule: AdmissionRule, capacity: u64, known_blocks: u64) -> Self {
        let mut model = Self::new(Geometry::ADAPTIVE, false);
        (model.adaptive, model.fewest_known_blocks) = (Some(Adaptive::keeping_to(rule)), known_blocks);
        model.set_capacity(0, capacity);
        model
    }

    /// The most RAM that the index of `capacity` sub-blocks takes.
    pub fn memory_bytes(geometry: Geometry, is_adaptive: bool, capacity: u64, virtual_disk_bytes: u64) -> u64 {
        let blocks = blocks_for(geometry, is_adaptive, capacity)
            .max(FEWEST_KNOWN_BLOCKS)
            .min(virtual_disk_bytes.div_ceil(geometry.block_bytes));
        let entries = capacity.min(virtual_disk_bytes / geometry.sub_block_bytes);
        let adaptive =
            Frequency::bytes_for(capacity) + read_ahead::room_bytes(capacity) + admission_tuner::MEMORY_BYTES;
        entries * 13 / 2 + blocks * 40 + u64::from(is_adaptive) * adaptive + (2 << 20)
    }

    /// Zero turns the sequential bypass off.
    pub fn set_bypass_bytes(&mut self, bytes: u64) {
        self.bypass_bytes = bytes;
    }

    #[inline]
    pub fn set_disk_cost(&mut self, cost: DiskCost) {
        self.disk_cost = cost;
    }

    #[inline]
    pub fn set_wear(&mut self, wear: Wear) {
        self.wear = wear;
    }

    /// Says that the capacity will change often, so that what has been learnt should outlast that.
    pub fn make_elastic(&mut self) {
        self.is_elastic = true;
    }

    /// After a cut, [`Policy::shrink`] sheds the excess.
    pub fn set_capacity(&mut self, group: usize, sub_blocks: u64) {
        self.spaces[group].capacity = sub_blocks;
        self.capacity = self.spaces.iter().map(|space| space.capacity).sum();
        self.adaptive.iter_mut().for_each(|adaptive| adaptive.resize(self.capacity, self.is_elastic));
        if sub_blocks == 0 && !self.pins.is_empty() {
            self.release_held();
        }
    }

    /// `pins` are ranges of block numbers, in order. Whatever hosts touch there is populated, and never evicted.
    pub fn set_pins(&mut self, pins: Vec<Range<u64>>) {
        if std::mem::replace(&mut self.pins, pins) != self.pins {
            self.release_held();
        }
    }

    pub fn has_pins(&self) -> bool {
        !self.pins.is_empty()
    }

    #[inline]
    pub fn is_pinned(&self, number: u32) -> bool {
        let place = self.pins.partition_point(|pin| pin.end <= number.into());
        self.pins.get(place).is_some_and(|pin| pin.start <= number.into())
    }

    pub(crate) fn most_known_blocks(&self) -> u64 {
        blocks_for(self.geometry, self.is_adaptive(), self.capacity).max(self.fewest_known_blocks)
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    pub fn used(&self, group: usize) -> u64 {
        self.spaces[group].used
    }

    /// The most entries that any group has, and the most dirty ones.
    #[inline]
    pub fn fullest(&self) -> (u64, u64) {
        self.spaces.iter().fold((0, 0), |(used, dirty), space| (space.used.max(used), space.dirty.max(dirty)))
    }

    /// Whether all of a range has entries.
    pub fn holds(&self, range: &Range<u64>) -> bool {
        split_at_multiples(range.clone(), self.geometry.block_bytes).all(|piece| {
            let (block, indexes) = (self.find(self.geometry.block_number(piece.start)), self.geometry.indexes(&piece));
            block.is_some_and(|block| self.entries(block, indexes.clone()).len() == indexes.len())
        })
    }

    /// Gives back the RAM that only a busy cache needs.
    pub fn rest(&mut self) {
        self.adaptive.iter_mut().for_each(Adaptive::rest);
        (self.kept, self.kept_out) = Default::default();
        self.released.shrink_to_fit();
    }

    /// How many entries each part of the virtual disk has.
    pub fn regions(&self) -> &Regions {
        &self.regions
    }

    /// Notes a host's request. Returns whether it counts, which one in a long sequential run does not.
    #[inline]
    pub fn begin(&mut self, access: Access, request: &Range<u64>) -> bool {
        self.kept_out.request = self.kept_out.request.wrapping_add(1);
        let run_bytes = match access {
            Access::Read if self.bypass_bytes > 0 || self.is_adaptive() => {
                self.run = self.read_runs.extend(request);
                self.run.bytes
            }
            Access::Write if self.bypass_bytes > 0 => self.write_runs.extend(request).bytes,
            _ => 0,
        };
        if self.bypass_bytes > 0 && run_bytes > self.bypass_bytes {
            return false;
        }
        if let Some(adaptive) = &mut self.adaptive {
            adaptive.observe(access, request, self.disk_cost);
        }
        self.bytes_this_age += request.end - request.start;
        if self.bytes_this_age > FADE_AFTER_CAPACITIES * self.capacity * self.geometry.sub_block_bytes {
            (self.age, self.bytes_this_age) = (self.age.wrapping_add(1), 0);
        }
        true
    }

    /// Looks a block up for a host's request. If that `counts`, the block's counter rises and it
    /// becomes the most recently used.
    #[inline]
    pub fn visit(&mut self, number: u32, indexes: Range<u16>, access: Access, counts: bool) -> Option<Visit> {
        let visit = match (self.is_adaptive(), counts, access) {
            (_, false, _) => self.find(number).map(|block| Visit { block, populate: false, prefetched: 0 }),
            (true, true, Access::Read) => self.read_adaptively(number, indexes),
            (true, true, Access::Write) => self.write_adaptively(number, indexes),
            (false, true, _) => self.count(number, access),
        };
        if !self.is_pinned(number) || (access == Access::Read && !counts) {
            return visit;
        }
        Some(Visit {
            populate: true,
            ..visit.unwrap_or_else(|| Visit { block: self.learn(number), populate: true, prefetched: 0 })
        })
    }

    /// Has the processor fetch what visits at these offsets, which may be any numbers, will look at. Each step of a lookup
    /// needs what the one before has fetched, so all take one step at a time. It changes nothing.
    #[inline]
    pub fn anticipate(&self, offsets: impl Iterator<Item = u64> + Clone) {
        let (geometry, blocks) = (&self.geometry, &self.index.blocks);
        for offset in offsets.clone() {
            blocks.anticipate_bucket(geometry.block_number(offset));
            let page = offset >> geometry.sub_block_bytes.trailing_zeros();
            self.adaptive.iter().for_each(|adaptive| adaptive.frequency.anticipate(page));
        }
        offsets.clone().for_each(|offset| blocks.anticipate_block(geometry.block_number(offset)));
        for offset in offsets {
            let (block, within) = (self.find(geometry.block_number(offset)), offset & (geometry.block_bytes - 1));
            block
                .into_iter()
                .for_each(|block| self.index.anticipate(block, geometry.indexes(&(within..within + 1)).start));
        }
    }

    /// Finds a block, or makes a place for it, without counting it.
    pub fn know(&mut self, number: u32) -> BlockId {
        self.find(number).unwrap_or_else(|| self.learn(number))
    }

    #[inline]
    fn count(&mut self, number: u32, access: Access) -> Option<Visit> {
        let Geometry { populate_on_read, populate_on_write, .. } = self.geometry;
        let threshold = if access == Access::Read { populate_on_read } else { populate_on_write };
        let id = self.find(number).or_else(|| (threshold > 0).then(|| self.learn(number)))?;
        self.index.touch(id);
        self.set_counters(id, self.counters(id));
        let block = &mut self.index.blocks[id];
        let counter = if access == Access::Read { &mut block.reads } else { &mut block.writes };
        *counter = counter.saturating_add(1);
        Some(Visit { block: id, populate: threshold > 0 && *counter >= threshold, prefetched: 0 })
    }

    /// Its reads and its writes, as far as they have faded.
    #[inline]
    pub(crate) fn counters(&self, id: BlockId) -> [u8; 2] {
        let block = &self.index.blocks[id];
        [block.reads, block.writes].map(|count| count.unbounded_shr(self.age.wrapping_sub(block.age).into()))
    }

    #[inline]
    pub(crate) fn set_counters(&mut self, id: BlockId, [reads, writes]: [u8; 2]) {
        let block = &mut self.index.blocks[id];
        (block.reads, block.writes, block.age) = (reads, writes, self.age);
    }

    /// Looks a block up without counting it.
    #[inline]
    pub fn find(&self, number: u32) -> Option<BlockId> {
        self.index.blocks.find(number)
    }

    pub fn number(&self, block: BlockId) -> u32 {
        self.index.blocks[block].number
    }

    pub fn sub_blocks_a_block(&self) -> u16 {
        self.geometry.sub_blocks_a_block() as u16
    }

    pub fn known_blocks(&self) -> u64 {
        self.index.blocks.len() as u64
    }

    /// The block at a position below [`Policy::known_blocks`], if it has entries in this group.
    #[inline]
    pub fn block_at(&self, position: u64, group: usize) -> Option<BlockId> {
        let block = self.index.blocks.at(position as usize)?;
        (self.index.blocks[block].len > 0 && self.group(block) == group).then_some(block)
    }

    /// Replaces `blocks` with the group's blocks at a sweep's cursor, and returns the next cursor.
    pub fn sweep(&self, cursor: u64, group: usize, blocks: &mut Vec<BlockId>) -> u64 {
        let (found, next) = self.index.blocks.sweep(cursor);
        blocks.clear();
        blocks.extend(found.filter(|&block| self.index.blocks[block].len > 0 && self.group(block) == group));
        next
    }

    /// The group that holds the block's entries, while it has any.
    #[inline]
    pub fn group(&self, block: BlockId) -> usize {
        self.index.blocks[block].group.into()
    }

    #[inline]
    pub fn entries(&self, block: BlockId, indexes: Range<u16>) -> &[Entry] {
        &self.index.entries(block)[self.index.positions(block, &indexes)]
    }

    #[inline]
    pub fn all_entries(&self, block: BlockId) -> &[Entry] {
        self.index.entries(block)
    }

    /// For changing entries' places and flags, never their indexes or whether they are dirty.
    pub fn entries_mut(&mut self, block: BlockId, indexes: Range<u16>) -> &mut [Entry] {
        let positions = self.index.positions(block, &indexes);
        &mut self.index.entries_mut(block)[positions]
    }

    #[inline]
    pub fn is_adaptive(&self) -> bool {
        self.adaptive.is_some()
    }

    /// The runs of a range of whole sub-blocks that have no entries.
    pub fn uncached(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let (unit, a_block, mut gaps) = (self.geometry.sub_block_bytes, self.geometry.sub_blocks_a_block(), Vec::new());
        let (mut next, end) = (range.start / unit, range.end / unit);
        for number in next / a_block..end.div_ceil(a_block) {
            let Some(block) = self.find(number as u32) else { continue };
            let first = number * a_block;
            for entry in self.entries(block, next.saturating_sub(first) as u16..a_block.min(end - first) as u16) {
                let at = first + u64::from(entry.index());
                gaps.extend((next < at).then(|| next * unit..at * unit));
                next = at + 1;
            }
        }
        gaps.extend((next < end).then(|| next * unit..end * unit));
        gaps
    }

    /// How many sub-blocks are cached in the blocks with these numbers.
    pub fn entries_in(&self, numbers: Range<u64>) -> u64 {
        numbers.filter_map(|number| self.find(number as u32)).map(|block| self.index.entries(block).len() as u64).sum()
    }

    /// Releases those of the block's entries in `indexes` that `unwanted` picks.
    pub fn release(&mut self, block: BlockId, indexes: Range<u16>, mut unwanted: impl FnMut(Entry) -> bool) {
        self.update(block, indexes, |entry| (!unwanted(entry)).then_some(entry));
    }

    /// Changes the block's entries in `indexes`, and releases those for which `change` gives nothing.
    pub fn update(&mut self, block: BlockId, indexes: Range<u16>, mut change: impl FnMut(Entry) -> Option<Entry>) {
        let positions = self.index.positions(block, &indexes);
        let (group, block_number) = (self.group(block), self.number(block));
        let mut kept = std::mem::take(&mut self.kept);
        kept.clear();
        for &entry in &self.index.entries(block)[positions.clone()] {
            match change(entry) {
                Some(entry) => kept.push(entry),
                None => self.released.push(Released { group, block_number, entry }),
            }
        }
        let was_dirty = self.index.blocks[block].dirty > 0;
        if was_dirty && Barrier::Tie.stands() {
            self.tie_if_cleaned(block, &positions, &kept);
        }
        self.replace(block, positions, &kept);
        self.kept = kept;
    }

    /// Hands clean entries to a fill, and releases their slots.
    pub fn refill(&mut self, block: BlockId, indexes: Range<u16>, fill: u32) {
        let (group, block_number, positions) =
            (self.group(block), self.number(block), self.index.positions(block, &indexes));
        for entry in &mut self.index.entries_mut(block)[positions] {
            self.released.push(Released { group, block_number, entry: *entry });
            *entry = entry.refilled(fill);
        }
    }

    /// Says that so many entries have been released to empty their segments.
    pub fn note_cleared(&mut self, group: usize, count: u64) {
        let space = &mut self.spaces[group];
        space.cleared = (space.cleared + count).min(space.capacity / 4);
    }

    /// Whether nothing ties the block to another group.
    pub fn may_live_in(&self, block: BlockId, group: usize) -> bool {
        self.group(block) == group || (self.index.blocks[block].len, self.index.blocks[block].claims) == (0, 0)
    }

    /// Takes a record of a group's journal for a block that may live there, reporting nothing as released.
    pub fn restore(&mut self, group: usize, number: u32, indexes: Range<u16>, entries: &[Entry]) {
        if let Some(block) = self.find(number).or_else(|| (!entries.is_empty()).then(|| self.add_block(number))) {
            assert!(self.may_live_in(block, group), "a block was restored to two groups");
            self.index.blocks[block].group = group as u8;
            self.replace(block, self.index.positions(block, &indexes), entries);
        }
    }

    #[inline]
    pub fn has_released(&self) -> bool {
        !self.released.is_empty()
    }

    /// The entries that have left the index since the last call.
    #[inline]
    pub fn take_released(&mut self) -> impl Iterator<Item = Released> {
        self.released.drain(..)
    }

    /// Every change to a row's length, or to what is dirty, is counted here.
    pub(crate) fn replace(&mut self, id: BlockId, positions: Range<usize>, new: &[Entry]) {
        let count_dirty = |entries: &[Entry]| entries.iter().filter(|entry| entry.is_dirty()).count() as u16;
        let (dirty_before, dirty_after) = (count_dirty(&self.index.entries(id)[positions.clone()]), count_dirty(new));
        let (before, after, group) = (positions.len() as u64, new.len() as u64, self.group(id));
        self.index.splice(id, positions, new);
        let (block, space) = (&mut self.index.blocks[id], &mut self.spaces[group]);
        let region = self.regions.at(u64::from(block.number) * self.geometry.block_bytes);
        *region = *region + after - before;
        space.used = space.used + after - before;
        space.cleared = space.cleared.min(space.capacity.saturating_sub(space.used));
        space.dirty = space.dirty + u64::from(dirty_after) - u64::from(dirty_before);
        let was_dirty = block.dirty > 0;
        block.dirty = block.dirty + dirty_after - dirty_before;
        match (was_dirty, block.dirty > 0) {
            (true, false) => drop(space.dirty_blocks.remove(&block.number)),
            (false, true) => drop(space.dirty_blocks.insert(block.number, 0)),
            _ => {}
        }
        if usize::from(block.list) == HELD && block.len > block.dirty {
            self.index.blocks.make_oldest(id, group);
        }
    }

    pub(crate) fn add_block(&mut self, number: u32) -> BlockId {
        let is_full = self.known_blocks() >= self.most_known_blocks();
        let blocks = &mut self.index.blocks;
        match blocks.oldest(HISTORY).filter(|_| is_full) {
            Some(id) => {
                blocks.reuse(id, number, HISTORY);
                id
            }
            None => blocks.add(number, HISTORY),
        }
    }
}
