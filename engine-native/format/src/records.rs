//! What the pages of journals and of the write log hold.
//!
//! A record says: "of this block's sub-blocks in this range, exactly these are in this journal". So a record can be
//! repeated, and the last one holds. One whose range is empty is a *control record*, with its kind in place of the block.

use std::ops::Range;

use hotblock_block::PAGE_BYTES;

use crate::journal::BODY_BYTES;
use crate::{Marks, take};

pub const HEADER_BYTES: usize = 8;
const CHECKPOINT: u32 = 1;
const CHECKPOINT_BYTES: usize = 36;

pub fn entry_bytes(sub_block_bytes: u64) -> usize {
    6 + 4 * (sub_block_bytes / PAGE_BYTES) as usize
}

/// A cached sub-block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredEntry {
    pub index: u16,
    pub is_dirty: bool,
    pub is_transient: bool,
    /// If it is dirty, the last four bits of its era.
    pub era_tag: u8,
    /// A bit for each side that holds it.
    pub sides: u8,
    pub slot: u32,
}

/// Where the write log begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogStart {
    /// The dirty journal has all that earlier pages say.
    pub sequence: u64,
    /// Pages with another are from before the last start.
    pub nonce: u64,
}

/// The pages of the clean journal that count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub tail: u64,
    pub head: u64,
    /// That of the page before `head`.
    pub checksum: u32,
}

/// Ends each batch of the dirty journal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checkpoint {
    pub log: LogStart,
    pub clean: Span,
}

pub struct Record<'a> {
    pub block: u32,
    pub indexes: Range<u16>,
    entries: &'a [u8],
    entry_bytes: usize,
}

pub enum Item<'a> {
    Record(Record<'a>),
    Checkpoint(Checkpoint),
}

/// What is left of a page's body. Each reader gives nothing if that is malformed.
#[derive(Clone)]
pub struct Body<'a> {
    rest: &'a [u8],
    entry_bytes: usize,
}

impl<'a> Body<'a> {
    pub fn new(body: &'a [u8], sub_block_bytes: u64) -> Self {
        Self { rest: body, entry_bytes: entry_bytes(sub_block_bytes) }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn marks(&mut self) -> Option<Marks> {
        Marks::decode(&mut self.rest)
    }

    #[inline]
    pub fn item(&mut self) -> Option<Item<'a>> {
        let (block, packed) = (u32::from_le_bytes(take(&mut self.rest)?), u32::from_le_bytes(take(&mut self.rest)?));
        let (first, length, count) = ((packed & 0x3ff) as u16, (packed >> 10 & 0x7ff) as u16, (packed >> 21) as usize);
        if length == 0 {
            return ((block, count) == (CHECKPOINT, CHECKPOINT_BYTES)).then(|| self.checkpoint())?;
        }
        let entries = self.rest.split_off(..count * self.entry_bytes)?;
        Some(Item::Record(Record { block, indexes: first..first + length, entries, entry_bytes: self.entry_bytes }))
    }

    fn checkpoint(&mut self) -> Option<Item<'a>> {
        let mut number = || take(&mut self.rest).map(u64::from_le_bytes);
        let (log, tail, head) = (LogStart { sequence: number()?, nonce: number()? }, number()?, number()?);
        let clean = Span { tail, head, checksum: u32::from_le_bytes(take(&mut self.rest)?) };
        (tail <= head && (head | log.sequence) < u64::MAX / 2).then_some(Item::Checkpoint(Checkpoint { log, clean }))
    }
}

impl<'a> Record<'a> {
    /// Each with the checksums of its pages. The reader must see to it that they are in order, and in the range.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (StoredEntry, impl Iterator<Item = u32> + use<'a>)> + use<'a> {
        self.entries.chunks_exact(self.entry_bytes).map(|bytes| {
            let (bits, words) = (u16::from_le_bytes([bytes[0], bytes[1]]), bytes[2..].as_chunks().0);
            let place = u32::from_le_bytes(words[0]);
            let entry = StoredEntry {
                index: bits & 0x3ff,
                is_dirty: bits >> 10 & 1 == 1,
                is_transient: bits >> 11 & 1 == 1,
                era_tag: (bits >> 12) as u8,
                sides: (place >> 30) as u8,
                slot: place & ((1 << 30) - 1),
            };
            (entry, words[1..].iter().map(|word| u32::from_le_bytes(*word)))
        })
    }
}

/// The bodies of one batch's pages.
#[derive(Default)]
pub struct Bodies {
    /// One after another, without the pages' unused ends.
    bytes: Vec<u8>,
    /// For each page but the last, where it ends, and the sweep's cursor there.
    full: Vec<(usize, u64)>,
    /// Where the last page would be full.
    limit: usize,
    cursor: u64,
    entry_bytes: usize,
}

impl Bodies {
    /// Starts over, with one page that is empty but for the marks.
    pub fn begin(&mut self, sub_block_bytes: u64, marks: Option<&Marks>, cursor: u64) {
        self.bytes.clear();
        self.full.clear();
        (self.limit, self.cursor, self.entry_bytes) = (BODY_BYTES, cursor, entry_bytes(sub_block_bytes));
        marks.into_iter().for_each(|marks| marks.encode(&mut self.bytes));
    }

    pub fn len_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn page_count(&self) -> usize {
        self.full.len() + 1
    }

    /// Each with the sweep's cursor at its end.
    pub fn pages(&self) -> impl Iterator<Item = (&[u8], u64)> {
        let mut start = 0;
        let ends = self.full.iter().copied().chain([(self.bytes.len(), self.cursor)]);
        ends.map(move |(end, cursor)| (&self.bytes[std::mem::replace(&mut start, end)..end], cursor))
    }

    pub fn set_cursor(&mut self, cursor: u64) {
        self.cursor = cursor;
    }

    /// Adds a record, cut in several where a page ends.
    #[inline]
    pub fn add<'s>(
        &mut self,
        block: u32,
        indexes: Range<u16>,
        entries: impl Iterator<Item = (StoredEntry, &'s [u32])>,
    ) {
        let (mut header, mut first, mut count) = (self.open(block, self.entry_bytes), indexes.start, 0);
        for (entry, sums) in entries {
            if self.bytes.len() + self.entry_bytes > self.limit {
                self.close(header, first..entry.index, count);
                (header, first, count) = (self.open(block, self.entry_bytes), entry.index, 0);
            }
            let flags = u16::from(entry.is_dirty) | u16::from(entry.is_transient) << 1 | u16::from(entry.era_tag) << 2;
            let bits = entry.index | flags << 10;
            let place = entry.slot | u32::from(entry.sides) << 30;
            self.bytes.extend_from_slice(&(u64::from(bits) | u64::from(place) << 16).to_le_bytes()[..6]);
            sums.iter().for_each(|sum| self.bytes.extend_from_slice(&sum.to_le_bytes()));
            count += 1;
        }
        self.close(header, first..indexes.end, count);
    }

    pub fn add_checkpoint(&mut self, Checkpoint { log, clean }: Checkpoint) {
        let header = self.open(CHECKPOINT, CHECKPOINT_BYTES);
        self.bytes.extend([log.sequence, log.nonce, clean.tail, clean.head].into_iter().flat_map(u64::to_le_bytes));
        self.bytes.extend(clean.checksum.to_le_bytes());
        self.close(header, 0..0, CHECKPOINT_BYTES as u32);
    }

    /// Begins a record on a page that has room for `least_bytes` more. Returns where its header is to be completed.
    #[inline]
    fn open(&mut self, block: u32, least_bytes: usize) -> usize {
        if self.bytes.len() + HEADER_BYTES + least_bytes > self.limit {
            self.full.push((self.bytes.len(), self.cursor));
            self.limit = self.bytes.len() + BODY_BYTES;
        }
        self.bytes.extend_from_slice(&u64::from(block).to_le_bytes());
        self.bytes.len() - 4
    }

    #[inline]
    fn close(&mut self, header: usize, indexes: Range<u16>, count: u32) {
        let packed = u32::from(indexes.start) | (indexes.len() as u32) << 10 | count << 21;
        self.bytes[header..header + 4].copy_from_slice(&packed.to_le_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_come_back_whole_however_pages_cut_them() {
        let mut dice = fastrand::Rng::with_seed(3);
        for sub_block_bytes in [4096, 65536] {
            let (mut bodies, mut given, sums) = (Bodies::default(), Vec::new(), [7; 16]);
            bodies.begin(sub_block_bytes, None, 0);
            for block in 0..40 {
                let odds = dice.u8(1..200);
                let indexes: Vec<u16> = (5..1000).filter(|_| dice.u8(..odds) == 0).collect();
                let entry = |index| StoredEntry {
                    index,
                    is_dirty: true,
                    is_transient: false,
                    era_tag: 9,
                    sides: 2,
                    slot: block,
                };
                let sums = &sums[..sub_block_bytes as usize / 4096];
                bodies.add(block, 5..1000, indexes.iter().map(|index| (entry(*index), sums)));
                given.extend(indexes.into_iter().map(entry));
            }
            let checkpoint = Checkpoint {
                log: LogStart { sequence: 1, nonce: u64::MAX },
                clean: Span { tail: 3, head: 4, checksum: 5 },
            };
            bodies.add_checkpoint(checkpoint);

            let (mut found, mut covered, mut last) = (Vec::new(), 0, None);
            for (page, _) in bodies.pages() {
                let mut body = Body::new(page, sub_block_bytes);
                assert!(page.len() <= BODY_BYTES);
                while !body.is_empty() {
                    match body.item().unwrap() {
                        Item::Checkpoint(checkpoint) => last = Some(checkpoint),
                        Item::Record(record) => {
                            covered += record.indexes.len();
                            assert!(record.entries().all(|(entry, _)| record.indexes.contains(&entry.index)));
                            found.extend(record.entries().map(|(entry, _)| entry));
                        }
                    }
                }
            }
            assert_eq!((found, covered, last), (given, 40 * 995, Some(checkpoint)));
        }
    }
}
