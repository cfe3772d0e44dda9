//! Writes and zeroing: the hard disks first, then the index.

use std::ops::Range;

use hotblock_block::{Effort, ErrorKind, Result, split_at_multiples};
use hotblock_policy::{Access, Policy};
use hotblock_rt::next_turn;
use smallvec::{SmallVec, smallvec};

use crate::Cache;

const BLOCKS_FORGOTTEN_A_TURN: u64 = 4096;

impl Cache {
    pub(crate) async fn write_through(&self, offset: u64, from: &[u8]) -> Result {
        let range = offset..offset + from.len() as u64;
        let counts = self.policy.borrow_mut().begin(Access::Write, &range);
        let _turn = self.writes.lock(range.clone()).await;
        self.setting.backing.write(offset, from).await.inspect_err(|_| self.forget(range.clone()))?;

        let policy = &mut *self.policy.borrow_mut();
        for piece in split_at_multiples(range, self.geometry.block_bytes) {
            let data = &from[(piece.start - offset) as usize..(piece.end - offset) as usize];
            self.follow_write(policy, piece, data, counts);
        }
        self.free_released(policy);
        Ok(())
    }

    /// Drops the block's old copies, and populates what was cached or has earned it.
    fn follow_write(&self, policy: &mut Policy, piece: Range<u64>, data: &[u8], counts: bool) {
        let (number, touched) = (self.block_number(piece.start), self.indexes(&piece));
        let Some(visit) = policy.visit(number, Access::Write, counts) else { return };
        let wanted: SmallVec<[Range<u16>; 2]> = if visit.populate {
            smallvec![touched.clone()]
        } else {
            let cached = policy.entries(visit.block, touched.clone()).chunk_by(|a, b| a.index() + 1 == b.index());
            cached.filter(|_| counts).map(|run| run[0].index()..run[0].index() + run.len() as u16).collect()
        };
        policy.release(visit.block, touched.clone(), |_| true);

        let first_whole = touched.start + u16::from(self.offset_of(number, touched.start) < piece.start);
        let whole = first_whole..touched.end - u16::from(self.offset_of(number, touched.end) > piece.end);
        for run in wanted {
            let run = run.start.max(whole.start)..run.end.min(whole.end);
            if let Some(fill) = (!run.is_empty()).then(|| self.admit(policy, visit.block, number, run)).flatten() {
                let part = (fill.range.start - piece.start) as usize..(fill.range.end - piece.start) as usize;
                self.supply(fill, &data[part]);
            }
        }
        if visit.populate {
            let edges = touched.filter(|index| !whole.contains(index));
            edges.for_each(|index| self.fetch_later(policy, visit.block, number, index));
        }
    }

    pub(crate) async fn zero_through(&self, range: Range<u64>, effort: Effort) -> Result {
        let _turn = self.writes.lock(range.clone()).await;
        let result = self.setting.backing.zero(range.clone(), effort).await;
        if result.as_ref().is_err_and(|error| error.kind == ErrorKind::NotSupported) {
            return result;
        }
        for step in split_at_multiples(range.clone(), BLOCKS_FORGOTTEN_A_TURN * self.geometry.block_bytes) {
            if step.start > range.start {
                next_turn().await;
            }
            self.forget(step);
        }
        result
    }

    /// Drops every entry that the range touches.
    pub(crate) fn forget(&self, range: Range<u64>) {
        let policy = &mut *self.policy.borrow_mut();
        for piece in split_at_multiples(range, self.geometry.block_bytes) {
            if let Some(block) = policy.find(self.block_number(piece.start)) {
                policy.release(block, self.indexes(&piece), |_| true);
            }
        }
        self.free_released(policy);
    }
}
