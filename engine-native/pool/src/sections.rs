//! Which parts of the chunk map exist on the disks. A large map is written a section at a time, as its chunks come into
//! use, so a pool of any size is made and opened at once.
//!
//! Both copies of a section are durable before the labels stop calling it blank, and only then is a bit stored in it.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, Buffer, Device, PAGE_BYTES, Prior, Result, align_out};
use hotblock_format::{Ranges, chunk_map};

use crate::labels::Labels;

pub(crate) struct Sections {
    labels: Rc<Labels>,
    volume: Rc<dyn Device>,
    /// The blank pages that no write has been begun on.
    untouched: RefCell<Ranges>,
}

impl Sections {
    pub fn new(labels: Rc<Labels>, volume: Rc<dyn Device>) -> Self {
        let untouched = RefCell::new(labels.catalog.borrow().blank_map_pages.clone());
        Self { labels, volume, untouched }
    }

    /// The runs of pages that are not blank.
    pub fn stored(&self) -> Ranges {
        let mut stored: Ranges = std::iter::once(0..chunk_map::pages(self.volume.size_bytes())).collect();
        self.labels.catalog.borrow().blank_map_pages.iter().for_each(|blank| stored.remove(&blank));
        stored
    }

    /// Makes sure that the page's section exists.
    pub async fn prepare(&self, page: u64) -> Result {
        let (volume_bytes, pool) = (self.volume.size_bytes(), self.labels.catalog.borrow().id);
        let section = align_out(&(page..page + 1), chunk_map::section_pages(volume_bytes));
        let section = section.start..section.end.min(chunk_map::room_pages(volume_bytes));
        if !self.labels.catalog.borrow().blank_map_pages.overlaps(&section) {
            return Ok(());
        }
        self.untouched.borrow_mut().remove(&section);
        let mut empty = Buffer::zeroed(((section.end - section.start) * PAGE_BYTES) as usize);
        for (number, page) in section.clone().zip(empty.chunks_mut(PAGE_BYTES as usize)) {
            chunk_map::encode(pool, number, 0, &[], page);
        }
        for copy in 0..2 {
            let offset = chunk_map::page_offset(volume_bytes, copy, section.start);
            self.volume.write_over(offset, &empty, Prior::Undefined).await?;
            Barrier::ChunkMap.wait(self.volume.flush()).await?;
        }
        self.labels.change(|catalog| catalog.blank_map_pages.remove(&section)).await
    }

    /// The first byte of the map's room, within `range`, that has been written, or with `or_begun` is being written.
    pub fn first_written(&self, range: &Range<u64>, or_begun: bool) -> Option<u64> {
        let (catalog, untouched) = (self.labels.catalog.borrow(), self.untouched.borrow());
        let (blank, room) = (
            if or_begun { &*untouched } else { &catalog.blank_map_pages },
            chunk_map::room_pages(self.volume.size_bytes()),
        );
        (0..2).find_map(|copy| {
            let [start, end] =
                [range.start, range.end].map(|at| (at / PAGE_BYTES).saturating_sub(copy * room).min(room));
            let first = blank.within(start..end).next().filter(|run| run.start == start).map_or(start, |run| run.end);
            (first < end).then_some((copy * room + first) * PAGE_BYTES)
        })
    }
}
