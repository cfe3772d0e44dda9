//! Gives a tenant of a shared cache as many slots as it has use for, and can get.
//!
//! Its SSDs are thin, and each has space for the same number of slots. That number is kept in RAM only: a start finds it
//! on the SSDs. A miss or a write raises it while space is to be had, and [`crate::Cache::set_share`] does the rest.
//!
//! A tenant that is *parked* has given up its spare slots, and gets them back before it takes anything in.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use hotblock_block::{GIB, MIB, align_down};
use hotblock_format::{LARGEST_DISK_BYTES, Mode};
use hotblock_policy::{Access, Policy};

use crate::context::Context;
use crate::group::{Group, SEGMENT};
use crate::index::Index;

/// It holds the longest batch of writes.
const LEAST_SPARE_BYTES: u64 = 2 * MIB;
const MOST_SPARE_BYTES: u64 = 8 * MIB;
/// Provisioning more at once would hold hosts up.
const LONGEST_STEP_BYTES: u64 = GIB;

/// Where a tenant's space comes from.
pub trait SpaceSource {
    /// How much more of each SSD it may take now.
    fn available_bytes(&self) -> u64;

    /// It has got less than it wanted.
    fn note_shortage(&self);
}

/// The capacity that so many bytes of slots give, beside the spare ones.
pub fn capacity_within(slot_bytes: u64) -> u64 {
    let spare_bytes = (slot_bytes / 8).clamp(LEAST_SPARE_BYTES, MOST_SPARE_BYTES).min(slot_bytes / 2);
    slot_bytes - spare_bytes - slot_bytes / 256
}

/// The fewest bytes of slots, in whole segments, that give this capacity.
pub fn slot_bytes_for(capacity_bytes: u64, sub_block_bytes: u64) -> u64 {
    let segment_bytes = segment_bytes(sub_block_bytes);
    let (mut low, mut high) = (0, 3 * capacity_bytes.div_ceil(segment_bytes));
    while low < high {
        let middle = low.midpoint(high);
        (low, high) =
            if capacity_within(middle * segment_bytes) < capacity_bytes { (middle + 1, high) } else { (low, middle) };
    }
    low * segment_bytes
}

pub fn segment_bytes(sub_block_bytes: u64) -> u64 {
    u64::from(SEGMENT) * sub_block_bytes
}

pub(crate) struct Sizer {
    context: Rc<Context>,
    index: Rc<Index>,
    source: RefCell<Option<Weak<dyn SpaceSource>>>,
    /// Both are for each group.
    slot_bytes: Cell<u64>,
    most_capacity_bytes: Cell<u64>,
    is_parked: Cell<bool>,
    is_shrinking: Cell<bool>,
    /// Whether requests look for room. After a shortage they leave that to the source.
    is_watching: Cell<bool>,
}

/// Keeps a tenant from growing.
pub(crate) struct Shrinking<'a>(&'a Sizer);

impl Drop for Shrinking<'_> {
    fn drop(&mut self) {
        self.0.is_shrinking.set(false);
    }
}

impl Sizer {
    pub fn new(context: &Rc<Context>, index: &Rc<Index>) -> Self {
        Self {
            context: Rc::clone(context),
            index: Rc::clone(index),
            source: RefCell::default(),
            slot_bytes: Cell::new(0),
            most_capacity_bytes: Cell::new(LARGEST_DISK_BYTES),
            is_parked: Cell::new(true),
            is_shrinking: Cell::new(false),
            is_watching: Cell::new(false),
        }
    }

    pub fn set_source(&self, source: Weak<dyn SpaceSource>) {
        self.source.replace(Some(source));
    }

    pub fn set_most_capacity(&self, bytes: u64) {
        self.most_capacity_bytes.set(bytes);
    }

    pub fn slot_bytes(&self) -> u64 {
        self.slot_bytes.get()
    }

    pub fn is_parked(&self) -> bool {
        self.is_parked.get()
    }

    /// It takes effect with [`Sizer::apply`].
    pub fn set(&self, slot_bytes: u64, is_parked: bool) {
        self.slot_bytes.set(slot_bytes);
        self.is_parked.set(is_parked);
        self.watch();
    }

    pub fn watch(&self) {
        self.is_watching.set(self.context.is_tenant());
    }

    pub fn begin_shrinking(&self) -> Shrinking<'_> {
        self.is_shrinking.set(true);
        Shrinking(self)
    }

    /// Takes the size that a group had before the start, and returns its capacity.
    pub fn resume(&self, group: &Group) -> u32 {
        self.slot_bytes.update(|bytes| bytes.max(group.provisioned_bytes()));
        (capacity_within(group.provisioned_bytes()) / group.layout.sub_block_bytes) as u32
    }

    /// The bytes of slots that its data reaches into.
    pub fn reach_bytes(&self) -> u64 {
        let reach = |group: &Rc<Group>| {
            group.space.collect();
            u64::from(group.space.reach())
        };
        let groups = self.index.groups();
        let working = groups.iter().flatten().filter(|group| !group.is_out());
        working.map(reach).max().unwrap_or(0) * self.context.geometry.sub_block_bytes
    }

    /// The bytes of the fullest group's entries, and the capacity that the most dirty data needs.
    pub fn contents(&self, more_bytes: u64, more_dirty_bytes: u64) -> (u64, u64) {
        let (policy, unit) = (self.index.policy(), self.context.geometry.sub_block_bytes);
        let (used, dirty) = policy.fullest();
        let percent = self.context.settings().dirty_limit(100);
        (used * unit + more_bytes, (dirty * unit + more_dirty_bytes) * 100 / percent)
    }

    /// The capacity at which nothing is evicted for so much more, and writing back can wait.
    pub fn wanted_capacity_bytes(&self, more_bytes: u64, more_dirty_bytes: u64) -> u64 {
        let (used_bytes, for_dirty_bytes) = self.contents(more_bytes, more_dirty_bytes);
        (used_bytes * 4 / 3).max(for_dirty_bytes * 5 / 2)
    }

    /// For before a request is planned. A hit asks for nothing.
    #[inline]
    pub fn make_room(&self, access: Access, range: &Range<u64>, writing_bytes: impl FnOnce() -> u64) {
        if !self.is_watching.get() {
            return;
        }
        let (unit, is_write) = (self.context.geometry.sub_block_bytes, access == Access::Write);
        let bytes = (range.end - range.start).next_multiple_of(unit);
        let is_absorbed = is_write && self.context.settings().mode == Mode::WriteBack;
        let more_dirty_bytes = if is_absorbed { bytes + writing_bytes() } else { 0 };
        let wanted_bytes = self.wanted_capacity_bytes(bytes.max(more_dirty_bytes), more_dirty_bytes);
        if wanted_bytes > self.capacity_bytes() && (is_write || !self.index.policy().holds(range)) {
            self.grow_to(wanted_bytes);
        }
    }

    /// For a range that all groups share.
    pub fn make_room_to_warm(&self, bytes: u64) {
        let wanted_bytes = self.contents(bytes.div_ceil(self.index.all_groups().len().max(1) as u64), 0).0;
        if wanted_bytes > self.capacity_bytes() {
            self.grow_to(wanted_bytes);
        }
    }

    /// Grows to this capacity, and by a good step, as far as its source and its bounds allow.
    #[cold]
    fn grow_to(&self, wanted_bytes: u64) {
        let Some(source) = self.source.borrow().as_ref().and_then(Weak::upgrade) else { return };
        if self.context.is_loading() || !self.context.goes_on() {
            return;
        }
        let (unit, present) = (self.context.geometry.sub_block_bytes, self.slot_bytes.get());
        let most = slot_bytes_for(self.most_capacity_bytes.get(), unit).max(present);
        let wanted = slot_bytes_for(wanted_bytes.min(self.most_capacity_bytes.get()), unit).max(present);
        let available = if self.is_shrinking.get() || wanted == present { 0 } else { source.available_bytes() };
        let step = (wanted - present).max(present.min(available / 2).min(LONGEST_STEP_BYTES)).min(available);
        let granted = align_down(present + step, segment_bytes(unit)).min(most);
        self.set(granted, false);
        self.apply();
        self.is_watching.set(granted >= wanted && granted < most);
        if self.slot_bytes.get() < wanted {
            self.is_watching.set(false);
            source.note_shortage();
        }
    }

    /// Provisions the slots, and gives each group the capacity that follows from those that it has.
    pub fn apply(&self) {
        let (unit, groups) = (self.context.geometry.sub_block_bytes, self.index.all_groups());
        let provided = groups.iter().map(|group| group.provision(self.slot_bytes.get())).collect::<Vec<_>>();
        if groups.iter().any(|group| !group.is_out()) {
            self.slot_bytes.set(provided.iter().copied().max().unwrap_or(0));
        }
        for (group, bytes) in groups.iter().zip(provided) {
            let is_over = self.index.edit(|policy| {
                let capacity = self.capacity_of(policy, group.number, bytes);
                group.capacity.set(capacity as u32);
                policy.set_capacity(group.number, capacity);
                policy.used(group.number) > capacity
            });
            group.space.set_limit((bytes / unit) as u32);
            group.log.set_room(bytes);
            if is_over {
                let (index, group) = (Rc::clone(&self.index), Rc::clone(group));
                self.context.tasks.spawn(async move { index.shrink(&group).await });
            }
        }
    }

    fn capacity_bytes(&self) -> u64 {
        capacity_within(self.slot_bytes.get()).min(self.most_capacity_bytes.get())
    }

    fn capacity_of(&self, policy: &Policy, group: usize, slot_bytes: u64) -> u64 {
        let unit = self.context.geometry.sub_block_bytes;
        let kept_bytes = if self.is_parked.get() { slot_bytes.min(policy.used(group) * unit) } else { 0 };
        capacity_within(slot_bytes).max(kept_bytes).min(self.most_capacity_bytes.get()) / unit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slots_for_a_capacity_are_the_fewest_that_hold_it() {
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let (capacity, unit) = (1 + (dice.u64(..1 << 42) >> dice.u32(..42)), 4096 << dice.u32(..5));
            let bytes = slot_bytes_for(capacity, unit);
            assert!(capacity_within(bytes) >= capacity && capacity_within(bytes - segment_bytes(unit)) < capacity);
            assert!(bytes - capacity <= MOST_SPARE_BYTES + bytes / 256 + segment_bytes(unit));
        }
    }
}
