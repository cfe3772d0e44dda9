//! Writes and zeroing that pass the cache by: the mark, then the hard disks, then the index.

use std::ops::Range;

use hotblock_block::{
    Barrier, Buffer, Effort, ErrorKind, KIB, PAGE_BYTES, Prior, Result, align_down, align_out, split_at_multiples,
};
use hotblock_policy::{Access, Entry, Policy, State};
use hotblock_rt::{RangeGuard, next_turn};

use crate::Cache;
use crate::fill::Cause;

const BLOCKS_FORGOTTEN_A_TURN: u64 = 4096;
/// Longer writes are on their way to whole stripes, which need no old data.
const LONGEST_PRIOR_BYTES: u64 = 128 * KIB;

impl Cache {
    /// The caller holds the range in `writes`.
    pub(crate) async fn write_through(&self, offset: u64, from: &[u8], counts: bool) -> Result {
        let range = offset..offset + from.len() as u64;
        {
            let _turn = self.pass_by(&range, async || self.write_over_cached(offset, from).await).await?;
            let policy = &mut *self.policy.borrow_mut();
            for piece in split_at_multiples(range, self.geometry.block_bytes) {
                let data = &from[(piece.start - offset) as usize..(piece.end - offset) as usize];
                self.follow_write(policy, piece, data, counts);
            }
            self.free_released(policy);
        }
        self.await_ejections().await
    }

    /// A clean copy of what is overwritten spares parity its read of the old data.
    async fn write_over_cached(&self, offset: u64, from: &[u8]) -> Result {
        let (range, backing) = (offset..offset + from.len() as u64, &self.setting.backing);
        let is_clean = |piece: Range<u64>| {
            let policy = self.policy.borrow();
            let clean = self.entries_in(&policy, &piece).iter().filter(|entry| entry.state() == State::Clean);
            clean.count() == self.indexes(&piece).len()
        };
        if from.len() as u64 <= LONGEST_PRIOR_BYTES
            && backing.has_parity()
            && align_out(&range, PAGE_BYTES) == range
            && split_at_multiples(range.clone(), self.geometry.block_bytes).all(is_clean)
        {
            let mut old = Buffer::zeroed(from.len());
            if self.read_quietly(offset, &mut old).await.is_ok() {
                return self.change_hard_disks(range, backing.write_over(offset, from, Prior::Known(&old))).await;
            }
        }
        self.write_hard_disks(offset, from).await
    }

    /// Changes the hard disks. After a success the caller drops what the cache has of the range, dirty or not.
    async fn pass_by(&self, range: &Range<u64>, change: impl AsyncFnOnce() -> Result) -> Result<RangeGuard<'_>> {
        let turn = self.disk_writes.lock(self.range_to_lock(range)).await;
        let meets_dirty = self.call_off_cleaning(range);
        self.mark(range).await?;
        let _busy = self.use_hard_disks();
        let changed = async {
            if meets_dirty {
                Box::pin(self.save_edges(range)).await?;
            }
            let result = change().await;
            self.commits.passed_by.ask();
            result?;
            if meets_dirty { Barrier::Supersede.wait(self.flush_hard_disks()).await } else { Ok(()) }
        };
        match changed.await {
            Ok(()) => Ok(turn),
            Err(error) if error.kind == ErrorKind::NotSupported => Err(error),
            Err(error) => {
                self.forget(range.clone(), |entry| !entry.is_dirty()).await;
                Err(error)
            }
        }
    }

    /// Writes back the dirty sub-blocks that the range covers only in part, since they are about to be dropped whole.
    async fn save_edges(&self, range: &Range<u64>) -> Result {
        let unit = self.geometry.sub_block_bytes;
        let mut edges = vec![align_down(range.start, unit), align_down(range.end - 1, unit)];
        edges.dedup();
        for start in edges.into_iter().filter(|&start| start < range.start || start + unit > range.end) {
            if self.entries_in(&self.policy.borrow(), &(start..start + unit)).iter().any(|entry| entry.is_dirty()) {
                let mut data = Buffer::zeroed(unit as usize);
                self.read_quietly(start, &mut data).await?;
                self.write_hard_disks(start, &data).await?;
            }
        }
        Ok(())
    }

    /// Drops the block's old copies, and populates what was cached or has earned it.
    fn follow_write(&self, policy: &mut Policy, piece: Range<u64>, data: &[u8], counts: bool) {
        let (number, touched) = (self.block_number(piece.start), self.indexes(&piece));
        let Some(visit) = policy.visit(number, touched.clone(), Access::Write, counts) else { return };
        let first_whole = touched.start + u16::from(self.offset_of(number, touched.start) < piece.start);
        let whole = first_whole..touched.end - u16::from(self.offset_of(number, touched.end) > piece.end);
        for run in policy.supersede(visit, touched.clone(), whole.clone(), counts) {
            if let Some(fill) = self.admit(policy, visit.block, run, Cause::Write) {
                let part = (fill.range.start - piece.start) as usize..(fill.range.end - piece.start) as usize;
                self.supply(fill, &data[part]);
            }
        }
        if policy.completes_edges(visit) {
            touched
                .filter(|index| !whole.contains(index))
                .for_each(|index| self.fetch_later(policy, visit.block, index));
        }
    }

    pub(crate) async fn zero_through(&self, range: Range<u64>, effort: Effort) -> Result {
        let _turn = self.writes.lock(self.range_to_lock(&range)).await;
        let _disks = self
            .pass_by(&range, async || {
                self.change_hard_disks(range.clone(), self.setting.backing.zero(range.clone(), effort)).await
            })
            .await?;
        self.forget(range.clone(), |_| true).await;
        self.await_ejections().await
    }

    /// Drops the entries that the range touches and `unwanted` picks.
    pub(crate) async fn forget(&self, range: Range<u64>, unwanted: impl Fn(Entry) -> bool) {
        for step in split_at_multiples(range.clone(), BLOCKS_FORGOTTEN_A_TURN * self.geometry.block_bytes) {
            if step.start > range.start {
                next_turn().await;
            }
            let policy = &mut *self.policy.borrow_mut();
            for piece in split_at_multiples(step, self.geometry.block_bytes) {
                if let Some(block) = policy.find(self.block_number(piece.start)) {
                    policy.release(block, self.indexes(&piece), &unwanted);
                }
            }
            self.free_released(policy);
        }
    }
}
