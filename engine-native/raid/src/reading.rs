//! Reading a member's strip, and telling a bad sector from a disk that has failed.

use std::ops::Range;

use hotblock_block::{Buffer, Device, Disk, Error, ErrorKind, PAGE_BYTES, Result, SECTOR_BYTES, split_at_multiples};
use hotblock_format::label::{DISK_LABEL_BYTES, SLOTS};

use crate::{Judgement, Members, STRIP_BYTES};

pub(crate) const SECTOR: usize = SECTOR_BYTES as usize;
pub(crate) const PAGE: usize = PAGE_BYTES as usize;
/// A sector is given up only after this many reads, between which its disk has read something else.
const TRIES: usize = 3;

/// Some columns of one member's strip, as far as they could be read.
pub(crate) struct Piece {
    pub bytes: Buffer,
    /// For each sector.
    pub is_read: Vec<bool>,
}

pub(crate) fn sectors_of(page: usize) -> Range<usize> {
    page * PAGE / SECTOR..(page + 1) * PAGE / SECTOR
}

impl Piece {
    pub fn sector(&self, sector: usize) -> Option<&[u8]> {
        self.is_read[sector].then(|| &self.bytes[sector * SECTOR..][..SECTOR])
    }

    /// Nothing unless all of it was read.
    pub fn page(&self, page: usize) -> Option<&[u8]> {
        (!self.is_read[sectors_of(page)].contains(&false)).then(|| &self.bytes[page * PAGE..][..PAGE])
    }

    /// Has it count as unreadable, so that it is worked out from the others.
    pub fn reject(&mut self, page: usize) {
        self.is_read[sectors_of(page)].fill(false);
    }

    pub fn is_whole(&self) -> bool {
        !self.is_read.contains(&false)
    }
}

/// Whether a disk can read anything.
pub async fn probe(disk: &Disk) -> Result {
    let (mut page, mut outcome) = (Buffer::zeroed(PAGE_BYTES as usize), Ok(()));
    for copy in 0..SLOTS {
        outcome = disk.read(copy * DISK_LABEL_BYTES / SLOTS, &mut page).await;
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

impl Members {
    pub(crate) async fn read(&self, slot: usize, row: u64, column: u64, into: &mut [u8]) -> Result {
        let last_row = row + (column + into.len() as u64).saturating_sub(1) / STRIP_BYTES;
        let disk = self.holder(slot, last_row).ok_or_else(|| ErrorKind::Io.because("a disk of the pool is out"))?;
        let outcome = disk.read(self.offset(row, column), into).await;
        if outcome.is_ok() {
            return outcome;
        }
        if !self.can_do_without(slot) {
            Box::pin(self.probe(slot)).await;
        }
        let copy = self.slots()[slot].copy_of(last_row * STRIP_BYTES);
        match copy {
            Some(copy) => copy.read(self.offset(row, column), into).await,
            None => outcome,
        }
    }

    /// After a failed read: finds out whether the slot's disk can read anything.
    pub async fn probe(&self, slot: usize) {
        if let Some(disk) = self.disk(slot) {
            let has_failed = probe(&disk).await.is_err();
            self.slot_mut(slot).has_failed_probe = has_failed;
        }
    }

    /// The error of a disk that the pool cannot do without, and that does not work. A bad sector is less than that.
    pub fn outage(&self, slot: usize) -> Option<Error> {
        self.disk(slot)?.error().filter(|_| self.slots()[slot].has_failed_probe && !self.can_do_without(slot))
    }

    /// Reads whole pages of the slots' strips. Where fewer than `needed` slots give a page, it goes on to smaller
    /// reads. Fails if a sector is short of them because a whole disk does not work.
    async fn read_pieces(&self, slots: &[usize], row: u64, columns: &Range<u64>, needed: usize) -> Result<Vec<Piece>> {
        let bytes = (columns.end - columns.start) as usize;
        let whole = async |&slot: &usize| {
            let mut piece = Piece { bytes: Buffer::zeroed(bytes), is_read: vec![false; bytes / SECTOR] };
            let _ = self.read_into(&mut piece, slot, row, columns, columns).await;
            piece
        };
        let mut pieces = hotblock_rt::join_all(slots.iter().map(whole)).await;
        let held: Vec<_> = (0..slots.len()).filter(|&place| self.holder(slots[place], row).is_some()).collect();
        for (unit, tries) in [(PAGE_BYTES, 1), (SECTOR_BYTES, TRIES)] {
            for part in split_at_multiples(columns.clone(), unit) {
                let sector = (part.start - columns.start) as usize / SECTOR;
                let mut failure = Ok(());
                for &place in held.iter().cycle().take(tries * held.len()) {
                    if pieces.iter().filter(|piece| piece.is_read[sector]).count() >= needed {
                        failure = Ok(());
                        break;
                    }
                    if !pieces[place].is_read[sector]
                        && self.read_into(&mut pieces[place], slots[place], row, columns, &part).await.is_err()
                        && unit == SECTOR_BYTES
                    {
                        let gone = || ErrorKind::Io.because("a disk of the pool has just dropped out");
                        failure = failure.and(probe(&*self.holder(slots[place], row).ok_or_else(gone)?).await);
                    }
                }
                failure?;
            }
        }
        self.check_running().map(|()| pieces)
    }

    /// The same, but it goes on to ask every slot for everything if the `worst` that the pieces give is not sound. Only
    /// data that is wrong beyond doubt waits for a disk that does not work.
    pub(crate) async fn read_enough(
        &self,
        slots: &[usize],
        row: u64,
        columns: &Range<u64>,
        needed: usize,
        worst: impl FnOnce(&[Piece]) -> Judgement,
    ) -> Result<Vec<Piece>> {
        let pieces = self.read_pieces(slots, row, columns, needed).await?;
        let held: Vec<_> = (0..slots.len()).filter(|&place| self.holder(slots[place], row).is_some()).collect();
        let worst = if held.iter().all(|&place| pieces[place].is_whole()) { Judgement::Right } else { worst(&pieces) };
        if worst.is_sound() {
            return Ok(pieces);
        }
        let all = self.read_pieces(slots, row, columns, held.len()).await;
        if worst == Judgement::Wrong { all } else { all.or_else(|_| self.check_running().map(|()| pieces)) }
    }

    async fn read_into(&self, piece: &mut Piece, slot: usize, row: u64, all: &Range<u64>, part: &Range<u64>) -> Result {
        let span = (part.start - all.start) as usize..(part.end - all.start) as usize;
        let outcome = self.read(slot, row, part.start, &mut piece.bytes[span.clone()]).await;
        piece.is_read[span.start / SECTOR..span.end / SECTOR].fill(outcome.is_ok());
        outcome
    }
}
