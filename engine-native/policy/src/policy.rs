//! Counters, thresholds, and eviction of the least recently used block.
//!
//! No group ever holds more entries than its capacity, except while it is shrinking. Every entry
//! that leaves the index is reported once, through [`Policy::take_released`].

use std::ops::Range;

use hotblock_format::{Geometry, MOST_SSDS};

use crate::index::{HISTORY, Index};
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
    pub block_number: u64,
    pub entry: Entry,
}

#[derive(Clone, Copy, Default)]
struct Space {
    capacity: u64,
    used: u64,
}

pub struct Policy {
    geometry: Geometry,
    index: Index,
    spaces: [Space; GROUPS],
    capacity: u64,
    bypass_bytes: u64,
    read_runs: Runs,
    write_runs: Runs,
    age: u16,
    bytes_this_age: u64,
    placements: u64,
    released: Vec<Released>,
    regions: Regions,
}

fn most_known_blocks(capacity: u64) -> u64 {
    FEWEST_KNOWN_BLOCKS.max(capacity / SUB_BLOCKS_A_KNOWN_BLOCK)
}

impl Policy {
    pub fn new(geometry: Geometry) -> Self {
        Self {
            geometry,
            index: Index::new(geometry.sub_blocks_a_block() as usize),
            spaces: [Space::default(); GROUPS],
            capacity: 0,
            bypass_bytes: 0,
            read_runs: Runs::new(),
            write_runs: Runs::new(),
            age: 0,
            bytes_this_age: 0,
            placements: 0,
            released: Vec::new(),
            regions: Regions::new(geometry.block_bytes),
        }
    }

    /// The most RAM that the index of `capacity` sub-blocks takes.
    pub fn memory_bytes(geometry: Geometry, capacity: u64, virtual_disk_bytes: u64) -> u64 {
        let blocks = most_known_blocks(capacity).min(virtual_disk_bytes.div_ceil(geometry.block_bytes));
        let entries = capacity.min(virtual_disk_bytes / geometry.sub_block_bytes);
        entries * 7 + blocks * 40 + (2 << 20)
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
    pub fn visit(&mut self, number: u64, access: Access, counts: bool) -> Option<Visit> {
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
    pub fn find(&self, number: u64) -> Option<BlockId> {
        self.index.blocks.find(number)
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

    /// For changing entries' states and places, never their indexes.
    pub fn entries_mut(&mut self, block: BlockId, indexes: Range<u16>) -> &mut [Entry] {
        let positions = self.index.positions(block, &indexes);
        &mut self.index.entries_mut(block)[positions]
    }

    /// Adds entries for a run of uncached sub-blocks, evicting other blocks to make room.
    /// Returns how many of them, from the first, found room.
    pub fn admit(&mut self, block: BlockId, entries: &[Entry]) -> usize {
        if entries.is_empty() {
            return 0;
        }
        if self.index.blocks[block].len == 0 {
            let Some(group) = self.choose_group() else { return 0 };
            self.index.blocks[block].group = group as u8;
        }
        let group = self.group(block);
        let room = |space: Space| space.capacity.saturating_sub(space.used) as usize;
        // A shrinking group sheds its excess in the background, not at one request's cost.
        while room(self.spaces[group]) < entries.len() && self.spaces[group].used <= self.spaces[group].capacity {
            let Some(victim) = self.index.blocks.oldest(group).filter(|&victim| victim != block) else { break };
            self.evict(victim);
        }
        let entries = &entries[..entries.len().min(room(self.spaces[group]))];
        if let (Some(first), Some(last)) = (entries.first(), entries.last()) {
            let positions = self.index.positions(block, &(first.index()..last.index() + 1));
            assert!(positions.is_empty(), "a sub-block was admitted twice");
            self.index.splice(block, positions, entries);
            self.spaces[group].used += entries.len() as u64;
            *self.regions.at(self.index.blocks[block].number * self.geometry.block_bytes) += entries.len() as u64;
        }
        entries.len()
    }

    /// Releases those of the block's entries in `indexes` that `unwanted` picks.
    pub fn release(&mut self, block: BlockId, indexes: Range<u16>, mut unwanted: impl FnMut(Entry) -> bool) {
        let positions = self.index.positions(block, &indexes);
        let (group, block_number) = (self.group(block), self.index.blocks[block].number);
        let mut kept = Vec::new();
        for &entry in &self.index.entries(block)[positions.clone()] {
            if unwanted(entry) { self.released.push(Released { group, block_number, entry }) } else { kept.push(entry) }
        }
        let gone = (positions.len() - kept.len()) as u64;
        self.spaces[group].used -= gone;
        *self.regions.at(block_number * self.geometry.block_bytes) -= gone;
        self.index.splice(block, positions, &kept);
    }

    /// Evicts one block if the group holds more than its capacity. Returns whether it did.
    pub fn shrink(&mut self, group: usize) -> bool {
        let Space { capacity, used } = self.spaces[group];
        self.index.blocks.oldest(group).filter(|_| used > capacity).map(|victim| self.evict(victim)).is_some()
    }

    /// The entries that have left the index since the last call.
    #[inline]
    pub fn take_released(&mut self) -> impl Iterator<Item = Released> {
        self.released.drain(..)
    }

    fn evict(&mut self, block: BlockId) {
        self.release(block, 0..self.geometry.sub_blocks_a_block() as u16, |_| true);
    }

    /// Makes a place for a block. History gives way first, but keeps an eighth: without it nothing new could get in.
    #[cold]
    fn learn(&mut self, number: u64) -> BlockId {
        let (blocks, limit) = (&mut self.index.blocks, most_known_blocks(self.capacity) as usize);
        if blocks.len() < limit {
            return blocks.add(number, HISTORY);
        }
        if blocks.list_len(HISTORY) < limit / 8 {
            let fullest = (0..GROUPS).max_by_key(|&group| blocks.list_len(group));
            if let Some(victim) = fullest.and_then(|group| blocks.oldest(group)) {
                self.evict(victim);
            }
        }
        let id = self.index.blocks.oldest(HISTORY).expect("history is not empty");
        self.index.blocks.reuse(id, number, HISTORY);
        id
    }

    /// Deals blocks out in proportion to capacity, among the groups with room if there are any.
    fn choose_group(&mut self) -> Option<usize> {
        let block = self.geometry.sub_blocks_a_block();
        let has_room = |space: &Space| space.used + block.max(space.capacity / 64) <= space.capacity;
        let any_room = self.spaces.iter().any(has_room);
        let weights = self.spaces.map(|space| if has_room(&space) || !any_room { space.capacity } else { 0 });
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
