//! Writes fills to their SSD in batches. Slots are chosen only now, so that a batch lies in a row.

use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Buffer, MIB};
use hotblock_rt::next_turn;

use crate::Cache;
use crate::fill::Fill;
use crate::group::{BOTH_SIDES, Group};
use crate::side;

/// How long the first fill waits for company.
const GATHER_FOR: Duration = Duration::from_millis(2);
const BATCH_BYTES: u64 = MIB;

impl Cache {
    /// Queues a fill that has its data.
    pub(crate) fn populate(&self, fill: Rc<Fill>) {
        let group = Rc::clone(&fill.group);
        group.queue.borrow_mut().push_back(fill);
        if !group.is_populating.replace(true) {
            self.spawn(async move |cache| {
                cache.tasks.pause(GATHER_FOR).await;
                while let Some(batch) = take_batch(&group) {
                    cache.write_batch(&group, &batch).await;
                    batch.iter().for_each(|fill| cache.finish(fill));
                    next_turn().await;
                }
                group.is_populating.set(false);
            });
        }
    }

    async fn write_batch(&self, group: &Rc<Group>, batch: &[Rc<Fill>]) {
        let wanted = || {
            let policy = self.policy.borrow();
            batch.iter().flat_map(|fill| fill.wanted(&policy).map(move |index| (fill, index))).collect::<Vec<_>>()
        };
        if !self.wait_for_slots(group, || wanted().len()).await {
            return;
        }
        let wanted = wanted();
        let slots: Vec<u32> =
            wanted.iter().map(|_| group.slots.borrow_mut().take().expect("enough are free")).collect();

        let bytes = self.geometry.sub_block_bytes as usize;
        let mut data = Buffer::zeroed(wanted.len() * bytes);
        for ((fill, index), place) in wanted.iter().zip(data.chunks_mut(bytes)) {
            let from = fill.data().expect("only fills with data are queued");
            place.copy_from_slice(&from[usize::from(index - fill.indexes.start) * bytes..][..bytes]);
        }
        // Clean data needs only one side.
        let side = group.choose(BOTH_SIDES);
        let ssd = side::each(side).find_map(|side| group.disk(side));
        group.write(side, &slots, &data).await;
        let has_landed = side::each(side)
            .find_map(|side| group.disk(side))
            .zip(ssd)
            .is_some_and(|(now, then)| Rc::ptr_eq(&now, &then));

        let mut policy = self.policy.borrow_mut();
        for ((fill, index), slot) in wanted.into_iter().zip(slots) {
            let entry = policy
                .find(fill.block_number)
                .and_then(|block| policy.entries_mut(block, index..index + 1).first_mut());
            let is_kept = has_landed && !group.slots.borrow().is_beyond(slot);
            let Some(entry) = entry.filter(|entry| is_kept && fill.owns(**entry)) else {
                group.slots.borrow_mut().give_back(slot);
                group.changed.notify();
                continue;
            };
            *entry = entry.landed(slot, side);
            if self.is_persistent {
                self.note(group, fill.block_number, index..index + 1);
            }
        }
    }
}

fn take_batch(group: &Group) -> Option<Vec<Rc<Fill>>> {
    let (mut queue, mut batch, mut bytes) = (group.queue.borrow_mut(), Vec::new(), 0);
    while bytes < BATCH_BYTES
        && let Some(fill) = queue.pop_front()
    {
        bytes += fill.range.end - fill.range.start;
        batch.push(fill);
    }
    (!batch.is_empty()).then_some(batch)
}
