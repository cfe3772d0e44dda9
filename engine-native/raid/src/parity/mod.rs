//! RAID 5 and 6. A row's strips are numbered with the data first, then P and Q; they move one slot back with each row.
//!
//! - Whoever changes or combines a row's strips holds those columns of it.
//! - Data and parity reach the log before either is written in place, so a crash leaves no row half changed.
//! - A row's parity means nothing until its first write, which computes it from all the data.
//! - Data that parity is computed from, or data is worked out from, has passed its checksums.

mod check;
mod code;
mod galois;
mod gather;
mod log;
mod recovery;
mod salvage;
mod screen;
mod undecided;
mod update;

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Disk, OldData, Op, PAGE_BYTES, Result, align_out, split_at_multiples};
use hotblock_format::DiskId;
use hotblock_rt::{BoxFuture, RangeGuard, RangeLock, try_all};

use self::gather::RowBatches;
use self::log::Log;
use crate::level::{Level, ScrubResult};
use crate::{Members, STRIP_BYTES};

pub(crate) struct Parity {
    members: Rc<Members>,
    log: Log,
    /// Over the offsets within one member's data.
    locks: RangeLock,
    row_batches: RowBatches,
}

impl Parity {
    pub async fn open(members: Rc<Members>, is_new: bool) -> Result<Self> {
        let log = recovery::open(Rc::clone(&members), is_new).await?;
        Ok(Self { members, log, locks: RangeLock::default(), row_batches: RowBatches::default() })
    }

    fn parities(&self) -> Range<usize> {
        0..self.members.count() - self.members.data_disks
    }

    fn slot_of(&self, row: u64, strip: usize) -> usize {
        let count = self.members.count() as u64;
        ((strip as u64 + self.members.added_rows + count - row % count) % count) as usize
    }

    fn holds(&self, row: u64, strip: usize) -> bool {
        self.members.holder(self.slot_of(row, strip), row).is_some()
    }

    async fn lock(&self, row: u64, columns: &Range<u64>) -> RangeGuard<'_> {
        self.locks.lock(row * STRIP_BYTES + columns.start..row * STRIP_BYTES + columns.end).await
    }

    async fn read_strip(&self, offset: u64, into: &mut [u8]) -> Result {
        let (row, within) = (offset / self.members.row_bytes(), offset % self.members.row_bytes());
        let (strip, column) = ((within / STRIP_BYTES) as usize, within % STRIP_BYTES);
        if self.members.read(self.slot_of(row, strip), row, column, into).await.is_ok() {
            return Ok(());
        }
        let columns = align_out(&(column..column + into.len() as u64), PAGE_BYTES);
        let _lock = self.lock(row, &columns).await;
        let data = Box::pin(self.salvage(row, &columns)).await?;
        into.copy_from_slice(&data[strip][(column - columns.start) as usize..][..into.len()]);
        Ok(())
    }

    /// `at` counts from the row's first byte of data.
    async fn write_row(&self, row: u64, at: u64, mut from: &[u8], mut old_data: OldData<'_>) -> Result {
        if from.len() as u64 >= STRIP_BYTES {
            return self.write_gathered(row, at, from, matches!(old_data, OldData::Undefined)).await;
        }
        try_all(split_at_multiples(at..at + from.len() as u64, STRIP_BYTES).filter_map(|piece| {
            let (bytes, column) = (piece.end - piece.start, piece.start % STRIP_BYTES);
            let (part, old_data) = (from.split_off(..bytes as usize)?, old_data.split_off(bytes as usize));
            Some(Op::new(async move {
                let _lock = self.lock(row, &align_out(&(column..column + bytes), PAGE_BYTES)).await;
                self.update(row, &[(piece.start, part)], old_data).await
            }))
        }))
        .await
    }
}

impl Level for Parity {
    fn read<'a>(&'a self, offset: u64, mut into: &'a mut [u8]) -> Op<'a> {
        Op::new(try_all(split_at_multiples(offset..offset + into.len() as u64, STRIP_BYTES).filter_map(move |piece| {
            Some(Op::new(self.read_strip(piece.start, into.split_off_mut(..(piece.end - piece.start) as usize)?)))
        })))
    }

    fn write<'a>(&'a self, offset: u64, mut from: &'a [u8], mut old_data: OldData<'a>) -> Op<'a> {
        Op::new(async move {
            let (row_bytes, _writer) = (self.members.row_bytes(), self.row_batches.attend(from.len()));
            try_all(split_at_multiples(offset..offset + from.len() as u64, row_bytes).filter_map(move |piece| {
                let bytes = (piece.end - piece.start) as usize;
                let (row, at) = (piece.start / row_bytes, piece.start % row_bytes);
                Some(Op::new(self.write_row(row, at, from.split_off(..bytes)?, old_data.split_off(bytes))))
            }))
            .await
        })
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.log.flush())
    }

    fn lock_rows(&self, rows: Range<u64>) -> BoxFuture<'_, RangeGuard<'_>> {
        BoxFuture::new(self.locks.lock(rows.start * STRIP_BYTES..rows.end * STRIP_BYTES))
    }

    fn rebuild_row<'a>(&'a self, row: u64, slots: &'a [usize]) -> Op<'a> {
        Op::new(async move {
            let (data, at) = (self.salvage(row, &(0..STRIP_BYTES)).await?, self.members.offset(row, 0));
            let strips = (0..self.members.count()).filter(|&strip| slots.contains(&self.slot_of(row, strip)));
            try_all(strips.map(|strip| {
                let (data, slot) = (&data, self.slot_of(row, strip));
                Op::new(async move {
                    match data.get(strip) {
                        Some(bytes) => self.members.write(slot, at, bytes).await,
                        None => self.members.write(slot, at, &code::encode(strip - data.len(), data)).await,
                    }
                })
            }))
            .await
        })
    }

    fn check_row<'a>(
        &'a self,
        row: u64,
        wanted: &'a dyn Fn(Range<u64>) -> bool,
        distrusted: Option<usize>,
    ) -> BoxFuture<'a, Result<ScrubResult>> {
        BoxFuture::new(async move {
            let is_wanted = wanted(row * self.members.row_bytes()..(row + 1) * self.members.row_bytes());
            if is_wanted { self.check(row, &(0..STRIP_BYTES), distrusted).await } else { Ok(ScrubResult::default()) }
        })
    }

    fn check_pages(&self, range: Range<u64>) -> Op<'_> {
        let row_bytes = self.members.row_bytes();
        Op::new(try_all(split_at_multiples(range, row_bytes).map(move |piece| {
            let (row, first) = (piece.start / row_bytes, piece.start % STRIP_BYTES);
            let last = first + piece.end - piece.start;
            let columns = if last <= STRIP_BYTES { first..last } else { 0..STRIP_BYTES };
            Op::new(async move {
                let _lock = self.lock(row, &columns).await;
                self.check(row, &columns, None).await.map(drop)
            })
        })))
    }

    fn install(&self, slot: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) -> Op<'_> {
        Op::new(self.log.install(slot, id, disk, is_unchanged))
    }

    fn name_successor(&self, slot: usize, id: DiskId, disk: Rc<Disk>) -> Op<'_> {
        Op::new(async move {
            let _lock = self.lock_rows(0..self.members.rows()).await;
            self.log.name_successor(slot, id, disk).await
        })
    }

    fn close(&self) -> Op<'_> {
        Op::new(self.log.retire())
    }
}
