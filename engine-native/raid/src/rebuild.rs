//! Rebuilds and copies disks, and makes a mirror's sides agree after a crash. Rows that hold nothing are passed over.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, Disk, Error, Result};
use hotblock_rt::{join_all, now, try_all};

use crate::{Array, STRIP_BYTES};

/// A crash repeats no more than this much of a rebuild.
const RECORD_EVERY: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_secs(30);

/// The slots that are furthest behind, and the rows that they lack before they catch up with the next.
struct RebuildBatch {
    slots: Vec<(usize, Rc<Disk>)>,
    rows: Range<u64>,
}

impl Array {
    /// Starts the work, unless it is under way.
    pub fn mend(self: &Rc<Self>) {
        if self.is_mending.replace(true) {
            return;
        }
        let array = Rc::clone(self);
        self.tasks.spawn(async move {
            while let Err(error) = array.mend_all().await {
                array.trouble.replace(Some(error));
                if array.halted().is_some() || !array.tasks.pause(RETRY_AFTER).await {
                    break;
                }
            }
            array.is_mending.set(false);
        });
    }

    /// Of the disk that is furthest behind, from 0 to 1.
    pub fn rebuild_progress(&self) -> Option<f64> {
        let row = self.next_batch().map(|next_batch| next_batch.rows.start).or_else(|| Some(self.next_copy()?.2))?;
        Some(row as f64 / self.members.rows() as f64)
    }

    /// Why a rebuild does not get on, if it does not.
    pub fn rebuild_error(&self) -> Option<Error> {
        self.trouble.borrow().clone().filter(|_| self.rebuild_progress().is_some())
    }

    async fn mend_all(&self) -> Result {
        let mut recorded_at = now();
        while !self.tasks.stopping() {
            self.members.check_running()?;
            let began = now();
            let is_done = if let Some(next_batch) = self.next_batch() {
                self.rebuild_step(next_batch).await?
            } else if let Some(rows) = self.level.rows_in_doubt() {
                self.resynchronise(rows).await?;
                continue;
            } else if let Some((slot, successor, row)) = self.next_copy() {
                self.members.end_recovery();
                self.copy_step(slot, &successor, row).await?
            } else {
                self.members.end_recovery();
                return Ok(());
            };
            if is_done || now() - recorded_at >= RECORD_EVERY {
                self.record_progress().await?;
                recorded_at = now();
            }
            self.trouble.take();
            self.rest(began).await;
        }
        if self.rebuild_progress().is_some() { self.record_progress().await } else { Ok(()) }
    }

    fn rebuilding(&self) -> Vec<(usize, Rc<Disk>, u64)> {
        let slots = self.members.slots();
        let each = slots.iter().enumerate();
        each.filter_map(|(place, slot)| Some((place, slot.disk.clone().ok()?, slot.rebuilt?.bytes))).collect()
    }

    fn next_batch(&self) -> Option<RebuildBatch> {
        let all = self.rebuilding();
        let from = all.iter().map(|slot| slot.2).min()?;
        let to = all.iter().map(|slot| slot.2).filter(|&bytes| bytes > from).min();
        Some(RebuildBatch {
            slots: all.into_iter().filter(|slot| slot.2 == from).map(|(slot, disk, _)| (slot, disk)).collect(),
            rows: from / STRIP_BYTES..to.map_or(self.members.rows(), |bytes| bytes / STRIP_BYTES),
        })
    }

    /// Returns whether those slots now hold every row.
    async fn rebuild_step(&self, RebuildBatch { slots, rows }: RebuildBatch) -> Result<bool> {
        let (step, _lock, needed) = self.lock_next_step(rows).await?;
        let places: Vec<_> = slots.iter().map(|(slot, _)| *slot).collect();
        try_all(needed.into_iter().map(|row| self.level.rebuild_row(row, &places))).await?;
        for (slot, disk) in &slots {
            if let Some(rebuilt) = self.members.slot_mut(*slot).progress_of(disk) {
                rebuilt.bytes = step.end * STRIP_BYTES;
            }
        }
        Ok(step.end == self.members.rows())
    }

    async fn record_progress(&self) -> Result {
        let copying = self.next_copy().map(|(slot, disk, row)| (slot, disk, row * STRIP_BYTES));
        let reached: Vec<_> = self.rebuilding().into_iter().chain(copying).collect();
        Barrier::Rebuilt.wait(self.members.flush()).await?;
        for (place, disk, bytes) in reached {
            let is_copied = {
                let slot = &mut *self.members.slot_mut(place);
                let Some(progress) = slot.progress_of(&disk) else { continue };
                progress.durable_bytes = bytes;
                let is_whole = bytes == self.members.layout().data_bytes;
                slot.rebuilt = slot.rebuilt.filter(|_| !is_whole);
                is_whole && !slot.has(&disk)
            };
            if is_copied {
                self.hand_over(place).await?;
            }
        }
        self.members.record().await
    }

    async fn resynchronise(&self, rows: Range<u64>) -> Result {
        let (usage, mut next) = (self.members.damage.usage()?, rows.start);
        let is_needed = |range| usage.first_needed(range).is_some();
        while next < rows.end {
            if self.tasks.stopping() {
                return Ok(());
            }
            let (began, step) = (now(), self.next_step(next..rows.end, |range| usage.first_needed(range)));
            let lock = self.hold_rows(step.clone()).await?;
            let checked = join_all(step.clone().map(|row| self.level.check_row(row, &is_needed, None))).await;
            checked.into_iter().try_for_each(|findings| findings.map(drop))?;
            drop(lock);
            next = step.end;
            self.rest(began).await;
        }
        self.level.end_doubt(rows);
        Ok(())
    }
}
