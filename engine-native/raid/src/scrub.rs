//! Reads all that was written, so that a bad sector is found while the other disks can still make up for it.

use std::cell::Cell;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::Ranges;
use hotblock_rt::{Signal, join_all, now};

use crate::{Array, MemberSlot, ScrubResult};

#[derive(Default)]
pub(crate) struct Scrubbing {
    /// The next row, while one runs.
    row: Cell<Option<u64>>,
    is_cancelled: Cell<bool>,
    ended: Signal,
}

impl Scrubbing {
    pub async fn await_end(&self) {
        self.ended.until(|| self.row.get().is_none()).await;
    }
}

struct Running<'a>(&'a Scrubbing);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.row.set(None);
        self.0.ended.notify();
    }
}

impl Array {
    /// `from` is a progress that an earlier scrub had reached.
    pub async fn scrub(&self, from: f64) -> Result<ScrubResult> {
        let is_whole = || self.members.slots().iter().all(MemberSlot::is_current) && !self.tasks.stopping();
        if self.scrubbing.row.get().is_some() {
            return Err(ErrorKind::AlreadyExists.because("the pool is being scrubbed already"));
        }
        if !is_whole() {
            return Err(
                ErrorKind::Offline.because("a scrub needs all of the pool's disks; replace or rebuild them first")
            );
        }
        let (usage, rows, _running) = (self.members.damage.usage()?, self.members.rows(), Running(&self.scrubbing));
        let (mut next, mut total) = ((from.clamp(0.0, 1.0) * rows as f64) as u64, ScrubResult::default());
        let is_written = |range| usage.first_written(range).is_some();
        self.scrubbing.is_cancelled.set(false);
        while next < rows {
            self.scrubbing.row.set(Some(next));
            self.members.check_running()?;
            if self.scrubbing.is_cancelled.get() || !is_whole() {
                return Err(ErrorKind::Cancelled.because("the scrub was cancelled, or the pool lost a disk"));
            }
            let (began, step) = (now(), self.next_step(next..rows, |range| usage.first_written(range)));
            let lock = self.hold_rows(step.clone()).await?;
            for findings in join_all(step.clone().map(|row| self.level.check_row(row, &is_written, None))).await {
                total += findings?;
            }
            drop(lock);
            next = step.end;
            self.rest(began).await;
        }
        self.members.flush().await.map(|()| total)
    }

    /// Rewrites what is undecided on one member from the others.
    pub async fn distrust(&self, slot: usize) -> Result<ScrubResult> {
        let (row_bytes, undecided) = (self.members.row_bytes(), self.members.damage().undecided.clone());
        let rows: Ranges =
            undecided.iter().map(|range| range.start / row_bytes..range.end.div_ceil(row_bytes)).collect();
        let mut total = ScrubResult::default();
        for row in rows.iter().flatten() {
            if self.tasks.stopping() {
                return Err(ErrorKind::Cancelled.because("the pool was closed"));
            }
            let (began, lock) = (now(), self.hold_rows(row..row + 1).await?);
            total += self.level.check_row(row, &|strip| undecided.overlaps(&strip), Some(slot)).await?;
            drop(lock);
            self.rest(began).await;
        }
        Ok(total)
    }

    pub fn cancel_scrub(&self) {
        self.scrubbing.is_cancelled.set(true);
    }

    /// From 0 to 1, while one runs.
    pub fn scrub_progress(&self) -> Option<f64> {
        self.scrubbing.row.get().map(|row| row as f64 / self.members.rows() as f64)
    }
}
