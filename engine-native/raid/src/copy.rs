//! Replaces a working disk: copies it to its successor, which then takes its seat. No redundancy is lost meanwhile.

use std::rc::Rc;

use hotblock_block::{Buffer, Device, Disk, ErrorKind, Op, Result};
use hotblock_format::DiskId;
use hotblock_rt::try_all;

use crate::seat::Seat;
use crate::{Array, STRIP_BYTES};

impl Array {
    /// Gives a working member a successor, unless one of the two fails meanwhile. The caller records it, and then
    /// calls [`Array::mend`].
    pub async fn name_successor(&self, seat: usize, id: DiskId, disk: Rc<Disk>) -> Result {
        self.members.await_ejections().await?;
        self.level.name_successor(seat, id, disk).await
    }

    /// The first seat that is being copied, its successor, and the next row.
    pub(crate) fn next_copy(&self) -> Option<(usize, Rc<Disk>, u64)> {
        self.members.seats().iter().enumerate().find_map(|(place, seat)| {
            let successor = seat.successor.as_ref()?;
            Some((place, Rc::clone(&successor.disk), successor.copied?.bytes / STRIP_BYTES))
        })
    }

    /// Returns whether the successor now holds every row.
    pub(crate) async fn copy_step(&self, seat: usize, successor: &Rc<Disk>, from_row: u64) -> Result<bool> {
        let (step, _lock, needed) = self.lock_next_step(from_row..self.members.rows()).await?;
        try_all(needed.into_iter().map(|row| Op::new(self.copy_row(seat, successor, row)))).await?;
        let seat = &mut *self.members.seat_mut(seat);
        // If it has the seat by now, it has missed what could not be read, and is rebuilt from where it was.
        if let Some(copied) = (!seat.has(successor)).then(|| seat.progress_of(successor)).flatten() {
            copied.bytes = step.end * STRIP_BYTES;
        }
        Ok(step.end == self.members.rows())
    }

    async fn copy_row(&self, seat: usize, successor: &Rc<Disk>, row: u64) -> Result {
        let Some(old) = self.members.disk(seat).filter(|old| !Rc::ptr_eq(old, successor)) else { return Ok(()) };
        let mut strip = Buffer::zeroed(STRIP_BYTES as usize);
        if self.members.read(seat, row, 0, &mut strip).await.is_err() {
            let own = row * self.members.row_bytes() + self.members.place_in_row(seat);
            self.level.check_row(row, &|strip| strip.contains(&own), None).await?;
            if let Err(error) = self.members.read(seat, row, 0, &mut strip).await {
                return self.members.eject(seat, &old, error);
            }
        }
        let written = successor.write(self.members.offset(row, 0), &strip).await;
        written.or_else(|error| self.members.fail(seat, successor, error))
    }

    /// Once all of it is durable on the successor.
    pub(crate) async fn hand_over(&self, place: usize) -> Result {
        let old = {
            let seat = &mut *self.members.seat_mut(place);
            let successor = seat.successor.take().ok_or_else(|| ErrorKind::Internal.because("no successor"))?;
            let predecessor = Some(seat.id);
            std::mem::replace(seat, Seat { predecessor, ..Seat::with(successor.id, Ok(successor.disk), None) }).id
        };
        self.members.count_ejection();
        self.members.record().await?;
        self.members.recorder()?.release(old).await;
        self.members.seat_mut(place).predecessor = None;
        Ok(())
    }
}
