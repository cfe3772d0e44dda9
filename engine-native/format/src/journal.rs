//! The pages of a group's journal. `docs/format.md` tells how they fit together.
//!
//! There is one kind of record: "of this block's sub-blocks in this range, exactly these are cached". So a record
//! can be repeated, and the last one holds.

use std::ops::Range;

use hotblock_block::PAGE_BYTES;
use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::{CacheId, GroupId, Marks, checksum, take};

/// A ring begins with two pages that take turns in saying where the log starts.
pub const START_PAGES: u64 = 2;
pub const RECORD_HEADER_BYTES: usize = 8;
/// The sweep's cursor rises by this much in a lap over all blocks.
pub const LAP: u64 = 1 << 32;
const VERSION: u16 = 1;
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

/// Whose journal it is, and how many pages of log its ring holds.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    pub cache: CacheId,
    pub group: GroupId,
    pub log_pages: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Page<'a> {
    /// In a start page: that of the log's first page.
    pub sequence: u64,
    /// The sequence number of its batch's first page. All before that was durable when this was written.
    pub batch: u64,
    /// The checksum of the page before.
    pub previous: u32,
    /// How far the sweep has come by the end of this page.
    pub cursor: u64,
    /// New at each start, so that no page follows one that replaced its predecessor.
    pub nonce: u64,
    pub body: &'a [u8],
}

/// A cached sub-block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredEntry {
    pub index: u16,
    pub is_dirty: bool,
    pub is_transient: bool,
    /// A bit for each side that holds it.
    pub sides: u8,
    pub slot: u32,
}

pub struct Record<'a> {
    pub block: u32,
    pub indexes: Range<u16>,
    entries: &'a [u8],
    entry_bytes: usize,
}

pub fn entry_bytes(sub_block_bytes: u64) -> usize {
    6 + 4 * (sub_block_bytes / PAGE_BYTES) as usize
}

impl Ring {
    /// Which page of the ring holds this page of the log.
    pub fn position(&self, sequence: u64) -> u64 {
        START_PAGES + sequence % self.log_pages
    }

    /// Returns the page's checksum.
    pub fn encode(&self, position: u64, page: &Page, into: &mut [u8]) -> u32 {
        let (header, body) = Header::mut_from_prefix(into).expect("a whole page");
        *header = Header {
            checksum: 0.into(),
            version: VERSION.into(),
            body_bytes: (page.body.len() as u16).into(),
            cache: self.cache.0.into_bytes(),
            group: self.group.0.into_bytes(),
            position: (position as u32).into(),
            previous: page.previous.into(),
            sequence: page.sequence.into(),
            batch: page.batch.into(),
            cursor: page.cursor.into(),
            nonce: page.nonce.into(),
        };
        body[..page.body.len()].copy_from_slice(page.body);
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
            && header.version.get() == VERSION
            && u64::from(header.position.get()) == position
            && (page.sequence | page.batch | page.cursor) < u64::MAX / 2
            && header.checksum.get() == checksum(&bytes[4..]);
        intact.then_some((page, header.checksum.get()))
    }
}

impl<'a> Page<'a> {
    /// The marks, which open each batch, and the records. Nothing if they are malformed.
    pub fn contents(&self, sub_block_bytes: u64) -> Option<(Option<Marks>, Vec<Record<'a>>)> {
        let (mut rest, entry_bytes, mut records) = (self.body, entry_bytes(sub_block_bytes), Vec::new());
        let marks = if self.sequence == self.batch { Some(Marks::decode(&mut rest)?) } else { None };
        while !rest.is_empty() {
            let (block, packed) = (u32::from_le_bytes(take(&mut rest)?), u32::from_le_bytes(take(&mut rest)?));
            let (first, length, count) = ((packed & 0x3ff) as u16, (packed >> 10 & 0x7ff) as u16, packed >> 21);
            let entries = rest.split_off(..count as usize * entry_bytes)?;
            let record = Record { block, indexes: first..first + length, entries, entry_bytes };
            let mut lowest = first;
            let in_order = record.entries().all(|(entry, _)| {
                (std::mem::replace(&mut lowest, entry.index + 1)..first + length).contains(&entry.index)
            });
            records.push(in_order.then_some(record)?);
        }
        Some((marks, records))
    }
}

impl<'a> Record<'a> {
    /// Each with the checksums of its pages.
    pub fn entries(&self) -> impl Iterator<Item = (StoredEntry, impl Iterator<Item = u32>)> {
        self.entries.chunks(self.entry_bytes).map(|bytes| {
            let (bits, words) = (u16::from_le_bytes([bytes[0], bytes[1]]), bytes[2..].as_chunks().0);
            let place = u32::from_le_bytes(words[0]);
            let entry = StoredEntry {
                index: bits & 0x3ff,
                is_dirty: bits >> 10 & 1 == 1,
                is_transient: bits >> 11 & 1 == 1,
                sides: (place >> 30) as u8,
                slot: place & ((1 << 30) - 1),
            };
            (entry, words[1..].iter().map(|word| u32::from_le_bytes(*word)))
        })
    }
}

/// The bodies of one batch's pages, each with the sweep's cursor at its end.
pub struct Bodies {
    pub pages: Vec<(Vec<u8>, u64)>,
    entry_bytes: usize,
}

impl Bodies {
    pub fn new(sub_block_bytes: u64, marks: &Marks, cursor: u64) -> Self {
        let mut first = Vec::with_capacity(BODY_BYTES);
        marks.encode(&mut first);
        Self { pages: vec![(first, cursor)], entry_bytes: entry_bytes(sub_block_bytes) }
    }

    /// What has been added, with the unused ends of full pages.
    pub fn bytes(&self) -> usize {
        (self.pages.len() - 1) * BODY_BYTES + self.pages.last().map_or(0, |(body, _)| body.len())
    }

    pub fn set_cursor(&mut self, cursor: u64) {
        self.last().1 = cursor;
    }

    /// Adds a record, cut in several where a page ends.
    pub fn add<'s>(
        &mut self,
        block: u32,
        mut indexes: Range<u16>,
        mut entries: &[StoredEntry],
        sums: impl Fn(u32) -> &'s [u32],
    ) {
        while !indexes.is_empty() {
            let entry_bytes = self.entry_bytes;
            if self.last().0.len() + RECORD_HEADER_BYTES + entry_bytes > BODY_BYTES {
                let cursor = self.last().1;
                self.pages.push((Vec::with_capacity(BODY_BYTES), cursor));
            }
            let body = &mut self.last().0;
            let fitting;
            (fitting, entries) =
                entries.split_at(entries.len().min((BODY_BYTES - RECORD_HEADER_BYTES - body.len()) / entry_bytes));
            let end = entries.first().map_or(indexes.end, |next| next.index);
            let packed = u32::from(indexes.start) | u32::from(end - indexes.start) << 10 | (fitting.len() as u32) << 21;
            body.extend(block.to_le_bytes());
            body.extend(packed.to_le_bytes());
            for entry in fitting {
                body.extend(
                    (entry.index | u16::from(entry.is_dirty) << 10 | u16::from(entry.is_transient) << 11).to_le_bytes(),
                );
                body.extend((entry.slot | u32::from(entry.sides) << 30).to_le_bytes());
                sums(entry.slot).iter().for_each(|sum| body.extend(sum.to_le_bytes()));
            }
            indexes.start = end;
        }
    }

    fn last(&mut self) -> &mut (Vec<u8>, u64) {
        self.pages.last_mut().expect("a batch has a first page")
    }
}
