//! The parts of the volume that hosts must not be given: what is *lost*, and what is *undecided*.
//!
//! - A range is listed, durably, before the disks are made to hold anything else there.
//! - It leaves the list only once new data for it is durable.
//! - Both happen under the lock that keeps other writes out of it.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use hotblock_block::{Barrier, ErrorKind, Op, Result, align_out};
use hotblock_format::{Damage, DiskId, Ranges};

use crate::level::Usage;
use crate::{Members, STRIP_BYTES};

/// Beyond this, the nearest ranges are joined, so that the label stays small.
const MOST_RANGES: usize = 2048;
/// Writes into the middle of ranges may cut them into this many.
const MOST_PIECES: usize = 2560;

pub(crate) struct DamageList {
    damage: RefCell<Damage>,
    changed: RefCell<Ranges>,
    additions: Cell<u64>,
    usage: OnceCell<Weak<dyn Usage>>,
}

/// What a look at some strips has turned up, by offsets in the volume.
#[derive(Default)]
pub(crate) struct Discoveries {
    pub lost: Ranges,
    pub undecided: Ranges,
    /// Undecided before, and no longer once the disks are rewritten.
    pub decided: Ranges,
    /// Where the disks are about to hold other data than a host may have read.
    pub changed: Ranges,
}

impl Discoveries {
    pub fn is_empty(&self) -> bool {
        self.lost.is_empty() && self.undecided.is_empty() && self.decided.is_empty()
    }
}

impl DamageList {
    pub fn new(damage: Damage) -> Self {
        Self {
            damage: RefCell::new(damage),
            changed: RefCell::default(),
            additions: Cell::new(0),
            usage: OnceCell::new(),
        }
    }

    pub fn get(&self) -> Ref<'_, Damage> {
        self.damage.borrow()
    }

    pub fn set_usage(&self, usage: Weak<dyn Usage>) {
        self.usage.get_or_init(|| usage);
    }

    pub fn usage(&self) -> Result<Rc<dyn Usage>> {
        self.usage.get().and_then(Weak::upgrade).ok_or_else(|| ErrorKind::Offline.because("the pool is closed"))
    }

    /// Whether anybody may read this part of a strip.
    pub fn is_needed(&self, range: &Range<u64>) -> bool {
        self.usage().ok().is_none_or(|usage| usage.first_needed(align_out(range, STRIP_BYTES)).is_some())
    }

    pub fn is_written(&self, range: &Range<u64>) -> bool {
        self.usage().ok().is_none_or(|usage| usage.first_written(align_out(range, STRIP_BYTES)).is_some())
    }

    pub fn additions(&self) -> u64 {
        self.additions.get()
    }

    #[inline]
    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        let damage = self.get();
        damage.lost.overlaps(range) || damage.undecided.overlaps(range)
    }

    /// Until the volume is in use, only pages that check themselves are read, and any copy is worth a try.
    #[inline]
    pub fn check_readable(&self, range: &Range<u64>) -> Result {
        if !self.overlaps(range) || self.usage.get().is_none() {
            return Ok(());
        }
        Err(ErrorKind::Io.because(match self.get().lost.overlaps(range) {
            true => "the pool has lost this data; writing there mends that",
            false => "the pool's disks disagree on this data, and nothing proves which is right",
        }))
    }
}

impl Members {
    pub fn damage(&self) -> Ref<'_, Damage> {
        self.damage.get()
    }

    /// Where repairs have changed data since the last call. A cache may have the old.
    pub fn take_changed(&self) -> Ranges {
        self.damage.changed.take()
    }

    /// The disks that hold a range of the volume, or its parity.
    pub fn disks_behind(&self, range: &Range<u64>) -> Vec<DiskId> {
        let strips = (range.start / STRIP_BYTES..range.end.div_ceil(STRIP_BYTES)).take(self.data_disks);
        let groups: Vec<_> = strips.map(|strip| self.sides(strip as usize % self.data_disks)).collect();
        let is_behind = |seat: &usize| self.level.has_parity() || groups.iter().any(|sides| sides.contains(seat));
        (0..self.count()).filter(is_behind).map(|seat| self.seats()[seat].id).collect()
    }

    /// Lists what was found, has `rewrite` change the disks, and takes what that has decided off the list.
    pub(crate) async fn settle(&self, found: Discoveries, rewrite: impl Future<Output = Result>) -> Result {
        let _change = self.begin_change().await?;
        let is_news = {
            let damage = &mut *self.damage.damage.borrow_mut();
            let before = damage.clone();
            found.lost.iter().for_each(|range| damage.lost.insert(range));
            found.undecided.iter().for_each(|range| damage.undecided.insert(range));
            damage.lost.coarsen(MOST_RANGES.max(before.lost.count()));
            damage.undecided.coarsen(MOST_RANGES.max(before.undecided.count()));
            damage.is_as_written &= found.changed.is_empty();
            *damage != before
        };
        if is_news {
            self.damage.additions.update(|count| count + 1);
            Barrier::Damage.wait(self.record()).await?;
        }
        rewrite.await?;
        found.changed.iter().for_each(|range| self.damage.changed.borrow_mut().insert(range));
        self.damage.changed.borrow_mut().coarsen(MOST_RANGES);
        if let Ok(usage) = self.damage.usage() {
            found.lost.iter().chain(found.undecided.iter()).for_each(|range| usage.restore_soon(range));
        }
        self.strike_off(&Ranges::default(), &found.decided).await
    }

    /// After a write of the range.
    #[inline]
    pub(crate) async fn heal(&self, range: Range<u64>) -> Result {
        if !self.damage.overlaps(&range) {
            return Ok(());
        }
        let written = [range].into_iter().collect();
        Op::new(self.strike_off(&written, &written)).await
    }

    pub(crate) async fn strike_off(&self, lost: &Ranges, undecided: &Ranges) -> Result {
        if !lost.iter().chain(undecided.iter()).any(|range| self.damage.overlaps(&range)) {
            return Ok(());
        }
        Barrier::Healed.wait(self.flush()).await?;
        let mut damage = self.damage.get().clone();
        lost.iter().for_each(|range| damage.lost.remove(&range));
        undecided.iter().for_each(|range| damage.undecided.remove(&range));
        if damage.lost.count().max(damage.undecided.count()) > MOST_PIECES {
            return Err(ErrorKind::Io.because("the pool's list of damage is full; overwrite whole ranges of it"));
        }
        self.damage.damage.replace(damage);
        self.record().await
    }
}
