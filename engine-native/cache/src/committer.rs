//! A commit makes the index durable as it was when the commit began, in every group. Callers that wait together
//! share one.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Barrier, Op, Result};
use hotblock_policy::BlockId;
use hotblock_rt::{Coalescer, next_turn, try_all};

use crate::context::Context;
use crate::group::Group;
use crate::index::Index;
use crate::journal::Batch;
use crate::label_writer::LabelWriter;
use crate::mark_table::MarkTable;
use crate::sizer::Sizer;

/// Bounds what a kill takes from a host that seldom flushes.
const COMMIT_AFTER: Duration = Duration::from_secs(1);
/// A tenant that has just shrunk may have fewer spare slots than a batch needs.
const LONGEST_WAIT_OF_A_TENANT: Duration = Duration::from_millis(500);

pub(crate) struct Committer {
    context: Rc<Context>,
    marks: Rc<MarkTable>,
    index: Rc<Index>,
    label_writer: Rc<LabelWriter>,
    sizer: Rc<Sizer>,
    runs: Coalescer<Result>,
    /// Blocks whose ties end with the next commit that succeeds.
    untying: RefCell<Vec<BlockId>>,
}

impl Committer {
    pub fn new(
        context: &Rc<Context>,
        marks: &Rc<MarkTable>,
        index: &Rc<Index>,
        label_writer: &Rc<LabelWriter>,
        sizer: &Rc<Sizer>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            marks: Rc::clone(marks),
            index: Rc::clone(index),
            label_writer: Rc::clone(label_writer),
            sizer: Rc::clone(sizer),
            runs: Coalescer::default(),
            untying: RefCell::default(),
        }
    }

    pub async fn run(self: Rc<Self>) {
        let (tasks, backlog) = (&self.context.tasks, &self.index.backlog);
        while tasks.answer(&backlog.due).await && tasks.answer_or_after(&backlog.urgent, COMMIT_AFTER).await {
            backlog.due.clear();
            // After a failure the changes wait on, and the next flush reports it.
            if self.commit().await.is_err() && self.context.is_running() {
                backlog.commit_later(false);
            }
        }
    }

    pub fn commit(&self) -> Op<'_> {
        Op::new(self.runs.run(async || self.commit_now().await))
    }

    /// Only a batch that another follows can be told from a torn one if it is damaged later.
    pub async fn seal_journals(&self, picks: impl Fn(&Group) -> bool) -> Result {
        for group in self.index.all_groups().iter().filter(|group| picks(group)) {
            group.journals.borrow_mut().want_batch();
        }
        self.commit().await
    }

    /// Commits until the group's journals have been restated, for as long as that `goes_on`.
    pub async fn finish_restating(&self, group: &Group, goes_on: impl Fn() -> bool) -> Result {
        while group.journals.borrow().is_restating() && !group.is_out() && goes_on() {
            group.journals.borrow_mut().want_batch();
            self.commit().await?;
            next_turn().await;
        }
        Ok(())
    }

    /// Returns whether `needed` slots are free. If not, the group is out or short of space, or the journals cannot be written.
    pub async fn wait_for_slots(&self, group: &Group, needed: impl Fn() -> usize) -> bool {
        let space = &group.space;
        let has_enough = || space.collect() as usize >= needed();
        loop {
            if group.is_out() || group.is_short_of_space() {
                return false;
            }
            if has_enough() {
                if space.free() < group.spare_slots() / 2 && space.waits_for_commit() {
                    self.index.backlog.commit_later(true);
                }
                return true;
            }
            // This ends: the index is within the capacity, so the spare slots are only held for a while.
            let has_news = || group.is_out() || has_enough() || space.waits_for_commit();
            if space.waits_for_commit() {
                if self.commit().await.is_err() {
                    return false;
                }
            } else if !self.context.is_tenant() {
                space.changed.until(has_news).await;
            } else if needed() > space.limit() as usize
                || !space.changed.until_or_after(LONGEST_WAIT_OF_A_TENANT, has_news).await
            {
                return false;
            }
        }
    }

    async fn commit_now(&self) -> Result {
        self.context.check_running()?;
        let groups = self.index.all_groups();
        groups.iter().for_each(|group| group.begin_commit());
        self.marks.begin_commit();
        self.index.edit(|policy| self.untying.borrow_mut().extend(policy.take_tied()));
        let written = async {
            try_all(groups.iter().map(|group| Op::new(self.write_journals(group)))).await?;
            // An SSD that failed on the way has missed something.
            Barrier::Record.wait(self.label_writer.save()).await
        };
        self.index.backlog.complete(written).await?;
        self.index.edit(|policy| self.untying.borrow_mut().drain(..).for_each(|block| policy.untie(block)));
        self.marks.end_commit();
        groups.iter().for_each(|group| group.end_commit());
        // A load may yet read any page, and a stop writes the usage area.
        if self.context.is_tenant() && !self.context.is_loading() && self.context.goes_on() {
            groups.iter().for_each(|group| group.release_pages(!self.sizer.is_parked()));
        }
        Ok(())
    }

    async fn write_journals(&self, group: &Group) -> Result {
        // Marks that came since the commit began need no batch of their own.
        let wanted = self.marks.version();
        while let Some(batch) = self.next_batch(group, wanted) {
            batch.write_what_it_names(group).await;
            Barrier::Record.wait(self.label_writer.save()).await?;
            batch.write(group).await;
            if !group.journals.borrow().is_committed() {
                next_turn().await;
            }
        }
        Ok(())
    }

    fn next_batch(&self, group: &Group, marks_version: u64) -> Option<Rc<Batch>> {
        if group.is_out() {
            group.journals.borrow_mut().abandon();
            return None;
        }
        if !group.journals.borrow().owes_batch(marks_version) {
            return None;
        }
        let batch = self.index.edit(|policy| group.next_batch(policy, &self.marks));
        batch.inspect_err(|error| group.put_all_out(error)).ok()
    }
}
