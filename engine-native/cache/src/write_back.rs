//! A write that is acknowledged from the SSDs.
//!
//! It goes to free slots on every side, and only then into the index, so the journal never points to half a write.
//! Whatever stands in its way, it can still pass the cache by.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Buffer, Op, Result, align_down, align_out, split_at_multiples};
use hotblock_policy::{Access, BlockId, Entry, State};
use hotblock_rt::try_all;
use smallvec::SmallVec;

use crate::Cache;
use crate::group::Group;

/// Counts a write that may leave dirty data.
struct Writer<'a>(&'a Cache);

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.0.cleaning.writers.update(|writers| writers - 1);
        self.0.cleaning.progressed.notify();
    }
}

/// Ties a block to its group, and keeps room under the dirty limit.
struct Claim<'a> {
    cache: &'a Cache,
    block: BlockId,
    group: Rc<Group>,
    reserved: u64,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.group.reserved.update(|reserved| reserved - self.reserved);
        self.cache.policy.borrow_mut().unclaim(self.block);
    }
}

impl Cache {
    pub(crate) async fn write_for_host(&self, offset: u64, from: &[u8]) -> Result {
        let range = offset..offset + from.len() as u64;
        let counts = self.policy.borrow_mut().begin(Access::Write, &range);
        if !counts || !self.takes_dirty() {
            let _turn = self.writes.lock(self.range_to_lock(&range)).await;
            return self.write_through(offset, from, counts).await;
        }
        self.cleaning.writers.update(|writers| writers + 1);
        let _writer = Writer(self);
        let _turn = self.writes.lock(align_out(&range, self.geometry.sub_block_bytes)).await;
        let mut parts = SmallVec::<[Op; 3]>::new();
        for piece in split_at_multiples(range, self.geometry.block_bytes) {
            let data = |part: &Range<u64>| &from[(part.start - offset) as usize..(part.end - offset) as usize];
            let Some(absorbed) = self.absorbable(&piece) else {
                parts.push(Op::new(self.write_through(piece.start, data(&piece), true)));
                continue;
            };
            let edges =
                [piece.start..absorbed.start, absorbed.end..piece.end].into_iter().filter(|edge| !edge.is_empty());
            parts.extend(edges.map(|edge| Op::new(self.write_through(edge.start, data(&edge), false))));
            parts.push(Op::new(self.write_piece(absorbed.start, data(&absorbed))));
        }
        try_all(parts).await
    }

    /// Writes to one sub-block take turns wherever it can be dirty.
    pub(crate) fn range_to_lock(&self, range: &Range<u64>) -> Range<u64> {
        if self.cleaning.writers.get() > 0 || self.policy.borrow().all_dirty() > 0 {
            align_out(range, self.geometry.sub_block_bytes)
        } else {
            range.clone()
        }
    }

    /// All of a piece of one block, but for the ends that cover only part of an uncached sub-block.
    fn absorbable(&self, piece: &Range<u64>) -> Option<Range<u64>> {
        let (policy, unit) = (self.policy.borrow(), self.geometry.sub_block_bytes);
        let is_cached = |offset: u64| !self.entries_in(&policy, &(offset..offset + 1)).is_empty();
        let (first_whole, last_whole) = (piece.start.next_multiple_of(unit), align_down(piece.end, unit));
        let start = if first_whole == piece.start || is_cached(piece.start) { piece.start } else { first_whole };
        let end = if last_whole == piece.end || is_cached(piece.end - 1) { piece.end } else { last_whole };
        (start < end).then_some(start..end)
    }

    async fn write_piece(&self, offset: u64, from: &[u8]) -> Result {
        let range = offset..offset + from.len() as u64;
        let whole = align_out(&range, self.geometry.sub_block_bytes);
        let absorbed = if whole == range {
            self.absorb(&whole, from).await
        } else {
            let read = async |offset, into: &mut [u8]| self.read_quietly(offset, into).await;
            match Box::pin(Buffer::completing(offset, from, self.geometry.sub_block_bytes, read)).await {
                Ok(completed) => self.absorb(&whole, &completed).await,
                Err(_) => false,
            }
        };
        if absorbed { self.await_ejections().await } else { Box::pin(self.write_through(offset, from, false)).await }
    }

    /// Makes whole sub-blocks of one block dirty. Returns false, having changed nothing, if it cannot.
    async fn absorb(&self, whole: &Range<u64>, data: &[u8]) -> bool {
        let (number, indexes) = (self.block_number(whole.start), self.indexes(whole));
        let Some(visit) = self.policy.borrow_mut().claim(number, indexes.clone()) else { return false };
        let group = self.group(self.policy.borrow().group(visit.block));
        let mut claim = Claim { cache: self, block: visit.block, group, reserved: 0 };
        let group = &*Rc::clone(&claim.group);
        let newly_dirty = || {
            let dirty = self
                .policy
                .borrow()
                .entries(visit.block, indexes.clone())
                .iter()
                .filter(|entry| entry.is_dirty())
                .count();
            (indexes.len() - dirty) as u64
        };
        let Some(reserved) = self.reserve_dirty(group, newly_dirty).await else { return false };
        claim.reserved = reserved;
        // Pins can fill a group that has taken a lost one's share, and then nothing could be evicted for this.
        if self.policy.borrow().used(group.number) > u64::from(group.capacity.get())
            && !self.warming.pins.borrow().is_empty()
        {
            return false;
        }
        if self.setting.anchor.is_apart() && !self.announce_dirty(group, whole).await {
            return false;
        }
        self.call_off_cleaning(whole);
        if !self.wait_for_slots(group, || indexes.len()).await {
            return false;
        }
        let slots: SmallVec<[u32; 16]> =
            indexes.clone().map(|_| group.slots.borrow_mut().take().expect("enough are free")).collect();
        let sides = group.trusted();
        group.write(sides, &slots, data).await;
        let sides = sides & group.trusted();
        if sides == 0 {
            return false;
        }

        let policy = &mut *self.policy.borrow_mut();
        let mut old = policy.entries(visit.block, indexes.clone()).iter().peekable();
        let entries = indexes.clone().zip(slots).map(|(index, slot)| {
            let had_its_place = old.next_if(|old| old.index() == index).is_some_and(|old| !old.is_transient());
            Entry::new(index, State::Dirty, slot).with_sides(sides).with_transient(!visit.populate && !had_its_place)
        });
        let entries: SmallVec<[Entry; 16]> = entries.collect();
        policy.put_dirty(visit.block, &entries, hotblock_rt::now());
        self.free_released(policy);
        self.note(group, number, indexes);
        self.note_dirty(group, whole.clone());
        self.commits.dirty_changes.ask();
        self.start_cleaner();
        true
    }

    /// Returns whether `needed` slots are free. If not, the group is out or the journal cannot be written.
    pub(crate) async fn wait_for_slots(&self, group: &Group, needed: impl Fn() -> usize) -> bool {
        let waits_for_commit = || group.reclaim.borrow().waits_for_commit();
        let has_enough = || group.collect() as usize >= needed();
        loop {
            if group.is_out() {
                return false;
            }
            if has_enough() {
                if group.slots.borrow().free() < group.layout.slots_for(0) / 2 && waits_for_commit() {
                    self.commit_later(true);
                }
                return true;
            }
            // This ends: the index is within the capacity, so the spare slots are only held for a while.
            if !waits_for_commit() {
                group.changed.until(|| group.is_out() || has_enough() || waits_for_commit()).await;
            } else if self.commit().await.is_err() {
                return false;
            }
        }
    }

    pub(crate) async fn await_ejections(&self) -> Result {
        if self.recording.ejections.is_owed() { Box::pin(self.save_record()).await } else { Ok(()) }
    }
}
