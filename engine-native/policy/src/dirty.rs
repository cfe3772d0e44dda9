//! Dirty entries: making room for them, and finding them in the order of the hard disks.

use std::ops::Range;
use std::time::Duration;

use crate::{Access, BlockId, Entry, GROUPS, Policy, Released, State, Visit};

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

    /// A block whose last dirty entry is about to go stays in its group until it is untied. Otherwise a crash could
    /// find it dirty in two, and not know which is newer.
    pub(crate) fn tie_if_cleaned(&mut self, id: BlockId, positions: &Range<usize>, new: &[Entry]) {
        let going = self.index.entries(id)[positions.clone()].iter().filter(|entry| entry.is_dirty()).count();
        let block = &mut self.index.blocks[id];
        if going == usize::from(block.dirty)
            && !new.iter().any(|entry| entry.is_dirty())
            && let Some(claims) = block.claims.checked_add(1)
        {
            block.claims = claims;
            self.tied.push(id);
        }
    }

    /// The blocks that have been tied since the last call.
    pub fn take_tied(&mut self) -> impl Iterator<Item = BlockId> {
        self.tied.drain(..)
    }

    pub fn untie(&mut self, block: BlockId) {
        self.index.blocks[block].claims -= 1;
        if self.index.blocks[block].len == 0 {
            self.index.touch(block);
        }
    }

    /// Puts a run of dirty entries into a claimed block, in place of what was there, and evicts to make up for it.
    /// One that replaces an entry which had earned its place has it too.
    pub fn put_dirty(&mut self, block: BlockId, entries: &mut [Entry], now: Duration) {
        let (group, block_number) = (self.group(block), self.number(block));
        let positions = self.index.positions(block, &(entries[0].index()..entries[0].index() + entries.len() as u16));
        let old = &self.index.entries(block)[positions.clone()];
        for &entry in old {
            let new = &mut entries[usize::from(entry.index() - entries[0].index())];
            *new = new.with_transient(new.is_transient() && entry.is_transient());
            self.released.push(Released { group, block_number, entry });
        }
        let used = self.used(group);
        self.replace(block, positions, entries);
        self.spaces[group].dirty_blocks.insert(block_number, now.as_millis() as u32);
        self.index.touch(block);
        while self.used(group) > used && self.shrink(group) {}
    }

    /// Keeps these of a block's entries dirty, if they were picked to be written back. Returns how many are dirty.
    #[inline]
    pub fn call_off_cleaning(&mut self, block: BlockId, indexes: Range<u16>) -> usize {
        let dirty = self.entries_mut(block, indexes).iter_mut().filter(|entry| entry.is_dirty());
        dirty.map(|entry| *entry = entry.with_state(State::Dirty)).count()
    }

    pub fn dirty(&self, group: usize) -> u64 {
        self.spaces[group].dirty
    }

    pub fn dirty_blocks(&self, group: usize) -> u64 {
        self.spaces[group].dirty_blocks.len() as u64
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
