//! RAID 1 and 10: strips go round the groups, and every side of a group has the same.

mod intent;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Buffer, Disk, ErrorKind, Op, PAGE_BYTES, Prior, Result, split_at_multiples};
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
        let _lock = self.locks.lock(offset..offset + into.len() as u64).await;
        Box::pin(self.reconcile_all(offset, into)).await
    }

    async fn write_strip(&self, offset: u64, from: &[u8]) -> Result {
        let (_lock, spot) = (self.locks.lock(offset..offset + from.len() as u64).await, self.locate(offset));
        let _writing = self.intent.begin_write(spot.row).await?;
        let at = self.members.offset(spot.row, spot.column);
        try_all(self.holders(&spot).map(|seat| self.members.write(seat, at, from))).await?;
        self.members.await_ejections().await
    }

    async fn reconcile_all(&self, offset: u64, into: &mut [u8]) -> Result {
        if self.reconcile(offset, into).await?.lost_bytes == 0 {
            return Ok(());
        }
        Err(ErrorKind::Io.because(format_args!("no disk of the mirror can read the pool's bytes at {offset}")))
    }

    /// Reads a locked part of a strip from every side, and gives them all what most of them hold, or else the first.
    async fn reconcile(&self, offset: u64, into: &mut [u8]) -> Result<Findings> {
        let mut findings = Findings { checked_bytes: into.len() as u64, ..Findings::default() };
        if let Some(found) = self.reconcile_once(offset, into).await? {
            findings += found;
            return Ok(findings);
        }
        // The sides' bad sectors may lie apart.
        for page in split_at_multiples(offset..offset + into.len() as u64, PAGE_BYTES) {
            let part = &mut into[(page.start - offset) as usize..(page.end - offset) as usize];
            let lost = Findings { lost_bytes: part.len() as u64, ..Findings::default() };
            findings += self.reconcile_once(page.start, part).await?.unwrap_or(lost);
        }
        Ok(findings)
    }

    /// Nothing if no side can read all of it.
    async fn reconcile_once(&self, offset: u64, into: &mut [u8]) -> Result<Option<Findings>> {
        self.members.check_running()?;
        let (spot, bytes) = (self.locate(offset), into.len());
        let copies = join_all(self.holders(&spot).map(async |seat| {
            let mut copy = Buffer::zeroed(bytes);
            (seat, self.members.read(seat, spot.row, spot.column, &mut copy).await.ok().map(|()| copy))
        }))
        .await;
        let readable = || copies.iter().filter_map(|(_, copy)| copy.as_deref());
        let Some(best) = readable().rev().max_by_key(|copy| readable().filter(|other| other == copy).count()) else {
            return Ok(None);
        };
        into.copy_from_slice(best);
        let mut findings = Findings::default();
        for (seat, copy) in copies.iter().filter(|(_, copy)| copy.as_deref() != Some(best)) {
            if copy.is_none() && !self.intent.is_in_doubt(spot.row) {
                self.members.repair(*seat, spot.row, spot.column, best).await;
            } else {
                self.members.write(*seat, self.members.offset(spot.row, spot.column), best).await?;
            }
            match copy {
                None => findings.repaired_bytes += bytes as u64,
                // There a difference is what a crash leaves, and no fault.
                Some(_) if self.intent.is_in_doubt(spot.row) => {}
                Some(copy) => {
                    let pages = copy.chunks(PAGE_BYTES as usize).zip(best.chunks(PAGE_BYTES as usize));
                    findings.mismatched_bytes +=
                        pages.filter(|(a, b)| a != b).map(|(a, _)| a.len() as u64).sum::<u64>();
                }
            }
        }
        if copies.iter().any(|(_, copy)| copy.as_deref() != Some(best)) && self.intent.is_in_doubt(spot.row) {
            // A cache may keep what is read here, and no layer above knows that a read has left something to flush.
            self.members.flush().await?;
        }
        Ok(Some(findings))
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
                self.reconcile_all(strip.start, &mut data).await?;
                try_all(sides.into_iter().map(|seat| self.members.write(seat, at, &data))).await
            })
        })))
    }

    fn check_row<'a>(&'a self, row: u64, wanted: &'a dyn Fn(Range<u64>) -> bool) -> Pooled<'a, Result<Findings>> {
        Pooled::new(async move {
            let strips = self.strips_of(row).filter(|strip| wanted(strip.clone()));
            let check =
                async |strip: Range<u64>| self.reconcile(strip.start, &mut Buffer::zeroed(STRIP_BYTES as usize)).await;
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

    fn seat(&self, seat: usize, id: DiskId, disk: Rc<Disk>) -> Op<'_> {
        self.members.put(seat, id, disk);
        Op::new(self.intent.save())
    }

    fn close(&self) -> Op<'_> {
        Op::new(self.intent.clear(true))
    }
}
