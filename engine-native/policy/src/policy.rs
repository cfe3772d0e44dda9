//! Counters, thresholds, and eviction of the least recently used block.
//!
//! No group ever holds more entries than its capacity, except while it is shrinking. Dirty entries are never
//! evicted. Every entry that leaves the index is reported once, through [`Policy::take_released`].

use std::collections::BTreeMap;
use std::ops::Range;

use hotblock_format::{Geometry, MOST_SSDS};

use crate::index::{HELD, HISTORY, Index};
use crate::runs::Runs;
use crate::{BlockId, Entry, Regions};

pub const GROUPS: usize = MOST_SSDS;

/// Counters halve each time that hosts have moved this many times the cache's size.
const FADE_AFTER_CAPACITIES: u64 = 8;
/// A cache whose blocks hold fewer sub-blocks than this, on average, runs out of blocks before slots.
const SUB_BLOCKS_A_KNOWN_BLOCK: u64 = 5;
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
    /// The blocks with dirty entries, and the millisecond, wrapping, of each one's last write.
    pub dirty_blocks: BTreeMap<u32, u32>,
}

pub struct Policy {
    pub(crate) geometry: Geometry,
    pub(crate) index: Index,
    pub(crate) spaces: [Space; GROUPS],
    capacity: u64,
    bypass_bytes: u64,
    read_runs: Runs,
    write_runs: Runs,
    age: u16,
    bytes_this_age: u64,
    placements: u64,
    pub(crate) released: Vec<Released>,
    kept: Vec<Entry>,
    regions: Regions,
}

pub(crate) fn most_known_blocks(capacity: u64) -> u64 {
    FEWEST_KNOWN_BLOCKS.max(capacity / SUB_BLOCKS_A_KNOWN_BLOCK)
}

impl Policy {
    pub fn new(geometry: Geometry) -> Self {
        Self {
            geometry,
            index: Index::new(geometry.sub_blocks_a_block() as usize),
            spaces: Default::default(),
            capacity: 0,
            bypass_bytes: 0,
            read_runs: Runs::new(),
            write_runs: Runs::new(),
            age: 0,
            bytes_this_age: 0,
            placements: 0,
            released: Vec::new(),
            kept: Vec::new(),
            regions: Regions::new(geometry.block_bytes),
        }
    }

    /// The most RAM that the index of `capacity` sub-blocks takes.
    pub fn memory_bytes(geometry: Geometry, capacity: u64, virtual_disk_bytes: u64) -> u64 {
        let blocks = most_known_blocks(capacity).min(virtual_disk_bytes.div_ceil(geometry.block_bytes));
        let entries = capacity.min(virtual_disk_bytes / geometry.sub_block_bytes);
        entries * 7 + blocks * 44 + (2 << 20)
    }

    /// Zero turns the sequential bypass off.
    pub fn set_bypass_bytes(&mut self, bytes: u64) {
        self.bypass_bytes = bytes;
    }

    /// After a cut, [`Policy::shrink`] sheds the excess.
    pub fn set_capacity(&mut self, group: usize, sub_blocks: u64) {
        self.spaces[group].capacity = sub_blocks;
        self.capacity = self.spaces.iter().map(|space| space.capacity).sum();
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    pub fn used(&self, group: usize) -> u64 {
        self.spaces[group].used
    }

    /// How many entries each part of the virtual disk has.
    pub fn regions(&self) -> &Regions {
        &self.regions
    }

    /// Notes a host's request. Returns whether it counts, which one in a long sequential run does not.
    #[inline]
    pub fn begin(&mut self, access: Access, request: &Range<u64>) -> bool {
        let runs = if access == Access::Read { &mut self.read_runs } else { &mut self.write_runs };
        if self.bypass_bytes > 0 && runs.extend(request) > self.bypass_bytes {
            return false;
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
    pub fn visit(&mut self, number: u32, access: Access, counts: bool) -> Option<Visit> {
        let Geometry { populate_on_read, populate_on_write, .. } = self.geometry;
        let threshold = if access == Access::Read { populate_on_read } else { populate_on_write };
        let id = self.find(number).or_else(|| (counts && threshold > 0).then(|| self.learn(number)))?;
        if !counts {
            return Some(Visit { block: id, populate: false });
        }
        self.index.touch(id);
        let block = &mut self.index.blocks[id];
        let halvings = self.age.wrapping_sub(std::mem::replace(&mut block.age, self.age)).into();
        block.reads = block.reads.unbounded_shr(halvings);
        block.writes = block.writes.unbounded_shr(halvings);
        let counter = if access == Access::Read { &mut block.reads } else { &mut block.writes };
        *counter = counter.saturating_add(1);
        Some(Visit { block: id, populate: threshold > 0 && *counter >= threshold })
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

    /// For changing entries' places and flags, never their indexes or whether they are dirty.
    pub fn entries_mut(&mut self, block: BlockId, indexes: Range<u16>) -> &mut [Entry] {
        let positions = self.index.positions(block, &indexes);
        &mut self.index.entries_mut(block)[positions]
    }

    /// Adds entries for a run of uncached sub-blocks, evicting other blocks to make room.
    /// Returns how many of them, from the first, found room.
    pub fn admit(&mut self, block: BlockId, entries: &[Entry]) -> usize {
        let Some(group) = (!entries.is_empty()).then(|| self.place(block)).flatten() else { return 0 };
        let room = |space: &Space| space.capacity.saturating_sub(space.used) as usize;
        // A shrinking group sheds its excess in the background, not at one request's cost.
        while room(&self.spaces[group]) < entries.len() && self.spaces[group].used <= self.spaces[group].capacity {
            let Some(victim) = self.index.blocks.oldest(group).filter(|&victim| victim != block) else { break };
            self.evict(victim);
        }
        let entries = &entries[..entries.len().min(room(&self.spaces[group]))];
        if let (Some(first), Some(last)) = (entries.first(), entries.last()) {
            let positions = self.index.positions(block, &(first.index()..last.index() + 1));
            assert!(positions.is_empty(), "a sub-block was admitted twice");
            self.replace(block, positions, entries);
        }
        entries.len()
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
        self.replace(block, positions, &kept);
        self.kept = kept;
    }

    /// Takes a record of a group's journal, reporting nothing as released.
    /// Returns false, and does nothing, if the block lives in another group.
    pub fn restore(&mut self, group: usize, number: u32, indexes: Range<u16>, entries: &[Entry]) -> bool {
        let found = self.find(number).or_else(|| (!entries.is_empty()).then(|| self.add_block(number)));
        let Some(block) = found else { return true };
        if self.index.blocks[block].len > 0 && self.group(block) != group {
            return false;
        }
        self.index.blocks[block].group = group as u8;
        self.replace(block, self.index.positions(block, &indexes), entries);
        true
    }

    /// Evicts one block if the group holds more than its capacity. Returns whether it did.
    pub fn shrink(&mut self, group: usize) -> bool {
        let Space { capacity, used, .. } = self.spaces[group];
        self.index.blocks.oldest(group).filter(|_| used > capacity).map(|victim| self.evict(victim)).is_some()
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

    /// The block's group, which is chosen now if nothing ties it to one.
    pub(crate) fn place(&mut self, block: BlockId) -> Option<usize> {
        if (self.index.blocks[block].len, self.index.blocks[block].pins) == (0, 0) {
            self.index.blocks[block].group = self.choose_group()? as u8;
        }
        Some(self.group(block))
    }

    fn evict(&mut self, block: BlockId) {
        self.release(block, 0..self.sub_blocks_a_block(), |entry| !entry.is_dirty());
        if self.index.blocks[block].len > 0 {
            self.index.blocks.make_newest(block, HELD);
        }
    }

    /// Makes a place for a block. History gives way first, but keeps an eighth: without it nothing new could get in.
    #[cold]
    pub(crate) fn learn(&mut self, number: u32) -> BlockId {
        let (blocks, limit) = (&self.index.blocks, most_known_blocks(self.capacity) as usize);
        if blocks.len() >= limit && blocks.list_len(HISTORY) < limit / 8 {
            let fullest = (0..GROUPS).max_by_key(|&group| blocks.list_len(group));
            if let Some(victim) = fullest.and_then(|group| blocks.oldest(group)) {
                self.evict(victim);
            }
        }
        self.add_block(number)
    }

    fn add_block(&mut self, number: u32) -> BlockId {
        let is_full = self.known_blocks() >= most_known_blocks(self.capacity);
        let blocks = &mut self.index.blocks;
        match blocks.oldest(HISTORY).filter(|_| is_full) {
            Some(id) => {
                blocks.reuse(id, number, HISTORY);
                id
            }
            None => blocks.add(number, HISTORY),
        }
    }

    /// Deals blocks out in proportion to capacity, among the groups with room if there are any.
    fn choose_group(&mut self) -> Option<usize> {
        let block = self.geometry.sub_blocks_a_block();
        let has_room = |space: &Space| space.used + block.max(space.capacity / 64) <= space.capacity;
        let any_room = self.spaces.iter().any(has_room);
        let weights = self.spaces.each_ref().map(|space| if has_room(space) || !any_room { space.capacity } else { 0 });
        // Multiples of the golden ratio spread evenly over any weights.
        self.placements = self.placements.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let point = ((u128::from(self.placements) * u128::from(weights.iter().sum::<u64>())) >> 64) as u64;
        let mut end = 0;
        weights.iter().position(|weight| {
            end += weight;
            point < end
        })
    }
}
