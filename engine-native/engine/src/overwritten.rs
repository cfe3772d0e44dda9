//! Where a clone may differ from its origin, in regions of 64 KiB.
//!
//! A change is noted before it begins. What earlier runs changed is looked up when an area is first read: in the cache's
//! dirty data, and then in the pool. In that order, what is written back meanwhile is not missed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use hotblock_block::{KIB, Result, split_at_multiples};
use hotblock_cache::Cache;

use crate::pooled::Pooled;

const REGION_BYTES: u64 = 64 * KIB;
const REGIONS_AN_AREA: u64 = 512;
const AREA_BYTES: u64 = REGIONS_AN_AREA * REGION_BYTES;
/// A longer change, such as a discard of the whole disk, is kept as a range.
const MOST_AREAS_NOTED: u64 = 64;

#[derive(Clone, Copy, Default)]
struct Area {
    regions: [u64; (REGIONS_AN_AREA / 64) as usize],
    is_looked_up: bool,
}

#[derive(Default)]
pub(crate) struct Overwritten {
    is_clone: bool,
    areas: RefCell<BTreeMap<u64, Area>>,
    /// It covers all long changes.
    wide: RefCell<Option<Range<u64>>>,
}

fn regions(piece: &Range<u64>) -> Range<usize> {
    (piece.start % AREA_BYTES / REGION_BYTES) as usize..((piece.end - 1) % AREA_BYTES / REGION_BYTES) as usize + 1
}

impl Overwritten {
    pub fn new(is_clone: bool) -> Self {
        Self { is_clone, ..Self::default() }
    }

    #[inline]
    pub fn note(&self, range: &Range<u64>) {
        if !self.is_clone {
            return;
        }
        if range.end - range.start > MOST_AREAS_NOTED * AREA_BYTES {
            let wide = self.wide.take().unwrap_or(range.clone());
            self.wide.replace(Some(wide.start.min(range.start)..wide.end.max(range.end)));
            return;
        }
        for piece in split_at_multiples(range.clone(), AREA_BYTES) {
            let areas = &mut *self.areas.borrow_mut();
            let area = areas.entry(piece.start / AREA_BYTES).or_default();
            regions(&piece).for_each(|region| area.regions[region / 64] |= 1 << (region % 64));
        }
    }

    /// For when the pool has been changed past the hosts' way in. No request is in flight.
    pub fn look_up_again(&self) {
        self.areas.borrow_mut().values_mut().for_each(|area| area.is_looked_up = false);
    }

    #[inline]
    pub fn is_known_to_touch(&self, range: &Range<u64>) -> bool {
        let areas = self.areas.borrow();
        self.wide.borrow().as_ref().is_some_and(|wide| wide.start < range.end && range.start < wide.end)
            || split_at_multiples(range.clone(), AREA_BYTES).any(|piece| {
                let is_set =
                    |area: &Area| regions(&piece).any(|region| area.regions[region / 64] >> (region % 64) & 1 == 1);
                areas.get(&(piece.start / AREA_BYTES)).is_some_and(is_set)
            })
    }

    /// It does if that cannot be found out.
    pub async fn touches(&self, range: &Range<u64>, cache: &Cache, pooled: &Pooled) -> bool {
        for number in range.start / AREA_BYTES..range.end.div_ceil(AREA_BYTES) {
            let is_looked_up = self.areas.borrow().get(&number).is_some_and(|area| area.is_looked_up);
            if !is_looked_up && Box::pin(self.look_up(number, cache, pooled)).await.is_err() {
                return true;
            }
        }
        self.is_known_to_touch(range)
    }

    async fn look_up(&self, number: u64, cache: &Cache, pooled: &Pooled) -> Result {
        let area = number * AREA_BYTES..(number + 1) * AREA_BYTES;
        let mut rest = area.clone();
        while let Some(offset) = cache.first_dirty(rest.clone()).filter(|_| !rest.is_empty()) {
            let end = offset + cache.geometry().sub_block_bytes;
            self.note(&(offset..end));
            rest.start = end.next_multiple_of(REGION_BYTES);
        }
        let own = pooled.overwritten(area).await?;
        own.iter().for_each(|range| self.note(range));
        self.areas.borrow_mut().entry(number).or_default().is_looked_up = true;
        Ok(())
    }
}
