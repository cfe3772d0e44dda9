//! Changes the capacity in place, for a cache whose SSDs have space only for the slots that it needs.
//!
//! Slots beyond the new end are no longer handed out. Clean entries there are dropped, and dirty ones are written
//! back before any others and then dropped. The rest of the cache stays, and hosts carry on.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{ErrorKind, Result};
use hotblock_format::CacheSettings;
use hotblock_format::journal::LAP;
use hotblock_policy::State;
use hotblock_rt::next_turn;

use crate::Cache;
use crate::group::Group;

const BUCKETS_A_TURN: usize = 256;
const LOOK_EVERY: Duration = Duration::from_millis(50);

impl Cache {
    /// Gives every group this many sub-blocks. After success, no slot beyond those that they take is in use, being
    /// read or in a journal, and the record says so. After a failure any of the old slots may still be.
    pub async fn resize(&self, capacity: u32) -> Result {
        self.check_running()?;
        let old = self.group_capacity();
        self.set_capacity(capacity);
        let vacated = self.vacate().await;
        self.cleaning.is_vacating.set(false);
        // This also loads what pins have lost.
        self.set_capacity(if vacated.is_ok() { capacity } else { old.max(capacity) });
        vacated?;
        self.save_record().await
    }

    /// In sub-blocks.
    pub fn group_capacity(&self) -> u32 {
        self.all_groups().iter().map(|group| group.capacity.get()).max().unwrap_or(0)
    }

    /// How many slots, from the first, hold all that is cached in any group.
    pub fn reach(&self) -> u32 {
        self.working_groups().map(|group| group.slots.borrow().reach()).max().unwrap_or(0)
    }

    fn working_groups(&self) -> impl Iterator<Item = Rc<Group>> {
        self.all_groups().into_iter().filter(|group| !group.is_out())
    }

    fn set_capacity(&self, capacity: u32) {
        let groups = self.all_groups();
        groups.iter().for_each(|group| group.capacity.set(capacity.min(group.layout.largest_capacity)));
        let size_bytes = Some(groups.len() as u64 * u64::from(capacity) * self.geometry.sub_block_bytes);
        self.settings.set(CacheSettings { size_bytes, ..self.settings() });
        self.recording.changes.ask();
        self.apply_settings();
    }

    async fn vacate(&self) -> Result {
        let cleaning = &self.cleaning;
        cleaning.is_cancelled.set(cleaning.is_closing.get());
        let is_too_dirty = |group: Rc<Group>| self.policy.borrow().dirty(group.number) > self.dirty_limit(&group);
        let is_occupied = |group: &Rc<Group>| {
            group.collect();
            group.slots.borrow().is_any_beyond()
        };
        // Writers would wait at the lowered dirty limit, so they pass the cache by until it is met.
        let mut hold = self.working_groups().any(is_too_dirty).then(|| self.hold());
        for group in self.working_groups().filter(is_occupied) {
            self.drop_clean_beyond(&group).await;
        }
        loop {
            if self.working_groups().any(|group| is_occupied(&group) && group.reclaim.borrow().waits_for_commit()) {
                self.commit().await?;
            }
            cleaning.is_vacating.set(self.working_groups().any(|group| is_occupied(&group)));
            hold.take_if(|_| !self.working_groups().any(is_too_dirty));
            if !cleaning.is_vacating.get() && hold.is_none() {
                break;
            }
            self.check_vacating()?;
            self.wake_cleaner();
            hotblock_rt::sleep(LOOK_EVERY).await;
        }
        for group in self.working_groups() {
            group.checksums.borrow_mut().truncate(group.page(group.layout.slots_for(group.capacity.get()), 0));
        }
        self.check_running()
    }

    fn check_vacating(&self) -> Result {
        self.check_running()?;
        if self.cleaning.is_cancelled.get() {
            return Err(ErrorKind::Cancelled.because("shrinking the cache was called off"));
        }
        if self.has_damaged() {
            return Err(ErrorKind::DirtyDataUnreachable
                .because("some dirty data is damaged on the SSDs; overwrite it, or accept its loss"));
        }
        self.trouble().map_or(Ok(()), Err)
    }

    /// Nothing turns clean out there afterwards: population and writing back both see to that.
    async fn drop_clean_beyond(&self, group: &Group) {
        let (mut cursor, mut blocks) = (0, Vec::new());
        while cursor < LAP {
            {
                let policy = &mut *self.policy.borrow_mut();
                for _ in 0..BUCKETS_A_TURN {
                    cursor = policy.sweep(cursor, group.number, &mut blocks);
                    for &block in &blocks {
                        policy.release(block, 0..policy.sub_blocks_a_block(), |entry| {
                            entry.state() == State::Clean && group.slots.borrow().is_beyond(entry.place())
                        });
                    }
                    if cursor >= LAP {
                        break;
                    }
                }
                self.free_released(policy);
            }
            next_turn().await;
        }
    }
}
