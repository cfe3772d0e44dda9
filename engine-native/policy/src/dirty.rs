//! Dirty entries: making room for them, and finding them in the order of the hard disks.

use std::ops::Range;
use std::time::Duration;

use crate::{Access, BlockId, Entry, GROUPS, Policy, Released, Visit};

impl Policy {
    /// Counts a write that is bound for the SSDs, and ties its block to a group until [`Policy::unclaim`].
    pub fn claim(&mut self, number: u32, indexes: Range<u16>) -> Option<Visit> {
        let visit = self.visit(number, indexes, Access::Write, true);
        let visit = visit.unwrap_or_else(|| Visit { block: self.learn(number), populate: false, prefetched: 0 });
        self.place(visit.block)?;
        let claims = &mut self.index.blocks[visit.block].claims;
        *claims = claims.checked_add(1)?;
        self.index.touch(visit.block);
        Some(visit)
    }

    pub fn unclaim(&mut self, block: BlockId) {
        self.index.blocks[block].claims -= 1;
        self.index.touch(block);
    }

    /// Puts a run of dirty entries into a claimed block, in place of what was there, and evicts to make up for it.
    pub fn put_dirty(&mut self, block: BlockId, entries: &[Entry], now: Duration) {
        let (group, block_number) = (self.group(block), self.number(block));
        let positions = self.index.positions(block, &(entries[0].index()..entries[0].index() + entries.len() as u16));
        let old = &self.index.entries(block)[positions.clone()];
        self.released.extend(old.iter().map(|&entry| Released { group, block_number, entry }));
        let used = self.used(group);
        self.replace(block, positions, entries);
        self.spaces[group].dirty_blocks.insert(block_number, now.as_millis() as u32);
        self.index.touch(block);
        while self.used(group) > used && self.shrink(group) {}
    }

    pub fn dirty(&self, group: usize) -> u64 {
        self.spaces[group].dirty
    }

    pub fn all_dirty(&self) -> u64 {
        self.spaces.iter().map(|space| space.dirty).sum()
    }

    /// Scattered writes run out of blocks before they run out of slots. They may take half; this is how much of that.
    pub fn dirty_share_of_blocks(&self) -> f64 {
        let blocks: usize = self.spaces.iter().map(|space| space.dirty_blocks.len()).sum();
        blocks as f64 / (self.most_known_blocks() / 2) as f64
    }

    /// The group's first dirty block among `numbers`.
    pub fn first_dirty_in(&self, group: usize, numbers: Range<u64>) -> Option<u32> {
        let (&number, _) = self.spaces[group].dirty_blocks.range(u32::try_from(numbers.start).ok()?..).next()?;
        (u64::from(number) < numbers.end).then_some(number)
    }

    /// The first dirty block among `numbers`, and how long ago it was written.
    pub fn first_dirty(&self, numbers: Range<u64>, now: Duration) -> Option<(BlockId, Duration)> {
        let number = (0..GROUPS).filter_map(|group| self.first_dirty_in(group, numbers.clone())).min()?;
        let block = self.find(number)?;
        let written = self.spaces[self.group(block)].dirty_blocks[&number];
        Some((block, Duration::from_millis((now.as_millis() as u32).wrapping_sub(written).into())))
    }
}
