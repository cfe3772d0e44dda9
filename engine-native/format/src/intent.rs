//! A mirror's map of the regions whose sides may differ. Each member has two pages of it, written by turns.

use hotblock_block::{Buffer, PAGE_BYTES};
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::label::DISK_LABEL_BYTES;
use crate::{GroupId, checksum};

pub const WORDS: usize = 64;
pub const REGIONS: u64 = WORDS as u64 * 64;
const VERSION: u32 = 1;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Page {
    /// Of the other fields.
    checksum: U32,
    version: U32,
    stamp: [u8; 16],
    generation: U64,
    words: [U64; WORDS],
}

pub fn page_offset(generation: u64) -> u64 {
    DISK_LABEL_BYTES + generation % 2 * PAGE_BYTES
}

pub fn encode(stamp: GroupId, generation: u64, words: &[u64; WORDS]) -> Buffer {
    let mut page = Page {
        checksum: 0.into(),
        version: VERSION.into(),
        stamp: stamp.0.into_bytes(),
        generation: generation.into(),
        words: words.map(U64::new),
    };
    page.checksum = checksum(&page.as_bytes()[4..]).into();
    let mut bytes = Buffer::zeroed(PAGE_BYTES as usize);
    bytes[..size_of::<Page>()].copy_from_slice(page.as_bytes());
    bytes
}

/// The generation and the words, if this is a page with that stamp, undamaged.
pub fn decode(stamp: GroupId, bytes: &[u8]) -> Option<(u64, [u64; WORDS])> {
    let (page, _) = Page::ref_from_prefix(bytes).ok()?;
    let intact = page.checksum.get() == checksum(&page.as_bytes()[4..])
        && page.version.get() == VERSION
        && page.stamp == stamp.0.into_bytes()
        && page.generation.get() < u64::MAX / 2;
    intact.then(|| (page.generation.get(), page.words.map(|word| word.get())))
}
