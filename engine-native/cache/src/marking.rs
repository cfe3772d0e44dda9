//! Proves clean entries current after a crash.
//!
//! A region is marked from before a host's write to the hard disks begins there until the hard disks and then the
//! journals have been flushed. A start drops the clean entries of marked regions. Every batch opens with the marks, so
//! a write waits for its mark only if a journal may already hold an entry that the write would make stale.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, Result, split_at_multiples};
use hotblock_rt::{Doorbell, Semaphore};

use crate::committer::Committer;
use crate::context::Context;
use crate::hard_disks::HardDisks;
use crate::index::Index;
use crate::mark_table::MarkTable;

/// A region is unmarked after one to two of these without a write.
const QUIET_FOR: Duration = Duration::from_secs(5);
const MOST_BLOCKS_LOOKED_AT: u64 = 64;

pub(crate) struct Marker {
    context: Rc<Context>,
    mark_table: Rc<MarkTable>,
    index: Rc<Index>,
    committer: Rc<Committer>,
    hard_disks: Rc<HardDisks>,
    has_marked: Doorbell,
    /// The table knows only of the writes since it was last asked for quiet regions.
    unmarking: Semaphore,
}

impl Marker {
    pub fn new(
        context: &Rc<Context>,
        mark_table: &Rc<MarkTable>,
        index: &Rc<Index>,
        committer: &Rc<Committer>,
        hard_disks: &Rc<HardDisks>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            mark_table: Rc::clone(mark_table),
            index: Rc::clone(index),
            committer: Rc::clone(committer),
            hard_disks: Rc::clone(hard_disks),
            has_marked: Doorbell::default(),
            unmarking: Semaphore::default(),
        }
    }

    /// Returns once a host's write may go to the hard disks. The caller has their turn for the range.
    pub async fn mark(&self, range: &Range<u64>) -> Result {
        let is_loading = self.context.is_loading();
        if is_loading && Barrier::Shadow.stands() {
            self.mark_table.shadow(range);
        }
        self.has_marked.ring();
        let must_wait = !self.mark_table.mark(range)
            && ((is_loading && Barrier::LoadMark.stands())
                || self.mark_table.has_uncommitted_release(range)
                || self.has_logged(range));
        if must_wait { Barrier::Mark.wait(self.committer.commit()).await } else { Ok(()) }
    }

    /// Clears the marks of regions that are not being written.
    pub async fn unmark(&self, also_lately_written: bool) -> Result {
        if self.context.is_loading() {
            return Ok(());
        }
        let _turn = self.unmarking.acquire().await;
        self.has_marked.ring();
        let quiet = self.mark_table.take_quiet(also_lately_written, &self.hard_disks.ranges_in_turn());
        if quiet.is_empty() {
            return Ok(());
        }
        Barrier::Unmark.wait(self.hard_disks.flush()).await?;
        self.committer.commit().await?;
        self.mark_table.clear(quiet);
        self.committer.commit().await
    }

    pub async fn run(self: Rc<Self>) {
        let context = &self.context;
        while context.is_persistent() && context.tasks.answer(&self.has_marked).await {
            while !self.mark_table.marked().is_empty() && context.is_running() && context.tasks.pause(QUIET_FOR).await {
                // The marks stay after a failure.
                let _ = self.unmark(false).await;
            }
        }
    }

    fn has_logged(&self, range: &Range<u64>) -> bool {
        let (policy, block_bytes) = (self.index.policy(), self.context.geometry.block_bytes);
        range.end - range.start > MOST_BLOCKS_LOOKED_AT * block_bytes
            || split_at_multiples(range.clone(), block_bytes)
                .any(|piece| self.index.entries_in(&policy, &piece).iter().any(|it| it.is_logged() && !it.is_dirty()))
    }
}
