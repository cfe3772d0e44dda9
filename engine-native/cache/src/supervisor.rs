//! What follows when an SSD goes out.
//!
//! | What is lost | Then |
//! | --- | --- |
//! | One side of a mirror | It is ejected; the cache drains and runs write-through. |
//! | A group without dirty data | It is ejected; the rest carries on. |
//! | A group with dirty data | The cache stops, and the label keeps trusting what may come back. |

use std::rc::Rc;

use hotblock_block::{Error, ErrorKind};
use hotblock_policy::State;

use crate::context::Context;
use crate::group::Group;
use crate::index::Index;
use crate::label_writer::LabelWriter;
use crate::throttle::Throttle;

pub(crate) struct Supervisor {
    context: Rc<Context>,
    index: Rc<Index>,
    label_writer: Rc<LabelWriter>,
    throttle: Rc<Throttle>,
}

impl Supervisor {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        label_writer: &Rc<LabelWriter>,
        throttle: &Rc<Throttle>,
    ) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            label_writer: Rc::clone(label_writer),
            throttle: Rc::clone(throttle),
        }
    }

    pub fn side_went_out(self: &Rc<Self>, number: usize, side: usize) {
        let (this, group) = (Rc::clone(self), self.index.group(number));
        if group.is_out() && self.index.has_dirty(&group) {
            self.label_writer.tidy();
            self.stop_for(&group, &group.error());
            return self.context.tasks.spawn(async move { this.label_writer.record_loss().await });
        }
        if group.is_out() {
            self.index.edit(|policy| policy.set_capacity(number, 0));
            group.dirty_regions.clear();
        }
        // The journal's last batch has one copy now, and only a later one would show that it was whole.
        group.journals.borrow_mut().restate_start();
        self.label_writer.note_ejection();
        self.index.backlog.commit_later(true);
        self.throttle.wake();
        self.context.tasks.spawn(async move { this.forget_side(&group, side).await });
    }

    pub fn stop_for(&self, group: &Group, cause: &Error) {
        let error = ErrorKind::DirtyDataUnreachable.because(if cause.kind == ErrorKind::NotEnoughSpace {
            format!("the file system that holds the cache's SSDs is full ({cause}); the data is safe, so make room there")
        } else {
            format!(
                "the cache holds data that is not on the hard disks, and cannot be read ({cause}); put its SSDs back, or accept the loss"
            )
        });
        self.context.halt(error, Some(group.id));
        self.throttle.wake();
    }

    /// If the group has dirty data, it is given a write soon, which shows whether its SSD works.
    pub fn probes_for_dirty(&self, group: &Group) -> bool {
        let has_dirty = self.index.has_dirty(group);
        if has_dirty {
            group.journals.borrow_mut().want_batch();
            self.index.backlog.commit_later(true);
        }
        has_dirty
    }

    /// Hosts wait only for the last copy of dirty data. A start, a drain or a stop does not: giving it up loses
    /// nothing that is durable, and lets the admin choose between waiting and the loss.
    pub fn needs(&self, group: &Group) -> bool {
        self.index.has_dirty(group) && !self.throttle.is_held() && self.context.is_running()
    }

    /// Takes a side off every entry, and drops the clean ones that it alone held.
    pub async fn forget_side(&self, group: &Rc<Group>, side: usize) {
        let goes_on = || self.index.is_current(group) && !self.context.tasks.stopping();
        let visit = self.index.visit_blocks(group, goes_on, |policy, block| {
            policy.update(block, 0..policy.sub_blocks_a_block(), |entry| {
                let entry = entry.with_sides(entry.sides() & !(1 << side) | entry.sides() & group.trusted());
                (entry.state() != State::Clean || entry.sides() != 0).then_some(entry)
            });
        });
        visit.await;
    }
}
