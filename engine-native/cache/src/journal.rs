//! Turns a group's part of the index into batches of journal pages.
//!
//! The journal is a ring. Each batch holds the marks, a stretch of a *sweep* that restates every block in turn, and
//! the ranges that have changed. Once the sweep has gone a whole lap since some page, all before that page is
//! needless. The sweep is paced so that other bytes take at most an eighth of the ring in a lap, and no more than
//! the live records do, so the log, and the time to load it, stays in proportion to what is cached.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Buffer, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::Marks;
use hotblock_format::journal::{self, BODY_BYTES, Bodies, LAP, Page, Ring, StoredEntry};
use hotblock_policy::{BlockId, Policy, State};

use crate::group::Group;

const PAGE: usize = PAGE_BYTES as usize;
const BODY: u64 = BODY_BYTES as u64;
const FEWEST_PAGES_A_LAP: u64 = 16;
/// Encoding more at once would hold hosts up.
const MOST_CHANGED_BYTES_A_BATCH: u64 = 256 << 10;

pub(crate) struct Change {
    block: u32,
    indexes: Range<u16>,
}

/// Pages that are ready to be written, by their position in the ring.
pub(crate) struct Batch {
    pub runs: Vec<(u64, Buffer)>,
    tail: u64,
}

pub(crate) struct Journal {
    pub ring: Ring,
    nonce: u64,
    /// The next page's sequence number, and the checksum of the one before.
    pub head: u64,
    pub previous: u32,
    /// The log's first page, as a durable start page gives it.
    pub tail: u64,
    pub next_start_page: u64,
    /// Whether the next batch writes a start page even if the tail stays.
    pub restates_start: bool,
    pub cursor: u64,
    /// Where the cursor should be.
    due: u64,
    /// First pages of batches, with the cursor before them: the places that the tail can move to.
    milestones: VecDeque<(u64, u64)>,
    changes: Vec<Change>,
    /// What the running commit has yet to write, last first.
    committing: Vec<Change>,
    pub marks_version: Option<u64>,
    /// The marks found at the start, which stand until what they condemned is durably gone.
    pub inherited_marks: Option<Marks>,
    /// Kept after a failure, since the sweep and the changes have moved on.
    pub unsent: Option<Rc<Batch>>,
}

impl Journal {
    pub fn new(ring: Ring, nonce: u64) -> Self {
        Self {
            ring,
            nonce,
            head: 0,
            previous: 0,
            tail: 0,
            next_start_page: 0,
            restates_start: true,
            cursor: 0,
            due: 0,
            milestones: VecDeque::new(),
            changes: Vec::new(),
            committing: Vec::new(),
            marks_version: None,
            inherited_marks: None,
            unsent: None,
        }
    }

    /// Has the next commit record this range as it is then. Returns how many changes wait.
    #[inline]
    pub fn note(&mut self, block: u32, indexes: Range<u16>) -> usize {
        match self.changes.last_mut() {
            Some(last) if last.block == block && (last.indexes.start..=last.indexes.end).contains(&indexes.start) => {
                last.indexes.end = last.indexes.end.max(indexes.end);
            }
            _ => self.changes.push(Change { block, indexes }),
        }
        self.changes.len()
    }

    pub fn begin_commit(&mut self) {
        self.committing.extend(std::mem::take(&mut self.changes));
        self.committing.sort_unstable_by_key(|change| (change.block, change.indexes.start));
        self.committing.dedup_by(|next, kept| {
            let joins = next.block == kept.block && next.indexes.start <= kept.indexes.end;
            if joins {
                kept.indexes.end = kept.indexes.end.max(next.indexes.end);
            }
            joins
        });
        self.committing.reverse();
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    /// For a group that is out.
    pub fn abandon(&mut self) {
        (self.committing, self.unsent) = (Vec::new(), None);
    }

    pub fn is_committed(&self) -> bool {
        self.committing.is_empty() && self.unsent.is_none()
    }

    /// Makes the next commit write a batch, with as much of the sweep as a full one earns if `hurry`.
    pub fn want_batch(&mut self, hurry: bool) {
        self.marks_version = None;
        if hurry {
            self.charge(self.most_changed_bytes(), self.largest_lap_bytes());
        }
    }

    /// Notes a batch's first page, with the cursor before it.
    pub fn add_milestone(&mut self, sequence: u64, cursor: u64) {
        let last = self.milestones.back().map_or(self.tail, |(sequence, _)| *sequence);
        if sequence >= last + FEWEST_PAGES_A_LAP.max((sequence - self.tail) / 16) {
            self.milestones.push_back((sequence, cursor));
        }
    }

    pub fn sent(&mut self) {
        self.tail = self.unsent.take().map_or(self.tail, |batch| batch.tail);
    }

    /// Takes the next batch from the index as it is now.
    pub fn prepare(&mut self, group: &Group, policy: &mut Policy, marks: &Marks) -> Result<Rc<Batch>> {
        // All earlier batches are durable before this one is written, so their laps count.
        let mut tail = self.tail;
        while let Some(&(sequence, _)) = self.milestones.front().filter(|(_, cursor)| cursor + LAP <= self.cursor) {
            tail = sequence;
            self.milestones.pop_front();
        }
        self.add_milestone(self.head, self.cursor);
        let bodies = self.compose(group, policy, marks);
        if self.head + bodies.pages.len() as u64 - self.tail > self.ring.log_pages {
            return Err(ErrorKind::NotEnoughSpace.because("the cache's journal is full"));
        }
        let mut runs = self.seal(&bodies);
        if std::mem::take(&mut self.restates_start) || tail != self.tail {
            let mut bytes = Buffer::zeroed(PAGE);
            self.ring.encode(
                self.next_start_page,
                &Page { sequence: tail, batch: self.head, ..Page::default() },
                &mut bytes,
            );
            runs.push((self.next_start_page, bytes));
            self.next_start_page ^= 1;
        }
        Ok(Rc::clone(self.unsent.insert(Rc::new(Batch { runs, tail }))))
    }

    fn compose(&mut self, group: &Group, policy: &mut Policy, marks: &Marks) -> Bodies {
        let sub_block_bytes = group.layout.sub_block_bytes;
        let live_bytes = policy.used(group.number) * journal::entry_bytes(sub_block_bytes) as u64;
        // Stepping over other groups' blocks, and over history, costs time too.
        let lap_bytes =
            live_bytes.max(4 * policy.known_blocks()).max(FEWEST_PAGES_A_LAP * BODY).min(self.largest_lap_bytes());
        // What the last batch before a start earned was forgotten.
        self.charge(u64::from(self.restates_start) * BODY, lap_bytes);

        let mut bodies = Bodies::new(sub_block_bytes, self.inherited_marks.as_ref().unwrap_or(marks), self.cursor);
        let (before_sweep, mut blocks, whole) = (bodies.bytes(), Vec::new(), 0..policy.sub_blocks_a_block());
        while self.cursor < self.due {
            self.cursor = policy.sweep(self.cursor, group.number, &mut blocks);
            blocks.iter().for_each(|&block| record(&mut bodies, group, policy, block, whole.clone()));
            bodies.set_cursor(self.cursor);
        }
        let after_sweep = bodies.bytes();
        while ((bodies.bytes() - after_sweep) as u64) < self.most_changed_bytes()
            && let Some(Change { block, indexes }) = self.committing.pop()
        {
            match policy.find(block).filter(|&id| policy.group(id) == group.number) {
                Some(id) => record(&mut bodies, group, policy, id, indexes),
                None => bodies.add(block, indexes, &[], |_| &[]),
            }
        }
        self.charge((bodies.pages.len() * BODY_BYTES - (after_sweep - before_sweep)) as u64, lap_bytes);
        bodies
    }

    fn seal(&mut self, bodies: &Bodies) -> Vec<(u64, Buffer)> {
        let (batch, to_ring_end) = (self.head, self.ring.log_pages - self.head % self.ring.log_pages);
        let (first, wrapped) = bodies.pages.split_at(bodies.pages.len().min(to_ring_end as usize));
        let runs = [first, wrapped].into_iter().filter(|run| !run.is_empty()).map(|run| {
            let (position, mut bytes) = (self.ring.position(self.head), Buffer::zeroed(run.len() * PAGE));
            for ((body, cursor), into) in run.iter().zip(bytes.chunks_mut(PAGE)) {
                let page = Page {
                    sequence: self.head,
                    batch,
                    previous: self.previous,
                    cursor: *cursor,
                    nonce: self.nonce,
                    body,
                };
                self.previous = self.ring.encode(self.ring.position(self.head), &page, into);
                self.head += 1;
            }
            (position, bytes)
        });
        runs.collect()
    }

    /// Bytes other than the sweep's are paid for with a share of a lap, in the next batch.
    fn charge(&mut self, bytes: u64, lap_bytes: u64) {
        self.due = (self.due + bytes * LAP / lap_bytes).min(self.cursor + LAP);
    }

    /// After the log has been read.
    pub fn resume(&mut self) {
        self.due = self.cursor;
    }

    fn largest_lap_bytes(&self) -> u64 {
        self.ring.log_pages * BODY / 8
    }

    fn most_changed_bytes(&self) -> u64 {
        MOST_CHANGED_BYTES_A_BATCH.min(self.ring.log_pages * BODY / 64)
    }
}

fn record(bodies: &mut Bodies, group: &Group, policy: &mut Policy, block: BlockId, indexes: Range<u16>) {
    let landed = policy.entries_mut(block, indexes.clone()).iter_mut().filter(|entry| entry.state() != State::Filling);
    let stored = landed.map(|entry| {
        *entry = entry.logged();
        StoredEntry {
            index: entry.index(),
            is_dirty: entry.is_dirty(),
            is_transient: entry.is_transient(),
            sides: entry.sides(),
            slot: entry.place(),
        }
    });
    let (stored, checksums) = (stored.collect::<Vec<_>>(), group.checksums.borrow());
    bodies.add(policy.number(block), indexes, &stored, |slot| checksums.of(group.page(slot, 0), group.page(1, 0)));
}
