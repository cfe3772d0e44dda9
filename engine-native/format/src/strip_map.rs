//! The map of a zone's strips that have been written. The others read as zeros, whatever the disks hold.
//!
//! It is stored twice at the start of the zone, in pages that check themselves. The two
//! copies of a page are never written at the same time, so one of them is always whole.

use hotblock_block::{MIB, PAGE_BYTES};
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

use crate::{PoolId, STRIP_BYTES, checksum};

pub const WORDS_A_PAGE: usize = 507;
pub const STRIPS_A_PAGE: u64 = WORDS_A_PAGE as u64 * 64;
/// How many of the map's own pages fill a strip.
pub const PAGES_A_STRIP: u64 = STRIP_BYTES / PAGE_BYTES;
const VERSION: u32 = 1;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Page {
    /// Of the rest of the page.
    checksum: U32,
    version: U32,
    pool: [u8; 16],
    number: U64,
    generation: U64,
    words: [U64; WORDS_A_PAGE],
}

const _: () = assert!(size_of::<Page>() as u64 == PAGE_BYTES);

/// The pages of one copy.
pub fn pages(zone_bytes: u64) -> u64 {
    zone_bytes.div_ceil(STRIP_BYTES).div_ceil(STRIPS_A_PAGE)
}

/// The room for both copies.
pub fn area_bytes(zone_bytes: u64) -> u64 {
    (2 * pages(zone_bytes) * PAGE_BYTES).next_multiple_of(MIB)
}

/// The room for one copy, in pages.
pub fn room_pages(zone_bytes: u64) -> u64 {
    area_bytes(zone_bytes) / 2 / PAGE_BYTES
}

/// The map is first written a section at a time, when a strip in it is. There are at most 1,024.
pub fn section_pages(zone_bytes: u64) -> u64 {
    room_pages(zone_bytes).div_ceil(1024).next_multiple_of(4 * PAGES_A_STRIP)
}

pub fn page_offset(zone_bytes: u64, copy: u64, number: u64) -> u64 {
    copy * area_bytes(zone_bytes) / 2 + number * PAGE_BYTES
}

pub fn encode(pool: PoolId, number: u64, generation: u64, words: &[u64], into: &mut [u8]) {
    let mut page = Page::new_zeroed();
    page.version = VERSION.into();
    page.pool = pool.0.into_bytes();
    page.number = number.into();
    page.generation = generation.into();
    page.words.iter_mut().zip(words).for_each(|(stored, word)| stored.set(*word));
    page.checksum = checksum(&page.as_bytes()[4..]).into();
    into.copy_from_slice(page.as_bytes());
}

/// The generation and the words, if this is that page of that pool, undamaged.
pub fn decode(pool: PoolId, number: u64, bytes: &[u8]) -> Option<(u64, impl Iterator<Item = u64>)> {
    let page = Page::ref_from_bytes(bytes).ok()?;
    let intact = page.checksum.get() == checksum(&bytes[4..])
        && page.version.get() == VERSION
        && page.pool == pool.0.into_bytes()
        && page.number.get() == number
        && page.generation.get() < u64::MAX / 2;
    intact.then(|| (page.generation.get(), page.words.iter().map(|word| word.get())))
}
