//! The state that the request paths share.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use hotblock_block::{Device, Effort, Op, Platform, Result};
use hotblock_format::{CacheId, CacheRecord, CacheSettings, Geometry, VirtualDiskId};
use hotblock_policy::{GROUPS, Policy, State};
use hotblock_rt::{RangeLock, Semaphore, Tasks, next_turn};
use slab::Slab;

use crate::Counters;
use crate::fill::{BACKGROUND_FETCHES, Fill};
use crate::group::Group;

const EVICTIONS_A_TURN: usize = 64;

/// The virtual disk's label, which says what cache it has.
pub trait Anchor {
    /// Durably replaces the record.
    fn save(&self, record: Option<CacheRecord>) -> Op<'_>;
}

/// What a virtual disk gives each of its caches.
#[derive(Clone)]
pub struct Setting {
    pub virtual_disk: VirtualDiskId,
    pub virtual_disk_name: String,
    pub backing: Rc<dyn Device>,
    pub anchor: Rc<dyn Anchor>,
    pub platform: Rc<dyn Platform>,
    pub counters: Counters,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub capacity_bytes: u64,
    pub cached_bytes: u64,
    pub populating_bytes: u64,
}

pub struct Cache {
    pub(crate) id: CacheId,
    pub(crate) settings: Cell<CacheSettings>,
    pub(crate) geometry: Geometry,
    pub(crate) setting: Setting,
    pub(crate) policy: RefCell<Policy>,
    pub(crate) groups: RefCell<[Option<Rc<Group>>; GROUPS]>,
    pub(crate) fills: RefCell<Slab<Rc<Fill>>>,
    pub(crate) populating_bytes: Cell<u64>,
    pub(crate) waiting_fetches: Cell<usize>,
    pub(crate) background_fetches: Semaphore,
    /// Overlapping writes take turns, so that the cache and the hard disks agree on which came last.
    pub(crate) writes: RangeLock,
    pub(crate) tasks: Rc<Tasks>,
    this: Weak<Self>,
}

impl Cache {
    /// A cache without SSDs, which passes everything through.
    pub fn new(id: CacheId, settings: CacheSettings, setting: Setting) -> Result<Rc<Self>> {
        let geometry = settings.geometry()?;
        Ok(Rc::new_cyclic(|this| Self {
            id,
            settings: Cell::new(settings),
            geometry,
            setting,
            policy: RefCell::new(Policy::new(geometry)),
            groups: RefCell::default(),
            fills: RefCell::default(),
            populating_bytes: Cell::new(0),
            waiting_fetches: Cell::new(0),
            background_fetches: Semaphore::new(BACKGROUND_FETCHES),
            writes: RangeLock::default(),
            tasks: Rc::default(),
            this: this.clone(),
        }))
    }

    pub fn id(&self) -> CacheId {
        self.id
    }

    pub fn settings(&self) -> CacheSettings {
        self.settings.get()
    }

    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    pub fn usage(&self) -> Usage {
        let policy = self.policy.borrow();
        let working = self.all_groups().into_iter().filter(|group| !group.is_out());
        let used: u64 = working.map(|group| policy.used(group.number)).sum();
        Usage {
            capacity_bytes: policy.capacity() * self.geometry.sub_block_bytes,
            cached_bytes: used * self.geometry.sub_block_bytes,
            populating_bytes: self.populating_bytes.get(),
        }
    }

    /// For regions that are no smaller than a block.
    pub fn cached_bytes_by_region(&self, region_bytes: u64) -> Vec<u64> {
        let counts = self.policy.borrow().regions().summed(region_bytes);
        counts.iter().map(|count| count * self.geometry.sub_block_bytes).collect()
    }

    /// The message of a panic in background work, after which nothing here can be trusted.
    pub fn panic(&self) -> Option<String> {
        self.tasks.panic()
    }

    /// Ends background work. No request may be in flight, or come after.
    pub async fn stop(&self) {
        self.tasks.stop().await;
    }

    pub(crate) fn spawn<F: Future<Output = ()> + 'static>(&self, task: impl FnOnce(Rc<Self>) -> F) {
        self.tasks.spawn(task(self.this.upgrade().expect("a cache in use has an owner")));
    }

    pub(crate) fn all_groups(&self) -> Vec<Rc<Group>> {
        self.groups.borrow().iter().flatten().cloned().collect()
    }

    pub(crate) fn group(&self, number: usize) -> Rc<Group> {
        self.groups.borrow()[number].clone().expect("a group stays until it has no entries")
    }

    #[inline]
    pub(crate) fn block_number(&self, offset: u64) -> u64 {
        offset >> self.geometry.block_bytes.trailing_zeros()
    }

    /// The sub-blocks that a range within one block touches.
    #[inline]
    pub(crate) fn indexes(&self, piece: &Range<u64>) -> Range<u16> {
        let index =
            |offset: u64| (offset & (self.geometry.block_bytes - 1)) >> self.geometry.sub_block_bytes.trailing_zeros();
        index(piece.start) as u16..index(piece.end - 1) as u16 + 1
    }

    #[inline]
    pub(crate) fn offset_of(&self, block_number: u64, index: u16) -> u64 {
        block_number * self.geometry.block_bytes + u64::from(index) * self.geometry.sub_block_bytes
    }

    /// Passes the slots of entries that have left the index on to their groups.
    #[inline]
    pub(crate) fn free_released(&self, policy: &mut Policy) {
        for released in policy.take_released().filter(|released| released.entry.state() == State::Clean) {
            let group = self.group(released.group);
            group.release(released.entry.place());
            self.trim_later(&group);
        }
    }

    /// Evicts until the group is within its capacity, which is none if its SSD is out.
    pub(crate) async fn shrink(&self, group: &Rc<Group>) {
        let is_current = || self.groups.borrow()[group.number].as_ref().is_some_and(|other| Rc::ptr_eq(other, group));
        let step = || {
            let policy = &mut *self.policy.borrow_mut();
            if group.is_out() {
                policy.set_capacity(group.number, 0);
            }
            let more = (0..EVICTIONS_A_TURN).all(|_| policy.shrink(group.number));
            self.free_released(policy);
            more
        };
        while is_current() && step() {
            next_turn().await;
        }
    }

    /// After an error on a group: if its SSD is out now, forgets what it held.
    pub(crate) fn check_health(&self, group: &Rc<Group>) {
        if group.is_out() {
            let group = Rc::clone(group);
            self.spawn(async move |cache| cache.shrink(&group).await);
        }
    }
}

impl Drop for Cache {
    /// After a panic, queued fills and their groups could keep each other, and so the SSDs, for ever.
    fn drop(&mut self) {
        self.groups.get_mut().iter().flatten().for_each(|group| drop(group.queue.take()));
    }
}

impl Device for Cache {
    fn size_bytes(&self) -> u64 {
        self.setting.backing.size_bytes()
    }

    fn read<'a>(&'a self, offset: u64, into: &'a mut [u8]) -> Op<'a> {
        Op::new(self.read_for_host(offset, into))
    }

    fn write<'a>(&'a self, offset: u64, from: &'a [u8]) -> Op<'a> {
        Op::new(self.write_through(offset, from))
    }

    fn flush(&self) -> Op<'_> {
        self.setting.backing.flush()
    }

    fn zero(&self, range: Range<u64>, effort: Effort) -> Op<'_> {
        Op::new(self.zero_through(range, effort))
    }
}
