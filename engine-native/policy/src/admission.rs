//! Making room for entries, and choosing their group. The fixed I/O types evict the least recently used block.

use std::ops::Range;

use crate::index::{HELD, HISTORY};
use crate::policy::Space;
use crate::{BlockId, Entry, GROUPS, Policy, State, Visit, Wear};

/// A request moves the clock's hand through at most this many blocks, and one for each sub-block, and otherwise populates less.
const MOST_PASSES: usize = 16;

/// Why something is to be copied to the SSDs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Read,
    Write,
    Warming,
}

impl Policy {
    /// Adds entries like `model` for a run of uncached sub-blocks, evicting to make room. A read may bring neighbours
    /// below `end`. Returns what got in: all, with any neighbours, or the run's beginning.
    pub fn admit(&mut self, block: BlockId, run: Range<u16>, end: u16, cause: Cause, model: Entry) -> Range<u16> {
        let Some(group) = (!run.is_empty()).then(|| self.place(block)).flatten() else { return run.start..run.start };
        let wide = if cause == Cause::Read { self.widen(block, run.clone(), end) } else { run.clone() };
        let wide = if self.wear == Wear::Ample { wide } else { self.within_budget(block, &run, wide, cause) };
        if wide.is_empty() {
            return wide;
        }
        let model = model.with_transient(cause == Cause::Write && self.is_adaptive());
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
        let bytes = self.geometry.bytes_of(self.number(block), &admitted);
        self.kept_out.strike_off(&bytes, self.capacity() * self.geometry.sub_block_bytes);
        admitted
    }

    /// About how much of a miss would have been a hit, but for the wear budget.
    #[inline]
    pub fn forgone_bytes(&self, miss: &Range<u64>) -> u64 {
        self.kept_out.bytes_in(miss, self.capacity() * self.geometry.sub_block_bytes)
    }

    /// What the wear budget lets in of `wide`, which is `run` with its neighbours.
    #[cold]
    fn within_budget(&mut self, block: BlockId, run: &Range<u16>, wide: Range<u16>, cause: Cause) -> Range<u16> {
        let number = self.number(block);
        if cause == Cause::Warming || self.is_pinned(number) {
            return run.clone();
        }
        let is_earned = self.wear == Wear::Tight && (cause == Cause::Write || self.was_read_before(number, run));
        let allowed = if is_earned { run.clone() } else { run.start..run.start };
        for refused in [wide.start..allowed.start, allowed.end..wide.end].iter().filter(|part| !part.is_empty()) {
            self.kept_out
                .note(&self.geometry.bytes_of(number, refused), self.capacity() * self.geometry.sub_block_bytes);
        }
        allowed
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

    /// As [`Policy::shrink`], but the adaptive type spares what has been read lately, so a call may evict nothing.
    pub fn shed(&mut self, group: usize) -> bool {
        let Space { capacity, used, .. } = self.spaces[group];
        let victim = self.index.blocks.oldest(group).filter(|_| used > capacity && capacity > 0 && self.is_adaptive());
        let has_clean = |block: &BlockId| self.all_entries(*block).iter().any(|entry| entry.state() == State::Clean);
        match victim.filter(|block| !self.is_pinned(self.number(*block)) && has_clean(block)) {
            Some(victim) => self.pass_hand(victim, (used - capacity) as usize),
            None => return self.shrink(group),
        }
        true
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
