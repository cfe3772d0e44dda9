//! A fill carries a run of one block's sub-blocks from the hard disks, or from a write, to the SSD.
//!
//! Its entries are in the index from the start, so a second miss joins it and a write cancels it.
//! Until it lands, reads are served from its buffer.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use hotblock_block::{Buffer, MIB};
use hotblock_policy::{BlockId, Entry, Policy, State};

use crate::Cache;
use crate::arrival::Arrival;
use crate::group::Group;

/// Beyond this much on its way to the SSDs, nothing more is populated: hosts never wait for it.
const MOST_POPULATING_BYTES: u64 = 64 * MIB;

/// Fetches that no host asked for: how many may run, how many may wait, and how long they wait
/// first, since the next write often covers the rest of the sub-block.
pub(crate) const BACKGROUND_FETCHES: usize = 2;
const MOST_WAITING_FETCHES: usize = 64;
const FETCH_DELAY: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Read,
    Write,
    Warming,
}

pub(crate) struct Fill {
    number: u32,
    pub group: Rc<Group>,
    pub block_number: u32,
    pub indexes: Range<u16>,
    /// The bytes of the virtual disk that it carries.
    pub range: Range<u64>,
    arrival: Arrival,
}

impl Fill {
    pub fn data(&self) -> Option<&Buffer> {
        self.arrival.data()
    }

    pub fn owns(&self, entry: Entry) -> bool {
        entry.state() == State::Filling && entry.place() == self.number
    }

    /// The sub-blocks that have been neither overwritten nor evicted meanwhile.
    pub fn wanted<'a>(&'a self, policy: &'a Policy) -> impl Iterator<Item = u16> {
        let entries =
            policy.find(self.block_number).map_or(&[][..], |block| policy.entries(block, self.indexes.clone()));
        entries.iter().filter(|entry| self.owns(**entry)).map(|entry| entry.index())
    }
}

impl Cache {
    /// Enters as many of these uncached sub-blocks as find room, from the first, and for a read perhaps neighbours.
    /// The caller must go on to `fetch` or `supply` the fill.
    pub(crate) fn admit(
        &self,
        policy: &mut Policy,
        block: BlockId,
        wanted: Range<u16>,
        cause: Cause,
    ) -> Option<Rc<Fill>> {
        let (number, unit) = (policy.number(block), self.geometry.sub_block_bytes);
        // A last sub-block that the virtual disk's end cuts short is never cached.
        let on_disk = ((self.setting.backing.size_bytes() - self.offset_of(number, 0)) / unit)
            .min(policy.sub_blocks_a_block().into()) as u16;
        let room = (MOST_POPULATING_BYTES.saturating_sub(self.populating_bytes.get()) / unit) as u16;
        let wanted = wanted.start..wanted.end.min(on_disk).min(wanted.start + room);
        let mut fills = self.fills.borrow_mut();
        let place = fills.vacant_key() as u32;
        let model = Entry::new(0, State::Filling, place).with_transient(cause == Cause::Write && policy.is_adaptive());
        let indexes = policy.admit(block, wanted, (cause == Cause::Read).then_some(on_disk), model);
        if indexes.is_empty() {
            return None;
        }
        let start = self.offset_of(number, indexes.start);
        let range = start..self.offset_of(number, indexes.end);
        self.populating_bytes.set(self.populating_bytes.get() + (range.end - range.start));
        let fill = Rc::new(Fill {
            number: place,
            group: self.group(policy.group(block)),
            block_number: number,
            indexes,
            range,
            arrival: Arrival::default(),
        });
        fills.insert(Rc::clone(&fill));
        Some(fill)
    }

    /// Gives a fill the data of a write that covers it.
    pub(crate) fn supply(&self, fill: Rc<Fill>, data: &[u8]) {
        if let Some(errand) = fill.arrival.begin() {
            errand.deliver(Buffer::copy_of(data));
        }
        self.populate(fill);
    }

    /// Returns once the fill has its data or has failed. The first caller reads the hard disks.
    pub(crate) async fn fetch(&self, fill: &Rc<Fill>) {
        let Some(errand) = fill.arrival.begin() else { return fill.arrival.wait().await };
        let mut data = Buffer::zeroed((fill.range.end - fill.range.start) as usize);
        if self.read_hard_disks(fill.range.start, &mut data).await.is_ok() {
            errand.deliver(data);
            self.populate(Rc::clone(fill));
        } else {
            self.finish(fill);
        }
    }

    /// Populates a sub-block that a write covered only in part, unless the hard disks are behind already.
    pub(crate) fn fetch_later(&self, policy: &mut Policy, block: BlockId, index: u16) {
        if self.waiting_fetches.get() >= MOST_WAITING_FETCHES {
            return;
        }
        let Some(fill) = self.admit(policy, block, index..index + 1, Cause::Write) else { return };
        self.waiting_fetches.set(self.waiting_fetches.get() + 1);
        self.spawn(async move |cache| {
            cache.tasks.pause(FETCH_DELAY).await;
            let _turn = cache.background_fetches.acquire().await;
            cache.waiting_fetches.set(cache.waiting_fetches.get() - 1);
            if !cache.tasks.stopping() && fill.wanted(&cache.policy.borrow()).next().is_some() {
                cache.fetch(&fill).await;
            } else if let Some(errand) = fill.arrival.begin() {
                drop(errand);
                cache.finish(&fill);
            }
        });
    }

    /// Ends a fill. Those of its entries that have not landed leave the index.
    pub(crate) fn finish(&self, fill: &Fill) {
        let policy = &mut *self.policy.borrow_mut();
        if let Some(block) = policy.find(fill.block_number) {
            policy.release(block, fill.indexes.clone(), |entry| fill.owns(entry));
            self.free_released(policy);
        }
        self.fills.borrow_mut().remove(fill.number as usize);
        self.populating_bytes.set(self.populating_bytes.get() - (fill.range.end - fill.range.start));
    }
}
