//! RAID 1 and 10: strips go round the groups, and every side of a group has the same.

mod intent;
mod reconcile;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Buffer, Disk, Op, Prior, Result, split_at_multiples};
use hotblock_format::DiskId;
use hotblock_rt::{Pooled, RangeGuard, RangeLock, Tasks, join_all, try_all};

use self::intent::Intent;
use crate::level::{Findings, Level};
use crate::{Members, STRIP_BYTES};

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

struct Spot {
    sides: Range<usize>,
    row: u64,
    column: u64,
}

impl Mirror {
    pub async fn open(members: Rc<Members>, tasks: Rc<Tasks>, is_new: bool) -> Result<Self> {
        let intent = Intent::open(Rc::clone(&members), tasks, is_new).await?;
        Ok(Self { loads: vec![Load::default(); members.count()], members, intent, locks: RangeLock::default() })
    }

    fn locate(&self, offset: u64) -> Spot {
        let (row, within) = (offset / self.members.row_bytes(), offset % self.members.row_bytes());
        Spot { sides: self.members.sides((within / STRIP_BYTES) as usize), row, column: within % STRIP_BYTES }
    }

    fn holders(&self, spot: &Spot) -> impl Iterator<Item = usize> {
        spot.sides.clone().filter(|&seat| self.members.holder(seat, spot.row).is_some())
    }

    async fn read_strip(&self, offset: u64, into: &mut [u8]) -> Result {
        let spot = self.locate(offset);
        let at = self.members.offset(spot.row, spot.column);
        // A side that is reading on needs no seek. Otherwise the least busy is best, and of those the nearest.
        let cost = |&seat: &usize| {
            let Load { reads, head } = &self.loads[seat];
            (head.get() != at, reads.get(), head.get().abs_diff(at))
        };
        if let Some(seat) = self.holders(&spot).min_by_key(cost).filter(|_| !self.intent.is_in_doubt(spot.row)) {
            let load = &self.loads[seat];
            load.head.set(at + into.len() as u64);
            load.reads.update(|reads| reads + 1);
            let result = self.members.read(seat, spot.row, spot.column, into).await;
            load.reads.update(|reads| reads - 1);
            if result.is_ok() {
                return Ok(());
            }
        }
        Box::pin(self.read_reconciled(offset, into)).await
    }

    async fn write_strip(&self, offset: u64, from: &[u8]) -> Result {
        let (_lock, spot) = (self.locks.lock(offset..offset + from.len() as u64).await, self.locate(offset));
        let _writing = self.intent.begin_write(spot.row).await?;
        let at = self.members.offset(spot.row, spot.column);
        try_all(self.holders(&spot).map(|seat| self.members.write(seat, at, from))).await?;
        self.members.await_ejections().await?;
        self.members.heal(offset..offset + from.len() as u64).await
    }

    fn strips_of(&self, row: u64) -> impl Iterator<Item = Range<u64>> {
        split_at_multiples(row * self.members.row_bytes()..(row + 1) * self.members.row_bytes(), STRIP_BYTES)
    }
}

impl Level for Mirror {
    fn read<'a>(&'a self, offset: u64, mut into: &'a mut [u8]) -> Op<'a> {
        Op::new(try_all(split_at_multiples(offset..offset + into.len() as u64, STRIP_BYTES).filter_map(move |piece| {
            Some(Op::new(self.read_strip(piece.start, into.split_off_mut(..(piece.end - piece.start) as usize)?)))
        })))
    }

    fn write<'a>(&'a self, offset: u64, mut from: &'a [u8], _: Prior<'a>) -> Op<'a> {
        Op::new(try_all(split_at_multiples(offset..offset + from.len() as u64, STRIP_BYTES).filter_map(move |piece| {
            Some(Op::new(self.write_strip(piece.start, from.split_off(..(piece.end - piece.start) as usize)?)))
        })))
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.members.flush())
    }

    fn lock_rows(&self, rows: Range<u64>) -> Pooled<'_, RangeGuard<'_>> {
        Pooled::new(self.locks.lock(rows.start * self.members.row_bytes()..rows.end * self.members.row_bytes()))
    }

    fn rebuild_row<'a>(&'a self, row: u64, seats: &'a [usize]) -> Op<'a> {
        Op::new(try_all(self.strips_of(row).map(move |strip| {
            Op::new(async move {
                let sides: Vec<_> = self.locate(strip.start).sides.filter(|seat| seats.contains(seat)).collect();
                if sides.is_empty() {
                    return Ok(());
                }
                let (mut data, at) = (Buffer::zeroed(STRIP_BYTES as usize), self.members.offset(row, 0));
                self.reconcile(strip.start, &mut data, None).await?;
                try_all(sides.into_iter().map(|seat| self.members.write(seat, at, &data))).await
            })
        })))
    }

    fn check_row<'a>(
        &'a self,
        row: u64,
        wanted: &'a dyn Fn(Range<u64>) -> bool,
        distrusted: Option<usize>,
    ) -> Pooled<'a, Result<Findings>> {
        Pooled::new(async move {
            let strips = self.strips_of(row).filter(|strip| wanted(strip.clone()));
            let check = async |strip: Range<u64>| {
                self.reconcile(strip.start, &mut Buffer::zeroed(STRIP_BYTES as usize), distrusted).await
            };
            let mut total = Findings::default();
            for findings in join_all(strips.map(check)).await {
                total += findings?;
            }
            Ok(total)
        })
    }

    fn rows_in_doubt(&self) -> Option<Range<u64>> {
        self.intent.first_in_doubt()
    }

    fn end_doubt(&self, rows: Range<u64>) {
        self.intent.end_doubt(rows.start);
    }

    fn seat(&self, seat: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) -> Op<'_> {
        self.members.put(seat, id, disk, is_unchanged);
        Op::new(self.intent.save())
    }

    fn name_successor(&self, seat: usize, id: DiskId, disk: Rc<Disk>) -> Op<'_> {
        self.members.name_successor(seat, id, disk);
        Op::new(async move { self.intent.save().await.map(|()| self.members.confirm_successor(seat)) })
    }

    fn close(&self) -> Op<'_> {
        Op::new(self.intent.clear(true))
    }
}
