//! The state that the request paths share.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};

use hotblock_block::{Barrier, Device, Effort, Op, Platform, Result, Stretch, split_at_multiples};
use hotblock_format::{CacheId, CacheOwner, CacheRecord, CacheSettings, Geometry, Mode, StateCopy};
use hotblock_policy::{Entry, GROUPS, Policy, ReadAhead, Released, State};
use hotblock_rt::{Pooled, RangeLock, Semaphore, Tasks, join_all, next_turn};
use slab::Slab;

use crate::cleaner::Cleaning;
use crate::commit::Commits;
use crate::fill::{BACKGROUND_FETCHES, Fill};
use crate::generation::Generation;
use crate::group::Group;
use crate::health::Loss;
use crate::marking::Marking;
use crate::pace::Pace;
use crate::prefetch::{PREFETCHES_AT_ONCE, Prefetch};
use crate::record::Recording;
use crate::warm::Warming;
use crate::{Counters, Plan};

const EVICTIONS_A_TURN: usize = 64;

/// The virtual disk's label, which says what cache it has.
pub trait Anchor {
    /// Durably replaces the record.
    fn save(&self, record: Option<CacheRecord>) -> Op<'_>;

    /// What the SSDs' labels keep of it, in case it is lost.
    fn copy(&self) -> Option<StateCopy> {
        None
    }

    /// Whether it can fail while the hard disks work. It then hears of dirty data first, so that a write can still
    /// pass the cache by.
    fn is_apart(&self) -> bool {
        false
    }
}

/// What a virtual disk gives each of its caches.
#[derive(Clone)]
pub struct Setting {
    pub owner: CacheOwner,
    /// Whether nothing else ever writes to the hard disks.
    pub is_exclusive: bool,
    pub backing: Rc<dyn Device>,
    pub anchor: Rc<dyn Anchor>,
    pub platform: Rc<dyn Platform>,
    pub counters: Counters,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub capacity_bytes: u64,
    pub cached_bytes: u64,
    pub dirty_bytes: u64,
    pub dirty_limit_bytes: u64,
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
    /// Writes to the hard disks take turns, so that writing back never lands on something newer. Taken after `writes`.
    pub(crate) disk_writes: RangeLock,
    /// Whether clean entries are kept over a restart.
    pub(crate) is_persistent: bool,
    pub(crate) ahead: RefCell<ReadAhead<Rc<Prefetch>>>,
    pub(crate) prefetches: Semaphore,
    pub(crate) waiting_prefetches: Cell<usize>,
    pub(crate) warming: Warming,
    pub(crate) commits: Commits,
    pub(crate) marking: RefCell<Marking>,
    pub(crate) recording: Recording,
    pub(crate) generation: Generation,
    pub(crate) cleaning: Cleaning,
    pub(crate) pace: Pace,
    pub(crate) loss: RefCell<Option<Loss>>,
    pub(crate) tasks: Rc<Tasks>,
    pub(crate) this: Weak<Self>,
}

impl Cache {
    /// A cache without SSDs, which passes everything through.
    pub fn new(id: CacheId, settings: CacheSettings, setting: Setting) -> Result<Rc<Self>> {
        let geometry = settings.geometry()?;
        let (commits, mut policy) = (Commits::default(), Policy::new(geometry, settings.is_adaptive()));
        if settings.share.is_some() {
            policy.make_elastic();
        }
        // Hosts may have written before there was a cache.
        commits.passed_by.ask();
        Ok(Rc::new_cyclic(|this| Self {
            id,
            settings: Cell::new(settings),
            geometry,
            is_persistent: setting.is_exclusive,
            marking: RefCell::new(Marking::new(setting.backing.size_bytes(), geometry.block_bytes)),
            setting,
            policy: RefCell::new(policy),
            groups: RefCell::default(),
            fills: RefCell::default(),
            populating_bytes: Cell::new(0),
            waiting_fetches: Cell::new(0),
            background_fetches: Semaphore::new(BACKGROUND_FETCHES),
            writes: RangeLock::default(),
            disk_writes: RangeLock::default(),
            ahead: RefCell::default(),
            prefetches: Semaphore::new(PREFETCHES_AT_ONCE),
            waiting_prefetches: Cell::new(0),
            warming: Warming::default(),
            commits,
            recording: Recording::default(),
            generation: Generation::default(),
            cleaning: Cleaning::default(),
            pace: Pace::default(),
            loss: RefCell::new(None),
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
        let limit: u64 = self.all_groups().iter().map(|group| self.dirty_limit(group)).sum();
        Usage {
            capacity_bytes: policy.capacity() * self.geometry.sub_block_bytes,
            cached_bytes: used * self.geometry.sub_block_bytes,
            dirty_bytes: policy.all_dirty() * self.geometry.sub_block_bytes,
            dirty_limit_bytes: limit
                * u64::from(self.settings().mode == Mode::WriteBack)
                * self.geometry.sub_block_bytes,
            populating_bytes: self.populating_bytes.get(),
        }
    }

    /// Nothing for a cache that is being made or taken apart.
    pub fn plan(&self) -> Option<Plan> {
        let groups: Vec<_> = self.all_groups().iter().map(|group| (group.layout, group.capacity.get())).collect();
        (!groups.is_empty()).then(|| Plan::of(self.geometry, self.settings().is_adaptive(), groups))
    }

    /// For regions that are no smaller than a block.
    pub fn cached_bytes_by_region(&self, region_bytes: u64) -> Vec<u64> {
        let counts = self.policy.borrow().regions().summed(region_bytes);
        counts.iter().map(|count| count * self.geometry.sub_block_bytes).collect()
    }

    /// Ends background work. No request may be in flight, or come after.
    pub async fn stop(&self) {
        let wake = async {
            self.commits.urged.notify();
            self.cleaning.woken.notify();
        };
        join_all([Pooled::new(self.tasks.stop()), Pooled::new(wake)]).await;
    }

    /// Stops, leaving dirty data where it is and every clean entry proven. A failure is no worse than a crash.
    pub async fn close(&self) -> Result {
        self.stop().await;
        let sealed = self.seal().await;
        self.stop().await;
        sealed
    }

    async fn seal(&self) -> Result {
        self.check_running()?;
        self.tidy_dirty_maps(false);
        let committed = self.commit().await;
        self.unmark(true).await.and(committed)?;
        self.seal_journals(|_| true).await?;
        self.raise_generation().await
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

    pub(crate) fn is_current(&self, group: &Rc<Group>) -> bool {
        self.groups.borrow()[group.number].as_ref().is_some_and(|other| Rc::ptr_eq(other, group))
    }

    /// The entries that a range within one block touches.
    #[inline]
    pub(crate) fn entries_in<'a>(&self, policy: &'a Policy, piece: &Range<u64>) -> &'a [Entry] {
        policy.find(self.block_number(piece.start)).map_or(&[], |block| policy.entries(block, self.indexes(piece)))
    }

    #[inline]
    pub(crate) fn block_number(&self, offset: u64) -> u32 {
        (offset >> self.geometry.block_bytes.trailing_zeros()) as u32
    }

    /// The sub-blocks that a range within one block touches.
    #[inline]
    pub(crate) fn indexes(&self, piece: &Range<u64>) -> Range<u16> {
        let index =
            |offset: u64| (offset & (self.geometry.block_bytes - 1)) >> self.geometry.sub_block_bytes.trailing_zeros();
        index(piece.start) as u16..index(piece.end - 1) as u16 + 1
    }

    #[inline]
    pub(crate) fn offset_of(&self, block_number: u32, index: u16) -> u64 {
        u64::from(block_number) * self.geometry.block_bytes + u64::from(index) * self.geometry.sub_block_bytes
    }

    /// Passes the slots of entries that have left the index on to their groups.
    #[inline]
    pub(crate) fn free_released(&self, policy: &mut Policy) {
        for released in policy.take_released().filter(|released| released.entry.state() != State::Filling) {
            self.free_slot(released);
        }
    }

    fn free_slot(&self, Released { group, block_number, entry }: Released) {
        let group = self.group(group);
        // An entry that was never logged may stand for an older one that was: that one's release has seen to it.
        if entry.is_logged() {
            self.note(&group, block_number, entry.index()..entry.index() + 1);
            self.marking.borrow_mut().note_release(self.offset_of(block_number, 0));
        }
        if entry.is_dirty() {
            self.commits.dirty_changes.ask();
        }
        group.reclaim.borrow_mut().release(entry.place(), entry.is_logged() && Barrier::Reuse.stands());
        group.changed.notify();
        self.trim_later(&group);
    }

    /// Evicts until the group is within its capacity, which is none if it is out.
    pub(crate) async fn shrink(&self, group: &Rc<Group>) {
        let step = || {
            let policy = &mut *self.policy.borrow_mut();
            let more = (0..EVICTIONS_A_TURN).all(|_| policy.shrink(group.number));
            self.free_released(policy);
            more
        };
        while self.is_current(group) && step() {
            next_turn().await;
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
        Op::new(async move {
            let result = self.write_for_host(offset, from).await;
            self.outdate_copies();
            result
        })
    }

    fn flush(&self) -> Op<'_> {
        Op::new(self.flush_for_host())
    }

    fn zero(&self, range: Range<u64>, effort: Effort) -> Op<'_> {
        Op::new(async move {
            let result = self.zero_through(range, effort).await;
            self.outdate_copies();
            result
        })
    }

    /// Dirty data may lie over a hole of the hard disks.
    fn stretch(&self, range: Range<u64>) -> Stretch {
        let (below, policy) = (self.setting.backing.stretch(range.clone()), self.policy.borrow());
        let hole = range.start..range.start + if below.is_hole { below.bytes } else { 0 };
        let first_dirty = split_at_multiples(hole, self.geometry.block_bytes).find_map(|piece| {
            let entry = self.entries_in(&policy, &piece).iter().find(|entry| entry.is_dirty())?;
            Some(self.offset_of(self.block_number(piece.start), entry.index()))
        });
        match first_dirty {
            None => below,
            Some(at) if at > range.start => Stretch { bytes: at - range.start, is_hole: true },
            Some(at) => {
                Stretch { bytes: range.end.min(at + self.geometry.sub_block_bytes) - range.start, is_hole: false }
            }
        }
    }
}
