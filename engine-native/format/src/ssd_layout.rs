//! Where things lie on a cache SSD: the label, the metadata, then the slots.
//!
//! All of it follows from the SSD's size and the sub-block's, so a cache can be resized in place.
//! What is not capacity stays under 16 MiB plus 2% of the SSD.

use std::ops::Range;

use hotblock_block::{ErrorKind, MIB, PAGE_BYTES, Result, align_down};

use crate::label::DISK_LABEL_BYTES;
use crate::{LARGEST_DISK_BYTES, SMALLEST_DISK_BYTES, records};

/// A slot's number has 30 bits in the index.
const MOST_SLOTS: u64 = 1 << 30;

const MOST_WRITE_LOG_PAGES: u64 = 4096;

/// Pages of metadata in a row, on each side of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub offset: u64,
    /// Where an SSD that has no mirror keeps a second copy.
    pub spare_offset: Option<u64>,
    pub pages: u64,
}

impl Area {
    /// Of the first copy.
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.pages * PAGE_BYTES
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SsdLayout {
    pub sub_block_bytes: u64,
    /// Half of the metadata.
    half_pages: u64,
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
        // Each half holds the record of every slot three times over.
        let record_bytes = records::entry_bytes(sub_block_bytes) as u64;
        let half_bytes = align_down(MIB + 3 * record_bytes * (used_bytes / sub_block_bytes), MIB / 2);
        let mut layout = Self { sub_block_bytes, half_pages: half_bytes / PAGE_BYTES, largest_capacity: 0 };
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

    #[inline]
    pub fn slot_offset(&self, slot: u32) -> u64 {
        self.page_offset(2 * self.half_pages) + u64::from(slot) * self.sub_block_bytes
    }

    pub fn write_log(&self) -> Area {
        self.doubled(0..self.write_log_pages())
    }

    pub fn dirty_journal(&self) -> Area {
        self.doubled(self.write_log_pages()..self.doubled_pages())
    }

    pub fn clean_journal(&self) -> Area {
        let (start, usage) = (self.page_offset(self.doubled_pages()), self.usage());
        Area { offset: start, spare_offset: None, pages: (usage.offset - start) / PAGE_BYTES }
    }

    pub fn usage(&self) -> Area {
        let (end, pages) = (2 * self.half_pages - self.doubled_pages(), (self.half_pages - self.doubled_pages()) / 4);
        Area { offset: self.page_offset(end - pages), spare_offset: None, pages }
    }

    /// The one journal of format 1.
    pub fn first_format_journal(&self) -> Area {
        Area {
            offset: self.page_offset(0),
            spare_offset: Some(self.page_offset(self.half_pages)),
            pages: self.half_pages,
        }
    }

    /// The first copy lies where format 1 has its spare, so a migration can write it while the old journal stands.
    fn doubled(&self, pages: Range<u64>) -> Area {
        Area {
            offset: self.page_offset(2 * self.half_pages - self.doubled_pages() + pages.start),
            spare_offset: Some(self.page_offset(pages.start)),
            pages: pages.end - pages.start,
        }
    }

    fn doubled_pages(&self) -> u64 {
        self.half_pages / 8 * 5
    }

    fn write_log_pages(&self) -> u64 {
        (self.doubled_pages() / 6).min(MOST_WRITE_LOG_PAGES)
    }

    #[inline]
    fn page_offset(&self, page: u64) -> u64 {
        DISK_LABEL_BYTES + page * PAGE_BYTES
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
            let spare = |area: Area| Area { offset: area.spare_offset.unwrap(), ..area };
            let (log, dirty) = (layout.write_log(), layout.dirty_journal());
            let areas = [spare(log), spare(dirty), layout.clean_journal(), layout.usage(), log, dirty];
            let end = areas.iter().fold(DISK_LABEL_BYTES, |end, area| {
                assert!(area.offset == end && area.pages > 16, "{layout:?}");
                area.range().end
            });
            assert!(end == layout.slot_offset(0) && log.offset >= layout.first_format_journal().range().end);
            let capacity_bytes = u64::from(layout.largest_capacity) * layout.sub_block_bytes;
            assert!(ssd_bytes - capacity_bytes <= 16 * MIB + ssd_bytes / 50, "{ssd_bytes} {layout:?}");
        }
    }
}
