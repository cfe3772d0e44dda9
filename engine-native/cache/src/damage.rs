//! Dirty sub-blocks that no side could give.

use std::ops::Range;

use std::time::Duration;

use hotblock_block::Result;
use hotblock_policy::Policy;

use crate::Cache;

const RETRY_DAMAGED_AFTER: Duration = Duration::from_secs(60);
const MOST_DAMAGED: usize = 1 << 16;

impl Cache {
    pub(crate) fn has_damaged(&self) -> bool {
        let policy = self.policy.borrow();
        self.cleaning.damaged.borrow().iter().any(|(&offset, &(slot, _))| self.is_dirty_in(&policy, offset, slot))
    }

    fn is_dirty_in(&self, policy: &Policy, offset: u64, slot: u32) -> bool {
        self.entries_in(policy, &(offset..offset + 1)).iter().any(|entry| entry.is_dirty() && entry.place() == slot)
    }

    /// The offsets of the dirty sub-blocks that cannot be read.
    pub(crate) fn damaged(&self) -> Vec<u64> {
        let (policy, mut damaged) = (self.policy.borrow(), self.cleaning.damaged.borrow_mut());
        damaged.retain(|&offset, (slot, _)| self.is_dirty_in(&policy, offset, *slot));
        damaged.keys().copied().collect()
    }

    pub(crate) fn note_damaged(&self, offset: u64, slot: u32) {
        let mut damaged = self.cleaning.damaged.borrow_mut();
        if damaged.len() < MOST_DAMAGED || damaged.contains_key(&offset) {
            damaged.insert(offset, (slot, hotblock_rt::now() + RETRY_DAMAGED_AFTER));
        }
    }

    pub(crate) async fn drop_damaged(&self) -> Result {
        for offset in self.damaged() {
            let range = offset..offset + self.geometry.sub_block_bytes;
            let _turns = (self.writes.lock(range.clone()).await, self.disk_writes.lock(range.clone()).await);
            let slot = self.cleaning.damaged.borrow_mut().remove(&offset).map(|(slot, _)| slot);
            // An earlier version may have been written back, but not yet flushed.
            self.flush_hard_disks().await?;
            self.forget(range, |entry| entry.is_dirty() && Some(entry.place()) == slot).await;
        }
        self.cleaning.trouble.take();
        self.commit().await
    }

    /// The hard disks have corrected this range, so a clean copy of it may be wrong.
    pub async fn drop_clean(&self, range: Range<u64>) -> Result {
        {
            let _turn = self.disk_writes.lock(self.range_to_lock(&range)).await;
            self.forget(range, |entry| !entry.is_dirty()).await;
        }
        self.commit().await
    }

    pub(crate) fn is_all_damaged(&self) -> bool {
        let (count, now) = (self.damaged().len(), hotblock_rt::now());
        let was_tried = self.cleaning.damaged.borrow().values().all(|(_, retry_at)| *retry_at > now);
        count > 0 && was_tried && (count == MOST_DAMAGED || self.policy.borrow().all_dirty() == count as u64)
    }
}
