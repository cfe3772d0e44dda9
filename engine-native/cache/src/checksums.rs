//! A CRC32C for each 4 KiB page of a group's slots, so that a small read checks only what it reads.

use hotblock_block::{PAGE_BYTES, will_need};
use hotblock_format::checksum;

const PAGE: usize = PAGE_BYTES as usize;
const CHUNK: usize = 1 << 14;

/// In chunks that are made when first used, so that a large cache costs RAM only as it fills.
#[derive(Default)]
pub(crate) struct Checksums(Vec<Option<Box<[u32]>>>);

impl Checksums {
    fn get(&self, page: usize) -> Option<&u32> {
        Some(&self.0.get(page / CHUNK)?.as_ref()?[page % CHUNK])
    }

    #[inline]
    pub fn anticipate(&self, page: usize) {
        self.get(page).into_iter().for_each(will_need);
    }

    fn set(&mut self, page: usize, sum: u32) {
        if self.0.len() <= page / CHUNK {
            self.0.resize_with(page / CHUNK + 1, || None);
        }
        self.0[page / CHUNK].get_or_insert_with(|| vec![0; CHUNK].into())[page % CHUNK] = sum;
    }

    /// Those of one slot, which never lie in two chunks.
    pub fn of(&self, first_page: usize, pages: usize) -> &[u32] {
        &self.0[first_page / CHUNK].as_ref().expect("a slot in use has checksums")[first_page % CHUNK..][..pages]
    }

    /// Gives back the RAM of pages from this one on.
    pub fn truncate(&mut self, pages: usize) {
        self.0.truncate(pages.div_ceil(CHUNK));
    }

    pub fn restore(&mut self, first_page: usize, sums: impl Iterator<Item = u32>) {
        (first_page..).zip(sums).for_each(|(page, sum)| self.set(page, sum));
    }

    pub fn record(&mut self, first_page: usize, data: &[u8]) {
        (first_page..).zip(data.chunks(PAGE)).for_each(|(page, bytes)| self.set(page, checksum(bytes)));
    }

    pub fn matches(&self, first_page: usize, data: &[u8]) -> bool {
        (first_page..).zip(data.chunks(PAGE)).all(|(page, bytes)| self.get(page) == Some(&checksum(bytes)))
    }
}
