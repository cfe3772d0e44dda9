//! Changes the capacity in place, and frees the end of the SSDs.
//!
//! Slots beyond the new end are no longer handed out. The coldest entries are evicted, wherever they lie. Those that are
//! left beyond the end are written back if they are dirty, and then moved. Hosts carry on.

use std::rc::{Rc, Weak};
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::{CacheSettings, Mode};
use hotblock_rt::join_all;

use crate::damage::Damage;
use crate::group::Group;
use crate::sizer::{capacity_within, segment_bytes, slot_bytes_for};
use crate::{Cache, SpaceSource};

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// What is still beyond the end after these is dropped.
const MOVING_PASSES: u32 = 3;

/// A tenant's space, in bytes of each SSD.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub slot_bytes: u64,
    /// With fewer, something would be evicted or written back early.
    pub needed_bytes: u64,
    /// How far its data reaches.
    pub reach_bytes: u64,
    /// Whether it has less room than it could use.
    pub is_full: bool,
    /// Whether an SSD has space for more slots than that, as after a crash.
    pub has_excess: bool,
}

impl Cache {
    /// Gives every group of a cache with SSDs of its own at most this many sub-blocks. After success, no slot beyond those
    /// that they take is in use, being read or in a journal, and the record says so.
    pub async fn shrink_to(&self, capacity: u32) -> Result {
        self.context.await_loaded(self.drain.cancellation()).await?;
        let (groups, settings) = (self.index.all_groups(), self.settings());
        let set = |capacities: &[u32], size_bytes| {
            groups.iter().zip(capacities).for_each(|(group, capacity)| group.capacity.set(*capacity));
            self.context.set_settings(CacheSettings { size_bytes, ..settings });
            self.label_writer.note_change();
            self.apply_settings();
        };
        let old: Vec<_> = groups.iter().map(|group| group.capacity.get()).collect();
        let least = old.iter().copied().fold(capacity, u32::min);
        set(&vec![least; old.len()], Some(old.len() as u64 * u64::from(least) * self.geometry().sub_block_bytes));
        self.vacate().await.inspect_err(|_| set(&old, settings.size_bytes))?;
        self.label_writer.save().await
    }

    /// Lets a tenant grow by itself.
    pub fn set_space_source(&self, source: Weak<dyn SpaceSource>) {
        self.sizer.set_source(source);
    }

    /// The most capacity that each of a tenant's groups may have.
    pub fn set_most_capacity(&self, bytes: u64) {
        self.sizer.set_most_capacity(bytes);
        self.sizer.watch();
    }

    /// That which the layout of its groups allows.
    pub fn largest_slot_bytes(&self) -> u64 {
        let of = |group: &Rc<Group>| u64::from(group.layout.slots_for(group.layout.largest_capacity));
        self.index.all_groups().iter().map(of).min().unwrap_or(0) * self.geometry().sub_block_bytes
    }

    /// One that `is_busy` needs room to take data in.
    pub fn footprint(&self, is_busy: bool) -> Footprint {
        let (unit, slot_bytes) = (self.geometry().sub_block_bytes, self.sizer.slot_bytes());
        let (used_bytes, for_dirty_bytes) = self.sizer.contents(0, self.throttle.writing_bytes());
        // Whole blocks are evicted, so a full cache may lack a couple of them.
        let (full_bytes, capacity_bytes) =
            (used_bytes + (2 * self.geometry().block_bytes).min(used_bytes / 4), capacity_within(slot_bytes));
        let needed_bytes = if for_dirty_bytes == 0 && (!is_busy || self.sizer.is_parked()) {
            used_bytes.next_multiple_of(segment_bytes(unit))
        } else {
            slot_bytes_for((full_bytes * 5 / 4).max(for_dirty_bytes * 5 / 2), unit)
        };
        Footprint {
            slot_bytes,
            needed_bytes: needed_bytes.min(slot_bytes),
            reach_bytes: self.sizer.reach_bytes(),
            is_full: !self.sizer.is_parked() && (full_bytes * 8 / 7).max(for_dirty_bytes * 2) >= capacity_bytes,
            has_excess: self.working_groups().any(|group| group.has_excess()),
        }
    }

    /// Gives a tenant so many bytes of slots on each SSD, in whole segments, or as many as the SSDs have. One that
    /// `is_idle` is parked. Calls take turns.
    pub async fn set_share(&self, slot_bytes: u64, is_idle: bool) -> Result {
        self.context.await_loaded(self.drain.cancellation()).await?;
        let (old, _shrinking) = (self.sizer.slot_bytes(), self.sizer.begin_shrinking());
        let is_parked = (is_idle || self.sizer.is_parked()) && !self.throttle.may_be_dirty();
        self.sizer.set(slot_bytes, is_parked);
        self.sizer.apply();
        let vacated = self.vacate().await;
        if vacated.is_ok() {
            // A late trim would land on the grains' next owner.
            let _no_trims = self.trimmer.hold().await;
            let kept_bytes = |group: &Group| u64::from(group.space.limit()) * group.layout.sub_block_bytes;
            let groups: Vec<_> = self.working_groups().filter(|group| !group.space.is_any_beyond()).collect();
            join_all(groups.iter().map(|group| group.release_slots(kept_bytes(group)))).await;
        } else {
            self.sizer.set(old.max(slot_bytes), self.sizer.is_parked());
            self.sizer.apply();
        }
        if self.sizer.slot_bytes() > old {
            self.warmer.reload_pins();
        }
        self.throttle.wake();
        vacated
    }

    /// Gives back the RAM and the pages that only a busy cache needs.
    pub fn rest(&self) {
        self.hard_disks.rest();
        self.writer.rest();
        self.index.edit(|policy| policy.rest());
        if self.index.all_groups().iter().any(|group| group.log.live_pages().end > 0) {
            self.index.backlog.commit_later(false);
        }
    }

    /// Whether it is writing back, or will.
    pub fn may_be_dirty(&self) -> bool {
        self.settings().mode == Mode::WriteBack && self.throttle.may_be_dirty()
    }

    fn working_groups(&self) -> impl Iterator<Item = Rc<Group>> {
        self.index.all_groups().into_iter().filter(|group| !group.is_out())
    }

    async fn vacate(&self) -> Result {
        let vacated = self.move_in().await;
        self.throttle.set_vacating(false);
        for group in self.working_groups().filter(|group| !group.space.is_any_beyond()) {
            group.checksums.borrow_mut().truncate(group.space.limit());
        }
        vacated
    }

    async fn move_in(&self) -> Result {
        let is_cancelled = self.drain.cancellation();
        let is_too_dirty =
            |group: Rc<Group>| self.index.policy().dirty(group.number) > self.throttle.dirty_limit(&group);
        let overhanging = || self.working_groups().filter(|group| group.space.is_any_beyond());
        // Writers would wait at the lowered dirty limit, so they pass the cache by until it is met.
        let (mut hold, mut passes) = (self.working_groups().any(is_too_dirty).then(|| self.throttle.hold()), 0);
        loop {
            self.throttle.set_vacating(overhanging().any(|group| group.space.is_any_dirty_beyond()));
            hold.take_if(|_| !self.working_groups().any(is_too_dirty));
            if !self.throttle.is_vacating() && hold.is_none() {
                for group in overhanging() {
                    self.index.shrink(&group).await;
                    self.compactor.evacuate(&group, passes < MOVING_PASSES).await;
                }
                passes += 1;
                if overhanging().any(|group| group.space.waits_for_commit()) {
                    self.committer.commit().await?;
                }
                if overhanging().next().is_none() {
                    return self.check_running();
                }
            }
            self.check_vacating(is_cancelled() || self.context.tasks.stopping())?;
            self.throttle.wake();
            hotblock_rt::sleep(LOOK_EVERY).await;
        }
    }

    fn check_vacating(&self, is_cancelled: bool) -> Result {
        self.check_running()?;
        if is_cancelled {
            return Err(ErrorKind::Cancelled.because("shrinking the cache was called off"));
        }
        if self.damage.is_any() {
            return Err(Damage::error());
        }
        self.trouble().map_or(Ok(()), Err)
    }
}
