//! What mirrors and parity have in common.

use std::ops::{AddAssign, Range};
use std::rc::Rc;

use hotblock_block::{Disk, Op, Prior, Result};
use hotblock_format::DiskId;
use hotblock_rt::{Pooled, RangeGuard};

/// Which parts of the volume hold anything. No other part need be consistent, so a new pool is ready at once.
pub trait Usage {
    /// The first byte that has been written.
    fn first_written(&self, range: Range<u64>) -> Option<u64>;

    /// The first byte that has been written, is being written, or would count as written after a crash.
    fn first_needed(&self, range: Range<u64>) -> Option<u64>;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Findings {
    pub checked_bytes: u64,
    /// Unreadable, and rewritten from the other disks.
    pub repaired_bytes: u64,
    /// Readable but in disagreement, and made to agree.
    pub mismatched_bytes: u64,
    /// Unreadable on too many disks.
    pub lost_bytes: u64,
}

impl AddAssign for Findings {
    fn add_assign(&mut self, other: Self) {
        self.checked_bytes += other.checked_bytes;
        self.repaired_bytes += other.repaired_bytes;
        self.mismatched_bytes += other.mismatched_bytes;
        self.lost_bytes += other.lost_bytes;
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

    /// Reads all of a locked row's strips that are `wanted`, by their offsets in the volume, and makes them agree.
    fn check_row<'a>(&'a self, row: u64, wanted: &'a dyn Fn(Range<u64>) -> bool) -> Pooled<'a, Result<Findings>>;

    /// The first run of rows whose strips a crash may have left in disagreement.
    fn rows_in_doubt(&self) -> Option<Range<u64>> {
        None
    }

    /// That run has been checked.
    fn end_doubt(&self, _rows: Range<u64>) {}

    /// Gives an empty seat a disk to rebuild.
    fn seat(&self, seat: usize, id: DiskId, disk: Rc<Disk>) -> Op<'_>;

    /// Leaves nothing for the next start to do.
    fn close(&self) -> Op<'_>;
}
