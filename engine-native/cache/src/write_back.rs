//! A host's write, which is acknowledged from the SSDs if it can be. Whatever stands in its way, it can still pass the
//! cache by.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Op, Pages, Result, SharedPages, ZeroMode, align_down, align_out, split_at_multiples};
use hotblock_policy::{Access, BlockId};
use hotblock_rt::{RangeGuard, RangeLock, join_all, try_all};
use smallvec::SmallVec;

use crate::context::Context;
use crate::era_cleaner::EraCleaner;
use crate::index::Index;
use crate::label_writer::LabelWriter;
use crate::read::Reader;
use crate::sizer::Sizer;
use crate::throttle::Throttle;
use crate::write_batcher::{LONGEST_WRITE_BYTES, Write, WriteBatcher};
use crate::write_through::WriteThrough;

/// What a write that has ended still needs, to outlast a power cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    Durable,
    NeedsFlush,
}

/// Ties a block to its group.
struct Claim<'a>(&'a Index, BlockId);

impl Drop for Claim<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.edit(|policy| policy.unclaim(self.1));
    }
}

pub(crate) struct Writer {
    context: Rc<Context>,
    index: Rc<Index>,
    label_writer: Rc<LabelWriter>,
    reader: Rc<Reader>,
    throttle: Rc<Throttle>,
    batcher: Rc<WriteBatcher>,
    through: Rc<WriteThrough>,
    sizer: Rc<Sizer>,
    era_cleaner: EraCleaner,
    /// Overlapping writes take turns, so that the cache and the hard disks agree on which came last. Taken before the
    /// hard disks' turn.
    turns: RangeLock,
}

impl Writer {
    pub fn new(through: &Rc<WriteThrough>, batcher: &Rc<WriteBatcher>, sizer: &Rc<Sizer>) -> Self {
        Self {
            context: Rc::clone(&through.context),
            index: Rc::clone(&through.index),
            label_writer: Rc::clone(&through.label_writer),
            reader: Rc::clone(&through.reader),
            throttle: Rc::clone(&through.throttle),
            batcher: Rc::clone(batcher),
            through: Rc::clone(through),
            sizer: Rc::clone(sizer),
            era_cleaner: EraCleaner {
                context: Rc::clone(&through.context),
                index: Rc::clone(&through.index),
                committer: Rc::clone(&through.committer),
                hard_disks: Rc::clone(&through.hard_disks),
                cleaner: Rc::clone(&through.cleaner),
            },
            turns: RangeLock::default(),
        }
    }

    pub fn rest(&self) {
        self.batcher.rest();
    }

    pub async fn turn(&self, range: &Range<u64>) -> RangeGuard<'_> {
        self.turns.lock(self.through.range_to_lock(range)).await
    }

    pub async fn write_back_before(&self, era: u32, range: &Range<u64>) -> Result {
        self.era_cleaner.write_back_before(era, range, Some(&self.turns)).await
    }

    /// The era of a change that has its turn, once the snapshots before it need nothing that it would replace.
    #[inline]
    async fn enter_era(&self, range: &Range<u64>) -> Result<u32> {
        let era = self.context.era();
        if era > 0 && self.index.earliest_era() < era {
            Op::new(self.era_cleaner.write_back_before(era, range, None)).await?;
        }
        Ok(era)
    }

    pub async fn pass_by(&self, offset: u64, from: &[u8], counts: bool) -> Result {
        let range = offset..offset + from.len() as u64;
        let _turn = self.turn(&range).await;
        self.through.write(self.enter_era(&range).await?, offset, from, counts).await
    }

    /// One that is `durable` spares its caller the flush if it can.
    pub async fn write(&self, offset: u64, from: &SharedPages, durable: bool) -> Result<Durability> {
        let (range, unit) = (offset..offset + from.len() as u64, self.context.geometry.sub_block_bytes);
        self.sizer.make_room(Access::Write, &range, || self.throttle.writing_bytes());
        let counts = self.index.edit(|policy| policy.begin(Access::Write, &range));
        if !counts
            || !self.throttle.takes_dirty()
            || !self.context.wear(&self.index.policy()).absorbs(from.len() as u64)
        {
            return Op::new(self.pass_by(offset, from, counts)).await.map(|()| Durability::NeedsFlush);
        }
        let whole = align_out(&range, unit);
        let _writing = self.throttle.begin_write(whole.end - whole.start);
        let _turn = self.turns.lock(whole).await;
        let era = self.enter_era(&range).await?;
        let is_one_piece = (range.start ^ (range.end - 1)) < self.context.geometry.block_bytes;
        let is_all_absorbed = if is_one_piece && (range.start | range.end) & (unit - 1) == 0 {
            self.write_whole(era, offset, from.clone(), offset, from, durable).await?
        } else {
            hotblock_rt::BoxFuture::new(self.write_pieces(era, offset, from, durable)).await?
        };
        if durable && is_all_absorbed {
            return self.label_writer.save().await.map(|()| Durability::Durable);
        }
        // The write log may have all of it, but a flush must still have the label know.
        if self.label_writer.has_changes() {
            self.index.backlog.unlogged.request();
        }
        self.label_writer.await_ejections().await.map(|()| Durability::NeedsFlush)
    }

    pub async fn zero(&self, range: Range<u64>, zero_mode: ZeroMode) -> Result {
        let _turn = self.turn(&range).await;
        self.through.zero(self.enter_era(&range).await?, range, zero_mode).await
    }

    /// Returns whether none passed the cache by, as do the two below.
    async fn write_pieces(&self, era: u32, offset: u64, from: &SharedPages, durable: bool) -> Result<bool> {
        let (is_all_absorbed, mut parts) = (&Cell::new(true), SmallVec::<[Op; 3]>::new());
        let place = move |part: &Range<u64>| (part.start - offset) as usize..(part.end - offset) as usize;
        for piece in split_at_multiples(offset..offset + from.len() as u64, self.context.geometry.block_bytes) {
            let absorbed = self.absorbable(&piece);
            let passing = match &absorbed {
                Some(absorbed) => [piece.start..absorbed.start, absorbed.end..piece.end],
                None => [piece, 0..0],
            };
            for part in passing.into_iter().filter(|part| !part.is_empty()) {
                is_all_absorbed.set(false);
                parts.push(Op::new(self.through.write(era, part.start, &from[place(&part)], absorbed.is_none())));
            }
            parts.extend(absorbed.map(|part| {
                Op::new(async move {
                    let is_absorbed = self.write_piece(era, part.start, from.part(place(&part)), durable).await?;
                    is_all_absorbed.update(|all| all && is_absorbed);
                    Ok(())
                })
            }));
        }
        try_all(parts).await.map(|()| is_all_absorbed.get())
    }

    /// All of a piece of one block, but for the ends that cover only part of an uncached sub-block.
    fn absorbable(&self, piece: &Range<u64>) -> Option<Range<u64>> {
        let (policy, unit) = (self.index.policy(), self.context.geometry.sub_block_bytes);
        let is_cached = |offset: u64| !self.index.entries_in(&policy, &(offset..offset + 1)).is_empty();
        let (first_whole, last_whole) = (piece.start.next_multiple_of(unit), align_down(piece.end, unit));
        let start = if first_whole == piece.start || is_cached(piece.start) { piece.start } else { first_whole };
        let end = if last_whole == piece.end || is_cached(piece.end - 1) { piece.end } else { last_whole };
        (start < end).then_some(start..end)
    }

    async fn write_piece(&self, era: u32, offset: u64, from: SharedPages, durable: bool) -> Result<bool> {
        let (range, unit) = (offset..offset + from.len() as u64, self.context.geometry.sub_block_bytes);
        let whole = align_out(&range, unit);
        let read = async |offset, into: &mut [u8]| self.reader.read_quietly(offset, into).await;
        let completed = if whole == range {
            Ok(from.clone())
        } else {
            Pages::completing(offset, &from, unit, read).await.map(Pages::share)
        };
        match completed {
            Ok(data) => self.write_whole(era, whole.start, data, offset, &from, durable).await,
            Err(_) => Op::new(self.through.write(era, offset, &from, false)).await.map(|()| false),
        }
    }

    /// `whole` is what the host wrote, completed to whole sub-blocks.
    #[inline]
    async fn write_whole(
        &self,
        era: u32,
        start: u64,
        whole: SharedPages,
        offset: u64,
        from: &[u8],
        durable: bool,
    ) -> Result<bool> {
        if self.absorb(era, start, whole, durable).await {
            return Ok(true);
        }
        Op::new(self.through.write(era, offset, from, false)).await.map(|()| false)
    }

    /// Makes whole sub-blocks of one block dirty. If that fails, even in part, the write is to pass the cache by.
    async fn absorb(&self, era: u32, offset: u64, data: SharedPages, is_durable: bool) -> bool {
        let (range, geometry) = (offset..offset + data.len() as u64, &self.context.geometry);
        if let Some(reserving) = self.context.env.backing.reserve(range.clone(), self.throttle.most_dirty_bytes())
            && reserving.await.is_err()
        {
            return false;
        }
        let (number, indexes) = (geometry.block_number(offset), geometry.indexes(&range));
        let Some(visit) = self.index.edit(|policy| policy.claim(number, indexes.clone())) else { return false };
        let (_claim, group) =
            (Claim(&self.index, visit.block), self.index.group(self.index.policy().group(visit.block)));
        let newly_dirty = || {
            let policy = self.index.policy();
            (indexes.len()
                - policy.entries(visit.block, indexes.clone()).iter().filter(|entry| entry.is_dirty()).count())
                as u64
        };
        let Some(_reservation) = self.throttle.reserve(&group, newly_dirty).await else { return false };
        // Pins can fill a group that has taken a lost one's share, and then nothing could be evicted for this.
        if self.index.policy().has_pins() && self.index.policy().used(group.number) > u64::from(group.capacity.get()) {
            return false;
        }
        if self.context.env.record_store.is_apart() && !self.label_writer.announce_dirty(&group, &range).await {
            return false;
        }
        // What is about to be replaced is not worth writing back.
        self.index.edit(|policy| policy.call_off_cleaning(visit.block, indexes.clone()));
        let write = Write { visit, number, indexes: indexes.clone(), data, era, is_durable };
        if range.end - range.start <= LONGEST_WRITE_BYTES {
            return self.batcher.put(&group, write).await;
        }
        let parts = split_at_multiples(range, LONGEST_WRITE_BYTES).map(|part| {
            let data = write.data.part((part.start - offset) as usize..(part.end - offset) as usize);
            self.batcher.put(&group, Write { indexes: geometry.indexes(&part), data, ..write })
        });
        !Box::pin(join_all(parts)).await.contains(&false)
    }
}
