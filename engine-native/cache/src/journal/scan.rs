//! Reads a ring's pages in their order, from all of its copies.

use std::ops::Range;

use hotblock_block::{Device, Error, ErrorKind, PAGE_BYTES, Pages, Result};
use hotblock_format::journal::{Kind, Page, Ring};
use hotblock_rt::{join, join_all, next_turn};

use crate::group::Group;

const PAGE: usize = PAGE_BYTES as usize;
const FIRST_READ_PAGES: u64 = 16;
const LONGEST_READ_PAGES: u64 = 512;
/// Hosts may be waiting for the loop.
const PAGES_A_TURN: u64 = 32;
/// The search for later pages ends after this many in a row that are not the ring's.
pub(super) const LOOK_AHEAD_PAGES: u64 = 16;

pub(super) fn damaged(what: &str) -> Error {
    ErrorKind::DamagedMetadata.because(format_args!("the cache's journal {what}"))
}

struct Copy {
    side: usize,
    offset: u64,
    is_spare: bool,
    bytes: Pages,
    unreadable: Vec<u64>,
}

/// Pages in a row.
pub(super) struct Chunk<'a> {
    group: &'a Group,
    ring: &'a Ring,
    positions: Range<u64>,
    copies: Vec<Copy>,
}

impl<'a> Chunk<'a> {
    pub async fn read(group: &'a Group, ring: &'a Ring, positions: Range<u64>) -> Self {
        let read_copy = async |(side, offset)| {
            let (ssd, bytes) = (group.disk(side)?, (positions.end - positions.start) as usize * PAGE);
            let is_spare = offset != ring.area.offset;
            let mut copy = Copy { side, offset, is_spare, bytes: Pages::new(bytes), unreadable: Vec::new() };
            if ssd.disk.read_pages(offset + positions.start * PAGE_BYTES, &mut copy.bytes).await.is_err() {
                copy.bytes = Pages::new(bytes);
                for (position, page) in positions.clone().zip(copy.bytes.chunks_mut(PAGE)) {
                    group.disk(side)?;
                    let result = ssd.disk.read(offset + position * PAGE_BYTES, page).await;
                    group.judge_read(side, &ssd, &result);
                    if result.is_err() {
                        page.fill(0);
                        copy.unreadable.push(position);
                    }
                }
            }
            Some(copy)
        };
        let copies =
            join_all(group.copies(&ring.area).into_iter().map(read_copy)).await.into_iter().flatten().collect();
        Self { group, ring, positions, copies }
    }

    /// The undamaged copies of the page at a position, each with its checksum and its bytes.
    pub fn pages_at(&self, position: u64) -> impl Iterator<Item = (Page<'_>, u32, &[u8])> {
        self.copies.iter().filter_map(move |copy| {
            let bytes = &copy.bytes[self.place(position)];
            self.ring.decode(position, bytes).map(|(page, checksum)| (page, checksum, bytes))
        })
    }

    /// Those of them that have this sequence number.
    pub fn pages(&self, sequence: u64) -> impl Iterator<Item = (Page<'_>, u32, &[u8])> {
        self.pages_at(self.ring.position(sequence)).filter(move |(page, ..)| page.sequence == sequence)
    }

    /// Whether nobody can tell if a page was written. A spare may have been added since.
    pub fn is_unreadable(&self, sequence: u64) -> bool {
        self.copies.iter().all(|copy| copy.is_spare || copy.unreadable.contains(&self.ring.position(sequence)))
    }

    /// Rewrites the copies of a page that are missing or damaged.
    pub async fn mend(&self, sequence: u64, bytes: &[u8]) {
        let position = self.ring.position(sequence);
        // A migration is about to overwrite the spare of the first format.
        let kept = self.copies.iter().filter(|copy| !copy.is_spare || self.ring.kind != Kind::FirstFormat);
        for copy in kept.filter(|copy| copy.bytes[self.place(position)] != *bytes) {
            let page = Pages::copy_of(bytes).share();
            self.group.write_at(1 << copy.side, copy.offset + position * PAGE_BYTES, &page).await;
        }
    }

    fn place(&self, position: u64) -> Range<usize> {
        let at = (position - self.positions.start) as usize;
        at * PAGE..(at + 1) * PAGE
    }
}

/// Visits the pages with these sequence numbers, until `visit` says that it has had enough. Up to `expected_end`, the
/// SSDs read on while it works.
pub(super) async fn scan(
    group: &Group,
    ring: &Ring,
    sequences: Range<u64>,
    expected_end: u64,
    mut visit: impl AsyncFnMut(&Chunk, u64) -> Result<bool>,
) -> Result {
    let read = async |from: u64| {
        let wanted = expected_end.saturating_sub(from).max((from - sequences.start) / 4);
        let count =
            wanted.clamp(FIRST_READ_PAGES, LONGEST_READ_PAGES).min(ring.pages_in_a_row(from)).min(sequences.end - from);
        (Chunk::read(group, ring, ring.position(from)..ring.position(from) + count).await, from + count)
    };
    let (mut from, mut ahead) = (sequences.start, None);
    while from < sequences.end {
        let (chunk, end) = match ahead.take() {
            Some(read) => read,
            None => read(from).await,
        };
        let visits = async {
            for sequence in from..end {
                if sequence.is_multiple_of(PAGES_A_TURN) {
                    next_turn().await;
                }
                if !visit(&chunk, sequence).await? {
                    return Ok(false);
                }
            }
            Result::Ok(true)
        };
        let reading = async { if end < expected_end.min(sequences.end) { Some(read(end).await) } else { None } };
        let goes_on;
        (ahead, goes_on) = join(reading, visits).await;
        from = if goes_on? { end } else { sequences.end };
    }
    Ok(())
}
