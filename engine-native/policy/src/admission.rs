//! Making room for entries, and choosing their group. The fixed I/O types evict the least recently used block.

use std::ops::Range;

use crate::index::{HELD, HISTORY};
use crate::policy::Space;
use crate::{BlockId, Entry, GROUPS, Policy, Visit};

/// A request moves the clock's hand through at most this many blocks, and one for each sub-block, and otherwise populates less.
const MOST_PASSES: usize = 16;

impl Policy {
    /// Adds entries like `model` for a run of uncached sub-blocks, evicting to make room. A read passes the index
    /// that hot neighbours must stay below. Returns what found room: all, with any neighbours, or the run's beginning.
    pub fn admit(&mut self, block: BlockId, run: Range<u16>, neighbours_end: Option<u16>, model: Entry) -> Range<u16> {
        let Some(group) = (!run.is_empty()).then(|| self.place(block)).flatten() else { return run.start..run.start };
        let wide = neighbours_end.map_or(run.clone(), |end| self.widen(block, run.clone(), end));
        let room = self.make_room(group, block, wide.len());
        let admitted = if room >= wide.len() { wide } else { run.start..run.start + room.min(run.len()) as u16 };
        let mut entries = std::mem::take(&mut self.kept);
        entries.clear();
        entries.extend(
            admitted
                .clone()
                .map(|index| if run.contains(&index) { model.at(index) } else { model.at(index).as_neighbour() }),
        );
        let positions = self.index.positions(block, &admitted);
        assert!(positions.is_empty(), "a sub-block was admitted twice");
        self.replace(block, positions, &entries);
        self.kept = entries;
        admitted
    }

    /// Returns the room that there is, which may be less than `wanted`.
    fn make_room(&mut self, group: usize, for_block: BlockId, wanted: usize) -> usize {
        let (mut passes, is_pinned) = (0, self.is_pinned(self.number(for_block)));
        loop {
            let Space { capacity, used, .. } = self.spaces[group];
            let room = capacity.saturating_sub(used) as usize;
            // A shrinking group sheds its excess in the background, not at one request's cost.
            let Some(victim) = self.index.blocks.oldest(group).filter(|_| room < wanted && used <= capacity) else {
                return room;
            };
            match (self.is_adaptive() && !self.is_pinned(self.number(victim)), passes < MOST_PASSES + wanted) {
                (true, true) => self.pass_hand(victim, wanted - room),
                (true, false) if !is_pinned => return room,
                _ if victim == for_block && !is_pinned => return room,
                _ => self.evict(victim),
            }
            passes += 1;
        }
    }

    /// Drops a block's copies of what a write has changed on the hard disks. Returns the runs of `whole`, the
    /// sub-blocks that the write covers whole, which should be populated from it.
    pub fn supersede(&mut self, visit: Visit, touched: Range<u16>, whole: Range<u16>, counts: bool) -> Vec<Range<u16>> {
        let mut wanted: Vec<Range<u16>> = Vec::new();
        if visit.populate && !whole.is_empty() {
            wanted.push(whole.clone());
        }
        self.release(visit.block, touched, |entry| {
            if counts && !visit.populate && whole.contains(&entry.index()) && !entry.is_transient() {
                let start = wanted.pop_if(|run| run.end == entry.index()).map_or(entry.index(), |run| run.start);
                wanted.push(start..entry.index() + 1);
            }
            true
        });
        wanted
    }

    /// Whether a sub-block that a write covers only in part is worth a read of the hard disks.
    pub fn completes_edges(&self, visit: Visit) -> bool {
        visit.populate && (!self.is_adaptive() || self.is_pinned(self.number(visit.block)))
    }

    /// Evicts one block if the group holds more than its capacity. Returns whether it did.
    pub fn shrink(&mut self, group: usize) -> bool {
        let Space { capacity, used, .. } = self.spaces[group];
        self.index.blocks.oldest(group).filter(|_| used > capacity).map(|victim| self.evict(victim)).is_some()
    }

    /// The block's group, which is chosen now if nothing ties it to one.
    pub(crate) fn place(&mut self, block: BlockId) -> Option<usize> {
        if (self.index.blocks[block].len, self.index.blocks[block].claims) == (0, 0) {
            self.index.blocks[block].group = self.choose_group()? as u8;
        }
        Some(self.group(block))
    }

    fn evict(&mut self, block: BlockId) {
        if !self.is_pinned(self.number(block)) || self.spaces[self.group(block)].capacity == 0 {
            self.release(block, 0..self.sub_blocks_a_block(), |entry| !entry.is_dirty());
        }
        if self.index.blocks[block].len > 0 {
            self.index.blocks.make_newest(block, HELD);
        }
    }

    /// Has eviction look at the held blocks again.
    pub(crate) fn release_held(&mut self) {
        for _ in 0..self.index.blocks.list_len(HELD) {
            self.index.blocks.oldest(HELD).into_iter().for_each(|block| self.index.touch(block));
        }
    }

    /// Makes a place for a block. History gives way first, but keeps an eighth: without it nothing new could get in.
    #[cold]
    pub(crate) fn learn(&mut self, number: u32) -> BlockId {
        let (blocks, limit) = (&self.index.blocks, self.most_known_blocks() as usize);
        if blocks.len() >= limit && blocks.list_len(HISTORY) < if self.is_adaptive() { 1 } else { limit / 8 } {
            let fullest = (0..GROUPS).max_by_key(|&group| blocks.list_len(group));
            if let Some(victim) = fullest.and_then(|group| blocks.oldest(group)) {
                self.evict(victim);
            }
        }
        self.add_block(number)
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
