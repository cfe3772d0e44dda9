//! The pages of a group's metadata. `docs/format.md` tells how they fit together, and [`crate::records`] what is in them.

use hotblock_block::PAGE_BYTES;
use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::{Area, CacheId, GroupId, SsdLayout, checksum};

/// What is written. Version 1 is read, and then migrated.
pub const VERSION: u16 = 2;
/// A journal that no other names begins with two pages that take turns in saying where it starts.
pub const START_PAGES: u64 = 2;
/// The sweep's cursor rises by this much in a lap over all blocks.
pub const LAP: u64 = 1 << 32;
const PAGE: usize = PAGE_BYTES as usize;

/// The sweep visits blocks in the order of this with its bits reversed, which outlasts a restart.
#[inline]
pub fn block_hash(number: u32) -> u32 {
    let mixed = u64::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed >> 32 ^ mixed >> 17) as u32
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Header {
    /// Of the rest of the page.
    checksum: U32,
    version: U16,
    body_bytes: U16,
    cache: [u8; 16],
    group: [u8; 16],
    position: U32,
    previous: U32,
    sequence: U64,
    batch: U64,
    cursor: U64,
    nonce: U64,
}

const _: () = assert!(size_of::<Header>() == 80);
pub const BODY_BYTES: usize = PAGE - size_of::<Header>();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    WriteLog,
    Dirty,
    Clean,
    Usage,
    /// The one journal of format 1.
    FirstFormat,
}

/// An area whose pages are written in turn, and whose they are.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    pub cache: CacheId,
    pub group: GroupId,
    pub kind: Kind,
    pub area: Area,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Page<'a> {
    /// In a start page: that of the log's first page.
    pub sequence: u64,
    /// All before this page was durable when it was written. In a journal, that is its batch's first.
    pub batch: u64,
    /// The checksum of the page before.
    pub previous: u32,
    /// How far the sweep has come by the end of this page.
    pub cursor: u64,
    /// New at each start, so that no page follows one that replaced its predecessor.
    pub nonce: u64,
    pub body: &'a [u8],
}

impl Ring {
    pub fn new(cache: CacheId, group: GroupId, layout: &SsdLayout, kind: Kind) -> Self {
        let area = match kind {
            Kind::WriteLog => layout.write_log(),
            Kind::Dirty => layout.dirty_journal(),
            Kind::Clean => layout.clean_journal(),
            Kind::Usage => layout.usage(),
            Kind::FirstFormat => layout.first_format_journal(),
        };
        Self { cache, group, kind, area }
    }

    /// Whether it has start pages, and its batches open with marks.
    pub fn leads(&self) -> bool {
        matches!(self.kind, Kind::Dirty | Kind::FirstFormat)
    }

    /// How many pages take turns.
    pub fn log_pages(&self) -> u64 {
        self.area.pages - START_PAGES * u64::from(self.leads())
    }

    /// Which page of the area holds the one with this sequence number.
    pub fn position(&self, sequence: u64) -> u64 {
        START_PAGES * u64::from(self.leads()) + sequence % self.log_pages()
    }

    /// How many pages follow each other in the area, from the one with this sequence number on.
    pub fn pages_in_a_row(&self, sequence: u64) -> u64 {
        self.log_pages() - sequence % self.log_pages()
    }

    /// The version and the position in a page's header. Counting from the SSD's start tells one area's pages from another's.
    fn stamp(&self, position: u64) -> (u16, u32) {
        match self.kind {
            Kind::FirstFormat => (1, position as u32),
            _ => (VERSION, (self.area.offset / PAGE_BYTES + position) as u32),
        }
    }

    /// Returns the page's checksum.
    pub fn encode(&self, position: u64, page: &Page, into: &mut [u8]) -> u32 {
        let (version, position) = self.stamp(position);
        let (header, body) = Header::mut_from_prefix(into).expect("a whole page");
        *header = Header {
            checksum: 0.into(),
            version: version.into(),
            body_bytes: (page.body.len() as u16).into(),
            cache: self.cache.0.into_bytes(),
            group: self.group.0.into_bytes(),
            position: position.into(),
            previous: page.previous.into(),
            sequence: page.sequence.into(),
            batch: page.batch.into(),
            cursor: page.cursor.into(),
            nonce: page.nonce.into(),
        };
        body[..page.body.len()].copy_from_slice(page.body);
        body[page.body.len()..].fill(0);
        let sum = checksum(&into[4..]);
        into[..4].copy_from_slice(&sum.to_le_bytes());
        sum
    }

    /// The page and its checksum, if it is undamaged and was written to this place of this ring.
    pub fn decode<'a>(&self, position: u64, bytes: &'a [u8]) -> Option<(Page<'a>, u32)> {
        let (header, body) = Header::ref_from_prefix(bytes).ok()?;
        let page = Page {
            sequence: header.sequence.get(),
            batch: header.batch.get(),
            previous: header.previous.get(),
            cursor: header.cursor.get(),
            nonce: header.nonce.get(),
            body: body.get(..header.body_bytes.get().into())?,
        };
        let intact = (header.cache, header.group) == (self.cache.0.into_bytes(), self.group.0.into_bytes())
            && (header.version.get(), header.position.get()) == self.stamp(position)
            && (page.sequence | page.batch | page.cursor) < u64::MAX / 2
            && header.checksum.get() == checksum(&bytes[4..]);
        intact.then_some((page, header.checksum.get()))
    }
}
