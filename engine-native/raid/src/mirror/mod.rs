//! RAID 1 and 10: strips go round the groups, and every side of a group has the same.

mod intent;
mod reconcile;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Buffer, Disk, MIB, OldData, Op, Result, split_at_multiples};
use hotblock_format::DiskId;
use hotblock_rt::{BoxFuture, RangeGuard, RangeLock, Tasks, join_all, try_all};

use self::intent::Intent;
use crate::level::{Level, ScrubResult};
use crate::{Members, STRIP_BYTES};

/// Strips that follow each other on a disk go there in one request, up to this.
const LONGEST_RUN_BYTES: u64 = 4 * MIB;

#[derive(Clone, Default)]
struct Load {
    reads: Cell<usize>,
    /// Where its last read ended.
    head: Cell<u64>,
}

pub(crate) struct Mirror {
    members: Rc<Members>,
    intent: Rc<Intent>,
    /// Over the volume. Writes take turns, so that all sides agree on which came last.
    locks: RangeLock,
    loads: Vec<Load>,
}

struct Location {
    sides: Range<usize>,
    row: u64,
    column: u64,
}

impl Mirror {
    pub async fn open(members: Rc<Members>, tasks: Rc<Tasks>, is_new: bool) -> Result<Self> {
        let intent = Intent::open(Rc::clone(&members), tasks, is_new).await?;
        Ok(Self { loads: vec![Load::default(); members.count()], members, intent, locks: RangeLock::default() })
    }

    fn locate(&self, offset: u64) -> Location {
        let (row, within) = (offset / self.members.row_bytes(), offset % self.members.row_bytes());
        Location { sides: self.members.sides((within / STRIP_BYTES) as usize), row, column: within % STRIP_BYTES }
    }

    fn holders(&self, location: &Location) -> impl Iterator<Item = usize> {
        location.sides.clone().filter(|&slot| self.members.holder(slot, location.row).is_some())
    }

    /// The parts of a range that each lie in a row on one set of sides.
    fn runs(&self, offset: u64, bytes: usize) -> impl Iterator<Item = Range<u64>> + use<> {
        let unit = if self.members.data_disks == 1 { LONGEST_RUN_BYTES } else { STRIP_BYTES };
        split_at_multiples(offset..offset + bytes as u64, unit)
    }

    fn rows_of(&self, offset: u64, bytes: usize) -> Range<u64> {
        offset / self.members.row_bytes()..(offset + bytes as u64).div_ceil(self.members.row_bytes())
    }

    fn read_runs<'a>(&'a self, offset: u64, mut into: &'a mut [u8], side: Option<usize>) -> Op<'a> {
        Op::new(try_all(self.runs(offset, into.len()).filter_map(move |run| {
            Some(Op::new(self.read_run(run.start, into.split_off_mut(..(run.end - run.start) as usize)?, side)))
        })))
    }

    async fn read_run(&self, offset: u64, mut into: &mut [u8], side: Option<usize>) -> Result {
        let (location, rows) = (self.locate(offset), self.rows_of(offset, into.len()));
        let at = self.members.offset(location.row, location.column);
        // A side that is reading on needs no seek. Otherwise the least busy is best, and of those the nearest.
        let cost = |&slot: &usize| {
            let Load { reads, head } = &self.loads[slot];
            (
                side.is_some_and(|side| slot != location.sides.start + side),
                head.get() != at,
                reads.get(),
                head.get().abs_diff(at),
            )
        };
        let is_reliable = |&slot: &usize| {
            rows.clone().all(|row| self.members.holder(slot, row).is_some() && !self.intent.is_in_doubt(row))
        };
        if let Some(slot) = location.sides.clone().filter(is_reliable).min_by_key(cost) {
            let load = &self.loads[slot];
            load.head.set(at + into.len() as u64);
            load.reads.update(|reads| reads + 1);
            let result = self.members.read(slot, location.row, location.column, into).await;
            load.reads.update(|reads| reads - 1);
            if result.is_ok() {
                return Ok(());
            }
        }
        let strips = split_at_multiples(offset..offset + into.len() as u64, STRIP_BYTES);
        Box::pin(try_all(strips.filter_map(|strip| {
            Some(Op::new(self.read_reconciled(strip.start, into.split_off_mut(..(strip.end - strip.start) as usize)?)))
        })))
        .await
    }

    async fn write_run(&self, offset: u64, from: &[u8]) -> Result {
        let (_lock, location) = (self.locks.lock(offset..offset + from.len() as u64).await, self.locate(offset));
        let rows = self.rows_of(offset, from.len());
        let _writing = self.intent.begin_write(rows.clone()).await?;
        let at = self.members.offset(location.row, location.column);
        // What a rebuild has yet to reach is overwritten then.
        let holders = location.sides.filter(|&slot| rows.clone().any(|row| self.members.holder(slot, row).is_some()));
        try_all(holders.map(|slot| self.members.write(slot, at, from))).await?;
        self.members.await_ejections().await?;
        self.members.heal(offset..offset + from.len() as u64).await
    }

    fn strips_of(&self, row: u64) -> impl Iterator<Item = Range<u64>> {
        split_at_multiples(row * self.members.row_bytes()..(row + 1) * self.members.row_bytes(), STRIP_BYTES)
    }
}

impl Level for Mirror {
    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        self.read_runs(offset, into, None)
    }

    fn read_copy<'a>(&'a self, offset: u64, into: &'a mut [u8], copy: usize) -> Op<'a> {
        self.read_runs(offset, into, Some(copy))
    }

    fn write<'a>(&'a self, offset: u64, mut from: &'a [u8], _: OldData<'a>) -> Op<'a> {
        Op::new(try_all(self.runs(offset, from.len()).filter_map(move |run| {
            Some(Op::new(self.write_run(run.start, from.split_off(..(run.end - run.start) as usize)?)))
        })))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.members.flush())
    }

    fn lock_rows(&self, rows: Range<u64>) -> BoxFuture<'_, RangeGuard<'_>> {
        BoxFuture::new(self.locks.lock(rows.start * self.members.row_bytes()..rows.end * self.members.row_bytes()))
    }

    fn rebuild_row<'a>(&'a self, row: u64, slots: &'a [usize]) -> Op<'a> {
        Op::new(try_all(self.strips_of(row).map(move |strip| {
            Op::new(async move {
                let sides: Vec<_> = self.locate(strip.start).sides.filter(|slot| slots.contains(slot)).collect();
                if sides.is_empty() {
                    return Ok(());
                }
                let (mut data, at) = (Buffer::zeroed(STRIP_BYTES as usize), self.members.offset(row, 0));
                self.reconcile(strip.start, &mut data, None).await?;
                try_all(sides.into_iter().map(|slot| self.members.write(slot, at, &data))).await
            })
        })))
    }

    fn check_row<'a>(
        &'a self,
        row: u64,
        wanted: &'a dyn Fn(Range<u64>) -> bool,
        distrusted: Option<usize>,
    ) -> BoxFuture<'a, Result<ScrubResult>> {
        BoxFuture::new(async move {
            let strips = self.strips_of(row).filter(|strip| wanted(strip.clone()));
            let check = async |strip: Range<u64>| {
                self.reconcile(strip.start, &mut Buffer::zeroed(STRIP_BYTES as usize), distrusted).await
            };
            let mut total = ScrubResult::default();
            for findings in join_all(strips.map(check)).await {
                total += findings?;
            }
            Ok(total)
        })
    }

    fn check_pages(&self, range: Range<u64>) -> Op<'_> {
        Op::new(try_all(split_at_multiples(range, STRIP_BYTES).map(move |piece| {
            Op::new(async move {
                self.read_reconciled(piece.start, &mut Buffer::zeroed((piece.end - piece.start) as usize)).await
            })
        })))
    }

    fn rows_in_doubt(&self) -> Option<Range<u64>> {
        self.intent.first_in_doubt()
    }

    fn end_doubt(&self, rows: Range<u64>) {
        self.intent.end_doubt(rows);
    }

    fn install(&self, slot: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) -> Op<'_> {
        self.members.put(slot, id, disk, is_unchanged);
        Op::new(self.intent.save())
    }

    fn name_successor(&self, slot: usize, id: DiskId, disk: Rc<Disk>) -> Op<'_> {
        self.members.name_successor(slot, id, disk);
        Op::new(async move { self.intent.save().await.map(|()| self.members.confirm_successor(slot)) })
    }

    fn close(&self) -> Op<'_> {
        Op::new(self.intent.clear(true))
    }
}
