//! How hard to write back, and how much to slow writers, by how near dirty data is to its limit.
//!
//! | Share of the limit | Writing back | Writers |
//! | --- | --- | --- |
//! | Up to half | At full speed while hosts leave the hard disks alone; otherwise a trickle | Full speed |
//! | Up to 0.8 | Takes more and more of the hard disks, and ever younger data | Full speed |
//! | Up to the limit | Full speed | Slowed more and more; at 0.9 to the pace of writing back |
//!
//! Dirty data that a snapshot holds gets a small share of the hard disks at any rate.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::Error;
use hotblock_format::Mode;
use hotblock_format::journal::BODY_BYTES;
use hotblock_policy::GROUPS;
use hotblock_rt::{Doorbell, Signal};

use crate::context::Context;
use crate::group::{BOTH_SIDES, Group};
use crate::hard_disks::HardDisks;
use crate::index::Index;
use crate::journal::EntrySource;

pub(crate) const MOST_WRITES_AT_ONCE: usize = 32;
const URGENT_FROM: f64 = 0.5;
const URGENCY_FOR_SNAPSHOTS: f64 = 0.25;
const SLOWED_FROM: f64 = 0.8;
/// The rest of the dirty journal's ring is for what a lap of its sweep outdates.
const MOST_OF_THE_JOURNAL: f64 = 0.6;
const LONGEST_DELAY: Duration = Duration::from_millis(200);
const TRICKLE_RUNS: usize = 2;
const REST: Duration = Duration::from_secs(1);
const SHORT_REST: Duration = Duration::from_millis(20);

pub(crate) struct Throttle {
    context: Rc<Context>,
    index: Rc<Index>,
    hard_disks: Rc<HardDisks>,
    /// While there are any, writes pass the cache by.
    holds: Cell<usize>,
    /// Host writes in flight that may leave dirty data, and how much.
    writers: Cell<usize>,
    writing_bytes: Cell<u64>,
    writers_at_limit: Cell<usize>,
    /// For each group, the sub-blocks that those will add to the dirty ones.
    reserved: [Cell<u64>; GROUPS],
    /// How many have begun.
    drains: Cell<u64>,
    /// While the cache shrinks, only what lies beyond its new end is written back.
    is_vacating: Cell<bool>,
    /// Why nothing can be written back, if that is so.
    trouble: RefCell<Option<Error>>,
    /// Of writing back, smoothed; zero until it is known.
    bytes_per_second: Cell<f64>,
    /// When the last writer that was slowed may go on.
    next_writer_at: Cell<Duration>,
    pub has_dirty: Doorbell,
    /// Writing back may be more urgent.
    woken: Signal,
    /// There may be less dirty data, or fewer writers.
    pub progressed: Signal,
}

/// Keeps the cache from taking dirty data.
pub(crate) struct BypassGuard<'a>(&'a Throttle);

impl Drop for BypassGuard<'_> {
    fn drop(&mut self) {
        self.0.holds.update(|holds| holds - 1);
    }
}

/// Counts a write that may leave dirty data.
pub(crate) struct WriteGuard<'a>(&'a Throttle, u64);

impl Drop for WriteGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.writers.update(|writers| writers - 1);
        self.0.writing_bytes.update(|bytes| bytes - self.1);
        self.0.has_dirty.ring();
        self.0.progressed.notify();
    }
}

/// Room under the dirty limit.
pub(crate) struct Reservation<'a> {
    reserved: &'a Cell<u64>,
    count: u64,
    has_dirty: &'a Doorbell,
}

impl Drop for Reservation<'_> {
    #[inline]
    fn drop(&mut self) {
        self.reserved.update(|reserved| reserved - self.count);
        // Another piece of the same write may be waiting for this one's room.
        self.has_dirty.ring();
    }
}

impl Throttle {
    pub fn new(context: &Rc<Context>, index: &Rc<Index>, hard_disks: &Rc<HardDisks>) -> Self {
        let (holds, writers, writing_bytes, writers_at_limit, reserved, drains, is_vacating) = Default::default();
        let (trouble, bytes_per_second, next_writer_at, has_dirty, woken, progressed) = Default::default();
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            hard_disks: Rc::clone(hard_disks),
            holds,
            writers,
            writing_bytes,
            writers_at_limit,
            reserved,
            drains,
            is_vacating,
            trouble,
            bytes_per_second,
            next_writer_at,
            has_dirty,
            woken,
            progressed,
        }
    }

    /// False in write-through mode, during a load, a drain or a stop, and while a mirror lacks a side.
    #[inline]
    pub fn takes_dirty(&self) -> bool {
        let settings = self.context.settings();
        settings.mode == Mode::WriteBack
            && !self.is_held()
            && !self.context.is_loading()
            && (!settings.mirror || self.index.groups().iter().flatten().all(|group| group.trusted() == BOTH_SIDES))
    }

    #[inline]
    pub fn is_held(&self) -> bool {
        self.holds.get() > 0 || self.context.is_closing()
    }

    pub fn hold(&self) -> BypassGuard<'_> {
        self.holds.update(|holds| holds + 1);
        BypassGuard(self)
    }

    /// Ends the cleaner's rest, also one after a failure.
    pub fn begin_drain(&self) {
        self.drains.update(|drains| drains + 1);
        self.wake();
    }

    #[inline]
    pub fn begin_write(&self, bytes: u64) -> WriteGuard<'_> {
        self.writers.update(|writers| writers + 1);
        self.writing_bytes.update(|writing| writing + bytes);
        WriteGuard(self, bytes)
    }

    #[inline]
    pub fn writing_bytes(&self) -> u64 {
        self.writing_bytes.get()
    }

    /// With the writes in flight.
    #[inline]
    pub fn most_dirty_bytes(&self) -> u64 {
        self.index.policy().all_dirty() * self.context.geometry.sub_block_bytes + self.writing_bytes.get()
    }

    /// Whether anything is dirty, or about to be.
    #[inline]
    pub fn may_be_dirty(&self) -> bool {
        self.writers.get() > 0 || self.index.policy().all_dirty() > 0
    }

    pub fn is_vacating(&self) -> bool {
        self.is_vacating.get()
    }

    pub fn set_vacating(&self, is_vacating: bool) {
        self.is_vacating.set(is_vacating);
    }

    pub fn trouble(&self) -> Option<Error> {
        self.trouble.borrow().clone()
    }

    pub fn set_trouble(&self, trouble: Option<Error>) {
        self.trouble.replace(trouble);
    }

    /// Has the cleaner, and those who wait for it, look again.
    pub fn wake(&self) {
        self.has_dirty.ring();
        self.woken.notify();
        self.progressed.notify();
    }

    /// From 0, when writing back can wait for idle time, to 1.
    pub fn urgency(&self) -> f64 {
        if !self.takes_dirty() || self.is_vacating() || self.writers_at_limit.get() > 0 {
            return 1.0;
        }
        let fullest = self.index.groups().iter().flatten().map(|group| self.fullness(group, 0)).fold(0.0, f64::max);
        let least = if self.index.earliest_era() < self.context.era() { URGENCY_FOR_SNAPSHOTS } else { 0.0 };
        ((fullest - URGENT_FROM) / (SLOWED_FROM - URGENT_FROM)).clamp(least, 1.0)
    }

    /// Whether this one of the writers takes another run, after `done` of the batch.
    pub fn may_write_back(&self, writer: usize, done: usize) -> bool {
        let urgency = self.urgency();
        let beside_hosts = if urgency > 0.0 {
            writer as f64 <= urgency * urgency * MOST_WRITES_AT_ONCE as f64
        } else {
            writer == 0 && done < TRICKLE_RUNS
        };
        !self.context.tasks.stopping() && (beside_hosts || self.hard_disks.are_idle())
    }

    /// A capped batch lasts a quarter of a second.
    pub fn batch_bytes(&self, most: u64) -> u64 {
        self.rate_cap().map_or(most, |rate| most.min(rate.div_ceil(4)))
    }

    /// Waits after a batch that began at `began` and cleaned `bytes`, or failed.
    pub async fn rest(&self, bytes: Option<u64>, began: Duration) {
        let (was_draining, drains) = (!self.takes_dirty(), self.drains.get());
        let is_called = || self.drains.get() != drains || (!was_draining && !self.takes_dirty());
        let wait = async |limit, or_urgency_over: f64| {
            let condition = || is_called() || self.urgency() > or_urgency_over;
            self.context.tasks.until_or_after(&self.woken, limit, condition).await;
        };
        let Some(bytes) = bytes else { return wait(REST, 1.0).await };
        if let Some(rate) = self.rate_cap() {
            let until = began + Duration::from_secs_f64(bytes as f64 / rate as f64);
            wait(until.saturating_sub(hotblock_rt::now()), 1.0).await;
        }
        let urgency = self.urgency();
        if bytes > 0 && (urgency > 0.0 || self.hard_disks.are_idle()) {
            let measured = bytes as f64 / (hotblock_rt::now() - began).as_secs_f64().max(1e-4);
            self.bytes_per_second.update(|rate| if rate == 0.0 { measured } else { 0.7 * rate + 0.3 * measured });
        } else if urgency == 1.0 {
            // All that it picked was overwritten meanwhile.
            hotblock_rt::sleep(Duration::from_millis(1)).await;
        } else if urgency > 0.0 {
            wait(SHORT_REST, 1f64.next_down()).await;
        } else {
            wait(REST, 0.0).await;
        }
    }

    /// Slows a writer as its group fills, and reserves its `newly_dirty` sub-blocks.
    /// Returns nothing if the write should pass the cache by.
    #[inline]
    pub async fn reserve(&self, group: &Group, newly_dirty: impl Fn() -> u64) -> Option<Reservation<'_>> {
        let mut count = newly_dirty();
        if count > 0 {
            let fullness = self.fullness(group, count);
            if fullness > URGENT_FROM {
                self.woken.notify();
            }
            if fullness > SLOWED_FROM {
                count = hotblock_rt::BoxFuture::new(self.slow_down(group, newly_dirty)).await?;
            }
        }
        let reserved = self.takes_dirty().then_some(&self.reserved[group.number])?;
        reserved.update(|reserved| reserved + count);
        Some(Reservation { reserved, count, has_dirty: &self.has_dirty })
    }

    pub fn dirty_limit(&self, group: &Group) -> u64 {
        if group.is_out() { 0 } else { self.context.settings().dirty_limit(group.capacity.get().into()) }
    }

    /// Returns what is newly dirty once that fits.
    async fn slow_down(&self, group: &Group, newly_dirty: impl Fn() -> u64) -> Option<u64> {
        let (count, fullness, rate) = (newly_dirty(), self.fullness(group, 0), self.bytes_per_second.get());
        if count > self.dirty_limit(group) {
            return None;
        }
        if fullness > SLOWED_FROM && rate > 0.0 && self.trouble().is_none() {
            let (bytes, weight) =
                (count * self.context.geometry.sub_block_bytes, (fullness - SLOWED_FROM) / (1.0 - fullness).max(0.02));
            let delay = Duration::from_secs_f64((bytes as f64 / rate * weight).min(LONGEST_DELAY.as_secs_f64()));
            let now = hotblock_rt::now();
            self.next_writer_at.update(|at| at.max(now) + delay);
            self.progressed.until_or_after(self.next_writer_at.get() - now, || !self.takes_dirty()).await;
        }
        let fits = || newly_dirty() == 0 || self.fullness(group, newly_dirty()) <= 1.0;
        let must_pass = || {
            !self.takes_dirty()
                || self.trouble().is_some()
                || !self.context.is_running()
                || newly_dirty() > self.dirty_limit(group)
        };
        if !fits() {
            self.writers_at_limit.update(|writers| writers + 1);
            self.wake();
            while !self.progressed.until_or_after(REST, || fits() || must_pass()).await {}
            self.writers_at_limit.update(|writers| writers - 1);
        }
        fits().then(&newly_dirty)
    }

    fn fullness(&self, group: &Group, more: u64) -> f64 {
        let policy = self.index.policy();
        let dirty = policy.dirty(group.number) + self.reserved[group.number].get() + more;
        let journal_bytes = (group.layout.dirty_journal().pages * BODY_BYTES as u64) as f64 * MOST_OF_THE_JOURNAL;
        let of_journal =
            EntrySource::dirty_bytes(&policy, group.number, group.layout.sub_block_bytes) as f64 / journal_bytes;
        let limit = self.dirty_limit(group);
        let of_limit = if limit == 0 { 2.0 * dirty as f64 } else { dirty as f64 / limit as f64 };
        of_limit.max(policy.dirty_share_of_blocks()).max(of_journal)
    }

    fn rate_cap(&self) -> Option<u64> {
        self.context.settings().write_back_bytes_per_second.filter(|&rate| rate > 0 && self.takes_dirty())
    }
}
