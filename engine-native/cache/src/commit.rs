//! A commit makes the index durable as it was when the commit began, in every group. Callers that wait together
//! share one.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, Op, PAGE_BYTES, Result};
use hotblock_rt::{SharedRun, Signal, join_all, next_turn, try_all};

use crate::Cache;
use crate::group::{BOTH_SIDES, Group};
use crate::journal::Batch;
use crate::side;

/// Bounds what a kill takes from a host that seldom flushes.
const COMMIT_AFTER: Duration = Duration::from_secs(1);
const MOST_WAITING_CHANGES: usize = 16_384;

/// Counts work that is done in rounds, so that a caller can tell whether one is still owed.
#[derive(Default)]
pub(crate) struct Owed {
    asked: Cell<u64>,
    done: Cell<u64>,
}

impl Owed {
    pub fn ask(&self) {
        self.asked.set(self.asked.get() + 1);
    }

    pub fn is_owed(&self) -> bool {
        self.done.get() < self.asked.get()
    }

    /// If `round` succeeds, it settles what was asked before it began.
    pub async fn pay(&self, round: impl Future<Output = Result>) -> Result {
        let asked = self.asked.get();
        round.await.inspect(|()| self.done.set(self.done.get().max(asked)))
    }
}

#[derive(Default)]
pub(crate) struct Commits {
    runs: SharedRun<Result>,
    /// Changes to dirty entries, which a host's flush must cover.
    pub dirty_changes: Owed,
    /// Writes to the hard disks that a host's flush must cover.
    pub passed_by: Owed,
    is_due: Cell<bool>,
    is_urgent: Cell<bool>,
    pub urged: Signal,
}

impl Cache {
    pub(crate) async fn flush_for_host(&self) -> Result {
        self.check_running()?;
        let Commits { dirty_changes, passed_by, .. } = &self.commits;
        let hard_disks = passed_by.is_owed().then(|| Op::new(Barrier::HostFlush.wait(self.flush_hard_disks())));
        try_all(hard_disks.into_iter().chain(dirty_changes.is_owed().then(|| self.commit()))).await
    }

    pub(crate) async fn flush_hard_disks(&self) -> Result {
        self.commits.passed_by.pay(self.setting.backing.flush()).await
    }

    /// Has a change to the index recorded soon.
    #[inline]
    pub(crate) fn note(&self, group: &Group, block: u32, indexes: Range<u16>) {
        let waiting = group.journal.borrow_mut().note(block, indexes);
        self.commit_later(waiting >= MOST_WAITING_CHANGES);
    }

    #[inline]
    pub(crate) fn commit_later(&self, urgently: bool) {
        if urgently && !self.commits.is_urgent.replace(true) {
            self.commits.urged.notify();
        }
        if !self.commits.is_due.replace(true) {
            self.spawn(async |cache| {
                let commits = &cache.commits;
                commits.urged.until_or_after(COMMIT_AFTER, || commits.is_urgent.get() || cache.tasks.stopping()).await;
                // After a failure the changes wait on, and the next flush reports it.
                let _ = cache.commit().await;
                commits.is_urgent.set(false);
                commits.is_due.set(false);
                if !cache.tasks.stopping()
                    && cache.all_groups().iter().any(|group| group.journal.borrow().has_changes())
                {
                    cache.commit_later(false);
                }
            });
        }
    }

    pub(crate) fn commit(&self) -> Op<'_> {
        Op::new(self.commits.runs.run(async || self.commit_now().await))
    }

    /// Only a batch that another follows can be told from a torn one if it is damaged later.
    pub(crate) async fn seal_journals(&self, picks: impl Fn(&Group) -> bool) -> Result {
        for group in self.all_groups().iter().filter(|group| picks(group)) {
            group.journal.borrow_mut().want_batch(false);
        }
        self.commit().await
    }

    async fn commit_now(&self) -> Result {
        self.check_running()?;
        let groups = self.all_groups();
        for group in &groups {
            group.journal.borrow_mut().begin_commit();
            group.reclaim.borrow_mut().begin_commit();
        }
        self.marking.borrow_mut().begin_commit();
        let written = async {
            try_all(groups.iter().map(|group| Op::new(self.write_journal(group)))).await?;
            // An SSD that failed on the way has missed something.
            Barrier::Record.wait(self.save_record()).await
        };
        self.commits.dirty_changes.pay(written).await?;
        self.marking.borrow_mut().end_commit();
        for group in &groups {
            group.reclaim.borrow_mut().end_commit();
            group.changed.notify();
        }
        Ok(())
    }

    async fn write_journal(&self, group: &Rc<Group>) -> Result {
        // Marks that came since the commit began need no batch of their own.
        let wanted = Some(self.marking.borrow().version);
        while let Some(batch) = self.next_batch(group, wanted) {
            group.flush(Barrier::SlotData).await;
            Barrier::Record.wait(self.save_record()).await?;
            group.write_batch(&batch).await;
            group.journal.borrow_mut().sent();
            if !group.journal.borrow().is_committed() {
                next_turn().await;
            }
        }
        Ok(())
    }

    fn next_batch(&self, group: &Group, marks_version: Option<u64>) -> Option<Rc<Batch>> {
        let (mut journal, marking) = (group.journal.borrow_mut(), self.marking.borrow());
        if group.is_out() {
            journal.abandon();
            return None;
        }
        if journal.unsent.is_some() {
            return journal.unsent.clone();
        }
        if journal.is_committed() && journal.marks_version >= marks_version {
            return None;
        }
        journal.marks_version = Some(marking.version);
        let batch = journal.prepare(group, &mut self.policy.borrow_mut(), &marking.marked);
        drop((journal, marking));
        batch.inspect_err(|error| side::each(BOTH_SIDES).for_each(|side| group.put_out(side, error.clone()))).ok()
    }
}

impl Group {
    /// Where the journal's pages go, as a side and a ring: there are always two places.
    pub fn copies(&self) -> Vec<(usize, u64)> {
        let spare = side::each(self.trusted()).filter(|_| self.trusted() != BOTH_SIDES).map(|side| (side, 1));
        (0..2).filter(|&side| self.disk(side).is_some()).map(|side| (side, 0)).chain(spare).collect()
    }

    pub async fn write_batch(&self, batch: &Batch) {
        let writes = self.copies().into_iter().flat_map(|(side, ring)| {
            let start = self.layout.ring_offset(ring);
            batch
                .runs
                .iter()
                .map(move |(position, bytes)| self.write_at(1 << side, start + position * PAGE_BYTES, bytes))
        });
        join_all(writes).await;
        self.flush(Barrier::Journal).await;
    }
}
