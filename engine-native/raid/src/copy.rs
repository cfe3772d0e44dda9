//! Replaces a working disk: copies it to its successor, which then takes its slot. No redundancy is lost meanwhile.

use std::rc::Rc;

use hotblock_block::{Buffer, Device, Disk, ErrorKind, Op, Result};
use hotblock_format::DiskId;
use hotblock_rt::try_all;

use crate::member_slot::MemberSlot;
use crate::{Array, STRIP_BYTES};

impl Array {
    /// Gives a working member a successor, unless one of the two fails meanwhile. The caller records it, and then
    /// calls [`Array::mend`].
    pub async fn name_successor(&self, slot: usize, id: DiskId, disk: Rc<Disk>) -> Result {
        self.members.await_ejections().await?;
        self.level.name_successor(slot, id, disk).await
    }

    /// The first slot that is being copied, its successor, and the next row.
    pub(crate) fn next_copy(&self) -> Option<(usize, Rc<Disk>, u64)> {
        self.members.slots().iter().enumerate().find_map(|(place, slot)| {
            let successor = slot.successor.as_ref()?;
            Some((place, Rc::clone(&successor.disk), successor.copied?.bytes / STRIP_BYTES))
        })
    }

    /// Returns whether the successor now holds every row.
    pub(crate) async fn copy_step(&self, slot: usize, successor: &Rc<Disk>, from_row: u64) -> Result<bool> {
        let (step, _lock, needed) = self.lock_next_step(from_row..self.members.rows()).await?;
        try_all(needed.into_iter().map(|row| Op::new(self.copy_row(slot, successor, row)))).await?;
        let slot = &mut *self.members.slot_mut(slot);
        // If it has the slot by now, it has missed what could not be read, and is rebuilt from where it was.
        if let Some(copied) = (!slot.has(successor)).then(|| slot.progress_of(successor)).flatten() {
            copied.bytes = step.end * STRIP_BYTES;
        }
        Ok(step.end == self.members.rows())
    }

    async fn copy_row(&self, slot: usize, successor: &Rc<Disk>, row: u64) -> Result {
        let Some(old) = self.members.disk(slot).filter(|old| !Rc::ptr_eq(old, successor)) else { return Ok(()) };
        let mut strip = Buffer::zeroed(STRIP_BYTES as usize);
        if self.members.read(slot, row, 0, &mut strip).await.is_err() {
            let own = row * self.members.row_bytes() + self.members.place_in_row(slot);
            self.level.check_row(row, &|strip| strip.contains(&own), None).await?;
            if let Err(error) = self.members.read(slot, row, 0, &mut strip).await {
                return self.members.eject(slot, &old, error);
            }
        }
        let written = successor.write(self.members.offset(row, 0), &strip).await;
        written.or_else(|error| self.members.fail(slot, successor, error))
    }

    /// Once all of it is durable on the successor.
    pub(crate) async fn hand_over(&self, place: usize) -> Result {
        let old = {
            let slot = &mut *self.members.slot_mut(place);
            let successor = slot.successor.take().ok_or_else(|| ErrorKind::Internal.because("no successor"))?;
            let predecessor = Some(slot.id);
            std::mem::replace(
                slot,
                MemberSlot { predecessor, ..MemberSlot::with(successor.id, Ok(successor.disk), None) },
            )
            .id
        };
        self.members.count_ejection();
        self.members.record().await?;
        self.members.catalog_writer()?.release(old).await;
        self.members.slot_mut(place).predecessor = None;
        Ok(())
    }
}
