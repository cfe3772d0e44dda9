//! What mirrors and parity have in common.

use std::any::Any;
use std::ops::{AddAssign, Range};
use std::rc::Rc;

use hotblock_block::{Disk, OldData, Op, PAGE_BYTES, Result};
use hotblock_format::DiskId;
use hotblock_rt::{BoxFuture, RangeGuard};

/// What a checksum says of a page, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Judgement {
    Wrong,
    /// It does not match, but a crash may have come between the two.
    Doubtful,
    /// It has none.
    Unknown,
    /// It is what a write in flight replaces.
    Former,
    Right,
}

impl Judgement {
    pub fn is_sound(self) -> bool {
        self >= Self::Unknown
    }

    pub fn is_proven(self) -> bool {
        self >= Self::Former
    }
}

/// Keeps checksums in RAM.
pub type Pins = Box<dyn Any>;

/// What the volume holds. Parts that hold nothing need not be consistent, so a new group is ready at once.
pub trait Usage {
    /// The first byte that has been written.
    fn first_written(&self, range: Range<u64>) -> Option<u64>;

    /// The first byte that has been written, is being written, or would count as written after a crash.
    fn first_needed(&self, range: Range<u64>) -> Option<u64>;

    /// Whether the strip holds pages that check themselves and have second copies. They are never listed as damage.
    fn is_metadata(&self, offset: u64) -> bool;

    /// Some of those are beyond repair here.
    fn restore_metadata_soon(&self);

    /// It may read the volume, so it comes before any lock.
    fn pin_checksums(&self, range: Range<u64>) -> BoxFuture<'_, Result<Pins>>;

    /// Whether a page's checksum is at hand, if it has one.
    fn can_judge(&self, offset: u64) -> bool;

    /// One that is not at hand is unknown.
    fn judge(&self, offset: u64, page: &[u8]) -> Judgement;
}

/// More corrections than this are only counted.
const MOST_CORRECTIONS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct ScrubResult {
    pub checked_bytes: u64,
    /// Unreadable or failing its checksum, and rewritten from the other disks.
    pub repaired_bytes: u64,
    /// The pages that were readable but in disagreement, whether or not that could be decided.
    pub mismatched_bytes: u64,
    /// Each slot that was outvoted or distrusted, with the range of the volume that it had wrong, unless it was parity.
    pub corrected: Vec<(usize, Option<Range<u64>>)>,
    pub(crate) last_mismatched_page: Option<u64>,
}

impl ScrubResult {
    /// Of a sector. They come in order.
    pub(crate) fn note_mismatch(&mut self, offset: u64) {
        if self.last_mismatched_page.replace(offset / PAGE_BYTES) != Some(offset / PAGE_BYTES) {
            self.mismatched_bytes += PAGE_BYTES;
        }
    }
}

impl AddAssign for ScrubResult {
    fn add_assign(&mut self, other: Self) {
        self.checked_bytes += other.checked_bytes;
        self.repaired_bytes += other.repaired_bytes;
        self.mismatched_bytes += other.mismatched_bytes;
        for (slot, range) in other.corrected {
            let has_room = self.corrected.len() < MOST_CORRECTIONS;
            match (self.corrected.iter_mut().rev().find(|last| last.0 == slot), range) {
                (Some((_, Some(last))), Some(range)) if last.end == range.start => last.end = range.end,
                (Some(_), None) => {}
                (_, range) => self.corrected.extend(has_room.then_some((slot, range))),
            }
        }
    }
}

pub(crate) trait Level {
    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a>;

    /// For one of two copies of the same thing. A mirror gives each from another side, which has not lost the same writes.
    fn read_copy<'a>(&'a self, offset: u64, into: &'a mut [u8], _copy: usize) -> Op<'a> {
        self.read(offset, into)
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8], old_data: OldData<'a>) -> Op<'a>;

    fn flush(&self) -> Op<'_>;

    /// Keeps writes out.
    fn lock_rows(&self, rows: Range<u64>) -> BoxFuture<'_, RangeGuard<'_>>;

    /// Gives the slots their strips of a locked row.
    fn rebuild_row<'a>(&'a self, row: u64, slots: &'a [usize]) -> Op<'a>;

    /// Reads all of a locked row's strips that are `wanted`, by their offsets in the volume. Mends what it can, and lists
    /// what it cannot. What is undecided is settled against a `distrusted` slot.
    fn check_row<'a>(
        &'a self,
        row: u64,
        wanted: &'a dyn Fn(Range<u64>) -> bool,
        distrusted: Option<usize>,
    ) -> BoxFuture<'a, Result<ScrubResult>>;

    /// The same for whole pages of the volume, which it locks itself.
    fn check_pages(&self, range: Range<u64>) -> Op<'_>;

    /// The first run of rows whose strips a crash may have left in disagreement.
    fn rows_in_doubt(&self) -> Option<Range<u64>> {
        None
    }

    /// That run has been checked.
    fn end_doubt(&self, _rows: Range<u64>) {}

    /// Readies a disk for an empty slot, and has [`crate::Members::put`] it there.
    fn install(&self, slot: usize, id: DiskId, disk: Rc<Disk>, is_unchanged: bool) -> Op<'_>;

    /// Gives a slot a successor, and readies that to take it.
    fn name_successor(&self, slot: usize, id: DiskId, disk: Rc<Disk>) -> Op<'_>;

    /// Leaves nothing for the next start to do.
    fn close(&self) -> Op<'_>;
}
