//! What the label should say of where a group has dirty data. It covers every dirty entry.

use std::cell::Cell;
use std::ops::Range;

use hotblock_format::DirtyMap;

pub(crate) enum Change {
    Narrower,
    Wider,
}

pub(crate) struct DirtyRegions {
    map: Cell<DirtyMap>,
    /// Where entries have turned dirty since the map was last renewed. It has the map's regions, and the map covers it.
    lately: Cell<DirtyMap>,
}

impl DirtyRegions {
    pub fn new(map: DirtyMap) -> Self {
        Self { map: Cell::new(map), lately: Cell::new(map.cleared()) }
    }

    pub fn map(&self) -> DirtyMap {
        self.map.get()
    }

    /// The map with this range, if it lacks that.
    #[inline]
    pub fn widened(&self, range: &Range<u64>) -> Option<DirtyMap> {
        let mut map = self.map.get();
        map.insert(range.clone()).then_some(map)
    }

    /// Returns whether that widened the map.
    #[inline]
    pub fn insert(&self, range: &Range<u64>) -> bool {
        let mut lately = self.lately.get();
        if !lately.insert(range.clone()) {
            return false;
        }
        self.lately.set(lately);
        self.widened(range).map(|map| self.map.set(map)).is_some()
    }

    /// Makes the map anew from what is `dirty` now.
    pub fn renew(
        &self,
        empty: DirtyMap,
        keep_lately_dirty: bool,
        dirty: impl Iterator<Item = Range<u64>>,
    ) -> Option<Change> {
        let mut map = if keep_lately_dirty { self.lately.get() } else { empty };
        dirty.for_each(|range| _ = map.insert(range));
        self.lately.set(map.cleared());
        let (old, new) = (self.map.replace(map).ranges(), map.ranges());
        let is_within = |range: &Range<u64>| old.iter().any(|old| old.start <= range.start && range.end <= old.end);
        (old != new).then(|| if new.iter().all(is_within) { Change::Narrower } else { Change::Wider })
    }

    pub fn clear(&self) {
        self.map.take();
        self.lately.take();
    }
}
