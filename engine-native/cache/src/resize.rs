//! Changes the capacity in place, for a cache whose SSDs have space only for the slots that it needs.
//!
//! Slots beyond the new end are no longer handed out. Clean entries there are dropped, and dirty ones are written
//! back before any others and then dropped. The rest of the cache stays, and hosts carry on.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::CacheSettings;
use hotblock_policy::State;

use crate::Cache;
use crate::damage::Damage;
use crate::group::Group;

const LOOK_EVERY: Duration = Duration::from_millis(50);

impl Cache {
    /// Gives every group this many sub-blocks. After success, no slot beyond those that they take is in use, being
    /// read or in a journal, and the record says so. After a failure any of the old slots may still be.
    pub async fn resize(&self, capacity: u32) -> Result {
        self.context.await_loaded(self.drain.cancellation()).await?;
        let old = self.group_capacity();
        self.set_capacity(capacity);
        let vacated = self.vacate().await;
        self.throttle.set_vacating(false);
        // This also loads what pins have lost.
        self.set_capacity(if vacated.is_ok() { capacity } else { old.max(capacity) });
        vacated?;
        self.label_writer.save().await
    }

    /// In sub-blocks.
    pub fn group_capacity(&self) -> u32 {
        self.index.all_groups().iter().map(|group| group.capacity.get()).max().unwrap_or(0)
    }

    /// How many slots, from the first, hold all that is cached in any group, as far as is known.
    pub fn reach(&self) -> u32 {
        let reach =
            |group: Rc<Group>| if self.context.is_loading() { group.capacity.get() } else { group.space.reach() };
        self.working_groups().map(reach).max().unwrap_or(0)
    }

    fn working_groups(&self) -> impl Iterator<Item = Rc<Group>> {
        self.index.all_groups().into_iter().filter(|group| !group.is_out())
    }

    fn set_capacity(&self, capacity: u32) {
        let groups = self.index.all_groups();
        groups.iter().for_each(|group| group.capacity.set(capacity.min(group.layout.largest_capacity)));
        let size_bytes = Some(groups.len() as u64 * u64::from(capacity) * self.geometry().sub_block_bytes);
        self.context.set_settings(CacheSettings { size_bytes, ..self.settings() });
        self.label_writer.note_change();
        self.apply_settings();
    }

    async fn vacate(&self) -> Result {
        let is_cancelled = self.drain.cancellation();
        let is_too_dirty =
            |group: Rc<Group>| self.index.policy().dirty(group.number) > self.throttle.dirty_limit(&group);
        // Writers would wait at the lowered dirty limit, so they pass the cache by until it is met.
        let mut hold = self.working_groups().any(is_too_dirty).then(|| self.throttle.hold());
        for group in self.working_groups().filter(|group| group.space.is_any_beyond()) {
            self.drop_clean_beyond(&group).await;
        }
        loop {
            if self.working_groups().any(|group| group.space.is_any_beyond() && group.space.waits_for_commit()) {
                self.committer.commit().await?;
            }
            self.throttle.set_vacating(self.working_groups().any(|group| group.space.is_any_beyond()));
            hold.take_if(|_| !self.working_groups().any(is_too_dirty));
            if !self.throttle.is_vacating() && hold.is_none() {
                break;
            }
            self.check_vacating(is_cancelled())?;
            self.throttle.wake();
            hotblock_rt::sleep(LOOK_EVERY).await;
        }
        for group in self.working_groups() {
            group.checksums.borrow_mut().truncate(group.layout.slots_for(group.capacity.get()));
        }
        self.check_running()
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

    /// Nothing turns clean out there afterwards: population and writing back both see to that.
    async fn drop_clean_beyond(&self, group: &Group) {
        let visit = self.index.visit_blocks(
            group,
            || true,
            |policy, block| {
                policy.release(block, 0..policy.sub_blocks_a_block(), |entry| {
                    entry.state() == State::Clean && group.space.is_beyond(entry.place())
                });
            },
        );
        visit.await;
    }
}
