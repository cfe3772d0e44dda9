//! Writes dirty data back: in the order of the hard disks, a batch at a time, what is still being rewritten last.
//!
//! A batch is picked, committed, written, flushed, and only then clean. Committing first means that no journal
//! holds an older clean copy of what the hard disks are given.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, MIB, OldData, Pages, Result};
use hotblock_format::WriteTag;
use hotblock_policy::{Entry, Policy, State};
use hotblock_rt::{join_all, next_turn};

use crate::committer::Committer;
use crate::context::Context;
use crate::damage::Damage;
use crate::group::{Group, Reading};
use crate::hard_disks::HardDisks;
use crate::index::Index;
use crate::throttle::{MOST_WRITES_AT_ONCE, Throttle};

const MOST_RUNS_A_BATCH: usize = 256;
const MOST_BYTES_A_BATCH: u64 = 32 * MIB;
const MOST_BLOCKS_LOOKED_AT: usize = 2048;
/// How long a block must have gone unwritten. That falls as writing back gets urgent, but the older are tried first.
const AGES: [Duration; 3] = [Duration::from_secs(5), Duration::from_secs(1), Duration::from_millis(100)];
const FAILED_BATCHES_TO_GIVE_UP: u32 = 3;

pub(crate) struct Cleaner {
    context: Rc<Context>,
    index: Rc<Index>,
    committer: Rc<Committer>,
    hard_disks: Rc<HardDisks>,
    throttle: Rc<Throttle>,
    damage: Rc<Damage>,
    /// The offset at which the next batch begins.
    cursor: Cell<u64>,
    failed_batches: Cell<u32>,
}

impl Cleaner {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        committer: &Rc<Committer>,
        hard_disks: &Rc<HardDisks>,
        throttle: &Rc<Throttle>,
        damage: &Rc<Damage>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            committer: Rc::clone(committer),
            hard_disks: Rc::clone(hard_disks),
            throttle: Rc::clone(throttle),
            damage: Rc::clone(damage),
            cursor: Cell::new(0),
            failed_batches: Cell::new(0),
        }
    }

    pub async fn run(self: Rc<Self>) {
        let context = &self.context;
        while context.tasks.answer(&self.throttle.has_dirty).await {
            while self.index.policy().all_dirty() > 0
                && context.goes_on()
                && !context.is_loading()
                && !context.is_closing()
            {
                self.step().await;
            }
            self.throttle.set_trouble(None);
        }
    }

    /// Has what has failed tried again at once.
    pub fn start_afresh(&self) {
        self.throttle.set_trouble(None);
        self.failed_batches.take();
        self.damage.retry_all();
    }

    /// Returns whether the range touches anything dirty.
    pub fn call_off(&self, range: &Range<u64>) -> bool {
        let geometry = &self.context.geometry;
        let (mut numbers, mut any) =
            (range.start / geometry.block_bytes..range.end.div_ceil(geometry.block_bytes), false);
        self.index.edit(|policy| {
            while let Some((block, _)) = policy.first_dirty(numbers.clone(), Duration::ZERO) {
                let start = geometry.offset_of(policy.number(block), 0);
                let piece = range.start.max(start)..range.end.min(start + geometry.block_bytes);
                any |= policy.call_off_cleaning(block, geometry.indexes(&piece)) > 0;
                numbers.start = start / geometry.block_bytes + 1;
            }
        });
        any
    }

    async fn step(&self) {
        let (began, from) = (hotblock_rt::now(), self.cursor.get());
        let youngest = AGES[0].mul_f64(1.0 - self.throttle.urgency());
        let ages = AGES.into_iter().filter(|age| *age > youngest).chain([youngest]);
        let mut picks = ages.map(|age| self.index.edit(|policy| self.pick(policy, from, age)));
        let runs = picks.find(|runs| !runs.is_empty()).unwrap_or_default();
        let outcome = self.write_back_batch(&runs).await;
        match &outcome {
            Ok(0) if self.damage.is_all() => self.throttle.set_trouble(Some(Damage::error())),
            Ok(0) => {}
            Ok(_) => {
                self.throttle.set_trouble(None);
                self.failed_batches.take();
            }
            Err(error) => {
                self.failed_batches.update(|failed| failed.saturating_add(1));
                if self.failed_batches.get() >= FAILED_BATCHES_TO_GIVE_UP {
                    self.throttle.set_trouble(Some(error.clone()));
                }
            }
        }
        self.throttle.progressed.notify();
        next_turn().await;
        let has_more_to_look_at = runs.is_empty() && self.cursor.get() > from;
        if !has_more_to_look_at || self.throttle.urgency() < 1.0 {
            self.throttle.rest(outcome.ok().filter(|_| self.throttle.trouble().is_none()), began).await;
        }
    }

    /// Takes runs of dirty sub-blocks from `from` on, in blocks that have gone unwritten for `age`, and moves the cursor.
    /// What a snapshot holds is taken at any age.
    fn pick(&self, policy: &mut Policy, from: u64, age: Duration) -> Vec<Range<u64>> {
        let (geometry, now) = (&self.context.geometry, hotblock_rt::now());
        let (block_bytes, unit) = (geometry.block_bytes, geometry.sub_block_bytes);
        let (mut runs, mut room) =
            (Vec::<Range<u64>>::new(), self.throttle.batch_bytes(MOST_BYTES_A_BATCH).div_ceil(unit));
        let (era, has_earlier) = (self.context.era(), self.index.earliest_era() < self.context.era());
        // At the end it starts over.
        let mut cursor = if policy.first_dirty(from / block_bytes..u64::MAX, now).is_some() { from } else { 0 };
        for _ in 0..MOST_BLOCKS_LOOKED_AT {
            let Some((block, block_age)) = policy.first_dirty(cursor / block_bytes..u64::MAX, now) else {
                cursor = 0;
                break;
            };
            let start = geometry.offset_of(policy.number(block), 0);
            let indexes = geometry.indexes(&(cursor.max(start)..start + block_bytes));
            cursor = start + block_bytes;
            if block_age < age && !has_earlier {
                continue;
            }
            let group = self.index.group(policy.group(block));
            for entry in policy.entries_mut(block, indexes).iter_mut().filter(|entry| entry.is_dirty()) {
                let offset = start + u64::from(entry.index()) * unit;
                if (block_age < age && group.era_of(*entry, &self.context) == era)
                    || (self.throttle.is_vacating() && !group.space.is_beyond(entry.place()))
                    || self.damage.is_resting(offset, entry.place())
                {
                    continue;
                }
                let joins = offset > start && runs.last().is_some_and(|run| run.end == offset);
                if room == 0 || (!joins && runs.len() == MOST_RUNS_A_BATCH) {
                    self.cursor.set(offset);
                    return runs;
                }
                (*entry, room) = (entry.with_state(State::Cleaning), room - 1);
                let first = if joins { runs.pop().map_or(offset, |run| run.start) } else { offset };
                runs.push(first..offset + unit);
            }
        }
        self.cursor.set(cursor);
        runs
    }

    /// Returns how many bytes are clean now. It fails only if none is.
    async fn write_back_batch(&self, runs: &[Range<u64>]) -> Result<u64> {
        if runs.is_empty() {
            return Ok(0);
        }
        let (next, failure) = (Cell::new(0), RefCell::new(None));
        let written = async {
            if self.index.backlog.entered.is_pending() {
                Barrier::BeforeWriteBack.wait(self.committer.commit()).await?;
            }
            join_all((0..MOST_WRITES_AT_ONCE.min(runs.len())).map(async |writer| {
                while let Some(run) = runs.get(next.get()).filter(|_| self.throttle.may_write_back(writer, next.get()))
                {
                    next.update(|next| next + 1);
                    if let Err(error) = self.write_run(run).await {
                        self.call_off(run);
                        failure.replace(Some(error));
                    }
                }
            }))
            .await;
            Barrier::AfterWriteBack.wait(self.hard_disks.flush()).await
        };
        let written = written.await;
        let (done, left) = runs.split_at(if written.is_ok() { next.get() } else { 0 });
        left.iter().for_each(|run| _ = self.call_off(run));
        left.first().filter(|_| written.is_ok()).inspect(|run| self.cursor.set(run.start));
        let bytes = done.iter().map(|run| self.index.edit(|policy| self.mark_clean(policy, run, is_picked))).sum();
        match written.err().or(failure.take()) {
            Some(error) if bytes == 0 => Err(error),
            _ => Ok(bytes),
        }
    }

    /// Writes the parts of a run that no host has overwritten since they were picked.
    async fn write_run(&self, run: &Range<u64>) -> Result {
        let _turn = self.hard_disks.turn(run.clone()).await;
        self.write_entries(run, is_picked).await.map(drop)
    }

    /// Writes the dirty entries of a range of one block that are `due`. The caller has the hard disks' turn. Returns
    /// whether all could be read.
    pub async fn write_entries(&self, range: &Range<u64>, is_due: impl Fn(&Group, Entry) -> bool) -> Result<bool> {
        let geometry = &self.context.geometry;
        let (number, unit) = (geometry.block_number(range.start), geometry.sub_block_bytes as usize);
        let (entries, reading) = {
            let policy = self.index.policy();
            let all = self.index.entries_in(&policy, range);
            let Some(block) = policy.find(number).filter(|_| !all.is_empty()) else { return Ok(true) };
            let group = self.index.group(policy.group(block));
            (all.iter().copied().filter(|entry| is_due(&group, *entry)).collect::<Vec<_>>(), Reading::begin(group))
        };
        if entries.is_empty() {
            return Ok(true);
        }
        let eras: Vec<_> = entries.iter().map(|entry| reading.group.era_of(*entry, &self.context)).collect();
        let (data, readable) = read_entries(&reading.group, &entries).await;
        drop(reading);

        let parts: Vec<_> = entries.into_iter().zip(eras).zip(&readable).map(|((a, b), c)| (a, b, *c)).collect();
        let mut rest = &data[..];
        for part in parts.chunk_by(|a, b| a.0.index() + 1 == b.0.index() && a.1 == b.1 && a.2 && b.2) {
            let (first, era, is_readable) = part[0];
            let offset = geometry.offset_of(number, first.index());
            let from = rest.split_off(..part.len() * unit).unwrap_or_default();
            if is_readable {
                self.hard_disks.write(WriteTag { era, is_write_back: true }, offset, from, OldData::Unknown).await?;
            } else {
                self.damage.note(offset, first.place());
                self.call_off(&(offset..offset + 1));
            }
        }
        Ok(!readable.contains(&false))
    }

    pub fn mark_clean(&self, policy: &mut Policy, run: &Range<u64>, is_done: impl Fn(&Group, Entry) -> bool) -> u64 {
        let geometry = &self.context.geometry;
        let (number, indexes) = (geometry.block_number(run.start), geometry.indexes(run));
        let Some(block) = policy.find(number).filter(|block| !policy.all_entries(*block).is_empty()) else { return 0 };
        let (group, mut count, mut any_stays) = (self.index.group(policy.group(block)), 0, false);
        policy.update(block, indexes.clone(), |entry| {
            if !is_done(&group, entry) {
                return Some(entry);
            }
            count += 1;
            let stays = !entry.is_transient();
            any_stays |= stays;
            stays.then(|| {
                group.count_dirty(entry.place(), false);
                entry.with_state(State::Clean)
            })
        });
        if any_stays {
            self.index.note_clean(&group, number, indexes.clone());
        }
        if count > 0 {
            self.index.note_dirty(&group, number, indexes);
            self.index.backlog.retired.request();
            policy.shrink(group.number);
        }
        count * geometry.sub_block_bytes
    }
}

fn is_picked(_: &Group, entry: Entry) -> bool {
    entry.state() == State::Cleaning
}

/// Returns their data, and for each whether a side could give it.
async fn read_entries(group: &Group, entries: &[Entry]) -> (Pages, Vec<bool>) {
    let (unit, runs) = (group.layout.sub_block_bytes as usize, || entries.chunk_by(|a, b| a.place() + 1 == b.place()));
    let mut data = Pages::new(entries.len() * unit);
    let mut parts: Vec<_> = runs().map(|run| data.split_off(run.len() * unit)).collect();
    let reads = runs().zip(&mut parts).map(|(run, into)| group.read(group.trusted(), run[0].place(), 0, into));
    if join_all(reads).await.iter().all(Result::is_ok) {
        return (Pages::joined(parts), vec![true; entries.len()]);
    }
    let (mut data, mut readable) = (Pages::new(entries.len() * unit), Vec::new());
    for (entry, into) in entries.iter().zip(data.chunks_mut(unit)) {
        let own = group.read_new(group.trusted(), entry.place(), 0, unit).await;
        readable.push(own.map(|own| into.copy_from_slice(&own)).is_ok());
    }
    (data, readable)
}
