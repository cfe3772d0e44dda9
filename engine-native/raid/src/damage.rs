//! The parts of the volume that hosts must not be given: what is *lost*, and what is *undecided*.
//!
//! - A range is listed, durably, before the disks are made to hold anything else there.
//! - It leaves the list only once new data for it is durable.
//! - Both happen under the lock that keeps other writes out of it.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use hotblock_block::{Barrier, ErrorKind, Op, PAGE_BYTES, Result, align_out, split_at_multiples};
use hotblock_format::{DamageRecord, DiskId, Ranges};

use crate::level::{Judgement, Pins, Usage};
use crate::{Members, STRIP_BYTES};

pub(crate) struct DamageList {
    damage: RefCell<DamageRecord>,
    changed: RefCell<Ranges>,
    additions: Cell<u64>,
    /// Beyond this, the nearest ranges are joined. Writes into the middle of ranges may cut them into a quarter more.
    most_ranges: Cell<usize>,
    usage: OnceCell<Weak<dyn Usage>>,
}

/// What a look at some strips has turned up, by offsets in the volume.
#[derive(Default)]
pub(crate) struct DamageDelta {
    pub lost: Ranges,
    pub undecided: Ranges,
    /// Undecided before, and no longer once the disks are rewritten.
    pub decided: Ranges,
    /// Where the disks are about to hold other data than a host may have read.
    pub changed: Ranges,
}

impl DamageDelta {
    pub fn is_empty(&self) -> bool {
        self.lost.is_empty() && self.undecided.is_empty() && self.decided.is_empty()
    }
}

impl DamageList {
    pub fn new(damage: DamageRecord) -> Self {
        Self {
            damage: RefCell::new(damage),
            changed: RefCell::default(),
            additions: Cell::new(0),
            most_ranges: Cell::new(DamageRecord::MOST_RANGES),
            usage: OnceCell::new(),
        }
    }

    pub fn get(&self) -> Ref<'_, DamageRecord> {
        self.damage.borrow()
    }

    pub fn share_label_among(&self, groups: usize) {
        self.most_ranges.set(DamageRecord::MOST_RANGES / groups);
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

    pub fn is_metadata(&self, offset: u64) -> bool {
        self.usage().is_ok_and(|usage| usage.is_metadata(offset))
    }

    pub async fn pin_checksums(&self, range: Range<u64>) -> Result<Option<Pins>> {
        let Ok(usage) = self.usage() else { return Ok(None) };
        usage.pin_checksums(range).await.map(Some)
    }

    pub fn can_judge(&self, offset: u64) -> bool {
        self.usage().is_ok_and(|usage| usage.can_judge(offset))
    }

    /// What is listed is past judging.
    pub fn judge(&self, offset: u64, page: &[u8]) -> Judgement {
        let usage = self.usage().ok().filter(|_| !self.overlaps(&(offset..offset + PAGE_BYTES)));
        usage.map_or(Judgement::Unknown, |usage| usage.judge(offset, page))
    }

    pub fn is_sound(&self, offset: u64, pages: &[u8]) -> bool {
        let mut pages = (offset..).step_by(PAGE_BYTES as usize).zip(pages.chunks(PAGE_BYTES as usize));
        pages.all(|(at, page)| self.judge(at, page).is_sound())
    }

    pub fn additions(&self) -> u64 {
        self.additions.get()
    }

    #[inline]
    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        let damage = self.get();
        damage.lost.overlaps(range) || damage.undecided.overlaps(range)
    }

    #[inline]
    pub fn check_readable(&self, range: &Range<u64>) -> Result {
        if !self.overlaps(range) {
            return Ok(());
        }
        Err(ErrorKind::Io.because(match self.get().lost.overlaps(range) {
            true => "the pool has lost this data; writing there mends that",
            false => "the pool's disks disagree on this data, and nothing proves which is right",
        }))
    }
}

impl Members {
    pub fn damage(&self) -> Ref<'_, DamageRecord> {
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
        let is_behind = |slot: &usize| self.level.has_parity() || groups.iter().any(|sides| sides.contains(slot));
        (0..self.count()).filter(is_behind).map(|slot| self.slots()[slot].id).collect()
    }

    /// Lists what was found, has `rewrite` change the disks, and takes what that has decided off the list.
    pub(crate) async fn settle(&self, found: DamageDelta, rewrite: impl Future<Output = Result>) -> Result {
        let _change = self.begin_change().await?;
        let (most_ranges, meets_metadata) = (self.damage.most_ranges.get(), Cell::new(false));
        let data_in = |ranges: &Ranges| -> Vec<_> {
            let strips = ranges.iter().flat_map(|range| split_at_multiples(range, STRIP_BYTES));
            let (metadata, data): (Vec<_>, _) = strips.partition(|strip| self.damage.is_metadata(strip.start));
            meets_metadata.update(|meets| meets || !metadata.is_empty());
            data
        };
        let (lost, undecided) = (data_in(&found.lost), data_in(&found.undecided));
        let is_news = {
            let damage = &mut *self.damage.damage.borrow_mut();
            let before = damage.clone();
            lost.into_iter().for_each(|range| damage.lost.insert(range));
            undecided.into_iter().for_each(|range| damage.undecided.insert(range));
            damage.lost.coarsen(most_ranges.max(before.lost.count()));
            damage.undecided.coarsen(most_ranges.max(before.undecided.count()));
            damage.is_as_written &= found.changed.is_empty();
            *damage != before
        };
        if is_news {
            self.damage.additions.update(|count| count + 1);
            Barrier::Damage.wait(self.record()).await?;
        }
        rewrite.await?;
        found.changed.iter().for_each(|range| self.damage.changed.borrow_mut().insert(range));
        self.damage.changed.borrow_mut().coarsen(DamageRecord::MOST_RANGES);
        if meets_metadata.get() {
            self.damage.usage()?.restore_metadata_soon();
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
        let pieces = |damage: &DamageRecord| damage.lost.count().max(damage.undecided.count());
        if pieces(&damage) > (self.damage.most_ranges.get() / 4 * 5).max(pieces(&self.damage.get())) {
            return Err(ErrorKind::Io.because("the pool's list of damage is full; overwrite whole ranges of it"));
        }
        self.damage.damage.replace(damage);
        self.record().await
    }
}
