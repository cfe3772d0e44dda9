//! Proves clean entries current after a crash.
//!
//! A region is marked from before a host's write to the hard disks begins there until the hard disks and then the
//! journal have been flushed. A start drops the clean entries of marked regions. Every batch opens with the marks, so
//! a write waits for its mark only if the journal may already hold an entry that the write would make stale.

use std::ops::Range;
use std::time::Duration;

use hotblock_block::{Barrier, Result, split_at_multiples};
use hotblock_format::Marks;

use crate::Cache;

/// A region is unmarked after one to two of these without a write.
const QUIET_FOR: Duration = Duration::from_secs(5);
const MOST_BLOCKS_LOOKED_AT: u64 = 64;

pub(crate) struct Marking {
    pub marked: Marks,
    pub version: u64,
    committing: Marks,
    durable: Marks,
    /// Where logged entries have left the index since the last commit began, and before that.
    released: Marks,
    releases_committing: Marks,
    lately_written: Marks,
    is_tended: bool,
}

impl Marking {
    pub fn new(disk_bytes: u64, block_bytes: u64) -> Self {
        let empty = || Marks::empty(disk_bytes, block_bytes);
        Self {
            marked: empty(),
            version: 0,
            committing: empty(),
            durable: empty(),
            released: empty(),
            releases_committing: empty(),
            lately_written: empty(),
            is_tended: false,
        }
    }

    pub fn note_release(&mut self, offset: u64) {
        self.released.insert(&(offset..offset + 1));
    }

    pub fn begin_commit(&mut self) {
        self.committing.add(&self.marked);
        self.releases_committing.add(&self.released);
        self.released.clear();
    }

    pub fn end_commit(&mut self) {
        self.durable.add(&self.committing);
        self.releases_committing.clear();
    }
}

impl Cache {
    /// Returns once a host's write may go to the hard disks. The caller holds the range in `disk_writes`.
    pub(crate) async fn mark(&self, range: &Range<u64>) -> Result {
        let must_wait = {
            let marking = &mut *self.marking.borrow_mut();
            marking.version += u64::from(marking.marked.insert(range));
            marking.lately_written.insert(range);
            if self.is_persistent && !std::mem::replace(&mut marking.is_tended, true) {
                self.spawn(async |cache| cache.tend_marks().await);
            }
            !marking.durable.covers(range)
                && (marking.released.touches(range)
                    || marking.releases_committing.touches(range)
                    || self.has_logged(range))
        };
        if must_wait { Barrier::Mark.wait(self.commit()).await } else { Ok(()) }
    }

    /// Clears the marks of regions that are not being written.
    pub(crate) async fn unmark(&self, also_lately_written: bool) -> Result {
        let mut quiet = {
            let marking = &mut *self.marking.borrow_mut();
            let mut quiet = marking.marked.clone();
            if !also_lately_written {
                quiet.remove(&marking.lately_written);
            }
            marking.lately_written.clear();
            self.disk_writes.ranges().iter().for_each(|range| _ = marking.lately_written.insert(range));
            quiet.remove(&marking.lately_written);
            quiet
        };
        if quiet.is_empty() {
            return Ok(());
        }
        Barrier::Unmark.wait(self.flush_hard_disks()).await?;
        self.commit().await?;
        {
            let marking = &mut *self.marking.borrow_mut();
            quiet.remove(&marking.lately_written);
            for marks in [&mut marking.marked, &mut marking.committing, &mut marking.durable] {
                marks.remove(&quiet);
            }
            marking.version += 1;
        }
        self.commit().await
    }

    async fn tend_marks(&self) {
        while !self.marking.borrow().marked.is_empty()
            && self.check_running().is_ok()
            && self.tasks.pause(QUIET_FOR).await
        {
            // The marks stay after a failure.
            let _ = self.unmark(false).await;
        }
        self.marking.borrow_mut().is_tended = false;
    }

    fn has_logged(&self, range: &Range<u64>) -> bool {
        let policy = self.policy.borrow();
        range.end - range.start > MOST_BLOCKS_LOOKED_AT * self.geometry.block_bytes
            || split_at_multiples(range.clone(), self.geometry.block_bytes)
                .any(|piece| self.entries_in(&policy, &piece).iter().any(|entry| entry.is_logged()))
    }
}
