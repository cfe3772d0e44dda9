//! Takes dirty data to a group's SSDs in batches, and then into the index.
//!
//! Writes that wait together share their requests to each SSD. If any of them is to be durable, the batch also has a page
//! in the write log, and one flush. Data goes to free slots on every side before it enters the index, so no journal
//! ever points to half a write.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use hotblock_block::{Barrier, MIB, SharedPages};
use hotblock_format::journal::BODY_BYTES;
use hotblock_format::records::{self, Bodies};
use hotblock_policy::{Entry, GROUPS, State, Visit};
use hotblock_rt::{Replies, ReplySender, Semaphore, join};

use crate::committer::Committer;
use crate::context::Context;
use crate::group::{AllocationPurpose, Group, Placement, Stream};
use crate::index::Index;
use crate::journal::WriteLog;
use crate::label_writer::LabelWriter;

/// The record of a write of this length fits one page.
pub(crate) const LONGEST_WRITE_BYTES: u64 = MIB;
/// A batch is written while those before it are flushed.
const BATCHES_AT_ONCE: usize = 3;
/// A batch takes no further write once it has this much, so that its data is still in the processor's cache when written.
const BATCH_BYTES: usize = 512 << 10;

/// Whole sub-blocks of a block that is claimed.
pub(crate) struct Write {
    pub visit: Visit,
    pub number: u32,
    pub indexes: Range<u16>,
    pub data: SharedPages,
    pub era: u32,
    pub is_durable: bool,
}

#[derive(Default)]
struct Queue {
    waiting: RefCell<VecDeque<(Write, ReplySender<bool>)>>,
    /// Tasks that each take one batch at a time, and whether one of them is about to.
    workers: Cell<usize>,
    is_attended: Cell<bool>,
    /// Batches enter the index in the order in which they began.
    turn: Semaphore,
}

#[derive(Default)]
struct Batch {
    writes: Vec<(Write, ReplySender<bool>)>,
    /// One for each sub-block of those.
    entries: Vec<Entry>,
    placement: Placement,
    page: Bodies,
}

struct Worker {
    batcher: Rc<WriteBatcher>,
    group: Rc<Group>,
}

impl Drop for Worker {
    /// Only a panic leaves writes behind.
    fn drop(&mut self) {
        let queue = &self.batcher.queues[self.group.number];
        queue.workers.update(|workers| workers - 1);
        if queue.workers.get() == 0 {
            queue.waiting.borrow_mut().clear();
            queue.is_attended.set(false);
        }
    }
}

pub(crate) struct WriteBatcher {
    context: Rc<Context>,
    index: Rc<Index>,
    label_writer: Rc<LabelWriter>,
    committer: Rc<Committer>,
    queues: [Queue; GROUPS],
    replies: Rc<Replies<bool>>,
    spare_batches: RefCell<Vec<Batch>>,
}

impl WriteBatcher {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        label_writer: &Rc<LabelWriter>,
        committer: &Rc<Committer>,
    ) -> Self {
        let (queues, replies, spare_batches) = Default::default();
        let (context, index) = (Rc::clone(context), Rc::clone(index));
        Self {
            context,
            index,
            label_writer: Rc::clone(label_writer),
            committer: Rc::clone(committer),
            queues,
            replies,
            spare_batches,
        }
    }

    /// Makes the write's sub-blocks dirty. Returns false, having changed no entry, if it cannot. A durable one still needs
    /// the record to be saved.
    #[inline]
    pub async fn put(self: &Rc<Self>, group: &Rc<Group>, write: Write) -> bool {
        let (reply, awaited) = self.replies.expect();
        self.queues[group.number].waiting.borrow_mut().push_back((write, reply));
        self.call_worker(group);
        awaited.get().await
    }

    pub fn rest(&self) {
        self.spare_batches.take();
    }

    /// It runs after the requests that are ready now, so those share its batch.
    #[inline]
    fn call_worker(self: &Rc<Self>, group: &Rc<Group>) {
        let queue = &self.queues[group.number];
        if queue.workers.get() < BATCHES_AT_ONCE && !queue.is_attended.replace(true) {
            queue.workers.update(|workers| workers + 1);
            let worker = Worker { batcher: Rc::clone(self), group: Rc::clone(group) };
            self.context.tasks.spawn(async move { worker.batcher.work(&worker.group).await });
        }
    }

    async fn work(self: &Rc<Self>, group: &Rc<Group>) {
        let (queue, mut batch) =
            (&self.queues[group.number], self.spare_batches.borrow_mut().pop().unwrap_or_default());
        loop {
            let has_room = queue.waiting.borrow().is_empty() || self.wait_for_room(group, queue).await;
            let (count, _) = self.next_batch(queue);
            batch.writes.extend(queue.waiting.borrow_mut().drain(..count));
            queue.is_attended.set(false);
            if batch.writes.is_empty() {
                break;
            }
            if !queue.waiting.borrow().is_empty() {
                self.call_worker(group);
            }
            let has_entered = has_room && self.write(group, queue, &mut batch).await;
            batch.placement.clear();
            batch.writes.drain(..).for_each(|(_, reply)| reply.send(has_entered));
        }
        self.spare_batches.borrow_mut().push(batch);
    }

    /// How many of the waiting writes it would take, and how many slots.
    fn next_batch(&self, queue: &Queue) -> (usize, usize) {
        let (unit, mut count, mut slots) = (self.context.geometry.sub_block_bytes, 0, 0);
        for (write, _) in queue.waiting.borrow().iter() {
            let record_bytes =
                (count + 1) * records::HEADER_BYTES + (slots + write.indexes.len()) * records::entry_bytes(unit);
            if record_bytes > BODY_BYTES || slots * unit as usize >= BATCH_BYTES {
                break;
            }
            (count, slots) = (count + 1, slots + write.indexes.len());
        }
        (count, slots)
    }

    /// Returns whether the next batch can have its slots and its page now.
    async fn wait_for_room(&self, group: &Group, queue: &Queue) -> bool {
        while self.committer.wait_for_slots(group, || self.next_batch(queue).1).await {
            if !group.log.is_full() {
                return true;
            }
            if self.committer.commit().await.is_err() {
                break;
            }
        }
        false
    }

    /// Returns whether it has entered the index.
    async fn write(&self, group: &Group, queue: &Queue, batch: &mut Batch) -> bool {
        let (sides, is_logged) = (group.trusted(), batch.writes.iter().any(|(write, _)| write.is_durable));
        self.place(group, batch);
        let page = is_logged.then(|| [self.log(group, batch)]);
        let written = async {
            let Some(page) = &page else { return group.write(sides, &mut batch.placement).await };
            join(group.write(sides, &mut batch.placement), group.write_area(&group.log.ring.area, page)).await;
            group.flush(Barrier::WriteLog).await;
        };
        let _turn = join(queue.turn.acquire(), written).await;
        if is_logged {
            group.log.enter(group.is_whole());
        }
        let sides = sides & group.trusted();
        if sides != 0 {
            self.enter(group, batch, sides, is_logged);
        }
        sides != 0
    }

    fn place(&self, group: &Group, batch: &mut Batch) {
        let unit = self.context.geometry.sub_block_bytes;
        batch.entries.clear();
        for (Write { visit, indexes, data, era, .. }, _) in &batch.writes {
            group.place(data, Stream::of(data.len(), unit, true), AllocationPurpose::NewData, &mut batch.placement);
            let slots = indexes.clone().zip(&batch.placement.slots[batch.entries.len()..]);
            slots.clone().for_each(|(_, slot)| group.eras.borrow_mut().set(*slot, *era));
            batch.entries.extend(
                slots.map(|(index, slot)| Entry::new(index, State::Dirty, *slot).with_transient(!visit.populate)),
            );
        }
    }

    fn log(&self, group: &Group, batch: &mut Batch) -> (u64, SharedPages) {
        let (mut entries, checksums) = (&batch.entries[..], group.checksums.borrow());
        batch.page.begin(self.context.geometry.sub_block_bytes, None, 0);
        for (write, _) in &batch.writes {
            let own = entries.split_off(..write.indexes.len()).unwrap_or_default();
            WriteLog::add(&mut batch.page, write.number, write.indexes.clone(), own, &checksums, &group.eras.borrow());
        }
        group.log.append(&batch.page)
    }

    fn enter(&self, group: &Group, batch: &mut Batch, sides: u8, is_logged: bool) {
        for entry in &mut batch.entries {
            *entry = if is_logged { entry.logged() } else { *entry }.with_sides(sides);
            group.count_dirty(entry.place(), true);
        }
        let (geometry, backlog, now) = (&self.context.geometry, &self.index.backlog, hotblock_rt::now());
        let mut entries = &mut batch.entries[..];
        for (Write { visit, number, indexes, .. }, _) in &batch.writes {
            let own = entries.split_off_mut(..indexes.len()).unwrap_or_default();
            self.index.note_dirty(group, *number, indexes.clone());
            self.index.edit(|policy| policy.put_dirty(visit.block, own, now));
            let range = geometry.offset_of(*number, indexes.start)..geometry.offset_of(*number, indexes.end);
            self.label_writer.note_dirty(group, &range);
        }
        backlog.entered.request();
        if !is_logged {
            backlog.unlogged.request();
        }
        backlog.commit_later(group.log.is_half_full());
    }
}
