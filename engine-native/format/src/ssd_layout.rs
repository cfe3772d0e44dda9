//! Where things lie on a cache SSD: the label, two rings for the journal, then the slots.
//!
//! All of it follows from the SSD's size and the sub-block's, so a cache can be resized in place.
//! What is not capacity stays under 16 MiB plus 2% of the SSD.

use hotblock_block::{ErrorKind, MIB, PAGE_BYTES, Result, align_down};

use crate::label::DISK_LABEL_BYTES;
use crate::{LARGEST_DISK_BYTES, SMALLEST_DISK_BYTES, journal};

/// A slot's number has 30 bits in the index.
const MOST_SLOTS: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SsdLayout {
    pub sub_block_bytes: u64,
    pub ring_bytes: u64,
    /// The most sub-blocks that the SSD can cache.
    pub largest_capacity: u32,
}

impl SsdLayout {
    pub fn new(ssd_bytes: u64, sub_block_bytes: u64) -> Result<Self> {
        if !(SMALLEST_DISK_BYTES..=LARGEST_DISK_BYTES).contains(&ssd_bytes) {
            let detail = format!("a cache takes SSDs of 24 MiB to 4 PiB, and this one has {ssd_bytes} bytes");
            return Err(ErrorKind::DiskTooSmall.because(detail));
        }
        let used_bytes = ssd_bytes.min(MOST_SLOTS * sub_block_bytes);
        // A ring holds the record of every slot three times over.
        let record_bytes = journal::entry_bytes(sub_block_bytes) as u64;
        let ring_bytes = align_down(MIB + 3 * record_bytes * (used_bytes / sub_block_bytes), MIB / 2);
        let mut layout = Self { sub_block_bytes, ring_bytes, largest_capacity: 0 };
        layout.largest_capacity = layout.capacity_within(used_bytes);
        Ok(layout)
    }

    /// The capacity that the SSD's first `bytes` have room for.
    pub fn capacity_within(&self, bytes: u64) -> u32 {
        let slots = (bytes.saturating_sub(self.slot_offset(0)) / self.sub_block_bytes).min(MOST_SLOTS);
        slots.saturating_sub(self.spare_slots(slots)) as u32
    }

    /// How much of the SSD, from its start, a cache of this capacity uses.
    pub fn bytes_for(&self, capacity: u32) -> u64 {
        self.slot_offset(self.slots_for(capacity))
    }

    /// Slots beyond the capacity: data is written out of place, and a freed slot cannot be reused at once.
    fn spare_slots(&self, capacity: u64) -> u64 {
        8 * MIB / self.sub_block_bytes + capacity / 256
    }

    /// How many slots a cache of this capacity uses.
    pub fn slots_for(&self, capacity: u32) -> u32 {
        capacity + self.spare_slots(capacity.into()) as u32
    }

    pub fn log_pages(&self) -> u64 {
        self.ring_bytes / PAGE_BYTES - journal::START_PAGES
    }

    pub fn ring_offset(&self, ring: u64) -> u64 {
        DISK_LABEL_BYTES + ring * self.ring_bytes
    }

    pub fn slot_offset(&self, slot: u32) -> u64 {
        self.ring_offset(2) + u64::from(slot) * self.sub_block_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_fit_the_ssd_and_overhead_keeps_its_bound() {
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let ssd_bytes = SMALLEST_DISK_BYTES + (dice.u64(..1 << 42) >> dice.u32(..30));
            let layout = SsdLayout::new(ssd_bytes.min(1 << 42), 4096 << dice.u32(..5)).unwrap();
            assert!(layout.slot_offset(layout.slots_for(layout.largest_capacity)) <= ssd_bytes);
            let capacity_bytes = u64::from(layout.largest_capacity) * layout.sub_block_bytes;
            assert!(ssd_bytes - capacity_bytes <= 16 * MIB + ssd_bytes / 50, "{ssd_bytes} {layout:?}");
        }
    }
}
