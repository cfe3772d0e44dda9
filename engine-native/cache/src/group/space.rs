//! A group's slots, from being taken to being free again.

use std::cell::{Cell, Ref, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotblock_rt::{Doorbell, Signal};

use super::reclaim::Reclaim;
use super::slots::Slots;
use super::{AllocationPurpose, Group, SEGMENT, Stream};

/// The work that the groups of one cache have for others.
#[derive(Default)]
pub(crate) struct Doorbells {
    /// A group is short of empty segments.
    pub compaction: Doorbell,
    /// Slots have been released.
    pub trim: Doorbell,
}

pub(crate) struct Space {
    slots: RefCell<Slots>,
    reclaim: RefCell<Reclaim>,
    purpose: Cell<Option<AllocationPurpose>>,
    doorbells: Rc<Doorbells>,
    /// Slots may have come free, or a side is out.
    pub changed: Signal,
}

/// Keeps the slots that were in the index at its making from being reused.
pub(crate) struct Reading {
    pub group: Rc<Group>,
    epoch: u64,
}

impl Reading {
    #[inline]
    pub fn begin(group: Rc<Group>) -> Self {
        let epoch = group.space.reclaim.borrow_mut().begin_read();
        Self { group, epoch }
    }
}

impl Drop for Reading {
    #[inline]
    fn drop(&mut self) {
        if self.group.space.reclaim.borrow_mut().end_read(self.epoch) {
            self.group.space.changed.notify();
        }
    }
}

impl Space {
    /// It trims so many slots, and grows beyond them with its limit.
    pub fn new(slots: u32, doorbells: Rc<Doorbells>) -> Self {
        let (reclaim, purpose, changed) = Default::default();
        Self { slots: RefCell::new(Slots::new(slots)), reclaim, purpose, doorbells, changed }
    }

    /// Only slots below this are handed out.
    pub fn limit(&self) -> u32 {
        self.segments() * SEGMENT
    }

    pub fn set_limit(&self, slots: u32) {
        self.slots.borrow_mut().set_limit(slots);
        self.changed.notify();
    }

    pub fn free(&self) -> u32 {
        self.slots.borrow().free()
    }

    /// Frees what can be freed, and returns how many slots are free then.
    #[inline]
    pub fn collect(&self) -> u32 {
        let mut slots = self.slots.borrow_mut();
        self.reclaim.borrow_mut().collect(|slot| slots.give_back(slot));
        slots.free()
    }

    /// Takes from one to `most` slots in a row. One must be free.
    #[inline]
    pub(super) fn take(&self, stream: Stream, purpose: AllocationPurpose, most: u32) -> Range<u32> {
        let run = self.slots.borrow_mut().take(stream, most).expect("enough are free");
        if stream == Stream::Long && purpose == AllocationPurpose::NewData {
            self.has_empty_slots(0, purpose);
        }
        run
    }

    /// Whether empty segments have room for so many. It asks for more when they run short.
    pub fn has_empty_slots(&self, count: u32, purpose: AllocationPurpose) -> bool {
        let slots = self.slots.borrow();
        if slots.empty_segments() < slots.reserve() / 2 + count / SEGMENT {
            self.purpose.set(self.purpose.get().max(Some(purpose)));
            self.doorbells.compaction.ring();
        }
        slots.empty_segments() * SEGMENT >= count
    }

    /// For a slot that never got into the index.
    pub fn give_back(&self, slot: u32) {
        self.slots.borrow_mut().give_back(slot);
        self.changed.notify();
    }

    /// For a slot that has left the index.
    #[inline]
    pub fn release(&self, slot: u32, is_logged: bool) {
        self.reclaim.borrow_mut().release(slot, is_logged);
        self.changed.notify();
        self.doorbells.trim.ring();
    }

    /// Takes a slot that a journal names. Returns false if it is taken already.
    #[inline]
    pub fn occupy(&self, slot: u32, is_dirty: bool) -> bool {
        let was_free = self.slots.borrow_mut().occupy(slot);
        if was_free && is_dirty {
            self.count_dirty(slot, true);
        }
        was_free
    }

    #[inline]
    pub fn anticipate(&self, slot: u32) {
        self.slots.borrow().anticipate(slot);
    }

    pub fn has_any_used(&self) -> bool {
        self.slots.borrow().has_any_used()
    }

    #[inline]
    pub fn is_used(&self, slot: u32) -> bool {
        self.slots.borrow().is_used(slot)
    }

    /// For a slot whose entry has become dirty, or has ceased to be.
    #[inline]
    pub fn count_dirty(&self, slot: u32, is_dirty: bool) {
        self.slots.borrow_mut().count_dirty(slot, is_dirty);
    }

    #[inline]
    pub fn note_hits(&self, slots: Range<u32>) {
        self.slots.borrow_mut().note_hits(slots);
    }

    /// Whether the slot is no longer handed out.
    #[inline]
    pub fn is_beyond(&self, slot: u32) -> bool {
        self.slots.borrow().is_beyond(slot)
    }

    /// No slot from this one on is taken.
    pub fn reach(&self) -> u32 {
        self.slots.borrow().reach()
    }

    pub fn is_any_beyond(&self) -> bool {
        self.collect();
        self.reach() > self.limit()
    }

    pub fn is_any_dirty_beyond(&self) -> bool {
        self.slots.borrow().is_any_dirty_beyond()
    }

    pub fn waits_for_commit(&self) -> bool {
        self.reclaim.borrow().waits_for_commit()
    }

    pub(super) fn begin_commit(&self) {
        self.reclaim.borrow_mut().begin_commit();
    }

    pub(super) fn end_commit(&self) {
        self.reclaim.borrow_mut().end_commit();
        self.changed.notify();
    }

    /// Takes a run of up to `most` empty, untrimmed slots out of use, always leaving `keep` free.
    pub fn take_for_trim(&self, most: u32, keep: u32) -> Option<Range<u32>> {
        self.collect();
        self.slots.borrow_mut().take_for_trim(most, keep)
    }

    pub fn give_back_trimmed(&self, slots: Range<u32>) {
        self.slots.borrow_mut().give_back_trimmed(slots);
        self.changed.notify();
    }

    /// If empty segments were asked for: for what, and how many the reserve lacks.
    pub fn take_shortage(&self) -> Option<(AllocationPurpose, u32)> {
        self.collect();
        let slots = self.slots.borrow();
        Some((self.purpose.take()?, slots.reserve().saturating_sub(slots.empty_segments())))
    }

    pub fn segments(&self) -> u32 {
        self.slots.borrow().segments()
    }

    /// Low is cheap. Nothing if it should stay.
    pub fn cost_of_emptying(&self, segment: u32, evicted: bool, purpose: AllocationPurpose) -> Option<u8> {
        self.slots.borrow().cost_of_emptying(segment, evicted, purpose)
    }

    pub fn doom(&self, segment: u32) {
        self.slots.borrow_mut().doom(segment, true);
    }

    /// Returns whether it was still doomed. It is then not chosen again soon.
    pub fn spare(&self, segment: u32) -> bool {
        self.slots.borrow_mut().spare(segment)
    }

    /// Whether the slot's segment has enough holes for that.
    pub fn is_worth_moving(&self, slot: u32) -> bool {
        self.slots.borrow().cost_of_emptying(slot / SEGMENT, false, AllocationPurpose::Tidiness).is_some()
    }

    /// Tells which slots lie in segments that are being emptied.
    pub fn doomed(&self) -> impl Fn(u32) -> bool {
        let slots: Ref<Slots> = self.slots.borrow();
        move |slot| slots.is_doomed(slot)
    }
}
