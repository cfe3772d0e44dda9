//! Which of 256 regions of a virtual disk may have dirty data in a group.
//!
//! It lives in the virtual disk's label, so it still tells what is at stake when the SSDs are gone.

use std::ops::Range;

use serde::{Deserialize, Serialize};

const REGIONS: u64 = 256;
const SMALLEST_SHIFT: u8 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DirtyMap {
    /// A region has two to this power of bytes.
    shift: u8,
    bits: [u64; 4],
}

impl Default for DirtyMap {
    fn default() -> Self {
        Self { shift: SMALLEST_SHIFT, bits: [0; 4] }
    }
}

impl DirtyMap {
    pub fn empty(disk_bytes: u64) -> Self {
        Self { shift: SMALLEST_SHIFT.max(disk_bytes.div_ceil(REGIONS).next_power_of_two().ilog2() as u8), bits: [0; 4] }
    }

    pub fn full(disk_bytes: u64) -> Self {
        Self { bits: [u64::MAX; 4], ..Self::empty(disk_bytes) }
    }

    #[must_use]
    pub fn cleared(self) -> Self {
        Self { bits: [0; 4], ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.bits == [0; 4]
    }

    pub fn region_bytes(&self) -> u64 {
        1 << self.shift
    }

    /// Returns whether that changed it. Regions double when a grown disk needs it.
    #[inline]
    pub fn insert(&mut self, range: Range<u64>) -> bool {
        let before = *self;
        while (range.end - 1) >> self.shift >= REGIONS {
            let old = std::mem::replace(self, Self { shift: self.shift + 1, bits: [0; 4] });
            old.regions().for_each(|region| self.set(region / 2));
        }
        (range.start >> self.shift..=(range.end - 1) >> self.shift).for_each(|region| self.set(region));
        *self != before
    }

    /// In bytes, with neighbours joined.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        let regions: Vec<u64> = self.regions().collect();
        let runs = regions.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| run[0] << self.shift..(run[0] + run.len() as u64) << self.shift).collect()
    }

    /// The regions that both have.
    #[must_use]
    pub fn common(self, other: Self) -> Self {
        let (fine, coarse) = if self.shift <= other.shift { (self, other) } else { (other, self) };
        let mut both = Self { bits: [0; 4], ..fine };
        let is_shared = |region: &u64| coarse.has(region >> (coarse.shift - fine.shift));
        fine.regions().filter(is_shared).for_each(|region| both.set(region));
        both
    }

    pub(crate) fn is_valid(&self) -> bool {
        (SMALLEST_SHIFT..=44).contains(&self.shift)
    }

    fn set(&mut self, region: u64) {
        self.bits[region as usize / 64] |= 1 << (region % 64);
    }

    fn has(&self, region: u64) -> bool {
        self.bits[region as usize / 64] >> (region % 64) & 1 == 1
    }

    fn regions(self) -> impl Iterator<Item = u64> {
        (0..REGIONS).filter(move |&region| self.has(region))
    }
}
