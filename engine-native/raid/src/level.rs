//! What mirrors and parity have in common.

use std::ops::{AddAssign, Range};
use std::rc::Rc;

use hotblock_block::{Disk, Op, PAGE_BYTES, Prior, Result};
use hotblock_format::DiskId;
use hotblock_rt::{Pooled, RangeGuard};

/// Which parts of the volume hold anything. No other part need be consistent, so a new pool is ready at once.
pub trait Usage {
    /// The first byte that has been written.
    fn first_written(&self, range: Range<u64>) -> Option<u64>;

    /// The first byte that has been written, is being written, or would count as written after a crash.
    fn first_needed(&self, range: Range<u64>) -> Option<u64>;

    /// The range is damaged. If it holds what the user of the volume has in memory too, that writes it again.
    fn restore_soon(&self, range: Range<u64>);
}

/// More corrections than this are only counted.
const MOST_CORRECTIONS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub checked_bytes: u64,
    /// Unreadable, and rewritten from the other disks.
    pub repaired_bytes: u64,
    /// The pages that were readable but in disagreement, whether or not that could be decided.
    pub mismatched_bytes: u64,
    /// Each seat that was outvoted or distrusted, with the range of the volume that it had wrong, unless it was parity.
    pub corrected: Vec<(usize, Option<Range<u64>>)>,
    pub(crate) last_mismatched_page: Option<u64>,
}

impl Findings {
    /// Of a sector. They come in order.
    pub(crate) fn note_mismatch(&mut self, offset: u64) {
        if self.last_mismatched_page.replace(offset / PAGE_BYTES) != Some(offset / PAGE_BYTES) {
            self.mismatched_bytes += PAGE_BYTES;
        }
    }
}

impl AddAssign for Findings {
    fn add_assign(&mut self, other: Self) {
        self.checked_bytes += other.checked_bytes;
        self.repaired_bytes += other.repaired_bytes;
        self.mismatched_bytes += other.mismatched_bytes;
        for (seat, range) in other.corrected {
            let has_room = self.corrected.len() < MOST_CORRECTIONS;
            match (self.corrected.iter_mut().rev().find(|last| last.0 == seat), range) {
                (Some((_, Some(last))), Some(range)) if last.end == range.start => last.end = range.end,
                (Some(_), None) => {}
                (_, range) => self.corrected.extend(has_room.then_some((seat, range))),
            }
        }
    }
}

pub(crate) trait Level {
    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a>;

    fn write<'a>(&'a self, offset: u64, from: &'a [u8], prior: Prior<'a>) -> Op<'a>;

    fn flush(&self) -> Op<'_>;

    /// Keeps writes out.
    fn lock_rows(&self, rows: Range<u64>) -> Pooled<'_, RangeGuard<'_>>;

    /// Gives the seats their strips of a locked row.
    fn rebuild_row<'a>(&'a self, row: u64, seats: &'a [usize]) -> Op<'a>;

    /// Reads all of a locked row's strips that are `wanted`, by their offsets in the volume. Mends what it can, and lists
    /// what it cannot. What is undecided is settled against a `distrusted` seat.
    fn check_row<'a>(
        &'a self,
        row: u64,
        wanted: &'a dyn Fn(Range<u64>) -> bool,
        distrusted: Option<usize>,
    ) -> Pooled<'a, Result<Findings>>;

    /// The first run of rows whose strips a crash may have left in disagreement.
    fn rows_in_doubt(&self) -> Option<Range<u64>> {
        None
    }

    /// That run has been checked.
    fn end_doubt(&self, _rows: Range<u64>) {}

    /// Readies a disk for an empty seat, and has [`crate::Members::put`] it there.
    fn seat(&self, seat: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) -> Op<'_>;

    /// Gives a seat a successor, and readies that to take it.
    fn name_successor(&self, seat: usize, id: DiskId, disk: Rc<Disk>) -> Op<'_>;

    /// Leaves nothing for the next start to do.
    fn close(&self) -> Op<'_>;
}
