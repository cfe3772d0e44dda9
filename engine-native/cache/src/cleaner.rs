//! Writes dirty data back: in the order of the hard disks, a batch at a time, what is still being rewritten last.
//!
//! A batch is picked, committed, written, flushed, and only then clean. Committing first means that the journal
//! never holds an older clean copy of what the hard disks are given.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use hotblock_block::{Barrier, Buffer, Error, ErrorKind, MIB, Result};
use hotblock_policy::{Entry, State};
use hotblock_rt::{Signal, join_all, next_turn};

use crate::Cache;
use crate::pace::MOST_WRITES_AT_ONCE;

const MOST_RUNS_A_BATCH: usize = 256;
const MOST_BYTES_A_BATCH: u64 = 32 * MIB;
const MOST_BLOCKS_LOOKED_AT: usize = 2048;
/// How long a block must have gone unwritten. Under pressure, each is tried in turn.
const AGES: [Duration; 4] =
    [Duration::from_secs(5), Duration::from_secs(1), Duration::from_millis(100), Duration::ZERO];
const FAILED_BATCHES_TO_GIVE_UP: u32 = 3;

#[derive(Default)]
pub(crate) struct Cleaning {
    is_running: Cell<bool>,
    /// The offset at which the next batch begins.
    cursor: Cell<u64>,
    /// Host writes in flight that may leave dirty data.
    pub writers: Cell<usize>,
    /// While there are any, writes pass the cache by.
    pub holds: Cell<usize>,
    /// How many have begun.
    pub drains: Cell<u64>,
    pub is_cancelled: Cell<bool>,
    pub is_closing: Cell<bool>,
    /// While the cache shrinks, only what lies beyond its new end is written back.
    pub is_vacating: Cell<bool>,
    pub failed_batches: Cell<u32>,
    /// Why nothing can be written back, if that is so.
    pub trouble: RefCell<Option<Error>>,
    /// Dirty sub-blocks that no side could give: their offsets, their slots, and when to try again.
    pub damaged: RefCell<BTreeMap<u64, (u32, Duration)>>,
    pub woken: Signal,
    pub progressed: Signal,
}

impl Cache {
    pub fn trouble(&self) -> Option<Error> {
        self.cleaning.trouble.borrow().clone()
    }

    pub(crate) fn wake_cleaner(&self) {
        self.cleaning.woken.notify();
        self.cleaning.progressed.notify();
        if self.policy.borrow().all_dirty() > 0 {
            self.start_cleaner();
        }
    }

    #[inline]
    pub(crate) fn start_cleaner(&self) {
        if !self.cleaning.is_running.replace(true) {
            self.spawn(async |cache| {
                cache.clean().await;
                cache.cleaning.is_running.set(false);
            });
        }
    }

    /// Returns whether the range touches anything dirty.
    pub(crate) fn call_off_cleaning(&self, range: &Range<u64>) -> bool {
        let (policy, block_bytes) = (&mut *self.policy.borrow_mut(), self.geometry.block_bytes);
        let (mut numbers, mut any) = (range.start / block_bytes..range.end.div_ceil(block_bytes), false);
        while let Some((block, _)) = policy.first_dirty(numbers.clone(), Duration::ZERO) {
            let start = self.offset_of(policy.number(block), 0);
            let piece = range.start.max(start)..range.end.min(start + block_bytes);
            for entry in policy.entries_mut(block, self.indexes(&piece)).iter_mut().filter(|entry| entry.is_dirty()) {
                (*entry, any) = (entry.with_state(State::Dirty), true);
            }
            numbers.start = start / block_bytes + 1;
        }
        any
    }

    async fn clean(&self) {
        let cleaning = &self.cleaning;
        while self.policy.borrow().all_dirty() > 0 && !self.tasks.stopping() && self.check_running().is_ok() {
            let (began, from) = (hotblock_rt::now(), cleaning.cursor.get());
            let ages = if self.urgency() > 0.0 { &AGES[..] } else { &AGES[..1] };
            let runs = ages.iter().map(|age| self.pick(from, *age)).find(|runs| !runs.is_empty()).unwrap_or_default();
            let outcome = self.write_back_batch(&runs).await;
            match &outcome {
                Ok(0) if self.is_all_damaged() => {
                    let detail = "some dirty data is damaged on the SSDs; overwrite it, or accept its loss";
                    cleaning.trouble.replace(Some(ErrorKind::DirtyDataUnreachable.because(detail)));
                }
                Ok(0) => {}
                Ok(_) => (_, _) = (cleaning.trouble.take(), cleaning.failed_batches.take()),
                Err(error) => {
                    cleaning.failed_batches.update(|failed| failed.saturating_add(1));
                    if cleaning.failed_batches.get() >= FAILED_BATCHES_TO_GIVE_UP {
                        cleaning.trouble.replace(Some(error.clone()));
                    }
                }
            }
            cleaning.progressed.notify();
            next_turn().await;
            let has_more_to_look_at = runs.is_empty() && cleaning.cursor.get() > from;
            if !has_more_to_look_at || self.urgency() == 0.0 {
                self.rest(outcome.ok().filter(|_| self.trouble().is_none()), began).await;
            }
        }
        cleaning.trouble.take();
    }

    /// Takes runs of dirty sub-blocks from `from` on, in blocks that have gone unwritten for `age`, and moves the cursor.
    fn pick(&self, from: u64, age: Duration) -> Vec<Range<u64>> {
        let (policy, now, damaged) =
            (&mut *self.policy.borrow_mut(), hotblock_rt::now(), self.cleaning.damaged.borrow());
        let (block_bytes, unit) = (self.geometry.block_bytes, self.geometry.sub_block_bytes);
        let (mut runs, mut room) = (Vec::<Range<u64>>::new(), self.batch_bytes(MOST_BYTES_A_BATCH).div_ceil(unit));
        // At the end it starts over.
        let mut cursor = if policy.first_dirty(from / block_bytes..u64::MAX, now).is_some() { from } else { 0 };
        for _ in 0..MOST_BLOCKS_LOOKED_AT {
            let Some((block, block_age)) = policy.first_dirty(cursor / block_bytes..u64::MAX, now) else {
                cursor = 0;
                break;
            };
            let start = self.offset_of(policy.number(block), 0);
            let indexes = self.indexes(&(cursor.max(start)..start + block_bytes));
            cursor = start + block_bytes;
            let vacated = self.cleaning.is_vacating.get().then(|| self.group(policy.group(block)));
            for entry in
                policy.entries_mut(block, indexes).iter_mut().filter(|entry| block_age >= age && entry.is_dirty())
            {
                let offset = start + u64::from(entry.index()) * unit;
                if vacated.as_ref().is_some_and(|group| !group.slots.borrow().is_beyond(entry.place())) {
                    continue;
                }
                if damaged.get(&offset).is_some_and(|(slot, retry_at)| *slot == entry.place() && *retry_at > now) {
                    continue;
                }
                let joins = offset > start && runs.last().is_some_and(|run| run.end == offset);
                if room == 0 || (!joins && runs.len() == MOST_RUNS_A_BATCH) {
                    self.cleaning.cursor.set(offset);
                    return runs;
                }
                (*entry, room) = (entry.with_state(State::Cleaning), room - 1);
                let first = if joins { runs.pop().map_or(offset, |run| run.start) } else { offset };
                runs.push(first..offset + unit);
            }
        }
        self.cleaning.cursor.set(cursor);
        runs
    }

    /// Returns how many bytes are clean now. It fails only if none is.
    async fn write_back_batch(&self, runs: &[Range<u64>]) -> Result<u64> {
        if runs.is_empty() {
            return Ok(0);
        }
        let (next, failure) = (Cell::new(0), RefCell::new(None));
        let written = async {
            if self.commits.dirty_changes.is_owed() {
                Barrier::BeforeWriteBack.wait(self.commit()).await?;
            }
            join_all((0..MOST_WRITES_AT_ONCE.min(runs.len())).map(async |writer| {
                while let Some(run) = runs.get(next.get()).filter(|_| self.may_write_back(writer, next.get())) {
                    next.update(|next| next + 1);
                    if let Err(error) = self.write_run(run).await {
                        self.call_off_cleaning(run);
                        failure.replace(Some(error));
                    }
                }
            }))
            .await;
            Barrier::AfterWriteBack.wait(self.flush_hard_disks()).await
        };
        let written = written.await;
        let (done, left) = runs.split_at(if written.is_ok() { next.get() } else { 0 });
        left.iter().for_each(|run| _ = self.call_off_cleaning(run));
        left.first().filter(|_| written.is_ok()).inspect(|run| self.cleaning.cursor.set(run.start));
        let bytes = done.iter().map(|run| self.mark_clean(run)).sum();
        match written.err().or(failure.take()) {
            Some(error) if bytes == 0 => Err(error),
            _ => Ok(bytes),
        }
    }

    /// Writes the parts of a run that no host has overwritten since they were picked.
    async fn write_run(&self, run: &Range<u64>) -> Result {
        let _turn = self.disk_writes.lock(run.clone()).await;
        let (number, unit) = (self.block_number(run.start), self.geometry.sub_block_bytes as usize);
        let (entries, reading) = {
            let policy = self.policy.borrow();
            let picked = self.entries_in(&policy, run).iter().filter(|entry| entry.state() == State::Cleaning);
            let entries: Vec<Entry> = picked.copied().collect();
            let Some(block) = policy.find(number).filter(|_| !entries.is_empty()) else { return Ok(()) };
            (entries, self.group(policy.group(block)).begin_read())
        };
        let mut data = Buffer::zeroed(entries.len() * unit);
        let (mut rest, group) = (&mut data[..], &reading.group);
        let reads = entries.chunk_by(|a, b| a.place() + 1 == b.place()).filter_map(|slots| {
            let into = rest.split_off_mut(..slots.len() * unit)?;
            Some(async move {
                let mut readable = vec![true; slots.len()];
                if group.read(group.trusted(), slots[0].place(), 0, into).await.is_err() {
                    for ((entry, into), readable) in slots.iter().zip(into.chunks_mut(unit)).zip(&mut readable) {
                        *readable = group.read(group.trusted(), entry.place(), 0, into).await.is_ok();
                    }
                }
                readable
            })
        });
        let readable = join_all(reads).await.concat();
        drop(reading);

        let (parts, mut rest): (Vec<_>, _) = (entries.into_iter().zip(readable).collect(), &data[..]);
        for part in parts.chunk_by(|a, b| a.0.index() + 1 == b.0.index() && a.1 && b.1) {
            let (offset, from) =
                (self.offset_of(number, part[0].0.index()), rest.split_off(..part.len() * unit).unwrap_or_default());
            if part[0].1 {
                self.write_hard_disks(offset, from).await?;
            } else {
                self.note_damaged(offset, part[0].0.place());
                self.call_off_cleaning(&(offset..offset + 1));
            }
        }
        Ok(())
    }

    fn mark_clean(&self, run: &Range<u64>) -> u64 {
        let (policy, number) = (&mut *self.policy.borrow_mut(), self.block_number(run.start));
        let (Some(block), mut count) = (policy.find(number), 0) else { return 0 };
        let group = self.group(policy.group(block));
        policy.update(block, self.indexes(run), |entry| {
            if entry.state() != State::Cleaning {
                return Some(entry);
            }
            count += 1;
            let leaves = entry.is_transient() || group.slots.borrow().is_beyond(entry.place());
            (!leaves).then(|| entry.with_state(State::Clean))
        });
        if count > 0 {
            self.note(&group, number, self.indexes(run));
            self.commits.dirty_changes.ask();
            policy.shrink(group.number);
            self.free_released(policy);
        }
        count * self.geometry.sub_block_bytes
    }
}
