//! Writes one journal round its ring.
//!
//! Each batch holds a stretch of a *sweep* that restates every block in turn, and the ranges that have changed. Once the
//! sweep has gone a whole lap since some page, all before that page is needless. The sweep is paced so that other bytes
//! take about a quarter as much in a lap as its own, so the journal, and the time to load it, stays in proportion to
//! what it holds.

use std::collections::VecDeque;
use std::ops::Range;

use hotblock_block::{PAGE_BYTES, Pages};
use hotblock_format::Marks;
use hotblock_format::journal::{BODY_BYTES, LAP, Page, Ring};
use hotblock_format::records::{Bodies, Span};

use super::{EntrySource, Runs};

const PAGE: usize = PAGE_BYTES as usize;
const BODY: u64 = BODY_BYTES as u64;
const FEWEST_PAGES_A_LAP: u64 = 128;
/// In a shared cache, the pages of a short journal take space from the others.
const FEWEST_PAGES_A_THIN_LAP: u64 = 12;
const FEWEST_PAGES_A_MILESTONE: u64 = 4;
/// Encoding more at once would hold hosts up.
const MOST_CHANGED_BYTES_A_BATCH: u64 = 128 << 10;
const MOST_HURRIED_BYTES_A_BATCH: u64 = 1 << 20;

/// Sorts by block, then by first sub-block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Change(u64);

impl Change {
    fn new(block: u32, indexes: Range<u16>) -> Self {
        Self(u64::from(block) << 32 | u64::from(indexes.start) << 16 | u64::from(indexes.end))
    }

    fn block(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn indexes(self) -> Range<u16> {
        (self.0 >> 16) as u16..self.0 as u16
    }

    /// Takes in one that begins within it, or at its end.
    #[inline]
    fn join(&mut self, next: Self) -> bool {
        let (own, other) = (self.indexes(), next.indexes());
        let joins = self.block() == next.block() && (own.start..=own.end).contains(&other.start);
        if joins {
            *self = Self::new(self.block(), own.start..own.end.max(other.end));
        }
        joins
    }
}

/// Where a journal stands in its ring.
#[derive(Clone, Default)]
pub(crate) struct RingPosition {
    /// The first page that counts, as far as that is durable.
    pub(super) tail: u64,
    /// The next page's sequence number, and the checksum of the one before.
    pub(super) head: u64,
    pub(super) previous: u32,
    cursor: u64,
    /// First pages of batches, with the cursor before them: the places that the tail can move to.
    milestones: VecDeque<(u64, u64)>,
}

impl RingPosition {
    pub(super) fn at(tail: u64) -> Self {
        Self { tail, head: tail, ..Self::default() }
    }

    pub(super) fn unread(span: Span) -> Self {
        Self { head: span.head, previous: span.checksum, ..Self::at(span.tail) }
    }

    pub fn pages(&self) -> u64 {
        self.head - self.tail
    }

    /// Moves on past a page that has been read.
    pub(super) fn follow(&mut self, page: &Page, checksum: u32) {
        if page.sequence == page.batch {
            self.add_milestone();
        }
        (self.head, self.previous, self.cursor) = (page.sequence + 1, checksum, page.cursor);
    }

    pub(super) fn forget_milestones_after(&mut self, sequence: u64) {
        self.milestones.retain(|(own, _)| *own <= sequence);
    }

    fn add_milestone(&mut self) {
        let last = self.milestones.back().map_or(self.tail, |(sequence, _)| *sequence);
        if self.head >= last + FEWEST_PAGES_A_MILESTONE.max(self.pages() / 16) {
            self.milestones.push_back((self.head, self.cursor));
        }
    }
}

pub(super) struct RingWriter {
    pub ring: Ring,
    nonce: u64,
    fewest_pages_a_lap: u64,
    place: RingPosition,
    /// The tail once the batch that is being written is durable.
    next_tail: u64,
    /// What the sweep should have restated by now.
    owed_bytes: i64,
    /// The most that a lap would have cost, during the last lap and this one. What is live can fall faster than the
    /// journal shrinks.
    peak_bytes: [u64; 2],
    /// The sweep hurries until the tail, and the cursor, have come this far.
    restating: (u64, u64),
    changes: Vec<Change>,
    /// What the running commit has yet to write, last first.
    committing: Vec<Change>,
}

impl RingWriter {
    pub fn new(ring: Ring, nonce: u64, is_thin: bool) -> Self {
        let fewest_pages_a_lap = if is_thin { FEWEST_PAGES_A_THIN_LAP } else { FEWEST_PAGES_A_LAP };
        let (place, next_tail, owed_bytes, peak_bytes, restating, changes, committing) = Default::default();
        Self {
            ring,
            nonce,
            fewest_pages_a_lap,
            place,
            next_tail,
            owed_bytes,
            peak_bytes,
            restating,
            changes,
            committing,
        }
    }

    pub fn place(&self) -> &RingPosition {
        &self.place
    }

    pub fn next_tail(&self) -> u64 {
        self.next_tail
    }

    pub fn resume(&mut self, place: RingPosition) {
        (self.next_tail, self.place) = (place.tail, place);
    }

    /// Forgets every page.
    pub fn reset(&mut self) {
        self.resume(RingPosition { cursor: self.place.cursor, ..RingPosition::at(self.place.head) });
        (self.changes, self.committing, self.restating) = Default::default();
    }

    pub fn begin_restating(&mut self) {
        let RingPosition { head, cursor, .. } = self.place;
        self.place.milestones.push_back((head, cursor));
        self.restating = (head, cursor + LAP);
    }

    pub fn is_restating(&self) -> bool {
        self.place.tail < self.restating.0 || self.place.cursor < self.restating.1
    }

    /// Returns how many changes wait.
    #[inline]
    pub fn note(&mut self, block: u32, indexes: Range<u16>) -> usize {
        let change = Change::new(block, indexes);
        if !self.changes.last_mut().is_some_and(|last| last.join(change)) {
            self.changes.push(change);
        }
        self.changes.len()
    }

    pub fn waiting_changes(&self) -> usize {
        self.changes.len()
    }

    pub fn begin_commit(&mut self) {
        self.committing.extend(std::mem::take(&mut self.changes));
        self.committing.sort_unstable();
        self.committing.dedup_by(|next, kept| kept.join(*next));
        self.committing.reverse();
    }

    pub fn abandon(&mut self) {
        self.committing = Vec::new();
    }

    pub fn is_committed(&self) -> bool {
        self.committing.is_empty()
    }

    /// Fills the next batch from the index as it is now.
    pub fn compose(&mut self, bodies: &mut Bodies, source: &mut EntrySource, marks: Option<&Marks>) {
        // All earlier batches are durable before this one is written, so their laps count.
        let place = &mut self.place;
        while let Some(&(sequence, _)) = place.milestones.front().filter(|(_, cursor)| cursor + LAP <= place.cursor) {
            self.next_tail = sequence;
            place.milestones.pop_front();
        }
        place.add_milestone();
        bodies.begin(source.sub_block_bytes(), marks, place.cursor);

        let (kind, ring_bytes, used_bytes) = (self.ring.kind, self.ring.log_pages() * BODY, place.pages() * BODY);
        self.peak_bytes[1] = self.peak_bytes[1].max(source.lap_cost_bytes(kind));
        let peak_bytes = self.peak_bytes[0].max(self.peak_bytes[1]);
        let lap_bytes = (peak_bytes / 4).max(self.fewest_pages_a_lap * BODY).min(ring_bytes / 12);
        // A start has forgotten what the sweep owed, and many could leave it far behind.
        let is_behind = used_bytes > 2 * (peak_bytes + lap_bytes) || used_bytes > ring_bytes / 8 * 7;
        if self.place.cursor < self.restating.1 || is_behind {
            self.owed_bytes = self.owed_bytes.max(MOST_HURRIED_BYTES_A_BATCH.min(ring_bytes / 32) as i64);
        }
        let before_sweep = bodies.len_bytes();
        self.sweep(bodies, source);

        let after_sweep = bodies.len_bytes();
        let most_bytes = MOST_CHANGED_BYTES_A_BATCH.min(ring_bytes.saturating_sub(used_bytes) / 32).max(1);
        while ((bodies.len_bytes() - after_sweep) as u64) < most_bytes
            && let Some(change) = self.committing.pop()
        {
            source.state(kind, change.block(), change.indexes(), bodies);
        }
        let other_bytes = bodies.page_count() as u64 * BODY - (after_sweep - before_sweep) as u64;
        self.owed_bytes += (u128::from(other_bytes) * u128::from(peak_bytes) / u128::from(lap_bytes)) as i64;
    }

    /// Turns what was composed into pages. Gives nothing if the ring has no room for them.
    pub fn seal(&mut self, bodies: &Bodies) -> Option<Runs> {
        let (place, count) = (&mut self.place, bodies.page_count() as u64);
        if place.pages() + count > self.ring.log_pages() {
            return None;
        }
        let (batch, mut pages, mut runs) = (place.head, bodies.pages(), Runs::new());
        while place.head < batch + count {
            let in_a_row = self.ring.pages_in_a_row(place.head).min(batch + count - place.head);
            let (position, mut bytes) = (self.ring.position(place.head), Pages::new(in_a_row as usize * PAGE));
            for (into, (body, cursor)) in bytes.chunks_mut(PAGE).zip(&mut pages) {
                let (sequence, previous) = (place.head, place.previous);
                let page = Page { sequence, batch, previous, cursor, nonce: self.nonce, body };
                (place.head, place.previous) =
                    (sequence + 1, self.ring.encode(self.ring.position(sequence), &page, into));
            }
            runs.push((position, bytes.share()));
        }
        Some(runs)
    }

    pub fn sent(&mut self) {
        self.place.tail = self.next_tail;
    }

    fn sweep(&mut self, bodies: &mut Bodies, source: &mut EntrySource) {
        let end = self.place.cursor + LAP;
        while self.owed_bytes > 0 && self.place.cursor < end {
            let (cursor, cost_bytes) = source.sweep(self.ring.kind, self.place.cursor, bodies);
            if cursor / LAP > self.place.cursor / LAP {
                self.peak_bytes = [self.peak_bytes[1], 0];
            }
            (self.place.cursor, self.owed_bytes) = (cursor, self.owed_bytes - cost_bytes as i64);
            bodies.set_cursor(cursor);
        }
        self.owed_bytes = self.owed_bytes.min(0);
    }
}
