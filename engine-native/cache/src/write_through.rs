//! Writes and zeroing that pass the cache by: the mark, then the hard disks, then the index.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{
    Barrier, ErrorKind, KIB, OldData, Op, PAGE_BYTES, Pages, Result, ZeroMode, align_down, align_out,
    split_at_multiples,
};
use hotblock_format::WriteTag;
use hotblock_policy::{Access, Cause, Entry, Policy, State};
use hotblock_rt::{RangeGuard, try_all};

use crate::cleaner::Cleaner;
use crate::committer::Committer;
use crate::context::Context;
use crate::fill::Filler;
use crate::hard_disks::HardDisks;
use crate::index::Index;
use crate::label_writer::LabelWriter;
use crate::marking::Marker;
use crate::read::Reader;
use crate::throttle::Throttle;

/// Longer writes are on their way to whole stripes, which need no old data.
const LONGEST_OLD_DATA_BYTES: u64 = 128 * KIB;

/// It has no state of its own. Callers have the range's turn among hosts' writes, and nothing in it is dirty from before
/// their era.
pub(crate) struct WriteThrough {
    pub context: Rc<Context>,
    pub index: Rc<Index>,
    pub label_writer: Rc<LabelWriter>,
    pub committer: Rc<Committer>,
    pub hard_disks: Rc<HardDisks>,
    pub marker: Rc<Marker>,
    pub filler: Rc<Filler>,
    pub reader: Rc<Reader>,
    pub throttle: Rc<Throttle>,
    pub cleaner: Rc<Cleaner>,
}

impl WriteThrough {
    pub async fn write(&self, era: u32, offset: u64, from: &[u8], counts: bool) -> Result {
        let range = offset..offset + from.len() as u64;
        {
            let _turn = self.pass_by(era, &range, async || self.write_over_cached(era, offset, from).await).await?;
            self.index.edit(|policy| {
                for piece in split_at_multiples(range, self.context.geometry.block_bytes) {
                    let data = &from[(piece.start - offset) as usize..(piece.end - offset) as usize];
                    self.follow_write(policy, piece, data, counts);
                }
            });
        }
        self.end().await
    }

    pub async fn zero(&self, era: u32, range: Range<u64>, zero_mode: ZeroMode) -> Result {
        let _turn =
            self.pass_by(era, &range, async || self.hard_disks.zero(era, range.clone(), zero_mode).await).await?;
        self.index.forget(range.clone(), |_| true).await;
        self.end().await
    }

    /// Covers every write that has ended, whichever way it went.
    pub async fn flush(&self) -> Result {
        self.context.check_running()?;
        let hard_disks =
            self.hard_disks.owes_flush().then(|| Op::new(Barrier::HostFlush.wait(self.hard_disks.flush())));
        let commit = self.index.backlog.unlogged.is_pending().then(|| self.committer.commit());
        try_all(hard_disks.into_iter().chain(commit)).await
    }

    /// The hard disks have corrected this range, so a clean copy of it may be wrong.
    pub async fn drop_clean(&self, range: Range<u64>) -> Result {
        {
            let _turn = self.hard_disks.turn(self.range_to_lock(&range)).await;
            let marked = if self.context.is_loading() { self.marker.mark(&range).await } else { Ok(()) };
            self.hard_disks.forget(range.clone());
            self.index.forget(range, |entry| !entry.is_dirty()).await;
            marked?;
        }
        self.committer.commit().await
    }

    /// Writes to one sub-block take turns wherever it can be dirty.
    pub fn range_to_lock(&self, range: &Range<u64>) -> Range<u64> {
        if self.throttle.may_be_dirty() {
            align_out(range, self.context.geometry.sub_block_bytes)
        } else {
            range.clone()
        }
    }

    async fn end(&self) -> Result {
        let backlog = &self.index.backlog;
        if backlog.retired.is_pending() {
            backlog.unlogged.request();
        }
        self.label_writer.await_ejections().await
    }

    /// A clean copy of what is overwritten spares parity its read of the old data.
    async fn write_over_cached(&self, era: u32, offset: u64, from: &[u8]) -> Result {
        let (range, geometry) = (offset..offset + from.len() as u64, &self.context.geometry);
        let is_clean = |piece: Range<u64>| {
            let policy = self.index.policy();
            let clean = self.index.entries_in(&policy, &piece).iter().filter(|entry| entry.state() == State::Clean);
            clean.count() == geometry.indexes(&piece).len()
        };
        if from.len() as u64 <= LONGEST_OLD_DATA_BYTES
            && self.context.env.backing.has_parity()
            && align_out(&range, PAGE_BYTES) == range
            && split_at_multiples(range, geometry.block_bytes).all(is_clean)
        {
            let mut old = Pages::new(from.len());
            if self.reader.read_quietly(offset, &mut old).await.is_ok() {
                return self.hard_disks.write(WriteTag::of_era(era), offset, from, OldData::Known(&old)).await;
            }
        }
        self.hard_disks.write(WriteTag::of_era(era), offset, from, OldData::Unknown).await
    }

    /// Changes the hard disks. After a success the caller drops what the cache has of the range, dirty or not.
    async fn pass_by(
        &self,
        era: u32,
        range: &Range<u64>,
        change: impl AsyncFnOnce() -> Result,
    ) -> Result<RangeGuard<'_>> {
        let turn = self.hard_disks.turn(self.range_to_lock(range)).await;
        let meets_dirty = self.cleaner.call_off(range);
        self.marker.mark(range).await?;
        let _busy = self.hard_disks.use_for_host();
        let changed = async {
            if meets_dirty {
                Box::pin(self.save_edges(era, range)).await?;
            }
            let result = change().await;
            self.hard_disks.note_passed_by();
            result?;
            if meets_dirty { Barrier::Supersede.wait(self.hard_disks.flush()).await } else { Ok(()) }
        };
        match changed.await {
            Ok(()) => Ok(turn),
            Err(error) if error.kind == ErrorKind::NotSupported => Err(error),
            Err(error) => {
                self.index.forget(range.clone(), |entry: Entry| !entry.is_dirty()).await;
                Err(error)
            }
        }
    }

    /// Writes back the dirty sub-blocks that the range covers only in part, since they are about to be dropped whole.
    async fn save_edges(&self, era: u32, range: &Range<u64>) -> Result {
        let unit = self.context.geometry.sub_block_bytes;
        let mut edges = vec![align_down(range.start, unit), align_down(range.end - 1, unit)];
        edges.dedup();
        for start in edges.into_iter().filter(|&start| start < range.start || start + unit > range.end) {
            if self.index.entries_in(&self.index.policy(), &(start..start + unit)).iter().any(|entry| entry.is_dirty())
            {
                let mut data = Pages::new(unit as usize);
                self.reader.read_quietly(start, &mut data).await?;
                self.hard_disks.write(WriteTag { era, is_write_back: true }, start, &data, OldData::Unknown).await?;
            }
        }
        Ok(())
    }

    /// Drops the block's old copies, and populates what was cached or has earned it.
    fn follow_write(&self, policy: &mut Policy, piece: Range<u64>, data: &[u8], counts: bool) {
        let geometry = &self.context.geometry;
        let (number, touched) = (geometry.block_number(piece.start), geometry.indexes(&piece));
        let Some(visit) = policy.visit(number, touched.clone(), Access::Write, counts) else { return };
        let whole = geometry.whole_indexes(&piece);
        for run in policy.supersede(visit, touched.clone(), whole.clone(), counts) {
            if let Some(fill) = self.filler.admit(policy, visit.block, run, Cause::Write) {
                let part = (fill.range.start - piece.start) as usize..(fill.range.end - piece.start) as usize;
                self.filler.supply(fill, Pages::copy_of(&data[part]).share());
            }
        }
        if policy.completes_edges(visit) {
            let edges = touched.filter(|index| !whole.contains(index));
            edges.for_each(|index| self.filler.fetch_later(policy, visit.block, index));
        }
    }
}
