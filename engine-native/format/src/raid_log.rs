//! The log of a parity group's member: what is about to be written in place on that member, data and parity alike.
//!
//! The log has two halves, which are filled by turns. A record is a header page, then its blocks.

use hotblock_block::{Buffer, MIB, PAGE_BYTES};
use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

use crate::label::DISK_LABEL_BYTES;
use crate::{Extent, GroupId, Member, checksum};

pub const MOST_BLOCKS: usize = 333;
const PAGE: usize = PAGE_BYTES as usize;
const VERSION: u16 = 1;
/// A start after a crash reads one half.
pub const LONGEST_BYTES: u64 = 64 * MIB;
pub const SHORTEST_BYTES: u64 = 4 * MIB;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Block {
    offset_bytes: U64,
    length_bytes: U32,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Page {
    /// Of the rest of the page.
    checksum: U32,
    version: U16,
    count: U16,
    stamp: [u8; 16],
    offset: U64,
    previous: U32,
    payload_checksum: U32,
    batch: U64,
    committed: U64,
    settled: U64,
    members: [u8; 32],
    blocks: [Block; MOST_BLOCKS],
    unused: U32,
}

const _: () = assert!(size_of::<Page>() == PAGE);

/// Where a record lies, and what it follows. Neither an old record nor a host's data can pass for the next one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub offset: u64,
    /// The checksum of the header before it in its half, or 0.
    pub previous: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Header {
    pub batch: u64,
    /// The last batch with blocks that was durable on all its members.
    pub committed: u64,
    /// This member's blocks are durable in place, up to this batch.
    pub settled: u64,
    /// Those that have a record of this batch, by their places in the catalog.
    pub members: Vec<usize>,
    /// Whole pages, counted from the start of the member's data.
    pub blocks: Vec<Extent>,
}

pub fn half_bytes(member: &Member) -> u64 {
    (member.data_offset_bytes - DISK_LABEL_BYTES).min(LONGEST_BYTES) / 2
}

pub fn start_of(member: &Member, half: u64) -> Place {
    Place { offset: DISK_LABEL_BYTES + half * half_bytes(member), previous: 0 }
}

impl Header {
    pub fn payload_bytes(&self) -> u64 {
        self.blocks.iter().map(|block| block.length_bytes).sum()
    }

    /// Returns the record, and the next one's place.
    pub fn encode<'a>(&self, stamp: GroupId, place: Place, blocks: impl Iterator<Item = &'a [u8]>) -> (Buffer, Place) {
        let mut record = Buffer::zeroed(PAGE + self.payload_bytes() as usize);
        let mut end = PAGE;
        for block in blocks {
            record[end..][..block.len()].copy_from_slice(block);
            end += block.len();
        }
        let mut page = Page::new_zeroed();
        page.version = VERSION.into();
        page.count = (self.blocks.len() as u16).into();
        page.stamp = stamp.0.into_bytes();
        page.offset = place.offset.into();
        page.previous = place.previous.into();
        page.payload_checksum = checksum(&record[PAGE..]).into();
        page.batch = self.batch.into();
        page.committed = self.committed.into();
        page.settled = self.settled.into();
        self.members.iter().for_each(|member| page.members[member / 8] |= 1 << (member % 8));
        for (stored, block) in page.blocks[..self.blocks.len()].iter_mut().zip(&self.blocks) {
            *stored =
                Block { offset_bytes: block.offset_bytes.into(), length_bytes: (block.length_bytes as u32).into() };
        }
        page.checksum = checksum(&page.as_bytes()[4..]).into();
        record[..PAGE].copy_from_slice(page.as_bytes());
        (record, Place { offset: place.offset + end as u64, previous: page.checksum.get() })
    }

    /// The header that belongs at `place`, if `bytes` are one, with its payload's checksum and the next one's place.
    pub fn decode(stamp: GroupId, member: &Member, place: Place, bytes: &[u8]) -> Option<(Self, u32, Place)> {
        let page = Page::ref_from_bytes(bytes).ok()?;
        let blocks = page.blocks.get(..page.count.get().into())?.iter();
        let header = Self {
            batch: page.batch.get(),
            committed: page.committed.get(),
            settled: page.settled.get(),
            members: (0..256).filter(|member| page.members[member / 8] >> (member % 8) & 1 == 1).collect(),
            blocks: blocks
                .map(|block| Extent {
                    offset_bytes: block.offset_bytes.get(),
                    length_bytes: block.length_bytes.get().into(),
                })
                .collect(),
        };
        let fits = |block: &Extent| {
            (block.offset_bytes | block.length_bytes).is_multiple_of(PAGE_BYTES)
                && block.length_bytes > 0
                && block.offset_bytes.saturating_add(block.length_bytes) <= member.data_bytes
        };
        let intact = page.checksum.get() == checksum(&bytes[4..])
            && page.version.get() == VERSION
            && page.stamp == stamp.0.into_bytes()
            && (page.offset.get(), page.previous.get()) == (place.offset, place.previous)
            && header.committed.max(header.settled) < header.batch
            && header.batch < u64::MAX / 2
            && header.blocks.iter().all(fits);
        let next = Place { offset: place.offset + PAGE_BYTES + header.payload_bytes(), previous: page.checksum.get() };
        intact.then(|| (header, page.payload_checksum.get(), next))
    }
}
