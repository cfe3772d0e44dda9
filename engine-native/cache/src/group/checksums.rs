//! A CRC32C for each 4 KiB page of a group's slots, so that a small read checks only what it reads.

use hotblock_block::{PAGE_BYTES, will_need};
use hotblock_format::checksum;

const PAGE: usize = PAGE_BYTES as usize;
const CHUNK: usize = 1 << 12;

pub(crate) struct Checksums {
    /// They are made when first used, so that a large cache costs RAM only as it fills.
    chunks: Vec<Option<Box<[u32; CHUNK]>>>,
    pages_a_slot: usize,
}

impl Checksums {
    pub fn new(sub_block_bytes: u64) -> Self {
        Self { chunks: Vec::new(), pages_a_slot: (sub_block_bytes / PAGE_BYTES) as usize }
    }

    pub fn sub_block_bytes(&self) -> u64 {
        (self.pages_a_slot * PAGE) as u64
    }

    #[inline]
    pub fn anticipate(&self, slot: u32) {
        self.get(self.page(slot)).into_iter().for_each(will_need);
    }

    /// Those of one slot, which never lie in two chunks.
    #[inline]
    pub fn of(&self, slot: u32) -> &[u32] {
        let chunk = self.chunks[self.page(slot) / CHUNK].as_ref().expect("a slot in use has checksums");
        &chunk[self.page(slot) % CHUNK..][..self.pages_a_slot]
    }

    /// Gives back the RAM of slots from this one on.
    pub fn truncate(&mut self, slots: u32) {
        self.chunks.truncate(self.page(slots).div_ceil(CHUNK));
    }

    #[inline]
    pub fn restore(&mut self, slot: u32, sums: impl Iterator<Item = u32>) {
        (self.page(slot)..).zip(sums).for_each(|(page, sum)| self.set(page, sum));
    }

    #[inline]
    pub fn record(&mut self, slot: u32, data: &[u8]) {
        self.restore(slot, data.chunks(PAGE).map(checksum));
    }

    #[inline]
    pub fn matches(&self, slot: u32, within: u64, data: &[u8]) -> bool {
        let first = self.page(slot) + within as usize / PAGE;
        (first..).zip(data.chunks(PAGE)).all(|(page, bytes)| self.get(page) == Some(&checksum(bytes)))
    }

    #[inline]
    fn page(&self, slot: u32) -> usize {
        slot as usize * self.pages_a_slot
    }

    #[inline]
    fn get(&self, page: usize) -> Option<&u32> {
        Some(&self.chunks.get(page / CHUNK)?.as_ref()?[page % CHUNK])
    }

    #[inline]
    fn set(&mut self, page: usize, sum: u32) {
        if self.chunks.len() <= page / CHUNK {
            self.chunks.resize_with(page / CHUNK + 1, || None);
        }
        let zeros = || vec![0; CHUNK].try_into().expect("it has that length");
        self.chunks[page / CHUNK].get_or_insert_with(zeros)[page % CHUNK] = sum;
    }
}
