//! The space of a group whose SSDs are slices of shared ones.

use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Device, PAGE_BYTES, Thin, align_down};
use hotblock_format::journal::{Ring, START_PAGES};
use hotblock_format::label::DISK_LABEL_BYTES;
use hotblock_label::LabelledDisk;
use hotblock_rt::join_all;

use super::{Group, SEGMENT, Ssd};

impl Group {
    /// The bytes of slots, in whole segments, that all of its working sides have space for.
    pub fn provisioned_bytes(&self) -> u64 {
        let of = |thin: &dyn Thin| thin.provisioned_from(self.layout.slot_offset(0));
        self.within_layout(self.slices().filter_map(|ssd| ssd.disk.thin().map(of)).min().unwrap_or(0))
    }

    /// Whether a side has space for more slots than it hands out.
    pub fn has_excess(&self) -> bool {
        let limit_bytes = u64::from(self.space.limit()) * self.layout.sub_block_bytes;
        self.slices().any(|ssd| ssd.disk.thin().is_some_and(|thin| thin.has_data_beyond(limit_bytes)))
    }

    /// Has each working side go on with the slice that lies where it does. No change is in flight.
    pub fn move_to_slices(self: &Rc<Self>, slices: &[Rc<LabelledDisk>]) {
        self.is_thin.set(true);
        for (side, old) in (0..2).filter_map(|side| Some((side, self.disk(side)?))) {
            let slice = slices.iter().find(|slice| slice.id == old.id).expect("each SSD has a slice");
            self.set_side(
                side,
                Some(Ssd { id: old.id, size_bytes: slice.size_bytes(), disk: Ok(Rc::clone(slice)) }),
                false,
            );
        }
    }

    /// Returns how many of these bytes of slots it can use.
    pub fn provision(&self, bytes: u64) -> u64 {
        if self.is_out() {
            return 0;
        }
        let bytes = self.within_layout(bytes);
        self.slices().for_each(|ssd| _ = ssd.disk.thin().map(|thin| thin.provision(bytes)));
        self.provisioned_bytes().min(bytes)
    }

    pub fn is_short_of_space(&self) -> bool {
        self.is_thin.get() && self.slices().any(|ssd| ssd.disk.thin().is_some_and(Thin::is_short))
    }

    /// No slot beyond these bytes is in use, or handed out.
    pub async fn release_slots(&self, kept_bytes: u64) {
        // A failure shows in the SSD's health.
        join_all(self.slices().map(async |ssd| ssd.disk.thin()?.release_data(kept_bytes).await.ok())).await;
    }

    /// For the end of a commit: gives up the pages that no start would read.
    pub fn release_pages(&self, keeps_next_log_page: bool) {
        let [dirty, clean] = self.journals.borrow().live_pages();
        let log = self.log.live_pages();
        let log = (self.log.ring, log.start..log.end + u64::from(keeps_next_log_page));
        let mut live = [Vec::new(), Vec::new()];
        for (ring, sequences) in [dirty, clean, log] {
            for (side, offset) in self.copies(&ring.area) {
                let bytes = |pages: Range<u64>| offset + pages.start * PAGE_BYTES..offset + pages.end * PAGE_BYTES;
                live[side].extend(positions(&ring, sequences.clone()).map(bytes));
            }
        }
        for (side, mut live) in live.into_iter().enumerate() {
            let (Some(ssd), end) = (self.disk(side), self.layout.slot_offset(0)) else { continue };
            live.sort_unstable_by_key(|range| range.start);
            let mut from = DISK_LABEL_BYTES;
            for range in live.into_iter().chain(std::iter::once(end..end)) {
                ssd.disk.thin().filter(|_| from < range.start).inspect(|thin| thin.release_metadata(from..range.start));
                from = from.max(range.end);
            }
        }
    }

    fn slices(&self) -> impl Iterator<Item = Rc<LabelledDisk>> {
        (0..2).filter_map(|side| self.disk(side))
    }

    fn within_layout(&self, bytes: u64) -> u64 {
        let (layout, unit) = (&self.layout, self.layout.sub_block_bytes);
        align_down(bytes.min(u64::from(layout.slots_for(layout.largest_capacity)) * unit), u64::from(SEGMENT) * unit)
    }
}

/// Where these pages lie in a ring's area, and its start pages.
fn positions(ring: &Ring, sequences: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let (first, count) = (ring.position(sequences.start), (sequences.end - sequences.start).min(ring.log_pages()));
    let (in_a_row, wrapped) = (ring.pages_in_a_row(sequences.start).min(count), ring.position(0));
    let start_pages = if ring.leads() { START_PAGES } else { 0 };
    [0..start_pages, first..first + in_a_row, wrapped..wrapped + count - in_a_row]
        .into_iter()
        .filter(|it| !it.is_empty())
}
