//! A fill carries a run of one block's sub-blocks to the SSD: from the hard disks, from a write, or from other slots.
//!
//! Its entries are in the index from the start, so a second miss joins it and a write cancels it. Until it lands, reads
//! are served from its buffer. Fills are written in batches, and get their slots only then, so that a batch lies in a row.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{MIB, Pages, SharedPages};
use hotblock_policy::{BlockId, Cause, Entry, GROUPS, Policy, State};
use hotblock_rt::{Semaphore, next_turn};
use slab::Slab;

use crate::committer::Committer;
use crate::context::Context;
use crate::group::{AllocationPurpose, BOTH_SIDES, Group, Placement, Reading, Stream, each_side};
use crate::hard_disks::HardDisks;
use crate::index::Index;
use crate::pending_data::PendingData;

/// Beyond this much on its way to the SSDs, nothing more is populated: hosts never wait for it.
const MOST_POPULATING_BYTES: u64 = 64 * MIB;
/// What no host has missed leaves the rest to what they have.
const MOST_BACKGROUND_BYTES: u64 = 24 * MIB;
/// How long the first fill waits for company.
const GATHER_FOR: Duration = Duration::from_millis(2);
const BATCH_BYTES: u64 = MIB;

/// Fetches that no host asked for: how many may run, how many may wait, and how long they wait
/// first, since the next write often covers the rest of the sub-block.
const BACKGROUND_FETCHES: usize = 2;
const MOST_WAITING_FETCHES: usize = 64;
const FETCH_DELAY: Duration = Duration::from_millis(10);

pub(crate) struct Fill {
    number: u32,
    group: Rc<Group>,
    block_number: u32,
    pub indexes: Range<u16>,
    /// The bytes of the virtual disk that it carries.
    pub range: Range<u64>,
    purpose: AllocationPurpose,
    pending: PendingData,
}

impl Fill {
    pub fn data(&self) -> Option<&SharedPages> {
        self.pending.data()
    }

    /// Nothing if somebody has begun to.
    pub fn range_to_fetch(&self) -> Option<Range<u64>> {
        (!self.pending.has_begun()).then(|| self.range.clone())
    }

    fn owns(&self, entry: Entry) -> bool {
        entry.state() == State::Filling && entry.place() == self.number
    }

    /// The sub-blocks that have been neither overwritten nor evicted meanwhile.
    fn wanted<'a>(&'a self, policy: &'a Policy) -> impl Iterator<Item = u16> {
        let entries =
            policy.find(self.block_number).map_or(&[][..], |block| policy.entries(block, self.indexes.clone()));
        entries.iter().filter(|entry| self.owns(**entry)).map(|entry| entry.index())
    }
}

/// Clean entries of one block that follow each other, and are to be given new slots.
pub(crate) struct Move {
    /// While it lasts, an entry with one of these slots is the same entry.
    pub reading: Reading,
    pub block_number: u32,
    pub entries: Vec<Entry>,
}

#[derive(Default)]
struct Queue {
    /// Fills whose data has arrived.
    fills: RefCell<VecDeque<Rc<Fill>>>,
    is_attended: Cell<bool>,
}

pub(crate) struct Filler {
    context: Rc<Context>,
    index: Rc<Index>,
    committer: Rc<Committer>,
    hard_disks: Rc<HardDisks>,
    fills: RefCell<Slab<Rc<Fill>>>,
    queues: [Queue; GROUPS],
    populating_bytes: Cell<u64>,
    waiting_fetches: Cell<usize>,
    background_fetches: Semaphore,
}

impl Filler {
    pub fn new(
        context: &Rc<Context>,
        index: &Rc<Index>,
        committer: &Rc<Committer>,
        hard_disks: &Rc<HardDisks>,
    ) -> Self {
        let (fills, queues, populating_bytes, waiting_fetches) = Default::default();
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            committer: Rc::clone(committer),
            hard_disks: Rc::clone(hard_disks),
            fills,
            queues,
            populating_bytes,
            waiting_fetches,
            background_fetches: Semaphore::new(BACKGROUND_FETCHES),
        }
    }

    pub fn populating_bytes(&self) -> u64 {
        self.populating_bytes.get()
    }

    /// Whether warming and moving should wait.
    pub fn is_busy(&self) -> bool {
        self.populating_bytes() > MOST_BACKGROUND_BYTES
    }

    /// The fill of an entry that is filling.
    pub fn of(&self, entry: Entry) -> Rc<Fill> {
        Rc::clone(&self.fills.borrow()[entry.place() as usize])
    }

    /// Enters as many of these uncached sub-blocks as find room, from the first, and for a read perhaps neighbours.
    /// The caller must go on to `fetch` or `supply` the fill.
    pub fn admit(&self, policy: &mut Policy, block: BlockId, wanted: Range<u16>, cause: Cause) -> Option<Rc<Fill>> {
        if self.context.is_loading() {
            return None;
        }
        let (number, geometry) = (policy.number(block), &self.context.geometry);
        // A last sub-block that the virtual disk's end cuts short is never cached.
        let on_disk = ((self.context.disk_bytes() - geometry.offset_of(number, 0)) / geometry.sub_block_bytes)
            .min(policy.sub_blocks_a_block().into()) as u16;
        let room = (MOST_POPULATING_BYTES.saturating_sub(self.populating_bytes()) / geometry.sub_block_bytes) as u16;
        let wanted = wanted.start..wanted.end.min(on_disk).min(wanted.start + room);
        policy.set_wear(self.context.wear(policy));
        let indexes = policy.admit(block, wanted, on_disk, cause, Entry::new(0, State::Filling, self.next_number()));
        (!indexes.is_empty()).then(|| self.begin(policy, block, indexes, AllocationPurpose::NewData))
    }

    /// Gives a fill its data, from a write that covers it or from its old slots.
    pub fn supply(self: &Rc<Self>, fill: Rc<Fill>, data: SharedPages) {
        if let Some(producer) = fill.pending.begin() {
            producer.deliver(data);
        }
        self.populate(fill);
    }

    /// Does nothing if any of the entries has changed since `data` began to be read.
    pub fn carry_out(self: &Rc<Self>, wanted: &Move, data: impl FnOnce() -> SharedPages) {
        let indexes = wanted.entries[0].index()..wanted.entries[0].index() + wanted.entries.len() as u16;
        let fill = self.index.edit(|policy| {
            let block =
                policy.find(wanted.block_number).filter(|it| policy.group(*it) == wanted.reading.group.number)?;
            let essence = |entry: &Entry| (entry.index(), entry.state(), entry.place());
            let is_same =
                policy.entries(block, indexes.clone()).iter().map(essence).eq(wanted.entries.iter().map(essence));
            (is_same && self.index.is_current(&wanted.reading.group)).then(|| {
                policy.refill(block, indexes.clone(), self.next_number());
                self.begin(policy, block, indexes, AllocationPurpose::Tidiness)
            })
        });
        if let Some(fill) = fill {
            self.supply(fill, data());
        }
    }

    /// Returns once the fill has its data or has failed. The first caller reads the hard disks.
    pub async fn fetch(self: &Rc<Self>, fill: &Rc<Fill>) {
        let Some(producer) = fill.pending.begin() else { return fill.pending.wait().await };
        let mut data = Pages::new((fill.range.end - fill.range.start) as usize);
        if self.hard_disks.read(fill.range.start, &mut data).await.is_ok() {
            producer.deliver(data.share());
            self.populate(Rc::clone(fill));
        } else {
            self.finish(fill);
        }
    }

    /// Populates a sub-block that a write covered only in part, unless the hard disks are behind already.
    pub fn fetch_later(self: &Rc<Self>, policy: &mut Policy, block: BlockId, index: u16) {
        if self.waiting_fetches.get() >= MOST_WAITING_FETCHES {
            return;
        }
        let Some(fill) = self.admit(policy, block, index..index + 1, Cause::Write) else { return };
        self.waiting_fetches.update(|waiting| waiting + 1);
        let this = Rc::clone(self);
        self.context.tasks.spawn(async move {
            this.context.tasks.pause(FETCH_DELAY).await;
            let _turn = this.background_fetches.acquire().await;
            this.waiting_fetches.update(|waiting| waiting - 1);
            if !this.context.tasks.stopping() && fill.wanted(&this.index.policy()).next().is_some() {
                this.fetch(&fill).await;
            } else if let Some(producer) = fill.pending.begin() {
                drop(producer);
                this.finish(&fill);
            }
        });
    }

    fn next_number(&self) -> u32 {
        self.fills.borrow().vacant_key() as u32
    }

    /// For entries that have just been given the next number.
    fn begin(&self, policy: &Policy, block: BlockId, indexes: Range<u16>, purpose: AllocationPurpose) -> Rc<Fill> {
        let (block_number, geometry) = (policy.number(block), &self.context.geometry);
        let range = geometry.bytes_of(block_number, &indexes);
        self.populating_bytes.update(|bytes| bytes + (range.end - range.start));
        let (number, group) = (self.next_number(), self.index.group(policy.group(block)));
        let fill =
            Rc::new(Fill { number, group, block_number, indexes, range, purpose, pending: PendingData::default() });
        self.fills.borrow_mut().insert(Rc::clone(&fill));
        fill
    }

    /// Ends a fill. Those of its entries that have not landed leave the index.
    fn finish(&self, fill: &Fill) {
        self.index.edit(|policy| {
            let block = policy.find(fill.block_number);
            block.into_iter().for_each(|block| policy.release(block, fill.indexes.clone(), |entry| fill.owns(entry)));
        });
        self.fills.borrow_mut().remove(fill.number as usize);
        self.populating_bytes.update(|bytes| bytes - (fill.range.end - fill.range.start));
    }

    /// Queues a fill that has its data.
    fn populate(self: &Rc<Self>, fill: Rc<Fill>) {
        let number = fill.group.number;
        self.queues[number].fills.borrow_mut().push_back(fill);
        if !self.queues[number].is_attended.replace(true) {
            let this = Rc::clone(self);
            self.context.tasks.spawn(async move {
                this.context.tasks.pause(GATHER_FOR).await;
                while let Some(batch) = this.queues[number].take_batch() {
                    this.write_batch(&batch[0].group, &batch).await;
                    batch.iter().for_each(|fill| this.finish(fill));
                    next_turn().await;
                }
                this.queues[number].is_attended.set(false);
            });
        }
    }

    async fn write_batch(&self, group: &Group, batch: &[Rc<Fill>]) {
        let count = || batch.iter().map(|fill| fill.wanted(&self.index.policy()).count()).sum();
        if !self.committer.wait_for_slots(group, count).await {
            return;
        }
        let (unit, mut placement, mut runs) = (self.context.geometry.sub_block_bytes, Placement::default(), Vec::new());
        for fill in batch {
            let (data, wanted): (_, Vec<_>) =
                (fill.data().expect("only fills with data are queued"), fill.wanted(&self.index.policy()).collect());
            for run in wanted.chunk_by(|a, b| a + 1 == *b) {
                let start = usize::from(run[0] - fill.indexes.start) * unit as usize;
                let part = data.part(start..start + run.len() * unit as usize);
                group.place(&part, Stream::of(part.len(), unit, false), fill.purpose, &mut placement);
                runs.push((fill, run[0]..run[0] + run.len() as u16));
            }
        }
        // Clean data needs only one side.
        let side = group.choose(BOTH_SIDES);
        let ssd = || each_side(side).find_map(|side| group.disk(side));
        let before = ssd();
        group.write(side, &mut placement).await;
        let landed_on = ssd().zip(before).is_some_and(|(now, then)| Rc::ptr_eq(&now, &then)).then_some(side);

        let mut slots = placement.slots.into_iter();
        for (fill, indexes) in runs {
            self.index.edit(|policy| self.land(policy, fill, indexes.zip(&mut slots), landed_on));
        }
    }

    fn land(&self, policy: &mut Policy, fill: &Fill, slots: impl Iterator<Item = (u16, u32)>, side: Option<u8>) {
        let (block, group) = (policy.find(fill.block_number), &fill.group);
        for (index, slot) in slots {
            let entry = block.and_then(|block| policy.entries_mut(block, index..index + 1).first_mut());
            match entry.filter(|entry| fill.owns(**entry) && !group.space.is_beyond(slot)).zip(side) {
                Some((entry, side)) => {
                    *entry = entry.landed(slot, side);
                    self.index.note_clean(group, fill.block_number, index..index + 1);
                }
                None => group.space.give_back(slot),
            }
        }
    }
}

impl Queue {
    /// All of one group, since a later one may have the same number.
    fn take_batch(&self) -> Option<Vec<Rc<Fill>>> {
        let (mut fills, mut batch, mut bytes) = (self.fills.borrow_mut(), Vec::<Rc<Fill>>::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(next) = fills.front()
            && batch.first().is_none_or(|first| Rc::ptr_eq(&first.group, &next.group))
        {
            bytes += next.range.end - next.range.start;
            batch.extend(fills.pop_front());
        }
        (!batch.is_empty()).then_some(batch)
    }
}
