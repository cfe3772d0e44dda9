//! Makes writes durable in one round: each batch has a page here, which is flushed together with its data.
//!
//! A page names the batch's slots with their checksums, so a start can tell whether the data got there. Batches enter
//! the index, and are acknowledged, in the order of their pages. A commit takes over all that had entered when it began.

use std::cell::Cell;
use std::ops::Range;

use hotblock_block::{PAGE_BYTES, Pages, SharedPages};
use hotblock_format::journal::{Page, Ring};
use hotblock_format::records::{Bodies, LogStart};
use hotblock_policy::Entry;

use super::entry_source::stored;
use crate::group::{Checksums, Eras};

const FEWEST_PAGES: u64 = 24;
/// A tenant's log takes a page for so many bytes of its slots.
const SLOT_BYTES_A_PAGE: u64 = 64 * PAGE_BYTES;

pub(crate) struct WriteLog {
    pub ring: Ring,
    nonce: u64,
    /// How many of the ring's pages it uses at a time.
    room: Cell<u64>,
    /// The first page that a start would read, and what the running commit will make that.
    tail: Cell<u64>,
    committing: Cell<u64>,
    /// Pages before this one are durable on every side, with their data.
    confirmed: Cell<u64>,
    entered: Cell<u64>,
    head: Cell<u64>,
}

impl WriteLog {
    pub fn new(ring: Ring, nonce: u64) -> Self {
        let [tail, committing, confirmed, entered, head] = Default::default();
        Self { ring, nonce, room: Cell::new(ring.log_pages()), tail, committing, confirmed, entered, head }
    }

    pub fn nonce(&self) -> u64 {
        self.nonce
    }

    pub fn set_room(&self, slot_bytes: u64) {
        self.room.set((slot_bytes / SLOT_BYTES_A_PAGE).max(FEWEST_PAGES).min(self.ring.log_pages()));
    }

    /// The sequence numbers of those that a start would read, or that are being written.
    pub fn live_pages(&self) -> Range<u64> {
        self.tail.get()..self.head.get()
    }

    pub fn is_half_full(&self) -> bool {
        self.head.get() - self.tail.get() >= self.room.get() / 2
    }

    pub fn is_full(&self) -> bool {
        self.head.get() - self.tail.get() >= self.room.get()
    }

    /// Adds one write, whose entries are in a row, to a page.
    #[inline]
    pub fn add(
        page: &mut Bodies,
        block: u32,
        indexes: Range<u16>,
        entries: &[Entry],
        checksums: &Checksums,
        eras: &Eras,
    ) {
        page.add(block, indexes, entries.iter().map(|entry| (stored(*entry, eras), checksums.of(entry.place()))));
    }

    /// Returns the next page, with its position. The log must not be full.
    pub fn append(&self, page: &Bodies) -> (u64, SharedPages) {
        assert!(page.page_count() == 1 && !self.is_full(), "a batch has one page, and waits for its place");
        let (sequence, mut bytes) = (self.head.replace(self.head.get() + 1), Pages::new(PAGE_BYTES as usize));
        for (body, _) in page.pages() {
            let page = Page { sequence, batch: self.confirmed.get(), nonce: self.nonce, body, ..Page::default() };
            self.ring.encode(self.ring.position(sequence), &page, &mut bytes);
        }
        (self.ring.position(sequence), bytes.share())
    }

    /// The oldest batch in flight is in the index now. A side that is out may still be trusted after a crash, and lack it.
    pub fn enter(&self, is_on_every_side: bool) {
        self.entered.update(|entered| entered + 1);
        if is_on_every_side {
            self.confirmed.set(self.entered.get());
        }
    }

    /// Returns where the log will begin.
    pub fn begin_commit(&self) -> LogStart {
        self.committing.set(self.entered.get());
        LogStart { sequence: self.entered.get(), nonce: self.nonce }
    }

    pub fn end_commit(&self) {
        self.tail.set(self.committing.get());
    }
}
