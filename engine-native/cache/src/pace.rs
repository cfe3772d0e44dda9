//! How hard to write back, and how much to slow writers, by how near dirty data is to its limit.
//!
//! | Share of the limit | Writing back | Writers |
//! | --- | --- | --- |
//! | Up to half | At full speed while hosts leave the hard disks alone; otherwise a trickle | Full speed |
//! | Up to 0.8 | Takes more and more of the hard disks | Full speed |
//! | Up to the limit | Full speed | Slowed more and more; at 0.9 to the pace of writing back |

use std::cell::Cell;
use std::time::Duration;

use hotblock_format::Mode;
use hotblock_rt::Signal;

use crate::Cache;
use crate::group::Group;

pub(crate) const MOST_WRITES_AT_ONCE: usize = 32;
const URGENT_FROM: f64 = 0.5;
const SLOWED_FROM: f64 = 0.8;
const LONGEST_DELAY: Duration = Duration::from_millis(200);
/// The hard disks count as idle this long after a host last used them.
const IDLE_AFTER: Duration = Duration::from_millis(200);
const HOSTS_TO_GIVE_WAY_TO: usize = 4;
const TRICKLE_RUNS: usize = 2;
const REST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Pace {
    hosts_on_disks: Cell<usize>,
    host_left: Signal,
    idle_from: Cell<Duration>,
    /// Of writing back, smoothed; zero until it is known.
    bytes_per_second: Cell<f64>,
    /// When the last writer that was slowed may go on.
    next_writer_at: Cell<Duration>,
    writers_at_limit: Cell<usize>,
}

/// A host's request to the hard disks.
pub(crate) struct Busy<'a>(&'a Pace);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.hosts_on_disks.update(|hosts| hosts - 1);
        self.0.idle_from.set(hotblock_rt::now() + IDLE_AFTER);
        self.0.host_left.notify();
    }
}

impl Cache {
    /// False in write-through mode, during a drain, and while a mirror lacks a side.
    #[inline]
    pub fn takes_dirty(&self) -> bool {
        let settings = self.settings();
        settings.mode == Mode::WriteBack
            && self.cleaning.holds.get() == 0
            && (!settings.mirror
                || self.groups.borrow().iter().flatten().all(|group| group.trusted() == crate::group::BOTH_SIDES))
    }

    pub(crate) fn use_hard_disks(&self) -> Busy<'_> {
        self.pace.hosts_on_disks.update(|hosts| hosts + 1);
        Busy(&self.pace)
    }

    /// Holds background reads back while hosts queue for the hard disks, unless it `has_waited_enough`.
    pub(crate) async fn give_way(&self, has_waited_enough: impl Fn() -> bool) {
        let may_go = || self.pace.hosts_on_disks.get() < HOSTS_TO_GIVE_WAY_TO || has_waited_enough();
        while !self.pace.host_left.until_or_after(Duration::from_millis(100), may_go).await {}
    }

    /// From 0, when writing back can wait for idle time, to 1.
    pub(crate) fn urgency(&self) -> f64 {
        if !self.takes_dirty() || self.cleaning.is_vacating.get() {
            return 1.0;
        }
        let fullest = self.groups.borrow().iter().flatten().map(|group| self.fullness(group, 0)).fold(0.0, f64::max);
        let waiting = if self.pace.writers_at_limit.get() > 0 { 1.0 } else { 0.0 };
        ((fullest - URGENT_FROM) / (SLOWED_FROM - URGENT_FROM)).clamp(waiting, 1.0)
    }

    /// Whether this one of the writers takes another run, after `done` of the batch.
    pub(crate) fn may_write_back(&self, writer: usize, done: usize) -> bool {
        let urgency = self.urgency();
        let beside_hosts = if urgency > 0.0 {
            writer as f64 <= urgency * urgency * MOST_WRITES_AT_ONCE as f64
        } else {
            writer == 0 && done < TRICKLE_RUNS
        };
        !self.tasks.stopping() && (beside_hosts || self.hard_disks_are_idle())
    }

    /// A capped batch lasts a quarter of a second.
    pub(crate) fn batch_bytes(&self, most: u64) -> u64 {
        self.rate_cap().map_or(most, |rate| most.min(rate.div_ceil(4)))
    }

    /// Waits after a batch that began at `began` and cleaned `bytes`, or failed.
    pub(crate) async fn rest(&self, bytes: Option<u64>, began: Duration) {
        let (cleaning, was_draining) = (&self.cleaning, !self.takes_dirty());
        let drains = cleaning.drains.get();
        let is_called =
            || self.tasks.stopping() || cleaning.drains.get() != drains || (!was_draining && !self.takes_dirty());
        let Some(bytes) = bytes else {
            cleaning.woken.until_or_after(REST, is_called).await;
            return;
        };
        if let Some(rate) = self.rate_cap() {
            let until = began + Duration::from_secs_f64(bytes as f64 / rate as f64);
            cleaning.woken.until_or_after(until.saturating_sub(hotblock_rt::now()), is_called).await;
        }
        if bytes > 0 && (self.urgency() > 0.0 || self.hard_disks_are_idle()) {
            let measured = bytes as f64 / (hotblock_rt::now() - began).as_secs_f64().max(1e-4);
            return self
                .pace
                .bytes_per_second
                .update(|rate| if rate == 0.0 { measured } else { 0.7 * rate + 0.3 * measured });
        }
        if self.urgency() > 0.0 {
            // All that it picked was overwritten meanwhile.
            return hotblock_rt::sleep(Duration::from_millis(1)).await;
        }
        cleaning.woken.until_or_after(REST, || is_called() || self.urgency() > 0.0).await;
    }

    /// Slows a writer as its group fills, and reserves its `newly_dirty` sub-blocks.
    /// Returns nothing if the write should pass the cache by.
    pub(crate) async fn reserve_dirty(&self, group: &Group, newly_dirty: impl Fn() -> u64) -> Option<u64> {
        let (count, fullness) = (newly_dirty(), self.fullness(group, 0));
        if count > self.dirty_limit(group) {
            return None;
        }
        if count > 0 && fullness > URGENT_FROM {
            self.cleaning.woken.notify();
        }
        let rate = self.pace.bytes_per_second.get();
        if count > 0 && fullness > SLOWED_FROM && rate > 0.0 && self.trouble().is_none() {
            let weight = (fullness - SLOWED_FROM) / (1.0 - fullness).max(0.02);
            let delay = Duration::from_secs_f64(
                ((count * self.geometry.sub_block_bytes) as f64 / rate * weight).min(LONGEST_DELAY.as_secs_f64()),
            );
            let now = hotblock_rt::now();
            self.pace.next_writer_at.update(|at| at.max(now) + delay);
            let wait = self.pace.next_writer_at.get() - now;
            self.cleaning.progressed.until_or_after(wait, || !self.takes_dirty()).await;
        }
        let fits = || newly_dirty() == 0 || self.fullness(group, newly_dirty()) <= 1.0;
        let must_pass = || {
            !self.takes_dirty()
                || self.trouble().is_some()
                || self.check_running().is_err()
                || newly_dirty() > self.dirty_limit(group)
        };
        if !fits() {
            self.pace.writers_at_limit.update(|writers| writers + 1);
            self.wake_cleaner();
            while !self.cleaning.progressed.until_or_after(REST, || fits() || must_pass()).await {}
            self.pace.writers_at_limit.update(|writers| writers - 1);
        }
        let count = (fits() && self.takes_dirty()).then(&newly_dirty)?;
        group.reserved.update(|reserved| reserved + count);
        Some(count)
    }

    pub(crate) fn dirty_limit(&self, group: &Group) -> u64 {
        if group.is_out() { 0 } else { self.settings().dirty_limit(group.capacity.get().into()) }
    }

    fn fullness(&self, group: &Group, more: u64) -> f64 {
        let policy = self.policy.borrow();
        let dirty = policy.dirty(group.number) + group.reserved.get() + more;
        (dirty as f64 / self.dirty_limit(group).max(1) as f64).max(policy.dirty_share_of_blocks())
    }

    fn hard_disks_are_idle(&self) -> bool {
        self.pace.hosts_on_disks.get() == 0 && hotblock_rt::now() >= self.pace.idle_from.get()
    }

    fn rate_cap(&self) -> Option<u64> {
        self.settings().write_back_bytes_per_second.filter(|&rate| rate > 0 && self.takes_dirty())
    }
}
