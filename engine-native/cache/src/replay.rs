//! Reads a group's journal back into the index.
//!
//! | At the page after the last good one | It is |
//! | --- | --- |
//! | A page of a later batch lies beyond | Damage: this page was durable once |
//! | No first ring can be read there | Damage: nobody can tell |
//! | It is the page that the log starts with | Damage: a log is never empty |
//! | Otherwise | The end, perhaps torn by a crash |

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;

use hotblock_block::{Buffer, Device, ErrorKind, PAGE_BYTES, Result};
use hotblock_format::Marks;
use hotblock_format::journal::{LAP, Page, Record, Ring, START_PAGES};
use hotblock_policy::{Entry, Policy, State};
use hotblock_rt::{join_all, next_turn};

use crate::Progress;
use crate::group::Group;

const PAGE: usize = PAGE_BYTES as usize;
const FIRST_READ_PAGES: u64 = 32;
const LONGEST_READ_PAGES: u64 = 256;
/// The search for later batches ends after this many pages in a row that are not the log's.
const LOOK_AHEAD_PAGES: u64 = 16;

/// Some pages of one ring.
struct Copy {
    side: usize,
    ring: u64,
    bytes: Buffer,
    unreadable: Vec<u64>,
}

pub(crate) struct Replay<'a> {
    pub group: &'a Group,
    pub policy: &'a RefCell<Policy>,
    pub disk_bytes: u64,
    /// Whether to rewrite the copies of pages that are missing or damaged.
    pub mends: bool,
    pub progress: &'a Progress,
}

fn damaged(what: &str) -> hotblock_block::Error {
    ErrorKind::DamagedMetadata.because(format_args!("the cache's journal {what}"))
}

impl Replay<'_> {
    /// Returns the last marks. The group's journal is left ready to go on.
    pub async fn run(&self) -> Result<Marks> {
        let (ring, journal) = (self.group.journal.borrow().ring, &self.group.journal);
        let expected_pages = self.find_start(&ring).await?;
        let tail = journal.borrow().tail;
        let (mut marks, mut strays, mut has_ended, mut misses) = (None, BTreeSet::new(), false, 0);
        let (mut next, mut pages) = (tail, FIRST_READ_PAGES);
        while misses < LOOK_AHEAD_PAGES && next < tail + ring.log_pages {
            let count = pages.min(ring.log_pages - next % ring.log_pages).min(tail + ring.log_pages - next);
            let (first_position, copies) = (ring.position(next), self.read(ring.position(next), count).await);
            for (at, sequence) in (0..count).zip(next..) {
                let place = || at as usize * PAGE..(at as usize + 1) * PAGE;
                let mut found = copies.iter().filter_map(|copy| {
                    let bytes = &copy.bytes[place()];
                    ring.decode(first_position + at, bytes)
                        .filter(|(page, _)| page.sequence == sequence)
                        .map(|page| (page, bytes))
                });
                let (head, previous) = (journal.borrow().head, journal.borrow().previous);
                let follows = |page: &Page| !has_ended && (sequence == tail || page.previous == previous);
                if let Some(((page, checksum), bytes)) = found.clone().find(|((page, _), _)| follows(page)) {
                    self.apply(&page, checksum, &mut marks, &mut strays)?;
                    for copy in copies.iter().filter(|copy| self.mends && copy.bytes[place()] != *bytes) {
                        let offset = self.group.layout.ring_offset(copy.ring) + (first_position + at) * PAGE_BYTES;
                        self.group.write_at(1 << copy.side, offset, bytes).await;
                    }
                    continue;
                }
                if !has_ended && copies.iter().all(|copy| copy.ring == 1 || copy.unreadable.contains(&at)) {
                    return Err(damaged("cannot be read"));
                }
                if found.clone().any(|((page, _), _)| page.batch > head) {
                    return Err(damaged("has a damaged page"));
                }
                (has_ended, misses) = (true, if found.next().is_some() { 0 } else { misses + 1 });
            }
            (next, pages) = (next + count, LONGEST_READ_PAGES.min(2 * pages));
            self.progress.report((next - tail) as f64 / expected_pages.max(1) as f64)?;
            next_turn().await;
        }
        let mut journal = journal.borrow_mut();
        strays.into_iter().for_each(|block| _ = journal.note(block, 0..self.policy.borrow().sub_blocks_a_block()));
        journal.resume();
        marks.ok_or_else(|| damaged("has lost its beginning"))
    }

    /// Drops the clean entries that no trusted side holds, or that `is_unproven` picks, and takes the others' slots.
    pub async fn settle(&self, is_unproven: impl Fn(&Range<u64>) -> bool) -> Result {
        let (group, trusted) = (self.group, self.group.trusted());
        let mut is_sound = true;
        self.each_block(|policy, block| {
            let (number, whole) = (policy.number(block), 0..policy.sub_blocks_a_block());
            let block_bytes = u64::from(whole.end) * group.layout.sub_block_bytes;
            let start = u64::from(number) * block_bytes;
            let unproven = is_unproven(&(start..start + block_bytes));
            policy.update(block, whole.clone(), |entry| {
                let sides = if entry.is_dirty() {
                    trusted
                } else if unproven {
                    0
                } else {
                    entry.sides() & trusted
                };
                is_sound &= sides == 0 || group.slots.borrow_mut().occupy(entry.place());
                (sides != 0).then(|| entry.with_sides(sides))
            });
            // Nothing is written to a slot before the first commit, so the dropped ones need not be held back.
            if policy.take_released().count() > 0 {
                group.journal.borrow_mut().note(number, whole);
            }
        })
        .await;
        if is_sound { Ok(()) } else { Err(damaged("gives a slot away twice")) }
    }

    /// Takes the group out of the index again.
    pub async fn undo(&self) {
        self.each_block(|policy, block| {
            policy.release(block, 0..policy.sub_blocks_a_block(), |_| true);
            policy.take_released().count();
        })
        .await;
    }

    async fn each_block(&self, mut visit: impl FnMut(&mut Policy, hotblock_policy::BlockId)) {
        let (mut cursor, mut blocks, mut steps) = (0, Vec::new(), 0u32);
        while cursor < LAP {
            cursor = self.policy.borrow().sweep(cursor, self.group.number, &mut blocks);
            blocks.iter().for_each(|&block| visit(&mut self.policy.borrow_mut(), block));
            steps += 1;
            if steps.is_multiple_of(1024) {
                next_turn().await;
            }
        }
    }

    /// Returns how long the log was when its start last moved.
    async fn find_start(&self, ring: &Ring) -> Result<u64> {
        let copies = self.read(0, START_PAGES).await;
        let pages = copies.iter().flat_map(|copy| (0..).zip(copy.bytes.chunks(PAGE)));
        let starts = pages.filter_map(|(position, bytes)| {
            ring.decode(position, bytes).map(|(page, _)| (page.sequence, page.batch, position))
        });
        let (tail, head, position) = starts.max().ok_or_else(|| damaged("has no start that can be read"))?;
        let journal = &mut *self.group.journal.borrow_mut();
        (journal.tail, journal.head, journal.next_start_page) = (tail, tail, position ^ 1);
        Ok(head.saturating_sub(tail))
    }

    async fn read(&self, position: u64, pages: u64) -> Vec<Copy> {
        let read_copy = async |(side, ring)| {
            let mut copy = Copy { side, ring, bytes: Buffer::zeroed(pages as usize * PAGE), unreadable: Vec::new() };
            let (ssd, start) = (self.group.disk(side)?, self.group.layout.ring_offset(ring) + position * PAGE_BYTES);
            if ssd.disk.read(start, &mut copy.bytes).await.is_err() {
                for (at, page) in (0..).zip(copy.bytes.chunks_mut(PAGE)) {
                    self.group.disk(side)?;
                    let result = ssd.disk.read(start + at * PAGE_BYTES, page).await;
                    self.group.judge_read(side, &ssd, &result);
                    if result.is_err() {
                        page.fill(0);
                        copy.unreadable.push(at);
                    }
                }
            }
            Some(copy)
        };
        join_all(self.group.copies().into_iter().map(read_copy)).await.into_iter().flatten().collect()
    }

    fn apply(&self, page: &Page, checksum: u32, marks: &mut Option<Marks>, strays: &mut BTreeSet<u32>) -> Result {
        let (new_marks, records) =
            page.contents(self.group.layout.sub_block_bytes).ok_or_else(|| damaged("has a malformed page"))?;
        let journal = &mut *self.group.journal.borrow_mut();
        if new_marks.is_some() {
            *marks = new_marks;
            journal.add_milestone(page.sequence, journal.cursor);
        }
        (journal.head, journal.previous, journal.cursor) = (page.sequence + 1, checksum, page.cursor);
        let (policy, mut entries) = (&mut *self.policy.borrow_mut(), Vec::new());
        for record in records {
            self.take_entries(&record, policy.sub_blocks_a_block(), &mut entries)?;
            // A block moves to another group only when it has nothing dirty, and a commit spans all groups. So if
            // two groups claim it, no flush has covered the move, and either claim is as good.
            if !policy.restore(self.group.number, record.block, record.indexes, &entries) && !entries.is_empty() {
                strays.insert(record.block);
            }
        }
        Ok(())
    }

    fn take_entries(&self, record: &Record, sub_blocks_a_block: u16, entries: &mut Vec<Entry>) -> Result {
        let layout = self.group.layout;
        let on_disk = (self.disk_bytes / layout.sub_block_bytes)
            .saturating_sub(u64::from(record.block) * u64::from(sub_blocks_a_block));
        if record.indexes.is_empty() || record.indexes.end > sub_blocks_a_block {
            return Err(damaged("has an impossible record"));
        }
        entries.clear();
        for (stored, sums) in record.entries() {
            if u64::from(stored.index) >= on_disk || stored.slot >= layout.slots_for(layout.largest_capacity) {
                return Err(damaged("has an impossible entry"));
            }
            self.group.checksums.borrow_mut().restore(self.group.page(stored.slot, 0), sums);
            let entry =
                Entry::new(stored.index, if stored.is_dirty { State::Dirty } else { State::Clean }, stored.slot);
            entries.push(entry.with_sides(stored.sides).with_transient(stored.is_transient).logged());
        }
        Ok(())
    }
}
