//! The pages of a pool's checksums and maps. Each is stored twice, and its copies are never written at the same time.

use hotblock_block::PAGE_BYTES;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

use crate::{BAND_BYTES, CHUNK_BYTES, PoolId, STRIP_BYTES, checksum};

pub const WORDS: usize = 960;
/// The addresses that a page of checksums covers.
pub const SPAN_BYTES: u64 = WORDS as u64 * PAGE_BYTES;
pub const PAGES_A_BAND: u64 = BAND_BYTES / SPAN_BYTES;
/// Of a leaf, and of a directory, which the leaves that it describes follow.
pub const ENTRIES: u64 = WORDS as u64 / 4;
/// Directories lie this far apart.
pub const PAGES_A_CHUNK: u64 = CHUNK_BYTES / PAGE_BYTES;
/// Stands for a page of data without a checksum.
pub const NO_CHECKSUM: u32 = 0;
/// With version 1, an empty page of the log would pass for a page of a table.
const VERSION: u32 = 2;
const SEAL: u32 = 0x9e37_79b1;

const _: () = assert!(2 * PAGES_A_BAND * PAGE_BYTES == STRIP_BYTES && ENTRIES < PAGES_A_CHUNK);

pub type Words = [u32; WORDS];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PageId {
    /// By the first address that it covers, in spans.
    Checksums(u64),
    /// By its place in the map area.
    Map(u64),
}

impl PageId {
    pub(crate) fn encode(self) -> u64 {
        match self {
            Self::Checksums(number) => 2 * number,
            Self::Map(number) => 2 * number + 1,
        }
    }

    pub(crate) fn decode(word: u64) -> Self {
        if word.is_multiple_of(2) { Self::Checksums(word / 2) } else { Self::Map(word / 2) }
    }
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Page {
    /// Of the rest of the page.
    checksum: U32,
    version: U32,
    pool: [u8; 16],
    id: U64,
    generation: U64,
    stamp: u8,
    unused: [u8; 215],
    words: [U32; WORDS],
}

const _: () = assert!(size_of::<Page>() as u64 == PAGE_BYTES);

/// The word that is stored for a page of data.
#[inline]
pub fn data_checksum(page: &[u8]) -> u32 {
    checksum(page).max(NO_CHECKSUM + 1)
}

/// For a page of a table or of the log. A CRC alone is linear, so parity could make a valid page out of three others.
pub fn seal(page: &[u8]) -> u32 {
    checksum(&page[4..]).wrapping_mul(SEAL)
}

/// Whether a page of a table, a strip map or the log is undamaged, whichever page it is.
pub fn checks_itself(page: &[u8]) -> bool {
    let plain = checksum(&page[4..]);
    [plain.wrapping_mul(SEAL), plain].iter().any(|sum| page[..4] == sum.to_le_bytes())
}

/// Of two such pages for one place, the one that was written later has more of this.
pub fn recency(page: &[u8]) -> Option<(u64, u64)> {
    Page::ref_from_bytes(page).ok().map(|page| (page.id.get(), page.generation.get()))
}

/// What a page says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub id: PageId,
    pub generation: u64,
    /// In a page of checksums, that of its band.
    pub stamp: Stamp,
}

impl Header {
    pub fn encode(self, pool: PoolId, words: &Words, into: &mut [u8]) {
        let mut page = Page::new_zeroed();
        page.version = VERSION.into();
        page.pool = pool.0.into_bytes();
        (page.id, page.generation, page.stamp) = (self.id.encode().into(), self.generation.into(), self.stamp.0);
        page.words = words.map(U32::new);
        page.checksum = seal(page.as_bytes()).into();
        into.copy_from_slice(page.as_bytes());
    }

    /// Nothing unless this is a page of a table of that pool, undamaged.
    pub fn decode(pool: PoolId, bytes: &[u8]) -> Option<(Self, Words)> {
        let page = Page::ref_from_bytes(bytes).ok()?;
        let intact =
            page.checksum.get() == seal(bytes) && page.version.get() == VERSION && page.pool == pool.0.into_bytes();
        let header =
            Self { id: PageId::decode(page.id.get()), generation: page.generation.get(), stamp: Stamp(page.stamp) };
        intact.then(|| (header, page.words.map(|word| word.get())))
    }
}

/// Counts the writes of a band's checksums, from 1 to 255 and round again. The map area has it too, since both copies of
/// them lie on one disk, which may lose both writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(u8);

impl Stamp {
    /// How many bands a chunk of the map area has stamps for.
    pub const A_CHUNK: u64 = (PAGES_A_CHUNK - 1 - ENTRIES) * 4 * WORDS as u64;

    /// The page of the map area, and the word, that hold a band's.
    pub fn place(band: u64) -> (u64, usize) {
        let word = band % Self::A_CHUNK / 4;
        (band / Self::A_CHUNK * PAGES_A_CHUNK + 1 + ENTRIES + word / WORDS as u64, word as usize % WORDS)
    }

    pub fn in_word(band: u64, word: u32) -> Self {
        Self(word.to_le_bytes()[band as usize % 4])
    }

    pub fn put_into(self, band: u64, word: u32) -> u32 {
        let mut bytes = word.to_le_bytes();
        bytes[band as usize % 4] = self.0;
        u32::from_le_bytes(bytes)
    }

    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0 % 255 + 1)
    }

    /// The map area's is written last, so a crash may leave that one behind.
    pub fn is_behind(self, recorded: Self) -> bool {
        recorded.0 != 0 && (self.0 == 0 || self.0.wrapping_sub(recorded.0) >= 128)
    }
}

/// A leaf's entry for a chunk at this address, or for a hole.
pub fn chunk_entry(address: Option<u64>) -> [u32; 4] {
    let number = address.map_or(0, |address| address / CHUNK_BYTES + 1);
    [number as u32, (number >> 32) as u32, 0, 0]
}

pub fn chunk_address(entry: &[u32]) -> Option<u64> {
    (u64::from(entry[1]) << 32 | u64::from(entry[0])).checked_sub(1).map(|number| number.saturating_mul(CHUNK_BYTES))
}

/// What a directory says of a leaf. One without entries is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeafEntry {
    pub map: u32,
    /// Its place in the map: in leaves, or in a map of runs the first page that it covers.
    pub number: u64,
    pub sums: LeafSums,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeafSums {
    pub entries: u8,
    /// Those of its runs, or its bits that are set. A leaf of chunks has none.
    pub pages: u32,
    /// Those of them that take no space.
    pub empty_pages: u32,
}

impl LeafEntry {
    pub fn encode(self) -> [u32; 4] {
        let LeafSums { entries, pages, empty_pages } = self.sums;
        [self.map, u32::from(entries) | pages << 8, self.number as u32, (self.number >> 32) as u32 | empty_pages << 8]
    }

    pub fn decode(entry: &[u32]) -> Self {
        let sums = LeafSums { entries: entry[1] as u8, pages: entry[1] >> 8, empty_pages: entry[3] >> 8 };
        Self { map: entry[0], number: u64::from(entry[3] & 0xff) << 32 | u64::from(entry[2]), sums }
    }
}
